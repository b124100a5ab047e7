//! What discovery knows of those whom a proposal breaks. A change set shows the same.

use api::{Answer, Blocker, Consumer, StillRead, UnaskedReader};
use catalog::access::Action;
use catalog::{links, words};
use leptos::prelude::*;

use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::layout::{link, row, rows, team_link};
use crate::parts::readers::{activity, paths};
use crate::parts::text::{code, isolated, reader_name};
use crate::parts::time::ago;

const READS_SHOWN: usize = 3;
const READERS_SHOWN: usize = 20;

/// The end of the sentence that names the first day on which something may ship.
pub(crate) fn or_sooner<'a>(mut blockers: impl Iterator<Item = &'a Blocker>) -> &'static str {
    match blockers.any(|blocker| blocker.unclaimed) {
        true => ". No answer shortens the notice while a reader that it breaks is unclaimed.",
        false => ", or sooner if every affected team has migrated.",
    }
}

fn one_read(frame: &Frame, consumer: &Consumer, read: &StillRead, within: Option<&str>) -> Html {
    let field = match read.path.split_once('.') {
        Some((_, field)) => code(field),
        None if read.path.is_empty() => "the data".into_html(),
        None => code(&read.path),
    };
    let within = within.map(|title| format!(" of {}", isolated(title)));
    // A sign from before the answer does not contradict it.
    let migrated_at = consumer
        .answered_at
        .filter(|_| consumer.answer == Some(Answer::Ready));
    let sign = read.last_read_at.unwrap_or(read.reported_at);
    let contradicts = migrated_at.is_some_and(|at| sign > at);
    let lead = match (contradicts, read.last_read_at.is_some()) {
        (true, true) => "! Says it has migrated; read ",
        (true, false) => "! Says it has migrated; still reads ",
        (false, true) => "Last read ",
        (false, false) => "Reads ",
    };
    let joint = if read.last_read_at.is_some() {
        " "
    } else {
        ", as reported "
    };
    let before = (migrated_at.is_some() && !contradicts).then_some(", before its answer");
    // Database users are people's names, which a public catalog does not show.
    let by = frame
        .actor
        .may(Action::ReadInternal)
        .then(|| format!(" ({})", isolated(&read.reader)));
    view! {
        <p class=if contradicts { "small still-read" } else { "small muted" }>
            {lead}{field}{within}{joint}{ago(frame, sign)}{before}{by}
        </p>
    }
    .into_html()
}

/// Whether a team still reads what breaks. Each comes with its contract's title, if that needs saying.
pub(crate) fn still_read<'a>(
    frame: &Frame,
    consumers: impl IntoIterator<Item = (&'a Consumer, Option<&'a str>)>,
) -> Html {
    let reads = consumers.into_iter().flat_map(|(consumer, within)| {
        (consumer.still_read.iter()).map(move |read| (consumer, read, within))
    });
    let mut reads = Vec::from_iter(reads);
    reads.sort_by_key(|(_, read, _)| {
        std::cmp::Reverse(read.last_read_at.unwrap_or(read.reported_at))
    });
    let lines = reads
        .iter()
        .map(|(consumer, read, within)| one_read(frame, consumer, read, *within));
    let mut lines = Vec::from_iter(lines);
    let rest = lines.split_off(lines.len().min(READS_SHOWN));
    let rest = (!rest.is_empty()).then(|| {
        let summary = words::count(rest.len(), "more field");
        view! { <details class="fold rest"><summary>{summary}</summary>{rest}</details> }
    });
    (lines, rest).into_html()
}

/// The readers that one proposal breaks, and for which nobody answers.
pub(crate) struct Unasked<'a> {
    pub(crate) contract: &'a str,
    /// Where the page is about several contracts.
    pub(crate) title: Option<&'a str>,
    pub(crate) unclaimed: &'a [UnaskedReader],
    pub(crate) occasional: &'a [UnaskedReader],
    pub(crate) dismissed: &'a [UnaskedReader],
    pub(crate) owner: &'a str,
}

