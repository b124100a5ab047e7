//! The contracts that the model test plays with, and its own idea of what breaks a reader.

use std::collections::{BTreeMap, BTreeSet};

use testing::Orders;

use super::dice::Dice;

pub const FIELDS: [&str; 5] = ["amount", "buyer", "colour", "depth", "extra"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Terms {
    /// Whether each field is required.
    pub fields: BTreeMap<&'static str, bool>,
    pub notice_days: u32,
    pub proceeds: bool,
    pub is_draft: bool,
    pub is_retired: bool,
    /// Makes another text of the same terms.
    pub comment: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Break {
    Dropped(&'static str),
    MadeOptional(&'static str),
    NoticeCut { from: u32, to: u32 },
    SilenceProceeds,
    BackToDraft,
    Retired,
}

pub type Breaks = BTreeSet<Break>;

impl Break {
    /// No fields means all.
    pub fn hurts(&self, reads: &[&str]) -> bool {
        match self {
            Self::Dropped(field) | Self::MadeOptional(field) => {
                reads.is_empty() || reads.contains(field)
            }
            _ => true,
        }
    }

    /// Whether whoever agrees to this has agreed to `other`.
    pub fn implies(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Retired | Self::BackToDraft, _)
            | (Self::NoticeCut { .. }, Self::NoticeCut { .. }) => true,
            (Self::Dropped(field), Self::MadeOptional(same)) => field == same,
            _ => self == other,
        }
    }

    /// Whether `proposed` is this again, in any form.
    pub fn is_repeated_by(&self, proposed: &Self) -> bool {
        proposed.implies(self) || (self.implies(proposed) && matches!(proposed, Self::Dropped(_)))
    }

    /// Whether an objection to this stands against `proposed`.
    pub fn stands_against(&self, proposed: &Self) -> bool {
        self.is_repeated_by(proposed)
            || (self.implies(proposed) && matches!(proposed, Self::MadeOptional(_)))
    }
}

impl Terms {
    pub fn first(proceeds: bool) -> Self {
        Self {
            fields: FIELDS.into_iter().map(|field| (field, true)).collect(),
            notice_days: 14,
            proceeds,
            is_draft: false,
            is_retired: false,
            comment: 0,
        }
    }

    pub fn breaks_to(&self, new: &Self) -> Breaks {
        let of_fields =
            self.fields
                .iter()
                .filter_map(|(field, required)| match new.fields.get(field) {
                    None => Some(Break::Dropped(field)),
                    Some(false) if *required => Some(Break::MadeOptional(field)),
                    Some(_) => None,
                });
        let (from, to) = (self.notice_days, new.notice_days);
        let of_contract = [
            (to < from).then_some(Break::NoticeCut { from, to }),
            (new.proceeds && !self.proceeds).then_some(Break::SilenceProceeds),
            (new.is_draft && !self.is_draft).then_some(Break::BackToDraft),
            (new.is_retired && !self.is_retired).then_some(Break::Retired),
        ];
        of_fields.chain(of_contract.into_iter().flatten()).collect()
    }

    /// One edit, which may be breaking, safe or only a comment.
    pub fn edited(&self, dice: &mut Dice) -> Self {
        let mut new = Self {
            comment: self.comment + 1,
            is_draft: false,
            is_retired: false,
            ..self.clone()
        };
        let field = *dice.pick(&FIELDS);
        match dice.below(20) {
            0..12 if !new.fields.contains_key(field) => drop(new.fields.insert(field, true)),
            0..8 => drop(new.fields.remove(field)),
            8..12 => drop(new.fields.insert(field, !self.fields[field])),
            12..14 => new.notice_days = *dice.pick(&[4, 8, 14]),
            14..16 => new.proceeds = !new.proceeds,
            16 => new.is_draft = true,
            17 => new.is_retired = true,
            _ => new = self.reworded(),
        }
        new
    }

    pub fn reworded(&self) -> Self {
        Self {
            comment: self.comment + 1,
            ..self.clone()
        }
    }

    /// Each field has words of its own, so that none is taken for a rename of another.
    pub fn text(&self) -> String {
        let fields = self.fields.iter().map(|(name, required)| {
            format!("{name}, required: {required}, description: The {name}")
        });
        let fields: Vec<String> = fields.collect();
        let fields: Vec<&str> = ["id"]
            .into_iter()
            .chain(fields.iter().map(String::as_str))
            .collect();
        let status = match self {
            Self { is_draft: true, .. } => "draft",
            Self {
                is_retired: true, ..
            } => "retired",
            _ => "active",
        };
        let orders = Orders::new("", &fields)
            .status(status)
            .with("noticePeriod", &format!("{} days", self.notice_days))
            .with("onSilence", if self.proceeds { "proceed" } else { "block" });
        format!("# edit {}\n{orders}", self.comment)
    }
}
