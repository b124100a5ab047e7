//! Seeded property tests.

use contract::{Field, LogicalType, Value, diff, lint, odcs, read, redact, yaml};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::support::{rewritten, summary, with_fields};

const SAMPLES: [&str; 7] = [
    include_str!("fixtures/bins.odcs.yaml"),
    include_str!("fixtures/orders.odcs3.yaml"),
    include_str!("fixtures/orders.odcs2.yaml"),
    include_str!("fixtures/orders.dcs.yaml"),
    include_str!("fixtures/types-only.yaml"),
    include_str!("fixtures/field-list.yaml"),
    include_str!("fixtures/registry-backed.yaml"),
];

fn config() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(2026),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Runs everything that takes a document. Whatever is read can be written, and is still the same.
fn exercise(bytes: &[u8], original: &str) {
    let problems = lint(bytes);
    let cleaned = redact(bytes).map(|redacted| redacted.bytes);
    let in_one_step = contract::read_redacted(bytes).map(|(_, bytes)| bytes);
    assert_eq!(in_one_step, read(bytes).map(|_| cleaned.clone()));
    let contract = match read(bytes) {
        Ok(document) => document.contract,
        Err(problem) => return assert!(problems.contains(&problem)),
    };
    assert_eq!(diff(&contract, &contract).changes, []);
    // A value of the wrong kind may be dropped, but it never held a promise.
    let mut changes = diff(&contract, &rewritten(&contract)).changes;
    changes.retain(|change| change.rule.as_str() != "metadata-changed");
    assert_eq!(changes, [], "{}", String::from_utf8_lossy(bytes));
    assert!(cleaned.is_none_or(|bytes| read(&bytes).is_ok()));
    let original = crate::support::contract(original);
    assert_eq!(
        diff(&original, &contract).changes.is_empty(),
        diff(&contract, &original).changes.is_empty(),
        "{}",
        String::from_utf8_lossy(bytes)
    );
}

fn any_value(
    text: impl Strategy<Value = String> + Clone + 'static,
) -> impl Strategy<Value = Value> {
    let numbers = select(&["0", "-1", "1.10", "0.5", "18446744073709551616"][..]);
    let leaf = prop_oneof![
        1 => Just(Value::Null),
        1 => any::<bool>().prop_map(Value::Bool),
        2 => numbers.prop_map(|number| Value::Number(number.to_owned())),
        6 => text.clone().prop_map(Value::Text),
    ];
    leaf.prop_recursive(3, 12, 3, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::List),
            prop::collection::btree_map(text.clone(), inner, 0..3)
                .prop_map(|map| Value::Map(map.into_iter().collect())),
        ]
    })
}

fn keyword() -> impl Strategy<Value = String> + Clone {
    const WORDS: &str = "name type schema properties items map value key fields quality enum metric mustBe \
        logicalType physicalType logicalTypeOptions minimum maxLength pattern format customProperties property \
        pii unit element to from required tags string integer array timestamp numeric(5,9) struct<é 1h 99% \
        rowCount latency servers server team description $ref #/definitions/email a://b:c@d é. []";
    select(WORDS.split(' ').map(str::to_owned).collect::<Vec<_>>())
}

fn count(value: &Value) -> usize {
    1 + match value {
        Value::List(items) => items.iter().map(count).sum(),
        Value::Map(entries) => entries.iter().map(|(_, value)| count(value)).sum(),
        _ => 0,
    }
}

/// The `index`th value in document order.
fn nth(value: &mut Value, mut index: usize) -> &mut Value {
    if index == 0 {
        return value;
    }
    let children: Vec<&mut Value> = match value {
        Value::List(items) => items.iter_mut().collect(),
        Value::Map(entries) => entries.iter_mut().map(|(_, value)| value).collect(),
        _ => Vec::new(),
    };
    index -= 1;
    for child in children {
        match index.checked_sub(count(child)) {
            Some(rest) => index = rest,
            None => return nth(child, index),
        }
    }
    unreachable!("the index is below the count")
}

fn leaf(name: &str, kind: LogicalType) -> Field {
    Field {
        name: name.to_owned(),
        logical_type: Some(kind),
        required: true,
        ..Field::default()
    }
}

