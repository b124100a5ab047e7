//! Starting, changing and ending a subscription.

use std::collections::HashSet;

use serde::Deserialize;

use super::{Choice, Renames, SUBSCRIPTIONS, Subscription, confirmation, leaving, upstream};
use crate::access::Action;
use crate::audit::{Entry, Subject};
use crate::contracts::{self, Current};
use crate::notifications::{Notice, NoticeKind};
use crate::store::{Json, Store, Tx};
use crate::timers::Timer;
use crate::{Actor, Catalog, Error, Result, accounts, input, personal_data, proposals, words};

#[derive(Debug, Clone, Copy)]
pub struct SubscriptionKey<'a> {
    pub contract: &'a str,
    pub name: &'a str,
    /// The actor's own team unless given.
    pub team: Option<&'a str>,
}

#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
pub struct Subscribe {
    /// What the team does with the data.
    pub purpose: String,
    /// The paths that it reads. None means all.
    pub fields: Option<Vec<String>>,
    /// The version that it is built against: at first the current one, later unchanged.
    pub version: Option<String>,
    /// Whether risky changes to its fields, such as a new allowed value, ask the team too.
    #[serde(default)]
    pub strict: bool,
}

#[derive(Debug, Clone)]
pub struct Subscribed {
    pub created: bool,
    pub subscription: Subscription,
}

pub(super) struct Terms {
    pub(super) purpose: String,
    pub(super) fields: Vec<String>,
    pub(super) version: String,
    pub(super) downstream: Option<String>,
    pub(super) is_strict: bool,
    pub(super) choices: Vec<Choice>,
}

impl Catalog {
    pub async fn subscribe(
        &self,
        actor: &Actor,
        key: SubscriptionKey<'_>,
        request: &Subscribe,
    ) -> Result<Subscribed> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.write(actor).await?;
        let team = match actor.acting_team(key.team) {
            Ok(team) => team,
            Err(refusal) => {
                existing(&mut tx, actor, key)
                    .await
                    .map_err(|_| refusal)?
                    .team
            }
        };
        actor.require(Action::Subscribe(&team))?;
        accounts::team(&mut tx, &team).await?;
        let current = Current::get(&mut tx, key.contract).await?;
        let name = input::url_segment("name", key.name, 255)?;
        let before = find(&mut tx, key.contract, &team, &name).await?;
        let terms = check(&mut tx, &current, request, before.as_ref()).await?;
        let id = match &before {
            None => start(&mut tx, &current, &team, &name, &terms).await?,
            Some(before) => change(&mut tx, &current, before, &terms).await?,
        };
        let mut stored = Vec::from_iter(super::by_id(&mut tx, id).await?);
        super::complete(&mut tx, &mut stored).await?;
        let subscription = stored.pop().ok_or(sqlx::Error::RowNotFound)?;
        tx.commit().await?;
        Ok(Subscribed {
            created: before.is_none(),
            subscription,
        })
    }

    pub async fn subscription(
        &self,
        actor: &Actor,
        key: SubscriptionKey<'_>,
    ) -> Result<Subscription> {
        let mut store = self.browse(actor).await?;
        let mut found = [existing(&mut store, actor, key).await?];
        super::complete(&mut store, &mut found).await?;
        let [subscription] = found;
        Ok(subscription)
    }

    pub async fn unsubscribe(&self, actor: &Actor, key: SubscriptionKey<'_>) -> Result<()> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.write(actor).await?;
        let subscription = existing(&mut tx, actor, key).await?;
        actor.require(Action::Subscribe(&subscription.team))?;
        if !upstream::take_over(&mut tx, &subscription).await? {
            end(&mut tx, &subscription).await?;
        }
        tx.commit().await
    }
}

pub(super) async fn find(
    store: &mut Store,
    contract: &str,
    team: &str,
    name: &str,
) -> Result<Option<Subscription>> {
    let text = format!("{SUBSCRIPTIONS} WHERE s.contract = $1 AND s.team = $2 AND s.name = $3");
    sql!(text, contract, team, name).optional(store).await
}

/// The subscription that a key means: the named team's, the actor's own, or the only one.
pub(super) async fn existing(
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

async fn check(
    store: &mut Store,
    current: &Current,
    request: &Subscribe,
    before: Option<&Subscription>,
) -> Result<Terms> {
    let purpose = input::text("purpose", &request.purpose)?;
    let mut known = super::paths(&current.model);
    // Saving is the team's choice, except for a field that is still listed and still missing.
    let mut choices = before.map_or_else(Vec::new, |before| before.choices.clone());
    choices.retain(|choice| !known.contains(&choice.path));
    let mut versions = contracts::labels(store, &current.id).await?;
    for proposal in proposals::open_for(store, &current.id).await? {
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

pub(super) async fn start(
    tx: &mut Tx,
    current: &Current,
    team: &str,
    name: &str,
    terms: &Terms,
) -> Result<i64> {
    let id = tx.next_number("subscriptions").await?;
    sql!(
        "INSERT INTO subscriptions (id, contract, team, name, purpose, fields, version, downstream,
             created_at, confirmed_at, is_strict, choices)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $9, $10, $11)",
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
        Json(&terms.choices)
    )
    .run(tx)
    .await?;
    confirmation::schedule(tx, id).await?;
    let fields = describe(terms, words::full_list);
    Entry::new(
        "subscription.started",
        format!("subscribed `{name}` of {team} to {fields}"),
    )
    .about(Subject::Subscription(&current.id, team, name))
    .team(team)
    .contract(&current.id)
    .comment(Some(&terms.purpose))
    .record(tx)
    .await?;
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
    personal_data::access::sync(tx, current, Some(team), &Renames::of(&[])).await?;
    proposals::refresh_all(tx, &current.id, Some(team)).await?;
    Ok(id)
}

pub(super) async fn change(
    tx: &mut Tx,
    current: &Current,
    before: &Subscription,
    terms: &Terms,
) -> Result<i64> {
    let is_same = (&before.purpose, &before.fields, &before.version)
        == (&terms.purpose, &terms.fields, &terms.version)
        && (&before.downstream, before.is_strict, &before.choices)
            == (&terms.downstream, terms.is_strict, &terms.choices);
    if is_same {
        return Ok(before.id);
    }
    sql!(
        "UPDATE subscriptions SET purpose = $2, fields = $3, version = $4, confirmed_at = $5,
             downstream = $6, is_strict = $7, choices = $8
         WHERE id = $1",
        before.id,
        terms.purpose,
        Json(&terms.fields),
        terms.version,
        tx.now,
        terms.downstream,
        terms.is_strict,
        Json(&terms.choices)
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
    Entry::new("subscription.changed", summary)
        .about(Subject::Subscription(
            &before.contract,
            &before.team,
            &before.name,
        ))
        .team(&before.team)
        .contract(&before.contract)
        .comment(Some(&terms.purpose))
        .record(tx)
        .await?;
    personal_data::access::sync(tx, current, Some(&before.team), &Renames::of(&[])).await?;
    leaving::after_change(tx, before).await?;
    Ok(before.id)
}

pub(super) async fn end(tx: &mut Tx, subscription: &Subscription) -> Result<()> {
    personal_data::access::end(tx, subscription.id).await?;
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
    Entry::new("subscription.ended", summary)
        .about(Subject::Subscription(
            &subscription.contract,
            &subscription.team,
            &subscription.name,
        ))
        .team(&subscription.team)
        .contract(&subscription.contract)
        .record(tx)
        .await?;
    leaving::after_end(tx, subscription).await
}
