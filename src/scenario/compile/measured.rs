//! Measurements, alone and in panels.

use super::Context;
use crate::input::toml_reader::{Fields, Item, collect_all};
use crate::model::{self, Axis, Density, MAX_MEASUREMENT, Panel, PanelMember};
use crate::scenario::keys::{self, Key};
use crate::scenario::limits;
use crate::text;

/// Each family's key, its parameters, and whether it is on the log scale.
pub const FAMILIES: [(&str, &[Key], bool); 4] = [
    ("normal", keys::NORMAL, false),
    ("lognormal", keys::LOGNORMAL, true),
    ("student_t", keys::STUDENT_T, false),
    ("log_student_t", keys::STUDENT_T, true),
];
/// A density with a smaller scale, relative to its location, is below floating-point resolution.
const MIN_RELATIVE_SCALE: f64 = 1e-9;
const MAX_DECIMALS: f64 = 40.0;

fn read_bounded_number(item: Item) -> Option<f64> {
    item.read_number(|x| x.abs() <= MAX_MEASUREMENT, "from -1e30 to 1e30")
}

fn read_degrees_of_freedom(item: Item) -> Option<f64> {
    item.read_number(|df| df >= 1.0, "at least 1")
}

fn read_density(axis: Axis, location: Item, scale: Item, df: Option<f64>) -> Option<Density> {
    let (location_value, scale_value) = match axis {
        Axis::Linear => (
            read_bounded_number(location),
            scale.read_number(
                |s| (1e-30..=1e30).contains(&s),
                "above zero: from 1e-30 to 1e30",
            ),
        ),
        Axis::Log { .. } => (
            location.read_number(
                |x| x.abs() <= 60.0,
                "from -60 to 60: it is the natural logarithm of a typical value",
            ),
            scale.read_number(
                |s| (MIN_RELATIVE_SCALE..=20.0).contains(&s),
                "above zero and at most 20: it is the spread of the natural logarithm",
            ),
        ),
    };
    let (location_value, scale_value) = (location_value?, scale_value?);
    if scale_value < MIN_RELATIVE_SCALE * location_value.abs() {
        let message = format!(
            "this `{}` is under a billionth of its `{}`",
            scale.key, location.key
        );
        return scale.fail(message, "widen it, or measure from a nearer origin");
    }
    Some(Density {
        axis,
        location: location_value,
        scale: scale_value,
        df: df?,
    })
}

fn read_axis(test: &Fields, is_log: bool) -> Axis {
    if is_log {
        Axis::Log {
            shift: test
                .get("shift")
                .and_then(read_bounded_number)
                .unwrap_or(0.0),
        }
    } else {
        Axis::Linear
    }
}

/// Returns enough decimals to resolve ten steps in the lower tail of the narrowest density.
fn compute_default_decimals(densities: &[Density]) -> f64 {
    let tail_widths = densities
        .iter()
        .map(|density| density.get_value_at(-1.0) - density.get_value_at(-2.0));
    let min_width = tail_widths.fold(f64::INFINITY, f64::min);
    (1.0 - min_width.log10() - 1e-6)
        .ceil()
        .clamp(0.0, MAX_DECIMALS)
}

fn read_member(test: usize, entry: &Fields, densities: Vec<Density>) -> PanelMember {
    let is_linear = densities.iter().all(|density| density.axis == Axis::Linear);
    if let Some(shift) = entry.get("shift").filter(|_| is_linear) {
        shift.report_key_error("`shift` is for a measurement on the log scale", "remove it");
    }
    let is_allowed = |n: f64| n.fract() == 0.0 && (0.0..=MAX_DECIMALS).contains(&n);
    let stated = entry
        .get("decimals")
        .and_then(|item| item.read_number(is_allowed, "a whole number from 0 to 40"));
    PanelMember {
        test,
        decimals: stated.unwrap_or_else(|| compute_default_decimals(&densities)) as usize,
        densities,
    }
}

