//! Soda 4's contracts and its log. `scripts/interop soda4` runs the real one.

use formats::export::{Target, export, export_files};
use formats::results::{Table, read};

/// Each row is its column, check, outcome and diagnostics, laid out as Soda does.
fn log(dataset: &str, rows: &[[&str; 4]], errors: usize) -> String {
    let border = |mark: &str| format!("+{}\n", format!("{}+", mark.repeat(42)).repeat(4));
    let row = |cells: &[&str; 4]| {
        let height = cells.iter().map(|cell| cell.lines().count()).max().unwrap();
        let line = |at| {
            let cells =
                cells.map(|cell| format!(" {:40} |", cell.lines().nth(at).unwrap_or_default()));
            format!("|{}\n", cells.concat())
        };
        String::from_iter((0..height).map(line))
    };
    let body = String::from_iter(rows.iter().map(|cells| row(cells) + &border("-")));
    format!(
        "Verifying contract c.yml\n\n### Contract results for {dataset}\n{}{}{}{body}\
         # Summary:\n|---|---|\n| Checks | {} | |\n| Runtime Errors | {errors} | |\n",
        border("-"),
        row(&["Column", "Check", "Outcome", "Diagnostics"]),
        border("="),
        rows.len()
    )
}

fn tables(log: &str) -> Vec<Table> {
    read(log.as_bytes(), || None).unwrap().runs.remove(0).tables
}

fn outcomes(table: &Table) -> Vec<(Option<&str>, Option<bool>, Option<i64>)> {
    let checks = table.checks.iter();
    checks
        .map(|own| (own.column.as_deref(), own.passed, own.failed_rows))
        .collect()
}

const ROWS: [[&str; 4]; 4] = [
    [
        "[dataset-level]",
        "Data is fresh",
        "PASSED",
        "dataset_rows_tested: 4\ncheck_rows_tested: 4\nfreshness_in_hours: 1.5",
    ],
    [
        "a | b",
        "No invalid | odd values",
        "? FAILED",
        "invalid_count: 2\nmissing_count: 1",
    ],
    ["", "No missing values", "WARN", "missing_count: 1"],
    ["id", "No duplicate values", "EXCLUDED", ""],
];

#[test]
fn a_log_gives_each_check_its_column_and_count_also_behind_a_prefix() {
    let plain = log("warehouse/shop/sales/orders", &ROWS, 0);
    let prefixed = String::from_iter(
        plain
            .lines()
            .map(|line| format!("[10:00] INFO | {line}\r\n")),
    );
    let [table] = &tables(&plain)[..] else {
        panic!()
    };
    assert_eq!(tables(&prefixed), std::slice::from_ref(table));
    assert_eq!(table.names, ["shop.sales.orders"]);
    assert_eq!(table.target.as_deref(), Some("warehouse"));
    let column = Some("a | b");
    assert_eq!(
        outcomes(table),
        [
            (None, Some(true), None),
            (column, Some(false), Some(2)),
            (column, Some(false), Some(1))
        ]
    );
    assert!(table.checks[2].is_warning && !table.checks[1].is_warning);
    assert_eq!(
        (table.data_age_seconds, table.rows),
        (Some(5400), None),
        "a filter may have left rows out"
    );
}

#[test]
fn what_soda_did_not_finish_has_not_passed() {
    let whole = log("w/main/orders", &ROWS, 0);
    let cut = read(whole.split("# Summary").next().unwrap().as_bytes(), || None);
    assert!(
        cut.unwrap_err()
            .message
            .contains("end before their summary")
    );
    let short = read(
        whole.replace("| Checks | 4", "| Checks | 5").as_bytes(),
        || None,
    );
    assert!(
        short
            .unwrap_err()
            .message
            .contains("list 4 of their 5 checks")
    );
    assert!(
        tables(&format!("{whole}Verifying contract other.yml\n"))[1]
            .error
            .is_some()
    );

    let unread = [
        "[dataset-level]",
        "Data is fresh",
        "FAILED",
        "check_rows_tested: None",
    ];
    let table = tables(&log("w/main/orders", &[unread], 1)).remove(0);
    assert!(table.error.is_some() && table.checks[0].passed.is_none());
    let empty = [
        "id",
        "No missing values",
        "PASSED",
        "dataset_rows_tested: 0",
    ];
    assert_eq!(
        tables(&log("w/main/orders", &[empty], 0))[0].checks[0].passed,
        None
    );
}

#[test]
fn a_later_run_in_a_log_replaces_the_same_checks() {
    let run = |table, outcome| log(table, &[["id", "No missing values", outcome, ""]], 0);
    let all = tables(
        &[
            run("w/a", "FAILED"),
            run("w/b", "FAILED"),
            run("w/a", "PASSED"),
        ]
        .concat(),
    );
    let passed = Vec::from_iter(
        all.iter()
            .map(|table| (&*table.names[0], table.checks[0].passed)),
    );
    assert_eq!(passed, [("b", Some(false)), ("a", Some(true))]);
}

