//! What an insight can say, and the skills that it points to.

use serde::Serialize;

use super::record::Sign;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Skill {
    Evidence,
    NegativeResults,
    PositiveResults,
    BaseRates,
    Surprises,
    TestChoice,
    Persistence,
    Economy,
    Treatment,
}

impl Skill {
    /// In the order of their declaration.
    pub(crate) const ALL: [Self; 9] = [
        Self::Evidence,
        Self::NegativeResults,
        Self::PositiveResults,
        Self::BaseRates,
        Self::Surprises,
        Self::TestChoice,
        Self::Persistence,
        Self::Economy,
        Self::Treatment,
    ];
}

/// A recurring error of decision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Habit {
    OverTesting,
    WrongTest,
    StoppingEarly,
    TreatingTooReadily,
    WrongAction,
}

/// A `sign` of `None` means all test results.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InsightKind {
    CorrectEvidenceWeight {
        sign: Option<Sign>,
    },
    ReversedEvidence {
        sign: Option<Sign>,
    },
    UnderweightedEvidence {
        sign: Option<Sign>,
        weight: f64,
    },
    OverweightedEvidence {
        sign: Option<Sign>,
        weight: f64,
    },
    CorrectPriorWeight,
    UnderweightedPrior {
        weight: f64,
    },
    OverweightedPrior {
        weight: f64,
    },
    OpeningError {
        distance: f64,
    },
    WrongZeros {
        fraction: f64,
    },
    MisdirectedUpdates {
        fraction: f64,
    },
    AccurateUpdates {
        fraction: f64,
    },
    PoorTestSelection {
        mean: f64,
    },
    GoodTestSelection {
        mean: f64,
    },
    /// The fractions of cases that were settled.
    EarlyDiagnosis {
        own: f64,
        ideal: f64,
    },
    /// The mean numbers of tests.
    ExcessTests {
        own: f64,
        ideal: f64,
    },
    Overconfidence {
        excess: f64,
    },
    DecisionHabit {
        habit: Habit,
        fraction: f64,
    },
    SoundMoves {
        fraction: f64,
    },
    FallingError,
    RisingError,
    RisingTestSelection,
    InsufficientData {
        has_firm_insight: bool,
    },
}
