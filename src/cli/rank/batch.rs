//! Queries and answers in JSON, one to a line.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::io::{self, BufRead, BufReader, Read, Write};

use anyhow::{anyhow, bail};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::belief::Belief;
use crate::cli::{ExitStatus, output};
use crate::model::Outcome;
use crate::scenario::{Ranker, Ranking, Scenario};
use crate::text;

const MAX_LINE_MEBIBYTES: usize = 4;
const BUFFER_BYTES: usize = 64 << 10;

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = r#"a query such as {"observe": {"TEST": "RESULT"}}"#
)]
struct Query<'a> {
    #[serde(borrow)]
    observe: Option<Observations<'a>>,
    #[serde(borrow)]
    belief: Option<&'a RawValue>,
}

/// A JSON string that is copied only if it has escapes.
#[derive(Deserialize)]
struct CowString<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object's entries, with any repeats.
struct Observations<'a>(Vec<(CowString<'a>, &'a RawValue)>);

impl<'de: 'a, 'a> Deserialize<'de> for Observations<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Observations(Vec::with_capacity(16)))
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Observations<'a> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(r#"results such as {"TEST": "RESULT"}"#)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

/// A valid query.
pub struct ParsedQuery {
    pub results: Vec<(usize, Outcome)>,
    pub posterior: Belief,
    pub belief: Option<Belief>,
}

pub fn run(ranker: Ranker) -> anyhow::Result<ExitStatus> {
    let encoder = RankingEncoder::new(ranker.scenario)?;
    answer_queries(ranker, |ranker, query, line| {
        encoder.write_ranking(&ranker.rank_tests(query.posterior, query.belief), line);
        Ok(())
    })
}

/// Calls `respond` to append the line that answers each query.
///
/// A query that fails gets `{"error": ...}` as its line, so that answers stay in step with
/// queries, and the status is 1 at the end.
pub(crate) fn answer_queries(
    mut ranker: Ranker,
    mut respond: impl FnMut(&Ranker, ParsedQuery, &mut Vec<u8>) -> anyhow::Result<()>,
) -> anyhow::Result<ExitStatus> {
    let scenario = ranker.scenario;
    let ids = scenario.tests.iter().map(|test| test.id.as_str());
    let tests: HashMap<&str, usize> = ids.zip(0..).collect();
    let mut input = BufReader::with_capacity(BUFFER_BYTES, io::stdin().lock());
    let mut stdout = io::stdout().lock();
    let (mut line, mut responses) = (Vec::new(), Vec::new());
    let mut status = ExitStatus::Success;
    for number in 1u64.. {
        // The client may be blocked on the answers so far.
        if responses.len() >= BUFFER_BYTES || memchr::memchr(b'\n', input.buffer()).is_none() {
            stdout.write_all(&responses)?;
            responses.clear();
        }
        line.clear();
        let limit = MAX_LINE_MEBIBYTES << 20;
        match input
            .by_ref()
            .take(limit as u64 + 1)
            .read_until(b'\n', &mut line)?
        {
            0 => break,
            read if read > limit => {
                bail!("line {number} is longer than the limit of {MAX_LINE_MEBIBYTES} MiB")
            }
            _ => {}
        }
        let query = line
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(&line)
            .trim_ascii();
        if query.is_empty() {
            continue;
        }
        let query = parse_query(&mut ranker, &tests, query);
        match query.and_then(|query| respond(&ranker, query, &mut responses)) {
            Ok(()) => {}
            Err(reason) => {
                let error = format!("line {number}: {reason}");
                output::print_message(format!("error: {error}"));
                text::write_json(&mut responses, &serde_json::json!({ "error": error }))?;
                responses.push(b'\n');
                status = ExitStatus::Failure;
            }
        }
    }
    Ok(status)
}

