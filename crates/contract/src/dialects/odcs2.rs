//! ODCS 2.2.

use super::draft::{Draft, flag, list, text, warn_if_misspelt};
use crate::Problem;
use crate::lint::rules::MISSING_KEY;
use crate::odcs::shapes::{CONTRACT, DIMENSIONS, FIELD, MEMBER, OBJECT, SERVICE_LEVEL, Shape};
use crate::yaml::{Entry, Node};

type Names = &'static [(&'static str, &'static str)];

const ROOT: Names = &[
    ("uuid", "id"),
    ("datasetName", "name"),
    ("quantumName", "dataProduct"),
    ("datasetDomain", "domain"),
    ("slaDefaultColumn", "slaDefaultElement"),
];
const TABLE: Names = &[
    ("table", "name"),
    ("dataGranularity", "dataGranularityDescription"),
];
const COLUMN: Names = &[
    ("column", "name"),
    ("isPrimaryKey", "primaryKey"),
    ("isPrimary", "primaryKey"),
    ("isUnique", "unique"),
    ("sampleValues", "examples"),
    ("partitionStatus", "partitioned"),
    ("encryptedColumnName", "encryptedName"),
    ("transformSourceTables", "transformSourceObjects"),
    ("criticalDataElementStatus", "criticalDataElement"),
];

pub(super) fn translate<'a>(root: &Node<'a>, problems: &mut Vec<Problem>) -> Node<'a> {
    for key in [
        "version",
        "kind",
        "uuid",
        "type",
        "status",
        "dataset",
        "datasetName",
        "quantumName",
    ] {
        if root.get(key).is_none() {
            problems.push(MISSING_KEY.at(root.span, format!("an ODCS 2 contract needs `{key}`")));
        }
    }
    let mut contract = Draft::at(root.span);
    let has_server = root.get("server").or(root.get("database")).is_some();
    for entry in root.stated() {
        let value = &entry.value;
        let mut each = |translate: &dyn Fn(&Node<'a>, &mut Vec<Problem>) -> Node<'a>| {
            list(
                value.items().iter().map(|item| translate(item, problems)),
                value.span,
            )
        };
        let channel = |tool| {
            Draft::at(value.span)
                .with("channel", value.clone())
                .with("tool", text(tool, value.span))
        };
        match &*entry.key {
            "apiVersion" | "kind" | "password" => {}
            "server" | "database" | "username" if has_server => {}
            "dataset" => contract.put("schema", each(&table)),
            "stakeholders" => contract.put(
                "team",
                each(&|item, problems| {
                    flat(item, &[("comment", "description")], &MEMBER, problems)
                }),
            ),
            "slaProperties" => contract.put("slaProperties", each(&service_level)),
            "productDl" => contract.push("support", channel("email").finish()),
            "productSlackChannel" => contract.push("support", channel("slack").finish()),
            "productFeedbackUrl" => contract.push(
                "support",
                channel("other").with("url", value.clone()).finish(),
            ),
            _ => carry_over(entry, ROOT, &CONTRACT, &mut contract, problems),
        }
    }
    if has_server {
        contract.push("servers", server(root));
    }
    contract.finish()
}

fn carry_over<'a>(
    entry: &Entry<'a>,
    names: Names,
    shape: &Shape,
    draft: &mut Draft<'a>,
    problems: &mut Vec<Problem>,
) {
    if !draft.rename(entry, names) && !draft.copy(entry, shape.key_names()) {
        let own = names
            .iter()
            .map(|(own, _)| *own)
            .chain(["columns", "dataset", "isNullable"]);
        warn_if_misspelt(entry, own.chain(shape.key_names()), problems);
        draft.keep(entry);
    }
}

fn flat<'a>(node: &Node<'a>, names: Names, shape: &Shape, problems: &mut Vec<Problem>) -> Node<'a> {
    let mut draft = Draft::at(node.span);
    node.stated()
        .for_each(|entry| carry_over(entry, names, shape, &mut draft, problems));
    draft.finish()
}

fn service_level<'a>(node: &Node<'a>, problems: &mut Vec<Problem>) -> Node<'a> {
    flat(node, &[("column", "element")], &SERVICE_LEVEL, problems)
}

fn server<'a>(root: &Node<'a>) -> Node<'a> {
    let span = root
        .get("server")
        .or(root.get("database"))
        .map_or(root.span, |node| node.span);
    let kind = root
        .get("sourceSystem")
        .cloned()
        .unwrap_or(text("custom", span));
    let mut server = Draft::at(span)
        .with("server", text("default", span))
        .with("type", kind);
    for entry in root.stated() {
        if !server.rename(entry, &[("server", "host"), ("database", "database")])
            && entry.key == "username"
        {
            server.keep(entry);
        }
    }
    server.finish()
}

fn table<'a>(node: &Node<'a>, problems: &mut Vec<Problem>) -> Node<'a> {
    let mut object = Draft::at(node.span);
    for entry in node.stated() {
        let value = &entry.value;
        match &*entry.key {
            "columns" => object.put(
                "properties",
                list(
                    value.items().iter().map(|item| column(item, problems)),
                    value.span,
                ),
            ),
            "quality" => object.put(
                "quality",
                list(value.items().iter().map(quality_rule), value.span),
            ),
            "priorTableName" => object.custom("renamedFrom", value.clone()),
            _ => carry_over(entry, TABLE, &OBJECT, &mut object, problems),
        }
    }
    object.finish()
}

fn column<'a>(node: &Node<'a>, problems: &mut Vec<Problem>) -> Node<'a> {
    let is_nullable = node.get("isNullable").and_then(Node::flag).unwrap_or(false);
    let mut field = Draft::at(node.span).with("required", flag(!is_nullable, node.span));
    for entry in node.stated() {
        let value = &entry.value;
        match &*entry.key {
            "isNullable" => {}
            "clusterStatus" if value.flag() == Some(false) => {}
            "clusterKeyPosition" if value.text() == Some("-1") => {}
            "quality" => field.put(
                "quality",
                list(value.items().iter().map(quality_rule), value.span),
            ),
            _ => carry_over(entry, COLUMN, &FIELD, &mut field, problems),
        }
    }
    field.finish()
}

/// A rule of version 2 only names a template of an outside tool.
fn quality_rule<'a>(node: &Node<'a>) -> Node<'a> {
    let engine = node
        .get("toolName")
        .cloned()
        .unwrap_or(text("unknown", node.span));
    let mut rule = Draft::at(node.span)
        .with("type", text("custom", node.span))
        .with("engine", engine);
    let mut implementation = Draft::at(node.span);
    for entry in node.stated() {
        let value = &entry.value;
        match &*entry.key {
            "toolName" => {}
            "scheduleCronExpression" => {
                rule.put("scheduler", text("cron", value.span));
                rule.put("schedule", value.clone());
            }
            "dimension" if value.text() == Some("validity") => {
                rule.put("dimension", text("conformity", value.span))
            }
            "dimension" if DIMENSIONS.contains(&value.text().unwrap_or("")) => {
                rule.put("dimension", value.clone())
            }
            _ if implementation.copy(
                entry,
                [
                    "templateName",
                    "toolRuleName",
                    "code",
                    "type",
                    "column",
                    "columns",
                ],
            ) => {}
            _ if rule.copy(entry, ["description", "severity", "businessImpact"]) => {}
            _ => rule.keep(entry),
        }
    }
    rule.with("implementation", implementation.finish())
        .finish()
}
