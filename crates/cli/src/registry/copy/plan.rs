//! What a copy must write, and what stands in its way. Planning writes nothing.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use formats::registry::Compatibility;
use formats::registry::annotations::Presets;
use serde_json::Value;

use super::contents::{Contents, Subject, Version};
use super::each;
use crate::failure::Failure;
use crate::registry::schemas::{Reference, Stored};
use crate::registry::{Registry, encoded};

pub type Entry<'a> = (&'a str, i64, &'a Version);

/// A subject as Countersign has it before the copy.
#[derive(Default)]
pub(super) struct Before {
    pub subject: Subject,
    pub own_mode: Option<String>,
}

pub struct Plan<'a> {
    pub(super) source: &'a Contents,
    pub(super) before: BTreeMap<&'a str, Before>,
    /// Countersign's default level.
    pub default: Option<Compatibility>,
    /// Whether Countersign has other subjects, whose level a new default would change.
    pub(super) has_others: bool,
    /// Each comes after those that it refers to.
    pub additions: Vec<Entry<'a>>,
    /// To be soft-deleted. Each comes before those that it refers to.
    pub deletions: Vec<Entry<'a>>,
    pub conflicts: Vec<String>,
    pub notes: Vec<String>,
}

impl<'a> Plan<'a> {
    pub fn new(source: &'a Contents, target: &Registry) -> Result<Self, Failure> {
        let names: Vec<&str> = source.subjects.keys().map(String::as_str).collect();
        let mode = |path: &str| {
            let found: Value = target.find(path)?.unwrap_or_default();
            Ok::<_, Failure>(found["mode"].as_str().map(str::to_owned))
        };
        let has_others = target
            .listed_subjects(None)?
            .iter()
            .any(|name| !source.subjects.contains_key(name));
        let before = each("Reading Countersign", &names, |name| {
            Ok(Before {
                subject: target.subject(name)?.0,
                own_mode: mode(&format!("/mode/{}", encoded(name)))?,
            })
        })?;
        let mut plan = Self {
            source,
            before: names.into_iter().zip(before).collect(),
            default: target.default_config()?.0,
            has_others,
            additions: Vec::new(),
            deletions: Vec::new(),
            conflicts: Vec::new(),
            notes: Vec::new(),
        };
        for entry in in_order(source) {
            plan.place(entry);
        }
        plan.deletions.reverse();
        plan.find_other_histories();
        plan.find_taken_ids(target)?;
        plan.mind_modes(mode("/mode")?.as_deref());
        Ok(plan)
    }

    fn place(&mut self, entry @ (name, number, version): Entry<'a>) {
        let (what, stored) = (format!("version {number} of `{name}`"), &version.stored);
        let ours = &self.before[name].subject.versions;
        let here = match stored.id {
            Some(_) => ours.get(&number),
            None => ours
                .values()
                .find(|own| self.source.are_same(&own.stored, stored)),
        };
        match here {
            Some(own) if stored.id.is_some() && own.stored.id != stored.id => {
                let [theirs, ours] = [stored, &own.stored].map(|one| one.id.unwrap_or_default());
                self.conflicts.push(format!(
                    "{what} has the id {theirs} in the source and {ours} here"
                ));
            }
            Some(own) if self.source.lacks_annotations(&own.stored, stored) => {
                self.additions.push(entry);
                self.deletions
                    .extend((version.is_deleted && !own.is_deleted).then_some(entry));
            }
            Some(own) if own.is_deleted && !version.is_deleted => {
                self.notes
                    .push(format!("{what} was deleted here, and stays so"));
            }
            Some(own) => self
                .deletions
                .extend((version.is_deleted && !own.is_deleted).then_some(entry)),
            // Apicurio lists a version by its name, which may be `0`.
            None if number < 1 => self.conflicts.push(format!(
                "{what} cannot keep its number, since versions here begin at 1"
            )),
            None if let Err(why) = self.source.parse(stored) => {
                self.conflicts.push(format!("{what} cannot be read: {why}"));
            }
            // Without its number it would be appended, and an old version would become the latest.
            None if stored.id.is_none() && self.has_later(name, number) => {
                self.notes.push(format!(
                    "{what} is left out, since a later one is here already"
                ));
            }
            None => {
                self.additions.push(entry);
                self.deletions.extend(version.is_deleted.then_some(entry));
            }
        }
    }

    /// Without ids, only the versions show that a subject here is not the source's. Glue keeps a
    /// schema's first version, so a source without it is only a part of the history.
    fn find_other_histories(&mut self) {
        for name in self.written_subjects() {
            let theirs = &self.source.subjects[name].versions;
            let mut ours = self.before[name].subject.versions.iter();
            let is_theirs = |own: &Version| {
                (theirs.values()).any(|one| self.source.are_same(&own.stored, &one.stored))
            };
            if theirs
                .get(&1)
                .is_some_and(|first| first.stored.id.is_none())
                && let Some((number, latest)) = ours.rfind(|(_, own)| !own.is_deleted)
                && !is_theirs(latest)
            {
                self.conflicts.push(format!(
                    "version {number} of `{name}`, the latest here, is not in the source; if these are two schemas with one name, pass --suffix, and otherwise delete that version"
                ));
            }
        }
    }

