//! `check --report` and `filter --report` move a contract's health.

use std::net::TcpListener;

use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};
use testing::{Engine, TestDatabase};
use url::Url;

use super::Office;
use crate::support::Run;

const SALES: &str = "\
apiVersion: v3.1.0
kind: DataContract
id: sales
version: 1.0.0
status: active
schema:
  - name: sales
    properties: [{name: id, logicalType: integer, required: true}, {name: at, logicalType: timestamp}]
    quality: [{type: text, description: Looks right}]
";

fn office(contract: &str) -> Office {
    let office = Office::open_now();
    office.runtime.block_on(office.company.publish(contract));
    office.folder.write("good.csv", "id,at\n1,2020-01-01\n");
    office.folder.write("bad.csv", "id,at\nx,2020-01-01\n");
    office
}

fn health(office: &Office) -> &'static str {
    let asked = office
        .company
        .catalog
        .contracts()
        .get(office.company.team("payments"), "sales");
    office
        .runtime
        .block_on(asked)
        .unwrap()
        .health
        .state
        .as_str()
}

#[test]
fn a_check_turns_the_contract_red_and_green_but_only_from_production() {
    let office = office(SALES);
    office.run("check sales --data good.csv").exits(0);
    assert_eq!(health(&office), "unknown");
    for (arguments, status, state) in [
        ("good.csv", 0, "healthy"),
        ("bad.csv --server staging", 1, "healthy"),
        ("bad.csv", 1, "failing"),
        ("good.csv --server dev", 0, "failing"),
        ("good.csv", 0, "healthy"),
    ] {
        office
            .run(&format!("check sales --report --data {arguments}"))
            .exits(status);
        assert_eq!(health(&office), state, "{arguments}");
    }
    office
        .run_as("fraud", "check sales --report --data good.csv")
        .exits(2);
    office
        .run("check nothing --data good.csv")
        .cannot_tell("nothing");
}

#[test]
fn a_stopped_database_is_not_green_and_its_password_is_not_shown() {
    let office = office(SALES);
    office.run("check sales --report --data good.csv").exits(0);
    let stopped = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = stopped.local_addr().unwrap();
    std::thread::spawn(move || stopped.incoming().for_each(drop));
    for scheme in ["postgres", "mysql"] {
        let run = office.run(&format!(
            "check sales --report --data {scheme}://me:hush@{address}/shop?password=hush"
        ));
        let run = run.cannot_tell(&format!(
            "cannot read the database `{scheme}://{address}/shop`"
        ));
        assert!(!run.stderr.contains("hush"));
        assert_eq!(health(&office), "unknown");
    }
}

#[test]
fn old_data_is_stale() {
    let office = office(&format!(
        "{SALES}slaProperties: [{{property: latency, value: 1, unit: h, element: sales.at}}]"
    ));
    office
        .run("check sales --report --data good.csv")
        .exits(1)
        .prints("must be within 1 hour");
    assert_eq!(health(&office), "stale");
}

const TWO: &str = "\
apiVersion: v3.1.0
kind: DataContract
id: sales
version: 1.0.0
status: active
schema:
  - {name: a, properties: [{name: id, logicalType: integer}, {name: at, logicalType: timestamp}]}
  - {name: b, properties: [{name: id, logicalType: integer}, {name: at, logicalType: timestamp}]}
";
const FRESH: &str = "\
slaProperties:
  - {property: latency, value: 1, unit: h, element: a.at}
  - {property: latency, value: 24, unit: h, element: b.at}
";
const CHECK: &str = "check sales --report --data data";

fn rows(hours_old: i64) -> String {
    let at = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(hours_old);
    format!("id,at\n1,{at}\n")
}

/// Both objects have good data, each within its own promise.
#[track_caller]
fn make_healthy(office: &Office) {
    office.folder.write("data/a.csv", rows(0));
    office.folder.write("data/b.csv", rows(5));
    office.run(CHECK).exits(0);
    assert_eq!(health(office), "healthy");
}

