//! Whether stored messages still decode after a copy.

use std::collections::BTreeMap;

use super::{Contents, each};
use crate::failure::Failure;
use crate::registry::Registry;
use crate::registry::schemas::Stored;

/// Asks for each id as a consumer would. Returns how many there are, and those that give another schema.
pub fn verify(source: &Contents, target: &Registry) -> Result<(usize, Vec<i64>), Failure> {
    let ids = source
        .versions()
        .filter_map(|(.., version)| Some((version.stored.id?, &version.stored)));
    let ids = Vec::from_iter(ids.collect::<BTreeMap<_, _>>());
    let wrong = each("Verifying the ids", &ids, |(id, theirs)| {
        let ours: Option<Stored> = target.find(&format!("/schemas/ids/{id}"))?;
        Ok(ours
            .is_none_or(|ours| !source.are_same(&ours, theirs))
            .then_some(*id))
    })?;
    Ok((ids.len(), wrong.into_iter().flatten().collect()))
}
