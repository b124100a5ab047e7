//! Foreign keys that lead to another contract's table.

use checks::Verdict;

use crate::support::*;

const TRIPS: &str = "schema: [{name: trips, properties: [
  {name: van, logicalType: integer, relationships: [{to: vans.id}]},
  {name: depot, logicalType: integer, relationships: [{to: depots.id}]}]}]";
const TABLES: &str = "CREATE TABLE vans (id int); INSERT INTO vans VALUES (1), (2);
CREATE TABLE trips (van int, depot int); INSERT INTO trips VALUES (1, 5), (3, 5), (NULL, 5);";

#[test]
fn they_run_where_the_other_table_is_reached() {
    let folder = Folder::new();
    folder.write("vans.csv", "id\n1\n2\n");
    folder.write("trips.csv", "van,depot\n1,5\n3,5\n,5\n");
    let (_database, server) = postgres(TABLES).unzip();
    let mut sources = vec![folder.sqlite(TABLES), folder.source("{object}.csv")];
    sources.extend(server);
    for source in sources {
        let outcome = check(&contract(TRIPS), &source, &options()).unwrap();
        let van = named(&outcome, "trips.van: refers to vans.id");
        assert_eq!((van.passed(), van.failed_rows), (Some(false), Some(1)));
        let depot = named(&outcome, "trips.depot: refers to depots.id");
        assert!(matches!(depot.verdict, Verdict::Skipped));
        assert!(outcome.checks.iter().all(|check| check.object == "trips"));
        assert_eq!(outcome.objects.len(), 1);
    }
}

#[test]
fn the_target_may_be_stored_under_another_name() {
    let folder = Folder::new();
    let source = folder.sqlite(&format!(
        "{TABLES} CREATE TABLE all_vans AS SELECT van AS id FROM trips"
    ));
    let elsewhere = "vans.id, customProperties: [{property: targetTable, value: main.all_vans}]";
    for (text, orphans) in [
        (TRIPS.replace("vans.id", elsewhere), 0),
        (TRIPS.to_owned(), 1),
    ] {
        let outcome = check(&contract(&text), &source, &options()).unwrap();
        let van = named(&outcome, "trips.van: refers to vans.id");
        assert_eq!(van.failed_rows, Some(orphans));
    }
}
