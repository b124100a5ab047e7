//! Random pairs of schemas and random data. Whatever is called compatible must read the data,
//! by the judgement of a library that shares no code with the rules.

mod avro;
mod json_schema;
mod protobuf;

use std::io::Write;

use formats::registry::{Compatibility, SchemaType, conflicts};

use super::parsed;

/// Seeded. The new schema of a pair is made with the rolls of the old one, a few of them changed.
pub struct Dice {
    state: u64,
    /// One roll in so many comes from the other dice.
    slips: Option<(usize, Box<Dice>)>,
}

impl Dice {
    pub fn new() -> Self {
        Self::seeded(2026)
    }

    fn seeded(state: u64) -> Self {
        Self { state, slips: None }
    }

    fn roll(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        let own = (self.roll() % limit as u64) as usize;
        match &mut self.slips {
            Some((odds, other)) => {
                if other.below(*odds) == 0 {
                    other.below(limit)
                } else {
                    own
                }
            }
            None => own,
        }
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// For one part of a schema, so that a change in it leaves the other parts as they are.
    fn fork(&mut self) -> Self {
        let slips = self
            .slips
            .as_mut()
            .map(|(odds, other)| (*odds, Box::new(other.fork())));
        Self {
            state: self.roll(),
            slips,
        }
    }
}

/// `reads` writes data with its first schema and reads it with the second.
fn check_pairs(
    kind: SchemaType,
    (pairs, odds): (usize, usize),
    schema: impl Fn(&mut Dice) -> String,
    reads: impl Fn(&str, &str, &mut Dice) -> Result<(), String>,
) {
    let mut dice = Dice::new();
    let (mut compatible, mut refused, mut shown, mut wrong) = (0, 0, 0, Vec::<String>::new());
    while compatible + refused < pairs {
        let state = dice.roll();
        let slips = Some((odds, Box::new(dice.fork())));
        let pair = [
            schema(&mut Dice::seeded(state)),
            schema(&mut Dice { state, slips }),
        ];
        if pair[0] == pair[1] {
            continue;
        }
        let mut found = [parsed(kind, &pair[0]), parsed(kind, &pair[1])];
        let mode = dice.pick(&[Compatibility::Backward, Compatibility::Forward]);
        if mode == Compatibility::Forward {
            found.swap(0, 1);
        }
        let outcome = reads(&pair[0], &pair[1], &mut dice);
        if conflicts(&found[0], &found[1], mode).is_empty() {
            compatible += 1;
            wrong.extend(
                outcome
                    .err()
                    .map(|error| format!("{}\n{}\n{error}\n\n", pair[0], pair[1])),
            );
        } else {
            refused += 1;
            shown += usize::from(outcome.is_err());
        }
    }
    let counts =
        format!("{kind}: {compatible} compatible, {refused} not, {shown} of those failed on data");
    // Written directly, because the test harness hides what `eprintln!` prints.
    _ = writeln!(std::io::stderr(), "{counts}");
    wrong.sort_by_key(String::len);
    assert!(
        wrong.is_empty(),
        "{} wrong:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(8)].concat()
    );
    assert!(
        compatible > pairs / 5 && refused > pairs / 5 && shown > refused / 2,
        "{counts}"
    );
}