#[test]
fn one_bad_table_of_two_reaches_the_server() {
    let may_be_empty = TWO.replace(
        "{name: a,",
        "{name: a, customProperties: [{property: allowEmpty, value: true}],",
    );
    let with_freshness = format!("{TWO}{FRESH}");
    for (contract, text, status, state) in [
        (TWO, "id,at\n", 2, "degraded"),
        (TWO, "", 2, "degraded"),
        (&with_freshness, "id,at\n", 1, "stale"),
        (&with_freshness, "id,at\n1,\n", 1, "stale"),
        (&with_freshness, "id,at\n1,03/04/2026\n", 2, "unknown"),
        (&format!("{may_be_empty}{FRESH}"), "id,at\n", 0, "healthy"),
    ] {
        let office = office(contract);
        make_healthy(&office);
        office.folder.write("data/a.csv", text);
        office.run(CHECK).exits(status);
        assert_eq!(health(&office), state, "{text}");
        make_healthy(&office);
    }
}

#[test]
fn whatever_stops_a_check_reaches_the_server() {
    let office = office(TWO);
    office.folder.write("lake/a/_delta_log/0.json", "{}");
    office.folder.write("lake/a/part.csv", rows(0));
    office.folder.write("lake/b.csv", rows(0));
    for arguments in [
        "--data oracle://127.0.0.1/shop",
        "--data lake",
        "--data lake/a --object a",
        "--data nowhere",
        "--data -",
        "--data data --object c",
        "--data= --object b",
        "--data kafka://127.0.0.1:1/a?tls=perhaps",
    ] {
        make_healthy(&office);
        office
            .run(&format!("check sales --report {arguments}"))
            .exits(2);
        assert_eq!(health(&office), "unknown", "{arguments}");
    }
}

#[test]
fn an_unclear_table_hides_no_failure_and_its_values_stay_here() {
    let office = office(TWO);
    office.folder.write("data/a.csv", "id,at\n1,03/04/2026\n");
    office.folder.write("data/b.csv", "id,at\nx,\n");
    let run = office.run(CHECK).exits(1).prints("failed   b.id: type");
    assert!(run.stderr.contains("03/04/2026"), "{}", run.stderr);
    assert_eq!(health(&office), "failing");
    #[allow(
        deprecated,
        reason = "ring is the provider that the whole workspace builds"
    )]
    rustls::crypto::ring::default_provider()
        .install_default()
        .ok();
    let stored = office.runtime.block_on(async {
        let client = reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .build()
            .unwrap();
        let request = client.get(format!("{}/api/v1/contracts/sales/runs", office.url));
        let request = request.bearer_auth(office.company.token("payments"));
        request.send().await.unwrap().text().await.unwrap()
    });
    assert!(
        stored.contains("unclear how to read") && !stored.contains("03/04"),
        "{stored}"
    );
}

#[test]
fn a_fresh_object_does_not_speak_for_a_stale_one() {
    let office = office(&format!("{TWO}{FRESH}"));
    make_healthy(&office);
    office.folder.write("data/a.csv", rows(5));
    office.run(&format!("{CHECK} --object a")).exits(1);
    office.run(&format!("{CHECK} --object b")).exits(0);
    office.run(&format!("{CHECK}/b.csv")).exits(0);
    assert_eq!(health(&office), "stale");
}

