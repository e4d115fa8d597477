//! Compatibility with stored formats, and behaviour common to all commands.

use std::process::Stdio;

use crate::sessions::{SCRIPT, sandbox_with_neck};
use crate::support::{Sandbox, assert_contains};

const LOG_V1: &str = include_str!("../fixtures/session-v1.jsonl");

#[test]
fn version_1_log_opens_and_resumes() {
    let sandbox = Sandbox::new();
    sandbox.write_file("old.jsonl", LOG_V1);
    sandbox.run(&["check", "old.jsonl"]).expect_success();
    sandbox
        .run_with_input(&["resume", "old.jsonl"], "diagnose hashimoto\n")
        .expect_success();
    assert!(sandbox.read_file("old.jsonl").starts_with(LOG_V1));
    let session = sandbox
        .run(&["replay", "old.jsonl", "--json"])
        .expect_json();
    assert_eq!(session["steps"][0]["result"], 55.0);
    assert_eq!(session["steps"][0]["assisted"], true);
    assert_eq!(session["steps"][1]["after"][1], 0.85);
    assert_eq!(session["truth"], "hashimoto");
}

#[test]
fn log_with_bom_and_crlf_reads_identically() {
    let sandbox = Sandbox::new();
    sandbox.write_file("old.jsonl", LOG_V1);
    sandbox.write_file(
        "saved.jsonl",
        format!("\u{feff}{}", LOG_V1.replace('\n', "\r\n").trim_end()),
    );
    let replay = |name| sandbox.run(&["replay", name, "--json"]).expect_json();
    assert_eq!(replay("saved.jsonl"), replay("old.jsonl"));
}

#[test]
fn newer_log_version_is_rejected() {
    let sandbox = Sandbox::new();
    sandbox.write_file(
        "new.jsonl",
        LOG_V1.replacen("\"version\":1", "\"version\":99", 1),
    );
    let error = sandbox.run(&["replay", "new.jsonl"]).expect_failure();
    assert_contains(
        &error,
        "new.jsonl has format version 99, from a newer dxpath",
    );
}

#[test]
fn completions_man_and_schema_print_output() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_contains(
            &sandbox.run(&["completions", shell]).expect_success(),
            "replay",
        );
    }
    assert_contains(
        &sandbox.run(&["man"]).expect_success(),
        ".SS \"dxpath replay\"",
    );
    let schema = sandbox.run(&["schema", "scenario"]).expect_json();
    assert!(schema["properties"]["diagnosis"].is_object());
    assert!(sandbox.run(&["schema", "exam"]).expect_json()["properties"]["case"].is_object());
}

#[test]
fn closed_stdout_pipe_exits_successfully() {
    let sandbox = sandbox_with_neck();
    sandbox.write_file("script.txt", SCRIPT);
    sandbox.write_file("old.jsonl", LOG_V1);
    for args in [
        &["list"][..],
        &["man"],
        &["completions", "bash"],
        &["check", "neck.toml"],
        &["rank", "goitre", "--json"],
        &["run", "neck.toml", "script.txt"],
        &["play", "neck.toml"],
        &["replay", "old.jsonl"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.build_command(args);
        let output = command
            .stdin(Stdio::null())
            .stdout(writer)
            .output()
            .unwrap();
        assert!(output.status.success(), "{args:?}: {output:?}");
    }
}
