use super::{Office, counts, readers};

fn with_reports() -> Office {
    let office = Office::open();
    office.git("remote add origin https://git.example.com/acme/bi.git");
    (office.folder).write("sql/daily/keys.sql", "-- Keys\rselect id from orders");
    (office.folder).write(
        "sql/sums.SQL",
        "select sum(total) from orders where note = {{ var('x') }}",
    );
    (office.folder).write("sql/other.sql", "select id from carts");
    (office.folder).write("sql/.old/all.sql", "select * from orders");
    office
}

#[test]
fn each_file_is_a_reader_until_it_is_gone() {
    let office = with_reports();
    let before = office.last_event();
    let planned = office.discover("marketing", "sql --dry-run").exits(0);
    assert_eq!(
        readers(&planned),
        ["daily/keys.sql: id", "sums.SQL: note total"]
    );
    assert_eq!(counts(&planned), [3, 0]);
    assert_eq!(office.last_event(), before);
    office.gate_without_id().exits(0);

    (office.run_as("marketing", "discover sql").exits(0))
        .prints("git.example.com/acme/bi/sql: 2 readers of 1 contract in 3 statements\n")
        .prints("  daily/keys.sql (marketing) reads orders: orders.id\n");
    office.gate_without_id().exits(1).prints("marketing");

    std::fs::remove_dir_all(office.folder.path("sql/daily")).unwrap();
    office
        .run_as("marketing", "discover ./sql/")
        .exits(0)
        .prints("1 reader ended");
    office.gate_without_id().exits(0);
}

#[test]
fn no_reader_is_ended_by_a_part_of_its_folder_or_by_another_repository() {
    let office = with_reports();
    office.discover("marketing", "sql").exits(0);
    let one = office.discover("marketing", "sql/sums.SQL").exits(0);
    assert_eq!(readers(&one), ["sums.SQL: note total"]);

    office
        .folder
        .write("sql/daily/keys.sql", b"select id -- f\xfcr\nfrom orders");
    let broken = office
        .discover("marketing", "sql")
        .exits(2)
        .tells("keys.sql")
        .tells("--encoding");
    assert_eq!(readers(&broken), ["sums.SQL: note total"]);

    std::fs::remove_dir_all(office.folder.path("sql/daily")).unwrap();
    office.git("remote set-url origin https://git.example.com/acme/ads.git");
    office.discover("marketing", "sql").exits(0);

    office.git("remote set-url origin git@git.example.com:acme/bi.git");
    std::fs::remove_dir_all(office.folder.path("sql")).unwrap();
    office
        .discover("marketing", "sql")
        .cannot_tell("no such file");
    office.folder.write("sql/README.md", "");
    office
        .discover("marketing", "sql")
        .cannot_tell("there is no SQL");
    office.gate_without_id().exits(1).prints("marketing");
}

#[test]
fn codeowners_come_before_the_flag() {
    let office = with_reports();
    office
        .folder
        .write("sql/weekly/a b.sql", "select id from orders");
    office
        .folder
        .write("sql/weekly/deep/c.sql", "select id from orders");
    let owners = "# Reports\n*.SQL @acme/fraud\n/sql/daily/ @somebody @acme/marketing # both\nsql/weekly/* @acme/privacy\n";
    office.folder.write(".github/CODEOWNERS", owners);
    (office
        .run_as("platform", "discover sql --team finance")
        .exits(0))
    .prints("daily/keys.sql (marketing)")
    .prints("sums.SQL (fraud)")
    .prints("weekly/a b.sql (privacy)")
    .prints("weekly/deep/c.sql (finance)");
    office
        .run_as("fraud", "discover sql --team finance")
        .exits(1);
}

#[test]
fn a_failing_source_or_statement_stops_no_other() {
    let office = with_reports();
    (office.folder).write("sql/odd.sql", "select 1;\nselect id frum orders where ) (;");
    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let run = office.discover(
        "marketing",
        &format!("postgres://ci:hunter2@{closed}/shop gone.log sql"),
    );
    let run = (run.exits(2).tells("cannot read the database"))
        .tells("cannot read `gone.log`")
        .tells("sql/odd.sql, line 2");
    assert_eq!(counts(&run), [5, 1]);
    assert!(readers(&run).contains(&"daily/keys.sql: id".to_owned()));
    assert!(!run.stderr.contains("hunter2"));
}

#[test]
fn the_project_file_gives_the_sources_and_the_flags() {
    let office = with_reports();
    office
        .run_as("platform", "discover")
        .cannot_tell("no SOURCE is given");
    let project =
        "[discover]\nsources = [\"reports\"]\nteam = \"fraud\"\n[connections]\nreports = \"sql\"\n";
    office.folder.write("countersign.toml", project);
    let mut command = office.command("discover");
    office.sign(
        command.current_dir(office.folder.path("contracts")),
        "platform",
    );
    crate::support::Run::of(command, "")
        .exits(0)
        .prints("daily/keys.sql (fraud)");
    (office
        .run_as("platform", "discover reports --team finance --dry-run")
        .exits(0))
    .prints("daily/keys.sql (");
    office
        .folder
        .write("countersign.toml", "[discover]\nsource = \"sql\"\n");
    office
        .run_as("platform", "discover")
        .cannot_tell("unknown field `source`");
}

#[test]
fn a_repository_may_hold_sql_lookml_and_a_dbt_project() {
    let office = with_reports();
    for (path, text) in [
        ("dbt/dbt_project.yml", "name: marts\n"),
        (
            "dbt/models/sources.yml",
            "sources: [{name: shop, tables: [{name: orders}]}]\n",
        ),
        (
            "dbt/models/notes.sql",
            "select note from {{ source('shop', 'orders') }}",
        ),
        ("dbt/target/compiled/notes.sql", "select * from orders"),
        (
            "looker/orders.view.lkml",
            "view: sales {\n sql_table_name: orders ;;\n dimension: gross { sql: ${TABLE}.total ;; }\n}",
        ),
    ] {
        office.folder.write(path, text);
    }
    let run = office.discover("marketing", ".").exits(0);
    let found = readers(&run);
    assert_eq!(found.len(), 4, "{found:?}");
    assert!(
        found.contains(&"sql/daily/keys.sql: id".to_owned()),
        "{found:?}"
    );
    assert!(
        found.iter().any(|own| own.ends_with("notes: note")),
        "{found:?}"
    );
    assert!(
        found.iter().any(|own| own.ends_with(": total")),
        "{found:?}"
    );
    assert_eq!(run.json()["sources"][0]["name"], "marts");
}

#[test]
#[cfg(unix)]
fn a_linked_folder_is_read_once_and_a_writer_is_named() {
    let office = Office::open();
    for (path, text) in [
        (
            "shared/a.sqlx",
            "config {type: 'view'}\nselect id from ${ref('orders')}",
        ),
        (
            "sql/own/b.sql",
            "select total from orders; update orders set note = 1",
        ),
        (
            "sql/own/c.sql",
            "create table orders as select 1 as id; select id from orders",
        ),
    ] {
        office.folder.write(path, text);
    }
    for (link, to) in [
        ("sql/linked", "../shared"),
        ("shared/again", "."),
        ("sql/up", ".."),
        ("sql/twin", "own"),
    ] {
        std::os::unix::fs::symlink(to, office.folder.path(link)).unwrap();
    }
    let run = office
        .discover("marketing", "sql --database sqlite")
        .exits(0);
    assert_eq!(readers(&run), ["linked/a.sqlx: id", "own/b.sql: total"]);
    run.tells("writers, and so no readers: own/c.sql");
}
