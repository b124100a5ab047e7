use contract::Contract;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};
pub use testing::Postgres;

use crate::support::Folder;

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap()
        .block_on(future)
}

fn outline(contract: &Contract) -> Vec<String> {
    let line = |at: contract::FieldAt<'_>| {
        let field = at.field;
        let flags = [
            (field.required, "required"),
            (field.primary_key, "key"),
            (field.unique, "unique"),
        ];
        let mut words = vec![at.path, field.type_label()];
        words.extend(
            flags
                .iter()
                .filter(|(is_set, _)| *is_set)
                .map(|(_, word)| (*word).to_owned()),
        );
        words.extend(field.constraints.describe());
        words.extend(
            field
                .relationships
                .iter()
                .map(|key| format!("→ {}", key.to[0])),
        );
        words.extend(field.description.iter().map(|text| format!("({text})")));
        words.join(" ")
    };
    contract.fields().into_iter().map(line).collect()
}

pub fn execute(url: &str, sql: &str) {
    block_on(async {
        if url.starts_with("sqlite:") {
            let mut connection = SqliteConnection::connect(url).await.unwrap();
            sqlx::raw_sql(AssertSqlSafe(sql))
                .execute(&mut connection)
                .await
                .unwrap();
            return connection.close().await.unwrap();
        }
        let mut connection = PgConnection::connect(url).await.unwrap();
        sqlx::raw_sql(AssertSqlSafe(sql))
            .execute(&mut connection)
            .await
            .unwrap();
    });
}

#[test]
fn postgresql_gives_its_keys_and_comments() {
    let Some(database) = Postgres::create() else {
        return;
    };
    let (folder, url) = (Folder::with(&[]), database.url());
    folder
        .run(&format!("import {url}"))
        .cannot_tell("it has no tables");
    execute(
        &url,
        r#"
        CREATE TYPE size AS ENUM ('S', 'M');
        CREATE TYPE place AS (city text);
        CREATE DOMAIN positive AS int CHECK (VALUE > 0);
        CREATE TABLE people (id bigserial PRIMARY KEY, "E""mail" varchar(80) UNIQUE, gone int, home place, sizes size[]);
        ALTER TABLE people DROP COLUMN gone;
        COMMENT ON COLUMN people."E""mail" IS 'It''s `theirs`; C:\';
        CREATE SCHEMA sales;
        CREATE TABLE sales.orders (day date, no positive, person bigint REFERENCES people,
            state text CHECK (state IN ('new', 'paid')), PRIMARY KEY (no, day)) PARTITION BY RANGE (day);
        CREATE TABLE sales.orders_rest PARTITION OF sales.orders DEFAULT;
        ALTER TABLE people ADD CHECK (id > 5) NOT VALID;
        CREATE VIEW ids AS SELECT id FROM people;
        COMMENT ON VIEW ids IS 'Only the keys.';"#,
    );
    let shop = folder.run(&format!("import {url}")).exits(0).contract();
    assert_eq!(
        outline(&shop),
        [
            "people.id bigint required key",
            r#"people.E"mail character varying(80) unique (It's `theirs`; C:\)"#,
            "people.home place",
            "people.home.city text",
            "people.sizes size[]",
            "orders.day date required key",
            "orders.no integer required key > 0",
            "orders.person bigint → people.id",
            "orders.state text one of new, paid",
            "ids.id bigint",
        ]
    );
    assert_eq!(
        shop.objects[2].description.as_deref(),
        Some("Only the keys.")
    );
    folder
        .run(&format!("import {url} --out out --select sales.*"))
        .exits(0);
    assert!(
        folder
            .read("out/orders.odcs.yaml")
            .contains("schema: sales")
    );
    folder
        .run(&format!("diff out/orders.odcs.yaml {url}"))
        .exits(0)
        .prints("No changes");
    execute(&url, "ALTER TABLE sales.orders DROP COLUMN state");
    folder
        .run(&format!("diff out/orders.odcs.yaml {url}"))
        .exits(1)
        .prints("`orders.state` was removed");
}

#[test]
fn sqlite_gives_its_keys_and_comments() {
    let folder = Folder::with(&[]);
    let ddl = "CREATE TABLE people (\n id INTEGER PRIMARY KEY AUTOINCREMENT,\n email TEXT NOT NULL -- For receipts\n);
        CREATE UNIQUE INDEX by_email ON people (email);
        CREATE TABLE orders (person INT REFERENCES people);
        CREATE VIEW emails AS SELECT email FROM people;
        CREATE VIRTUAL TABLE search USING fts5(body);";
    block_on(async {
        let options = SqliteConnectOptions::new()
            .filename(folder.path("shop.db"))
            .create_if_missing(true);
        let mut connection = SqliteConnection::connect_with(&options).await.unwrap();
        sqlx::raw_sql(ddl).execute(&mut connection).await.unwrap();
        connection.close().await.unwrap();
    });
    for source in ["shop.db", "sqlite:shop.db", "sqlite://shop.db"] {
        let shop = folder
            .run(&format!("import {source}"))
            .exits(0)
            .tells("virtual tables are left out: search")
            .contract();
        assert_eq!(shop.id, "shop");
        assert_eq!(
            outline(&shop),
            [
                "orders.person INT → people.id",
                "people.id INTEGER required key",
                "people.email TEXT required unique (For receipts)",
                "emails.email TEXT",
            ]
        );
    }
    folder
        .run("import sqlite:gone.db")
        .cannot_tell("no such file");
    assert_eq!(folder.list("."), ["shop.db"]);
}

