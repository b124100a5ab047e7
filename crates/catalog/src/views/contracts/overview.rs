//! What a contract's page shows, on one connection and with no query for what is not there.

use std::collections::HashMap;
use std::sync::Arc;

use api::ContractSummary;
use contract::Contract;
use store::{Column, FromRow, Row};

use super::ContractsArea;
use crate::base::access::Action;
use crate::base::contracts::{self, Current, Version, VersionRef, VersionState};
use crate::base::{Actor, Result};
use crate::features::health::{self, HealthReport, RECENT_DAYS};
use crate::features::personal_data::{self, FieldReview, examples};
use crate::features::subscriptions::FieldIndex;

/// The parts of an [`Overview`] that only some tabs show. The others stay empty.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Detail {
    None,
    /// The readers and the reviews of the current version's fields.
    Fields,
    /// The hours of the health report.
    Hours,
}

pub struct Overview {
    pub summary: ContractSummary,
    pub version: Version,
    /// For showing. An export takes the model of [`ContractsArea::version`], which hides more.
    pub model: Arc<Contract>,
    pub health: HealthReport,
    pub has_open_incident: bool,
    pub readers: Readers,
    /// The discovered readers for which no subscription stands, by name. A guest gets none.
    pub other_readers: Readers,
    pub reviews: HashMap<String, FieldReview>,
}

/// The team and the paths of each subscription, by team. For other readers, the name stands for the team.
#[derive(Debug, Default)]
pub struct Readers(Vec<(String, Vec<String>, FieldIndex)>);

impl Readers {
    fn new(readers: Vec<(String, Vec<String>)>) -> Self {
        let indexed = |(team, paths)| (team, paths, FieldIndex::default());
        Self(readers.into_iter().map(indexed).collect())
    }

    /// The teams that read this path, something in it, or something that holds it.
    pub fn of(&self, path: &str) -> Vec<&str> {
        let reading = self
            .0
            .iter()
            .filter(|(_, paths, index)| index.reads(paths, path));
        let mut teams: Vec<&str> = reading.map(|(team, ..)| team.as_str()).collect();
        teams.dedup();
        teams
    }
}

struct Head {
    current: Current,
    version: Version,
    has_open_incident: bool,
    has_observed_upstream: bool,
    has_readers: bool,
    has_source: bool,
    has_reviews: bool,
}

const HEAD: &str = "
    SELECT v.*, c.id, c.owner, c.offered_to,
        (SELECT i.id FROM incidents i WHERE i.contract = c.id AND i.state = 'open' LIMIT 1) AS an_incident,
        (SELECT o.seen_at FROM observed_upstreams o WHERE o.contract = c.id LIMIT 1) AS an_upstream,
        (SELECT s.id FROM subscriptions s WHERE s.contract = c.id LIMIT 1) AS a_reader,
        (SELECT f.source FROM source_contracts f WHERE f.contract = c.id LIMIT 1) AS a_source,
        (SELECT r.id FROM pii_reviews r WHERE r.contract = c.id LIMIT 1) AS a_review
    FROM contracts c JOIN versions v ON v.contract = c.id AND v.state = 'current'
    WHERE c.id = $1";

impl FromRow for Head {
    fn from_row(row: &Row) -> store::Result<Self> {
        let has = |name| <Option<i64> as Column>::named(row, name).map(|found| found.is_some());
        Ok(Self {
            current: Current::from_row(row)?,
            version: Version::from_row(row)?,
            has_open_incident: has("an_incident")?,
            has_observed_upstream: has("an_upstream")?,
            has_readers: has("a_reader")?,
            has_source: has("a_source")?,
            has_reviews: has("a_review")?,
        })
    }
}

fn shows_examples(model: &Contract) -> bool {
    let mut objects = model.objects.iter();
    objects.any(|object| object.fields.iter().any(has_examples))
}

fn has_examples(field: &contract::Field) -> bool {
    let elements = [&field.items, &field.keys].into_iter().flatten();
    !field.examples.is_empty()
        || field.fields.iter().any(has_examples)
        || elements.map(Box::as_ref).any(has_examples)
}

impl ContractsArea<'_> {
    pub async fn overview(
        self,
        actor: &Actor,
        id: &str,
        which: &VersionRef,
        detail: Detail,
    ) -> Result<Overview> {
        let store = &mut self.db.browse(actor).await?;
        let head: Option<Head> = sql!(HEAD, id).optional(store).await?;
        let mut head = head.ok_or_else(|| contracts::not_found(id))?;
        head.current.model = contracts::load(store, &head.current.digest).await?;

        let (mut version, mut model) = (head.version, head.current.model.clone());
        if which.version.is_some() || which.revision.is_some() {
            version = contracts::find_version(store, id, which).await?;
            model = contracts::load(store, &version.digest).await?;
        }
        if shows_examples(&model) {
            model = examples::model(store, actor, id, &version.digest).await?;
        }

        let mut health = health::standing(store, &head.current, RECENT_DAYS).await?;
        if detail == Detail::Hours {
            health.hours = health::hours(store, id, RECENT_DAYS).await?;
        }
        if head.has_observed_upstream || !head.current.model.upstream.is_empty() {
            health.unwell_upstream = health::unwell_upstream(store, id).await?;
        }

        let shows_fields = detail == Detail::Fields && version.state == VersionState::Current;
        let (mut readers, mut reviews) = (Vec::new(), HashMap::new());
        if shows_fields && head.has_readers {
            readers = sql!(
                "SELECT team, fields FROM subscriptions WHERE contract = $1 ORDER BY team",
                id
            )
            .all(store)
            .await?;
        }
        let mut others: Vec<(String, Vec<String>)> = Vec::new();
        if shows_fields && head.has_source && actor.may(Action::ReadInternal) {
            others = sql!(
                "SELECT name, fields FROM readers WHERE contract = $1
                     AND state IN ('unclaimed', 'occasional', 'muted', 'set_aside')",
                id
            )
            .all(store)
            .await?;
            others.sort();
        }
        if shows_fields && head.has_reviews {
            let live = personal_data::live_reviews(store, id).await?.into_iter();
            reviews = live.map(|review| (review.path.clone(), review)).collect();
        }
        Ok(Overview {
            summary: contracts::summary(store, id).await?,
            version,
            model,
            health,
            has_open_incident: head.has_open_incident,
            readers: Readers::new(readers),
            other_readers: Readers::new(others),
            reviews,
        })
    }
}
