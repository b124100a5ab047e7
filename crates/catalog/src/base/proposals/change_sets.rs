//! Which proposals belong together: those that are open for one owner and one git branch.

use api::ProposalState;

use super::{Proposal, open_proposals};
use crate::base::db::{Store, Tx};
use crate::base::error::Result;

/// The number of the branch's change set. It is a new one unless a proposal is open. Pull requests
/// tell two repositories' branches of one name apart.
pub(crate) async fn join(
    tx: &mut Tx,
    owner: &str,
    git_ref: Option<&str>,
    pull_request: Option<&str>,
) -> Result<Option<i64>> {
    let Some(git_ref) = git_ref else {
        return Ok(None);
    };
    let open: Vec<(i64, Option<String>)> = sql!(
        "SELECT p.change_set, MAX(p.pull_request) FROM proposals p JOIN contracts c ON c.id = p.contract
         WHERE p.git_ref = $1 AND p.state = 'open' AND c.owner = $2 AND p.change_set IS NOT NULL
         GROUP BY p.change_set ORDER BY p.change_set DESC",
        git_ref,
        owner
    )
    .all(tx)
    .await?;
    let repository = |url: &str| {
        url.trim_end_matches(|c: char| c.is_ascii_digit() || c == '/')
            .to_lowercase()
    };
    let fits = |(_, other): &&(i64, Option<String>)| {
        (pull_request.zip(other.as_deref())).is_none_or(|(a, b)| repository(a) == repository(b))
    };
    Ok(Some(match open.iter().find(fits) {
        Some((number, _)) => *number,
        None => tx.next_number("change_sets").await?,
    }))
}

/// The contract has a new owner, whose change sets its open proposals join.
pub(crate) async fn follow_transfer(tx: &mut Tx, contract: &str, owner: &str) -> Result<()> {
    sql!(
        "UPDATE proposals SET change_set = NULL WHERE contract = $1 AND state = 'open'",
        contract
    )
    .run(tx)
    .await?;
    for proposal in open_proposals(tx, contract).await? {
        let (git_ref, url) = (
            proposal.git_ref.as_deref(),
            proposal.pull_request.as_deref(),
        );
        let change_set = join(tx, owner, git_ref, url).await?;
        sql!(
            "UPDATE proposals SET change_set = $2 WHERE number = $1",
            proposal.number,
            change_set
        )
        .run(tx)
        .await?;
    }
    Ok(())
}

/// Oldest first, with those that have closed.
pub(crate) async fn members(store: &mut Store, change_set: i64) -> Result<Vec<Proposal>> {
    sql!(
        "SELECT * FROM proposals WHERE change_set = $1 ORDER BY number",
        change_set
    )
    .all(store)
    .await
}

pub(crate) async fn open_members(store: &mut Store, change_set: i64) -> Result<Vec<Proposal>> {
    let mut open = members(store, change_set).await?;
    open.retain(|proposal| proposal.state_at(store.now) == ProposalState::Open);
    Ok(open)
}

/// Each owner that has open proposals from the branch, with the number of its change set.
pub(crate) async fn of_branch(store: &mut Store, git_ref: &str) -> Result<Vec<(String, i64)>> {
    sql!(
        "SELECT DISTINCT c.owner, p.change_set FROM proposals p JOIN contracts c ON c.id = p.contract
         WHERE p.git_ref = $1 AND p.state = 'open' AND p.change_set IS NOT NULL
         ORDER BY p.change_set",
        git_ref
    )
    .all(store)
    .await
}
