//! Authentication, resource limits and isolation between students.

use dxpath::server::limits;

use super::*;
use crate::support::assert_contains;

#[test]
fn commands_cannot_reach_files_shell_or_private_scenarios() {
    let fixture = ClassFixture::new();
    let root = fixture.sandbox.path("").display().to_string();
    let by_path = format!("play {root}class/exams/private.toml");
    let scenarios = [
        "play private",
        "play ../exams/private",
        "play class/scenarios/neck.toml",
        &by_path,
    ];
    for command in scenarios
        .into_iter()
        .chain(["exam private", "exam ../exams/spring"])
    {
        let finished = fixture.run_ssh("ana", command, "");
        assert_eq!(finished.stdout, "");
        assert!(!finished.expect_failure().contains("Secret"));
    }
    let long = "list ".repeat(limits::MAX_COMMAND_BYTES);
    for command in [
        "sh",
        "list; id",
        "scp -f class/host_key",
        "play neck --log stolen",
        "play neck --subject ben",
        "exam spring --script class/host_key",
        "replay class/class.journal",
        "class code class ben",
        "new -o made",
        "play 'neck",
        &long,
    ] {
        let finished = fixture.run_ssh("ana", command, "");
        assert_eq!(
            (finished.status, &*finished.stdout),
            (Some(2), ""),
            "{command}"
        );
    }
    let listed = fixture.run_ssh("ana", "", "").expect_success();
    assert_contains(&listed, "play neck");
    assert!(
        !listed.contains("Secret") && !listed.contains("Spring"),
        "{listed}"
    );
}

#[test]
fn forwarding_subsystems_and_excess_channels_are_rejected() {
    let fixture = ClassFixture::new();
    let (connection, port) = (fixture.log_in("ana"), fixture.server().port.into());
    block_on(async {
        let forwarded = connection.channel_open_direct_tcpip("127.0.0.1", port, "127.0.0.1", 0);
        assert!(forwarded.await.is_err());
        assert!(connection.tcpip_forward("127.0.0.1", 0).await.is_err());
        let mut channel = connection.channel_open_session().await.unwrap();
        channel.request_subsystem(true, "sftp").await.unwrap();
        channel.request_x11(true, true, "", "", 0).await.unwrap();
        channel.agent_forward(true).await.unwrap();
        for _ in 0..3 {
            assert!(matches!(channel.wait().await, Some(ChannelMsg::Failure)));
        }
        let mut others = Vec::new();
        for _ in 1..limits::MAX_CHANNELS {
            others.push(connection.channel_open_session().await.unwrap());
        }
        assert!(connection.channel_open_session().await.is_err());
    });
}

#[test]
fn failed_logins_are_delayed_equally_without_lockout() {
    let fixture = ClassFixture::new();
    let try_login = |id| {
        block_on(async {
            let mut connection =
                loopback::connect(fixture.server().port, DEFAULT_WINDOW_BYTES).await;
            let request_time = Instant::now();
            let answer = connection
                .authenticate_password(id, &fixture.codes["ben"])
                .await;
            assert!(request_time.elapsed() >= Duration::from_secs(1));
            format!("{answer:?}")
        })
    };
    std::thread::scope(|scope| {
        let attempts = ["ana", "ana", "nobody"].map(|id| scope.spawn(move || try_login(id)));
        let [wrong, _, unknown] = attempts.map(|answer| answer.join().unwrap());
        assert_contains(&wrong, "Failure");
        assert_eq!(wrong, unknown);
    });
    fixture.run_ssh("ana", "list", "").expect_success();
    let connection_log = fixture.sandbox.read_file("class/connections.log");
    assert_contains(&connection_log, "ana gave a wrong code");
    assert!(!connection_log.contains("nobody"));
}

