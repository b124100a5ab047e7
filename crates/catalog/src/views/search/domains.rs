//! The domains that contracts and data products name, counted from the index.

use api::{HealthState, Page};
use search::{DomainCounts, folded};
use serde::Serialize;

use super::SearchArea;
use crate::base::access::Action;
use crate::base::{Actor, Error, Paging, Result};

/// What is retired does not count.
#[derive(Debug, Clone, Default, Serialize, utoipa::ToSchema)]
pub struct Domain {
    pub name: String,
    pub contracts: usize,
    pub products: usize,
    /// The worst of its contracts. Null if it has none.
    pub health: Option<HealthState>,
    /// How many of its contracts are failing or stale.
    pub unwell: usize,
    /// How many of its contracts have an open incident.
    pub with_open_incident: usize,
    #[serde(skip)]
    key: String,
}

impl From<&DomainCounts> for Domain {
    fn from(counts: &DomainCounts) -> Self {
        let with = |state: &HealthState| {
            let found = counts
                .by_health
                .iter()
                .find(|(own, _)| own == state.as_str());
            found.map_or(0, |(_, count)| *count)
        };
        let worst_first = || HealthState::ALL.iter();
        Self {
            name: counts.name.clone(),
            contracts: worst_first().map(with).sum(),
            products: counts.products,
            health: worst_first().find(|state| with(state) > 0).copied(),
            unwell: worst_first().filter(|state| state.is_bad()).map(with).sum(),
            with_open_incident: counts.with_open_incident,
            key: counts.key.clone(),
        }
    }
}

impl SearchArea<'_> {
    /// In the order of their names. `None` while the index is being built.
    pub async fn domains(self, actor: &Actor, paging: &Paging) -> Result<Option<Page<Domain>>> {
        actor.require(Action::Browse)?;
        let after = paging.key(String::new())?;
        Ok(self.index_for(actor).await?.map(|(snapshot, _)| {
            let all = snapshot.domains();
            let rest = all[all.partition_point(|domain| domain.key <= after)..].iter();
            paging.page(
                rest.take(paging.size() + 1).map(Domain::from).collect(),
                |domain: &Domain| domain.key.clone(),
            )
        }))
    }

    /// `None` while the index is being built.
    pub async fn domain(self, actor: &Actor, name: &str) -> Result<Option<Domain>> {
        actor.require(Action::Browse)?;
        let Some((snapshot, _)) = self.index_for(actor).await? else {
            return Ok(None);
        };
        let (all, key) = (snapshot.domains(), folded(name));
        match all.binary_search_by(|domain| domain.key.cmp(&key)) {
            Ok(place) => Ok(Some(Domain::from(&all[place]))),
            Err(_) => Err(Error::NotFound(format!(
                "No contract or data product is in the domain `{key}`."
            ))),
        }
    }
}
