//! What the visitor can do about a proposal: answer, release, or overrule.

use api::{Answer, BlockerReason, Consumer, ReviewState};
use catalog::access::Action;
use catalog::{links, words};
use leptos::prelude::*;

use super::ProposalPage;
use super::readers::{or_sooner, still_read};
use super::standing::answer_chip;
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::changes;
use crate::parts::form::{Form, action_button, confirmed_button, hidden, submit};
use crate::parts::layout::card;
use crate::parts::text::reader_name;
use crate::parts::time::{day, deadline};

/// The form is not live: it signs the changes that stood here when the page was opened.
pub(super) fn answer_card(frame: &Frame, data: &ProposalPage, consumer: &Consumer) -> Html {
    let proposal = &data.view.proposal;
    let own_changes = consumer
        .changes
        .iter()
        .filter_map(|index| proposal.changes.get(*index));
    view! {
        <section class=if data.is_open() && consumer.is_silent() { "card urgent" } else { "card" }>
            <div class="form" id=format!("changes-for-{}", consumer.team) data-live="">
                <div class="line">
                    <h2>{format!("What changes for {}", consumer.team)}</h2>
                    {consumer.answer.map(|_| view! { <span class="end">{answer_chip(consumer, true)}</span> })}
                </div>
                {changes::list(own_changes.map(|change| (change, String::new())))}
                <div><p class="muted">{read_by(consumer)}</p>{still_read(frame, [(consumer, None)])}</div>
            </div>
            {data.is_open().then(|| answer_form(frame, data, consumer))}
        </section>
    }
    .into_html()
}

pub(crate) fn read_by(consumer: &Consumer) -> Html {
    const SHOWN: usize = 5;
    let affected = consumer.subscriptions.iter().filter(|own| own.affected);
    let mut readers = Vec::from_iter(affected.map(|reader| {
        let name = match &reader.downstream {
            Some(contract) => format!("your contract {contract}"),
            None => format!("“{}”", reader.name),
        };
        let origin = reader.discovered.then_some(" (discovered)");
        let origin = origin.filter(|mark| !reader.name.ends_with(mark));
        (reader_name(&name, reader.url.as_deref()), origin).into_html()
    }));
    if readers.len() > SHOWN + 1 {
        let rest = readers.split_off(SHOWN).len();
        readers.push(format!("{rest} more").into_html());
    }
    let count = readers.len();
    let listed = readers.into_iter().enumerate().map(|(index, reader)| {
        let after = match count - index {
            1 => "",
            2 => " and ",
            _ => ", ",
        };
        (reader, (!after.is_empty()).then_some(after))
    });
    ("Read by ", listed.collect_view(), ".").into_html()
}

fn answer_form(frame: &Frame, data: &ProposalPage, consumer: &Consumer) -> Html {
    let form = Form::new(
        frame,
        format!("{}/answer?team={}", data.address(), consumer.team),
    );
    let ends_at = data.view.proposal.notice_ends_at;
    let content = (
        hidden("fingerprint", &consumer.fingerprint),
        answer_inputs(frame, &form, ends_at, consumer.answer.is_none()),
    );
    match consumer.answer {
        Some(_) => form.folded("Change our answer", content.into_html()),
        None => form.post(content.into_html()),
    }
}

/// `ends_at` is the end of the notice.
pub(crate) fn answer_inputs(
    frame: &Frame,
    form: &Form<'_>,
    ends_at: jiff::Timestamp,
    is_awaited: bool,
) -> Html {
    let ack = match ends_at > frame.now {
        true => format!("ACK: we will be ready by {}", day(frame, ends_at)),
        false => "ACK: we are ready".to_owned(),
    };
    let has_date = form
        .sent_values("needs_until")
        .is_some_and(|dates| dates.iter().any(|date| !date.is_empty()));
    view! {
        {form.input("comment", "Comment").placeholder("Optional, unless you object").area(1)}
        <div class="actions">
            <button class=if is_awaited { "button primary" } else { "button" } name="answer" value="ack">{ack}</button>
            <button class="button" name="answer" value="ready">"We have already migrated"</button>
            <button class="button" name="answer" value="object">"Object"</button>
        </div>
        <details class="fold" open=has_date>
            <summary>"Ask for more time with an objection"</summary>
            {form.input("needs_until", "We need until").line("date")}
        </details>
    }
    .into_html()
}

