//! The log of every write: who, what, when and why.

mod activity;
mod credit;
mod kinds;
mod rivals;

use std::collections::HashMap;

use api::Page;
use contract::matching::Matcher;
use jiff::Timestamp;
use store::Insert;

pub use activity::Activity;
pub(crate) use kinds::EventKind;
pub(crate) use rivals::watch_subject;

use crate::base::access::{Action, Actor};
use crate::base::db::{Db, Store, Tx};
use crate::base::error::Result;
use crate::base::event::Event;
use crate::base::paging::Paging;
use crate::base::{input, secrets};

const EVENTS: Insert = Insert::into(
    "events",
    "number, at, kind, actor, team, contract, proposal, request, summary, comment, about, about_team",
);

#[derive(Debug, Clone, Default, serde::Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct EventFilter {
    /// Only those of the contract with this id.
    pub contract: Option<String>,
    /// Only those of the proposal with this number.
    pub proposal: Option<i64>,
    /// Only those of the change request with this number.
    pub request: Option<i64>,
    /// Only what was done by or to the team with this slug.
    pub team: Option<String>,
    /// A part of the name of the person or token.
    pub actor: Option<String>,
    /// A part of the kind, such as `proposal.` or `pii.decided`.
    pub kind: Option<String>,
    /// Words of the summary, the comment or the acting team's name.
    pub q: Option<String>,
    /// From this time on.
    #[param(value_type = Option<String>, format = DateTime)]
    pub since: Option<Timestamp>,
    /// Before this time.
    #[param(value_type = Option<String>, format = DateTime)]
    pub until: Option<Timestamp>,
}

