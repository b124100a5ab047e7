//! What a source says about its changes counts, and nothing is guessed beside it.

use formats::import::compare;

use super::comparing::changes;
use super::*;

fn as_contract(sql: &str) -> String {
    let mut promised = imported(sql).into_contract();
    promised.id = "shop".into();
    contract::yaml::to_yaml(&contract::odcs::to_value(&promised))
}

/// The verdict between two files of SQL, which the contract imported from the first must share.
#[track_caller]
fn either_way(old: &str, new: &str) -> Vec<String> {
    let between_files = changes(old, new);
    let against = changes(&as_contract(old), new);
    let grave = |all: &[String]| {
        let grave = all.iter().filter(|change| !change.starts_with("safe"));
        grave.cloned().collect::<Vec<_>>()
    };
    assert_eq!(
        grave(&against),
        grave(&between_files),
        "against the contract"
    );
    between_files
}

#[test]
fn what_a_statement_dropped_was_not_renamed() {
    let old = "create table invoices(id int, discount numeric(12,2));\n";
    let altered = format!(
        "{old}alter table invoices drop column discount;
         alter table invoices add column shipping_fee numeric(12,2);"
    );
    assert_eq!(
        either_way(old, &altered),
        [
            "breaking field-removed invoices.discount",
            "safe field-added invoices.shipping_fee"
        ]
    );
    let replaced =
        format!("{old}drop table invoices; create table bills(id int, discount numeric(12,2));");
    assert_eq!(
        either_way(old, &replaced),
        [
            "breaking object-removed invoices",
            "safe object-added bills"
        ]
    );
    let edited = old.replace("discount", "shipping_fee");
    let found = compare(imported(old), imported(&edited), Vec::new()).unwrap();
    assert!(found.changes[0].inferred, "{found:#?}");
}

#[test]
fn a_rename_statement_comes_before_equal_names() {
    let old = "create table t(total int, net int);\n";
    let chain =
        format!("{old}alter table t rename total to gross; alter table t rename net to total;");
    assert_eq!(
        either_way(old, &chain),
        [
            "breaking field-renamed t.total",
            "breaking field-renamed t.net"
        ]
    );
    let later = format!("{chain} alter table t add net int;");
    assert_eq!(either_way(&chain, &later), ["safe field-added t.net"]);
    // A contract that was written afterwards knows no former names.
    let written = "apiVersion: v3.2.0\nkind: DataContract\nid: shop\nschema: [{name: t, properties: [{name: gross}, {name: total}, {name: net}]}]";
    assert_eq!(changes(written, &later), [""; 0]);

    let tables = "create table a(x int); create table b(y int);\n";
    let swap = "alter table a rename to c; alter table b rename to a; alter table c rename to b;";
    assert_eq!(
        changes(tables, &format!("{tables}{swap}")),
        ["breaking object-renamed a", "breaking object-renamed b"]
    );
}

#[test]
fn an_alias_comes_before_equal_names() {
    let record = |fields: [(&str, &str); 2]| {
        let field = |(name, aliases)| {
            format!(r#"{{"name": "{name}", "type": "double", "aliases": [{aliases}]}}"#)
        };
        let fields = fields.map(field).join(", ");
        format!(r#"{{"type": "record", "name": "R", "fields": [{fields}]}}"#)
    };
    let old = record([("total", ""), ("net", "")]);
    let new = record([("gross", r#""total""#), ("total", r#""net""#)]);
    assert_eq!(
        changes(&old, &new),
        [
            "breaking field-renamed R.total",
            "breaking field-renamed R.net"
        ]
    );
    assert_eq!(changes(&new, &new), [""; 0]);
}

#[test]
fn a_type_that_promises_less_is_a_change() {
    let van = |kind: &str| format!("create table van(fee {kind} not null) engine=InnoDB;");
    assert_eq!(
        either_way(&van("decimal(7,2) unsigned"), &van("decimal(7,2)")),
        ["risky size-changed van.fee"]
    );
    assert_eq!(
        either_way(
            "create table vans(extras jsonb);",
            "create table vans(extras json);"
        ),
        ["breaking type-changed vans.extras"]
    );
}

#[test]
fn an_enum_that_becomes_text_loses_its_values() {
    let sql = "create type fuel as enum ('diesel','battery');\ncreate table vans(fuel fuel);";
    let written = |kind: &str| {
        format!(
            "apiVersion: v3.2.0\nkind: DataContract\nid: shop\nschema: [{{name: vans, properties: [{{name: fuel, logicalType: string, physicalType: {kind}, enum: [diesel, battery]}}]}}]"
        )
    };
    let dropped = "breaking allowed-values-dropped vans.fuel".to_owned();
    let text = "create table vans(fuel text);";
    for old in [
        sql.to_owned(),
        as_contract(sql),
        written("fuel"),
        written("enum"),
    ] {
        assert!(changes(&old, text).contains(&dropped), "{old}");
        assert!(!changes(&old, sql).concat().contains("breaking"), "{old}");
    }
    // On text, the list may be kept by checking the data.
    assert_eq!(changes(&written("text"), text), [""; 0]);
}

#[test]
fn a_foreign_key_to_another_contract_counts_like_any_other() {
    let trips = |key: &str| format!("create table trips(van int {key});");
    let with = trips("references vans(id)");
    assert_eq!(either_way(&with, &with), [""; 0]);
    assert_eq!(
        either_way(&with, &trips("")),
        ["breaking relationship-removed trips.van"]
    );
    assert_eq!(
        either_way(&with, &trips("references cars(id)"))[0],
        "breaking relationship-removed trips.van"
    );
}
