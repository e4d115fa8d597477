use std::fs;
use std::path::Path;

use serde::Deserialize;
use tempfile::TempDir;

use super::*;

struct Notes;

#[derive(Serialize, Deserialize)]
struct Note {
    text: String,
}

impl Format for Notes {
    const NAME: &str = "notes";
    const VERSION: u32 = 1;
    const DESCRIPTION: &str = "notebook";
    type Header = Note;
    type Event = Note;

    fn has_digests(_version: u32) -> bool {
        true
    }
}

fn create_note(text: &str) -> Note {
    let text = text.to_owned();
    Note { text }
}

fn write_journal(texts: &[&str]) -> (TempDir, PathBuf) {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("notes.jsonl");
    let mut journal =
        Journal::<Notes>::create(&path, OverwritePolicy::Keep, &create_note("top"), &[]).unwrap();
    for text in texts {
        journal
            .append(Timestamp::UNIX_EPOCH, &create_note(text))
            .unwrap();
    }
    (directory, path)
}

fn read_texts(path: &Path) -> Vec<String> {
    let entries = read_journal::<Notes>(path).unwrap().entries;
    entries.into_iter().map(|entry| entry.event.text).collect()
}

#[test]
fn torn_write_loses_only_last_line() {
    let (_directory, path) = write_journal(&["one", "甲状腺 and a long tail"]);
    let original_content = fs::read(&path).unwrap();
    let last_line = original_content[..original_content.len() - 1]
        .iter()
        .rposition(|&b| b == b'\n');
    for length in last_line.unwrap()..original_content.len() - 1 {
        fs::write(&path, &original_content[..length]).unwrap();
        let (mut journal, _) = Journal::<Notes>::open(&path).unwrap();
        journal
            .append(Timestamp::UNIX_EPOCH, &create_note("2"))
            .unwrap();
        assert_eq!(read_texts(&path), ["one", "2"]);
    }
}

#[test]
fn corruption_reports_line_without_modifying_file() {
    let (_directory, path) = write_journal(&["one", "two", "three"]);
    let original_content = fs::read_to_string(&path).unwrap();
    for (from, to) in [("\"two\"", "two"), ("\"n\":2", "\"n\":1")] {
        let damaged = original_content.replace(from, to);
        fs::write(&path, &damaged).unwrap();
        let error = Journal::<Notes>::open(&path).err().unwrap();
        assert!(matches!(error, Error::Corrupted { line: 3, .. }), "{error}");
        assert_eq!(fs::read_to_string(&path).unwrap(), damaged);
    }
}

#[test]
fn read_rejects_newer_version() {
    let (_directory, path) = write_journal(&[]);
    fs::write(&path, "{\"format\":\"notes\",\"version\":2}\n").unwrap();
    let error = read_journal::<Notes>(&path).err().unwrap();
    assert!(matches!(
        error,
        Error::UnsupportedVersion { version: 2, .. }
    ));
}

#[test]
fn lock_is_exclusive_and_removed_on_drop() {
    let (directory, path) = write_journal(&["one"]);
    let first = Journal::<Notes>::open(&path).unwrap();
    let second = Journal::<Notes>::open(&path);
    assert!(matches!(second, Err(Error::Locked { .. })));
    assert_eq!(read_texts(&path), ["one"]);
    drop(first);
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
}

#[test]
fn contending_writers_lose_no_events() {
    let (_directory, path) = write_journal(&[]);
    let append = || loop {
        match Journal::<Notes>::open(&path) {
            Err(Error::Locked { .. }) => std::thread::yield_now(),
            opened => {
                break opened
                    .unwrap()
                    .0
                    .append(Timestamp::UNIX_EPOCH, &create_note("x"));
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..25).for_each(|_| append().unwrap()));
        }
    });
    assert_eq!(read_texts(&path).len(), 100);
}

