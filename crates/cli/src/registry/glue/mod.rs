//! AWS Glue Schema Registry. Its answers are read as those are that a user saved in a file.

mod address;

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use formats::import::glue::{Glue, GlueSchema};
use serde_json::{Value, json};

pub use self::address::GlueUrl;
use super::parallel::each;
use crate::aws::{Client, Refusal, Service};
use crate::failure::Failure;
use crate::report::problems::tell_note;

const SERVICE: Service = Service {
    name: "glue",
    target: "AWSGlue",
};
const NOT_FOUND: &str = "EntityNotFoundException";
/// Glue's most.
const PAGE_SIZE: u32 = 100;
/// The waits for Glue's verdict on a new version, in milliseconds.
const PENDING_WAITS: [u64; 4] = [200, 800, 2000, 4000];

/// Which versions of a schema to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// The newest that is available.
    Newest,
    /// Those that a new one is held against: under this mode, or else under the schema's own.
    Judged(Option<formats::registry::Compatibility>),
    All,
}

pub struct GlueRegistry {
    url: GlueUrl,
    client: Client,
}

/// The schemas in these answers. What is left out is told.
pub fn schemas_in(answers: &[Value]) -> Result<Vec<GlueSchema>, Failure> {
    let mut glue = Glue::default();
    let read = glue.add(json!(answers).to_string().as_bytes());
    let (schemas, notes) = (read.and_then(|()| glue.into_schemas()))
        .map_err(|problem| Failure::new(format!("in AWS Glue, {}", problem.message)))?;
    notes.iter().for_each(|note| tell_note(note));
    Ok(schemas)
}

fn number_at(answer: &Value, key: &str) -> Option<u32> {
    answer[key].as_u64()?.try_into().ok()
}

impl GlueRegistry {
    pub fn open(url: GlueUrl) -> Result<Self, Failure> {
        let client = Client::new(SERVICE, url.region.as_deref(), url.profile.as_deref())?;
        Ok(Self { url, client })
    }

