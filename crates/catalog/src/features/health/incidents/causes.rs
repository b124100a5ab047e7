//! The failures that make up an incident, as they come and go.

use std::collections::BTreeMap;

use api::{HealthState, Page};
use jiff::Timestamp;
use serde::Serialize;
use store::Insert;

use super::{Incident, IncidentsArea};
use crate::base::db::{Store, Tx};
use crate::base::{Actor, Paging, Result, words};
use crate::features::health::Finding;
use crate::features::health::subjects::describe;

const CAUSES: Insert = Insert {
    table: "incident_causes",
    columns: "incident, identity, state, object, server, check_name, message, opened_at, ended_at, ending",
    on_conflict: "ON CONFLICT (incident, identity) DO UPDATE
        SET object = excluded.object, server = excluded.server, message = excluded.message,
            ended_at = excluded.ended_at, ending = excluded.ending",
};

words! {
    pub enum Ending {
        Passed = "passed",
        /// The owner retired it, or a new version no longer has it.
        Retired = "retired",
    }
}

record! {
    /// A check that failed or a promise that was broken, on one object and server.
    #[derive(Debug, Clone, PartialEq, Serialize, utoipa::ToSchema)]
    pub struct Cause {
        #[serde(skip)]
        pub(super) identity: String,
        /// `failing` or `stale`.
        pub state: HealthState,
        /// Null where the contract has only one.
        pub object: Option<String>,
        pub server: Option<String>,
        pub check_name: Option<String>,
        pub message: String,
        #[schema(value_type = String, format = DateTime)]
        pub opened_at: Timestamp,
        /// Null until it has been seen to pass, or is retired.
        #[schema(value_type = Option<String>, format = DateTime)]
        pub ended_at: Option<Timestamp>,
        pub ending: Option<Ending>,
    }
}

impl Cause {
    pub(super) fn of(identity: &str, finding: &Finding, now: Timestamp) -> Self {
        Self {
            identity: identity.to_owned(),
            state: finding.state,
            object: finding.object.clone(),
            server: finding.server.clone(),
            check_name: finding.check.clone(),
            message: finding.message.clone(),
            opened_at: now,
            ended_at: None,
            ending: None,
        }
    }

    /// The message, after the object and the server that it is about.
    pub fn describe(&self) -> String {
        describe(
            self.object.as_deref(),
            self.server.as_deref(),
            &self.message,
        )
    }
}

/// A few sentences for any number of causes.
pub(super) fn summary<'a>(causes: impl IntoIterator<Item = &'a Cause>) -> String {
    const SHOWN: usize = 4;
    let mut by_subject = BTreeMap::<_, (Vec<&str>, Vec<&str>)>::new();
    for cause in causes {
        let subject = (cause.object.as_deref(), cause.server.as_deref());
        let (checks, promises) = by_subject.entry(subject).or_default();
        match &cause.check_name {
            Some(name) => checks.push(name),
            None => promises.push(&cause.message),
        }
    }
    let rest = by_subject.len().saturating_sub(SHOWN);
    let mut sentences = Vec::new();
    for ((object, server), (mut checks, mut promises)) in by_subject.into_iter().take(SHOWN) {
        for list in [&mut checks, &mut promises] {
            list.sort_unstable();
            list.dedup();
        }
        let failed = format!("Failed: {}.", words::list(&checks).trim_end_matches('.'));
        promises.splice(0..0, (!checks.is_empty()).then_some(failed.as_str()));
        sentences.push(describe(object, server, &promises.join(" ")));
    }
    sentences.extend(
        (rest > 0).then(|| format!("There is more on {}.", words::count(rest, "other object"))),
    );
    words::one_line(&sentences.join(" "), 1000)
}

pub(super) async fn load(store: &mut Store, incident: i64) -> Result<Vec<Cause>> {
    sql!(
        "SELECT * FROM incident_causes WHERE incident = $1",
        incident
    )
    .all(store)
    .await
}

pub(super) async fn save(tx: &mut Tx, incident: i64, causes: Vec<&Cause>) -> Result<()> {
    let rows = causes.into_iter().map(|c| {
        row![
            incident,
            c.identity,
            c.state,
            c.object,
            c.server,
            c.check_name,
            c.message,
            c.opened_at,
            c.ended_at,
            c.ending
        ]
    });
    tx.insert_now(&CAUSES, rows.collect()).await
}

pub(super) async fn delete(tx: &mut Tx, incident: i64, identity: &str) -> Result<()> {
    sql!(
        "DELETE FROM incident_causes WHERE incident = $1 AND identity = $2",
        incident,
        identity
    )
    .run(tx)
    .await
    .map(drop)
}

impl IncidentsArea<'_> {
    /// Those that have not ended first, then the newest. An incident that a person opened has none.
    pub async fn causes(self, actor: &Actor, id: i64, paging: &Paging) -> Result<Page<Cause>> {
        let mut store = self.db.browse(actor).await?;
        let mut causes = load(&mut store, id).await?;
        for merged in Incident::get(&mut store, id).await?.merged_from {
            causes.extend(load(&mut store, merged).await?);
        }
        causes.sort_by_cached_key(|cause| {
            (
                cause.ended_at.is_some(),
                std::cmp::Reverse(cause.opened_at),
                cause.describe(),
            )
        });
        paging.slice(causes)
    }
}
