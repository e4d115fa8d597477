use super::*;

const BIF: &str = include_str!("../../../tests/fixtures/networks/fever.bif");
const NET: &str = include_str!("../../../tests/fixtures/networks/fever.net");
const XDSL: &str = include_str!("../../../tests/fixtures/networks/fever.xdsl");

fn read_network(source: &str) -> Network {
    Network::from_bytes("n", source.as_bytes()).unwrap_or_else(|error| panic!("{error}"))
}

fn get_error_message(source: &str) -> String {
    let error = Network::from_bytes("n", source.as_bytes()).unwrap_err();
    error.to_string()
}

/// Each case is the text to replace, its replacement, the expected line and a substring of the
/// error.
#[track_caller]
fn assert_errors(source: &str, cases: &[(&str, &str, usize, &str)]) {
    for (from, to, line, data) in cases {
        let message = get_error_message(&source.replacen(from, to, 1));
        let is_expected = message.contains(&format!("n:{line}:")) && message.contains(data);
        assert!(is_expected, "{from} as {to}: {message}");
    }
}

#[test]
fn all_formats_and_line_endings_parse_to_same_network() {
    let bif = read_network(BIF);
    assert_eq!(bif.nodes[5].table, [0.8, 0.2, 0.6, 0.4, 0.3, 0.7, 0.1, 0.9]);
    for source in [BIF, NET, XDSL] {
        for line_end in ["\n", "\r\n", "\r"] {
            let other = read_network(&source.replace('\n', line_end));
            assert_eq!(other.metadata.label.as_deref(), Some("Fever after travel"));
            assert_eq!(other.nodes.len(), bif.nodes.len());
            for (a, b) in bif.nodes.iter().zip(&other.nodes) {
                assert_eq!(
                    (a.get_display_name(), &a.states),
                    (b.get_display_name(), &b.states)
                );
                assert_eq!((&a.parents, &a.table), (&b.parents, &b.table));
            }
        }
    }
}

#[test]
fn bif_state_names_accept_punctuation() {
    let network = read_network(
        "probability (b | a) { ((5_10]) 0.1 0.9; (>=7.5) 0.2 0.8; (A/B (mild)) 30 70; }
         probability (a) { table 0.33 0.33 0.33; }
         variable a { type discrete[3] { (5_10], >=7.5, A/B (mild) }; }
         variable b { type discrete[2] { <5 12+ }; }",
    );
    assert_eq!(network.nodes[0].states, ["(5_10]", ">=7.5", "A/B (mild)"]);
    assert!((network.nodes[0].table[0] - 1.0 / 3.0).abs() < 1e-15);
    assert_eq!(network.nodes[1].table, [0.1, 0.9, 0.2, 0.8, 0.3, 0.7]);
}

#[test]
fn net_class_and_latin_1_xdsl_parse() {
    let class =
        "class flu { inputs = (); node a { states = (x y); } potential (a |) { data = (1 0); } }";
    assert_eq!(read_network(class).metadata.label.as_deref(), Some("flu"));
    let source = XDSL.replace("Pale skin", "Pâle");
    let (latin, ..) = encoding_rs::WINDOWS_1252.encode(&source);
    assert_eq!(
        Network::from_bytes("n", &latin).unwrap().nodes[3].get_display_name(),
        "Pâle"
    );
}

#[test]
fn bif_errors_report_line() {
    assert_errors(
        BIF,
        &[
            (
                "[ 3 ]",
                "[ 4 ]",
                4,
                "the declared state count is 4, but the list has 3 states",
            ),
            (
                "discrete [ 3 ]",
                "continuous",
                4,
                "`illness` is a continuous node",
            ),
            ("variable tired", "variable pallor", 8, "listed twice"),
            ("0.8, 0.2;", "0.8, O.2;", 9, "found `O.2`"),
            ("0.8, 0.2;", "0.8, nan;", 9, "found `nan`"),
            ("0.8, 0.2;", "0.8, 0.1;", 9, "sum to 0.9"),
            ("0.8, 0.2;", "1.2, -0.2;", 9, "not negative"),
            ("table. */", "table.", 10, "unterminated comment"),
            ("(malaria)", "(malria)", 12, "did you mean `malaria`?"),
            ("| anaemia", "| anemia", 13, "`anemia` is not a node"),
            (
                "(yes) 0.3, 0.7;",
                "",
                13,
                "the row (yes) of `pallor` is missing",
            ),
            ("(yes) 0.3", "(no) 0.3", 13, "given twice"),
            ("(yes) 0.3, 0.7", "(yes) 0, 0", 13, "all zero"),
            ("(no, cold)", "(no)", 16, "expected 2 parent states"),
            (
                "0.7, 0.2, 0.1",
                "0.8, 0.2",
                16,
                "expected 3 numbers for `temperature`, found 2",
            ),
            ("( travel )", "( travel | travel )", 9, "cycle"),
            ("0.9; }\n", "0.9;\n\n", 20, "found the end of the file"),
        ],
    );
}

#[test]
fn net_errors_report_line() {
    assert_errors(
        NET,
        &[
            (
                "discrete node",
                "continuous node",
                4,
                "`illness` is a continuous node",
            ),
            ("node tired", "decision tired", 8, "a decision node"),
            ("(0.8 0.2);", "(0.8 0.2;", 9, "expected `)`"),
            (
                "data = (0.8 0.2)",
                "model_data = (Binomial(1, 0.2))",
                9,
                "an expression",
            ),
            (
                "data = (0.8 0.2);",
                "",
                9,
                "the table of `travel` is missing",
            ),
            ("(0 1) ", "", 11, "expected 6 numbers"),
            (
                "(0.3 0.7));",
                "(0.3 0.3));",
                14,
                "the row (yes) of `pallor`",
            ),
        ],
    );
}

#[test]
fn xdsl_errors_report_line() {
    assert_errors(
        XDSL,
        &[
            ("</cpt>", "</cp>", 8, "not well-formed XML"),
            (
                "<cpt id=\"illness",
                "<noisymax id=\"x\"/><cpt id=\"illness",
                9,
                "`noisymax`",
            ),
            ("no yes no", "no yes maybe", 17, "not a state of `anaemia`"),
            ("0.9 0.1 0.3", "0.9 0.1\n0,3", 23, "found `0,3`"),
            ("-inf 38 39 inf", "", 25, "this state has no name"),
        ],
    );
    assert!(get_error_message("<BIF></BIF>").contains("not XDSL"));
}

#[test]
fn oversized_table_fails_before_allocation() {
    let node = |n| format!("variable v{n} {{ type discrete[2] {{a, b}}; }}\n");
    let root = |n| format!("probability (v{n}) {{ table 0.5 0.5; }}\n");
    for parents in [40, 100] {
        let list: String = (1..=parents).map(|n| format!(" v{n}")).collect();
        let rest: String = (1..=parents).map(|n| node(n) + &root(n)).collect();
        let source = format!(
            "probability (v0{list}) {{ default 1 0; }}\n{}{rest}",
            node(0)
        );
        assert!(get_error_message(&source).contains("limit of 2000000 probabilities"));
    }
}

#[test]
fn truncated_file_fails_at_every_length() {
    for source in [BIF, NET, XDSL] {
        for length in (0..source.trim_end().len()).step_by(7) {
            assert!(get_error_message(&source[..length]).contains("n has 1 mistake"));
        }
    }
}
