//! The proposals of one branch. A consumer answers them all at once; the producer sees who is missing.

mod answer;
mod standing;

use api::{Answer, ChangeSet, ProposalView};
use catalog::access::Action;
use catalog::{links, words};
use leptos::prelude::*;

use super::proposal::readers::{Unasked, unasked_card};
use super::proposal::state_chip;
use crate::html::{Html, IntoHtml};
use crate::parts::changes;
use crate::parts::form::{action_button, confirmed_button};
use crate::parts::layout::{Tone, card, chip, link, row, rows};
use crate::parts::live::live;
use crate::parts::text::{isolated, markdown, outside_link, ticks};
use crate::parts::time::day;
use crate::{Frame, Section};

pub fn page(frame: &Frame, set: &ChangeSet) -> String {
    frame.page(Section::Proposals, &set.git_ref, || {
        let own = set.teams.iter().filter(|asked| frame.actor.is_member(&asked.team));
        let is_open = set.open().next().is_some();
        let unasked = Vec::from_iter(set.open().map(|view| Unasked {
            contract: &view.proposal.contract,
            title: Some(&view.title),
            unclaimed: &view.unclaimed,
            occasional: &view.occasional,
            dismissed: &view.dismissed,
            owner: &view.owner,
        }));
        view! {
            <div class="heading" id="title" data-live="">
                <div>
                    <p class="small muted crumbs">{link("/proposals", "Proposals")}{format!(" / Change set {}", set.number)}</p>
                    <div class="line"><h1>{isolated(&set.git_ref)}</h1>{headline_chip(frame, set)}</div>
                    <p class="muted">{lead(frame, set)}{pull_request_link(set.pull_request.as_ref())}</p>
                </div>
            </div>
            <div class="columns">
                <div class="stack">
                    {own.map(|asked| answer::card(frame, set, asked)).collect_view()}
                    <div class="stack" id="substance" data-live="">
                        {producer_card(frame, set)}
                        {migration(set)}
                        {unasked_card(frame, &unasked, is_open)}
                        {card("All proposals", rows(set.proposals.iter().map(proposal_row), ""))}
                    </div>
                </div>
                <aside class="stack" id="standing" data-live="">{is_open.then(|| standing::cards(frame, set))}</aside>
            </div>
            {is_open.then(|| live(frame, None))}
        }
        .into_html()
    })
}

pub(crate) fn pull_request_link(address: Option<&String>) -> Option<Html> {
    Some((" ", outside_link(address?, "Open the pull request")).into_html())
}

fn lead(frame: &Frame, set: &ChangeSet) -> String {
    let proposals = || set.proposals.iter().map(|view| &view.proposal);
    let opened_at = proposals().map(|own| own.opened_at).min();
    let reasons = distinct(set, |view| view.proposal.reason.as_ref());
    let reasons = reasons.iter().map(|(reason, _)| format!(" “{reason}”"));
    format!(
        "{} from this branch of {}, first proposed on {}.{}",
        words::count(set.proposals.len(), "proposal"),
        set.owner,
        day(frame, opened_at.unwrap_or(frame.now)),
        String::from_iter(reasons)
    )
}

/// Each text once, with the titles of the contracts that it is given for. While some proposals are
/// open, only theirs count.
fn distinct<'a>(
    set: &'a ChangeSet,
    text: impl Fn(&'a ProposalView) -> Option<&'a String>,
) -> Vec<(&'a String, Vec<&'a String>)> {
    let mut views = Vec::from_iter(set.open());
    if views.is_empty() {
        views.extend(&set.proposals);
    }
    let mut texts: Vec<(&String, Vec<&String>)> = Vec::new();
    for (own, title) in views
        .iter()
        .filter_map(|view| Some((text(view)?, &view.title)))
    {
        match texts.iter_mut().find(|(other, _)| *other == own) {
            Some((_, titles)) => titles.push(title),
            None => texts.push((own, vec![title])),
        }
    }
    texts
}

fn headline_chip(frame: &Frame, set: &ChangeSet) -> Html {
    let mut teams = set.teams.iter();
    if set.open().next().is_none() {
        let mut states = set.proposals.iter().map(|view| view.proposal.state.known());
        let first = states.next().flatten();
        match first.filter(|_| states.all(|state| state == first)) {
            Some(state) => state_chip(state),
            None => chip(Tone::Plain, "Closed"),
        }
    } else if (teams.clone())
        .any(|own| !own.unanswered.is_empty() && frame.actor.is_member(&own.team))
    {
        chip(Tone::Warn, "Waiting for your team")
    } else if set.may_ship {
        chip(Tone::Ok, "✓ Ready to release")
    } else if teams.any(|own| own.answer == Some(Answer::Object)) {
        chip(Tone::Bad, "✕ Objection")
    } else {
        chip(Tone::Warn, "Open")
    }
}

fn producer_card(frame: &Frame, set: &ChangeSet) -> Option<Html> {
    let open = set.open().count();
    if open == 0 || !frame.actor.may(Action::CloseProposal(&set.owner)) {
        return None;
    }
    let held = set.open().filter(|view| !view.blockers.is_empty()).count();
    let title = match held {
        0 => "It may ship now".to_owned(),
        _ => format!(
            "{} of {} may ship",
            open - held,
            words::count(open, "proposal")
        ),
    };
    // The address binds each button to the proposals that stand on this page.
    let action = |verb: &str| {
        format!(
            "{}/{verb}?seen={}",
            links::change_set(set.number),
            set.fingerprint
        )
    };
    let content = view! {
        <p class="muted">"“Release all” releases every open proposal, or none if one has a blocker."</p>
        <div class="actions">
            {action_button(action("release"), if set.may_ship { "primary" } else { "" }, "Release all")}
            {confirmed_button(
                action("withdraw"),
                "Withdraw all",
                "The agreements so far will be lost. An objection stands if the change is proposed again.",
            )}
        </div>
    };
    Some(card(title, content.into_html()))
}

fn migration(set: &ChangeSet) -> Option<Html> {
    let notes = distinct(set, |view| view.proposal.notes.as_ref());
    let has_several = notes.len() > 1;
    let sections = notes.iter().map(|(text, titles)| {
        let titles = titles.iter().map(|title| isolated(title));
        (
            has_several.then(|| view! { <h3>{words::list(titles)}</h3> }),
            markdown(text),
        )
    });
    (!notes.is_empty()).then(|| card("How to migrate", sections.collect_view().into_html()))
}

/// `Orders 1.0.0 → 2.0.0`, leading to the proposal.
fn proposal_link(view: &ProposalView) -> Html {
    let proposal = &view.proposal;
    let name = format!(
        "{} {} → {}",
        isolated(&view.title),
        proposal.base_version,
        proposal.version
    );
    link(links::proposal(proposal.number), name)
}

fn proposal_row(view: &ProposalView) -> Html {
    let blockers = view.blockers.iter().map(|blocker| blocker.message.as_str());
    let blockers = Vec::from_iter(blockers).join(" ");
    let main = view! {
        <b>{proposal_link(view)}</b>
        <p>{ticks(&changes::summary(&view.proposal.changes))}</p>
        {(!blockers.is_empty()).then(|| view! { <p class="small muted">{ticks(&blockers)}</p> })}
    };
    let state = match view.proposal.state.known() {
        Some(api::ProposalState::Open) if view.blockers.is_empty() => {
            Some(chip(Tone::Ok, "✓ Clear"))
        }
        state => state.map(state_chip),
    };
    row(main.into_html(), state.into_html())
}
