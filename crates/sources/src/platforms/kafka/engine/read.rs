//! Fetches by offset, so it joins no consumer group and leaves nothing on the cluster.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use contract::quantity::format_duration;
use futures::{StreamExt, TryStreamExt, stream};
use rskafka::BackoffConfig;
use rskafka::client::error::{Error as KafkaError, ProtocolError};
use rskafka::client::partition::{OffsetAt, UnknownTopicHandling};
use rskafka::client::{Client, ClientBuilder, SaslConfig};

use super::leader::Partition;
use super::{Message, Messages, Topic};
use crate::{Error, Request, cause};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const PARTITIONS_AT_ONCE: usize = 8;
const SAMPLE_BYTES: usize = 256 << 20;

/// The newest messages, shared evenly among the partitions.
pub fn read(topic: &Topic, request: &Request) -> Result<Messages, Error> {
    let (most, timeout) = (request.options.max_messages, request.options.timeout);
    let failed = |why: String| Error::Unreachable(format!("cannot read {topic}: {why}"));
    let work = async {
        let client = connect(topic, timeout.min(CONNECT_TIMEOUT)).await?;
        let reading = tokio::time::timeout(timeout, sample(&client, topic, most)).await;
        reading.map_err(|_| {
            let limit = format_duration(timeout);
            format!("it took over {limit}; raise --timeout or lower --messages")
        })?
    };
    request.runtime.block_on(work).map_err(failed)
}

async fn connect(topic: &Topic, timeout: Duration) -> Result<Client, String> {
    let mut builder = ClientBuilder::new(topic.brokers.clone())
        .client_id("countersign")
        .backoff_config(BackoffConfig {
            max_backoff: Duration::from_secs(1),
            deadline: Some(Duration::from_secs(3).min(timeout / 2)),
            ..BackoffConfig::default()
        });
    if let Some(tls) = &topic.tls {
        builder = builder.tls_config(tls.clone());
    }
    if let Some(sasl) = &topic.sasl {
        builder = builder.sasl_config(sasl.clone());
    }
    match tokio::time::timeout(timeout, builder.build()).await {
        Ok(client) => client.map_err(|error| explain(&error, topic)),
        Err(_) => Err(format!(
            "no broker answered in {}",
            format_duration(timeout)
        )),
    }
}

/// The client's errors are long chains, and it keeps their types private.
fn explain(error: &KafkaError, topic: &Topic) -> String {
    if let KafkaError::ServerError { protocol_error, .. } = error {
        return match protocol_error {
            ProtocolError::TopicAuthorizationFailed => "this user may not read it".into(),
            other => format!("the broker answered {other}"),
        };
    }
    in_words(&error.to_string(), topic)
}

pub fn in_words(text: &str, topic: &Topic) -> String {
    let has = |part: &str| text.to_lowercase().contains(part);
    let last = text.rsplit("Error: ").next().unwrap_or(text);
    let last = cause(&last.rsplit("Source: ").next().unwrap_or(last));
    let hung_up = [
        "poisoned",
        "reset",
        "eof",
        "sync versions",
        "corrupt message",
    ];
    let is_oauth = matches!(topic.sasl, Some(SaslConfig::Oauthbearer(_)));
    if let Some(start) = text.rfind("`token_url` gave no token") {
        text[start..].to_owned()
    } else if is_oauth && (has("saslauthenticationfailed") || has("sasl session error")) {
        // The client fails on the broker's reason, since it has no callback for it.
        "the broker refused the token".into()
    } else if has("saslauthenticationfailed") {
        "the broker refused the user name or the password".into()
    } else if has("unsupportedsaslmechanism") || has("unsupported sasl") {
        "the broker does not offer this SASL mechanism; set `sasl`".into()
    } else if has("illegalsaslstate") || has("version for: saslhandshake") {
        "the broker does not use SASL on this port".into()
    } else if has("malformed data") || !hung_up.into_iter().any(has) {
        last
    } else if topic.uses_tls() {
        "the broker hung up; it may want ?tls=false, a user and a password, or a client certificate"
            .into()
    } else {
        "the broker hung up; it may want ?tls=true, or a user and a password".into()
    }
}

