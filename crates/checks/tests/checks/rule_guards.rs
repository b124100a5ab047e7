//! A contract's own SQL shows no value from the data, and calls only known functions.

use checks::{Options, Outcome, Verdict};
use sources::platforms::kafka::Topic;

use crate::support::*;

const ROWS: &str = "CREATE TABLE t (id integer, email text, width integer);
    INSERT INTO t VALUES (1, 'ann@mail.example', 3), (2, 'ann@mail.example', 4);";

/// The outcome of the rules alone, each of which wants 2.
fn run(queries: &[&str], source: &str, options: &Options) -> Outcome {
    let rule = |query| serde_json::json!({"type": "sql", "query": query, "mustBe": 2});
    let rules = serde_json::Value::from_iter(queries.iter().map(rule));
    let body = format!("schema: [{{name: t, properties: [{{name: id}}], quality: {rules}}}]");
    let mut outcome = check(&contract(&body), source, options).unwrap();
    outcome.checks.drain(..2);
    assert_eq!(outcome.checks.len(), queries.len());
    outcome
}

#[test]
fn an_engines_error_quotes_no_value() {
    let folder = Folder::new();
    let cast = "SELECT MAX(CAST(email AS INT)) FROM t";
    let file = folder.write("t.csv", "id,email\n1,ann@mail.example\n");
    let mut cases = vec![
        (file, vec![cast, "SELECT COUNT(to_date(email)) FROM t"]),
        (
            folder.sqlite(ROWS),
            vec!["SELECT json_extract('{}', email) FROM t"],
        ),
    ];
    let database = postgres(ROWS).map(|(database, source)| {
        let others = ["SELECT email::regclass FROM t", "SELECT email::json FROM t"];
        cases.push((source, [&[cast], &others[..]].concat()));
        database
    });
    for (source, queries) in &cases {
        let outcome = run(queries, source, &options());
        assert!(!format!("{outcome:?}").contains("ann@"), "{outcome:#?}");
        for check in &outcome.checks {
            assert_eq!(check.verdict, Verdict::Blocked);
            assert_has(&check.message, "may quote the data");
        }
        // What is wrong with the query itself is still said.
        let outcome = run(&["SELECT nonsense FROM t"], source, &options());
        assert_has(&outcome.checks[0].message, "nonsense");
    }
    drop(database);
}

#[test]
fn only_known_functions_are_called() {
    let own = "CREATE FUNCTION two(integer) RETURNS integer LANGUAGE sql AS 'SELECT 2';";
    let Some((_database, source)) = postgres(&format!("{ROWS} {own}")) else {
        return;
    };
    let folder = Folder::new();
    folder.write("two.txt", "2");
    let file = folder.path("two.txt").display().to_string();
    let refused = [
        &*format!("SELECT pg_read_file('{file}')::int"),
        &format!("SELECT pg_catalog.\"pg_read_file\" /* */ ('{file}')::int"),
        &format!("SELECT ('{file}'::text).pg_read_file::int"),
        &format!("SELECT p.PG_READ_FILE::int FROM unnest(ARRAY['{file}']) p"),
        &format!("SELECT ('{file}'::text).U&\"pg\\005fread_file\"::int"),
        "SELECT two(1)",
        "SELECT (id).two FROM t",
        "SELECT DISTINCT ON (id) two(id) FROM t",
        "SELECT 2 FROM t, two(id) AS (values int)",
        "SELECT public.abs(2)",
        "SELECT E'a'\n'\\' ', two(1) --'",
    ];
    for check in run(&refused, &source, &options()).checks {
        assert_has(&check.message, "may only read");
    }
    let ordinary = [
        "SELECT COUNT(*) FILTER (WHERE lower(o.email) LIKE ('%@%')) FROM t o WHERE o.width IN (3, 4)",
        "WITH a(n) AS (SELECT 1), b(n) AS (VALUES (1)) SELECT a.n + b.n FROM a JOIN b USING (n)",
        "SELECT v.area::numeric(4, 1) FROM (VALUES (2)) v(area)",
        "SELECT MAX(CAST(g.n AS varchar(3)))::int FROM generate_series(1, 2) AS g(n)",
    ];
    let outcome = run(&ordinary, &source, &options());
    assert_eq!(findings(&outcome), [""; 0], "{outcome:#?}");

    let mut allowing = options();
    allowing.functions.push("TWO".to_owned());
    let outcome = run(&refused[5..8], &source, &allowing);
    assert_eq!(findings(&outcome), [""; 0], "{outcome:#?}");
}

#[test]
fn sqlite_is_held_to_the_same_list() {
    let folder = Folder::new();
    let queries = ["SELECT length(zeroblob(2))", "SELECT length('ab')"];
    let outcome = run(&queries, &folder.sqlite(ROWS), &options());
    assert_has(&outcome.checks[0].message, "--allow-function zeroblob");
    assert_eq!(outcome.checks[1].verdict, Verdict::Passed);
}

#[test]
fn a_contract_cannot_choose_where_kafka_credentials_go() {
    let named = |url: &str, variables: &[(&str, &str)]| {
        let variable = |name: &str| {
            let own = name.strip_prefix("COUNTERSIGN_KAFKA_")?;
            let found = variables.iter().find(|(key, _)| *key == own);
            found.map(|(_, value)| (*value).to_owned())
        };
        let topic = Topic::named_by_contract(url, &variable);
        topic
            .map(|topic| topic.brokers)
            .map_err(|error| error.to_string())
    };
    let login = [
        ("USERNAME", "reader"),
        ("PASSWORD", "hunter2"),
        ("TLS", "false"),
    ];
    let given = [&login[..], &[("BROKERS", "One.example:9092, two.example")]].concat();
    assert!(named("kafka://other.example", &[]).is_ok());
    assert!(named("kafka://one.example,two.example:9092", &given).is_ok());
    for (url, variables) in [
        ("kafka://other.example", &login[..]),
        ("kafka://other.example", &[("CERT", "client.pem")]),
        ("kafka://one.example,other.example", &given),
        ("kafka://one.example:9093", &given),
    ] {
        let refusal = named(url, variables).unwrap_err();
        assert_has(&refusal, "only the contract names");
        assert!(!refusal.contains("hunter2"));
    }
}
