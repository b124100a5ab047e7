//! The wording with which a notice or a test goes out.

use delivery::Message;
use jiff::Timestamp;

use super::{ChannelKind, Notification};
use crate::base::links;
use crate::base::outbox::{ADMINS, NoticeKind};
use crate::base::words::one_line;

const MAX_TITLE: usize = 250;

pub(super) fn of_notice(notice: Notification, event: &str, public_url: &str) -> Message {
    Message {
        event: event.to_owned(),
        kind: format!("notice.{}", notice.kind.as_str()),
        url: format!("{public_url}{}", notice.link()),
        link_text: link_text(&notice),
        audience: notice.audience,
        contract: Some(notice.contract).filter(|id| !id.is_empty()),
        proposal: notice.proposal,
        change_set: notice.change_set,
        request: notice.request,
        title: one_line(&notice.title, MAX_TITLE),
        body: notice.body,
        created_at: notice.created_at,
    }
}

pub(super) fn test(
    event: String,
    team: &str,
    by: &str,
    public_url: &str,
    now: Timestamp,
) -> Message {
    Message {
        event,
        kind: "channel.test".to_owned(),
        audience: team.to_owned(),
        contract: None,
        proposal: None,
        change_set: None,
        request: None,
        title: "A test from Countersign".to_owned(),
        body: format!("This channel of {team} works. The test was sent by {by}."),
        url: format!("{public_url}{}", links::team_notifications(team)),
        link_text: "Open the team's channels",
        created_at: now,
    }
}

fn link_text(notice: &Notification) -> &'static str {
    match (notice.kind, notice.request, notice.proposal) {
        (NoticeKind::AccessChanged, ..) => "Open the team",
        (NoticeKind::ReadersFound, ..) => "Review the readers",
        (NoticeKind::Subscribed, ..) if notice.contract.is_empty() => "Open the team",
        (NoticeKind::SecretsSuspected, ..) => "Open the suspected secrets",
        (NoticeKind::ProductHandedOver, ..) => "Open the data products",
        (NoticeKind::MonitorStopped, ..) => "Open the monitors",
        (NoticeKind::TermChanged, ..) => "Open the term",
        (_, Some(_), _) => "Open the request",
        (NoticeKind::AnswerNeeded | NoticeKind::Reminder, _, Some(_)) => "Read and answer",
        _ if notice.change_set.is_some() => "Open the change set",
        (_, _, Some(_)) => "Open the proposal",
        (NoticeKind::PiiReviewNeeded | NoticeKind::AccessReviewNeeded, ..) => "Open the reviews",
        (_, _, None) => "Open the contract",
    }
}

/// Why somebody gets a mail that is for `team`.
pub(super) fn mail_reason(team: &str, kind: ChannelKind, public_url: &str) -> String {
    if team == ADMINS {
        "You get this as an admin of Countersign.".to_owned()
    } else if kind == ChannelKind::Backup {
        format!("You get this as the backup contact of {team} in Countersign.")
    } else {
        let page = links::team_notifications(team);
        format!(
            "Countersign sent this for {team}. Choose where its notices go:\n{public_url}{page}"
        )
    }
}
