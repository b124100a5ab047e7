//! Every version of a contract, and the text of one.

use api::Page;
use catalog::access::Action;
use catalog::contracts::{Version, VersionState};
use catalog::links;
use leptos::prelude::*;

use super::{ContractPage, version_query};
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::changes;
use crate::parts::form::{Form, hidden, submit};
use crate::parts::layout::{Tone, chip, empty, link, more};
use crate::parts::text::{decoded, markdown, ticks};
use crate::parts::time::{ago, deadline};

/// A browser is slow to lay out more.
const MAX_SHOWN_LENGTH: usize = 500_000;

pub(super) fn tab(frame: &Frame, data: &ContractPage, versions: &Page<Version>) -> Html {
    let entries = versions
        .items
        .iter()
        .enumerate()
        .map(|(index, version)| entry(frame, data, version, index == 0));
    (
        entries.collect_view(),
        more(&data.tab_address("history"), versions.next.as_ref()),
    )
        .into_html()
}

fn entry(frame: &Frame, data: &ContractPage, version: &Version, is_first: bool) -> Html {
    let state = match version.state {
        _ if version.undo_reason.is_some() => chip(Tone::Bad, "Undone"),
        VersionState::Current => chip(Tone::Ok, "✓ Current"),
        VersionState::Deprecated => chip(Tone::Warn, "Deprecated"),
        VersionState::Retired if version.sunset_at.is_some() => chip(Tone::Plain, "Retired"),
        VersionState::Retired => chip(Tone::Plain, "Replaced"),
    };
    let supported = version.sunset_at.filter(|_| version.state == VersionState::Deprecated).map(|at| {
        view! { <p>"Supported until " {deadline(frame, at)} ". " {link(data.tab_address("consumers"), "See who is still on it")}</p> }
    });
    let reason = |lead: &'static str, reason: &Option<String>| {
        reason
            .as_deref()
            .map(|reason| view! { <p><b>{lead}</b>{ticks(reason)}</p> })
    };
    let what = match version.changes.as_slice() {
        [] if version.number == 1 => {
            view! { <p class="muted">"The first version."</p> }.into_html()
        }
        [] => view! { <p class="muted">"No promise changed."</p> }.into_html(),
        all => changes::list(all.iter().map(|change| (change, String::new()))),
    };
    let can_undo = is_first
        && version.state == VersionState::Current
        && version.undo_refusal(frame.now).is_none()
        && frame.actor.may(Action::SpeakFor(&data.summary.owner));
    let undo = can_undo.then(|| {
        let form = Form::new(frame, format!("{}/undo", data.address()));
        let reason = form
            .input("reason", "Why")
            .required()
            .hint("The version before becomes current at once, and every subscriber is told.");
        form.folded(
            "Undo this publish",
            (
                hidden("seen", version.number),
                reason.line("text"),
                submit("danger", "Undo"),
            )
                .into_html(),
        )
    });
    view! {
        <section class="card">
            <div class="line">
                <h2>{link(format!("{}?{}", data.address(), version_query(version)), &version.version)}</h2>
                {(version.revision > 1).then(|| chip(Tone::Plain, format!("revision {}", version.revision)))}
                {state}
                {version.emergency_reason.is_some().then(|| chip(Tone::Bad, "Emergency"))}
                {version.proposal.map(|number| link(links::proposal(number), format!("Proposal {number}")))}
                <span class="end small muted">{format!("{},", version.published_by)}{ago(frame, version.published_at)}</span>
            </div>
            {supported}
            {reason("Released in an emergency: ", &version.emergency_reason)}
            {reason("Undone: ", &version.undo_reason)}
            {what}
            {version.notes.as_deref().map(|notes| view! { <h3>"How to migrate"</h3>{markdown(notes)} })}
            {(version.number > 1 || version.state != VersionState::Current).then(|| comparisons(data, version))}
            {undo}
        </section>
    }
    .into_html()
}

fn comparisons(data: &ContractPage, version: &Version) -> Html {
    let address = |side: &str| format!("{}?tab=compare&{side}={}", data.address(), version.number);
    let with_earlier =
        (version.number > 1).then(|| link(address("new"), "Compare with the one before"));
    let with_current = (version.state != VersionState::Current)
        .then(|| link(address("old"), "Compare with the current one"));
    view! { <div class="links small">{with_earlier}{with_current}</div> }.into_html()
}

pub(super) fn source(data: &ContractPage, source: &[u8]) -> Html {
    let mut text = decoded(source);
    let is_cut = text.len() > MAX_SHOWN_LENGTH;
    text.truncate(text.floor_char_boundary(MAX_SHOWN_LENGTH));
    let download = format!(
        "{}/download?{}",
        data.address(),
        version_query(&data.version)
    );
    view! {
        <section class="card">
            <div class="line"><h2>"As its author wrote it"</h2><span class="end">{link(download, "Download")}</span></div>
            <pre class="source" tabindex="0"><code>{text}</code></pre>
            {is_cut.then(|| empty("This is only the start. The download has all of it."))}
        </section>
    }
    .into_html()
}
