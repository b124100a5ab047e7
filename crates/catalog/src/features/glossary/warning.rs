//! Telling the teams whose fields now mean something else. Each gets one notice.

use std::collections::{BTreeMap, BTreeSet};

use super::Term;
use crate::base::db::Tx;
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::{Result, words};
use crate::features::subscriptions::reads;

const MAX_QUOTE_LENGTH: usize = 1000;

/// The places that concern a team, each as its contract and its path.
#[derive(Default)]
struct Concern {
    read: BTreeSet<(String, String)>,
    owned: BTreeSet<(String, String)>,
}

async fn concerns(tx: &mut Tx, links: &[String]) -> Result<BTreeMap<String, Concern>> {
    let mut teams: BTreeMap<String, Concern> = BTreeMap::new();
    let owned: Vec<(String, String, String)> = sql!(
        "SELECT c.owner, l.contract, l.path FROM term_links l
         JOIN contracts c ON c.id = l.contract WHERE l.term IN [list]"
    )
    .list(links)
    .all(tx)
    .await?;
    let mut paths: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (team, contract, path) in owned {
        paths
            .entry(contract.clone())
            .or_default()
            .push(path.clone());
        teams
            .entry(team)
            .or_default()
            .owned
            .insert((contract, path));
    }
    let subscriptions: Vec<(String, String, Vec<String>)> = sql!(
        "SELECT team, contract, fields FROM subscriptions
         WHERE contract IN (SELECT contract FROM term_links WHERE term IN [list])"
    )
    .list(links)
    .all(tx)
    .await?;
    for (team, contract, fields) in subscriptions {
        for path in paths.get(&contract).into_iter().flatten() {
            if path.is_empty() || reads(&fields, path) {
                let concern = teams.entry(team.clone()).or_default();
                concern.read.insert((contract.clone(), path.clone()));
            }
        }
    }
    Ok(teams)
}

fn sentence(verb: &str, places: &BTreeSet<(String, String)>) -> String {
    let named = places.iter().map(|(contract, path)| match path.is_empty() {
        true => format!("`{contract}`"),
        false => format!("`{path}` in `{contract}`"),
    });
    match places.is_empty() {
        true => String::new(),
        false => format!("Your team {verb} {}.", words::list(named)),
    }
}

fn quote(label: &str, term: &Term) -> String {
    let formula = term
        .formula
        .iter()
        .map(|formula| format!(" Formula: {formula}"));
    let mut text = format!("{label}: {}{}", term.definition, String::from_iter(formula));
    if let Some((end, _)) = text.char_indices().nth(MAX_QUOTE_LENGTH) {
        text.replace_range(end.., "…");
    }
    text
}

/// Returns the teams that it told.
pub(super) async fn of_new_meaning(tx: &mut Tx, old: &Term, new: &Term) -> Result<Vec<String>> {
    let mut teams = concerns(tx, &old.links()).await?;
    if !tx.actor.is_member(&old.owner) {
        teams.entry(old.owner.clone()).or_default();
    }
    let title = format!("The meaning of `{}` has changed", new.name);
    send(tx, teams, title, old, new).await
}

/// For the fields whose link led to one term, and now leads to another.
pub(super) async fn of_new_term(
    tx: &mut Tx,
    link: &str,
    old: &Term,
    new: &Term,
) -> Result<Vec<String>> {
    let teams = concerns(tx, &[link.to_owned()]).await?;
    let title = format!("`{link}` now means `{}`, not `{}`", new.name, old.name);
    send(tx, teams, title, old, new).await
}

async fn send(
    tx: &mut Tx,
    teams: BTreeMap<String, Concern>,
    title: String,
    old: &Term,
    new: &Term,
) -> Result<Vec<String>> {
    let reason = new
        .reason
        .as_ref()
        .map(|reason| format!("Reason: {reason}"));
    for (team, Concern { read, owned }) in &teams {
        let contract = read.first().or(owned.first());
        let contract = contract.map_or("", |(contract, _)| contract.as_str());
        Notice::new(NoticeKind::TermChanged, contract, title.clone())
            .term(&new.slug)
            .text(sentence("reads", read))
            .text(sentence("publishes", owned))
            .text(quote("Before", old))
            .text(quote("Now", new))
            .text(reason.as_deref().unwrap_or_default())
            .send(tx, team)
            .await?;
    }
    Ok(teams.into_keys().collect())
}