#[test]
fn atomic_write_follows_policy_and_leaves_no_temporary_file() {
    let directory = TempDir::new().unwrap();
    // Exceeds the 260-character `MAX_PATH` limit of some Windows APIs.
    let deep = directory.path().join("d".repeat(150)).join("e".repeat(150));
    create_private_directory(&deep).unwrap();
    let path = deep.join("marks.csv");
    let write = |existing, text| write_atomically(&path, existing, |out| write!(out, "{text}"));
    write(OverwritePolicy::Keep, "first").unwrap();
    let write_error = write(OverwritePolicy::Keep, "second").unwrap_err();
    assert_eq!(write_error.kind(), io::ErrorKind::AlreadyExists);
    assert_eq!(fs::read_to_string(&path).unwrap(), "first");
    write(OverwritePolicy::Replace, "third").unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "third");
    assert_eq!(fs::read_dir(&deep).unwrap().count(), 1);
}

fn append_note(journal: &mut Journal<Notes>, text: &str) -> io::Result<()> {
    journal.append(Timestamp::UNIX_EPOCH, &create_note(text))
}

#[test]
fn open_journal_restores_modified_file() {
    let disturbances: [fn(&Path, &[u8]); 6] = [
        |path, _| fs::remove_file(path).unwrap(),
        |path, _| fs::remove_dir_all(get_parent_directory(path)).unwrap(),
        |path, _| fs::write(path, "").unwrap(),
        |path, earlier| fs::write(path, earlier).unwrap(),
        |path, earlier| {
            write_atomically(path, OverwritePolicy::Replace, |out| out.write_all(earlier)).unwrap()
        },
        |path, _| {
            let copy = fs::read(path).unwrap();
            write_atomically(path, OverwritePolicy::Replace, |out| out.write_all(&copy)).unwrap();
        },
    ];
    for disturb in disturbances {
        let (directory, path) = write_journal(&["one"]);
        let earlier = fs::read(&path).unwrap();
        let (mut journal, _) = Journal::<Notes>::open(&path).unwrap();
        append_note(&mut journal, "two").unwrap();
        disturb(&path, &earlier);
        append_note(&mut journal, "three").unwrap();
        assert_eq!(read_texts(&path), ["one", "two", "three"]);
        assert!(matches!(
            Journal::<Notes>::open(&path),
            Err(Error::Locked { .. })
        ));

        fs::remove_file(&path).unwrap();
        drop(journal);
        assert_eq!(read_texts(&path), ["one", "two", "three"]);
        assert_eq!(read_journal::<Notes>(&path).unwrap().alterations, []);
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
    }
}

#[test]
fn restore_preserves_other_data() {
    let (directory, path) = write_journal(&["one", "two"]);
    let longer = fs::read_to_string(&path).unwrap();
    fs::write(&path, longer.trim_end().rsplit_once('\n').unwrap().0).unwrap();
    let (mut journal, _) = Journal::<Notes>::open(&path).unwrap();
    fs::write(&path, &longer).unwrap();
    append_note(&mut journal, "refused").unwrap_err();
    assert_eq!(fs::read_to_string(&path).unwrap(), longer);

    fs::write(&path, "unrelated").unwrap();
    append_note(&mut journal, "three").unwrap();
    assert_eq!(read_texts(&path), ["one", "three"]);
    let mut files = fs::read_dir(directory.path()).unwrap().flatten();
    assert!(files.any(|file| fs::read(file.path()).unwrap() == b"unrelated"));
}

#[test]
fn digests_detect_edit_and_truncation_after_append() {
    let (_directory, path) = write_journal(&["one", "two", "three"]);
    let original_content = fs::read_to_string(&path).unwrap();
    let read_alterations = || read_journal::<Notes>(&path).unwrap().alterations;
    for (line, word) in (1..).zip(["top", "one", "two", "three"]) {
        fs::write(&path, original_content.replace(word, "edited")).unwrap();
        assert_eq!(read_alterations(), [Alteration::EditedLine { line }]);
    }
    fs::write(
        &path,
        original_content.trim_end().rsplit_once('\n').unwrap().0,
    )
    .unwrap();
    let (confirmed, found) = (3, 2);
    assert_eq!(
        read_alterations(),
        [Alteration::Truncated { confirmed, found }]
    );
    append_note(&mut Journal::open(&path).unwrap().0, "other").unwrap();
    assert_eq!(read_alterations(), [Alteration::ReplacedTail { number: 3 }]);
}
