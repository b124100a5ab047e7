//! What a contract still lacks, and how to add it.

use catalog::words;
use contract::{FieldAt, Object, Status};
use leptos::prelude::*;

use super::ContractPage;
use super::connect::snippet;
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::layout::{Tone, card, chip};
use crate::parts::text::ticks;

struct Item {
    title: &'static str,
    /// What is missing. `None` if nothing is.
    lack: Option<String>,
    fix: &'static str,
    example: &'static str,
}

fn unless(holds: bool, lack: &str) -> Option<String> {
    (!holds).then(|| lack.to_owned())
}

fn says(text: &Option<String>) -> bool {
    text.as_ref().is_some_and(|text| !text.trim().is_empty())
}

/// Names those of `all` that lack something.
fn missing<'a>(names: impl Iterator<Item = &'a String>, all: usize, noun: &str) -> Option<String> {
    if all == 0 {
        return Some(format!("It lists no {noun}s."));
    }
    let names: Vec<String> = names.map(|name| format!("`{name}`")).collect();
    let all = words::count(all, noun);
    (!names.is_empty()).then(|| {
        format!(
            "Missing for {} of {all}: {}.",
            names.len(),
            words::list(&names)
        )
    })
}

/// The most useful to a reader come first.
fn items(data: &ContractPage) -> Vec<Item> {
    let model = &data.model;
    let fields = model.fields();
    let of_fields = |has: fn(&FieldAt<'_>) -> bool| {
        let lacking = fields.iter().filter(|at| !has(at));
        missing(lacking.map(|at| &at.path), fields.len(), "field")
    };
    let has_key = |object: &Object| object.all_fields().iter().any(|at| at.field.primary_key);
    let keyless = model.objects.iter().filter(|object| !has_key(object));
    let has_rule = model
        .objects
        .iter()
        .any(|object| !object.quality.is_empty())
        || fields
            .iter()
            .any(|at| !at.field.quality.is_empty() || !at.field.constraints.describe().is_empty());
    let unreviewed = data.summary.unreviewed_pii_fields;
    vec![
        Item {
            title: "A status in force",
            lack: unless(
                model.status != Status::Draft,
                "A draft promises nothing and can change without notice.",
            ),
            fix: "Set its status once the fields are right.",
            example: "status: active",
        },
        Item {
            title: "A purpose",
            lack: unless(says(&model.terms.purpose), "It has no purpose."),
            fix: "Say in one sentence what a row stands for.",
            example: "description:\n  purpose: One row for each confirmed order.",
        },
        Item {
            title: "A meaning for every field",
            lack: of_fields(|at| says(&at.field.description)),
            fix: "Give each a `description`, with its unit and what an empty value means.",
            example: "- name: total\n  description: The sum before tax, in USD.",
        },
        Item {
            title: "A type for every field",
            lack: of_fields(|at| {
                at.field.logical_type.is_some()
                    || at.field.physical_type.is_some()
                    || !at.field.fields.is_empty()
            }),
            fix: "Give each a `logicalType`, so that a change of type is caught.",
            example: "- name: total\n  logicalType: number",
        },
        Item {
            title: "A key for every object",
            lack: missing(
                keyless.map(|object| &object.name),
                model.objects.len(),
                "object",
            ),
            fix: "Mark the fields that tell one row from another.",
            example: "- name: order_id\n  primaryKey: true",
        },
        Item {
            title: "A production server",
            lack: unless(
                model.servers.iter().any(contract::Server::is_production),
                "It names no production server.",
            ),
            fix: "Add the server, and readers get a snippet to connect.",
            example: "servers:\n  - {server: production, type: postgres, host: db.example.com, port: 5432, database: shop, schema: public}",
        },
        Item {
            title: "A place to ask",
            lack: unless(
                !model.contacts.is_empty() || !model.people.is_empty(),
                "It names no channel and no person.",
            ),
            fix: "Add a channel that the owner reads.",
            example: "support:\n  - {channel: \"#orders-data\", url: \"https://chat.example.com/orders-data\"}",
        },
        Item {
            title: "A promise of freshness",
            lack: unless(
                model.freshness().is_some(),
                "Without a promise, late data never shows as stale.",
            ),
            fix: "State the greatest age of the newest data.",
            example: "slaProperties:\n  - {property: latency, value: 1, unit: d}",
        },
        Item {
            title: "Rules for the values",
            lack: unless(
                has_rule,
                "It has no quality rule and no bound, pattern or list of values.",
            ),
            fix: "Add a rule to an object or a field.",
            example: "quality:\n  - {metric: rowCount, mustBeGreaterThan: 0}",
        },
        Item {
            title: "Results of checks",
            lack: unless(
                data.checks.iter().any(|check| check.passed.is_some()),
                "No check has reported lately, so nothing shows that the promises hold.",
            ),
            fix: "Run this after each load, or send the results of dbt, Soda or Great Expectations with `countersign report`.",
            example: "countersign check CONTRACT --data DATABASE_URL --report",
        },
        Item {
            title: "Terms of use",
            lack: unless(
                says(&model.terms.usage) || says(&model.terms.limitations),
                "It states no usage and no limitations.",
            ),
            fix: "Say how to read the data, and what it must not be used for.",
            example: "description:\n  usage: Keep the last row for each order.\n  limitations: Not for marketing mail.",
        },
        Item {
            title: "A domain",
            lack: unless(
                says(&model.domain),
                "People who browse by domain do not find it.",
            ),
            fix: "Name the part of the business that it is about.",
            example: "domain: sales",
        },
        Item {
            title: "A review of any personal data",
            lack: (unreviewed > 0).then(|| {
                format!(
                    "Governance has yet to review {}.",
                    words::count(unreviewed, "field")
                )
            }),
            fix: "Ask them, and give each such field a `description` and a `classification` to go by.",
            example: "",
        },
    ]
}

pub(super) fn tab(frame: &Frame, data: &ContractPage) -> Html {
    let (lacking, met): (Vec<Item>, Vec<Item>) = items(data)
        .into_iter()
        .partition(|item| item.lack.is_some());
    let all = lacking.len() + met.len();
    let edit = (frame.actor.is_member(&data.summary.owner) && !lacking.is_empty())
        .then(|| view! { <a class="button small end" href=format!("{}/edit", data.address())>"Edit the contract"</a> });
    let to_do = lacking.iter().map(|item| {
        view! {
            <li>
                <div class="line">{chip(Tone::Warn, "! Lacking")}<b>{item.title}</b></div>
                <p>{ticks(&format!("{} {}", item.lack.as_deref().unwrap_or_default(), item.fix))}</p>
                {(!item.example.is_empty()).then(|| snippet("For example", item.example.to_owned()))}
            </li>
        }
    });
    let done = met.iter().map(
        |item| view! { <li><span class="ticked" aria-hidden="true">"✓"</span>{item.title}</li> },
    );
    view! {
        <section class="card" id="score">
            <div class="line"><h2>{format!("{} of {all} in place", met.len())}</h2>{edit}</div>
            <progress max=all value=met.len() aria-label="Scorecard"></progress>
            <p class="muted">"What a reader needs in order to find, understand and trust the data. Nothing here holds up a publish."</p>
        </section>
        {(!lacking.is_empty()).then(|| card("Still lacking", view! { <ul class="versions lacking">{to_do.collect_view()}</ul> }.into_html()))}
        {(!met.is_empty()).then(|| card("In place", view! { <ul class="steps met">{done.collect_view()}</ul> }.into_html()))}
    }
    .into_html()
}
