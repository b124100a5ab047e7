//! The places where readers were looked for.

use api::{Discovery, SourceKind};
use jiff::Timestamp;
use serde::Serialize;

use super::trace::REMEMBERED_FOR;
use crate::base::db::{Store, Tx};
use crate::base::{Result, clock, secrets};

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct ReaderSource {
        pub kind: SourceKind,
        pub name: String,
        /// The team that reports it. Empty for an admin.
        pub reporter: String,
        /// How far back its history reaches. Null for one that lists what there is now.
        #[schema(value_type = Option<String>, format = DateTime)]
        pub since: Option<Timestamp>,
        #[schema(value_type = String, format = DateTime)]
        pub reported_at: Timestamp,
        /// When it was last read to its end.
        #[schema(value_type = Option<String>, format = DateTime)]
        pub complete_at: Option<Timestamp>,
        /// In its last report.
        pub statements: i64,
        /// How many of those could not be parsed.
        pub unread: i64,
    }
}

/// A source as it is after one report.
pub(crate) struct Source {
    /// Zero until it is stored.
    pub(crate) id: i64,
    identity: String,
    pub(super) facts: ReaderSource,
    /// Its last complete report before this one.
    pub(super) was_complete_at: Option<Timestamp>,
    /// The time that this report states, if it is complete.
    as_of: Option<Timestamp>,
    /// The time of a newer report, which this one must not replace.
    pub(super) superseded_at: Option<Timestamp>,
}

impl Source {
    pub(super) async fn after(
        store: &mut Store,
        discovery: &Discovery,
        [reporter, for_team, name]: [&str; 3],
        is_complete: bool,
    ) -> Result<Self> {
        let identity = secrets::hash_parts([reporter, for_team, discovery.kind.as_str(), name]);
        let stored: Option<(i64, Option<Timestamp>, Option<Timestamp>)> = sql!(
            "SELECT id, complete_at, as_of FROM reader_sources WHERE identity = $1",
            identity
        )
        .optional(store)
        .await?;
        let (id, was_complete_at, newest) = stored.unwrap_or_default();
        let as_of = discovery.as_of.map(|at| at.min(store.now));
        let count = |number: u64| i64::try_from(number).unwrap_or(i64::MAX);
        Ok(Self {
            id,
            identity,
            was_complete_at,
            as_of: as_of.filter(|_| is_complete),
            superseded_at: newest.filter(|newest| as_of.is_some_and(|own| own < *newest)),
            facts: ReaderSource {
                kind: discovery.kind,
                name: name.to_owned(),
                reporter: reporter.to_owned(),
                since: discovery.since.map(|since| since.min(store.now)),
                reported_at: store.now,
                complete_at: is_complete
                    .then_some(discovery.seen_at(store.now))
                    .or(was_complete_at),
                statements: count(discovery.statements),
                unread: count(discovery.unread),
            },
        })
    }

    pub(crate) async fn save(&mut self, tx: &mut Tx) -> Result<()> {
        if self.id == 0 {
            self.id = tx.next_number("reader_sources").await?;
        }
        let facts = &self.facts;
        self.id = sql!(
            "INSERT INTO reader_sources (id, identity, reporter, kind, name, since, reported_at,
                 complete_at, statements, unread, as_of)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
             ON CONFLICT (identity) DO UPDATE SET reported_at = excluded.reported_at,
                 since = CASE WHEN reader_sources.since IS NULL OR excluded.since < reader_sources.since
                     THEN excluded.since ELSE reader_sources.since END,
                 complete_at = COALESCE(excluded.complete_at, reader_sources.complete_at),
                 as_of = COALESCE(excluded.as_of, reader_sources.as_of),
                 statements = excluded.statements, unread = excluded.unread
             RETURNING id",
            self.id,
            self.identity,
            facts.reporter,
            facts.kind,
            facts.name,
            facts.since,
            facts.reported_at,
            facts.complete_at,
            facts.statements,
            facts.unread,
            self.as_of
        )
        .one(tx)
        .await?;
        Ok(())
    }
}

/// Those that have shown a read of the contract, newest first, and how many others there are.
pub(super) async fn covering(
    store: &mut Store,
    contract: &str,
) -> Result<(Vec<ReaderSource>, usize)> {
    let oldest = clock::before(store.now, REMEMBERED_FOR);
    let mut sources: Vec<ReaderSource> = sql!(
        "SELECT s.* FROM source_contracts c JOIN reader_sources s ON s.id = c.source
         WHERE c.contract = $1",
        contract
    )
    .all(store)
    .await?;
    sources.retain(|source| source.reported_at >= oldest);
    sources.sort_by(|a, b| (b.reported_at, &a.name).cmp(&(a.reported_at, &b.name)));
    for source in &mut sources {
        source.since = source.since.map(|since| since.max(oldest));
    }
    let all: usize = sql!(
        "SELECT COUNT(*) FROM reader_sources WHERE reported_at >= $1",
        oldest
    )
    .one(store)
    .await?;
    let others = all.saturating_sub(sources.len());
    Ok((sources, others))
}
