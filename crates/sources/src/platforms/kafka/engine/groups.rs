//! Lists consumer groups and their offsets. Each broker knows only the groups that it coordinates.

use std::collections::BTreeSet;
use std::time::Duration;

use contract::address::Place;
use futures::{StreamExt, stream};
use kafka_protocol::error::{ParseResponseErrorCode, ResponseError};
use kafka_protocol::messages::{GroupId, ListGroupsRequest, OffsetFetchRequest};
use rskafka::protocol::messages::MetadataRequest;

use super::broker::{Broker, Carried, Failure, connect};
use super::read::in_words;
use super::{Topic, variable};
use crate::Error;
use crate::platforms::kafka::ConsumerGroups;

const TIMEOUT: Duration = Duration::from_secs(20);
const RETRIES: u32 = 4;
const BROKERS_AT_ONCE: usize = 8;

/// What one broker said.
#[derive(Default)]
struct Coordinated {
    groups: Vec<(String, BTreeSet<String>)>,
    /// The groups whose offsets it did not give.
    refused: Vec<(String, ResponseError)>,
}

/// If the URL names a topic, only that one counts.
pub async fn consumer_groups(url: &str) -> Result<ConsumerGroups, Error> {
    let mut cluster = Topic::parse(url, &variable)?;
    cluster.brokers.sort();
    let words = |error: Failure| match error.to_string() {
        text if text.contains("ListGroups") => "the broker does not list groups".to_owned(),
        text => in_words(&text, &cluster),
    };
    let brokers = brokers(&cluster).await;
    let brokers = brokers
        .map_err(|error| Error::Unreachable(format!("cannot read {cluster}: {}", words(error))))?;
    let names = BTreeSet::from_iter(cluster.brokers.iter().chain(&brokers).cloned());
    let mut found = ConsumerGroups {
        name: cluster.to_string().trim_end_matches('/').to_owned(),
        place: Place::from_url(&format!("kafka://{}", Vec::from_iter(names).join(","))),
        topics: Default::default(),
        gaps: Vec::new(),
    };
    let answers = stream::iter(&brokers).map(|address| coordinated(address, &cluster));
    let answers: Vec<_> = answers.buffered(BROKERS_AT_ONCE).collect().await;
    for (address, answer) in brokers.iter().zip(answers) {
        let Coordinated { groups, refused } = answer.unwrap_or_else(|error| {
            let why = words(error);
            (found.gaps).push(format!("cannot list the groups of {address}: {why}"));
            Coordinated::default()
        });
        for (group, mut topics) in groups {
            topics.retain(|topic| cluster.name.is_empty() || *topic == cluster.name);
            found.topics.entry(group).or_default().extend(topics);
        }
        found.gaps.extend(refused.iter().map(|(group, error)| {
            format!("cannot read the offsets of the group `{group}`: the broker answered {error}")
        }));
    }
    found.topics.retain(|_, topics| !topics.is_empty());
    Ok(found)
}

async fn in_time<T, E: Into<Failure>>(
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, Failure> {
    let answer = tokio::time::timeout(TIMEOUT, work).await;
    answer
        .map_err(|_| "the broker did not answer in time")?
        .map_err(Into::into)
}

/// All of the cluster's, from the first of the given ones that answers.
async fn brokers(cluster: &Topic) -> Result<Vec<String>, Failure> {
    let ask = async |address: &str| {
        let request = MetadataRequest {
            topics: Some(Vec::new()),
            allow_auto_topic_creation: None,
        };
        let answer = connect(address, cluster).await?.request(request).await?;
        let all = answer.brokers.iter();
        Ok::<_, Failure>(Vec::from_iter(
            all.map(|broker| format!("{}:{}", broker.host.0, broker.port.0)),
        ))
    };
    let mut failure = Failure::from("the cluster names no broker");
    for address in &cluster.brokers {
        match in_time(ask(address)).await {
            Ok(brokers) if !brokers.is_empty() => return Ok(brokers),
            Ok(_) => {}
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

/// Asks again while the broker is loading its groups.
async fn patiently<T>(
    ask: impl AsyncFn() -> Result<(i16, T), Failure>,
) -> Result<Result<T, ResponseError>, Failure> {
    let mut attempt = 0;
    loop {
        let (code, answer) = in_time(ask()).await?;
        match code.err() {
            None => return Ok(Ok(answer)),
            Some(ResponseError::CoordinatorLoadInProgress) if attempt < RETRIES => {}
            Some(error) => return Ok(Err(error)),
        }
        tokio::time::sleep(Duration::from_millis(200 << attempt)).await;
        attempt += 1;
    }
}

async fn coordinated(address: &str, cluster: &Topic) -> Result<Coordinated, Failure> {
    let broker = in_time(connect(address, cluster)).await?;
    let list = async || {
        let request = Carried(ListGroupsRequest::default());
        let answer = broker.request(request).await?.0;
        Ok((answer.error_code, answer.groups))
    };
    let listed = patiently(list).await?;
    let mut found = Coordinated::default();
    for group in listed.map_err(|error| format!("the broker answered {error}"))? {
        let name = group.group_id.to_string();
        match patiently(async || topics(&broker, &group.group_id).await).await? {
            Ok(topics) => found.groups.push((name, topics)),
            // It was deleted a moment ago, or is of a kind that commits no offsets.
            Err(ResponseError::GroupIdNotFound) => {}
            Err(error) => found.refused.push((name, error)),
        }
    }
    Ok(found)
}

/// The first error's code, and the topics with an offset.
async fn topics(broker: &Broker, group: &GroupId) -> Result<(i16, BTreeSet<String>), Failure> {
    let request = OffsetFetchRequest::default()
        .with_group_id(group.clone())
        .with_topics(None);
    let answer = broker.request(Carried(request)).await?.0;
    let (mut code, mut topics) = (answer.error_code, BTreeSet::new());
    for topic in &answer.topics {
        for partition in &topic.partitions {
            if code == 0 {
                code = partition.error_code;
            }
            if partition.committed_offset >= 0 {
                topics.insert(topic.name.to_string());
            }
        }
    }
    Ok((code, topics))
}
