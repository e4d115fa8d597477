//! Markov chains for the coefficients, the random effects and their covariance.
//!
//! An iteration is one Hamiltonian transition of all parameters, in the coordinates of
//! [`log_posterior`], followed by the conjugate draws of [`gibbs`]. The chains pool their warm-up
//! draws and share one preconditioner.

mod adjoint;
mod batch;
mod chains;
pub(crate) mod gibbs;
pub(crate) mod hmc;
mod lanes;
pub(crate) mod linear_algebra;
mod log_posterior;
mod precision;
mod preconditioner;
pub(crate) mod problem;
mod random;
mod real;
mod site_group;
#[cfg(test)]
mod tests;

pub(crate) use chains::{CHAIN_COUNT, Sampler};
pub(crate) use random::SamplerRng;