pub(crate) fn read_sampling_range(item: Item, member: &PanelMember) -> Option<(f64, f64)> {
    let bounds = item.require_length(2, "number", "end: [low, high]")?;
    let bounds =
        bounds.read_each(|end| end.read_number(|_| true, "a number, or inf for no limit"))?;
    if bounds[0] >= bounds[1] || bounds[0] > MAX_MEASUREMENT || bounds[1] < -MAX_MEASUREMENT {
        return item.fail(
            "no measurement lies in this range",
            "give the low end first",
        );
    }
    if member
        .densities
        .iter()
        .any(|density| matches!(density.axis, Axis::Log { shift } if bounds[1] + shift <= 0.0))
    {
        return item.fail("this range is below the log scale", "raise its high end");
    }
    Some((bounds[0], bounds[1]))
}

impl<'a> Context<'a> {
    /// Reads a measurement that is in no panel. The distribution family may differ by diagnosis.
    pub(crate) fn read_measurement(&self, test: usize, entry: &Fields<'a>) -> Option<Panel> {
        let stated = FAMILIES.iter().filter_map(|&(name, keys, is_log)| {
            Some((entry.get(name)?, (keys, read_axis(entry, is_log))))
        });
        let (tables, families): (Vec<Item>, Vec<_>) = stated.unzip();
        let has_linear = families.iter().any(|(_, axis)| *axis == Axis::Linear);
        if let Some(table) = entry.get("log_student_t").filter(|_| has_linear) {
            table.report_key_error(
                "`log_student_t` cannot be mixed with the plain scale",
                "use the log scale for every diagnosis, or `lognormal` here",
            );
        }
        let densities = self.diagnoses.read_keyed_values(&tables, |family, item| {
            let (keys, axis) = families[family];
            let fields = item.read_fields(keys::list_names(keys))?;
            let stated = collect_all(keys::list_names(keys).map(|key| fields.require(key, "5")))?;
            let df = stated
                .get(2)
                .map_or(Some(f64::INFINITY), |&df| read_degrees_of_freedom(df));
            read_density(axis, stated[0], stated[1], df)
        })?;
        Some(Panel {
            members: vec![read_member(test, entry, densities)],
            correlations: Vec::new(),
        })
    }

    pub(crate) fn read_panel(
        &self,
        entry: &Fields<'a>,
        tests: &[usize],
        entries: &[Fields],
    ) -> Option<Panel> {
        let mut log_tests = Vec::new();
        if let Some(item) = entry.get("log") {
            log_tests = self.nodes.resolve_list(item).unwrap_or_default();
            if let Some(&non_member) = log_tests.iter().find(|test| !tests.contains(test)) {
                item.report_error(
                    format!("`{}` is not in this panel", self.nodes.ids[non_member]),
                    "add it to `tests`, or remove it here",
                );
            }
        }
        let axes: Vec<Axis> = tests
            .iter()
            .map(|test| read_axis(&entries[*test], log_tests.contains(test)))
            .collect();
        let example = format!(
            "{{ {} = {{ location = [..], scale = [..], correlation = [[..]] }} }}",
            self.diagnoses.ids[0]
        );
        let joints = self
            .diagnoses
            .read_keyed_values(&[entry.require("given", &example)?], |_, item| {
                read_joint_density(item, &axes)
            })?;
        let build_member = |(index, &test): (usize, &usize)| {
            read_member(
                test,
                &entries[test],
                joints
                    .iter()
                    .map(|(densities, _)| densities[index])
                    .collect(),
            )
        };
        Some(Panel {
            members: tests.iter().enumerate().map(build_member).collect(),
            correlations: joints
                .into_iter()
                .map(|(_, correlation)| correlation)
                .collect(),
        })
    }
}

