//! Telling a run in a developer's own schema from production's, where no target says so.

use std::collections::{HashMap, HashSet};

use api::{Discovery, SourceKind};
use contract::address::Address;
use store::Json;

use super::{name_key, report_key};
use crate::base::db::Store;
use crate::base::{Actor, Result};

/// Whether the source is known to build its tables in another schema than this report does. Either
/// may be production, so the report can add to what is known and end nothing.
pub(crate) async fn is_built_elsewhere(
    store: &mut Store,
    actor: &Actor,
    for_team: Option<&str>,
    found: &Discovery,
) -> Result<bool> {
    if !found.complete || found.tables.is_empty() {
        return Ok(false);
    }
    let team = actor.team().unwrap_or_default();
    let for_team = for_team.filter(|other| *other != team).unwrap_or_default();
    let stored: Vec<(String, Json<Address>, Option<String>)> = sql!(
        "SELECT name, address, contract FROM built_tables WHERE report = $1",
        report_key(team, for_team, found.kind, &found.source)
    )
    .all(store)
    .await?;
    let mut reported = HashMap::<_, Vec<_>>::new();
    for table in &found.tables {
        let namesakes = reported.entry(name_key(&table.address));
        namesakes.or_default().push(table);
    }
    let contracts = HashSet::<_>::from_iter(found.tables.iter().map(|own| &own.contract));
    let mut moved = HashSet::new();
    for (name, Json(address), contract) in &stored {
        let Some(namesakes) = reported.get(name) else {
            continue;
        };
        if contract.is_some()
            && !contracts.contains(contract)
            && namesakes.iter().any(|own| own.contract.is_none())
        {
            return Ok(true);
        }
        let mut places = namesakes.iter().map(|own| &own.address.place);
        if places.all(|own| own.contradiction(&address.place).is_some()) {
            moved.insert(name);
        }
    }
    Ok(found.kind == SourceKind::Dbt && moved.len() * 2 > reported.len())
}
