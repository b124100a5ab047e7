//! Fetches what rskafka cannot decode: it refuses a whole answer for one header whose value is
//! null. Its protocol layer still asks, and `kafka-protocol` reads the records.

use std::io::{Read, Write};

use bytes::Bytes;
use kafka_protocol::compression::{Decompressor, Gzip, Lz4, Snappy};
use kafka_protocol::protocol::StrBytes;
use kafka_protocol::records::{Compression, Record, RecordBatchDecoder};
use rskafka::messenger::Messenger;
use rskafka::protocol::api_key::ApiKey;
use rskafka::protocol::api_version::{ApiVersion, ApiVersionRange};
use rskafka::protocol::error::Error as ProtocolError;
use rskafka::protocol::messages::{
    FetchRequest, FetchRequestPartition, FetchRequestTopic, IsolationLevel, MetadataRequest,
    MetadataRequestTopic, NORMAL_CONSUMER, ReadVersionedError, ReadVersionedType, RequestBody,
    WriteVersionedError, WriteVersionedType,
};
use rskafka::protocol::primitives::{Int16, Int32, Int64, NullableBytes, String_};
use rskafka::protocol::traits::ReadType;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use super::read::{FETCH_BYTES, SCHEMA_HEADER, time_of};
use super::{Message, Topic};

const MAX_ANSWER_BYTES: usize = 100 << 20;

type Failure = Box<dyn std::error::Error + Send + Sync>;

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin> Stream for S {}

type Broker = Messenger<Box<dyn Stream>>;

/// A connection to the broker that leads a partition.
pub struct Leader {
    broker: Broker,
    topic: String,
    partition: i32,
}

impl Leader {
    pub async fn of(topic: &Topic, partition: i32) -> Result<Self, Failure> {
        let mut found = Err("no broker is named".into());
        for address in &topic.brokers {
            found = address_of_leader(address, topic, partition).await;
            if found.is_ok() {
                break;
            }
        }
        Ok(Self {
            broker: connect(&found?, topic).await?,
            topic: topic.name.clone(),
            partition,
        })
    }

    /// Some of the messages from this offset on.
    pub async fn fetch(&self, offset: i64) -> Result<Vec<Message>, Failure> {
        let request = RawFetch(FetchRequest {
            replica_id: NORMAL_CONSUMER,
            max_wait_ms: Int32(100),
            min_bytes: Int32(1),
            max_bytes: Some(Int32(FETCH_BYTES)),
            isolation_level: Some(IsolationLevel::ReadCommitted),
            topics: vec![FetchRequestTopic {
                topic: String_(self.topic.clone()),
                partitions: vec![FetchRequestPartition {
                    partition: Int32(self.partition),
                    fetch_offset: Int64(offset),
                    partition_max_bytes: Int32(FETCH_BYTES),
                }],
            }],
        });
        let batches = self.broker.request(request).await?.0;
        let batches = batches.map_err(|error| format!("the broker answered {error}"))?;
        let records = decode(batches.into())?.into_iter();
        let wanted = records.filter(|record| !record.control && record.offset >= offset);
        let header = StrBytes::from_static_str(SCHEMA_HEADER);
        let message = |mut record: Record| Message {
            partition: self.partition,
            offset: record.offset,
            time: time_of(record.timestamp),
            value: record.value.map(Vec::from),
            schema_header: record.headers.swap_remove(&header).flatten().map(Vec::from),
        };
        Ok(wanted.map(message).collect())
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

fn decode(mut batches: Bytes) -> Result<Vec<Record>, Failure> {
    let decompress = |packed: &mut Bytes, compression| match compression {
        Compression::None => Ok(packed.clone()),
        Compression::Gzip => Gzip::decompress(packed, |plain| Ok(plain.clone())),
        Compression::Snappy => Snappy::decompress(packed, |plain| Ok(plain.clone())),
        Compression::Lz4 => Lz4::decompress(packed, |plain| Ok(plain.clone())),
        Compression::Zstd => Ok(zstd::decode_all(&packed[..])?.into()),
    };
    let mut records = Vec::new();
    while starts_with_whole_batch(&batches) {
        let batch =
            RecordBatchDecoder::decode_with_custom_compression(&mut batches, Some(decompress))?;
        records.extend(batch.records);
    }
    Ok(records)
}

/// A batch begins with its offset and its length. The broker cuts the last one off at the limit.
fn starts_with_whole_batch(bytes: &[u8]) -> bool {
    let split = bytes.get(8..).and_then(<[u8]>::split_first_chunk);
    split.is_some_and(|(length, rest)| u32::from_be_bytes(*length) as usize <= rest.len())
}

/// A request for one partition, whose answer keeps the batches as bytes.
struct RawFetch(FetchRequest);

struct RawBatches(Result<Vec<u8>, ProtocolError>);

impl RequestBody for RawFetch {
    type ResponseBody = RawBatches;
    const API_KEY: ApiKey = ApiKey::Fetch;
    const API_VERSION_RANGE: ApiVersionRange =
        ApiVersionRange::new(ApiVersion(Int16(4)), ApiVersion(Int16(4)));
    const FIRST_TAGGED_FIELD_IN_REQUEST_VERSION: ApiVersion =
        FetchRequest::FIRST_TAGGED_FIELD_IN_REQUEST_VERSION;
}

impl<W: Write> WriteVersionedType<W> for RawFetch {
    fn write_versioned(&self, to: &mut W, version: ApiVersion) -> Result<(), WriteVersionedError> {
        self.0.write_versioned(to, version)
    }
}

impl<R: Read> ReadVersionedType<R> for RawBatches {
    fn read_versioned(from: &mut R, _: ApiVersion) -> Result<Self, ReadVersionedError> {
        let (_throttle, _topics) = (Int32::read(from)?, Int32::read(from)?);
        let (_topic, _partitions) = (String_::read(from)?, Int32::read(from)?);
        let (_partition, error) = (Int32::read(from)?, Int16::read(from)?);
        let (_high_watermark, _last_stable) = (Int64::read(from)?, Int64::read(from)?);
        for _aborted_transaction in 0..Int32::read(from)?.0 {
            let (_producer, _first_offset) = (Int64::read(from)?, Int64::read(from)?);
        }
        let batches = NullableBytes::read(from)?.0.unwrap_or_default();
        Ok(Self(ProtocolError::new(error.0).map_or(Ok(batches), Err)))
    }
}
