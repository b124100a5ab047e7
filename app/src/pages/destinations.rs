//! The other catalogs that show our contracts, and how far each of them is.

use api::Page;
use catalog::destinations::{Destination, DestinationKind, DestinationState, UnmatchedTable};
use catalog::{links, words};
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, action_button, confirmed_button, submit};
use crate::parts::layout::{Tone, card, chip, fact, facts, heading, link, more, row, rows};
use crate::parts::text::ticks;
use crate::parts::time::ago;
use crate::{Frame, Section};

const KINDS: [DestinationKind; 3] = [
    DestinationKind::DataHub,
    DestinationKind::OpenMetadata,
    DestinationKind::Atlan,
];
const ABOUT_INSTANCES: &str = "Needed only where two sources there have a table of one name. \
    Each line ties a contract's host to a platform instance, service or connection: \
    `db.example.com = shop`.";

pub struct DestinationPage {
    pub destination: Destination,
    pub unmatched: Page<UnmatchedTable>,
    /// Why the test that this request made has failed.
    pub failed_test: Option<String>,
}

fn state(one: &Destination) -> Html {
    match one.state {
        DestinationState::Paused => chip(Tone::Plain, "Paused"),
        _ if one.held => chip(Tone::Warn, "Held"),
        _ if one.failing_since.is_some() => chip(Tone::Bad, "Failing"),
        DestinationState::Removing => chip(Tone::Warn, "Being removed"),
        DestinationState::Active if one.up_to_date => chip(Tone::Ok, "Up to date"),
        DestinationState::Active => chip(Tone::Plain, "Sending"),
    }
}

fn grouped(count: usize) -> String {
    words::grouped(count as i64)
}

pub fn list(frame: &Frame, all: &[Destination]) -> String {
    frame.page(Section::Other, "Destinations", || {
        let lead = "Show each contract on its table in DataHub, OpenMetadata or Atlan: \
            its owner, personal data, health, open proposals and deprecated fields.";
        let lines = all.iter().map(|one| {
            let counts = format!("{} matched · {} unmatched", grouped(one.matched), grouped(one.unmatched));
            let main = view! {
                <div class="line"><b>{link(links::destination(one.id), one.kind.name())}</b><span>{one.url.clone()}</span></div>
                <p class="small muted">{counts}</p>
            };
            row(main.into_html(), state(one))
        });
        let lines = (!all.is_empty()).then(|| rows(lines, ""));
        let form = Form::new(frame, links::DESTINATIONS);
        let kinds = KINDS.map(|kind| (kind.as_str().to_owned(), kind.name().to_owned()));
        let content = (
            form.input("kind", "Catalog").choice(kinds.into()),
            inputs(&form, None),
            submit("primary", "Add the destination"),
        );
        let form = match all.is_empty() {
            true => form.post(content.into_html()),
            false => form.folded("Add a destination", content.into_html()),
        };
        (heading("Destinations", lead), card("Catalogs", (lines, form).into_html())).into_html()
    })
}

fn inputs(form: &Form<'_>, old: Option<&Destination>) -> Html {
    let url = form
        .input("url", "Address")
        .value(old.map_or("", |old| &old.url))
        .required()
        .hint("For DataHub, that of its metadata service, such as `https://datahub.example.com/api/gms`.");
    let token = form.input("token", "Token").autocomplete("new-password");
    let token = match old {
        None => token
            .required()
            .hint("Of an account that may edit tables there. It is never shown again."),
        Some(_) => token.hint("Leave it empty to keep the token. Another address needs it again."),
    };
    let environment = old
        .is_none_or(|old| old.kind == DestinationKind::DataHub)
        .then(|| {
            form.input("environment", "Environment")
                .value(
                    old.and_then(|old| old.environment.clone())
                        .unwrap_or_default(),
                )
                .hint("Only for DataHub: that of its production datasets. `PROD` if it is empty.")
                .line("text")
        });
    let lines = old.into_iter().flat_map(|old| &old.instances);
    let lines = Vec::from_iter(lines.map(|own| format!("{} = {}", own.host, own.name)));
    let instances = form
        .input("instances", "Instances")
        .value(lines.join("\n"))
        .hint(ABOUT_INSTANCES);
    (
        url.line("url"),
        token.line("password"),
        environment,
        instances.area(3),
    )
        .into_html()
}

