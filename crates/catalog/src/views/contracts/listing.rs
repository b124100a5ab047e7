//! One contract, or a page of them.

use api::{ContractSummary, Page};
use serde::Deserialize;

use super::ContractsArea;
use crate::base::contracts::{SUMMARIES, summary};
use crate::base::{Actor, Paging, Result};

#[derive(Debug, Clone, Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ContractFilter {
    /// The slug of the owning team.
    pub owner: Option<String>,
    /// The slug of a team that has been offered the ownership.
    pub offered_to: Option<String>,
}

impl ContractsArea<'_> {
    pub async fn get(self, actor: &Actor, id: &str) -> Result<ContractSummary> {
        summary(&mut self.db.browse(actor).await?, id).await
    }

    /// In the order of their ids.
    pub async fn list(
        self,
        actor: &Actor,
        filter: &ContractFilter,
        paging: &Paging,
    ) -> Result<Page<ContractSummary>> {
        let contracts = sql!(
            format!(
                "{} WHERE c.id > $1 [filters] ORDER BY c.id LIMIT $2",
                *SUMMARIES
            ),
            paging.key(String::new())?,
            paging.rows()
        )
        .filter("c.owner = ?", filter.owner.as_ref())
        .filter("c.offered_to = ?", filter.offered_to.as_ref())
        .all(&mut self.db.browse(actor).await?)
        .await?;
        Ok(paging.page(contracts, |contract: &ContractSummary| contract.id.clone()))
    }
}
