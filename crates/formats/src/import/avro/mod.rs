//! Avro schemas and protocols.

mod names;
mod parts;
mod scalars;

use std::collections::{HashMap, HashSet};

use contract::problem::failure;
use contract::{Field, LogicalType, Object, Problem, Value};

use self::names::{Named, aliases, collect_names, is_record, name_of};
use self::scalars::{of_type, scalar};
use super::Draft;
use super::expansion::{Expansion, RECURSIVE, Stop, expand};
use super::json::{self, Json, list, set_property, text, texts};
use super::resolved::{Purpose, main_object};

const PRIMITIVES: [&str; 8] = [
    "null", "boolean", "int", "long", "float", "double", "bytes", "string",
];

/// The keys that give a type its structure, in the order of Avro's canonical form.
pub(crate) const STRUCTURE: [&str; 7] = [
    "name",
    "namespace",
    "type",
    "fields",
    "symbols",
    "items",
    "values",
];

pub(super) fn read(source: &str, purpose: Purpose) -> Result<Draft, Problem> {
    read_parsed(&json::parse(source)?, &[], source, source.len(), purpose)
}

/// `referenced` holds schemas that define types for `root`.
pub(super) fn read_parsed(
    root: &Json,
    referenced: &[Json],
    source: &str,
    bytes: usize,
    purpose: Purpose,
) -> Result<Draft, Problem> {
    let namespace = root["namespace"].as_str().unwrap_or("");
    let tops = match root {
        Json::Array(schemas) => schemas.as_slice(),
        protocol if protocol.get("protocol").is_some() => list(&protocol["types"]),
        array if array["type"] == "array" => std::slice::from_ref(&array["items"]),
        schema => std::slice::from_ref(schema),
    };
    let mut named = HashMap::new();
    for top in tops {
        collect_names(top, namespace, &mut named);
    }
    for other in referenced {
        collect_names(other, "", &mut named);
    }
    let definition = |top| {
        let name = Json::as_str(top)?;
        named
            .get(&name.rsplit_once('.').unwrap_or(("", name)))
            .copied()
    };
    let tops: Vec<&Json> = match referenced {
        [] => tops.iter().collect(),
        _ => tops
            .iter()
            .map(|top| definition(top).unwrap_or(top))
            .collect(),
    };
    let (objects, notes) = expand(bytes, |expansion| {
        let mut reader = Reader {
            source,
            named: &named,
            open: Vec::new(),
            keeps_parts: purpose == Purpose::Comparison,
            expansion,
        };
        let records = tops.iter().filter(|top| is_record(top));
        let mut objects = records
            .map(|record| reader.object(record, namespace))
            .collect::<Result<Vec<_>, _>>()?;
        if reader.keeps_parts {
            reader.top_parts(root, &tops, &mut main_object(&mut objects).extra)?;
        }
        Ok(objects)
    })?;
    if objects.is_empty() {
        return Err(failure(
            "invalid-avro",
            format!(
                "the Avro schema has no record at its top, {}",
                super::NO_FIELDS
            ),
        )
        .hint(r#"a record looks like {"type": "record", "name": "Order", "fields": [...]}"#));
    }
    Ok(Draft::of_objects(objects, notes))
}

struct Reader<'a, 'b> {
    source: &'a str,
    named: &'a Named<'a>,
    /// The records that are being written out.
    open: Vec<(&'a str, &'a str)>,
    keeps_parts: bool,
    expansion: &'b mut Expansion,
}

#[derive(Clone, Copy)]
struct Place<'a, 'p> {
    namespace: &'a str,
    path: &'p str,
    depth: usize,
}

impl<'a> Reader<'a, '_> {
    fn object(&mut self, record: &'a Json, enclosing: &'a str) -> Result<Object, Stop> {
        let (namespace, name) = name_of(record, enclosing);
        if name.is_empty() {
            return Err(self
                .invalid("a record has no `name`".into(), "record")
                .into());
        }
        let mut object = Object {
            name: name.into(),
            physical_type: Some("record".into()),
            description: text(&record["doc"]),
            former_names: aliases(record),
            fields: self.fields(
                record,
                Place {
                    namespace,
                    path: name,
                    depth: 0,
                },
            )?,
            ..Object::default()
        };
        if !namespace.is_empty() {
            set_property(
                &mut object.extra,
                "avroNamespace",
                Value::Text(namespace.into()),
            );
        }
        if self.keeps_parts {
            parts::of_named_type(record, (namespace, name), &mut object.extra);
            object.extra.parts_mut().stands_alone = true;
        }
        Ok(object)
    }

    fn fields(&mut self, record: &'a Json, at: Place<'a, '_>) -> Result<Vec<Field>, Stop> {
        let (namespace, record_name) = name_of(record, at.namespace);
        let Some(declared) = record["fields"].as_array() else {
            return Err(self
                .invalid(
                    format!("the record `{record_name}` has no list of `fields`"),
                    record_name,
                )
                .into());
        };
        self.open.push((namespace, record_name));
        let (mut fields, mut names) = (Vec::new(), HashSet::new());
        for declaration in declared {
            let Some(name) = text(&declaration["name"]) else {
                return Err(self
                    .invalid(
                        format!("a field of `{record_name}` has no `name`"),
                        record_name,
                    )
                    .into());
            };
            if !names.insert(name.clone()) {
                return Err(self
                    .invalid(
                        format!("`{record_name}` has two fields named `{name}`"),
                        &name,
                    )
                    .into());
            }
            let path = format!("{}.{name}", at.path);
            let mut field = self.typed(
                &declaration["type"],
                Place {
                    namespace,
                    path: &path,
                    depth: at.depth + 1,
                },
            )?;
            if declaration.get("logicalType").is_some() {
                self.expansion.notes.add("a `logicalType` beside a field's `type`, not inside it, means nothing to Avro and is left out", &path);
            }
            if self.keeps_parts {
                parts::of_attributes(declaration, &[], &mut field.extra);
            }
            field.name = name;
            field.description = text(&declaration["doc"]).or(field.description);
            field.former_names = aliases(declaration);
            if let Some(default) = declaration
                .get("default")
                .filter(|default| !default.is_null())
            {
                set_property(
                    &mut field.extra,
                    "avroDefault",
                    Value::Text(default.to_string()),
                );
            }
            self.expansion.count(&field, at.depth, &path)?;
            fields.push(field);
        }
        self.open.pop();
        Ok(fields)
    }

    fn typed(&mut self, schema: &'a Json, at: Place<'a, '_>) -> Result<Field, Stop> {
        let kind = match schema {
            Json::Array(branches) => return self.union(branches, at),
            Json::String(kind) => kind.as_str(),
            Json::Object(_) => match &schema["type"] {
                Json::String(kind) => kind.as_str(),
                inner => return self.typed(inner, at),
            },
            _ => {
                let field = at
                    .path
                    .trim_end_matches("[]")
                    .rsplit('.')
                    .next()
                    .unwrap_or("");
                return Err(self
                    .invalid(format!("`{}` has no type", at.path), field)
                    .into());
            }
        };
        let mut field = match kind {
            "record" | "error" | "enum" | "fixed" if schema.is_object() => {
                return self.named_type(schema, at);
            }
            "array" | "map" if schema.is_object() => self.collection(schema, kind, at)?,
            _ if PRIMITIVES.contains(&kind) => scalar(kind, schema),
            _ => return self.reference(kind, at),
        };
        let annotation = schema["logicalType"].as_str();
        if annotation.is_some_and(|annotation| !field.type_label().starts_with(annotation)) {
            self.expansion.notes.add(
                "a `logicalType` that is unknown or does not suit its type is left out",
                at.path,
            );
        }
        if self.keeps_parts {
            parts::of_unnamed_type(schema, &mut field);
        }
        field.required = kind != "null";
        Ok(field)
    }

    fn collection(
        &mut self,
        schema: &'a Json,
        kind: &str,
        at: Place<'a, '_>,
    ) -> Result<Field, Stop> {
        let (logical_type, key) = if kind == "map" {
            (LogicalType::Map, "values")
        } else {
            (LogicalType::Array, "items")
        };
        let mut field = of_type(logical_type, kind);
        if self.expansion.may_descend(at.depth, at.path) {
            let path = format!("{}[]", at.path);
            let items = self.typed(
                &schema[key],
                Place {
                    path: &path,
                    depth: at.depth + 1,
                    ..at
                },
            )?;
            self.expansion.count(&items, at.depth, &path)?;
            field.items = Some(Box::new(items));
            field.keys = (kind == "map").then(|| {
                Box::new(Field {
                    required: true,
                    ..of_type(LogicalType::String, "string")
                })
            });
        } else if self.keeps_parts {
            field.extra.add_unread_part();
        }
        Ok(field)
    }

    fn named_type(&mut self, schema: &'a Json, at: Place<'a, '_>) -> Result<Field, Stop> {
        let (namespace, name) = name_of(schema, at.namespace);
        let mut field = match schema["type"].as_str() {
            Some("enum") => {
                let mut field = of_type(LogicalType::String, "enum");
                field.constraints.allowed_values = contract::allowed_values(
                    texts(&schema["symbols"]).into_iter().map(Value::Text),
                );
                field
            }
            Some("fixed") => scalar("fixed", schema),
            _ => {
                let mut field = of_type(LogicalType::Object, "record");
                if self.open.contains(&(namespace, name)) {
                    self.expansion.notes.add(RECURSIVE, at.path);
                } else if self.expansion.may_descend(at.depth, at.path) {
                    field.fields = self.fields(schema, at)?;
                } else if self.keeps_parts {
                    field.extra.add_unread_part();
                }
                field
            }
        };
        if self.keeps_parts {
            parts::of_named_type(schema, (namespace, name), &mut field.extra);
        }
        field.required = true;
        field.description = text(&schema["doc"]);
        let full_name = if namespace.is_empty() {
            name.to_owned()
        } else {
            format!("{namespace}.{name}")
        };
        set_property(&mut field.extra, "avroName", Value::Text(full_name));
        if let Some(size) = schema["size"]
            .as_u64()
            .filter(|_| field.constraints.precision.is_some())
        {
            set_property(
                &mut field.extra,
                "avroSize",
                Value::Number(size.to_string()),
            );
        }
        if let Some(symbol) = schema["default"].as_str() {
            set_property(
                &mut field.extra,
                "avroEnumDefault",
                Value::Text(symbol.into()),
            );
        }
        Ok(field)
    }

    fn reference(&mut self, name: &'a str, at: Place<'a, '_>) -> Result<Field, Stop> {
        let candidates = [
            name.rsplit_once('.').unwrap_or((at.namespace, name)),
            ("", name),
        ];
        if let Some((key, schema)) = candidates
            .iter()
            .find_map(|key| self.named.get_key_value(key))
        {
            return self.named_type(
                schema,
                Place {
                    namespace: key.0,
                    ..at
                },
            );
        }
        let lowercase = name.to_lowercase();
        let meant = PRIMITIVES
            .iter()
            .find(|known| strsim::jaro_winkler(known, &lowercase) > 0.87);
        let is_elsewhere = name.contains('.')
            || (name.starts_with(char::is_uppercase) && !PRIMITIVES.contains(&lowercase.as_str()));
        if is_elsewhere {
            self.expansion.notes.add(
                "these types are defined in another file, so what they hold is left out",
                name,
            );
            return Ok(Field {
                required: true,
                physical_type: Some(name.into()),
                ..Field::default()
            });
        }
        let problem = self.invalid(
            format!(
                "`{}` has the type `{name}`, which Avro does not know",
                at.path
            ),
            name,
        );
        Err(match meant {
            Some(meant) => problem.hint(format!("did you mean `{meant}`?")),
            None => problem.hint(format!(
                "use one of {}, or the name of a record, enum or fixed",
                PRIMITIVES.join(", ")
            )),
        }
        .into())
    }

    /// A choice of several types is an object with one optional field for each, as in Avro's JSON encoding.
    fn union(&mut self, branches: &'a [Json], at: Place<'a, '_>) -> Result<Field, Stop> {
        self.expansion.spend(branches.len())?;
        let choices: Vec<&Json> = branches
            .iter()
            .filter(|branch| **branch != "null" && branch["type"] != "null")
            .collect();
        let mut field = match choices[..] {
            [] => scalar("null", &Json::Null),
            [only] => self.typed(only, at)?,
            _ => of_type(LogicalType::Object, "union"),
        };
        if choices.len() > 1 && self.expansion.may_descend(at.depth, at.path) {
            let mut names = HashSet::new();
            for (index, choice) in choices.iter().enumerate() {
                let label = [choice, &choice["name"], &choice["type"]]
                    .into_iter()
                    .find_map(Json::as_str)
                    .unwrap_or("union");
                let mut name = label.rsplit('.').next().unwrap_or(label).to_owned();
                if name.is_empty() || !names.insert(name.clone()) {
                    name = format!("{name}_{index}");
                }
                let path = format!("{}.{name}", at.path);
                let branch = self.typed(
                    choice,
                    Place {
                        path: &path,
                        depth: at.depth + 1,
                        ..at
                    },
                )?;
                self.expansion.count(&branch, at.depth, &path)?;
                field.fields.push(Field {
                    name,
                    required: false,
                    ..branch
                });
            }
        } else if choices.len() > 1 && self.keeps_parts {
            field.extra.add_unread_part();
        }
        field.required = !choices.is_empty() && choices.len() == branches.len();
        Ok(field)
    }

    fn invalid(&self, message: String, word: &str) -> Problem {
        json::placed_at_word(failure("invalid-avro", message), self.source, word)
    }
}
