//! `dxpath plan`

use std::sync::Arc;

use anyhow::{Context, anyhow, bail};
use serde::Serialize;

use super::{ExitStatus, output, rank};
use crate::belief::Belief;
use crate::model::Outcome;
use crate::planner::{
    Effort, Evaluation, Limits, MoveValue, PLANNER_VERSION, PlanError, Planner, Setup,
};
use crate::presentation::plan::describe_plan;
use crate::scenario::{Ranker, Scenario};
use crate::text;

/// Find the move with the least expected loss, looking ahead
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  dxpath plan embolism.toml
  dxpath plan embolism.toml --observe d-dimer=positive --json
  dxpath plan embolism.toml --patient after-surgery --max-tests 2
  echo '{"observe": {"ct": "negative"}}' | dxpath plan embolism.toml --batch

The scenario needs [[action]] entries. Observed tests count towards --max-tests and --budget."#)]
pub struct Args {
    /// A scenario file, or the name of a built-in one
    scenario: String,
    /// A result that is already known; give it once for each
    #[arg(long, value_name = "TEST=RESULT")]
    observe: Vec<String>,
    /// Start from this listed patient's prior, presenting findings and available tests
    #[arg(long, value_name = "ID")]
    patient: Option<String>,
    /// Start from this site's prior
    #[arg(long, value_name = "ID")]
    site: Option<String>,
    /// The most tests that may be ordered
    #[arg(long, value_name = "N")]
    max_tests: Option<usize>,
    /// The most that the tests may cost in all
    #[arg(long, value_name = "COST", allow_negative_numbers = true)]
    budget: Option<f64>,
    /// Fail rather than estimate, and solve up to 17 yes-or-no tests (1 GB)
    #[arg(long)]
    exact: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Answer one JSON query for each line of standard input
    #[arg(long, conflicts_with_all = ["json", "observe"])]
    batch: bool,
}

/// One state of one case.
struct Plan<'a> {
    scenario: &'a Scenario,
    planner: Arc<Planner>,
    /// The results of ordered tests, without the presenting findings.
    results: Vec<(usize, Outcome)>,
}

#[derive(Serialize)]
struct JsonPlan<'a> {
    diagnoses: Vec<&'a str>,
    posterior: &'a Belief,
    #[serde(skip_serializing_if = "Option::is_none")]
    belief: Option<&'a Belief>,
    value: f64,
    exact: bool,
    tests: Vec<JsonMove<'a>>,
    actions: Vec<JsonMove<'a>>,
    planner_version: u32,
}

#[derive(Serialize)]
struct JsonMove<'a> {
    id: &'a str,
    expected_loss: f64,
    regret: f64,
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    let scenario = &*Scenario::open(&args.scenario, None)?;
    let start = build_start(scenario, &args)?;
    // Fails at once, and not on each line of a batch, if there are no actions.
    Plan::new(scenario, &start, &[])?;
    let mut ranker = Ranker::new(scenario, &start.prior);
    if args.batch {
        return rank::batch::answer_queries(ranker, |_, query, line| {
            let plan = Plan::new(scenario, &start, &query.results)?;
            plan.write_json(query.belief.as_ref(), line)
        });
    }
    let observed = rank::parse_observations(scenario, &args.observe)?;
    ranker.set_observations(&observed)?;
    let plan = Plan::new(scenario, &start, &observed)?;
    if args.json {
        let mut line = Vec::new();
        plan.write_json(None, &mut line)?;
        std::io::Write::write_all(&mut std::io::stdout(), &line)?;
    } else {
        let description = describe_plan(scenario, &plan.planner, &plan.results);
        output::print_unwrapped(&description.map_err(|error| explain_error(scenario, error))?)?;
    }
    Ok(ExitStatus::Success)
}

