//! JSON Schema, draft 4 to 2020-12.

mod keywords;
mod parts;
mod references;

use std::collections::{HashMap, HashSet};

use self::parts::Unread;
use self::references::References;
pub(crate) use self::references::percent_decoded;
use super::Draft;
use super::expansion::{Expansion, RECURSIVE, Stop, expand};
use super::json::{self, Json, entries, list, text};
use super::resolved::{Purpose, main_object};
use contract::problem::failure;
use contract::{Extra, Field, LogicalType, Object, Problem};

/// Alternatives nest without adding fields, so they need a bound of their own.
const MAX_OPEN_SCHEMAS: usize = 96;
const UNSUPPORTED: [&str; 9] = [
    "if",
    "not",
    "contains",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "propertyNames",
    "$dynamicRef",
    "$recursiveRef",
];

pub(super) fn read(source: &str, file_stem: &str, purpose: Purpose) -> Result<Draft, Problem> {
    read_parsed(
        &json::parse(source)?,
        source,
        source.len(),
        file_stem,
        purpose,
    )
}

pub(super) fn read_parsed(
    root: &Json,
    source: &str,
    bytes: usize,
    file_stem: &str,
    purpose: Purpose,
) -> Result<Draft, Problem> {
    let references = References::of(root, source);
    let name = text(&root["self"]["name"])
        .or_else(|| text(&root["title"]))
        .unwrap_or_else(|| file_stem.into());
    let (objects, notes) = expand(bytes, |expansion| {
        let mut reader = Reader {
            references: &references,
            open: Vec::new(),
            unread: (purpose == Purpose::Comparison).then(|| Unread::new(&references, bytes)),
            expansion,
        };
        let top = reader.object(&name, root)?;
        if !top.fields.is_empty() {
            return Ok(vec![top]);
        }
        let mut objects = Vec::new();
        for (name, schema) in entries(&root["$defs"]).chain(entries(&root["definitions"])) {
            objects.extend(Some(reader.object(name, schema)?).filter(|one| !one.fields.is_empty()));
        }
        if let Some(whole) = top.extra.schema_parts {
            let main = main_object(&mut objects);
            main.extra.parts_mut().all.extend(whole.all);
        }
        Ok(objects)
    })?;
    if objects.is_empty() {
        let problem = failure(
            "invalid-json-schema",
            format!("the JSON Schema has no `properties`, {}", super::NO_FIELDS),
        );
        return Err(problem.hint(
            "a `$ref` to another file or a URL is never followed; bundle the schema into one file first",
        ));
    }
    Ok(Draft::of_objects(objects, notes))
}

struct Reader<'a, 'b> {
    references: &'a References<'a>,
    /// The schemas whose properties, items or alternatives are being written out.
    open: Vec<&'a Json>,
    /// Set if what a contract has no words for is kept.
    unread: Option<Unread<'a>>,
    expansion: &'b mut Expansion,
}

/// Everything that one value must satisfy, with `$ref` and `allOf` followed.
#[derive(Default)]
struct Parts<'a> {
    all: Vec<&'a Json>,
    /// A schema with a real choice, and its alternatives other than null.
    choice: Option<(&'a Json, Vec<&'a Json>)>,
    /// The schemas whose alternatives come after that choice, and are not read.
    further_choices: Vec<&'a Json>,
    nullable: bool,
}

