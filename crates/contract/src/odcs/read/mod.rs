//! From an ODCS 3 tree to the model. The other formats are first translated into such a tree.
//!
//! The reader takes what it can understand and keeps the rest in [`Extra`]. Whether the document
//! follows the standard is for `lint::structure` to say.

mod constraints;
mod custom;
mod quality;
mod references;
mod schema;
pub(crate) mod servers;
mod service_levels;

use crate::limits::MAX_PATH_BYTES;
use crate::lint::rules::{MISSING_ID, NAME_TOO_LONG, NO_OWNER, NO_SCHEMA, NO_SERVICE_LEVEL};
use crate::yaml::{Entry, Node};
use crate::{Contact, Contract, Extra, Link, Person, Problem, Status, words};

pub(crate) use custom::is_modelled_property;

pub(crate) fn read(root: &Node, problems: &mut Vec<Problem>) -> Contract {
    let mut reader = Reader {
        problems,
        field_count: 0,
        references: Vec::new(),
    };
    let contract = reader.contract(root);
    reader.check_references(&contract);
    reader.check_completeness(root, &contract);
    contract
}

struct Reader<'p> {
    problems: &'p mut Vec<Problem>,
    field_count: usize,
    references: Vec<references::Reference>,
}

impl Reader<'_> {
    fn contract(&mut self, root: &Node) -> Contract {
        let mut contract = Contract::default();
        for entry in root.stated() {
            let value = &entry.value;
            let is_scalar = value.text().is_some();
            let trimmed = || value.string().map(|text| text.trim().to_owned());
            match &*entry.key {
                "kind" | "customProperties" => {}
                "id" => contract.id = trimmed().unwrap_or_default(),
                "name" if is_scalar => contract.name = trimmed(),
                "version" if is_scalar => contract.version = trimmed(),
                "status" if is_scalar => {
                    contract.status = trimmed().map(status).unwrap_or_default()
                }
                "domain" if is_scalar => contract.domain = value.string(),
                "dataProduct" if is_scalar => contract.data_product = value.string(),
                "owner" if is_scalar => contract.owner = contract.owner.take().or(value.string()),
                "description" if !value.is_list() => terms(value, &mut contract),
                "team" => team(value, &mut contract),
                "support" => contract.contacts = value.items().iter().map(contact).collect(),
                "tags" if is_list_of_scalars(value) => contract.tags = value.strings(),
                "authoritativeDefinitions" => contract.links = links(value),
                "schema" => contract.objects = self.objects(value),
                "servers" => contract.servers = servers::read(value),
                "slaProperties" => {
                    contract.service_levels =
                        self.service_levels(value, root.get("slaDefaultElement"));
                }
                _ => keep(entry, &mut contract.extra),
            }
        }
        self.contract_properties(root, &mut contract);
        if contract.id.is_empty() {
            contract.id = contract.name.clone().unwrap_or_default();
        }
        if contract.id.is_empty() {
            let problem = MISSING_ID.at(root.span, "the contract has no `id` and no `name`");
            self.problems
                .push(problem.hint("add a line such as `id: orders`"));
        } else if contract.id.len() > MAX_PATH_BYTES {
            self.problems
                .push(NAME_TOO_LONG.at(root.span, "the id is longer than 4,096 bytes"));
        }
        contract
    }

    fn check_completeness(&mut self, root: &Node, contract: &Contract) {
        let has_schema = contract.registry_subject.is_some()
            || contract
                .objects
                .iter()
                .any(|o| !o.fields.is_empty() || o.registry_subject.is_some());
        if !has_schema {
            let problem = NO_SCHEMA.at(
                root.span,
                "the contract has no schema, so it promises no fields",
            );
            self.problems
                .push(problem.hint("list the objects and their fields under `schema`"));
        }
        let owns = |person: &Person| {
            let role = person.role.as_deref().unwrap_or("").to_lowercase();
            role.contains("owner") || role == "dpo"
        };
        if contract.owner.is_none() && !contract.people.iter().any(owns) {
            let problem = NO_OWNER.at(root.span, "the contract has no owner");
            self.problems
                .push(problem.hint("name the owning team, in ODCS as `team: {name: checkout}`"));
        }
        if contract.service_levels.is_empty() {
            let problem = NO_SERVICE_LEVEL.at(root.span, "the contract promises no service level");
            self.problems.push(problem.hint(
                "say how fresh the data is, in ODCS as `slaProperties: [{property: latency, value: 1, unit: d}]`",
            ));
        }
    }
}

