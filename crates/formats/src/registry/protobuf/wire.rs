//! Protobuf's wire rules, with the verdicts of Confluent's registry.

use std::collections::{BTreeMap, HashSet, VecDeque};

use contract::words::some_of;
use prost_reflect::{Cardinality, FieldDescriptor, FileDescriptor, Kind, MessageDescriptor};

use super::spelling::oneof_index;
use crate::registry::conflict::{Direction, Findings, child};

pub(in crate::registry) fn compare(
    writer: &FileDescriptor,
    reader: &FileDescriptor,
    findings: &mut Findings,
) {
    let mut wire = Wire {
        packages: (writer.package_name(), reader.package_name()),
        waiting: VecDeque::new(),
        direction: findings.direction,
        findings,
    };
    wire.packages();
    wire.declarations(writer, reader);
    let mut seen = HashSet::new();
    while let Some((written, read)) = wire.waiting.pop_front()
        && wire.findings.spend(1)
    {
        if seen.insert((written.full_name().to_owned(), read.full_name().to_owned())) {
            wire.message(&written, &read);
        }
    }
}

struct Wire<'a> {
    /// The writer's and the reader's.
    packages: (&'a str, &'a str),
    waiting: VecDeque<(MessageDescriptor, MessageDescriptor)>,
    direction: Direction,
    findings: &'a mut Findings,
}

fn within<'a>(package: &str, full_name: &'a str) -> &'a str {
    let rest = full_name.strip_prefix(package);
    rest.and_then(|rest| rest.strip_prefix('.'))
        .unwrap_or(full_name)
}

/// Types of one group read each other's bytes.
fn group(kind: &Kind) -> &'static str {
    match kind {
        Kind::Int32 | Kind::Int64 | Kind::Uint32 | Kind::Uint64 | Kind::Bool | Kind::Enum(_) => {
            "varint"
        }
        Kind::Sint32 | Kind::Sint64 => "zigzag",
        Kind::Fixed32 | Kind::Sfixed32 => "fixed32",
        Kind::Fixed64 | Kind::Sfixed64 => "fixed64",
        Kind::String | Kind::Bytes => "bytes",
        Kind::Float => "float",
        Kind::Double => "double",
        Kind::Message(_) => "message",
    }
}

fn type_of(field: &FieldDescriptor) -> String {
    match field.kind() {
        Kind::Message(entry) if field.is_map() => {
            let types: Vec<_> = entry.fields().map(|field| type_of(&field)).collect();
            format!("map<{}>", types.join(", "))
        }
        Kind::Message(message) if field.is_group() => format!("group {}", message.name()),
        Kind::Message(message) => message.full_name().into(),
        Kind::Enum(declared) => declared.full_name().into(),
        scalar => format!("{scalar:?}"),
    }
}

fn oneof_of(field: &FieldDescriptor) -> Option<String> {
    let oneof = oneof_index(field.field_descriptor_proto()).and(field.containing_oneof());
    oneof.map(|oneof| oneof.name().to_owned())
}

