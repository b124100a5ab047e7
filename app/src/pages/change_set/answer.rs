//! What a change set changes for one of the visitor's teams, and the one answer to it.

use api::{AskedTeam, ChangeSet, Consumer, ProposalView};
use catalog::{links, words};
use leptos::prelude::*;

use super::proposal_link;
use super::standing::team_chip;
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::pages::proposal::readers::still_read;
use crate::pages::proposal::{answer_chip, answer_inputs, read_by};
use crate::parts::changes;
use crate::parts::form::{Form, hidden};
use crate::parts::layout::{Tone, chip};
use crate::parts::time::deadline;

type Question<'a> = (&'a ProposalView, &'a Consumer);

/// The form is not live: it signs the changes that stood here when the page was opened.
pub(super) fn card(frame: &Frame, set: &ChangeSet, asked: &AskedTeam) -> Html {
    let questions = Vec::from_iter(set.open().filter_map(|view| {
        let own = view.consumers.iter().find(|own| own.team == asked.team)?;
        own.affected.then_some((view, own))
    }));
    let address = links::change_set(set.number);
    let form = Form::new(frame, format!("{address}/answer?team={}", asked.team));
    let seen = form.sent_values("seen").filter(|seen| !seen.is_empty());
    let is_answered = asked.unanswered.is_empty();
    let is_partly = !is_answered && asked.unanswered.len() < questions.len();
    let ends = || {
        questions
            .iter()
            .map(|(view, _)| view.proposal.notice_ends_at)
    };
    let has_one_date = ends().min() == ends().max();

    let sections = questions.iter().map(|question| {
        let (view, own) = question;
        let changes = own.changes.iter().filter_map(|at| view.proposal.changes.get(*at));
        let shows_answer = own.answer.is_some() && (is_partly || own.answer != asked.answer);
        let date = (!has_one_date).then(|| (" Its notice: until ", deadline(frame, view.proposal.notice_ends_at), "."));
        view! {
            <div class="contract-changes">
                <div class="line">
                    <h3>{proposal_link(view)}</h3>
                    {seen.as_ref().and_then(|seen| unseen_chip(seen, question))}
                    {shows_answer.then(|| view! { <span class="end">{answer_chip(own, true)}</span> })}
                </div>
                {changes::list(changes.map(|change| (change, String::new())))}
                <p class="small muted">{read_by(own)}{date}</p>
                {still_read(frame, [(*own, None)])}
            </div>
        }
    });

    // Answers that were given to single proposals stand until the team changes its whole answer.
    let signed = Vec::from_iter(
        questions
            .iter()
            .filter(|(_, own)| !is_partly || own.is_silent()),
    );
    let ends_at = signed
        .iter()
        .map(|(view, _)| view.proposal.notice_ends_at)
        .min();
    let only = signed.iter().filter(|_| is_partly);
    let scope = match (is_partly, signed.len()) {
        (true, rest) => format!(
            "This answers the {} without an answer. Your other answers stand.",
            words::count(rest, "contract")
        ),
        (false, 1) => "This answers the one contract that affects you.".to_owned(),
        (false, 2) => "This answers both contracts.".to_owned(),
        (false, all) => format!("This answers all {all} contracts."),
    };
    let content = view! {
        {hidden("fingerprint", &asked.fingerprint)}
        {questions.iter().map(|question| hidden("seen", mark(question))).collect_view()}
        {only.map(|(view, _)| hidden("proposal", view.proposal.number)).collect_view()}
        <p><b>{scope}</b></p>
        {answer_inputs(frame, &form, ends_at.unwrap_or(frame.now), !is_answered)}
    };
    view! {
        <section class=if is_answered { "card" } else { "card urgent" }>
            <div class="form" id=format!("changes-for-{}", asked.team) data-live="">
                <div class="line">
                    <h2>{format!("What changes for {}", asked.team)}</h2>
                    {is_answered.then(|| view! { <span class="end">{team_chip(asked)}</span> })}
                </div>
                {sections.collect_view()}
            </div>
            {match is_answered {
                true => form.folded("Change our answer", content.into_html()),
                false => form.post(content.into_html()),
            }}
        </section>
    }
    .into_html()
}

fn mark((view, own): &Question<'_>) -> String {
    format!("{} {}", view.proposal.number, own.fingerprint)
}

/// On a form that was refused: what differs from the page that it was sent from.
fn unseen_chip(seen: &[&str], question: &Question<'_>) -> Option<Html> {
    let number = format!("{} ", question.0.proposal.number);
    match seen.iter().find(|own| own.starts_with(&number)) {
        None => Some(chip(Tone::Warn, "Added since you read it")),
        Some(own) if *own != mark(question) => Some(chip(Tone::Warn, "Changed since you read it")),
        Some(_) => None,
    }
}
