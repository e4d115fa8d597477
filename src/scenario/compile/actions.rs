//! Actions, stated by their losses or by treatment thresholds.

use super::IdIndex;
use crate::input::toml_reader::{Fields, Item, collect_all};
use crate::scenario::{Action, MAX_LOSS, MISSED_TARGET_LOSS};

/// How one `[[action]]` states its losses.
enum Statement {
    Losses(Vec<f64>),
    /// Better than the baseline once the probability of `targets` passes `threshold`.
    Treatment {
        targets: Vec<usize>,
        threshold: f64,
    },
    /// Neither `loss` nor `threshold`: the action that treats nothing.
    Baseline,
}

/// Reads the optional `harm` of a test or shared cost; 0 when absent or invalid.
pub(crate) fn read_harm(entry: &Fields) -> f64 {
    let is_allowed = |harm| (0.0..=MAX_LOSS).contains(&harm);
    let read = |item: Item| item.read_number(is_allowed, "from 0 to 1e12");
    entry.get("harm").and_then(read).unwrap_or(0.0)
}

/// Reads `presenting`, and reports any charge on a presenting finding, which would never apply.
pub(crate) fn read_presenting(entry: &Fields) -> bool {
    let is_presenting = entry.get("presenting").and_then(|item| item.read_bool()) == Some(true);
    for key in ["cost", "harm", "shared_cost"] {
        if let Some(item) = entry.get(key).filter(|_| is_presenting) {
            item.report_key_error(
                format!("`{key}` cannot be used with `presenting = true`"),
                "remove one of them; a presenting finding is never ordered",
            );
        }
    }
    is_presenting
}

pub(crate) fn read_actions(entries: &[Fields], diagnoses: &IdIndex) -> Option<Vec<Action>> {
    let ids = IdIndex::from_entries("action", entries);
    let statements = collect_all(entries.iter().map(|entry| read_statement(entry, diagnoses)));
    if let [only] = entries {
        let help = "give two or more, such as treating and not treating";
        return only.report_missing("a second [[action]]", help);
    }
    let statements = statements?;
    check_statements(entries, &statements)?;
    let mut baseline_losses = vec![0.0; diagnoses.len()];
    for statement in &statements {
        if let Statement::Treatment { targets, .. } = statement {
            for &target in targets {
                baseline_losses[target] = MISSED_TARGET_LOSS;
            }
        }
    }
    let build_action = |(index, statement)| {
        let entry = &entries[index];
        let (id, name) = ids.get_id_and_name(index, entry);
        Action {
            id,
            name,
            description: entry.read_multiline("description"),
            note: entry.read_multiline("note"),
            is_baseline: matches!(statement, Statement::Baseline),
            losses: derive_losses(statement, &baseline_losses),
        }
    };
    Some(
        statements
            .into_iter()
            .enumerate()
            .map(build_action)
            .collect(),
    )
}

/// A treatment ties with the baseline where `p * MISSED_TARGET_LOSS = (1 - p) * needless_loss`,
/// which holds at `p = threshold` however the other diagnoses are mixed.
fn derive_losses(statement: Statement, baseline_losses: &[f64]) -> Vec<f64> {
    match statement {
        Statement::Losses(losses) => losses,
        Statement::Baseline => baseline_losses.to_vec(),
        Statement::Treatment { targets, threshold } => {
            let needless_loss = MISSED_TARGET_LOSS * threshold / (1.0 - threshold);
            let mut losses: Vec<f64> = baseline_losses
                .iter()
                .map(|loss| loss + needless_loss)
                .collect();
            for target in targets {
                losses[target] = 0.0;
            }
            losses
        }
    }
}

fn read_statement(entry: &Fields, diagnoses: &IdIndex) -> Option<Statement> {
    let treatment_item = entry.get("threshold").or_else(|| entry.get("target"));
    match (entry.get("loss"), treatment_item) {
        (None, None) => Some(Statement::Baseline),
        (Some(table), None) => {
            let is_allowed = |loss: f64| loss.abs() <= MAX_LOSS;
            let read_loss = |_, item: Item| item.read_number(is_allowed, "from -1e12 to 1e12");
            diagnoses
                .read_keyed_values(&[table], read_loss)
                .map(Statement::Losses)
        }
        (None, Some(_)) => read_treatment(entry, diagnoses),
        (Some(_), Some(item)) => {
            let message = format!("`{}` cannot be used with `loss`", item.key);
            item.report_key_error(message, "give `loss`, or `target` with `threshold`");
            None
        }
    }
}

fn read_treatment(entry: &Fields, diagnoses: &IdIndex) -> Option<Statement> {
    let is_allowed = |threshold| threshold > 0.0 && threshold <= 1.0 - 1e-9;
    let threshold = entry
        .require("threshold", "0.2")
        .and_then(|item| item.read_number(is_allowed, "above 0 and below 1: write 20% as 0.2"));
    let item = entry.require("target", &format!("\"{}\"", diagnoses.ids[0]))?;
    let targets = if item.value().is_array() {
        diagnoses.resolve_list(item)?
    } else {
        vec![diagnoses.resolve_value(item)?]
    };
    if targets.is_empty() || (targets.len() == diagnoses.len() && targets.len() > 1) {
        let message = format!(
            "`target` names {} of the {} diagnoses",
            targets.len(),
            diagnoses.len()
        );
        return item.fail(message, "name at least one, and leave out at least one");
    }
    Some(Statement::Treatment {
        targets,
        threshold: threshold?,
    })
}

/// Either every action has `loss`, or there are treatments and exactly one baseline.
fn check_statements(entries: &[Fields], statements: &[Statement]) -> Option<()> {
    let select = |is_selected: fn(&Statement) -> bool| -> Vec<&Fields> {
        let pairs = entries.iter().zip(statements);
        let selected = pairs.filter(|(_, statement)| is_selected(statement));
        selected.map(|(entry, _)| entry).collect()
    };
    let baselines = select(|statement| matches!(statement, Statement::Baseline));
    let treatments = select(|statement| matches!(statement, Statement::Treatment { .. }));
    let Some(treatment) = treatments.first() else {
        let help = "give a loss for every diagnosis, as in `loss = { a = 100, b = 0 }`; \
                    or give each treatment a `target` and a `threshold`";
        let reports = baselines
            .iter()
            .map(|entry| entry.report_missing::<()>("`loss`", help));
        return collect_all(reports).map(drop);
    };
    if let Some(item) = entries.iter().find_map(|entry| entry.get("loss")) {
        item.report_key_error(
            "`loss` cannot be used when another action has a `threshold`",
            "give every action a `loss`, or none",
        );
        return None;
    }
    match baselines[..] {
        [_] => Some(()),
        [] => treatment.report_missing(
            "the action that `threshold` is measured against",
            "add one [[action]] with no `target`, such as `id = \"discharge\"`",
        ),
        [_, extra, ..] => extra.report_missing(
            "`threshold`",
            "give `target` and `threshold` to every action but the one that treats nothing",
        ),
    }
}
