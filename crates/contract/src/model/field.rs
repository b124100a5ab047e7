//! Objects and their fields.

use super::{Extra, Link, QualityRule, Value};

/// A table, topic, file or message.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Object {
    pub name: String,
    /// An identity that outlives a rename.
    pub id: Option<String>,
    pub physical_name: Option<String>,
    /// `table`, `view`, `topic`.
    pub physical_type: Option<String>,
    pub description: Option<String>,
    pub tags: Vec<String>,
    pub links: Vec<Link>,
    pub former_names: Vec<String>,
    pub deprecated: bool,
    pub fields: Vec<Field>,
    pub quality: Vec<QualityRule>,
    pub relationships: Vec<Relationship>,
    pub registry_subject: Option<String>,
    pub extra: Extra,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Field {
    /// Empty for the items of an array and the keys and values of a map.
    pub name: String,
    /// An identity that outlives a rename: an ODCS `id` or a Protobuf number.
    pub id: Option<String>,
    pub physical_name: Option<String>,
    /// `None` where the source does not state it.
    pub logical_type: Option<LogicalType>,
    /// As written: `varchar(12)`.
    pub physical_type: Option<String>,
    pub required: bool,
    pub unique: bool,
    pub primary_key: bool,
    /// The place in a composite key, from 1.
    pub primary_key_position: Option<u32>,
    pub constraints: Constraints,
    /// The meaning, as Markdown.
    pub description: Option<String>,
    pub unit: Option<String>,
    pub timezone: Option<String>,
    pub examples: Vec<Value>,
    pub tags: Vec<String>,
    pub links: Vec<Link>,
    pub classification: Option<String>,
    /// Set when the document declares personal data, by flag, classification or tag.
    pub pii: Option<Pii>,
    pub deprecated: bool,
    /// The date on which a deprecated field goes away.
    pub sunset: Option<jiff::civil::Date>,
    pub former_names: Vec<String>,
    /// The children of an object.
    pub fields: Vec<Field>,
    /// The items of an array, or the values of a map.
    pub items: Option<Box<Field>>,
    /// The keys of a map.
    pub keys: Option<Box<Field>>,
    pub quality: Vec<QualityRule>,
    pub relationships: Vec<Relationship>,
    pub extra: Extra,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum LogicalType {
    String,
    Integer,
    Number,
    Boolean,
    Date,
    Timestamp,
    Time,
    Object,
    Array,
    Map,
    Vector,
}

impl LogicalType {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::Date => "date",
            Self::Timestamp => "timestamp",
            Self::Time => "time",
            Self::Object => "object",
            Self::Array => "array",
            Self::Map => "map",
            Self::Vector => "vector",
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Pii {
    /// `email`, `name`: present when the document says more than "true".
    pub category: Option<String>,
}

/// Promises about a field's values.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Constraints {
    pub minimum: Option<Bound>,
    pub maximum: Option<Bound>,
    pub multiple_of: Option<String>,
    pub min_length: Option<u64>,
    pub max_length: Option<u64>,
    pub min_items: Option<u64>,
    pub max_items: Option<u64>,
    pub unique_items: bool,
    pub pattern: Option<String>,
    pub format: Option<String>,
    /// From an `enum` or a rule that allows no invalid value.
    pub allowed_values: Option<Vec<AllowedValue>>,
    pub precision: Option<u32>,
    pub scale: Option<u32>,
    /// The length of a vector.
    pub dimensions: Option<u64>,
    /// Other `logicalTypeOptions`.
    pub other: Vec<(String, Value)>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Bound {
    /// A number, date or time.
    pub value: Value,
    pub exclusive: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct AllowedValue {
    pub value: Value,
    pub extra: Extra,
}

/// A foreign key. `from` is empty when it stands on the field itself.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Relationship {
    pub from: Vec<String>,
    pub to: Vec<String>,
    pub extra: Extra,
}

/// A field with its place in the contract.
#[derive(Debug, Clone)]
pub struct FieldAt<'a> {
    pub path: String,
    /// 0 for a field directly in its object.
    pub depth: usize,
    pub field: &'a Field,
}

impl Object {
    /// Every named field at every depth, parents before their children.
    pub fn all_fields(&self) -> Vec<FieldAt<'_>> {
        let mut found = Vec::new();
        collect(&self.fields, &self.name, 0, &mut found);
        found
    }
}

fn collect<'a>(fields: &'a [Field], parent: &str, depth: usize, found: &mut Vec<FieldAt<'a>>) {
    for field in fields {
        let mut path = format!("{parent}.{}", field.name);
        found.push(FieldAt {
            path: path.clone(),
            depth,
            field,
        });
        collect(&field.fields, &path, depth + 1, found);
        let mut element = field.items.as_deref();
        while let Some(inner) = element {
            path.push_str("[]");
            collect(&inner.fields, &path, depth + 1, found);
            element = inner.items.as_deref();
        }
    }
}

impl Field {
    /// The declared personal data in this field's own values, an array's items included.
    pub fn declared_pii(&self) -> Option<&Pii> {
        self.pii
            .as_ref()
            .or_else(|| self.items.as_deref().and_then(Self::declared_pii))
            .or_else(|| self.keys.as_deref().and_then(Self::declared_pii))
    }
}

/// Each value once. Null is a matter of `required`, not of the list.
pub fn allowed_values(values: impl IntoIterator<Item = Value>) -> Option<Vec<AllowedValue>> {
    let mut seen = std::collections::HashSet::new();
    let allowed: Vec<_> = values
        .into_iter()
        .filter(|value| *value != Value::Null && seen.insert(value.to_string()))
        .map(|value| AllowedValue {
            value,
            extra: Extra::default(),
        })
        .collect();
    (!allowed.is_empty()).then_some(allowed)
}