impl<'a> Reader<'a, '_> {
    fn object(&mut self, name: &str, schema: &'a Json) -> Result<Object, Stop> {
        let mut field = self.field(vec![schema], name, 0)?;
        let fields = match &mut field.items {
            Some(row) if field.logical_type == Some(LogicalType::Array) => &mut row.fields,
            _ => &mut field.fields,
        };
        let fields = std::mem::take(fields);
        let mut extra = Extra::default();
        if self.unread.is_some() {
            extra.add_field_as_parts(&field, "$");
            extra.parts_mut().stands_alone = true;
        }
        Ok(Object {
            name: name.into(),
            description: field.description,
            fields,
            extra,
            ..Object::default()
        })
    }

    fn gather(&mut self, schemas: Vec<&'a Json>, path: &str) -> Result<Parts<'a>, Stop> {
        let mut parts = Parts {
            all: schemas,
            ..Parts::default()
        };
        let mut seen: HashSet<*const Json> = parts
            .all
            .iter()
            .map(|schema| std::ptr::from_ref(*schema))
            .collect();
        let mut next = 0;
        while let Some(&schema) = parts.all.get(next) {
            next += 1;
            if !schema.is_object() && !schema.is_boolean() {
                let problem = failure(
                    "invalid-json-schema",
                    format!("the schema of `{path}` is `{schema}`, not an object"),
                );
                return Err(problem.hint(r#"write it like {"type": "string"}"#).into());
            }
            let mut inner: Vec<&Json> = list(&schema["allOf"]).iter().collect();
            if let Some(reference) = schema["$ref"].as_str() {
                match self.references.resolve(reference)? {
                    Some(target) => inner.push(target),
                    None => self.expansion.notes.add(
                        "a `$ref` to another file or a URL is not followed",
                        reference,
                    ),
                }
            }
            let alternatives = list(&schema["anyOf"]).iter().chain(list(&schema["oneOf"]));
            let (nulls, others): (Vec<_>, Vec<_>) =
                alternatives.partition(|alternative| alternative["type"] == "null");
            self.expansion
                .spend(8 * (1 + inner.len() + nulls.len() + others.len()))?;
            parts.nullable |= !nulls.is_empty();
            match others[..] {
                [] => {}
                [only] => inner.push(only),
                _ if parts.choice.is_none() => parts.choice = Some((schema, others)),
                _ => {
                    parts.further_choices.push(schema);
                    let note = "only the first `oneOf` or `anyOf` of a value is read";
                    self.expansion.notes.add(note, path);
                }
            }
            if UNSUPPORTED
                .iter()
                .any(|keyword| schema.get(keyword).is_some())
            {
                self.expansion.notes.add(
                    "conditions such as `if`, `not` and `contains` are left out",
                    path,
                );
            }
            if schema
                .get("default")
                .is_some_and(|default| !default.is_null())
            {
                self.expansion
                    .notes
                    .add("default values are left out", path);
            }
            parts.all.extend(
                inner
                    .into_iter()
                    .filter(|schema| seen.insert(std::ptr::from_ref(*schema))),
            );
        }
        Ok(parts)
    }

    /// The result is `required` unless it may be null. Its parent knows whether it may be absent.
    fn field(&mut self, schemas: Vec<&'a Json>, path: &str, depth: usize) -> Result<Field, Stop> {
        let parts = self.gather(schemas, path)?;
        let mut field = keywords::describe(&parts.all, path)?;
        field.required &= !parts.nullable;
        let open = &self.open;
        let is_open = |schema: &&Json| open.iter().any(|open| std::ptr::eq(*open, *schema));
        if self.open.len() > MAX_OPEN_SCHEMAS || parts.all.iter().any(is_open) {
            self.expansion.notes.add(RECURSIVE, path);
            if let Some(unread) = &mut self.unread {
                let (open, others): (Vec<_>, Vec<_>) = parts.all.iter().copied().partition(is_open);
                unread.of_repetition(!open.is_empty(), &others, &mut field.extra);
            }
            return Ok(field);
        }
        if let Some(unread) = &mut self.unread {
            unread.of_value(&parts, &mut field);
        }
        match field.logical_type {
            Some(LogicalType::Object) if self.expansion.may_descend(depth, path) => {
                field.fields = self.properties(&parts.all, path, depth)?
            }
            Some(LogicalType::Array | LogicalType::Map)
                if self.expansion.may_descend(depth, path) =>
            {
                self.items(&mut field, &parts.all, path, depth)?
            }
            Some(LogicalType::Object | LogicalType::Array | LogicalType::Map)
                if self.unread.is_some() =>
            {
                field.extra.add_unread_part();
            }
            _ => {}
        }
        if let Some((holder, alternatives)) = parts.choice {
            self.open.push(holder);
            let mut choices = Vec::new();
            for &alternative in &alternatives {
                let choice = self.field(vec![alternative], path, depth)?;
                self.expansion.count(&choice, depth, path)?;
                choices.push(choice);
            }
            self.open.pop();
            let named = self
                .unread
                .is_some()
                .then(|| parts::set_aside(&alternatives, &mut choices));
            let is_lossy = keywords::add_choices(&mut field, choices);
            if let Some(named) = named {
                let kept = named
                    .iter()
                    .filter(|(_, own)| is_lossy || own.extra.schema_parts.is_some());
                let kept: Vec<_> = kept.map(|(name, own)| (name.clone(), own)).collect();
                field.add_alternatives_as_parts(&kept);
            }
            if is_lossy {
                self.expansion.notes.add("the alternatives of `oneOf` or `anyOf` are merged, and only what they all promise is kept", path);
            }
        }
        Ok(field)
    }

    fn properties(
        &mut self,
        parts: &[&'a Json],
        parent: &str,
        depth: usize,
    ) -> Result<Vec<Field>, Stop> {
        let required: HashSet<&str> = parts
            .iter()
            .flat_map(|part| list(&part["required"]))
            .filter_map(Json::as_str)
            .collect();
        self.expansion.spend(required.len())?;
        let mut declared: Vec<(&String, &Json, Vec<&Json>)> = Vec::new();
        let mut index = HashMap::new();
        for &part in parts {
            for (name, schema) in
                entries(&part["properties"]).filter(|(_, schema)| **schema != false)
            {
                let at = *index.entry(name).or_insert(declared.len());
                match declared.get_mut(at) {
                    Some((_, _, schemas)) => schemas.push(schema),
                    None => declared.push((name, part, vec![schema])),
                }
            }
            if part["additionalProperties"].is_object() || part["patternProperties"].is_object() {
                self.expansion
                    .notes
                    .add("properties without a fixed name are left out", parent);
            }
        }
        let mut fields = Vec::new();
        for (name, holder, schemas) in declared {
            if name.trim().is_empty() {
                self.expansion
                    .notes
                    .add("a property with a blank name is left out", parent);
                continue;
            }
            let path = format!("{parent}.{name}");
            let is_required = required.contains(name.as_str())
                || schemas.iter().any(|schema| schema["required"] == true);
            self.open.push(holder);
            let mut field = self.field(schemas, &path, depth + 1)?;
            self.open.pop();
            field.name.clone_from(name);
            field.required &= is_required;
            self.expansion.count(&field, depth, &path)?;
            fields.push(field);
        }
        Ok(fields)
    }

    fn items(
        &mut self,
        field: &mut Field,
        parts: &[&'a Json],
        parent: &str,
        depth: usize,
    ) -> Result<(), Stop> {
        let Some((holder, schema)) = parts
            .iter()
            .find_map(|&part| Some((part, keywords::element_schema(part)?)))
        else {
            return Ok(());
        };
        let schema = match schema {
            Json::Array(tuple)
                if !tuple.is_empty() && tuple.iter().all(|item| *item == tuple[0]) =>
            {
                &tuple[0]
            }
            Json::Array(_) => {
                self.expansion
                    .notes
                    .add("the types of a tuple's positions are left out", parent);
                return Ok(());
            }
            schema => schema,
        };
        let path = format!("{parent}[]");
        self.open.push(holder);
        let items = self.field(vec![schema], &path, depth + 1)?;
        self.open.pop();
        self.expansion.count(&items, depth, &path)?;
        field.items = Some(Box::new(items));
        if field.logical_type == Some(LogicalType::Map) {
            field.keys = Some(Box::new(Field {
                logical_type: Some(LogicalType::String),
                required: true,
                ..Field::default()
            }));
        }
        Ok(())
    }
}
