//! Delta logs written by hand. Tables that others wrote are in scripts/interop.d/lake.sh.

use checks::Verdict;
use datafusion::arrow::datatypes::DataType;
use serde_json::{Value, json};

use crate::planted::parquet;
use crate::support::*;

struct Log {
    folder: Folder,
    version: u32,
}

impl Log {
    /// `id` is stored as `old`, and `day` is in no file.
    fn new(features: &[&str]) -> Self {
        let features = [&["columnMapping"], features].concat();
        let mut log = Self {
            folder: Folder::new(),
            version: 0,
        };
        let protocol = json!({"protocol": {"minReaderVersion": 3, "minWriterVersion": 7,
            "readerFeatures": features, "writerFeatures": features}});
        log.commit(99, &[protocol, retyped("long", "date")]);
        log
    }

    fn commit(&mut self, hours_ago: i64, actions: &[Value]) {
        let time = options().now.as_millisecond() - hours_ago * 3_600_000;
        let info = json!({"commitInfo": {"timestamp": time}});
        let lines = [&info]
            .into_iter()
            .chain(actions)
            .map(|own| format!("{own}\n"));
        let path = format!("t/_delta_log/{:020}.json", self.version);
        self.folder.write(&path, String::from_iter(lines));
        self.version += 1;
    }

    fn add(&self, path: &str, day: &str, ids: &[i64], is_change: bool) -> Value {
        let rows = String::from_iter(ids.iter().map(|id| format!("{{\"old\":{id}}}\n")));
        let bytes = parquet(&rows, vec![("old", DataType::Int64)]);
        self.folder.write(&format!("t/{path}"), &bytes);
        json!({"add": {"path": path, "size": bytes.len(), "partitionValues": {"day": day},
            "modificationTime": 0, "dataChange": is_change}})
    }

    fn check(&self, body: &str, options: &checks::Options) -> checks::Outcome {
        check(&contract(body), &self.folder.source("t"), options).unwrap()
    }
}

fn remove(path: &str, is_change: bool) -> Value {
    json!({"remove": {"path": path, "dataChange": is_change}})
}

const UNIQUE: &str = "schema:
  - name: t
    properties: [{name: id, unique: true, required: true}, {name: day, logicalType: date, required: true}]
    quality: [{metric: rowCount, mustBe: 2}]";

#[test]
fn only_the_rows_of_the_snapshot_count() {
    let mut log = Log::new(&[]);
    log.commit(3, &[log.add("a.parquet", "2026-03-01", &[1, 2], true)]);
    let update = log.add("b.parquet", "2026-03-01", &[1, 2], true);
    log.commit(2, &[remove("a.parquet", true), update]);
    log.add("never-committed.parquet", "2026-03-01", &[1], true);
    assert_eq!(log.check(UNIQUE, &options()).passed(), Some(true));

    log.commit(1, &[remove("b.parquet", true)]);
    assert_eq!(log.check(UNIQUE, &options()).passed(), Some(false));
}

#[test]
fn a_compaction_makes_no_table_fresh() {
    let mut log = Log::new(&[]);
    log.commit(5, &[log.add("a.parquet", "2026-03-01", &[1], true)]);
    let compacted = log.add("b.parquet", "2026-03-01", &[1], false);
    log.commit(1, &[remove("a.parquet", false), compacted]);
    for (hours, is_fresh) in [(4, false), (6, true)] {
        let promise = format!("slaProperties: [{{property: latency, value: {hours}, unit: h}}]");
        let outcome = log.check(&format!("{promise}\nschema: [{{name: t}}]"), &options());
        assert_eq!(outcome.passed(), Some(is_fresh), "{hours}");
    }
}

#[test]
fn a_condition_spares_the_other_partitions() {
    let mut log = Log::new(&[]);
    log.commit(2, &[log.add("old.parquet", "2026-03-01", &[1], true)]);
    log.commit(1, &[log.add("new.parquet", "2026-03-02", &[2, 2], true)]);
    std::fs::remove_file(log.folder.path("t/old.parquet")).unwrap();
    let mut recent = options();
    recent.condition = Some("day >= '2026-03-02'".into());
    let outcome = log.check(UNIQUE, &recent);
    assert_eq!(named(&outcome, "t.id: unique").verdict, Verdict::Failed);
    let whole = check(&contract(UNIQUE), &log.folder.source("t"), &options());
    assert_has(
        &whole.unwrap_err().to_string(),
        "is a Delta table that cannot be read",
    );
}

#[test]
fn a_feature_that_is_not_known_is_named() {
    let log = Log::new(&["timeTravelToTomorrow"]);
    let refusal = check(&contract(UNIQUE), &log.folder.source("t"), &options());
    assert_has(
        &refusal.unwrap_err().to_string(),
        "the feature `timeTravelToTomorrow`",
    );
}

/// A commit that gives `id` and `day` these types.
fn retyped(id: &str, day: &str) -> Value {
    let column = |name, kind, id, stored| {
        json!({"name": name, "type": kind, "nullable": true, "metadata": {
            "delta.columnMapping.id": id, "delta.columnMapping.physicalName": stored}})
    };
    let fields = [column("id", id, 1, "old"), column("day", day, 2, "day")];
    json!({"metaData": {"id": "t", "format": {"provider": "parquet", "options": {}},
        "schemaString": json!({"type": "struct", "fields": fields}).to_string(),
        "partitionColumns": ["day"],
        "configuration": {"delta.columnMapping.mode": "name", "delta.columnMapping.maxColumnId": "2"}}})
}

#[test]
fn an_empty_partition_value_is_null() {
    for kind in ["string", "binary", "date"] {
        let mut log = Log::new(&[]);
        let empty = log.add("a.parquet", "", &[1, 2], true);
        let given = log.add("b.parquet", "2026-03-01", &[3], true);
        log.commit(1, &[retyped("long", kind), empty, given]);
        let body = "schema: [{name: t, properties: [{name: day, required: true}]}]";
        let outcome = log.check(body, &options());
        assert_eq!(findings(&outcome), ["t.day: required = failed 2"], "{kind}");
    }
}

#[test]
fn a_condition_finds_the_rows_from_before_a_widening() {
    for (old, new, value, condition) in [
        (DataType::Int32, "long", json!(2), "id < 10"),
        (DataType::Int32, "long", json!(2), "id IN (2, 3000000000)"),
        (
            DataType::Date32,
            "timestamp_ntz",
            json!("2026-03-02"),
            "id > '2026-03-01T12:00:00Z'",
        ),
    ] {
        let mut log = Log::new(&["typeWidening", "timestampNtz"]);
        let row = json!({"old": value});
        let bytes = parquet(&row.to_string(), vec![("old", old)]);
        log.folder.write("t/a.parquet", &bytes);
        let stats = json!({"numRecords": 1, "minValues": row, "maxValues": row});
        let add = json!({"add": {"path": "a.parquet", "size": bytes.len(), "stats": stats.to_string(),
            "partitionValues": {"day": "2026-03-01"}, "modificationTime": 0, "dataChange": true}});
        log.commit(1, &[retyped(new, "date"), add]);
        let mut some = options();
        some.condition = Some(condition.into());
        let body = "schema: [{name: t, properties: [{name: id, required: true}]}]";
        assert_eq!(log.check(body, &some).rows, 1, "{condition}");
    }
}
