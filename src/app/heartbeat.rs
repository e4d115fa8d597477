//! Updates a served class's heartbeat, and reports the gaps in it as outages.

use std::io;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use jiff::Timestamp;

use super::class_service::ClassService;
use crate::class::{HEARTBEAT_TIMEOUT, Heartbeat, Outage};
use crate::presentation::class::format_outage_command;

const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);

/// Reports the time since the previous server stopped, then starts the heartbeat thread.
pub(crate) fn start_heartbeat(service: Arc<ClassService>) -> io::Result<()> {
    if let Some(from) = service.class.get_downtime_start() {
        report_outage(&service, from, Timestamp::now());
    }
    // Serving continues without a heartbeat, which only informs the teacher.
    let Ok(heartbeat) = Heartbeat::start(&service.class) else {
        return Ok(());
    };
    // Wall-clock time, since a monotonic clock stops while the machine is suspended.
    let mut last_heartbeat = Timestamp::now();
    thread::Builder::new().spawn(move || {
        loop {
            thread::sleep(HEARTBEAT_INTERVAL);
            let _ = heartbeat.touch();
            let now = Timestamp::now();
            if now.duration_since(last_heartbeat) > HEARTBEAT_TIMEOUT {
                report_outage(&service, last_heartbeat, now);
            }
            last_heartbeat = now;
        }
    })?;
    Ok(())
}

fn report_outage(service: &ClassService, from: Timestamp, to: Timestamp) {
    let (outage, snapshot) = (Outage { from, to }, service.get_catalogue());
    let exam_names = outage.list_affected_exams(&snapshot, &service.load_enrolment(), to);
    if !exam_names.is_empty() {
        // The console still shows the command if this fails.
        let _ = service.class.record_outage(outage);
    }
    for exam_name in exam_names {
        let command = format_outage_command(&service.class, exam_name, outage);
        service.log_message(format!(
            "the server was down during an exam, and the clocks ran on. To give that time back:\n{command}"
        ));
    }
}
