//! The [`SchemaParts`] of a shape as JSON, since no contract format has a place for them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use contract::problem::failure;
use contract::{Extra, Field, Object, Problem, SchemaParts};
use serde::{Deserialize, Serialize};

use crate::import::resolved::main_object;

/// By the path within the parent: `.name`, `[]` or `{}`. What has no parts at any depth is left out.
type Nodes = BTreeMap<String, Node>;

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Node {
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    parts: BTreeSet<(String, String)>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    stands_alone: bool,
    /// Of a Protobuf message. Earlier releases kept no remarks.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    has_remarks: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    within: Nodes,
}

impl Node {
    fn of<'a>(extra: &Extra, children: impl Iterator<Item = (String, &'a Field)>) -> Self {
        let own = extra.schema_parts.as_deref().cloned().unwrap_or_default();
        let within = children.map(|(step, field)| {
            let elements = [("[]", &field.items), ("{}", &field.keys)].into_iter();
            let elements =
                elements.filter_map(|(step, one)| Some((step.to_owned(), one.as_deref()?)));
            let children: Vec<_> = steps(&field.fields).chain(elements).collect();
            (step, Self::of(&field.extra, children.into_iter()))
        });
        Self {
            parts: own.all,
            stands_alone: own.stands_alone,
            has_remarks: false,
            within: within
                .filter(|(_, node)| *node != Self::default())
                .collect(),
        }
    }

    fn fill(mut self, extra: &mut Extra, children: Vec<(String, &mut Field)>, lack_remarks: bool) {
        for (step, field) in children {
            let elements = [("[]", &mut field.items), ("{}", &mut field.keys)].into_iter();
            let elements =
                elements.filter_map(|(step, one)| Some((step.to_owned(), one.as_deref_mut()?)));
            let children = steps_mut(&mut field.fields).chain(elements).collect();
            let node = self.within.remove(&step).unwrap_or_default();
            node.fill(&mut field.extra, children, lack_remarks);
        }
        extra.schema_parts = Some(Box::new(SchemaParts {
            all: self.parts,
            stands_alone: self.stands_alone,
            are_unknown: false,
            lack_remarks,
        }));
        // A child that the text does not have under that name must still count.
        for (step, node) in self.within {
            let spelt = serde_json::to_string(&node).unwrap_or_default();
            extra.add_part(format!("`{step}`"), SchemaParts::digest(&spelt));
        }
    }
}

fn steps(fields: &[Field]) -> impl Iterator<Item = (String, &Field)> {
    fields
        .iter()
        .map(|field| (format!(".{}", field.name), field))
}

fn steps_mut(fields: &mut [Field]) -> impl Iterator<Item = (String, &mut Field)> {
    fields
        .iter_mut()
        .map(|field| (format!(".{}", field.name), field))
}

fn is_message(object: &Object) -> bool {
    object.physical_type.as_deref() == Some("message")
}

/// A list with a node for each object.
pub(super) fn write(objects: &[Object]) -> String {
    let nodes = objects.iter().map(|object| Node {
        has_remarks: is_message(object),
        ..Node::of(&object.extra, steps(&object.fields))
    });
    serde_json::to_string(&nodes.collect::<Vec<_>>()).unwrap_or_default()
}

pub(super) fn read_into(text: &str, objects: &mut Vec<Object>) -> Result<(), Problem> {
    let nodes: Vec<Node> = serde_json::from_str(text).map_err(|cause| {
        failure(
            "invalid-json",
            format!("the schema's parts cannot be read: {cause}"),
        )
    })?;
    main_object(objects);
    for (object, node) in objects.iter_mut().zip(nodes) {
        let lack_remarks = is_message(object) && !node.has_remarks;
        node.fill(
            &mut object.extra,
            steps_mut(&mut object.fields).collect(),
            lack_remarks,
        );
    }
    Ok(())
}

/// For a shape that was stored without its parts. It must have the objects that it would have with
/// them, so a message is taken to be held by a field that has its fields.
pub(super) fn do_without(objects: &mut [Object]) {
    let outline = |fields: &[Field]| {
        Vec::from_iter(fields.iter().map(|one| (one.name.clone(), one.id.clone())))
    };
    let mut held = HashSet::new();
    for field in objects.iter_mut().flat_map(|object| &mut object.fields) {
        field.visit_mut(&mut |field| {
            if field.physical_type.as_deref() == Some("message") {
                held.insert(outline(&field.fields));
            }
        });
    }
    for object in objects {
        let stands_alone = match object.physical_type.as_deref() {
            Some("message") => object.fields.is_empty() || !held.contains(&outline(&object.fields)),
            kind => kind.is_some() || !object.fields.is_empty(),
        };
        object.extra.schema_parts = Some(Box::new(SchemaParts {
            stands_alone,
            are_unknown: true,
            ..SchemaParts::default()
        }));
    }
}
