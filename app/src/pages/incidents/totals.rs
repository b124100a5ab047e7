//! What leadership asks: what incidents cost, beside the breaking changes that were announced.

use catalog::health::{IncidentCause, IncidentTally, IncidentTotals};
use catalog::links;
use leptos::prelude::*;

use super::hours;
use crate::parts::layout::{card, link};

const MOST_TEAMS: usize = 15;

pub(super) fn headline(totals: &IncidentTotals) -> AnyView {
    let figures = [
        (totals.open.to_string(), "Open now"),
        (totals.total.incidents.to_string(), "Incidents in 12 months"),
        (hours(totals.total.hours_lost), "Hours lost in 12 months"),
        (
            totals.total.changes_with_notice.to_string(),
            "Breaking changes with notice",
        ),
    ];
    let figures = figures
        .map(|(figure, name)| view! { <div class="card"><dt>{name}</dt><dd>{figure}</dd></div> });
    view! { <dl class="headline">{figures}</dl> }.into_any()
}

pub(super) fn cards(totals: &IncidentTotals) -> AnyView {
    let is_blank = |tally: &&IncidentTally| tally.incidents + tally.changes_with_notice == 0;
    let mut months: Vec<&IncidentTally> = totals.by_month.iter().skip_while(is_blank).collect();
    months.reverse();
    let month = |name: &str| {
        let first = format!("{name}-01").parse::<jiff::civil::Date>();
        first
            .map_or(name.to_owned(), |first| first.strftime("%B %Y").to_string())
            .into_any()
    };
    let team = |name: &str| link(format!("/incidents?owner={}", links::encode(name)), name);
    let cause = |name: &str| {
        link(
            format!("/incidents?cause={name}"),
            IncidentCause::parse(name).map_or(name, |cause| cause.label()),
        )
    };
    let teams = match totals.by_team.len() > MOST_TEAMS {
        true => format!("By team, the {MOST_TEAMS} that lost most"),
        false => "By team".to_owned(),
    };
    (
        table("By month", "Month", months, &month, true),
        table(
            &teams,
            "Owner",
            totals.by_team.iter().take(MOST_TEAMS).collect(),
            &team,
            true,
        ),
        table(
            "By cause",
            "Cause",
            totals.by_cause.iter().collect(),
            &cause,
            false,
        ),
    )
        .into_any()
}

fn table(
    title: &str,
    heading: &'static str,
    tallies: Vec<&IncidentTally>,
    name: &dyn Fn(&str) -> AnyView,
    with_changes: bool,
) -> Option<AnyView> {
    let line = |tally: &&IncidentTally| {
        view! {
            <tr>
                <th scope="row">{name(&tally.name)}</th>
                <td>{tally.incidents}</td>
                <td>{hours(tally.hours_lost)}</td>
                {with_changes.then(|| view! { <td>{tally.changes_with_notice}</td> })}
            </tr>
        }
    };
    let table = view! {
        <table class="figures tallies">
            <thead>
                <tr>
                    <th>{heading}</th><th>"Incidents"</th><th>"Hours lost"</th>
                    {with_changes.then(|| view! { <th>"Changes with notice"</th> })}
                </tr>
            </thead>
            <tbody>{tallies.iter().map(line).collect_view()}</tbody>
        </table>
    };
    (!tallies.is_empty()).then(|| card(title, table.into_any()))
}
