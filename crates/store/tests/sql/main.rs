//! Every statement in the workspace is valid on both databases, and uses an index.
//!
//! The statements are read out of the source, so those that no other test runs count too.

mod evaluate;
mod postgres;
mod scans;
mod source;
mod sqlite;
mod statements;
#[path = "../../src/tables.rs"]
mod tables;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use evaluate::UNKNOWN;
use postgres::Postgres;
use scans::AllowedScans;
use source::Source;
use sqlite::Sqlite;
use statements::Statement;

/// The tables that a statement scans, or why the database refuses it.
type Plan = Result<BTreeSet<String>, Box<dyn std::error::Error>>;

#[tokio::test]
async fn every_statement_is_valid_on_both_databases_and_scans_no_table_that_grows() {
    let statements = statements::all(&workspace());
    assert!(
        statements.len() > 500,
        "only {} were found",
        statements.len()
    );
    let mut allowed = AllowedScans::read();
    let mut faults = faults("workspace", &statements, &mut allowed).await;
    let unused = allowed.unused();
    faults.extend(unused.map(|rule| format!("no statement needs this in scans.txt: {rule}")));
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[tokio::test]
async fn no_statement_can_miss_a_deferred_row() {
    let (source, mut sqlite) = (workspace(), Sqlite::migrated().await);
    for statement in statements::all(&source) {
        let named = tables::named_in(&statement.text).into_iter();
        let named = &BTreeSet::from_iter(named.map(str::to_lowercase)) & &sqlite.tables;
        if let Some(used) = sqlite.tables_used(&statement.text) {
            assert_eq!(named, used, "{statement}");
        }
    }

    let deferred = statements::deferred_tables(&source);
    assert!(deferred.len() > 1 && deferred.is_subset(&sqlite.tables));
    let referred_to = sqlite.names(
        "SELECT k.\"table\" FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
         WHERE t.type = 'table'",
    );
    assert_eq!(&deferred & &referred_to, BTreeSet::new());
    let indirect = sqlite.names("SELECT name FROM sqlite_schema WHERE type IN ('view', 'trigger')");
    assert_eq!(indirect, BTreeSet::new());
}

#[tokio::test]
async fn a_faulty_statement_is_reported_with_its_place() {
    let code = r#"
        fn sound() { sql!("SELECT title FROM contracts WHERE id = $1", id); }
        fn typo() { sql!("SELECT titel FROM contracts WHERE id = $1", id); }
        fn no_index() { sql!("SELECT id FROM runs r WHERE r.error = $1", error); }
        fn no_value() { sql!("SELECT title FROM contracts WHERE id = $1"); }
        fn built(column: &str) { sql!(format!("SELECT {column} FROM {TABLE} WHERE id = 'a'")); }
        fn filtered() { sql!("SELECT id FROM runs WHERE id > 0 [filters]").filter("error = ?", e); }
        fn untold() { sql!(format!("SELECT id FROM {}", read_line())); }
        fn callers() { built("title"); built(if is_odd { "ownr" } else { "owner" }); }
        const TABLE: &str = "contracts";"#;
    let statements = statements::all(&Source::of([("a.rs".into(), code.to_owned())]));
    let found = faults("faulty", &statements, &mut AllowedScans::default()).await;
    let mut expected = vec![
        (3, "SQLite refuses it"),
        (3, "PostgreSQL refuses it"),
        (4, "SQLite scans `runs`"),
        (4, "PostgreSQL scans `runs`"),
        (5, "a parameter has no value"),
        (6, "SQLite refuses it"),
        (6, "PostgreSQL refuses it"),
        (7, "SQLite scans `runs`"),
        (8, "the source does not tell"),
    ];
    if std::env::var_os("COUNTERSIGN_TEST_POSTGRES_URL").is_none() {
        expected.retain(|(_, fault)| !fault.starts_with("PostgreSQL"));
    }
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (found, (line, fault)) in found.iter().zip(expected) {
        let is_expected = found.starts_with(&format!("a.rs:{line}: ")) && found.contains(fault);
        assert!(is_expected, "{found}");
    }
}

async fn faults(
    test: &str,
    statements: &BTreeSet<Statement>,
    allowed: &mut AllowedScans,
) -> Vec<String> {
    let (sqlite, mut postgres) = (Sqlite::migrated().await, Postgres::migrated(test).await);
    let mut faults = Vec::new();
    for statement in statements {
        let mut report = |fault: &str| faults.push(format!("{statement}\n    {fault}"));
        if statement.text.contains(UNKNOWN) {
            report("the source does not tell its text; build it from constants and `format!`");
            continue;
        }
        if statement.lacks_value {
            report("a parameter has no value");
        }
        let mut plans = vec![("SQLite", sqlite.plan(statement))];
        if let Some(postgres) = &mut postgres {
            plans.push(("PostgreSQL", postgres.plan(statement).await));
        }
        for (database, plan) in plans {
            match plan {
                Err(cause) => report(&format!("{database} refuses it: {cause}")),
                Ok(scans) => {
                    for table in scans.iter().filter(|one| !allowed.allows(one, statement)) {
                        report(&format!(
                            "{database} scans `{table}`; add an index, or see scans.txt"
                        ));
                    }
                }
            }
        }
    }
    if let Some(postgres) = postgres {
        postgres.remove().await;
    }
    faults
}

/// The source of this crate, and of each that depends on it.
fn workspace() -> Source {
    let own = Path::new(env!("CARGO_MANIFEST_DIR"));
    let root = own.ancestors().nth(2).unwrap();
    let uses_store = |package: &PathBuf| {
        let manifest = std::fs::read_to_string(package.join("Cargo.toml")).unwrap_or_default();
        let mut keys = manifest
            .lines()
            .filter_map(|line| line.split(['.', ' ']).next());
        package == own || keys.any(|key| key == "store")
    };
    let packages = entries(root).chain(entries(&root.join("crates")));
    let mut paths = Vec::from_iter(
        packages
            .filter(uses_store)
            .map(|package| package.join("src")),
    );
    let mut files = Vec::new();
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(entries(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            files.push((path.strip_prefix(root).unwrap().to_owned(), text));
        }
    }
    Source::of(files)
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
}
