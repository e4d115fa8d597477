//! The tutorial's two lessons: two diagnoses and one test, then the triangle and the measures.

use std::sync::Arc;

use crate::case::{Case, Mode};
use crate::input::SourceErrors;
use crate::scenario::{self, Scenario};
use crate::session::View;

/// The built-in scenario of each lesson.
pub(crate) const TUTORIAL_SCENARIOS: [&str; 2] = ["tutorial", "tutorial-triangle"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lesson {
    Line,
    Triangle,
}

impl Lesson {
    /// Returns the lesson whose scenario `case` uses, however the case was started.
    pub(crate) fn from_case(case: &Case) -> Option<Self> {
        let matches_case = |lesson: &Self| {
            lesson
                .scenario_source()
                .is_some_and(|text| crate::scenario::has_source(&case.scenario, text))
        };
        let lesson = [Self::Line, Self::Triangle].into_iter().find(matches_case);
        lesson.filter(|_| case.rules.mode == Mode::Practice)
    }

    fn scenario_name(self) -> &'static str {
        TUTORIAL_SCENARIOS[self as usize]
    }

    fn scenario_source(self) -> Option<&'static str> {
        let built_in = scenario::list_built_ins().find(|(name, _)| *name == self.scenario_name());
        built_in.map(|(_, text)| text)
    }

    pub(crate) fn compile_scenario(self) -> Result<Arc<Scenario>, SourceErrors> {
        Scenario::compile(
            self.scenario_name(),
            self.scenario_source().unwrap_or_default(),
        )
    }

    /// Returns how many of H, I, J, T and the drift have been introduced.
    pub(crate) fn count_visible_measures(self, view: &View) -> usize {
        match self {
            Self::Line => 1,
            Self::Triangle => 1 + view.list_steps().len(),
        }
    }
}
