//! A proto3 message for each object, with the types that it needs declared inside it.

use std::collections::{BTreeSet, HashSet};

use contract::types::Physical;
use contract::{Contract, Field, LogicalType, Object, Problem, Value};

use super::left_out::{LIMITS, UNTYPED};
use super::names::{RENAMED, Scope, identifier, is_identifier, pascal_case};
use super::shape::{Shape, allowed, property, shape, stored_name};
use crate::import::notes::Notes;

const INTEGERS: [&str; 10] = [
    "int32", "int64", "uint32", "uint64", "sint32", "sint64", "fixed32", "fixed64", "sfixed32",
    "sfixed64",
];
/// Types of `google.protobuf`, after the file that declares them.
const WELL_KNOWN: [(&str, &str); 7] = [
    ("timestamp", "Timestamp"),
    ("duration", "Duration"),
    ("any", "Any"),
    ("empty", "Empty"),
    ("field_mask", "FieldMask"),
    ("struct", "Struct Value ListValue"),
    (
        "wrappers",
        "DoubleValue FloatValue Int64Value UInt64Value Int32Value UInt32Value BoolValue StringValue BytesValue",
    ),
];

pub(super) fn write(contract: &Contract, notes: &mut Notes) -> Result<String, Problem> {
    let mut message_names = Scope::new(str::to_owned);
    message_names.reserve("google");
    let mut imports = BTreeSet::new();
    let mut messages = String::new();
    for object in &contract.objects {
        let mut writer = Writer {
            types: reserved_names(object),
            declarations: Vec::new(),
            imports: &mut imports,
            notes,
        };
        let fields = writer.fields(&object.fields, &object.name);
        let body = [fields]
            .into_iter()
            .chain(writer.declarations)
            .collect::<Vec<_>>()
            .join("\n");
        let name = message_names.claim(&if is_identifier(&object.name) {
            object.name.clone()
        } else {
            pascal_case(&object.name)
        });
        messages += &format!(
            "\n{}{}",
            comment(object.description.as_deref()),
            block("message", &name, &body)
        );
    }
    let package = contract
        .objects
        .iter()
        .find_map(|object| property(&object.extra, "protobufPackage")?.as_str());
    let package = package
        .filter(|name| name.split('.').all(is_identifier))
        .map_or_else(|| identifier(&contract.id).to_lowercase(), str::to_owned);
    let imports: String = imports
        .iter()
        .map(|file| format!("import \"google/protobuf/{file}.proto\";\n"))
        .collect();
    let gap = if imports.is_empty() { "" } else { "\n" };
    Ok(format!(
        "syntax = \"proto3\";\n\npackage {package};\n{gap}{imports}{messages}"
    ))
}

/// A type must not have the name of a field, or of the entry type that a map declares.
fn reserved_names(object: &Object) -> Scope {
    let mut scope = Scope::new(str::to_owned);
    for at in object.all_fields() {
        scope.reserve(&identifier(stored_name(at.field)));
        scope.reserve(&format!("{}Entry", pascal_case(stored_name(at.field))));
    }
    scope
}

fn comment(text: Option<&str>) -> String {
    let lines = text.into_iter().flat_map(|text| text.trim().lines());
    lines
        .map(|line| {
            format!("// {}", line.replace(char::is_control, " "))
                .trim_end()
                .to_owned()
                + "\n"
        })
        .collect()
}

fn block(keyword: &str, name: &str, body: &str) -> String {
    let indented: String = body
        .lines()
        .map(|line| {
            if line.is_empty() {
                "\n".into()
            } else {
                format!("  {line}\n")
            }
        })
        .collect();
    format!("{keyword} {name} {{\n{indented}}}\n")
}

/// Protobuf refuses names that differ only in case and underscores.
fn json_key(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

struct Writer<'a> {
    types: Scope,
    declarations: Vec<String>,
    imports: &'a mut BTreeSet<&'static str>,
    notes: &'a mut Notes,
}