fn build_start(scenario: &Scenario, args: &Args) -> anyhow::Result<Setup> {
    if let Some(budget) = args
        .budget
        .filter(|budget| !(0.0..f64::INFINITY).contains(budget))
    {
        bail!("--budget must be finite and at least 0, got {budget}");
    }
    let site = args.site.as_deref().map(|id| scenario.find_site(id));
    let site = site.transpose()?;
    let patient = args.patient.as_deref().map(|id| scenario.find_patient(id));
    let patient = patient.transpose()?;
    let site = site.or(patient.and_then(|patient| patient.site));
    let listed_results = patient.iter().flat_map(|patient| &patient.results).copied();
    Ok(Setup {
        prior: scenario
            .get_patient_prior(patient.map(|patient| &*patient.id), site)
            .clone(),
        presenting: listed_results
            .filter(|&(test, _)| scenario.tests[test].is_presenting)
            .collect(),
        unavailable: patient
            .map(|patient| patient.unavailable.clone())
            .unwrap_or_default(),
        limits: Limits {
            max_tests: args.max_tests,
            budget: args.budget,
            order: None,
        },
        effort: if args.exact {
            Effort::Exact
        } else {
            Effort::Standard
        },
    })
}

fn explain_error(scenario: &Scenario, error: PlanError) -> anyhow::Error {
    match error {
        PlanError::Impossible(_) => anyhow!("impossible results: {error}"),
        PlanError::Measurement { test } => anyhow!(
            "--exact: {error}; observe `{}`, or remove --exact for an estimate",
            scenario.tests[test].id
        ),
        PlanError::TooLarge { .. } => {
            anyhow!("--exact: {error}; set --max-tests, or remove --exact for an estimate")
        }
    }
}

impl<'a> Plan<'a> {
    /// An observed presenting finding replaces that of `start`.
    fn new(
        scenario: &'a Scenario,
        start: &Setup,
        observed: &[(usize, Outcome)],
    ) -> anyhow::Result<Self> {
        let (presenting, results): (Vec<_>, Vec<_>) = observed
            .iter()
            .partition(|(test, _)| scenario.tests[*test].is_presenting);
        let mut setup = start.clone();
        setup.presenting.retain(|listed| {
            presenting
                .iter()
                .all(|result: &(usize, Outcome)| result.0 != listed.0)
        });
        setup.presenting.extend(presenting);
        let planner = scenario.get_planner(setup).with_context(|| {
            format!(
                "`{}` has no actions to plan for; add two or more [[action]] entries, or use \
                 `dxpath rank` to order its tests by gain",
                scenario.name
            )
        })?;
        Ok(Self {
            scenario,
            planner,
            results,
        })
    }

    /// Appends one line. With a `belief`, the moves are valued there and not at the posterior.
    fn write_json(&self, belief: Option<&Belief>, line: &mut Vec<u8>) -> anyhow::Result<()> {
        let scenario = self.scenario;
        let evaluate = || -> Result<(Belief, Arc<Evaluation>), PlanError> {
            let evaluation = match belief {
                Some(belief) => Arc::new(self.planner.evaluate_at(&self.results, belief)?),
                None => self.planner.evaluate(&self.results)?,
            };
            Ok((self.planner.compute_posterior(&self.results)?, evaluation))
        };
        let (posterior, evaluation) = evaluate().map_err(|error| explain_error(scenario, error))?;
        let convert_move = |entry: &MoveValue| JsonMove {
            id: scenario.get_move_id(entry.choice),
            expected_loss: entry.expected_loss,
            regret: entry.regret,
        };
        let plan = JsonPlan {
            diagnoses: scenario.list_diagnosis_ids(),
            posterior: &posterior,
            belief,
            value: evaluation.value,
            exact: evaluation.is_exact,
            tests: evaluation.tests.iter().map(convert_move).collect(),
            actions: evaluation.actions.iter().map(convert_move).collect(),
            planner_version: PLANNER_VERSION,
        };
        text::write_json(&mut *line, &plan)?;
        line.push(b'\n');
        Ok(())
    }
}
