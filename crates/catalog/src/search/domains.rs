//! The domains that contracts and data products name, counted from the index.

use std::collections::HashMap;

use serde::Serialize;

use super::FacetKind;
use super::labels::{Tally, folded};
use super::snapshot::{Snapshot, is_alive};
use crate::access::Action;
use crate::health::HealthState;
use crate::{Actor, Catalog, Error, Page, Paging, Result};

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

impl Snapshot {
    /// In the order of their names.
    fn domains(&self) -> &[Domain] {
        self.domains.get_or_init(|| {
            let (tally, all) = (Tally::new(&self.labels, &[]), &self.labels.all);
            let states =
                HealthState::ALL.map(|state| self.labels.find(FacetKind::Health, state.as_str()));
            let incident = self.labels.find(FacetKind::Incident, "open");
            let mut found: HashMap<u32, (Domain, usize)> = HashMap::new();
            for (segment, alive) in &self.segments {
                for (doc, row) in (0..).zip(&segment.rows) {
                    let labels = segment.labels(row);
                    let domain = labels
                        .iter()
                        .find(|label| all[**label as usize].kind == FacetKind::Domain);
                    let Some(domain) =
                        domain.filter(|_| is_alive(alive.as_ref(), doc) && tally.passes(labels))
                    else {
                        continue;
                    };
                    let (domain, worst) = found
                        .entry(*domain)
                        .or_insert((Domain::default(), usize::MAX));
                    domain.products += usize::from(row.is_product);
                    if let Some(state) = states
                        .iter()
                        .position(|own| own.is_some_and(|own| labels.contains(&own)))
                    {
                        domain.contracts += 1;
                        domain.unwell += usize::from(HealthState::ALL[state].is_bad());
                        domain.with_open_incident +=
                            usize::from(incident.is_some_and(|own| labels.contains(&own)));
                        *worst = state.min(*worst);
                    }
                }
            }
            let named = found.into_iter().map(|(label, (counts, worst))| Domain {
                name: all[label as usize].spelling.clone(),
                key: all[label as usize].value.clone(),
                health: HealthState::ALL.get(worst).copied(),
                ..counts
            });
            let mut domains: Vec<Domain> = named.collect();
            domains.sort_unstable_by(|a, b| a.key.cmp(&b.key));
            domains
        })
    }
}

impl Catalog {
    /// In the order of their names. `None` while the index is being built.
    pub async fn domains(&self, actor: &Actor, paging: &Paging) -> Result<Option<Page<Domain>>> {
        actor.require(Action::Browse)?;
        let after = paging.key(String::new())?;
        Ok(self.index_for(actor).await?.map(|(snapshot, _)| {
            let all = snapshot.domains();
            let rest = all[all.partition_point(|domain| domain.key <= after)..].iter();
            paging.page(
                rest.take(paging.size() + 1).cloned().collect(),
                |domain: &Domain| domain.key.clone(),
            )
        }))
    }

    /// `None` while the index is being built.
    pub async fn domain(&self, actor: &Actor, name: &str) -> Result<Option<Domain>> {
        actor.require(Action::Browse)?;
        let Some((snapshot, _)) = self.index_for(actor).await? else {
            return Ok(None);
        };
        let (all, key) = (snapshot.domains(), folded(name));
        match all.binary_search_by(|domain| domain.key.cmp(&key)) {
            Ok(place) => Ok(Some(all[place].clone())),
            Err(_) => Err(Error::NotFound(format!(
                "No contract or data product is in the domain `{key}`."
            ))),
        }
    }
}
