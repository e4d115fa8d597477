//! The commands that enrol students and issue access codes.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{anyhow, ensure};
use clap::Subcommand;

use super::ClassDirectoryArg;
use crate::class::{Class, Enrolment, EnrolmentWriter, IssuedCode, StudentDetails, create_class};
use crate::cli::{output, roster};
use crate::input::table::{IdColumn, Roster};
use crate::presentation::class::build_student_table;
use crate::text;

/// An argument with one of these extensions is a roster, never an id.
const ROSTER_EXTENSIONS: [&str; 6] = ["csv", "tsv", "txt", "xlsx", "xls", "ods"];

#[derive(Subcommand)]
pub enum Command {
    /// Create a class directory from a roster, and print each student's code
    #[command(after_help = "Examples:
  dxpath class init year3 roster.csv
  dxpath class init year3 moodle-participants.xlsx")]
    Init {
        #[command(flatten)]
        directory: ClassDirectoryArg,
        /// CSV or xlsx with an `id` column, or an export from Canvas or Moodle
        roster: PathBuf,
        /// The roster's column of ids, if it is not the usual one
        #[arg(long, value_name = "COLUMN")]
        id_column: Option<String>,
    },
    /// Enrol more students, and print their codes
    #[command(after_help = "Those who are in the class already keep their codes.

Examples:
  dxpath class add year3 dara --name \"Dara Okafor\"
  dxpath class add year3 roster.csv")]
    Add {
        #[command(flatten)]
        directory: ClassDirectoryArg,
        /// Ids, or rosters
        #[arg(required = true, value_name = "ID|ROSTER")]
        who: Vec<String>,
        /// The name of a single student
        #[arg(long)]
        name: Option<String>,
        /// The roster's column of ids [default: the one that the class was made from]
        #[arg(long, value_name = "COLUMN")]
        id_column: Option<String>,
    },
    /// Take away students' access at once; their logs are kept
    #[command(after_help = "Examples:
  dxpath class remove year3 dara")]
    Remove {
        #[command(flatten)]
        directory: ClassDirectoryArg,
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Print new codes, and end the old ones at once
    #[command(after_help = "Examples:
  dxpath class code year3 ana
  dxpath class code year3 --all")]
    Code {
        #[command(flatten)]
        directory: ClassDirectoryArg,
        #[arg(required_unless_present = "all", value_name = "ID")]
        ids: Vec<String>,
        /// For every student
        #[arg(long, conflicts_with = "ids")]
        all: bool,
    },
    /// Show the students
    #[command(after_help = "Examples:
  dxpath class list year3")]
    List(ClassDirectoryArg),
}

pub fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Init {
            directory,
            roster,
            id_column,
        } => {
            let roster = roster::read_roster(&roster, id_column.as_deref(), IdColumn::Default)?;
            print_id_column(&roster);
            let issued = create_class(&directory.dir, &roster)?;
            let (class, dir) = (directory.open_class()?, directory.dir.display());
            print_codes(&issued, &class)?;
            output::print_message(format!(
                "Put practice scenarios in {} and exams in {}, then run `dxpath serve {dir}`.",
                class.scenario_directory().display(),
                class.exam_directory().display()
            ));
        }
        Command::Add {
            directory,
            who,
            name,
            id_column,
        } => {
            let class = directory.open_class()?;
            let enrolment = Enrolment::read(&class)?;
            let students = collect_students(&who, name, id_column.as_deref(), &enrolment)?;
            let listed_count = students.len();
            let issued = EnrolmentWriter::open(&class)?.enrol_students(students)?;
            print_codes(&issued, &class)?;
            if listed_count > issued.len() {
                let existing_count = listed_count - issued.len();
                output::print_message(format!(
                    "Already enrolled, with codes unchanged: {existing_count}."
                ));
            }
        }
        Command::Remove { directory, ids } => {
            EnrolmentWriter::open(&directory.open_class()?)?.remove_students(&ids)?;
            output::print_message(format!(
                "Removed {}. Their logs are kept.",
                text::format_list(&ids, "and")
            ));
        }
        Command::Code {
            directory,
            mut ids,
            all,
        } => {
            let class = directory.open_class()?;
            let mut writer = EnrolmentWriter::open(&class)?;
            if all {
                ids.extend(
                    writer
                        .enrolment
                        .iter_students()
                        .map(|student| student.id.clone()),
                );
            }
            print_codes(&writer.replace_codes(&ids)?, &class)?;
        }
        Command::List(directory) => {
            output::print_result(build_student_table(&Enrolment::read(
                &directory.open_class()?,
            )?))?;
        }
    }
    Ok(())
}

fn print_id_column(roster: &Roster) {
    let heading = &roster.table.header[roster.id_column];
    output::print_message(format!("Students log in with what is under `{heading}`."));
}

fn collect_students(
    ids_or_rosters: &[String],
    name: Option<String>,
    id_column: Option<&str>,
    enrolment: &Enrolment,
) -> anyhow::Result<Vec<StudentDetails>> {
    let is_roster = |argument: &String| {
        let extension = Path::new(argument).extension().unwrap_or_default();
        ROSTER_EXTENSIONS
            .iter()
            .any(|known| extension.eq_ignore_ascii_case(known))
    };
    ensure!(
        name.is_none() || matches!(ids_or_rosters, [one] if !is_roster(one)),
        "--name requires exactly one id"
    );
    ensure!(
        id_column.is_none() || ids_or_rosters.iter().any(is_roster),
        "--id-column requires a roster"
    );
    let mut students = Vec::new();
    for argument in ids_or_rosters {
        if is_roster(argument) {
            let roster =
                roster::read_roster(Path::new(argument), id_column, enrolment.id_column())?;
            print_id_column(&roster);
            students.extend(StudentDetails::from_roster(&roster)?);
        } else {
            students.push(StudentDetails::new(argument, name.clone())?);
        }
    }
    Ok(students)
}

fn print_codes(issued: &[IssuedCode], class: &Class) -> anyhow::Result<()> {
    let print = || {
        let mut csv = csv::Writer::from_writer(io::stdout().lock());
        csv.write_record(["id", "code"])?;
        for IssuedCode { id, code } in issued {
            csv.write_record([&*text::escape_spreadsheet_cell(id), &code.to_string()])?;
        }
        csv::Result::Ok(csv.flush()?)
    };
    // Even a closed pipe is a failure here, since the codes can never be shown again.
    print().map_err(|error| {
        let dir = class.directory().display();
        anyhow!(
            "the codes were not all printed ({error}); `dxpath class code {dir} ID` makes a new one, and `--all` everyone's"
        )
    })?;
    if !issued.is_empty() {
        let codes = text::format_count(issued.len(), "code");
        output::print_message(format!(
            "Made {codes}. Only hashes are stored, so this is the one copy."
        ));
    }
    for IssuedCode { id, .. } in issued
        .iter()
        .filter(|issued| !is_valid_openssh_username(&issued.id))
    {
        output::print_message(format!(
            "warning: OpenSSH will not send `{id}` as a user name; enrol them under another id"
        ));
    }
    Ok(())
}

/// The OpenSSH client rejects user names that a shell might misread.
fn is_valid_openssh_username(id: &str) -> bool {
    !(id.starts_with('-')
        || id.ends_with('\\')
        || id.contains(" -")
        || id.contains(|c| "'`\";&<>|(){}".contains(c)))
}
