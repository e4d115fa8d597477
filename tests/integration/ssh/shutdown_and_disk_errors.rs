//! Server shutdown and write failures.

use super::*;
use crate::support::assert_contains;

#[test]
fn sigterm_notifies_students_and_exits_cleanly() {
    let mut fixture = ClassFixture::new();
    let (mut ana, mut ben) = (
        fixture.open_terminal("ana", ""),
        fixture.open_pipe("ben", "play neck"),
    );
    ana.wait_for("Practise");
    ben.send("test age\n").wait_for("saved");
    let server = &mut fixture.server.as_mut().unwrap().process;
    let kill = Command::new("sh")
        .args(["-c", &format!("kill -TERM {}", server.id())])
        .status();
    assert!(kill.unwrap().success());
    assert_contains(&ana.wait_for_exit().stdout, "the server is stopping");
    assert!(!ana.emulator.take().unwrap().screen().alternate_screen());
    assert_contains(
        &ben.wait_for_exit().expect_failure(),
        "the server is stopping",
    );
    drop((ana, ben));
    assert!(server.wait().unwrap().success());
    assert_contains(
        &fixture.sandbox.read_file("class/connections.log"),
        "server stopped",
    );

    fixture.restart_server();
    assert_eq!(
        count_confirmations(
            &fixture
                .run_ssh("ben", "", "belief 1:1:1\n")
                .expect_success()
        ),
        1
    );
}

/// A file size limit simulates a full disk.
#[test]
fn failed_write_is_not_confirmed_and_is_logged() {
    let mut fixture = ClassFixture::new();
    // Logs embed their scenario. These exceed the limit whether `sh` counts blocks of 512 or 1,024
    // bytes.
    for file in ["class/scenarios/neck.toml", "class/exams/private.toml"] {
        let padded = fixture.sandbox.read_file(file) + &"#".repeat(3 * 1_024);
        fixture.sandbox.write_file(file, padded);
    }
    fixture.restart_server();
    fixture.run_class_command("open spring");
    fixture
        .run_ssh("ana", "exam spring", "test age\n")
        .expect_success();
    fixture
        .run_ssh("ben", "play neck", "test age\n")
        .expect_success();
    fixture.start_server_with(
        fixture
            .sandbox
            .build_shell_command("ulimit -f 3; exec dxpath serve class \"$0\" \"$@\""),
    );
    for (id, command) in [("ana", "exam spring"), ("ben", "resume")] {
        let output = fixture.run_ssh(id, command, "belief 1:1:1\n").stdout;
        assert_contains(&output, "not saved");
        assert_eq!(count_confirmations(&output), 0);
        fixture.wait_for_console(&format!("FAULT for {id}"));
    }
    let error = fixture.run_ssh("ben", "exam spring", "").expect_failure();
    assert_contains(&error, "tell your teacher");
    assert!(!error.contains("logs"), "{error}");

    fixture.restart_server();
    assert_eq!(
        count_confirmations(
            &fixture
                .run_ssh("ana", "", "belief 1:1:1\n")
                .expect_success()
        ),
        1
    );
}

#[test]
fn shutdown_with_disconnecting_stalled_clients_does_not_panic() {
    let ids: Vec<String> = (0..20).map(|index| format!("s{index}")).collect();
    let mut fixture = ClassFixture::from_roster(&format!("id\n{}\n", ids.join("\n")));
    fixture.run_class_command("open spring");
    let open_stalled = |id: &String| {
        let connection = fixture.try_log_in(id, &fixture.codes[id], 0).unwrap();
        let remote = RemoteSession::open(connection, XTERM, "exam spring");
        fixture.wait_for_console(&format!("{id} connected"));
        remote
    };
    let clients: Vec<RemoteSession> = ids.iter().map(open_stalled).collect();
    let server = &mut fixture.server.as_mut().unwrap().process;
    let kill = format!("kill -TERM {}", server.id());
    assert!(
        Command::new("sh")
            .args(["-c", &kill])
            .status()
            .unwrap()
            .success()
    );
    // The clients disconnect within the shutdown grace period.
    std::thread::sleep(Duration::from_millis(200));
    drop(clients);
    assert!(server.wait().unwrap().success());
    let console = fixture.sandbox.read_file("console");
    assert_contains(&console, "server stopped");
    assert!(!console.contains("panicked"), "{console}");
}
