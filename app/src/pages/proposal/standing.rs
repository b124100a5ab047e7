//! The clock, the teams and the blockers of a proposal.

use api::{Answer, BlockerReason, Consumer, ProposalState, UnaskedReader};
use catalog::proposals::ProposalView;
use catalog::{links, words};
use leptos::prelude::*;

use super::ProposalPage;
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::layout::{Tone, card, chip, fact, facts, link, row, rows};
use crate::parts::text::{display_name, ticks};
use crate::parts::time::{day, moment, span};

const MAX_TEAMS: usize = 100;

pub(super) fn cards(frame: &Frame, data: &ProposalPage) -> Html {
    (
        match data.view.proposal.runs_notice() {
            true => Some(notice(frame, data)),
            false => release_time(frame, data)
                .filter(|_| data.is_open())
                .map(|time| card("No notice is needed", facts(vec![time]))),
        },
        teams(frame, data),
        data.is_open().then(|| blockers(data)),
    )
        .into_html()
}

fn release_time(frame: &Frame, data: &ProposalPage) -> Option<(String, Html)> {
    let proposal = &data.view.proposal;
    let name = match proposal.release_missed {
        true => "Missed release",
        false => "Planned release",
    };
    Some(fact(name, moment(frame, proposal.release_at?)))
}

fn notice(frame: &Frame, data: &ProposalPage) -> Html {
    let proposal = &data.view.proposal;
    let (start, end) = (proposal.notice_started_at, proposal.notice_ends_at);
    let until = proposal.closed_at.unwrap_or(frame.now);
    let title = match proposal.closed_at {
        Some(at) if proposal.state == ProposalState::Undone => {
            format!("Released on {}, then undone", day(frame, at))
        }
        Some(at) => format!(
            "{} on {}",
            display_name(proposal.state.as_str()),
            day(frame, at)
        ),
        None if end > frame.now => format!("{} of notice left", span(frame.now, end)),
        None => "The notice has ended".to_owned(),
    };
    let length = (end.as_second() - start.as_second()).max(1);
    let passed = if until >= end {
        length
    } else {
        until.as_second() - start.as_second()
    };
    let mut dates = Vec::from_iter(release_time(frame, data));
    if data.is_open() && end <= frame.now {
        dates.push(fact(
            "Expires if idle",
            moment(frame, proposal.expires_at()),
        ));
    }
    let content = view! {
        <progress aria-label="Notice that has passed" max=length value=passed></progress>
        <p class="line small muted"><span>{day(frame, start)}</span><span class="end">{moment(frame, end)}</span></p>
        {(!dates.is_empty()).then(|| facts(dates))}
    };
    card(title, content.into_html())
}

pub(crate) fn answer_chip(consumer: &Consumer, is_open: bool) -> Html {
    match consumer.answer {
        _ if !consumer.affected => chip(Tone::Plain, "Not affected"),
        Some(Answer::Ack) => chip(Tone::Ok, "✓ ACK"),
        Some(Answer::Ready) => chip(Tone::Ok, "✓ Migrated"),
        Some(Answer::Object) if consumer.waiver.is_some() => chip(Tone::Plain, "Objection waived"),
        Some(Answer::Object) => chip(Tone::Bad, "✕ Objects"),
        None if consumer.waiver.is_some() => chip(Tone::Plain, "No answer, waived"),
        None if consumer.passed_over || !is_open => chip(Tone::Plain, "No answer"),
        None => chip(Tone::Warn, "No answer yet"),
    }
}

fn teams(frame: &Frame, data: &ProposalPage) -> Html {
    let mut consumers: Vec<&Consumer> = data.view.consumers.iter().collect();
    consumers.sort_by_key(|consumer| {
        (
            !consumer.affected,
            !consumer.objects(),
            !consumer.is_silent(),
        )
    });
    let answered = data
        .affected()
        .filter(|consumer| consumer.answer.is_some())
        .count();
    let title = match data.affected().count() {
        0 => "No team is affected".to_owned(),
        1 => format!("{answered} of 1 affected team has answered"),
        all => format!("{answered} of {all} affected teams have answered"),
    };
    let list = rows(
        consumers
            .iter()
            .take(MAX_TEAMS)
            .map(|consumer| team_row(frame, data, consumer)),
        "Nobody subscribes.",
    );
    let rest = consumers.len().saturating_sub(MAX_TEAMS);
    let rest = (rest > 0).then(|| view! { <p class="small muted">{format!("And {}.", words::count(rest, "more team"))}</p> });
    card(title, (list, rest).into_html())
}

