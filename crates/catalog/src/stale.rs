//! Binds a decision to what its maker saw.
//!
//! A page shows the audit log up to some event. A write that comes from it is refused at its
//! commit if a later event is a rival of one of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use crate::audit::{Event, Scope, Subject};
use crate::store::{Store, Tx};
use crate::{Catalog, Error, Result};

const MAX_SHOWN: usize = 10;

/// The events that the maker of a request has not seen.
pub(crate) struct Unseen {
    after: i64,
    /// The request's own first event. One request may write several times.
    before: AtomicI64,
}

/// Where the rivals of an event lie.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Within {
    Subject,
    Team,
    Contract,
    ContractAndTeam,
    Proposal,
    ProposalAndTeam,
    Request,
    Everything,
}

/// How the rivals' kinds begin.
type Kinds = &'static [&'static str];

const ANY: Kinds = &[""];
const NEW_VERSION: Kinds = &["contract.published", "contract.undone", "proposal.released"];
const ANSWERS: Kinds = &["proposal.answered", "proposal.waived"];
const REVISION: Kinds = &["proposal.revised"];

/// What would make the maker of an event of this kind think again. Colleagues who only do their
/// own part, such as two teams that answer one proposal, must not stop each other.
fn rivals(kind: &str) -> &'static [(Within, Kinds)] {
    use Within::*;
    match kind {
        "proposal.answered" => &[(ProposalAndTeam, ANSWERS)],
        "proposal.waived" => &[(ProposalAndTeam, ANSWERS), (Proposal, REVISION)],
        "proposal.released" | "proposal.revised" => &[(Proposal, REVISION)],
        "proposal.withdrawn" => &[(Proposal, REVISION), (Proposal, ANSWERS)],
        "proposal.released_in_emergency" => &[
            (Proposal, &["proposal.revised", "proposal.asked"]),
            (Proposal, ANSWERS),
        ],
        "proposal.commented" => &[(
            Proposal,
            &[
                "proposal.revised",
                "proposal.released",
                "proposal.withdrawn",
            ],
        )],
        "request.opened" => &[(ContractAndTeam, &["request.opened"])],
        "request.commented" => &[(Request, &["request.closed"])],
        "request.closed" => &[(Request, ANY)],
        "subscription.started" | "subscription.changed" => {
            &[(Subject, ANY), (Contract, NEW_VERSION)]
        }
        "subscription.ended" => &[(Subject, ANY), (ContractAndTeam, ANSWERS)],
        "contract.undone" => &[(Contract, NEW_VERSION)],
        "contract.purged" => &[(Contract, &["contract.purged"])],
        "suspect.allowed" => &[(Contract, &["contract.purged", "suspect.erased"])],
        // A value that a colleague has decided on is refused anyway.
        "suspect.restored" | "suspect.erased" => &[],
        "ownership.offered" | "ownership.accepted" | "ownership.kept" => {
            &[(Contract, &["ownership."])]
        }
        "check.retired" | "results.retired" => &[(Contract, &["health.changed"])],
        "health.settings_changed" => &[(Contract, &["health.settings_changed"])],
        "incident.opened" | "incident.recorded" => {
            &[(Contract, &["incident.opened", "incident.recorded"])]
        }
        "incident.commented" => &[(Subject, &["incident.resolved", "incident.merged"])],
        "incident.revised" | "incident.resolved" | "incident.merged" => &[(
            Subject,
            &[
                "incident.revised",
                "incident.resolved",
                "incident.merged",
                "incident.widened",
            ],
        )],
        "team.changed" => &[(Team, &["team.changed"])],
        "team.deleted" => &[(Team, &["team.", "token.", "channel."])],
        "channel.added" => &[(Team, &["channel.added"])],
        "calendar.reset" | "calendar.removed" => &[(Team, &["calendar."])],
        "policies.changed" => &[(Everything, &["policies.changed"])],
        "pii.terms_changed" => &[(Everything, &["pii.terms_changed"])],
        "registry.configured" => &[(Everything, &["registry.configured"])],
        "subject.configured" | "subject.handed_over" => &[(Subject, &["subject."])],
        // The present password or the one-time link is all that it rests on.
        "person.password_set" => &[],
        // They only follow from a publish or a subscription, which a review must not stop.
        "pii.changed" | "access.changed" => &[],
        _ => &[(Subject, ANY)],
    }
}

