//! The layout of a printed draft.

use std::collections::HashMap;
use std::fmt;

use super::syntax::{
    Key, Number, QuotedString, TomlWriter, format_array, format_number_array, format_string_array,
};
use super::{
    Draft, Finding, Measured, Panel, Patient, ProbabilityTable, PublishedAccuracy, Test, TestKind,
};
use crate::scenario::accuracy::Figures;
use crate::text;

/// A longer table is positional, which is read several times faster than a key for each row.
const MAX_KEYED_ROWS: usize = 48;
/// A longer table is not edited manually, and labels would be most of its size.
const MAX_LABELLED_ROWS: usize = 500;

/// The results or states of each id that a table may be `given`.
type States<'a> = HashMap<&'a str, &'a [String]>;

impl fmt::Display for Draft {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let out = &mut TomlWriter(out);
        let states = self.index_states();
        self.print_header(out)?;
        if let Some(risk) = &self.risk {
            let comment =
                "The chance of each diagnosis, in the order above, given its risk factors.";
            out.write_section(comment, "[risk]")?;
            self.print_probability_table(out, risk, &states)?;
        }
        for action in &self.actions {
            out.write_section("", "[[action]]")?;
            print_names(out, &action.id, &action.name)?;
            out.write_optional_string("description", &action.description)?;
            out.write_optional_string("note", &action.note)?;
            out.write_entry("loss", self.format_by_diagnosis(&action.losses))?;
        }
        for site in &self.sites {
            out.write_section("", "[[site]]")?;
            print_names(out, &site.id, &site.name)?;
            out.write_entry("prior", format_number_array(&site.prior))?;
        }
        for shared in &self.shared_costs {
            out.write_section("", "[[shared_cost]]")?;
            print_names(out, &shared.id, &shared.name)?;
            out.write_entry("cost", Number(shared.cost))?;
            // A `cost` of 0 is valid only beside a `harm`.
            let has_harm = shared.harm > 0.0 || shared.cost == 0.0;
            out.write_optional_number("harm", has_harm.then_some(shared.harm))?;
        }
        for test in &self.tests {
            self.print_test(out, test, &states)?;
        }
        for hidden in &self.hidden {
            out.write_section(&hidden.comment, "[[hidden]]")?;
            out.write_entry("id", QuotedString(&hidden.id))?;
            out.write_entry("states", format_string_array(&hidden.states))?;
            self.print_probability_table(out, &hidden.probabilities, &states)?;
        }
        for panel in &self.panels {
            self.print_panel(out, panel)?;
        }
        (self.patients.iter()).try_for_each(|patient| self.print_patient(out, patient))
    }
}

