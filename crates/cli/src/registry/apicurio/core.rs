//! What Apicurio's copy of Confluent's API cuts off or leaves out is asked of its own API.

use std::collections::BTreeSet;

use contract::words::some_of;
use formats::registry::Compatibility;
use reqwest::Method;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Apicurio, Artifact, Scope};
use crate::failure::Failure;
use crate::registry::schemas::Stored;
use crate::registry::{Registry, Route, encoded};

const PAGE_SIZE: usize = 500;

pub struct Core {
    url: String,
    /// Of Apicurio itself.
    release: Vec<u32>,
}

/// As a search lists it, in version 3 or 2.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    group_id: Option<String>,
    #[serde(alias = "id")]
    artifact_id: String,
    #[serde(alias = "type")]
    artifact_type: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Referred {
    group_id: Option<String>,
    artifact_id: String,
    name: String,
}

impl Core {
    /// `None` if a proxy keeps it back. A server's fault is not taken for that.
    pub fn find(registry: &Registry, root: &str) -> Result<Option<Self>, Failure> {
        for version in [3, 2] {
            let url = format!("{root}/registry/v{version}");
            let route = Route::of(&url, "/system/info");
            let answer = registry.exchange(&Method::GET, &route, None)?;
            if answer.status.is_server_error() {
                return Err(Failure::new(format!("{url} answered {}", answer.status)));
            }
            let info: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
            if let (true, Some(release)) = (answer.status.is_success(), info["version"].as_str()) {
                let release = release.split('.').map_while(|part| part.parse().ok());
                let release = release.collect();
                return Ok(Some(Self { url, release }));
            }
        }
        Ok(None)
    }

    pub fn is_before(&self, release: [u32; 3]) -> bool {
        self.release.len() >= 3 && self.release[..3] < release[..]
    }

    pub fn get<T: DeserializeOwned>(
        &self,
        registry: &Registry,
        path: &str,
    ) -> Result<Option<T>, Failure> {
        registry.find_at(&Route::of(&self.url, path))
    }

    fn schemas(&self, registry: &Registry) -> Result<Vec<Artifact>, Failure> {
        #[derive(Deserialize)]
        struct Page {
            artifacts: Vec<Listed>,
            count: usize,
        }
        let (mut all, mut seen) = (Vec::new(), BTreeSet::new());
        // Equal dates have no fixed order, so the second order finds what a page's edge hid.
        for order in ["createdOn", "name"] {
            let mut offset = 0;
            let count = loop {
                let path = format!(
                    "/search/artifacts?orderby={order}&order=asc&limit={PAGE_SIZE}&offset={offset}"
                );
                let page: Page = registry.get_at(&Route::of(&self.url, &path))?;
                offset += page.artifacts.len();
                let is_last = page.artifacts.is_empty() || offset >= page.count;
                for one in page.artifacts {
                    let is_new = seen.insert((one.group_id.clone(), one.artifact_id.clone()));
                    if is_new && ["AVRO", "PROTOBUF", "JSON"].contains(&one.artifact_type.as_str())
                    {
                        all.push(Artifact::new(one.group_id.as_deref(), &one.artifact_id));
                    }
                }
                if is_last {
                    break page.count;
                }
            };
            if seen.len() >= count {
                return Ok(all);
            }
        }
        Err(
            Failure::new(format!("{} lists fewer artifacts than it counts", self.url))
                .hint("run the command again while nobody changes the registry"),
        )
    }
}

pub fn path_of(Artifact { group, id }: &Artifact) -> String {
    format!("/groups/{}/artifacts/{}", encoded(group), encoded(id))
}

