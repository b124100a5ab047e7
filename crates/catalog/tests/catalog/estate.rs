//! A contract with several tables and servers, and short ways to report on it.

use std::time::Duration;

use api::{HealthState, NewRun, Receipt, ResultOptions};
use catalog::health::{Coverage, HealthReport};
use serde_json::{Value, json};
use testing::HOUR;

use crate::health::{PASSES, health, run};
use crate::support::*;

pub const MINUTE: Duration = Duration::from_secs(60);
pub const FRESH: &str = "slaProperties: [{property: latency, value: 2, unit: h}]\n";
pub const EU_AND_US: &str = "servers:
  - {server: eu, type: postgres, host: eu.example.com, database: shop, environment: prod}
  - {server: us, type: postgres, host: us.example.com, database: shop, environment: prod}\n";

/// The contract `orders`, whose tables each have `total`, `note` and `at`.
pub fn estate(version: &str, tables: &[&str], more: &str) -> String {
    let table = |name: &&str| {
        format!(
            "  - name: {name}\n    properties: [{{name: total, logicalType: number}}, \
             {{name: note, logicalType: string}}, {{name: at, logicalType: timestamp}}]\n"
        )
    };
    let tables = String::from_iter(tables.iter().map(table));
    format!(
        "apiVersion: v3.1.0\nkind: DataContract\nid: orders\nversion: {version}\nstatus: active\nschema:\n{tables}{more}"
    )
}

/// A passing run that found data of this age.
pub fn aged(shop: &Shop, hours: u32) -> NewRun {
    NewRun {
        data_updated_at: Some(shop.clock.now() - hours * HOUR - MINUTE),
        ..run(shop, PASSES)
    }
}

pub fn on(server: &str, run: NewRun) -> NewRun {
    let server = Some(server.to_owned());
    NewRun { server, ..run }
}

pub fn of(object: &str, run: NewRun) -> NewRun {
    let object = Some(object.to_owned());
    NewRun { object, ..run }
}

pub fn by(source: &str, run: NewRun) -> NewRun {
    let source = Some(source.to_owned());
    NewRun { source, ..run }
}

pub async fn details(shop: &Shop) -> HealthReport {
    let report = shop.catalog.health().report(&admin(), "orders", 1).await;
    report.unwrap()
}

/// Such as `orders eu stale`.
pub async fn rows(shop: &Shop) -> Vec<String> {
    let subjects = details(shop).await.subjects.into_iter();
    let row = |subject: catalog::health::Subject| {
        let state = match subject.coverage {
            Coverage::Required | Coverage::Reported => subject.state.as_str(),
            other => other.as_str(),
        };
        let words = [
            subject.object.clone(),
            subject.place_name(),
            Some(state.to_owned()),
        ];
        Vec::from_iter(words.into_iter().flatten()).join(" ")
    };
    subjects
        .filter(|subject| subject.object.is_some())
        .map(row)
        .collect()
}

/// An OpenLineage event about data of this age, with one assertion.
pub fn event(shop: &Shop, namespace: &str, name: &str, hours: u32, success: bool) -> Value {
    let facets = json!({
        "dataQualityAssertions": {"assertions": [{"assertion": "not_null", "column": "total", "success": success}]},
        "dataQualityMetrics": {"lastUpdated": shop.clock.now() - hours * HOUR},
    });
    json!({"eventTime": shop.clock.now(), "inputs": [{"namespace": namespace, "name": name, "inputFacets": facets}]})
}

/// One of dbt's files of results, with the manifest of a project whose `table` is in `database`.
pub fn dbt(shop: &Shop, kind: &str, database: &str, table: &str, result: Value) -> (Value, Value) {
    let metadata = |kind| {
        let version = format!("https://schemas.getdbt.com/dbt/{kind}/v6.json");
        json!({"dbt_schema_version": version, "generated_at": shop.clock.now(), "adapter_type": "postgres"})
    };
    let node = json!({"name": table, "database": database, "schema": "analytics"});
    let test =
        json!({"name": "not_null", "column_name": "total", "attached_node": "model.shop.it"});
    let manifest = json!({
        "metadata": metadata("manifest"),
        "nodes": {"model.shop.it": node, "test.shop.not_null": test},
        "sources": {"source.shop.raw.it": node},
    });
    (
        json!({"metadata": metadata(kind), "results": [result]}),
        manifest,
    )
}

pub async fn receipt(
    shop: &Shop,
    (file, manifest): (Value, Value),
    options: &ResultOptions,
) -> Receipt {
    let manifest = || Some(manifest.to_string().into_bytes());
    let results = formats::results::read(file.to_string().as_bytes(), manifest).unwrap();
    let receipt = shop
        .catalog
        .health()
        .report_results(shop.owner(), &results, options);
    let receipt = receipt.await.unwrap();
    shop.wait(MINUTE).await;
    receipt
}

/// Sends a tool's file, lets a minute pass and returns the health.
pub async fn send(shop: &Shop, file: Value) -> HealthState {
    send_dbt(shop, (file, Value::Null)).await
}

pub async fn send_dbt(shop: &Shop, files: (Value, Value)) -> HealthState {
    receipt(shop, files, &ResultOptions::default()).await;
    health(shop).await
}
