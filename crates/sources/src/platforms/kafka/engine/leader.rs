//! Fetches from the broker that leads a partition. rskafka's own fetch gives aborted messages, and is
//! too old for topics that are set to zstd.

use std::time::Duration;

use kafka_protocol::error::ParseResponseErrorCode;
use kafka_protocol::messages::fetch_request::{FetchPartition, FetchTopic};
use kafka_protocol::messages::{FetchRequest, TopicName};
use rskafka::protocol::messages::{MetadataRequest, MetadataRequestTopic};
use rskafka::protocol::primitives::String_;

use super::Topic;
use super::batches::{Fetched, committed};
use super::broker::{Broker, Carried, Failure, connect};

const FETCH_BYTES: i32 = 1 << 20;
const READ_COMMITTED: i8 = 1;
const RETRIES: u32 = 5;

pub struct Partition<'a> {
    topic: &'a Topic,
    number: i32,
    leader: Option<Broker>,
}

impl<'a> Partition<'a> {
    pub fn new(topic: &'a Topic, number: i32) -> Self {
        Self {
            topic,
            number,
            leader: None,
        }
    }

    /// Some of the messages from this offset on. A failure is tried again, since the leader may have changed.
    pub async fn fetch(&mut self, offset: i64) -> Result<Fetched, Failure> {
        for attempt in 0..RETRIES {
            if let Ok(fetched) = self.fetch_once(offset).await {
                return Ok(fetched);
            }
            tokio::time::sleep(Duration::from_millis(100 << attempt)).await;
        }
        self.fetch_once(offset).await
    }

    async fn fetch_once(&mut self, offset: i64) -> Result<Fetched, Failure> {
        let leader = match self.leader.take() {
            Some(leader) => leader,
            None => self.find_leader().await?,
        };
        let partition = FetchPartition::default()
            .with_partition(self.number)
            .with_fetch_offset(offset)
            .with_partition_max_bytes(FETCH_BYTES);
        let topic = FetchTopic::default()
            .with_topic(TopicName(self.topic.name.clone().into()))
            .with_partitions(vec![partition]);
        let request = FetchRequest::default()
            .with_max_wait_ms(100)
            .with_min_bytes(1)
            .with_max_bytes(FETCH_BYTES)
            .with_isolation_level(READ_COMMITTED)
            .with_topics(vec![topic]);
        let answer = leader.request(Carried(request)).await?.0;
        let own = (answer.responses.into_iter()).find_map(|mut topic| topic.partitions.pop());
        let code = own.as_ref().map_or(answer.error_code, |own| own.error_code);
        if let Some(error) = code.err() {
            return Err(format!("the broker answered {error}").into());
        }
        self.leader = Some(leader);
        committed(own.ok_or("the broker left the partition out")?, offset)
    }

    async fn find_leader(&self) -> Result<Broker, Failure> {
        let mut found = Err("no broker is named".into());
        for address in &self.topic.brokers {
            found = address_of_leader(address, self.topic, self.number).await;
            if found.is_ok() {
                break;
            }
        }
        connect(&found?, self.topic).await
    }
}

async fn address_of_leader(asked: &str, topic: &Topic, partition: i32) -> Result<String, Failure> {
    // The topic was listed a moment ago, so naming it creates nothing.
    let request = MetadataRequest {
        topics: Some(vec![MetadataRequestTopic {
            name: String_(topic.name.clone()),
        }]),
        allow_auto_topic_creation: None,
    };
    let cluster = connect(asked, topic).await?.request(request).await?;
    let mut partitions = cluster.topics.iter().flat_map(|topic| &topic.partitions);
    let own = partitions.find(|own| own.partition_index.0 == partition);
    let mut brokers = cluster.brokers.iter();
    let leader = own.and_then(|own| brokers.find(|broker| broker.node_id == own.leader_id));
    let leader = leader.ok_or("a partition has no leader")?;
    Ok(format!("{}:{}", leader.host.0, leader.port.0))
}
