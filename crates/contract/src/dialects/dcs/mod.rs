//! The Data Contract Specification, 0.9 to 1.2.

mod models;
mod quality;
mod service_levels;

use super::draft::{Draft, key, list, server, text, warn_if_misspelt};
use crate::Problem;
use crate::lint::rules::MISSING_KEY;
use crate::odcs::vocabulary::DEFAULT_LINK_TYPE;
use crate::yaml::Node;

const ROOT_KEYS: [&str; 10] = [
    "id",
    "info",
    "servers",
    "terms",
    "models",
    "definitions",
    "servicelevels",
    "links",
    "tags",
    "quality",
];
const INFO_KEYS: [&str; 7] = [
    "title",
    "version",
    "status",
    "description",
    "owner",
    "contact",
    "links",
];

pub(super) fn translate<'a>(root: &Node<'a>, problems: &mut Vec<Problem>) -> Node<'a> {
    let info_node = root.get("info").unwrap_or(root);
    for (node, name, key) in [
        (root, "id", "id"),
        (info_node, "info.title", "title"),
        (info_node, "info.version", "version"),
    ] {
        if node.get(key).is_none() {
            problems.push(MISSING_KEY.at(node.span, format!("the contract needs `{name}`")));
        }
    }
    let mut contract = Draft::at(root.span);
    let has_models = root
        .get("models")
        .is_some_and(|models| !models.entries().is_empty());
    for entry in root.stated() {
        let value = &entry.value;
        match &*entry.key {
            "dataContractSpecification" | "definitions" => {}
            "quality" if has_models => {}
            "info" => info(value, &mut contract, problems),
            "terms" => terms(value, &mut contract, problems),
            "links" => links(value, &mut contract),
            "servers" => {
                contract.put(
                    "servers",
                    list(
                        value
                            .entries()
                            .iter()
                            .map(|entry| server(key(entry), &entry.value)),
                        value.span,
                    ),
                );
            }
            "models" => contract.put("schema", models::translate(root, value, problems)),
            "servicelevels" => service_levels::translate(value, &mut contract, problems),
            _ if contract.copy(entry, ["id", "tags"]) => {}
            _ => {
                warn_if_misspelt(entry, ROOT_KEYS, problems);
                contract.keep(entry);
            }
        }
    }
    contract.finish()
}

fn info<'a>(node: &Node<'a>, contract: &mut Draft<'a>, problems: &mut Vec<Problem>) {
    for entry in node.stated() {
        let value = &entry.value;
        match &*entry.key {
            "description" => contract.put_in("description", "purpose", value.clone()),
            "owner" => contract.put_in("team", "name", value.clone()),
            "contact" => contact(value, contract),
            "links" => links(value, contract),
            "title" => contract.put("name", value.clone()),
            _ if contract.copy(
                entry,
                ["version", "status", "domain", "dataProduct", "tenant"],
            ) => {}
            _ => {
                warn_if_misspelt(entry, INFO_KEYS, problems);
                contract.keep(entry);
            }
        }
    }
}

fn contact<'a>(node: &Node<'a>, contract: &mut Draft<'a>) {
    let mut channel = Draft::at(node.span);
    let name = ["name", "email", "url"]
        .into_iter()
        .find_map(|key| node.get(key));
    channel.put(
        "channel",
        text(name.unwrap_or(node).string().unwrap_or_default(), node.span),
    );
    for entry in node.stated() {
        match (&*entry.key, entry.value.text()) {
            ("name", _) => {}
            ("url", _) => channel.put("url", entry.value.clone()),
            ("email", Some(address)) if node.get("url").is_none() => {
                channel.put("tool", text("email", entry.key_span));
                channel.put("url", text(format!("mailto:{address}"), entry.value.span));
            }
            _ => channel.keep(entry),
        }
    }
    contract.push("support", channel.finish());
}

fn terms<'a>(node: &Node<'a>, contract: &mut Draft<'a>, problems: &mut Vec<Problem>) {
    for entry in node.stated() {
        match &*entry.key {
            "usage" => contract.put_in("description", "usage", entry.value.clone()),
            "limitations" => contract.put_in("description", "limitations", entry.value.clone()),
            // `noticePeriod` is among these, and means the same as ours.
            _ => {
                warn_if_misspelt(
                    entry,
                    ["usage", "limitations", "policies", "billing"],
                    problems,
                );
                contract.keep(entry);
            }
        }
    }
}

/// A map from a link's name to its address.
fn links<'a>(node: &Node<'a>, owner: &mut Draft<'a>) {
    for entry in node.stated() {
        let link = Draft::at(entry.key_span)
            .with("url", entry.value.clone())
            .with("type", text(DEFAULT_LINK_TYPE, entry.key_span))
            .with("description", key(entry));
        owner.push("authoritativeDefinitions", link.finish());
    }
}
