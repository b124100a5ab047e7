//! The alternatives of a `oneOf` never overlap here, since not every overlap is found.

use formats::registry::SchemaType;
use serde_json::{Value as Json, json};

use super::{Dice, check_pairs};

const NAMES: [&str; 4] = ["a", "b", "x1", "y1"];
const TYPES: [&str; 7] = [
    "null", "boolean", "integer", "number", "string", "array", "object",
];

fn scalar(dice: &mut Dice) -> Json {
    dice.pick(&[
        json!(null),
        json!(true),
        json!(0),
        json!(1),
        json!(2),
        json!(3),
        json!(1.5),
        json!(""),
        json!("a"),
        json!("bab"),
    ])
}

fn schema(dice: &mut Dice, depth: usize) -> Json {
    let mut made = json!({});
    for _ in 0..=dice.below(3) {
        let dice = &mut dice.fork();
        let inner = |dice: &mut Dice| schema(&mut dice.fork(), depth + 1);
        let member = |dice: &mut Dice| match dice.below(8) {
            0 | 1 => json!(false),
            2 => json!({"$ref": "#"}),
            _ => inner(dice),
        };
        let (keyword, value) = match dice.below(if depth >= 2 { 9 } else { 22 }) {
            0 | 1 => ("type", json!(dice.pick(&TYPES))),
            2 => ("type", json!(TYPES[dice.below(7)..])),
            3 => ("enum", json!([scalar(dice), scalar(dice)])),
            4 => (
                dice.pick(&[
                    "minimum",
                    "maximum",
                    "exclusiveMinimum",
                    "exclusiveMaximum",
                    "multipleOf",
                ]),
                json!(1 + dice.below(3)),
            ),
            5 => (
                dice.pick(&[
                    "minLength",
                    "maxLength",
                    "minItems",
                    "maxItems",
                    "minProperties",
                    "maxProperties",
                ]),
                json!(dice.below(3)),
            ),
            6 => dice.pick(&[
                ("pattern", json!("^a")),
                ("pattern", json!("b")),
                ("uniqueItems", json!(true)),
            ]),
            7 => ("required", json!([dice.pick(&NAMES)])),
            8 => (
                "dependentRequired",
                json!({dice.pick(&NAMES): [dice.pick(&NAMES)]}),
            ),
            9..=11 => (
                "properties",
                json!({"a": member(dice), dice.pick(&NAMES): member(dice)}),
            ),
            12 => (
                "patternProperties",
                json!({dice.pick(&["^x", "^y", "1$"]): member(dice)}),
            ),
            13 | 14 => (
                dice.pick(&["additionalProperties", "unevaluatedProperties"]),
                member(dice),
            ),
            15 => (
                dice.pick(&["items", "unevaluatedItems", "contains"]),
                member(dice),
            ),
            16 => (
                "prefixItems",
                (0..=dice.below(2)).map(|_| inner(dice)).collect(),
            ),
            17 | 18 => (
                dice.pick(&["anyOf", "allOf"]),
                json!([inner(dice), inner(dice)]),
            ),
            19 => (
                "oneOf",
                json!([{"type": "string", "allOf": [inner(dice)]}, {"type": dice.pick(&TYPES[..4])}]),
            ),
            20 => ("dependentSchemas", json!({dice.pick(&NAMES): inner(dice)})),
            _ => (dice.pick(&["not", "propertyNames"]), inner(dice)),
        };
        made[keyword] = value;
    }
    if depth == 0 {
        made["$schema"] = json!("https://json-schema.org/draft/2020-12/schema");
    }
    made
}

fn value(dice: &mut Dice, depth: usize) -> Json {
    match dice.below(if depth >= 2 { 1 } else { 4 }) {
        0 => scalar(dice),
        1 => (0..dice.below(4)).map(|_| value(dice, depth + 1)).collect(),
        _ => (0..dice.below(4))
            .map(|_| {
                (
                    dice.pick(&["a", "b", "c", "x1", "y1", "x2"]),
                    value(dice, depth + 1),
                )
            })
            .collect(),
    }
}

#[test]
fn whatever_the_writer_allows_is_valid_for_a_compatible_reader() {
    let mut dice = Dice::new();
    let values: Vec<Json> = (0..400).map(|_| value(&mut dice, 0)).collect();
    let reads = |writer: &str, reader: &str, _: &mut Dice| {
        let validator =
            |text: &str| jsonschema::validator_for(&serde_json::from_str(text).unwrap()).unwrap();
        let (writer, reader) = (validator(writer), validator(reader));
        let lost = values
            .iter()
            .find(|value| !reader.is_valid(value) && writer.is_valid(value));
        lost.map_or(Ok(()), |value| Err(value.to_string()))
    };
    check_pairs(
        SchemaType::Json,
        (2000, 10),
        |dice| schema(dice, 0).to_string(),
        reads,
    );
}