impl Apicurio {
    /// Confluent's API lists the first 1,000 artifacts of any type, and before 3.2 has no offset.
    pub fn subject_names(
        &self,
        registry: &Registry,
        notes: &mut Vec<String>,
    ) -> Result<BTreeSet<String>, Failure> {
        let setup = self.setup(registry)?;
        let mut artifacts = match &setup.core {
            Some(core) => core.schemas(registry)?,
            None if self.scope == Scope::All && !setup.joins_names => {
                return Err(Failure::new(format!(
                    "cannot list the groups, since {}/registry does not answer",
                    self.root
                ))
                .hint("name one with ?group=NAME"));
            }
            None => {
                notes.push(format!(
                    "{}/registry does not answer, so subjects beyond Apicurio's `max-subjects` may be missing, and the rules of groups are not read",
                    self.root
                ));
                let own = Some(self.own_group()).filter(|_| !setup.joins_names);
                let header = own.map(|own| self.header(setup, own)).transpose()?;
                let names = registry.listed_subjects(header.flatten().as_deref())?;
                let artifact = |name: &String| match name.split_once(&self.separator) {
                    Some((group, id)) if setup.joins_names => {
                        Artifact::new(Some(group).filter(|own| !own.is_empty()), id)
                    }
                    _ => Artifact::new(own, name),
                };
                names.iter().map(artifact).collect()
            }
        };
        if self.scope != Scope::All && !(self.scope == Scope::Usual && setup.joins_names) {
            let others = artifacts.extract_if(.., |one| one.group != self.own_group());
            let (others, their_names): (BTreeSet<_>, BTreeSet<_>) = others
                .map(|one| (format!("`{}`", one.group), one.id))
                .unzip();
            if !others.is_empty() {
                notes.push(format!(
                    "only the group `{}` is copied, and not {}; ?group=NAME chooses another, and ?group=* takes all and keeps their names apart",
                    self.own_group(),
                    some_of(&Vec::from_iter(others))
                ));
            }
            // Equal texts have one id, so a group's history can pass for the start of another's.
            let shared = artifacts.iter().filter(|one| their_names.contains(&one.id));
            let shared = Vec::from_iter(shared.map(|one| format!("`{}`", one.id)));
            if !shared.is_empty() && !setup.joins_names {
                notes.push(format!(
                    "other groups also have {}; if one of them is copied by itself too, their versions may end up in one subject",
                    some_of(&shared)
                ));
            }
        }
        (artifacts.into_iter().map(|one| self.name_of(setup, one))).collect()
    }

    /// Confluent's API drops a reference's group, and another group may have the same name.
    /// `holder` is the subject of the schema, unless it was found by its id.
    pub fn name_references(
        &self,
        registry: &Registry,
        stored: &mut Stored,
        holder: Option<&str>,
    ) -> Result<(), Failure> {
        if stored.references().is_empty() {
            return Ok(());
        }
        let setup = self.setup(registry)?;
        let holder = holder.map(|subject| self.artifact_of(setup, subject));
        let groups = match &setup.core {
            Some(core) => groups_of_references(registry, core, stored, holder.as_ref())?,
            None => {
                let own = holder.as_ref().map_or(self.own_group(), |own| &own.group);
                registry.tell_once(format!(
                    "{}/registry does not answer, so a reference is looked for in the group of the schema that has it",
                    self.root
                ));
                vec![Some(own.to_owned()); stored.references().len()]
            }
        };
        for (reference, group) in stored.references.iter_mut().flatten().zip(groups) {
            let artifact = Artifact::new(group.as_deref(), &reference.subject);
            reference.subject = self.name_of(setup, artifact)?;
        }
        Ok(())
    }

    /// The artifact's rule, or else its group's. For an artifact without a rule, Confluent's API
    /// says NONE, even under a global rule. That answer is `stated`.
    pub fn level(
        &self,
        registry: &Registry,
        subject: &str,
        stated: Option<Compatibility>,
    ) -> Result<Option<Compatibility>, Failure> {
        let setup = self.setup(registry)?;
        let Some(core) = &setup.core else {
            return Ok(stated.filter(|level| *level != Compatibility::None));
        };
        let artifact = self.artifact_of(setup, subject);
        let group = format!("/groups/{}", encoded(&artifact.group));
        let group = Some(group).filter(|_| core.url.ends_with("v3"));
        for owner in [path_of(&artifact)].into_iter().chain(group) {
            if let Some(rule) =
                core.get::<Value>(registry, &format!("{owner}/rules/COMPATIBILITY"))?
            {
                let word = rule["config"].as_str().unwrap_or("");
                return word.parse().map(Some).map_err(|_| {
                    Failure::new(format!("`{subject}` has the unknown level {word}"))
                });
            }
        }
        Ok(None)
    }
}

/// A version may have a name that is not its number, and an id is one of two kinds. So an answer
/// counts only if it has the same references.
fn groups_of_references(
    registry: &Registry,
    core: &Core,
    stored: &Stored,
    holder: Option<&Artifact>,
) -> Result<Vec<Option<String>>, Failure> {
    let by_version = holder.zip(stored.version);
    let by_version = by_version.map(|(own, number)| format!("{}/versions/{number}", path_of(own)));
    let by_id = (stored.id.into_iter())
        .flat_map(|id| ["contentIds", "globalIds"].map(|kind| format!("/ids/{kind}/{id}")));
    for path in by_version.into_iter().chain(by_id) {
        let found: Option<Vec<Referred>> = core.get(registry, &format!("{path}/references"))?;
        let groups = stored.references().iter().map(|wanted| {
            let mut all = found.iter().flatten();
            let same = all.find(|own| own.name == wanted.name && own.artifact_id == wanted.subject);
            same.map(|own| own.group_id.clone())
        });
        if let Some(groups) = groups.collect() {
            return Ok(groups);
        }
    }
    Err(Failure::new(format!(
        "{} does not say in which groups the references of the id {} are",
        core.url,
        stored.id.unwrap_or_default()
    )))
}
