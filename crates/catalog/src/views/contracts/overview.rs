//! What a contract's page shows: in one round trip, and one more for each thing that few contracts have.

use std::collections::HashMap;
use std::sync::Arc;

use api::ContractSummary;
use contract::Contract;
use store::{Asked, Column, FromRow, Reads, Row};

use super::ContractsArea;
use crate::base::access::Action;
use crate::base::contracts::{self, QUICKLY_READ_BYTES, Stored, Version, VersionRef, VersionState};
use crate::base::{Actor, Result};
use crate::features::glossary::Compared;
use crate::features::health::{self, AskedReport, HealthReport, RECENT_DAYS};
use crate::features::personal_data::{self, FieldReview, examples};
use crate::features::products::{self, ProductLink};
use crate::features::subscriptions::FieldIndex;

/// The parts of an [`Overview`] that only some tabs show. The others stay empty.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Detail {
    None,
    /// The readers, the reviews and the namesakes of the current version's fields.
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
    /// Those that offer it now.
    pub products: Vec<ProductLink>,
    pub readers: Readers,
    /// The discovered readers for which no subscription stands, by name. A guest gets none.
    pub other_readers: Readers,
    pub reviews: HashMap<String, FieldReview>,
    /// `None` unless a stored comparison holds for this version.
    pub namesakes: Option<Compared>,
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

/// The current version, and what more there is to read.
struct Head {
    version: Version,
    /// Unless it is long.
    document: Option<Stored>,
    has_observed_upstream: bool,
    may_have_products: bool,
}

const HEAD: &str = "
    SELECT v.*, d.source, d.overlay,
        (SELECT 1 FROM observed_upstreams o WHERE o.contract = $1 LIMIT 1) AS an_upstream,
        (SELECT 1 FROM product_ports p WHERE p.contract = $1 AND p.side = 'output' LIMIT 1) AS a_port,
        (SELECT 1 FROM product_members m WHERE m.contract = $1 LIMIT 1) AS a_product
    FROM versions v LEFT JOIN documents d
        ON d.digest = v.digest AND d.overlay IS NULL AND LENGTH(d.source) < $2
    WHERE v.contract = $1 AND v.state = 'current'";

impl FromRow for Head {
    fn from_row(row: &Row) -> store::Result<Self> {
        let has = |name| <Option<i64> as Column>::named(row, name).map(|found| found.is_some());
        let has_text = !row.lacks("source")?;
        Ok(Self {
            version: Version::from_row(row)?,
            document: has_text.then(|| Stored::from_row(row)).transpose()?,
            has_observed_upstream: has("an_upstream")?,
            may_have_products: has("a_port")? || has("a_product")?,
        })
    }
}

struct AskedFields {
    subscribers: Asked<(String, Vec<String>)>,
    /// A guest gets none.
    others: Option<Asked<(String, Vec<String>)>>,
    reviews: Asked<FieldReview>,
}

impl AskedFields {
    fn new(reads: &mut Reads, actor: &Actor, id: &str) -> Self {
        Self {
            subscribers: reads.add(sql!(
                "SELECT team, fields FROM subscriptions WHERE contract = $1 ORDER BY team",
                id
            )),
            others: actor.may(Action::ReadInternal).then(|| {
                reads.add(sql!(
                    "SELECT name, fields FROM readers WHERE contract = $1
                         AND state IN ('unclaimed', 'occasional', 'muted', 'set_aside')",
                    id
                ))
            }),
            reviews: reads.add(personal_data::live_query(id)),
        }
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
        let mut reads = Reads::default();
        let summary = reads.add(contracts::summary_query(id));
        let head = reads.add::<Head>(sql!(HEAD, id, QUICKLY_READ_BYTES as i64));
        let health = AskedReport::new(&mut reads, id, RECENT_DAYS, store.now);
        let fields = (detail == Detail::Fields).then(|| {
            let fields = AskedFields::new(&mut reads, actor, id);
            (fields, Compared::ask(&mut reads, id))
        });
        let answers = reads.send(store).await?;
        let found = answers.optional(summary)?.zip(answers.optional(head)?);
        let (summary, head) = found.ok_or_else(|| contracts::not_found(id))?;
        let current = match head.document {
            Some(document) => document.cached_model(store)?,
            None => contracts::load(store, &head.version.digest).await?,
        };

        let current_number = head.version.number;
        let (mut version, mut model) = (head.version, current.clone());
        if which.version.is_some() || which.revision.is_some() {
            version = contracts::find_version(store, id, which).await?;
            model = contracts::load(store, &version.digest).await?;
        }
        if shows_examples(&model) {
            model = examples::model(store, actor, id, &version.digest).await?;
        }

        let mut health = health.read(&answers, &current)?;
        if detail == Detail::Hours {
            health.hours = health::hours(store, id, RECENT_DAYS).await?;
        }
        if head.has_observed_upstream || !current.upstream.is_empty() {
            health.unwell_upstream = health::unwell_upstream(store, id).await?;
        }
        let mut products = None;
        if head.may_have_products {
            let ids = [id.to_owned()];
            products = products::of_contracts(store, &ids).await?.remove(id);
        }

        let fields = fields.filter(|_| version.state == VersionState::Current);
        // The fields of a retired contract are nobody's namesakes, so nothing is stored for them.
        let is_compared =
            version.number == current_number && current.status != contract::Status::Retired;
        let mut overview = Overview {
            summary,
            version,
            model,
            health,
            products: products.unwrap_or_default(),
            readers: Readers::default(),
            other_readers: Readers::default(),
            reviews: HashMap::new(),
            namesakes: None,
        };
        if let Some((asked, namesakes)) = fields {
            overview.readers = Readers::new(answers.all(asked.subscribers)?);
            if let Some(others) = asked.others {
                let mut others = answers.all(others)?;
                others.sort();
                overview.other_readers = Readers::new(others);
            }
            let live = answers.all(asked.reviews)?.into_iter();
            overview.reviews = live.map(|review| (review.path.clone(), review)).collect();
            overview.namesakes = namesakes.read(&answers)?.filter(|_| is_compared);
        }
        Ok(overview)
    }
}
