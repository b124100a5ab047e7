//! Monte Carlo's alerts with what each has matched, and where an admin sets up its webhook.

use api::Page;
use catalog::access::Action;
use catalog::links::{self, MONTE_CARLO};
use catalog::monte_carlo::{Alert, AlertFilter, AlertTable};
use jiff::Timestamp;
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};
use crate::parts::form::{action_button, confirmed_button};
use crate::parts::layout::{Tone, card, chip, heading, link, more, row, rows, secret, tabs};
use crate::parts::text::{code, ticks};
use crate::parts::time::ago;
use crate::{Frame, Section};

const TABLES_SHOWN: usize = 10;

pub struct MonteCarloPage {
    /// None while the webhook is off.
    pub since: Option<Timestamp>,
    pub url: String,
    pub new_secret: Option<String>,
    pub filter: AlertFilter,
    pub alerts: Page<Alert>,
}

pub fn page(frame: &Frame, data: &MonteCarloPage) -> String {
    frame.page(Section::Other, "Monte Carlo", || {
        let lead = "An open alert makes the contract of its table fail. Its resolution takes only that failure back.";
        let unmatched = format!("{MONTE_CARLO}?show=unmatched");
        let (address, none) = match data.filter.unmatched {
            true => (unmatched.as_str(), "No alert has missed its contract."),
            false => (MONTE_CARLO, "No alert has come yet."),
        };
        let choices = tabs([
            (MONTE_CARLO.to_owned(), "All alerts".to_owned(), !data.filter.unmatched),
            (unmatched.clone(), "Not matched".to_owned(), data.filter.unmatched),
        ]);
        let new_secret = data.new_secret.as_ref().map(|value| {
            secret("Copy this secret into the webhook in Monte Carlo now. It is not shown again.", value)
        });
        view! {
            {heading("Monte Carlo", lead)}
            {new_secret}
            <div class="columns">
                <div>
                    {choices}
                    <div class="card">
                        {rows(data.alerts.items.iter().map(|alert| alert_row(frame, alert)), none)}
                        {more(address, data.alerts.next.as_ref())}
                    </div>
                </div>
                <aside>{card("Webhook", webhook(frame, data))}</aside>
            </div>
        }
        .into_html()
    })
}

fn webhook(frame: &Frame, data: &MonteCarloPage) -> Html {
    let state = match data.since {
        Some(since) => ("It is on. Its secret was set ", ago(frame, since), ".").into_html(),
        None => "It is off until an admin makes a secret.".into_html(),
    };
    let action = |verb: &str| format!("{MONTE_CARLO}/{verb}");
    let buttons = frame.actor.may(Action::Administer).then(|| match data.since {
        None => action_button(action("secret"), "primary", "Make a secret"),
        Some(_) => (
            confirmed_button(
                action("secret"),
                "Replace the secret",
                "Monte Carlo's messages are refused until it has the new one.",
            ),
            confirmed_button(
                action("off"),
                "Switch it off",
                "No resolution can arrive then. An open alert counts until the contract's owner retires its check.",
            ),
        )
            .into_html(),
    });
    view! {
        <p>{state}</p>
        <p class="small muted">"In Monte Carlo, add a webhook to an audience, with the secret and this address:"</p>
        <p class="check">{code(&data.url)}</p>
        {buttons.map(|buttons| view! { <div class="actions">{buttons}</div> })}
    }
    .into_html()
}

fn table_line(table: &AlertTable) -> Html {
    let field = table.field.as_ref().map(|field| (" ", code(field)));
    let contracts = table.contracts.iter().map(|id| {
        (
            " · ",
            link(format!("{}?tab=health", links::contract(id)), id),
        )
    });
    let reason = table.reason.as_ref().map(|reason| (" · ", ticks(reason)));
    view! { <p class="check small">{code(&table.name)}{field}{contracts.collect_view()}{reason}</p> }.into_html()
}

fn alert_row(frame: &Frame, alert: &Alert) -> Html {
    let in_words = |status: &String| status.replace('_', " ");
    let name = match &alert.url {
        Some(url) => link(url, &alert.name),
        None => alert.name.clone().into_html(),
    };
    let mut tables = Vec::from_iter(&alert.tables);
    tables.sort_by_key(|table| table.reason.is_none());
    let rest = match tables.len() {
        0 => Some("It names no table, so it moves no health.".to_owned()),
        1..=TABLES_SHOWN => None,
        all => Some(format!(
            "And {} more, which the API lists.",
            all - TABLES_SHOWN
        )),
    };
    let ignored = alert.ignored_status.as_ref().map(|status| {
        let text = format!(
            "A message with the status “{}” came a second time, and was taken for a replay. If that status is true, choose another like it in Monte Carlo.",
            in_words(status)
        );
        view! { <p class="small">{text}</p> }
    });
    let status = alert
        .status
        .as_ref()
        .map(|status| format!("{}, ", in_words(status)));
    let main = view! {
        <p class="check"><b>{name}</b></p>
        {tables.into_iter().take(TABLES_SHOWN).map(table_line).collect_view()}
        {rest.map(|rest| view! { <p class="small">{rest}</p> })}
        {ignored}
        <p class="small muted">{status}{ago(frame, alert.changed_at)}</p>
    };
    let state = match alert.resolved {
        true => chip(Tone::Plain, "Resolved"),
        false => chip(Tone::Bad, "✕ Open"),
    };
    row(main.into_html(), state)
}