impl Draft {
    fn index_states(&self) -> States<'_> {
        let results = self.tests.iter().filter_map(|test| match &test.kind {
            TestKind::Discrete(discrete) => Some((&*test.id, &*discrete.results)),
            TestKind::Published(accuracy) => Some((&*test.id, &*accuracy.results)),
            TestKind::Measured(_) => None,
        });
        let hidden = self.hidden.iter().map(|entry| (&*entry.id, &*entry.states));
        results.chain(hidden).collect()
    }

    fn list_diagnosis_keys(&self) -> impl Iterator<Item = Key<'_>> {
        self.diagnoses.iter().map(|diagnosis| Key(&diagnosis.id))
    }

    fn format_by_diagnosis(&self, values: &[f64]) -> String {
        let pairs = self.list_diagnosis_keys().zip(values);
        let entries = pairs.map(|(key, &value)| format!("{key} = {}", Number(value)));
        format!("{{ {} }}", Vec::from_iter(entries).join(", "))
    }

    fn print_header(&self, out: &mut TomlWriter) -> fmt::Result {
        if !self.comment.is_empty() {
            out.write_comment(&self.comment)?;
            writeln!(out.0)?;
        }
        out.write_entry("format", 1)?;
        out.write_entry("title", QuotedString(&self.title))?;
        out.write_optional_string("complaint", &self.complaint)?;
        out.write_optional_string("keywords", &self.keywords)?;
        if let Some(difficulty) = self.difficulty {
            out.write_entry("difficulty", QuotedString(difficulty.as_str()))?;
        }
        out.write_optional_string("source", &self.source)?;
        out.write_optional_string("description", &self.description)?;
        out.write_optional_string("population", &self.population)?;
        out.write_optional_string("note", &self.note)?;
        out.write_optional_number("threshold", self.threshold)?;
        out.write_optional_string("loss_unit", &self.loss_unit)?;
        if self.illustrative_costs {
            out.write_entry("illustrative", QuotedString("costs"))?;
        }
        out.write_optional_string("caveat", &self.caveat)?;
        for diagnosis in &self.diagnoses {
            out.write_section(&diagnosis.comment, "[[diagnosis]]")?;
            print_names(out, &diagnosis.id, &diagnosis.name)?;
            out.write_optional_string("description", &diagnosis.description)?;
            out.write_optional_string("note", &diagnosis.note)?;
            out.write_optional_number("prior", diagnosis.prior)?;
            out.write_optional_number("rule_out_below", diagnosis.rule_out_below)?;
        }
        Ok(())
    }

    fn print_test(&self, out: &mut TomlWriter, test: &Test, states: &States) -> fmt::Result {
        out.write_section(&test.comment, "[[test]]")?;
        print_names(out, &test.id, &test.name)?;
        out.write_optional_string("category", &test.category)?;
        out.write_optional_string("description", &test.description)?;
        out.write_optional_string("note", &test.note)?;
        out.write_optional_string("source", &test.source)?;
        out.write_optional_string("shared_cost", &test.shared_cost)?;
        out.write_optional_number("cost", test.cost)?;
        out.write_optional_number("harm", (test.harm > 0.0).then_some(test.harm))?;
        if test.is_presenting {
            out.write_entry("presenting", true)?;
        }
        match &test.kind {
            TestKind::Discrete(discrete) => {
                out.write_entry("results", format_string_array(&discrete.results))?;
                if !discrete.cuts.is_empty() {
                    out.write_entry("cuts", format_number_array(&discrete.cuts))?;
                }
                self.print_probability_table(out, &discrete.probabilities, states)
            }
            TestKind::Measured(measured) => self.print_measured(out, measured),
            TestKind::Published(accuracy) => self.print_accuracy(out, accuracy),
        }
    }

    fn print_accuracy(&self, out: &mut TomlWriter, accuracy: &PublishedAccuracy) -> fmt::Result {
        if accuracy.results != ["positive", "negative"] {
            out.write_entry("results", format_string_array(&accuracy.results))?;
        }
        match accuracy.frequency.as_deref() {
            Some(&[positive, _]) if positive <= 1.0 => {
                out.write_entry("frequency", Number(positive))?
            }
            Some(frequency) => out.write_entry("frequency", format_number_array(frequency))?,
            None => {}
        }
        for (diagnosis, figures) in &accuracy.figures {
            let entries = match figures {
                Figures::Binary(figures) => {
                    let entries = figures
                        .list_entries()
                        .map(|(key, value)| format!("{key} = {}", Number(value)));
                    Vec::from_iter(entries).join(", ")
                }
                Figures::LevelRatios(ratios) => format!("lr = {}", format_number_array(ratios)),
                Figures::LevelRates {
                    sensitivity,
                    specificity,
                } => format!(
                    "sensitivity = {}, specificity = {}",
                    format_number_array(sensitivity),
                    format_number_array(specificity)
                ),
            };
            let key = format!("accuracy.{}", Key(&self.diagnoses[*diagnosis].id));
            out.write_entry(key, format!("{{ {entries} }}"))?;
        }
        Ok(())
    }

    fn print_measured(&self, out: &mut TomlWriter, measured: &Measured) -> fmt::Result {
        out.write_optional_string("unit", &measured.unit)?;
        out.write_optional_number(
            "decimals",
            measured.decimals.map(|decimals| decimals as f64),
        )?;
        if let Some(range) = &measured.drawn_between {
            out.write_entry("drawn_between", format_number_array(range))?;
        }
        out.write_optional_number("shift", measured.shift)?;
        for (key, density) in self.list_diagnosis_keys().zip(&measured.densities) {
            let (family, location, scale) = match (density.df, measured.is_log_scale) {
                (None, false) => ("normal", "mean", "sd"),
                (None, true) => ("lognormal", "meanlog", "sdlog"),
                (Some(_), false) => ("student_t", "location", "scale"),
                (Some(_), true) => ("log_student_t", "location", "scale"),
            };
            let (location_value, scale_value) = (Number(density.location), Number(density.scale));
            write!(
                out.0,
                "{family}.{key} = {{ {location} = {location_value}, {scale} = {scale_value}"
            )?;
            if let Some(df) = density.df {
                write!(out.0, ", df = {}", Number(df))?;
            }
            writeln!(out.0, " }}")?;
        }
        Ok(())
    }

    fn print_probability_table(
        &self,
        out: &mut TomlWriter,
        table: &ProbabilityTable,
        states: &States,
    ) -> fmt::Result {
        out.write_nonempty_array("given", &table.given)?;
        let get_states = |id: &String| states.get(&**id).copied().unwrap_or_default();
        let mut axes: Vec<&[String]> = table.given.iter().map(get_states).collect();
        if !table.by_diagnosis {
            return print_rows(out, "rows", &table.rows, &axes);
        }
        if table.rows.len() > MAX_KEYED_ROWS {
            let ids: Vec<String> = self
                .diagnoses
                .iter()
                .map(|entry| entry.id.clone())
                .collect();
            axes.insert(0, &ids);
            out.write_entry("by_diagnosis", true)?;
            return print_rows(out, "rows", &table.rows, &axes);
        }
        let rows_per_diagnosis = (table.rows.len() / self.diagnoses.len().max(1)).max(1);
        for (key, rows) in self
            .list_diagnosis_keys()
            .zip(table.rows.chunks(rows_per_diagnosis))
        {
            let key = format!("likelihood.{key}");
            match table.given[..] {
                [] => out.write_entry(key, format_number_array(&rows[0]))?,
                _ => print_rows(out, &key, rows, &axes)?,
            }
        }
        Ok(())
    }

    fn print_patient(&self, out: &mut TomlWriter, patient: &Patient) -> fmt::Result {
        out.write_section("", "[[patient]]")?;
        out.write_entry("id", QuotedString(&patient.id))?;
        out.write_optional_string("story", &patient.story)?;
        out.write_entry("diagnosis", QuotedString(&patient.diagnosis))?;
        out.write_optional_string("site", &patient.site)?;
        if let Some(prior) = &patient.prior {
            out.write_entry("prior", self.format_by_diagnosis(prior))?;
        }
        out.write_nonempty_array("unavailable", &patient.unavailable)?;
        let results = patient.results.iter().map(|(test, finding)| match finding {
            Finding::Level(level) => format!("{} = {}", Key(test), QuotedString(level)),
            Finding::Value(value) => format!("{} = {}", Key(test), Number(*value)),
        });
        match Vec::from_iter(results).join(", ") {
            results if results.is_empty() => Ok(()),
            results => out.write_entry("results", format_args!("{{ {results} }}")),
        }
    }

    fn print_panel(&self, out: &mut TomlWriter, panel: &Panel) -> fmt::Result {
        out.write_section(&panel.comment, "[[panel]]")?;
        out.write_nonempty_array("tests", &panel.tests)?;
        out.write_nonempty_array("log", &panel.log_scale_tests)?;
        for (key, density) in self.list_diagnosis_keys().zip(&panel.densities) {
            let key = |field| format!("given.{key}.{field}");
            out.write_entry(key("location"), format_number_array(&density.location))?;
            out.write_entry(key("scale"), format_number_array(&density.scale))?;
            out.write_optional_number(&key("df"), density.df)?;
            print_rows(
                out,
                &key("correlation"),
                &density.correlation,
                &[&panel.tests],
            )?;
        }
        Ok(())
    }
}

