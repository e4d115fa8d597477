//! Sorting, exclusion and name completion for a long list of diagnoses.

use super::{BeliefEditor, MAX_UNSORTED_DIAGNOSES, partial_parse};
use crate::session::View;
use crate::ui::tui::widgets::ListState;

impl BeliefEditor {
    /// Returns the diagnoses with zero likelihood and a positive probability in the draft.
    pub(super) fn find_impossible_diagnoses(&self, view: &View) -> Vec<usize> {
        let likelihoods = self.likelihoods.iter().flatten().enumerate();
        let nonzero = likelihoods.filter(|&(diagnosis, _)| self.draft[diagnosis] > 0.0);
        let (excluded, kept): (Vec<_>, Vec<_>) =
            nonzero.partition(|(_, probability)| **probability == 0.0);
        let is_enabled = view.allows_undo_and_preview() && !kept.is_empty() && self.order.len() > 3;
        excluded
            .into_iter()
            .filter(|_| is_enabled)
            .map(|(diagnosis, _)| diagnosis)
            .collect()
    }

    /// In a long list, the best match for the name being typed sorts first.
    pub(super) fn sort_rows(&mut self, view: &View) {
        if self.before.len() <= MAX_UNSORTED_DIAGNOSES {
            self.order = (0..self.before.len()).collect();
            return;
        }
        self.order = self.draft.rank_diagnoses();
        if let Some(likelihoods) = self
            .likelihoods
            .as_ref()
            .filter(|_| self.sorts_by_likelihood)
        {
            let key = |d: usize| {
                if self.before[d] > 0.0 {
                    likelihoods[d]
                } else {
                    -1.0
                }
            };
            self.order.sort_by(|&a, &b| key(b).total_cmp(&key(a)));
        }
        let (_, query) = partial_parse::find_last_name(self.line.text());
        self.order
            .sort_by_cached_key(|&d| partial_parse::rank_match(query, view.get_diagnosis(d)));
        self.list = ListState::default();
    }

    /// Returns the input with its trailing partial name completed, if it has one.
    pub(super) fn complete_name(&self, view: &View) -> Option<String> {
        let input = self.line.text();
        let (start, query) = partial_parse::find_last_name(input);
        let is_partial = query.starts_with(char::is_alphabetic) && !input[start..].contains('=');
        let labels = self
            .order
            .iter()
            .filter(|_| is_partial)
            .map(|&d| view.get_diagnosis(d));
        let ranked = labels.map(|label| (partial_parse::rank_match(query, label), label.id));
        let (_, id) = ranked
            .filter(|(rank, _)| *rank < partial_parse::NO_MATCH)
            .min_by_key(|m| m.0)?;
        Some(format!("{}{id}=", &input[..start]))
    }
}
