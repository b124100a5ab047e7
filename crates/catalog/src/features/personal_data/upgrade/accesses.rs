//! An access whose last decision was a rejection is rejected again.

use std::collections::BTreeMap;

use jiff::Timestamp;
use store::Json;

use super::Decided;
use crate::base::Result;
use crate::base::db::Tx;

/// What the summary of a decision says.
struct Access<'a> {
    name: &'a str,
    team: &'a str,
    /// The first few.
    fields: Vec<&'a str>,
    purpose: &'a str,
}

impl<'a> Access<'a> {
    fn read(summary: &'a str) -> Option<Self> {
        let (_, rest) = summary.split_once(" the access of `")?;
        let (name, rest) = rest.split_once("` of ")?;
        let (team, rest) = rest.split_once(" to ")?;
        let (fields, purpose) = rest.split_once(", for the purpose “")?;
        Some(Self {
            name,
            team,
            fields: fields.split('`').skip(1).step_by(2).collect(),
            purpose: purpose.strip_suffix('”')?,
        })
    }
}

/// The decisions come oldest first.
pub(super) async fn restore(tx: &mut Tx, contract: &str, decisions: &[&Decided]) -> Result<()> {
    let mut last = BTreeMap::new();
    for event in decisions {
        if let Some(access) = Access::read(&event.summary) {
            last.insert((access.team, access.name), (access, *event));
        }
    }
    for (access, event) in last.values().filter(|(_, event)| event.is_rejection()) {
        let review: Option<i64> = sql!(
            "SELECT MAX(id) FROM access_reviews WHERE contract = $1 AND team = $2 AND name = $3",
            contract,
            access.team,
            access.name
        )
        .one(tx)
        .await?;
        let Some(id) = review else {
            keep_ended(tx, contract, access, event).await?;
            continue;
        };
        sql!(
            "UPDATE access_reviews SET state = 'rejected', changed = 1, comment = $2,
                 decided_by = $3, decided_at = $4 WHERE id = $1 AND state = 'pending'",
            id,
            event.comment,
            event.actor,
            event.at
        )
        .run(tx)
        .await?;
    }
    Ok(())
}

/// The review went with the access. With it on record, subscribing again finds the rejection.
async fn keep_ended(
    tx: &mut Tx,
    contract: &str,
    access: &Access<'_>,
    event: &Decided,
) -> Result<()> {
    let ended_at: Option<Timestamp> = sql!(
        "SELECT MIN(at) FROM events WHERE contract = $1 AND number > $2 AND summary = $3",
        contract,
        event.number,
        format!(
            "ended the subscription `{}` of {}",
            access.name, access.team
        )
    )
    .one(tx)
    .await?;
    let id = tx.next_number("access_reviews").await?;
    sql!(
        "INSERT INTO access_reviews (id, subscription, contract, team, name, purpose, fields, state,
             comment, decided_by, decided_at, opened_at, closed_at)
         SELECT $1, 0, $2, slug, $4, $5, $6, 'rejected', $7, $8, $9, $9, $10 FROM teams WHERE slug = $3",
        id,
        contract,
        access.team,
        access.name,
        access.purpose,
        Json(&access.fields),
        event.comment,
        event.actor,
        event.at,
        ended_at.unwrap_or(event.at)
    )
    .run(tx)
    .await
    .map(drop)
}
