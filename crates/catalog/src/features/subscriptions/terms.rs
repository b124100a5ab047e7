//! A subscription's terms: checking them, storing them, and telling the contract's owner.

use std::collections::HashSet;

use api::{Choice, Subscribe};
use store::Json;

use super::{SUBSCRIPTIONS, Subscription, SubscriptionsArea, confirmation};
use crate::base::audit::{Entry, EventKind, Subject};
use crate::base::contracts::{self, Current};
use crate::base::db::{Store, Tx};
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::proposals::open_proposals;
use crate::base::timers::Timer;
use crate::base::{Actor, Error, Result, input, words};

#[derive(Debug, Clone, Copy)]
pub struct SubscriptionKey<'a> {
    pub contract: &'a str,
    pub name: &'a str,
    /// The actor's own team unless given.
    pub team: Option<&'a str>,
}

#[derive(Debug, Clone)]
pub struct Subscribed {
    pub created: bool,
    pub subscription: Subscription,
}

pub(crate) struct Terms {
    pub(crate) purpose: String,
    pub(crate) fields: Vec<String>,
    pub(crate) version: String,
    pub(crate) downstream: Option<String>,
    pub(crate) is_strict: bool,
    pub(crate) choices: Vec<Choice>,
    pub(crate) url: Option<String>,
    pub(crate) subscribed_by: Option<String>,
}

impl Terms {
    pub(crate) fn are_those_of(&self, stored: &Subscription) -> bool {
        !stored.is_discovered()
            && (&stored.purpose, &stored.fields, &stored.version)
                == (&self.purpose, &self.fields, &self.version)
            && (&stored.downstream, stored.is_strict, &stored.choices)
                == (&self.downstream, self.is_strict, &self.choices)
            && (&stored.url, &stored.subscribed_by) == (&self.url, &self.subscribed_by)
    }
}

impl SubscriptionsArea<'_> {
    pub async fn get(self, actor: &Actor, key: SubscriptionKey<'_>) -> Result<Subscription> {
        let mut store = self.db.browse(actor).await?;
        let mut found = [existing(&mut store, actor, key).await?];
        super::complete(&mut store, &mut found).await?;
        let [subscription] = found;
        Ok(subscription)
    }
}

pub(crate) async fn find(
    store: &mut Store,
    contract: &str,
    team: &str,
    name: &str,
) -> Result<Option<Subscription>> {
    let text = format!("{SUBSCRIPTIONS} WHERE s.contract = $1 AND s.team = $2 AND s.name = $3");
    sql!(text, contract, team, name).optional(store).await
}

/// The subscription that a key means: the named team's, the actor's own, or the only one.
pub(crate) async fn existing(
    store: &mut Store,
    actor: &Actor,
    key: SubscriptionKey<'_>,
) -> Result<Subscription> {
    let named = key.team.filter(|team| !team.is_empty());
    for own in actor.teams.iter().filter(|_| named.is_none()) {
        if let Some(found) = find(store, key.contract, &own.slug, key.name.trim()).await? {
            return Ok(found);
        }
    }
    let text = format!("{SUBSCRIPTIONS} WHERE s.contract = $1 AND s.name = $2 [filters]");
    let mut found: Vec<Subscription> = sql!(text, key.contract, key.name.trim())
        .filter("s.team = ?", named)
        .all(store)
        .await?;
    found.retain(|own| !store.is_for_guest || own.reader.is_none());
    if found.len() > 1 && actor.admin {
        let teams = words::list(found.iter().map(|s| &s.team));
        let message = format!("{teams} each have a subscription of that name. Name the team.");
        return Err(Error::invalid("team", message));
    }
    found.pop().ok_or_else(|| {
        Error::NotFound(format!(
            "`{}` has no subscription `{}`.",
            key.contract, key.name
        ))
    })
}

pub(crate) async fn check(
    store: &mut Store,
    current: &Current,
    request: &Subscribe,
    before: Option<&Subscription>,
) -> Result<Terms> {
    let purpose = input::text("purpose", &request.purpose)?;
    let url = match &request.url {
        None => before.and_then(|before| before.url.clone()),
        Some(url) => input::optional_link("url", Some(url))?,
    };
    let mut known = super::paths(&current.model);
    // Saving is the team's choice, except for a field that is still listed and still missing.
    let mut choices = before.map_or_else(Vec::new, |before| before.choices.clone());
    choices.retain(|choice| !known.contains(&choice.path));
    let mut versions = contracts::labels(store, &current.id).await?;
    for proposal in open_proposals(store, &current.id).await? {
        known.extend(super::paths(
            &*contracts::load(store, &proposal.digest).await?,
        ));
        versions.push(proposal.version);
    }
    // A field that has gone may stay on the list, so that a script can send the same list again.
    known.extend(
        before
            .iter()
            .flat_map(|before| before.fields.iter().cloned()),
    );

    let mut fields = request.fields.clone().unwrap_or_default();
    let mut seen = HashSet::new();
    fields.retain(|path| seen.insert(path.clone()));
    choices.retain(|choice| seen.contains(&choice.path));
    let unknown: Vec<&String> = fields
        .iter()
        .filter(|path| !known.contains(*path))
        .collect();
    if let Some(first) = unknown.first() {
        let names = words::list(unknown.iter().map(|path| format!("`{path}`")));
        let hint = closest(first, &known).map(|path| format!(" Did you mean `{path}`?"));
        let message = format!(
            "`{}` has no field {names}.{}",
            current.id,
            hint.unwrap_or_default()
        );
        return Err(Error::invalid("fields", message));
    }

    let version = match input::optional_line("version", request.version.as_deref(), 100)? {
        None => before
            .map_or(&current.version, |before| &before.version)
            .clone(),
        Some(version) if versions.contains(&version) => version,
        Some(version) if before.is_some_and(|before| before.version == version) => version,
        Some(version) => {
            let message = format!(
                "`{}` has no version {version}. The current one is {}.",
                current.id, current.version
            );
            return Err(Error::invalid("version", message));
        }
    };
    Ok(Terms {
        purpose,
        fields,
        version,
        downstream: before.and_then(|before| before.downstream.clone()),
        is_strict: request.strict,
        choices,
        url,
        subscribed_by: before.and_then(|before| before.subscribed_by.clone()),
    })
}

