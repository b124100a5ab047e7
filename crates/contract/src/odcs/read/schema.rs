//! Objects and fields.

use std::collections::HashMap;

use super::{Reader, is_list_of_scalars, keep, links, named_members};
use crate::limits::{self, MAX_FIELDS, MAX_NESTING, MAX_PATH_BYTES};
use crate::lint::rules::{
    DUPLICATE_FIELD, DUPLICATE_OBJECT, LintRule, MISSING_NAME, NAME_TOO_LONG, NO_DESCRIPTION,
};
use crate::odcs::vocabulary::logical_type_named;
use crate::yaml::{Entry, Node, Span};
use crate::{Field, Object, types};

/// Where a field stands.
#[derive(Clone, Copy)]
struct Place<'a> {
    object: &'a str,
    path: &'a str,
    depth: usize,
}

impl Reader<'_> {
    pub(super) fn objects(&mut self, list: &Node) -> Vec<Object> {
        let mut seen = HashMap::new();
        let mut objects = Vec::new();
        for (entry, node) in named_members(list, "name") {
            if let Some((name, span)) = self.name(entry, node, "an object", "") {
                self.check_unique(&mut seen, name, span, &DUPLICATE_OBJECT, "");
                objects.push(self.object(name, node));
            }
        }
        objects
    }

    fn object(&mut self, name: &str, node: &Node) -> Object {
        let mut object = Object {
            name: name.to_owned(),
            ..Object::default()
        };
        let place = Place {
            object: name,
            path: name,
            depth: 1,
        };
        for entry in node.stated() {
            let value = &entry.value;
            let is_scalar = value.text().is_some();
            match &*entry.key {
                "name" | "customProperties" => {}
                "id" if is_scalar => object.id = value.string(),
                "physicalName" if is_scalar => object.physical_name = value.string(),
                "physicalType" if is_scalar => object.physical_type = value.string(),
                "description" if is_scalar => object.description = value.string(),
                "tags" if is_list_of_scalars(value) => object.tags = value.strings(),
                "authoritativeDefinitions" => object.links = links(value),
                "deprecated" if value.flag().is_some() => {
                    object.deprecated = value.flag() == Some(true)
                }
                "properties" => object.fields = self.fields(value, place),
                "fields" | "columns" if node.get("properties").is_none() => {
                    object.fields = self.fields(value, place);
                }
                "quality" => object.quality = self.quality(value, name),
                "relationships" => object.relationships = self.relationships(value),
                _ => keep(entry, &mut object.extra),
            }
        }
        self.object_properties(node, &mut object);
        object
    }

    fn fields(&mut self, list: &Node, parent: Place) -> Vec<Field> {
        let members = named_members(list, "name");
        let mut seen = HashMap::with_capacity(members.len());
        let mut fields = Vec::with_capacity(members.len());
        let mut undescribed = Vec::new();
        for (entry, node) in members {
            self.field_count += 1;
            if self.field_count > MAX_FIELDS {
                if self.field_count == MAX_FIELDS + 1 {
                    self.problems.push(limits::too_many_fields(node.span));
                }
                break;
            }
            let Some((name, span)) = self.name(entry, node, "a field", parent.path) else {
                continue;
            };
            self.check_unique(&mut seen, name, span, &DUPLICATE_FIELD, parent.path);
            let path = [parent.path, name].join(".");
            let mut field = self.field(
                node,
                Place {
                    path: &path,
                    ..parent
                },
            );
            if let (Some(_), Some(kind)) = (entry, node.text()) {
                set_type(kind, &mut field);
            }
            name.clone_into(&mut field.name);
            if field.description.is_none() {
                undescribed.push((name, span));
            }
            fields.push(field);
        }
        self.report_undescribed(&undescribed, parent.path);
        fields
    }

    fn field(&mut self, node: &Node, place: Place) -> Field {
        let mut field = Field::default();
        if place.depth > MAX_NESTING {
            self.problems.push(limits::too_deep(node.span));
            return field;
        }
        let inside = Place {
            depth: place.depth + 1,
            ..place
        };
        let mut written_type = None;
        for entry in node.stated() {
            let value = &entry.value;
            match &*entry.key {
                "name" | "pii" | "customProperties" => {}
                "logicalType" if value.text().is_some() => written_type = Some(entry),
                "type" if value.text().is_some() && node.get("logicalType").is_none() => {
                    written_type = Some(entry);
                }
                "logicalTypeOptions" if value.is_map() => self.options(value, &mut field),
                "enum" if value.is_list() => {
                    field.constraints.allowed_values = super::constraints::allowed_values(value)
                }
                "properties" => field.fields = self.fields(value, inside),
                "items" => field.items = Some(self.element(value, inside)),
                "map" if value.is_map() => {
                    field.keys = value.get("key").map(|key| self.element(key, inside));
                    field.items = value
                        .get("value")
                        .map(|values| self.element(values, inside));
                }
                "quality" => field.quality = self.quality(value, place.object),
                "relationships" => field.relationships = self.relationships(value),
                "sunset" if self.sunset(value, &mut field) => {}
                _ if attribute(entry, &mut field) => {}
                _ => keep(entry, &mut field.extra),
            }
        }
        if let Some(entry) = written_type
            && !set_type(entry.value.text().unwrap_or(""), &mut field)
        {
            keep(entry, &mut field.extra);
        }
        self.field_properties(node, &mut field);
        self.finish_constraints(node, &mut field, place.path);
        field
    }

    /// The items of an array, or the keys or values of a map.
    fn element(&mut self, node: &Node, place: Place) -> Box<Field> {
        let path = format!("{}[]", place.path);
        let node = node.items().first().unwrap_or(node);
        let mut element = self.field(
            node,
            Place {
                path: &path,
                ..place
            },
        );
        if let Some(kind) = node.text() {
            set_type(kind, &mut element);
        }
        element.extra.keys.extend(
            node.get("name")
                .map(|name| ("name".to_owned(), name.to_value())),
        );
        Box::new(element)
    }

    fn name<'n>(
        &mut self,
        entry: Option<&'n Entry>,
        node: &'n Node,
        what: &str,
        parent: &str,
    ) -> Option<(&'n str, Span)> {
        let (name, span) = match (entry, node.get("name")) {
            (Some(entry), _) => (&*entry.key, entry.key_span),
            (None, Some(name)) => (name.text().unwrap_or(""), name.span),
            (None, None) => (node.text().unwrap_or(""), node.span),
        };
        if name.trim().is_empty() {
            let within = if parent.is_empty() {
                String::new()
            } else {
                format!(" of `{parent}`")
            };
            let problem = MISSING_NAME.at(span, format!("{what}{within} has no `name`"));
            self.problems
                .push(problem.hint("add one, in quotes if it is `null`"));
            return None;
        }
        if parent.len() + name.len() >= MAX_PATH_BYTES {
            let message = format!("the path of {what} is longer than 4,096 bytes");
            self.problems.push(NAME_TOO_LONG.at(span, message));
            return None;
        }
        Some((name, span))
    }

    fn check_unique<'n>(
        &mut self,
        seen: &mut HashMap<&'n str, u32>,
        name: &'n str,
        span: Span,
        rule: &LintRule,
        parent: &str,
    ) {
        if let Some(line) = seen.insert(name, span.line) {
            let message = match parent {
                "" => format!("duplicate object `{name}`: it is also on line {line}"),
                _ => format!("duplicate field `{parent}.{name}`: it is also on line {line}"),
            };
            self.problems
                .push(rule.at(span, message).hint("remove or rename one of them"));
        }
    }

    /// One problem for each parent, so that a wide table does not bury the others.
    fn report_undescribed(&mut self, fields: &[(&str, Span)], parent: &str) {
        const NAMED: usize = 5;
        let Some((first, span)) = fields.first() else {
            return;
        };
        let message = if fields.len() == 1 {
            format!("`{parent}.{first}` has no description")
        } else {
            let names: Vec<String> = fields
                .iter()
                .take(NAMED)
                .map(|(name, _)| format!("`{name}`"))
                .collect();
            let more = if fields.len() > NAMED { ", …" } else { "" };
            format!(
                "{} fields of `{parent}` have no description: {}{more}",
                fields.len(),
                names.join(", ")
            )
        };
        let problem = NO_DESCRIPTION.at(*span, message);
        self.problems
            .push(problem.hint("say what each value means, so that readers need not guess"));
    }
}

