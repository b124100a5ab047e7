use sqlx::{Connection, PgConnection};
use testing::Postgres;

use super::{Office, counts, readers};
use crate::databases::execute;

const TABLES: &str = "CREATE TABLE orders (id text, total text, note text);
    CREATE TABLE carts (key text, label text);
    CREATE VIEW sums AS SELECT total AS gross, note FROM orders;
    CREATE VIEW gross AS SELECT gross FROM sums;";

#[test]
fn postgresql_gives_its_views_and_its_users_but_not_its_writers_or_our_checks() {
    let Some(mut shop) = Postgres::with_statistics() else {
        return;
    };
    let (office, url) = (Office::open(), shop.url());
    shop.execute(TABLES);
    shop.execute(
        "CREATE SCHEMA marts; CREATE MATERIALIZED VIEW marts.keys AS SELECT id FROM orders",
    );
    let [app, looker, checker, shared] =
        ["app", "looker", "checker", "shared"].map(|name| shop.new_role(name));
    shop.execute_as(
        &app,
        "INSERT INTO orders VALUES ('1', '2', '3'); SELECT * FROM orders",
    );
    shop.execute_as(
        &looker,
        "SELECT gross FROM gross; SELECT label FROM carts JOIN orders ON key = id",
    );

    // The rule has the shape of a query that the same role runs later.
    let rule = "    quality: [{type: sql, query: 'SELECT count(note) FROM orders;', mustBe: 1}]\n";
    office.folder.write(
        "checked.yaml",
        super::super::first_version().to_string() + rule,
    );
    for role in [&checker, &shared] {
        let url = shop.url_as(role);
        office
            .run(&format!("check checked.yaml --data {url}"))
            .exits(0);
        office.run(&format!("import {url}")).exits(0);
    }
    shop.execute_as(&shared, "SELECT count(note) FROM orders");

    for _ in 0..2 {
        let run = office.discover("platform", &url).exits(0);
        let mut found = readers(&run);
        // The test's own user has created the views.
        found.retain(|reader| !reader.starts_with("postgres:"));
        let expected = [
            format!("{looker}: id total"),
            "marts.keys: id".into(),
            "public.gross: total".into(),
            "public.sums: note total".into(),
            format!("{shared}: note"),
        ];
        assert_eq!(
            (found, counts(&run)[1]),
            (expected.into(), 0),
            "{}",
            run.stderr
        );
        let statistics = &run.json()["sources"][1];
        assert!(statistics["complete"] == true && statistics["since"].is_string());
    }

    let run = office
        .discover("platform", &shop.url_as(&looker))
        .exits(0)
        .tells("GRANT pg_read_all_stats");
    assert_eq!(run.json()["sources"][1]["complete"], false);
    shop.execute("DROP EXTENSION pg_stat_statements");
    let run = office
        .discover("platform", &url)
        .exits(0)
        .tells("CREATE EXTENSION pg_stat_statements");
    assert_eq!(run.json()["sources"].as_array().unwrap().len(), 1);
}

#[test]
fn a_table_without_its_schema_is_on_the_roles_search_path() {
    let Some(mut shop) = Postgres::with_statistics() else {
        return;
    };
    let (office, url) = (Office::open(), shop.url());
    shop.execute(
        "CREATE SCHEMA old; CREATE TABLE vans (id int); CREATE TABLE old.vans (key int); CREATE TABLE old.bins (id int)",
    );
    (office.run(&format!("import {url} --out tables --status active"))).exits(0);
    office.run("publish tables").exits(0);
    let [audit, fleet] = ["audit", "fleet"].map(|name| shop.new_role(name));
    shop.execute(&format!("ALTER ROLE {audit} SET search_path = old, public"));
    // Its setting is that of a login, and the tests only take the role.
    let as_audit = format!("{}%20-csearch_path%3Dold", shop.url_as(&audit));
    execute(&as_audit, "SELECT key FROM vans");
    shop.execute_as(&fleet, "SELECT id FROM vans");
    let started_in_old = format!("{}%20-csearch_path%3Dold", shop.url_as(&fleet));
    execute(&started_in_old, "SELECT id FROM bins");
    let run = office.discover("platform", &url).exits(0);
    let fields = Vec::from_iter(
        readers(&run)
            .iter()
            .map(|own| format!("{} {}", &own[..5], own.rsplit('.').next().unwrap())),
    );
    assert_eq!(
        fields,
        ["audit key", "fleet id", "fleet id"],
        "{}",
        run.stdout
    );
    assert_eq!(run.stderr, "");
}

