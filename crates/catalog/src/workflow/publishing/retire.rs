//! Retiring a contract is publishing it with `status: retired`.

use contract::{Contract, Status};

use super::PublishingArea;
use crate::base::contracts::{self, Current, numbering};
use crate::base::{Actor, Error, Result};
use crate::features::personal_data::examples;

impl PublishingArea<'_> {
    /// The document that retires a contract, for those who no longer have its file.
    /// Publish, propose or gate it like any other.
    pub async fn retirement(self, actor: &Actor, id: &str) -> Result<Vec<u8>> {
        let mut store = self.db.browse(actor).await?;
        let current = Current::get(&mut store, id).await?;
        if current.model.status == Status::Retired {
            return examples::source(&mut store, actor, id, &current.digest).await;
        }
        let model = examples::model(&mut store, actor, id, &current.digest).await?;
        let mut retired = Contract {
            status: Status::Retired,
            version: None,
            ..Contract::clone(&model)
        };
        let changes = contracts::changes_between(&current.model, &retired, &[]);
        // The server can number only semantic versions. Any other scheme needs an unused label.
        retired.version = Some(
            match numbering::number(&mut store, &current, &retired, &changes).await {
                Ok(numbering) => numbering::label(&current, &numbering),
                Err(Error::Invalid { .. }) => {
                    format!("{}-retired-{}", current.version, current.number)
                }
                Err(failure) => return Err(failure),
            },
        );
        Ok(contract::yaml::to_yaml(&contract::odcs::to_value(&retired)).into_bytes())
    }
}
