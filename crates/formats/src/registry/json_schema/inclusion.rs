//! Whether every value that the writer's schema allows is valid for the reader's.
//!
//! Goals wait in a queue, so a long chain of `$ref`s needs no stack. A goal that comes up again
//! is taken as met, which is what ends a recursive schema.

use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use super::JsonSchema;
use super::node::{Address, Node, Sameness};
use super::overlaps::OVERLAP;
use super::patterns::Patterns;
use super::shape::{Identity, Shape, Types};
use super::validation::Validator;
use crate::registry::conflict::{Conflict, Direction, Findings};

/// Only the trial of an alternative recurses.
const MAX_OPEN_TRIALS: usize = 100;
/// For these, finding the same words on both sides saves much work or is the only proof.
const COMBINING: [&str; 5] = [
    "anyOf",
    "oneOf",
    "not",
    "unevaluatedProperties",
    "unevaluatedItems",
];

pub(in crate::registry) fn compare(
    writer: &JsonSchema,
    reader: &JsonSchema,
    findings: &mut Findings,
) {
    if writer.bundle == reader.bundle {
        return;
    }
    let mut inclusion = Inclusion {
        direction: findings.direction,
        findings,
        waiting: VecDeque::new(),
        assumed: HashSet::new(),
        assumed_in_order: Vec::new(),
        refuted: HashMap::new(),
        shapes: HashMap::new(),
        last_fitting: HashMap::new(),
        counterparts: HashMap::new(),
        sameness: Sameness::default(),
        patterns: Patterns::default(),
        validator: Validator::new(),
        open_trials: 0,
        fault: None,
    };
    let written = Shape::of([Node::root(&writer.bundle)]);
    inclusion.require(written, Node::root(&reader.bundle), "");
    inclusion.run();
}

#[derive(Clone)]
pub(super) struct Goal<'a> {
    pub written: Rc<Shape<'a>>,
    pub read: Node<'a>,
    pub path: String,
    /// The reader's `allOf` and `$ref` are goals already.
    pub is_partial: bool,
}

type Key = (Identity, Address, bool);

impl<'a> Goal<'a> {
    fn key(&self) -> Key {
        (
            self.written.identity(),
            self.read.address(),
            self.is_partial,
        )
    }

    /// For another schema of the reader.
    pub fn against(&self, read: Node<'a>) -> Self {
        Self {
            read,
            is_partial: false,
            ..self.clone()
        }
    }

    /// For some of the writer's values.
    pub fn narrowed(&self, written: Shape<'a>) -> Self {
        Self {
            written: Rc::new(written),
            is_partial: true,
            ..self.clone()
        }
    }
}

pub(super) struct Inclusion<'a, 'f> {
    pub direction: Direction,
    pub findings: &'f mut Findings,
    pub patterns: Patterns<'a>,
    pub validator: Validator<'a>,
    pub waiting: VecDeque<Goal<'a>>,
    assumed: HashSet<Key>,
    assumed_in_order: Vec<Key>,
    refuted: HashMap<Key, Failed>,
    shapes: HashMap<Address, Rc<Shape<'a>>>,
    /// By a list of alternatives.
    pub last_fitting: HashMap<Address, Address>,
    /// By an alternative of the reader and a list of the writer's: the one that takes all its values.
    pub counterparts: HashMap<(Address, Address), Option<Node<'a>>>,
    pub sameness: Sameness,
    open_trials: usize,
    /// What ends the trial in hand.
    fault: Option<Conflict>,
}

/// Why a trial failed, and how many goals it had reached.
pub(super) type Failed = (Conflict, usize);

fn goal<'a>(written: Shape<'a>, read: Node<'a>, path: &str) -> Goal<'a> {
    Goal {
        written: Rc::new(written),
        read,
        path: path.into(),
        is_partial: false,
    }
}

