//! Simulated candidates, and the draw of patients.

mod assessment;
mod blind;
mod case_trial;
mod draw;
mod memo;
mod opening;
mod patient;
mod pool;
mod prediction;
mod run;
mod strategy;

pub use patient::SimulatedPatient;
pub(crate) use prediction::{
    BlindPassError, Candidate, MAX_BLIND_PASS_PROBABILITY, Simulation, TARGET_RELIABILITY, WeakCase,
};
pub(crate) use run::SimulationOptions;
pub use strategy::Strategy;
