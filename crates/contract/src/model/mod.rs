//! What a contract says, whatever format it was written in.

mod columns;
mod coverage;
mod describe;
mod enforced;
mod field;
mod implied;
mod promises;
mod schema_parts;
mod value;

pub use field::*;
pub use promises::*;
pub use schema_parts::SchemaParts;
pub use value::*;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Contract {
    /// The document's `id`, else its `name`.
    pub id: String,
    pub name: Option<String>,
    /// As written: `1.10` is not `1.1`.
    pub version: Option<String>,
    pub status: Status,
    pub domain: Option<String>,
    pub data_product: Option<String>,
    /// The owning team as the document names it.
    pub owner: Option<String>,
    pub people: Vec<Person>,
    pub contacts: Vec<Contact>,
    pub terms: Terms,
    pub tags: Vec<String>,
    pub links: Vec<Link>,
    pub objects: Vec<Object>,
    pub service_levels: Vec<ServiceLevel>,
    pub servers: Vec<Server>,
    /// Ids of the contracts that this one is built from.
    pub upstream: Vec<String>,
    pub policy: ChangePolicy,
    pub registry_subject: Option<String>,
    pub extra: Extra,
}

impl Contract {
    /// The name to show people.
    pub fn title(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }

    /// Every field at every depth, parents before their children.
    pub fn fields(&self) -> Vec<FieldAt<'_>> {
        self.objects.iter().flat_map(Object::all_fields).collect()
    }

    /// The strictest promise about the age of the data.
    pub fn freshness(&self) -> Option<std::time::Duration> {
        self.service_levels
            .iter()
            .filter_map(|level| match level.promise {
                Promise::Freshness(limit) => Some(limit),
                _ => None,
            })
            .min()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Status {
    Proposed,
    Draft,
    #[default]
    Active,
    Deprecated,
    Retired,
    /// A word outside the standard. It promises as much as `Active`.
    Other(String),
}

impl Status {
    pub fn as_str(&self) -> &str {
        match self {
            Self::Proposed => "proposed",
            Self::Draft => "draft",
            Self::Active => "active",
            Self::Deprecated => "deprecated",
            Self::Retired => "retired",
            Self::Other(word) => word,
        }
    }
}

/// What the data is for and how it may be used. Each text is Markdown.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Terms {
    pub purpose: Option<String>,
    pub usage: Option<String>,
    pub limitations: Option<String>,
    pub rate_limits: Option<String>,
    pub compliance: Vec<String>,
    pub extra: Extra,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Person {
    pub username: String,
    pub name: Option<String>,
    pub role: Option<String>,
    pub extra: Extra,
}

/// A place to ask about the data.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Contact {
    pub channel: String,
    pub url: Option<String>,
    pub tool: Option<String>,
    pub extra: Extra,
}

/// One of ODCS's `authoritativeDefinitions`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Link {
    pub url: String,
    pub kind: Option<String>,
    pub extra: Extra,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Server {
    pub name: String,
    /// The platform: `postgres`, `kafka`, `s3`.
    pub kind: String,
    pub environment: Option<String>,
    pub description: Option<String>,
    /// The keys that say where the data is (`host`, `database`, `topic`), in document order.
    pub location: Vec<(String, Value)>,
    pub extra: Extra,
}
