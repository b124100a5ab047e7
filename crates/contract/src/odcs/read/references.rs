//! Relationships, and whether the names that a document mentions exist in it.

use std::collections::{HashMap, HashSet};

use super::{Reader, rest};
use crate::limits::MAX_FIELDS;
use crate::lint::rules::{UNKNOWN_FIELD, UNKNOWN_REFERENCE};
use crate::yaml::{Node, Span};
use crate::{Contract, Relationship, words};

/// Each suggestion searches every field, so only the first few problems get one.
const SUGGESTIONS: usize = 10;

pub(super) struct Reference {
    path: String,
    span: Span,
    source: Source,
}

#[derive(PartialEq)]
enum Source {
    Rule,
    ServiceLevel,
    Relationship,
}

impl Reader<'_> {
    pub(super) fn relationships(&mut self, list: &Node) -> Vec<Relationship> {
        let read = |node: &Node| {
            let ends = [node.get("from"), node.get("to")];
            for end in ends.into_iter().flatten().flat_map(Node::items) {
                // A target with a slash or a file is found by id or lies elsewhere.
                if let Some(path) = end.string().filter(|path| !path.contains(['/', '#'])) {
                    self.references.push(Reference {
                        path,
                        span: end.span,
                        source: Source::Relationship,
                    });
                }
            }
            Relationship {
                from: ends[0].map(Node::strings).unwrap_or_default(),
                to: ends[1].unwrap_or(node).strings(),
                extra: rest(node, &["from", "to"]),
            }
        };
        list.items()
            .iter()
            .map(read)
            .filter(|relationship| !relationship.to.is_empty())
            .collect()
    }

    pub(super) fn refer_from_rule(&mut self, field: &Node, object: &str) {
        if let Some(name) = field.text().filter(|_| self.references.len() < MAX_FIELDS) {
            let path = format!("{object}.{name}");
            self.references.push(Reference {
                path,
                span: field.span,
                source: Source::Rule,
            });
        }
    }

    pub(super) fn refer_from_service_level(&mut self, element: &str, span: Span) {
        self.references.push(Reference {
            path: element.to_owned(),
            span,
            source: Source::ServiceLevel,
        });
    }

    pub(super) fn check_references(&mut self, contract: &Contract) {
        if self.references.is_empty() || contract.registry_subject.is_some() {
            return;
        }
        let mut paths = Vec::new();
        let mut known = HashSet::new();
        let mut objects = HashMap::new();
        for object in &contract.objects {
            for name in [
                Some(&object.name),
                object.physical_name.as_ref(),
                object.id.as_ref(),
            ]
            .into_iter()
            .flatten()
            {
                objects.insert(plain(name), object);
            }
            known.insert(plain(&object.name));
            for at in object.all_fields() {
                known.insert(plain(&at.path));
                let physical = at.field.physical_name.as_ref().filter(|_| at.depth == 0);
                known.extend(physical.map(|name| plain(&format!("{}.{name}", object.name))));
                paths.push(at.path);
            }
        }
        let mut reported = HashSet::new();
        for Reference { path, span, source } in std::mem::take(&mut self.references) {
            let wanted = plain(&path);
            let (head, tail) = wanted.split_once('.').unwrap_or((&wanted, ""));
            let is_known = known.contains(&wanted)
                || match (objects.get(head), contract.objects.as_slice()) {
                    (Some(object), _) => {
                        let in_object = format!("{}.{tail}", plain(&object.name));
                        tail.is_empty() || object.fields.is_empty() || known.contains(&in_object)
                    }
                    // A foreign key may lead to a table of another contract.
                    (None, _) if source == Source::Relationship => true,
                    (None, [only]) => known.contains(&format!("{}.{wanted}", plain(&only.name))),
                    (None, all) => all.is_empty(),
                };
            if is_known || !reported.insert((span.start, wanted.clone())) {
                continue;
            }
            let (rule, what) = match source {
                Source::Rule => (UNKNOWN_FIELD, "quality rule"),
                Source::ServiceLevel => (UNKNOWN_REFERENCE, "service level"),
                Source::Relationship => (UNKNOWN_REFERENCE, "relationship"),
            };
            let candidates = paths.iter().map(|known| match path.contains('.') {
                true => known.as_str(),
                false => known
                    .split_once('.')
                    .map_or(known.as_str(), |(_, name)| name),
            });
            let suggestion =
                (reported.len() <= SUGGESTIONS).then(|| words::closest(&path, candidates));
            let message = format!(
                "this {what} names `{}`, which does not exist",
                words::excerpt(&path, 120)
            );
            self.problems
                .push(rule.at(span, message).did_you_mean(suggestion.flatten()));
        }
    }
}

fn plain(path: &str) -> String {
    path.replace("[]", "").to_lowercase()
}
