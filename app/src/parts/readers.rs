//! The words and marks for discovered readers, which several pages share.

use api::{ReaderKind, SourceKind};
use catalog::readers::ReaderState;
use catalog::words;
use jiff::Timestamp;
use leptos::prelude::*;

use super::layout::{Tone, chip};
use super::text::{code, ticks};
use super::time::ago;
use crate::Frame;
use crate::html::{Html, IntoHtml};

const PATHS_SHOWN: usize = 8;

pub(crate) const NO_PURPOSE: &str = "No purpose on record";

/// Only a discovered subscription can lack one.
pub(crate) fn purpose(text: &str) -> Html {
    match text {
        "" => {
            view! { <span class="muted">{format!("Discovered. {NO_PURPOSE}.")}</span> }.into_html()
        }
        text => ticks(text),
    }
}

pub(crate) fn kind_label(kind: ReaderKind) -> &'static str {
    match kind {
        ReaderKind::User => "database user",
        ReaderKind::ConsumerGroup => "consumer group",
        other => other.as_str(),
    }
}

pub(crate) fn source_label(kind: SourceKind) -> &'static str {
    match kind {
        SourceKind::Files => "Files",
        SourceKind::Dbt => "dbt",
        SourceKind::Views => "Views",
        SourceKind::Statistics => "Query statistics",
        SourceKind::QueryLog => "Query log",
        SourceKind::Metabase => "Metabase",
        SourceKind::Superset => "Superset",
        SourceKind::Kafka => "Kafka",
        SourceKind::DataHub => "DataHub",
        SourceKind::OpenLineage => "OpenLineage",
    }
}

pub(crate) fn discovered_chip() -> Html {
    chip(Tone::Plain, "Discovered")
}

/// None for the usual reader, whose team is asked.
pub(crate) fn state_chip(state: ReaderState) -> Option<Html> {
    Some(match state {
        ReaderState::Subscribed => return None,
        ReaderState::Unclaimed => chip(Tone::Warn, "Unclaimed"),
        ReaderState::Occasional => chip(Tone::Plain, "Now and then"),
        ReaderState::Own => chip(Tone::Plain, "The owner's"),
        ReaderState::Muted => chip(Tone::Plain, "Muted"),
        ReaderState::SetAside => chip(Tone::Plain, "Set aside"),
    })
}

/// `1 query`, `48,210 queries`.
pub(crate) fn queries(calls: u64) -> String {
    match calls {
        1 => "1 query".to_owned(),
        _ => format!(
            "{} queries",
            words::grouped(calls.try_into().unwrap_or(i64::MAX))
        ),
    }
}

/// `12 queries, last read 2 hours ago`, or as much of it as is known.
pub(crate) fn activity(frame: &Frame, calls: Option<u64>, last: Option<Timestamp>) -> Option<Html> {
    let lead = match (calls, last) {
        (None, None) => return None,
        (None, Some(_)) => "last read ".to_owned(),
        (Some(calls), None) => queries(calls),
        (Some(calls), Some(_)) => format!("{}, last read ", queries(calls)),
    };
    Some((lead, last.map(|at| ago(frame, at))).into_html())
}

/// The object, if the path stands for its rows alone, as `count(*)` reads them.
pub(crate) fn rows_only(path: &str) -> Option<&str> {
    path.strip_suffix("[]").filter(|name| !name.contains('.'))
}

/// What a reader reads, after `lead`. A long list is folded and never cut, since people decide on it.
pub(crate) fn paths(lead: &str, paths: &[String]) -> Html {
    // Where all are fields of one object, it goes without saying.
    let object = paths.first().and_then(|path| path.split_once('.'));
    let prefix = object.map(|(object, _)| format!("{object}."));
    let prefix = prefix.filter(|own| paths.iter().all(|path| path.starts_with(own.as_str())));
    let skipped = prefix.map_or(0, |own| own.len());
    let one = |path: &String| match rows_only(path) {
        Some(object) => (code(object), " (rows only)").into_html(),
        None if !path.contains('.') => (code(path), " (all fields)").into_html(),
        None => code(&path[skipped..]),
    };
    let listed = |some: &[String]| {
        let some = some.iter().enumerate();
        Vec::from_iter(
            some.map(|(index, path)| ((index > 0).then_some(", "), one(path)).into_html()),
        )
    };
    let (first, rest) = paths.split_at(paths.len().min(PATHS_SHOWN));
    let rest = (!rest.is_empty()).then(|| {
        view! { <details class="fold rest"><summary>{format!("{} more", rest.len())}</summary><p>{listed(rest)}</p></details> }
    });
    let all = paths.is_empty().then_some("all fields");
    view! { <div class="paths"><p>{format!("{lead} ")}{all}{listed(first)}</p>{rest}</div> }
        .into_html()
}
