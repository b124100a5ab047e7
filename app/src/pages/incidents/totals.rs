//! What leadership asks: what incidents cost, beside the breaking changes that were announced.

use catalog::health::{IncidentCause, IncidentFilter, IncidentTally, IncidentTotals};
use leptos::prelude::*;

use super::{address, hours, month_as, period};
use crate::html::{Html, IntoHtml};
use crate::parts::layout::{card, link};

const MAX_TEAMS: usize = 15;

/// Where nobody has stated any, a 0 would say that nothing was lost.
fn hours_lost(tally: &IncidentTally) -> Html {
    match (tally.incidents, tally.incidents_with_hours_lost) {
        (1.., 0) => view! { <span class="muted unstated">"not stated"</span> }.into_html(),
        _ => hours(tally.hours_lost).into_html(),
    }
}

pub(super) fn headline(totals: &IncidentTotals, filter: &IncidentFilter) -> Html {
    let total = &totals.total;
    let lost = match (total.incidents_with_hours_lost, total.incidents) {
        (0, _) => "Hours lost".to_owned(),
        (stated, all) => format!("Hours lost, stated for {stated} of {all}"),
    };
    let mut figures = vec![
        (totals.open.into_html(), "Open now".to_owned()),
        (
            total.incidents.into_html(),
            format!("Incidents in {}", period(filter.months)),
        ),
        (hours_lost(total), lost),
        (hours(total.hours_open).into_html(), "Hours open".to_owned()),
    ];
    figures.extend(filter.admits_releases().then(|| {
        (
            total.changes_with_notice.into_html(),
            "Breaking changes with notice".to_owned(),
        )
    }));
    let figures = figures
        .into_iter()
        .map(|(figure, name)| view! { <div class="card"><dt>{name}</dt><dd>{figure}</dd></div> });
    view! { <dl class="headline">{figures.collect_view()}</dl> }.into_html()
}

pub(super) fn cards(totals: &IncidentTotals, filter: &IncidentFilter) -> Html {
    let is_blank = |tally: &&IncidentTally| tally.incidents + tally.changes_with_notice == 0;
    let mut months: Vec<&IncidentTally> = totals.by_month.iter().skip_while(is_blank).collect();
    months.reverse();
    let month = |name: &str| month_as(name, "%b %Y").into_html();
    let team = |name: &str| {
        let narrowed = IncidentFilter {
            owner: Some(name.to_owned()),
            ..filter.clone()
        };
        link(address("/incidents", &narrowed), name)
    };
    let cause = |name: &str| {
        let cause = IncidentCause::parse(name);
        let narrowed = IncidentFilter {
            cause,
            ..filter.clone()
        };
        link(
            address("/incidents", &narrowed),
            cause.map_or(name, |cause| cause.label()),
        )
    };
    let by_team = match totals.by_team.len() > MAX_TEAMS {
        true => format!("By team, the {MAX_TEAMS} that lost most"),
        false => "By team".to_owned(),
    };
    let teams = totals.by_team.iter().take(MAX_TEAMS).collect();
    let causes = totals.by_cause.iter().collect();
    let with_changes = filter.admits_releases();
    (
        table("By month", "Month", months, &month, with_changes),
        table(&by_team, "Owner", teams, &team, with_changes),
        table("By cause", "Cause", causes, &cause, false),
    )
        .into_html()
}

fn table(
    title: &str,
    heading: &'static str,
    tallies: Vec<&IncidentTally>,
    name: &dyn Fn(&str) -> Html,
    with_changes: bool,
) -> Option<Html> {
    let line = |tally: &&IncidentTally| {
        view! {
            <tr>
                <th scope="row">{name(&tally.name)}</th>
                <td>{tally.incidents}</td>
                <td>{hours_lost(tally)}</td>
                <td>{hours(tally.hours_open)}</td>
                {with_changes.then(|| view! { <td>{tally.changes_with_notice}</td> })}
            </tr>
        }
    };
    let table = view! {
        <table class="figures tallies">
            <thead>
                <tr>
                    <th>{heading}</th><th>"Incidents"</th><th>"Hours lost"</th><th>"Hours open"</th>
                    {with_changes.then(|| view! { <th>"Changes with notice"</th> })}
                </tr>
            </thead>
            <tbody>{tallies.iter().map(line).collect_view()}</tbody>
        </table>
    };
    (!tallies.is_empty()).then(|| card(title, table.into_html()))
}
