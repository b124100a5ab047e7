//! Custom options and extensions as they are written, for a file whose imports may be missing.

use std::collections::HashMap;

use contract::{Extra, SchemaParts};
use prost_types::{FieldDescriptorProto, FileDescriptorProto, UninterpretedOption};
use protox::prost_reflect::DescriptorPool;

use super::compile::is_standard;

#[derive(Default)]
pub(super) struct Written {
    /// By the full name of a field or a message.
    parts: HashMap<String, Vec<(String, String)>>,
    /// Each with the scope that it is declared in.
    extensions: Vec<(String, FieldDescriptorProto)>,
}

fn qualified(scope: &str, name: &str) -> String {
    format!("{scope}.{name}").trim_start_matches('.').to_owned()
}

impl Written {
    pub fn collect(&mut self, file: &FileDescriptorProto) {
        let mut scopes = vec![(
            file.package().to_owned(),
            &file.message_type,
            &file.extension,
        )];
        while let Some((scope, messages, extensions)) = scopes.pop() {
            self.extensions
                .extend(extensions.iter().map(|one| (scope.clone(), one.clone())));
            for message in messages {
                let name = qualified(&scope, message.name());
                for field in &message.field {
                    let options = field
                        .options
                        .iter()
                        .flat_map(|all| &all.uninterpreted_option);
                    for option in options.filter(|option| !is_standard(option)) {
                        let parts = self.parts.entry(qualified(&name, field.name()));
                        parts.or_default().push(of_option(option));
                    }
                }
                scopes.push((name, &message.nested_type, &message.extension));
            }
        }
    }

    /// Finds the message of each extension, from its own scope outwards.
    pub fn link(&mut self, pool: &DescriptorPool) {
        for (scope, extension) in std::mem::take(&mut self.extensions) {
            let extended = extension.extendee();
            let scope = if extended.starts_with('.') {
                ""
            } else {
                &scope
            };
            let ends = scope.rmatch_indices('.').map(|(end, _)| end);
            let ends = [scope.len()].into_iter().chain(ends).chain([0]);
            let mut names = ends.map(|end| qualified(&scope[..end], extended));
            let Some(message) = names.find(|name| pool.get_message_by_name(name).is_some()) else {
                continue;
            };
            let value = match extension.type_name {
                Some(_) => SchemaParts::UNREAD.to_owned(),
                None => format!(
                    "{:?} {} {:?}",
                    extension.r#type(),
                    extension.number(),
                    extension.label()
                ),
            };
            let name = format!("the extension `{}`", extension.name());
            self.parts.entry(message).or_default().push((name, value));
        }
    }

    pub fn add_parts(&self, full_name: &str, extra: &mut Extra) {
        for (name, value) in self.parts.get(full_name).into_iter().flatten() {
            extra.add_part(name, value);
        }
    }
}

fn of_option(option: &UninterpretedOption) -> (String, String) {
    let name = option.name.first().map_or("", |part| &part.name_part);
    let name = format!("the option `{}`", name.trim_start_matches('.'));
    (name, SchemaParts::digest(&format!("{option:?}")))
}
