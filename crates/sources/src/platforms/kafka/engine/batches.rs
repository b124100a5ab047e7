//! The messages in a broker's answer that a consumer with `read_committed` gets.

use std::cmp::Reverse;
use std::collections::HashSet;

use bytes::Bytes;
use jiff::Timestamp;
use kafka_protocol::compression::{Decompressor, Gzip, Lz4, Snappy};
use kafka_protocol::messages::fetch_response::PartitionData;
use kafka_protocol::protocol::StrBytes;
use kafka_protocol::records::{Compression, Record, RecordBatchDecoder, TimestampType};

use super::Message;
use super::broker::Failure;

const SCHEMA_HEADER: &str = "__value_schema_id";

pub struct Fetched {
    pub messages: Vec<Message>,
    /// The offset after the last batch, which may have held no message.
    pub next: i64,
}

/// The broker sends aborted messages too, and lists where each such transaction begins.
pub fn committed(answer: PartitionData, offset: i64) -> Result<Fetched, Failure> {
    let mut ahead = answer.aborted_transactions.unwrap_or_default();
    ahead.sort_by_key(|transaction| Reverse(transaction.first_offset));
    let mut aborting = HashSet::new();
    let (mut messages, mut next) = (Vec::new(), offset + 1);
    let mut bytes = answer.records.unwrap_or_default();
    while let Some(head) = Head::of_whole_batch(&bytes) {
        next = next.max(head.last_offset + 1);
        while let Some(begun) = ahead.pop_if(|first| first.first_offset <= head.last_offset) {
            aborting.insert(begun.producer_id.0);
        }
        for record in records(&mut bytes)? {
            let is_aborted = record.transactional && aborting.contains(&record.producer_id);
            if record.control {
                aborting.remove(&record.producer_id);
            } else if !is_aborted && record.offset >= offset {
                messages.push(message(answer.partition_index, record, &head));
            }
        }
    }
    Ok(Fetched { messages, next })
}

/// What the decoder leaves out of a batch's head.
struct Head {
    last_offset: i64,
    max_timestamp: i64,
}

impl Head {
    /// The broker cuts the last batch off at the limit.
    fn of_whole_batch(bytes: &[u8]) -> Option<Self> {
        let int = |at: usize| Some(i32::from_be_bytes(*bytes.get(at..)?.first_chunk()?));
        let long = |at: usize| Some(i64::from_be_bytes(*bytes.get(at..)?.first_chunk()?));
        bytes.get(12..)?.get(..usize::try_from(int(8)?).ok()?)?;
        Some(Self {
            last_offset: long(0)?.saturating_add(int(23).unwrap_or(0).into()),
            max_timestamp: long(35).unwrap_or(-1),
        })
    }
}

fn records(batch: &mut Bytes) -> Result<Vec<Record>, Failure> {
    let decompress = |packed: &mut Bytes, compression| match compression {
        Compression::None => Ok(packed.clone()),
        Compression::Gzip => Gzip::decompress(packed, |plain| Ok(plain.clone())),
        Compression::Snappy => Snappy::decompress(packed, |plain| Ok(plain.clone())),
        Compression::Lz4 => Lz4::decompress(packed, |plain| Ok(plain.clone())),
        Compression::Zstd => Ok(zstd::decode_all(&packed[..])?.into()),
    };
    Ok(RecordBatchDecoder::decode_with_custom_compression(batch, Some(decompress))?.records)
}

fn message(partition: i32, mut record: Record, head: &Head) -> Message {
    let millis = match record.timestamp_type {
        TimestampType::Creation => record.timestamp,
        TimestampType::LogAppend => head.max_timestamp,
    };
    let header = StrBytes::from_static_str(SCHEMA_HEADER);
    let header = record.headers.swap_remove(&header).flatten();
    Message {
        partition,
        offset: record.offset,
        // A message without a time has a negative one.
        time: (Timestamp::from_millisecond(millis).ok()).filter(|_| millis >= 0),
        value: record.value.map(Vec::from),
        schema_header: header.map(Vec::from),
    }
}
