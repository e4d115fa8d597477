//! Compilation of TOML into a validated scenario.

mod accuracy;
mod actions;
mod discrete;
mod ids;
mod measured;
mod patients;

use super::accuracy::StatedRatios;
use super::{
    Diagnosis, Difficulty, FORMAT_VERSION, Scenario, SharedCost, Site, Test, TestKind, keys, limits,
};
use crate::belief::Belief;
use crate::input::toml_reader::{Fields, Item, collect_all};
use crate::model::{
    Incidence, MAX_CELLS, Model, Network, Panel, PanelMember, SizeLimitError, Variable,
};
use crate::text;
use accuracy::AccuracyReader;
use ids::IdIndex;

const MEASURED_KEYS: [&str; 4] = ["unit", "decimals", "shift", "drawn_between"];
const DISCRETE_KEYS: [&str; 4] = ["results", "cuts", "given", "frequency"];

/// The state shared by the readers of a file's sections.
struct Context<'a> {
    diagnoses: IdIndex<'a>,
    /// The tests, and then the hidden states.
    nodes: IdIndex<'a>,
    /// By node: its index among the discrete variables; `None` for a measurement.
    variables: Vec<Option<usize>>,
    /// By node: the names of its results, if they could be read.
    states: Vec<Option<Vec<String>>>,
}

pub(crate) fn compile_scenario(name: &str, source: &str, root: Item) -> Option<Scenario> {
    root.check_format("scenario", FORMAT_VERSION)?;
    let root_fields = root.read_fields(keys::list_names(keys::SCENARIO))?;
    let tables =
        |key, keys, max_count| root_fields.read_tables(key, keys::list_names(keys), max_count);
    let diagnoses = tables("diagnosis", keys::DIAGNOSIS, limits::MAX_DIAGNOSES);
    let tests = tables("test", keys::TEST, limits::MAX_TESTS);
    let actions = tables("action", keys::ACTION, limits::MAX_ACTIONS);
    let hidden = tables("hidden", keys::HIDDEN, limits::MAX_TESTS);
    let panels = tables("panel", keys::PANEL, limits::MAX_TESTS);
    let costs = tables("shared_cost", keys::SHARED_COST, limits::MAX_TESTS);
    let sites = tables("site", keys::SITE, limits::MAX_SITES);
    let patient_entries =
        tables("patient", keys::PATIENT, limits::MAX_PATIENTS).unwrap_or_default();
    let title = root_fields
        .read_line("title")
        .unwrap_or_else(|| text::sanitize_line(name).into_owned());
    let [credit, description, population, note] =
        ["source", "description", "population", "note"].map(|key| root_fields.read_multiline(key));
    let threshold = root_fields
        .get("threshold")
        .and_then(read_exclusive_probability)
        .unwrap_or(0.95);
    let complaint = root_fields.read_line("complaint");
    let keywords = root_fields.read_line("keywords");
    let difficulty = root_fields.get("difficulty").and_then(read_difficulty);
    let loss_unit = root_fields.read_line("loss_unit");
    let custom_caveat = root_fields.read_line("caveat");
    let caveat = custom_caveat.clone().or(read_standard_caveat(&root_fields));

    let (diagnoses, mut nodes, panels, costs, sites) =
        (diagnoses?, tests?, panels?, costs?, sites?);
    let test_count = nodes.len();
    if diagnoses.len() < 2 {
        let missing_entry = ["a [[diagnosis]]", "a second [[diagnosis]]"][diagnoses.len()];
        root_fields.report_missing::<()>(
            missing_entry,
            "a scenario needs two or more, each with an `id`",
        );
    }
    if test_count == 0 {
        root_fields.report_missing::<()>(
            "a [[test]]",
            "add one; `dxpath new -o FILE` writes an example",
        );
    }
    diagnoses.first()?;
    nodes.extend(hidden?);
    let (context, members) = Context::new(&diagnoses, &nodes, &panels, test_count);
    let (cost_ids, site_ids) = (
        IdIndex::from_entries("shared cost", &costs),
        IdIndex::from_entries("site", &sites),
    );
    let shared_costs = collect_all(costs.iter().enumerate().map(|(index, entry)| {
        let (id, name) = cost_ids.get_id_and_name(index, entry);
        let (harm, has_harm) = (actions::read_harm(entry), entry.get("harm").is_some());
        let cost = match entry.get("cost") {
            None if has_harm => 0.0,
            _ => read_cost(entry.require("cost", "10")?, has_harm)?,
        };
        Some(SharedCost {
            id,
            name,
            cost,
            harm,
        })
    }));
    let actions = actions.and_then(|entries| actions::read_actions(&entries, &context.diagnoses));
    let sites = collect_all(sites.iter().enumerate().map(|(index, entry)| {
        let (id, name) = site_ids.get_id_and_name(index, entry);
        let prior = entry
            .require("prior", "[0.7, 0.3]")?
            .read_distribution(diagnoses.len(), "diagnosis")?;
        Some(Site { id, name, prior })
    }));
    let panels = context.read_panels(&panels, members, &nodes[..test_count]);
    let mut measured = vec![None; test_count];
    for member in panels.iter().flat_map(|panel| &panel.members) {
        measured[member.test] = Some(member);
    }
    let test = |(index, member)| context.read_test(index, &nodes[index], member, &cost_ids);
    let tests: Vec<Option<Test>> = measured.into_iter().enumerate().map(test).collect();
    let patient_ids = IdIndex::from_entries("patient", &patient_entries);
    let listed = patient_ids.ids.iter().zip(&patient_entries);
    let patients =
        collect_all(listed.map(|(id, entry)| context.read_patient(id, entry, &tests, &site_ids)));
    let (model, stated_ratios) = context
        .build_model(
            &root_fields,
            &diagnoses,
            &nodes,
            test_count,
            panels,
            tests.iter().all(Option::is_some),
        )
        .unzip();
    let diagnosis = |(index, entry)| context.read_diagnosis(index, entry);
    let indexed_patients = patients.iter().flatten().zip(0..);
    let own_prior_indices = indexed_patients
        .filter(|(patient, _)| patient.prior.is_some())
        .map(|(patient, index)| (patient.id.clone(), index))
        .collect();
    let read_note =
        |(id, entry): (&&str, &Fields)| Some(((*id).to_owned(), entry.read_multiline("note")?));
    let patient_notes = patient_ids
        .ids
        .iter()
        .zip(&patient_entries)
        .filter_map(read_note)
        .collect();
    let scenario = Scenario {
        name: name.to_owned(),
        text: source.into(),
        title,
        complaint,
        keywords,
        difficulty,
        source: credit,
        description,
        population,
        note,
        threshold,
        diagnoses: diagnoses.iter().enumerate().map(diagnosis).collect(),
        tests: collect_all(tests.into_iter())?,
        actions: actions?,
        loss_unit,
        sites: sites?,
        shared_costs: shared_costs?,
        patients: patients?,
        model: model?.into(),
        stated_ratios: stated_ratios?,
        is_illustrative: root_fields
            .get("illustrative")
            .is_some_and(|item| item.value().as_bool() == Some(true)),
        has_illustrative_costs: root_fields
            .get("illustrative")
            .is_some_and(|item| item.value().as_bool() != Some(false)),
        custom_caveat,
        caveat,
        own_prior_indices,
        patient_notes,
        decision_model: Default::default(),
    };
    patients::validate_patients(&scenario, &patient_entries);
    Some(scenario)
}

