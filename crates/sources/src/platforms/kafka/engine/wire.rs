//! Confluent's wire format: a zero, the schema's id in four bytes, for Protobuf the place of the
//! message in its file, and the data. A Kafka header may hold the id, or a one and a GUID.

use super::Message;
use crate::SchemaId;

pub enum Header<'a> {
    /// With what the message looks like instead.
    Missing(&'static str),
    Id(SchemaId, Body<'a>),
}

/// What follows the id.
pub enum Body<'a> {
    Together(&'a [u8]),
    /// The id came in a Kafka header, and so did Protobuf's indexes.
    Apart {
        indexes: &'a [u8],
        data: &'a [u8],
    },
}

pub fn header<'a>(message: &'a Message, value: &'a [u8]) -> Header<'a> {
    let apart = message.schema_header.as_deref();
    let body = |rest| match apart {
        Some(_) => Body::Apart {
            indexes: rest,
            data: value,
        },
        None => Body::Together(rest),
    };
    match (apart.unwrap_or(value), value.trim_ascii_start()) {
        ([0, rest @ ..], _) if let Some((id, rest)) = rest.split_first_chunk() => {
            Header::Id(SchemaId::Number(i32::from_be_bytes(*id)), body(rest))
        }
        ([1, rest @ ..], _) if let Some((guid, rest)) = apart.and(rest.split_first_chunk()) => {
            Header::Id(SchemaId::Guid(u128::from_be_bytes(*guid)), body(rest))
        }
        ([3, 0 | 5, id @ ..], _) if id.len() >= 16 => Header::Missing("AWS Glue's header"),
        (_, [b'{' | b'[', ..]) => Header::Missing("plain JSON"),
        ([], _) => Header::Missing("no bytes"),
        _ => Header::Missing("other bytes"),
    }
}

impl<'a> Body<'a> {
    pub fn data(&self) -> &'a [u8] {
        match self {
            Self::Together(data) | Self::Apart { data, .. } => data,
        }
    }

    /// The path to a Protobuf message among those of its file, and the data.
    pub fn indexed(&self) -> Option<(Vec<usize>, &'a [u8])> {
        match *self {
            Self::Together(mut rest) => Some((indexes(&mut rest)?, rest)),
            Self::Apart {
                indexes: mut own,
                data,
            } => Some((indexes(&mut own)?, data)),
        }
    }
}

/// A count and the indexes. A count of zero stands for the first message.
fn indexes(bytes: &mut &[u8]) -> Option<Vec<usize>> {
    match zigzag(bytes)? {
        0 => Some(vec![0]),
        count => (0..count).map(|_| zigzag(bytes)).collect(),
    }
}

/// `None` for a negative number too.
fn zigzag(bytes: &mut &[u8]) -> Option<usize> {
    let number = prost_reflect::prost::encoding::decode_varint(bytes).ok()?;
    usize::try_from(number >> 1)
        .ok()
        .filter(|_| number & 1 == 0)
}
