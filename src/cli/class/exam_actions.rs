//! The `dxpath class` commands that act on an exam.

use std::io;

use clap::Subcommand;
use jiff::Timestamp;

use super::ClassDirectoryArg;
use crate::app::admin::{
    AdminEvent, ClassExamAdmin, ClassExamRequest as Request, list_class_actions,
};
use crate::class::{Class, Enrolment, Outage};
use crate::cli::exam::{collect_warnings, print_warnings};
use crate::cli::output;
use crate::exam::parse_time;
use crate::presentation::class::{
    build_history_table, describe_attempt_status, describe_withholding,
};
use crate::text;

#[derive(Subcommand)]
pub enum Command {
    /// Let students start an exam
    #[command(after_help = "Examples:
  dxpath class open year3 spring")]
    Open {
        #[command(flatten)]
        target: ExamTarget,
        /// Even if its answers have been released, or a script that reads no result could pass it
        #[arg(long)]
        force: bool,
    },
    /// End an exam now, along with any attempts that are running
    #[command(after_help = "Examples:
  dxpath class close year3 spring")]
    Close(ExamTarget),
    /// Close an exam, and show those who took it their marks and the answers
    #[command(after_help = "Examples:
  dxpath class release year3 spring")]
    Release {
        #[command(flatten)]
        target: ExamTarget,
        /// Even if that ends running attempts, or cancels resits
        #[arg(long)]
        force: bool,
    },
    /// Add time for some students, or for all
    #[command(after_help = "Examples:
  dxpath class extend year3 spring 15 ana ben
  dxpath class extend year3 spring 5 --all")]
    Extend {
        #[command(flatten)]
        target: ExamTarget,
        minutes: f64,
        #[arg(required_unless_present = "all", value_name = "ID")]
        ids: Vec<String>,
        /// For every student
        #[arg(long, conflicts_with = "ids")]
        all: bool,
    },
    /// Give each student back what they lost while the server or the network was down
    #[command(after_help = "Examples:
  dxpath class outage year3 spring --from 09:40 --to 09:52")]
    Outage {
        #[command(flatten)]
        target: ExamTarget,
        /// Such as 09:40, or 2027-03-01T09:40
        #[arg(long, value_name = "TIME", value_parser = parse_time)]
        from: Timestamp,
        /// [default: now]
        #[arg(long, value_name = "TIME", value_parser = parse_time)]
        to: Option<Timestamp>,
    },
    /// Let a student go on with an attempt that has ended, or start late
    #[command(after_help = "Examples:
  dxpath class reopen year3 spring 20 ana")]
    Reopen {
        #[command(flatten)]
        target: ExamTarget,
        /// For how long from now
        minutes: f64,
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Give a student a new attempt; the old one is kept
    #[command(after_help = "Examples:
  dxpath class resit year3 spring ana")]
    Resit {
        #[command(flatten)]
        target: ExamTarget,
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        /// Even if their attempt is running, which ends it for good
        #[arg(long)]
        force: bool,
    },
    /// Show every recorded change to the class and its exams
    #[command(after_help = "Examples:
  dxpath class history year3")]
    History(ClassDirectoryArg),
}

#[derive(clap::Args)]
pub struct ExamTarget {
    #[command(flatten)]
    directory: ClassDirectoryArg,
    /// The exam: its file in exams/, less `.toml`
    name: String,
}

pub fn run(command: Command) -> anyhow::Result<()> {
    let (target, request) = match command {
        Command::Open { target, force } => (target, Request::Open { force }),
        Command::Close(target) => (target, Request::Close),
        Command::Release { target, force } => (target, Request::Release { force }),
        Command::Extend {
            target,
            minutes,
            all: true,
            ..
        } => (target, Request::ExtendAll { minutes }),
        Command::Extend {
            target,
            minutes,
            ids,
            ..
        } => (target, Request::Extend { ids, minutes }),
        Command::Outage { target, from, to } => {
            let to = to.unwrap_or_else(Timestamp::now);
            (target, Request::ReturnOutage(Outage { from, to }))
        }
        Command::Reopen {
            target,
            minutes,
            ids,
        } => (target, Request::Reopen { ids, minutes }),
        Command::Resit { target, ids, force } => (target, Request::Resit { ids, force }),
        Command::History(directory) => return print_history(&directory.open_class()?),
    };
    let admin = ClassExamAdmin::new(target.directory.open_class()?, &target.name)?;
    let is_opening = matches!(request, Request::Open { .. });
    admin.execute(request, &mut |event| print_event(admin.entry.name(), event))?;
    // After opening, so that the simulation delays no student.
    if is_opening
        && let Some(exam) = &admin.entry.exam
        && let Some(path) = exam.files.first()
    {
        print_warnings(
            collect_warnings(exam, path).unwrap_or_else(|error| vec![format!("{error:#}")]),
        );
    }
    Ok(())
}

fn print_event(exam_name: &str, event: AdminEvent) -> io::Result<()> {
    match event {
        AdminEvent::Recorded(action) => output::print_result(format!("{exam_name}: {action}"))?,
        AdminEvent::StatusChanged { id, status } => {
            let status = describe_attempt_status(&status, Timestamp::now());
            output::print_result(format!("  for {id} it is now {status}"))?;
        }
        AdminEvent::AttemptsEnded { count } => output::print_message(format!(
            "That ended {}; `dxpath class open` undoes it.",
            text::format_count(count, "running attempt")
        )),
        AdminEvent::OutageOverlaps => {
            output::print_message("Part of that time was already given back, and is left out.");
        }
        AdminEvent::Withheld(withholding) => print_warnings([describe_withholding(&withholding)]),
    }
    Ok(())
}

fn print_history(class: &Class) -> anyhow::Result<()> {
    let table = build_history_table(
        &Enrolment::read(class)?.history,
        &list_class_actions(class)?,
    );
    Ok(output::print_result(table)?)
}
