//! Whether a schema may follow the versions of a subject.

use formats::registry::conflicts;

use super::columns::VERSIONS;
use super::schemas::{self, Incoming};
use super::{Code, Compatibility, Error, Result, SubjectVersion};
use crate::base::db::Store;

const MAX_MESSAGES: usize = 20;

/// One message for each conflict with the versions that the level looks at.
pub(crate) async fn under_level(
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

pub(crate) async fn against(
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
        if messages.len() >= MAX_MESSAGES {
            break;
        }
    }
    messages.truncate(MAX_MESSAGES);
    Ok(messages)
}

pub(crate) fn incompatible(subject: &str, level: Compatibility, messages: &[String]) -> Error {
    Code::Incompatible.because(format!(
        "Schema being registered is incompatible with an earlier schema for subject \"{subject}\" \
         under {}. {}",
        level.as_str(),
        sentences(messages)
    ))
}

pub(crate) fn sentences(messages: &[String]) -> String {
    let ended = |text: &String| format!("{}.", text.trim_end_matches('.'));
    Vec::from_iter(messages.iter().map(ended)).join(" ")
}
