//! The parts of ODCS's structure in which one key depends on another.

use super::rules::{INVALID_VALUE, MISSING_KEY, UNKNOWN_KEY, UNKNOWN_TYPE};
use super::structure::Checker;
use crate::odcs::shapes::{CONTRACT, Expect, FIELD, MEMBER, OBJECT, QUALITY, SERVER, Shape, TEAM};
use crate::odcs::vocabulary::{
    LOGICAL_TYPES, OPERATORS, SERVER_KINDS, ServerKind, formats_of, is_reference,
    logical_type_named, options_of,
};
use crate::yaml::{Entry, Kind, Node};
use crate::{LogicalType, types, words};

impl Checker<'_> {
    pub(super) fn special_cases(&mut self, node: &Node, shape: &'static Shape) {
        let is = |other: &Shape| std::ptr::eq(shape, other);
        if is(&FIELD) {
            self.field(node);
        }
        if self.translated {
            return;
        }
        if is(&FIELD) || is(&OBJECT) {
            self.newer_keys(node);
            self.relationships(node, is(&OBJECT));
        } else if is(&QUALITY) {
            self.quality_rule(node);
        } else if is(&SERVER) {
            self.server(node);
        } else if is(&CONTRACT) {
            self.contract(node);
        }
    }

    fn contract(&mut self, node: &Node) {
        if self.minor.is_some_and(|minor| minor < 2) {
            self.require(node, CONTRACT.name, &["status"]);
        }
        for entry in node.entries() {
            match &*entry.key {
                "team" if entry.value.is_list() => self.value(entry, Expect::ListOf(&MEMBER)),
                "team" => {
                    self.needs_version(1, entry.key_span, "a `team` with a name");
                    self.value(entry, Expect::Map(&TEAM));
                }
                "context" => self.needs_version(2, entry.key_span, "`context`"),
                "status" => self.status(&entry.value),
                _ => {}
            }
        }
    }

    /// The standard allows any word, but a misspelt `draft` would promise everything.
    fn status(&mut self, node: &Node) {
        let written = node.text().unwrap_or("");
        let near = words::closest(
            written,
            ["proposed", "draft", "active", "deprecated", "retired"],
        );
        if near.is_some_and(|near| !near.eq_ignore_ascii_case(written)) {
            let message = format!(
                "the status {} is unknown, and counts as `active`",
                node.shown()
            );
            self.problems
                .push(INVALID_VALUE.at(node.span, message).did_you_mean(near));
        }
    }

    fn newer_keys(&mut self, node: &Node) {
        for entry in node.entries() {
            let minor = match &*entry.key {
                "id" | "relationships" => 1,
                "enum" | "map" | "deprecated" | "synonyms" | "semanticType" | "context" => 2,
                _ => continue,
            };
            self.needs_version(minor, entry.key_span, &format!("`{}`", entry.key));
        }
    }

    fn relationships(&mut self, owner: &Node, is_object: bool) {
        for node in owner.get("relationships").into_iter().flat_map(Node::items) {
            let [from, to] = ["from", "to"].map(|key| node.get(key));
            match from {
                None if is_object => self.require(node, "a relationship of an object", &["from"]),
                Some(from) if !is_object => self.problems.push(INVALID_VALUE.at(
                    from.span,
                    "a relationship of a field starts at that field, so it has no `from`",
                )),
                Some(from) if to.is_some_and(|to| to.items().len() != from.items().len()) => {
                    self.problems.push(INVALID_VALUE.at(
                        from.span,
                        "`from` and `to` should name the same number of fields",
                    ))
                }
                _ => {}
            }
            for end in from.into_iter().chain(to).flat_map(Node::items) {
                if !is_reference(end.text().unwrap_or(""), self.is_3_2()) {
                    let problem = INVALID_VALUE.at(
                        end.span,
                        format!("{} is not a reference to a field", end.shown()),
                    );
                    self.problems
                        .push(problem.hint("write `object.field`, or `schema/ID/properties/ID`"));
                }
            }
        }
    }

    fn field(&mut self, node: &Node) {
        let kind = node
            .get("logicalType")
            .and_then(|written| self.logical_type(written));
        for option in node
            .get("logicalTypeOptions")
            .into_iter()
            .flat_map(Node::entries)
        {
            self.option(option, kind);
        }
        if self.translated {
            return;
        }
        if kind == Some(LogicalType::Vector) {
            self.require(
                node.get("logicalTypeOptions").unwrap_or(node),
                "a field of type `vector`",
                &["dimensions"],
            );
        }
        if kind == Some(LogicalType::Map) {
            self.require(node, "a field of type `map`", &["map"]);
        }
        for (key, parent) in [("items", LogicalType::Array), ("map", LogicalType::Map)] {
            if let Some(child) = node
                .get(key)
                .filter(|_| kind.is_some_and(|kind| kind != parent))
            {
                let message = format!("only a field of type `{}` has `{key}`", parent.as_str());
                self.problems.push(INVALID_VALUE.at(child.span, message));
            }
        }
    }

    fn logical_type(&mut self, node: &Node) -> Option<LogicalType> {
        let written = node.text().unwrap_or("");
        let kind = logical_type_named(written).or_else(|| types::logical_type_of(written));
        match kind {
            Some(_) if self.translated => {}
            Some(kind) if kind.as_str() == written => match kind {
                LogicalType::Timestamp | LogicalType::Time => {
                    self.needs_version(1, node.span, "this type")
                }
                LogicalType::Map | LogicalType::Vector => {
                    self.needs_version(2, node.span, "this type")
                }
                _ => {}
            },
            Some(kind) => {
                let message = format!(
                    "{} is not a logical type of ODCS; it is read as `{}`",
                    node.shown(),
                    kind.as_str()
                );
                let hint = format!(
                    "write `logicalType: {}`, and the exact type as `physicalType`",
                    kind.as_str()
                );
                self.problems
                    .push(UNKNOWN_TYPE.at(node.span, message).hint(hint));
            }
            None => {
                let names = LOGICAL_TYPES.map(LogicalType::as_str);
                let problem =
                    UNKNOWN_TYPE.at(node.span, format!("{} is not a known type", node.shown()));
                self.problems.push(
                    match words::closest(written, names.into_iter().chain(["decimal", "varchar"])) {
                        None => problem.hint(format!("use one of: {}", names.join(", "))),
                        suggestion => problem.did_you_mean(suggestion),
                    },
                );
            }
        }
        kind
    }

    fn option(&mut self, entry: &Entry, kind: Option<LogicalType>) {
        let key = &*entry.key;
        if !self.translated && !options_of(kind).contains(&key) {
            let Some(kind) = kind else {
                let message = format!(
                    "the option `{}` needs a `logicalType` beside it",
                    words::excerpt(key, 60)
                );
                return self.problems.push(UNKNOWN_KEY.at(entry.key_span, message));
            };
            let owner = format!("the options of type `{}`", kind.as_str());
            return self.unknown_key(entry, &owner, options_of(Some(kind)).iter().copied());
        }
        let formats = formats_of(kind);
        let expect = match key {
            "exclusiveMinimum" | "exclusiveMaximum"
                if matches!(entry.value.kind, Kind::Bool(_)) && self.minor == Some(0) =>
            {
                return;
            }
            "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => {
                if key.starts_with("exclusive") {
                    self.needs_version(1, entry.key_span, "an exclusive bound as a value");
                }
                if formats.is_some() {
                    Expect::Number
                } else {
                    Expect::Text
                }
            }
            "format" if !self.translated => formats.map_or(Expect::Text, Expect::OneOf),
            "pattern" | "defaultTimezone" => Expect::Text,
            "uniqueItems" | "timezone" | "normalized" => Expect::Flag,
            "required" => Expect::Texts,
            _ if key.starts_with("min") || key.starts_with("max") || key == "dimensions" => {
                if entry.value.integer::<i64>().is_some_and(|count| count < 0) {
                    self.problems.push(
                        INVALID_VALUE.at(entry.value.span, format!("`{key}` cannot be negative")),
                    );
                }
                Expect::Integer
            }
            _ => Expect::Any,
        };
        self.value(entry, expect);
    }

    fn quality_rule(&mut self, node: &Node) {
        let has = |key: &str| node.get(key).is_some();
        let kind = node
            .text_of("type")
            .unwrap_or(if has("metric") || has("rule") {
                "library"
            } else {
                ""
            });
        let is_3_0 = self.minor == Some(0);
        let (required, foreign): (&[&str], &[&str]) = match kind {
            "library" if is_3_0 && has("rule") => (&[], &["query", "engine"]),
            "library" => (&["metric"], &["query", "engine"]),
            "sql" => (&["query"], &["metric", "engine"]),
            "custom" => (&["engine", "implementation"], &["metric", "query"]),
            _ => (&[], &["metric", "query", "engine"]),
        };
        let owner = if kind.is_empty() {
            "a rule without a `type`".to_owned()
        } else {
            format!("a rule of type `{kind}`")
        };
        self.require(node, &owner, required);
        if let Some(metric) = node.get("metric") {
            self.needs_version(1, metric.span, "`metric`");
        }
        let measures = matches!(kind, "library" | "sql");
        let is_operator = |entry: &&Entry| OPERATORS.contains(&&*entry.key);
        let misplaced = |entry: &&Entry| {
            foreign.contains(&&*entry.key) || (!measures && !is_3_0 && is_operator(entry))
        };
        for entry in node.stated().filter(misplaced) {
            self.problems.push(UNKNOWN_KEY.at(
                entry.key_span,
                format!("`{}` does not belong in {owner}", entry.key),
            ));
        }
        if !measures || is_3_0 {
            return;
        }
        let mut operators = node.entries().iter().filter(is_operator);
        if operators.next().is_none() {
            let problem = MISSING_KEY.at(node.span, format!("{owner} needs an operator"));
            self.problems
                .push(problem.hint("add one such as `mustBe: 0` or `mustBeLessThan: 10`"));
        } else if let Some(second) = operators.next() {
            let problem =
                INVALID_VALUE.at(second.key_span, "a quality rule may have only one operator");
            self.problems
                .push(problem.hint("write a second rule, or use `mustBeBetween`"));
        }
    }

    fn server(&mut self, node: &Node) {
        let Some(written) = node.entries().iter().find(|entry| entry.key == "type") else {
            return;
        };
        let Some(kind) = written.value.text().and_then(ServerKind::named) else {
            let names: Vec<&str> = SERVER_KINDS.iter().map(|kind| kind.name).collect();
            return self.one_of(written, &names);
        };
        let owner = format!("a server of type `{}`", kind.name);
        if kind.is_recent {
            self.needs_version(2, written.value.span, "this type of server");
        }
        let is_3_2 = self.is_3_2();
        self.require(node, &owner, &kind.required(is_3_2).collect::<Vec<_>>());
        for entry in node
            .entries()
            .iter()
            .filter(|entry| SERVER.expects(&entry.key).is_none())
        {
            let is_variable = entry
                .value
                .text()
                .is_some_and(|text| text.starts_with("${"));
            match &*entry.key {
                key if kind.keys(is_3_2).all(|known| known != key) => {
                    self.unknown_key(entry, &owner, kind.keys(is_3_2).chain(SERVER.key_names()));
                }
                "port" if is_variable => {
                    self.needs_version(2, entry.value.span, "a variable as the port")
                }
                "port" => self.value(entry, Expect::Integer),
                _ => self.value(entry, Expect::Text),
            }
        }
    }
}
