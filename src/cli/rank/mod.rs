//! `dxpath rank`

pub(super) mod batch;

use std::io::{self, Write};

use anyhow::{Context, anyhow};

use super::{ExitStatus, output};
use crate::model::Outcome;
use crate::presentation::ranking::describe_ranking;
use crate::scenario::{Ranker, Scenario};

/// Rank the unused tests by their expected gain
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  dxpath rank goitre
  dxpath rank goitre --observe tpo=positive --observe age=55
  dxpath rank goitre --belief "60 30 10" --json
  echo '{"observe": {"age": 55}, "belief": [0.6, 0.3, 0.1]}' | dxpath rank goitre --batch

Gains are in nats. The most informative test is not always one that is clinically indicated."#)]
pub struct Args {
    /// A scenario file, or the name of a built-in one
    scenario: String,
    /// A result that is already known; give it once for each
    #[arg(long, value_name = "TEST=RESULT")]
    observe: Vec<String>,
    /// The belief at which gains are taken [default: the posterior]
    #[arg(long)]
    belief: Option<String>,
    /// Start from this site's prior
    #[arg(long, value_name = "ID")]
    site: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Answer one JSON query for each line of standard input
    #[arg(long, conflicts_with_all = ["json", "observe", "belief"])]
    batch: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    let scenario = Scenario::open(&args.scenario, None)?;
    let site = args.site.map(|site| scenario.find_site(&site));
    let mut ranker = Ranker::new(&scenario, scenario.get_prior(site.transpose()?));
    if args.batch {
        return batch::run(ranker);
    }
    let results = parse_observations(&scenario, &args.observe)?;
    let posterior = ranker.set_observations(&results)?;
    let belief = args
        .belief
        .map(|input| scenario.parse_belief(&input, &posterior));
    let ranking = ranker.rank_tests(posterior, belief.transpose().context("--belief")?);
    if args.json {
        let mut line = Vec::new();
        batch::RankingEncoder::new(&scenario)?.write_ranking(&ranking, &mut line);
        io::stdout().write_all(&line)?;
    } else {
        output::print_unwrapped(&describe_ranking(&scenario, &results, &ranking))?;
    }
    Ok(ExitStatus::Success)
}

/// Parses the values of `--observe`.
pub(super) fn parse_observations(
    scenario: &Scenario,
    values: &[String],
) -> anyhow::Result<Vec<(usize, Outcome)>> {
    let parse = |input: &String| {
        parse_observation(scenario, input).map_err(|reason| anyhow!("--observe {input}: {reason}"))
    };
    values.iter().map(parse).collect()
}

/// Ids and results may both contain `=`, as in `CO2=>=7.5`, so each split is tried.
fn parse_observation(scenario: &Scenario, input: &str) -> anyhow::Result<(usize, Outcome)> {
    let mut attempts = input.match_indices('=').map(|(index, _)| {
        let test = scenario.find_test(&input[..index])?;
        Ok((
            test,
            scenario.tests[test].parse_result(&input[index + 1..])?,
        ))
    });
    let first = attempts.next().context("write it as TEST=RESULT")?;
    first.or_else(|error| attempts.find(Result::is_ok).unwrap_or(Err(error)))
}