#[test]
fn over_ten_thousand_checks_are_taken() {
    let names = Vec::from_iter((0..40).map(|n| format!("c{n}")));
    let field = |name| format!("{{name: {name}, logicalType: string, required: true}}");
    let fields = Vec::from_iter(names.iter().map(field)).join(", ");
    let object = |n| format!("  - {{name: t{n}, properties: [{fields}]}}\n");
    let head = TWO.split_inclusive("schema:\n").next().unwrap();
    let office = office(&format!("{head}{}", String::from_iter((0..90).map(object))));
    let table = |n| {
        let values = vec!["'x'"; names.len()].join(", ");
        format!(
            "CREATE TABLE t{n} ({}); INSERT INTO t{n} VALUES ({values});",
            names.join(", ")
        )
    };
    let url = format!(
        "sqlite:{}?mode=rwc",
        office.folder.path("wide.db").display()
    );
    for (sql, status, state) in [
        (
            format!("BEGIN; {} COMMIT", String::from_iter((0..90).map(table))),
            0,
            "healthy",
        ),
        ("UPDATE t89 SET c39 = NULL".into(), 1, "failing"),
    ] {
        office.runtime.block_on(async {
            let mut connection = SqliteConnection::connect(&url).await.unwrap();
            sqlx::raw_sql(AssertSqlSafe(sql))
                .execute(&mut connection)
                .await
                .unwrap();
            connection.close().await.unwrap();
        });
        office
            .run("check sales --report --data wide.db")
            .exits(status)
            .prints("10890 checks");
        assert_eq!(health(&office), state);
    }
}

#[test]
fn the_user_hears_when_the_health_did_not_move() {
    let servers = "servers: [{server: staging, type: local, path: bad.csv, format: csv}]";
    let office = office(&format!("{SALES}{servers}"));
    let run = office.run("check sales --report --data bad.csv").exits(1);
    assert!(run.stderr.contains("health did not move"), "{}", run.stderr);
    office
        .folder
        .write("other.yaml", SALES.replace("name: sales", "name: other"));
    let run = office
        .run("check other.yaml --report --data good.csv")
        .exits(2);
    assert!(
        run.stderr.contains("did not take the results of other"),
        "{}",
        run.stderr
    );
    assert_eq!(health(&office), "unknown");
}

/// Gives another port for the same server, which then stands for a second one.
fn second_port(office: &Office, url: &Url) -> u16 {
    let target = (
        url.host_str().unwrap().to_owned(),
        url.port().unwrap_or(5432),
    );
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0");
    let listener = office.runtime.block_on(listener).unwrap();
    let port = listener.local_addr().unwrap().port();
    office.runtime.spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            let mut far = tokio::net::TcpStream::connect(&target).await.unwrap();
            tokio::io::copy_bidirectional(&mut near, &mut far)
                .await
                .ok();
        }
    });
    port
}

#[test]
fn each_postgresql_server_is_read_in_its_own_schema() {
    let [Some(eu), Some(us)] = [(); 2].map(|()| TestDatabase::new(Engine::Postgres)) else {
        return;
    };
    let office = Office::open_now();
    let mut eu_url: Url = eu.url().parse().unwrap();
    eu_url.set_query(None);
    let mut us_url = eu_url.clone();
    us_url.set_host(Some("127.0.0.1")).unwrap();
    us_url
        .set_port(Some(second_port(&office, &eu_url)))
        .unwrap();
    let schema = |database: &TestDatabase| database.url().rsplit("%3D").next().unwrap().to_owned();
    let server = |name: &str, url: &Url, schema: &str| {
        let (host, port) = (url.host_str().unwrap(), url.port().unwrap_or(5432));
        let database = &url.path()[1..];
        format!(
            "- {{server: {name}, type: postgres, host: {host}, port: {port}, database: {database}, schema: {schema}}}\n"
        )
    };
    let servers = [
        server("eu", &eu_url, &schema(&eu)),
        server("us", &us_url, &schema(&us)),
        server("staging", &eu_url, "trial"),
    ];
    let contract = format!("{SALES}servers:\n{}", servers.concat());
    office
        .runtime
        .block_on(office.company.publish(contract.as_str()));
    let fill = |database: &TestDatabase, id: &str| {
        office.runtime.block_on(async {
            let sql = format!("DROP TABLE IF EXISTS sales; CREATE TABLE sales AS SELECT {id}::integer AS id, now() AS at");
            let mut connection = PgConnection::connect(&database.url()).await.unwrap();
            sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await.unwrap();
        });
    };
    let gives = |url: &Url, more: &str, status: i32, state: &str| {
        office
            .run(&format!("check sales --report --data {url}{more}"))
            .exits(status)
            .tells("Reported the results of sales\n");
        assert_eq!(health(&office), state, "{url}{more}");
    };
    fill(&eu, "NULL");
    fill(&us, "1");
    gives(&eu_url, "", 1, "failing");
    gives(&us_url, "", 0, "failing");
    fill(&eu, "1");
    gives(&eu_url, "", 0, "healthy");
    for url in [&eu_url, &us_url] {
        gives(url, " --object none", 2, "unknown");
        gives(url, "", 0, "healthy");
    }
}