pub(super) fn producer_card(frame: &Frame, data: &ProposalPage) -> Option<Html> {
    let view = &data.view;
    if !data.is_open() || !frame.actor.may(Action::CloseProposal(&view.owner)) {
        return None;
    }
    let teams = |reason: BlockerReason| {
        let blockers = view
            .blockers
            .iter()
            .filter(|blocker| blocker.reason == reason);
        Some(words::list(
            blockers.filter_map(|blocker| blocker.team.as_ref()),
        ))
        .filter(|teams| !teams.is_empty())
    };
    let is_outdated = view
        .blockers
        .iter()
        .any(|blocker| blocker.reason == BlockerReason::Outdated);
    let earliest = view
        .blockers
        .iter()
        .filter_map(|blocker| blocker.until)
        .max();
    let title = match (
        teams(BlockerReason::Objection),
        teams(BlockerReason::AwaitingAnswer),
    ) {
        _ if view.blockers.is_empty() => match data.planned_release() {
            Some(at) => format!("It ships on {}", words::exact_time(at)),
            None => "It may ship now".to_owned(),
        },
        _ if is_outdated => "It needs a revision".to_owned(),
        _ if view
            .holds
            .iter()
            .any(|hold| hold.state == ReviewState::Rejected) =>
        {
            "Governance rejected a change".to_owned()
        }
        _ if super::holds::only_blocker(data) => "Waiting for governance".to_owned(),
        (Some(teams), _) => format!("Held by an objection from {teams}"),
        (None, Some(teams)) => format!("Waiting for {teams}"),
        (None, None) if data.affected().next().is_none() => "The notice is running".to_owned(),
        (None, None) => "Every team has agreed".to_owned(),
    };
    let when = earliest.map(|at| {
        view! { <p>"The first day it may ship is " <b>{deadline(frame, at)}</b>{or_sooner(view.blockers.iter())}</p> }
    });
    let revise = frame.actor.may(Action::Publish(&view.owner)).then(|| {
        let href = links::revision(&view.proposal.contract, view.proposal.number);
        view! { <a class="button" href=href>"Revise"</a> }
    });
    let weight = if view.blockers.is_empty() && data.planned_release().is_none() {
        "primary"
    } else {
        ""
    };
    let content = view! {
        {when}
        <div class="actions">
            {action_button(format!("{}/release", data.address()), weight, format!("Release {}", view.proposal.version))}
            {revise}
            {confirmed_button(
                format!("{}/withdraw", data.address()),
                "Withdraw",
                "The agreements so far will be lost. An objection stands if the change is proposed again.",
            )}
        </div>
    };
    Some(card(title, content.into_html()))
}

pub(super) fn admin_card(frame: &Frame, data: &ProposalPage) -> Option<Html> {
    if !data.is_open()
        || !frame.actor.may(Action::Administer)
        || data.view.blockers.is_empty()
        || super::holds::only_blocker(data)
    {
        return None;
    }
    let holding = data
        .affected()
        .filter(|consumer| consumer.is_silent() || consumer.objects());
    let holding: Vec<(String, String)> = holding
        .map(|consumer| {
            let what = if consumer.answer == Some(Answer::Object) {
                "objection"
            } else {
                "silence"
            };
            (
                consumer.team.clone(),
                format!("The {what} of {}", consumer.team),
            )
        })
        .collect();
    let waiver = if data.view.proposal.notice_ends_at > frame.now {
        view! { <p class="muted">"Once the notice has ended, you can waive a team's silence or objection."</p> }.into_html()
    } else if holding.is_empty() {
        ().into_html()
    } else {
        let form = Form::new(frame, format!("{}/waive", data.address()));
        let reason = form
            .input("reason", "Reason for the waiver")
            .required()
            .hint("It stays on record, and the team is told.");
        form.post(
            (
                form.input("team", "Waive").choice(holding),
                reason.line("text"),
                submit("", "Waive"),
            )
                .into_html(),
        )
    };
    let form = Form::new(frame, format!("{}/emergency", data.address()));
    let reason = form
        .input("reason", "What is the emergency?")
        .required()
        .hint("It ships at once, past every blocker but a review of personal data. Everyone is told, and the version is marked for good.");
    let emergency = form.folded(
        "Release in an emergency",
        (reason.line("text"), submit("danger", "Release now")).into_html(),
    );
    Some(card("As an admin", (waiver, emergency).into_html()))
}
