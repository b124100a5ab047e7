//! Readers as people and scripts see them.

use api::{Doubt, Page, ReaderKind, SourceKind};
use contract::matching::Matcher;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::row::ROWS;
use super::trace::Trace;
use super::{ReaderState, ReadersArea, Row};
use crate::base::access::Action;
use crate::base::db::Store;
use crate::base::{Actor, Error, Paging, Result, contracts};
use crate::features::{accounts, subscriptions};

/// One reader of one contract, as one source shows it.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct KnownReader {
    pub id: i64,
    pub contract: String,
    pub name: String,
    pub kind: ReaderKind,
    pub url: Option<String>,
    pub team: Option<String>,
    /// The team that its source names, if the reporter could not speak for that team.
    pub suggested_team: Option<String>,
    pub state: ReaderState,
    /// Whether it reads regularly, whatever was decided about it.
    pub standing: bool,
    pub purpose: Option<String>,
    /// The paths that count. Empty means all.
    pub fields: Vec<String>,
    /// Every path that it is remembered to have read.
    pub uses: Vec<FieldUse>,
    /// The tables without a contract through which it reads, if it never reads directly.
    pub through: Vec<String>,
    pub doubt: Option<Doubt>,
    /// From a log, those of the last 100 days. Null where the source counts nothing.
    pub calls: Option<u64>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_read_at: Option<Timestamp>,
    #[schema(value_type = String, format = DateTime)]
    pub found_at: Timestamp,
    pub source_kind: SourceKind,
    pub source: String,
    /// The team that reports the source. Empty for an admin.
    pub reporter: String,
    #[schema(value_type = String, format = DateTime)]
    pub reported_at: Timestamp,
    /// Why it is muted or set aside, or why the contract's owner claimed it.
    pub reason: Option<String>,
    pub dismissed_by: Option<String>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub dismissed_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct FieldUse {
    /// An object's path stands for all its fields, `orders[]` for its rows alone, and an empty one
    /// for everything.
    pub path: String,
    pub calls: Option<u64>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_read_at: Option<Timestamp>,
}

impl KnownReader {
    /// Whether it reads this field or object, something in it, or something that holds it.
    pub fn reads(&self, path: &str) -> bool {
        subscriptions::reads(&self.fields, path)
    }
}

pub(super) fn known(row: Row) -> KnownReader {
    let history = row.history();
    let calls = row.trace.calls(history);
    let uses = (row.trace.fields.into_iter()).map(|(path, field)| FieldUse {
        path,
        calls: Trace::calls_of(&field, history, calls),
        last_read_at: field.last_read_at,
    });
    KnownReader {
        id: row.id,
        contract: row.contract,
        name: row.name,
        kind: row.kind,
        url: row.url,
        suggested_team: row.attribution.suggested.filter(|_| row.team.is_none()),
        team: row.team,
        state: row.state,
        standing: row.standing,
        purpose: row.purpose,
        fields: row.fields,
        uses: uses.collect(),
        through: row.trace.through,
        doubt: row.trace.doubt,
        calls,
        last_read_at: row.last_read_at,
        found_at: row.found_at,
        source_kind: row.source_kind,
        source: row.source_name,
        reporter: row.reporter,
        reported_at: row.reported_at,
        reason: row
            .reason
            .or(row.claim_reason.filter(|_| row.state == ReaderState::Own)),
        dismissed_by: row.dismissed_by,
        dismissed_at: row.dismissed_at,
    }
}

/// Oldest first, in every state.
pub(crate) async fn of_contract(store: &mut Store, id: &str) -> Result<Vec<KnownReader>> {
    let rows = Row::of_contract(store, id).await?;
    Ok(rows.into_iter().map(known).collect())
}

#[derive(Debug, Clone, Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ReaderFilter {
    /// Only those of the contract with this id.
    pub contract: Option<String>,
    /// Only those of the team with this slug.
    pub team: Option<String>,
    /// Only those in this state.
    #[param(inline)]
    pub state: Option<ReaderState>,
    /// Words of the reader's name, its contract's id or its source.
    pub q: Option<String>,
}

impl ReadersArea<'_> {
    /// Oldest first. Database users are people's names, so a public catalog shows none.
    pub async fn list(
        self,
        actor: &Actor,
        filter: &ReaderFilter,
        paging: &Paging,
    ) -> Result<Page<KnownReader>> {
        actor.require(Action::ReadInternal)?;
        let mut store = self.db.read().await?;
        if let Some(id) = &filter.contract {
            contracts::owner(&mut store, id).await?;
        }
        if let Some(team) = &filter.team {
            accounts::named_team(&mut store, "team", team).await?;
        }
        let query = |after: i64, limit: i64| {
            let text = format!("{ROWS} WHERE r.id > $1 [filters] ORDER BY r.id LIMIT $2");
            sql!(text, after, limit)
                .filter("r.contract = ?", filter.contract.as_ref())
                .filter("r.team = ?", filter.team.as_ref())
                .filter("r.state = ?", filter.state)
        };
        let matcher = Matcher::new(filter.q.as_deref().unwrap_or_default());
        let texts = |row: &Row| {
            [&row.name, &row.contract, &row.source_name]
                .map(String::clone)
                .to_vec()
        };
        let rows = paging
            .select_matching(&mut store, &matcher, 0, query, |row| row.id, texts)
            .await?;
        Ok(paging.page(rows, |row: &Row| row.id).map(known))
    }

    pub async fn get(self, actor: &Actor, id: i64) -> Result<KnownReader> {
        actor.require(Action::ReadInternal)?;
        let row = sql!(format!("{ROWS} WHERE r.id = $1"), id)
            .optional(&mut self.db.read().await?)
            .await?;
        row.map(known)
            .ok_or_else(|| Error::NotFound(format!("There is no reader {id}.")))
    }

    /// How many readers of a team, of a contract or of the whole catalog are in one state.
    pub async fn count(
        self,
        actor: &Actor,
        filter: &ReaderFilter,
        state: ReaderState,
    ) -> Result<usize> {
        actor.require(Action::ReadInternal)?;
        sql!(
            "SELECT COUNT(*) FROM readers WHERE state = $1 [filters]",
            state
        )
        .filter("contract = ?", filter.contract.as_ref())
        .filter("team = ?", filter.team.as_ref())
        .one(&mut self.db.read().await?)
        .await
    }
}
