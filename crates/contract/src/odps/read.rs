//! Reads a data product. What breaks the standard but can be understood is a warning.

use super::{Port, Product};
use crate::limits::MAX_WARNINGS;
use crate::lint::rules::{
    INVALID_VALUE, MISSING_ID, MISSING_KEY, NOT_A_PRODUCT, TOO_LARGE, UNKNOWN_KEY,
};
use crate::yaml::{self, Node};
use crate::{Contact, Problem, decode, redact, words};

const MAX_PORTS: usize = 2000;

/// The keys of one kind of map, with spaces between them.
struct Shape {
    what: &'static str,
    required: &'static str,
    optional: &'static str,
}

const ANYWHERE: &str = "tags customProperties authoritativeDefinitions";
const PRODUCT: Shape = Shape {
    what: "a data product",
    required: "apiVersion kind id status",
    optional: "name version domain tenant description inputPorts outputPorts managementPorts \
        support team productCreatedTs deprecated",
};
const DESCRIPTION: Shape = Shape {
    what: "the description",
    required: "",
    optional: "purpose usage limitations",
};
const INPUT: Shape = Shape {
    what: "an input port",
    required: "name version contractId",
    optional: "description deprecated",
};
const OUTPUT: Shape = Shape {
    what: "an output port",
    required: "name version",
    optional: "contractId description type sbom inputContracts deprecated",
};
const INPUT_CONTRACT: Shape = Shape {
    what: "an input contract",
    required: "id version",
    optional: "",
};
const SUPPORT: Shape = Shape {
    what: "a support channel",
    required: "channel url",
    optional: "description tool scope invitationUrl",
};
const TEAM: Shape = Shape {
    what: "the team",
    required: "",
    optional: "name description members",
};

fn has_kind(root: &Node) -> bool {
    root.text_of("kind")
        .is_some_and(|kind| words::squash(kind) == "dataproduct")
}

/// Whether it is meant as a data product, even if it cannot be read.
pub fn is_product(bytes: &[u8]) -> bool {
    let text = decode(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes));
    // Most files are contracts, and are told apart without being parsed.
    let says_so = text.match_indices("kind").any(|(at, key)| {
        let after: String = text[at + key.len()..].chars().take(60).collect();
        words::squash(&after).starts_with("dataproduct")
    });
    says_so && yaml::parse(&text).ok().is_none_or(|root| has_kind(&root))
}

/// The product and its warnings, or the problem that keeps it from being read.
pub fn read(bytes: &[u8]) -> Result<(Product, Vec<Problem>), Problem> {
    let text = decode(bytes)?;
    let mut reader = Reader::default();
    let product = reader.product(&yaml::parse(&text)?)?;
    let mut warnings = reader.problems;
    warnings.sort_by_key(|problem| problem.position);
    warnings.dedup();
    warnings.truncate(MAX_WARNINGS);
    Ok((product, warnings))
}

/// Every problem of a document, in document order.
pub fn lint(bytes: &[u8]) -> Vec<Problem> {
    let run = || {
        let (_, mut problems) = read(bytes)?;
        let text = decode(bytes)?;
        problems.extend(redact::password_problems(&text, &yaml::parse(&text)?));
        problems.sort_by_key(|problem| problem.position);
        Ok(problems)
    };
    run().unwrap_or_else(|problem| vec![problem])
}

#[derive(Default)]
struct Reader {
    problems: Vec<Problem>,
}

impl Reader {
    /// Returns whether it is a map.
    fn check(&mut self, node: &Node, shape: &Shape) -> bool {
        let what = shape.what;
        if !node.is_map() {
            let message = format!("{what} is a map of keys, not {}", node.shown());
            self.problems.push(INVALID_VALUE.at(node.span, message));
            return false;
        }
        let known = || {
            [shape.required, shape.optional, ANYWHERE]
                .into_iter()
                .flat_map(str::split_whitespace)
        };
        for entry in node
            .entries()
            .iter()
            .filter(|entry| known().all(|key| key != entry.key))
        {
            let message = format!("{what} has no key `{}`", words::excerpt(&entry.key, 60));
            let problem = UNKNOWN_KEY.at(entry.key_span, message);
            self.problems
                .push(problem.did_you_mean(words::closest(&entry.key, known())));
        }
        for key in shape
            .required
            .split_whitespace()
            .filter(|key| node.get(key).is_none())
        {
            self.problems
                .push(MISSING_KEY.at(node.span, format!("{what} needs `{key}`")));
        }
        true
    }