#[test]
fn a_good_run_clears_the_error_of_a_database_that_the_contract_does_not_list() {
    let Some(database) = TestDatabase::new(Engine::Postgres) else {
        return;
    };
    let office = office(SALES);
    office.runtime.block_on(async {
        let sql = "CREATE TABLE sales AS SELECT 1 AS id, now() AS at";
        let mut connection = PgConnection::connect(&database.url()).await.unwrap();
        sqlx::raw_sql(sql).execute(&mut connection).await.unwrap();
    });
    for (more, status, state) in [
        ("", 0, "healthy"),
        (" --object none", 2, "unknown"),
        ("", 0, "healthy"),
    ] {
        let data = database.url();
        office
            .run(&format!("check sales --report --data {data}{more}"))
            .exits(status);
        assert_eq!(health(&office), state, "{more}");
    }
}

#[test]
fn a_filter_speaks_only_for_its_own_object() {
    let office = office(TWO);
    for (object, record, status) in [("a", "{\"id\":\"x\"}", 1), ("b", "{\"id\":1}", 0)] {
        let mut command = office.command(&format!(
            "filter sales --object {object} --dead-letter dead.jsonl --report"
        ));
        office.sign(&mut command, "payments");
        Run::of(command, record).exits(status);
        assert_eq!(health(&office), "failing");
    }
}

#[test]
fn a_rejected_record_fails_the_contract_until_the_filter_sees_good_ones() {
    let office = office(SALES);
    let filter = |records: &str| {
        let mut command = office.command("filter sales --dead-letter dead.jsonl --report");
        office.sign(&mut command, "payments");
        Run::of(command, records)
    };
    filter("{\"id\":1}\n{}\n").exits(1);
    office.run("check sales --report --data good.csv").exits(0);
    filter("").exits(0);
    assert_eq!(health(&office), "failing");
    filter("{\"id\":1}\n").exits(0);
    assert_eq!(health(&office), "healthy");
}

#[test]
fn a_file_with_other_promises_than_the_published_ones_moves_nothing() {
    let office = office(SALES);
    office.run("check sales --report --data bad.csv").exits(1);
    for (from, to) in [
        ("logicalType: integer", "logicalType: string"),
        (
            "  - name: sales\n",
            "  - name: sales\n    physicalName: other\n",
        ),
    ] {
        office.folder.write("next.yaml", SALES.replace(from, to));
        office
            .run("check next.yaml --report --data good.csv")
            .exits(0);
        assert_eq!(health(&office), "failing", "{to}");
    }
    office.folder.write(
        "next.yaml",
        SALES.replace("{name: at,", "{name: at, description: When,"),
    );
    office
        .run("check next.yaml --report --data good.csv")
        .exits(0);
    assert_eq!(health(&office), "healthy");
}

#[test]
fn a_local_file_does_not_mend_a_database_unless_it_is_said_to_be_its_copy() {
    let port = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let office = office(&format!(
        "{SALES}servers: [{{server: main, type: postgres, host: localhost}}]\n"
    ));
    let check = |data: &str| office.run(&format!("check sales --report --data {data}"));
    check("good.csv").exits(0);
    assert_eq!(health(&office), "unknown");
    check("good.csv --server main").exits(0);
    assert_eq!(health(&office), "healthy");
    check(&format!("postgres://reader@127.0.0.1:{port}/shop")).exits(2);
    check("good.csv --server main").exits(0);
    assert_eq!(health(&office), "healthy");
    check(&format!("postgres://reader@127.0.0.1:{port}/shop")).exits(2);
    check("good.csv").exits(0);
    assert_eq!(health(&office), "unknown");
}

