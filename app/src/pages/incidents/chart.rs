//! The months as bars. The three measures differ in unit or size, so each has a chart of its own.

use catalog::health::{IncidentTally, IncidentTotals};
use leptos::prelude::*;

use super::{hours, month_as};
use crate::html::{Html, IntoHtml};
use crate::parts::layout::card;

const MAX_MONTHS: usize = 24;
/// So many names and figures fit side by side on a phone.
const MAX_LABELS: usize = 12;
/// In pixels. Widths are in percent and there is no `viewBox`, so text keeps its size.
const BASELINE: f64 = 104.0;
const TALLEST: f64 = 86.0;

pub(super) fn months(totals: &IncidentTotals) -> Option<Html> {
    let months = &totals.by_month[totals.by_month.len().saturating_sub(MAX_MONTHS)..];
    if months.iter().all(|month| month.incidents == 0) {
        return None;
    }
    let (first, last) = (months.first()?, months.last()?);
    let title = match (
        month_as(&first.name, "%B %Y"),
        month_as(&last.name, "%B %Y"),
    ) {
        (first, last) if first == last => first,
        (first, last) => format!("{first} to {last}"),
    };
    let charts = view! {
        <div class="bars">
            {chart("Incidents", "number", months, |month| month.incidents as f64)}
            {chart("Hours lost, as stated", "lost", months, |month| month.hours_lost)}
            {chart("Hours open", "open", months, |month| month.hours_open)}
        </div>
    };
    Some(card(title, charts.into_html()))
}

/// Short enough to stand over a bar.
fn brief(value: f64) -> String {
    match value {
        ..9.95 => hours(value),
        ..999.5 => format!("{value:.0}"),
        ..9950.0 => format!("{:.1}k", value / 1000.0),
        _ => format!("{:.0}k", value / 1000.0),
    }
}

fn chart(
    name: &'static str,
    class: &'static str,
    months: &[IncidentTally],
    measure: fn(&IncidentTally) -> f64,
) -> Html {
    let highest = months
        .iter()
        .max_by(|a, b| measure(a).total_cmp(&measure(b)));
    let highest = highest.filter(|month| measure(month) > 0.0);
    let label = match highest {
        None => format!("{name}: none in any month."),
        Some(month) => format!(
            "{name}: highest in {}, with {}. The table “By month” has every figure.",
            month_as(&month.name, "%B %Y"),
            hours(measure(month))
        ),
    };
    let (slot, step) = (
        100.0 / months.len() as f64,
        months.len().div_ceil(MAX_LABELS),
    );
    let percent = |slots: f64| format!("{:.2}%", slots * slot);
    let column = |(place, month): (usize, &IncidentTally)| {
        let (value, left) = (measure(month), place as f64);
        let bar = highest.filter(|_| value > 0.0).map(|highest| {
            let height = (TALLEST * value / measure(highest)).round().max(2.0);
            let figure = (step == 1 || month.name == highest.name).then(|| {
                view! { <text class="figure" x=percent(left + 0.5) y={BASELINE - height - 4.0}>{brief(value)}</text> }
            });
            view! {
                <g>
                    <title>{format!("{}: {}", month_as(&month.name, "%B %Y"), hours(value))}</title>
                    <rect x=percent(left + 0.15) y={BASELINE - height} width=percent(0.7) height=height rx="2" />
                    {figure}
                </g>
            }
        });
        let is_named = (months.len() - 1 - place).is_multiple_of(step);
        let name = is_named.then(|| view! { <text x=percent(left + 0.5) y={BASELINE + 15.0}>{month_as(&month.name, "%b")}</text> });
        (bar, name).into_html()
    };
    view! {
        <figure class=class>
            <figcaption>{name}</figcaption>
            <svg role="img" aria-label=label width="100%" height={BASELINE + 20.0}>
                <line x1="0" x2="100%" y1=BASELINE y2=BASELINE />
                {months.iter().enumerate().map(column).collect_view()}
            </svg>
        </figure>
    }
    .into_html()
}
