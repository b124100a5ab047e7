//! Which events are rivals of which. A write from a page is refused if its maker has not seen one.

use store::Query;

use super::EventKind::{self, *};
use super::{Scope, Subject};
use crate::base::db::{MAX_RIVALS_SHOWN, Tx};

/// Where the rivals of an event lie.
#[derive(Clone, Copy)]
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

type Kinds = &'static [EventKind];

/// No condition on the kind.
const ANY: Kinds = &[];
const NEW_VERSION: Kinds = &[
    ContractPublished,
    ContractUndone,
    ProposalReleased,
    ProposalReleasedInEmergency,
];
const ANSWERS: Kinds = &[ProposalAnswered, ProposalWaived];
const REVISION: Kinds = &[ProposalRevised];

/// What would make the maker of an event of this kind think again. Colleagues who only do their
/// own part, such as two teams that answer one proposal, must not stop each other.
fn rivals(kind: EventKind) -> &'static [(Within, Kinds)] {
    use Within::*;
    match kind {
        ProposalAnswered => &[(ProposalAndTeam, ANSWERS)],
        ProposalWaived => &[(ProposalAndTeam, ANSWERS), (Proposal, REVISION)],
        ProposalReleased | ProposalRevised => &[(Proposal, REVISION)],
        ProposalWithdrawn => &[(Proposal, REVISION), (Proposal, ANSWERS)],
        ProposalReleasedInEmergency => &[
            (Proposal, &[ProposalRevised, ProposalAsked]),
            (Proposal, ANSWERS),
        ],
        ProposalCommented => &[(
            Proposal,
            &[
                ProposalRevised,
                ProposalReleased,
                ProposalReleasedInEmergency,
                ProposalWithdrawn,
            ],
        )],
        RequestOpened => &[(ContractAndTeam, &[RequestOpened])],
        RequestCommented => &[(Request, &[RequestClosed])],
        RequestClosed => &[(Request, ANY)],
        SubscriptionStarted | SubscriptionChanged => &[(Subject, ANY), (Contract, NEW_VERSION)],
        SubscriptionEnded => &[(Subject, ANY), (ContractAndTeam, ANSWERS)],
        ContractUndone => &[(Contract, NEW_VERSION)],
        ContractPurged => &[(Contract, &[ContractPurged])],
        SubjectPurged => &[(Subject, &[SubjectPurged])],
        SuspectAllowed => &[(Contract, &[ContractPurged, SuspectErased])],
        // A value that a colleague has decided on is refused anyway.
        SuspectRestored | SuspectErased => &[],
        OwnershipOffered | OwnershipAccepted | OwnershipKept => &[(
            Contract,
            &[OwnershipAccepted, OwnershipKept, OwnershipOffered],
        )],
        CheckRetired | ResultsRetired => &[(Contract, &[HealthChanged])],
        HealthSettingsChanged => &[(Contract, &[HealthSettingsChanged])],
        IncidentOpened | IncidentRecorded => &[(Contract, &[IncidentOpened, IncidentRecorded])],
        IncidentCommented => &[(Subject, &[IncidentResolved, IncidentMerged])],
        IncidentRevised | IncidentResolved | IncidentMerged => &[(
            Subject,
            &[
                IncidentRevised,
                IncidentResolved,
                IncidentMerged,
                IncidentWidened,
            ],
        )],
        TeamChanged => &[(Team, &[TeamChanged])],
        TeamDeleted => &[(
            Team,
            &[
                TeamChanged,
                TeamCreated,
                TeamDeleted,
                TeamJoined,
                TeamLeft,
                TokenCreated,
                TokenRevoked,
                ChannelAdded,
                ChannelRemoved,
                ChannelTested,
            ],
        )],
        ChannelAdded => &[(Team, &[ChannelAdded])],
        CalendarReset | CalendarRemoved => &[(Team, &[CalendarRemoved, CalendarReset])],
        MonteCarloChanged => &[(Everything, &[MonteCarloChanged])],
        DestinationAdded => &[(Everything, &[DestinationAdded])],
        PoliciesChanged => &[(Everything, &[PoliciesChanged])],
        PiiTermsChanged => &[(Everything, &[PiiTermsChanged])],
        RegistryConfigured => &[(Everything, &[RegistryConfigured])],
        SubjectConfigured | SubjectHandedOver => &[(
            Subject,
            &[
                SubjectBound,
                SubjectConfigured,
                SubjectDeleted,
                SubjectHandedOver,
                SubjectNoneEnded,
                SubjectUnbound,
            ],
        )],
        // The present password or the one-time link is all that it rests on.
        PersonPasswordSet => &[],
        // They only follow from a publish or a subscription, which a review must not stop.
        PiiChanged | AccessChanged => &[],
        _ => &[(Subject, ANY)],
    }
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

/// The events of these kinds within `scope`, between two numbers.
fn search(scope: &Scope, kinds: Kinds, (after, before): (i64, i64)) -> Query {
    let kinds = match kinds {
        ANY => String::new(),
        kinds => format!("AND kind IN ({})", EventKind::sql_list(kinds)),
    };
    sql!(
        format!(
            "SELECT * FROM events WHERE number > $1 AND number < $2 {kinds} [filters]
             ORDER BY number DESC LIMIT {MAX_RIVALS_SHOWN}"
        ),
        after,
        before
    )
    .filter("about = ?", scope.subject.as_ref())
    .filter("about_team = ?", scope.team.as_ref())
    .filter("contract = ?", scope.contract.as_ref())
    .filter("proposal = ?", scope.proposal)
    .filter("request = ?", scope.request)
}

/// Notes that the write makes the event `number`.
pub(super) fn watch_event(tx: &mut Tx, number: i64, kind: EventKind, own: &Scope) {
    tx.note_own_event(number);
    watch(tx, kind, own);
}

/// For the second subject of an event, or for a write that finds its work done and records none.
pub(crate) fn watch_subject(tx: &mut Tx, kind: EventKind, subject: Subject<'_>) {
    let own = Scope {
        subject: Some(subject.key()),
        ..Scope::default()
    };
    watch(tx, kind, &own);
}

fn watch(tx: &mut Tx, kind: EventKind, own: &Scope) {
    let Some(unseen) = tx.unseen_between() else {
        return;
    };
    for &(within, kinds) in rivals(kind) {
        if let Some(scope) = within.narrow(own) {
            tx.refuse_if_found(search(&scope, kinds, unseen));
        }
    }
}
