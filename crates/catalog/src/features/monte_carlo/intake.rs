//! Which messages are believed, and what each does to its alert.
//!
//! A message has neither an id nor a time. So one that was seen before counts as a replay, and of
//! the others only a stated status opens or resolves an alert that is known.

use std::time::Duration;

use formats::monte_carlo::{self, Event, is_resolved};
use jiff::Timestamp;
use store::Insert;

use super::MonteCarloArea;
use super::secret::Secret;
use crate::base::db::Tx;
use crate::base::words::one_line;
use crate::base::{Actor, Error, Result, clock, input, secrets};

const TABLES: Insert = Insert {
    table: "alert_tables",
    columns: "alert, name, field, contracts, due",
    on_conflict: "ON CONFLICT (alert, name, field) DO NOTHING",
};

words! {
    pub enum Outcome {
        Taken = "taken",
        /// The same message came before.
        Repeated = "repeated",
        /// It is about no alert.
        Ignored = "ignored",
    }
}

impl MonteCarloArea<'_> {
    /// `signature` is the header `x-mcd-signature`.
    pub async fn receive(self, body: Vec<u8>, signature: Option<String>) -> Result<Outcome> {
        let secret = Secret::load(&mut self.db.read().await?).await?;
        let secret = secret.ok_or_else(|| {
            Error::NotFound(
                "Monte Carlo's webhook is off. An admin sets it up at /monte-carlo.".to_owned(),
            )
        })?;
        let opened =
            tokio::task::spawn_blocking(move || open(&secret, &body, signature.as_deref()));
        let Some((digest, event)) = opened.await?? else {
            return Ok(Outcome::Ignored);
        };
        let mut tx = self.db.write(&Actor::monte_carlo()).await?;
        let (number, outcome) = take(&mut tx, &digest, &event).await?;
        tx.commit().await?;
        Box::pin(self.report_due(number)).await?;
        Ok(outcome)
    }
}

/// The hash is of what was signed, so a replay gains nothing by other spaces or escapes.
fn open(secret: &Secret, body: &[u8], signature: Option<&str>) -> Result<Option<(String, Event)>> {
    let refusal = |message: &str| Error::Forbidden(message.to_owned());
    let signature = signature.ok_or_else(|| {
        refusal(
            "The header `x-mcd-signature` is missing. Give the webhook its secret in Monte Carlo.",
        )
    })?;
    let body = str::from_utf8(body).unwrap_or_default();
    let form = monte_carlo::signed_form(body)
        .ok_or_else(|| Error::invalid("body", "The body is not a JSON object in UTF-8."))?;
    if !secret.has_signed(&form, signature) {
        return Err(refusal(
            "The signature does not fit this body and the webhook's secret.",
        ));
    }
    Ok(monte_carlo::read(body)?.map(|event| (secrets::hash(form), event)))
}

async fn take(tx: &mut Tx, digest: &str, event: &Event) -> Result<(i64, Outcome)> {
    let id = input::line("incident_id", &event.alert, 200)?;
    let known: Option<(i64, bool, Timestamp)> = sql!(
        "SELECT number, resolved, changed_at FROM alerts WHERE id = $1",
        id
    )
    .optional(tx)
    .await?;
    let status = event.status.as_deref().map(|status| one_line(status, 100));
    let says_resolved = status.as_deref().and_then(is_resolved);
    let is_repeat = sql!(
        "SELECT digest FROM alert_messages WHERE digest = $1",
        digest
    )
    .exists(tx)
    .await?;
    if let Some((number, was_resolved, _)) = known.filter(|_| is_repeat) {
        // It may be genuine, when somebody sets a status a second time. Only a person can tell.
        if says_resolved == Some(!was_resolved) {
            sql!(
                "UPDATE alerts SET ignored_status = $2 WHERE number = $1",
                number,
                status
            )
            .run(tx)
            .await?;
        }
        return Ok((number, Outcome::Repeated));
    }
    sql!("INSERT INTO alert_messages (digest) VALUES ($1)", digest)
        .run(tx)
        .await?;
    let url = input::optional_link("url", event.url.as_deref())
        .ok()
        .flatten();
    let number = match known {
        Some((number, was_resolved, changed_at)) => {
            let resolved = says_resolved.unwrap_or(was_resolved);
            sql!(
                "UPDATE alerts SET resolved = $2, changed_at = $3, status = COALESCE($4, status),
                     url = COALESCE(url, $5), ignored_status = CASE WHEN resolved = $2 THEN ignored_status END
                 WHERE number = $1",
                number,
                resolved,
                tx.now.max(clock::after(changed_at, Duration::from_millis(1))),
                status,
                url
            )
            .run(tx)
            .await?;
            if !(resolved && was_resolved) {
                sql!("UPDATE alert_tables SET due = 1 WHERE alert = $1", number)
                    .run(tx)
                    .await?;
            }
            number
        }
        None => {
            let last: Option<i64> = sql!("SELECT MAX(number) FROM alerts").one(tx).await?;
            let number = last.unwrap_or(0) + 1;
            let kind = event
                .kind
                .as_ref()
                .map(|kind| format!(" ({})", one_line(kind, 60)));
            sql!(
                "INSERT INTO alerts (number, id, name, url, status, resolved, changed_at)
                 VALUES ($1, $2, $3, $4, $5, $6, $7)",
                number,
                id,
                format!("Monte Carlo alert {id}{}", kind.unwrap_or_default()),
                url,
                status,
                says_resolved == Some(true),
                tx.now
            )
            .run(tx)
            .await?;
            number
        }
    };
    let rows = event.subjects.iter().map(|subject| {
        let field = subject.field.as_deref().unwrap_or_default();
        row![
            number,
            one_line(&subject.table, 400),
            one_line(field, 200),
            "[]",
            true
        ]
    });
    tx.insert_now(&TABLES, rows.collect()).await?;
    Ok((number, Outcome::Taken))
}
