//! The facts of ODCS 3.1 and 3.2 that the reader, the writer and lint share.

use crate::{LogicalType, Metric, words};

pub(crate) const LOGICAL_TYPES: [LogicalType; 11] = [
    LogicalType::String,
    LogicalType::Integer,
    LogicalType::Number,
    LogicalType::Boolean,
    LogicalType::Date,
    LogicalType::Timestamp,
    LogicalType::Time,
    LogicalType::Object,
    LogicalType::Array,
    LogicalType::Map,
    LogicalType::Vector,
];

pub(crate) fn logical_type_named(name: &str) -> Option<LogicalType> {
    LOGICAL_TYPES
        .into_iter()
        .find(|kind| kind.as_str().eq_ignore_ascii_case(name.trim()))
}

/// The `logicalTypeOptions` that the standard allows for a type.
pub(crate) fn options_of(kind: Option<LogicalType>) -> &'static [&'static str] {
    const RANGES: [&str; 8] = [
        "multipleOf",
        "format",
        "minimum",
        "maximum",
        "exclusiveMinimum",
        "exclusiveMaximum",
        "timezone",
        "defaultTimezone",
    ];
    match kind {
        Some(LogicalType::String) => &["minLength", "maxLength", "pattern", "format"],
        Some(LogicalType::Integer | LogicalType::Number) => &RANGES[..6],
        Some(LogicalType::Date) => &RANGES[1..6],
        Some(LogicalType::Timestamp | LogicalType::Time) => &RANGES[1..],
        Some(LogicalType::Object) => &["minProperties", "maxProperties", "required"],
        Some(LogicalType::Array) => &["minItems", "maxItems", "uniqueItems"],
        Some(LogicalType::Vector) => &[
            "dimensions",
            "elementType",
            "distanceMetric",
            "normalized",
            "embeddingModel",
            "embeddingModelVersion",
        ],
        Some(LogicalType::Boolean | LogicalType::Map) | None => &[],
    }
}

/// The only formats that a numeric type may have.
pub(crate) fn formats_of(kind: Option<LogicalType>) -> Option<&'static [&'static str]> {
    match kind? {
        LogicalType::Integer => Some(&[
            "i8", "i16", "i32", "i64", "i128", "u8", "u16", "u32", "u64", "u128",
        ]),
        LogicalType::Number => Some(&["f32", "f64"]),
        _ => None,
    }
}

pub(crate) const OPERATORS: [&str; 8] = [
    "mustBe",
    "mustNotBe",
    "mustBeGreaterThan",
    "mustBeGreaterOrEqualTo",
    "mustBeLessThan",
    "mustBeLessOrEqualTo",
    "mustBeBetween",
    "mustNotBeBetween",
];

/// ODCS 3.1 has no place for some valid 3.0 rules, so they are wrapped as this engine's.
pub(crate) const WRAPPED_RULE_ENGINE: &str = "odcs-3.0";

pub(crate) fn metric_named(name: &str) -> Metric {
    match words::squash(name).as_str() {
        "nullvalues" | "nullcount" | "nullcheck" => Metric::NullValues,
        "missingvalues" | "missingcount" => Metric::MissingValues,
        "invalidvalues" | "validvalues" => Metric::InvalidValues,
        "duplicatevalues" | "duplicatecount" => Metric::DuplicateValues,
        "rowcount" => Metric::RowCount,
        _ => Metric::Other(name.to_owned()),
    }
}

pub(crate) fn metric_name(metric: &Metric) -> &str {
    match metric {
        Metric::NullValues => "nullValues",
        Metric::MissingValues => "missingValues",
        Metric::InvalidValues => "invalidValues",
        Metric::DuplicateValues => "duplicateValues",
        Metric::RowCount => "rowCount",
        Metric::Other(name) => name,
    }
}

/// One lower-case name for each service level, whichever of its names was used.
pub(crate) fn service_level_name(property: &str) -> String {
    let name = words::squash(property);
    let full = match name.as_str() {
        "latency" | "ly" | "freshnesssla" => "freshness",
        "av" | "uptime" => "availability",
        "re" => "retention",
        "rowcount" | "minrows" => "volume",
        "fy" => "frequency",
        "th" => "throughput",
        "er" => "errorrate",
        "ga" => "generalavailability",
        "es" => "endofsupport",
        "el" => "endoflife",
        "td" => "timetodetect",
        "tn" => "timetonotify",
        "tr" => "timetorepair",
        _ => return name,
    };
    full.to_owned()
}

