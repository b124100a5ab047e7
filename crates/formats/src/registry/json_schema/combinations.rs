//! `anyOf`, `oneOf`, `not` and the conditions.

use contract::words::excerpt;

use super::inclusion::{Failed, Goal, Inclusion};
use super::node::Node;
use super::overlaps::OVERLAP;
use super::shape::{Shape, Types};

/// Groups of keywords that are not reasoned about, and the types that they apply to.
const OPAQUE: [(&[&str], Option<Types>); 4] = [
    (&["if", "then", "else"], None),
    (
        &["contains", "minContains", "maxContains"],
        Some(Types::ARRAY),
    ),
    (&["$dynamicRef"], None),
    (&["$recursiveRef"], None),
];

impl<'a> Inclusion<'a, '_> {
    /// Every branch of the writer's choice must pass.
    pub(super) fn split(&mut self, goal: &Goal<'a>) {
        let mut rest = Shape::clone(&goal.written);
        let Some(branches) = rest.choices.pop() else {
            return;
        };
        if !goal.is_partial && branches.elements().count() > 1 {
            self.exclusiveness(goal);
        }
        for branch in branches.elements() {
            let narrowed = rest.clone().and([branch]);
            if !self.goes_on(rest.weight() + narrowed.weight()) {
                return;
            }
            self.waiting.push_back(goal.narrowed(narrowed));
        }
    }

    /// Where `anyOf` turns into `oneOf`, only different types prove that exactly one fits.
    fn exclusiveness(&mut self, goal: &Goal<'a>) {
        let Some(branches) = goal
            .read
            .get("oneOf")
            .filter(|_| goal.written.all("oneOf").next().is_none())
        else {
            return;
        };
        let mut taken = Types::NONE;
        for branch in branches.elements() {
            let types = self.shape(branch).types & goal.written.types;
            if taken.meets(types) {
                return self.unmet(OVERLAP, goal, "that only one alternative fits (`oneOf`)");
            }
            taken = taken | types;
        }
    }

    /// Some branch of the reader's choice must take all that is written, or each piece of it.
    pub(super) fn alternatives(&mut self, goal: &Goal<'a>, branches: Node<'a>, is_exclusive: bool) {
        let written = &goal.written;
        self.findings
            .spend(branches.elements().count() * written.weight() / 16);
        let mut viable: Vec<_> = branches
            .elements()
            .filter(|branch| written.meets(&self.shape(*branch)))
            .collect();
        if let [only] = viable[..] {
            return self.waiting.push_back(goal.against(only));
        }
        let nearest = match self.fitting(goal, branches, &viable) {
            Ok(found) if is_exclusive => {
                viable.retain(|branch| branch.address() != found.address());
                return self.overlaps(goal, &viable);
            }
            Ok(_) => return,
            Err(nearest) => nearest,
        };
        let pieces = written.pieces();
        if !pieces.is_empty() {
            self.findings.spend(pieces.iter().map(Shape::weight).sum());
            return self
                .waiting
                .extend(pieces.into_iter().map(|piece| goal.narrowed(piece)));
        }
        let (writer, reader) = (self.direction.writer(), self.direction.reader());
        let what = match written.values.iter().flatten().next() {
            Some((text, _)) => format!("`{}`", excerpt(text, 60)),
            None => written.types.describe(),
        };
        let mut message = format!("{writer} allows {what} that fits no alternative of {reader}");
        if let Some((fault, _)) = nearest.filter(|(fault, _)| fault.rule != "alternative-missing") {
            let place = if fault.path.is_empty() {
                String::new()
            } else {
                format!("at `{}` ", fault.path)
            };
            message += &format!(" (in the nearest, {place}{})", fault.message);
        }
        let fix = self.direction.pick(
            "keep the old alternative, and add a new one",
            "keep to the old alternatives",
        );
        self.fail("alternative-missing", &goal.path, message, fix);
    }

    /// One of these branches of the `list` that takes all that is written, or else the nearest miss.
    /// Alternatives mostly keep their order, so the search starts after the last that fitted.
    pub(super) fn fitting(
        &mut self,
        goal: &Goal<'a>,
        list: Node<'a>,
        branches: &[Node<'a>],
    ) -> Result<Node<'a>, Option<Failed>> {
        let last = self.last_fitting.get(&list.address());
        let start = branches.iter().position(|one| Some(&one.address()) == last);
        let (earlier, later) = branches.split_at(start.map_or(0, |place| place + 1));
        let mut nearest: Option<Failed> = None;
        for branch in later.iter().chain(earlier) {
            let Some(failed) = self.trial(goal.against(*branch)) else {
                self.last_fitting.insert(list.address(), branch.address());
                return Ok(*branch);
            };
            if nearest.as_ref().is_none_or(|best| failed.1 > best.1) {
                nearest = Some(failed);
            }
        }
        Err(nearest)
    }

    pub(super) fn negation(&mut self, goal: &Goal<'a>) {
        let Some(refused) = goal.read.get("not") else {
            return;
        };
        let refused = self.shape(refused);
        let mut refused_by_writer = goal.written.all("not");
        if goal.written.meets(&refused)
            && !refused_by_writer.any(|own| self.holds(Shape::clone(&refused), own, &goal.path))
        {
            self.unmet("condition-changed", goal, "what its `not` says");
        }
    }

    pub(super) fn opaque(&mut self, goal: &Goal<'a>) {
        for (keywords, types) in OPAQUE {
            if goal.read.get(keywords[0]).is_none()
                || types.is_some_and(|types| !goal.written.types.meets(types))
            {
                continue;
            }
            let is_kept = goal.written.parts.iter().any(|part| {
                keywords.iter().all(
                    |keyword| match (part.get(keyword), goal.read.get(keyword)) {
                        (Some(own), Some(other)) => self.sameness.holds(own, other, self.findings),
                        (own, other) => own.is_none() && other.is_none(),
                    },
                )
            });
            if !is_kept {
                self.unmet(
                    "condition-changed",
                    goal,
                    &format!("what its `{}` says", keywords[0]),
                );
            }
        }
    }
}