impl Wire<'_> {
    fn packages(&mut self) {
        let spell = |package: &str| match package {
            "" => "none".to_owned(),
            _ => format!("`{package}`"),
        };
        let (old, new) = self.direction.in_time(self.packages.0, self.packages.1);
        if old != new {
            let message = format!("the package changed from {} to {}", spell(old), spell(new));
            let fix = "keep the package, since readers find a message by its full name";
            self.findings.add("package-changed", "", message, fix);
        }
    }

    /// Any message of the file may be the one that was written.
    fn declarations(&mut self, writer: &FileDescriptor, reader: &FileDescriptor) {
        let mut files = vec![writer.clone()];
        let mut declared = VecDeque::new();
        let mut seen = HashSet::new();
        while let Some(file) = files.pop() {
            declared.extend(file.messages());
            files.extend(
                file.public_dependencies()
                    .filter(|file| seen.insert(file.index())),
            );
        }
        while let Some(written) = declared.pop_front() {
            let name = within(self.packages.0, written.full_name());
            let pool = reader.parent_pool();
            let read = pool.get_message_by_name(&format!("{}.{name}", self.packages.1));
            match read.or_else(|| pool.get_message_by_name(name)) {
                _ if written.is_map_entry() => {}
                Some(read) => {
                    declared.extend(written.child_messages());
                    self.waiting.push_back((written, read));
                }
                None => self.findings.add(
                    "message-missing",
                    name,
                    format!(
                        "{} lacks this message, which {} may write",
                        self.direction.reader(),
                        self.direction.writer()
                    ),
                    self.direction.pick(
                        "keep the message under its name",
                        "declare it in an imported file, or use the mode BACKWARD",
                    ),
                ),
            }
        }
    }

    fn message(&mut self, written: &MessageDescriptor, read: &MessageDescriptor) {
        self.findings
            .spend(written.fields().len() + read.fields().len());
        let path = within(self.packages.1, read.full_name());
        for field in read.fields() {
            let source = written.get_field(field.number());
            let newer = source
                .as_ref()
                .map_or(&field, |source| self.direction.pick(&field, source));
            let path = child(path, newer.name());
            if field.is_required() && !source.as_ref().is_some_and(FieldDescriptor::is_required) {
                self.required(self.direction, source.is_some(), &path);
            }
            if let Some(source) = source {
                self.field(&source, &field, &path);
            }
        }
        // A oneof lives on under its name, or in any of its fields.
        let mut oneofs: HashSet<_> = read.oneofs().map(|oneof| oneof.name().to_owned()).collect();
        let kept = written
            .fields()
            .filter(|field| read.get_field(field.number()).is_some());
        oneofs.extend(kept.filter_map(|field| oneof_of(&field)));
        for field in written.fields() {
            let target = read.get_field(field.number());
            let path = child(path, field.name());
            if field.is_required() && target.is_none() {
                self.required(
                    self.direction.pick(Direction::Forward, Direction::Backward),
                    false,
                    &path,
                );
            }
            if let Some(oneof) = oneof_of(&field).filter(|oneof| oneofs.contains(oneof))
                && target.is_none()
            {
                self.findings.add(
                    "oneof-field-missing",
                    &path,
                    format!(
                        "{} lacks this field of the oneof `{oneof}`, which would read as not set",
                        self.direction.reader()
                    ),
                    self.direction.pick(
                        "keep the field in the oneof, and mark it deprecated",
                        "add the field outside the oneof, or use the mode BACKWARD",
                    ),
                );
            }
        }
        self.merged_oneofs(written, read, path);
    }

    /// `needed_by` is the direction whose reader has the field as `required`.
    fn required(&mut self, needed_by: Direction, is_in_both: bool, path: &str) {
        let (rule, message, fix) = match (needed_by, is_in_both) {
            (Direction::Backward, false) => (
                "required-field-added",
                "the new field is `required`",
                "make it `optional`",
            ),
            (Direction::Backward, true) => (
                "required-field-added",
                "the field became `required`",
                "keep its label",
            ),
            (Direction::Forward, false) => (
                "required-field-removed",
                "a `required` field is gone",
                "keep the field",
            ),
            (Direction::Forward, true) => (
                "required-field-removed",
                "the field is no longer `required`",
                "keep its label",
            ),
        };
        self.findings.add(rule, path, message, fix);
    }

    fn field(&mut self, written: &FieldDescriptor, read: &FieldDescriptor, path: &str) {
        let (old, new) = self.direction.in_time(written, read);
        let number = read.number();
        let fix = format!("leave number {number} as it was, and give the new field a new number");
        if !self.reads(written, read) {
            let message = format!(
                "the type of field {number} changed from `{}` to `{}`",
                type_of(old),
                type_of(new)
            );
            self.findings.add("type-changed", path, message, fix);
            return;
        }
        self.required_enum(written, read, path);
        let is_repeated = |field: &FieldDescriptor| field.cardinality() == Cardinality::Repeated;
        if is_repeated(written) != is_repeated(read)
            && !matches!(group(&read.kind()), "bytes" | "message")
        {
            let change = if is_repeated(new) {
                "became"
            } else {
                "is no longer"
            };
            let message = format!(
                "field {number} {change} `repeated`, and a list of numbers is written differently"
            );
            self.findings.add("label-changed", path, message, fix);
        }
    }

    /// A proto2 reader sets a value that it does not know aside, and then misses the field.
    fn required_enum(&mut self, written: &FieldDescriptor, read: &FieldDescriptor, path: &str) {
        let (true, Kind::Enum(known)) = (read.is_required(), read.kind()) else {
            return;
        };
        let lacks = |number: i32| known.get_value(number).is_none();
        let unknown: Vec<String> = match written.kind() {
            Kind::Enum(values) => {
                self.findings.spend(values.values().len());
                let unknown = values.values().filter(|value| lacks(value.number()));
                unknown.map(|value| format!("`{}`", value.name())).collect()
            }
            Kind::Bool if !lacks(0) && !lacks(1) => Vec::new(),
            _ => vec![format!("some values of `{}`", type_of(written))],
        };
        if !unknown.is_empty() {
            let message = format!(
                "the enum of {} lacks {}, so the `required` field would read as missing",
                self.direction.reader(),
                some_of(&unknown)
            );
            let fix = self.direction.pick(
                "keep the values, or make the field `optional`",
                "make the field `optional` first, or use the mode BACKWARD",
            );
            self.findings.add("enum-value-missing", path, message, fix);
        }
    }

    fn reads(&mut self, written: &FieldDescriptor, read: &FieldDescriptor) -> bool {
        match (written.kind(), read.kind()) {
            (Kind::Message(from), Kind::Message(to)) => {
                let is_same = from.full_name() == to.full_name()
                    || within(from.package_name(), from.full_name())
                        == within(to.package_name(), to.full_name());
                // The name of a map's entries follows the field's, and so means nothing.
                let reads = written.is_group() == read.is_group()
                    && written.is_map() == read.is_map()
                    && (is_same || read.is_map());
                if reads && read.is_map() {
                    let mut pairs = from.fields().zip(to.fields());
                    return pairs.all(|(written, read)| self.reads(&written, &read));
                }
                self.waiting.extend(reads.then_some((from, to)));
                reads
            }
            (from, to) => group(&from) == group(&to),
        }
    }

    /// Of the fields of a oneof a reader keeps one, so it must not gather fields that are written together.
    fn merged_oneofs(&mut self, written: &MessageDescriptor, read: &MessageDescriptor, path: &str) {
        for oneof in read.oneofs() {
            let mut origins = BTreeMap::new();
            for field in oneof
                .fields()
                .filter_map(|field| written.get_field(field.number()))
            {
                let origin = oneof_of(&field).unwrap_or_else(|| field.name().into());
                origins
                    .entry(origin)
                    .or_insert(format!("`{}`", field.name()));
            }
            if origins.len() > 1 {
                let names: Vec<String> = origins.into_values().collect();
                self.findings.add(
                    "fields-moved-to-oneof",
                    &child(path, oneof.name()),
                    format!(
                        "{} may set {} together, and this oneof of {} keeps only one",
                        self.direction.writer(),
                        some_of(&names),
                        self.direction.reader()
                    ),
                    self.direction.pick(
                        "move at most one existing field, and only into a new oneof",
                        "keep the fields in the oneof",
                    ),
                );
            }
        }
    }
}