/// The keys of a server that say where the data is and how it is laid out there.
pub(crate) const LOCATION_KEYS: [&str; 21] = [
    "host",
    "port",
    "database",
    "schema",
    "catalog",
    "project",
    "dataset",
    "account",
    "location",
    "path",
    "topic",
    "stream",
    "serviceName",
    "endpointUrl",
    "region",
    "regionName",
    "namespace",
    "catalogUrl",
    "format",
    "delimiter",
    "encoding",
];

pub(crate) struct ServerKind {
    pub name: &'static str,
    /// Whether ODCS has it only from 3.2.
    pub is_recent: bool,
    required: &'static [&'static str],
    optional: &'static [&'static str],
}

impl ServerKind {
    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        SERVER_KINDS.iter().find(|kind| kind.name == name)
    }

    pub(crate) fn required(&self, is_3_2: bool) -> impl Iterator<Item = &'static str> {
        self.required
            .iter()
            .copied()
            .filter(move |key| !(is_3_2 && *key == "stagingDir"))
    }

    pub(crate) fn keys(&self, is_3_2: bool) -> impl Iterator<Item = &'static str> {
        let has_files = self.required.contains(&"format") || self.optional.contains(&"format");
        let recent = [
            ("encoding", has_files),
            ("workgroup", self.name == "athena"),
        ];
        let recent = recent
            .into_iter()
            .filter(move |(_, applies)| is_3_2 && *applies)
            .map(|(key, _)| key);
        self.required
            .iter()
            .chain(self.optional)
            .copied()
            .chain(recent)
    }
}

macro_rules! server_kinds {
    ($($name:ident $($since:literal)?: [$($required:ident)*] [$($optional:ident)*])*) => {
        pub(crate) const SERVER_KINDS: &[ServerKind] = &[$(ServerKind {
            name: stringify!($name),
            is_recent: !concat!($($since)?).is_empty(),
            required: &[$(stringify!($required)),*],
            optional: &[$(stringify!($optional)),*],
        }),*];
    };
}

server_kinds! {
    api: [location] []
    athena: [stagingDir schema] [catalog regionName]
    azure: [location format] [delimiter]
    bigquery: [project dataset] []
    clickhouse: [host port database] []
    cloudsql: [host port database schema] []
    custom: [] [account catalog database dataset delimiter endpointUrl format host location path
        port project region regionName schema serviceName stagingDir warehouse stream]
    databricks: [catalog schema] [host]
    db2: [host port database] [schema]
    denodo: [host port] [database]
    dremio: [host port] [schema]
    duckdb: [database] [schema]
    glue: [account database] [location format]
    hive: [host database] [port]
    impala: [host database] [port]
    informix: [host database] [port]
    kafka: [host] [format]
    kinesis: [] [region format]
    local: [path format] []
    mysql: [host port database] []
    oracle: [host port serviceName] []
    postgres: [host port database schema] []
    postgresql: [host port database schema] []
    presto: [host] [catalog schema]
    pubsub: [project] []
    redshift: [database schema] [host region account]
    s3: [location] [endpointUrl format delimiter]
    sftp: [location] [format delimiter]
    snowflake: [account database schema] [host port warehouse]
    sqlserver: [host database schema] [port]
    synapse: [host port database] []
    trino: [host port catalog schema] []
    vertica: [host port database schema] []
    zen: [host database] [port]
    btrieve 3.2: [host database] [port]
    exasol 3.2: [host] [port schema]
    fastobjects 3.2: [database] [host port]
    hana 3.2: [host] [port database schema]
    iceberg 3.2: [catalog catalogUrl] [namespace warehouse]
    ingres 3.2: [database host] [port]
    poet 3.2: [database] [host port]
    teradata 3.2: [host] [port database]
    vectorwise 3.2: [database host] [port]
    versant 3.2: [database] [host port]
}

pub(crate) fn default_port(server_kind: &str) -> Option<&'static str> {
    match server_kind {
        "postgres" | "postgresql" => Some("5432"),
        "mysql" => Some("3306"),
        "sqlserver" | "synapse" => Some("1433"),
        "oracle" => Some("1521"),
        _ => None,
    }
}

/// ODCS requires a link to have a type, so one without gets this.
pub(crate) const DEFAULT_LINK_TYPE: &str = "businessDefinition";

/// Whether ODCS can write this end of a relationship: by ids, or as `object.field` in plain names.
pub(crate) fn is_reference(end: &str, is_3_2: bool) -> bool {
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || c == '_' || (is_3_2 && c == '-'))
    };
    let names = end.split('.').count();
    end.contains('/') || (end.split('.').all(is_name) && (names == 2 || (is_3_2 && names > 2)))
}
