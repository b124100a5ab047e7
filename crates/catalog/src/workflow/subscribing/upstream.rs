//! A contract's `upstream` list subscribes its owner. Ids match in any letter case, since no two
//! contracts differ only in that.

use std::collections::{BTreeMap, HashMap, HashSet};

use contract::{Contract, Problem, Severity, Status};

use crate::base::contracts::{Current, Submission, Transition};
use crate::base::db::{Store, Tx};
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::{Error, Result, words};
use crate::features::subscriptions::{self, Subscription, Terms};

/// Longer than any id that can be published.
const TOO_LONG: usize = 1024;
const IDS_AT_ONCE: usize = 250;

/// The ids that it is built from, by their lower case.
fn listed(model: &Contract) -> BTreeMap<String, &String> {
    let own = model.id.to_lowercase();
    let ids = model.upstream.iter().map(|id| (id.to_lowercase(), id));
    ids.filter(|(folded, _)| model.status != Status::Retired && *folded != own)
        .collect()
}

/// The id and the status of those that exist, by their lower case.
async fn look_up(
    store: &mut Store,
    folded: Vec<&String>,
) -> Result<HashMap<String, (String, String)>> {
    let mut found = HashMap::new();
    for some in folded.chunks(IDS_AT_ONCE) {
        let query = sql!("SELECT folded_id, id, status FROM contracts WHERE folded_id IN [list]");
        let rows: Vec<(String, String, String)> = query.list(some).all(store).await?;
        found.extend(
            rows.into_iter()
                .map(|(folded, id, status)| (folded, (id, status))),
        );
    }
    Ok(found)
}

/// Warns of each upstream that gives no protection. Those that are published together count as there.
pub(crate) async fn warn(store: &mut Store, submissions: &mut [Submission]) -> Result<()> {
    let together: HashSet<String> = submissions
        .iter()
        .map(|s| s.model.id.to_lowercase())
        .collect();
    for submission in submissions {
        let mut listed = listed(&submission.model);
        listed.retain(|folded, _| !together.contains(folded));
        let found = look_up(store, listed.keys().collect()).await?;
        let warning = |(folded, id): (&String, &&String)| {
            let id = words::one_line(id, 255);
            let (rule, message) = match found.get(folded) {
                None => (
                    "unknown-upstream",
                    format!(
                        "the upstream `{id}` is no published contract, so your team is not asked about changes to it"
                    ),
                ),
                Some((_, status)) if status == Status::Retired.as_str() => (
                    "retired-upstream",
                    format!("the upstream `{id}` is retired, and promises nothing"),
                ),
                Some(_) => return None,
            };
            Some(Problem {
                rule,
                severity: Severity::Warning,
                message,
                hint: None,
                position: None,
            })
        };
        let warnings: Vec<Problem> = listed.iter().filter_map(warning).collect();
        submission.warnings.splice(..0, warnings);
    }
    Ok(())
}

async fn linked(tx: &mut Tx, downstream: &str) -> Result<Vec<String>> {
    let text = "SELECT upstream FROM upstreams WHERE contract = $1 ORDER BY upstream";
    sql!(text, downstream).all(tx).await
}

pub(crate) async fn follow_version(tx: &mut Tx, transition: &Transition<'_>) -> Result<()> {
    match transition.either(|model| !model.upstream.is_empty()) {
        true => sync(tx, transition.new).await,
        false => Ok(()),
    }
}

/// Brings the links and the owner's subscriptions in line with the current version.
async fn sync(tx: &mut Tx, current: &Current) -> Result<()> {
    let mut listed = listed(&current.model);
    listed.retain(|_, id| id.len() < TOO_LONG);
    let found = look_up(tx, listed.keys().collect()).await?;
    let mut wanted: BTreeMap<&String, &String> = listed
        .iter()
        .map(|(folded, id)| (found.get(folded).map_or(*id, |(id, _)| id), folded))
        .collect();
    for upstream in linked(tx, &current.id).await? {
        if wanted.remove(&upstream).is_some() {
            continue;
        }
        sql!(
            "DELETE FROM upstreams WHERE contract = $1 AND upstream = $2",
            current.id,
            upstream
        )
        .run(tx)
        .await?;
        if let Some(subscription) = subscriptions::made_by(tx, &upstream, &current.id).await? {
            end(tx, &subscription, "no longer lists it as upstream").await?;
        }
    }
    for (upstream, folded) in wanted {
        sql!(
            "INSERT INTO upstreams (contract, upstream, folded) VALUES ($1, $2, $3)",
            current.id,
            upstream,
            folded
        )
        .run(tx)
        .await?;
        if let Some(upstream) = Current::find(tx, upstream).await? {
            start(tx, &upstream, &current.id, &current.owner, None).await?;
        }
    }
    Ok(())
}

/// Makes every link anew, and each subscription that is missing.
pub(super) async fn relink(tx: &mut Tx, current: &Current) -> Result<()> {
    let unlink = sql!("DELETE FROM upstreams WHERE contract = $1", current.id);
    unlink.run(tx).await?;
    sync(tx, current).await
}

