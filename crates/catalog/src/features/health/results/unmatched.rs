//! Results that found no contract stay in view, since a scheduler never reads the answer.

use std::collections::HashMap;

use api::{Page, UnmatchedResult};
use formats::results::Table;
use jiff::Timestamp;
use store::Insert;

use crate::base::access::Action;
use crate::base::db::Tx;
use crate::base::words::one_line;
use crate::base::{Actor, Paging, Result, clock, secrets};
use crate::features::health::{HealthArea, roll_up};

const UNMATCHED: Insert = Insert {
    table: "unmatched_results",
    columns: "identity, team, source, name, checks, reason, seen_at",
    on_conflict: "ON CONFLICT (identity) DO UPDATE
        SET checks = excluded.checks, reason = excluded.reason, seen_at = excluded.seen_at",
};

const AT_ONCE: usize = 200;

fn name_of(table: &Table) -> String {
    let name = table.names.first().or(table.contract.as_ref());
    one_line(name.map_or("(no name)", String::as_str), 300)
}

pub(super) fn identity(actor: &Actor, tool: &str, table: &Table) -> String {
    secrets::hash_parts([actor.team().unwrap_or_default(), tool, &name_of(table)])
}

pub(super) fn of(
    actor: &Actor,
    tool: &str,
    table: &Table,
    reason: &str,
    now: Timestamp,
) -> UnmatchedResult {
    UnmatchedResult {
        identity: identity(actor, tool, table),
        team: actor.team().unwrap_or_default().to_owned(),
        source: one_line(tool, 200),
        name: name_of(table),
        checks: table.checks.len(),
        reason: one_line(reason, 1000),
        seen_at: now,
    }
}

/// Whether [`update`] has anything to do. It mostly has not, and this needs no write lock.
pub(super) async fn is_outdated(
    tx: &mut Tx,
    matched: &[String],
    strays: &[UnmatchedResult],
) -> Result<bool> {
    if !strays.is_empty() || matched.len() > AT_ONCE {
        return Ok(true);
    }
    sql!(
        "SELECT identity FROM unmatched_results WHERE seen_at < $1
         UNION ALL SELECT identity FROM unmatched_results WHERE identity IN [list] LIMIT 1",
        clock::before(tx.now, roll_up::RUNS_KEPT)
    )
    .list(matched)
    .exists(tx)
    .await
}

/// `matched` are the identities of the tables that have found their contract.
pub(super) async fn update(
    tx: &mut Tx,
    matched: &[String],
    strays: &[UnmatchedResult],
) -> Result<()> {
    for some in matched.chunks(AT_ONCE) {
        let query = sql!("DELETE FROM unmatched_results WHERE identity IN [list]");
        query.list(some).run(tx).await?;
    }
    let last: HashMap<_, _> = strays
        .iter()
        // A webhook is of no team, and keeps a list of its own.
        .filter(|stray| !stray.team.is_empty())
        .map(|stray| (&stray.identity, stray))
        .collect();
    let rows = last.into_values().map(|s| {
        row![
            s.identity,
            s.team,
            s.source,
            s.name,
            s.checks as i64,
            s.reason,
            s.seen_at
        ]
    });
    tx.insert_now(&UNMATCHED, rows.collect()).await?;
    let oldest = clock::before(tx.now, roll_up::RUNS_KEPT);
    sql!("DELETE FROM unmatched_results WHERE seen_at < $1", oldest)
        .run(tx)
        .await
        .map(drop)
}

impl HealthArea<'_> {
    /// Those of the last 31 days, each table once, in no particular order.
    pub async fn unmatched_results(
        self,
        actor: &Actor,
        paging: &Paging,
    ) -> Result<Page<UnmatchedResult>> {
        actor.require(Action::ReadInternal)?;
        let results = sql!(
            "SELECT * FROM unmatched_results WHERE identity > $1 AND seen_at >= $2 ORDER BY identity LIMIT $3",
            paging.key(String::new())?,
            clock::before(self.db.now(), roll_up::RUNS_KEPT),
            paging.rows()
        )
        .all(&mut self.db.read().await?)
        .await?;
        Ok(paging.page(results, |result: &UnmatchedResult| result.identity.clone()))
    }
}
