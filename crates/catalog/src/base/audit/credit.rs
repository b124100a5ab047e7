//! Which team an event is credited to. What only an admin may do is that person's own act.

use super::EventKind::{self, *};
use super::Scope;
use crate::base::access::{Action, Actor};
use crate::base::db::Tx;
use crate::base::error::Result;

pub(super) async fn team(tx: &mut Tx, kind: EventKind, scope: &Scope) -> Result<Option<String>> {
    let own = scope.team.as_deref().filter(|own| tx.actor.is_member(own));
    let own = own.or(tx.actor.team()).map(str::to_owned);
    if own.is_none() || !tx.actor.admin {
        return Ok(own);
    }
    let concerned: Option<String> = match (&scope.team, &scope.contract) {
        (None, Some(id)) => {
            let owner = sql!("SELECT owner FROM contracts WHERE id = $1", id);
            owner.optional(tx).await?
        }
        (team, _) => team.clone(),
    };
    let member = Actor {
        admin: false,
        ..tx.actor.clone()
    };
    Ok(own.filter(|_| may_cause(&member, kind, concerned.as_deref().unwrap_or_default())))
}

/// Whether somebody who is no admin may do this to `team`, or to what it owns.
fn may_cause(member: &Actor, kind: EventKind, team: &str) -> bool {
    match kind {
        NoticesDiscarded
        | MonteCarloChanged
        | NoticesReleased
        | DestinationAdded
        | DestinationChanged
        | DestinationRemoved
        | DestinationResent
        | PersonChanged
        | PersonCreated
        | PersonDeactivated
        | PersonDemoted
        | PersonInvitationRevoked
        | PersonInvited
        | PersonPromoted
        | PersonReactivated
        | PersonUnlinked
        | PiiTermsChanged
        | PoliciesChanged
        | ProductHandedOver
        | ProposalReleasedInEmergency
        | ProposalWaived
        | RegistryConfigured
        | SubjectHandedOver
        | TeamChanged
        | TeamCreated
        | TeamDeleted => false,
        CalendarRemoved
        | CalendarReset
        | ChannelAdded
        | ChannelChanged
        | ChannelRemoved
        | ChannelTested
        | ContractPurged
        | HealthSettingsChanged
        | OwnershipKept
        | OwnershipOffered
        | RequestClosed
        | SubjectPurged
        | SubscriptionChanged
        | SubscriptionConfirmed
        | SubscriptionEnded
        | SubscriptionStarted
        | SuspectAllowed
        | SuspectErased
        | SuspectRestored
        | TeamJoined
        | TeamLeft
        | TokenCreated
        | TokenRevoked => member.may(Action::ManageTeam(team)),
        CheckRetired | IncidentMerged | IncidentResolved | IncidentRevised | ProductRemoved
        | ProposalReleased | ProposalWithdrawn | ResultsRetired | TermChanged | TermDefined
        | TermDeleted => member.may(Action::CloseProposal(team)),
        AccessDecided | PiiDecided => member.teams.iter().any(|own| own.governance),
        _ => true,
    }
}
