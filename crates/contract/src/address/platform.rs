//! What differs between platforms: their names, their levels and their rules for letter case.

/// One word for a platform that goes by several. None if the word says nothing.
pub(super) fn canonical(word: &str) -> Option<String> {
    let word = word.trim().to_lowercase();
    let name = match word.as_str() {
        "" | "custom" | "api" => return None,
        "postgresql" | "alloydb" | "cockroachdb" | "timescaledb" => "postgres",
        "mariadb" => "mysql",
        "mssql" | "synapse" | "fabric" => "sqlserver",
        "awsathena" => "athena",
        "unitycatalog" => "databricks",
        "s3a" | "s3n" => "s3",
        "gs" => "gcs",
        "abfs" | "abfss" | "wasb" | "wasbs" | "az" => "azure",
        "local" => "file",
        other => other,
    };
    Some(name.to_owned())
}

/// Whether a word that stands alone, such as an OpenLineage namespace, is a platform's.
pub(super) fn is_known(word: &str) -> bool {
    word == "file"
        || (word != "local" && crate::odcs::vocabulary::ServerKind::named(word).is_some())
}

pub(super) fn holds_topics(platform: &str) -> bool {
    matches!(platform, "kafka" | "kinesis" | "pubsub")
}

pub fn holds_files(platform: &str) -> bool {
    matches!(
        platform,
        "s3" | "gcs" | "azure" | "file" | "sftp" | "hdfs" | "dbfs"
    )
}

/// Its tables are `database.table`, so its database stands where others have their schema.
pub(super) fn has_no_schemas(platform: &str) -> bool {
    matches!(
        platform,
        "mysql" | "clickhouse" | "hive" | "impala" | "glue" | "teradata"
    )
}

/// Whether two different platforms may show the same table.
pub(super) fn may_share_tables(a: &str, b: &str) -> bool {
    let is_lake = |platform| {
        matches!(
            platform,
            "spark" | "databricks" | "hive" | "impala" | "glue" | "athena" | "iceberg"
        )
    };
    let is_federated = |platform| matches!(platform, "trino" | "presto" | "dremio");
    let either_way = |a, b| {
        ((is_lake(a) || is_federated(a)) && (is_lake(b) || matches!(b, "s3" | "gcs" | "azure")))
            || speak_alike(a, b)
    };
    either_way(a, b) || either_way(b, a)
}

/// One is reached through the other's protocol, at the same host.
pub(super) fn speak_alike(a: &str, b: &str) -> bool {
    let is_reached_by = |a, b| {
        matches!(
            (a, b),
            ("redshift", "postgres") | ("cloudsql", "postgres" | "mysql") | ("presto", "trino")
        )
    };
    a == b || is_reached_by(a, b) || is_reached_by(b, a)
}

/// The host as all its spellings have it.
pub(super) fn host(platform: Option<&str>, written: &str) -> String {
    let host = written.trim_end_matches('.').to_lowercase();
    let labels = Vec::from_iter(host.split('.'));
    match (platform, labels.as_slice()) {
        (_, ["127", "0", "0", "1"] | ["[::1]"]) => "localhost".to_owned(),
        // What follows the account is its region and cloud.
        (Some("snowflake"), [account, ..]) => account.replace('_', "-"),
        // OpenLineage writes `CLUSTER.REGION`.
        (_, [cluster, _, region, "redshift" | "redshift-serverless", ..]) => {
            format!("{cluster}.{region}")
        }
        _ => host,
    }
}

/// Whether a name that a tool reports is the one that a contract states.
pub(super) fn same_name(platform: Option<&str>, stated: &str, reported: &str) -> bool {
    let folded = |name: &'_ str| name.to_lowercase();
    match platform {
        _ if stated == reported => true,
        Some("bigquery" | "clickhouse") => false,
        Some(platform) if holds_topics(platform) => false,
        // Without quotes, `Orders` is stored as `orders`. A stored `Orders` is another table.
        Some("postgres") => folded(stated) == reported,
        _ if stated.is_ascii() && reported.is_ascii() => stated.eq_ignore_ascii_case(reported),
        _ => folded(stated) == folded(reported),
    }
}
