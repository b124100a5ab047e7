//! Schemas as registries give them, and the schemas that they refer to.

use std::collections::{BTreeSet, HashSet};

use formats::registry::annotations::Annotations;
use formats::registry::{Referenced, SchemaType};
use serde::{Deserialize, Serialize};
use sources::{Registered, SchemaId};

use super::parallel::each;
use super::{Registry, SubjectUrl, encoded};
use crate::failure::Failure;

const MAX_REFERENCES: usize = 1000;
/// Apicurio 3 lists only so many of a subject's versions, the oldest, whatever the offset.
const CAPPED_VERSIONS: usize = 500;

/// Some registries write `null` or `[]` where others leave a key out.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stored {
    pub schema: String,
    pub schema_type: Option<String>,
    pub references: Option<Vec<Reference>>,
    pub id: Option<i64>,
    pub version: Option<i64>,
    #[serde(flatten)]
    pub annotations: Annotations,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Reference {
    pub name: String,
    pub subject: String,
    /// -1 is the latest.
    pub version: i64,
}

/// A schema with all that it refers to, dependencies first.
pub struct Whole {
    pub kind: SchemaType,
    pub text: String,
    pub references: Vec<Referenced>,
}

impl Whole {
    pub fn alone(kind: SchemaType, text: String) -> Self {
        Self {
            kind,
            text,
            references: Vec::new(),
        }
    }
}

impl Stored {
    pub fn kind(&self) -> Result<SchemaType, String> {
        let name = self.schema_type.as_deref().unwrap_or("AVRO");
        name.parse()
            .map_err(|_| format!("its type is {name}, not AVRO, PROTOBUF or JSON"))
    }

    pub fn references(&self) -> &[Reference] {
        self.references.as_deref().unwrap_or_default()
    }
}

impl Reference {
    pub fn new(subject: &str, version: i64) -> Self {
        Self {
            name: String::new(),
            subject: subject.to_owned(),
            version,
        }
    }
}

/// Follows references with `fetch`, which gives `None` for a version that is not there.
pub fn gather(
    stored: &Stored,
    fetch: &dyn Fn(&Reference) -> Result<Option<Stored>, Failure>,
) -> Result<Result<Whole, String>, Failure> {
    let (mut references, mut seen) = (Vec::new(), HashSet::new());
    // Each is a schema, the reference that led to it, and how many of its own have been followed.
    let mut open = vec![(stored.clone(), None::<Reference>, 0)];
    while let Some((schema, origin, followed)) = open.pop() {
        let Some(next) = schema.references().get(followed).cloned() else {
            references.extend(origin.map(|origin| Referenced {
                name: origin.name,
                text: schema.schema,
            }));
            continue;
        };
        open.push((schema, origin, followed + 1));
        let what = format!("version {} of `{}`", next.version, next.subject);
        if open
            .iter()
            .any(|(_, origin, _)| origin.as_ref() == Some(&next))
        {
            return Ok(Err(format!(
                "its references lead in a circle through {what}"
            )));
        }
        if seen.len() == MAX_REFERENCES {
            return Ok(Err(format!("it refers to over {MAX_REFERENCES} schemas")));
        }
        if seen.insert(next.name.clone()) {
            match fetch(&next)? {
                Some(found) => open.push((found, Some(next), 0)),
                None => return Ok(Err(format!("it refers to {what}, which is not there"))),
            }
        }
    }
    Ok(stored.kind().map(|kind| Whole {
        kind,
        text: stored.schema.clone(),
        references,
    }))
}

impl Registry {
    /// A version by its number, even if it is soft-deleted, or the latest that is not.
    pub(super) fn version(
        &self,
        Reference {
            subject, version, ..
        }: &Reference,
    ) -> Result<Option<Stored>, Failure> {
        let rest = match version {
            -1 => "/versions/latest".to_owned(),
            _ => format!("/versions/{version}?deleted=true"),
        };
        let mut found = self.find_at(&self.route("subjects", subject, &rest)?)?;
        if let Some(apicurio) = &self.apicurio {
            match &found {
                Some(stored) => apicurio.require_version(self, subject, *version, stored)?,
                None => found = apicurio.disabled_version(self, subject, *version)?,
            }
        }
        (found.map(|stored| self.with_groups(stored, Some(subject)))).transpose()
    }

