//! Which file of which repository each contract was published from. By this the command line
//! notices a contract that is gone, whichever commits it has seen.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use crate::access::Action;
use crate::store::{Insert, Tx};
use crate::{Actor, Catalog, Error, Page, Paging, Result, contracts, input};

const MOST_FILES: usize = 1000;

const FILES: Insert = Insert {
    table: "contract_files",
    columns: "repository, contract, path, first_report, last_report",
    on_conflict: "ON CONFLICT (repository, contract) DO UPDATE SET path = excluded.path,
        first_report = CASE WHEN contract_files.moved_to IS NULL THEN contract_files.first_report
                       ELSE excluded.first_report END,
        last_report = excluded.last_report, moved_to = NULL",
};

/// Another repository that has published the contract of the file `f` since this one first did.
/// The former name of a renamed repository has not, and so excuses no deletion.
const OTHER_HOME: &str = "(SELECT o.repository FROM contract_files o
    WHERE o.contract = f.contract AND o.repository <> f.repository AND o.moved_to IS NULL
      AND o.last_report > f.first_report
    ORDER BY o.last_report DESC LIMIT 1)";

#[derive(Debug, Clone, Deserialize, utoipa::ToSchema)]
pub struct PublishedFile {
    pub contract: String,
    /// From the top of the repository.
    pub path: String,
}

#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
pub struct FileReport {
    /// Any name that stays the same, such as `github.com/acme/shop`.
    pub repository: String,
    /// Up to 1,000. Files that are not named stay on record.
    pub files: Vec<PublishedFile>,
    /// The ids of up to 1,000 contracts that have left for another repository.
    #[serde(default)]
    pub moved: Vec<String>,
}

record! {
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct ContractFile {
        pub contract: String,
        pub path: String,
        pub owner: String,
        /// Another repository that publishes it. The file may then go without a retirement.
        pub published_from: Option<String>,
    }
}

impl Catalog {
    /// Those of contracts that are not retired, by id.
    pub async fn contract_files(
        &self,
        actor: &Actor,
        repository: &str,
        paging: &Paging,
    ) -> Result<Page<ContractFile>> {
        actor.require(Action::ReadInternal)?;
        let found = sql!(
            format!(
                "SELECT f.contract, f.path, c.owner, COALESCE(f.moved_to, {OTHER_HOME}) AS published_from
                 FROM contract_files f JOIN contracts c ON c.id = f.contract
                 WHERE f.repository = $1 AND f.contract > $2 AND c.status <> 'retired'
                 ORDER BY f.contract LIMIT $3"
            ),
            input::line("repository", repository, 255)?,
            paging.key(String::new())?,
            paging.rows()
        )
        .all(&mut self.read().await?)
        .await?;
        Ok(paging.page(found, |file: &ContractFile| file.contract.clone()))
    }

    /// For those who may publish each contract that it names.
    pub async fn report_files(&self, actor: &Actor, report: &FileReport) -> Result<()> {
        actor.require(Action::ReadInternal)?;
        let repository = input::line("repository", &report.repository, 255)?;
        for (field, count) in [("files", report.files.len()), ("moved", report.moved.len())] {
            if count > MOST_FILES {
                let message = format!("`{field}` has {count} items; the limit is {MOST_FILES}.");
                return Err(Error::invalid(field, message));
            }
        }
        let mut paths = BTreeMap::new();
        for file in &report.files {
            paths.insert(&file.contract, input::line("path", &file.path, 4096)?);
        }
        let mut tx = self.write(actor).await?;
        let named = paths.keys().copied().chain(&report.moved).collect();
        require_publisher(&mut tx, actor, named).await?;
        let number = tx.next_number("file_reports").await?;
        let rows = paths
            .iter()
            .map(|(id, path)| row![repository, id, path, number, number]);
        tx.insert_now(&FILES, rows.collect()).await?;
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
