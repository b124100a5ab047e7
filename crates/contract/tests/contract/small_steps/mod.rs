//! If A to B and B to C both publish without asking a team, A to C does not ask it either.

mod edits;

use std::collections::{BTreeMap, BTreeSet};

use contract::{Change, Contract, Diff, Level, Status, diff, path};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use self::edits::{Draft, PARTS};
use crate::support::{rule_ids, summary, with_fields, with_keys};

const MAX_SHOWN: usize = 5;
/// What each team reads. The empty path stands for everything.
const TEAMS: [&str; 6] = ["", "t", "t.f", "t.k", "u", "u.at"];
/// The bits of the subscriptions that are not strict.
const PLAIN: u16 = (1 << TEAMS.len()) - 1;

/// One bit for each team that is asked, as the catalog decides it.
fn asked(old: &Contract, found: &Diff) -> u16 {
    teams(|reads, is_strict| {
        let concerns = |change: &Change| {
            let is_read = reads.is_empty() || path::overlaps(&change.path, reads);
            match change.level {
                Level::Breaking => change.path.is_empty() || is_read,
                Level::Risky => is_strict && !change.path.is_empty() && is_read,
                Level::Safe | Level::None => false,
            }
        };
        old.status != Status::Draft && found.changes.iter().any(concerns)
    })
}

/// One bit for each team that has something to subscribe to.
fn subscribers(contract: &Contract) -> u16 {
    let fields = contract.fields();
    teams(|reads, _| reads.is_empty() || fields.iter().any(|at| path::is_within(&at.path, reads)))
}

/// Each team once with a plain subscription, and then once with a strict one.
fn teams(is_in: impl Fn(&str, bool) -> bool) -> u16 {
    let is_set = |bit: &usize| is_in(TEAMS[bit % TEAMS.len()], *bit >= TEAMS.len());
    (0..2 * TEAMS.len())
        .filter(is_set)
        .map(|bit| 1 << bit)
        .sum()
}

#[derive(Default)]
struct Tally {
    /// A breaking rule counts where it asked a team. Any other counts only in a step that left a
    /// subscriber unasked, since no other step could hide anything.
    rules: BTreeSet<String>,
    /// Pairs of steps that changed something and asked no plain subscriber.
    quiet_pairs: usize,
    /// By the changes from A to C, the first way round that was found.
    ways_round: BTreeMap<Vec<String>, String>,
}

impl Tally {
    /// Tries every way from one of the drafts over a second to a third.
    fn check(&mut self, drafts: &[Draft]) {
        let texts = Vec::from_iter(BTreeSet::from_iter(drafts.iter().map(Draft::text)));
        let contracts = Vec::from_iter(texts.iter().map(|text| with_keys(text)));
        let subscribers = Vec::from_iter(contracts.iter().map(subscribers));
        let mut step = |old: usize, new: &Contract| {
            let found = diff(&contracts[old], new);
            let asked = asked(&contracts[old], &found);
            let is_tried = |change: &&Change| match change.level {
                Level::Breaking => subscribers[old] & asked != 0,
                _ => subscribers[old] & !asked != 0 && contracts[old].status != Status::Draft,
            };
            let tried = found.changes.iter().filter(is_tried);
            self.rules
                .extend(tried.map(|change| change.rule.to_string()));
            (asked, !found.changes.is_empty())
        };
        let steps: Vec<Vec<_>> = (0..contracts.len())
            .map(|old| contracts.iter().map(|new| step(old, new)).collect())
            .collect();
        let told = |old: usize, new: usize| summary(&diff(&contracts[old], &contracts[new]));
        for (a, from_a) in steps.iter().enumerate() {
            for (b, first) in from_a.iter().enumerate() {
                for (c, second) in steps[b].iter().enumerate() {
                    let missed = subscribers[a] & from_a[c].0 & !(first.0 | second.0);
                    if missed != 0 && self.ways_round.len() < MAX_SHOWN {
                        let bit = missed.trailing_zeros() as usize;
                        let way = format!(
                            "the {} reader of `{}` is not asked\nA:\n{}\nB: {:?}\n{}\nC: {:?}\n{}\nA to C: {:?}\n\n",
                            if bit < TEAMS.len() { "plain" } else { "strict" },
                            TEAMS[bit % TEAMS.len()],
                            texts[a],
                            told(a, b),
                            texts[b],
                            told(b, c),
                            texts[c],
                            told(a, c)
                        );
                        self.ways_round.entry(told(a, c)).or_insert(way);
                    }
                    let is_quiet = (first.0 | second.0) & PLAIN == 0 && first.1 && second.1;
                    self.quiet_pairs += usize::from(is_quiet);
                }
            }
        }
    }

    #[track_caller]
    fn assert_no_way_round(&self) {
        let ways: String = self.ways_round.values().cloned().collect();
        assert!(ways.is_empty(), "{ways}");
    }
}

#[test]
fn random_pairs_of_edits_add_up_to_no_break() {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[15; 32]);
    let mut below = |count: usize| random.next_u32() as usize % count;
    let mut tally = Tally::default();
    // The first part, the types, has the most choices.
    let parts = (0..PARTS.len()).chain([0; 6]);
    for part in parts.cycle().take(630) {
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
    tally.assert_no_way_round();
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
    tally.assert_no_way_round();
    assert!(tally.quiet_pairs > 1_000, "{}", tally.quiet_pairs);
}

/// The same for the ways in which ids and keys can move between two fields.
#[test]
fn no_two_moves_of_an_id_or_a_key_add_up_to_a_break() {
    let mut tally = Tally::default();
    for drafts in edits::ids_and_keys() {
        tally.check(&drafts);
    }
    tally.assert_no_way_round();
    assert!(tally.quiet_pairs > 100, "{}", tally.quiet_pairs);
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
        ("logicalType: string", "id: x", "id-changed"),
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