fn print_names(out: &mut TomlWriter, id: &str, name: &Option<String>) -> fmt::Result {
    out.write_entry("id", QuotedString(id))?;
    out.write_optional_string("name", &name.clone().filter(|name| name != id))
}

/// Prints one row per line, labelled with its combination of `axes`, of which the last varies
/// fastest.
fn print_rows(
    out: &mut TomlWriter,
    key: &str,
    rows: &[Vec<f64>],
    axes: &[&[String]],
) -> fmt::Result {
    if axes.is_empty() {
        return out.write_entry(
            key,
            format_array(rows.iter().map(|row| format_number_array(row))),
        );
    }
    writeln!(out.0, "{key} = [")?;
    for (index, row) in rows.iter().enumerate() {
        write!(out.0, "  {},", format_number_array(row))?;
        if rows.len() <= MAX_LABELLED_ROWS {
            let mut rest = index;
            let state = |axis: &&[String]| {
                let position = rest.checked_rem(axis.len())?;
                rest /= axis.len();
                Some(text::truncate_to_width(&axis[position], 40).into_owned())
            };
            let mut label: Vec<String> = axes.iter().rev().filter_map(state).collect();
            label.reverse();
            write!(out.0, " # {}", label.join(", "))?;
        }
        writeln!(out.0)?;
    }
    writeln!(out.0, "]")
}
