use api::{Discovery, SourceKind};
use queries::{Setting, lookml};

use crate::{files, reads, survey};

const VIEWS: &str = r#"
# A comment: with { signs
view: base {
  extension: required
  dimension: id { primary_key: yes }
  dimension: price { sql: ${TABLE}.fee_eur ;; }
}
view: rides {
  extends: [base]
  sql_table_name: @{SCHEMA}.trips ;;
  dimension: price { label: "A \"price\" # 1" sql: ${TABLE}."fee" -- in cents ;; html: <b>{{ value }}</b> ;; }
  measure: km { type: count filters: [id: ">0"] }
  measure: total { type: sum sql: ${price} ;; }
}
view: drivers {
  dimension: label {
    sql: {% if size._parameter_value == 'long' %} ${TABLE}.name {% elsif x._in_query %} 1 {% else %} 2 {% endif %} ;;
  }
}
view: +drivers { dimension: label { hidden: yes } dimension: place { case: { when: { sql: city = 'a' ;; label: "A" } } } }
view: far {
  derived_table: {
    sql: select km from ${rides.SQL_TABLE_NAME} where {% condition day %} id {% endcondition %} ;;
  }
  dimension: km {}
}
view: farther { derived_table: { sql: select * from ${far.SQL_TABLE_NAME} ;; } dimension: km {} }
view: capped { sql_table_name: trips ;; parameter: cap { type: number } dimension: km { sql: least(km, {% parameter cap %}) ;; } }
view: chosen { sql_table_name: trips ;; parameter: column { type: unquoted } dimension: any { sql: ${TABLE}.{% parameter column %} ;; } }
view: imported { extends: [elsewhere] sql_table_name: fleet.drivers ;; }
"#;

const MODEL: &str = r#"
include: "/*.view.lkml"
constant: SCHEMA { value: "fleet" }
explore: rides {
  sql_always_where: ${total} > 0 ;;
  join: chauffeur { from: drivers sql_on: rides.driver_id = chauffeur.id ;; }
}
"#;

fn read(texts: &[(&str, &str)]) -> Discovery {
    survey(|survey| {
        let source = survey.source(SourceKind::Files, "looker");
        let is_complete = lookml::read(survey, source, &files(texts), &Setting::default());
        survey.set_complete(source, is_complete);
    })
}

#[test]
fn views_and_explores_read_the_columns_that_they_name() {
    let found = read(&[("all.view.lkml", VIEWS), ("fleet.model.lkml", MODEL)]);
    for (key, expected) in [
        ("view base", ""),
        ("view rides", "trips.fee, trips.id"),
        ("view drivers", "drivers.city, drivers.name"),
        ("view far", "trips.id, trips.km"),
        ("view farther", "trips.id, trips.km"),
        ("view capped", "trips.km"),
        ("view chosen", "trips (dynamic)"),
        ("view imported", "drivers (unstated)"),
        ("explore rides", "drivers.id, trips.driver_id, trips.fee"),
    ] {
        assert_eq!(reads(&found, key), expected, "{key}");
    }
    assert_eq!((found.complete, found.unread), (true, 1));
}

#[test]
fn two_views_of_one_name_are_two_readers() {
    let view = |field| format!("view: trips {{ dimension: {field} {{}} }}");
    let found = read(&[
        ("a/trips.lkml", &view("km")),
        ("b/trips.lkml", &view("fee")),
    ]);
    assert_eq!(reads(&found, "view trips in a/trips.lkml"), "trips.km");
    assert_eq!(reads(&found, "view trips in b/trips.lkml"), "trips.fee");
}

#[test]
fn a_broken_file_or_a_circle_stops_nothing() {
    let circle =
        "view: trips { extends: [trips] dimension: km {} dimension: a { sql: ${a} + ${a} ;; } }
        explore: trips { sql_always_where: ${a} ;; }";
    let deep = "a: {".repeat(10_000);
    for broken in [
        "view: a {",
        "view: a { sql_table_name: b }",
        "view: \"a",
        "}",
        "a: [:]",
        &deep,
    ] {
        let found = read(&[("broken.lkml", broken), ("trips.lkml", circle)]);
        assert!(!found.complete, "{broken:.40}");
        assert_eq!(reads(&found, "view trips"), "trips.km");
    }
}

#[test]
fn a_datagroup_reads_and_a_dashboard_is_no_fault() {
    let model = "datagroup: daily { sql_trigger: select max(id) from trips ;; }";
    let found = read(&[
        ("fleet.model.lkml", model),
        (
            "rides.dashboard.lookml",
            "- dashboard: rides\n  title: Rides",
        ),
    ]);
    assert_eq!(reads(&found, "datagroup daily"), "trips.id");
    assert_eq!((found.complete, found.unread), (true, 0));
}
