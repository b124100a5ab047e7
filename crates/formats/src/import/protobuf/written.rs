//! Custom options and extensions as they are written, for a file whose imports may be missing.

use std::collections::{BTreeMap, HashMap};

use contract::{Extra, SchemaParts};
use prost_types::{FieldDescriptorProto, FileDescriptorProto, UninterpretedOption};
use protox::prost_reflect::DescriptorPool;

use super::compile::is_standard;
use super::option_values::OptionValue;
use super::parts::Holder;

#[derive(Default)]
pub(super) struct Written {
    /// By the full name of a field, a message, an enum or a file.
    parts: HashMap<String, Extra>,
    /// Each with the scope that it is declared in.
    extensions: Vec<(String, FieldDescriptorProto)>,
}

fn qualified(scope: &str, name: &str) -> String {
    format!("{scope}.{name}").trim_start_matches('.').to_owned()
}

/// Each kind of declaration has its own type for them.
macro_rules! options {
    ($declared:expr) => {
        $declared
            .options
            .iter()
            .flat_map(|all| &all.uninterpreted_option)
    };
}

impl Written {
    pub fn collect(&mut self, file: &FileDescriptorProto) {
        self.add_options(file.name(), Holder::File, options!(file));
        let mut scopes = vec![(
            file.package().to_owned(),
            &file.message_type,
            &file.enum_type,
            &file.extension,
        )];
        while let Some((scope, messages, enums, extensions)) = scopes.pop() {
            self.extensions
                .extend(extensions.iter().map(|one| (scope.clone(), one.clone())));
            for declared in enums {
                let name = qualified(&scope, declared.name());
                self.add_options(&name, Holder::Type, options!(declared));
                for value in &declared.value {
                    self.add_options(&name, Holder::Member(value.name()), options!(value));
                }
            }
            for message in messages {
                let name = qualified(&scope, message.name());
                self.add_options(&name, Holder::Type, options!(message));
                for oneof in &message.oneof_decl {
                    self.add_options(&name, Holder::Member(oneof.name()), options!(oneof));
                }
                for field in &message.field {
                    let name = qualified(&name, field.name());
                    self.add_options(&name, Holder::Field, options!(field));
                }
                scopes.push((
                    name,
                    &message.nested_type,
                    &message.enum_type,
                    &message.extension,
                ));
            }
        }
    }

    fn add_options<'a>(
        &mut self,
        full_name: &str,
        holder: Holder<'_>,
        options: impl Iterator<Item = &'a UninterpretedOption>,
    ) {
        let mut values: BTreeMap<&str, OptionValue> = BTreeMap::new();
        for option in options.filter(|option| !is_standard(option)) {
            let name = option.name.first().map_or("", |part| &part.name_part);
            values
                .entry(name.trim_start_matches('.'))
                .or_default()
                .add(option);
        }
        for (name, value) in values {
            let extra = self.parts.entry(full_name.to_owned()).or_default();
            holder.add_option(name, &value.spelt(), extra);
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
            self.parts.entry(message).or_default().add_part(name, value);
        }
    }

    pub fn add_parts(&self, full_name: &str, extra: &mut Extra) {
        if let Some(own) = self
            .parts
            .get(full_name)
            .and_then(|own| own.schema_parts.as_ref())
        {
            extra.parts_mut().all.extend(own.all.iter().cloned());
        }
    }
}
