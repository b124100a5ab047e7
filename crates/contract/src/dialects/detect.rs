//! Which format a document is in, told by its shape, since `apiVersion` is often wrong.

use super::short;
use crate::lint::rules::{MISSPELT_SCHEMA, NOT_A_CONTRACT};
use crate::yaml::Node;
use crate::{Format, Problem, words};

const IMPORT: &str = "`countersign import` turns it into a contract";
const START: &str = "`countersign init` writes a contract to start from";

pub(crate) fn detect(root: &Node) -> Result<Format, Problem> {
    let has = |key: &str| root.get(key).is_some();
    let refuse = |what: &str, hint: &str| {
        Err(NOT_A_CONTRACT
            .at(root.span, format!("this is not a data contract: {what}"))
            .hint(hint))
    };
    if !root.is_map() {
        return match root.is_list() {
            true => refuse("it is a list, and a contract is a map of keys", START),
            false => refuse(
                "it is plain text, and a contract is a map of keys",
                "`countersign import` reads SQL and Protobuf; `countersign check --data` reads data",
            ),
        };
    }
    let kind = root.text_of("kind");
    let is_odcs = kind.is_some_and(|kind| {
        words::closest(kind, ["DataContract", "managedDataset", "virtualDataset"]).is_some()
    });
    let odcs = if !has("schema") && ["dataset", "uuid", "quantumName"].into_iter().any(has) {
        Format::Odcs2
    } else {
        Format::Odcs3
    };
    if has("dataContractSpecification")
        || (has("info") && root.get("models").is_some_and(Node::is_map))
    {
        return Ok(Format::DataContractSpecification);
    }
    if is_odcs {
        return Ok(odcs);
    }
    if kind == Some("DataProduct") {
        return refuse(
            "its `kind` is `DataProduct`",
            "publish a data product with `countersign publish`, or on the page Domains",
        );
    }
    if let Some(kind) = kind {
        return refuse(
            &format!("its `kind` is `{}`", words::excerpt(kind, 60)),
            "a contract has `kind: DataContract`",
        );
    }
    if let Some(what) = schema_format(root) {
        return refuse(&format!("it is {what}"), IMPORT);
    }
    let claims_odcs = root
        .text_of("apiVersion")
        .is_some_and(|version| version.starts_with("v3.") || version.starts_with("v2."));
    let lists_objects = root.get("schema").is_some_and(|schema| {
        let is_object = |item: &Node| {
            item.get("properties").is_some_and(Node::is_list) && item.get("type").is_none()
        };
        schema.is_list() && !schema.items().is_empty() && schema.items().iter().all(is_object)
    });
    if claims_odcs || lists_objects || (odcs == Format::Odcs2 && has("dataset") && has("uuid")) {
        return Ok(odcs);
    }
    if short::is_short_form(root) {
        return Ok(Format::Short);
    }
    if has("slaProperties") {
        return Ok(Format::Odcs3);
    }
    let misspelt = root.entries().iter().find(|entry| {
        let holds_fields = entry.value.is_map() || entry.value.is_list();
        holds_fields && entry.key != "schemas" && words::closest(&entry.key, ["schema"]).is_some()
    });
    if let Some(entry) = misspelt.filter(|_| !has("schema") && (has("name") || has("id"))) {
        let message = format!("the contract has `{}` and no `schema`", entry.key);
        return Err(MISSPELT_SCHEMA
            .at(entry.key_span, message)
            .hint("did you mean `schema`?"));
    }
    refuse(
        "it has no `kind: DataContract`, no `dataContractSpecification` and no `schema`",
        START,
    )
}

fn schema_format(root: &Node) -> Option<&'static str> {
    let is_list = |key: &str| root.get(key).is_some_and(Node::is_list);
    if root.text_of("type") == Some("record") && is_list("fields") {
        Some("an Avro schema")
    } else if root.get("schema").is_none()
        && (root.get("$schema").is_some()
            || (root.get("type").is_some() && root.get("properties").is_some()))
    {
        Some("a JSON Schema")
    } else if root.get("nodes").is_some() && root.get("metadata").is_some() {
        Some("a dbt manifest")
    } else if root.get("schema").is_none() && (is_list("models") || is_list("sources")) {
        Some("a dbt schema file")
    } else {
        None
    }
}
