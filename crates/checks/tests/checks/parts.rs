//! Runs that keep to some rows, or to none.

use checks::{Extent, Options, Outcome, Verdict};
use contract::Contract;
use formats::results::Measured;

use crate::support::*;

/// It is 4 March. Only the old row is negative, and only a recent one has no note.
const ROWS: [(&str, &str, &str); 3] = [
    ("-5", "'old'", "2026-01-01 08:00:00"),
    ("9", "'new'", "2026-03-03 09:00:00"),
    ("10", "NULL", "2026-03-04 09:30:00"),
];

fn sales(window: &str) -> Contract {
    contract(&format!(
        "slaProperties:
  - {{property: latency, value: 1, unit: h, element: t.at}}
  - {{property: volume, value: 3, unit: rows}}
schema:
  - name: t
    customProperties: [{window}]
    quality: [{{type: sql, name: cheap, query: 'SELECT COUNT(*) FROM {{object}} s WHERE s.total < 0', mustBe: 0}}]
    properties:
      - {{name: total, logicalType: integer, logicalTypeOptions: {{minimum: 0}}}}
      - {{name: note, logicalType: string, required: true}}
      - {{name: at, logicalType: timestamp}}"
    ))
}

fn window(value: &str) -> Contract {
    sales(&format!("{{property: checkWindow, value: {value}}}"))
}

fn filter(condition: &str) -> Options {
    Options {
        condition: Some(condition.to_owned()),
        ..options()
    }
}

fn sql() -> String {
    let rows = ROWS.map(|(total, note, at)| format!("({total}, {note}, '{at}')"));
    let table = "CREATE TABLE t (total int, note text, at timestamp)";
    format!("{table}; INSERT INTO t VALUES {}", rows.join(", "))
}

fn on_each(test: impl Fn(&str)) {
    let folder = Folder::new();
    let lines =
        ROWS.map(|(total, note, at)| format!("{total},{},{at}\n", note.replace("NULL", "")));
    test(&folder.write("t.csv", format!("total,note,at\n{}", lines.concat())));
    test(&folder.sqlite(&sql()));
    if let Some((_database, url)) = postgres(&sql()) {
        test(&url);
    }
}

fn failures(outcome: &Outcome) -> Vec<&str> {
    let failed = outcome
        .checks
        .iter()
        .filter(|own| own.verdict == Verdict::Failed);
    failed.map(|own| own.name.as_str()).collect()
}

#[test]
fn a_window_reads_recent_rows_and_counts_the_table() {
    on_each(|data| {
        let outcome = check(&window("3 days"), data, &options()).unwrap();
        assert_eq!(failures(&outcome), ["t.note: required"], "{data}");
        assert_eq!((outcome.rows, outcome.objects[0].rows), (2, Some(3)));
        assert_eq!(named(&outcome, "t: volume").verdict, Verdict::Passed);
        let rule = named(&outcome, "t: cheap").passed();
        assert_eq!(rule, (!data.ends_with(".csv")).then_some(true));
        assert!(outcome.is_partial());

        let all = Options {
            whole: true,
            ..options()
        };
        let outcome = check(&window("3 days"), data, &all).unwrap();
        assert_eq!(
            failures(&outcome),
            ["t.total: minimum", "t.note: required", "t: cheap"]
        );
        assert!(!outcome.is_partial());
    });
}

#[test]
fn an_empty_window_shows_nothing_but_the_age_of_the_table() {
    on_each(|data| {
        let later = Options::at("2026-04-01T00:00:00Z".parse().unwrap());
        let outcome = check(&window("{period: 3 days, element: at}"), data, &later).unwrap();
        assert_eq!(failures(&outcome), ["t.at: freshness"], "{data}");
        let newest = Measured::Time("2026-03-04T09:30:00Z".parse().unwrap());
        assert_eq!(outcome.objects[0].readings[0].value, newest);
        let minimum = named(&outcome, "t.total: minimum");
        assert_eq!(minimum.verdict, Verdict::Blocked);
        assert_eq!(minimum.message, "no row is from the last 3 days");
    });
}

#[test]
fn a_window_that_cannot_be_used_scans_nothing() {
    on_each(|data| {
        for (value, why) in [
            ("soon", "no period"),
            ("{period: 1d, element: when}", "`when`"),
        ] {
            let outcome = check(&window(value), data, &options()).unwrap();
            assert_eq!((outcome.passed(), outcome.rows), (None, 0));
            assert_has(&named(&outcome, "t.note: required").message, why);
        }
    });
}

#[test]
fn a_condition_compares_in_the_contracts_types_and_judges_no_total() {
    on_each(|data| {
        // As text, 10 comes before 9.
        let outcome = check(&sales(""), data, &filter("total > 9 -- dear")).unwrap();
        assert_eq!((outcome.rows, outcome.objects[0].rows), (1, None), "{data}");
        assert_eq!(failures(&outcome), ["t.note: required"]);
        assert_eq!(named(&outcome, "t: volume").verdict, Verdict::Skipped);

        let outcome = check(&window("3 days"), data, &filter("at < '2026-02-01'")).unwrap();
        assert_eq!(failures(&outcome)[0], "t.total: minimum");
        assert_eq!(named(&outcome, "t.at: freshness").verdict, Verdict::Blocked);

        let outcome = check(&sales(""), data, &filter("total > 99")).unwrap();
        assert_eq!(outcome.passed(), None);
        for bad in ["true; DELETE FROM t", "true) OR (true", "nothing = 1"] {
            assert!(check(&sales(""), data, &filter(bad)).is_err(), "{bad}");
        }
    });
}

#[test]
fn the_schema_and_the_sql_are_told_without_reading_a_row() {
    let view =
        "CREATE VIEW t AS SELECT 1 / (n - 1) AS total, 5 AS note FROM generate_series(1, 2) n";
    let Some((_database, url)) = postgres(view) else {
        return;
    };
    let schema = Options {
        schema_only: true,
        ..options()
    };
    let outcome = check(&sales(""), &url, &schema).unwrap();
    assert_eq!(failures(&outcome), ["t.note: type", "t.at: present"]);
    assert!(
        outcome
            .checks
            .iter()
            .all(|own| own.verdict != Verdict::Blocked)
    );
    assert_eq!(outcome.objects[0].extent, Some(Extent::Schema));
    assert_eq!(outcome.objects[0].rows, None);

    let (_database, url) = postgres(&sql()).unwrap();
    let explain = Options {
        explain: true,
        ..options()
    };
    let queries = check(&window("3 days"), &url, &explain).unwrap().queries;
    assert_eq!(queries.len(), 3, "{queries:#?}");
    assert_has(
        &queries[0],
        r#"WHERE t."at" >= TIMESTAMP '2026-03-01 10:00:00"#,
    );
    assert_has(&queries[1], "FROM countersign_part s WHERE");
    assert!(queries[2].ends_with(r#"."t" AS t"#));
}
