//! The values of the facets, numbered so that counting them is adding to an array.

use std::collections::HashMap;

use super::{FacetCount, FacetKind};

const MAX_VALUE_LENGTH: usize = 100;
const VALUES_PER_FACET: usize = 12;
/// The one value of [`FacetKind::Incident`].
pub(super) const OPEN_INCIDENT: &str = "open";

/// A value as it is shown.
pub(super) fn cleaned(value: &str) -> String {
    let visible = value.trim().chars().filter(|c| !c.is_control());
    visible
        .take(MAX_VALUE_LENGTH)
        .collect::<String>()
        .trim()
        .to_owned()
}

/// A value as it is compared.
pub fn folded(value: &str) -> String {
    cleaned(&value.to_lowercase())
}

#[derive(Clone)]
pub(super) struct Label {
    pub(super) kind: FacetKind,
    pub(super) value: String,
    pub(super) spelling: String,
}

/// A number is never given twice, so the segments of an index can share them.
#[derive(Clone, Default)]
pub(super) struct Labels {
    pub(super) all: Vec<Label>,
    /// The [`bit`] of each label's kind.
    kinds: Vec<u8>,
    numbers: HashMap<(FacetKind, String), u32>,
}

fn bit(kind: FacetKind) -> u8 {
    1 << kind as u8
}

impl Labels {
    pub(super) fn find(&self, kind: FacetKind, value: &str) -> Option<u32> {
        self.numbers.get(&(kind, folded(value))).copied()
    }

    pub(super) fn add(&mut self, kind: FacetKind, spelling: &str) -> u32 {
        let (number, value) = (self.all.len() as u32, folded(spelling));
        self.numbers.insert((kind, value.clone()), number);
        self.kinds.push(bit(kind));
        self.all.push(Label {
            kind,
            value,
            spelling: spelling.to_owned(),
        });
        number
    }
}

/// Applies the filters and counts the facets, in one pass.
pub(super) struct Tally<'a> {
    labels: &'a Labels,
    filters: &'a [(FacetKind, String)],
    /// For each label, the bit of its kind if it is one of those asked for.
    satisfies: Vec<u8>,
    required: u8,
    counts: Vec<u32>,
}

impl<'a> Tally<'a> {
    pub(super) fn new(labels: &'a Labels, filters: &'a [(FacetKind, String)]) -> Self {
        let status = bit(FacetKind::Status);
        let required = filters.iter().fold(0, |all, (kind, _)| all | bit(*kind));
        // Without a filter on the status, any will do but `retired`.
        let by_default = status & !required;
        let mut satisfies: Vec<u8> = labels.kinds.iter().map(|kind| kind & by_default).collect();
        if let Some(retired) = labels.find(FacetKind::Status, "retired") {
            satisfies[retired as usize] = 0;
        }
        for (kind, value) in filters {
            if let Some(number) = labels.find(*kind, value) {
                satisfies[number as usize] = bit(*kind);
            }
        }
        Self {
            labels,
            filters,
            counts: vec![0; satisfies.len()],
            satisfies,
            required: required | status,
        }
    }

    fn unmet(&self, labels: &[u32]) -> u8 {
        let met = labels
            .iter()
            .fold(0, |met, label| met | self.satisfies[*label as usize]);
        self.required & !met
    }

    pub(super) fn passes(&self, labels: &[u32]) -> bool {
        self.unmet(labels) == 0
    }

    /// Returns whether it passes. Ticking one value must not hide its alternatives, so what fails
    /// on one kind alone is counted for that kind.
    pub(super) fn count(&mut self, labels: &[u32]) -> bool {
        let unmet = self.unmet(labels);
        if unmet == 0 {
            for label in labels {
                self.counts[*label as usize] += 1;
            }
        } else if unmet.is_power_of_two() {
            for label in labels.iter().map(|label| *label as usize) {
                if self.labels.kinds[label] == unmet {
                    self.counts[label] += 1;
                }
            }
        }
        unmet == 0
    }

    /// Of each kind the commonest values, and those that are asked for.
    pub(super) fn facets(&self) -> Vec<FacetCount> {
        let mut by_kind: [Vec<usize>; FacetKind::ALL.len()] = Default::default();
        for (number, _) in self
            .counts
            .iter()
            .enumerate()
            .filter(|(_, count)| **count > 0)
        {
            by_kind[self.labels.kinds[number].trailing_zeros() as usize].push(number);
        }
        let order = |a: &usize, b: &usize| {
            let by_value = || self.labels.all[*a].value.cmp(&self.labels.all[*b].value);
            self.counts[*b].cmp(&self.counts[*a]).then_with(by_value)
        };
        let mut facets = Vec::new();
        for (kind, mut numbers) in FacetKind::ALL.into_iter().zip(by_kind) {
            if numbers.len() > VALUES_PER_FACET {
                numbers.select_nth_unstable_by(VALUES_PER_FACET, order);
                numbers.truncate(VALUES_PER_FACET);
            }
            let asked = self.filters.iter().filter(|(own, _)| *own == kind);
            let asked = asked.filter_map(|(_, value)| self.labels.find(kind, value));
            numbers.extend(asked.map(|number| number as usize));
            numbers.sort_unstable_by(order);
            numbers.dedup();
            facets.extend(numbers.into_iter().map(|number| FacetCount {
                kind,
                value: self.labels.all[number].value.clone(),
                label: self.labels.all[number].spelling.clone(),
                count: self.counts[number].into(),
            }));
        }
        facets
    }
}
