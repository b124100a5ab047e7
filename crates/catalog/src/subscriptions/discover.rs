//! A subscription's fields, taken from the query that reads them.

use contract::usage;
use serde::Serialize;

use crate::access::Action;
use crate::contracts::Current;
use crate::{Actor, Catalog, Error, Result};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct FieldsUsed {
    /// Paths in the current version. Never empty.
    pub fields: Vec<String>,
    /// What could not be told, one sentence each.
    pub notes: Vec<String>,
}

impl Catalog {
    /// `text` is SQL, a dbt model or dbt's `manifest.json`. In doubt, a field is included.
    pub async fn fields_used_by(&self, actor: &Actor, id: &str, text: &[u8]) -> Result<FieldsUsed> {
        actor.require(Action::ReadInternal)?;
        let model = Current::get(&mut self.read().await?, id).await?.model;
        let text = text.to_vec();
        let (answer, answered) = tokio::sync::oneshot::channel();
        std::thread::Builder::new()
            .stack_size(usage::STACK_BYTES)
            .spawn(move || answer.send(usage::fields_used(&model, &text)))
            .map_err(Error::internal)?;
        match answered.await.map_err(Error::internal)? {
            Ok(usage::Usage { fields, notes }) => Ok(FieldsUsed { fields, notes }),
            Err(why) => Err(Error::invalid("query", why)),
        }
    }
}
