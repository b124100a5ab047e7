//! Shows a contract on its table in DataHub, OpenMetadata or Atlan.
//!
//! What is ours there is known by its name. So each write reads first and changes only what
//! differs, and nothing has to be remembered to take it back. Two Countersign servers use the same
//! names, so a table belongs to the one whose contract it links to.

mod atlan;
mod card;
mod client;
mod datahub;
mod openmetadata;

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;

pub use card::{Card, Health, Line, Outcome, Tag};
pub(crate) use client::Client;
pub use client::Fault;

use atlan::Atlan;
use datahub::DataHub;
use openmetadata::OpenMetadata;

/// Stands for the platform instance of a dataset that has none.
const NO_INSTANCE: &str = "-";

pub enum Maker {
    DataHub { environment: String },
    OpenMetadata,
    Atlan,
}

/// What to search for. The search ignores case, and may find more.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sought {
    pub is_topic: bool,
    pub schema: Option<String>,
    pub name: String,
}

/// A table or topic that the catalog has.
#[derive(Debug, Clone, Default)]
pub struct Asset {
    pub id: String,
    /// Its full name there.
    pub label: String,
    pub platform: String,
    /// The names of its platform instance, service or connection.
    pub instance: Vec<String>,
    pub is_topic: bool,
    pub database: Option<String>,
    pub schema: Option<String>,
    pub name: String,
}

/// Why an asset was left as it is.
#[derive(Debug, Clone, PartialEq)]
pub enum Skip {
    /// The catalog no longer has it.
    Gone,
    /// It shows the contracts of the Countersign server at this address.
    Taken(String),
}

/// By the asset's id.
pub type Skipped = HashMap<String, Skip>;

/// One page of the assets that show a contract.
#[derive(Default)]
pub struct Marked {
    pub ids: Vec<String>,
    /// The cursor of the next page.
    pub next: Option<String>,
}

enum Dialect {
    DataHub(DataHub),
    OpenMetadata(OpenMetadata),
    Atlan(Atlan),
}

/// One visit to a catalog. Its first write defines our tags and properties, if they are missing.
pub struct DataCatalog<'a> {
    client: Client<'a>,
    dialect: Dialect,
}

impl<'a> DataCatalog<'a> {
    pub(crate) fn new(maker: Maker, mut client: Client<'a>) -> Self {
        let dialect = match maker {
            Maker::DataHub { environment } => Dialect::DataHub(DataHub::new(environment)),
            Maker::OpenMetadata => {
                client.set_root(openmetadata::ROOT);
                Dialect::OpenMetadata(OpenMetadata::default())
            }
            Maker::Atlan => {
                client.set_root(atlan::ROOT);
                client.pause = atlan::PAUSE;
                Dialect::Atlan(Atlan::default())
            }
        };
        Self { client, dialect }
    }

    /// How many names one [`Self::find`] takes.
    pub fn names_at_once(&self) -> usize {
        match self.dialect {
            // They go into a URL.
            Dialect::OpenMetadata(_) => 10,
            _ => 50,
        }
    }

    /// How many tables one [`Self::show`] takes.
    pub fn tables_at_once(&self) -> usize {
        match self.dialect {
            Dialect::DataHub(_) => 25,
            Dialect::OpenMetadata(_) => 1,
            Dialect::Atlan(_) => atlan::ASSETS_AT_ONCE,
        }
    }

    /// For so long after a write, what is read may be older than that write.
    pub fn lag(&self) -> Duration {
        match self.dialect {
            // It is read through its search index.
            Dialect::Atlan(_) => Duration::from_secs(10),
            _ => Duration::ZERO,
        }
    }

    pub async fn find(&mut self, sought: &[Sought]) -> Result<Vec<Asset>, Fault> {
        let client = &mut self.client;
        match &self.dialect {
            Dialect::DataHub(own) => own.find(client, sought).await,
            Dialect::OpenMetadata(_) => openmetadata::find(client, sought).await,
            Dialect::Atlan(_) => atlan::find(client, sought).await,
        }
    }

    /// A search that any working catalog answers.
    pub async fn probe(&mut self) -> Result<(), Fault> {
        let any = Sought {
            is_topic: false,
            schema: None,
            name: "countersign_probe".to_owned(),
        };
        self.find(&[any]).await.map(drop)
    }

    /// The assets that show a contract, whoever wrote it. The first page's cursor is empty.
    pub async fn marked(&mut self, cursor: &str) -> Result<Marked, Fault> {
        let client = &mut self.client;
        match &mut self.dialect {
            Dialect::DataHub(own) => own.marked(client, cursor).await,
            Dialect::OpenMetadata(_) => openmetadata::marked(client, cursor).await,
            Dialect::Atlan(own) => own.marked(client).await,
        }
    }

    /// Makes each asset show its card.
    pub async fn show(
        &mut self,
        cards: &[(&str, &Card)],
        now: Timestamp,
    ) -> Result<Skipped, Fault> {
        let (client, now) = (&mut self.client, now.as_millisecond());
        match &mut self.dialect {
            Dialect::DataHub(own) => own.show(client, cards, now).await,
            Dialect::OpenMetadata(own) => own.show(client, cards, now).await,
            Dialect::Atlan(own) => own.show(client, cards).await,
        }
    }
}
