//! Signing in to Superset, and its lists.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};

use crate::discovery::bi::{Client, Miss, SignIn, number, text};
use crate::failure::Failure;
use crate::remote::login::variable;

/// The most that Superset gives unless it is set up otherwise.
const PAGE_SIZE: usize = 100;

pub fn sign_in(client: &mut Client) -> Result<(), Failure> {
    let own = |name: &str| variable(&format!("COUNTERSIGN_SUPERSET_{name}"));
    match (own("TOKEN"), own("USERNAME"), own("PASSWORD")) {
        (Some(token), ..) => Ok(client.use_token("authorization", &format!("Bearer {token}"))?),
        (_, Some(username), Some(password)) => {
            let provider = own("PROVIDER").unwrap_or_else(|| "db".to_owned());
            Ok(client.use_password(SignIn {
                path: "/api/v1/security/login",
                body: json!({"username": username, "password": password, "provider": provider}),
                key: "access_token",
                header: "authorization",
                prefix: "Bearer ",
            })?)
        }
        _ => Err(
            Failure::new(format!("{} is Superset, and needs credentials", client.url)).hint(
                "set COUNTERSIGN_SUPERSET_USERNAME and COUNTERSIGN_SUPERSET_PASSWORD, or COUNTERSIGN_SUPERSET_TOKEN",
            ),
        ),
    }
}

/// All items by id. Only a list of which nothing was read is an error.
pub fn list(
    client: &Client,
    resource: &str,
    gaps: &mut Vec<String>,
) -> Result<BTreeMap<u64, Value>, Miss> {
    let mut all = BTreeMap::new();
    // Lists are in the order of the last change, so an edit moves items between pages.
    for _ in 0..3 {
        all.clear();
        match read_pages(client, &format!("{resource}/"), "id", &mut all) {
            Ok(true) => return Ok(all),
            Ok(false) => {}
            Err(miss) if all.is_empty() => return Err(miss),
            Err(miss) => {
                gaps.push(miss.to_string());
                return Ok(all);
            }
        }
    }
    gaps.push(format!("its list of each {resource} kept changing"));
    Ok(all)
}

/// Whether the pages held as many items as each of them said there are.
fn read_pages(
    client: &Client,
    route: &str,
    id: &str,
    all: &mut BTreeMap<u64, Value>,
) -> Result<bool, Miss> {
    let mut first_count = None;
    for page in 0_u64.. {
        let path = format!("/api/v1/{route}?q=(page:{page},page_size:{PAGE_SIZE})");
        let mut answer = client.get(&path)?;
        let (Some(count), Some(Value::Array(found))) = (
            answer["count"].as_u64(),
            answer.get_mut("result").map(Value::take),
        ) else {
            return Err(client.unexpected(&path));
        };
        let before = all.len();
        for item in found {
            let id = number(&item[id]).ok_or_else(|| client.unexpected(&path))?;
            all.insert(id, item);
        }
        let is_steady = *first_count.get_or_insert(count) == count;
        if is_steady && all.len() as u64 >= count {
            return Ok(true);
        }
        if !is_steady || all.len() == before {
            break;
        }
    }
    Ok(false)
}

/// Older versions leave owners' addresses out of their lists. One that is not found stays unknown.
pub fn emails(client: &Client) -> HashMap<u64, String> {
    let mut users = BTreeMap::new();
    read_pages(client, "dashboard/related/owners", "value", &mut users).ok();
    let email = |(id, user): (&u64, &Value)| Some((*id, text(&user["extra"]["email"])?.to_owned()));
    users.iter().filter_map(email).collect()
}