fn team_row(frame: &Frame, data: &ProposalPage, consumer: &Consumer) -> Html {
    let ProposalView {
        proposal, owner, ..
    } = &data.view;
    let touched = consumer
        .changes
        .iter()
        .filter_map(|index| proposal.changes.get(*index));
    let mut touched: Vec<&str> = touched
        .map(|change| match change.path.split_once('.') {
            Some((_, field)) => field,
            None if change.path.is_empty() => "the whole contract",
            None => &change.path,
        })
        .collect();
    touched.dedup();
    let producer = if data.is_open() {
        owner
    } else {
        &proposal.proposed_by
    };
    let has_one_of = |all: &[UnaskedReader]| {
        all.iter()
            .any(|own| own.team.as_ref() == Some(&consumer.team))
    };
    let what = match consumer.affected {
        true => words::list(touched),
        false if consumer.team == *producer => "the producer itself".to_owned(),
        false if has_one_of(&data.view.dismissed) => "has muted a reader that it breaks".to_owned(),
        false if has_one_of(&data.view.occasional) => {
            "reads a changed field only now and then".to_owned()
        }
        false if !proposal.runs_notice() => "no change breaks it".to_owned(),
        false => "reads none of the changed fields".to_owned(),
    };
    let objection = consumer.comment.as_ref().filter(|_| consumer.objects()).map(|comment| {
        let until = consumer.needs_until.map(|at| format!(" Asks for time until {}.", day(frame, at)));
        let earlier = consumer.objected_in.map(|number| match number == proposal.number {
            true => "Before a revision: ".to_owned(),
            false => format!("In proposal {number}: "),
        });
        view! { <p class="small clamp">{earlier}{format!("“{comment}”{}", until.unwrap_or_default())}</p> }
    });
    let unreached = data
        .unreached
        .iter()
        .filter(|failure| failure.team == consumer.team)
        .map(|failure| {
            if failure.held {
                let text = format!("Not sent by {} yet. {}", failure.channel, failure.error);
                return view! { <p class="small">{text}</p> }.into_html();
            }
            let retry = if failure.gave_up {
                ""
            } else {
                " Still trying."
            };
            let text = format!(
                "! Not reached by {}: {}.{retry}",
                failure.channel,
                failure.error.trim_end_matches('.')
            );
            view! { <p class="small failure">{text}</p> }.into_html()
        });
    let main = view! {
        <b class="quiet">{link(links::team(&consumer.team), &consumer.team)}</b>
        <p class="small muted">{what}</p>
        {super::readers::still_read(frame, [(consumer, None)])}
        {objection}
        {unreached.collect_view()}
    };
    row(main.into_html(), answer_chip(consumer, data.is_open()))
}

fn blockers(data: &ProposalPage) -> Html {
    let blockers = &data.view.blockers;
    let of = |reason: BlockerReason| {
        blockers
            .iter()
            .filter(move |blocker| blocker.reason == reason)
    };
    let teams = |reason| words::list(of(reason).filter_map(|blocker| blocker.team.as_ref()));
    let step = |reason, open: String, done: &str| match of(reason).next() {
        Some(_) => (false, open),
        None => (true, done.to_owned()),
    };
    let or_wait = if of(BlockerReason::AwaitingAnswer).any(|blocker| blocker.until.is_some()) {
        ", or enough time in silence"
    } else {
        ""
    };
    let mut steps = vec![
        step(
            BlockerReason::AwaitingAnswer,
            format!(
                "An answer from {}{or_wait}",
                teams(BlockerReason::AwaitingAnswer)
            ),
            "No answer is awaited",
        ),
        step(
            BlockerReason::NoticeRunning,
            match blockers.iter().any(|blocker| blocker.unclaimed) {
                true => "The notice ends. It runs in full for unclaimed readers".to_owned(),
                false => "The notice ends, or every team has migrated".to_owned(),
            },
            "No notice is left to wait for",
        ),
        step(
            BlockerReason::Objection,
            format!(
                "The objection from {} is settled",
                teams(BlockerReason::Objection)
            ),
            "No objections",
        ),
    ];
    if !data.view.proposal.runs_notice() && !data.view.holds.is_empty() {
        steps.retain(|(is_done, _)| !is_done);
    }
    if !data.view.holds.is_empty() || of(BlockerReason::PiiReview).next().is_some() {
        let open = "Governance consents to the changes to personal data".to_owned();
        steps.push(step(
            BlockerReason::PiiReview,
            open,
            "Governance has consented",
        ));
    }
    steps.extend(of(BlockerReason::Outdated).map(|blocker| (false, blocker.message.clone())));
    steps.sort_by_key(|(is_done, _)| *is_done);
    let steps = steps.into_iter().map(|(is_done, text)| {
        view! { <li class=is_done.then_some("muted")><span>{if is_done { "✓" } else { "○" }}</span><span>{ticks(&text)}</span></li> }
    });
    card(
        "Before it can ship",
        view! { <ul class="steps">{steps.collect_view()}</ul> }.into_html(),
    )
}
