//! Binning of a measurement that no Student t distribution fits.

use super::scale::round_to;
use crate::math::find_nearest_quantile;

/// The fraction of patients that must share a value for it to be a point mass.
const MIN_POINT_MASS_FRACTION: f64 = 0.25;
const MIN_POINT_MASS_COUNT: usize = 10;

/// Returns the value of a point mass in an otherwise continuous measurement.
pub(crate) fn find_point_mass(sorted: &[f64]) -> Option<f64> {
    let mut runs: Vec<&[f64]> = sorted.chunk_by(|a, b| a == b).collect();
    runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
    let [first, second, ..] = runs[..] else {
        return None;
    };
    let is_dominant = first.len() >= MIN_POINT_MASS_COUNT.max(2 * second.len());
    (is_dominant && first.len() as f64 >= MIN_POINT_MASS_FRACTION * sorted.len() as f64)
        .then_some(first[0])
}

/// Returns the rounded lower bound of each band after the first. The bands have similar patient
/// counts, except that a point mass has its own.
pub(crate) fn choose_cuts(sorted: &[f64], step: f64) -> Vec<f64> {
    let point_mass = find_point_mass(sorted);
    let rest: Vec<f64> = sorted
        .iter()
        .copied()
        .filter(|&v| Some(v) != point_mass)
        .collect();
    let (Some(&min), Some(&max)) = (sorted.first(), sorted.last()) else {
        return Vec::new();
    };
    let bands = (0.8 * (rest.len() as f64).cbrt()).clamp(3.0, 8.0) as usize;
    let edges = (0..=bands).map(|edge| find_nearest_quantile(&rest, edge as f64 / bands as f64));
    let edges: Vec<f64> = edges.collect();
    let rounded = edges.windows(3).map(|edges| {
        let gap = (edges[1] - edges[0]).min(edges[2] - edges[1]);
        round_to(edges[1], gap.max(step))
    });
    let point_mass_cuts = point_mass
        .into_iter()
        .flat_map(|point_mass| [point_mass, point_mass + step]);
    let point_mass_cuts = point_mass_cuts.map(|cut| round_to(cut, step));
    let cuts = rounded.chain(point_mass_cuts);
    let mut cuts: Vec<f64> = cuts.filter(|&cut| min < cut && cut <= max).collect();
    cuts.sort_by(f64::total_cmp);
    cuts.dedup();
    cuts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn choose_cuts_isolates_point_mass() {
        let residual_sd = (1..=60).map(|tenths| f64::from(tenths) / 10.0);
        let sorted: Vec<f64> = [0.0; 40].into_iter().chain(residual_sd).collect();
        assert_eq!(choose_cuts(&sorted, 0.1), [0.1, 2.0, 4.0]);
        assert_eq!(find_point_mass(&sorted[38..]), None);
    }
}
