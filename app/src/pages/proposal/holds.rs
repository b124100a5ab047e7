//! The changes of a proposal that need the consent of governance.

use api::{BlockerReason, ReviewState};
use catalog::personal_data::Hold;
use catalog::{links, words};
use leptos::prelude::*;

use super::ProposalPage;
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::pages::governance::wording::{review_address, state_chip};
use crate::parts::layout::{card, link, row, rows};
use crate::parts::text::{markdown, ticks};

const MAX_HOLDS: usize = 50;

/// Whether governance, and nothing else, keeps it from shipping.
pub(super) fn only_blocker(data: &ProposalPage) -> bool {
    let blockers = &data.view.blockers;
    !blockers.is_empty()
        && blockers
            .iter()
            .all(|blocker| blocker.reason == BlockerReason::PiiReview)
}

pub(super) fn list(frame: &Frame, data: &ProposalPage) -> Option<Html> {
    let (holds, contract) = (&data.view.holds, &data.view.proposal.contract);
    let is_inside = frame.actor.is_signed_in();
    let line = |hold: &Hold| {
        let comment = hold
            .comment
            .as_deref()
            .filter(|_| is_inside || hold.state == ReviewState::Rejected);
        let main = view! {
            <p>{ticks(&hold.message)}</p>
            {comment.map(|comment| view! { <blockquote>{markdown(comment)}</blockquote> })}
        };
        let review = hold
            .review
            .filter(|_| is_inside)
            .map(|id| link(review_address(contract, id), "See the review"));
        row(
            main.into_html(),
            (state_chip(hold.state), review).into_html(),
        )
    };
    let rest = (holds.len() > MAX_HOLDS).then(|| {
        let text = format!(
            "And {}",
            words::count(holds.len() - MAX_HOLDS, "more change")
        );
        view! { <p class="small">{link(links::reviews(contract), text)}</p> }
    });
    let content = (rows(holds.iter().take(MAX_HOLDS).map(line), ""), rest).into_html();
    (!holds.is_empty()).then(|| card("Personal data", content))
}