/// Who decided that the change need not wait for it, and why.
fn decision(reader: &UnaskedReader, owner: &str) -> String {
    let what = match reader.team.as_deref() {
        None => "Set aside".to_owned(),
        Some(team) if team == owner => format!("Claimed by the producer, {team}"),
        Some(team) => format!("Muted by {team}"),
    };
    match &reader.reason {
        Some(reason) => format!("{what}: “{}”", isolated(reason)),
        None => what,
    }
}

fn reader_rows<'a>(
    frame: &Frame,
    readers: impl Iterator<Item = (&'a UnaskedReader, Option<&'a str>, Option<String>)>,
) -> Html {
    let readers = Vec::from_iter(readers);
    let line = |(reader, within, decision): &(&UnaskedReader, Option<&str>, Option<String>)| {
        let main = view! {
            <div class="line">
                <b dir="auto">{reader_name(&reader.name, reader.url.as_deref())}</b>
                {reader.team.as_deref().map(|team| view! { <span class="small muted quiet">{team_link(team)}</span> })}
            </div>
            {paths(&within.map_or("Reads".to_owned(), |title| format!("Reads {}:", isolated(title))), &reader.fields)}
            {decision.clone().map(|text| view! { <p class="small clamp">{text}</p> })}
        };
        let last = activity(frame, None, reader.last_read_at);
        row(
            main.into_html(),
            last.map(|last| view! { <span class="small muted">{last}</span> })
                .into_html(),
        )
    };
    let rest = readers.len().saturating_sub(READERS_SHOWN);
    let rest = (rest > 0).then(|| view! { <p class="small muted">{format!("And {}.", words::count(rest, "more reader"))}</p> });
    (rows(readers.iter().take(READERS_SHOWN).map(line), ""), rest).into_html()
}

pub(crate) fn unasked_card(frame: &Frame, all: &[Unasked<'_>], is_open: bool) -> Option<Html> {
    let unclaimed = || {
        all.iter()
            .flat_map(|own| own.unclaimed.iter().map(|reader| (reader, own.title, None)))
    };
    let occasional = || {
        all.iter().flat_map(|own| {
            own.occasional
                .iter()
                .map(|reader| (reader, own.title, None))
        })
    };
    let dismissed = all.iter().flat_map(|own| {
        (own.dismissed.iter()).map(|reader| (reader, own.title, Some(decision(reader, own.owner))))
    });
    let dismissed = Vec::from_iter(dismissed);
    let (waited_for, others) = (unclaimed().count(), occasional().count());
    let title = match (waited_for, others) {
        (0, 0) if dismissed.is_empty() => return None,
        (0, 0) => format!(
            "It affects {}",
            words::count(dismissed.len(), "dismissed reader")
        ),
        (0, others) => format!("It affects {}", words::count(others, "occasional reader")),
        (count, _) => format!("It affects {}", words::count(count, "unclaimed reader")),
    };
    let shows_names = frame.actor.may(Action::ReadInternal);
    let first = (waited_for > 0).then(|| {
        let meaning = is_open.then(|| view! { <p class="muted">"No team answers for such a reader, so the whole notice runs. If one is yours, claim it to be asked."</p> });
        let lists = all.iter().filter(|own| is_open && shows_names && !own.unclaimed.is_empty());
        let lists = lists.map(|own| {
            let label = own.title.map_or("Claim or set aside".to_owned(), |title| format!("Claim or set aside those of {}", isolated(title)));
            link(links::unclaimed_readers("contract", own.contract), label)
        });
        let lists = Vec::from_iter(lists);
        let lists = (!lists.is_empty()).then(|| view! { <div class="links">{lists}</div> });
        (meaning, shows_names.then(|| reader_rows(frame, unclaimed())), lists)
    });
    let second = (others > 0 && shows_names).then(|| {
        view! { <h3>"These read too seldom to hold it up"</h3>{reader_rows(frame, occasional())} }
    });
    let third = (!dismissed.is_empty() && shows_names).then(|| {
        view! { <h3>"These would hold it up, but were dismissed"</h3>{reader_rows(frame, dismissed.into_iter())} }
    });
    Some(
        view! { <section class="card" id="unasked"><h2>{title}</h2>{first}{second}{third}</section> }
            .into_html(),
    )
}
