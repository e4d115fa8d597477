//! Ordering tests by their gain.

use crate::belief::EPSILON;

/// Returns `tests` by descending gain. Tests tied with the best remaining gain are in index order.
pub fn rank_tests(gains: &[f64], tests: impl IntoIterator<Item = usize>) -> Vec<usize> {
    assert!(gains.len() <= 1 << 16, "test indices must fit in 16 bits");
    // Integer keys sort several times faster, so the test index replaces the gain's low 16 bits.
    // The result is nearly sorted, so the exact sort that follows takes one pass.
    let key = |test: usize| !gains[test].to_bits() >> 16 << 16 | test as u64;
    let mut keys: Vec<u64> = tests.into_iter().map(key).collect();
    keys.sort_unstable();
    let mut order: Vec<usize> = keys
        .into_iter()
        .map(|key| usize::from(key as u16))
        .collect();
    order.sort_by(|&a, &b| gains[b].total_cmp(&gains[a]));
    let mut rest = &mut order[..];
    while let Some(&best) = rest.first() {
        let is_tied = |test: &&usize| gains[**test] >= gains[best] - EPSILON;
        let tie_count = 1 + rest[1..].iter().take_while(is_tied).count();
        let (ties, after) = rest.split_at_mut(tie_count);
        ties.sort_unstable();
        rest = after;
    }
    order
}
