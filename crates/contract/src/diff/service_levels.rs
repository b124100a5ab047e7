//! Service levels, matched by what they promise and on which element.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::rules::*;
use super::strength::Strength;
use super::{Differ, Level, canonical, documentation};
use crate::odcs::vocabulary::service_level_name;
use crate::{Contract, Promise, ServiceLevel, path};

/// A promise of one kind on one element, which no other implies.
struct Stated<'a> {
    level: &'a ServiceLevel,
    element: String,
    strength: Strength,
}

impl Stated<'_> {
    fn value(&self) -> String {
        match &self.strength {
            Strength::Words(text) => text.clone(),
            Strength::Until(date) => canonical::bound(date),
            _ => self.level.promise.describe().1,
        }
    }

    fn keeps(&self, other: &Stated) -> bool {
        (self.strength.compare(&other.strength)).is_some_and(Ordering::is_ge)
    }

    /// Adds itself to those of its element, unless one implies it. Comes back if they are too many.
    fn join(mut self, rivals: &mut Vec<Self>) -> Option<Self> {
        if let Strength::Words(own) = &self.strength
            && let Some(at) = rivals.iter().position(|rival| !rival.is_measurable())
        {
            let other = rivals.remove(at).value();
            let all = canonical::set(other.split("; ").chain([own.as_str()]).map(str::to_owned));
            self.strength = Strength::Words(canonical::short(&all.join("; ")));
        }
        if rivals.iter().any(|rival| rival.keeps(&self)) {
            return None;
        }
        rivals.retain(|rival| !self.keeps(rival));
        if rivals.len() == MAX_RIVALS {
            return Some(self);
        }
        rivals.push(self);
        None
    }

    /// The first that promises as much, else the first.
    fn successor<'b>(&self, candidates: &[&'b Stated<'b>]) -> Option<&'b Stated<'b>> {
        let keeping = candidates.iter().find(|after| after.keeps(self));
        keeping.or(candidates.first()).copied()
    }

    fn is_measurable(&self) -> bool {
        !matches!(self.strength, Strength::Words(_))
    }
}

/// By element, which is empty for the whole contract.
type Levels<'a> = BTreeMap<String, Vec<Stated<'a>>>;

/// Rows per hour and rows per day may both count. This many are compared each with each.
const MAX_RIVALS: usize = 16;

/// By name.
fn collect<'a>(
    contract: &'a Contract,
    rename: &dyn Fn(&str) -> String,
) -> BTreeMap<String, Levels<'a>> {
    let mut all: BTreeMap<String, Levels> = BTreeMap::new();
    // A field may be named without its object, and then means the first of that name.
    let objects: HashSet<&str> = contract
        .objects
        .iter()
        .map(|object| object.name.as_str())
        .collect();
    let mut owners = HashMap::new();
    let mut elements = contract
        .service_levels
        .iter()
        .flat_map(|level| &level.elements);
    if elements.any(|element| !element.contains('.')) {
        for object in contract.objects.iter().rev() {
            owners.extend(
                object
                    .fields
                    .iter()
                    .map(|field| (field.name.as_str(), &object.name)),
            );
        }
    }
    for level in &contract.service_levels {
        let name = match &level.promise {
            Promise::Other { property, .. } => service_level_name(property),
            known => known.describe().0.to_lowercase(),
        };
        let strength = Strength::of(&level.promise, &name);
        let whole = level.elements.is_empty().then_some("");
        for element in level.elements.iter().map(String::as_str).chain(whole) {
            let owner = owners.get(element).filter(|_| !objects.contains(element));
            let element = owner.map_or(element.to_owned(), |object| format!("{object}.{element}"));
            let key = rename(&element);
            let stated = Stated {
                level,
                element,
                strength: strength.clone(),
            };
            let levels = all.entry(name.clone()).or_default();
            if let Some(extra) = stated.join(levels.entry(key.clone()).or_default()) {
                let levels = all.entry(format!("{name} {}", extra.value())).or_default();
                levels.insert(key, vec![extra]);
            }
        }
    }
    all
}

/// The new promises of one kind, by what they cover.
struct Offered<'a> {
    levels: &'a Levels<'a>,
    /// Completeness is about the values of its element. Any other promise is about whole objects,
    /// and its element may say on which field it is measured.
    is_about_values: bool,
    by_object: HashMap<&'a str, Vec<&'a Stated<'a>>>,
}

impl<'a> Offered<'a> {
    /// `objects` are by each name, in lower case, that an element may use.
    fn of(name: &str, levels: &'a Levels<'a>, objects: &HashMap<String, &'a str>) -> Self {
        let is_about_values = name == "completeness";
        let mut by_object: HashMap<_, Vec<_>> = HashMap::new();
        for (element, stated) in levels {
            let lower = element.to_lowercase();
            let by_id = lower.trim_start_matches(['#', '/']).strip_prefix("schema/");
            let id = by_id.and_then(|rest| rest.split('/').next());
            let object = match is_about_values {
                true => objects.get(&lower),
                false => path::ancestors(id.unwrap_or(&lower)).find_map(|name| objects.get(name)),
            };
            if let Some(object) = object {
                by_object.entry(*object).or_default().extend(stated);
            }
        }
        Self {
            levels,
            is_about_values,
            by_object,
        }
    }

    fn on(&self, element: &str) -> impl Iterator<Item = &'a Stated<'a>> {
        self.levels.get(element).into_iter().flatten()
    }

