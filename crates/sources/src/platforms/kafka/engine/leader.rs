//! Fetches from the broker that leads a partition. rskafka's own fetch gives aborted messages, and is
//! too old for topics that are set to zstd. So it only carries what `kafka-protocol` writes and reads.

use std::io::{Read, Write};
use std::time::Duration;

use bytes::Bytes;
use kafka_protocol::error::ParseResponseErrorCode;
use kafka_protocol::messages::fetch_request::{FetchPartition, FetchTopic};
use kafka_protocol::messages::{FetchRequest, FetchResponse, TopicName};
use kafka_protocol::protocol::{Decodable, Encodable};
use rskafka::messenger::Messenger;
use rskafka::protocol::api_key::ApiKey;
use rskafka::protocol::api_version::{ApiVersion, ApiVersionRange};
use rskafka::protocol::messages::{
    MetadataRequest, MetadataRequestTopic, ReadVersionedError, ReadVersionedType, RequestBody,
    WriteVersionedError, WriteVersionedType,
};
use rskafka::protocol::primitives::{Int16, String_};
use rskafka::protocol::traits::{ReadError, WriteError};
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use super::Topic;
use super::batches::{Fetched, committed};

const FETCH_BYTES: i32 = 1 << 20;
const MAX_ANSWER_BYTES: usize = 100 << 20;
const READ_COMMITTED: i8 = 1;
const RETRIES: u32 = 5;

pub type Failure = Box<dyn std::error::Error + Send + Sync>;

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin> Stream for S {}

type Broker = Messenger<Box<dyn Stream>>;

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

async fn connect(address: &str, topic: &Topic) -> Result<Broker, Failure> {
    let plain = TcpStream::connect(address).await?;
    let stream: Box<dyn Stream> = match &topic.tls {
        Some(tls) => {
            let host = address.rsplit_once(':').map_or(address, |(host, _)| host);
            let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned())?;
            Box::new(TlsConnector::from(tls.clone()).connect(name, plain).await?)
        }
        None => Box::new(plain),
    };
    let mut broker = Messenger::new(stream, MAX_ANSWER_BYTES, "countersign".into());
    broker.sync_versions().await?;
    if let Some(sasl) = &topic.sasl {
        broker.do_sasl(sasl.clone()).await?;
    }
    Ok(broker)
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

/// A message of `kafka-protocol` on a connection of rskafka.
struct Carried<T>(T);

impl RequestBody for Carried<FetchRequest> {
    type ResponseBody = Carried<FetchResponse>;
    const API_KEY: ApiKey = ApiKey::Fetch;
    const API_VERSION_RANGE: ApiVersionRange =
        ApiVersionRange::new(ApiVersion(Int16(4)), ApiVersion(Int16(11)));
    const FIRST_TAGGED_FIELD_IN_REQUEST_VERSION: ApiVersion = ApiVersion(Int16(12));
}

impl<W: Write> WriteVersionedType<W> for Carried<FetchRequest> {
    fn write_versioned(&self, to: &mut W, version: ApiVersion) -> Result<(), WriteVersionedError> {
        let mut bytes = Vec::new();
        let encoded = self.0.encode(&mut bytes, version.0.0);
        encoded.map_err(|error| WriteError::Malformed(error.into()))?;
        Ok(to.write_all(&bytes).map_err(WriteError::IO)?)
    }
}

impl<R: Read> ReadVersionedType<R> for Carried<FetchResponse> {
    fn read_versioned(from: &mut R, version: ApiVersion) -> Result<Self, ReadVersionedError> {
        let mut bytes = Vec::new();
        from.read_to_end(&mut bytes).map_err(ReadError::IO)?;
        let decoded = FetchResponse::decode(&mut Bytes::from(bytes), version.0.0);
        let answer = decoded.map_err(|error| ReadError::Malformed(error.into()))?;
        Ok(Self(answer))
    }
}