/// Returns the valid member tests of each panel.
pub(crate) fn read_panel_members(
    panels: &[Fields],
    nodes: &super::IdIndex,
    test_count: usize,
) -> Vec<Vec<Option<usize>>> {
    let mut is_assigned = vec![false; test_count];
    let mut members = |panel: &Fields| {
        let list = panel.require("tests", "[\"sodium\", \"chloride\"]")?;
        let size = list.read_list()?.len();
        if !(1..=limits::MAX_PANEL_SIZE).contains(&size) {
            list.report_error(
                format!("this panel has {}", text::format_count(size, "test")),
                format!("give at least one, and at most {}", limits::MAX_PANEL_SIZE),
            );
        }
        let member = |item: Item| match nodes.resolve_value(item)? {
            node if node >= test_count => {
                item.fail("a hidden state cannot be in a panel", "list measured tests")
            }
            test if std::mem::replace(&mut is_assigned[test], true) => item.fail(
                format!("`{}` is already in a panel", nodes.ids[test]),
                "list each test once, in one panel",
            ),
            test => Some(test),
        };
        Some(list.read_list()?.map(member).collect())
    };
    panels
        .iter()
        .map(|panel| members(panel).unwrap_or_default())
        .collect()
}

/// One diagnosis's density for each member, and its correlations.
fn read_joint_density(item: Item, axes: &[Axis]) -> Option<(Vec<Density>, Vec<f64>)> {
    let fields = item.read_fields(keys::list_names(keys::JOINT))?;
    let size = axes.len();
    let row = |key| {
        fields
            .require(key, "[1, 2]")?
            .require_length(size, "number", "test in the panel")?
            .read_list()
    };
    let (locations, scales) = (row("location"), row("scale"));
    let df = fields
        .get("df")
        .map_or(Some(f64::INFINITY), read_degrees_of_freedom);
    let identity = || {
        (0..size * size)
            .map(|flat_index| f64::from(flat_index % (size + 1) == 0))
            .collect()
    };
    let correlation = fields
        .get("correlation")
        .map_or_else(|| Some(identity()), |item| read_correlation(item, size));
    let stated = axes.iter().zip(locations?.zip(scales?));
    let densities = collect_all(
        stated.map(|(&axis, (location, scale))| read_density(axis, location, scale, df)),
    );
    Some((densities?, correlation?))
}

/// A full matrix, or its lower triangle with the diagonal.
fn read_correlation(item: Item, size: usize) -> Option<Vec<f64>> {
    let rows = item
        .require_length(size, "row", "test in the panel")?
        .read_list()?;
    let is_triangle = rows.clone().next()?.read_list()?.len() == 1;
    let read = |(index, row): (usize, Item)| {
        let row = if is_triangle {
            row.require_length(index + 1, "number", "test up to this row's own")
        } else {
            row.require_length(size, "number", "test in the panel")
        };
        row?.read_each(|cell| cell.read_number(|r| r.abs() <= 1.0, "from -1 to 1"))
    };
    let stated = collect_all(rows.clone().enumerate().map(read))?;
    for (i, row) in rows.enumerate() {
        if stated[i][i] != 1.0 {
            return row.fail(
                "a test's correlation with itself is not 1",
                format!("put 1 in place {} of this row", i + 1),
            );
        }
        if let Some(j) =
            (0..i).find(|&j| !is_triangle && (stated[i][j] - stated[j][i]).abs() > 1e-9)
        {
            let help = format!(
                "place {} here must equal place {} of row {}",
                j + 1,
                i + 1,
                j + 1
            );
            return row.fail("the correlations are not symmetric", help);
        }
    }
    let cell = |flat_index: usize| {
        stated[(flat_index / size).max(flat_index % size)]
            [(flat_index / size).min(flat_index % size)]
    };
    let matrix: Vec<f64> = (0..size * size).map(cell).collect();
    if !model::is_positive_definite(&matrix, size) {
        let help = "move the strongest towards zero, or drop a test that the others determine";
        return item.fail(
            "these correlations cannot all hold at once (the matrix is not positive definite)",
            help,
        );
    }
    Some(matrix)
}
