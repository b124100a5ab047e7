//! Writes a descriptor as a `.proto` file.
//!
//! A Kafka message names its type by its place among its siblings, so messages never move.

use std::collections::{HashMap, HashSet, VecDeque};

use contract::limits::MAX_NESTING;
use prost_reflect::{
    DynamicMessage, EnumDescriptor, ExtensionDescriptor, FieldDescriptor, FileDescriptor, Kind,
    MessageDescriptor, ServiceDescriptor, Syntax,
};
use prost_types::FieldDescriptorProto;
use prost_types::field_descriptor_proto::{Label, Type};

use super::options::{options, quoted};
use super::spelling::{
    bracketed, camel_case, groups_of, implied_message, oneof_index, span, type_name,
};

const LAST_FIELD_NUMBER: i32 = 536_870_911;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    Declared,
    /// Imports by path, fields by number, and so on.
    Normal,
}

pub(super) fn print(file: &FileDescriptor, order: Order) -> String {
    let mut printer = Printer {
        text: String::new(),
        depth: 0,
        is_proto3: file.syntax() == Syntax::Proto3,
        order,
        groups: HashSet::new(),
    };
    printer.file(file);
    printer.text
}

struct Printer {
    text: String,
    depth: usize,
    is_proto3: bool,
    order: Order,
    groups: HashSet<String>,
}

impl Printer {
    fn line(&mut self, line: &str) {
        self.text.push_str(&"  ".repeat(self.depth));
        self.text.push_str(line);
        self.text.push('\n');
    }

    fn block(&mut self, head: &str, body: impl FnOnce(&mut Self)) {
        if self.depth == 0 {
            self.text.push('\n');
        }
        self.line(&format!("{head} {{"));
        self.depth += 1;
        body(self);
        self.depth -= 1;
        self.line("}");
    }

    fn options(&mut self, declared: &DynamicMessage) {
        for option in options(declared) {
            self.line(&format!("option {option};"));
        }
    }

    fn ordered<T, K: Ord>(&self, items: impl Iterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<T> {
        let mut items: Vec<T> = items.collect();
        if self.order == Order::Normal {
            items.sort_by_key(key);
        }
        items
    }

    fn file(&mut self, file: &FileDescriptor) {
        let proto = file.file_descriptor_proto();
        self.line(&format!(
            "syntax = \"proto{}\";",
            2 + u8::from(self.is_proto3)
        ));
        if !file.package_name().is_empty() {
            self.line(&format!("package {};", file.package_name()));
        }
        for (index, path) in self.ordered((0..).zip(&proto.dependency), |(_, path)| *path) {
            let manner = match index {
                _ if proto.public_dependency.contains(&index) => "public ",
                _ if proto.weak_dependency.contains(&index) => "weak ",
                _ => "",
            };
            self.line(&format!("import {manner}{};", quoted(path.as_bytes())));
        }
        self.options(&file.options());
        let groups = groups_of(file.extensions());
        for message in file
            .messages()
            .filter(|message| !groups.contains(message.full_name()))
        {
            self.message(&message);
        }
        self.enums(file.enums());
        self.extensions(file.extensions());
        for service in file.services() {
            self.service(&service);
        }
    }

    fn message(&mut self, message: &MessageDescriptor) {
        self.block(&format!("message {}", message.name()), |this| {
            this.body(message)
        });
    }

    fn body(&mut self, message: &MessageDescriptor) {
        let proto = message.descriptor_proto();
        self.options(&message.options());
        let reserved = proto.reserved_range.iter();
        let reserved = reserved.map(|range| (range.start(), range.end().saturating_sub(1)));
        self.reserved(reserved, &proto.reserved_name, LAST_FIELD_NUMBER);
        for range in self.ordered(proto.extension_range.iter(), |range| range.start()) {
            let range = span(
                range.start(),
                range.end().saturating_sub(1),
                LAST_FIELD_NUMBER,
            );
            self.line(&format!("extensions {range};"));
        }
        let mut fields: Vec<FieldDescriptor> = message.fields().collect();
        if self.order == Order::Declared {
            fields.sort_by(|a, b| a.path().cmp(b.path()));
        }
        // A map or a group declares a nested message where it stands.
        let implied: HashSet<String> = fields.iter().filter_map(implied_message).collect();
        let groups = groups_of(message.child_extensions());
        let nested = message.child_messages();
        let mut nested: VecDeque<_> = nested
            .filter(|inner| !groups.contains(inner.full_name()))
            .collect();
        let mut oneofs: HashMap<i32, Vec<&FieldDescriptor>> = HashMap::new();
        for field in &fields {
            if let Some(index) = oneof_index(field.field_descriptor_proto()) {
                oneofs.entry(index).or_default().push(field);
            }
        }
        for field in &fields {
            let members = match oneof_index(field.field_descriptor_proto()) {
                Some(index) => oneofs.remove(&index).unwrap_or_default(),
                None => vec![field],
            };
            for _ in members.iter().filter_map(|member| implied_message(member)) {
                while let Some(inner) = nested.pop_front()
                    && !implied.contains(inner.full_name())
                {
                    self.message(&inner);
                }
            }
            match oneof_index(field.field_descriptor_proto()).and(field.containing_oneof()) {
                Some(_) if members.is_empty() => {}
                Some(oneof) => self.block(&format!("oneof {}", oneof.name()), |this| {
                    this.options(&oneof.options());
                    members.iter().for_each(|member| this.member(member));
                }),
                None => self.member(field),
            }
        }
        for inner in nested
            .iter()
            .filter(|inner| !implied.contains(inner.full_name()))
        {
            self.message(inner);
        }
        self.enums(message.child_enums());
        self.extensions(message.child_extensions());
    }

    fn member(&mut self, field: &FieldDescriptor) {
        let is_map = field.is_map() && implied_message(field).is_some();
        self.field(
            field.field_descriptor_proto(),
            &field.kind(),
            &field.options(),
            is_map,
        );
    }

    fn field(
        &mut self,
        proto: &FieldDescriptorProto,
        kind: &Kind,
        declared: &DynamicMessage,
        is_map: bool,
    ) {
        let label = match proto.label() {
            _ if is_map || oneof_index(proto).is_some() => "",
            Label::Repeated => "repeated ",
            Label::Required => "required ",
            Label::Optional if self.is_proto3 && !proto.proto3_optional() => "",
            Label::Optional => "optional ",
        };
        let default = proto.default_value.as_ref().map(|default| match kind {
            Kind::String => format!("default = {}", quoted(default.as_bytes())),
            Kind::Bytes => format!("default = \"{default}\""),
            _ => format!("default = {default}"),
        });
        let json_name = proto.json_name.as_ref();
        let json_name = json_name
            .filter(|name| proto.extendee.is_none() && **name != camel_case(proto.name(), false))
            .map(|name| format!("json_name = {}", quoted(name.as_bytes())));
        let all = default
            .into_iter()
            .chain(json_name)
            .chain(options(declared));
        let tail = format!("= {}{}", proto.number(), bracketed(all.collect()));
        match kind {
            Kind::Message(group) if proto.r#type() == Type::Group => {
                let head = format!("{label}group {} {tail}", group.name());
                // In a descriptor two groups may share a message, or one may hold itself.
                let is_new = self.groups.insert(group.full_name().to_owned());
                self.block(&head, |this| {
                    if is_new && this.depth < MAX_NESTING {
                        this.body(group);
                    }
                });
            }
            Kind::Message(entry) if is_map => {
                let types: Vec<_> = entry
                    .fields()
                    .map(|field| type_name(&field.kind()))
                    .collect();
                self.line(&format!(
                    "map<{}> {} {tail};",
                    types.join(", "),
                    proto.name()
                ));
            }
            _ => self.line(&format!(
                "{label}{} {} {tail};",
                type_name(kind),
                proto.name()
            )),
        }
    }

