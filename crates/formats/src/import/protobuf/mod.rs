//! Protobuf. Each top-level message is an object, and a field's number is its id.

mod compile;
mod option_values;
mod parts;
mod written;

use std::collections::{HashMap, HashSet};

use protox::prost_reflect::{
    Cardinality, DescriptorPool, FieldDescriptor, FileDescriptor, Kind, MessageDescriptor,
};

pub(super) use self::compile::position_of;
use self::written::Written;
use super::expansion::{Expansion, RECURSIVE, Stop, expand};
use super::json::set_property;
use super::notes::Notes;
use super::resolved::Purpose;
use super::{Draft, Source};
use contract::allowed_values;
use contract::problem::failure;
use contract::{Field, LogicalType, Object, Problem, Value};

/// `whole` has the same files with their custom options and extensions, which compiling here drops.
/// Without it, a comparison takes them as they are written.
pub(super) fn read(
    text: &str,
    source: &Source<'_>,
    purpose: Purpose,
    whole: Option<&DescriptorPool>,
) -> Result<Draft, Problem> {
    let mut file_notes = Notes::default();
    let compiled = compile::compile(text, source.neighbours, &mut file_notes)?;
    let written = (purpose == Purpose::Comparison && whole.is_none()).then_some(&compiled.written);
    let whole =
        (purpose == Purpose::Comparison).then(|| whole.unwrap_or(compiled.file.parent_pool()));
    let comments = if source.skip_comments {
        Comments::new()
    } else {
        comments(&compiled.file)
    };
    let (objects, notes) = expand(compiled.bytes, |expansion| {
        let mut reader = Reader {
            comments: &comments,
            uses_editions: compiled.uses_editions,
            open: Vec::new(),
            written_out: HashSet::new(),
            whole,
            written,
            expansion,
        };
        if whole.is_some() {
            return reader.objects_with_parts(&compiled.file);
        }
        compiled
            .file
            .messages()
            .map(|message| reader.object(&message))
            .collect::<Result<Vec<_>, _>>()
    })?;
    if objects.is_empty() {
        return Err(failure(
            "invalid-protobuf",
            format!("the file declares no message, {}", super::NO_FIELDS),
        ));
    }
    let mut draft = Draft::of_objects(objects, notes);
    draft.notes.extend(file_notes.into_lines());
    Ok(draft)
}

/// By file, then by the place in its descriptor.
type Comments = HashMap<String, HashMap<Vec<i32>, String>>;

fn comments(main: &FileDescriptor) -> Comments {
    let of_file = |file: FileDescriptor| {
        let locations = file
            .file_descriptor_proto()
            .source_code_info
            .iter()
            .flat_map(|info| &info.location);
        let found = locations.filter_map(|location| {
            let comment = location
                .leading_comments
                .as_ref()
                .or(location.trailing_comments.as_ref())?;
            let lines: Vec<&str> = comment
                .trim_start_matches('*')
                .lines()
                .map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end())
                .collect();
            Some((location.path.clone(), lines.join("\n").trim().to_owned()))
                .filter(|(_, text)| !text.is_empty())
        });
        (file.name().to_owned(), found.collect())
    };
    main.parent_pool().files().map(of_file).collect()
}

struct Reader<'a> {
    comments: &'a Comments,
    uses_editions: bool,
    /// The messages that are being written out.
    open: Vec<MessageDescriptor>,
    /// The full names of the messages that a field holds.
    written_out: HashSet<String>,
    /// The same files with their options and extensions, if the parts are kept.
    whole: Option<&'a DescriptorPool>,
    /// Those options and extensions, where `whole` lacks them.
    written: Option<&'a Written>,
    expansion: &'a mut Expansion,
}

