//! What an admin says about a destination.

use delivery::catalogs::{DataCatalog, Maker};
use serde::{Deserialize, Serialize};
use url::Url;

use super::DestinationState;
use crate::base::db::Store;
use crate::base::{Error, Result, input};
use crate::features::notifications::Courier;

const MAX_TOKEN_LENGTH: usize = 8000;
const MAX_INSTANCES: usize = 500;
/// DataHub's `FabricType`.
const ENVIRONMENTS: [&str; 17] = [
    "PROD", "PRD", "CORP", "CERT", "DEV", "EI", "NON_PROD", "PRE", "QA", "RVW", "SANDBOX", "SBX",
    "SIT", "STG", "TEST", "TST", "UAT",
];

words! {
    pub enum DestinationKind {
        DataHub = "datahub",
        OpenMetadata = "openmetadata",
        Atlan = "atlan",
    }
}

impl DestinationKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::DataHub => "DataHub",
            Self::OpenMetadata => "OpenMetadata",
            Self::Atlan => "Atlan",
        }
    }
}

/// Which of the other catalog's sources a server is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = DestinationInstance)]
pub struct Instance {
    /// A host or account as contracts state it, or a platform such as `kafka`.
    pub host: String,
    /// DataHub's platform instance, OpenMetadata's service or Atlan's connection.
    pub name: String,
}

#[derive(Clone, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewDestination {
    pub kind: DestinationKind,
    /// Where its API is.
    pub url: String,
    /// It is never shown again.
    pub token: String,
    /// Only for DataHub: the environment of its production datasets. `PROD` unless given.
    pub environment: Option<String>,
    #[serde(default)]
    pub instances: Vec<Instance>,
}

/// What is left out stays.
#[derive(Clone, Default, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DestinationChange {
    /// Another one needs the `token` too.
    pub url: Option<String>,
    pub token: Option<String>,
    pub environment: Option<String>,
    pub instances: Option<Vec<Instance>>,
    pub paused: Option<bool>,
}

record! {
    /// It holds the token, and is never shown.
    #[derive(Clone, PartialEq)]
    pub(super) struct Settings {
        pub(super) id: i64,
        pub(super) kind: DestinationKind,
        pub(super) url: String,
        pub(super) token: String,
        pub(super) environment: Option<String>,
        pub(super) instances: Vec<Instance>,
        pub(super) state: DestinationState,
    }
}

pub(super) fn not_found(id: i64) -> Error {
    Error::NotFound(format!("There is no destination {id}."))
}

impl Settings {
    /// It has no id yet.
    pub(super) fn new(new: &NewDestination, courier: &Courier) -> Result<Self> {
        Ok(Self {
            id: 0,
            kind: new.kind,
            url: url(&new.url, courier)?,
            token: token(&new.token)?,
            environment: environment(new.kind, new.environment.as_deref())?,
            instances: instances(&new.instances)?,
            state: DestinationState::Active,
        })
    }

    pub(super) async fn get(store: &mut Store, id: i64) -> Result<Self> {
        let found = sql!("SELECT * FROM destinations WHERE id = $1", id);
        found.optional(store).await?.ok_or_else(|| not_found(id))
    }

    pub(super) fn changed(&self, change: &DestinationChange, courier: &Courier) -> Result<Self> {
        let mut new = self.clone();
        if let Some(given) = change.url.as_ref().filter(|given| **given != self.url) {
            new.url = url(given, courier)?;
        }
        match &change.token {
            Some(given) => new.token = token(given)?,
            // Otherwise an admin could read the token, by sending it to a server of their own.
            None if new.url != self.url => {
                return Err(Error::invalid(
                    "token",
                    "Give the token again for another address.",
                ));
            }
            None => {}
        }
        if let Some(given) = &change.environment {
            new.environment = environment(self.kind, Some(given))?;
        }
        if let Some(given) = &change.instances {
            new.instances = instances(given)?;
        }
        Ok(new)
    }

