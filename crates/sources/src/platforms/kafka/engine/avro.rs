//! Avro's binary encoding as JSON, in the shape that an import of its schema describes.

use std::collections::HashSet;

use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::schema::{Name, NamesRef, ResolvedSchema, SchemaKind};
use apache_avro::types::Value;
use apache_avro::validator::{
    self, EnumSymbolNameValidator, RecordFieldNameValidator, SchemaNameValidator,
    SchemaNamespaceValidator,
};
use apache_avro::{AvroResult, BigDecimal, Schema, util};
use jiff::civil::Time;
use jiff::{SignedDuration, Timestamp};

use super::to_json::{array, base64, float, object, quoted};
use crate::Registered;

const MAX_BYTES: usize = 64 << 20;
/// The library counts a union and a reference as levels too.
const MAX_DEPTH: usize = 200;

/// The schemas that it refers to, and last its own.
pub struct Schemas(Vec<Schema>);

impl Schemas {
    pub fn parse(registered: &Registered) -> Result<Self, String> {
        util::max_allocation_bytes(MAX_BYTES);
        util::max_decode_recursion_depth(MAX_DEPTH);
        AnyName::allow();
        let own = without_defaults(&registered.text);
        // Some clients write the types that they refer to into the schema as well.
        if let Ok(schema) = Schema::parse_str(&own) {
            return Ok(Self(vec![schema]));
        }
        let others = registered.references.iter();
        let others = others.map(|other| without_defaults(&other.text));
        let (own, mut all) =
            Schema::parse_str_with_list(&own, others).map_err(|error| error.to_string())?;
        all.push(own);
        Ok(Self(all))
    }

    pub fn decoder(&self) -> Result<Decoder<'_>, String> {
        let own = &self.0[self.0.len() - 1];
        let build = || {
            let resolve = || ResolvedSchema::new_with_schemata(self.0.iter().collect());
            let reader = GenericDatumReader::builder(own).resolved_writer_schemata(resolve()?);
            Ok(Decoder {
                own,
                reader: reader.build()?,
                names: resolve()?.get_names().clone(),
            })
        };
        build().map_err(|error: apache_avro::Error| error.to_string())
    }
}

/// Names are not in the bytes, and registries hold some that Avro's specification forbids.
struct AnyName;

impl AnyName {
    /// The library keeps its first setting, so each later call changes nothing.
    fn allow() {
        validator::set_schema_name_validator(Box::new(Self)).ok();
        validator::set_schema_namespace_validator(Box::new(Self)).ok();
        validator::set_record_field_name_validator(Box::new(Self)).ok();
        validator::set_enum_symbol_name_validator(Box::new(Self)).ok();
    }
}

impl SchemaNameValidator for AnyName {
    /// Where the name begins, after its namespace.
    fn validate(&self, name: &str) -> AvroResult<usize> {
        Ok(name.rfind('.').map_or(0, |dot| dot + 1))
    }
}

impl SchemaNamespaceValidator for AnyName {
    fn validate(&self, _: &str) -> AvroResult<()> {
        Ok(())
    }
}

impl RecordFieldNameValidator for AnyName {
    fn validate(&self, _: &str) -> AvroResult<()> {
        Ok(())
    }
}

impl EnumSymbolNameValidator for AnyName {
    fn validate(&self, _: &str) -> AvroResult<()> {
        Ok(())
    }
}

/// Decoding needs no default, and registries hold some that the library would refuse.
fn without_defaults(text: &str) -> String {
    fn strip(json: &mut serde_json::Value) {
        match json {
            serde_json::Value::Array(items) => items.iter_mut().for_each(strip),
            serde_json::Value::Object(entries) => {
                entries.remove("default");
                entries.values_mut().for_each(strip);
            }
            _ => {}
        }
    }
    let Ok(mut json) = serde_json::from_str(text) else {
        return text.to_owned();
    };
    strip(&mut json);
    json.to_string()
}

pub struct Decoder<'a> {
    own: &'a Schema,
    reader: GenericDatumReader<'a>,
    names: NamesRef<'a>,
}

