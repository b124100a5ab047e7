//! What `lint` says about a field that looks like personal data and is not flagged.

use std::collections::HashMap;

use super::Detector;
use crate::lint::rules::SUSPECTED_PII;
use crate::yaml::{Node, Span};
use crate::{Contract, Field, Problem};

/// `tree` is the document in ODCS's shape.
pub(crate) fn unflagged(tree: &Node, contract: &Contract) -> Vec<Problem> {
    let mut problems = Vec::new();
    let objects = members(tree.get("schema"));
    for object in &contract.objects {
        if let Some((_, node)) = objects.get(object.name.as_str()) {
            visit(&object.fields, node, &object.name, &mut problems);
        }
    }
    problems
}

fn visit(fields: &[Field], parent: &Node, parent_path: &str, problems: &mut Vec<Problem>) {
    let lists = ["properties", "fields", "columns"];
    let nodes = members(lists.iter().find_map(|key| parent.get(key)));
    for field in fields.iter().filter(|field| field.pii.is_none()) {
        let Some(&(span, mut node)) = nodes.get(field.name.as_str()) else {
            continue;
        };
        let mut path = format!("{parent_path}.{}", field.name);
        let suspicion = Detector::default().suspect(&path, field);
        if let Some(suspicion) = suspicion.filter(|_| !has_pii_property(node)) {
            let reason = suspicion.reason.trim_end_matches('.');
            let message = format!("`{path}` may be personal data, and is not flagged. {reason}");
            let hint = "set the custom property `pii` to `true`, or to `false` if it is not";
            problems.push(SUSPECTED_PII.at(span, message).hint(hint));
        }
        visit(&field.fields, node, &path, problems);
        let mut element = field;
        while let Some((items, inner)) = element.items.as_deref().zip(items_of(node)) {
            path.push_str("[]");
            visit(&items.fields, inner, &path, problems);
            (element, node) = (items, inner);
        }
    }
}

fn items_of<'a, 'b>(node: &'a Node<'b>) -> Option<&'a Node<'b>> {
    node.get("items").or_else(|| node.get("map")?.get("value"))
}

/// Each by its name, with the place of that name.
fn members<'a, 'b>(list: Option<&'a Node<'b>>) -> HashMap<&'a str, (Span, &'a Node<'b>)> {
    let mut found = HashMap::new();
    for entry in list.map_or(&[][..], Node::entries) {
        found.insert(&*entry.key, (entry.key_span, &entry.value));
    }
    for item in list.map_or(&[][..], Node::items) {
        if let Some((name, text)) = item.get("name").zip(item.text_of("name")) {
            found.insert(text, (name.span, item));
        }
    }
    found
}

/// On a field that is not personal data, it says that the author has thought about it.
fn has_pii_property(node: &Node) -> bool {
    let is_pii = |item: &Node| item.text_of("property") == Some("pii") || item.get("pii").is_some();
    is_pii(node)
        || node
            .get("customProperties")
            .is_some_and(|list| list.items().iter().any(is_pii))
}
