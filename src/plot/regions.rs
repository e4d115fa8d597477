//! The region of the triangle in which each action is the best move.

use super::ternary::Barycentric;

/// An action wins against a policy whose loss is lower by less than this fraction.
const RELATIVE_TIE: f64 = 1e-9;

/// A convex polygon: expected losses are linear in the belief, so it is an intersection of
/// half-planes.
#[derive(Clone, Debug)]
pub struct Region {
    pub action: usize,
    pub vertices: Vec<Barycentric>,
    /// A point is inside if its dot product with each of these is at least 0.
    constraints: Vec<Barycentric>,
}

/// The non-empty regions, in action order. A further test is best everywhere else.
#[derive(Clone, Debug)]
pub struct Regions(pub Vec<Region>);

impl Regions {
    /// Each of `policies` has its action, or `None` if it starts with a test, and its expected
    /// loss at each corner.
    pub(crate) fn from_policies(policies: &[(Option<usize>, Barycentric)]) -> Self {
        let build_region = |&(action, losses): &(Option<usize>, Barycentric)| {
            let mut region = Region {
                action: action?,
                vertices: vec![[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
                constraints: Vec::new(),
            };
            for (_, other) in policies {
                region.clip_polygon(std::array::from_fn(|corner| {
                    other[corner] + RELATIVE_TIE * other[corner].abs() - losses[corner]
                }));
            }
            (region.vertices.len() >= 3).then_some(region)
        };
        Self(policies.iter().filter_map(build_region).collect())
    }

    /// Returns the best action at `probabilities`, or `None` if it is better to test.
    pub(crate) fn find_action(&self, probabilities: Barycentric) -> Option<usize> {
        let is_satisfied =
            |&constraint: &Barycentric| compute_dot(constraint, probabilities) >= 0.0;
        let contains_point = |region: &&Region| region.constraints.iter().all(is_satisfied);
        self.0
            .iter()
            .find(contains_point)
            .map(|region| region.action)
    }
}

impl Region {
    pub(crate) fn compute_vertex_mean(&self) -> Barycentric {
        let sum_coordinates = |corner: usize| {
            self.vertices
                .iter()
                .map(|vertex| vertex[corner])
                .sum::<f64>()
        };
        std::array::from_fn(|corner| sum_coordinates(corner) / self.vertices.len() as f64)
    }

    /// One step of the Sutherland-Hodgman algorithm.
    fn clip_polygon(&mut self, constraint: Barycentric) {
        let get_margin = |vertex: Barycentric| compute_dot(constraint, vertex);
        if self
            .vertices
            .iter()
            .all(|&vertex| get_margin(vertex) >= 0.0)
        {
            return;
        }
        let mut clipped = Vec::new();
        for (&from, &to) in self
            .vertices
            .iter()
            .zip(self.vertices.iter().cycle().skip(1))
        {
            let (start, end) = (get_margin(from), get_margin(to));
            if start >= 0.0 {
                clipped.push(from);
            }
            if (start >= 0.0) != (end >= 0.0) {
                let fraction = start / (start - end);
                clipped.push(std::array::from_fn(|i| {
                    from[i] + fraction * (to[i] - from[i])
                }));
            }
        }
        self.vertices = clipped;
        self.constraints.push(constraint);
    }
}

fn compute_dot(a: Barycentric, b: Barycentric) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;
    use rand::rngs::ChaCha8Rng;

    use super::*;

    #[test]
    fn regions_match_minimum_expected_loss() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..50 {
            let policies: Vec<(Option<usize>, Barycentric)> = (0..12)
                .map(|index| ((index < 5).then_some(index), rng.random()))
                .collect();
            let regions = Regions::from_policies(&policies);
            for _ in 0..100 {
                let point: Barycentric = rng.random();
                let get_loss = |policy: &(_, Barycentric)| compute_dot(policy.1, point);
                let best = policies
                    .iter()
                    .min_by(|a, b| get_loss(a).total_cmp(&get_loss(b)));
                assert_eq!(regions.find_action(point), best.unwrap().0);
            }
        }
    }

    #[test]
    fn action_wins_tie_with_test() {
        let losses = [0.1, 0.7, 0.3];
        let regions = Regions::from_policies(&[(Some(0), losses), (None, losses)]);
        assert_eq!(regions.find_action([0.2, 0.3, 0.5]), Some(0));
    }
}
