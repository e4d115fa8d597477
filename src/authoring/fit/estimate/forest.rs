//! The likelihood of patients' findings, summed over the hidden state and any missing results.

use super::discrete::{Finding, Parent};
use super::encoding::EncodedColumn;
use super::hidden::HIDDEN_STATE_PRIOR;
use crate::math::log_sum_exp;

/// The log-likelihood of a node's descendants, indexed by patient, then the node's level, then
/// diagnosis. A patient's entry is empty if the node is observed.
type DescendantScores = Vec<Vec<f64>>;

/// Adds each patient's log-likelihood under each diagnosis.
pub(crate) fn add_log_likelihoods(
    findings: &[Finding],
    encoded: &[Option<EncodedColumn>],
    diagnosis_count: usize,
    scores: &mut [f64],
) {
    let column = |column: usize| {
        encoded[column]
            .as_ref()
            .expect("a finding's column is coded")
    };
    let patient_count = scores.len() / diagnosis_count;
    let mut column_descendants = vec![DescendantScores::new(); encoded.len()];
    let mut hidden_descendants = DescendantScores::new();
    for finding in findings.iter().rev() {
        let own_descendants = std::mem::take(&mut column_descendants[finding.column]);
        let table = LogTable::new(&finding.table, finding.level_count, diagnosis_count);
        let (parent_codes, parent_descendants) = match finding.parent {
            Some(Parent::Column(index)) => {
                (&column(index).codes[..], &mut column_descendants[index])
            }
            _ => (&[][..], &mut hidden_descendants),
        };
        let rows = column(finding.column)
            .codes
            .iter()
            .zip(scores.chunks_mut(diagnosis_count));
        for (row, (&code, scores)) in rows.enumerate() {
            let descendants = own_descendants.get(row).map_or(&[][..], Vec::as_slice);
            if code.is_none() && descendants.is_empty() {
                continue;
            }
            match finding.parent.map_or(Some(0), |_| *parent_codes.get(row)?) {
                Some(state) => table.add_log_likelihood(state.into(), code, descendants, scores),
                None => {
                    parent_descendants.resize(patient_count, Vec::new());
                    parent_descendants[row].resize(table.state_count * diagnosis_count, 0.0);
                    for (state, sums) in parent_descendants[row]
                        .chunks_mut(diagnosis_count)
                        .enumerate()
                    {
                        table.add_log_likelihood(state, code, descendants, sums);
                    }
                }
            }
        }
    }
    let table = LogTable::new(
        &HIDDEN_STATE_PRIOR.repeat(diagnosis_count),
        HIDDEN_STATE_PRIOR.len(),
        diagnosis_count,
    );
    for (descendants, scores) in hidden_descendants
        .iter()
        .zip(scores.chunks_mut(diagnosis_count))
    {
        if !descendants.is_empty() {
            table.add_log_likelihood(0, None, descendants, scores);
        }
    }
}

struct LogTable {
    /// By the parent's result, then this result, then diagnosis.
    logs: Vec<f64>,
    state_count: usize,
    level_count: usize,
}

impl LogTable {
    fn new(table: &[f64], level_count: usize, diagnosis_count: usize) -> Self {
        let cells = table.len() / diagnosis_count;
        let logs = (0..cells).flat_map(|cell| table[cell..].iter().step_by(cells));
        Self {
            logs: logs.map(|probability| probability.ln()).collect(),
            state_count: cells / level_count,
            level_count,
        }
    }

    /// Adds to `sums` the log-likelihood of `code` or, if it is missing, the marginal of
    /// `descendants`.
    fn add_log_likelihood(
        &self,
        state: usize,
        code: Option<u8>,
        descendants: &[f64],
        sums: &mut [f64],
    ) {
        let diagnosis_count = sums.len();
        let logs = &self.logs[state * self.level_count * diagnosis_count..];
        if let Some(code) = code {
            let logs = &logs[usize::from(code) * diagnosis_count..];
            sums.iter_mut().zip(logs).for_each(|(sum, log)| *sum += log);
            return;
        }
        for (diagnosis, sum) in sums.iter_mut().enumerate() {
            let cells = (0..self.level_count).map(|level| level * diagnosis_count + diagnosis);
            *sum += log_sum_exp(cells.map(|cell| logs[cell] + descendants[cell]));
        }
    }
}