    fn for_object(&self, object: &str) -> Vec<&'a Stated<'a>> {
        let inside = self.by_object.get(object).into_iter().flatten().copied();
        self.on(object).chain(inside).chain(self.on("")).collect()
    }

    /// A field on which a promise is measured must stay, or any other could take its place.
    fn for_field(&self, field: &str) -> Vec<&'a Stated<'a>> {
        let around = path::ancestors(field).chain([""]);
        let elements = around.take(if self.is_about_values { usize::MAX } else { 1 });
        elements.flat_map(|element| self.on(element)).collect()
    }
}

impl Differ {
    pub(super) fn service_levels(&mut self, old: &Contract, new: &Contract) {
        let mut objects = HashMap::new();
        for object in &new.objects {
            let names = (object.id.iter().chain(&object.physical_name)).chain([&object.name]);
            objects.extend(names.map(|name| (name.to_lowercase(), object.name.as_str())));
        }
        let old_objects: HashSet<&str> = old.objects.iter().map(|one| one.name.as_str()).collect();
        let arriving = collect(new, &str::to_owned);
        let (none, mut used) = (BTreeMap::new(), HashSet::new());
        for (name, leaving) in collect(old, &|element| self.translate(element)) {
            let offered = Offered::of(&name, arriving.get(&name).unwrap_or(&none), &objects);
            let leaving = (leaving.iter())
                .flat_map(|(element, all)| all.iter().map(move |before| (element, before)));
            for (element, before) in leaving {
                let is_object = old_objects.contains(before.element.as_str());
                let successors = match element.as_str() {
                    "" => self.successors_of_whole(before, &offered, old),
                    _ if is_object => {
                        let after = before.successor(&offered.for_object(element));
                        vec![(before.element.as_str(), after)]
                    }
                    _ => {
                        let path = if offered.is_about_values {
                            &before.element
                        } else {
                            ""
                        };
                        vec![(path, before.successor(&offered.for_field(element)))]
                    }
                };
                for (path, after) in successors {
                    used.extend(after.map(std::ptr::from_ref));
                    // A promise about one object, or one field's values, goes with it.
                    if !self.is_removed(path) {
                        self.service_level(&name, Some(before), after, path);
                    }
                }
            }
        }
        for (name, levels) in &arriving {
            for after in levels.values().flatten() {
                if !used.contains(&std::ptr::from_ref(after)) {
                    self.service_level(name, None, Some(after), "");
                }
            }
        }
    }

    /// What became of a promise about the whole contract: one for all of it, or one for each object.
    fn successors_of_whole<'a>(
        &self,
        before: &Stated,
        offered: &Offered<'a>,
        old: &'a Contract,
    ) -> Vec<(&'a str, Option<&'a Stated<'a>>)> {
        let mut candidates = Vec::from_iter(offered.on(""));
        // Without objects, nothing shows that an element leaves one out.
        if old.objects.is_empty() {
            let covers =
                |element: &str| !offered.is_about_values || offered.by_object.contains_key(element);
            candidates.extend(
                offered
                    .levels
                    .values()
                    .flatten()
                    .filter(|after| covers(&after.element)),
            );
        }
        let for_all = before.successor(&candidates);
        if old.objects.is_empty()
            || offered.by_object.is_empty()
            || for_all.is_some_and(|after| after.keeps(before))
        {
            return vec![("", for_all)];
        }
        let of_object = |object: &'a crate::Object| {
            let candidates = offered.for_object(&self.translate(&object.name));
            (object.name.as_str(), before.successor(&candidates))
        };
        old.objects.iter().map(of_object).collect()
    }

    /// `path` is what a break concerns: one object or field, or if empty every reader.
    fn service_level(
        &mut self,
        name: &str,
        old: Option<&Stated>,
        new: Option<&Stated>,
        path: &str,
    ) {
        let Some(known) = old.or(new) else { return };
        let label = known.level.promise.describe().0.to_lowercase();
        let element = if path.is_empty() {
            &known.element
        } else {
            path
        };
        let subject = match element {
            "" => name.to_owned(),
            element => format!("{name} of {element}"),
        };
        let is_end = matches!(known.strength, Strength::Until(_));
        let rule = match (old, new) {
            // An end date takes away where every other service level gives.
            (None, _) if is_end => &CONTRACT_DEPRECATED,
            (_, None) if is_end => &END_DATE_REMOVED,
            (None, _) => &SERVICE_LEVEL_ADDED,
            (Some(old), None) if old.is_measurable() => &SERVICE_LEVEL_REMOVED,
            (Some(_), None) => &SERVICE_LEVEL_CHANGED,
            (Some(old), Some(new)) => match new.strength.compare(&old.strength) {
                Some(Ordering::Equal) => {
                    let notes = |side: &Stated| {
                        (
                            side.element.is_empty(),
                            documentation::extra(&side.level.extra, &["property"]),
                        )
                    };
                    if notes(old) != notes(new) {
                        self.report(
                            &METADATA_CHANGED,
                            "",
                            format!("The details of the {label} promise changed"),
                        )
                        .about(&subject);
                    }
                    return;
                }
                Some(Ordering::Greater) => &SERVICE_LEVEL_TIGHTENED,
                _ if old.is_measurable() => &SERVICE_LEVEL_LOOSENED,
                _ => &SERVICE_LEVEL_CHANGED,
            },
        };
        let [before, after] = [old, new].map(|side| side.map(Stated::value));
        let change = self.transition(rule, element, &label, before.as_deref(), after.as_deref());
        change.about(&subject).path = match rule.level {
            Level::Breaking => path.to_owned(),
            _ => String::new(),
        };
    }
}
