//! The discovered readers of one field.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use crate::features::readers::{KnownReader, ReaderState};
use crate::features::subscriptions::Subscription;

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct FieldsReader {
    pub name: String,
    pub team: Option<String>,
    pub url: Option<String>,
    pub state: ReaderState,
    /// Its last read of the contract, where a source tells.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_read_at: Option<Timestamp>,
}

impl From<&Subscription> for FieldsReader {
    fn from(subscription: &Subscription) -> Self {
        Self {
            name: subscription.name.clone(),
            team: Some(subscription.team.clone()),
            url: subscription.url.clone(),
            state: ReaderState::Subscribed,
            last_read_at: subscription.last_read_at,
        }
    }
}

/// By name, and once though several sources know it.
pub(super) fn in_state(
    all: &[KnownReader],
    state: ReaderState,
    path: Option<&str>,
) -> Vec<FieldsReader> {
    let mut found = BTreeMap::new();
    for own in all {
        if own.state == state && path.is_none_or(|path| own.reads(path)) {
            let reader = found
                .entry((&own.name, &own.team))
                .or_insert_with(|| FieldsReader {
                    name: own.name.clone(),
                    team: own.team.clone(),
                    url: own.url.clone(),
                    state,
                    last_read_at: None,
                });
            reader.last_read_at = reader.last_read_at.max(own.last_read_at);
        }
    }
    found.into_values().collect()
}
