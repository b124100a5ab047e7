//! How the parts of a descriptor appear in a `.proto` file.

use std::collections::HashSet;

use prost_reflect::{ExtensionDescriptor, FieldDescriptor, Kind};
use prost_types::FieldDescriptorProto;

/// The `oneof` that proto3 makes for an `optional` field is not written.
pub(super) fn oneof_index(field: &FieldDescriptorProto) -> Option<i32> {
    field.oneof_index.filter(|_| !field.proto3_optional())
}

pub(super) fn implied_message(field: &FieldDescriptor) -> Option<String> {
    let Kind::Message(inner) = field.kind() else {
        return None;
    };
    let entry = || {
        format!(
            "{}.{}Entry",
            field.parent_message().full_name(),
            camel_case(field.name(), true)
        )
    };
    (field.is_group() || (field.is_map() && inner.full_name() == entry()))
        .then(|| inner.full_name().to_owned())
}

pub(super) fn groups_of(extensions: impl Iterator<Item = ExtensionDescriptor>) -> HashSet<String> {
    extensions
        .filter(ExtensionDescriptor::is_group)
        .filter_map(|extension| Some(extension.kind().as_message()?.full_name().to_owned()))
        .collect()
}

pub(super) fn type_name(kind: &Kind) -> String {
    match kind {
        Kind::Message(message) => format!(".{}", message.full_name()),
        Kind::Enum(declared) => format!(".{}", declared.full_name()),
        // A scalar's debug form is its keyword.
        scalar => format!("{scalar:?}"),
    }
}

pub(super) fn camel_case(name: &str, capital_first: bool) -> String {
    let mut camel = String::new();
    for (index, word) in name.split('_').enumerate() {
        let mut letters = word.chars();
        if index > 0 || capital_first {
            camel.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        }
        camel.extend(letters);
    }
    camel
}

pub(super) fn span(start: i32, end: i32, last: i32) -> String {
    match end {
        _ if end == start => start.to_string(),
        _ if end >= last => format!("{start} to max"),
        _ => format!("{start} to {end}"),
    }
}

pub(super) fn bracketed(options: Vec<String>) -> String {
    match options.is_empty() {
        true => String::new(),
        false => format!(" [{}]", options.join(", ")),
    }
}