    fn reserved(&mut self, ranges: impl Iterator<Item = (i32, i32)>, names: &[String], last: i32) {
        for (start, end) in self.ordered(ranges, |range| *range) {
            self.line(&format!("reserved {};", span(start, end, last)));
        }
        for name in self.ordered(names.iter(), |name| *name) {
            self.line(&format!("reserved {};", quoted(name.as_bytes())));
        }
    }

    fn enums(&mut self, enums: impl Iterator<Item = EnumDescriptor>) {
        for declared in self.ordered(enums, |declared| declared.name().to_owned()) {
            self.block(&format!("enum {}", declared.name()), |this| {
                let proto = declared.enum_descriptor_proto();
                this.options(&declared.options());
                let reserved = proto.reserved_range.iter();
                let reserved = reserved.map(|range| (range.start(), range.end()));
                this.reserved(reserved, &proto.reserved_name, i32::MAX);
                let mut values: Vec<_> = declared.values().collect();
                values.sort_by(|a, b| a.path().cmp(b.path()));
                // The first value is the default, so it stays first.
                let key = |(index, value): &(usize, prost_reflect::EnumValueDescriptor)| {
                    (*index > 0, value.number())
                };
                for (_, value) in this.ordered(values.into_iter().enumerate(), key) {
                    let options = bracketed(options(&value.options()));
                    this.line(&format!("{} = {}{options};", value.name(), value.number()));
                }
            });
        }
    }

    fn extensions(&mut self, extensions: impl Iterator<Item = ExtensionDescriptor>) {
        for extension in self.ordered(extensions, |extension| extension.name().to_owned()) {
            let head = format!("extend .{}", extension.containing_message().full_name());
            self.block(&head, |this| {
                let proto = extension.field_descriptor_proto();
                this.field(proto, &extension.kind(), &extension.options(), false);
            });
        }
    }

    fn service(&mut self, service: &ServiceDescriptor) {
        self.block(&format!("service {}", service.name()), |this| {
            this.options(&service.options());
            for method in service.methods() {
                let side = |streams, message: MessageDescriptor| {
                    format!(
                        "({}.{})",
                        if streams { "stream " } else { "" },
                        message.full_name()
                    )
                };
                let input = side(method.is_client_streaming(), method.input());
                let output = side(method.is_server_streaming(), method.output());
                let head = format!("rpc {}{input} returns {output}", method.name());
                this.block(&head, |this| this.options(&method.options()));
            }
        });
    }
}
