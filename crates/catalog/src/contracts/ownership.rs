//! Handing a contract to another team, which must accept.

use super::Current;
use crate::access::Action;
use crate::audit::Entry;
use crate::notifications::{Notice, NoticeKind};
use crate::{Actor, Catalog, Error, Result, accounts, proposals, subscriptions};

impl Catalog {
    /// An admin may make the offer too, for a team that has nobody left.
    pub async fn offer_ownership(&self, actor: &Actor, id: &str, team: &str) -> Result<()> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.write(actor).await?;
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
            "ownership.offered",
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

    pub async fn accept_ownership(&self, actor: &Actor, id: &str) -> Result<()> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.write(actor).await?;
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
            "ownership.accepted",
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
        subscriptions::upstream::hand_over(&mut tx, &current, team).await?;
        crate::products::follow_transfer(&mut tx, id, &current.owner, team).await?;
        crate::requests::hand_over(&mut tx, id, &current.owner).await?;
        // The former owner's subscriptions count from now on, and the new owner's do not.
        let current = Current::get(&mut tx, id).await?;
        crate::registry::binding::sync(&mut tx, &current).await?;
        crate::personal_data::access::sync(
            &mut tx,
            &current,
            None,
            &subscriptions::Renames::of(&[]),
        )
        .await?;
        proposals::refresh_all(&mut tx, id, None).await?;
        tx.commit().await
    }

    /// The owner takes the offer back, or the other team declines it.
    pub async fn cancel_ownership_offer(&self, actor: &Actor, id: &str) -> Result<()> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.write(actor).await?;
        let current = Current::get(&mut tx, id).await?;
        let team = open_offer(&current)?;
        if !actor.may(Action::SpeakFor(team)) {
            actor.require(Action::ManageTeam(&current.owner))?;
        }
        sql!("UPDATE contracts SET offered_to = NULL WHERE id = $1", id)
            .run(&mut tx)
            .await?;
        Entry::new("ownership.kept", format!("ended the offer to {team}"))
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
