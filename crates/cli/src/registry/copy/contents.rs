//! What a registry holds. It is read with the calls that all of them answer.

use std::collections::{BTreeMap, BTreeSet};

use formats::import::glue::GlueSchema;
use formats::registry::annotations::Presets;
use formats::registry::{Compatibility, Schema, SchemaType};
use reqwest::Method;
use serde::Deserialize;
use serde_json::Value;

use super::each;
use crate::failure::Failure;
use crate::registry::schemas::{Reference, Stored, gather};
use crate::registry::{Registry, Route};

/// Apicurio lists no more than this, unless it is told to. Behind a proxy, its address may not show what it is.
const CAPPED_LIST: usize = 1000;

#[derive(Default)]
pub struct Contents {
    pub subjects: BTreeMap<String, Subject>,
    /// The level of subjects that have none of their own.
    pub default: Option<Compatibility>,
    /// Those of subjects that have no settings of their own.
    pub presets: Presets,
    pub notes: Vec<String>,
}

#[derive(Default)]
pub struct Subject {
    pub level: Option<Compatibility>,
    /// `None` if it has no settings of its own.
    pub presets: Option<Presets>,
    pub versions: BTreeMap<i64, Version>,
}

pub struct Version {
    pub stored: Stored,
    pub is_deleted: bool,
}

impl Registry {
    /// Those that are soft-deleted too.
    pub(in crate::registry) fn listed_subjects(
        &self,
        group: Option<&str>,
    ) -> Result<BTreeSet<String>, Failure> {
        let route = |query: &str| Route {
            group: group.map(str::to_owned),
            ..Route::of(self.url(), &format!("/subjects?deleted=true{query}"))
        };
        let mut names: BTreeSet<String> = self.get_at(&route(""))?;
        // Some cut the list off and take an offset. The others ignore it.
        while !names.is_empty() {
            let before = names.len();
            let more =
                self.send::<Vec<String>>(Method::GET, &route(&format!("&offset={before}")), None)?;
            names.extend(more.unwrap_or_default());
            if names.len() == before {
                break;
            }
        }
        Ok(names)
    }

    pub(super) fn default_config(
        &self,
    ) -> Result<(Option<Compatibility>, Option<Presets>), Failure> {
        self.config(&Route::of(self.url(), "/config"))
    }

    /// `None` where there are no settings.
    fn config(&self, route: &Route) -> Result<(Option<Compatibility>, Option<Presets>), Failure> {
        let path = &route.path;
        let Some(config) = self.find_at::<Value>(route)?.filter(Value::is_object) else {
            return Ok((None, None));
        };
        let word = config["compatibilityLevel"]
            .as_str()
            .or(config["compatibility"].as_str());
        let unknown =
            |word| Failure::new(format!("{}{path} has the unknown level {word}", self.url()));
        let level = word.map(|word| word.parse().map_err(|_| unknown(word)));
        let presets = Presets::deserialize(&config).map_err(|cause| {
            Failure::new(format!(
                "{}{path} has rules or metadata that cannot be read: {cause}",
                self.url()
            ))
        })?;
        Ok((
            level.transpose()?,
            Some(Presets::default().changed_by(&presets)),
        ))
    }

    /// Few registries mark a version as deleted, so the two lists are compared.
    pub(super) fn subject(&self, name: &str) -> Result<(Subject, Vec<String>), Failure> {
        let (live, all) = (
            self.numbers(name, "")?,
            self.numbers(name, "?deleted=true")?,
        );
        let (mut versions, mut notes) = (BTreeMap::new(), Vec::new());
        for number in live.union(&all) {
            let (what, is_deleted) = (
                format!("version {number} of `{name}`"),
                !live.contains(number),
            );
            match self.version(&Reference::new(name, *number))? {
                Some(stored) if let Err(why) = stored.kind() => {
                    notes.push(format!("{what} is left out: {why}"))
                }
                Some(stored) if stored.id.is_some() => {
                    drop(versions.insert(*number, Version { stored, is_deleted }))
                }
                None if is_deleted => notes.push(format!(
                    "{what} is left out: it is deleted, and the source no longer gives it"
                )),
                _ => {
                    return Err(Failure::new(format!(
                        "{} lists {what}, but does not give it with its id",
                        self.url()
                    )));
                }
            }
        }
        let (mut level, presets) =
            self.config(&self.route("config", name, "?defaultToGlobal=false")?)?;
        if let Some(apicurio) = &self.apicurio {
            level = apicurio.level(self, name, level)?;
        }
        Ok((
            Subject {
                level,
                presets,
                versions,
            },
            notes,
        ))
    }
}

