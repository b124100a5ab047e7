//! Checks a schema, builds its types and writes every name in its JSON in full.

use std::collections::{HashMap, HashSet};

use contract::Problem;
use contract::problem::failure;
use contract::words::{closest, excerpt};

use super::names::{PRIMITIVES, qualified};
use super::{Decimal, Field, Name, Type, TypeId};
use crate::import::json::{Json, list};
use crate::registry::json_text::placed_at;

/// Every name repeats its namespace, so a long one would multiply.
const MAX_NAME_BYTES: usize = 1000;

#[derive(Default)]
pub(super) struct Parser {
    pub types: Vec<Type>,
    named: HashMap<String, TypeId>,
    /// The types before this one came from references, and may be defined again.
    first_own: TypeId,
}

/// A problem, and the JSON pointer to its place.
type Fault = Box<(Problem, String)>;

fn fault(pointer: impl Into<String>, message: impl Into<String>) -> Fault {
    Box::new((failure("invalid-avro", message), pointer.into()))
}

impl Parser {
    pub fn document(&mut self, json: &mut Json, text: &str) -> Result<TypeId, Problem> {
        self.first_own = self.types.len();
        let parsed = self.schema(json, "", "");
        parsed.map_err(|fault| placed_at(fault.0, text, &fault.1))
    }

    fn add(&mut self, kind: Type) -> TypeId {
        if let Some(name) = kind.name() {
            self.named.insert(name.full.clone(), self.types.len());
        }
        self.types.push(kind);
        self.types.len() - 1
    }

    fn schema(&mut self, json: &mut Json, namespace: &str, at: &str) -> Result<TypeId, Fault> {
        let keyword = match json {
            Json::String(name) => return self.by_name(name, namespace, at),
            Json::Array(branches) => return self.union(branches, namespace, at),
            _ => json["type"].as_str().map(str::to_owned),
        };
        let Some(mut keyword) = keyword else {
            let message = "a type is a name, a list of types, or an object whose `type` is a name";
            return Err(fault(format!("{at}/type"), message));
        };
        match keyword.as_str() {
            "record" | "error" => self.record(json, namespace, at),
            "enum" => self.enumeration(json, namespace, at),
            "fixed" => {
                let name = self.declare(json, namespace, at)?;
                let size = number(&json["size"]).ok_or_else(|| {
                    let message = format!("`{}` needs a whole number as its `size`", name.full);
                    fault(format!("{at}/size"), message)
                })?;
                Ok(self.add(Type::Fixed(name, size, decimal(json))))
            }
            "array" | "map" => {
                let is_map = keyword == "map";
                let key = if is_map { "values" } else { "items" };
                let inner = json.get_mut(key);
                let inner =
                    inner.ok_or_else(|| fault(at, format!("the {keyword} has no `{key}`")))?;
                let inner = self.schema(inner, namespace, &format!("{at}/{key}"))?;
                Ok(self.add(if is_map {
                    Type::Map(inner)
                } else {
                    Type::Array(inner)
                }))
            }
            "bytes" if decimal(json).is_some() => {
                Ok(self.add(Type::Primitive("bytes", decimal(json))))
            }
            _ => {
                let id = self.by_name(&mut keyword, namespace, &format!("{at}/type"))?;
                match json.as_object().map(serde_json::Map::len) {
                    Some(1) => *json = keyword.into(),
                    _ => json["type"] = keyword.into(),
                }
                Ok(id)
            }
        }
    }

    fn by_name(&mut self, name: &mut String, namespace: &str, at: &str) -> Result<TypeId, Fault> {
        if let Some(primitive) = PRIMITIVES.into_iter().find(|known| known == name) {
            return Ok(self.add(Type::Primitive(primitive, None)));
        }
        let full = qualified(name, namespace);
        if let Some(&id) = self.named.get(&full) {
            *name = full;
            return Ok(id);
        }
        if let Some(&id) = self.named.get(name.as_str()) {
            return Ok(id);
        }
        let message = format!("the type `{}` is not defined", excerpt(name, 200));
        let known = PRIMITIVES.into_iter();
        let known = known.chain(
            self.types
                .iter()
                .filter_map(Type::name)
                .map(|name| &*name.full),
        );
        let problem = match closest(name, known) {
            Some(meant) => failure("invalid-avro", message).did_you_mean(Some(meant)),
            None => failure("missing-reference", message).hint(
                "define it before its first use, or give the schema a reference that defines it",
            ),
        };
        Err(Box::new((problem, at.into())))
    }

    fn union(&mut self, branches: &mut [Json], namespace: &str, at: &str) -> Result<TypeId, Fault> {
        let (mut ids, mut labels) = (Vec::new(), HashSet::new());
        for (index, branch) in branches.iter_mut().enumerate() {
            let at = format!("{at}/{index}");
            if branch.is_array() {
                return Err(fault(at, "a union cannot hold another union"));
            }
            let id = self.schema(branch, namespace, &at)?;
            let kind = &self.types[id];
            if !labels.insert((kind.keyword(), kind.label().to_owned())) {
                return Err(fault(at, format!("the union has `{}` twice", kind.label())));
            }
            ids.push(id);
        }
        Ok(self.add(Type::Union(ids)))
    }

