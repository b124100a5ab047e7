//! One proposal. A consumer sees what changes for them and by when; the producer sees who is missing.

mod actions;
mod guesses;
mod holds;
pub(super) mod readers;
mod standing;

use api::{Consumer, Page, ProposalState};
use catalog::audit::Event;
use catalog::notifications::Unreached;
use catalog::proposals::ProposalView;
use catalog::{links, words};
use leptos::prelude::*;

pub(super) use actions::{answer_inputs, read_by};
pub(super) use standing::answer_chip;

use super::change_set::pull_request_link;
use crate::html::{Html, IntoHtml};
use crate::parts::layout::{Tone, card, chip, empty, link, more, rows};
use crate::parts::live::live;
use crate::parts::text::{isolated, markdown};
use crate::parts::time::day;
use crate::parts::{changes, timeline};
use crate::{Frame, Section};

pub struct ProposalPage {
    pub view: ProposalView,
    pub events: Page<Event>,
    pub unreached: Vec<Unreached>,
    /// The old and the new text, when the visitor asks for the text diff.
    pub sources: Option<(Vec<u8>, Vec<u8>)>,
}

impl ProposalPage {
    fn address(&self) -> String {
        links::proposal(self.view.proposal.number)
    }

    fn is_open(&self) -> bool {
        self.view.proposal.state == ProposalState::Open
    }

    /// When it ships by itself, if it is clear by then.
    fn planned_release(&self) -> Option<jiff::Timestamp> {
        let proposal = &self.view.proposal;
        proposal.release_at.filter(|_| !proposal.release_missed)
    }

    fn affected(&self) -> impl Iterator<Item = &Consumer> {
        self.view
            .consumers
            .iter()
            .filter(|consumer| consumer.affected)
    }
}

pub(crate) fn state_chip(state: ProposalState) -> Html {
    match state {
        ProposalState::Open => chip(Tone::Warn, "Open"),
        ProposalState::Released => chip(Tone::Ok, "✓ Released"),
        ProposalState::Withdrawn => chip(Tone::Plain, "Withdrawn"),
        ProposalState::Expired => chip(Tone::Plain, "Expired"),
        ProposalState::Undone => chip(Tone::Bad, "Undone"),
    }
}

pub fn page(frame: &Frame, data: &ProposalPage) -> String {
    let ProposalView {
        proposal,
        title,
        owner,
        ..
    } = &data.view;
    let name = format!(
        "{} {} → {}",
        isolated(title),
        proposal.base_version,
        proposal.version
    );
    frame.page(Section::Proposals, &name, || {
        let branch = proposal.git_ref.as_ref().map(|branch| format!(" from the branch {branch}")).unwrap_or_default();
        let reason = proposal.reason.as_ref().map(|reason| format!(" “{reason}”")).unwrap_or_default();
        let moved = if *owner == proposal.proposed_by { String::new() } else { format!(" The contract now belongs to {owner}.") };
        let lead = format!("Proposed by {} on {}{branch}.{reason}{moved}", proposal.proposed_by, day(frame, proposal.opened_at));
        let own = data.affected().filter(|consumer| frame.actor.is_member(&consumer.team));
        let events = data.events.items.iter().map(|event| timeline::event(frame, event, None));
        let unasked = readers::Unasked {
            contract: &proposal.contract,
            title: None,
            unclaimed: &data.view.unclaimed,
            occasional: &data.view.occasional,
            dismissed: &data.view.dismissed,
            owner: &data.view.owner,
        };
        let live = data.is_open().then(|| live(frame, Some(&proposal.contract)));
        view! {
            <div class="heading" id="title" data-live="">
                <div>
                    <p class="small muted crumbs">
                        {link(links::contract(&proposal.contract), title)}
                        {format!(" / Proposal {}", proposal.number)}
                    </p>
                    <div class="line"><h1>{name.clone()}</h1>{headline_chip(frame, data)}</div>
                    <p class="muted">{lead}{pull_request_link(proposal.pull_request.as_ref())}</p>
                </div>
            </div>
            <div class="columns">
                <div class="stack">
                    {change_set_banner(data)}
                    {own.map(|consumer| actions::answer_card(frame, data, consumer)).collect_view()}
                    <div class="stack" id="substance" data-live="">
                        {actions::producer_card(frame, data)}
                        {guesses::list(frame, data)}
                        {holds::list(frame, data)}
                        {migration(data)}
                        {readers::unasked_card(frame, &[unasked], data.is_open())}
                        {all_changes(data)}
                    </div>
                    <div id="overruling" data-live="">{actions::admin_card(frame, data)}</div>
                    <section class="card">
                        <h2>"Activity"</h2>
                        <div id="activity" data-live="">
                            {rows(events, "")}
                            {more(&data.address(), data.events.next.as_ref())}
                        </div>
                        {timeline::comment_form(frame, format!("{}/comments", data.address()))}
                    </section>
                </div>
                <aside class="stack" id="standing" data-live="">{standing::cards(frame, data)}</aside>
            </div>
            {live}
        }
        .into_html()
    })
}

