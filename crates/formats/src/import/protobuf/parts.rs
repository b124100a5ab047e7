//! What a Protobuf file says, and a contract has no words for.

use std::collections::HashSet;

use contract::{Extra, Object, SchemaParts};
use protox::prost_reflect::{
    DynamicMessage, EnumDescriptor, FieldDescriptor, FileDescriptor, Kind, MapKey,
    MessageDescriptor, Value,
};

use super::Reader;
use crate::import::expansion::Stop;
use crate::import::resolved::main_object;

/// Whose option it is, in the name of a part.
#[derive(Clone, Copy)]
pub(super) enum Holder<'a> {
    Field,
    /// A message or an enum.
    Type,
    /// A `oneof` or an enum's value.
    Member(&'a str),
    File,
}

impl Holder<'_> {
    pub fn add_option(self, option: &str, spelt: &str, extra: &mut Extra) {
        let name = format!("the option `{option}`");
        match self {
            _ if spelt.is_empty() => {}
            Self::Field => extra.add_part(name, SchemaParts::digest(spelt)),
            Self::Type => extra.add_remark(format!("{name} of its type"), spelt),
            Self::Member(member) => extra.add_remark(format!("{name} of `{member}`"), spelt),
            Self::File => extra.add_remark(format!("{name} of its file"), spelt),
        }
    }

    fn add_options(self, options: &DynamicMessage, extra: &mut Extra) {
        for (option, value) in options.extensions() {
            self.add_option(option.full_name(), &spelt(value), extra);
        }
    }
}

pub(super) fn of_field(declared: &FieldDescriptor, extra: &mut Extra) {
    let proto = declared.field_descriptor_proto();
    if let Some(oneof) = declared
        .containing_oneof()
        .filter(|_| !proto.proto3_optional())
    {
        extra.add_part("its `oneof`", oneof.name());
    }
    // A writer leaves the field out to mean its default, which for an enum is the first value.
    let default = match declared.kind() {
        _ if declared.is_list() || declared.is_map() => String::new(),
        _ if proto.default_value.is_some() => proto.default_value().to_owned(),
        Kind::Enum(values) if values.default_value().number() != 0 => {
            values.default_value().name().to_owned()
        }
        _ => String::new(),
    };
    if !default.is_empty() {
        extra.add_part("its default", SchemaParts::digest(&default));
    }
    if declared.is_group() {
        extra.add_part("its encoding as a group", "");
    }
    Holder::Field.add_options(&declared.options(), extra);
}

/// Without the `doc` of Confluent's options, and with maps in order.
fn spelt(value: &Value) -> String {
    let joined = |items: Vec<String>| items.join("\0");
    match value {
        Value::Message(message) => {
            let fields = message.fields().filter(|(field, _)| field.name() != "doc");
            let own = fields.map(|(field, value)| (field.number(), value));
            let added = message
                .extensions()
                .map(|(field, value)| (field.number(), value));
            let all = own.chain(added);
            joined(
                all.map(|(number, value)| format!("{number}({})", spelt(value)))
                    .collect(),
            )
        }
        Value::List(items) => joined(items.iter().map(spelt).collect()),
        Value::Map(entries) => {
            let entry = |(key, value): (&MapKey, &Value)| {
                format!("{}({})", spelt(&Value::from(key.clone())), spelt(value))
            };
            let mut entries: Vec<String> = entries.iter().map(entry).collect();
            entries.sort();
            joined(entries)
        }
        Value::String(text) => text.clone(),
        Value::Bytes(bytes) => bytes.escape_ascii().to_string(),
        Value::Bool(flag) => flag.to_string(),
        Value::I32(number) | Value::EnumNumber(number) => number.to_string(),
        Value::I64(number) => number.to_string(),
        Value::U32(number) => number.to_string(),
        Value::U64(number) => number.to_string(),
        Value::F32(number) => number.to_string(),
        Value::F64(number) => number.to_string(),
    }
}

