//! Each promise beside its measured value, and how the last days went.

use api::Percent;
use catalog::health::{Hour, Keeping, PromiseKind, PromiseStanding, RECENT_DAYS};
use catalog::words;
use jiff::Timestamp;
use leptos::prelude::*;

use super::ContractPage;
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::health::days_strip;
use crate::parts::layout::{Tone, card, chip};
use crate::parts::plot::Plot;
use crate::parts::text::display_name;
use crate::parts::time::span;

pub(super) fn measured(frame: &Frame, promise: &PromiseStanding) -> Option<String> {
    let age =
        (promise.data_updated_at).map(|at| format!("{} old", span(at.min(frame.now), frame.now)));
    promise.measured.clone().or(age)
}

pub(super) fn promised(promise: &PromiseStanding) -> String {
    match promise.kind {
        PromiseKind::Freshness => format!("at most {}", promise.promised),
        _ => promise.promised.clone(),
    }
}

pub(super) fn word(keeping: Keeping) -> &'static str {
    match keeping {
        Keeping::Kept => "Kept",
        Keeping::NearLimit => "Near the limit",
        Keeping::Broken => "Broken",
        Keeping::NotMeasured => "Not measured",
    }
}

/// What it names, where another promise of its kind names something else.
pub(super) fn scope(data: &ContractPage, promise: &PromiseStanding) -> Option<String> {
    let mut all = data.health.promises.iter();
    let has_sibling =
        all.any(|other| other.kind == promise.kind && other.elements != promise.elements);
    (has_sibling && !promise.elements.is_empty()).then(|| words::list(&promise.elements))
}

pub(super) fn table(frame: &Frame, data: &ContractPage) -> Option<Html> {
    let promise_row = |promise: &PromiseStanding| {
        let (tone, mark) = match promise.keeping {
            Keeping::Kept => (Tone::Ok, "✓"),
            Keeping::NearLimit => (Tone::Warn, "!"),
            Keeping::Broken => (Tone::Bad, "✕"),
            Keeping::NotMeasured => (Tone::Plain, "?"),
        };
        let keeping = chip(tone, format!("{mark} {}", word(promise.keeping)));
        let scope = scope(data, promise)
            .map(|scope| view! { <span class="small muted scope">{scope}</span> });
        // The history knows only whether all promises of a kind were kept.
        let all = data.health.promises.iter();
        let attainment = promise.attainment.map(|share| {
            match all.filter(|other| other.kind == promise.kind).count() {
                1 => format!("{share} of the time"),
                several => format!("{share} of the time, all {several} together"),
            }
        });
        view! {
            <tr>
                <th scope="row">{display_name(promise.kind.as_str())}{scope}</th>
                <td data-name="Promised">{promised(promise)}</td>
                <td data-name="Measured">{measured(frame, promise).unwrap_or("–".to_owned())}</td>
                <td data-name="Kept">{attainment.unwrap_or("–".to_owned())}</td>
                <td>{keeping}</td>
            </tr>
        }
    };
    let promises = &data.health.promises;
    let table = view! {
        <table class="figures promises">
            <thead>
                <tr><th>"Promise"</th><th>"Promised"</th><th>"Measured"</th><th>{format!("Kept, {RECENT_DAYS} days")}</th><th>"Now"</th></tr>
            </thead>
            <tbody>{promises.iter().map(promise_row).collect_view()}</tbody>
        </table>
    };
    (!promises.is_empty()).then(|| card("Promises", table.into_html()))
}

pub(super) fn history(frame: &Frame, data: &ContractPage) -> Option<Html> {
    let report = &data.health;
    let series = |value: fn(&Hour) -> Option<f64>| {
        let points = report
            .hours
            .iter()
            .filter_map(|hour| Some((hour.hour, value(hour)?)));
        points.collect::<Vec<_>>()
    };
    // The plots put all objects together, so they have a limit only if all have the same.
    let limit = |kind| {
        let own = report
            .promises
            .iter()
            .filter(|promise| promise.kind == kind);
        let limits = Vec::from_iter(own.map(|promise| promise.limit));
        let is_shared = report.subjects.iter().all(|subject| {
            subject.object.is_none() || subject.promises.iter().any(|promise| promise.kind == kind)
        });
        (limits.first().copied())
            .filter(|first| is_shared && limits.iter().all(|limit| limit == first))
    };
    let is_total = |level: &contract::ServiceLevel| {
        matches!(level.promise, contract::Promise::Volume { per: None, .. })
    };
    let plots = [
        Plot {
            title: "Age of the data",
            points: series(|hour| hour.greatest_age_seconds.map(|age| age as f64)),
            limit: limit(PromiseKind::Freshness),
            is_bad: |age, limit| limit.is_some_and(|limit| age > limit),
            label: |age| {
                span(
                    Timestamp::UNIX_EPOCH,
                    Timestamp::from_second(age as i64).unwrap_or(Timestamp::MAX),
                )
            },
        },
        Plot {
            title: "Rows",
            points: series(|hour| hour.fewest_rows.map(|rows| rows as f64)),
            limit: limit(PromiseKind::Volume)
                .filter(|_| data.model.service_levels.iter().any(is_total)),
            is_bad: |rows, limit| rows < limit.unwrap_or(1.0),
            label: |rows| words::grouped(rows as i64),
        },
        Plot {
            title: "Checks passed",
            points: series(|hour| {
                Percent::of(hour.passed, hour.passed + hour.failed).map(|share| share.0)
            }),
            limit: None,
            is_bad: |share, _| share < 100.0,
            label: |share| Percent(share).to_string(),
        },
    ];
    // A run on one object and a run on all would count different rows.
    let plots = plots
        .iter()
        .filter(|plot| plot.title != "Rows" || data.model.objects.len() < 2);
    let attainment = report.attainment.map(|share| {
        view! { <p class="muted"><b>{share.to_string()}</b>" of the time with evidence, it was neither failing nor stale."</p> }
    });
    let content = view! {
        {attainment}
        {days_strip(&report.days)}
        <div class="plots">{plots.map(|plot| plot.draw(frame)).collect_view()}</div>
        <p class="small muted">"Each point, and each figure above a plot, is the worst of its hour."</p>
    };
    (!report.hours.is_empty())
        .then(|| card(format!("Last {RECENT_DAYS} days"), content.into_html()))
}
