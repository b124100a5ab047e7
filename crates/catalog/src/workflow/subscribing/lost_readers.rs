//! A team hears when somebody else takes a reader from it, or reports that it reads less.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::contracts::Current;
use crate::base::db::Tx;
use crate::base::outbox::{Notice, NoticeKind};
use crate::base::{Result, words};
use crate::features::readers::{Batch, Teams};

pub(super) async fn tell(
    tx: &mut Tx,
    current: &Current,
    teams: &Teams,
    batch: &Batch,
) -> Result<()> {
    let (mut moved, mut left_out) = (BTreeMap::new(), BTreeMap::new());
    for (from, row) in batch.moved().filter(|(from, _)| teams.has(from)) {
        let names: &mut BTreeSet<_> = moved.entry((from, row.team.as_ref())).or_default();
        names.insert(format!("`{}`", row.name));
    }
    for row in batch.rows.iter().filter(|row| row.is_left_out) {
        if let Some(team) = &row.team {
            let names: &mut BTreeSet<_> = left_out.entry(team).or_default();
            names.insert(format!("`{}`", row.name));
        }
    }
    let title = current.title();
    for ((from, to), names) in moved {
        if tx.actor.is_member(from) {
            continue;
        }
        let count = words::count(names.len(), "reader");
        let (names, whose) = (words::list(names), to.map_or("no team", String::as_str));
        Notice::new(NoticeKind::Unsubscribed, &current.id, format!("{from} has lost {count} of {title}"))
            .text(format!("From now on, {whose} answers for {names}. If that is wrong, a platform team or an admin can move a reader back."))
            .needs_action_if(true)
            .send(tx, from)
            .await?;
        if let Some(to) = to {
            Notice::new(
                NoticeKind::Subscribed,
                &current.id,
                format!("{to} has taken over {count} of {title}"),
            )
            .text(format!("Until now, {from} answered for {names}."))
            .send(tx, to)
            .await?;
        }
    }
    for (team, names) in left_out {
        let count = words::count(names.len(), "reader");
        Notice::new(NoticeKind::Unsubscribed, &current.id, format!("{count} of {team} may read less of {title}"))
            .text(format!(
                "Another team's report leaves out some or all that was read by {}. That counts for 31 days from the last report that had it. Adopt a reader to keep it.",
                words::list(names)
            ))
            .send(tx, team)
            .await?;
    }
    Ok(())
}
