//! Handing a contract to another team, which must accept.

use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind};
use crate::base::contracts::{Current, Renames};
use crate::base::db::Db;
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::proposals::change_sets;
use crate::base::{Actor, Error, Result};
use crate::features::personal_data::access;
use crate::features::registry::binding;
use crate::features::{accounts, products, requests, subscriptions};
use crate::workflow::subscribing::{discovered, upstream};
use crate::workflow::{proposals, purging};

/// Handing a contract to another team.
#[derive(Clone, Copy)]
pub struct OwnershipArea<'a> {
    pub(crate) db: &'a Db,
}

impl OwnershipArea<'_> {
    /// An admin may make the offer too, for a team that has nobody left.
    pub async fn offer(self, actor: &Actor, id: &str, team: &str) -> Result<()> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.db.write(actor).await?;
        let current = Current::get(&mut tx, id).await?;
        actor.require(Action::ManageTeam(&current.owner))?;
        let team = team.trim();
        accounts::named_team(&mut tx, "team", team).await?;
        if team == current.owner {
            return Err(Error::invalid("team", format!("{team} owns it already.")));
        }
        if current.offered_to.as_deref() == Some(team) {
            return Ok(());
        }
        sql!(
            "UPDATE contracts SET offered_to = $2 WHERE id = $1",
            id,
            team
        )
        .run(&mut tx)
        .await?;
        Entry::new(
            EventKind::OwnershipOffered,
            format!("offered the ownership to {team}"),
        )
        .team(&current.owner)
        .contract(id)
        .record(&mut tx)
        .await?;
        let title = format!(
            "{} offers you the ownership of {}",
            current.owner,
            current.title()
        );
        Notice::new(NoticeKind::TransferOffered, id, title)
            .text("Nothing moves until your team accepts on the contract's page.")
            .send(&mut tx, team)
            .await?;
        tx.commit().await
    }

    pub async fn accept(self, actor: &Actor, id: &str) -> Result<()> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.db.write(actor).await?;
        let current = Current::get(&mut tx, id).await?;
        let team = open_offer(&current)?;
        actor.require(Action::SpeakFor(team))?;
        sql!(
            "UPDATE contracts SET owner = $2, offered_to = NULL WHERE id = $1",
            id,
            team
        )
        .run(&mut tx)
        .await?;
        Entry::new(
            EventKind::OwnershipAccepted,
            format!("took over from {}", current.owner),
        )
        .team(team)
        .contract(id)
        .record(&mut tx)
        .await?;
        let mut told = subscriptions::teams(&mut tx, id).await?;
        told.push(current.owner.clone());
        let title = format!("{team} now owns {}", current.title());
        Notice::new(NoticeKind::Transferred, id, title)
            .send_all(&mut tx, told)
            .await?;
        change_sets::follow_transfer(&mut tx, id, team).await?;
        upstream::hand_over(&mut tx, &current, team).await?;
        products::follow_transfer(&mut tx, id, &current.owner, team).await?;
        requests::hand_over(&mut tx, id, &current.owner).await?;
        purging::tell_owner(&mut tx, id, team).await?;
        // The former owner's subscriptions count from now on, and the new owner's do not.
        let current = Current::get(&mut tx, id).await?;
        discovered::follow_transfer(&mut tx, id).await?;
        binding::sync(&mut tx, &current).await?;
        access::sync(&mut tx, &current, None, &Renames::of(&[])).await?;
        proposals::refresh_all(&mut tx, id, None).await?;
        tx.commit().await
    }

    /// The owner takes the offer back, or the other team declines it.
    pub async fn cancel_offer(self, actor: &Actor, id: &str) -> Result<()> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.db.write(actor).await?;
        let current = Current::get(&mut tx, id).await?;
        let team = open_offer(&current)?;
        if !actor.may(Action::SpeakFor(team)) {
            actor.require(Action::ManageTeam(&current.owner))?;
        }
        sql!("UPDATE contracts SET offered_to = NULL WHERE id = $1", id)
            .run(&mut tx)
            .await?;
        Entry::new(
            EventKind::OwnershipKept,
            format!("ended the offer to {team}"),
        )
        .contract(id)
        .record(&mut tx)
        .await?;
        let title = format!("{} stays with {}", current.title(), current.owner);
        Notice::new(NoticeKind::TransferOffered, id, title)
            .send_all(&mut tx, vec![team.to_owned(), current.owner.clone()])
            .await?;
        tx.commit().await
    }
}

fn open_offer(current: &Current) -> Result<&str> {
    current.offered_to.as_deref().ok_or_else(|| {
        Error::Conflict(format!(
            "`{}` is not on offer. {} owns it.",
            current.id, current.owner
        ))
    })
}