    fn text(&mut self, node: &Node, key: &str) -> Option<String> {
        let value = node.get(key)?;
        if value.text().is_none() {
            let message = format!("`{key}` is a text, not {}", value.shown());
            self.problems.push(INVALID_VALUE.at(value.span, message));
        }
        Some(value.string()?.trim().to_owned())
    }

    /// Reads each item of a list that is a map.
    fn each<T>(
        &mut self,
        node: &Node,
        key: &str,
        shape: &Shape,
        read: impl Fn(&mut Self, &Node) -> Option<T>,
    ) -> Vec<T> {
        let items = node.get(key).map(Node::items).unwrap_or_default();
        let read = |item| {
            if self.check(item, shape) {
                read(self, item)
            } else {
                None
            }
        };
        items.iter().filter_map(read).collect()
    }

    fn port(&mut self, node: &Node) -> Option<Port> {
        let contract = self.text(node, "contractId");
        Some(Port {
            name: self.text(node, "name").or_else(|| contract.clone())?,
            version: self.text(node, "version"),
            contract,
            description: self.text(node, "description"),
            deprecated: node.get("deprecated").and_then(Node::flag) == Some(true),
            made_from: self.each(node, "inputContracts", &INPUT_CONTRACT, |reader, input| {
                Some((reader.text(input, "id")?, reader.text(input, "version")))
            }),
        })
    }

    fn product(&mut self, root: &Node) -> Result<Product, Problem> {
        if !has_kind(root) {
            let what = match root.get("kind") {
                Some(kind) => format!("its `kind` is {}", kind.shown()),
                None => "it has no `kind`".to_owned(),
            };
            let problem =
                NOT_A_PRODUCT.at(root.span, format!("this is not a data product: {what}"));
            return Err(problem.hint("a data product has `kind: DataProduct`"));
        }
        self.check(root, &PRODUCT);
        let name = self.text(root, "name");
        let id = self.text(root, "id").or_else(|| name.clone());
        let is_deprecated = root.get("deprecated").and_then(Node::flag) == Some(true);
        let mut product = Product {
            id: id.ok_or_else(|| {
                MISSING_ID.at(
                    root.span,
                    "the data product has neither an `id` nor a `name`",
                )
            })?,
            name,
            version: self.text(root, "version"),
            status: match self
                .text(root, "status")
                .map(|status| status.to_lowercase())
            {
                Some(status) if status != "active" => status,
                _ if is_deprecated => "deprecated".to_owned(),
                _ => "active".to_owned(),
            },
            domain: self.text(root, "domain"),
            tags: root.get("tags").map(Node::strings).unwrap_or_default(),
            contacts: self.each(root, "support", &SUPPORT, |reader, channel| {
                Some(Contact {
                    channel: reader.text(channel, "channel")?,
                    url: reader.text(channel, "url"),
                    tool: reader.text(channel, "tool"),
                    ..Contact::default()
                })
            }),
            inputs: self.each(root, "inputPorts", &INPUT, Self::port),
            outputs: self.each(root, "outputPorts", &OUTPUT, Self::port),
            ..Product::default()
        };
        if let Some(description) = root.get("description") {
            self.check(description, &DESCRIPTION);
            product.purpose = self
                .text(description, "purpose")
                .or_else(|| description.string());
            product.usage = self.text(description, "usage");
            product.limitations = self.text(description, "limitations");
        }
        if let Some(team) = root.get("team") {
            self.check(team, &TEAM);
            product.team = self.text(team, "name").or_else(|| team.string());
        }
        let ports = product.inputs.iter().chain(&product.outputs);
        if ports.map(|port| 1 + port.made_from.len()).sum::<usize>() > MAX_PORTS {
            let message = "the data product has more than 2,000 ports and input contracts, which is the limit";
            return Err(TOO_LARGE
                .at(root.span, message)
                .hint("split it into several products"));
        }
        Ok(product)
    }
}