/// Subscribes those who listed a contract before it was first published.
pub(crate) async fn adopt(tx: &mut Tx, transition: &Transition<'_>) -> Result<()> {
    let Transition { old: None, new, .. } = *transition else {
        return Ok(());
    };
    let folded = new.id.to_lowercase();
    let waiting: Vec<(String, String)> = sql!(
        "SELECT c.id, c.owner FROM upstreams u JOIN contracts c ON c.id = u.contract
         WHERE u.folded = $1",
        folded
    )
    .all(tx)
    .await?;
    if !waiting.is_empty() {
        let respell = "UPDATE upstreams SET upstream = $2 WHERE folded = $1";
        sql!(respell, folded, new.id).run(tx).await?;
    }
    for (downstream, owner) in waiting {
        start(tx, new, &downstream, &owner, None).await?;
    }
    Ok(())
}

/// The subscriptions that a contract made go to its new owner, which also gets one where the former
/// owner had its own.
pub(crate) async fn hand_over(tx: &mut Tx, downstream: &Current, owner: &str) -> Result<()> {
    for upstream in linked(tx, &downstream.id).await? {
        let old = subscriptions::made_by(tx, &upstream, &downstream.id).await?;
        if let Some(old) = &old {
            end(tx, old, &format!("now belongs to {owner}")).await?;
        }
        if let Some(upstream) = Current::find(tx, &upstream).await? {
            start(tx, &upstream, &downstream.id, owner, old).await?;
        }
    }
    Ok(())
}

/// If a subscription that its team ends stands for an `upstream` entry, it becomes the one that the
/// entry makes. Returns whether it has.
pub(super) async fn take_over(tx: &mut Tx, ending: &Subscription) -> Result<bool> {
    let Subscription {
        contract,
        team,
        name,
        ..
    } = ending;
    let is_listed = sql!(
        "SELECT c.id FROM upstreams u JOIN contracts c ON c.id = u.contract
         WHERE u.contract = $1 AND u.upstream = $2 AND c.owner = $3",
        name,
        contract,
        team
    );
    if !is_listed.exists(tx).await? {
        return Ok(false);
    }
    let why = format!("Your contract `{name}` lists `{contract}` as upstream.");
    let how = "To end the subscription, take it off that list.";
    if is_untouched(ending) {
        return Err(Error::Conflict(format!("{why} {how}")));
    }
    let upstream = Current::get(tx, contract).await?;
    super::change(tx, &upstream, ending, &terms(name, &ending.version)).await?;
    let title = format!("`{name}` still reads all of {}", upstream.title());
    let notice = Notice::new(NoticeKind::Subscribed, contract, title);
    notice.text(why).text(how).send(tx, team).await?;
    Ok(true)
}

fn terms(downstream: &str, version: &str) -> Terms {
    Terms {
        purpose: format!("The contract `{downstream}` is built from it."),
        fields: Vec::new(),
        version: version.to_owned(),
        downstream: Some(downstream.to_owned()),
        is_strict: false,
        choices: Vec::new(),
        url: None,
        subscribed_by: None,
    }
}

/// Whether it is as an `upstream` entry made it.
fn is_untouched(subscription: &Subscription) -> bool {
    let made = terms(&subscription.name, &subscription.version);
    subscription.downstream == made.downstream
        && subscription.purpose == made.purpose
        && subscription.fields.is_empty()
        && !subscription.is_strict
        && subscription.url.is_none()
}

/// A team that has edited it may take it for its own, so that team is told.
async fn end(tx: &mut Tx, subscription: &Subscription, why: &str) -> Result<()> {
    super::end(tx, subscription).await?;
    if is_untouched(subscription) {
        return Ok(());
    }
    let Subscription {
        name,
        contract_title,
        ..
    } = subscription;
    let title = format!("`{name}` no longer subscribes to {contract_title}");
    Notice::new(NoticeKind::Subscribed, &subscription.contract, title)
        .text(format!(
            "The contract `{name}` {why}. Subscribe again if your team still reads it."
        ))
        .send(tx, &subscription.team)
        .await
}

/// It is named after the downstream contract. One that the team made under that name stays.
async fn start(
    tx: &mut Tx,
    upstream: &Current,
    downstream: &str,
    team: &str,
    like: Option<Subscription>,
) -> Result<()> {
    let found = subscriptions::find(tx, &upstream.id, team, downstream).await?;
    if found.as_ref().is_some_and(|own| !own.is_discovered()) {
        return Ok(());
    }
    let terms = match like {
        Some(old) => Terms {
            purpose: old.purpose,
            fields: old.fields,
            is_strict: old.is_strict,
            choices: old.choices,
            url: old.url,
            ..terms(downstream, &old.version)
        },
        None => terms(downstream, &upstream.version),
    };
    match found {
        Some(discovered) => super::change(tx, upstream, &discovered, &terms).await,
        None => super::start(tx, upstream, team, downstream, &terms, super::Owner::Told).await,
    }
    .map(drop)
}
