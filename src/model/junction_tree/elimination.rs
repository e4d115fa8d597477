//! Finds a variable elimination order, which determines the size of every table.

use std::collections::BTreeSet;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

/// A table over more variables than this exceeds every size limit.
const MAX_NEIGHBOURS: usize = 40;
/// One search costs about as much as building this many rows for each variable.
const SEARCH_COST_ROWS: usize = 60;
const MAX_RANDOMIZED_SEARCHES: u64 = 40;

/// An elimination order, with each variable's neighbours at the step that eliminates it.
pub struct Elimination {
    pub steps: Vec<(usize, Vec<usize>)>,
    /// The total row count of all tables.
    pub row_count: f64,
}

/// The cost that a greedy search minimises at each step. No heuristic is best on every network.
#[derive(Clone, Copy)]
enum Heuristic {
    MinFill,
    WeightedMinFill,
    MinTableSize,
    /// Weighted min-fill, with a random cost multiplier for each variable drawn from this seed.
    Randomized(u64),
}

/// Returns the best order found with at most `max_rows` rows. Variables that share a scope are
/// neighbours.
pub(crate) fn find_elimination_order(
    state_counts: &[usize],
    scopes: &[Vec<usize>],
    max_rows: f64,
) -> Option<Elimination> {
    let mut neighbours = vec![BTreeSet::new(); state_counts.len()];
    for scope in scopes {
        if scope.len() > MAX_NEIGHBOURS {
            return None;
        }
        for &variable in scope {
            neighbours[variable].extend(scope.iter().filter(|&&other| other != variable));
        }
    }
    let mut best: Option<Elimination> = None;
    let deterministic = [
        Heuristic::WeightedMinFill,
        Heuristic::MinFill,
        Heuristic::MinTableSize,
    ];
    for (search_count, heuristic) in deterministic
        .into_iter()
        .chain((0..MAX_RANDOMIZED_SEARCHES).map(Heuristic::Randomized))
        .enumerate()
    {
        // Large tables slow every ranking, so they justify more searches.
        let extra_search_count = best.as_ref().map_or(0, |best| {
            best.row_count as usize / (SEARCH_COST_ROWS * state_counts.len())
        });
        if search_count
            >= extra_search_count
                + if state_counts.len() > 3 {
                    deterministic.len()
                } else {
                    1
                }
        {
            break;
        }
        let cost_multipliers = match heuristic {
            Heuristic::Randomized(seed) => {
                let mut rng = ChaCha8Rng::seed_from_u64(seed);
                state_counts
                    .iter()
                    .map(|_| rng.random_range(100..200))
                    .collect()
            }
            _ => vec![1; state_counts.len()],
        };
        let graph = Graph {
            state_counts,
            cost_multipliers,
            neighbours: neighbours.clone(),
        };
        let bound = best.as_ref().map_or(max_rows, |best| best.row_count - 1.0);
        best = graph.eliminate_greedily(heuristic, bound).or(best);
    }
    best
}

struct Graph<'a> {
    state_counts: &'a [usize],
    cost_multipliers: Vec<u64>,
    neighbours: Vec<BTreeSet<usize>>,
}

impl Graph<'_> {
    fn count_rows(&self, variable: usize) -> f64 {
        let family = self.neighbours[variable].iter().chain([&variable]);
        family
            .map(|&member| self.state_counts[member] as f64)
            .product()
    }

    fn compute_score(&self, variable: usize, heuristic: Heuristic) -> (u64, u64) {
        let adjacent = &self.neighbours[variable];
        if adjacent.len() > MAX_NEIGHBOURS {
            return (u64::MAX, u64::MAX);
        }
        let pairs = adjacent
            .iter()
            .flat_map(|&a| adjacent.range(..a).map(move |&b| (a, b)));
        let fill_edges = pairs.filter(|(a, b)| !self.neighbours[*a].contains(b));
        let cost = match heuristic {
            Heuristic::MinFill => fill_edges.count(),
            Heuristic::WeightedMinFill | Heuristic::Randomized(_) => fill_edges
                .map(|(a, b)| self.state_counts[a] * self.state_counts[b])
                .sum(),
            Heuristic::MinTableSize => 0,
        };
        (
            cost as u64 * self.cost_multipliers[variable],
            self.count_rows(variable) as u64,
        )
    }

    fn eliminate_greedily(mut self, heuristic: Heuristic, max_rows: f64) -> Option<Elimination> {
        let variables = 0..self.state_counts.len();
        let mut scores: Vec<_> = variables
            .clone()
            .map(|v| self.compute_score(v, heuristic))
            .collect();
        let mut queue: BTreeSet<_> = scores.iter().copied().zip(variables).collect();
        let (mut steps, mut row_count) = (Vec::new(), 0.0);
        while let Some((_, variable)) = queue.pop_first() {
            row_count += self.count_rows(variable);
            if row_count > max_rows || self.neighbours[variable].len() > MAX_NEIGHBOURS {
                return None;
            }
            let adjacent = std::mem::take(&mut self.neighbours[variable]);
            let mut changed = adjacent.clone();
            for &a in &adjacent {
                self.neighbours[a].remove(&variable);
                for &b in adjacent.range(..a) {
                    if self.neighbours[a].insert(b) {
                        self.neighbours[b].insert(a);
                        changed.extend(self.neighbours[a].intersection(&self.neighbours[b]));
                    }
                }
            }
            for other in changed {
                if queue.remove(&(scores[other], other)) {
                    scores[other] = self.compute_score(other, heuristic);
                    queue.insert((scores[other], other));
                }
            }
            steps.push((variable, adjacent.into_iter().collect()));
        }
        Some(Elimination { steps, row_count })
    }
}