const PEOPLE: &str = "CREATE TABLE people (id int PRIMARY KEY, about text, email text NOT NULL);
    CREATE UNIQUE INDEX by_email ON people (lower(email)) WHERE id > 0;";

/// Each step is run on the database, after which `diff` with the first import exits as given.
fn holds_to_the_import(folder: &Folder, url: &str) {
    execute(url, PEOPLE);
    let imported = folder.run(&format!("import {url}")).exits(0).stdout;
    folder.write("people.yaml", imported);
    let replace = |query: &str| format!("DROP VIEW people; CREATE VIEW people AS {query}");
    for (step, exit) in [
        ("DROP INDEX by_email".to_owned(), 1),
        (
            "CREATE UNIQUE INDEX again ON people (lower(email))".into(),
            0,
        ),
        (
            "ALTER TABLE people RENAME TO persons; CREATE VIEW people AS SELECT * FROM persons"
                .into(),
            0,
        ),
        (replace("SELECT * FROM persons WHERE id > 100"), 2),
        (replace("SELECT DISTINCT id, about, email FROM persons"), 2),
        (
            replace("SELECT id, email AS about, about AS email FROM persons"),
            2,
        ),
        (replace("SELECT p.id, p.about, p.email FROM persons p"), 0),
        ("DROP INDEX again".into(), 1),
    ] {
        execute(url, &step);
        println!("{step}");
        folder.run(&format!("diff people.yaml {url}")).exits(exit);
    }
}

#[test]
fn a_live_view_or_index_hides_no_break() {
    let folder = Folder::with(&[]);
    let file = format!("sqlite:{}?mode=rwc", folder.path("shop.db").display());
    holds_to_the_import(&folder, &file);
    if let Some(database) = Postgres::create() {
        holds_to_the_import(&folder, &database.url());
    }
}

#[test]
fn postgresql_shows_that_a_name_passed_to_a_new_column() {
    let Some(database) = Postgres::create() else {
        return;
    };
    let (folder, url) = (Folder::with(&[]), database.url());
    execute(&url, PEOPLE);
    let imported = folder.run(&format!("import {url}")).exits(0).stdout;
    folder.write("people.yaml", imported);
    execute(
        &url,
        "ALTER TABLE people RENAME about TO sidebar; ALTER TABLE people ADD about varchar(150)",
    );
    folder
        .run(&format!("diff people.yaml {url}"))
        .exits(1)
        .prints("`people.about` may have been renamed: `people.sidebar` stands in its place");
}

#[test]
fn a_server_that_hangs_up_is_named_without_the_password() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    for scheme in ["postgres", "mysql"] {
        let run = Folder::with(&[]).run(&format!(
            "import {scheme}://reader:opensesame@{address}/shop"
        ));
        assert!(
            !run.cannot_tell(&format!(
                "cannot read the database `{scheme}://{address}/shop`"
            ))
            .stderr
            .contains("opensesame")
        );
    }
    // The slash ends the host early, so the user and the start of the password are taken for it.
    let url = format!("postgres://{address}/opensesame@{address}/shop");
    let run = Folder::with(&[]).run(&format!("import {url}"));
    let run = run.cannot_tell(&format!("`postgres://…@{address}/shop`"));
    assert!(!run.stderr.contains("opensesame"));
}

#[test]
fn a_live_view_is_held_to_its_query_and_its_unique_index() {
    let Some(database) = Postgres::create() else {
        return;
    };
    let (folder, url) = (Folder::with(&[]), database.url());
    let ddl = "CREATE TABLE o (id int, cid int, code varchar(9), net numeric, del date);
        CREATE VIEW v AS SELECT id, cid, upper(code) || ';' AS code, id * net AS worth FROM o
            WHERE del IS NULL AND code IN ('a', 'b');
        CREATE MATERIALIZED VIEW m AS SELECT cid, count(*) AS n FROM o GROUP BY 1;
        CREATE UNIQUE INDEX u ON m (cid);";
    execute(&url, ddl);
    let imported = folder.run(&format!("import {url}")).exits(0).stdout;
    folder.write("shop.yaml", imported);
    let swap = "CREATE OR REPLACE VIEW v AS
        SELECT cid AS id, id AS cid, upper(code) || ';' AS code, id * net AS worth FROM o;";
    let rules = [
        "unique-removed",
        "view-column-changed",
        "view-query-changed",
    ];
    let mut history = ddl.to_owned();
    for (step, count) in [("ANALYZE o;", 0), ("DROP INDEX u;", 1), (swap, 3)] {
        execute(&url, step);
        history.push_str(step);
        folder.write("shop.sql", &history);
        for source in [url.as_str(), "shop.sql"] {
            let run = folder.run(&format!("diff shop.yaml {source} --format json"));
            let said = run.exits((count > 0).into()).stdout;
            let found = Vec::from_iter(rules.into_iter().filter(|rule| said.contains(rule)));
            assert_eq!(found, rules[..count], "{step} {source}");
        }
    }
}
