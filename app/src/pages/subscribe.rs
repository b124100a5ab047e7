//! Subscribing to a contract, and changing or ending a subscription.

use std::collections::HashSet;

use api::{Choice, ContractSummary};
use catalog::subscriptions::Subscription;
use catalog::{links, words};
use contract::Contract;
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, confirmed_button, hidden, own_teams, own_teams_besides};
use crate::parts::layout::{Tone, chip};
use crate::parts::text::{plain_start, ticks};
use crate::{Frame, Section};

/// More checkboxes make a browser crawl. Any other field can be typed or taken from a query.
const MAX_TICKS: usize = 2000;

pub struct SubscribePage<'a> {
    pub action: String,
    pub summary: &'a ContractSummary,
    pub model: &'a Contract,
    pub existing: Option<&'a Subscription>,
    /// What reading the pasted query found.
    pub notes: &'a [String],
    /// The open proposals that the existing subscription's team objects to.
    pub objections: &'a [i64],
}

/// The hidden input that marks the query whose fields have been ticked.
pub const TICKED_QUERY: &str = "ticked_query";

const SHOWN_FIELDS: &str = "shown_fields";

/// What a subscription is worth to `team`, as one or two sentences.
pub fn promise(contract: &ContractSummary, team: &str) -> &'static str {
    match contract.status.as_str() {
        "draft" => {
            "This contract is a draft, and can change without notice. Your team is told of changes, and is asked only once it is active."
        }
        "retired" => "This contract is retired. It promises nothing, and its data may be gone.",
        _ if contract.owner == team => {
            "Your team owns this contract, so its own subscription holds no change up."
        }
        _ => {
            "Your team is told of every change, and is asked before one that breaks these fields can ship."
        }
    }
}

/// The visitor's teams that could subscribe, the likeliest first. The owner is one only on its own.
fn teams(frame: &Frame, contract: &ContractSummary) -> Vec<(String, String)> {
    let others = own_teams_besides(frame, &contract.owner);
    if others.is_empty() {
        own_teams(frame)
    } else {
        others
    }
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
            // Enter presses a form's first button, which must not be the query's.
            <button hidden></button>
            <div class="columns">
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
                            {form.input("query", "SQL query or dbt manifest").hint("The fields that it reads are added to those that you tick.").code_area(6)}
                            {form.sent_values(TICKED_QUERY).and_then(|marks| marks.first().map(|mark| hidden(TICKED_QUERY, mark)))}
                            <div class="actions"><button class="button" name="find" value="true" formnovalidate>"Tick the fields it reads"</button></div>
                        </div>
                    </details>
                    <details class="fold" open=has_paths>
                        <summary>"Name other fields"</summary>
                        {form.input("paths", "Paths, one on each line").hint("For a field that an open proposal adds.").code_area(3)}
                    </details>
                </div>
                <div class="card form">{terms(frame, &form, data)}</div>
            </div>
        };
        let first_team = teams(frame, data.summary).into_iter().next().unwrap_or_default().0;
        let team = data.existing.map_or(first_team, |existing| existing.team.clone());
        let end = data.existing.map(|existing| end_button(existing, data));
        view! {
            <div class="heading">
                <div><h1>{title.clone()}</h1><p class="muted">{promise(data.summary, &team)}</p></div>
                <div class="actions">{end}</div>
            </div>
            {data.existing.and_then(|own| super::governance::rejected_access(frame, own))}
            {data.existing.filter(|own| own.is_discovered()).map(|_| view! {
                <p class="banner plain">"This subscription was discovered, and follows its source. Saving adopts it: it then stays as you save it."</p>
            })}
            {data.existing.and_then(choices)}
            {objections(data).map(|text| view! { <p class="banner warn">{text}</p> })}
            {form.post(content.into_html())}
        }
        .into_html()
    })
}

fn objections(data: &SubscribePage<'_>) -> Option<String> {
    let numbers = data.objections.iter();
    let proposals = words::list(numbers.map(|number| format!("proposal {number}")));
    let team = &data.existing.filter(|_| !proposals.is_empty())?.team;
    Some(format!(
        "The objection of {team} to {proposals} counts only while one of its subscriptions reads what would change."
    ))
}

fn end_button(subscription: &Subscription, data: &SubscribePage<'_>) -> Html {
    // It would be found again.
    if subscription.is_discovered() {
        let href = super::contract::review_address(subscription);
        return view! { <a class="button" href=href>"Mute it"</a> }.into_html();
    }
    let action = format!(
        "{}/unsubscribe?name={}&team={}",
        links::contract(&subscription.contract),
        links::encode(&subscription.name),
        subscription.team
    );
    let consequence = match &subscription.downstream {
        Some(id) => format!(
            "Your contract `{id}` lists this one as upstream. While it does, the subscription stays, and goes back to all fields."
        ),
        None => format!(
            "Changes that break `{}` can then ship without asking {}, and {} is told. {}",
            subscription.name,
            subscription.team,
            data.summary.owner,
            objections(data).unwrap_or_default()
        ),
    };
    confirmed_button(action, "End the subscription", consequence)
}

