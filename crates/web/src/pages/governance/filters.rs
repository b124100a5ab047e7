//! The filters of the governance page, as its address holds them.

use api::ReviewState;
use app::pages::governance::Listing;
use catalog::audit::EventFilter;
use catalog::personal_data::{AccessFilter, ReviewCause, ReviewFilter};
use catalog::{Error, Result};
use jiff::Timestamp;
use jiff::civil::Date;

use crate::pages::{Form, Visit};

const TABS: [&str; 6] = [
    "review",
    "access",
    "inventory",
    "flows",
    "audit",
    "policies",
];
const FILTERS: [&str; 9] = [
    "q", "contract", "owner", "team", "actor", "cause", "state", "from", "to",
];

pub(super) fn listing(tab: &str, query: &Form) -> Listing {
    Listing {
        tab: TABS.into_iter().find(|own| *own == tab).unwrap_or(TABS[0]),
        filters: FILTERS
            .into_iter()
            .filter_map(|name| Some((name, text(query, name)?)))
            .collect(),
        cursor: query.optional("cursor"),
    }
}

pub(super) fn text(form: &Form, name: &str) -> Option<String> {
    form.optional(name).map(|text| text.trim().to_owned())
}

/// One of a list's words, or `None` if it is blank.
pub(super) fn choice<T>(
    form: &Form,
    name: &'static str,
    parse: fn(&str) -> Option<T>,
) -> Result<Option<T>> {
    let unknown = |word: &str| {
        Error::invalid(
            name,
            format!("`{word}` is not one of the choices for `{name}`."),
        )
    };
    text(form, name)
        .map(|word| parse(&word).ok_or_else(|| unknown(&word)))
        .transpose()
}

fn state(query: &Form) -> Result<Option<ReviewState>> {
    match query.get("state") {
        "any" => Ok(None),
        _ => choice(query, "state", ReviewState::parse),
    }
}

/// The query, with the slug or the id wherever a team or a contract was typed by its name.
pub(super) async fn resolved(visit: &Visit) -> Result<Form> {
    let Visit { catalog, actor, .. } = visit;
    let mut query = visit.query.clone();
    for name in ["contract", "owner", "team"] {
        let meant = match text(&query, name) {
            Some(typed) if name == "contract" => {
                catalog
                    .personal_data()
                    .resolve_contract(actor, &typed)
                    .await?
            }
            Some(typed) => catalog.personal_data().resolve_team(actor, &typed).await?,
            None => continue,
        };
        query.replace(name, [meant]);
    }
    Ok(query)
}

/// A list of work shows what waits, unless a state is asked for.
pub(super) fn waiting(query: &Form) -> Option<bool> {
    Some(query.optional("state").is_none())
}

pub(super) fn reviews(query: &Form) -> Result<ReviewFilter> {
    Ok(ReviewFilter {
        contract: text(query, "contract"),
        owner: text(query, "owner"),
        q: text(query, "q"),
        state: state(query)?,
        cause: choice(query, "cause", ReviewCause::parse)?,
        waiting: None,
    })
}

pub(super) fn access(query: &Form) -> Result<AccessFilter> {
    Ok(AccessFilter {
        contract: text(query, "contract"),
        team: text(query, "team"),
        q: text(query, "q"),
        state: state(query)?,
        waiting: waiting(query),
    })
}

/// The ids of the reviews that are ticked, with commas between them.
pub(super) fn ticked(form: &Form) -> Vec<i64> {
    let ids = form.list("ticked").into_iter();
    ids.filter_map(|id| id.parse().ok()).collect()
}

/// Both days count, in UTC.
pub(super) fn events(query: &Form) -> Result<EventFilter> {
    let day = |name| query.parsed::<Date>(name, "a date like 2027-03-31");
    let (from, to) = (day("from")?, day("to")?);
    if from.zip(to).is_some_and(|(from, to)| to < from) {
        return Err(Error::invalid("to", "The last day comes before the first."));
    }
    let start = |day: Date| format!("{day}T00:00:00Z").parse::<Timestamp>().ok();
    Ok(EventFilter {
        contract: text(query, "contract"),
        team: text(query, "team"),
        actor: text(query, "actor"),
        q: text(query, "q"),
        since: from.map(|day| start(day).unwrap_or(Timestamp::MAX)),
        until: to.and_then(|day| start(day.tomorrow().ok()?)),
        ..EventFilter::default()
    })
}
