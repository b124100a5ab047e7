//! Signing in to Metabase, and its lists.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::discovery::bi::{Client, Miss, SignIn, number};
use crate::failure::Failure;
use crate::remote::login::variable;

const PAGE_SIZE: usize = 200;

pub fn sign_in(client: &mut Client) -> Result<(), Failure> {
    let own = |name: &str| variable(&format!("COUNTERSIGN_METABASE_{name}"));
    match (own("API_KEY"), own("USERNAME"), own("PASSWORD")) {
        (Some(key), ..) => Ok(client.use_token("x-api-key", &key)?),
        (_, Some(username), Some(password)) => Ok(client.use_password(SignIn {
            path: "/api/session",
            body: json!({"username": username, "password": password}),
            key: "id",
            header: "x-metabase-session",
            prefix: "",
        })?),
        _ => Err(
            Failure::new(format!("{} is Metabase, and needs credentials", client.url)).hint(
                "set COUNTERSIGN_METABASE_API_KEY, or COUNTERSIGN_METABASE_USERNAME and COUNTERSIGN_METABASE_PASSWORD",
            ),
        ),
    }
}

/// One that comes in one piece.
pub fn list(client: &Client, path: &str) -> Result<Vec<Value>, Miss> {
    match client.get(path)? {
        Value::Array(all) => Ok(all),
        _ => Err(client.unexpected(path)),
    }
}

/// Some versions have no list of all dashboards. Search stops at 1,000, so the collections are asked.
pub fn dashboards(client: &Client) -> Result<BTreeSet<u64>, Miss> {
    match list(client, "/api/dashboard") {
        Ok(all) => return Ok(all.iter().filter_map(|own| number(&own["id"])).collect()),
        Err(Miss::Absent(_)) => {}
        Err(miss) => return Err(miss),
    }
    let collections = list(client, "/api/collection")?;
    let ids = collections.iter().filter_map(|own| number(&own["id"]));
    let mut all = BTreeSet::new();
    for id in ids.map(|id| id.to_string()).chain(["root".to_owned()]) {
        all.extend(dashboards_in(client, &id)?);
    }
    Ok(all)
}

fn dashboards_in(client: &Client, collection: &str) -> Result<BTreeSet<u64>, Miss> {
    let (mut all, mut offset, mut first_total) = (BTreeSet::new(), 0, None);
    loop {
        let path = format!(
            "/api/collection/{collection}/items?models=dashboard&limit={PAGE_SIZE}&offset={offset}"
        );
        let page = client.get(&path)?;
        let found = page["data"].as_array();
        let found = found.ok_or_else(|| client.unexpected(&path))?;
        let (before, total) = (all.len(), page["total"].as_u64().unwrap_or(0));
        all.extend(found.iter().filter_map(|own| number(&own["id"])));
        offset += found.len();
        let is_steady = *first_total.get_or_insert(total) == total;
        if is_steady && all.len() as u64 >= total {
            return Ok(all);
        }
        if !is_steady || all.len() == before {
            let why = format!("a collection of {} changed while it was read", client.url);
            return Err(Miss::Failed(why));
        }
    }
}