pub fn one(frame: &Frame, data: &DestinationPage) -> String {
    let one = &data.destination;
    frame.page(Section::Other, one.kind.name(), || {
        let address = links::destination(one.id);
        let failed_test = data.failed_test.clone().map(|error| {
            view! { <p class="banner bad" role="alert"><b>"The test failed. "</b>{error}</p> }
        });
        let form = Form::new(frame, address.clone());
        let settings = form.post((inputs(&form, Some(one)), submit("", "Save")).into_html());
        view! {
            <div class="heading">
                <div>
                    <p class="small muted crumbs">{link(links::DESTINATIONS, "Destinations")}</p>
                    <h1>{one.kind.name()}</h1>
                    <p class="muted">{one.url.clone()}</p>
                </div>
            </div>
            {failed_test}
            <div class="columns">
                <div class="stack">
                    {card("Status", (standing(frame, one), buttons(&address, one)).into_html())}
                    {card("Unmatched tables", unmatched(&address, &data.unmatched))}
                </div>
                <aside class="stack">{card("Settings", settings)}{card("Remove", removal(&address, one))}</aside>
            </div>
        }
        .into_html()
    })
}

fn standing(frame: &Frame, one: &Destination) -> Html {
    let mut all = vec![
        fact("State", state(one)),
        fact("Matched tables", grouped(one.matched)),
        fact("Unmatched tables", grouped(one.unmatched)),
    ];
    all.extend((one.waiting > 0).then(|| fact("Contracts waiting", grouped(one.waiting))));
    all.extend(
        one.failing_since
            .map(|at| fact("Began to fail", ago(frame, at))),
    );
    all.extend(
        one.next_attempt_at
            .map(|at| fact("Next attempt", ago(frame, at))),
    );
    let error = one
        .last_error
        .clone()
        .zip(one.last_error_at)
        .map(|(error, at)| {
            let class = if one.failing_since.is_some() {
                "banner bad"
            } else {
                "small muted"
            };
            view! { <p class=class>"The last error was "{ago(frame, at)}". "{error}</p> }
        });
    (facts(all), error).into_html()
}

fn buttons(address: &str, one: &Destination) -> Html {
    let button = |verb: &str, label: &str| action_button(format!("{address}/{verb}"), "", label);
    let others = match one.state {
        DestinationState::Active => vec![
            button("resend", "Send everything again"),
            button("pause", "Pause"),
        ],
        DestinationState::Paused => vec![button("resume", "Resume")],
        DestinationState::Removing => Vec::new(),
    };
    view! { <div class="actions">{button("test", "Test the connection")}{others}</div> }.into_html()
}

fn unmatched(address: &str, tables: &Page<UnmatchedTable>) -> Html {
    let lines = tables.items.iter().map(|table| {
        let main = view! {
            <div class="line"><b>{link(links::contract(&table.contract), &table.contract)}</b><span>{table.address.clone()}</span></div>
            <p class="small muted">{ticks(&table.problem)}</p>
        };
        row(main.into_html(), ().into_html())
    });
    let lead = (!tables.items.is_empty())
        .then(|| view! { <p class="muted">"These show no contract there. What was not found or was refused is tried again every hour."</p> });
    (
        lead,
        rows(lines, "None so far."),
        more(address, tables.next.as_ref()),
    )
        .into_html()
}

fn removal(address: &str, one: &Destination) -> Html {
    let take_back = (one.state != DestinationState::Removing).then(|| {
        confirmed_button(
            format!("{address}/remove"),
            "Take back and remove",
            "Countersign's tags, properties and results are taken off every table there. Then the destination goes.",
        )
    });
    let forget = confirmed_button(
        format!("{address}/forget"),
        "Remove only here",
        "The tables there keep what they show now, and it is never brought up to date.",
    );
    view! { <div class="actions">{take_back}{forget}</div> }.into_html()
}
