//! Where what a team has declared differs from what it was found to read.

use std::collections::BTreeMap;

use api::Page;
use serde::Serialize;

use super::ReadersArea;
use crate::base::access::Action;
use crate::base::{Actor, Paging, Result};
use crate::features::accounts;
use crate::features::subscriptions::{reads, uncovered, union};

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct ReaderDifference {
    pub contract: String,
    /// The names of the team's declared subscriptions to it.
    pub subscriptions: Vec<String>,
    /// What the team's standing readers read, and none of those covers.
    pub undeclared: Vec<String>,
    /// What one of those lists, and none of the team's readers was found to read.
    pub unread: Vec<String>,
    /// One of those covers all fields, and the team's readers read only these.
    pub reads_only: Vec<String>,
    /// All that the team's readers read. Empty means all fields.
    pub read: Vec<String>,
}

impl ReadersArea<'_> {
    /// By contract. Only those to which the team has both a declared subscription and a reader.
    pub async fn differences(
        self,
        actor: &Actor,
        team: &str,
        paging: &Paging,
    ) -> Result<Page<ReaderDifference>> {
        actor.require(Action::ReadInternal)?;
        let mut store = self.db.read().await?;
        accounts::team(&mut store, team).await?;
        let declared: Vec<(String, String, Vec<String>)> = sql!(
            "SELECT contract, name, fields FROM subscriptions WHERE team = $1 AND origin = 'declared'",
            team
        )
        .all(&mut store)
        .await?;
        let found: Vec<(String, bool, Vec<String>)> = sql!(
            "SELECT r.contract, r.standing, r.fields FROM readers r
             WHERE r.team = $1 AND r.state IN ('subscribed', 'occasional') AND EXISTS (
                 SELECT 1 FROM subscriptions s
                 WHERE s.contract = r.contract AND s.team = r.team AND s.origin = 'declared')",
            team
        )
        .all(&mut store)
        .await?;
        let mut contracts: BTreeMap<&String, (Vec<_>, Vec<_>)> = BTreeMap::new();
        for (id, name, fields) in &declared {
            contracts.entry(id).or_default().0.push((name, fields));
        }
        for (id, standing, fields) in &found {
            contracts.entry(id).or_default().1.push((*standing, fields));
        }
        let mut differences = Vec::new();
        for (id, (mut declared, found)) in contracts {
            declared.sort();
            let listed = joined(declared.iter().map(|own| own.1));
            let Some((listed, read)) = listed.zip(joined(found.iter().map(|own| own.1))) else {
                continue;
            };
            let standing = joined(found.iter().filter(|own| own.0).map(|own| own.1));
            let undeclared = standing.and_then(|standing| uncovered(&standing, &listed));
            let unread = listed.iter().filter(|path| !reads(&read, path));
            let difference = ReaderDifference {
                contract: id.clone(),
                subscriptions: declared.iter().map(|own| own.0.clone()).collect(),
                unread: unread.cloned().collect(),
                read: read.clone(),
                reads_only: if listed.is_empty() { read } else { Vec::new() },
                undeclared: undeclared.clone().unwrap_or_default(),
            };
            if undeclared.is_some()
                || !difference.unread.is_empty()
                || !difference.reads_only.is_empty()
            {
                differences.push(difference);
            }
        }
        paging.slice(differences)
    }
}

fn joined<'a>(lists: impl Iterator<Item = &'a Vec<String>>) -> Option<Vec<String>> {
    lists.cloned().reduce(|all, own| union(&all, &own))
}
