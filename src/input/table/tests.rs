use super::limits::MAX_COLUMNS;
use super::warning::TableWarning;
use super::*;

const CLEAN: &str = "diagnosis,age,tsh\nflu,41,0.5\ncold,,12.25\nflu,7,-3\n";

fn read_table(text: &str, expected_columns: &[&str]) -> Result<Table, TableError> {
    Table::from_bytes("t.csv", text.as_bytes(), expected_columns)
}

fn get_error_message(text: &str) -> String {
    let error =
        read_table(text, &["x"]).and_then(|table| table.parse_numbers(table.find_column("x")?));
    error.unwrap_err().to_string()
}

fn parse_number_column(text: &str) -> Vec<f64> {
    let table = read_table(text, &["x"]).unwrap();
    let numbers = table
        .parse_numbers(table.find_column("x").unwrap())
        .unwrap();
    numbers.into_iter().flatten().collect()
}

#[track_caller]
fn assert_matches_clean_table(table: &Table) {
    assert_eq!(table.header.join(",").to_lowercase(), "diagnosis,age,tsh");
    let levels = table.read_levels(0);
    assert_eq!(levels.names, ["flu", "cold"]);
    assert_eq!(levels.codes, [Some(0), Some(1), Some(0)]);
    assert_eq!(
        table.parse_numbers(1).unwrap(),
        [Some(41.0), None, Some(7.0)]
    );
    assert_eq!(
        table.parse_numbers(2).unwrap(),
        [0.5, 12.25, -3.0].map(Some)
    );
}

#[test]
fn read_format_variants_matches_clean_table() {
    let variants = [
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " | "),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",,\r\n,,,,\r\n"),
        CLEAN.replace(",,", ",#N/A,").replace('-', "−"),
        CLEAN
            .replace(",,", ", ? ,")
            .replace("flu,7", "\u{a0}FLU.,７"),
        CLEAN.replace("diagnosis,age", "Diagnosis , \"AGE\""),
        CLEAN.replace("cold", "diagnosis,age,tsh\ncold"),
        CLEAN.replace("tsh\n", "tsh\n,years,mU/L\n"),
        format!("\u{feff}sep=:\n{}", CLEAN.replace(',', ":")),
        format!("Clinic audit, spring\nExported:,today\n\n{CLEAN}"),
        format!("{CLEAN}Total (n = 3),48,9.75\n\nAges were checked twice\nSource: the ward book"),
        format!("```csv\n{CLEAN}```\n"),
        format!(",{}", CLEAN.replace('\n', "\n,")),
    ];
    for text in variants {
        for expected_columns in [&["diagnosis"][..], &[]] {
            let table = read_table(&text, expected_columns)
                .unwrap_or_else(|error| panic!("{error} in {text}"));
            assert_matches_clean_table(&table);
        }
    }
}

#[test]
fn read_workbook_selects_sheet_with_expected_column() {
    let xlsx: &[u8] = include_bytes!("../../../tests/fixtures/tables/records.xlsx");
    let ods: &[u8] = include_bytes!("../../../tests/fixtures/tables/records.ods");
    for bytes in [xlsx, ods] {
        let table = Table::from_bytes("t", bytes, &["diagnosis"]).unwrap();
        assert_matches_clean_table(&table);
        assert_eq!(table.get_line_number(0), 4);
        assert_eq!(
            table.warnings[0].to_string(),
            "t: of its 2 sheets, read `Records`"
        );
    }
    let damaged = Table::from_bytes("t", &xlsx[..200], &[]).unwrap_err();
    assert!(damaged.to_string().contains("not a workbook"));
}

#[test]
fn workbook_thousands_separator_applies_only_to_text_cells() {
    let xlsx = include_bytes!("../../../tests/fixtures/tables/records.xlsx");
    let table = Table::from_bytes("t", xlsx, &["stored", "typed"]).unwrap();
    assert_eq!(table.parse_numbers(0).unwrap(), [Some(1.234), Some(0.5)]);
    assert_eq!(table.parse_numbers(1).unwrap(), [Some(1234.0), Some(987.0)]);
    assert_eq!(table.get_raw_cell(0, 2), "2020-02-29");
}

#[test]
fn skipped_lines_warn_and_preserve_line_numbers() {
    let table = read_table(
        "Audit\r\n\r\na,b\r\n\r\n1,\"x\r\ny\"\r\n2,z\r\nTotal,3",
        &["a"],
    )
    .unwrap();
    assert_eq!([table.get_line_number(0), table.get_line_number(1)], [5, 7]);
    let expected_warnings = [
        "t.csv: left out line 1, above the column names",
        "t.csv: left out line 8, as totals or notes",
    ];
    assert_eq!(
        Vec::from_iter(table.warnings.iter().map(TableWarning::to_string)),
        expected_warnings
    );
}

