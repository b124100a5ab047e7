//! Who reads a contract.

use api::Page;
use catalog::access::Action;
use catalog::readers::ReaderList;
use catalog::subscriptions::Subscription;
use catalog::{links, words};
use leptos::prelude::*;

use super::ContractPage;
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::form::action_button;
use crate::parts::layout::{Tone, card, chip, link, more, row, rows, team_link};
use crate::parts::readers::{NO_PURPOSE, discovered_chip, rows_only};
use crate::parts::text::{code, reader_name, ticks};
use crate::parts::time::ago;

pub(super) fn tab(
    frame: &Frame,
    data: &ContractPage,
    subscriptions: &Page<Subscription>,
    field: Option<&str>,
) -> Html {
    let shown = subscriptions
        .items
        .iter()
        .filter(|s| field.is_none_or(|path| s.reads(path)));
    let list = rows(
        shown.map(|subscription| {
            subscription_row(frame, subscription, team_link(&subscription.team))
        }),
        "Nobody subscribes yet, so no team is asked before a breaking change. If your team reads this data, subscribe.",
    );
    let mut address = data.tab_address("consumers");
    let narrowed = field.map(|path| {
        let all = link(address.clone(), "Show all");
        address.push_str(&format!("&field={}", links::encode(path)));
        view! { <p class="muted">"Those that read " {code(path)} ". " {all}</p> }
    });
    card(
        "Subscriptions",
        (narrowed, list, more(&address, subscriptions.next.as_ref())).into_html(),
    )
}

/// Where its team decides on a discovered subscription.
pub(crate) fn review_address(subscription: &Subscription) -> String {
    let list = match subscription.purpose.is_empty()
        && subscription.reader.as_ref() == Some(&subscription.name)
    {
        true => ReaderList::Waiting,
        false => ReaderList::Reviewed,
    };
    format!(
        "{}?list={}&contract={}",
        links::team_readers(&subscription.team),
        list.as_str(),
        links::encode(&subscription.contract)
    )
}

/// `subject` is the team on a contract's page, and the contract on a team's.
pub(crate) fn subscription_row(frame: &Frame, subscription: &Subscription, subject: Html) -> Html {
    let Subscription {
        contract,
        team,
        name,
        ..
    } = subscription;
    let quote = |path: &String| match rows_only(path) {
        Some(object) => format!("the rows of `{object}`"),
        None => format!("`{path}`"),
    };
    let quoted = |paths: &[String]| words::list(paths.iter().map(quote));
    let mut reads = match subscription.fields.as_slice() {
        [] => "Reads all fields".to_owned(),
        fields => format!("Reads {}", quoted(fields)),
    };
    reads.push_str(&format!(", built against {}.", subscription.version));
    if let Some(platform) = &subscription.subscribed_by {
        reads.push_str(&format!(" Subscribed by {platform}."));
    }
    if !subscription.missing_fields.is_empty() {
        reads.push_str(&format!(
            " Not in the current version: {}.",
            quoted(&subscription.missing_fields)
        ));
    }
    let purpose = match subscription.purpose.as_str() {
        "" => view! { <p class="muted">{NO_PURPOSE}</p> }.into_html(),
        text => view! { <p class="lines" dir="auto">{ticks(text)}</p> }.into_html(),
    };
    let last_read = subscription.last_read_at;
    let last_read = last_read.map(|at| (" Last read ", ago(frame, at), "."));
    let main = view! {
        <div class="line">
            <b>{subject}</b>
            <span>{reader_name(name, subscription.url.as_deref())}</span>
            {subscription.is_discovered().then(discovered_chip)}
            {subscription.orphaned.then(|| chip(Tone::Bad, "Orphaned"))}
            {(!subscription.choices.is_empty()).then(|| chip(Tone::Warn, "Fields to choose"))}
            {subscription.is_strict.then(|| chip(Tone::Plain, "Strict"))}
            {subscription.undone.then(|| chip(Tone::Warn, format!("{} was undone", subscription.version)))}
            {subscription.behind.then(|| chip(Tone::Warn, format!("Still on {}", subscription.version)))}
            {subscription.needs_confirmation.then(|| chip(Tone::Warn, "Not confirmed for a year"))}
        </div>
        {purpose}
        <p class="small muted">{ticks(&reads)}{last_read}</p>
        {crate::pages::governance::rejected_access(frame, subscription)}
    };
    let address = |action: &str| {
        format!(
            "{}/{action}?name={}&team={}",
            links::contract(contract),
            links::encode(name),
            links::encode(team)
        )
    };
    let (change, href) = match subscription.is_discovered() {
        true => ("Review", review_address(subscription)),
        false => ("Change", address("subscribe")),
    };
    let actions = frame.actor.may(Action::Subscribe(team)).then(|| {
        view! {
            {subscription.needs_confirmation.then(|| action_button(address("confirm"), "small", "Confirm"))}
            <a class="button small" href=href>{change}</a>
        }
    });
    row(main.into_html(), actions.into_html())
}