impl Contents {
    /// The subjects that are wanted, and those that they refer to.
    pub fn read(registry: &Registry, is_wanted: impl Fn(&str) -> bool) -> Result<Self, Failure> {
        let mut notes = Vec::new();
        let names = match &registry.apicurio {
            Some(apicurio) => apicurio.subject_names(registry, &mut notes)?,
            None => registry.listed_subjects(None)?,
        };
        let (default, presets) = registry.default_config()?;
        let mut contents = Self {
            default,
            presets: presets.unwrap_or_default(),
            notes,
            ..Self::default()
        };
        if names.len() == CAPPED_LIST && registry.apicurio.is_none() {
            contents.notes.push(format!("the source lists exactly {CAPPED_LIST} subjects; if that is its limit, raise it and copy again"));
        }
        let mut wanted: Vec<_> = names.into_iter().filter(|name| is_wanted(name)).collect();
        while !wanted.is_empty() {
            let found = each("Reading the source", &wanted, |name| registry.subject(name))?;
            for (name, (subject, notes)) in wanted.into_iter().zip(found) {
                if subject.versions.is_empty() && notes.is_empty() {
                    contents.notes.push(format!(
                        "`{name}` is left out: the source gives no version of it"
                    ));
                }
                contents.subjects.insert(name, subject);
                contents.notes.extend(notes);
            }
            let references = contents
                .versions()
                .flat_map(|(.., version)| version.stored.references());
            let mut missing: BTreeSet<_> = references
                .map(|reference| reference.subject.clone())
                .collect();
            missing.retain(|name| !contents.subjects.contains_key(name));
            wanted = missing.into_iter().collect();
        }
        contents
            .subjects
            .retain(|_, subject| !subject.versions.is_empty());
        contents.pin_references();
        if !contents.presets.is_empty() {
            let note = "the source's default and override rules and metadata go onto each copied subject that has them in force; set them with `PUT /config` for new subjects";
            contents.notes.push(note.to_owned());
        }
        Ok(contents)
    }

    /// Glue's ids are not numbers, so these have none.
    pub fn of_glue(
        schemas: Vec<GlueSchema>,
        suffix: &str,
        notes: Vec<String>,
    ) -> Result<Self, Failure> {
        let mut contents = Self {
            notes,
            ..Self::default()
        };
        for schema in schemas {
            let (name, level) = (format!("{}{suffix}", schema.name), schema.mode());
            if let (Some(number @ 2..), Some(level)) = (schema.checkpoint, level)
                && level.is_transitive()
                && !schema.is_closed()
            {
                contents.notes.push(format!(
                    "Glue holds a new version of `{name}` against those from its checkpoint, version {number}; here {level} looks at all that are not deleted"
                ));
            }
            if schema.is_closed() {
                contents.notes.push(format!(
                    "`{name}` allowed no new versions in Glue, and gets FULL_TRANSITIVE"
                ));
            }
            let versions = schema.versions.into_iter().map(|(number, (kind, schema))| {
                let stored = Stored {
                    schema,
                    schema_type: Some(kind.as_str().into()),
                    ..Stored::default()
                };
                (
                    i64::from(number),
                    Version {
                        stored,
                        is_deleted: false,
                    },
                )
            });
            if contents
                .subjects
                .insert(
                    name.clone(),
                    Subject {
                        level,
                        presets: None,
                        versions: versions.collect(),
                    },
                )
                .is_some()
            {
                return Err(Failure::new(format!(
                    "two of Glue's registries have a schema `{}`",
                    schema.name
                ))
                .hint("copy one registry at a time, each with its own --suffix"));
            }
        }
        Ok(contents)
    }

    /// Gives a reference to the latest version the number that it has in the source.
    fn pin_references(&mut self) {
        let latest = |(name, subject): (&String, &Subject)| {
            let live = subject
                .versions
                .iter()
                .rfind(|(_, version)| !version.is_deleted)?;
            Some((name.clone(), *live.0))
        };
        let latest: BTreeMap<_, _> = self.subjects.iter().filter_map(latest).collect();
        let versions = self
            .subjects
            .values_mut()
            .flat_map(|subject| subject.versions.values_mut());
        for reference in versions.flat_map(|version| version.stored.references.iter_mut().flatten())
        {
            if let (-1, Some(number)) = (reference.version, latest.get(&reference.subject)) {
                reference.version = *number;
            }
        }
    }

    pub fn versions(&self) -> impl Iterator<Item = (&str, i64, &Version)> {
        self.subjects.iter().flat_map(|(name, subject)| {
            subject
                .versions
                .iter()
                .map(|(number, version)| (name.as_str(), *number, version))
        })
    }

    /// The error says why Countersign would refuse it.
    pub(super) fn parse(&self, stored: &Stored) -> Result<Schema, String> {
        let fetch = |reference: &Reference| {
            let subject = self.subjects.get(&reference.subject);
            let version = subject.and_then(|subject| subject.versions.get(&reference.version));
            Ok(version.map(|version| version.stored.clone()))
        };
        stored.annotations.check()?;
        let whole = gather(stored, &fetch).map_err(|failure| failure.in_one_line())??;
        Schema::parse(whole.kind, &whole.text, &whole.references)
            .map_err(|problem| problem.to_string())
    }

    /// Whether two are one schema with the same rules and metadata, however each is spelled.
    pub(super) fn are_same(&self, a: &Stored, b: &Stored) -> bool {
        a.annotations.without_empty_parts() == b.annotations.without_empty_parts()
            && self.have_same_text(a, b)
    }

    /// Whether `ours` is a copy of `theirs` that was made without its rules and metadata.
    pub(super) fn lacks_annotations(&self, ours: &Stored, theirs: &Stored) -> bool {
        let has_any = |one: &Stored| !one.annotations.without_empty_parts().is_empty();
        !has_any(ours) && has_any(theirs) && self.have_same_text(ours, theirs)
    }

    fn have_same_text(&self, a: &Stored, b: &Stored) -> bool {
        let references = |stored: &Stored| BTreeSet::from_iter(stored.references().to_vec());
        let normal = |stored| {
            self.parse(stored).map(|schema| match schema.kind() {
                SchemaType::Avro => schema.resolved(),
                SchemaType::Protobuf | SchemaType::Json => schema.normalized(),
            })
        };
        a.kind() == b.kind()
            && references(a) == references(b)
            && (a.schema == b.schema || matches!((normal(a), normal(b)), (Ok(a), Ok(b)) if a == b))
    }
}
