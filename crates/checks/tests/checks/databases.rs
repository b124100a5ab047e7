//! What only the databases can show, and the limits on a contract's own SQL.

use std::time::Duration;

use checks::Verdict;
use sources::Error;
use url::Url;

use crate::support::*;

const ROWS: &str = "CREATE TABLE t (id integer); INSERT INTO t VALUES (1), (2);";

fn with_rules(queries: &[&str]) -> contract::Contract {
    let rules = queries
        .iter()
        .map(|query| serde_json::json!({"type": "sql", "query": query, "mustBe": 2}).to_string());
    let rules = rules.collect::<Vec<_>>().join(", ");
    contract(&format!(
        "schema: [{{name: t, properties: [{{name: id}}], quality: [{rules}]}}]"
    ))
}

fn on_each_engine(test: impl Fn(&str)) {
    let folder = Folder::new();
    test(&folder.write("t.csv", "id\n1\n2\n"));
    test(&folder.sqlite(ROWS));
    if let Some((_database, source)) = postgres(ROWS) {
        test(&source);
    }
}

#[test]
fn a_rule_can_only_read() {
    let folder = Folder::new();
    let file = folder.path("written").display().to_string();
    let queries = [
        "DELETE FROM t",
        "SELECT 2; DROP TABLE t",
        "WITH gone AS (DELETE FROM t RETURNING id) SELECT COUNT(*) FROM gone",
        "WITH one AS (SELECT 1) DELETE FROM t RETURNING 2",
        "SELECT 2 INTO copied",
        &format!("COPY (SELECT 2) TO '{file}'"),
        &format!("VACUUM INTO '{file}'"),
        "SELECT nonsense FROM t",
        "SELECT 'two'",
        "/* still there */ SELECT COUNT(*) FROM \"${table}\" WHERE 'a;b' <> 'into';",
    ];
    on_each_engine(|source| {
        let outcome = check(&with_rules(&queries), source, &options()).unwrap();
        let verdicts: Vec<_> = outcome.checks[2..]
            .iter()
            .map(|check| check.verdict)
            .collect();
        assert_eq!(verdicts[..9], [Verdict::Blocked; 9], "{outcome:#?}");
        assert_eq!(
            (verdicts[9], outcome.passed()),
            (Verdict::Passed, None),
            "{outcome:#?}"
        );
    });
    assert!(!folder.path("written").exists());
}

#[test]
fn a_rule_that_never_ends_is_stopped() {
    let endless =
        "WITH RECURSIVE n(i) AS (SELECT 1 AS i UNION ALL SELECT i FROM n) SELECT COUNT(*) FROM n";
    let mut options = options();
    options.source.timeout = Duration::from_secs(3);
    on_each_engine(|source| {
        let outcome = check(&with_rules(&[endless]), source, &options).unwrap();
        assert_has(
            &named(&outcome, "t: SQL rule").message,
            "ran over its limit of 3 seconds",
        );
    });
}

#[test]
fn a_broken_pattern_costs_only_its_own_check() {
    let contract =
        table("{name: id, unique: true, logicalTypeOptions: {pattern: '(', maxLength: 0}}");
    on_each_engine(|source| {
        let outcome = check(&contract, source, &options()).unwrap();
        assert_eq!(
            findings(&outcome),
            ["t.id: maximum length = failed 2", "t.id: pattern = not run"]
        );
    });
}

#[test]
fn a_missing_table_fails_and_a_missing_database_is_an_error() {
    let (contract, folder) = (table("{name: id}"), Folder::new());
    let outcome = check(
        &contract,
        &folder.sqlite("CREATE TABLE other (id)"),
        &options(),
    )
    .unwrap();
    assert_eq!(
        findings(&outcome),
        ["t: readable = failed", "t.id: present = not run"]
    );
    let absent = check(
        &contract,
        &format!("sqlite:{}", folder.source("none.db")),
        &options(),
    );
    assert!(matches!(absent, Err(Error::Unreachable(_))), "{absent:?}");
    assert!(!folder.path("none.db").exists());
}

#[test]
fn sqlite_is_judged_by_its_values() {
    let contract = table("{name: id, logicalType: integer}, {name: at, logicalType: timestamp}");
    let folder = Folder::new();
    let source = folder.sqlite("CREATE TABLE t (id integer, at); INSERT INTO t VALUES (1, 1772600000), ('x', '2026-03-04 08:00'), (1.5, 'noon')");
    let outcome = check(&contract, &source, &options()).unwrap();
    assert_eq!(
        findings(&outcome),
        ["t.id: type = failed 2", "t.at: type = failed 1"]
    );
}

#[test]
fn postgresql_has_schemas_and_types_of_its_own() {
    let Some((_database, url)) = postgres(
        "CREATE TYPE size AS ENUM ('S', 'M'); CREATE TYPE place AS (city text);
        CREATE DOMAIN amount AS numeric;
        CREATE TABLE t (id uuid, size size, tags text[], home place, n amount, at time, wrong text, prices jsonb);
        INSERT INTO t VALUES (gen_random_uuid(), 'M', '{a,long}', ROW(NULL), 1.5, '08:30', '1', '{\"a\": -1}')",
    ) else {
        return;
    };
    let mut url = Url::parse(&url).unwrap();
    let mut contract = table(
        "{name: id, logicalType: string, logicalTypeOptions: {format: uuid}},
        {name: size, logicalType: string, logicalTypeOptions: {pattern: '\\bS\\b'}},
        {name: tags, logicalType: array, items: {logicalType: string, logicalTypeOptions: {maxLength: 1}}},
        {name: home, logicalType: object, properties: [{name: city, required: true}]},
        {name: n, logicalType: integer}, {name: at, logicalType: time, logicalTypeOptions: {minimum: '09:00'}},
        {name: wrong, logicalType: integer, quality: [{type: sql, query: 'SELECT COUNT(*) FROM t', mustBe: 1}]},
        {name: prices, logicalType: map, map: {key: {logicalType: string}, value: {logicalType: number, logicalTypeOptions: {minimum: 0}}}}",
    );
    // Off the search path, the table is found only through its server's schema.
    let schema = url.as_str().rsplit("%3D").next().unwrap();
    let server = format!("servers: [{{server: production, type: postgres, schema: {schema}}}]");
    contract.servers = crate::support::contract(&server).servers;
    let kept: Vec<_> = url
        .query_pairs()
        .into_owned()
        .filter(|(key, _)| key != "options")
        .collect();
    url.query_pairs_mut().clear().extend_pairs(kept);
    let expected = [
        "t.size: pattern = failed 1",
        "t.tags[]: maximum length = failed 1",
        "t.home.city: required = failed 1",
        "t.n: type = failed 1",
        "t.at: minimum = failed 1",
        "t.wrong: type = failed",
        "t.prices[]: minimum = failed 1",
    ];
    assert_eq!(
        findings(&check(&contract, url.as_str(), &options()).unwrap()),
        expected
    );
}
