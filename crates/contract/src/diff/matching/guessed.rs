//! Renames that nobody declared.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::{Identity, MAX_COMPARISONS, Matching, is_number};
use crate::diff::canonical::prose;
use crate::words;

impl<'a> Matching<'a> {
    /// From the strongest sign to the weakest.
    pub(super) fn infer_renames(&mut self) {
        self.by_key(|member| Some(words::squash(member.name)).filter(|name| !name.is_empty()));
        self.by_likeness(|member| Some((member.kind(), prose(member.description)?)));
        self.by_likeness(|member| {
            let mut names: Vec<&str> = member
                .children
                .iter()
                .map(|child| child.name.as_str())
                .collect();
            names.sort_unstable();
            (!names.is_empty()).then_some(names)
        });
        if !self.is_settled() {
            self.by_similar_name();
            self.by_place();
        }
    }

    fn by_likeness<K: Hash + Eq>(&mut self, key: impl Fn(&Identity<'a>) -> Option<K>) {
        for (old, new) in self.sharing(key) {
            if alike(&self.old[old], &self.new[new]) {
                self.pair(old, new);
            }
        }
    }

    fn by_similar_name(&mut self) {
        let (leaving, arriving) = (self.leaving(), self.arriving());
        if leaving.len().saturating_mul(arriving.len()) > MAX_COMPARISONS {
            return;
        }
        let mut candidates = Vec::new();
        for (&old, &new) in leaving
            .iter()
            .flat_map(|old| arriving.iter().map(move |new| (old, new)))
        {
            let (before, after) = (&self.old[old], &self.new[new]);
            let has_children = !before.children.is_empty() && !after.children.is_empty();
            if (has_children || similar_names(before.name, after.name)) && alike(before, after) {
                candidates.push((old, new));
            }
        }
        for &(old, new) in &candidates {
            if candidates
                .iter()
                .filter(|other| other.0 == old || other.1 == new)
                .count()
                == 1
            {
                self.pair(old, new);
            }
        }
    }

    /// Pairs what left a gap between two kept members with what arrived in that gap.
    fn by_place(&mut self) {
        let mut gaps: HashMap<Option<usize>, [Vec<usize>; 2]> = HashMap::new();
        let mut after = None;
        for (old, partner) in self.partners.iter().enumerate() {
            match partner {
                Some(_) => after = *partner,
                None => gaps.entry(after).or_default()[0].push(old),
            }
        }
        after = None;
        for (new, taken) in self.taken.iter().enumerate() {
            match taken {
                true => after = Some(new),
                false => gaps.entry(after).or_default()[1].push(new),
            }
        }
        for [leaving, arriving] in gaps
            .into_values()
            .filter(|[old, new]| old.len() == new.len())
        {
            for (&old, &new) in leaving.iter().zip(&arriving) {
                let (before, after) = (&self.old[old], &self.new[new]);
                let means_another_thing = before.description.is_some()
                    && after.description.is_some()
                    && prose(before.description) != prose(after.description);
                let is_lone_swap = leaving.len() == 1 && !means_another_thing;
                if alike(before, after) && (is_lone_swap || similar_names(before.name, after.name))
                {
                    self.pair(old, new);
                }
            }
        }
    }
}

/// The same type, no ids that tell them apart, and at least half of their children in common.
fn alike(old: &Identity, new: &Identity) -> bool {
    if old.kind() != new.kind()
        || old
            .id
            .zip(new.id)
            .is_some_and(|(old, new)| is_number(old) && old != new)
    {
        return false;
    }
    let names: HashSet<String> = old
        .children
        .iter()
        .map(|child| child.name.to_lowercase())
        .collect();
    let shared = new
        .children
        .iter()
        .filter(|child| names.contains(&child.name.to_lowercase()))
        .count();
    2 * shared >= old.children.len().max(new.children.len())
}

fn similar_names(old: &str, new: &str) -> bool {
    const COMMON: [&str; 12] = [
        "id", "at", "is", "has", "no", "of", "on", "to", "by", "ts", "dt", "date",
    ];
    if old.len().max(new.len()) > 100 {
        return false;
    }
    let telling = |name| {
        let mut words = words::split(name);
        words.retain(|word| !COMMON.contains(&word.as_str()));
        words
    };
    let (before, after) = (telling(old), telling(new));
    let shared = before.iter().filter(|word| after.contains(word)).count();
    (shared > 0 && 2 * shared >= before.len().max(after.len()))
        || strsim::normalized_levenshtein(&words::squash(old), &words::squash(new)) >= 0.75
}
