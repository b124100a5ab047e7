//! The team or the contract that somebody means by what they typed into a filter.

use contract::matching::Matcher;
use search::folded;

use super::PersonalDataArea;
use crate::base::access::Action;
use crate::base::{Actor, Result};

impl PersonalDataArea<'_> {
    /// The slug of the one team that has this slug, this name or these words. Else the text itself.
    pub async fn resolve_team(self, actor: &Actor, typed: &str) -> Result<String> {
        self.meant(actor, typed, ["teams", "slug", "name"]).await
    }

    /// The same for the id of a contract.
    pub async fn resolve_contract(self, actor: &Actor, typed: &str) -> Result<String> {
        self.meant(actor, typed, ["contracts", "id", "title"]).await
    }

    async fn meant(self, actor: &Actor, typed: &str, place: [&str; 3]) -> Result<String> {
        actor.require(Action::ReadInternal)?;
        let ([table, key, name], mut store) = (place, self.db.read().await?);
        let exact = sql!(format!("SELECT {key} FROM {table} WHERE {key} = $1"), typed);
        if exact.exists(&mut store).await? {
            return Ok(typed.to_owned());
        }
        let mut found: Vec<(String, String)> = sql!(format!("SELECT {key}, {name} FROM {table}"))
            .all(&mut store)
            .await?;
        let (matcher, whole) = (Matcher::new(typed), folded(typed));
        found.retain(|(key, name)| matcher.matches([key, name]));
        if found.len() > 1 {
            found.retain(|(key, name)| folded(key) == whole || folded(name) == whole);
        }
        Ok(match found.as_slice() {
            [(only, _)] => only.clone(),
            _ => typed.to_owned(),
        })
    }
}
