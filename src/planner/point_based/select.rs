//! Finds the best policy at each point of a block.
//!
//! Each point has a SIMD lane to itself, and there is no fused multiply-add, so the result does
//! not depend on the SIMD width.

use pulp::{Simd, WithSimd};

use super::points::{LANE_COUNT, Lanes};

/// Vectors that are processed together, which is a whole block with eight lanes to a vector.
const UNROLL: usize = 4;
pub(crate) const NO_BRANCH: u32 = u32::MAX;

/// Ordering one test and then following the best policy of `table`, in single precision.
pub struct RoundedBranch<'a> {
    /// By result, then by diagnosis.
    pub likelihoods: &'a [f32],
    pub harm: f32,
    pub cost: f32,
    pub table: &'a [u32],
}

/// The best choice at each point of a block, with the working memory that finds it.
pub struct Selection {
    /// An index into the branches, or [`NO_BRANCH`].
    pub branches: Lanes<u32>,
    /// By result of the selected branch: the policy to follow. With [`NO_BRANCH`], the first row
    /// has the policy that was kept.
    pub policies: Vec<Lanes<u32>>,
    candidates: Vec<Lanes<u32>>,
    queries: Vec<Lanes<f32>>,
}

/// One call of the kernel.
pub struct Selector<'a> {
    /// For each policy: its loss by diagnosis, and then the most resources that it can use.
    pub vectors: &'a [f32],
    pub is_limited: bool,
    pub block: &'a [Lanes<f32>],
    pub kept: &'a [u32],
    pub branches: &'a [RoundedBranch<'a>],
    pub selection: &'a mut Selection,
}

impl Selection {
    pub fn new(dimension: usize) -> Self {
        Self {
            branches: Lanes::default(),
            policies: vec![Lanes::default()],
            candidates: Vec::new(),
            queries: vec![Lanes::default(); dimension + 2],
        }
    }
}

impl WithSimd for Selector<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match (self.is_limited, self.block.len() - 2) {
            (true, dimension) => self.select::<S, true>(simd, dimension),
            (_, 2) => self.select::<S, false>(simd, 2),
            (_, 3) => self.select::<S, false>(simd, 3),
            (_, dimension) => self.select::<S, false>(simd, dimension),
        }
    }
}

impl Selector<'_> {
    #[inline(always)]
    fn select<S: Simd, const IS_LIMITED: bool>(self, simd: S, dimension: usize) {
        let Self {
            vectors,
            block,
            selection,
            ..
        } = self;
        let Selection {
            branches: selected,
            policies,
            candidates,
            queries,
        } = selection;
        let mut values = Lanes::default();
        add_best::<S, IS_LIMITED>(
            simd,
            vectors,
            &block[..dimension + 2],
            self.kept,
            &mut values,
            &mut policies[0],
        );
        *selected = Lanes([NO_BRANCH; LANE_COUNT]);
        let queries = &mut queries[..dimension + 2];
        for (branch_index, branch) in (0u32..).zip(self.branches) {
            if IS_LIMITED {
                queries[dimension] = Lanes(block[dimension].0.map(|count| count - 1.0));
                queries[dimension + 1] =
                    Lanes(block[dimension + 1].0.map(|budget| budget - branch.cost));
            }
            let rows = branch.likelihoods.chunks_exact(dimension);
            let result_count = rows.len();
            if candidates.len() < result_count {
                candidates.resize(result_count, Lanes::default());
                policies.resize(result_count, Lanes::default());
            }
            let mut totals = Lanes([branch.harm; LANE_COUNT]);
            for (row, candidate) in rows.zip(candidates.iter_mut()) {
                for ((query, coordinates), &likelihood) in queries.iter_mut().zip(block).zip(row) {
                    let pairs = S::as_mut_simd_f32s(&mut query.0)
                        .0
                        .iter_mut()
                        .zip(S::as_simd_f32s(&coordinates.0).0);
                    for (query, &coordinate) in pairs {
                        *query = simd.mul_f32s(coordinate, simd.splat_f32s(likelihood));
                    }
                }
                add_best::<S, IS_LIMITED>(
                    simd,
                    vectors,
                    queries,
                    branch.table,
                    &mut totals,
                    candidate,
                );
            }
            let (values, totals) = (
                S::as_mut_simd_f32s(&mut values.0).0,
                S::as_simd_f32s(&totals.0).0,
            );
            for (index, (value, &total)) in values.iter_mut().zip(totals).enumerate() {
                let is_better = simd.less_than_f32s(total, *value);
                *value = simd.min_f32s(total, *value);
                let selected = &mut S::as_mut_simd_u32s(&mut selected.0).0[index];
                *selected = simd.select_u32s(is_better, simd.splat_u32s(branch_index), *selected);
                for (policy, candidate) in policies.iter_mut().zip(&candidates[..result_count]) {
                    let policy = &mut S::as_mut_simd_u32s(&mut policy.0).0[index];
                    *policy = simd.select_u32s(
                        is_better,
                        S::as_simd_u32s(&candidate.0).0[index],
                        *policy,
                    );
                }
            }
        }
    }
}

