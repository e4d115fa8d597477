//! The options that choose a practice case, locally and over SSH.

use crate::case::{Mode, PatientSelection};

// Students give these to the server, so none of them may name a file or a subject.
#[derive(Debug, clap::Args)]
pub struct CaseOptions {
    /// A patient that the scenario lists; otherwise one is drawn
    #[arg(long, value_name = "ID")]
    patient: Option<String>,
    /// Draw the same patient as another session with this seed
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Set the session at one of the scenario's clinics
    #[arg(long, value_name = "ID")]
    site: Option<String>,
    /// Aitchison's study: no prior, likelihoods, gains or feedback until the end
    #[arg(long)]
    blind: bool,
}

impl CaseOptions {
    pub(crate) fn get_selection(&self) -> PatientSelection {
        PatientSelection {
            patient_id: self.patient.clone(),
            site: self.site.clone(),
            seed: self.seed,
        }
    }

    pub(crate) fn get_mode(&self) -> Mode {
        if self.blind {
            Mode::Blind
        } else {
            Mode::Practice
        }
    }
}
