//! Confluent's own options. Its registry knows them by name: without an import, and also in a
//! package such as `io.confluent.shop`, where Protobuf would look for `confluent` below `io`.

use prost_types::{FileDescriptorProto, UninterpretedOption};

const FILE: &str = "confluent/meta.proto";

pub(super) fn is_meta(name: &str) -> bool {
    let subject = name
        .strip_prefix("confluent.")
        .and_then(|rest| rest.strip_suffix("_meta"));
    matches!(
        subject,
        Some("file" | "message" | "field" | "enum" | "enum_value")
    )
}

pub(super) fn resolve(file: &mut FileDescriptorProto) {
    let mut is_used = false;
    let mut qualify = |options: Option<&mut Vec<UninterpretedOption>>| {
        let names = options
            .into_iter()
            .flatten()
            .filter_map(|option| option.name.first_mut());
        for name in names.filter(|name| name.is_extension && is_meta(&name.name_part)) {
            name.name_part.insert(0, '.');
            is_used = true;
        }
    };
    qualify(
        file.options
            .as_mut()
            .map(|options| &mut options.uninterpreted_option),
    );
    let mut messages: Vec<_> = file.message_type.iter_mut().collect();
    let mut enums: Vec<_> = file.enum_type.iter_mut().collect();
    while let Some(message) = messages.pop() {
        qualify(
            message
                .options
                .as_mut()
                .map(|options| &mut options.uninterpreted_option),
        );
        for field in &mut message.field {
            qualify(
                field
                    .options
                    .as_mut()
                    .map(|options| &mut options.uninterpreted_option),
            );
        }
        messages.extend(&mut message.nested_type);
        enums.extend(&mut message.enum_type);
    }
    for declared in enums {
        qualify(
            declared
                .options
                .as_mut()
                .map(|options| &mut options.uninterpreted_option),
        );
        for value in &mut declared.value {
            qualify(
                value
                    .options
                    .as_mut()
                    .map(|options| &mut options.uninterpreted_option),
            );
        }
    }
    if is_used && file.name() != FILE && !file.dependency.iter().any(|import| import == FILE) {
        file.dependency.push(FILE.into());
    }
}
