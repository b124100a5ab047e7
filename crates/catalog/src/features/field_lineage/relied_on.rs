//! The tables without a contract through which other teams' readers read.

use std::collections::{BTreeSet, HashSet};

use serde::Deserialize;
use store::Json;

use crate::base::Result;
use crate::base::db::Tx;

#[derive(Deserialize)]
struct Trace {
    #[serde(default)]
    through: Vec<String>,
}

/// The last parts of their names, in lower case, as far as they concern this report. Without such
/// a table, another team's next report would lose its reader.
pub(super) async fn names(tx: &mut Tx, team: &str, report: &str) -> Result<HashSet<String>> {
    let mut names = HashSet::new();
    if tx.actor.speaks_for_all() {
        return Ok(names);
    }
    let contracts: Vec<String> = sql!(
        "SELECT l.upstream FROM built_tables t JOIN field_links l ON l.built = t.id
         WHERE t.report = $1 AND COALESCE(t.contract, '') = ''",
        report
    )
    .all(tx)
    .await?;
    for some in Vec::from_iter(BTreeSet::from_iter(contracts)).chunks(1000) {
        let query = sql!(
            "SELECT r.trace FROM readers r JOIN reader_sources s ON s.id = r.source
             WHERE r.contract IN [list] AND r.state IN ('subscribed', 'unclaimed')
                 AND s.reporter <> $1 AND COALESCE(r.team, '') <> $1",
            team
        );
        let traces: Vec<Json<Trace>> = query.list(some).all(tx).await?;
        for table in traces.iter().flat_map(|trace| &trace.0.through) {
            names.extend(table.rsplit('.').next().map(str::to_lowercase));
        }
    }
    Ok(names)
}
