//! The tables that sources build from contracts' fields, and the links that this gives.

mod contract_links;
mod expiry;
mod listing;
mod recording;
mod relied_on;
mod trial_runs;
mod versions;

use std::time::Duration;

use contract::address::Address;

pub(crate) use expiry::on_timer;
pub(crate) use listing::{named, without_contract};
pub(crate) use recording::{origins, record};
pub(crate) use trial_runs::is_built_elsewhere;
pub(crate) use versions::follow_version;

use crate::base::clock::DAY;
use crate::base::secrets;

/// From the last report that had it.
pub(crate) const KEPT: Duration = DAY.saturating_mul(31);

/// Tells one source of one team from all others. `for_team` is empty unless it reports for another.
pub(crate) fn report_key(
    team: &str,
    for_team: &str,
    kind: api::SourceKind,
    source: &str,
) -> String {
    secrets::hash_parts([team, for_team, kind.as_str(), source])
}

/// What all addresses of one table have in common.
pub(crate) fn name_key(address: &Address) -> String {
    let name = address.name.to_lowercase();
    name.chars().filter(|c| *c != '\0').take(255).collect()
}
