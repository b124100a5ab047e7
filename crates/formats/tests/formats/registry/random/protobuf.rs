use formats::registry::SchemaType;
use prost::Message;
use prost_reflect::{DynamicMessage, Kind, MapKey, MessageDescriptor, Value};

use super::{Dice, check_pairs};
use crate::registry::parsed;

const TYPES: [&str; 14] = [
    "int32", "int64", "uint32", "bool", "E", "sint32", "fixed32", "sfixed32", "fixed64", "float",
    "double", "string", "bytes", "N",
];

fn fields(dice: &mut Dice) -> String {
    let (mut plain, mut chosen) = (String::new(), String::new());
    for number in 1..=4 {
        let kind = dice.pick(&TYPES);
        let field = format!("f{number} = {number};");
        match dice.below(8) {
            0 => {}
            1 => plain += &format!("repeated {kind} {field}"),
            2 => plain += &format!("optional {kind} {field}"),
            3 => plain += &format!("map<string, {kind}> {field}"),
            4 | 5 => chosen += &format!("{kind} {field}"),
            _ => plain += &format!("{kind} {field}"),
        }
    }
    if chosen.is_empty() {
        plain
    } else {
        format!("{plain} oneof o {{ {chosen} }}")
    }
}

fn file(dice: &mut Dice) -> String {
    let (outer, inner) = (fields(dice), fields(dice));
    format!(
        "syntax = 'proto3'; message M {{ {outer} }} message N {{ {inner} }} enum E {{ Z = 0; A = 1; }}"
    )
}

/// Every value is one that each type of its group can hold.
fn value(kind: &Kind, depth: usize, dice: &mut Dice) -> Value {
    match kind {
        Kind::Int32 | Kind::Sint32 | Kind::Sfixed32 => Value::I32(1),
        Kind::Int64 => Value::I64(1),
        Kind::Uint32 | Kind::Fixed32 => Value::U32(1),
        Kind::Bool => Value::Bool(true),
        Kind::Enum(_) => Value::EnumNumber(1),
        Kind::Float => Value::F32(1.0),
        Kind::Double => Value::F64(1.0),
        Kind::String => Value::String("text".into()),
        Kind::Bytes => Value::Bytes("text".into()),
        Kind::Message(inner) => Value::Message(message(inner, depth + 1, dice)),
        _ => Value::U64(1),
    }
}

fn message(descriptor: &MessageDescriptor, depth: usize, dice: &mut Dice) -> DynamicMessage {
    let mut made = DynamicMessage::new(descriptor.clone());
    for field in descriptor.fields().filter(|_| depth < 3) {
        let value = match field.kind() {
            _ if dice.one_in(4) => continue,
            Kind::Message(entry) if field.is_map() => {
                let value = value(&entry.map_entry_value_field().kind(), depth, dice);
                Value::Map([(MapKey::String("key".into()), value)].into())
            }
            kind if field.is_list() => Value::List(vec![value(&kind, depth, dice)]),
            kind => value(&kind, depth, dice),
        };
        made.set_field(&field, value);
    }
    made
}

/// What the reader decoded, and the unknown fields it kept, must give the writer its message back.
fn reads(writer: &str, reader: &str, dice: &mut Dice) -> Result<(), String> {
    let [writer, reader] =
        [writer, reader].map(|text| parsed(SchemaType::Protobuf, text).descriptor().unwrap());
    for (written, read) in writer.messages().zip(reader.messages()) {
        for _ in 0..6 {
            let sent = message(&written, 0, dice);
            let pass = |message: &DynamicMessage, to: &MessageDescriptor| {
                DynamicMessage::decode(to.clone(), message.encode_to_vec().as_slice())
                    .map_err(|error| error.to_string())
            };
            let back = pass(&pass(&sent, &read)?, &written)?;
            if back.encode_to_vec() != sent.encode_to_vec() {
                return Err(format!("{sent} came back as {back}"));
            }
        }
    }
    Ok(())
}

#[test]
fn a_compatible_reader_loses_nothing() {
    check_pairs(SchemaType::Protobuf, (600, 40), file, reads);
}
