//! Subscribing to a contract, and changing or ending a subscription.

use std::collections::HashSet;

use catalog::contracts::ContractSummary;
use catalog::subscriptions::{Choice, Subscription};
use catalog::{links, words};
use contract::Contract;
use leptos::prelude::*;

use crate::parts::form::{Form, own_teams};
use crate::parts::layout::{Tone, chip, heading};
use crate::parts::text::{plain_start, ticks};
use crate::{Frame, Section};

/// More checkboxes make a browser crawl. Any other field can be typed or taken from a query.
const MOST_TICKS: usize = 2000;

pub struct SubscribePage<'a> {
    pub action: String,
    pub summary: &'a ContractSummary,
    pub model: &'a Contract,
    pub existing: Option<&'a Subscription>,
    /// What reading the pasted query found.
    pub notes: &'a [String],
}

pub fn page(frame: &Frame, data: &SubscribePage<'_>) -> String {
    let title = match data.existing {
        Some(existing) => format!("“{}” reads {}", existing.name, data.summary.title),
        None => format!("Subscribe to {}", data.summary.title),
    };
    frame.page(Section::Catalog, &title, || {
        let form = Form::new(frame, &data.action);
        let is_filled = |name: &str| form.sent_values(name).is_some_and(|texts| texts.iter().any(|text| !text.trim().is_empty()));
        let (has_query, has_paths) = (is_filled("query"), is_filled("paths"));
        let content = view! {
            <div class="columns reversed">
                <div class="card form">{terms(frame, &form, data)}</div>
                <div class="card form">
                    <fieldset class="ticks">
                        <legend>"Fields that you read"</legend>
                        <p class="hint">"Tick none to read all of them, future ones included. A field includes what is nested in it."</p>
                        {form.problem_with("fields")}
                        {data.notes.iter().map(|note| view! { <p class="banner plain" role="status"><span>{ticks(note)}</span></p> }).collect_view()}
                        {checkboxes(&form, data)}
                    </fieldset>
                    <details class="fold" open=has_query>
                        <summary>"Take the fields from a query"</summary>
                        <div class="form">
                            {form.input("query", "SQL query or dbt manifest").code_area(6)}
                            <div class="actions"><button class="button" name="find" value="true" formnovalidate>"Tick the fields it reads"</button></div>
                        </div>
                    </details>
                    <details class="fold" open=has_paths>
                        <summary>"Name other fields"</summary>
                        {form.input("paths", "Paths, one on each line").hint("For a field that an open proposal adds.").code_area(3)}
                    </details>
                </div>
            </div>
        };
        let lead = "Your team is told of every change, and is asked before one that breaks these fields can ship.";
        (heading(&title, lead), data.existing.and_then(choices), form.post(content.into_any())).into_any()
    })
}

fn choices(subscription: &Subscription) -> Option<AnyView> {
    let what = words::list(subscription.choices.iter().map(Choice::describe));
    let text = format!("{what}. Tick the fields that you read now, untick the others, and save.");
    let banner = view! { <p class="banner warn" role="status"><span>{ticks(&text)}</span></p> };
    (!what.is_empty()).then(|| banner.into_any())
}

fn terms(frame: &Frame, form: &Form<'_>, data: &SubscribePage<'_>) -> AnyView {
    let purpose = form
        .input("purpose", "Purpose")
        .value(
            data.existing
                .map(|existing| existing.purpose.clone())
                .unwrap_or_default(),
        )
        .required()
        .hint("What your team does with the data. The owner and governance read this.")
        .area(3);
    let is_strict = data.existing.is_some_and(|existing| existing.is_strict);
    let strict = view! {
        <div>
            {form.checkbox("strict", "Strict: ask us about risky changes too", is_strict)}
            <p class="hint">"Such as a new allowed value or a reworded meaning of one of these fields."</p>
        </div>
    };
    let Some(existing) = data.existing else {
        let teams = own_teams(frame);
        return view! {
            {(teams.len() > 1).then(|| form.input("team", "Team").choice(teams))}
            {form.input("name", "What reads it").required().hint("The dashboard, model or job.").line("text")}
            {purpose}
            {strict}
            <p class="hint">
                "By subscribing you accept the "
                <a href=format!("{}?tab=terms", links::contract(&data.summary.id))>"usage terms"</a>
                {if data.summary.pii_fields > 0 { ". Governance reviews a subscription that covers personal data." } else { "." }}
            </p>
            <div class="actions"><button class="button primary">"Subscribe"</button></div>
        }
        .into_any();
    };
    let current = format!("The current version is {}.", data.summary.version);
    let end = format!(
        "{}/unsubscribe?name={}&team={}",
        links::contract(&existing.contract),
        links::encode(&existing.name),
        existing.team
    );
    view! {
        {purpose}
        {form.input("version", "Built against").value(&existing.version).hint(&current).line("text")}
        {strict}
        <div class="actions">
            <button class="button primary">"Save"</button>
            <button class="button danger" formaction=end formnovalidate>"End the subscription"</button>
        </div>
    }
    .into_any()
}

fn checkboxes(form: &Form<'_>, data: &SubscribePage<'_>) -> Vec<AnyView> {
    let stored = || {
        data.existing
            .iter()
            .flat_map(|existing| &existing.fields)
            .map(String::as_str)
            .collect()
    };
    let ticked: Vec<&str> = form.sent_values("fields").unwrap_or_else(stored);
    let mut unlisted: HashSet<&str> = ticked.iter().copied().collect();
    let checkbox = |path: &str, is_ticked: bool, depth: usize, about: AnyView| {
        view! {
            <label class=format!("tick depth-{}", depth.min(5))>
                <input type="checkbox" name="fields" value=path.to_owned() checked=is_ticked />
                <code>{path.to_owned()}</code>
                {about}
            </label>
        }
        .into_any()
    };
    let mut boxes = Vec::new();
    for at in data.model.fields().into_iter().take(MOST_TICKS) {
        let meaning = plain_start(at.field.description.as_deref().unwrap_or_default(), 120);
        let about = view! {
            {at.field.declared_pii().map(|_| chip(Tone::Pii, "PII"))}
            <span class="small muted">{meaning}</span>
        };
        boxes.push(checkbox(
            &at.path,
            unlisted.remove(at.path.as_str()),
            at.depth,
            about.into_any(),
        ));
    }
    // Saving must not drop a field just because it has no box above.
    let missing = data.existing.iter().flat_map(|own| &own.missing_fields);
    let missing: HashSet<&str> = missing.map(String::as_str).collect();
    for path in ticked.into_iter().filter(|path| unlisted.remove(path)) {
        let is_gone = missing.contains(path);
        boxes.push(checkbox(
            path,
            true,
            0,
            is_gone
                .then(|| chip(Tone::Warn, "not in the current version"))
                .into_any(),
        ));
    }
    boxes
}
