//! Preservation of an author's names, notes and costs when a scenario is refitted.

use crate::scenario::write::{self, Draft, Finding, Patient, SharedCost};
use crate::scenario::{Scenario, TestKind};

/// Diagnoses, tests and sites are matched by id; any that `previous` lacks are unchanged.
pub(crate) fn copy_metadata(previous: &Scenario, draft: &mut Draft) {
    draft.title.clone_from(&previous.title);
    draft.complaint.clone_from(&previous.complaint);
    draft.keywords.clone_from(&previous.keywords);
    draft.difficulty = previous.difficulty;
    // A generated `source`, or that of invented probabilities, describes only the replaced ones.
    let source = previous.source.clone();
    let source = source.filter(|source| !previous.is_illustrative && !is_generated_source(source));
    draft.source = source.or(draft.source.take());
    draft.description.clone_from(&previous.description);
    draft.population.clone_from(&previous.population);
    draft.note.clone_from(&previous.note);
    draft.threshold = Some(previous.threshold);
    // The refit replaces illustrative probabilities, but not illustrative costs.
    draft.illustrative_costs = previous.has_illustrative_costs;
    draft.caveat.clone_from(&previous.custom_caveat);

    for diagnosis in &mut draft.diagnoses {
        if let Ok(index) = previous.find_diagnosis(&diagnosis.id) {
            let old = previous.diagnoses[index].clone();
            diagnosis.name = Some(old.name);
            diagnosis.description = old.description;
            diagnosis.note = old.note;
            diagnosis.rule_out_below = old.rule_out_below;
        }
    }
    for site in &mut draft.sites {
        if let Ok(index) = previous.find_site(&site.id) {
            site.name = Some(previous.sites[index].name.clone());
        }
    }
    for test in &mut draft.tests {
        let Ok(index) = previous.find_test(&test.id) else {
            continue;
        };
        let old = previous.tests[index].clone();
        test.name = Some(old.name);
        test.category = old.category;
        test.description = old.description;
        test.note = old.note;
        test.cost = Some(old.cost).filter(|&cost| cost > 0.0 && !old.is_presenting);
        test.harm = old.harm;
        test.is_presenting = old.is_presenting;
        test.shared_cost = old
            .shared_cost
            .map(|index| previous.shared_costs[index].id.clone());
        match (&mut test.kind, old.kind) {
            (write::TestKind::Measured(new), TestKind::Measured { unit, .. }) => new.unit = unit,
            // Equal cuts define the same grades, so the author's names are kept.
            (write::TestKind::Discrete(new), TestKind::Discrete { results })
                if !new.cuts.is_empty() && new.cuts == old.cuts =>
            {
                rename_results(&mut draft.patients, &test.id, &new.results, &results);
                new.results = results;
            }
            _ => {}
        }
    }
    let is_used = |id: &String| {
        draft
            .tests
            .iter()
            .any(|test| test.shared_cost.as_ref() == Some(id))
    };
    let used = previous
        .shared_costs
        .iter()
        .filter(|shared| is_used(&shared.id))
        .cloned();
    let used = used.map(|old| SharedCost {
        id: old.id,
        name: Some(old.name),
        cost: old.cost,
        harm: old.harm,
    });
    draft.shared_costs = used.collect();
    copy_actions(previous, draft);
}

/// Actions need a loss for every diagnosis, so they are kept only if `previous` has them all.
fn copy_actions(previous: &Scenario, draft: &mut Draft) {
    let find_index = |diagnosis: &write::Diagnosis| previous.find_diagnosis(&diagnosis.id).ok();
    let Some(indices) = draft
        .diagnoses
        .iter()
        .map(find_index)
        .collect::<Option<Vec<_>>>()
    else {
        return;
    };
    let actions = previous.actions.iter().cloned().map(|old| write::Action {
        losses: indices.iter().map(|&index| old.losses[index]).collect(),
        id: old.id,
        name: Some(old.name),
        description: old.description,
        note: old.note,
    });
    draft.actions = actions.collect();
    draft.loss_unit.clone_from(&previous.loss_unit);
}

/// Returns the default `source` of a fitted scenario.
pub(crate) fn format_source(patient_count: usize) -> String {
    format!("Estimated from the records of {patient_count} patients")
}

fn is_generated_source(source: &str) -> bool {
    let count = source.split(' ').find_map(|word| word.parse().ok());
    count.is_some_and(|count| source == format_source(count))
}

fn rename_results(patients: &mut [Patient], test: &str, from: &[String], to: &[String]) {
    let findings = patients.iter_mut().flat_map(|patient| &mut patient.results);
    for (_, finding) in findings.filter(|(id, _)| id == test) {
        if let Finding::Level(name) = finding
            && let Some(level) = from.iter().position(|old| old == name)
        {
            name.clone_from(&to[level]);
        }
    }
}
