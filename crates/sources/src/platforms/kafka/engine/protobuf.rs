//! Protobuf as JSON, in the shape that an import of its schema describes. The standard mapping
//! would rename the fields and write 64-bit numbers as texts.

use prost_reflect::prost_types::DescriptorProto;
use prost_reflect::{
    DynamicMessage, FileDescriptor, Kind, MapKey, MessageDescriptor, ReflectMessage, Value,
};

use super::to_json::{array, base64, float, object, quoted};
use super::wire::Body;

/// The error never quotes the data.
pub fn decode(file: &FileDescriptor, body: &Body) -> Result<String, &'static str> {
    let unplaced = "its indexes name no message of its Protobuf schema";
    let (indexes, data) = body.indexed().ok_or(unplaced)?;
    let descriptor = message_at(file, &indexes).ok_or(unplaced)?;
    let message = DynamicMessage::decode(descriptor, data);
    Ok(message_json(
        &message.map_err(|_| "it does not fit its Protobuf schema")?,
    ))
}

fn message_at(file: &FileDescriptor, indexes: &[usize]) -> Option<MessageDescriptor> {
    let is_declared = |message: &&DescriptorProto| {
        !(message.options.as_ref()).is_some_and(|options| options.map_entry())
    };
    let mut level = &file.file_descriptor_proto().message_type;
    let mut name = file.package_name().to_owned();
    for index in indexes {
        // Clients differ in whether they count the messages that stand for a map's entries.
        let counted = level.get(*index).filter(is_declared);
        let message = counted.or_else(|| level.iter().filter(is_declared).nth(*index))?;
        name = format!("{name}.{}", message.name());
        level = &message.nested_type;
    }
    file.parent_pool()
        .get_message_by_name(name.trim_start_matches('.'))
}

fn message_json(message: &DynamicMessage) -> String {
    let descriptor = message.descriptor();
    if descriptor.package_name() == "google.protobuf" {
        return well_known(message, &descriptor);
    }
    object(descriptor.fields().map(|field| {
        let json = match field.supports_presence() && !message.has_field(&field) {
            true => "null".into(),
            false => json(&message.get_field(&field), &field.kind()),
        };
        (field.name().to_owned(), json)
    }))
}

fn well_known(message: &DynamicMessage, descriptor: &MessageDescriptor) -> String {
    match descriptor.get_field(1) {
        Some(field) if descriptor.parent_file().name() == "google/protobuf/wrappers.proto" => {
            json(&message.get_field(&field), &field.kind())
        }
        // It fails for an `Any` of an unknown type, and for a time out of range.
        _ => serde_json::to_string(message).unwrap_or_else(|_| "{}".into()),
    }
}

fn json(value: &Value, kind: &Kind) -> String {
    match value {
        Value::Bool(value) => value.to_string(),
        Value::I32(number) => number.to_string(),
        Value::I64(number) => number.to_string(),
        Value::U32(number) => number.to_string(),
        Value::U64(number) => number.to_string(),
        Value::F32(number) => float(*number),
        Value::F64(number) => float(*number),
        Value::String(text) => quoted(text),
        Value::Bytes(bytes) => base64(bytes),
        Value::EnumNumber(number) => match kind.as_enum().and_then(|all| all.get_value(*number)) {
            Some(symbol) => quoted(symbol.name()),
            None => quoted(&number.to_string()),
        },
        Value::Message(message) => message_json(message),
        Value::List(items) => array(items.iter().map(|item| json(item, kind))),
        Value::Map(entries) => {
            let entry = kind.as_message();
            let kind = entry.map_or(Kind::String, |entry| entry.map_entry_value_field().kind());
            object(
                entries
                    .iter()
                    .map(|(key, value)| (key_text(key), json(value, &kind))),
            )
        }
    }
}

fn key_text(key: &MapKey) -> String {
    match key {
        MapKey::String(text) => text.clone(),
        other => json(&other.clone().into(), &Kind::String),
    }
}