fn keep(entry: &Entry, extra: &mut Extra) {
    if entry.key == "customProperties" {
        custom::sort_out(Some(&entry.value), extra, |_, _| false);
    } else {
        extra.keys.push(entry.to_pair());
    }
}

/// Everything in `node` but the `modelled` keys.
fn rest(node: &Node, modelled: &[&str]) -> Extra {
    let mut extra = Extra::default();
    for entry in node
        .stated()
        .filter(|entry| !modelled.contains(&&*entry.key))
    {
        keep(entry, &mut extra);
    }
    extra
}

fn is_list_of_scalars(node: &Node) -> bool {
    node.items().iter().all(|item| item.text().is_some())
}

fn status(word: String) -> Status {
    match words::squash(&word).as_str() {
        "proposed" => Status::Proposed,
        "draft" | "indevelopment" => Status::Draft,
        "active" | "current" => Status::Active,
        "deprecated" => Status::Deprecated,
        "retired" => Status::Retired,
        _ => Status::Other(word),
    }
}

fn terms(node: &Node, contract: &mut Contract) {
    let terms = &mut contract.terms;
    terms.purpose = node.string();
    for entry in node.stated() {
        match (&*entry.key, entry.value.text()) {
            ("purpose", Some(_)) => terms.purpose = entry.value.string(),
            ("usage", Some(_)) => terms.usage = entry.value.string(),
            ("limitations", Some(_)) => terms.limitations = entry.value.string(),
            _ => keep(entry, &mut terms.extra),
        }
    }
}

fn team(node: &Node, contract: &mut Contract) {
    let members = if node.is_list() || node.get("username").is_some() {
        Some(node)
    } else {
        contract.owner = node
            .string()
            .or(node.string_of("name"))
            .or(contract.owner.take());
        let others = node
            .stated()
            .filter(|entry| !matches!(&*entry.key, "name" | "members"));
        let others: Vec<_> = others.map(Entry::to_pair).collect();
        if !others.is_empty() {
            contract
                .extra
                .keys
                .push(("team".into(), crate::Value::Map(others)));
        }
        node.get("members")
    };
    let person = |node: &Node| Person {
        username: node
            .string()
            .or(node.string_of("username"))
            .unwrap_or_default(),
        name: node.string_of("name"),
        role: node.string_of("role"),
        extra: rest(node, &["username", "name", "role"]),
    };
    contract.people = members
        .iter()
        .flat_map(|list| list.items())
        .map(person)
        .collect();
}

fn contact(node: &Node) -> Contact {
    Contact {
        channel: node
            .string()
            .or(node.string_of("channel"))
            .unwrap_or_default(),
        url: node.string_of("url"),
        tool: node.string_of("tool"),
        extra: rest(node, &["channel", "url", "tool"]),
    }
}

fn links(node: &Node) -> Vec<Link> {
    let link = |node: &Node| Link {
        url: node.string().or(node.string_of("url")).unwrap_or_default(),
        kind: node.string_of("type"),
        extra: rest(node, &["url", "type"]),
    };
    node.items().iter().map(link).collect()
}

/// The members of a list, or of a map from name to member, which people also write.
fn named_members<'n, 'a>(
    node: &'n Node<'a>,
    name_key: &str,
) -> Vec<(Option<&'n Entry<'a>>, &'n Node<'a>)> {
    let is_one_member = node
        .text_of(name_key)
        .is_some_and(|name| name_key != "name" || crate::types::logical_type_of(name).is_none());
    if node.is_map() && !is_one_member {
        node.entries()
            .iter()
            .map(|entry| (Some(entry), &entry.value))
            .collect()
    } else {
        node.items()
            .iter()
            .filter(|item| !item.is_null())
            .map(|item| (None, item))
            .collect()
    }
}