fn choices(subscription: &Subscription) -> Option<Html> {
    let what = words::list(subscription.choices.iter().map(Choice::describe));
    let text = format!("{what}. Tick the fields that you read now, untick the others, and save.");
    let banner = view! { <p class="banner warn" role="status"><span>{ticks(&text)}</span></p> };
    (!what.is_empty()).then(|| banner.into_html())
}

fn terms(frame: &Frame, form: &Form<'_>, data: &SubscribePage<'_>) -> Html {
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
    let url = form
        .input("url", "Link")
        .value(
            data.existing
                .and_then(|own| own.url.clone())
                .unwrap_or_default(),
        )
        .hint("Where the dashboard or job is, starting with https://.")
        .line("url");
    let is_strict = data.existing.is_some_and(|existing| existing.is_strict);
    let strict = view! {
        <div>
            {form.checkbox("strict", "Strict: ask us about risky changes too", is_strict)}
            <p class="hint">"Such as a new allowed value or a reworded meaning of one of these fields."</p>
        </div>
    };
    let Some(existing) = data.existing else {
        return view! {
            {(frame.actor.teams.len() > 1).then(|| form.input("team", "Team").choice(teams(frame, data.summary)))}
            {form.input("name", "What reads it").required().hint("The dashboard, model or job.").line("text")}
            {purpose}
            {url}
            {strict}
            <p class="hint">
                "By subscribing you accept the "
                <a href=format!("{}?tab=terms", links::contract(&data.summary.id))>"usage terms"</a>
                {if data.summary.pii_fields > 0 { ". Governance reviews a subscription that covers personal data." } else { "." }}
            </p>
            <div class="actions"><button class="button primary">"Subscribe"</button></div>
        }
        .into_html();
    };
    let current = format!("The current version is {}.", data.summary.version);
    view! {
        {purpose}
        {url}
        {form.input("version", "Built against").value(&existing.version).hint(&current).line("text")}
        {strict}
        <div class="actions"><button class="button primary">"Save"</button></div>
    }
    .into_html()
}

/// The stored fields, with the visitor's own ticking and unticking done to them. A colleague may
/// have changed them since the form was first shown.
fn merged_ticks<'a>(form: &Form<'a>, stored: &[&'a str]) -> Vec<&'a str> {
    let Some(sent) = form.sent_values("fields") else {
        return stored.to_vec();
    };
    let shown = form.sent_values(SHOWN_FIELDS).unwrap_or_default();
    let shown = shown
        .first()
        .and_then(|json| serde_json::from_str(json).ok());
    let Some::<HashSet<String>>(shown) = shown else {
        return sent;
    };
    let (now, mut known) = (HashSet::<&&str>::from_iter(stored), HashSet::new());
    let own = sent
        .iter()
        .filter(|path| !shown.contains(**path) || now.contains(path));
    let theirs = stored.iter().filter(|path| !shown.contains(**path));
    own.chain(theirs)
        .copied()
        .filter(|path| known.insert(*path))
        .collect()
}

fn checkboxes(form: &Form<'_>, data: &SubscribePage<'_>) -> Vec<Html> {
    let stored = data.existing.iter().flat_map(|existing| &existing.fields);
    let stored = Vec::from_iter(stored.map(String::as_str));
    let ticked = merged_ticks(form, &stored);
    let mut unlisted: HashSet<&str> = ticked.iter().copied().collect();
    let checkbox = |path: &str, is_ticked: bool, depth: usize, about: Html| {
        view! {
            <label class=format!("tick depth-{}", depth.min(5))>
                <input type="checkbox" name="fields" value=path.to_owned() checked=is_ticked />
                <code>{path.to_owned()}</code>
                {about}
            </label>
        }
        .into_html()
    };
    let mut boxes = vec![hidden(SHOWN_FIELDS, serde_json::json!(stored))];
    for at in data.model.fields().into_iter().take(MAX_TICKS) {
        let meaning = plain_start(at.field.description.as_deref().unwrap_or_default(), 120);
        let about = view! {
            {at.field.declared_pii().map(|_| chip(Tone::Pii, "PII"))}
            <span class="small muted">{meaning}</span>
        };
        boxes.push(checkbox(
            &at.path,
            unlisted.remove(at.path.as_str()),
            at.depth,
            about.into_html(),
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
                .into_html(),
        ));
    }
    boxes
}