fn change_set_banner(data: &ProposalPage) -> Option<Html> {
    let change_set = data.view.proposal.change_set;
    let href = links::change_set(change_set.filter(|_| data.view.has_siblings)?);
    let text = match data.is_open() {
        true => "Its branch has other proposals too. A team can answer them all at once.",
        false => "Its branch had other proposals too.",
    };
    Some(view! { <p class="banner plain"><span>{text}</span><a class="button" href=href>"Open the change set"</a></p> }.into_html())
}

fn headline_chip(frame: &Frame, data: &ProposalPage) -> Html {
    if !data.is_open() {
        state_chip(data.view.proposal.state)
    } else if data
        .affected()
        .any(|consumer| consumer.is_silent() && frame.actor.is_member(&consumer.team))
    {
        chip(Tone::Warn, "Waiting for your team")
    } else if data.view.blockers.is_empty() && data.planned_release().is_some() {
        chip(Tone::Ok, "✓ Scheduled")
    } else if data.view.blockers.is_empty() {
        chip(Tone::Ok, "✓ Ready to release")
    } else if data.affected().any(Consumer::objects) {
        chip(Tone::Bad, "✕ Objection")
    } else if holds::only_blocker(data) {
        chip(Tone::Warn, "Held by governance")
    } else {
        chip(Tone::Warn, "Open")
    }
}

fn migration(data: &ProposalPage) -> Option<Html> {
    let ProposalView {
        proposal,
        migration_window_seconds,
        ..
    } = &data.view;
    let window = contract::quantity::format_duration(std::time::Duration::from_secs(
        *migration_window_seconds,
    ));
    let supported = format!(
        "{} stays supported for {window} after the release.",
        proposal.base_version
    );
    // Only a breaking release leaves the old version a migration window.
    let breaks = (proposal.changes.iter()).any(|change| change.level == contract::Level::Breaking);
    let has_window = breaks
        && matches!(
            proposal.state,
            ProposalState::Open | ProposalState::Released
        );
    let supported = has_window.then(|| view! { <p class="small muted">{supported}</p> });
    let content = (markdown(proposal.notes.as_ref()?), supported);
    Some(card("How to migrate", content.into_html()))
}

fn all_changes(data: &ProposalPage) -> Html {
    let proposal = &data.view.proposal;
    let remark = |index: usize| {
        let teams = data
            .affected()
            .filter(|consumer| consumer.changes.binary_search(&index).is_ok());
        match words::list(teams.map(|consumer| &consumer.team)) {
            teams if teams.is_empty() => teams,
            teams => format!("affects {teams}"),
        }
    };
    let (content, other_view) = match &data.sources {
        Some((old, new)) => (
            changes::text_diff(old, new),
            link(data.address(), "Show field by field"),
        ),
        None => {
            let list = match proposal.changes.as_slice() {
                [] => empty("It changes no promise of the current version."),
                all => changes::list(
                    all.iter()
                        .enumerate()
                        .map(|(index, change)| (change, remark(index))),
                ),
            };
            (
                list,
                link(format!("{}?diff=text", data.address()), "Show as text diff"),
            )
        }
    };
    view! {
        <section class="card">
            <div class="line"><h2>"All changes"</h2><span class="end small">{other_view}</span></div>
            {content}
        </section>
    }
    .into_html()
}
