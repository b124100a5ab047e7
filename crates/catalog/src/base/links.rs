//! The addresses of pages, for views, API answers and messages.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

pub const DESTINATIONS: &str = "/destinations";
pub const HELD_NOTICES: &str = "/held-notices";
pub const UNCLAIMED_READERS: &str = "/readers";
pub const MONITORS: &str = "/monitors";
pub const MONTE_CARLO: &str = "/monte-carlo";
pub const MONTE_CARLO_WEBHOOK: &str = "/api/webhooks/monte-carlo";

/// Any text as one segment of a path or one value of a query.
pub fn encode(text: &str) -> String {
    encoded(text).into_owned()
}

fn encoded(text: &str) -> Cow<'_, str> {
    utf8_percent_encode(text, RESERVED).into()
}

pub fn contract(id: &str) -> String {
    ["/contracts/", &encoded(id)].concat()
}

/// A field's own view, on its contract's page.
pub fn field(contract_id: &str, path: &str) -> String {
    let (id, path) = (encoded(contract_id), encoded(path));
    ["/contracts/", &id, "?field=", &path].concat()
}

pub fn usage(id: &str) -> String {
    format!("{}?tab=usage", contract(id))
}

pub fn lineage(id: &str) -> String {
    format!("{}/lineage", contract(id))
}

/// The graph of where a field comes from and where it goes.
pub fn trace(id: &str, path: &str) -> String {
    format!("{}?field={}", lineage(id), encode(path))
}

pub fn impact(id: &str, path: &str) -> String {
    format!("{}/impact?field={}", contract(id), encode(path))
}

pub fn term(slug: &str) -> String {
    format!("/glossary/{}", encode(slug))
}

pub fn product(id: &str) -> String {
    format!("/products/{}", encode(id.trim()))
}

pub fn domain(name: &str) -> String {
    format!("/domains/{}", encode(&search::folded(name)))
}

pub fn subject(name: &str) -> String {
    format!("/subjects/{}", encode(name))
}

pub fn proposal(number: i64) -> String {
    format!("/proposals/{number}")
}

pub fn change_set(number: i64) -> String {
    format!("/change-sets/{number}")
}

pub fn destination(id: i64) -> String {
    format!("{DESTINATIONS}/{id}")
}

pub fn incident(number: i64) -> String {
    format!("/incidents/{number}")
}

pub fn monitor(id: &str) -> String {
    format!("{MONITORS}/{}", encode(id))
}

pub fn monitors(team: Option<&str>) -> String {
    team.map_or(MONITORS.to_owned(), |slug| {
        format!("{MONITORS}?team={}", encode(slug))
    })
}

/// The form that revises a proposal.
pub fn revision(contract: &str, proposal: i64) -> String {
    format!("/publish?contract={}&proposal={proposal}", encode(contract))
}

pub fn request(number: i64) -> String {
    format!("/requests/{number}")
}

pub fn person(id: i64) -> String {
    format!("/people/{id}")
}

pub fn team(slug: &str) -> String {
    format!("/teams/{}", encode(slug))
}

pub fn team_notifications(slug: &str) -> String {
    format!("{}/notifications", team(slug))
}

pub fn team_readers(slug: &str) -> String {
    format!("{}/readers", team(slug))
}

/// Those of one `contract`, or of one `owner`.
pub fn unclaimed_readers(filter: &str, value: &str) -> String {
    format!("{UNCLAIMED_READERS}?{filter}={}", encode(value))
}

pub fn calendar(secret: &str) -> String {
    format!("/calendars/{secret}/deadlines.ics")
}

pub fn suspects(contract: &str) -> String {
    format!("/suspects?contract={}", encode(contract))
}

pub fn reviews(contract: &str) -> String {
    format!("/governance?tab=review&contract={}", encode(contract))
}

pub fn access_reviews(contract: &str) -> String {
    format!("/governance?tab=access&contract={}", encode(contract))
}