impl Writer<'_> {
    fn fields(&mut self, fields: &[Field], parent: &str) -> String {
        let mut names = Scope::new(json_key);
        let numbers = self.numbers(fields, parent);
        let mut named: Vec<_> = fields
            .iter()
            .zip(numbers)
            .map(|(field, number)| {
                (
                    field,
                    names.identifier_for(stored_name(field), self.notes),
                    number,
                )
            })
            .collect();
        let maps = named
            .iter()
            .filter(|(field, ..)| matches!(shape(field), Shape::Map(_)));
        let entry_types: HashSet<String> = maps
            .map(|(_, name, _)| format!("{}Entry", pascal_case(name)))
            .collect();
        for (field, name, _) in named
            .iter_mut()
            .filter(|(_, name, _)| entry_types.contains(name))
        {
            name.push('_');
            self.notes.add(RENAMED, format!("{} → {name}", field.name));
        }
        let mut body = String::new();
        for group in named.chunk_by(|a, b| oneof(a.0) == oneof(b.0)) {
            let lines: String = group
                .iter()
                .map(|(field, name, number)| self.field(field, name, *number, parent))
                .collect();
            body += &oneof(group[0].0).map_or(lines.clone(), |name| {
                block("oneof", &self.types.claim(&names.claim(name)), &lines)
            });
        }
        body
    }

    /// A field's id is its number where it can be one. The others count on from the highest.
    fn numbers(&mut self, fields: &[Field], parent: &str) -> Vec<u32> {
        let is_valid =
            |number: &u32| (1..1 << 29).contains(number) && !(19_000..20_000).contains(number);
        let mut taken = HashSet::new();
        let stated: Vec<Option<u32>> = fields
            .iter()
            .map(|field| {
                field
                    .id
                    .as_deref()?
                    .parse()
                    .ok()
                    .filter(|number| is_valid(number) && taken.insert(*number))
            })
            .collect();
        if stated.contains(&None) {
            self.notes.add("fields with no number as their `id` are numbered in order, so reordering them changes the encoding", parent);
        }
        let highest = taken.iter().copied().max().unwrap_or(0);
        let mut free = (highest..1 << 29)
            .chain(1..highest)
            .filter(|number| is_valid(number) && !taken.contains(number));
        stated
            .into_iter()
            .filter_map(|number| number.or_else(|| free.next()))
            .collect()
    }

    fn field(&mut self, field: &Field, name: &str, number: u32, parent: &str) -> String {
        let path = format!("{parent}.{}", field.name);
        let kind = self.labelled(field, &path);
        let has_presence = oneof(field).is_some()
            || !matches!(shape(field), Shape::Scalar(_))
            || kind.starts_with(".google.");
        let label = if field.required || has_presence {
            ""
        } else {
            "optional "
        };
        let options = if field.deprecated {
            " [deprecated = true]"
        } else {
            ""
        };
        format!(
            "{}{label}{kind} {name} = {number}{options};\n",
            comment(field.description.as_deref())
        )
    }

    fn labelled(&mut self, field: &Field, path: &str) -> String {
        match shape(field) {
            Shape::Array(items) => format!("repeated {}", self.single(items, &format!("{path}[]"))),
            Shape::Map(values) => {
                let keys = field.keys.as_deref().filter(|keys| {
                    matches!(
                        keys.logical_type,
                        Some(LogicalType::Integer | LogicalType::Boolean)
                    )
                });
                let keys = keys.map_or("string".into(), |keys| self.single(keys, path));
                format!("map<{keys}, {}>", self.single(values, &format!("{path}[]")))
            }
            _ => self.single(field, path),
        }
    }

    /// A list or a map cannot stand directly in another, so it is wrapped in a message.
    fn single(&mut self, field: &Field, path: &str) -> String {
        let wanted = pascal_case(path.rsplit('.').next().unwrap_or(path));
        let body = match shape(field) {
            Shape::Struct(fields) => self.fields(fields, path),
            Shape::Array(_) | Shape::Map(_) => {
                format!("{} values = 1;\n", self.labelled(field, path))
            }
            Shape::Scalar(physical) => {
                return self
                    .enumeration(field, &wanted, path)
                    .unwrap_or_else(|| self.scalar(field, physical, path));
            }
        };
        let name = self.types.claim(&wanted);
        self.declarations.push(block("message", &name, &body));
        name
    }

    /// Only what was an enum becomes one: text with a list of values is encoded differently.
    fn enumeration(&mut self, field: &Field, wanted: &str, path: &str) -> Option<String> {
        let values: Vec<String> = allowed(field)?.into_iter().map(Value::to_string).collect();
        let mut keys = HashSet::new();
        let is_usable = |value: &String| {
            is_identifier(value)
                && !matches!(value.as_str(), "option" | "reserved")
                && keys.insert(json_key(value))
        };
        if field.physical_type.as_deref() != Some("enum") || !values.iter().all(is_usable) {
            self.notes.add(LIMITS, path);
            return None;
        }
        let stated = property(&field.extra, "protobufNumbers").and_then(|numbers| {
            values
                .iter()
                .map(|value| numbers.get(value)?.as_str()?.parse().ok())
                .collect::<Option<Vec<i32>>>()
        });
        let numbers = stated
            .filter(|numbers| numbers.contains(&0))
            .unwrap_or_else(|| (0..).take(values.len()).collect());
        let has_aliases = numbers.iter().collect::<HashSet<_>>().len() < numbers.len();
        let mut entries: Vec<_> = values.iter().zip(numbers).collect();
        entries.sort_by_key(|(_, number)| *number != 0);
        let lines = entries
            .iter()
            .map(|(value, number)| format!("{value} = {number};\n"));
        let body: String = has_aliases
            .then(|| "option allow_alias = true;\n".to_owned())
            .into_iter()
            .chain(lines)
            .collect();
        let name = self.types.claim(wanted);
        // An enum's values share the scope around it, so one whose values are taken gets a scope of its own.
        if values.iter().any(|value| self.types.is_taken(value)) {
            let mut inner = Scope::new(str::to_owned);
            values.iter().for_each(|value| inner.reserve(value));
            let inner = inner.claim("Value");
            self.declarations
                .push(block("message", &name, &block("enum", &inner, &body)));
            return Some(format!("{name}.{inner}"));
        }
        values.iter().for_each(|value| self.types.reserve(value));
        self.declarations.push(block("enum", &name, &body));
        Some(name)
    }

    fn well_known(&mut self, name: &str) -> Option<String> {
        let (file, _) = WELL_KNOWN
            .iter()
            .find(|(_, names)| names.split(' ').any(|known| known == name))?;
        self.imports.insert(file);
        Some(format!(".google.protobuf.{name}"))
    }

    fn scalar(&mut self, field: &Field, physical: Physical, path: &str) -> String {
        let written = field.physical_type.as_deref().unwrap_or("");
        let well_known = written.strip_prefix("google.protobuf.").or(match physical {
            Physical::Timestamp { .. } => Some("Timestamp"),
            Physical::Json if field.logical_type == Some(LogicalType::Array) => Some("ListValue"),
            Physical::Json => Some("Struct"),
            _ => None,
        });
        if let Some(name) = well_known.and_then(|name| self.well_known(name)) {
            return name;
        }
        match physical {
            Physical::Integer { .. } if INTEGERS.contains(&written) => written.into(),
            Physical::Integer { bits, unsigned } if bits <= 64 => format!(
                "{}int{}",
                if unsigned { "u" } else { "" },
                if bits > 32 { 64 } else { 32 }
            ),
            Physical::Float { bits } => if bits > 32 { "double" } else { "float" }.into(),
            Physical::Boolean => "bool".into(),
            Physical::Binary { .. } => "bytes".into(),
            Physical::Text { .. } | Physical::Special(_) => "string".into(),
            _ => {
                self.notes.add(UNTYPED, path);
                "string".into()
            }
        }
    }
}

fn oneof(field: &Field) -> Option<&str> {
    let name = property(&field.extra, "protobufOneof")?.as_str()?;
    (is_identifier(name) && field.items.is_none()).then_some(name)
}
