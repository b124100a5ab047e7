//! Apicurio, and its groups. Schemas are read through its copy of Confluent's API, which takes
//! the group in a header, or with `group-concat` as the start of the subject's name.

mod core;
mod versions;

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use reqwest::Method;
use serde::de::IgnoredAny;

use self::core::Core;
use super::{Refusal, Registry, Route};
use crate::failure::Failure;

const DEFAULT_GROUP: &str = "default";
/// Earlier releases ignore the header, and would answer from the default group.
const FIRST_WITH_GROUPS: [u32; 3] = [2, 4, 4];

pub struct Apicurio {
    /// The URL before `/ccompat`.
    root: String,
    /// That of Confluent's API, as in `/v7`.
    api_version: u32,
    scope: Scope,
    separator: String,
    setup: OnceLock<Setup>,
    /// What each name that was given out stands for.
    names: Mutex<HashMap<String, Artifact>>,
}

#[derive(PartialEq, Eq)]
enum Scope {
    /// What a client sees that names no group.
    Usual,
    Group(String),
    All,
}

struct Setup {
    joins_names: bool,
    /// `None` if only Confluent's API can be reached.
    core: Option<Core>,
}

#[derive(Clone, PartialEq, Eq)]
struct Artifact {
    group: String,
    id: String,
}

impl Artifact {
    fn new(group: Option<&str>, id: &str) -> Self {
        Self {
            group: group.unwrap_or(DEFAULT_GROUP).to_owned(),
            id: id.to_owned(),
        }
    }
}

impl Apicurio {
    /// `None` for the address of another registry.
    pub fn at(
        url: &str,
        group: Option<String>,
        separator: Option<String>,
    ) -> Result<Option<Self>, Failure> {
        let parts = url.rsplit_once("/ccompat/v");
        let Some((root, Ok(api_version))) = parts.map(|(root, number)| (root, number.parse()))
        else {
            return match group.or(separator) {
                Some(_) => Err(Failure::new("only Apicurio has groups")
                    .hint("its address ends in /apis/ccompat/v7")),
                None => Ok(None),
            };
        };
        Ok(Some(Self {
            root: root.to_owned(),
            api_version,
            scope: match group {
                None => Scope::Usual,
                Some(group) if group == "*" => Scope::All,
                Some(group) => Scope::Group(group),
            },
            separator: separator.unwrap_or_else(|| ":".into()),
            setup: OnceLock::new(),
            names: Mutex::default(),
        }))
    }

    fn setup(&self, registry: &Registry) -> Result<&Setup, Failure> {
        if let Some(setup) = self.setup.get() {
            return Ok(setup);
        }
        // Where names are joined, one without the separator is a bad request.
        let route = Route::of(registry.url(), "/subjects/x/versions");
        let probe = registry.send::<IgnoredAny>(Method::GET, &route, None)?;
        let setup = Setup {
            joins_names: matches!(probe, Err(Refusal { status: 400, .. })),
            core: Core::find(registry, &self.root)?,
        };
        Ok(self.setup.get_or_init(|| setup))
    }

    fn own_group(&self) -> &str {
        match &self.scope {
            Scope::Group(group) => group,
            Scope::Usual | Scope::All => DEFAULT_GROUP,
        }
    }

    fn joined(&self, Artifact { group, id }: &Artifact) -> String {
        format!("{group}{}{id}", self.separator)
    }

    /// The subject's name: the one that clients use, and `GROUP:NAME` for one of another group.
    fn name_of(&self, setup: &Setup, artifact: Artifact) -> Result<String, Failure> {
        let name = match setup.joins_names || artifact.group != self.own_group() {
            true => self.joined(&artifact),
            false => artifact.id.clone(),
        };
        let mut names = self.names.lock().unwrap_or_else(PoisonError::into_inner);
        let known = names.entry(name.clone()).or_insert(artifact.clone());
        if *known != artifact {
            return Err(Failure::new(format!(
                "the groups `{}` and `{}` both have a subject that would be named `{name}`",
                known.group, artifact.group
            ))
            .hint("choose another separator with ?separator= in the URL"));
        }
        Ok(name)
    }

    fn artifact_of(&self, setup: &Setup, subject: &str) -> Artifact {
        let names = self.names.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = names.get(subject) {
            return known.clone();
        }
        let is_joined = |group: &str| match &self.scope {
            Scope::Usual => setup.joins_names,
            Scope::Group(own) => setup.joins_names && group == own,
            Scope::All => true,
        };
        match subject.split_once(&self.separator) {
            Some(("", id)) if setup.joins_names => Artifact::new(None, id),
            Some((group, id)) if is_joined(group) => Artifact::new(Some(group), id),
            _ => Artifact::new(Some(self.own_group()), subject),
        }
    }

    /// The name to put in the path, and the group to put in the header.
    pub fn locate(
        &self,
        registry: &Registry,
        subject: &str,
    ) -> Result<(String, Option<String>), Failure> {
        let setup = self.setup(registry)?;
        let artifact = self.artifact_of(setup, subject);
        match setup.joins_names {
            true => Ok((self.joined(&artifact), None)),
            false => Ok((artifact.id, self.header(setup, &artifact.group)?)),
        }
    }

    fn header(&self, setup: &Setup, group: &str) -> Result<Option<String>, Failure> {
        let is_old = (setup.core.as_ref()).is_some_and(|core| core.is_before(FIRST_WITH_GROUPS));
        match group {
            DEFAULT_GROUP => Ok(None),
            _ if is_old || self.api_version < 7 => Err(Failure::new(format!(
                "this API of Apicurio cannot give the group `{group}`"
            ))
            .hint("groups need /apis/ccompat/v7, of Apicurio 2.4.4 or later")),
            _ => Ok(Some(group.to_owned())),
        }
    }

    /// What a refusal with this status may come from.
    pub fn advice(&self, status: u16) -> Option<String> {
        let joins_names = self.setup.get()?.joins_names;
        match status {
            400 if joins_names => Some(format!(
                "this Apicurio joins group and name; if not with `{}`, add ?separator= to the URL",
                self.separator
            )),
            403 => Some("the account needs the role sr-readonly, or one above it".into()),
            404 if self.scope == Scope::Usual && !joins_names => {
                Some("for a subject outside the default group, add ?group=NAME to the URL".into())
            }
            500 => Some(
                "before 3.3, this API fails if a version's name is not a number, such as 1.0.0"
                    .into(),
            ),
            _ => None,
        }
    }
}