    fn has_later(&self, name: &str, number: i64) -> bool {
        let ours = self.before[name].subject.versions.values();
        let mut later = self.source.subjects[name].versions.range(number + 1..);
        later.any(|(_, later)| {
            ours.clone()
                .any(|own| self.source.are_same(&own.stored, &later.stored))
        })
    }

    fn find_taken_ids(&mut self, target: &Registry) -> Result<(), Failure> {
        let mut first: BTreeMap<i64, Entry> = BTreeMap::new();
        for entry @ (name, number, version) in self.source.versions() {
            let Some(id) = version.stored.id else {
                continue;
            };
            let (other, _, theirs) = *first.entry(id).or_insert(entry);
            if !self.source.are_same(&theirs.stored, &version.stored) {
                self.conflicts.push(format!(
                    "in the source, the id {id} stands for two schemas: version {number} of `{name}`, and one of `{other}`"
                ));
            }
        }
        let ids: Vec<_> = first.into_iter().collect();
        let taken = each(
            "Comparing the ids",
            &ids,
            |(id, (name, number, version))| {
                let ours: Option<Stored> = target.find(&format!("/schemas/ids/{id}"))?;
                let other = ours.filter(|ours| {
                    !self.source.are_same(ours, &version.stored)
                        && !self.source.lacks_annotations(ours, &version.stored)
                });
                Ok(other.map(|_| format!("the id {id}, of version {number} of `{name}`, stands for another schema here")))
            },
        )?;
        self.conflicts.extend(taken.into_iter().flatten());
        Ok(())
    }

    fn mind_modes(&mut self, default: Option<&str>) {
        let written = self.written_subjects();
        for (name, before) in &self.before {
            let overrides = default.filter(|mode| *mode == "READONLY_OVERRIDE");
            match overrides.or(before.own_mode.as_deref()).or(default) {
                Some(mode) if mode.starts_with("READONLY") && written.contains(name) => {
                    self.conflicts.push(format!("`{name}` is {mode} here"));
                }
                Some("IMPORT") if before.own_mode.is_some() => self.notes.push(format!(
                    "`{name}` was in IMPORT mode before this copy, and takes no new schema until that is changed"
                )),
                _ => {}
            }
        }
    }

    pub fn written_subjects(&self) -> BTreeSet<&'a str> {
        self.additions
            .iter()
            .chain(&self.deletions)
            .map(|(name, ..)| *name)
            .collect()
    }

    /// The subjects whose level must be set, given the default that Countersign will have.
    pub fn levels(&self, default: Option<Compatibility>) -> Vec<(&'a str, Compatibility)> {
        let inherited = self.source.default.filter(|level| Some(*level) != default);
        let level = |(name, subject): (&'a String, &Subject)| {
            let is_live = subject.versions.values().any(|version| !version.is_deleted);
            let own = self.before[name.as_str()].subject.level;
            let level = subject.level.or(inherited.filter(|_| own.is_none()))?;
            (is_live && own != Some(level)).then_some((name.as_str(), level))
        };
        self.source.subjects.iter().filter_map(level).collect()
    }

    /// The subjects whose default and override rules and metadata must be set.
    pub fn presets(&self) -> Vec<(&'a str, &'a Presets)> {
        let presets = |(name, subject): (&'a String, &'a Subject)| {
            let theirs = subject.presets.as_ref().unwrap_or(&self.source.presets);
            let ours = self.before[name.as_str()]
                .subject
                .presets
                .clone()
                .unwrap_or_default();
            (ours.changed_by(theirs) != ours).then_some((name.as_str(), theirs))
        };
        self.source.subjects.iter().filter_map(presets).collect()
    }
}

/// References first, and a subject's versions in their order wherever that allows it.
fn in_order(source: &Contents) -> Vec<Entry<'_>> {
    let (mut waiting, mut ordered) = (Vec::from_iter(source.versions()), Vec::new());
    let mut placed = HashSet::new();
    for keeps_numbers_rising in [true, false] {
        loop {
            let (count, mut held_up) = (waiting.len(), None);
            waiting.retain(|entry @ (name, number, version)| {
                let is_placed =
                    |other: &Reference| placed.contains(&(other.subject.clone(), other.version));
                let waits = (keeps_numbers_rising && held_up == Some(*name))
                    || !version.stored.references().iter().all(is_placed);
                if waits {
                    held_up = Some(*name);
                } else {
                    placed.insert((name.to_string(), *number));
                    ordered.push(*entry);
                }
                waits
            });
            if waiting.len() == count {
                break;
            }
        }
    }
    // What is left refers to something missing, or in a circle, and reading it will say so.
    ordered.append(&mut waiting);
    ordered
}
