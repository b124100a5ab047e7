//! One data set with planted faults gives the same counts from every source.
//! `scripts/lib/conformance.sh` holds the other platforms against the same fixtures.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field, Schema, TimeUnit};
use datafusion::arrow::json::ReaderBuilder;
use datafusion::parquet::arrow::ArrowWriter;
use serde_json::{Map, Value};

use crate::support::{Folder, check, findings, named, options, postgres, samples};

pub const ORDERS: &str = include_str!("fixtures/orders.jsonl");
pub const CUSTOMERS: &str = include_str!("fixtures/customers.jsonl");

const TABLES: &str = r#"
    CREATE TABLE "Order Lines" (
        shop integer, "order" text, "Customer ""No""" bigint, status varchar(20), total numeric(10, 3),
        code text, gift boolean, day date, placed_at timestamptz, address jsonb, items json
    );
    CREATE TABLE customers (id integer, email text);"#;

pub fn shop() -> contract::Contract {
    contract::read(include_bytes!("fixtures/shop.odcs.yaml"))
        .unwrap()
        .contract
}

fn records(lines: &str) -> Vec<Map<String, Value>> {
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn row(record: &Map<String, Value>, quote: &str, null: &str) -> String {
    let quoted = |text: &str| format!("{quote}{}{quote}", text.replace(quote, &quote.repeat(2)));
    let cell = |value: &Value| match value {
        Value::Null => null.to_owned(),
        Value::String(text) => quoted(text),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        nested => quoted(&nested.to_string()),
    };
    record.values().map(cell).collect::<Vec<_>>().join(",")
}

pub fn csv(lines: &str) -> String {
    let records = records(lines);
    let header = records[0]
        .keys()
        .map(|key| (key.clone(), key.as_str().into()))
        .collect();
    [header]
        .iter()
        .chain(&records)
        .map(|record| row(record, "\"", "") + "\n")
        .collect()
}

fn sql() -> String {
    let inserts = [("Order Lines", ORDERS), ("customers", CUSTOMERS)].map(|(table, lines)| {
        let rows: Vec<_> = records(lines)
            .iter()
            .map(|record| row(record, "'", "NULL"))
            .collect();
        format!("INSERT INTO \"{table}\" VALUES ({});", rows.join("), ("))
    });
    TABLES.to_owned() + &inserts.concat()
}

pub fn parquet(lines: &str, fields: Vec<(&str, DataType)>) -> Vec<u8> {
    let schema = Arc::new(Schema::new(nullable(fields)));
    let mut writer = ArrowWriter::try_new(Vec::new(), schema.clone(), None).unwrap();
    for batch in ReaderBuilder::new(schema).build(lines.as_bytes()).unwrap() {
        writer.write(&batch.unwrap()).unwrap();
    }
    writer.into_inner().unwrap()
}

fn nullable(fields: Vec<(&str, DataType)>) -> Vec<Field> {
    fields
        .into_iter()
        .map(|(name, kind)| Field::new(name, kind, true))
        .collect()
}

pub fn orders_as_parquet() -> Vec<u8> {
    use DataType::*;
    let record = |fields| Struct(nullable(fields).into());
    let fields = vec![
        ("shop", Int32),
        ("order", Utf8),
        ("Customer \"No\"", Int64),
        ("status", Utf8),
        ("total", Decimal128(10, 3)),
        ("code", Utf8),
        ("gift", Boolean),
        ("day", Date32),
        (
            "placed_at",
            Timestamp(TimeUnit::Millisecond, Some("+02:00".into())),
        ),
        ("address", record(vec![("zip", Utf8), ("since", Utf8)])),
        (
            "items",
            DataType::new_list(record(vec![("count", Int64)]), true),
        ),
    ];
    parquet(ORDERS, fields)
}

#[track_caller]
pub fn assert_planted_faults(source: &str, options: &checks::Options) {
    let outcome = check(&shop(), source, options).unwrap();
    let expected: Vec<_> = include_str!("fixtures/expected.txt").lines().collect();
    let blocked = outcome
        .checks
        .iter()
        .filter(|check| check.passed().is_none());
    let why: Vec<_> = blocked.map(|check| &check.message).collect();
    assert_eq!(findings(&outcome), expected, "{why:#?}");
    assert_eq!(
        (outcome.passed(), outcome.rows, outcome.completeness),
        (Some(false), 14, Some(90.0))
    );
    // The row dated 2099 does not make the data fresh.
    assert_eq!(
        outcome.data_updated_at.unwrap().to_string(),
        "2026-03-04T08:00:00Z"
    );
    assert_eq!(
        named(&outcome, "orders.total: large").message,
        "the result is 2; must be 0"
    );
    for (name, expected) in [
        (
            "orders.status: allowed values",
            &[
                "shop=1 order=\"a \" status=\"open \"",
                "shop=1 order=A status=Open",
            ][..],
        ),
        ("orders: primary key unique", &["shop=2 order=a times=3"]),
        (
            "orders.items[].count: minimum",
            &["items[].count=-1", "items[].count=0"],
        ),
        (
            "orders.customer: refers to customers.id",
            &[
                "shop=2 order=a customer=9",
                "shop=2 order=a customer=9",
                "shop=3 order=d customer=5",
            ],
        ),
        ("customers.email: format", &["id=4 email=***"]),
        ("customers.email: unique", &["email=*** times=2"]),
    ] {
        assert_eq!(samples(&outcome, name), expected, "{name}");
    }
}

#[test]
fn in_json_lines() {
    let folder = Folder::new();
    folder.write("orders.jsonl", ORDERS);
    folder.write("customers.jsonl", CUSTOMERS);
    assert_planted_faults(&folder.source(""), &options());
}

#[test]
fn in_csv() {
    let folder = Folder::new();
    folder.write("order lines.csv", csv(ORDERS));
    folder.write("customers.csv", csv(CUSTOMERS));
    assert_planted_faults(&folder.source("*.csv"), &options());
}

#[test]
fn in_parquet() {
    let folder = Folder::new();
    folder.write("orders/part-0.parquet", orders_as_parquet());
    let fields = vec![("id", DataType::Int16), ("email", DataType::Utf8)];
    folder.write("customers/part-0.parquet", parquet(CUSTOMERS, fields));
    assert_planted_faults(&folder.source("{object}/*.parquet"), &options());
}

#[test]
fn in_sqlite() {
    let folder = Folder::new();
    let sql = sql().replace("email text", "email text COLLATE NOCASE");
    assert_planted_faults(&folder.sqlite(&sql), &options());
}

#[test]
fn in_postgresql() {
    if let Some((_database, source)) = postgres(&sql()) {
        assert_planted_faults(&source, &options());
    }
}

const ODD: &str = include_str!("fixtures/select.jsonl");
const ODD_TABLE: &str = r#"CREATE TABLE "select" (
    t integer, "a""b`c'd\e" text, "größe" text, note text, ratio real, local timestamp,
    stamp jsonb, scores jsonb, doc jsonb);"#;

