//! Where each personal field flows, and who reads it with no purpose on record.

use std::collections::HashMap;

use api::Page;

use super::LineageArea;
use super::fields::{LinkedField, linked};
use super::readers::{self, FieldsReader};
use crate::base::field_links::{Spot, Tie, Tracer};
use crate::base::lineage::Direction;
use crate::base::{Actor, Paging, Result};
use crate::features::personal_data::{PersonalDataArea, PiiReview, ReviewFilter};
use crate::features::readers::{ReaderState, of_contract};
use crate::features::subscriptions;

const MAX_LISTED: usize = 50;

pub struct PersonalFlow {
    pub review: PiiReview,
    /// The nearest fields and columns that its values reach, or may reach.
    pub reaches: Vec<LinkedField>,
    pub more_reached: usize,
    /// Those outside its owner that read it with no purpose on record.
    pub without_purpose: Vec<FieldsReader>,
    /// How many subscriptions to it state one.
    pub with_purpose: usize,
}

impl LineageArea<'_> {
    /// One for each entry of the inventory.
    pub async fn personal_flows(
        self,
        actor: &Actor,
        filter: &ReviewFilter,
        paging: &Paging,
    ) -> Result<Page<PersonalFlow>> {
        let area = PersonalDataArea { db: self.db };
        let Page { items, next } = area.pii_inventory(actor, filter, paging).await?;
        let mut store = self.db.read().await?;
        let mut tracer = Tracer::new(Direction::Downstream);
        let (mut flows, mut of_contracts) = (Vec::new(), HashMap::new());
        for review in items.into_iter().map(|entry| entry.review) {
            let (id, path) = (&review.contract, &review.path);
            if !of_contracts.contains_key(id) {
                let mut found = of_contract(&mut store, id).await?;
                found.retain(|own| own.purpose.is_none());
                of_contracts.insert(
                    id.clone(),
                    (subscriptions::all(&mut store, id).await?, found),
                );
            }
            let (subscribed, found) = &of_contracts[id];
            let (unexplained, explained): (Vec<_>, Vec<_>) = (subscribed.iter())
                .filter(|own| own.team != review.owner && own.reads(path))
                .partition(|own| own.purpose.trim().is_empty());
            let mut without_purpose =
                Vec::from_iter(unexplained.into_iter().map(FieldsReader::from));
            for state in [
                ReaderState::Unclaimed,
                ReaderState::SetAside,
                ReaderState::Muted,
                ReaderState::Occasional,
            ] {
                without_purpose.extend(readers::in_state(found, state, Some(path)));
            }
            let start = vec![Spot::field(id, path)];
            let mut reaches = linked(&tracer.trace(&mut store, start, Tie::Computed).await?);
            reaches.retain(|own| own.flow != Tie::Filters);
            let more_reached = reaches.len().saturating_sub(MAX_LISTED);
            reaches.truncate(MAX_LISTED);
            flows.push(PersonalFlow {
                reaches,
                more_reached,
                without_purpose,
                with_purpose: explained.len(),
                review,
            });
        }
        Ok(Page { items: flows, next })
    }
}