    fn declare(&self, json: &mut Json, enclosing: &str, at: &str) -> Result<Name, Fault> {
        let here = format!("{at}/name");
        let Some(name) = json["name"].as_str() else {
            let keyword = json["type"].as_str().unwrap_or("type");
            return Err(fault(here, format!("the {keyword} has no `name`")));
        };
        let full = qualified(name, json["namespace"].as_str().unwrap_or(enclosing));
        let (namespace, short) = full.rsplit_once('.').unwrap_or(("", &full));
        check_name(short, &here)?;
        if full.len() > MAX_NAME_BYTES {
            let message = format!("with its namespace, the name is over {MAX_NAME_BYTES} bytes");
            return Err(fault(here, message));
        }
        if PRIMITIVES.contains(&full.as_str()) {
            return Err(fault(here, format!("`{full}` is a primitive type")));
        }
        if self
            .named
            .get(&full)
            .is_some_and(|id| *id >= self.first_own)
        {
            let message =
                format!("`{full}` is defined twice; the second time, write only its name");
            return Err(fault(here, message));
        }
        let aliases = aliases(json, at, |alias| qualified(alias, namespace))?;
        json["name"] = full.as_str().into();
        if namespace.is_empty() && !enclosing.is_empty() {
            json["namespace"] = "".into();
        } else if let Some(entries) = json.as_object_mut() {
            entries.shift_remove("namespace");
        }
        Ok(Name { full, aliases })
    }

    fn record(&mut self, json: &mut Json, enclosing: &str, at: &str) -> Result<TypeId, Fault> {
        let name = self.declare(json, enclosing, at)?;
        let id = self.add(Type::Record(name.clone(), Vec::new()));
        let record = &name.full;
        let namespace = record
            .rsplit_once('.')
            .map_or("", |(namespace, _)| namespace);
        let Some(declared) = json.get_mut("fields").and_then(Json::as_array_mut) else {
            let message = format!("the record `{record}` has no list of `fields`");
            return Err(fault(format!("{at}/fields"), message));
        };
        let (mut fields, mut names) = (Vec::new(), HashSet::new());
        for (index, field) in declared.iter_mut().enumerate() {
            let at = format!("{at}/fields/{index}");
            let Some(name) = field["name"].as_str().map(str::to_owned) else {
                return Err(fault(at, format!("a field of `{record}` has no `name`")));
            };
            check_name(&name, &format!("{at}/name"))?;
            if !names.insert(name.clone()) {
                let message = format!("`{record}` has two fields named `{name}`");
                return Err(fault(at, message));
            }
            let Some(kind) = field.get_mut("type") else {
                return Err(fault(at, format!("`{record}.{name}` has no `type`")));
            };
            fields.push(Field {
                kind: self.schema(kind, namespace, &format!("{at}/type"))?,
                aliases: aliases(field, &at, str::to_owned)?,
                default: field.get("default").cloned(),
                name,
            });
        }
        self.types[id] = Type::Record(name, fields);
        Ok(id)
    }

    fn enumeration(&mut self, json: &mut Json, namespace: &str, at: &str) -> Result<TypeId, Fault> {
        let name = self.declare(json, namespace, at)?;
        let Some(symbols) = strings(&json["symbols"]) else {
            let message = format!("the enum `{}` has no list of `symbols`", name.full);
            return Err(fault(format!("{at}/symbols"), message));
        };
        let mut seen = HashSet::new();
        for (index, symbol) in symbols.iter().enumerate() {
            let at = format!("{at}/symbols/{index}");
            check_name(symbol, &at)?;
            if !seen.insert(symbol) {
                return Err(fault(at, format!("the enum has `{symbol}` twice")));
            }
        }
        let default = json["default"].as_str();
        if default.is_some_and(|default| !symbols.contains(&default)) {
            let message = format!("the default of `{}` is not one of its symbols", name.full);
            return Err(fault(format!("{at}/default"), message));
        }
        Ok(self.add(Type::Enum {
            name,
            has_default: default.is_some(),
            symbols: symbols.into_iter().map(str::to_owned).collect(),
        }))
    }
}

/// Letters of any script pass, as in Avro's Java library.
fn check_name(name: &str, at: &str) -> Result<(), Fault> {
    let is_valid = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || c == '_')
        && name.len() <= MAX_NAME_BYTES;
    if is_valid {
        return Ok(());
    }
    let message = format!(
        "`{}` is not a name: use up to {MAX_NAME_BYTES} letters, digits and `_`, with no digit first",
        excerpt(name, 60)
    );
    Err(fault(at, message))
}

fn strings(json: &Json) -> Option<Vec<&str>> {
    json.as_array()?.iter().map(Json::as_str).collect()
}

/// Also puts them in order in the JSON.
fn aliases(
    json: &mut Json,
    at: &str,
    spell: impl Fn(&str) -> String,
) -> Result<Vec<String>, Fault> {
    let Some(declared) = json.get_mut("aliases").filter(|aliases| !aliases.is_null()) else {
        return Ok(Vec::new());
    };
    if strings(declared).is_none() {
        return Err(fault(
            format!("{at}/aliases"),
            "`aliases` is a list of names",
        ));
    }
    let names = list(declared).iter().filter_map(Json::as_str);
    let mut aliases: Vec<String> = names.map(spell).collect();
    aliases.sort();
    *declared = aliases.clone().into();
    Ok(aliases)
}

fn number(json: &Json) -> Option<u64> {
    json.as_u64().or_else(|| json.as_str()?.parse().ok())
}

fn decimal(json: &Json) -> Option<Decimal> {
    let precision = number(&json["precision"]).filter(|_| json["logicalType"] == "decimal")?;
    let scale = number(&json["scale"]).unwrap_or(0);
    Some(Decimal { precision, scale })
}
