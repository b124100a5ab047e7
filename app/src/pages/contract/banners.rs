//! What a visitor must know about a contract's version, status and proposals, on every tab.

use catalog::access::Action;
use catalog::contracts::VersionState;
use catalog::{links, words};
use contract::Level;
use leptos::prelude::*;

use super::ContractPage;
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::pages::proposals::open_address;
use crate::parts::form::action_button;
use crate::parts::layout::link;
use crate::parts::text::ticks;
use crate::parts::time::deadline;

pub(super) fn all(frame: &Frame, data: &ContractPage) -> Vec<Html> {
    let ContractPage {
        summary, version, ..
    } = data;
    let banner = |class: &'static str, lead: String, rest: Html| {
        view! { <p class=format!("banner {class}")><span><b>{lead}</b>" "{rest}</span></p> }
            .into_html()
    };
    let mut banners = Vec::new();
    if !data.is_current() {
        let supported = version
            .sunset_at
            .filter(|_| version.state == VersionState::Deprecated);
        let rest = view! {
            {supported.map(|at| view! { "It is supported until " {deadline(frame, at)} ". " })}
            {link(data.address(), format!("See the current version, {}", summary.version))}
        };
        banners.push(banner(
            "warn",
            format!("This is an old version, {}.", version.version),
            rest.into_html(),
        ));
    }
    if let Some(reason) = &version.emergency_reason {
        banners.push(banner(
            "bad",
            "This version was released in an emergency.".to_owned(),
            ticks(reason),
        ));
    }
    match summary.status.as_str() {
        "draft" => banners.push(banner(
            "plain",
            "This is a draft.".to_owned(),
            "It promises nothing yet, and can change without notice.".into_html(),
        )),
        "retired" => banners.push(banner(
            "plain",
            "This contract is retired.".to_owned(),
            "Do not build on it.".into_html(),
        )),
        _ => {}
    }
    for open in &data.proposals {
        let proposal = &open.proposal;
        let breaking = proposal
            .changes
            .iter()
            .filter(|change| change.level == Level::Breaking)
            .count();
        let verb = if proposal.notice_ends_at > frame.now {
            "ends"
        } else {
            "ended"
        };
        let notice = proposal.runs_notice().then(|| view! {
            {format!("with {}. The notice {verb} on ", words::count(breaking, "breaking change"))}
            {deadline(frame, proposal.notice_ends_at)}
            {format!("; {} of {} answered. ", open.answered, words::count(open.asked, "team"))}
        });
        let rest = view! {
            {notice.map_or("with a change to personal data, which needs the consent of governance. ".into_html(), IntoHtml::into_html)}
            {link(links::proposal(proposal.number), "See the proposal")}
        };
        banners.push(banner(
            "warn",
            format!("{} is proposed", proposal.version),
            rest.into_html(),
        ));
    }
    if data.has_more_proposals {
        let all = link(open_address("contract", &summary.id), "See all proposals");
        banners.push(banner(
            "warn",
            "More proposals are open.".to_owned(),
            all.into_html(),
        ));
    }
    if let Some(team) = summary
        .offered_to
        .as_ref()
        .filter(|team| frame.actor.may(Action::SpeakFor(team)))
    {
        banners.push(
            view! {
                <div class="banner warn">
                    <span><b>{format!("{} offers {team} the ownership.", summary.owner)}</b></span>
                    <div class="actions">
                        {action_button(format!("{}/ownership/accept", data.address()), "", "Accept")}
                        {action_button(format!("{}/ownership/cancel", data.address()), "", "Decline")}
                    </div>
                </div>
            }
            .into_html(),
        );
    }
    banners
}