impl Decoder<'_> {
    /// The error never quotes the data.
    pub fn decode(&self, mut data: &[u8]) -> Result<String, &'static str> {
        let value = self.reader.read_value(&mut data);
        let value = value.map_err(|_| "it does not fit its Avro schema")?;
        match (value, self.own) {
            _ if !data.is_empty() => Err("it goes on after its Avro schema ends"),
            // A topic of several kinds of event has a union of records.
            (Value::Union(index, value), Schema::Union(union)) => {
                Ok(self.json(*value, &union.variants()[index as usize]))
            }
            (value, schema) => Ok(self.json(value, schema)),
        }
    }

    fn json(&self, value: Value, schema: &Schema) -> String {
        let schema = match schema {
            Schema::Ref { name } => self.names.get(name).copied().unwrap_or(schema),
            _ => schema,
        };
        match (value, schema) {
            (Value::Record(values), Schema::Record(record)) => {
                let fields = values.into_iter().zip(&record.fields);
                object(fields.map(|((name, value), field)| (name, self.json(value, &field.schema))))
            }
            (Value::Array(items), Schema::Array(of)) => {
                array(items.into_iter().map(|item| self.json(item, &of.items)))
            }
            (Value::Map(entries), Schema::Map(of)) => {
                let entries = entries.into_iter();
                object(entries.map(|(key, value)| (key, self.json(value, &of.types))))
            }
            (Value::Union(index, value), Schema::Union(union)) => {
                let (branches, index) = (union.variants(), index as usize);
                let json = self.json(*value, &branches[index]);
                match branch_name(branches, index) {
                    Some(name) => object([(name, json)].into_iter()),
                    None => json,
                }
            }
            (Value::Decimal(digits), Schema::Decimal(decimal)) => {
                BigDecimal::new(digits.into(), decimal.scale as i64).to_string()
            }
            (value, _) => scalar(value),
        }
    }
}

/// A choice of several types is an object with a field for each. `None` if there is no choice.
fn branch_name(branches: &[Schema], index: usize) -> Option<String> {
    let is_value = |schema: &&Schema| !matches!(schema, Schema::Null);
    if branches.iter().filter(is_value).count() < 2 || !is_value(&&branches[index]) {
        return None;
    }
    let mut taken = HashSet::new();
    let name = |(place, schema): (usize, &Schema)| {
        let name = schema.name().map_or_else(|| kind_name(schema), Name::name);
        match taken.insert(name.to_owned()) {
            true => name.to_owned(),
            false => format!("{name}_{place}"),
        }
    };
    let names: Vec<_> = branches[..=index]
        .iter()
        .filter(is_value)
        .enumerate()
        .map(name)
        .collect();
    names.into_iter().next_back()
}

/// The type beneath a logical one.
fn kind_name(schema: &Schema) -> &'static str {
    match SchemaKind::from(schema) {
        SchemaKind::Boolean => "boolean",
        SchemaKind::Int | SchemaKind::Date | SchemaKind::TimeMillis => "int",
        SchemaKind::Float => "float",
        SchemaKind::Double => "double",
        SchemaKind::Bytes | SchemaKind::Decimal | SchemaKind::BigDecimal => "bytes",
        SchemaKind::String | SchemaKind::Uuid => "string",
        SchemaKind::Array => "array",
        SchemaKind::Map => "map",
        _ => "long",
    }
}

fn scalar(value: Value) -> String {
    const MILLI: i128 = 1_000_000;
    match value {
        Value::Boolean(value) => value.to_string(),
        Value::Int(number) => number.to_string(),
        Value::Long(number) => number.to_string(),
        Value::Float(number) => float(number),
        Value::Double(number) => float(number),
        Value::BigDecimal(number) => number.to_string(),
        Value::String(text) | Value::Enum(_, text) => quoted(&text),
        Value::Uuid(uuid) => quoted(&uuid.to_string()),
        Value::Bytes(bytes) | Value::Fixed(_, bytes) => base64(&bytes),
        Value::Duration(duration) => base64(&<[u8; 12]>::from(duration)),
        Value::Date(days) => moment(days.into(), 86_400_000 * MILLI, "%Y-%m-%d"),
        Value::TimeMillis(count) => time(i64::from(count) * 1000),
        Value::TimeMicros(count) => time(count),
        Value::TimestampMillis(count) => moment(count, MILLI, IN_UTC),
        Value::TimestampMicros(count) => moment(count, 1000, IN_UTC),
        Value::TimestampNanos(count) => moment(count, 1, IN_UTC),
        Value::LocalTimestampMillis(count) => moment(count, MILLI, LOCAL),
        Value::LocalTimestampMicros(count) => moment(count, 1000, LOCAL),
        Value::LocalTimestampNanos(count) => moment(count, 1, LOCAL),
        _ => "null".into(),
    }
}

const IN_UTC: &str = "%Y-%m-%dT%H:%M:%S%.fZ";
const LOCAL: &str = "%Y-%m-%dT%H:%M:%S%.f";

/// One that is out of range stays a number, which then fails the check of its type.
fn moment(count: i64, unit_in_nanos: i128, format: &str) -> String {
    let nanos = i128::from(count) * unit_in_nanos;
    let seconds = i64::try_from(nanos.div_euclid(1_000_000_000)).unwrap_or(i64::MAX);
    match Timestamp::new(seconds, nanos.rem_euclid(1_000_000_000) as i32) {
        Ok(moment) => quoted(&moment.strftime(format).to_string()),
        Err(_) => count.to_string(),
    }
}

fn time(micros: i64) -> String {
    match Time::midnight().checked_add(SignedDuration::from_micros(micros)) {
        Ok(time) => quoted(&time.to_string()),
        Err(_) => micros.to_string(),
    }
}
