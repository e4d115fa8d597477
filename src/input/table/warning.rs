//! What the reader skipped, renamed or selected in a file.

use std::fmt;
use std::ops::RangeInclusive;

use crate::text::quote_text;

#[derive(Clone, Debug, thiserror::Error)]
pub enum TableWarning {
    #[error("{file}: left out {}, {region}", format_lines(.lines))]
    SkippedLines {
        file: String,
        lines: RangeInclusive<usize>,
        region: SkippedRegion,
    },
    #[error("{file}: {} names another column too, so this one is {}", quote_text(.old_name), quote_text(.new_name))]
    RenamedColumn {
        file: String,
        old_name: String,
        new_name: String,
    },
    #[error("{file}: of its {sheet_count} sheets, read {}", quote_text(.sheet))]
    SelectedSheet {
        file: String,
        sheet: String,
        sheet_count: usize,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum SkippedRegion {
    Preamble,
    Units,
    Footer,
}

impl fmt::Display for SkippedRegion {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Preamble => "above the column names",
            Self::Units => "as units",
            Self::Footer => "as totals or notes",
        })
    }
}

fn format_lines(lines: &RangeInclusive<usize>) -> String {
    if lines.start() == lines.end() {
        return format!("line {}", lines.start());
    }
    format!("lines {} to {}", lines.start(), lines.end())
}
