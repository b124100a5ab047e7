//! What an event can say was done. The log keeps these names, so none is ever changed.

use crate::base::{Error, Result};

macro_rules! kinds {
    ($($kind:ident $name:literal)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum EventKind {
            $($kind,)*
        }

        impl EventKind {
            const NAMES: &[&str] = &[$($name,)*];

            pub(crate) const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }
        }
    };
}

impl EventKind {
    /// Refuses a filter that no kind could fit.
    pub(super) fn require_part(typed: &str) -> Result<()> {
        let part = typed.trim().to_lowercase();
        if Self::NAMES.iter().any(|name| name.contains(&part)) {
            return Ok(());
        }
        let mut topics =
            Vec::from_iter(Self::NAMES.iter().filter_map(|name| name.split('.').next()));
        topics.dedup();
        let message = format!(
            "No kind of event has `{}` in it. Each begins with one of: {}.",
            typed.trim(),
            topics.join(", ")
        );
        Err(Error::invalid("kind", message))
    }

    /// For `kind IN (…)`.
    pub(crate) fn sql_list(kinds: &[Self]) -> String {
        let quoted = kinds.iter().map(|kind| format!("'{}'", kind.as_str()));
        Vec::from_iter(quoted).join(", ")
    }
}

kinds! {
    AccessChanged "access.changed"
    AccessDecided "access.decided"
    CalendarRemoved "calendar.removed"
    CalendarReset "calendar.reset"
    ChannelAdded "channel.added"
    ChannelChanged "channel.changed"
    ChannelRemoved "channel.removed"
    ChannelTested "channel.tested"
    CheckRetired "check.retired"
    ContractPublished "contract.published"
    ContractPurged "contract.purged"
    ContractUndone "contract.undone"
    DestinationAdded "destination.added"
    DestinationChanged "destination.changed"
    DestinationRemoved "destination.removed"
    DestinationResent "destination.resent"
    HealthChanged "health.changed"
    HealthSettingsChanged "health.settings_changed"
    IncidentCauseEnded "incident.cause_ended"
    IncidentCauseReturned "incident.cause_returned"
    IncidentCommented "incident.commented"
    IncidentMerged "incident.merged"
    IncidentOpened "incident.opened"
    IncidentRecorded "incident.recorded"
    IncidentResolved "incident.resolved"
    IncidentRevised "incident.revised"
    IncidentWidened "incident.widened"
    LineageDropped "lineage.dropped"
    LineageObserved "lineage.observed"
    MonitorStopped "monitor.stopped"
    MonteCarloChanged "monte_carlo.changed"
    NoticesDiscarded "notices.discarded"
    NoticesReleased "notices.released"
    OwnershipAccepted "ownership.accepted"
    OwnershipKept "ownership.kept"
    OwnershipOffered "ownership.offered"
    PersonChanged "person.changed"
    PersonCreated "person.created"
    PersonDeactivated "person.deactivated"
    PersonDemoted "person.demoted"
    PersonInvitationRevoked "person.invitation_revoked"
    PersonInvited "person.invited"
    PersonLinked "person.linked"
    PersonPasswordSet "person.password_set"
    PersonPromoted "person.promoted"
    PersonReactivated "person.reactivated"
    PersonShutOut "person.shut_out"
    PersonSignedIn "person.signed_in"
    PersonUnlinked "person.unlinked"
    PiiChanged "pii.changed"
    PiiDecided "pii.decided"
    PiiReminded "pii.reminded"
    PiiTermsChanged "pii.terms_changed"
    PoliciesChanged "policies.changed"
    ProductHandedOver "product.handed_over"
    ProductPublished "product.published"
    ProductRemoved "product.removed"
    ProposalAnswered "proposal.answered"
    ProposalAsked "proposal.asked"
    ProposalCommented "proposal.commented"
    ProposalExpired "proposal.expired"
    ProposalNoticeEnded "proposal.notice_ended"
    ProposalObjectionLapsed "proposal.objection_lapsed"
    ProposalOpened "proposal.opened"
    ProposalReleaseMissed "proposal.release_missed"
    ProposalReleased "proposal.released"
    ProposalReleasedInEmergency "proposal.released_in_emergency"
    ProposalReminded "proposal.reminded"
    ProposalRevised "proposal.revised"
    ProposalWaived "proposal.waived"
    ProposalWithdrawn "proposal.withdrawn"
    ReaderDecided "reader.decided"
    ReadersChanged "readers.changed"
    RegistryConfigured "registry.configured"
    RequestClosed "request.closed"
    RequestCommented "request.commented"
    RequestHandedOver "request.handed_over"
    RequestOpened "request.opened"
    RequestReopened "request.reopened"
    ResultsRetired "results.retired"
    RunReported "run.reported"
    SchemaDeleted "schema.deleted"
    SchemaRegistered "schema.registered"
    SecretsRedacted "secrets.redacted"
    SubjectBound "subject.bound"
    SubjectConfigured "subject.configured"
    SubjectDeleted "subject.deleted"
    SubjectHandedOver "subject.handed_over"
    SubjectNoneEnded "subject.none_ended"
    SubjectPurged "subject.purged"
    SubjectUnbound "subject.unbound"
    SubscriptionChanged "subscription.changed"
    SubscriptionConfirmed "subscription.confirmed"
    SubscriptionEnded "subscription.ended"
    SubscriptionStarted "subscription.started"
    SuspectAllowed "suspect.allowed"
    SuspectErased "suspect.erased"
    SuspectRestored "suspect.restored"
    TeamChanged "team.changed"
    TeamCreated "team.created"
    TeamDeleted "team.deleted"
    TeamJoined "team.joined"
    TeamLeft "team.left"
    TermChanged "term.changed"
    TermDefined "term.defined"
    TermDeleted "term.deleted"
    TokenCreated "token.created"
    TokenRevoked "token.revoked"
    VersionRetired "version.retired"
}
