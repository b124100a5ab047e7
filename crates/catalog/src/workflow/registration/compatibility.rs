//! Whether a schema could be registered now.

use super::{RegistrationArea, admission};
use crate::base::Actor;
use crate::features::registry::finding::{Asking, Inheritance};
use crate::features::registry::reading::{self, Shown};
use crate::features::registry::settings::Defaults;
use crate::features::registry::subjects::Subject;
use crate::features::registry::verdicts::{against, under_level};
use crate::features::registry::{NewSchema, RegistryArea, Result, Which};

impl RegistrationArea<'_> {
    /// Why the schema cannot follow that version, or with `None` the versions that the subject's
    /// level looks at. Empty if it can. Unless a version is named by its number, the bound
    /// contract has a say too. Writes nothing.
    pub async fn test_schema(
        self,
        actor: &Actor,
        name: &str,
        which: Option<Which>,
        new: &NewSchema,
    ) -> Result<Vec<String>> {
        let registry = RegistryArea { db: self.db };
        let incoming = registry.read_for(actor, name, new).await?;
        let mut store = self.db.read().await?;
        let subject = Subject::get(&mut store, name).await?;
        if let Some(conflict) = incoming.purged_conflict()
            && subject.may_be_purged_by(actor)
        {
            return Ok(vec![conflict]);
        }
        let level = subject.level(&Defaults::get(&mut store).await?);
        let conflicts = match which {
            None => under_level(&mut store, name, level, &incoming).await?,
            Some(Which::Latest) if subject.latest.is_none() => Vec::new(),
            Some(which) => {
                let version = reading::version(&mut store, name, which, Shown::Live).await?;
                against(&mut store, vec![version], level, &incoming).await?
            }
        };
        let is_about_next = !matches!(which, Some(Which::Number(_)));
        let Some(id) = subject.contract.as_deref().filter(|_| is_about_next) else {
            return Ok(conflicts);
        };
        if incoming
            .find_in(&mut store, name, Shown::Live, Asking::ToRegister)
            .await?
            .is_some()
        {
            return Ok(conflicts);
        }
        let inheritance = Inheritance::of(&mut store, name).await?;
        let next = (&incoming, &inheritance.complete(&incoming.annotations));
        admission::dry_run(&mut store, actor, (id, name), next, conflicts).await
    }
}