impl Reader<'_> {
    pub(super) fn in_whole(&self, message: &MessageDescriptor) -> Option<MessageDescriptor> {
        self.whole?.get_message_by_name(message.full_name())
    }

    pub(super) fn of_enum(&self, declared: &EnumDescriptor, extra: &mut Extra) {
        for value in &declared.enum_descriptor_proto().value {
            let name = format!("{}`{}`", SchemaParts::NUMBER, value.name());
            extra.add_part(name, value.number().to_string());
        }
        if let Some(written) = self.written {
            written.add_parts(declared.full_name(), extra);
        }
        if let Some(whole) = (self.whole).and_then(|all| all.get_enum_by_name(declared.full_name()))
        {
            Holder::Type.add_options(&whole.options(), extra);
            for value in whole.values() {
                Holder::Member(value.name()).add_options(&value.options(), extra);
            }
        }
    }

    pub(super) fn of_message(&self, message: &MessageDescriptor, extra: &mut Extra) {
        if let Some(written) = self.written {
            written.add_parts(message.full_name(), extra);
        }
        for range in message.extension_ranges() {
            extra.add_remark("its range of `extensions`", &format!("{range:?}"));
        }
        let Some(whole) = self.in_whole(message) else {
            return;
        };
        Holder::Type.add_options(&whole.options(), extra);
        for oneof in whole.oneofs() {
            Holder::Member(oneof.name()).add_options(&oneof.options(), extra);
        }
        for extension in whole.extensions() {
            let value = match extension.kind() {
                Kind::Message(_) | Kind::Enum(_) => SchemaParts::UNREAD.to_owned(),
                scalar => format!("{scalar:?} {} {}", extension.number(), extension.is_list()),
            };
            extra.add_part(format!("the extension `{}`", extension.name()), value);
        }
    }

    /// Any message of the file can be sent. One that another holds is seen through that field.
    pub(super) fn objects_with_parts(
        &mut self,
        file: &FileDescriptor,
    ) -> Result<Vec<Object>, Stop> {
        let mut messages: Vec<MessageDescriptor> = file.messages().collect();
        let (mut files, mut seen) = (vec![file.clone()], HashSet::new());
        let own = messages.len();
        while let Some(file) = files.pop() {
            for other in file
                .public_dependencies()
                .filter(|one| seen.insert(one.name().to_owned()))
            {
                messages.extend(other.messages());
                files.push(other);
            }
        }
        let (mut objects, mut holds) = (Vec::new(), Vec::new());
        for message in &messages[..own] {
            let mut object = self.object(message)?;
            object
                .extra
                .add_part(SchemaParts::TYPE_NAME, message.full_name());
            self.of_message(message, &mut object.extra);
            if let Some(written) = self.written {
                written.add_parts(file.name(), &mut object.extra);
            }
            if let Some(whole) = self.in_whole(message) {
                Holder::File.add_options(&whole.parent_file().options(), &mut object.extra);
            }
            objects.push(object);
            holds.push(std::mem::take(&mut self.written_out));
        }
        let held: HashSet<&str> = holds.iter().flatten().map(String::as_str).collect();

        // Those that none holds come first. The rest can only be in a circle.
        let mut order: Vec<usize> = (0..own).collect();
        order.sort_by_key(|place| held.contains(messages[*place].full_name()));
        let mut shown: HashSet<&str> = HashSet::new();
        for place in order {
            if !shown.contains(messages[place].full_name()) {
                objects[place].extra.parts_mut().stands_alone = true;
                shown.extend(holds[place].iter().map(String::as_str));
            }
        }

        for (object, message) in objects.iter_mut().zip(&messages) {
            self.unheld(message.child_messages().collect(), &held, &mut object.extra)?;
        }
        // A file that only passes on another's messages.
        if own == 0 {
            self.unheld(messages, &held, &mut main_object(&mut objects).extra)?;
        }
        Ok(objects)
    }

    /// Keeps those of these messages, and of the ones nested in them, that no field holds.
    fn unheld(
        &mut self,
        mut waiting: Vec<MessageDescriptor>,
        held: &HashSet<&str>,
        extra: &mut Extra,
    ) -> Result<(), Stop> {
        while let Some(message) = waiting.pop() {
            waiting.extend(message.child_messages());
            let name = message.full_name();
            if !message.is_map_entry() && !held.contains(name) {
                let field = self.typed(&Kind::Message(message.clone()), name, 0)?;
                extra.add_field_as_parts(&field, name);
            }
        }
        Ok(())
    }
}
