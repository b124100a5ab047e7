//! What Superset and Metabase share: finding out which one an address is, and how a reading ends.

mod client;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use queries::SourceId;
use serde_json::Value;

pub use self::client::{Client, Miss, SignIn};
use super::{Search, metabase, superset};
use crate::failure::Failure;

/// No credentials are sent before it is known whose they must be.
pub fn read(url: &str, search: &mut Search) -> Result<(), Failure> {
    let client = Client::at(url)?;
    let mut failure = None;
    let mut probe = |path| match client.text(path) {
        Err(miss @ Miss::Failed(_)) => {
            failure.get_or_insert(miss);
            None
        }
        answer => answer.ok(),
    };
    let is_ok = |text: String| {
        serde_json::from_str::<Value>(&text).is_ok_and(|health| health["status"] == "ok")
    };
    if probe("/api/health").is_some_and(is_ok) {
        return metabase::read(client, search);
    }
    if probe("/health").is_some_and(|text| text.trim() == "OK") {
        return superset::read(client, search);
    }
    Err(failure.map_or_else(
        || {
            Failure::new(format!("{} is neither Superset nor Metabase", client.url))
                .hint("give the tool's own address, not that of a dashboard")
        },
        Failure::from,
    ))
}

/// A source is complete if nothing was missed. `lacks` names what it holds none of.
pub fn conclude(
    search: &mut Search,
    source: SourceId,
    name: &str,
    gaps: &[String],
    lacks: Option<&str>,
) -> Result<(), Failure> {
    if let Some(first) = gaps.first() {
        let more = match gaps.len() - 1 {
            0 => String::new(),
            more => format!(" (and {more} more)"),
        };
        return Err(
            Failure::new(format!("{name} was read only in part: {first}{more}"))
                .hint("what was found counts, and no reader ends"),
        );
    }
    match lacks {
        Some(things) => search.note(format!(
            "{name} shows no {things}, so no reader ends. If it has some, this account may not see them."
        )),
        None => search.survey.set_complete(source, true),
    }
    Ok(())
}

/// A name for a tool's own query that no table has, and no query of another tool in the same run.
pub fn saved_name(client: &Client, number: u64) -> String {
    let tool = BuildHasherDefault::<DefaultHasher>::new().hash_one(&client.url);
    format!("saved_query_{tool:x}_{number}")
}

/// Those of a list, and none of anything else.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The tools write a missing text as null or as the empty one.
pub fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.trim().is_empty())
}

pub fn number(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}