/// Reads a key that holds no other fields, and says whether it could.
fn attribute(entry: &Entry, field: &mut Field) -> bool {
    let value = &entry.value;
    let text = |slot: &mut Option<String>| {
        *slot = value.string();
        value.text().is_some()
    };
    let flag =
        |slot: &mut bool, meaning: bool| value.flag().map(|flag| *slot = flag == meaning).is_some();
    match &*entry.key {
        "id" => return text(&mut field.id),
        "physicalName" => return text(&mut field.physical_name),
        "physicalType" => return text(&mut field.physical_type),
        "description" => return text(&mut field.description),
        "classification" => return text(&mut field.classification),
        "unit" => return text(&mut field.unit),
        "required" => return flag(&mut field.required, true),
        "isNullable" | "nullable" => return flag(&mut field.required, false),
        "unique" | "isUnique" => return flag(&mut field.unique, true),
        "primaryKey" | "isPrimaryKey" | "isPrimary" => return flag(&mut field.primary_key, true),
        "deprecated" => return flag(&mut field.deprecated, true),
        "primaryKeyPosition" => {
            field.primary_key_position = value.integer().filter(|place| *place > 0)
        }
        "examples" => field.examples = value.items().iter().map(Node::to_value).collect(),
        "tags" if is_list_of_scalars(value) => field.tags = value.strings(),
        "authoritativeDefinitions" => field.links = links(value),
        "renamedFrom" => field.former_names = value.strings(),
        _ => return false,
    }
    true
}

/// A type such as `decimal(9,2)` where a logical type belongs is taken as the physical one.
/// Returns false if the field had no room for the word.
fn set_type(written: &str, field: &mut Field) -> bool {
    field.logical_type = logical_type_named(written);
    if field.logical_type.is_none() && !written.trim().is_empty() {
        field.logical_type = types::logical_type_of(written);
        if field.physical_type.is_some() {
            return field.logical_type.is_some();
        }
        field.physical_type = Some(written.to_owned());
    }
    true
}
