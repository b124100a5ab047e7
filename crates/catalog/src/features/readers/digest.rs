//! A team hears once of each reader that was found for it, and at most once a day.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;

use super::ReaderState;
use crate::base::clock::{self, DAY};
use crate::base::db::Tx;
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::timers::Timer;
use crate::base::{Result, words};

/// A report sends the digest when it ends. This is for one that broke off, and for other causes.
const AT_THE_LATEST: Duration = Duration::from_secs(10 * 60);

pub(super) async fn schedule(tx: &mut Tx, team: &str) -> Result<()> {
    let due = clock::after(tx.now, AT_THE_LATEST);
    Timer::ReaderDigest.bring_forward(tx, team, due).await
}

/// Sends it now, or sets its timer if the team had one today.
pub(crate) async fn send(tx: &mut Tx, team: &str) -> Result<()> {
    let last: Option<(Option<Timestamp>, i64)> = sql!(
        "SELECT readers_told_at, readers_told FROM teams WHERE slug = $1 AND deleted_at IS NULL",
        team
    )
    .optional(tx)
    .await?;
    let Some((told_at, told)) = last else {
        return Ok(());
    };
    let next = told_at.map(|at| clock::after(at, DAY));
    let next = next.filter(|next| *next > tx.now);
    Timer::ReaderDigest.set(tx, team, next).await?;
    if next.is_some() {
        return Ok(());
    }
    let mut news: Vec<(ReaderState, String, String, i64)> = sql!(
        "SELECT state, name, contract, news FROM readers WHERE audience = $1 AND news > $2",
        team,
        told
    )
    .all(tx)
    .await?;
    news.retain(|own| matches!(own.0, ReaderState::Subscribed | ReaderState::Unclaimed));
    let Some(newest) = news.iter().map(|own| own.3).max() else {
        return Ok(());
    };
    let describe = |state: ReaderState, what: &str| {
        let own = || news.iter().filter(|own| own.0 == state);
        let names = BTreeSet::from_iter(own().map(|own| format!("`{}`", own.1)));
        let contracts = BTreeSet::from_iter(own().map(|own| format!("`{}`", own.2)));
        match names.is_empty() {
            true => String::new(),
            false => format!(
                "{}, reading {}. {what}",
                words::list(names),
                words::list(contracts)
            ),
        }
    };
    let names = BTreeSet::from_iter(news.iter().map(|own| &own.1));
    let title = format!("Found for {team}: {}", words::count(names.len(), "reader"));
    Notice::new(NoticeKind::ReadersFound, "", title)
        .text(describe(
            ReaderState::Subscribed,
            "Your team is now asked before a change breaks one. It can adopt each, give it a purpose, or mute it.",
        ))
        .text(describe(
            ReaderState::Unclaimed,
            "No team has claimed these readers of your data, so a change that breaks one runs the notice.",
        ))
        .send(tx, team)
        .await?;
    let told = "UPDATE teams SET readers_told_at = $2, readers_told = $3 WHERE slug = $1";
    sql!(told, team, tx.now, newest).run(tx).await.map(drop)
}
