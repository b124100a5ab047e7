//! A connection to one broker. rskafka signs in, and only carries what `kafka-protocol` writes and reads.

use std::io::{Read, Write};

use bytes::Bytes;
use kafka_protocol::messages::{
    FetchRequest, FetchResponse, ListGroupsRequest, ListGroupsResponse, OffsetFetchRequest,
    OffsetFetchResponse,
};
use kafka_protocol::protocol::{Decodable, Encodable};
use rskafka::messenger::Messenger;
use rskafka::protocol::api_key::ApiKey;
use rskafka::protocol::api_version::{ApiVersion, ApiVersionRange};
use rskafka::protocol::messages::{
    ReadVersionedError, ReadVersionedType, RequestBody, WriteVersionedError, WriteVersionedType,
};
use rskafka::protocol::primitives::Int16;
use rskafka::protocol::traits::{ReadError, WriteError};
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use super::Topic;

const MAX_ANSWER_BYTES: usize = 100 << 20;

pub type Failure = Box<dyn std::error::Error + Send + Sync>;

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin> Stream for S {}

pub type Broker = Messenger<Box<dyn Stream>>;

pub async fn connect(address: &str, topic: &Topic) -> Result<Broker, Failure> {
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

/// A message of `kafka-protocol` on a connection of rskafka.
pub struct Carried<T>(pub T);

/// Each range ends before the request's first version with tagged fields.
macro_rules! carry {
    ($key:ident: $request:ty => $response:ty, $oldest:literal..=$newest:literal) => {
        impl RequestBody for Carried<$request> {
            type ResponseBody = Carried<$response>;
            const API_KEY: ApiKey = ApiKey::$key;
            const API_VERSION_RANGE: ApiVersionRange =
                ApiVersionRange::new(ApiVersion(Int16($oldest)), ApiVersion(Int16($newest)));
            const FIRST_TAGGED_FIELD_IN_REQUEST_VERSION: ApiVersion =
                ApiVersion(Int16($newest + 1));
        }
    };
}

carry!(Fetch: FetchRequest => FetchResponse, 4..=11);
carry!(ListGroups: ListGroupsRequest => ListGroupsResponse, 0..=2);
// Version 2 is the first in which one can ask for all of a group's topics.
carry!(OffsetFetch: OffsetFetchRequest => OffsetFetchResponse, 2..=5);

impl<W: Write, T: Encodable> WriteVersionedType<W> for Carried<T> {
    fn write_versioned(&self, to: &mut W, version: ApiVersion) -> Result<(), WriteVersionedError> {
        let mut bytes = Vec::new();
        let encoded = self.0.encode(&mut bytes, version.0.0);
        encoded.map_err(|error| WriteError::Malformed(error.into()))?;
        Ok(to.write_all(&bytes).map_err(WriteError::IO)?)
    }
}

impl<R: Read, T: Decodable> ReadVersionedType<R> for Carried<T> {
    fn read_versioned(from: &mut R, version: ApiVersion) -> Result<Self, ReadVersionedError> {
        let mut bytes = Vec::new();
        from.read_to_end(&mut bytes).map_err(ReadError::IO)?;
        let decoded = T::decode(&mut Bytes::from(bytes), version.0.0);
        let answer = decoded.map_err(|error| ReadError::Malformed(error.into()))?;
        Ok(Self(answer))
    }
}
