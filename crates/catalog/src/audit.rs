//! The log of every write: who, what, when and why.

use jiff::Timestamp;
use serde::Serialize;

use crate::access::Action;
use crate::store::{Insert, Store, Tx};
use crate::{Actor, Catalog, Page, Paging, Result, input};

const EVENTS: Insert = Insert::into(
    "events",
    "number, at, kind, actor, team, contract, proposal, request, summary, comment",
);

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct Event {
        pub number: i64,
        #[schema(value_type = String, format = DateTime)]
        pub at: Timestamp,
        /// Such as `contract.published` or `proposal.answered`.
        pub kind: String,
        pub actor: String,
        /// The team that the actor acted for.
        pub team: Option<String>,
        pub contract: Option<String>,
        pub proposal: Option<i64>,
        pub request: Option<i64>,
        /// What the actor did, as the rest of a sentence.
        pub summary: String,
        /// The actor's own words: a reason or a comment.
        pub comment: Option<String>,
    }
}

#[derive(Debug, Clone, Default, serde::Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct EventFilter {
    /// Only those of the contract with this id.
    pub contract: Option<String>,
    /// Only those of the proposal with this number.
    pub proposal: Option<i64>,
    /// Only those of the change request with this number.
    pub request: Option<i64>,
    /// Only what was done for the team with this slug.
    pub team: Option<String>,
    /// A part of the name of the person or token.
    pub actor: Option<String>,
    /// A part of the kind, such as `proposal.` or `pii.decided`.
    pub kind: Option<String>,
    /// A part of the summary or the comment.
    pub q: Option<String>,
    /// From this time on.
    #[param(value_type = Option<String>, format = DateTime)]
    pub since: Option<Timestamp>,
    /// Before this time.
    #[param(value_type = Option<String>, format = DateTime)]
    pub until: Option<Timestamp>,
}

/// An event that is about to be recorded.
#[derive(Default)]
pub(crate) struct Entry {
    kind: &'static str,
    summary: String,
    team: Option<String>,
    contract: Option<String>,
    proposal: Option<i64>,
    request: Option<i64>,
    comment: Option<String>,
}

impl Entry {
    pub(crate) fn new(kind: &'static str, summary: impl Into<String>) -> Self {
        Self {
            kind,
            summary: summary.into(),
            ..Self::default()
        }
    }

    /// Names the team, in case the actor belongs to it and to others.
    pub(crate) fn team(mut self, team: &str) -> Self {
        self.team = Some(team.to_owned());
        self
    }

    pub(crate) fn contract(mut self, id: &str) -> Self {
        self.contract = Some(id.to_owned());
        self
    }

    pub(crate) fn proposal(mut self, number: impl Into<Option<i64>>) -> Self {
        self.proposal = number.into();
        self
    }

    pub(crate) fn request(mut self, number: i64) -> Self {
        self.request = Some(number);
        self
    }

    pub(crate) fn comment(mut self, comment: Option<&str>) -> Self {
        self.comment = comment.map(str::to_owned);
        self
    }

    pub(crate) async fn record(self, tx: &mut Tx) -> Result<()> {
        let number = tx.next_number("events").await?;
        let own_team = self.team.as_deref().filter(|team| tx.actor.is_member(team));
        let row = row![
            number,
            tx.now,
            self.kind,
            tx.actor.name,
            own_team.or(tx.actor.team()),
            self.contract,
            self.proposal,
            self.request,
            self.summary,
            self.comment
        ];
        tx.insert_later(&EVENTS, [row]);
        Ok(())
    }

    /// Whether the thread's last event is this one again, as after a double click.
    pub(crate) async fn is_repeat(&self, tx: &mut Tx) -> Result<bool> {
        let filter = EventFilter {
            proposal: self.proposal,
            request: self.request,
            ..EventFilter::default()
        };
        let last = events(tx, &filter, &Paging::first(1)).await?.items.pop();
        Ok(last.is_some_and(|last| {
            last.kind == self.kind && last.actor == tx.actor.name && last.comment == self.comment
        }))
    }
}

/// Newest first.
pub(crate) async fn events(
    store: &mut Store,
    filter: &EventFilter,
    paging: &Paging,
) -> Result<Page<Event>> {
    let events = sql!(
        "SELECT * FROM events WHERE number < $1 [filters] ORDER BY number DESC LIMIT $2",
        paging.key(i64::MAX)?,
        paging.rows()
    )
    .filter("contract = ?", filter.contract.as_ref())
    .filter("proposal = ?", filter.proposal)
    .filter("request = ?", filter.request)
    .filter("team = ?", filter.team.as_ref())
    .filter(
        "LOWER(actor) LIKE LOWER(?) ESCAPE '!'",
        input::containing(filter.actor.as_deref())?,
    )
    .filter(
        "kind LIKE LOWER(?) ESCAPE '!'",
        input::containing(filter.kind.as_deref())?,
    )
    .filter(
        "LOWER(summary || ' ' || COALESCE(comment, '')) LIKE LOWER(?) ESCAPE '!'",
        input::containing(filter.q.as_deref())?,
    )
    .filter("at >= ?", filter.since)
    .filter("at < ?", filter.until)
    .all(store)
    .await?;
    Ok(paging.page(events, |event: &Event| event.number))
}

impl Catalog {
    /// Newest first. The thread of one proposal or request is open to whoever may browse.
    pub async fn events(
        &self,
        actor: &Actor,
        filter: &EventFilter,
        paging: &Paging,
    ) -> Result<Page<Event>> {
        if filter.proposal.is_none() && filter.request.is_none() {
            actor.require(Action::ReadInternal)?;
        }
        events(&mut self.browse(actor).await?, filter, paging).await
    }

    /// The number of the newest event. It rises with every write.
    pub async fn last_event(&self) -> Result<i64> {
        sql!("SELECT value FROM counters WHERE name = 'events'")
            .one(&mut self.read().await?)
            .await
    }
}
