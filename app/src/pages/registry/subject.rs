//! One subject: a version of its schema or the difference between two, its history and its settings.

use api::Page;
use catalog::links;
use catalog::registry::{SubjectSummary, SubjectVersion, VersionSummary};
use formats::registry::Conflict;
use leptos::prelude::*;

use super::{
    draft_button, format_name, level, mode_chip, muted, none_period, owner, schema, settings,
};
use crate::html::{Html, IntoHtml};
use crate::parts::layout::{Tone, card, chip, empty, fact, facts, link, more, row, rows};
use crate::parts::time::ago;
use crate::{Frame, Section};

pub struct SubjectPage {
    pub subject: SubjectSummary,
    pub history: Page<VersionSummary>,
    /// `None` while it has no version.
    pub shown: Option<SubjectVersion>,
    pub comparison: Option<Comparison>,
}

/// The version that is shown, as the successor of another.
pub struct Comparison {
    pub old: SubjectVersion,
    pub backward: Vec<Conflict>,
    pub forward: Vec<Conflict>,
}

pub fn page(frame: &Frame, data: &SubjectPage) -> String {
    let subject = &data.subject;
    frame.page(Section::Registry, &subject.name, || {
        let content = match (&data.shown, &data.comparison) {
            (Some(new), Some(comparison)) => schema::difference(comparison, new),
            (Some(shown), None) => schema::text(frame, shown),
            (None, _) => card(
                "Schema",
                empty("No schema yet. The first one that a producer registers becomes version 1."),
            ),
        };
        view! {
            {heading(frame, subject)}
            <div class="columns">
                <div class="stack">{warning(frame, subject)}{content}</div>
                <div class="stack">{about(frame, subject)}{versions(frame, data)}</div>
            </div>
        }
        .into_html()
    })
}

fn heading(frame: &Frame, subject: &SubjectSummary) -> Html {
    let lead = match &subject.contract {
        Some(_) => "A schema that breaks a subscriber of its contract waits for their ACK.",
        None => "It has no contract, so nobody is told or asked when its schema changes.",
    };
    view! {
        <div class="heading">
            <div>
                <p class="small muted crumbs">{link("/subjects", "Schema registry")}</p>
                <div class="line">
                    <h1 dir="auto">{subject.name.clone()}</h1>
                    {subject.kind.map(|kind| chip(Tone::Plain, format_name(kind)))}
                    {mode_chip(subject.mode)}
                </div>
                <p class="muted">{lead}</p>
            </div>
            <div class="actions">{draft_button(frame, subject, "primary")}</div>
        </div>
    }
    .into_html()
}

fn warning(frame: &Frame, subject: &SubjectSummary) -> Option<Html> {
    let period = none_period(frame, subject)?;
    let consequence = ". A new schema is taken even if consumers cannot decode it.";
    Some(
        view! { <p class="banner warn"><b>"Compatibility is NONE"</b>" "{period}{consequence}</p> }
            .into_html(),
    )
}

fn about(frame: &Frame, subject: &SubjectSummary) -> Html {
    let inherited = |is_own: bool| (!is_own).then(|| muted(" by default"));
    let contract = subject
        .contract
        .as_ref()
        .map_or_else(|| muted("none"), |id| link(links::contract(id), id));
    let shown = facts(vec![
        fact("Owner", owner(subject)),
        fact("Contract", contract),
        fact(
            "Compatibility",
            (level(subject.level), inherited(subject.has_own_level)),
        ),
        fact(
            "Mode",
            (subject.mode.as_str(), inherited(subject.has_own_mode)),
        ),
    ]);
    card(
        "Settings",
        (shown, settings::of_subject(frame, subject)).into_html(),
    )
}

fn versions(frame: &Frame, data: &SubjectPage) -> Option<Html> {
    let (address, shown) = (links::subject(&data.subject.name), data.shown.as_ref()?);
    let all = &data.history.items;
    let entry = |(index, version): (usize, &VersionSummary)| {
        let own = format!("{address}?version={}", version.version);
        let main = view! {
            <a href=own.clone() aria-current=(version.version == shown.version).then_some("true")>{format!("Version {}", version.version)}</a>
            <p class="small muted">{format!("id {} · ", version.id)}{ago(frame, version.registered_at)}</p>
        };
        let changes = all
            .get(index + 1)
            .map(|older| link(format!("{own}&against={}", older.version), "Changes"));
        row(
            main.into_html(),
            (
                version.deleted.then(|| chip(Tone::Plain, "Deleted")),
                changes,
            )
                .into_html(),
        )
    };
    let older = all
        .iter()
        .map(|one| one.version)
        .find(|number| *number < shown.version);
    let from = data
        .comparison
        .as_ref()
        .map(|comparison| comparison.old.version)
        .or(older);
    let number = |name: &'static str, label: &'static str, value: Option<i64>| {
        view! { <div class="input"><label><span>{label}</span><input type="number" min="1" name=name value=value required /></label></div> }
    };
    let compare = (all.len() > 1 || frame.address.contains("cursor=")).then(|| {
        view! {
            <form class="filters compare" method="get" action=address.clone()>
                {number("against", "From version", from)}
                {number("version", "To version", Some(shown.version))}
                <button class="button">"Compare"</button>
            </form>
        }
    });
    let list = rows(
        all.iter().enumerate().map(entry),
        "There are no older versions.",
    );
    Some(card(
        "Versions",
        (compare, list, more(&address, data.history.next.as_ref())).into_html(),
    ))
}
