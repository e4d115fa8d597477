use super::*;

fn get_parse_errors(exam: &str) -> String {
    ExamFixture::new(exam)
        .load_exam()
        .err()
        .expect("a refusal")
        .to_string()
}

#[test]
fn parse_reports_all_errors() {
    let errors = get_parse_errors(
        "minuts = 30\nopens = 2027-03-01T09:00:00\nshow = ['gains']\nweights = { choice = 0.4 }
[[case]]\nscenario = 'neck.toml'\npatient = 'z'\nmax_tests = 0
[[case]]\nscenario = 'nek.toml'
[[case]]\nscenario = 'neck.toml'\ntests = ['age', 'age']",
    );
    for part in [
        "8 mistakes",
        "did you mean `minutes`",
        "has no time zone",
        "no figure `gains`",
        "leaves a part out",
        "no patient `z`",
        "paper.toml:8:13",
        "nek.toml",
        "already been done",
    ] {
        assert!(errors.contains(part), "no {part} in {errors}");
    }
}

#[test]
fn parse_rejects_trivial_case() {
    for settings in ["tests = []", "budget = 0.5", "threshold = 0.4"] {
        let fixture = ExamFixture::new(&format!("{CASE}{settings}"));
        fixture.write_file(
            "neck.toml",
            &format!("{NECK_SCENARIO}{PATIENTS}").replace("rule_out_below", "#"),
        );
        assert!(
            fixture
                .load_exam()
                .err()
                .unwrap()
                .to_string()
                .contains("examines nothing"),
            "{settings}"
        );
    }
    assert!(get_parse_errors(&format!("{CASE}tests = ['age']")).contains("unavailable"));
    assert!(get_parse_errors("title = 'Empty'").contains("[[case]]"));
    assert!(get_parse_errors(NECK_SCENARIO).contains("this is a scenario"));
}

#[test]
fn parse_accepts_time_zone_notations() {
    let forms = [
        "opens = 2027-03-01T09:00:00Z",
        "opens = 2027-03-01 10:00:00+01:00",
        "opens = 2027-03-01T04:00:00\ntimezone = 'America/New_York'",
        "opens = '2027-03-01 18:00 Asia/Tokyo'",
        "opens = '2027-03-01T10:00[Europe/Paris]'",
    ];
    for form in forms {
        let exam = ExamFixture::new(&format!("{form}{CASE}"))
            .load_exam()
            .unwrap();
        assert_eq!(exam.timing.opens, Some(timestamp_at(0.0)), "{form}");
    }
    let ambiguous = format!("opens = 2027-10-31T01:30:00\ntimezone = 'Europe/London'{CASE}");
    assert!(get_parse_errors(&ambiguous).contains("clocks change"));
    assert!(get_parse_errors(&format!("closes = 2027-03-01{CASE}")).contains("no time of day"));
    assert_eq!(parse_time("9:30"), parse_time("09:30:00"));
    assert!(parse_time("9:30").is_ok() && parse_time("soon").is_err());
}

#[test]
fn draw_depends_on_secret_except_in_study() {
    let draw = |settings: &str, secret, candidate| {
        let exam = ExamFixture::new(&format!(
            "{settings}{}",
            "\n[[case]]\nscenario = 'neck.toml'".repeat(12)
        ))
        .load_exam()
        .unwrap();
        let (settings, cases) = exam.draw_attempt(secret, candidate, 1, |_| false).unwrap();
        (
            settings.order,
            cases
                .into_iter()
                .map(|case| case.patient)
                .collect::<Vec<_>>(),
        )
    };
    let ann = draw("shuffle = true", "secret", "ann");
    assert_eq!(ann, draw("shuffle = true", "secret", " Ann"));
    assert_ne!(ann.1[0], ann.1[1]);
    for other in [
        draw("shuffle = true", "secret", "bob"),
        draw("shuffle = true", "other", "ann"),
    ] {
        assert!(other.0 != ann.0 && other.1 != ann.1);
    }
    assert_eq!(
        draw("study = true", "secret", "ann"),
        draw("study = true", "other", "bob")
    );
    assert_ne!(
        draw("study = true", "", "ann"),
        draw("study = true\nseed = 2", "", "ann")
    );
}

#[test]
fn file_stem_is_safe_and_unique() {
    let ids = [
        "../../x",
        "a/b",
        "a_b",
        "con",
        "李雷",
        "韩梅",
        &"long".repeat(50),
    ];
    let stems: std::collections::HashSet<String> = ids.map(to_file_stem).into();
    assert_eq!(stems.len(), ids.len());
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    assert!(
        stems
            .iter()
            .all(|stem| stem.len() < 64 && stem.chars().all(is_safe))
    );
}

#[test]
fn is_exam_detects_malformed_exam() {
    assert!(is_exam("title = oops\n[[case]]\nscenario = 'x'"));
    assert!(!is_exam(NECK_SCENARIO));
}
