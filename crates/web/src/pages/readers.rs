//! Deciding on discovered readers: a team's own, and those that have no team.

use std::collections::{HashMap, HashSet};

use api::Subscribe;
use app::pages::readers::{DIFFERENCES, Listing, TeamReadersPage, team_page, unclaimed_page};
use axum::Router;
use axum::extract::{DefaultBodyLimit, Path};
use axum::routing::{get, post};
use catalog::access::Action;
use catalog::contracts::VersionRef;
use catalog::discovery::{ReaderAction, ReaderDecision};
use catalog::readers::{ReaderList, ReviewFilter};
use catalog::subscriptions::SubscriptionKey;
use catalog::{Error, Paging, Result, links, words};

use super::{Form, LARGE_FORM, PageResult, Visit};
use crate::AppState;

const READERS_PER_PAGE: usize = 100;

pub(super) fn routes() -> Router<AppState> {
    Router::new()
        .route(
            "/readers",
            get(show_unclaimed).post(async |visit, form| decide(visit, None, form).await),
        )
        .route(
            "/teams/{slug}/readers",
            get(async |visit, Path(slug): Path<String>| show_team(visit, &slug).await).post(
                async |visit, Path(slug): Path<String>, form| decide(visit, Some(slug), form).await,
            ),
        )
        .route(
            "/teams/{slug}/readers/take-over",
            post(take_over).layer(DefaultBodyLimit::max(LARGE_FORM)),
        )
}

fn listing(query: &Form, team: Option<&str>) -> Result<Listing> {
    use ReaderList::*;
    let lists: &[ReaderList] = match team {
        Some(_) => &[Waiting, Reviewed, Muted, Own],
        None => &[Unclaimed, Occasional, SetAside],
    };
    let list = match query.get("list") {
        "" => lists[0],
        DIFFERENCES if team.is_some() => lists[0],
        name => ReaderList::parse(name)
            .filter(|list| lists.contains(list))
            .ok_or_else(|| Error::NotFound(format!("There is no list `{name}` here.")))?,
    };
    let text = |name| query.optional(name).map(|text| text.trim().to_owned());
    Ok(Listing {
        filter: ReviewFilter {
            list,
            team: team.map(str::to_owned),
            contract: text("contract"),
            owner: text("owner"),
            q: text("q"),
        },
        cursor: query.optional("cursor"),
        ticks_all: query.get("ticked") == "all",
    })
}

fn paging(visit: &Visit) -> Paging {
    super::paging::by_name(visit, "cursor", READERS_PER_PAGE)
}

async fn show_unclaimed(visit: Visit) -> PageResult {
    let (listing, paging) = (listing(&visit.query, None)?, paging(&visit));
    let readers = visit.catalog.readers();
    let review = readers
        .review(&visit.actor, &listing.filter, &paging)
        .await?;
    visit
        .render(|frame| unclaimed_page(frame, &listing, &review))
        .await
}

async fn show_team(visit: Visit, slug: &str) -> PageResult {
    let (actor, readers) = (&visit.actor, visit.catalog.readers());
    let listing = listing(&visit.query, Some(slug))?;
    let shows_differences = visit.query.get("list") == DIFFERENCES;
    let (of_readers, of_differences) = match shows_differences {
        true => (Paging::first(1), paging(&visit)),
        false => (paging(&visit), Paging::first(READERS_PER_PAGE)),
    };
    let data = TeamReadersPage {
        differences: readers.differences(actor, slug, &of_differences).await?,
        review: readers.review(actor, &listing.filter, &of_readers).await?,
        unclaimed: readers.waiting(actor, slug).await?.unclaimed,
        listing,
        shows_differences,
    };
    visit.render(|frame| team_page(frame, slug, &data)).await
}

/// What has gone since the page was loaded must not cost the visitor their list.
fn outdated(error: Error, subject: &str) -> Error {
    match error {
        Error::NotFound(_) => Error::Conflict(format!(
            "Nothing was saved, because {subject} has gone since the page was loaded. This is the list as it is now."
        )),
        other => other,
    }
}

