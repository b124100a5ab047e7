//! Service levels, matched by what they promise and on which element.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use super::rules::*;
use super::{Differ, canonical, documentation};
use crate::odcs::vocabulary::service_level_name;
use crate::quantity::{parse_duration, parse_percentage};
use crate::{Contract, Promise, ServiceLevel, Value, words};

/// A promise as an amount, of which more is better.
#[derive(Debug, Clone, PartialEq)]
enum Strength {
    Amount(f64),
    Rows(f64, Option<Duration>),
    Until(Value),
    /// It cannot be ranked.
    Words(String),
}

impl Strength {
    fn of(promise: &Promise, name: &str) -> Self {
        let (value, unit) = match promise {
            Promise::Freshness(age) => return Self::Amount(-age.as_secs_f64()),
            Promise::Retention(period) => return Self::Amount(period.as_secs_f64()),
            Promise::Availability(share) | Promise::Completeness(share) => {
                return Self::Amount(*share);
            }
            Promise::Volume { rows, per } => return Self::Rows(*rows, *per),
            Promise::Other { value, unit, .. } => (value, unit.as_deref().unwrap_or("")),
        };
        let text = format!("{} {unit}", canonical::value(value))
            .trim()
            .to_owned();
        let amount = match name {
            "retention" if matches!(words::squash(&text).as_str(), "unlimited" | "forever") => {
                Some(f64::INFINITY)
            }
            "frequency" | "timetodetect" | "timetonotify" | "timetorepair"
            | "processinglatency" => parse_duration(&text).map(|wait| -wait.as_secs_f64()),
            "errorrate" => parse_percentage(&text).map(|share| -share),
            "throughput" => {
                return crate::quantity::parse_volume(&text)
                    .map_or(Self::Words(text), |(n, per)| Self::Rows(n, per));
            }
            "endofsupport" | "endoflife" => return Self::Until(value.clone()),
            _ => None,
        };
        let words = || parse_duration(&text).map_or(text.clone(), crate::quantity::format_duration);
        amount.map_or_else(|| Self::Words(words()), Self::Amount)
    }

    /// `Greater` if this promises all that `other` does and more, `None` if neither is sure to.
    fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            _ if self == other => Some(Ordering::Equal),
            (Self::Amount(a), Self::Amount(b)) => a.partial_cmp(b),
            (Self::Until(a), Self::Until(b)) => canonical::compare_bounds(a, b),
            (Self::Rows(a, None), Self::Rows(b, None)) => a.partial_cmp(b),
            (Self::Rows(a, Some(short)), Self::Rows(b, Some(long))) => {
                let implies = |a: f64, short: &Duration, b: f64, long: &Duration| {
                    a * long.div_duration_f64(*short).floor() >= b
                };
                match (implies(*a, short, *b, long), implies(*b, long, *a, short)) {
                    (true, _) => Some(Ordering::Greater),
                    (_, true) => Some(Ordering::Less),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}

/// The strictest promise of one kind on one element.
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

    fn is_measurable(&self) -> bool {
        !matches!(self.strength, Strength::Words(_))
    }
}

/// By name, then by element. The element is empty for the whole contract.
fn collect<'a>(
    contract: &'a Contract,
    rename: &dyn Fn(&str) -> String,
) -> BTreeMap<String, BTreeMap<String, Stated<'a>>> {
    let mut all: BTreeMap<String, BTreeMap<String, Stated>> = BTreeMap::new();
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
        let levels = all.entry(name).or_default();
        let whole = level.elements.is_empty().then_some("");
        for element in level.elements.iter().map(String::as_str).chain(whole) {
            let owner = owners.get(element).filter(|_| !objects.contains(element));
            let element = owner.map_or(element.to_owned(), |object| format!("{object}.{element}"));
            let key = rename(&element);
            let strength = match (levels.get(&key).map(|other| &other.strength), &strength) {
                (Some(Strength::Words(a)), Strength::Words(b)) => {
                    Strength::Words(canonical::short(
                        &canonical::set(a.split("; ").chain([b.as_str()]).map(str::to_owned))
                            .join("; "),
                    ))
                }
                (Some(other), _) if other.compare(&strength) != Some(Ordering::Less) => continue,
                _ => strength.clone(),
            };
            levels.insert(
                key,
                Stated {
                    level,
                    element,
                    strength,
                },
            );
        }
    }
    all
}

impl Differ {
    pub(super) fn service_levels(&mut self, old: &Contract, new: &Contract) {
        let sole_object = match old.objects.as_slice() {
            [only] => Some(self.translate(&only.name)),
            _ => None,
        };
        let mut arriving = collect(new, &str::to_owned);
        for (name, leaving) in collect(old, &|element| self.translate(element)) {
            let mut candidates = arriving.remove(&name).unwrap_or_default();
            let mut used = Vec::new();
            for (element, before) in &leaving {
                // Naming the field on which the contract's freshness is measured changes no promise.
                let is_measured_on = element.is_empty() && name != "completeness";
                let found = candidates
                    .get_key_value(element)
                    .or_else(|| match is_measured_on {
                        true => candidates.first_key_value(),
                        false if element.is_empty() => {
                            candidates.get_key_value(sole_object.as_deref()?)
                        }
                        false => candidates.get_key_value(""),
                    });
                used.extend(found.map(|(key, _)| key.clone()));
                // A promise about one field's values goes with that field.
                if found.is_some() || name != "completeness" || !self.is_removed(&before.element) {
                    self.service_level(&name, Some(before), found.map(|(_, after)| after));
                }
            }
            for key in used {
                candidates.remove(&key);
            }
            arriving.insert(name, candidates);
        }
        for (name, levels) in &arriving {
            for after in levels.values() {
                self.service_level(name, None, Some(after));
            }
        }
    }

    fn service_level(&mut self, name: &str, old: Option<&Stated>, new: Option<&Stated>) {
        let Some(known) = old.or(new) else { return };
        let label = known.level.promise.describe().0.to_lowercase();
        let subject = match known.element.as_str() {
            "" => name.to_owned(),
            element => format!("{name} of {element}"),
        };
        let is_end = matches!(known.strength, Strength::Until(_));
        let rule = match (old, new) {
            // An end date takes away where every other service level gives.
            (None, _) if is_end => &CONTRACT_DEPRECATED,
            (_, None) if is_end => &DEPRECATION_EASED,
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
        // The message names the element, but the change concerns every reader of the contract.
        self.transition(
            rule,
            &known.element,
            &label,
            before.as_deref(),
            after.as_deref(),
        )
        .about(&subject)
        .path
        .clear();
    }
}