#[test]
fn an_object_does_not_pass_on_the_file_of_one_with_a_longer_name() {
    let object =
        |name| format!("  - name: {name}\n    properties: [{{name: id, logicalType: integer}}]\n");
    let office = office(&format!("{SALES}{}{}", object("sales2"), object("sales_2")));
    for (name, rows) in [
        ("sales", "id,at\n"),
        ("sales2", "id\n1\n"),
        ("sales_2-2026", "id\n1\n"),
        ("sales29", "id\nx\n"),
    ] {
        office.folder.write(&format!("data/{name}.csv"), rows);
    }
    office.run("check sales --report --data data").exits(2);
    assert_eq!(health(&office), "degraded");
}

#[test]
fn a_contract_without_a_connection_is_not_reported() {
    let office = office(&format!(
        "{SALES}servers:
  - {{server: eu, type: duckdb, database: eu/s.duckdb, schema: main}}
  - {{server: us, type: trino, host: lake, port: 8443, catalog: hive, schema: sales}}\n"
    ));
    let run = office.run("check sales --report --data good.csv --server eu");
    run.prints("(server eu)");
    let run = office.run("check sales --report");
    let run = run.cannot_tell("duckdb:eu/s.duckdb or trino://lake:8443/hive,");
    assert!(!run.stderr.contains("Kafka"));
    assert_eq!(health(&office), "healthy");
}

/// Its only row is good.
fn sqlite_at(office: &Office, name: &str) {
    office.folder.write(name, "");
    let url = format!("sqlite:{}", office.folder.path(name).display());
    office.runtime.block_on(async {
        let mut connection = SqliteConnection::connect(&url).await.unwrap();
        let sql = "CREATE TABLE sales (id int, at text); INSERT INTO sales VALUES (1, NULL)";
        sqlx::raw_sql(sql).execute(&mut connection).await.unwrap();
        connection.close().await.unwrap();
    });
}

#[test]
fn a_database_file_counts_only_for_the_server_with_its_path() {
    let office = office(&format!(
        "{SALES}servers: [{{server: prod, type: local, path: s.db, format: sqlite}}]\n"
    ));
    sqlite_at(&office, "s.db");
    sqlite_at(&office, "dev/s.db");
    (office.run("check sales --report --data dev/s.db").exits(0)).tells("did not move");
    (office.run("monitor --once --no-discover --connection sqlite:dev/s.db")).exits(2);
    assert_eq!(health(&office), "unknown");
    (office.run("check sales --report --connection sqlite:dev/../s.db")).exits(0);
    assert_eq!(health(&office), "healthy");
}

#[test]
fn a_production_server_without_a_connection_is_named() {
    let office = office(&format!(
        "{SALES}servers:
  - {{server: eu, type: local, path: eu/s.db, format: sqlite}}
  - {{server: us, type: local, path: us/s.db, format: sqlite}}\n"
    ));
    sqlite_at(&office, "eu/s.db");
    (office
        .run("check sales --connection sqlite:eu/s.db")
        .exits(2))
    .prints("passed  sales on eu")
    .prints("could not check  sales on us: no connection leads to its data")
    .prints("1 contract: 1 could not be checked");
    (office.run("check sales --connection sqlite:eu/s.db --server eu")).exits(0);
    let connections = "--connection sqlite:eu/s.db --connection sqlite:other.db";
    (office.run(&format!("monitor --once --no-discover {connections}")))
        .exits(0)
        .prints("1 passed; a connection is missing for 2 contracts")
        .tells("sales on us: no connection leads to its data");
}

#[test]
fn a_window_that_is_not_published_moves_nothing() {
    let office = office(SALES);
    let window = "{property: checkWindow, value: {period: 15000 days, element: at}}";
    let narrowed = format!("{SALES}    customProperties: [{window}]\n");
    office.folder.write("narrowed.yaml", narrowed);
    let run = office.run("check narrowed.yaml --report --data good.csv");
    run.exits(0).tells("did not move");
    assert_eq!(health(&office), "unknown");
}
