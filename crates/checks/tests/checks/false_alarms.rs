//! Good data passes on every engine, and the bad value beside it still fails.

use checks::Verdict;
use checks::filter::Filter;
use contract::Contract;
use datafusion::arrow::datatypes::DataType;
use serde_json::json;

use crate::planted::parquet;
use crate::support::*;

fn rejected_by_filter(contract: &Contract, lines: &str) -> u64 {
    let filter = Filter::new(contract, None).unwrap();
    let tally = filter.run(lines.as_bytes(), Vec::new(), Vec::new(), |_| {});
    tally.unwrap().rejected
}

#[test]
fn a_float_of_32_bits_is_the_number_that_was_written() {
    // 0.3 is stored as a little more, and 0.7 as a little less.
    for (demand, good, bad) in [
        (
            "logicalTypeOptions: {maximum: 0.3}",
            0.3_f32,
            0.300_000_04_f32,
        ),
        ("logicalTypeOptions: {minimum: 0.7}", 0.7, 0.699_999_9),
        (
            "logicalTypeOptions: {exclusiveMinimum: 0.3}",
            0.300_000_04,
            0.3,
        ),
        (
            "logicalTypeOptions: {exclusiveMaximum: 0.7}",
            0.699_999_9,
            0.7,
        ),
        ("logicalTypeOptions: {multipleOf: 0.01}", 1234.56, 1234.565),
        ("logicalTypeOptions: {scale: 1}", 0.3, 0.31),
        ("enum: [0.3, 0.7]", 0.7, 0.5),
    ] {
        let plain = table(&format!("{{name: n, logicalType: number, {demand}}}"));
        let stated = table(&format!("{{name: n, physicalType: float32, {demand}}}"));
        for (value, passes) in [(good, true), (bad, false)] {
            let (folder, wide) = (Folder::new(), f64::from(value));
            let lines = format!("{{\"n\":{value}}}\n{{\"n\":{wide}}}\n");
            let sql = format!("CREATE TABLE t (n real); INSERT INTO t VALUES ({value}), ({wide})");
            let in_parquet = parquet(&lines, vec![("n", DataType::Float32)]);
            let (_database, in_postgres) = postgres(&sql).unzip();
            let sources = [
                (&plain, folder.write("t.parquet", in_parquet)),
                (&stated, folder.write("t.jsonl", &lines)),
                (&stated, folder.sqlite(&sql)),
            ];
            let failing = if passes { 0 } else { 2 };
            for (contract, source) in sources
                .into_iter()
                .chain(in_postgres.map(|source| (&plain, source)))
            {
                let outcome = check(contract, &source, &options()).unwrap();
                let found = outcome.checks.last().unwrap();
                assert_eq!(
                    found.failed_rows,
                    Some(failing),
                    "{demand} {value} {found:?}"
                );
            }
            assert_eq!(
                rejected_by_filter(&stated, &lines),
                failing,
                "{demand} {value}"
            );
        }
    }
}

#[test]
fn a_float_of_64_bits_gets_no_such_margin() {
    let contract = table("{name: n, logicalType: number, logicalTypeOptions: {maximum: 0.3}}");
    let bytes = parquet("{\"n\":0.30000001}", vec![("n", DataType::Float64)]);
    let outcome = check_file(&contract, "t.parquet", bytes).unwrap();
    assert_eq!(findings(&outcome), ["t.n: maximum = failed 1"]);
}

fn with_pattern(pattern: &str) -> Contract {
    table(&json!({"name": "s", "logicalTypeOptions": {"pattern": pattern}}).to_string())
}

fn rows(good: &str, bad: &str) -> String {
    format!("CREATE TABLE t (s text); INSERT INTO t VALUES ('{good}'), ('{good}'), ('{bad}')")
}

#[track_caller]
fn assert_one_fails(pattern: &str, source: &str) {
    let outcome = check(&with_pattern(pattern), source, &options()).unwrap();
    let found = named(&outcome, "t.s: pattern");
    assert_eq!(found.failed_rows, Some(1), "{found:?}");
}