#[test]
fn awkward_names_and_texts_count_alike() {
    let contract = contract::read(include_bytes!("fixtures/odd.odcs.yaml")).unwrap();
    let rows = Vec::from_iter(records(ODD).iter().map(|own| row(own, "'", "NULL")));
    let sql = format!(
        "{ODD_TABLE} INSERT INTO \"select\" VALUES ({})",
        rows.join("), (")
    );
    let (folder, database) = (Folder::new(), postgres(&sql));
    let files = [folder.write("select.jsonl", ODD), folder.sqlite(&sql)];
    let expected = Vec::from_iter(include_str!("fixtures/odd.txt").lines());
    for source in files.iter().chain(database.iter().map(|(_, url)| url)) {
        let outcome = check(&contract.contract, source, &options()).unwrap();
        assert_eq!(findings(&outcome), expected, "{source}");
    }
}

#[test]
fn nan_padding_and_a_boolean_key_count_alike() {
    let contract = contract::read(include_bytes!("fixtures/edges.odcs.yaml")).unwrap();
    let lines = r#"{"ratio":"NaN","code":"a","flag":true} {"ratio":5,"code":"abc","flag":true}
        {"ratio":null,"code":"abc","flag":true} {"ratio":0,"code":"abc","flag":false}"#;
    let fields = vec![
        ("ratio", DataType::Float64),
        ("code", DataType::Utf8),
        ("flag", DataType::Boolean),
    ];
    let database = postgres(
        "CREATE TABLE edges (ratio float8, code char(3), flag boolean); INSERT INTO edges
        VALUES ('NaN', 'a', true), (5, 'abc', true), (NULL, 'abc', true), (0, 'abc', false)",
    );
    let folder = Folder::new();
    let file = [folder.write("edges.parquet", parquet(lines, fields))];
    let expected = Vec::from_iter(include_str!("fixtures/edges.txt").lines());
    for source in file.iter().chain(database.iter().map(|(_, url)| url)) {
        let outcome = check(&contract.contract, source, &options()).unwrap();
        assert_eq!(findings(&outcome), expected, "{source}");
    }
}