    /// The answers about the address's schema, or about each of its registry's that is wanted.
    pub fn answers(
        &self,
        depth: Depth,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Value>, Failure> {
        let names = match &self.url.schema {
            Some(name) => BTreeSet::from([name.clone()]),
            None => self.schema_names()?,
        };
        let names = Vec::from_iter(names.into_iter().filter(|name| is_wanted(name)));
        let answers = each("Reading AWS Glue", &names, |name| self.schema(name, depth))?;
        Ok(answers.concat())
    }

    fn schema_names(&self) -> Result<BTreeSet<String>, Failure> {
        let registry = &self.url.registry;
        let id = match &self.url.arn {
            Some(arn) => json!({"RegistryArn": format!("{arn}:registry/{registry}")}),
            None => json!({"RegistryName": registry}),
        };
        let listed = self.list("ListSchemas", json!({"RegistryId": id}))?;
        let names = listed
            .iter()
            .map(|schema| schema["SchemaName"].as_str().map(str::to_owned));
        match Option::<BTreeSet<_>>::from_iter(names) {
            Some(names) if !names.is_empty() => Ok(names),
            _ => Err(Failure::new(format!("{} has no schema", self.url))),
        }
    }

    fn schema_id(&self, name: &str) -> Value {
        let registry = &self.url.registry;
        match &self.url.arn {
            Some(arn) => json!({"SchemaArn": format!("{arn}:schema/{registry}/{name}")}),
            None => json!({"RegistryName": registry, "SchemaName": name}),
        }
    }

    fn schema(&self, name: &str, depth: Depth) -> Result<Vec<Value>, Failure> {
        let is_named = self.url.schema.is_some();
        let schema =
            match (self.client).call("GetSchema", &json!({"SchemaId": self.schema_id(name)}))? {
                Ok(schema) if schema["SchemaStatus"] != "DELETING" => schema,
                Ok(_) if is_named => {
                    return Err(Failure::new(format!("{} is being deleted", self.url)));
                }
                Err(refusal) if is_named || refusal.code != NOT_FOUND => {
                    return Err(self.refused("GetSchema", &refusal));
                }
                _ => {
                    tell_note(&format!("`{name}` is left out, since it is being deleted"));
                    return Ok(Vec::new());
                }
            };
        let mut answers = match self.url.version {
            Some(number) => vec![self.named_version(name, number, depth)?],
            None => self.versions(name, &schema, depth)?,
        };
        answers.push(schema);
        Ok(answers)
    }

    /// Whatever its status, except in a copy: a diff of one that failed shows why it did.
    fn named_version(&self, name: &str, number: u32, depth: Depth) -> Result<Value, Failure> {
        let version = self.version(name, number)?;
        let mut version =
            version.ok_or_else(|| Failure::new(format!("there is no {}", self.url)))?;
        let status = version["Status"].as_str().unwrap_or("AVAILABLE");
        if status != "AVAILABLE" && depth != Depth::All {
            tell_note(&format!(
                "version {number} of `{name}` has the status {status}"
            ));
            version["Status"] = Value::Null;
        }
        Ok(version)
    }

    /// From the newest down. The list is asked for only at a gap, to skip those that were deleted.
    fn versions(&self, name: &str, schema: &Value, depth: Depth) -> Result<Vec<Value>, Failure> {
        let next = number_at(schema, "NextSchemaVersion").map(|next| next.saturating_sub(1));
        let last = number_at(schema, "LatestSchemaVersion").max(next);
        let last = last.filter(|last| *last <= 100_000).ok_or_else(|| {
            Failure::new(format!("AWS Glue does not say which versions `{name}` has"))
        })?;
        let oldest_needed = match depth {
            Depth::Newest => last,
            Depth::Judged(Some(mode)) if !mode.is_transitive() => last,
            Depth::Judged(None) => match schema["Compatibility"].as_str().unwrap_or("") {
                "DISABLED" => 1,
                mode if mode.ends_with("_ALL") => {
                    number_at(schema, "SchemaCheckpoint").unwrap_or(1)
                }
                _ => last,
            },
            Depth::Judged(Some(_)) | Depth::All => 1,
        };
        let (mut numbers, mut is_listed) = (Vec::from_iter(1..=last), false);
        let (mut found, mut has_available) = (Vec::new(), false);
        while let Some(number) = numbers.pop_if(|own| *own >= oldest_needed || !has_available) {
            match self.version(name, number)? {
                // The one before it would pass for the newest.
                Some(version)
                    if version["Status"] == "PENDING" && !has_available && depth != Depth::All =>
                {
                    return Err(Failure::new(format!(
                        "AWS Glue is still checking version {number} of `{name}`"
                    ))
                    .hint("run the command again, or name a version with /versions/N"));
                }
                Some(version) => {
                    has_available |= version["Status"] == "AVAILABLE";
                    found.push(version);
                }
                None if !is_listed => {
                    let input = json!({"SchemaId": self.schema_id(name)});
                    let listed = self.list("ListSchemaVersions", input)?;
                    let listed = listed
                        .iter()
                        .filter_map(|own| number_at(own, "VersionNumber"));
                    let listed: HashSet<_> = listed.collect();
                    numbers.retain(|number| listed.contains(number));
                    is_listed = true;
                }
                None => {}
            }
        }
        Ok(found)
    }

    fn version(&self, name: &str, number: u32) -> Result<Option<Value>, Failure> {
        let input = json!({"SchemaId": self.schema_id(name), "SchemaVersionNumber": {"VersionNumber": number}});
        let mut waits = PENDING_WAITS.into_iter();
        loop {
            match (self.client.call("GetSchemaVersion", &input)?, waits.next()) {
                (Ok(version), Some(wait)) if version["Status"] == "PENDING" => {
                    std::thread::sleep(Duration::from_millis(wait));
                }
                (Ok(version), _) => return Ok(Some(version)),
                (Err(refusal), _) if refusal.code == NOT_FOUND => return Ok(None),
                (Err(refusal), _) => return Err(self.refused("GetSchemaVersion", &refusal)),
            }
        }
    }

    /// Both lists call their items `Schemas`. A page may be empty and still have a next.
    fn list(&self, operation: &str, mut input: Value) -> Result<Vec<Value>, Failure> {
        let (mut items, mut tokens) = (Vec::new(), HashSet::new());
        input["MaxResults"] = json!(PAGE_SIZE);
        loop {
            let page = self.client.call(operation, &input)?;
            let page = page.map_err(|refusal| self.refused(operation, &refusal))?;
            items.extend(page["Schemas"].as_array().into_iter().flatten().cloned());
            let Some(token) = page["NextToken"].as_str().filter(|own| !own.is_empty()) else {
                return Ok(items);
            };
            if !tokens.insert(token.to_owned()) {
                let url = &self.url;
                return Err(Failure::new(format!("the pages of {url} lead in a circle")));
            }
            input["NextToken"] = json!(token);
        }
    }

    fn refused(&self, operation: &str, refusal: &Refusal) -> Failure {
        let Refusal { code, message } = refusal;
        let failure = Failure::new(format!("cannot read {}: {code}: {message}", self.url));
        match (code.as_str(), refusal.advice()) {
            (NOT_FOUND, _) => failure.hint(format!(
                "check the names, the account of the credentials, and the region, which is {}",
                self.client.region
            )),
            ("AccessDeniedException", _) => failure.hint(format!(
                "allow glue:{operation} on the registry and its schemas"
            )),
            (_, Some(advice)) => failure.hint(advice),
            (_, None) => failure,
        }
    }
}
