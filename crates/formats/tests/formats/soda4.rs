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
