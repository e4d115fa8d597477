//! Test results, and the findings of one group of tests.

/// The result of a test: the index of a named result, or a measured value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Level(usize),
    Value(f64),
}

/// The observed `outcome` of the test at index `member` within its group.
#[derive(Clone, Copy)]
pub struct Finding {
    pub member: usize,
    pub outcome: Outcome,
}

/// Returns the indices below `member_count` with no entry in `findings`, which is sorted by member.
pub(crate) fn list_unobserved_members(
    member_count: usize,
    findings: &[Finding],
) -> impl Iterator<Item = usize> {
    let mut findings = findings.iter().peekable();
    (0..member_count).filter(move |&member| {
        findings
            .next_if(|finding| finding.member == member)
            .is_none()
    })
}
