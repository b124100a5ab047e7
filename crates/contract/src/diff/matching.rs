//! Which old field or object is which new one, in time linear in their number.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::canonical::prose;
use crate::{Field, LogicalType, Object, words};

/// Leftovers are compared each with each only while that stays this cheap.
const MOST_COMPARISONS: usize = 400;

/// What identifies a field or an object.
pub(super) struct Identity<'a> {
    name: &'a str,
    id: Option<&'a str>,
    stored_name: &'a str,
    former_names: &'a [String],
    description: &'a Option<String>,
    children: &'a [Field],
    /// `None` for an object.
    field: Option<&'a Field>,
}

impl<'a> From<&'a Field> for Identity<'a> {
    fn from(field: &'a Field) -> Self {
        Self {
            name: &field.name,
            id: field.id.as_deref(),
            stored_name: field.physical_name.as_deref().unwrap_or(&field.name),
            former_names: &field.former_names,
            description: &field.description,
            children: field
                .items
                .as_ref()
                .map_or(&field.fields, |items| &items.fields),
            field: Some(field),
        }
    }
}

impl<'a> From<&'a Object> for Identity<'a> {
    fn from(object: &'a Object) -> Self {
        Self {
            name: &object.name,
            id: object.id.as_deref(),
            stored_name: object.physical_name.as_deref().unwrap_or(&object.name),
            former_names: &object.former_names,
            description: &object.description,
            children: &object.fields,
            field: None,
        }
    }
}

impl Identity<'_> {
    fn kind(&self) -> Option<LogicalType> {
        self.field.and_then(Field::effective_type)
    }

    /// The name as a database would compare it.
    fn folded_name(&self) -> String {
        let name = match self.field {
            Some(_) => self.stored_name,
            None => self
                .stored_name
                .rsplit('.')
                .next()
                .unwrap_or(self.stored_name),
        };
        name.trim_matches(['"', '`', '[', ']']).to_lowercase()
    }
}

/// Why an old member is taken to be a new one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ground {
    Stated,
    /// A partial source has it under the same stored name, so another spelling is no rename.
    StoredName,
    Guess,
}

pub(super) struct Matching<'a> {
    old: Vec<Identity<'a>>,
    new: Vec<Identity<'a>>,
    /// For each old member, its index among the new.
    pub partners: Vec<Option<usize>>,
    /// For each new member, whether it has an old one.
    pub taken: Vec<bool>,
    /// For each old member that has a partner, why.
    pub grounds: Vec<Ground>,
    /// That of the pairs being made.
    ground: Ground,
}

impl<'a> Matching<'a> {
    pub(super) fn of<T>(old: &'a [T], new: &'a [T], partial: bool) -> Self
    where
        Identity<'a>: From<&'a T>,
    {
        let mut matching = Self {
            old: old.iter().map(Identity::from).collect(),
            new: new.iter().map(Identity::from).collect(),
            partners: vec![None; old.len()],
            taken: vec![false; new.len()],
            grounds: vec![Ground::Stated; old.len()],
            ground: Ground::Stated,
        };
        if partial {
            matching.ground = Ground::StoredName;
            matching.by_key(|member| Some(member.stored_name));
            matching.by_key(|member| Some(member.folded_name()));
        } else {
            matching.by_key(|member| member.id);
            matching.by_key(|member| Some(member.name));
            matching.by_same_name_in_order();
            matching.by_former_name();
            matching.by_key(|member| Some(member.stored_name));
        }
        matching.ground = Ground::Guess;
        matching.infer_renames();
        matching
    }

    fn leaving(&self) -> Vec<usize> {
        (0..self.old.len())
            .filter(|old| self.partners[*old].is_none())
            .collect()
    }

    fn arriving(&self) -> Vec<usize> {
        (0..self.new.len())
            .filter(|new| !self.taken[*new])
            .collect()
    }

    fn is_settled(&self) -> bool {
        !self.partners.contains(&None) || !self.taken.contains(&false)
    }

    fn pair(&mut self, old: usize, new: usize) {
        self.partners[old] = Some(new);
        self.taken[new] = true;
        self.grounds[old] = self.ground;
    }

    /// The leftovers whose key occurs exactly once on each side.
    fn sharing<K: Hash + Eq>(
        &self,
        key: impl Fn(&Identity<'a>) -> Option<K>,
    ) -> Vec<(usize, usize)> {
        if self.is_settled() {
            return Vec::new();
        }
        let mut found: HashMap<K, [(usize, usize); 2]> = HashMap::new();
        for (side, members, indices) in [
            (0, &self.old, self.leaving()),
            (1, &self.new, self.arriving()),
        ] {
            for index in indices {
                if let Some(key) = key(&members[index]) {
                    let (count, last) = &mut found.entry(key).or_default()[side];
                    (*count, *last) = (*count + 1, index);
                }
            }
        }
        let unique = found
            .into_values()
            .filter(|[old, new]| old.0 == 1 && new.0 == 1);
        unique.map(|[old, new]| (old.1, new.1)).collect()
    }

    fn by_key<K: Hash + Eq>(&mut self, key: impl Fn(&Identity<'a>) -> Option<K>) {
        for (old, new) in self.sharing(key) {
            self.pair(old, new);
        }
    }

    /// A contract built in code may repeat a name, and must still equal itself.
    fn by_same_name_in_order(&mut self) {
        for (old, new) in self.leaving().into_iter().zip(self.arriving()) {
            if self.old[old].name == self.new[new].name {
                self.pair(old, new);
            }
        }
    }

    fn by_former_name(&mut self) {
        let mut leaving: HashMap<&str, usize> = self
            .leaving()
            .into_iter()
            .map(|old| (self.old[old].name, old))
            .collect();
        for new in self.arriving() {
            // `renamedFrom` may give the whole path.
            let names = self.new[new].former_names.iter();
            let mut names =
                names.flat_map(|name| [name.as_str(), name.rsplit('.').next().unwrap_or(name)]);
            if let Some(old) = names.find_map(|name| leaving.remove(name)) {
                self.pair(old, new);
            }
        }
    }

    /// From the strongest sign to the weakest.
    fn infer_renames(&mut self) {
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
        if leaving.len().saturating_mul(arriving.len()) > MOST_COMPARISONS {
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

/// A Protobuf number is a field's identity, whereas an ODCS `id` often just follows the name.
pub(super) fn is_number(id: &str) -> bool {
    id.bytes().all(|byte| byte.is_ascii_digit())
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