/// One search of the audit log.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Watch {
    scope: Scope,
    kinds: Kinds,
}

impl Within {
    /// `None` if the event lacks a part of it.
    fn narrow(self, own: &Scope) -> Option<Scope> {
        let mut scope = Scope::default();
        match self {
            Self::Subject => scope.subject = Some(own.subject.clone()?),
            Self::Contract | Self::ContractAndTeam => scope.contract = Some(own.contract.clone()?),
            Self::Proposal | Self::ProposalAndTeam => scope.proposal = Some(own.proposal?),
            Self::Request => scope.request = Some(own.request?),
            Self::Team | Self::Everything => {}
        }
        if matches!(
            self,
            Self::Team | Self::ContractAndTeam | Self::ProposalAndTeam
        ) {
            scope.team = Some(own.team.clone()?);
        }
        Some(scope)
    }
}

impl Watch {
    async fn events(&self, store: &mut Store, unseen: &Unseen) -> Result<Vec<Event>> {
        let kinds = self.kinds.iter().map(|kind| format!("kind LIKE '{kind}%'"));
        let kinds = Vec::from_iter(kinds).join(" OR ");
        sql!(
            format!(
                "SELECT * FROM events WHERE number > $1 AND number < $2 AND ({kinds}) [filters]
                 ORDER BY number DESC LIMIT {MAX_SHOWN}"
            ),
            unseen.after,
            unseen.before.load(Ordering::SeqCst)
        )
        .filter("about = ?", self.scope.subject.as_ref())
        .filter("about_team = ?", self.scope.team.as_ref())
        .filter("contract = ?", self.scope.contract.as_ref())
        .filter("proposal = ?", self.scope.proposal)
        .filter("request = ?", self.scope.request)
        .all(store)
        .await
    }
}

impl Tx {
    /// Notes that the write makes the event `number`.
    pub(crate) fn watch_rivals(&mut self, number: i64, kind: &str, own: &Scope) {
        if let Some(unseen) = &self.catalog.unseen {
            unseen.before.fetch_min(number, Ordering::SeqCst);
            self.watch(kind, own);
        }
    }

    /// For the second subject of an event, or for a write that finds its work done and records none.
    pub(crate) fn watch_subject(&mut self, kind: &str, subject: Subject<'_>) {
        let own = Scope {
            subject: Some(subject.key()),
            ..Scope::default()
        };
        self.watch(kind, &own);
    }

    fn watch(&mut self, kind: &str, own: &Scope) {
        let watches = rivals(kind).iter().filter_map(|&(within, kinds)| {
            let scope = within.narrow(own)?;
            Some(Watch { scope, kinds })
        });
        self.watches.extend(watches);
    }

    pub(crate) async fn require_fresh(&mut self) -> Result<()> {
        let Some(unseen) = self.catalog.unseen.clone() else {
            return Ok(());
        };
        let mut found = Vec::new();
        for watch in std::mem::take(&mut self.watches) {
            found.extend(watch.events(self, &unseen).await?);
        }
        found.sort_by_key(|event| -event.number);
        found.dedup_by_key(|event| event.number);
        found.truncate(MAX_SHOWN);
        found.reverse();
        match found.is_empty() {
            true => Ok(()),
            false => Err(Error::Stale(found)),
        }
    }
}

impl Catalog {
    /// For one request, from a page that showed every event up to `seen`.
    pub fn as_seen_at(&self, seen: i64) -> Self {
        let unseen = Unseen {
            after: seen,
            before: AtomicI64::new(i64::MAX),
        };
        Self {
            unseen: Some(Arc::new(unseen)),
            ..self.clone()
        }
    }
}
