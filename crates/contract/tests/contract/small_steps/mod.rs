//! If A to B and B to C both publish without asking a team, A to C does not ask it either.

mod edits;

use std::collections::BTreeSet;

use contract::{Change, Contract, Diff, Level, Status, diff, path};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use self::edits::{Draft, PARTS};
use crate::support::{rule_ids, summary, with_fields, with_keys};

/// What each team reads. The empty path stands for everything.
const TEAMS: [&str; 6] = ["", "t", "t.f", "t.k", "u", "u.at"];

/// One bit for each team that is asked.
fn asked(old: &Contract, found: &Diff) -> u8 {
    let is_asked = |reads: &str| {
        let concerns = |change: &Change| {
            // That `f` and `k` are unique together is nothing to a reader of `k` alone. It is asked
            // when such a rule goes, but not when `f` became unique in its place and then stops.
            let subject = change.subject.as_deref().unwrap_or("");
            let is_beside = reads == "t.k" && subject.starts_with("duplicateValues");
            !is_beside
                && (change.path.is_empty()
                    || reads.is_empty()
                    || path::overlaps(&change.path, reads))
        };
        old.status != Status::Draft && found.breaking().any(concerns)
    };
    teams(is_asked)
}

/// One bit for each team that has something to subscribe to.
fn subscribers(contract: &Contract) -> u8 {
    let fields = contract.fields();
    teams(|reads| reads.is_empty() || fields.iter().any(|at| path::is_within(&at.path, reads)))
}

fn teams(is_in: impl Fn(&str) -> bool) -> u8 {
    let bits = TEAMS.iter().enumerate();
    bits.map(|(bit, reads)| u8::from(is_in(reads)) << bit).sum()
}

#[derive(Default)]
struct Tally {
    rules: BTreeSet<String>,
    /// Pairs of steps that changed something and asked nobody.
    quiet_pairs: usize,
}

impl Tally {
    /// Tries every way from one of the drafts over a second to a third.
    fn check(&mut self, drafts: &[Draft]) {
        let texts = Vec::from_iter(BTreeSet::from_iter(drafts.iter().map(Draft::text)));
        let contracts = Vec::from_iter(texts.iter().map(|text| with_keys(text)));
        let mut step = |old: &Contract, new: &Contract| {
            let found = diff(old, new);
            let verdict = (asked(old, &found), !found.changes.is_empty());
            self.rules
                .extend(found.changes.into_iter().map(|change| change.rule));
            verdict
        };
        let steps: Vec<Vec<_>> = (contracts.iter())
            .map(|old| contracts.iter().map(|new| step(old, new)).collect())
            .collect();
        let told = |old: usize, new: usize| summary(&diff(&contracts[old], &contracts[new]));
        for (a, from_a) in steps.iter().enumerate() {
            let subscribers = subscribers(&contracts[a]);
            for (b, first) in from_a.iter().enumerate() {
                for (c, second) in steps[b].iter().enumerate() {
                    let missed = subscribers & from_a[c].0 & !(first.0 | second.0);
                    assert!(
                        missed == 0,
                        "the reader of `{}` is not asked\nA:\n{}\nB: {:?}\n{}\nC: {:?}\n{}\nA to C: {:?}",
                        TEAMS[missed.trailing_zeros() as usize],
                        texts[a],
                        told(a, b),
                        texts[b],
                        told(b, c),
                        texts[c],
                        told(a, c)
                    );
                    self.quiet_pairs += usize::from(*first == (0, true) && *second == (0, true));
                }
            }
        }
    }
}

#[test]
fn random_pairs_of_edits_add_up_to_no_break() {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[15; 32]);
    let mut below = |count: usize| random.next_u32() as usize % count;
    let mut tally = Tally::default();
    // The first part, the types, has the most choices.
    let parts = (0..PARTS.len()).chain([0; 6]);
    for part in parts.cycle().take(540) {
        let mut drafts = vec![Draft::default()];
        drafts[0].shuffle(part, &mut below);
        for _ in 0..15 {
            // Edits that bear on each other are those of one part, so the others mostly stay.
            let edited = if below(8) == 0 {
                below(PARTS.len())
            } else {
                part
            };
            let mut draft = drafts[below(drafts.len())].clone();
            draft.edit(edited, &mut below);
            drafts.push(draft);
        }
        tally.check(&drafts);
    }
    // A changed meaning is declared for one step and is no edit of the document.
    let mut expected = rule_ids("Changes");
    expected.retain(|rule| rule != "meaning-changed");
    assert_eq!(Vec::from_iter(tally.rules), expected);
    assert!(tally.quiet_pairs > 10_000, "{}", tally.quiet_pairs);
}

/// Chance seldom finds the one way round among so many types, so every way is tried.
#[test]
fn no_two_changes_of_the_physical_type_add_up_to_a_break() {
    let mut tally = Tally::default();
    for drafts in edits::physical_types() {
        tally.check(&drafts);
    }
    assert!(tally.quiet_pairs > 1_000, "{}", tally.quiet_pairs);
}

#[test]
fn the_step_that_breaks_is_the_one_that_takes_something_back() {
    let sunset = "deprecated: true, customProperties: [{property: sunset, value: 2030-06-01}]";
    for (less, more, rule) in [
        (
            "logicalType: number",
            "physicalType: 'numeric(12,4)'",
            "type-removed",
        ),
        (
            "logicalType: timestamp",
            "physicalType: timestamptz",
            "type-removed",
        ),
        ("logicalType: string", "physicalType: text", "type-removed"),
        ("logicalType: string", "physicalType: uuid", "type-removed"),
        (
            "logicalType: string",
            "physicalType: varchar(5)",
            "type-removed",
        ),
        ("logicalType: object", "physicalType: jsonb", "type-removed"),
        (
            "physicalType: varchar(5)",
            "logicalTypeOptions: {maxLength: 5}",
            "bound-loosened",
        ),
        ("logicalType: string", sunset, "end-date-removed"),
    ] {
        let without = with_fields(&format!("{{name: a, {less}}}"));
        let with = with_fields(&format!("{{name: a, {less}, {more}}}"));
        assert!(diff(&without, &with).level() < Level::Breaking, "{more}");
        assert_eq!(summary(&diff(&with, &without)), [format!("{rule} t.a")]);
    }
}

#[test]
fn a_promise_for_all_objects_cannot_shrink_to_one() {
    let with = |elements: &[&str]| {
        let level = |element| format!("{{property: latency, value: 1h, element: {element}}}");
        with_keys(&format!(
            "slaProperties: [{}]\nschema: [{{name: t, properties: [{{name: at}}]}}, {{name: u}}]",
            Vec::from_iter(elements.iter().map(level)).join(", ")
        ))
    };
    let breaks = |old, new| {
        let found = diff(&with(old), &with(new));
        Vec::from_iter(
            found
                .breaking()
                .map(|change| format!("{} {}", change.rule, change.path)),
        )
    };
    assert_eq!(breaks(&["null"], &["t.at"]), ["service-level-removed u"]);
    assert_eq!(breaks(&["null"], &["t.at", "u"]), [""; 0]);
    assert_eq!(breaks(&["t", "u"], &["null"]), [""; 0]);
    assert_eq!(breaks(&["t.at"], &["null"]), ["service-level-removed "]);
}