/// Wraps `fields` in one struct, array or map for each step, and returns the path of their parent.
fn nest(mut fields: Vec<Field>, steps: &[LogicalType]) -> (contract::Contract, String) {
    let mut path = String::new();
    for (depth, kind) in steps.iter().enumerate() {
        let mut parent = leaf(&format!("p{depth}"), *kind);
        if *kind == LogicalType::Object {
            parent.fields = fields;
        } else {
            parent.items = Some(Box::new(Field {
                fields,
                ..leaf("", LogicalType::Object)
            }));
        }
        path = format!(
            ".p{depth}{}{path}",
            if *kind == LogicalType::Object {
                ""
            } else {
                "[]"
            }
        );
        fields = vec![
            leaf("before", LogicalType::Date),
            parent,
            leaf("target", LogicalType::Integer),
        ];
    }
    let mut contract = with_fields("");
    contract.objects[0].fields = fields;
    (rewritten(&contract), format!("t{path}"))
}

type Injection = (&'static str, fn(&mut Vec<Field>));

const INJECTIONS: [Injection; 7] = [
    ("field-removed", |fields| drop(fields.pop())),
    ("field-renamed", |fields| fields[1].name = "other".into()),
    ("type-changed", |fields| {
        fields[1].logical_type = Some(LogicalType::String)
    }),
    ("required-removed", |fields| fields[1].required = false),
    ("size-changed", |fields| {
        fields[1].physical_type = Some("bigint".into())
    }),
    ("pii-flag-added", |fields| {
        fields[1].pii = Some(contract::Pii::default())
    }),
    ("field-deprecated", |fields| fields[1].deprecated = true),
];

proptest! {
    #![proptest_config(config())]

    #[test]
    fn no_bytes_panic(bytes in prop::collection::vec(any::<u8>(), 0..200)) {
        exercise(&bytes, SAMPLES[0]);
    }

    #[test]
    fn no_damaged_text_panics(
        sample in select(&SAMPLES[..]),
        edits in prop::collection::vec((any::<Index>(), 0..12_usize, "[-:{}\\[\\]&*!|>'\"#?,\t\n é0a-c]{0,3}"), 1..4),
    ) {
        let mut bytes = sample.as_bytes().to_vec();
        for (at, length, inserted) in edits {
            let start = at.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + length), inserted.into_bytes());
        }
        exercise(&bytes, sample);
    }

    #[test]
    fn no_misplaced_value_panics(
        sample in select(&SAMPLES[..]),
        edits in prop::collection::vec((any::<Index>(), keyword(), any_value(keyword())), 1..4),
    ) {
        let mut document = yaml::parse_value(sample).unwrap();
        for (at, key, value) in edits {
            let index = at.index(count(&document));
            match nth(&mut document, index) {
                Value::Map(entries) if entries.iter().all(|(known, _)| *known != key) => entries.push((key, value)),
                other => *other = value,
            }
        }
        exercise(yaml::to_yaml(&document).as_bytes(), sample);
    }

    #[test]
    fn any_value_survives_yaml_and_json(value in any_value("[-:#'\"\\\\|>&*{\\[ \n\t\r\u{85}\u{a0}\u{2028}é🙂a0.]{0,8}")) {
        let document = Value::Map(vec![("value".into(), value)]);
        prop_assert_eq!(&yaml::parse_value(&yaml::to_yaml(&document)).unwrap(), &document);
        prop_assert_eq!(&yaml::parse_value(&yaml::to_json(&document)).unwrap(), &document);
        prop_assert!(serde_json::from_str::<serde_json::Value>(&yaml::to_json(&document)).is_ok());
    }

    #[test]
    fn a_change_at_any_depth_is_found_at_its_path(
        steps in prop::collection::vec(select(&[LogicalType::Object, LogicalType::Array, LogicalType::Map][..]), 0..16),
        (rule, inject) in select(&INJECTIONS[..]),
    ) {
        let mut fields = vec![leaf("before", LogicalType::Date), leaf("target", LogicalType::Integer)];
        let (old, parent) = nest(fields.clone(), &steps);
        inject(&mut fields);
        let (new, _) = nest(fields, &steps);
        prop_assert_eq!(summary(&diff(&old, &new)), [format!("{rule} {parent}.target")]);
        let target = format!("{parent}.target");
        prop_assert!(old.fields().iter().any(|at| at.path == target));
        prop_assert_eq!(odcs::to_value(&rewritten(&new)), odcs::to_value(&new));
    }
}
