//! The fields that are found are those that PostgreSQL records for a view.

use std::collections::BTreeSet;

use queries::Catalog;
use sqlx::{AssertSqlSafe, Connection, PgConnection};

use crate::generated::{Generator, TABLES};
use crate::shop::{outline, sql, survey};

const QUERIES: usize = 400;

/// A table of which the view has no column is `t0[]`.
const DEPENDENCIES: &str = "
    SELECT DISTINCT c.relname || coalesce('.' || a.attname, '[]')
    FROM pg_rewrite r
    JOIN pg_depend d ON d.objid = r.oid AND d.classid = 'pg_rewrite'::regclass
    JOIN pg_class c ON c.oid = d.refobjid AND d.refclassid = 'pg_class'::regclass AND c.relkind = 'r'
    LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = d.refobjsubid
    WHERE r.ev_class = 'v'::regclass";

fn found(catalog: &Catalog, query: &str) -> BTreeSet<String> {
    let report = survey(catalog, &[sql(&format!("postgres: {query}"))]);
    assert_eq!(report.remarks.unread, [], "{query}");
    let reads = report.discoveries[0]
        .readers
        .iter()
        .flat_map(|reader| &reader.reads);
    reads
        .flat_map(|read| &read.fields)
        .map(|field| field.path.clone())
        .collect()
}

async fn execute(db: &mut PgConnection, statement: String) -> Result<(), sqlx::Error> {
    sqlx::raw_sql(AssertSqlSafe(statement))
        .execute(db)
        .await
        .map(drop)
}

#[tokio::test]
async fn generated_queries_read_what_pg_depend_lists() {
    let Ok(url) = std::env::var("COUNTERSIGN_TEST_POSTGRES_URL") else {
        let why = "COUNTERSIGN_TEST_POSTGRES_URL is not set; scripts/test sets it";
        assert!(std::env::var_os("COUNTERSIGN_NO_SKIPS").is_none(), "{why}");
        return eprintln!("SKIPPED: {why}");
    };
    let mut db = PgConnection::connect(&url).await.unwrap();
    let mut outlines = Vec::new();
    for (table, columns) in TABLES {
        let create = format!(
            "CREATE TEMPORARY TABLE {table} ({} int)",
            columns.join(" int, ")
        );
        execute(&mut db, create).await.unwrap();
        let fields = columns.join("}, {name: ");
        outlines.push(outline(
            table,
            &format!("schema: [{{name: {table}, properties: [{{name: {fields}}}]}}]"),
        ));
    }
    let catalog = Catalog::new(outlines, []);

    let mut generator = Generator::new(19);
    let mut compared = 0;
    for _ in 0..QUERIES {
        let query = generator.next_query();
        // A few break a rule of SQL, such as an aggregate of a column from further out.
        if execute(&mut db, format!("CREATE TEMPORARY VIEW v AS {query}"))
            .await
            .is_err()
        {
            continue;
        }
        let listed: Vec<String> = sqlx::query_scalar(DEPENDENCIES)
            .fetch_all(&mut db)
            .await
            .unwrap();
        let has_field = |table: &str| {
            listed
                .iter()
                .any(|path| path.starts_with(&format!("{table}.")))
        };
        let listed = listed
            .iter()
            .filter(|path| !path.strip_suffix("[]").is_some_and(has_field));
        let listed = BTreeSet::from_iter(listed.cloned());
        let stored = sqlx::query_scalar("SELECT pg_get_viewdef('v')");
        let stored: String = stored.fetch_one(&mut db).await.unwrap();
        assert_eq!(found(&catalog, &stored), listed, "{stored}");
        // PostgreSQL spells out each `*`, and so depends on columns that nothing reads.
        if !generator.has_inner_star {
            assert_eq!(found(&catalog, &query), listed, "{query}");
            compared += 1;
        }
        execute(&mut db, "DROP VIEW v".to_owned()).await.unwrap();
    }
    assert!(compared > QUERIES / 2, "only {compared} were compared");
}
