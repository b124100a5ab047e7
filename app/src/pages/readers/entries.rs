//! One reader in a list: what it reads, how that is known, and what was decided.

use api::Doubt;
use catalog::access::Action;
use catalog::readers::{KnownReader, ReaderState, ReviewEntry};
use catalog::{links, words};
use leptos::prelude::*;

use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::form::Form;
use crate::parts::layout::{Tone, chip, link};
use crate::parts::readers::{activity, kind_label, paths, source_label, state_chip};
use crate::parts::text::{isolated, reader_name, ticks};
use crate::parts::time::ago;

/// Which entries start ticked. A tick's value is the reader's id, a dot and its fingerprint.
pub(super) struct Ticks<'a> {
    sent: Vec<&'a str>,
    all: bool,
}

impl<'a> Ticks<'a> {
    pub(super) fn of(form: &Form<'a>, all: bool) -> Self {
        Self {
            sent: form.sent_values("readers").unwrap_or_default(),
            all,
        }
    }

    /// The fingerprint with which this reader was sent, if it was.
    fn sent_as(&self, id: &str) -> Option<&str> {
        let mut sent = self.sent.iter().filter_map(|tick| tick.split_once('.'));
        sent.find(|(own, _)| *own == id).map(|(_, seen)| seen)
    }
}

fn evidence(frame: &Frame, reader: &KnownReader) -> Html {
    let source = format!(
        "{}: {} · ",
        source_label(reader.source_kind),
        isolated(&reader.source)
    );
    let when = activity(frame, reader.calls, reader.last_read_at)
        .unwrap_or_else(|| ("reported ", ago(frame, reader.reported_at)).into_html());
    let through = words::list(reader.through.iter().map(|table| isolated(table)));
    let through = (!through.is_empty()).then(|| format!(" · through {through}"));
    let doubt = reader.doubt.map(|doubt| match doubt {
        Doubt::Unparsed => " · a statement could not be parsed, so more fields count",
        Doubt::Dynamic => " · a template hides what it reads, so more fields count",
        Doubt::Unstated => " · the source does not name every column, so all count",
    });
    view! { <p class="small muted">{source}{when}{through}{doubt}</p> }.into_html()
}

fn decided(frame: &Frame, sightings: &[KnownReader]) -> Html {
    let purpose = sightings.iter().find_map(|own| own.purpose.as_ref());
    let purpose = purpose.map(|text| view! { <p class="lines" dir="auto">{ticks(text)}</p> });
    let dismissal = sightings.iter().find_map(|own| {
        let (by, at, reason) = (
            own.dismissed_by.as_ref()?,
            own.dismissed_at?,
            own.reason.as_ref()?,
        );
        let verb = if own.team.is_some() {
            "Muted"
        } else {
            "Set aside"
        };
        Some(view! {
            <blockquote>
                <p class="lines" dir="auto">{reason.clone()}</p>
                <p class="small muted">{format!("{verb} by {}, ", isolated(by))}{ago(frame, at)}</p>
            </blockquote>
        })
    });
    let suggested = sightings.iter().find_map(|own| own.suggested_team.as_ref());
    let suggested = suggested.map(|team| view! { <p class="small">{format!("Its source says that it belongs to {team}.")}</p> });
    (purpose, dismissal, suggested).into_html()
}

pub(super) fn row(frame: &Frame, entry: &ReviewEntry, ticks: Option<&Ticks<'_>>) -> Html {
    let sightings = &entry.sightings;
    let Some(reader) = sightings.first() else {
        return ().into_html();
    };
    let (id, title) = (reader.id.to_string(), &entry.contract_title);
    let seen = ticks.and_then(|ticks| ticks.sent_as(&id));
    let tick = ticks.map(|ticks| {
        let (value, label) = (format!("{id}.{}", entry.fingerprint), format!("Tick {}, which reads {title}", reader.name));
        view! { <label class="ticked"><input type="checkbox" name="readers" value=value checked=ticks.all || seen.is_some() aria-label=label /></label> }
    });
    let has_changed = seen.is_some_and(|seen| seen != entry.fingerprint);
    let is_occasional = reader.team.is_some() && sightings.iter().all(|own| !own.standing);
    let declared = reader
        .team
        .as_ref()
        .filter(|_| entry.is_declared)
        .map(|team| {
            let (contract, name) = (
                links::contract(&reader.contract),
                links::encode(&reader.name),
            );
            let href = format!("{contract}/subscribe?name={name}&team={team}");
            let open = frame
                .actor
                .may(Action::Subscribe(team))
                .then(|| view! { <a class="small" href=href>"Its subscription"</a> });
            (chip(Tone::Ok, "✓ Adopted"), open)
        });
    let url = sightings.iter().find_map(|own| own.url.as_deref());
    let usage = links::usage(&reader.contract);
    view! {
        <li>
            {tick}
            <div>
                <div class="line">
                    <b dir="auto">{reader_name(&reader.name, url)}</b>
                    <span class="small muted">{kind_label(reader.kind)}</span>
                    {is_occasional.then(|| state_chip(ReaderState::Occasional))}
                    {declared}
                    {has_changed.then(|| chip(Tone::Warn, "Changed since you read it"))}
                    <span class="end">{link(usage, title)}<span class="small muted">{entry.owner.clone()}</span></span>
                </div>
                {paths("Reads", &entry.fields)}
                {sightings.iter().map(|own| evidence(frame, own)).collect_view()}
                {decided(frame, sightings)}
            </div>
        </li>
    }
    .into_html()
}
