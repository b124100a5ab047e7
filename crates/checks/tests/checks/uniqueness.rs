//! Repeats in files are counted exactly, in memory and on disk.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use checks::{Options, Outcome};
use datafusion::arrow::array::{
    ArrayRef, Date32Array, Decimal128Array, DictionaryArray, Float64Array, Int32Array, Int64Array,
    RecordBatch, StringArray, UInt64Array,
};
use datafusion::arrow::datatypes::Int32Type;
use datafusion::parquet::arrow::ArrowWriter;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use sources::Spill;

use crate::support::*;

fn parquet(columns: Vec<(&str, ArrayRef)>) -> Vec<u8> {
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

fn spilling(after_bytes: usize, folder: &Folder, name: &str) -> Options {
    let mut options = options();
    options.source.spill = Spill {
        after_bytes,
        folder: folder.path(name),
    };
    options
}

/// The count, and the samples' values in their order.
fn repeats(outcome: &Outcome, name: &str) -> (u64, Vec<String>) {
    let check = named(outcome, name);
    let line = |sample: &sources::Sample| {
        Vec::from_iter(sample.iter().map(|(_, value)| value.as_str())).join(" ")
    };
    let lines = check.samples.iter().map(line).collect();
    (check.failed_rows.expect(&check.message), lines)
}

fn naive<K: Ord>(
    keys: impl Iterator<Item = Option<K>>,
    shown: impl Fn(&K) -> String,
) -> (u64, Vec<String>) {
    let mut times = BTreeMap::<K, u64>::new();
    keys.flatten()
        .for_each(|key| *times.entry(key).or_default() += 1);
    let mut repeated = Vec::from_iter(times.iter().filter(|(_, times)| **times > 1));
    repeated.sort_by_key(|(_, times)| Reverse(**times));
    let lines = (repeated.iter().take(3)).map(|(key, times)| format!("{} {times}", shown(key)));
    let count = times.values().map(|times| times - 1).sum();
    (count, lines.collect())
}

fn cut(text: &&str) -> String {
    match text.len() {
        ..=60 => (*text).to_owned(),
        _ => format!("{}…", &text[..60]),
    }
}

type Row = (Option<i64>, Option<String>);

/// From all rows the same to nearly none. Long texts differ only at their end.
fn rows() -> impl Strategy<Value = Vec<Row>> {
    prop::sample::select(vec![1_i64, 7, 600, 100_000]).prop_flat_map(|distinct| {
        let integer = (0..distinct).prop_map(|n| match n {
            1 => i64::MIN,
            2 => i64::MAX,
            _ => (n - 3) << (n % 40),
        });
        let text = (0..distinct as usize).prop_map(|n| match n % 100 {
            5 => format!("{}{n}", "x".repeat(40_000)),
            ..20 => format!("{}{n}", "x".repeat(250 + n % 7)),
            _ => format!("k{n}"),
        });
        let often = 0.9;
        let row = (
            prop::option::weighted(often, integer),
            prop::option::weighted(often, text),
        );
        prop::collection::vec(row, 3..1200)
    })
}

#[test]
fn counts_and_samples_are_those_of_a_naive_count_at_any_limit_of_memory() {
    let contract = table(
        "{name: n, logicalType: integer, unique: true, primaryKey: true},
         {name: s, logicalType: string, unique: true, primaryKey: true}",
    );
    let config = Config {
        cases: 24,
        max_shrink_iters: 0,
        failure_persistence: None,
        ..Config::default()
    };
    let limits = prop::sample::select(vec![0, 2_000, 100_000, 1 << 30]);
    let test = |(rows, limit, is_csv): (Vec<Row>, usize, bool)| {
        let folder = Folder::new();
        for (at, some) in rows.chunks(rows.len().div_ceil(3)).enumerate() {
            if is_csv {
                let line = |(n, s): &Row| {
                    let n = n.map_or(String::new(), |n| n.to_string());
                    format!("{n},{},x\n", s.as_deref().unwrap_or(""))
                };
                let lines = String::from_iter(some.iter().map(line));
                folder.write(&format!("t/{at}.csv"), format!("n,s,other\n{lines}"));
            } else {
                let n = Int64Array::from_iter(some.iter().map(|row| row.0));
                let s = StringArray::from_iter(some.iter().map(|row| row.1.as_deref()));
                let bytes = parquet(vec![("n", Arc::new(n)), ("s", Arc::new(s))]);
                folder.write(&format!("t/{at}.parquet"), bytes);
            }
        }
        std::fs::create_dir(folder.path("tmp")).unwrap();
        let options = spilling(limit, &folder, "tmp");
        let outcome = check(&contract, &folder.source("t"), &options).unwrap();
        let integers = naive(rows.iter().map(|row| row.0), i64::to_string);
        assert_eq!(repeats(&outcome, "t.n: unique"), integers);
        let texts = naive(rows.iter().map(|row| row.1.as_deref()), cut);
        assert_eq!(repeats(&outcome, "t.s: unique"), texts);
        let pairs = rows.iter().map(|row| row.0.zip(row.1.as_deref()));
        let pairs = naive(pairs, |(n, s)| format!("{n} {}", cut(s)));
        assert_eq!(repeats(&outcome, "t: primary key unique"), pairs);
        assert_eq!(std::fs::read_dir(folder.path("tmp")).unwrap().count(), 0);
        Ok(())
    };
    let seeded = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let ran = TestRunner::new_with_rng(config, seeded).run(&(rows(), limits, any::<bool>()), test);
    // The rows would fill the screen, and the seed gives them again.
    assert!(ran.is_ok());
}

#[test]
fn half_of_many_rows_repeat() {
    let contract = table("{name: n, logicalType: integer, unique: true}");
    let folder = Folder::new();
    let n = Int32Array::from_iter_values((0..120_000).map(|n| n % 60_000 - 1));
    let source = folder.write("t.parquet", parquet(vec![("n", Arc::new(n))]));
    for options in [options(), spilling(300_000, &folder, "")] {
        let outcome = check(&contract, &source, &options).unwrap();
        let (count, samples) = repeats(&outcome, "t.n: unique");
        assert_eq!(count, 60_000);
        assert_eq!(samples, ["-1 2", "0 2", "1 2"]);
    }
}

#[test]
fn keys_of_each_type_are_compared_and_shown_as_they_are_stored() {
    let floats = Float64Array::from(vec![0.0, -0.0, f64::NAN, f64::NAN]);
    let cents = Decimal128Array::from(vec![150, 150, 15, 1]).with_precision_and_scale(9, 2);
    let words = DictionaryArray::<Int32Type>::from_iter([Some("a"), None, None, Some("a")]);
    let large = UInt64Array::from(vec![u64::MAX, u64::MAX, 0, 1]);
    let columns: [(_, ArrayRef, _); 6] = [
        ("number", Arc::new(floats), "NaN 2"),
        ("number", Arc::new(cents.unwrap()), "1.50 2"),
        ("string", Arc::new(words), "a 2"),
        (
            "string",
            Arc::new(StringArray::from(vec!["", "", " "])),
            "\"\" 2",
        ),
        ("integer", Arc::new(large), "18446744073709551615 2"),
        (
            "date",
            Arc::new(Date32Array::from(vec![1, 2, 1])),
            "1970-01-02 2",
        ),
    ];
    for (kind, values, shown) in columns {
        let contract = table(&format!("{{name: v, logicalType: {kind}, unique: true}}"));
        let outcome = check_file(&contract, "t.parquet", parquet(vec![("v", values)])).unwrap();
        assert_eq!(repeats(&outcome, "t.v: unique"), (1, vec![shown.into()]));
    }
}

#[test]
fn a_sample_has_the_spelling_of_a_text_file() {
    let contract = table(
        "{name: at, logicalType: timestamp, unique: true, primaryKey: true},
         {name: ok, logicalType: boolean, primaryKey: true},
         {name: price, logicalType: number, unique: true},
         {name: born, logicalType: date, unique: true, classification: restricted}",
    );
    let text = "at,ok,price,born\n\
        2026-03-01T10:00:00+02:00,yes,2.50,1990-01-01\n\
        2026-03-01T11:00:00+03:00,yes,2.50,1990-01-01\n\
        2026-03-01T12:00:00+04:00,no,1,1990-01-02\n";
    let outcome = check_file(&contract, "t.csv", text).unwrap();
    for (name, count, shown) in [
        ("t.at: unique", 2, "2026-03-01T10:00:00+02:00 3"),
        (
            "t: primary key unique",
            1,
            "2026-03-01T10:00:00+02:00 yes 2",
        ),
        ("t.price: unique", 1, "2.50 2"),
        ("t.born: unique", 1, "*** 2"),
    ] {
        assert_eq!(repeats(&outcome, name), (count, vec![shown.into()]));
    }
}

#[test]
fn a_negative_zero_is_no_sample_of_a_repeated_zero() {
    let contract = table("{name: v, logicalType: number, unique: true}");
    let outcome = check_file(&contract, "t.csv", "v\n0.0\n-0.0\n0.0\n").unwrap();
    assert_eq!(repeats(&outcome, "t.v: unique"), (1, vec!["0.0 2".into()]));
}

#[test]
fn two_checks_of_one_key_and_two_tables_each_have_their_own_samples() {
    let fields = "[{name: id, logicalType: integer, unique: true, primaryKey: true}]";
    let contract = contract(&format!(
        "schema: [{{name: a, properties: {fields}}}, {{name: b, properties: {fields}}}]"
    ));
    let folder = Folder::new();
    folder.write("a.csv", "id\n1\n1\n");
    folder.write("b.csv", "id\n2\n02\n2.0\n");
    let outcome = check(&contract, &folder.source(""), &options()).unwrap();
    let failed = (outcome.checks.iter()).filter(|own| own.passed() == Some(false));
    let found = Vec::from_iter(failed.map(|own| repeats(&outcome, &own.name).1.join(",")));
    assert_eq!(found, ["1 2", "1 2", "2 3", "2 3"]);
}

#[test]
fn a_temporary_folder_that_cannot_be_written_is_an_error_once_it_is_needed() {
    let (contract, folder) = (table("{name: id, unique: true}"), Folder::new());
    let source = folder.write("t.csv", "id\nsecret\nsecret\n");
    assert!(check(&contract, &source, &spilling(1 << 30, &folder, "none")).is_ok());
    let error = check(&contract, &source, &spilling(0, &folder, "none")).unwrap_err();
    let place = format!("cannot be kept in `{}`", folder.source("none"));
    assert_has(&error.to_string(), &place);
    assert_has(&error.to_string(), "to a folder with room for them");
}

#[test]
fn the_time_limit_ends_the_count_after_the_scan() {
    // Without memory each key is written and read by itself, which takes far longer than the scan.
    let keys = Int64Array::from_iter_values(0..1_000_000);
    let folder = Folder::new();
    let data = folder.write("t.parquet", parquet(vec![("v", Arc::new(keys))]));
    let mut options = spilling(0, &folder, "");
    options.source.timeout = std::time::Duration::from_secs(1);
    let contract = table("{name: v, logicalType: integer, unique: true}");
    let error = check(&contract, &data, &options).unwrap_err();
    assert_has(&error.to_string(), "ran over its limit of");
}
