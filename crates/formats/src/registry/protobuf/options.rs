//! Options and their values, as a `.proto` file spells them.

use prost_reflect::{DynamicMessage, Kind, Value};

/// Each as `name = value`, in the order of their numbers.
pub(super) fn options(options: &DynamicMessage) -> Vec<String> {
    let standard = options
        .fields()
        .filter(|(field, _)| field.name() != "uninterpreted_option");
    let standard = standard.map(|(field, value)| (field.name().to_owned(), field.kind(), value));
    let custom = options
        .extensions()
        .map(|(field, value)| (custom_name(field.full_name()), field.kind(), value));
    standard
        .chain(custom)
        .flat_map(|(name, kind, value)| {
            let values = spell(value, &kind).into_iter();
            values.map(move |value| format!("{name} = {value}"))
        })
        .collect()
}

/// The leading dot keeps a nearer name from hiding the option's package.
fn custom_name(full_name: &str) -> String {
    let dot = if super::meta::is_meta(full_name) {
        ""
    } else {
        "."
    };
    format!("({dot}{full_name})")
}

/// One text for each element. The library's own text format puts a map in a random order.
pub(super) fn spell(value: &Value, kind: &Kind) -> Vec<String> {
    let single = match value {
        Value::List(items) => return items.iter().flat_map(|item| spell(item, kind)).collect(),
        Value::Map(entries) => {
            let of_values = kind.as_message().and_then(|entry| entry.get_field(2));
            let of_values = of_values.map_or(Kind::String, |field| field.kind());
            let mut entries: Vec<_> = entries.iter().collect();
            entries.sort_by_key(|(key, _)| *key);
            let entries = entries.into_iter().map(|(key, value)| {
                let key = spell(&key.clone().into(), kind).concat();
                format!(
                    "{{ key: {key}, value: {} }}",
                    spell(value, &of_values).concat()
                )
            });
            return entries.collect();
        }
        Value::Message(message) => aggregate(message),
        Value::EnumNumber(number) => {
            let known = kind
                .as_enum()
                .and_then(|declared| declared.get_value(*number));
            known.map_or_else(|| number.to_string(), |value| value.name().to_owned())
        }
        Value::String(text) => quoted(text.as_bytes()),
        Value::Bytes(bytes) => quoted(bytes),
        Value::Bool(flag) => flag.to_string(),
        Value::I32(number) => number.to_string(),
        Value::I64(number) => number.to_string(),
        Value::U32(number) => number.to_string(),
        Value::U64(number) => number.to_string(),
        Value::F32(number) => format!("{number:?}").to_lowercase(),
        Value::F64(number) => format!("{number:?}").to_lowercase(),
    };
    vec![single]
}

fn aggregate(message: &DynamicMessage) -> String {
    let fields = message.fields().map(|(field, value)| match field.kind() {
        Kind::Message(group) if field.is_group() => (group.name().to_owned(), field.kind(), value),
        kind => (field.name().to_owned(), kind, value),
    });
    let extensions = message
        .extensions()
        .map(|(field, value)| (format!("[{}]", field.full_name()), field.kind(), value));
    let entries: Vec<String> = fields
        .chain(extensions)
        .map(|(name, kind, value)| match value {
            Value::List(_) | Value::Map(_) => {
                format!("{name}: [{}]", spell(value, &kind).join(", "))
            }
            _ => format!("{name}: {}", spell(value, &kind).concat()),
        })
        .collect();
    match entries.is_empty() {
        true => "{}".into(),
        false => format!("{{ {} }}", entries.join(", ")),
    }
}

pub(super) fn quoted(bytes: &[u8]) -> String {
    let octal =
        |bytes: &[u8]| -> String { bytes.iter().map(|byte| format!("\\{byte:03o}")).collect() };
    let mut text = String::from('"');
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match c {
                '"' | '\\' => text.extend(['\\', c]),
                '\n' => text.push_str("\\n"),
                _ if c.is_control() => text.push_str(&octal(c.to_string().as_bytes())),
                _ => text.push(c),
            }
        }
        text.push_str(&octal(chunk.invalid()));
    }
    text + "\""
}
