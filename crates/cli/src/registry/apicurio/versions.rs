//! Versions that Apicurio's copy of Confluent's API withholds or confuses.

use serde::Deserialize;

use super::Apicurio;
use super::core::path_of;
use crate::failure::Failure;
use crate::registry::Registry;
use crate::registry::schemas::Stored;

/// From here on, lists and references give a version's place in the order. Before, its name.
const FIRST_WITH_PLACES: [u32; 3] = [3, 3, 0];

#[derive(Deserialize)]
struct Page {
    versions: Vec<Listed>,
    count: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    version: String,
    state: String,
    content_id: i64,
    global_id: i64,
}

#[derive(Deserialize)]
struct Use {
    subject: String,
    version: i64,
}

impl Apicurio {
    /// A number is looked up as a name first, so the version that is named `2` hides the second.
    pub fn require_version(
        &self,
        registry: &Registry,
        subject: &str,
        number: i64,
        stored: &Stored,
    ) -> Result<(), Failure> {
        let core = self.setup(registry)?.core.as_ref();
        let goes_by_names = core.is_some_and(|core| core.is_before(FIRST_WITH_PLACES));
        match stored.version {
            Some(given) if given != number && number >= 0 && !goes_by_names => {
                Err(Failure::new(format!(
                    "asked for version {number} of `{subject}`, Apicurio gives version {given}, which has the name `{number}`"
                ))
                .hint("save the versions as files, or leave the subject out of a copy with --exclude"))
            }
            _ => Ok(()),
        }
    }

    /// Once all of a subject's versions are disabled, they are served only by their ids.
    pub fn disabled_version(
        &self,
        registry: &Registry,
        subject: &str,
        number: i64,
    ) -> Result<Option<Stored>, Failure> {
        let setup = self.setup(registry)?;
        let Some(core) = &setup.core else {
            return Ok(None);
        };
        let artifact = self.artifact_of(setup, subject);
        let (name, mut offset) = (number.to_string(), 0);
        let listed = loop {
            let path = format!("{}/versions?limit=500&offset={offset}", path_of(&artifact));
            let Some(Page { versions, count }) = core.get(registry, &path)? else {
                return Ok(None);
            };
            offset += versions.len();
            let is_last = versions.is_empty() || offset >= count;
            let mut disabled = versions.into_iter().filter(|own| own.state == "DISABLED");
            match disabled.find(|own| own.version == name) {
                Some(listed) => break listed,
                None if is_last => return Ok(None),
                None => {}
            }
        };
        // Which kind of id the clients get is a setting that cannot be read.
        let mut ids = Vec::new();
        for id in [listed.content_id, listed.global_id] {
            let uses: Option<Vec<Use>> =
                registry.find(&format!("/schemas/ids/{id}/versions?deleted=true"))?;
            let is_it = |own: &Use| own.subject == artifact.id && own.version == number;
            ids.extend(uses.iter().flatten().any(is_it).then_some(id));
        }
        ids.dedup();
        let [id] = ids[..] else { return Ok(None) };
        let stored: Option<Stored> = registry.find(&format!("/schemas/ids/{id}"))?;
        Ok(stored.map(|stored| Stored {
            id: Some(id),
            version: Some(number),
            ..stored
        }))
    }
}