/// Returns what to tell the visitor.
async fn apply(visit: &Visit, form: &Form) -> Result<String> {
    let action = ReaderAction::parse(form.get("action"))
        .ok_or_else(|| Error::invalid("action", "Choose a decision."))?;
    let (mut readers, mut seen) = (Vec::new(), HashMap::new());
    for tick in form.all("readers") {
        let (id, fingerprint) = tick.split_once('.').unwrap_or((tick, ""));
        let unknown = |_| Error::invalid("readers", format!("`{id}` is not a reader's number."));
        let id: i64 = id.parse().map_err(unknown)?;
        readers.push(id);
        seen.extend((!fingerprint.is_empty()).then(|| (id, fingerprint.to_owned())));
    }
    if readers.is_empty() {
        return Err(Error::invalid("readers", "Tick at least one reader."));
    }
    let count = words::count(readers.len(), "reader");
    // The form has the inputs of all its buttons, and a decision records only its own.
    let (has_purpose, has_reason) = match action {
        ReaderAction::Adopt | ReaderAction::Purpose => (true, false),
        ReaderAction::Mute | ReaderAction::SetAside => (false, true),
        ReaderAction::Claim => (true, true),
        ReaderAction::Disown | ReaderAction::Restore => (false, false),
    };
    let team = form
        .optional("team")
        .filter(|_| action == ReaderAction::Claim);
    let decision = ReaderDecision {
        readers,
        action,
        purpose: form.optional("purpose").filter(|_| has_purpose),
        reason: form.optional("reason").filter(|_| has_reason),
        team: team.map(|team| team.trim().to_owned()),
    };
    let deciding = visit.catalog.discovery();
    Box::pin(deciding.decide_as_seen(&visit.actor, &decision, &seen)).await?;
    Ok(match action {
        ReaderAction::Adopt => format!("Adopted {count}."),
        ReaderAction::Purpose => format!("Saved the purpose of {count}."),
        ReaderAction::Mute => format!("Muted {count}. You can undo that under “Muted”."),
        ReaderAction::Claim => {
            let team = decision.team.as_deref().or(visit.actor.team());
            format!("Claimed {count} for {}.", team.unwrap_or_default())
        }
        ReaderAction::Disown => format!("Gave {count} back."),
        ReaderAction::SetAside => {
            format!("Set {count} aside. You can undo that under “Set aside”.")
        }
        ReaderAction::Restore => format!("Restored {count}."),
    })
}

async fn decide(visit: Visit, team: Option<String>, form: Form) -> PageResult {
    let page = listing(&visit.query, team.as_deref())?.first_page();
    let needed = team.as_deref().map_or(Action::Comment, Action::Subscribe);
    let outcome = match visit.actor.require(needed) {
        Ok(()) => apply(&visit, &form).await,
        Err(refusal) => Err(refusal),
    };
    let visit = match outcome {
        Ok(message) => return visit.done(&page, message).await,
        Err(error) => visit.refused(outdated(error, "a ticked reader"), form)?,
    };
    match team {
        Some(team) => show_team(visit, &team).await,
        None => show_unclaimed(visit).await,
    }
}

/// Gives a subscription the form's fields, and keeps its other terms.
async fn set_fields(visit: &Visit, team: &str, form: &Form) -> Result<String> {
    let Visit { catalog, actor, .. } = visit;
    actor.require(Action::Subscribe(team))?;
    let key = SubscriptionKey {
        contract: visit.query.get("contract"),
        name: visit.query.get("name"),
        team: Some(team),
    };
    let before = catalog.subscriptions().get(actor, key).await?;
    let current = VersionRef::default();
    let contracts = catalog.contracts();
    let (_, model) = contracts.version(actor, key.contract, &current).await?;
    // A reader is remembered to have read a field even after that has gone.
    let objects = model.objects.iter().map(|object| &object.name);
    let known: HashSet<String> = objects
        .flat_map(|name| [format!("{name}[]"), name.clone()])
        .chain(model.fields().into_iter().map(|at| at.path))
        .collect();
    let fields = form.all("fields").filter(|path| known.contains(*path));
    let fields = Vec::from_iter(fields.map(str::to_owned));
    if fields.is_empty() && form.has("fields") {
        let message = "The current version has none of the fields that were seen.";
        return Err(Error::Conflict(message.to_owned()));
    }
    let request = Subscribe {
        purpose: before.purpose,
        fields: Some(fields),
        version: None,
        strict: before.is_strict,
        url: None,
    };
    Box::pin(catalog.subscribing().subscribe(actor, key, &request)).await?;
    Ok(format!("“{}” now lists what was seen.", before.name))
}

async fn take_over(mut visit: Visit, Path(slug): Path<String>, form: Form) -> PageResult {
    match set_fields(&visit, &slug, &form).await {
        Ok(message) => {
            let page = format!("{}?list={DIFFERENCES}", links::team_readers(&slug));
            visit.done(&page, message).await
        }
        Err(error) => {
            visit.query = Form::parse(format!("list={DIFFERENCES}").as_bytes());
            let visit = visit.refused(outdated(error, "the subscription"), form)?;
            show_team(visit, &slug).await
        }
    }
}
