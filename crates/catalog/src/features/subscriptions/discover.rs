//! A subscription's fields, taken from the query that reads them.

use api::FieldsUsed;

use super::SubscriptionsArea;
use crate::base::access::Action;
use crate::base::contracts::Current;
use crate::base::{Actor, Error, Result};

impl SubscriptionsArea<'_> {
    /// `text` is SQL, a dbt model or dbt's `manifest.json`. In doubt, a field is included.
    pub async fn fields_used_by(self, actor: &Actor, id: &str, text: &[u8]) -> Result<FieldsUsed> {
        actor.require(Action::ReadInternal)?;
        let model = Current::get(&mut self.db.read().await?, id).await?.model;
        let text = text.to_vec();
        let (answer, answered) = tokio::sync::oneshot::channel();
        std::thread::Builder::new()
            .stack_size(queries::STACK_BYTES)
            .spawn(move || answer.send(queries::fields_used(&model, &text)))
            .map_err(Error::internal)?;
        match answered.await.map_err(Error::internal)? {
            Ok(queries::Usage { fields, notes }) => Ok(FieldsUsed { fields, notes }),
            Err(why) => Err(Error::invalid("query", why)),
        }
    }
}