#[test]
fn an_export_has_a_file_for_each_table_and_says_what_it_leaves_out() {
    let text = r#"
apiVersion: v3.1.0
kind: DataContract
id: shop
version: 1.0.0
status: active
servers: [{server: production, type: snowflake, account: a, database: shop, schema: sales}]
slaProperties: [{property: retention, value: 1, unit: y}]
schema:
  - name: orders
    properties:
      - {name: id, logicalType: string, required: true, logicalTypeOptions: {pattern: "${env.PASSWORD}"}}
      - {name: 'a"; DROP TABLE b', required: true}
    quality: [{type: sql, name: leak, query: "SELECT ${env.PASSWORD}", mustBe: 0}]
  - {name: refunds, properties: [{name: id, logicalType: string}]}
"#;
    let contract = contract::read(text.as_bytes()).unwrap().contract;
    let files = export_files(&contract, Target::Soda).unwrap();
    let [(Some(name), orders), _] = &files.texts[..] else {
        panic!()
    };
    assert_eq!(name, "orders");
    for wanted in [
        "/${var.PREFIX}/ORDERS",
        "SHOP/${var.SCHEMA}",
        "name: ID",
        "missing:",
    ] {
        assert!(orders.contains(wanted), "{wanted} is not in {orders}");
    }
    assert!(
        !orders.contains("env.") && !orders.contains("DROP"),
        "{orders}"
    );
    for wanted in ["orders.id (pattern)", "DROP TABLE", "leak", "retention"] {
        assert!(
            files.notes.concat().contains(wanted),
            "{wanted} is not in {:?}",
            files.notes
        );
    }
    assert!(
        export(&contract, Target::Soda)
            .unwrap()
            .notes
            .concat()
            .contains("--out")
    );
}

#[test]
fn what_a_terminal_or_a_web_page_does_to_a_log_changes_nothing() {
    let plain = log("warehouse/shop/sales/orders", &ROWS, 0);
    let around = |before: &str, after: &str| {
        String::from_iter(plain.lines().map(|line| format!("{before}{line}{after}")))
    };
    for changed in [
        around("\x1b[32m", "\x1b[0m\n"),
        around("\x1b_bk;t=1700000000000\x07", "\x1b(B\x1b[m\x1b[K\n"),
        around("\x1b[36mjob-1  |\x1b[0m ", "\r\r\n"),
        around("", "\r"),
        plain.replace("FAILED", "\x1b[1;31mFAILED\x1b[0m"),
        plain.replace("orders", "\x1b]8;;file:///a\x1b\\orders\x1b]8;;\x1b\\"),
        plain.replace(' ', "\u{a0}"),
    ] {
        assert_eq!(tables(&changed), tables(&plain), "{changed:?}");
    }
}

#[test]
fn a_log_counts_from_the_time_that_a_ci_put_before_its_lines() {
    let plain = log("w/main/orders", &ROWS, 0);
    let nine = "2026-03-04T09:00:00Z".parse().ok();
    for (prefix, time) in [
        ("2026-03-04T09:00:00.0000000Z ", nine),
        ("test\tRun Soda\t2026-03-04T09:00:00.0000000Z ", nine),
        ("[2026-03-04T10:00:00.000+0100] {a.py:93} INFO - ", nine),
        ("job-1  | 2026-03-04T09:00:00Z ", nine),
        ("[2026-03-04T09:00:00] ", None),
        ("09:00:00 | ", None),
    ] {
        let text = String::from_iter(plain.lines().map(|line| format!("{prefix}{line}\n")));
        let run = read(text.as_bytes(), || None).unwrap().runs.remove(0);
        assert_eq!(
            (run.checked_at, run.tables),
            (time, tables(&plain)),
            "{prefix}"
        );
    }
}

#[test]
fn a_pass_does_not_hide_another_check_of_the_same_name() {
    let run = |file, outcome| {
        log("w/orders", &[["id", "No missing values", outcome, ""]], 0).replace("c.yml", file)
    };
    let both = tables(&(run("eu.yml", "FAILED") + &run("us.yml", "PASSED")));
    let passed = Vec::from_iter(both.iter().map(|table| table.checks[0].passed));
    assert_eq!(passed, [Some(false), Some(true)]);

    let chosen = [
        ["a", "No invalid values", "PASSED", ""],
        ["", "No invalid values", "EXCLUDED", ""],
        ["b", "No invalid values", "FAILED", ""],
        ["", "No invalid values", "EXCLUDED", ""],
        ["c", "No invalid values", "PASSED", ""],
    ];
    assert_eq!(
        outcomes(&tables(&log("w/orders", &chosen, 0))[0]),
        [
            (Some("b"), Some(false), None),
            (Some("c"), Some(true), None)
        ]
    );
}

#[test]
fn a_log_whose_rows_python_could_not_encode_says_so() {
    let lost = "--- Logging error ---\nUnicodeEncodeError: 'charmap' codec can't encode\n# Summary";
    let text = log("w/orders", &ROWS, 0).replace("# Summary", lost);
    let problem = read(text.as_bytes(), || None).unwrap_err();
    assert!(format!("{problem:?}").contains("PYTHONUTF8=1"));
}
