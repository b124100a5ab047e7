//! Whether a schema may follow the versions of a subject.

use contract::registry::conflicts;

use super::columns::VERSIONS;
use super::finding::{Asking, Inheritance};
use super::reading::{self, Shown};
use super::schemas::{self, Incoming};
use super::settings::Defaults;
use super::subjects::Subject;
use super::{Code, Compatibility, Error, NewSchema, Result, SubjectVersion, Which, binding};
use crate::store::Store;
use crate::{Actor, Catalog};

const MOST_MESSAGES: usize = 20;

/// One message for each conflict with the versions that the level looks at.
pub(super) async fn under_level(
    store: &mut Store,
    subject: &str,
    level: Compatibility,
    incoming: &Incoming,
) -> Result<Vec<String>> {
    let count = match level {
        Compatibility::None => return Ok(Vec::new()),
        level if level.is_transitive() => i64::from(i32::MAX),
        _ => 1,
    };
    let query = format!(
        "{VERSIONS} WHERE v.subject = $1 AND v.deleted = 0 ORDER BY v.version DESC LIMIT $2"
    );
    let earlier = sql!(query, subject, count).all(store).await?;
    against(store, earlier, level, incoming).await
}

async fn against(
    store: &mut Store,
    earlier: Vec<SubjectVersion>,
    level: Compatibility,
    incoming: &Incoming,
) -> Result<Vec<String>> {
    let mut messages = Vec::new();
    for SubjectVersion {
        version, schema, ..
    } in earlier
    {
        let (old, new) = (
            schemas::parsed(store, &schema).await?,
            incoming.schema.clone(),
        );
        let found = tokio::task::spawn_blocking(move || conflicts(&old, &new, level)).await?;
        let named = found
            .iter()
            .map(|one| format!("Against version {version}: {one}"));
        messages.extend(named);
        if messages.len() >= MOST_MESSAGES {
            break;
        }
    }
    messages.truncate(MOST_MESSAGES);
    Ok(messages)
}

pub(super) fn incompatible(subject: &str, level: Compatibility, messages: &[String]) -> Error {
    Code::Incompatible.because(format!(
        "Schema being registered is incompatible with an earlier schema for subject \"{subject}\" \
         under {}. {}",
        level.as_str(),
        sentences(messages)
    ))
}

pub(super) fn sentences(messages: &[String]) -> String {
    let ended = |text: &String| format!("{}.", text.trim_end_matches('.'));
    Vec::from_iter(messages.iter().map(ended)).join(" ")
}

impl Catalog {
    /// Why the schema cannot follow that version, or with `None` the versions that the subject's
    /// level looks at. Empty if it can. Unless a version is named by its number, the bound
    /// contract has a say too. Writes nothing.
    pub async fn test_schema(
        &self,
        actor: &Actor,
        name: &str,
        which: Option<Which>,
        new: &NewSchema,
    ) -> Result<Vec<String>> {
        let incoming = self.read_for(actor, name, new).await?;
        let mut store = self.read().await?;
        let subject = Subject::get(&mut store, name).await?;
        let level = subject.level(&Defaults::get(&mut store).await?);
        let conflicts = match which {
            None => under_level(&mut store, name, level, &incoming).await?,
            Some(Which::Latest) if subject.latest.is_none() => Vec::new(),
            Some(which) => {
                let version = reading::version(&mut store, name, which, Shown::Live).await?;
                against(&mut store, vec![version], level, &incoming).await?
            }
        };
        let is_about_next = !matches!(which, Some(Which::Number(_)));
        let Some(id) = subject.contract.as_deref().filter(|_| is_about_next) else {
            return Ok(conflicts);
        };
        if incoming
            .find_in(&mut store, name, Shown::Live, Asking::ToRegister)
            .await?
            .is_some()
        {
            return Ok(conflicts);
        }
        let inheritance = Inheritance::of(&mut store, name).await?;
        let next = (&incoming, &inheritance.complete(&incoming.annotations));
        binding::foresee(&mut store, actor, (id, name), next, conflicts).await
    }
}
