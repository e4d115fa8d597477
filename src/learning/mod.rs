//! Drills: patients selected to exercise a subject's weakest skill.

mod drill;

pub(crate) use drill::{Drill, DrillError, select_drills};