fn read_exclusive_probability(item: Item) -> Option<f64> {
    item.read_number(
        |p| p > 0.0 && p < 1.0,
        "above 0 and below 1: write 5% as 0.05",
    )
}

fn read_difficulty(item: Item) -> Option<Difficulty> {
    let name = item.read_text()?;
    Difficulty::parse(name).or_else(|| {
        item.fail(
            format!("there is no difficulty {}", text::quote_text(name)),
            "use `introductory`, `intermediate` or `advanced`",
        )
    })
}

fn read_cost(item: Item, allows_zero: bool) -> Option<f64> {
    let is_allowed = |cost| (1e-12..=1e12).contains(&cost) || (allows_zero && cost == 0.0);
    item.read_number(is_allowed, "above zero, and at most 1e12")
}

fn read_standard_caveat(root_fields: &Fields) -> Option<String> {
    let standard = root_fields.get("illustrative").and_then(|item| {
        match (item.value().as_bool(), item.value().as_str()) {
            (Some(is_illustrative), _) => {
                is_illustrative.then_some("Illustrative figures, not from a study")
            }
            (_, Some("costs")) => Some("Costs are illustrative"),
            _ => item.fail(
                "`illustrative` is true, false or \"costs\"",
                "say which figures are invented",
            ),
        }
    });
    standard.map(str::to_owned)
}

fn read_cuts(item: Item, result_count: usize) -> Option<Vec<f64>> {
    let cuts = item.require_length(result_count - 1, "number", "result after the first")?;
    let cuts = cuts.read_each(|cut| cut.read_number(f64::is_finite, "finite"))?;
    if cuts.is_sorted_by(|a, b| a < b) {
        Some(cuts)
    } else {
        item.fail("the cuts do not rise", "list them from lowest to highest")
    }
}

