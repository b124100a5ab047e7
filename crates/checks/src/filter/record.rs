//! Holds one record against the rules while it is parsed, without building it in memory.

use std::fmt;

use contract::LogicalType;
use serde::de::{
    DeserializeSeed, Deserializer, Error as _, IgnoredAny, MapAccess, SeqAccess, Visitor,
};
use serde_json::value::RawValue;
use sources::Precision;
use sources::json::{Key, repeats_an_item, why_not_a_record};

use super::RecordCheck;
use super::values::{Seen, ValueRule};
use crate::plan::{Constraint, Fault, Step, TablePlan, Test, precision};

/// The place of the check that a line fails if it is no JSON object.
pub const READABLE: usize = 0;

pub struct Rules {
    pub checks: Vec<RecordCheck>,
    /// As in the plan, followed by the record itself.
    nodes: Vec<NodeRules>,
}

#[derive(Default)]
struct NodeRules {
    kind: Option<LogicalType>,
    precision: Precision,
    children: Vec<(String, usize)>,
    items: Option<usize>,
    values: Option<usize>,
    /// Each number is a place in [`Rules::checks`].
    if_null: Vec<usize>,
    if_wrong_type: Option<usize>,
    if_item_repeats: Option<usize>,
    rules: Vec<(usize, ValueRule)>,
}

impl Rules {
    /// Takes the checks that a single bad value fails. Rates, warnings and keys are `check`'s.
    pub fn new(plan: TablePlan) -> Result<Self, String> {
        let mut nodes: Vec<_> = (0..=plan.nodes.len())
            .map(|_| NodeRules::default())
            .collect();
        for (index, node) in plan.nodes.iter().enumerate() {
            nodes[index].kind = node.kind;
            nodes[index].precision = precision::stated_by(node.field);
            let parent = &mut nodes[node.parent.unwrap_or(plan.nodes.len())];
            match node.step {
                Step::Key(name) => parent.children.push((name.to_owned(), index)),
                Step::Items => parent.items = Some(index),
                Step::Values => parent.values = Some(index),
            }
        }
        let mut checks = Vec::new();
        for planned in plan.checks {
            let (is_strict, check) = (
                planned.tolerates_nothing() && !planned.warning,
                checks.len(),
            );
            let message = match planned.test {
                Test::Readable => String::new(),
                Test::Values(node, fault) if is_strict => {
                    let message = fault.describe(&plan.nodes[node]);
                    nodes[node]
                        .add(check, fault)
                        .map_err(|why| format!("{}: {why}", planned.path))?;
                    message
                }
                _ => continue,
            };
            checks.push(RecordCheck {
                name: planned.name,
                path: planned.path,
                message,
            });
        }
        Ok(Self { checks, nodes })
    }
}

impl NodeRules {
    fn add(&mut self, check: usize, fault: Fault) -> Result<(), String> {
        match fault {
            Fault::Null => self.if_null.push(check),
            Fault::WrongType => self.if_wrong_type = Some(check),
            Fault::Missing(texts) => {
                self.if_null.push(check);
                self.rules.push((check, ValueRule::NoneOf(texts)));
            }
            Fault::Breaks(all) => {
                for constraint in all {
                    match precision::adapt(self.precision, &constraint) {
                        Constraint::UniqueItems => self.if_item_repeats = Some(check),
                        other => self.rules.push((check, ValueRule::new(other)?)),
                    }
                }
            }
        }
        Ok(())
    }
}

pub struct Judge<'a> {
    nodes: &'a [NodeRules],
    failed: Vec<usize>,
    /// For each node, the number of the last object that had it.
    seen_in: Vec<u64>,
    objects: u64,
}

impl<'a> Judge<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        Self {
            nodes: &rules.nodes,
            failed: Vec::new(),
            seen_in: vec![0; rules.nodes.len()],
            objects: 0,
        }
    }

    /// The error says why the line is not a record.
    pub fn read(&mut self, line: &str) -> Result<(), String> {
        self.failed.clear();
        let mut reader = serde_json::Deserializer::from_str(line);
        let record = self.nodes.len() - 1;
        let read = reader
            .deserialize_map(At(self, record))
            .and_then(|()| reader.end());
        read.map_err(|error| why_not_a_record(&error))?;
        self.failed.sort_unstable();
        self.failed.dedup();
        Ok(())
    }

    pub fn failed(&self) -> &[usize] {
        &self.failed
    }

    #[inline]
    fn judge(&mut self, node: usize, seen: Seen) {
        let rules = &self.nodes[node];
        let value = match seen.as_kind(rules.kind) {
            Some(Seen::Number(number)) => Seen::Number(precision::stored(rules.precision, number)),
            Some(value) => value,
            None => return self.failed.extend(rules.if_wrong_type),
        };
        let broken = rules
            .rules
            .iter()
            .filter(|(_, rule)| rule.is_broken_by(seen, value));
        self.failed.extend(broken.map(|(check, _)| check));
    }
}

/// The judge at a node.
struct At<'j, 'a>(&'j mut Judge<'a>, usize);

impl<'de> DeserializeSeed<'de> for At<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<(), D::Error> {
        let Some(check) = self.0.nodes[self.1].if_item_repeats else {
            return reader.deserialize_any(self);
        };
        let json: &RawValue = serde::Deserialize::deserialize(reader)?;
        self.0
            .failed
            .extend(repeats_an_item(json.get()).then_some(check));
        json.deserialize_any(self).map_err(D::Error::custom)
    }
}

impl At<'_, '_> {
    #[inline]
    fn scalar<E>(self, seen: Seen) -> Result<(), E> {
        self.0.judge(self.1, seen);
        Ok(())
    }
}

impl<'de> Visitor<'de> for At<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.0.failed.extend(&self.0.nodes[self.1].if_null);
        Ok(())
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.scalar(Seen::Boolean(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.scalar(Seen::Integer(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.scalar(
            value
                .try_into()
                .map_or(Seen::Number(value as f64), Seen::Integer),
        )
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.scalar(Seen::Number(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        self.scalar(Seen::Text(value))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let Self(judge, node) = self;
        let mut length = 0;
        while match judge.nodes[node].items {
            Some(inner) => items.next_element_seed(At(judge, inner))?.is_some(),
            None => items.next_element::<IgnoredAny>()?.is_some(),
        } {
            length += 1;
        }
        judge.judge(node, Seen::Array(length));
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let Self(judge, node) = self;
        let NodeRules {
            children, values, ..
        } = &judge.nodes[node];
        judge.objects += 1;
        let (object, mut next) = (judge.objects, 0);
        while let Some(Key(key)) = entries.next_key()? {
            // Keys mostly come in the contract's order.
            let place = (next..children.len())
                .chain(0..next)
                .find(|at| children[*at].0 == key);
            next = place.map_or(next, |place| place + 1);
            match place.map(|place| children[place].1).or(*values) {
                Some(child) => {
                    judge.seen_in[child] = object;
                    entries.next_value_seed(At(judge, child))?;
                }
                None => drop(entries.next_value::<IgnoredAny>()?),
            }
        }
        for (_, child) in children {
            if judge.seen_in[*child] != object {
                judge.failed.extend(&judge.nodes[*child].if_null);
            }
        }
        judge.judge(node, Seen::Object);
        Ok(())
    }
}
