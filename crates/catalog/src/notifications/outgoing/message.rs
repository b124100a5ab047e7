//! A notice or a test, as every channel needs it.

use jiff::Timestamp;

use crate::links;
use crate::notifications::{NoticeKind, Notification};
use crate::words::one_line;

const LONGEST_TITLE: usize = 250;

pub(crate) struct Message {
    pub(crate) event: String,
    /// `None` for a test.
    pub(super) kind: Option<NoticeKind>,
    pub(crate) audience: String,
    pub(super) contract: Option<String>,
    pub(super) proposal: Option<i64>,
    pub(super) request: Option<i64>,
    /// One line.
    pub(super) title: String,
    pub(super) body: String,
    /// A page to read. Opening it changes nothing, since mail scanners follow links.
    pub(super) url: String,
    pub(super) public_url: String,
    pub(super) created_at: Timestamp,
}

impl Message {
    pub(crate) fn of(notice: Notification, event: &str, public_url: &str) -> Self {
        Self {
            event: event.to_owned(),
            kind: Some(notice.kind),
            url: format!("{public_url}{}", notice.link()),
            public_url: public_url.to_owned(),
            audience: notice.audience,
            contract: Some(notice.contract).filter(|id| !id.is_empty()),
            proposal: notice.proposal,
            request: notice.request,
            title: one_line(&notice.title, LONGEST_TITLE),
            body: notice.body,
            created_at: notice.created_at,
        }
    }

    pub(crate) fn test(
        event: String,
        team: &str,
        by: &str,
        public_url: &str,
        now: Timestamp,
    ) -> Self {
        Self {
            event,
            kind: None,
            audience: team.to_owned(),
            contract: None,
            proposal: None,
            request: None,
            title: "A test from Countersign".to_owned(),
            body: format!("This channel of {team} works. The test was sent by {by}."),
            url: format!("{public_url}{}", links::team_notifications(team)),
            public_url: public_url.to_owned(),
            created_at: now,
        }
    }

    pub(super) fn link_text(&self) -> &'static str {
        match (self.kind, self.request, self.proposal) {
            (None, ..) => "Open the team's channels",
            (Some(NoticeKind::AccessChanged), ..) => "Open the team",
            (Some(NoticeKind::SecretsSuspected), ..) => "Open the suspected secrets",
            (Some(NoticeKind::TermChanged), ..) => "Open the term",
            (_, Some(_), _) => "Open the request",
            (Some(NoticeKind::AnswerNeeded | NoticeKind::Reminder), _, Some(_)) => {
                "Read and answer"
            }
            (_, _, Some(_)) => "Open the proposal",
            (Some(NoticeKind::PiiReviewNeeded | NoticeKind::AccessReviewNeeded), ..) => {
                "Open the reviews"
            }
            (_, _, None) => "Open the contract",
        }
    }
}
