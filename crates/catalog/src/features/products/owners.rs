//! Whose a product is, and handing it to another team.

use super::{ProductFacts, ProductsArea, key, members, note_change, reading};
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind, Subject};
use crate::base::db::Tx;
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::{Actor, Error, Result};
use crate::features::accounts;

/// The name and the team of a product that has this as its id or its name. `except` leaves one
/// team out.
pub(super) async fn holder(
    tx: &mut Tx,
    name: &str,
    except: Option<&str>,
) -> Result<Option<(String, String)>> {
    sql!(
        "SELECT name, owner FROM products WHERE (folded_id = $1 OR folded_name = $1) [filters]
         ORDER BY folded_id LIMIT 1",
        key(name)
    )
    .filter("owner <> ?", except)
    .optional(tx)
    .await
}

pub(super) async fn give(tx: &mut Tx, product: &ProductFacts, team: &str) -> Result<()> {
    // The search index must hear of the outputs before, and of those after.
    note_change(tx, &product.id).await?;
    sql!(
        "UPDATE products SET owner = $2 WHERE id = $1",
        product.id,
        team
    )
    .run(tx)
    .await?;
    note_change(tx, &product.id).await?;
    members::settle(tx, &key(&product.id), team).await?;
    let ProductFacts { id, owner, .. } = product;
    let summary = format!("handed the data product `{id}` from {owner} to {team}");
    let title = format!("{} {summary}", tx.actor.name);
    Notice::new(NoticeKind::ProductHandedOver, "", title)
        .text(format!(
            "From now on {team} publishes its document. It offers the contracts of {team} that \
             name it, and those in its output ports. If this is wrong, an admin can hand it back."
        ))
        .send_all(tx, vec![owner.clone(), team.to_owned()])
        .await?;
    Entry::new(EventKind::ProductHandedOver, summary)
        .about(Subject::Product(id))
        .team(team)
        .record(tx)
        .await
}

impl ProductsArea<'_> {
    /// For an admin. Its document stays as it is, and its contracts with their teams.
    pub async fn hand_over(self, actor: &Actor, id: &str, team: &str) -> Result<()> {
        actor.require(Action::Administer)?;
        let mut tx = self.db.write(actor).await?;
        let product = super::with_id(&mut tx, id).await?;
        let product = product.ok_or_else(|| reading::not_found(id))?;
        let team = accounts::named_team(&mut tx, "team", team.trim())
            .await?
            .slug;
        if team == product.owner {
            return Ok(());
        }
        give(&mut tx, &product, &team).await?;
        for name in [&product.id, &product.name] {
            if let Some((_, owner)) = holder(&mut tx, name, Some(&team)).await? {
                return Err(Error::Conflict(format!(
                    "Another data product of {owner} also goes by `{name}`. Rename or remove one of them first."
                )));
            }
        }
        tx.commit().await
    }
}