#[test]
fn sqlite_gives_its_views_even_beside_a_broken_one() {
    let office = Office::open();
    let url = format!(
        "sqlite:{}?mode=rwc",
        office.folder.path("shop.db").display()
    );
    execute(
        &url,
        &format!("{TABLES} CREATE VIEW broken AS SELECT gone FROM nowhere"),
    );
    office.run("import shop.db").exits(2);
    let run = office.discover("platform", "shop.db").exits(0);
    assert_eq!(readers(&run), ["gross: total", "sums: note total"]);

    execute(
        &url,
        "DROP VIEW broken; CREATE TABLE vans (id int, plate text); CREATE VIEW plates AS SELECT plate FROM vans",
    );
    office
        .run("import shop.db --select vans --out vans --status active")
        .exits(0);
    office.run("publish vans").exits(0);
    let run = office.discover("platform", "sqlite:shop.db").exits(0);
    assert!(
        readers(&run).contains(&"plates: vans.plate".to_owned()),
        "{}{}",
        run.stdout,
        run.stderr
    );
}

#[test]
fn postgresql_gives_its_routines_and_policies_and_knows_partitions_and_backups() {
    let Some(mut shop) = Postgres::with_statistics() else {
        return;
    };
    let (office, url) = (Office::open(), shop.url());
    shop.execute(
        "CREATE TABLE orders (id text, total text, note text) PARTITION BY LIST (id);
        CREATE TABLE orders_1 PARTITION OF orders DEFAULT;
        CREATE TABLE carts (key text);
        CREATE FUNCTION a(n int) RETURNS text LANGUAGE plpgsql SET search_path = public
            AS $$ BEGIN RETURN (SELECT max(total) FROM orders); END $$;
        CREATE FUNCTION b() RETURNS text BEGIN ATOMIC SELECT 1; SELECT note FROM orders; END;
        CREATE PROCEDURE c() LANGUAGE sql AS 'INSERT INTO carts SELECT id FROM orders';
        CREATE FUNCTION d() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN INSERT INTO carts VALUES (NEW.note); RETURN NEW; END $$;
        CREATE TRIGGER copies AFTER UPDATE OF total ON orders FOR EACH ROW EXECUTE FUNCTION d();
        CREATE RULE keeps AS ON DELETE TO orders WHERE old.total <> ''
            DO ALSO (INSERT INTO carts VALUES (old.id); INSERT INTO carts VALUES (old.note));
        CREATE POLICY own ON carts USING (key IN (SELECT id FROM orders))",
    );
    let [backup, looker] = ["backup", "looker"].map(|name| shop.new_role(name));
    shop.execute_as(&looker, "SELECT total FROM orders_1");
    shop.execute_as(&backup, "SET synchronize_seqscans TO off");
    let copy = "COPY public.orders_1 (id, total, note) TO stdout";
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    runtime.unwrap().block_on(async {
        let mut connection = PgConnection::connect(&shop.url_as(&backup)).await.unwrap();
        drop(connection.copy_out_raw(copy).await.unwrap());
        connection.ping().await.unwrap();
    });
    let run = office.discover("platform", &url).exits(0);
    let mut found = readers(&run);
    found.retain(|reader| !reader.starts_with("postgres:"));
    let expected = [
        "function public.a(integer): total",
        "function public.b(): note",
        &format!("{looker}: total"),
        "policy own on public.carts: id",
        "procedure public.c(): id",
        "rule keeps on public.orders: id note total",
        "trigger copies on public.orders: note total",
    ];
    assert_eq!(found, expected, "{}", run.stderr);
    assert_eq!(counts(&run)[1], 0, "{}", run.stderr);
}
