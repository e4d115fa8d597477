//! Every measure, for someone who has never heard of entropy.

pub struct GlossaryEntry {
    pub name: &'static str,
    pub definition: &'static str,
}

const fn new_entry(name: &'static str, definition: &'static str) -> GlossaryEntry {
    GlossaryEntry { name, definition }
}

pub(crate) const GLOSSARY: [GlossaryEntry; 10] = [
    new_entry(
        "Belief",
        "Your probability for each diagnosis. The patient has exactly one, so they add up to 100%.",
    ),
    new_entry(
        "Bayes",
        "Where the result should have moved you, starting from your own earlier belief. Each \
         diagnosis is weighed by how often it gives this result.",
    ),
    new_entry(
        "Gain",
        "How much of your uncertainty a test should remove, on average over its results. The most \
         informative test is not always the one that is clinically indicated.",
    ),
    new_entry(
        "H, uncertainty",
        "How spread out your belief was before the test. 0 is certainty, 0.69 is a toss-up \
         between two diagnoses, and 1.10 between three.",
    ),
    new_entry(
        "I, inference discrepancy",
        "How far your answer was from Bayes. 0 is perfect, under 0.05 is close, and over 0.3 is \
         far. It is infinite (inf) if you gave 0% to something still possible.",
    ),
    new_entry(
        "J, information gain index",
        "How much surer you became, over how much surer you should have become. 1 is right, under \
         1 is too cautious, over 1 is too bold, and under 0 is the wrong way. It does not see \
         which diagnosis you became sure of, and it swings wildly when Bayes leaves you about as \
         sure as before, so go by the sentence of feedback.",
    ),
    new_entry(
        "T, test selection",
        "How informative your test was among those left: 1 for the best and 0 for the worst. A \
         dash means that there was no real choice.",
    ),
    new_entry(
        "Weight of evidence",
        "The share of the result's force that you used. 1 is right, 0.5 is half, 2 is double, and \
         under 0 is backwards.",
    ),
    new_entry(
        "Drift",
        "How much of your belief is in the wrong place, against the true probabilities after all \
         the results so far. Slips add up here, even if your last step was perfect.",
    ),
    new_entry(
        "Settled, and the ideal path",
        "A case is settled when one diagnosis reaches the threshold, usually 95%, and those that \
         must not be missed are ruled out. The ideal path takes the most informative test each \
         time until then.",
    ),
];

/// The further terms of a scenario with actions.
pub(crate) const DECISION_GLOSSARY: [GlossaryEntry; 5] = [
    new_entry(
        "Loss and harm",
        "Each action has a loss under each diagnosis, and each test has a harm on the same scale. \
         Your aim is the least total, on average over patients like this one.",
    ),
    new_entry(
        "Worth",
        "Whether a test is worth doing now, at the true probabilities and looking ahead to later \
         tests. A test is worth its harm only if its result could change what you do.",
    ),
    new_entry(
        "Thresholds",
        "Below the test threshold, do not test or treat. Above the treatment threshold, treat \
         without testing. They close in as the tests are used up.",
    ),
    new_entry(
        "Regret",
        "How much more a move loses than the best one, on average, given what was known then. \
         Luck plays no part. Moves that are nearly tied with the best are all reasonable.",
    ),
    new_entry(
        "The ideal path, with actions",
        "It takes the least harmful of the reasonable moves each time, and acts as soon as that \
         is reasonable, however far from certain the diagnosis is.",
    ),
];
