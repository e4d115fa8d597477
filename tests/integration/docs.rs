//! The examples in the docs and in `--help`.
//!
//! A block with `title=NAME` is a file. A `console` block is run, and the output must contain its
//! expected lines. An `sh` block only has to be valid usage.

use std::fs;

use clap::{CommandFactory, Parser};
use dxpath::cli::Cli;

use crate::support::get_project_path;

struct CodeBlock {
    page: String,
    info: String,
    text: String,
}

fn read_pages() -> Vec<Vec<CodeBlock>> {
    let docs = fs::read_dir(get_project_path("docs")).unwrap();
    let docs = docs.map(|file| format!("docs/{}", file.unwrap().file_name().display()));
    docs.chain(["README.md".to_owned()])
        .map(parse_code_blocks)
        .collect()
}

fn parse_code_blocks(page: String) -> Vec<CodeBlock> {
    let text = fs::read_to_string(get_project_path(&page)).unwrap();
    let fenced = text.split("\n```").skip(1).step_by(2);
    let block = |fenced: &str| {
        let (info, text) = fenced.split_once('\n').unwrap();
        CodeBlock {
            page: page.clone(),
            info: info.trim().to_owned(),
            text: format!("{text}\n"),
        }
    };
    fenced.map(block).collect()
}

/// Returns the arguments of each `dxpath` command in `text`, up to any redirection or comment.
fn extract_commands(text: &str) -> Vec<Vec<String>> {
    let joined = text.replace("\\\n", " ");
    let commands = joined.split(['\n', '|']).map(str::trim);
    let words = |command: &str| {
        let spaced = command.split_whitespace().collect::<Vec<_>>().join(" ");
        let has_comment = command.contains("  ") && !text.contains("\\\n");
        let command = if has_comment {
            command.split("  ").next().unwrap()
        } else {
            &spaced
        };
        let words = shell_words::split(command).unwrap().into_iter();
        words
            .take_while(|word| !word.starts_with(['<', '>', '&']))
            .collect()
    };
    commands
        .filter(|command| command.starts_with("dxpath "))
        .map(words)
        .collect()
}

#[track_caller]
fn assert_valid_usage(text: &str, location: &str) {
    for words in extract_commands(text) {
        if let Err(error) = Cli::try_parse_from(&words) {
            assert!(!error.use_stderr(), "{location}: {words:?}: {error}");
        }
    }
}

#[test]
fn help_examples_parse_for_every_command() {
    let mut pending = vec![Cli::command()];
    while let Some(command) = pending.pop() {
        let examples = command.get_after_help().map(ToString::to_string);
        let examples = examples.unwrap_or_default();
        assert!(examples.contains("dxpath "), "{command} has no example");
        assert_valid_usage(&examples, command.get_name());
        pending.extend(command.get_subcommands().cloned());
    }
}

#[test]
fn doc_commands_parse() {
    for block in read_pages()
        .into_iter()
        .flatten()
        .filter(|block| block.info == "sh")
    {
        assert_valid_usage(&block.text, &block.page);
    }
}

#[cfg(unix)]
#[test]
fn doc_console_examples_match_output() {
    use crate::support::{assert_contains, run_to_completion};

    let run_page = |page: Vec<CodeBlock>| {
        let sandbox = crate::sessions::sandbox_with_neck();
        for CodeBlock { page, info, text } in page {
            if let Some((_, name)) = info.split_once("title=") {
                sandbox.write_file(name, &text);
            }
            let session = format!("\n{}", text.replace("\\\n", " "));
            for example in session.split("\n$ ").skip(1).filter(|_| info == "console") {
                let (command, expected) = example.split_once('\n').unwrap_or((example, ""));
                let result = run_to_completion(sandbox.build_shell_command(command), "");
                let output = result.stdout + &result.stderr;
                assert_eq!(result.status, Some(0), "{page}: {command}\n{output}");
                for line in expected.lines() {
                    assert_contains(&output, line.trim_end_matches("...").trim());
                }
            }
        }
    };
    std::thread::scope(|scope| {
        for page in read_pages() {
            scope.spawn(|| run_page(page));
        }
    });
}
