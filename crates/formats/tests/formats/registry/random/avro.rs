//! apache-avro reads no aliases, so those are tested by example only.

use apache_avro::Schema;
use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::types::Value;
use apache_avro::writer::datum::GenericDatumWriter;
use formats::registry::SchemaType;
use serde_json::{Value as Json, json};

use super::{Dice, check_pairs};

/// A type, and a default that suits it.
fn kind(dice: &mut Dice, name: &str, in_union: bool) -> (Json, Json) {
    let inner = format!("{name}x");
    match dice.below(if name.len() > 3 { 6 } else { 11 }) {
        0..=2 => (
            json!(dice.pick(&["int", "long", "float", "double"])),
            json!(1),
        ),
        3 => dice.pick(&[
            (json!("string"), json!("")),
            (json!("bytes"), json!("")),
            (json!("boolean"), json!(true)),
        ]),
        4 => {
            let symbols = &["A", "B", "C"][..=dice.below(3)];
            let mut declared = json!({"type": "enum", "name": name, "symbols": symbols});
            if dice.one_in(3) {
                declared["default"] = json!("A");
            }
            (declared, json!("A"))
        }
        5 => {
            let size = 1 + dice.below(2);
            (
                json!({"type": "fixed", "name": name, "size": size}),
                json!("a".repeat(size)),
            )
        }
        6 => (
            json!({"type": "array", "items": kind(dice, &inner, false).0}),
            json!([]),
        ),
        7 => (
            json!({"type": "map", "values": kind(dice, &inner, false).0}),
            json!({}),
        ),
        8 | 9 if !in_union => {
            let mut branches = vec![json!("null"), kind(&mut dice.fork(), &inner, true).0];
            let other = json!(dice.pick(&["null", "long", "string", "R"]));
            branches.extend((!branches.contains(&other)).then_some(other));
            (branches.into(), Json::Null)
        }
        _ => record(dice, name),
    }
}

fn record(dice: &mut Dice, name: &str) -> (Json, Json) {
    let (mut fields, mut defaults) = (Vec::new(), json!({}));
    for field in ["a", "b", "c"] {
        let (declared, default) = kind(&mut dice.fork(), &format!("{name}{field}"), false);
        let mut declared = json!({"name": field, "type": declared});
        if dice.one_in(2) {
            declared["default"] = default.clone();
        }
        if !dice.one_in(3) {
            defaults[field] = default;
            fields.push(declared);
        }
    }
    (
        json!({"type": "record", "name": name, "fields": fields}),
        defaults,
    )
}

fn value(schema: &Schema, root: &Schema, depth: usize, dice: &mut Dice) -> Value {
    let inner = |schema, dice: &mut Dice| value(schema, root, depth + 1, dice);
    match schema {
        Schema::Null => Value::Null,
        Schema::Boolean => Value::Boolean(dice.one_in(2)),
        Schema::Int => Value::Int(dice.roll() as i32),
        Schema::Long => Value::Long(dice.roll() as i64),
        Schema::Float => Value::Float(dice.below(99) as f32 / 7.0),
        Schema::Double => Value::Double(dice.below(99) as f64 / 7.0),
        Schema::String => Value::String("text".into()),
        Schema::Bytes => Value::Bytes(b"bytes".to_vec()),
        Schema::Fixed(fixed) => Value::Fixed(fixed.size, vec![b'f'; fixed.size]),
        Schema::Enum(declared) => {
            let index = dice.below(declared.symbols.len());
            Value::Enum(index as u32, declared.symbols[index].clone())
        }
        Schema::Array(array) => Value::Array(vec![inner(&array.items, dice)]),
        Schema::Map(map) => Value::Map([("key".to_owned(), inner(&map.types, dice))].into()),
        Schema::Union(union) => {
            let index = if depth > 5 {
                0
            } else {
                dice.below(union.variants().len())
            };
            Value::Union(
                index as u32,
                Box::new(inner(&union.variants()[index], dice)),
            )
        }
        Schema::Record(record) => {
            let fields = record.fields.iter();
            Value::Record(
                fields
                    .map(|field| (field.name.clone(), inner(&field.schema, dice)))
                    .collect(),
            )
        }
        _ => inner(root, dice),
    }
}

fn reads(writer: &str, reader: &str, dice: &mut Dice) -> Result<(), String> {
    let [writer, reader] = [writer, reader].map(|text| Schema::parse_str(text).unwrap());
    let encoder = GenericDatumWriter::builder(&writer).build().unwrap();
    let decoder = GenericDatumReader::builder(&writer)
        .reader_schema(&reader)
        .build()
        .unwrap();
    for _ in 0..12 {
        let bytes = encoder
            .write_value_to_vec(value(&writer, &writer, 0, dice))
            .unwrap();
        decoder
            .read_value(&mut bytes.as_slice())
            .map_err(|error| error.to_string())?;
    }
    Ok(())
}

#[test]
fn every_compatible_pair_decodes() {
    check_pairs(
        SchemaType::Avro,
        (1500, 10),
        |dice| record(dice, "R").0.to_string(),
        reads,
    );
}
