//! Only a team's own members and tokens answer for it, yet an admin can make members and tokens.
//! That cannot be forbidden, or a team could lock itself out. So it is never done quietly.

use crate::base::Result;
use crate::base::db::Tx;
use crate::base::outbox::{Notice, NoticeKind};

/// Tells the team of an `action` that lets somebody act for it, unless the team did it itself.
/// A team that is still being set up has nothing to lose and nobody to tell.
pub(super) async fn tell_team(tx: &mut Tx, team: &str, action: &str) -> Result<()> {
    let is_at_work = sql!(
        "SELECT slug FROM teams WHERE slug = $1 AND (
             EXISTS (SELECT 1 FROM contracts WHERE owner = $1)
             OR EXISTS (SELECT 1 FROM subscriptions WHERE team = $1)
             OR EXISTS (SELECT 1 FROM memberships JOIN people ON people.id = memberships.person
                 WHERE memberships.team = $1 AND people.signed_in_at IS NOT NULL))",
        team
    );
    if tx.actor.is_member(team) || !is_at_work.exists(tx).await? {
        return Ok(());
    }
    let title = format!("From outside the team, {} {action}", tx.actor.name);
    Notice::new(NoticeKind::AccessChanged, "", title)
        .text(format!(
            "Members and tokens of {team} publish and answer in its name. If the team did not ask \
             for this, check its members, its tokens and its recent answers."
        ))
        .send(tx, team)
        .await
}