    pub(super) fn require_kept(&self) -> Result<()> {
        match self.state {
            DestinationState::Removing => Err(Error::Conflict(format!(
                "Destination {} is being removed.",
                self.id
            ))),
            _ => Ok(()),
        }
    }

    pub(super) fn visit<'a>(&self, courier: &'a Courier) -> DataCatalog<'a> {
        let maker = match self.kind {
            DestinationKind::DataHub => Maker::DataHub {
                environment: self.environment.clone().unwrap_or_default(),
            },
            DestinationKind::OpenMetadata => Maker::OpenMetadata,
            DestinationKind::Atlan => Maker::Atlan,
        };
        courier.sender().visit(maker, &self.url, &self.token)
    }
}

/// No message repeats it, since a token may have been pasted there.
fn url(given: &str, courier: &Courier) -> Result<String> {
    let refusal = |message: &str| Error::invalid("url", message);
    let url = Url::parse(given.trim()).ok();
    let url = url
        .filter(|url| matches!(url.scheme(), "http" | "https") && url.as_str().len() <= 2000)
        .ok_or_else(|| refusal("The address must be a whole URL that starts with https://."))?;
    if url.authority().contains('@') || url.query().is_some() || url.fragment().is_some() {
        return Err(refusal(
            "The address cannot have a user, a password, a `?` or a `#`.",
        ));
    }
    let checked = courier.addresses().check_literal(&url);
    checked.map_err(|refused| refusal(&refused.to_string()))?;
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

fn token(given: &str) -> Result<String> {
    let given = given.trim();
    let token = given.strip_prefix("Bearer ").unwrap_or(given);
    let message = match token {
        "" => "The token is required.",
        _ if token.len() > MAX_TOKEN_LENGTH => "The token is too long to be sent.",
        _ if !token.bytes().all(|byte| byte.is_ascii_graphic()) => {
            "The token must be one word of ASCII. Copy it again."
        }
        _ => return Ok(token.to_owned()),
    };
    Err(Error::invalid("token", message))
}

fn environment(kind: DestinationKind, given: Option<&str>) -> Result<Option<String>> {
    let given = input::optional_line("environment", given, 20)?.map(|word| word.to_uppercase());
    let message = match (kind, given.as_deref()) {
        (DestinationKind::DataHub, None) => return Ok(Some(ENVIRONMENTS[0].to_owned())),
        (DestinationKind::DataHub, Some(word)) if ENVIRONMENTS.contains(&word) => return Ok(given),
        (DestinationKind::DataHub, Some(word)) => {
            format!(
                "DataHub has no environment `{word}`. It has {}.",
                ENVIRONMENTS.join(", ")
            )
        }
        (_, None) => return Ok(None),
        (_, Some(_)) => "Only DataHub has an environment.".to_owned(),
    };
    Err(Error::invalid("environment", message))
}

fn instances(given: &[Instance]) -> Result<Vec<Instance>> {
    let refusal = |message: String| Error::invalid("instances", message);
    if given.len() > MAX_INSTANCES {
        return Err(refusal(format!("The limit is {MAX_INSTANCES} instances.")));
    }
    let mut all: Vec<Instance> = Vec::new();
    for (at, own) in (1..).zip(given) {
        let part = |text: &String| input::optional_line("instances", Some(text), 300);
        let Some((host, name)) = part(&own.host)?.zip(part(&own.name)?) else {
            return Err(refusal(format!(
                "Instance {at} needs both a host and a name."
            )));
        };
        let host = host.to_lowercase();
        if !host
            .chars()
            .all(|c| c.is_alphanumeric() || ".-_:[]".contains(c))
        {
            return Err(refusal(format!(
                "Instance {at} needs a host such as `db.example.com` or `db.example.com:5432`."
            )));
        } else if all.iter().any(|earlier| earlier.host == host) {
            return Err(refusal(format!("The host `{host}` is there twice.")));
        }
        all.push(Instance { host, name });
    }
    Ok(all)
}
