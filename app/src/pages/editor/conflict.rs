//! What a colleague has published or proposed meanwhile, and the ways to go on from there.

use catalog::links;
use catalog::publishing::{EditConflict, Revision, Seen, UnseenProposal};
use leptos::prelude::*;

use super::current;
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::changes;
use crate::parts::text::{decoded, ticks};
use crate::parts::time::ago;

/// In the order of `Wording::values`.
const DETAILS: [&str; 4] = [
    "Reason",
    "How to migrate",
    "Release time (UTC)",
    "Fields whose meaning changes",
];

/// What differs between a version and a proposal.
struct Words {
    title: String,
    /// Goes before the time.
    happened: &'static str,
    at: jiff::Timestamp,
    lead: &'static str,
    keep: &'static str,
    /// What they made, and its page.
    name: String,
    href: String,
    /// The plain form's tick: its name and its value.
    tick: (&'static str, String),
}

fn of_version(meanwhile: &EditConflict) -> Words {
    let theirs = &meanwhile.current;
    let (label, author) = (&theirs.version.version, &theirs.version.published_by);
    let is_revision = meanwhile.once_merged.proposal.is_some();
    let (title, lead, keep) = match meanwhile.started_from {
        Some(_) => (
            match is_revision {
                true => format!("{author} published {label} since this text was written"),
                false => format!("{author} published {label} while you were editing"),
            },
            "Your text does not have these changes yet.",
            "Keep only mine",
        ),
        None => (
            format!("`{}` exists already, as {label}", theirs.id),
            "Give yours another id, or make it a change. It would change this:",
            "Make mine a change to it",
        ),
    };
    Words {
        title,
        happened: "It went live ",
        at: theirs.version.published_at,
        lead,
        keep,
        name: label.clone(),
        href: links::contract(&theirs.id),
        tick: ("over", theirs.seen.version.clone().unwrap_or_default()),
    }
}

fn of_proposal(theirs: &UnseenProposal) -> Words {
    let (number, author) = (theirs.revision.number, &theirs.author);
    Words {
        title: match theirs.earlier {
            Some(_) => format!("{author} revised proposal {number} while you were editing"),
            None => format!("Proposal {number} by {author} asks for the same change"),
        },
        happened: "It was saved ",
        at: theirs.at,
        lead: "Yours would replace it, and with it this:",
        keep: "Keep only mine",
        name: format!("proposal {number}"),
        href: links::proposal(number),
        tick: ("over_proposal", theirs.revision.to_json()),
    }
}

/// The details that the author has not seen as they are now.
fn details(theirs: &UnseenProposal) -> Html {
    let earlier = theirs.earlier.clone().unwrap_or_default();
    let values = earlier.values().into_iter();
    let changed = (DETAILS.into_iter())
        .zip(values.zip(theirs.revision.details.values()))
        .filter(|(_, (old, new))| old != new);
    let line = |(name, (_, new)): (&str, (&str, &str))| {
        let value = if new.is_empty() { "(removed)" } else { new };
        view! { <p class="lines" dir="auto"><b>{format!("{name}: ")}</b>{value.to_owned()}</p> }
    };
    changed.map(line).collect_view().into_html()
}

/// The values that the form's hidden inputs take on.
fn as_inputs(seen: &Seen) -> String {
    let proposal = seen.proposal.as_ref().map(Revision::to_json);
    let version = seen.version.as_deref().unwrap_or_default();
    serde_json::json!({ "seen": version, "seen_proposal": proposal.unwrap_or_default() })
        .to_string()
}

pub(in crate::pages) fn conflict(frame: &Frame, meanwhile: &EditConflict) -> Html {
    let EditConflict {
        started_from,
        changes,
        ..
    } = meanwhile;
    let proposal = meanwhile.proposal.as_deref();
    let words = proposal.map_or_else(|| of_version(meanwhile), of_proposal);
    let source = proposal.map_or(&meanwhile.current.source, |theirs| &theirs.source);
    let listed = changes.iter().map(|change| (change, String::new()));
    let lines = started_from
        .as_ref()
        .filter(|old| *old != source)
        .map(|old| {
            view! {
                <details class="fold" open=changes.is_empty()>
                    <summary>"Line by line"</summary>
                    {changes::text_diff(old, source)}
                </details>
            }
        });
    let merge = started_from.as_ref().map(|old| {
        let wordings = proposal.map(|theirs| {
            let base = theirs.earlier.clone().unwrap_or_default();
            serde_json::json!({ "base": base, "theirs": theirs.revision.details }).to_string()
        });
        view! {
            <button
                type="button"
                class="button"
                id="merge"
                data-inputs=as_inputs(&meanwhile.once_merged)
                data-text=decoded(old)
                data-theirs=proposal.map(|theirs| decoded(&theirs.source))
                data-details=wordings
            >
                "Add their changes to mine"
            </button>
        }
    });
    view! {
        <section class="banner warn stack" aria-label="Newer work">
            <h2>{ticks(&words.title)}</h2>
            <p>{words.happened}{ago(frame, words.at)}". "{words.lead}</p>
            <div class="theirs" tabindex="0" role="group" aria-label="The differences">
                {proposal.map(details)}
                {(!changes.is_empty()).then(|| changes::list(listed))}
                {lines}
            </div>
            <div class="editor-part">
                <div class="actions">
                    {merge}
                    <button type="button" class="button" id="keep-mine" data-inputs=as_inputs(&meanwhile.once_overruled)>{words.keep}</button>
                    <a href=words.href target="_blank">{format!("Open {}", words.name)}</a>
                </div>
            </div>
            <label class="tick plain-only">
                <input type="checkbox" name=words.tick.0 value=words.tick.1 />
                {format!("I have seen this. Let my text replace {}.", words.name)}
            </label>
            {current("theirs", &meanwhile.current)}
        </section>
    }
    .into_html()
}