    /// `query` is empty, or asks for the soft-deleted too.
    pub(super) fn numbers(&self, subject: &str, query: &str) -> Result<BTreeSet<i64>, Failure> {
        let route =
            |rest: &str| self.route("subjects", subject, &format!("/versions{rest}{query}"));
        let mut numbers: BTreeSet<i64> = self.find_at(&route("")?)?.unwrap_or_default();
        if let (CAPPED_VERSIONS, Some(&last)) = (numbers.len(), numbers.last()) {
            let latest: Option<Stored> = self.find_at(&route("/latest")?)?;
            let latest = latest.and_then(|own| own.version).unwrap_or(last);
            // Soft-deleted versions may follow the latest.
            for number in last + 1.. {
                match self.find_at::<Stored>(&route(&format!("/{number}"))?)? {
                    Some(_) => drop(numbers.insert(number)),
                    None if number > latest => break,
                    None => {}
                }
            }
        }
        Ok(numbers)
    }

    fn with_groups(&self, mut stored: Stored, subject: Option<&str>) -> Result<Stored, Failure> {
        if let Some(apicurio) = &self.apicurio {
            apicurio.name_references(self, &mut stored, subject)?;
        }
        Ok(stored)
    }

    fn whole(&self, stored: &Stored, what: &str) -> Result<Whole, Failure> {
        let whole = gather(stored, &|reference| self.version(reference))?;
        whole.map_err(|why| Failure::new(format!("cannot use {what}: {why}")))
    }

    /// A GUID has a number in each of Confluent's contexts. Only the default context is read.
    fn number_of(&self, id: SchemaId) -> Result<Option<i32>, Failure> {
        #[derive(Deserialize)]
        struct InContext {
            context: String,
            id: i32,
        }
        if let SchemaId::Number(number) = id {
            return Ok(Some(number));
        }
        let all: Option<Vec<InContext>> = self.find(&format!("/schemas/guids/{id}/ids"))?;
        let own = all.into_iter().flatten().find(|one| one.context == ".");
        Ok(own.map(|own| own.id))
    }

    /// What a consumer would get for the id in a message.
    pub fn registered(&self, id: SchemaId) -> Result<Option<Registered>, Failure> {
        #[derive(Deserialize)]
        struct Use {
            subject: String,
        }
        let number = self.number_of(id)?;
        let stored = number.map(|number| self.find(&format!("/schemas/ids/{number}")));
        let Some((id, stored)) = number.zip(stored.transpose()?.flatten()) else {
            // Under a wrong address every id would be unknown, and every message a bypass.
            self.get::<serde_json::Value>("/schemas/types")?;
            return Ok(None);
        };
        let stored = self.with_groups(
            Stored {
                id: Some(id.into()),
                ..stored
            },
            None,
        )?;
        let Whole {
            kind,
            text,
            references,
        } = self.whole(&stored, &format!("the schema of id {id}"))?;
        let uses: Vec<Use> = self.get(&format!("/schemas/ids/{id}/versions?deleted=true"))?;
        let mut subjects: Vec<_> = uses.into_iter().map(|one| one.subject).collect();
        subjects.sort();
        subjects.dedup();
        Ok(Some(Registered {
            kind,
            text,
            references,
            subjects,
        }))
    }
}

impl SubjectUrl {
    pub fn fetch(&self) -> Result<Whole, Failure> {
        self.fetch_version(self.version.as_deref().unwrap_or("latest"))
    }

    fn fetch_version(&self, version: &str) -> Result<Whole, Failure> {
        let Self {
            registry, subject, ..
        } = self;
        let route = registry.route(
            "subjects",
            subject,
            &format!("/versions/{}", encoded(version)),
        )?;
        let stored = registry.with_groups(registry.get_at(&route)?, Some(subject))?;
        if let (Some(apicurio), Ok(number)) = (&registry.apicurio, version.parse()) {
            apicurio.require_version(registry, subject, number, &stored)?;
        }
        registry.whole(&stored, &self.name_of(version))
    }

    /// Each version that is not deleted, with its name, oldest first.
    pub fn fetch_all(&self) -> Result<Vec<(String, Whole)>, Failure> {
        let numbers = self.registry.numbers(&self.subject, "")?;
        let versions = Vec::from_iter(numbers.iter().map(i64::to_string));
        if versions.is_empty() {
            // The registry's own refusal says best why there is none.
            self.fetch()?;
            return Err(Failure::new(format!(
                "{} is there, but the registry lists no version",
                self.name()
            )));
        }
        let fetch = |version: &String| Ok((self.name_of(version), self.fetch_version(version)?));
        each("Reading the versions", &versions, fetch)
    }
}
