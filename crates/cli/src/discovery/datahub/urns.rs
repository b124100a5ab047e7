//! DataHub's names for things, such as `urn:li:dataset:(urn:li:dataPlatform:hive,shop.orders,PROD)`.

use std::collections::BTreeSet;

use contract::address::{Address, Place, says_production};
use percent_encoding::percent_decode_str;

/// Their datasets are their own models of tables, and no database has them.
const BI_TOOLS: &str = "cube grafana hex looker metabase microstrategy mode omni powerbi preset \
    qlik-sense quicksight redash sac sigma superset tableau thoughtspot";
/// Their tables' names have two parts.
const WITHOUT_SCHEMAS: &str = "athena cassandra clickhouse doris druid glue hive mariadb mongodb \
    mysql presto-on-hive teradata tidb";
/// DataHub's words for environments, beyond the usual ones, that are not production.
const OTHER_STAGES: [&str; 6] = ["EI", "RVW", "TST", "SIT", "SBX", "CERT"];

#[derive(Clone, Copy)]
pub struct Dataset<'a> {
    pub platform: &'a str,
    name: &'a str,
    pub environment: &'a str,
}

/// Such as `dataset` or `dataJob`.
pub fn kind(urn: &str) -> &str {
    urn.split(':').nth(2).unwrap_or_default()
}

/// What follows the kind, without its brackets.
pub fn key(urn: &str) -> &str {
    let key = urn.splitn(4, ':').nth(3).unwrap_or_default();
    let inner = key.strip_prefix('(').and_then(|key| key.strip_suffix(')'));
    inner.unwrap_or(key)
}

/// The last part of the key: a chart's id, a job's name or a flow's cluster.
pub fn last_part(urn: &str) -> String {
    decoded(key(urn).rsplit(',').next().unwrap_or_default())
}

pub fn decoded(part: &str) -> String {
    percent_decode_str(part).decode_utf8_lossy().into_owned()
}

/// The URN within a field's or a job's, and what follows it.
pub fn nested(urn: &str) -> Option<(&str, &str)> {
    let key = key(urn);
    let end = key.find("),")?;
    Some((&key[..=end], &key[end + 2..]))
}

/// A field's dataset, and its path without the types that version 2 writes between the steps.
pub fn field(urn: &str) -> Option<(&str, String)> {
    let (dataset, path) = nested(urn).filter(|(own, _)| kind(own) == "dataset")?;
    let path = decoded(path);
    let Some(typed) = path.strip_prefix("[version=2.0].") else {
        return Some((dataset, path));
    };
    let mut depth = 0_usize;
    let names = String::from_iter(typed.chars().filter(|next| {
        depth += usize::from(*next == '[');
        let is_name = depth == 0;
        depth = depth.saturating_sub(usize::from(*next == ']'));
        is_name
    }));
    let steps = Vec::from_iter(names.split('.').filter(|step| !step.is_empty()));
    Some((dataset, steps.join(".")))
}

pub fn is_production(environment: &str) -> bool {
    let is_other = |other: &&str| other.eq_ignore_ascii_case(environment);
    says_production(environment) && !OTHER_STAGES.iter().any(is_other)
}

impl<'a> Dataset<'a> {
    pub fn parse(urn: &'a str) -> Option<Self> {
        let (platform, rest) = key(urn).split_once(',')?;
        let (name, environment) = rest.rsplit_once(',')?;
        (kind(urn) == "dataset").then(|| Self {
            platform: platform.rsplit(':').next().unwrap_or(platform),
            name,
            environment,
        })
    }

    pub fn is_of_bi_tool(&self) -> bool {
        BI_TOOLS.split(' ').any(|tool| tool == self.platform)
    }

    /// A name may begin with the platform's instance, which is a label and no host.
    pub fn address(&self, instances: &BTreeSet<(String, String)>) -> Address {
        let name = decoded(self.name);
        if self.is_of_bi_tool() {
            let place = Place::on(self.platform);
            return Address { place, name };
        }
        let own = instances.iter().filter(|(own, _)| own == self.platform);
        let mut rests = own.filter_map(|(_, own)| name.strip_prefix(own)?.strip_prefix('.'));
        let place = match self.platform {
            // dbt does not say what it runs on.
            "dbt" => Place::default(),
            "abs" => Place::on("azure"),
            "presto-on-hive" => Place::on("hive"),
            "fabric-onelake" => Place::on("fabric"),
            "delta-lake" => Place::default(),
            other => Place::on(other),
        };
        let rest = rests.next_back();
        let is_topic = matches!(self.platform, "kafka" | "kinesis" | "pubsub");
        if is_topic || place.holds_files() || name.contains('/') {
            let path = rest.unwrap_or(&name);
            return match (place.platform.as_deref(), path.split_once('/')) {
                (Some(store @ ("s3" | "gcs" | "azure")), Some((bucket, path))) => {
                    Address::parse(Place::from_url(&format!("{store}://{bucket}")), path)
                }
                _ => Address::parse(place, path),
            };
        }
        let has_two = WITHOUT_SCHEMAS.split(' ').any(|own| own == self.platform);
        // An instance may be named like its database, so only what is too much is taken for one.
        let rest = rest.filter(|_| self.platform == "dbt" || self.platform == "oracle");
        let parts = Vec::from_iter(rest.unwrap_or(&name).split('.'));
        let extra = parts.len().saturating_sub(if has_two { 2 } else { 3 });
        Address::parse(place, &parts[extra..].join("."))
    }
}