impl Reader<'_> {
    fn object(&mut self, message: &MessageDescriptor) -> Result<Object, Stop> {
        let mut object = Object {
            name: message.name().into(),
            physical_type: Some("message".into()),
            description: self.comment(&message.parent_file(), message.path()),
            deprecated: message
                .descriptor_proto()
                .options
                .as_ref()
                .is_some_and(|options| options.deprecated()),
            fields: self.fields(message, message.name(), 0)?,
            ..Object::default()
        };
        if !message.package_name().is_empty() {
            set_property(
                &mut object.extra,
                "protobufPackage",
                Value::Text(message.package_name().into()),
            );
        }
        Ok(object)
    }

    fn comment(&self, file: &FileDescriptor, place: &[i32]) -> Option<String> {
        self.comments.get(file.name())?.get(place).cloned()
    }

    fn fields(
        &mut self,
        message: &MessageDescriptor,
        parent: &str,
        depth: usize,
    ) -> Result<Vec<Field>, Stop> {
        self.open.push(message.clone());
        let mut declared: Vec<FieldDescriptor> = message.fields().collect();
        declared.sort_by(|a, b| a.path().cmp(b.path()));
        let fields = declared
            .iter()
            .map(|field| self.field(field, parent, depth + 1))
            .collect();
        self.open.pop();
        fields
    }

    fn field(
        &mut self,
        declared: &FieldDescriptor,
        parent: &str,
        depth: usize,
    ) -> Result<Field, Stop> {
        let path = format!("{parent}.{}", declared.name());
        let mut field = match declared.kind() {
            Kind::Message(entry) if declared.is_map() => Field {
                keys: self.element(&entry.map_entry_key_field().kind(), &path, depth)?,
                items: self.element(&entry.map_entry_value_field().kind(), &path, depth)?,
                ..of_type(LogicalType::Map, "map")
            },
            kind if declared.is_list() => Field {
                items: self.element(&kind, &path, depth)?,
                ..of_type(LogicalType::Array, "array")
            },
            kind => Field {
                // A field without presence reads as its zero value, never as null.
                required: declared.cardinality() == Cardinality::Required
                    || !(self.uses_editions || declared.supports_presence()),
                ..self.typed(&kind, &path, depth)?
            },
        };
        let proto = declared.field_descriptor_proto();
        field.name = declared.name().into();
        field.id = Some(declared.number().to_string());
        field.description = self.comment(&declared.parent_file(), declared.path());
        field.deprecated = proto
            .options
            .as_ref()
            .is_some_and(|options| options.deprecated());
        if let Some(oneof) = declared
            .containing_oneof()
            .filter(|_| !proto.proto3_optional())
        {
            set_property(
                &mut field.extra,
                "protobufOneof",
                Value::Text(oneof.name().into()),
            );
        }
        if let Some(whole) = self
            .in_whole(declared.parent_message())
            .and_then(|one| one.get_field(declared.number()))
        {
            parts::of_field(&whole, &mut field.extra);
        }
        if let Some(written) = self.written {
            written.add_parts(declared.full_name(), &mut field.extra);
        }
        self.expansion.count(&field, depth, &path)?;
        Ok(field)
    }

    fn element(
        &mut self,
        kind: &Kind,
        parent: &str,
        depth: usize,
    ) -> Result<Option<Box<Field>>, Stop> {
        let path = format!("{parent}[]");
        let element = Field {
            required: true,
            ..self.typed(kind, &path, depth + 1)?
        };
        self.expansion.count(&element, depth, &path)?;
        Ok(Some(Box::new(element)))
    }

    fn typed(&mut self, kind: &Kind, path: &str, depth: usize) -> Result<Field, Stop> {
        Ok(match kind {
            Kind::Message(message) => {
                if let Some(known) = well_known(message) {
                    return Ok(known);
                }
                let mut field = of_type(LogicalType::Object, "message");
                if self.open.contains(message) {
                    self.expansion.notes.add(RECURSIVE, path);
                    if self.whole.is_some() {
                        field
                            .extra
                            .add_part("the type that it repeats", message.name());
                    }
                } else if self.expansion.may_descend(depth, path) {
                    field.fields = self.fields(message, path, depth)?;
                    if self.whole.is_some() {
                        self.written_out.insert(message.full_name().to_owned());
                        self.of_message(message, &mut field.extra);
                    }
                } else if self.whole.is_some() {
                    field.extra.add_unread_part();
                }
                field
            }
            Kind::Enum(declared) => {
                let values = &declared.enum_descriptor_proto().value;
                let mut field = of_type(LogicalType::String, "enum");
                field.constraints.allowed_values =
                    allowed_values(values.iter().map(|value| Value::Text(value.name().into())));
                if self.whole.is_some() {
                    self.of_enum(declared, &mut field.extra);
                }
                if (0..)
                    .zip(values)
                    .any(|(index, value)| value.number() != index)
                {
                    let numbers = values.iter().map(|value| {
                        (
                            value.name().to_owned(),
                            Value::Number(value.number().to_string()),
                        )
                    });
                    set_property(
                        &mut field.extra,
                        "protobufNumbers",
                        Value::Map(numbers.collect()),
                    );
                }
                field
            }
            scalar => of_scalar(scalar),
        })
    }
}

fn of_type(logical_type: LogicalType, physical_type: &str) -> Field {
    Field {
        logical_type: Some(logical_type),
        physical_type: Some(physical_type.into()),
        ..Field::default()
    }
}

fn of_scalar(kind: &Kind) -> Field {
    let logical_type = match kind {
        Kind::Double | Kind::Float => LogicalType::Number,
        Kind::Bool => LogicalType::Boolean,
        Kind::String | Kind::Bytes => LogicalType::String,
        _ => LogicalType::Integer,
    };
    // A scalar's debug form is its keyword in Protobuf.
    of_type(logical_type, &format!("{kind:?}"))
}

fn well_known(message: &MessageDescriptor) -> Option<Field> {
    let name = message.full_name();
    let logical_type = match name.strip_prefix("google.protobuf.")? {
        "Timestamp" => LogicalType::Timestamp,
        "Duration" | "FieldMask" => LogicalType::String,
        "Struct" | "Value" | "Any" | "Empty" => LogicalType::Object,
        "ListValue" => LogicalType::Array,
        _ if message.parent_file().name() == "google/protobuf/wrappers.proto" => {
            of_scalar(&message.get_field(1)?.kind()).logical_type?
        }
        _ => return None,
    };
    Some(of_type(logical_type, name))
}
