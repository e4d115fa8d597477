//! The output of `class watch --json`.

use serde_json::{Value, json};

use crate::class::{Class, ClassStatus, ServerHealth};
use crate::presentation::class::{compute_time_left, describe_location, describe_problems};

pub(crate) fn build_class_json(class: &Class, status: &ClassStatus) -> Value {
    let exams = (status.exams.iter())
        .map(|(name, status)| json!({ "name": name, "state": status.to_string() }));
    let students = status.students.iter().map(|student| {
        let presence = student.presence.as_ref();
        let attempt = student.attempt.as_ref().map(|attempt| {
            let time_left = compute_time_left(&attempt.status, status.timestamp);
            json!({
                "exam": attempt.exam_name,
                "state": attempt.status.to_string(),
                "case": attempt.progress.case_number,
                "cases": attempt.progress.case_count,
                "answers": attempt.progress.answer_count,
                "seconds_left": time_left.map(|time_left| time_left.as_secs()),
            })
        });
        json!({
            "id": student.id,
            "name": student.name,
            "connected": student.is_connected,
            "since": presence.map(|presence| presence.since),
            "address": presence.map(|presence| &presence.address),
            "place": presence.map(|presence| describe_location(&presence.location)),
            "attempt": attempt,
        })
    });
    json!({
        "at": status.timestamp,
        "faults": describe_problems(class, status),
        "serving": status.server == ServerHealth::Responding,
        "exams": Value::from_iter(exams),
        "students": Value::from_iter(students),
    })
}
