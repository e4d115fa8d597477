use std::fs;
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use tempfile::TempDir;

use super::*;
use crate::case::{Mode, PatientSelection};
use crate::class::{Catalogue, Class, ClassStatus, Location, create_class};
use crate::input::table::{IdColumn, Roster, Table};

#[derive(Default)]
struct FakeControl(OnceLock<DisconnectReason>);

impl SessionControl for FakeControl {
    fn request_refresh(&self) {}

    fn request_disconnect(&self, reason: DisconnectReason) -> DisconnectReason {
        *self.0.get_or_init(|| reason)
    }

    fn disconnect_reason(&self) -> Option<DisconnectReason> {
        self.0.get().copied()
    }
}

fn create_student() -> (TempDir, Class, ClassWorkspace) {
    let directory = TempDir::new().unwrap();
    let table = Table::from_bytes("roster.csv", b"id,name\nana,Ana\n", &["id"]).unwrap();
    create_class(
        directory.path(),
        &Roster::from_table(table, IdColumn::Default).unwrap(),
    )
    .unwrap();
    let class = Class::open(directory.path()).unwrap();
    let service = ClassService::open(class.clone(), None).unwrap();
    let credential = service.load_enrolment().get_credential("ana").unwrap();
    let control = Arc::new(FakeControl::default());
    let student = StudentAccess::new(service, credential, "here".to_owned(), control);
    (directory, class, ClassWorkspace(student))
}

fn read_location(class: &Class) -> Location {
    let mut catalogue = Catalogue::new(class, Default::default());
    let mut status = ClassStatus::from_class(class, &mut catalogue, Timestamp::now()).unwrap();
    status.students.remove(0).presence.unwrap().location
}

#[test]
fn queries_do_not_change_location() {
    let (_directory, class, workspace) = create_student();
    let request = PracticeRequest {
        scenario: "tutorial".to_owned(),
        selection: PatientSelection::default(),
        mode: Mode::Practice,
        is_new: false,
    };
    workspace.0.connect_to_practice(&request).unwrap();
    let location = read_location(&class);
    assert!(matches!(location, Location::Practice { .. }));

    workspace.list_exams();
    workspace.list_scenarios().unwrap();
    workspace
        .read_recording(&workspace.list_log_keys().unwrap()[0])
        .unwrap();
    assert_eq!(read_location(&class), location);

    workspace.enter_mock().unwrap();
    assert_eq!(read_location(&class), Location::Mock);
}

#[test]
fn damaged_mock_log_is_named_only_in_connection_log() {
    let (directory, _, workspace) = create_student();
    let (mut flow, now) = (workspace.enter_mock().unwrap(), Timestamp::now());
    flow.start_or_resume(now).unwrap();
    let log_path = flow.get_status(now).unwrap().log_path;
    fs::write(&log_path, "damaged\n").unwrap();

    assert!(matches!(
        flow.load_page(now),
        Err(UserError::AttemptUnreadable)
    ));
    let connection_log = fs::read_to_string(directory.path().join("connections.log")).unwrap();
    assert!(
        connection_log.contains(log_path.to_str().unwrap()),
        "{connection_log}"
    );
}