#[test]
fn read_ids_preserves_text_and_last_row() {
    for text in [
        "id\n007\nNA\nsum",
        "id,name\n007,Bond\nNA,Na Li\n\nx\n",
        "id\n=\"007\"\nNA\n\nb c",
    ] {
        let table = read_table(text, &["id"]).unwrap();
        assert_eq!(table.row_count(), 3, "{text}");
        assert_eq!(
            [table.get_raw_cell(0, 0), table.get_raw_cell(1, 0)],
            ["007", "NA"]
        );
    }
}

#[test]
fn dash_is_missing_only_in_numeric_column() {
    let table = read_table("a,b\n+,1\n-,-\n", &[]).unwrap();
    assert_eq!(table.read_levels(0).names, ["+", "-"]);
    assert_eq!(table.parse_numbers(1).unwrap(), [Some(1.0), None]);
    assert!(!table.is_mostly_numbers(0) && table.is_mostly_numbers(1));
}

#[test]
fn ambiguous_separator_resolves_by_column_then_file() {
    assert_eq!(parse_number_column("x\n1,234\n0,5"), [1.234, 0.5]);
    assert_eq!(
        parse_number_column("x\n1,234\n1,234,567"),
        [1234.0, 1_234_567.0]
    );
    assert_eq!(parse_number_column("x;y\n1.234;0,5\n2;1"), [1234.0, 2.0]);
    assert_eq!(parse_number_column("x,y\n\"1,234\",0.5"), [1234.0]);
    assert_eq!(parse_number_column("x,y\n1.234,1"), [1.234]);
    assert_eq!(
        parse_number_column("x\n1\u{a0}234,5\n1'000\n1,5E-2"),
        [1234.5, 1e3, 0.015]
    );
    assert_eq!(parse_number_column("x\n12%\n7,5 %\n30"), [12.0, 7.5, 30.0]);
    assert_eq!(parse_number_column("x\n12 mg/dL\n3 mg/dl"), [12.0, 3.0]);
}

#[test]
fn invalid_cells_report_line_and_value() {
    let cases = [
        (
            "x;y\n2;1\n1,234;1",
            "line 3: in column `x`, `1,234` could be 1.234 or 1234",
        ),
        ("x;y\n1.234;1", "line 2: in column `x`, `1.234` could be"),
        ("x\n1\n<5", "line 3: in column `x`, `<5` is not a number"),
        ("x\n1\ninf", "`inf` is not a number"),
        (
            "x\n12%\n0.3",
            "`12%` is not in the same unit as `0.3` on line 3",
        ),
        ("x\n5 kg\n9 lb", "same unit"),
        (
            "x,y\n1,2\n1,5,2\n3,4",
            "line 3: `2` is past the last of the 2 columns",
        ),
        (
            "x,y\n1,\"a\n2,b\n3,c",
            "line 2: a cell opens a quotation mark",
        ),
        (
            "x,y\n1,\"a\n2,\"b\n3,c",
            "line 2: a cell opens a quotation mark",
        ),
        ("x,X\n1,2", "more than one column is named `x`"),
        ("a,b\n1,2", "there is no column `x`; use `a` or `b`"),
        ("x,y\n", "no rows"),
        (" \n\n", "empty"),
    ];
    for (text, part) in cases {
        assert!(
            get_error_message(text).contains(part),
            "{}",
            get_error_message(text)
        );
    }
    let wide = format!("x{}\n1", ",y".repeat(MAX_COLUMNS));
    assert!(
        get_error_message(&wide).contains("limit of 5000 columns"),
        "{}",
        get_error_message(&wide)
    );
}

#[test]
fn read_renames_duplicate_columns_and_pads_short_rows() {
    let table = read_table(",age,Age,empty\n1,2,3\n4,5", &["age"]).unwrap();
    assert_eq!(table.header, ["column 1", "age", "Age (column 3)", "empty"]);
    assert_eq!(table.get_cell(1, 2), None);
}

#[test]
fn from_rows_matches_parsed_table() {
    let rows = [
        ["flu", "41", "0.5"],
        ["cold", "NA", "12.25"],
        ["Flu", "7", "-3"],
    ];
    assert_matches_clean_table(&Table::from_rows("t", ["diagnosis", "age", "tsh"], rows));
}

#[test]
fn levels_merge_decomposed_accents() {
    let table = read_table("d\nanémie\nane\u{301}mie", &[]).unwrap();
    assert_eq!(table.read_levels(0).codes, [Some(0), Some(0)]);
}