/// The path that was most likely meant: the same but for its object, its case or a slip.
fn closest<'a>(path: &str, known: &'a HashSet<String>) -> Option<&'a String> {
    let path = path.to_lowercase();
    let distance = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        if candidate.ends_with(&format!(".{path}")) {
            Some(0)
        } else if candidate.len().abs_diff(path.len()) <= 2 && path.len() <= 200 {
            Some(strsim::osa_distance(&candidate, &path)).filter(|distance| *distance <= 2)
        } else {
            None
        }
    };
    let near = known
        .iter()
        .filter_map(|candidate| Some((distance(candidate)?, candidate)));
    near.min().map(|(_, candidate)| candidate)
}

/// A notice may cut the list short, and the audit log may not.
fn describe(terms: &Terms, list: fn(Vec<String>) -> String) -> String {
    let fields = match terms.fields.as_slice() {
        [] => "all fields".to_owned(),
        fields => list(fields.iter().map(|path| format!("`{path}`")).collect()),
    };
    fields + if terms.is_strict { " (strict)" } else { "" }
}

pub(crate) async fn insert(
    tx: &mut Tx,
    current: &Current,
    team: &str,
    name: &str,
    terms: &Terms,
) -> Result<i64> {
    let id = tx.next_number("subscriptions").await?;
    sql!(
        "INSERT INTO subscriptions (id, contract, team, name, purpose, fields, version, downstream,
             created_at, confirmed_at, is_strict, choices, url, subscribed_by)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $9, $10, $11, $12, $13)",
        id,
        current.id,
        team,
        name,
        terms.purpose,
        Json(&terms.fields),
        terms.version,
        terms.downstream,
        tx.now,
        terms.is_strict,
        Json(&terms.choices),
        terms.url,
        terms.subscribed_by
    )
    .run(tx)
    .await?;
    confirmation::schedule(tx, id).await?;
    let fields = describe(terms, words::full_list);
    Entry::new(
        EventKind::SubscriptionStarted,
        format!("subscribed `{name}` of {team} to {fields}"),
    )
    .about(Subject::Subscription(&current.id, team, name))
    .team(team)
    .contract(&current.id)
    .comment(Some(&terms.purpose))
    .record(tx)
    .await?;
    Ok(id)
}

/// Tells the contract's owner of a new subscription.
pub(crate) async fn announce(
    tx: &mut Tx,
    current: &Current,
    team: &str,
    name: &str,
    terms: &Terms,
) -> Result<()> {
    if team != current.owner {
        Notice::new(
            NoticeKind::Subscribed,
            &current.id,
            format!("{team} now reads {}", current.title()),
        )
        .text(format!("`{name}` reads {}.", describe(terms, words::list)))
        .text(&terms.purpose)
        .send(tx, &current.owner)
        .await?;
        if current.is_draft() {
            let title = format!("{} is a draft", current.title());
            Notice::new(NoticeKind::Subscribed, &current.id, title)
                .text("It promises nothing yet, and can change without notice.")
                .send(tx, team)
                .await?;
        }
    }
    Ok(())
}

pub(crate) async fn update(tx: &mut Tx, before: &Subscription, terms: &Terms) -> Result<()> {
    sql!(
        "UPDATE subscriptions SET purpose = $2, fields = $3, version = $4, confirmed_at = $5,
             downstream = $6, is_strict = $7, choices = $8, url = $9, subscribed_by = $10,
             origin = 'declared'
         WHERE id = $1",
        before.id,
        terms.purpose,
        Json(&terms.fields),
        terms.version,
        tx.now,
        terms.downstream,
        terms.is_strict,
        Json(&terms.choices),
        terms.url,
        terms.subscribed_by
    )
    .run(tx)
    .await?;
    confirmation::schedule(tx, before.id).await?;
    let summary = format!(
        "changed `{}` of {} to read {} at {}",
        before.name,
        before.team,
        describe(terms, words::full_list),
        terms.version
    );
    Entry::new(EventKind::SubscriptionChanged, summary)
        .about(Subject::Subscription(
            &before.contract,
            &before.team,
            &before.name,
        ))
        .team(&before.team)
        .contract(&before.contract)
        .comment(Some(&terms.purpose))
        .record(tx)
        .await
}

pub(crate) async fn delete(tx: &mut Tx, subscription: &Subscription) -> Result<()> {
    sql!("DELETE FROM subscriptions WHERE id = $1", subscription.id)
        .run(tx)
        .await?;
    Timer::Confirmation
        .set(tx, &subscription.id.to_string(), None)
        .await?;
    let summary = format!(
        "ended the subscription `{}` of {}",
        subscription.name, subscription.team
    );
    Entry::new(EventKind::SubscriptionEnded, summary)
        .about(Subject::Subscription(
            &subscription.contract,
            &subscription.team,
            &subscription.name,
        ))
        .team(&subscription.team)
        .contract(&subscription.contract)
        .record(tx)
        .await
}