/// The one thing that an event changes, where its contract, proposal or team does not tell.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    Access(i64),
    Destination(i64),
    Incident(i64),
    Person(i64),
    Product(&'a str),
    Reader(i64),
    Registry(&'a str),
    Review(i64),
    /// Its contract, its team and its name.
    Subscription(&'a str, &'a str, &'a str),
    Team(&'a str),
    Term(&'a str),
    Token(i64),
}

impl Subject<'_> {
    pub(crate) fn key(self) -> String {
        match self {
            Self::Access(id) => format!("access {id}"),
            Self::Destination(id) => format!("destination {id}"),
            Self::Incident(id) => format!("incident {id}"),
            Self::Person(id) => format!("person {id}"),
            Self::Product(id) => format!("product {id}"),
            Self::Reader(id) => format!("reader {id}"),
            Self::Registry(name) => format!("subject {}", secrets::hash(name)),
            Self::Review(id) => format!("review {id}"),
            Self::Subscription(contract, team, name) => {
                format!(
                    "subscription {}",
                    secrets::hash_parts([contract, team, name])
                )
            }
            Self::Team(slug) => format!("team {slug}"),
            Self::Term(slug) => format!("term {slug}"),
            Self::Token(id) => format!("token {id}"),
        }
    }
}

/// What an event is about.
#[derive(Default)]
pub(crate) struct Scope {
    pub(crate) subject: Option<String>,
    pub(crate) team: Option<String>,
    pub(crate) contract: Option<String>,
    pub(crate) proposal: Option<i64>,
    pub(crate) request: Option<i64>,
}

/// An event that is about to be recorded.
pub(crate) struct Entry {
    kind: EventKind,
    summary: String,
    scope: Scope,
    comment: Option<String>,
}

impl Entry {
    pub(crate) fn new(kind: EventKind, summary: impl Into<String>) -> Self {
        Self {
            kind,
            summary: summary.into(),
            scope: Scope::default(),
            comment: None,
        }
    }

    pub(crate) fn about(mut self, subject: Subject<'_>) -> Self {
        self.scope.subject = Some(subject.key());
        self
    }

    /// The team that it is done for or to. An actor who belongs to it acts for it.
    pub(crate) fn team(mut self, team: &str) -> Self {
        self.scope.team = Some(team.to_owned());
        self
    }

    pub(crate) fn contract(mut self, id: &str) -> Self {
        self.scope.contract = Some(id.to_owned());
        self
    }

    pub(crate) fn proposal(mut self, number: impl Into<Option<i64>>) -> Self {
        self.scope.proposal = number.into();
        self
    }

    pub(crate) fn request(mut self, number: i64) -> Self {
        self.scope.request = Some(number);
        self
    }

    pub(crate) fn comment(mut self, comment: Option<&str>) -> Self {
        self.comment = comment.map(str::to_owned);
        self
    }

    pub(crate) async fn record(self, tx: &mut Tx) -> Result<()> {
        let number = tx.next_number("events").await?;
        let mut scope = self.scope;
        let own_team = credit::team(tx, self.kind, &scope).await?;
        scope.team = scope.team.or_else(|| own_team.clone());
        rivals::watch_event(tx, number, self.kind, &scope);
        let row = row![
            number,
            tx.now,
            self.kind.as_str(),
            tx.actor.name,
            own_team,
            scope.contract,
            scope.proposal,
            scope.request,
            self.summary,
            self.comment,
            scope.subject,
            scope.team
        ];
        tx.insert_later(&EVENTS, [row]);
        Ok(())
    }

    /// Whether the thread's last event is this one again, as when a client of the API retries.
    pub(crate) async fn is_repeat(&self, tx: &mut Tx) -> Result<bool> {
        let filter = EventFilter {
            proposal: self.scope.proposal,
            request: self.scope.request,
            ..EventFilter::default()
        };
        let last = events(tx, &filter, &Paging::first(1)).await?.items.pop();
        Ok(last.is_some_and(|last| {
            last.kind == self.kind.as_str()
                && last.actor == tx.actor.name
                && last.comment == self.comment
        }))
    }
}

/// Newest first.
pub(crate) async fn events(
    store: &mut Store,
    filter: &EventFilter,
    paging: &Paging,
) -> Result<Page<Event>> {
    let [words, actor] =
        [&filter.q, &filter.actor].map(|typed| Matcher::new(typed.as_deref().unwrap_or_default()));
    let kind = input::containing(filter.kind.as_deref())?;
    let query = |before: i64, limit: i64| {
        sql!(
            "SELECT * FROM events WHERE number < $1 [filters] ORDER BY number DESC LIMIT $2",
            before,
            limit
        )
        .filter("contract = ?", filter.contract.as_ref())
        .filter("proposal = ?", filter.proposal)
        .filter("request = ?", filter.request)
        .filter("(team = ? OR about_team = ?)", filter.team.as_ref())
        .filter("kind LIKE LOWER(?) ESCAPE '!'", kind.as_ref())
        .filter("at >= ?", filter.since)
        .filter("at < ?", filter.until)
    };
    let mut team_names = HashMap::new();
    if !words.is_blank() {
        let all: Vec<(String, String)> = sql!("SELECT slug, name FROM teams").all(store).await?;
        team_names.extend(all);
    }
    let texts = |event: &Event| {
        if words.is_blank() {
            return vec![event.actor.clone()];
        }
        let team = event.team.as_ref();
        let team_name = team.and_then(|slug| team_names.get(slug));
        let texts = [
            Some(&event.summary),
            event.comment.as_ref(),
            team,
            team_name,
        ];
        match actor.matches([&event.actor]) {
            true => texts.into_iter().flatten().cloned().collect(),
            false => Vec::new(),
        }
    };
    let matcher = if words.is_blank() { &actor } else { &words };
    let number = |event: &Event| event.number;
    let events = paging
        .select_matching(store, matcher, i64::MAX, query, number, texts)
        .await?;
    Ok(paging.page(events, |event: &Event| event.number))
}

/// The audit log.
#[derive(Clone, Copy)]
pub struct AuditArea<'a> {
    pub(crate) db: &'a Db,
}

impl AuditArea<'_> {
    /// Newest first. The thread of one proposal or request is open to whoever may browse.
    pub async fn events(
        self,
        actor: &Actor,
        filter: &EventFilter,
        paging: &Paging,
    ) -> Result<Page<Event>> {
        if filter.proposal.is_none() && filter.request.is_none() {
            actor.require(Action::ReadInternal)?;
        }
        let page = events(&mut self.db.browse(actor).await?, filter, paging).await?;
        // The log may have a kind that only another release writes.
        if let Some(kind) = filter.kind.as_ref().filter(|_| page.items.is_empty()) {
            EventKind::require_part(kind)?;
        }
        Ok(page)
    }

    /// The number of the newest event. It rises with every write.
    pub async fn last_event(self) -> Result<i64> {
        last_event().one(&mut self.db.read().await?).await
    }
}

pub(crate) fn last_event() -> store::Query {
    sql!("SELECT value FROM counters WHERE name = 'events'")
}