impl<'a> Inclusion<'a, '_> {
    pub fn require(&mut self, written: Shape<'a>, read: Node<'a>, path: &str) {
        self.findings.spend(written.weight());
        self.waiting.push_back(goal(written, read, path));
    }

    pub fn holds(&mut self, written: Shape<'a>, read: Node<'a>, path: &str) -> bool {
        self.trial(goal(written, read, path)).is_none()
    }

    pub fn fail(
        &mut self,
        rule: &'static str,
        path: &str,
        message: String,
        fix: impl Into<String>,
    ) {
        if self.open_trials == 0 {
            let is_repeated = rule == OVERLAP && self.findings.has(rule, path);
            // Once the steps are used up, the result of a trial means nothing.
            if self.findings.spend(0) && !is_repeated {
                self.findings.add(rule, path, message, fix);
            }
        } else if self.fault.is_none() {
            self.fault = Some(Conflict {
                rule,
                path: path.into(),
                message,
                fix: fix.into(),
            });
        }
    }

    /// Reports a limit that the reader has and the writer does not keep to.
    pub fn unmet(&mut self, rule: &'static str, goal: &Goal<'a>, limit: &str) {
        let (writer, reader) = (self.direction.writer(), self.direction.reader());
        let message = format!("{reader} demands {limit}, and {writer} does not");
        let fix = self
            .direction
            .pick("drop or loosen that limit", "keep that limit");
        self.fail(rule, &goal.path, message, fix);
    }

    pub fn goes_on(&mut self, steps: usize) -> bool {
        self.findings.spend(steps) && self.fault.is_none()
    }

    pub fn shape(&mut self, schema: Node<'a>) -> Rc<Shape<'a>> {
        let shape = self.shapes.entry(schema.address()).or_insert_with(|| {
            let shape = Shape::of([schema]);
            self.findings.spend(shape.weight());
            Rc::new(shape)
        });
        Rc::clone(shape)
    }

    fn run(&mut self) {
        while let Some(goal) = self.waiting.pop_front()
            && self.goes_on(1 + goal.written.parts.len())
        {
            let key = goal.key();
            if !goal.written.is_empty() && self.assumed.insert(key.clone()) {
                self.assumed_in_order
                    .extend((self.open_trials > 0).then_some(key));
                self.pursue(&goal);
            }
        }
    }

    /// Pursues a goal to its end without reporting. What a failed trial assumed is forgotten.
    pub fn trial(&mut self, goal: Goal<'a>) -> Option<Failed> {
        let key = goal.key();
        if let Some(failed) = self.refuted.get(&key) {
            return Some(failed.clone());
        }
        if self.open_trials == MAX_OPEN_TRIALS {
            self.findings.give_up();
        }
        let outer = (
            std::mem::replace(&mut self.waiting, [goal].into()),
            self.fault.take(),
        );
        let assumed_before = self.assumed_in_order.len();
        self.open_trials += 1;
        self.run();
        self.open_trials -= 1;
        let fault = self.fault.take();
        (self.waiting, self.fault) = outer;
        let failed = (fault?, self.assumed_in_order.len() - assumed_before);
        for key in self.assumed_in_order.drain(assumed_before..) {
            self.assumed.remove(&key);
        }
        self.refuted.insert(key, failed.clone());
        Some(failed)
    }

    fn pursue(&mut self, goal: &Goal<'a>) {
        let Goal { written, read, .. } = goal;
        let is_worth_a_look = read.has_any(&COMBINING) || !written.choices.is_empty();
        if is_worth_a_look
            && written
                .parts
                .iter()
                .any(|part| self.sameness.holds(*part, *read, self.findings))
        {
            return;
        }
        if !goal.is_partial {
            let before = self.waiting.len();
            self.waiting
                .extend(read.conjuncts().map(|inner| goal.against(inner)));
            self.findings.spend(self.waiting.len() - before);
        }
        if !read.has_own_limits() {
            return;
        }
        if !written.choices.is_empty() {
            return self.split(goal);
        }
        if !self.types(goal) {
            return;
        }
        self.scalars(goal);
        if written.types.meets(Types::OBJECT) {
            self.object(goal);
        }
        if written.types.meets(Types::ARRAY) {
            self.array(goal);
        }
        self.negation(goal);
        self.opaque(goal);
        for (keyword, is_exclusive) in [("anyOf", false), ("oneOf", true)] {
            if let Some(branches) = read.get(keyword) {
                self.alternatives(goal, branches, is_exclusive);
            }
        }
    }
}