#[test]
fn removal_or_new_code_revokes_access() {
    let mut fixture = ClassFixture::new();
    let (mut ana, mut ben) = (
        fixture.open_pipe("ana", "play neck"),
        fixture.open_terminal("ben", ""),
    );
    ana.wait_for("Prior");
    ben.wait_for("Practise");
    let old_code = fixture.codes["ana"].clone();
    fixture
        .codes
        .extend(parse_codes(&fixture.run_class_command("code ana")));
    let revoked = ana.send("test age\n").wait_for_exit();
    assert_eq!(count_confirmations(&revoked.stdout), 0);
    assert_contains(&revoked.expect_failure(), "withdrawn");
    fixture.run_class_command("remove BEN");
    assert_contains(&ben.wait_for_exit().stdout, "withdrawn");

    std::thread::scope(|scope| {
        scope.spawn(|| {
            assert!(
                fixture
                    .try_log_in("ana", &old_code, DEFAULT_WINDOW_BYTES)
                    .is_none()
            )
        });
        assert!(
            fixture
                .try_log_in("ben", &fixture.codes["ben"], DEFAULT_WINDOW_BYTES)
                .is_none()
        );
    });
    fixture
        .codes
        .extend(parse_codes(&fixture.run_class_command("add cy")));
    for id in ["ana", "cy"] {
        fixture.run_ssh(id, "list", "").expect_success();
    }
}

#[test]
fn connection_limit_evicts_oldest() {
    let fixture = ClassFixture::new();
    let logins = (0..=limits::MAX_CONNECTIONS_PER_STUDENT).map(|_| fixture.log_in("ana"));
    let connections: Vec<Connection> = logins.collect();
    wait_until(|| connections[0].is_closed());
    assert!(
        connections[1..]
            .iter()
            .all(|connection| !connection.is_closed())
    );
}

#[test]
fn flooding_or_stalled_client_does_not_block_others() {
    let fixture = ClassFixture::from_roster("id,name\nana,A\nben,B\ncy,C\n");
    let stalled = fixture.try_log_in("ana", &fixture.codes["ana"], 0).unwrap();
    let _stalled = RemoteSession::open(stalled, XTERM, "play neck");
    let mut flood = fixture.open_terminal("ben", "");
    flood.wait_for("Practise").send(&"jk".repeat(30_000));
    fixture.wait_for_console("ana connected");
    assert_eq!(
        count_confirmations(
            &fixture
                .run_ssh("cy", "play neck", PRACTICE_SCRIPT)
                .expect_success()
        ),
        4
    );
    for id in ["ana", "ben"] {
        fixture
            .run_ssh(id, "play neck --new", PRACTICE_SCRIPT)
            .expect_success();
    }
}

#[test]
fn exceeded_quota_blocks_practice_but_not_exam() {
    let fixture = ClassFixture::new();
    fixture.run_ssh("ana", "play neck", "").expect_success();
    let mut directories = std::fs::read_dir(fixture.sandbox.path("class/logs/practice")).unwrap();
    let filler = File::create(directories.next().unwrap().unwrap().path().join("filler"));
    filler.unwrap().set_len(200 << 20).unwrap();
    for command in ["play neck", "resume", "mock"] {
        assert_contains(
            &fixture.run_ssh("ana", command, "").expect_failure(),
            "limit of 200 MiB",
        );
    }
    fixture
        .run_ssh("ben", "play neck", PRACTICE_SCRIPT)
        .expect_success();
    fixture.run_class_command("open spring");
    fixture
        .run_ssh("ana", "exam spring", PRACTICE_SCRIPT)
        .expect_success();
}

#[test]
fn corrupt_log_path_is_shown_only_to_teacher() {
    let fixture = ClassFixture::new();
    fixture.run_class_command("open spring");
    fixture.run_ssh("ana", "play neck", "").expect_success();
    fixture
        .run_ssh("ana", "exam spring", PRACTICE_SCRIPT)
        .expect_success();
    let logs = fixture.sandbox.path("class/logs");
    let student_directory = std::fs::read_dir(logs.join("practice"))
        .unwrap()
        .next()
        .unwrap();
    let files = [logs, student_directory.unwrap().path()]
        .map(|directory| std::fs::read_dir(directory).unwrap());
    let files = files
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    for log in files.filter(|file| {
        file.extension()
            .is_some_and(|extension| extension == "jsonl")
    }) {
        std::fs::write(&log, std::fs::read_to_string(&log).unwrap() + "rubbish\n").unwrap();
    }
    for command in ["replay 1", "exam spring"] {
        let error = fixture.run_ssh("ana", command, "").expect_failure();
        assert_contains(&error, "tell your teacher");
        assert!(
            !error.contains("logs") && !error.contains("jsonl"),
            "{error}"
        );
    }
    fixture.wait_for_console("jsonl is damaged");
}
