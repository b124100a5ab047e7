//! Which file of which repository each contract was published from. By this the command line
//! notices a contract that is gone, whichever commits it has seen.

use std::collections::{BTreeMap, HashMap};

use api::{Checkout, ContractFile, FileReport, Page};
use store::Insert;

use super::PublishingArea;
use crate::base::access::Action;
use crate::base::db::Tx;
use crate::base::{Actor, Error, Paging, Result, contracts, input};

const MAX_FILES: usize = 1000;

const FILES: Insert = Insert {
    table: "contract_files",
    columns: "repository, contract, path, first_report, last_report, first_commit",
    on_conflict: "ON CONFLICT (repository, contract) DO UPDATE SET path = excluded.path,
        first_report = CASE WHEN contract_files.moved_to IS NULL THEN contract_files.first_report
                       ELSE excluded.first_report END,
        last_report = excluded.last_report, moved_to = NULL,
        first_commit = COALESCE(excluded.first_commit, contract_files.first_commit)",
};

const BRANCHES: Insert = Insert {
    table: "contract_branches",
    columns: "repository, contract, branch, commit_time",
    on_conflict: "ON CONFLICT (repository, contract, branch) DO NOTHING",
};

/// The file `f` was last published from the history `$4`, under what may be a former name of the
/// repository `$1`. One that has published since `$1` began to is a repository of its own.
const UNDER_FORMER_NAME: &str = "f.first_commit = $4
    AND NOT EXISTS (SELECT 1 FROM contract_files o WHERE o.contract = f.contract
        AND (o.repository = $1 OR o.last_report > f.last_report))
    AND f.last_report <= COALESCE(
        (SELECT MIN(first_report) FROM contract_files WHERE repository = $1), f.last_report)";

/// The file `f` was last published, leaving `$1` aside, by a repository that goes by another first
/// commit and has not published since `$1` began to. So `$1` may be that one with a new history.
const IN_OTHER_HISTORY: &str = "f.repository <> $1 AND f.repository <> COALESCE($4, '')
    AND f.repository NOT LIKE '%/%' AND LENGTH(f.repository) IN (40, 64)
    AND NOT EXISTS (SELECT 1 FROM contract_files o WHERE o.contract = f.contract
        AND o.repository <> $1 AND o.last_report > f.last_report)
    AND f.last_report <= COALESCE(
        (SELECT MIN(first_report) FROM contract_files WHERE repository = $1), f.last_report)";

const COMMIT_TIME: &str = "SELECT MIN(b.commit_time) FROM contract_branches b
    WHERE b.repository = f.repository AND b.contract = f.contract";

/// Another repository that has published the contract of the file `f` since this one first did.
/// The former name of a renamed repository has not, and so excuses no deletion.
const OTHER_HOME: &str = "(SELECT o.repository FROM contract_files o
    WHERE o.contract = f.contract AND o.repository <> f.repository AND o.moved_to IS NULL
      AND o.last_report > f.first_report
    ORDER BY o.last_report DESC LIMIT 1)";

impl PublishingArea<'_> {
    /// Those of contracts that are not retired, by id.
    pub async fn contract_files(
        self,
        actor: &Actor,
        checkout: &Checkout,
        paging: &Paging,
    ) -> Result<Page<ContractFile>> {
        actor.require(Action::ReadInternal)?;
        let wanted = match checkout.other_histories {
            true => IN_OTHER_HISTORY.to_owned(),
            false => format!("f.repository = $1 OR ({UNDER_FORMER_NAME})"),
        };
        let found = sql!(
            format!(
                "SELECT f.contract, f.path, c.owner, COALESCE(f.moved_to, {OTHER_HOME}) AS published_from,
                     f.repository,
                     ({COMMIT_TIME} AND b.branch = $5 AND $5 <> '') AS on_branch_since,
                     ({COMMIT_TIME} AND (b.branch = '' OR $5 = '')) AS maybe_on_branch_since,
                     CAST(CASE WHEN ({COMMIT_TIME} AND b.branch <> $5) IS NULL AND EXISTS (
                         SELECT 1 FROM contract_branches WHERE repository = $1 AND branch <> $5
                     ) THEN 1 ELSE 0 END AS BIGINT) AS only_on_branch
                 FROM contract_files f JOIN contracts c ON c.id = f.contract
                 WHERE ({wanted}) AND f.contract > $2 AND c.status <> 'retired'
                 ORDER BY f.contract LIMIT $3"
            ),
            input::line("repository", &checkout.repository, 255)?,
            paging.key(String::new())?,
            paging.rows(),
            input::optional_line("first_commit", checkout.first_commit.as_deref(), 64)?,
            input::optional_line("branch", checkout.branch.as_deref(), 1024)?.unwrap_or_default()
        )
        .all(&mut self.db.read().await?)
        .await?;
        Ok(paging.page(found, |file: &ContractFile| file.contract.clone()))
    }

    /// For those who may publish each contract that it names.
    pub async fn report_files(self, actor: &Actor, report: &FileReport) -> Result<()> {
        actor.require(Action::ReadInternal)?;
        let repository = input::line("repository", &report.repository, 255)?;
        for (field, count) in [("files", report.files.len()), ("moved", report.moved.len())] {
            if count > MAX_FILES {
                let message = format!("`{field}` has {count} items; the limit is {MAX_FILES}.");
                return Err(Error::invalid(field, message));
            }
        }
        let branch =
            input::optional_line("branch", report.branch.as_deref(), 1024)?.unwrap_or_default();
        let first_commit =
            input::optional_line("first_commit", report.first_commit.as_deref(), 64)?;
        let mut paths = BTreeMap::new();
        for file in &report.files {
            paths.insert(&file.contract, input::line("path", &file.path, 4096)?);
        }
        let mut tx = self.db.write(actor).await?;
        let named = paths.keys().copied().chain(&report.moved).collect();
        require_publisher(&mut tx, actor, named).await?;
        let number = tx.next_number("file_reports").await?;
        let rows = paths
            .iter()
            .map(|(id, path)| row![repository, id, path, number, number, first_commit]);
        tx.insert_now(&FILES, rows.collect()).await?;
        let time = report.commit_time.unwrap_or_default();
        let rows = paths.keys().map(|id| row![repository, id, branch, time]);
        tx.insert_now(&BRANCHES, rows.collect()).await?;
        sql!(
            format!(
                "UPDATE contract_files AS f SET moved_to = {OTHER_HOME}
                 WHERE f.repository = $1 AND f.moved_to IS NULL AND f.contract IN [list]"
            ),
            repository
        )
        .list(&report.moved)
        .run(&mut tx)
        .await?;
        tx.commit().await
    }
}

async fn require_publisher(tx: &mut Tx, actor: &Actor, ids: Vec<&String>) -> Result<()> {
    let owners = sql!("SELECT id, owner FROM contracts WHERE id IN [list]").list(&ids);
    let owners: HashMap<String, String> = owners.all(tx).await?.into_iter().collect();
    for id in ids {
        let owner = owners.get(id).ok_or_else(|| contracts::not_found(id))?;
        actor.require(Action::Publish(owner))?;
    }
    Ok(())
}
