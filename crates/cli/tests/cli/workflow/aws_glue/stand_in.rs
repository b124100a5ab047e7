//! What moto's Glue lacks: lists, pages, throttling, and versions that are not available.
//! `scripts/interop.d/glue.sh` tests the signatures and the kinds of credentials.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::http::{HeaderMap, StatusCode};
use serde_json::{Value, json};

use super::super::Office;

#[derive(Default)]
pub struct Schema {
    pub mode: &'static str,
    pub checkpoint: u32,
    pub is_deleting: bool,
    /// The status and the definition.
    pub versions: BTreeMap<u32, (&'static str, String)>,
}

#[derive(Default)]
pub struct State {
    /// By `REGISTRY/NAME`.
    pub schemas: BTreeMap<String, Schema>,
    /// The status and the code of the next answers.
    pub faults: VecDeque<(u16, &'static str)>,
    /// Whether a pending version becomes available once it has been seen.
    pub settles: bool,
    pub operations: Vec<String>,
}

pub struct Glue {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Glue {
    pub fn start(office: &Office) -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        let shared = state.clone();
        let router = axum::Router::new().fallback(async move |headers: HeaderMap, body: String| {
            let (status, body) = shared.lock().unwrap().answer(&headers, &body);
            (StatusCode::from_u16(status).unwrap(), axum::Json(body))
        });
        Self {
            url: office.serve(router),
            state,
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn put(&self, path: &str, number: u32, status: &'static str, definition: String) {
        let mut state = self.state();
        let schema = state.schemas.entry(path.into()).or_insert(Schema {
            mode: "BACKWARD",
            checkpoint: 1,
            ..Schema::default()
        });
        schema.versions.insert(number, (status, definition));
    }

    pub fn change(&self, path: &str, change: impl FnOnce(&mut Schema)) {
        change(self.state().schemas.get_mut(path).unwrap());
    }
}

/// Two to a page, after a first page that is empty.
fn page(items: Vec<Value>, input: &Value) -> Value {
    let Some(start) = input["NextToken"].as_str() else {
        return json!({"Schemas": [], "NextToken": "0"});
    };
    let start: usize = start.parse().unwrap();
    let next = (start + 2 < items.len()).then(|| (start + 2).to_string());
    json!({"Schemas": items[start..items.len().min(start + 2)], "NextToken": next})
}

impl State {
    fn answer(&mut self, headers: &HeaderMap, body: &str) -> (u16, Value) {
        let header = |name: &str| headers.get(name).map_or("", |own| own.to_str().unwrap());
        let operation = header("x-amz-target").strip_prefix("AWSGlue.").unwrap();
        self.operations.push(operation.into());
        let echo = [header("authorization"), header("x-amz-security-token")];
        let (status, code) = match self.faults.pop_front() {
            Some(fault) => fault,
            None => match self.carry_out(operation, &serde_json::from_str(body).unwrap()) {
                Some(output) => return (200, output),
                None => (400, "EntityNotFoundException"),
            },
        };
        let code = format!("com.amazonaws.glue#{code}");
        (
            status,
            json!({"__type": code, "Message": format!("No to {echo:?}")}),
        )
    }

    fn carry_out(&mut self, operation: &str, input: &Value) -> Option<Value> {
        if operation == "ListSchemas" {
            let start = format!("{}/", input["RegistryId"]["RegistryName"].as_str()?);
            let names = self
                .schemas
                .keys()
                .filter_map(|own| own.strip_prefix(&start));
            let items = Vec::from_iter(names.map(|name| json!({"SchemaName": name})));
            return (!items.is_empty()).then(|| page(items, input));
        }
        let id = &input["SchemaId"];
        let path = format!(
            "{}/{}",
            id["RegistryName"].as_str()?,
            id["SchemaName"].as_str()?
        );
        let arn = format!("arn:aws:glue:eu-west-1:123456789012:schema/{path}");
        let schema = self.schemas.get_mut(&path)?;
        let last = *schema.versions.keys().last()?;
        Some(match operation {
            "GetSchema" => json!({
                "SchemaArn": arn, "SchemaName": id["SchemaName"], "DataFormat": "AVRO", "Compatibility": schema.mode,
                "SchemaCheckpoint": schema.checkpoint, "LatestSchemaVersion": last, "NextSchemaVersion": last + 1,
                "SchemaStatus": if schema.is_deleting { "DELETING" } else { "AVAILABLE" },
            }),
            "ListSchemaVersions" => {
                let numbers = schema.versions.keys().rev();
                page(
                    numbers.map(|own| json!({"VersionNumber": own})).collect(),
                    input,
                )
            }
            "GetSchemaVersion" => {
                let number = input["SchemaVersionNumber"]["VersionNumber"].as_u64()? as u32;
                let (status, text) = schema.versions.get_mut(&number)?;
                let output = json!({"SchemaArn": arn, "VersionNumber": number, "Status": status, "DataFormat": "AVRO", "SchemaDefinition": text});
                if self.settles && *status == "PENDING" {
                    *status = "AVAILABLE";
                }
                output
            }
            other => panic!("{other} is no call that only reads"),
        })
    }
}
