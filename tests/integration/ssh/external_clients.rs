//! Third-party SSH clients, and the forced command for an external sshd.

use super::*;
use crate::support::pty::{ENTER, PtySession};
use crate::support::{assert_contains, run_to_completion};

impl ClassFixture {
    fn build_openssh_command(&self, id: &str) -> Command {
        let mut ssh = Command::new("ssh");
        let known = format!(
            "UserKnownHostsFile={}",
            self.sandbox.path("known_hosts").display()
        );
        ssh.args([
            "-F",
            "none",
            "-o",
            &known,
            "-o",
            "GlobalKnownHostsFile=none",
        ]);
        ssh.args([
            "-p",
            &self.server().port.to_string(),
            &format!("{id}@127.0.0.1"),
        ]);
        ssh
    }

    fn build_plink_command(&self, id: &str) -> Command {
        let mut plink = Command::new("plink");
        plink.env("HOME", self.sandbox.path(""));
        plink.args([
            "-batch",
            "-ssh",
            "-noagent",
            "-hostkey",
            self.get_fingerprint(),
        ]);
        plink.args([
            "-pw",
            &self.codes[id],
            "-P",
            &self.server().port.to_string(),
        ]);
        plink.arg(format!("{id}@127.0.0.1"));
        plink
    }

    fn get_fingerprint(&self) -> &str {
        let mut words = self.server().banner.split_whitespace();
        words.find(|word| word.starts_with("SHA256:")).unwrap()
    }

    fn build_forced_command(&self, id: &str, command: &str) -> Command {
        let mut attend = self
            .sandbox
            .build_command(&["class", "attend", "class", id]);
        attend.env("SSH_ORIGINAL_COMMAND", command);
        attend
    }
}

#[test]
#[ignore = "needs ssh and sshpass"]
fn openssh_takes_exam_in_tui_and_line_mode() {
    let fixture = ClassFixture::new();
    fixture.run_class_command("open spring");
    let mut ana = PtySession::spawn(&fixture.build_openssh_command("ana"));
    ana.wait_for("yes/no")
        .wait_for(&fixture.get_fingerprint()[..20])
        .send("yes\r");
    // OpenSSH discards input sent before its prompt.
    ana.wait_for("password:")
        .send("a slip\r")
        .wait_for("try again.\nana@127.0.0.1's password:");
    ana.send(&fixture.codes["ana"])
        .send(ENTER)
        .wait_for("Exam: Spring exam");
    ana.resize(60, 20)
        .wait_for("too small: 60x20")
        .resize(80, 24)
        .wait_for("Practise");

    let scripted = |command: &str, input| {
        let (ssh, mut sshpass) = (
            fixture.build_openssh_command("ana"),
            Command::new("sshpass"),
        );
        sshpass
            .env("SSHPASS", &fixture.codes["ana"])
            .args(["-e", "ssh"]);
        sshpass.args(ssh.get_args()).args(command.split(' '));
        run_to_completion(sshpass, input)
    };
    assert_eq!(
        count_confirmations(&scripted("exam spring --plain", PRACTICE_SCRIPT).expect_success()),
        4
    );
    ana.wait_for("logged in again elsewhere");
    assert_eq!(ana.wait_for_exit().exit_code(), 1);
    assert_contains(&scripted("play private", "").expect_failure(), "scenario");
    assert_contains(&scripted("-s sftp", "").stderr, "subsystem request failed");
}

#[test]
#[ignore = "needs plink"]
fn plink_practises_in_tui_and_line_mode() {
    let fixture = ClassFixture::new();
    let mut scripted = fixture.build_plink_command("ana");
    scripted.arg("play neck --plain --patient a");
    assert_eq!(
        count_confirmations(&run_to_completion(scripted, PRACTICE_SCRIPT).expect_success()),
        4
    );
    let mut ben = PtySession::spawn(&fixture.build_plink_command("ben"));
    ben.wait_for("Ben Okoro (ben)").send("q");
    assert!(ben.wait_for_exit().success());
}

#[test]
#[ignore = "needs paramiko"]
fn paramiko_documented_login_succeeds_with_key_in_home_directory() {
    const CLIENT: &str = "
import os, sys, paramiko
os.mkdir(os.path.expanduser('~/.ssh'))
paramiko.ECDSAKey.generate().write_private_key_file(os.path.expanduser('~/.ssh/id_ecdsa'))
client = paramiko.SSHClient()
client.set_missing_host_key_policy(paramiko.AutoAddPolicy())
client.connect('127.0.0.1', int(sys.argv[1]), 'ana', sys.argv[2], look_for_keys=False, allow_agent=False)
print(client.exec_command('list')[1].read().decode())
client.close()
";
    let fixture = ClassFixture::new();
    let mut python = Command::new("python3");
    python.env("HOME", fixture.sandbox.path(""));
    python.args([
        "-c",
        CLIENT,
        &fixture.server().port.to_string(),
        &fixture.codes["ana"],
    ]);
    assert_contains(&run_to_completion(python, "").expect_success(), "play neck");
}

#[test]
fn forced_command_enforces_same_restrictions() {
    let fixture = ClassFixture::new();
    let played = run_to_completion(
        fixture.build_forced_command("ana", "play neck --plain"),
        PRACTICE_SCRIPT,
    )
    .expect_success();
    assert_eq!(count_confirmations(&played), 4);
    for command in ["play private", "sh", "play neck --log x", "internal-sftp"] {
        assert_ne!(
            run_to_completion(fixture.build_forced_command("ana", command), "").status,
            Some(0)
        );
    }
    assert_contains(
        &run_to_completion(fixture.build_forced_command("eve", ""), "").expect_failure(),
        "not in this class",
    );
    fixture.run_class_command("open spring");
    run_to_completion(
        fixture.build_forced_command("ana", "exam spring"),
        "test age\n",
    )
    .expect_success();
    assert_contains(
        &run_to_completion(fixture.build_forced_command("ana", "replay 1"), "").expect_failure(),
        "closed until",
    );
}

#[test]
fn login_takeover_works_across_processes() {
    let fixture = ClassFixture::new();
    let mut served = fixture.open_pipe("ana", "play neck --patient a");
    served.send("test age\n").wait_for("55 years");
    let mut forced = PtySession::spawn(&fixture.build_forced_command("ana", ""));
    forced
        .wait_for("55 years")
        .resize(60, 20)
        .wait_for("too small: 60x20");
    assert_contains(
        &served.wait_for_exit().expect_failure(),
        "logged in again elsewhere",
    );

    let mut watch = PtySession::spawn(&fixture.sandbox.build_command(&["class", "watch", "class"]));
    watch.wait_for("neck, step 1");
    assert_eq!(
        count_confirmations(
            &fixture
                .run_ssh("ana", "", "belief 1:1:1\n")
                .expect_success()
        ),
        1
    );
    forced.wait_for("logged in again elsewhere");
    watch.wait_for("0 of 2 students connected").send("q");
    assert!(watch.wait_for_exit().success());
}
