//! The day on which a change set may ship, and where each team stands.

use api::{Answer, AskedTeam, ChangeSet};
use catalog::words;
use leptos::prelude::*;

use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::pages::proposal::readers::{or_sooner, still_read};
use crate::parts::layout::{Tone, card, chip, row, rows, team_link};
use crate::parts::time::{deadline, span};

pub(super) fn cards(frame: &Frame, set: &ChangeSet) -> Html {
    (when(frame, set), teams(frame, set)).into_html()
}

fn when(frame: &Frame, set: &ChangeSet) -> Html {
    let (title, text) = match set.earliest_release_at.filter(|at| *at > frame.now) {
        _ if set.may_ship => ("Nothing holds it".to_owned(), "It may ship at any time.".into_html()),
        Some(at) => (
            format!("{} of notice left", span(frame.now, at)),
            view! { "The first day it may ship is " <b>{deadline(frame, at)}</b>{or_sooner(set.open().flat_map(|view| &view.blockers))} }.into_html(),
        ),
        None => (
            "No notice is left".to_owned(),
            "It may ship once no proposal has a blocker.".into_html(),
        ),
    };
    card(title, view! { <p>{text}</p> }.into_html())
}

pub(super) fn team_chip(asked: &AskedTeam) -> Html {
    let (all, missing) = (asked.proposals.len(), asked.unanswered.len());
    match asked.answer {
        Some(Answer::Ack) => chip(Tone::Ok, "✓ ACK"),
        Some(Answer::Ready) => chip(Tone::Ok, "✓ Migrated"),
        Some(Answer::Object) => chip(Tone::Bad, "✕ Objects"),
        None if missing == 0 => chip(Tone::Plain, "Waived"),
        None if missing == all => chip(Tone::Warn, "No answer yet"),
        None => chip(Tone::Warn, format!("{} of {all} answered", all - missing)),
    }
}

fn teams(frame: &Frame, set: &ChangeSet) -> Html {
    let mut teams = Vec::from_iter(&set.teams);
    teams.sort_by_key(|own| {
        (
            own.answer != Some(Answer::Object),
            own.unanswered.is_empty(),
        )
    });
    let answered = teams
        .iter()
        .filter(|own| own.unanswered.is_empty() && own.answer.is_some());
    let title = match (answered.count(), teams.len()) {
        (_, 0) => "No team is affected".to_owned(),
        (answered, 1) => format!("{answered} of 1 affected team has answered"),
        (answered, all) => format!("{answered} of {all} affected teams have answered"),
    };
    let team_row = |asked: &AskedTeam| {
        let mut consumers = set.open().flat_map(|view| &view.consumers);
        let objection = (asked.answer == Some(Answer::Object)).then(|| {
            consumers
                .find(|own| own.team == asked.team && own.objects())?
                .comment
                .clone()
        });
        let own = set.open().filter_map(|view| {
            let own = view.consumers.iter().find(|own| own.team == asked.team)?;
            Some((own, Some(view.title.as_str())))
        });
        let main = view! {
            <b class="quiet">{team_link(&asked.team)}</b>
            <p class="small muted">{format!("asked about {}", words::count(asked.proposals.len(), "contract"))}</p>
            {still_read(frame, own)}
            {objection.flatten().map(|comment| view! { <p class="small clamp">{format!("“{comment}”")}</p> })}
        };
        row(main.into_html(), team_chip(asked))
    };
    card(
        title,
        rows(teams.into_iter().map(team_row), "No answer is needed."),
    )
}