async fn sample(client: &Client, topic: &Topic, most: usize) -> Result<Messages, String> {
    let explain = |error| explain(&error, topic);
    // Asking for one topic by name would make some clusters create it.
    let topics = client.list_topics().await.map_err(explain)?;
    let found = topics.into_iter().find(|found| found.name == topic.name);
    let found = found.ok_or("there is no such topic, or this user may not see it")?;
    // The latest offset is the one before which no transaction is open.
    let offsets = async |number: i32| {
        let partition = client.partition_client(&topic.name, number, UnknownTopicHandling::Retry);
        let partition = partition.await?;
        let first = partition.get_offset(OffsetAt::Earliest).await?;
        Ok((number, first..partition.get_offset(OffsetAt::Latest).await?))
    };
    let spans = stream::iter(found.partitions).map(offsets);
    let spans = spans.buffered(PARTITIONS_AT_ONCE).try_collect().await;
    let mut spans: Vec<(i32, Range<i64>)> = spans.map_err(explain)?;
    spans.retain(|(_, span)| !span.is_empty());
    spans.sort_by_key(|(_, span)| span.end - span.start);
    let bytes = SAMPLE_BYTES / spans.len().max(1);
    let tail = async |((number, span), count): ((i32, Range<i64>), usize)| {
        newest(Partition::new(topic, number), span, count, bytes).await
    };
    let shares = shares(&spans, most);
    let tails = stream::iter(spans.into_iter().zip(shares)).map(tail);
    let tails: Vec<Tail> = tails.buffered(PARTITIONS_AT_ONCE).try_collect().await?;
    Ok(Messages {
        topic: topic.name.clone(),
        is_whole: tails.iter().all(|tail| tail.is_whole),
        newest: tails.into_iter().flat_map(|tail| tail.messages).collect(),
    })
}

/// The spans rise in length, so what a short partition leaves over goes to the longer ones.
fn shares(spans: &[(i32, Range<i64>)], mut left: usize) -> Vec<usize> {
    let share = |(index, (_, span)): (usize, &(i32, Range<i64>))| {
        let length = usize::try_from(span.end - span.start).unwrap_or(usize::MAX);
        let share = length.min(left / (spans.len() - index));
        left -= share;
        share
    };
    spans.iter().enumerate().map(share).collect()
}

struct Tail {
    messages: VecDeque<Message>,
    is_whole: bool,
}

/// Compaction and transactions leave offsets without a message, so it looks further back as needed.
async fn newest(
    mut partition: Partition<'_>,
    span: Range<i64>,
    mut count: usize,
    mut bytes: usize,
) -> Result<Tail, String> {
    let (mut messages, mut has_dropped) = (VecDeque::new(), false);
    let (mut end, mut width) = (span.end, count as i64);
    while count > 0 && end > span.start && !has_dropped {
        let start = span.start.max(end.saturating_sub(width));
        let (mut window, mut held, mut offset) = (VecDeque::new(), 0, start);
        while offset < end {
            let fetched = partition.fetch(offset).await;
            let fetched = fetched.map_err(|error| cause(&error))?;
            offset = fetched.next;
            for message in fetched.messages.into_iter().filter(|one| one.offset < end) {
                held += size(&message);
                window.push_back(message);
                while window.len() > count || (held > bytes && window.len() > 1) {
                    held -= window.pop_front().as_ref().map_or(0, size);
                    has_dropped = true;
                }
            }
        }
        (count, bytes) = (count - window.len(), bytes.saturating_sub(held));
        window.append(&mut messages);
        (messages, end, width) = (window, start, width.saturating_mul(2));
    }
    Ok(Tail {
        messages,
        is_whole: end == span.start && !has_dropped,
    })
}

fn size(message: &Message) -> usize {
    message.value.as_ref().map_or(0, Vec::len)
}
