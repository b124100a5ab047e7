//! What `discover` found in one source: names, counts and times, and never a query's text.

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

words! {
    /// Where readers are found.
    pub enum SourceKind {
        /// A folder or file of SQL or LookML.
        Files = "files",
        Dbt = "dbt",
        /// A database's views.
        Views = "views",
        /// A database's own counts of its queries, which have no times.
        Statistics = "statistics",
        QueryLog = "query_log",
        Metabase = "metabase",
        Superset = "superset",
        Kafka = "kafka",
        DataHub = "datahub",
        OpenLineage = "openlineage",
    }
}

words! {
    pub enum ReaderKind {
        Model = "model",
        Dashboard = "dashboard",
        View = "view",
        Job = "job",
        File = "file",
        /// A database user or application.
        User = "user",
        ConsumerGroup = "consumer_group",
    }
}

words! {
    /// What a field does for one that is computed from it.
    pub enum Flow {
        /// Its value arrives unchanged.
        Copied = "copied",
        /// Its value goes into an expression.
        Computed = "computed",
        /// It only filters, joins, groups or sorts the rows.
        Filters = "filters",
    }
}

/// All that one source holds. A second report of the same source replaces or extends the first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Discovery {
    pub kind: SourceKind,
    /// The same in every run, and free of credentials: a project's name, or an address.
    pub source: String,
    /// Whether the source was read to its end. Only then does a reader that is missing end.
    pub complete: bool,
    /// How far back the source's history reaches.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub since: Option<Timestamp>,
    /// When the source was in this state, if it says so itself: a manifest's `generated_at`, or a
    /// job's latest event. A report that is older than the last complete one is not taken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub as_of: Option<Timestamp>,
    pub statements: u64,
    /// How many of the statements could not be parsed.
    pub unread: u64,
    pub readers: Vec<FoundReader>,
    /// The tables that the source builds from contracts' fields.
    pub tables: Vec<BuiltTable>,
}

impl Discovery {
    /// Whether it holds nothing that could be read, and so is no evidence.
    pub fn is_empty(&self) -> bool {
        self.statements <= self.unread && self.readers.iter().all(|own| own.reads.is_empty())
    }

    /// The time from which it counts, if it is reported `now`. An event tells of its own time. A
    /// manifest describes its project until there is a newer one.
    pub fn seen_at(&self, now: Timestamp) -> Timestamp {
        let of_event = self.as_of.filter(|_| self.kind == SourceKind::OpenLineage);
        of_event.map_or(now, |at| at.min(now))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FoundReader {
    /// Tells it from the source's other readers, and outlives a new name.
    pub key: String,
    pub name: String,
    pub kind: ReaderKind,
    /// The address of the dashboard or job.
    pub url: Option<String>,
    /// What the source says of its owner, best first: a team's slug or name, a group or an email
    /// address. The first that names one team counts.
    pub owners: Vec<String>,
    pub reads: Vec<ContractRead>,
    /// A statement of it, or of a table that it reads, could not be read. It then keeps the fields
    /// and contracts of earlier reports, and so do the tables that it builds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unread: bool,
}

/// What one reader reads of one contract.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ContractRead {
    pub contract: String,
    pub fields: Vec<FieldRead>,
    /// The tables without a contract through which it reads, if it never reads directly.
    pub through: Vec<String>,
    /// Set where fields count because they could not be told apart.
    pub doubt: Option<Doubt>,
    /// In a log: the days on which it read, in order.
    pub days: Vec<DayRead>,
    /// In a log or in statistics: how many queries read the contract.
    pub calls: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct DayRead {
    /// In UTC.
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = Date))]
    pub day: Date,
    pub calls: u64,
}

words! {
    /// Why more fields count than a query names.
    pub enum Doubt {
        /// A statement could not be parsed or was cut off.
        Unparsed = "unparsed",
        /// A template, a macro or SQL in a string hides what is read.
        Dynamic = "dynamic",
        /// The source names the table, and perhaps not every column that is read.
        Unstated = "unstated",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FieldRead {
    /// A path of the contract. An object's path stands for all its fields, future ones too.
    /// With `[]` after it, it stands for the rows alone, which is all that `count(*)` reads.
    pub path: String,
    /// In a log or in statistics: how many queries read it.
    pub calls: Option<u64>,
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>, format = DateTime))]
    pub last_read_at: Option<Timestamp>,
}

/// A table or view, and the contracts' fields that it is built from. Tables without a contract
/// that lie between are already followed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct BuiltTable {
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub address: contract::address::Address,
    /// Its own contract, if it has one.
    pub contract: Option<String>,
    /// Its object in that contract.
    pub object: Option<String>,
    /// The key of the reader that builds it.
    pub reader: Option<String>,
    pub columns: Vec<BuiltColumn>,
    /// What decides which rows it has.
    pub rows: Vec<Origin>,
    /// What a column that is not listed may come from.
    pub others: Vec<Origin>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct BuiltColumn {
    pub name: String,
    /// Its path, if the table's contract has it.
    pub path: Option<String>,
    pub from: Vec<Origin>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Origin {
    pub contract: String,
    pub path: String,
    pub flow: Flow,
    /// The columns without a contract that lie between, from the origin on: `stg_orders.amount`.
    pub through: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams))]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "openapi", into_params(parameter_in = Query))]
pub struct DiscoveryQuery {
    /// The team of the readers whose source names none, for an admin or a platform team.
    pub team: Option<String>,
    /// Answer, and store nothing.
    pub dry_run: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Discovered {
    /// One for each reader and contract in the report.
    pub readers: Vec<DiscoveredReader>,
    /// How many readers of a contract the source no longer has.
    pub ended: u64,
    /// What was not taken, one sentence each.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct DiscoveredReader {
    pub name: String,
    pub team: Option<String>,
    pub contract: String,
    pub fields: Vec<String>,
    /// Whether it reads regularly, so that a breaking change waits for it.
    pub standing: bool,
}