fn parse_query(
    ranker: &mut Ranker,
    tests: &HashMap<&str, usize>,
    query: &[u8],
) -> anyhow::Result<ParsedQuery> {
    let scenario = ranker.scenario;
    let query = str::from_utf8(query).map_err(|_| anyhow!("this is not UTF-8 text"))?;
    let query: Query = serde_json::from_str(query).map_err(|error| {
        let cause = error.to_string().replace(" line 1 ", " ");
        if error.is_data() {
            anyhow!(cause)
        } else {
            anyhow!("each line must be one JSON object: {cause}")
        }
    })?;
    let observed = query.observe.iter().flat_map(|observed| &observed.0);
    let observed = observed.filter(|(_, value)| value.get() != "null");
    let result = |(CowString(id), value): &(CowString, &RawValue)| {
        let test = tests
            .get(&**id)
            .map_or_else(|| scenario.find_test(id), |&test| Ok(test))?;
        let input = parse_json_string(value).unwrap_or(value.get().into());
        Ok((test, scenario.tests[test].parse_result(&input)?))
    };
    let results: Vec<(usize, Outcome)> = observed.map(result).collect::<anyhow::Result<_>>()?;
    let posterior = ranker.set_observations(&results)?;
    let belief = query
        .belief
        .map(|stated| parse_belief(stated, scenario, &posterior));
    let belief = belief
        .transpose()
        .map_err(|reason| anyhow!("in the belief, {reason}"))?;
    Ok(ParsedQuery {
        results,
        posterior,
        belief,
    })
}

fn parse_json_string(value: &RawValue) -> Option<Cow<'_, str>> {
    let inner = value.get().strip_prefix('"')?.strip_suffix('"')?;
    if inner.contains('\\') {
        serde_json::from_str(value.get()).ok()
    } else {
        Some(inner.into())
    }
}

/// A list of numbers, or a string in any form that can be typed.
fn parse_belief(
    stated: &RawValue,
    scenario: &Scenario,
    posterior: &Belief,
) -> anyhow::Result<Belief> {
    if let Some(input) = parse_json_string(stated) {
        return Ok(scenario.parse_belief(&input, posterior)?);
    }
    match serde_json::from_str::<Vec<f64>>(stated.get()) {
        Ok(numbers) if numbers.len() == posterior.len() => Ok(Belief::from_stated(numbers)?),
        _ => bail!(
            "give a list of {} numbers, one for each diagnosis",
            posterior.len()
        ),
    }
}

/// Writes answers with the ids escaped once, which would otherwise take longer than the ranking.
pub struct RankingEncoder {
    prefix: Vec<u8>,
    /// By test: everything in its entry before the gain.
    test_prefixes: Vec<Vec<u8>>,
}

impl RankingEncoder {
    pub fn new(scenario: &Scenario) -> io::Result<Self> {
        let mut prefix = br#"{"diagnoses":"#.to_vec();
        text::write_json(&mut prefix, &scenario.list_diagnosis_ids())?;
        prefix.extend(br#","posterior":["#);
        let tests = scenario.tests.iter().map(|test| {
            let mut entry = br#"{"id":"#.to_vec();
            text::write_json(&mut entry, &test.id)?;
            entry.extend(br#","gain":"#);
            Ok(entry)
        });
        let tests = tests.collect::<io::Result<_>>()?;
        Ok(Self {
            prefix,
            test_prefixes: tests,
        })
    }

    pub(crate) fn write_ranking(&self, ranking: &Ranking, out: &mut Vec<u8>) {
        let mut digits = zmij::Buffer::new();
        let mut number = |value: f64, out: &mut Vec<u8>| match value {
            0.0 => out.extend_from_slice(b"0.0"),
            _ => out.extend_from_slice(digits.format_finite(value).as_bytes()),
        };
        let mut list = |belief: &Belief, out: &mut Vec<u8>| {
            let start = out.len();
            for &probability in belief.iter() {
                number(probability, out);
                out.push(b',');
            }
            out.pop();
            start..out.len()
        };
        out.extend_from_slice(&self.prefix);
        let posterior = list(&ranking.posterior, out);
        out.extend_from_slice(br#"],"belief":["#);
        match &ranking.belief {
            Some(belief) => _ = list(belief, out),
            None => out.extend_from_within(posterior),
        }
        out.extend_from_slice(br#"],"tests":["#);
        for &test in &ranking.order {
            out.extend_from_slice(&self.test_prefixes[test]);
            number(ranking.gains[test], out);
            out.extend_from_slice(b"},");
        }
        out.pop_if(|last| *last == b',');
        out.extend_from_slice(b"]}\n");
    }
}