fn has_family(entry: &Fields) -> bool {
    measured::FAMILIES
        .iter()
        .any(|(key, ..)| entry.get(key).is_some())
}

impl<'a> Context<'a> {
    /// Also returns each panel's tests, since panel membership makes a test a measurement.
    fn new(
        diagnoses: &[Fields<'a>],
        nodes: &[Fields<'a>],
        panels: &[Fields],
        test_count: usize,
    ) -> (Self, Vec<Vec<Option<usize>>>) {
        let ids = IdIndex::from_entries("test", nodes);
        let members = measured::read_panel_members(panels, &ids, test_count);
        let mut is_measured: Vec<bool> = nodes.iter().map(has_family).collect();
        for &test in members.iter().flatten().flatten() {
            if std::mem::replace(&mut is_measured[test], true) {
                let message = format!(
                    "`{}` is in a panel, but has a distribution of its own",
                    ids.ids[test]
                );
                nodes[test]
                    .table
                    .report_error(message, "remove one or the other");
            }
        }
        let mut variable_indices = 0..;
        let context = Self {
            diagnoses: IdIndex::from_entries("diagnosis", diagnoses),
            nodes: ids,
            variables: is_measured
                .iter()
                .map(|&is| if is { None } else { variable_indices.next() })
                .collect(),
            states: nodes.iter().map(discrete::read_states).collect(),
        };
        (context, members)
    }

    fn read_diagnosis(&self, index: usize, entry: &Fields) -> Diagnosis {
        let (id, name) = self.diagnoses.get_id_and_name(index, entry);
        Diagnosis {
            id,
            name,
            description: entry.read_multiline("description"),
            note: entry.read_multiline("note"),
            rule_out_below: entry
                .get("rule_out_below")
                .and_then(read_exclusive_probability),
        }
    }

    /// Returns the valid panels and standalone measurements.
    fn read_panels(
        &self,
        panels: &[Fields<'a>],
        members: Vec<Vec<Option<usize>>>,
        tests: &[Fields<'a>],
    ) -> Vec<Panel> {
        let joint = panels.iter().zip(members).filter_map(|(entry, members)| {
            let members = collect_all(members.into_iter())
                .filter(|members| (1..=limits::MAX_PANEL_SIZE).contains(&members.len()));
            self.read_panel(entry, &members?, tests)
        });
        let independent = tests
            .iter()
            .enumerate()
            .filter(|(_, entry)| has_family(entry));
        joint
            .chain(independent.filter_map(|(test, entry)| self.read_measurement(test, entry)))
            .collect()
    }

    fn read_test(
        &self,
        index: usize,
        entry: &Fields,
        member: Option<&PanelMember>,
        costs: &IdIndex,
    ) -> Option<Test> {
        let (id, name) = self.nodes.get_id_and_name(index, entry);
        let is_shared = entry.get("shared_cost").is_some();
        let cost = entry
            .get("cost")
            .and_then(|item| read_cost(item, is_shared));
        let shared_cost = entry
            .get("shared_cost")
            .and_then(|item| costs.resolve_value(item));
        let harm = actions::read_harm(entry);
        let is_presenting = actions::read_presenting(entry);
        let source = entry.read_multiline("source");
        let (category, description, note) = (
            entry.read_line("category"),
            entry.read_multiline("description"),
            entry.read_multiline("note"),
        );
        let is_discrete = self.variables[index].is_some();
        let forms = || discrete::FORMS.iter().copied().flatten();
        if !is_discrete {
            for item in forms()
                .chain(&DISCRETE_KEYS)
                .filter_map(|key| entry.get(key))
            {
                let message = format!(
                    "`{}` is for a test with named results, and `{id}` is a measurement",
                    item.key
                );
                item.report_key_error(
                    message,
                    "remove it; correlated measurements go in a [[panel]]",
                );
            }
        } else if forms().any(|key| entry.get(key).is_some()) {
            for item in MEASURED_KEYS.iter().filter_map(|key| entry.get(key)) {
                item.report_key_error(
                    format!(
                        "`{}` is for a measurement, and `{id}` has named results",
                        item.key
                    ),
                    "remove it",
                );
            }
        }
        let results = self.states[index].as_ref()?;
        let kind = if is_discrete {
            TestKind::Discrete {
                results: results.clone(),
            }
        } else {
            TestKind::Measured {
                unit: entry.read_line("unit"),
                decimals: member?.decimals,
            }
        };
        Some(Test {
            id,
            name,
            category,
            description,
            note,
            source,
            cost: cost.unwrap_or(if is_shared { 0.0 } else { 1.0 }),
            shared_cost,
            harm,
            is_presenting,
            kind,
            cuts: entry
                .get("cuts")
                .map_or(Some(Vec::new()), |item| read_cuts(item, results.len()))?,
            drawn_between: entry
                .get("drawn_between")
                .and_then(|item| measured::read_sampling_range(item, member?)),
        })
    }

    fn read_incidence(&self, root_fields: &Fields, diagnoses: &[Fields]) -> Option<Incidence> {
        let first = diagnoses.iter().find_map(|entry| entry.get("prior"));
        if let Some(risk) = root_fields.get("risk") {
            if let Some(prior) = first {
                prior.report_key_error(
                    "`prior` cannot be used with [risk]",
                    "remove the priors: the risk factors give them",
                );
            }
            return self
                .read_risk_table(&risk.read_fields(keys::list_names(keys::RISK))?)
                .map(Incidence::Risk);
        }
        let Some(first) = first else {
            return Some(Incidence::Prior(Belief::uniform(diagnoses.len())));
        };
        let prior = |entry: &Fields| match entry.get("prior") {
            Some(item) => item.read_weight(),
            None => entry.report_missing("`prior`", "give one for every diagnosis, or for none"),
        };
        match Belief::from_stated(collect_all(diagnoses.iter().map(prior))?) {
            Ok(prior) => Some(Incidence::Prior(prior)),
            Err(_) if first.has_syntax_errors() => None,
            Err(error) => first.fail(
                format!("in the priors, {error}"),
                "look for a mistyped `prior`",
            ),
        }
    }

    fn build_model(
        &self,
        root_fields: &Fields,
        diagnoses: &[Fields],
        nodes: &[Fields<'a>],
        test_count: usize,
        panels: Vec<Panel>,
        are_tests_valid: bool,
    ) -> Option<(Model, Vec<StatedRatios>)> {
        let discrete: Vec<usize> = (0..nodes.len())
            .filter(|&node| self.variables[node].is_some())
            .collect();
        let incidence = self.read_incidence(root_fields, diagnoses);
        // Invalid priors are already reported, and equal ones let the tests be validated.
        let uniform = Belief::uniform(diagnoses.len());
        let mut accuracy_reader = AccuracyReader {
            diagnoses: &self.diagnoses,
            prior: match &incidence {
                Some(Incidence::Prior(prior)) => Some(&prior[..]),
                Some(Incidence::Risk(_)) => None,
                None => Some(&uniform[..]),
            },
            stated_ratios: Vec::new(),
        };
        let variables = collect_all(discrete.iter().map(|&node| {
            let table = self.read_conditional_table(node, &nodes[node], &mut accuracy_reader)?;
            Some(Variable {
                test: (node < test_count).then_some(node),
                state_count: self.states[node].as_ref()?.len(),
                table,
            })
        }));
        let stated_ratios = accuracy_reader.stated_ratios;
        let network = Network {
            diagnosis_count: diagnoses.len(),
            incidence: incidence?,
            variables: variables?,
            panels,
        };
        let name = |variable: usize| {
            discrete
                .get(variable)
                .map_or("the diagnosis".to_owned(), |&node| {
                    format!("`{}`", self.nodes.ids[node])
                })
        };
        if let Some(cycle) = discrete::find_cycle(&network.list_parents()) {
            let first = cycle.iter().copied().min()?;
            let entry = &nodes[discrete[first]];
            let cycle_names: Vec<String> = cycle
                .iter()
                .chain(&cycle[..1])
                .take(12)
                .map(|&v| name(v))
                .collect();
            let message = format!(
                "dependence runs in a circle: {} depends on {}",
                cycle_names[0],
                cycle_names[1..].join(", which depends on ")
            );
            let help =
                "remove one link; a risk factor takes `rows`, and does not depend on the diagnosis";
            return entry
                .get("given")
                .unwrap_or(entry.table)
                .fail(message, help);
        }
        if !are_tests_valid {
            return None;
        }
        let limit = format!(
            "more than the limit of {} million numbers in its tables",
            MAX_CELLS / 1_000_000
        );
        match network.compile() {
            Ok(model) => Some((model, stated_ratios)),
            Err(SizeLimitError::Group { variable, variable_count: size }) => nodes[discrete[variable]].table.fail(
                format!("this scenario is too large: with {} and the {} linked to it, exact inference needs {limit}", name(variable), text::format_count(size - 1, "variable")),
                "remove some links between tests, merge results, or use fewer diagnoses",
            ),
            Err(SizeLimitError::Measurement { test }) => nodes[test].table.fail(
                format!("this scenario is too large: with `{}`, exact inference needs {limit}", self.nodes.ids[test]),
                "use fewer measurements or fewer diagnoses",
            ),
        }
    }
}
