//! Results that found no contract stay in view, since a scheduler never reads the answer.

use contract::results::Table;
use jiff::Timestamp;
use serde::Serialize;

use crate::access::Action;
use crate::health::roll_up;
use crate::store::Tx;
use crate::words::one_line;
use crate::{Actor, Catalog, Page, Paging, Result, clock, secrets};

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct UnmatchedResult {
        #[serde(skip)]
        identity: String,
        /// The team that sent it.
        pub team: String,
        pub source: String,
        /// The table, as the tool calls it.
        pub name: String,
        pub checks: usize,
        pub reason: String,
        #[schema(value_type = String, format = DateTime)]
        pub seen_at: Timestamp,
    }
}

fn name_of(table: &Table) -> String {
    let name = table.names.first().or(table.contract.as_ref());
    one_line(name.map_or("(no name)", String::as_str), 300)
}

fn identity(actor: &Actor, tool: &str, table: &Table) -> String {
    secrets::hash_parts([actor.team().unwrap_or_default(), tool, &name_of(table)])
}

pub(super) async fn note(
    tx: &mut Tx,
    tool: &str,
    table: &Table,
    reason: &str,
) -> Result<UnmatchedResult> {
    sql!(
        "INSERT INTO unmatched_results (identity, team, source, name, checks, reason, seen_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7)
         ON CONFLICT (identity) DO UPDATE
         SET checks = excluded.checks, reason = excluded.reason, seen_at = excluded.seen_at RETURNING *",
        identity(&tx.actor, tool, table),
        tx.actor.team(),
        one_line(tool, 200),
        name_of(table),
        table.checks.len() as i64,
        one_line(reason, 1000),
        tx.now
    )
    .one(tx)
    .await
}

pub(super) async fn forget(tx: &mut Tx, tool: &str, table: &Table) -> Result<()> {
    let identity = identity(&tx.actor, tool, table);
    sql!(
        "DELETE FROM unmatched_results WHERE identity = $1",
        identity
    )
    .run(tx)
    .await
    .map(drop)
}

pub(super) async fn discard_old(tx: &mut Tx) -> Result<()> {
    let oldest = clock::before(tx.now, roll_up::RUNS_KEPT);
    sql!("DELETE FROM unmatched_results WHERE seen_at < $1", oldest)
        .run(tx)
        .await
        .map(drop)
}

impl Catalog {
    /// Those of the last 31 days, each table once, in no particular order.
    pub async fn unmatched_results(
        &self,
        actor: &Actor,
        paging: &Paging,
    ) -> Result<Page<UnmatchedResult>> {
        actor.require(Action::ReadInternal)?;
        let results = sql!(
            "SELECT * FROM unmatched_results WHERE identity > $1 AND seen_at >= $2 ORDER BY identity LIMIT $3",
            paging.key(String::new())?,
            clock::before(self.now(), roll_up::RUNS_KEPT),
            paging.rows()
        )
        .all(&mut self.read().await?)
        .await?;
        Ok(paging.page(results, |result: &UnmatchedResult| result.identity.clone()))
    }
}
