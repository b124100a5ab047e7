//! The readers and field links of a dbt manifest that was sent whole.

use std::collections::{BTreeSet, HashSet};

use api::{Discovered, SourceKind};
use contract::address::lookup_keys;
use formats::results::Flow;
use queries::Setting;

use super::surveys::{self, Known};
use crate::base::db::Db;
use crate::base::{Actor, Error, Result};
use crate::features::field_lineage;

const MAX_NAME_LENGTH: usize = 255;

/// Every word, since a model may name a table that is neither a source nor a model.
fn words(manifest: &str) -> BTreeSet<String> {
    let mut all = HashSet::new();
    for (at, part) in manifest.split('\\').enumerate() {
        // The `n` of a line break is no part of the next word.
        let after_escape = part.strip_prefix(['n', 'r', 't']).filter(|_| at > 0);
        let is_border = |c: char| !c.is_alphanumeric() && !matches!(c, '_' | '$');
        all.extend(after_escape.unwrap_or(part).split(is_border));
    }
    all.retain(|word| (1..=MAX_NAME_LENGTH).contains(&word.len()));
    all.into_iter().map(str::to_lowercase).collect()
}

#[derive(serde::Deserialize)]
struct Head {
    metadata: Metadata,
}

#[derive(serde::Deserialize)]
struct Metadata {
    project_name: String,
}

pub(super) async fn take(
    db: &Db,
    actor: &Actor,
    team: &str,
    manifest: Vec<u8>,
    flows: &[Flow],
) -> Result<Vec<Discovered>> {
    let read = move || {
        let text = contract::encoding::to_text(&manifest)?.into_owned();
        drop(manifest);
        let head = serde_json::from_str::<Head>(&text).ok();
        Ok::<_, Error>((words(&text), head, text))
    };
    let (mut names, head, text) = tokio::task::spawn_blocking(read).await??;
    let tables = Vec::from_iter(flows.iter().flat_map(|flow| flow.tables.values()));
    let addresses = tables.iter().flat_map(|table| table.addresses());
    names.extend(addresses.flat_map(|address| lookup_keys(&address)));
    let ids = tables
        .iter()
        .filter_map(|own| own.contract.clone())
        .collect();
    let report = |head: Head| {
        field_lineage::report_key(team, "", SourceKind::Dbt, &head.metadata.project_name)
    };
    let renewed = Vec::from_iter(head.map(report));
    let known = Known::load(&mut db.read().await?, team, names, ids, &renewed).await?;
    let surveyed = known.survey(move |survey, _| {
        let read = queries::dbt::manifest(survey, &text, &Setting::default());
        read.map(drop)
            .map_err(|fault| Error::invalid("manifest", fault))
    });
    // Its results have been recorded by now, so the request does not fail for its SQL.
    let found = match surveyed.await {
        Err(Error::Invalid { message, .. }) => {
            return Ok(vec![Discovered {
                notes: vec![format!(
                    "No readers were taken from the manifest. {message}"
                )],
                ..Discovered::default()
            }]);
        }
        found => found?,
    };
    surveys::record(db, actor, &found).await
}