/// For each lane of `queries`, adds to `totals` the least inner product with a policy of `table`
/// that the lane's resources cover, and stores that policy. The first of equals wins.
#[inline(always)]
fn add_best<S: Simd, const IS_LIMITED: bool>(
    simd: S,
    vectors: &[f32],
    queries: &[Lanes<f32>],
    table: &[u32],
    totals: &mut Lanes<f32>,
    policies: &mut Lanes<u32>,
) {
    let dimension = queries.len() - 2;
    let infinity = simd.splat_f32s(f32::INFINITY);
    let (totals, policies) = (
        S::as_mut_simd_f32s(&mut totals.0).0,
        S::as_mut_simd_u32s(&mut policies.0).0,
    );
    for start in (0..totals.len()).step_by(UNROLL) {
        let (mut best, mut indices) = ([infinity; UNROLL], [simd.splat_u32s(0); UNROLL]);
        for &index in table {
            let vector = &vectors[index as usize * queries.len()..][..queries.len()];
            let mut values = load::<S>(&queries[0], start);
            for value in &mut values {
                *value = simd.mul_f32s(*value, simd.splat_f32s(vector[0]));
            }
            for (row, &loss) in queries[1..dimension].iter().zip(&vector[1..]) {
                for (value, query) in values.iter_mut().zip(load::<S>(row, start)) {
                    *value = simd.add_f32s(*value, simd.mul_f32s(query, simd.splat_f32s(loss)));
                }
            }
            if IS_LIMITED {
                for (row, &usage) in queries[dimension..].iter().zip(&vector[dimension..]) {
                    for (value, left) in values.iter_mut().zip(load::<S>(row, start)) {
                        *value = simd.select_f32s(
                            simd.less_than_f32s(left, simd.splat_f32s(usage)),
                            infinity,
                            *value,
                        );
                    }
                }
            }
            for part in 0..UNROLL {
                let is_better = simd.less_than_f32s(values[part], best[part]);
                indices[part] = simd.select_u32s(is_better, simd.splat_u32s(index), indices[part]);
                best[part] = simd.min_f32s(values[part], best[part]);
            }
        }
        for part in 0..UNROLL {
            totals[start + part] = simd.add_f32s(totals[start + part], best[part]);
            policies[start + part] = indices[part];
        }
    }
}

#[inline(always)]
fn load<S: Simd>(row: &Lanes<f32>, start: usize) -> [S::f32s; UNROLL] {
    let parts = &S::as_simd_f32s(&row.0).0[start..];
    [parts[0], parts[1], parts[2], parts[3]]
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn scalar_and_native_kernels_select_the_same_policies() {
        let rng = &mut rand::rngs::ChaCha8Rng::seed_from_u64(0);
        // Few distinct values, so that there are exact ties.
        let mut draw = || rng.random_range(1..6) as f32 / 3.0;
        let vectors = Vec::from_iter((0..40 * 5).map(|_| draw()));
        let block = Vec::from_iter(
            (0..5).map(|row| Lanes(std::array::from_fn(|_| draw() + (row / 3) as f32))),
        );
        let table = Vec::from_iter(0..40);
        let likelihoods = [0.3, 0.5, 0.9, 0.7, 0.5, 0.1];
        let branches = [RoundedBranch {
            likelihoods: &likelihoods,
            harm: 0.01,
            cost: 0.5,
            table: &table[10..],
        }];
        for is_limited in [false, true] {
            let [scalar, native] = [pulp::Arch::Scalar, pulp::Arch::new()].map(|arch| {
                let mut selection = Selection::new(3);
                let (vectors, block, kept) = (&vectors[..], &block[..], &table[..10]);
                arch.dispatch(Selector {
                    vectors,
                    is_limited,
                    block,
                    kept,
                    branches: &branches,
                    selection: &mut selection,
                });
                [
                    selection.branches.0,
                    selection.policies[0].0,
                    selection.policies[1].0,
                ]
            });
            assert_eq!(scalar, native);
        }
    }
}