#[test]
fn a_pattern_means_the_same_on_every_engine() {
    let long = |count| "ß".repeat(count);
    for (pattern, good, bad) in [
        (r"^.{1,500}$", long(500), long(501)),
        (r"^\p{L}{1,500}$", long(500), long(501)),
        (r"^\p{L}{1,500}$", "Größe日本".into(), "a1".into()),
        (r"^[\p{Lu}\d]\P{L}\pL$", "Ä-é".into(), "ä-é".into()),
        (
            r"^(?<year>\d{4})-(?P<the_month>\d\d)$",
            "2026-03".into(),
            "26-03".into(),
        ),
        (
            r"^a[^]a]{300,600}?z$",
            format!("a{}z", long(600)),
            format!("a{}z", long(299)),
        ),
        (r"^(?:.{2,800})$", long(800), long(801)),
        (r"^(?:.{2,800})$", long(766), long(1)),
        (r"^(ß|x){256}\z", long(256), long(257)),
        (
            r"^-ß{300,}",
            format!("-{}", long(999)),
            format!("-{}", long(299)),
        ),
        (
            r"^\x41B\x{df}\\p[(?<a>]$",
            r"ABß\p<".into(),
            r"ABß\px".into(),
        ),
    ] {
        let (folder, contract) = (Folder::new(), with_pattern(pattern));
        let lines = [&good, &good, &bad]
            .map(|text| json!({"s": text}).to_string())
            .join("\n");
        assert_one_fails(pattern, &folder.write("t.jsonl", &lines));
        assert_one_fails(pattern, &folder.sqlite(&rows(&good, &bad)));
        if let Some((_database, source)) = postgres(&rows(&good, &bad)) {
            assert_one_fails(pattern, &source);
        }
        assert_eq!(rejected_by_filter(&contract, &lines), 1, "{pattern}");
    }
}

#[test]
fn postgresql_keeps_its_look_around_and_back_references() {
    for (pattern, good, bad) in [
        (r"^(?=.*\p{Lu})(?<!x).{1,500}$", "aÄ", "aä"),
        (r"^(a)(?<twice>\p{L})\k<twice>0$", "aéé0", "aée0"),
        (r"(?i)^\p{L}{1,500}-\d$", "é-1", "1-1"),
    ] {
        if let Some((_database, source)) = postgres(&rows(good, bad)) {
            assert_one_fails(pattern, &source);
        }
    }
}

#[test]
fn a_rule_may_ask_for_true_or_false() {
    let rules = [
        "mustBe: true",
        "mustBe: false",
        "mustNotBe: false",
        "mustBe: 1",
    ]
    .map(|demand| format!("{{type: sql, query: 'SELECT COUNT(*) > 1 FROM t', {demand}}}"));
    let contract = contract(&format!(
        "schema: [{{name: t, properties: [{{name: s}}], quality: [{}]}}]",
        rules.join(", ")
    ));
    let (folder, sql) = (Folder::new(), rows("a", "b"));
    let (_database, in_postgres) = postgres(&sql).unzip();
    let sources = [folder.write("t.csv", "s\na\nb\n"), folder.sqlite(&sql)];
    for source in sources.into_iter().chain(in_postgres) {
        let outcome = check(&contract, &source, &options()).unwrap();
        assert_eq!(findings(&outcome), ["t: SQL rule (2) = failed"]);
        let failed = named(&outcome, "t: SQL rule (2)");
        assert_eq!(failed.message, "the result is true; must be false");
    }
}

#[test]
fn lint_warns_of_exactly_the_bounds_that_cannot_run() {
    let bounds = [
        "31.01.2026",
        "2026-01-31",
        "2026-1-31",
        "2026-02-30",
        "0000-01-01",
        "20260131",
        "2026-01-31T08:00",
        "2026-01-31 08:00:00.5 +0100",
        "2026-01-31T08",
        "2026-01-31T24:00",
        "2026-01-31T08:00:00[UTC]",
        "08:30",
        "8:30",
        "08:30:60",
        "08:30:00Z",
        "1,000",
        "1e3",
        "now",
    ];
    let kinds = [
        "logicalType: date",
        "logicalType: time",
        "physicalType: bigint",
        "unit: none",
    ];
    for kind in kinds {
        let field = |(n, bound)| {
            format!("{{name: f{n}, {kind}, logicalTypeOptions: {{minimum: '{bound}'}}}}")
        };
        let fields = Vec::from_iter(bounds.iter().enumerate().map(field)).join(", ");
        let text = format!(
            "{{apiVersion: v3.1.0, kind: DataContract, id: c, version: 1.0.0, schema: [{{name: t, properties: [{fields}]}}]}}"
        );
        let mut problems = contract::lint(text.as_bytes());
        problems.retain(|problem| problem.rule == "unusable-limit");
        let outcome = check_file(&table(&fields), "t.jsonl", "{}").unwrap();
        for (n, bound) in bounds.iter().enumerate() {
            let is_blocked =
                named(&outcome, &format!("t.f{n}: minimum")).verdict == Verdict::Blocked;
            let is_warned = problems
                .iter()
                .any(|problem| problem.message.contains(&format!("`t.f{n}`")));
            assert_eq!(is_warned, is_blocked, "{kind} {bound}");
        }
    }
}
