//! Retiring a contract is publishing it with `status: retired`.

use contract::{Contract, Status};

use crate::contracts::Current;
use crate::personal_data::examples;
use crate::{Actor, Catalog, Result};

impl Catalog {
    /// The document that retires a contract, for those who no longer have its file.
    /// Publish, propose or gate it like any other.
    pub async fn retirement(&self, actor: &Actor, id: &str) -> Result<Vec<u8>> {
        let mut store = self.browse(actor).await?;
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
        let changes = super::changes_between(&current.model, &retired, &[]);
        // The server can number only semantic versions. Any other scheme needs an unused label.
        retired.version = Some(
            match super::number(&mut store, &current, &retired, &changes).await {
                Ok(numbering) => super::label(&current, &numbering),
                Err(crate::Error::Invalid { .. }) => {
                    format!("{}-retired-{}", current.version, current.number)
                }
                Err(failure) => return Err(failure),
            },
        );
        Ok(contract::yaml::to_yaml(&contract::odcs::to_value(&retired)).into_bytes())
    }
}
