//! A stand-in for Apicurio, written from the source of its releases 2.6 and 3.3.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::Request;
use axum::http::StatusCode;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::super::Office;

#[derive(Default)]
pub struct Artifact {
    pub group: &'static str,
    pub id: String,
    pub kind: &'static str,
    pub rule: Option<&'static str>,
    /// The id and the text of each.
    pub versions: Vec<(usize, String)>,
    /// The group and the artifact whose first version each version calls `Address`.
    pub refers_to: Option<(&'static str, &'static str)>,
    /// Every version is.
    pub is_disabled: bool,
    /// How much a version's name is above its place in the order.
    pub shift: isize,
}

#[derive(Default)]
pub struct State {
    pub release: &'static str,
    pub artifacts: Vec<Artifact>,
    /// That of `group-concat`, if it is on.
    pub separator: Option<&'static str>,
    pub hides_core_api: bool,
    /// Each token then works for three requests.
    pub needs_token: bool,
    pub tokens: usize,
    pub uses_of_token: usize,
}

pub struct Apicurio {
    pub origin: String,
    state: Arc<Mutex<State>>,
}

impl Apicurio {
    pub fn start(office: &Office, release: &'static str) -> Self {
        let state = Arc::new(Mutex::new(State {
            release,
            ..State::default()
        }));
        let shared = state.clone();
        let router = axum::Router::new().fallback(async move |request: Request| {
            let (status, body) = match shared.lock().unwrap().answer(&request) {
                Ok(body) => (200, body.to_string()),
                Err(404) => (
                    404,
                    json!({"error_code": 40401, "message": null}).to_string(),
                ),
                Err(status) => (status, String::new()),
            };
            (StatusCode::from_u16(status).unwrap(), body)
        });
        Self {
            origin: office.serve(router),
            state,
        }
    }

    pub fn url(&self) -> String {
        format!("{}/apis/ccompat/v7", self.origin)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn add(&self, group: &'static str, id: &str, texts: &[String], rest: Artifact) {
        let mut state = self.state();
        let used: usize = state.artifacts.iter().map(|own| own.versions.len()).sum();
        state.artifacts.push(Artifact {
            group,
            id: id.into(),
            kind: if texts.is_empty() { "OPENAPI" } else { "AVRO" },
            versions: (used + 1..).zip(texts.iter().cloned()).collect(),
            ..rest
        });
    }
}

fn stated(group: &str) -> Option<&str> {
    Some(group).filter(|own| *own != "default")
}

impl State {
    fn answer(&mut self, request: &Request) -> Result<Value, u16> {
        let header = |name| request.headers().get(name).map(|own| own.to_str().unwrap());
        if request.uri().path() == "/token" {
            // `reader:hunter2`.
            if header("authorization") != Some(super::super::other_registry::BASIC) {
                return Err(401);
            }
            (self.tokens, self.uses_of_token) = (self.tokens + 1, 0);
            return Ok(json!({"access_token": format!("hunter2-{}", self.tokens)}));
        }
        assert_eq!(request.method(), "GET");
        self.uses_of_token += 1;
        let is_valid = header("authorization") == Some(&format!("Bearer hunter2-{}", self.tokens));
        if self.needs_token && (!is_valid || self.uses_of_token > 3) {
            return Err(401);
        }
        let parts = request.uri().path().split('/').skip(2);
        let parts = Vec::from_iter(parts.map(|own| percent_decode_str(own).decode_utf8().unwrap()));
        let query = url::form_urlencoded::parse(request.uri().query().unwrap_or("").as_bytes());
        let query: HashMap<_, _> = query.collect();
        let number = |key: &str, usual| query.get(key).map_or(usual, |own| own.parse().unwrap());
        match &Vec::from_iter(parts.iter().map(|own| &**own))[..] {
            ["ccompat", version, path @ ..] => {
                let has_groups = *version != "v6" && self.release != "2.4.1.Final";
                let group = header("x-registry-groupid").filter(|_| has_groups);
                self.confluent(
                    group.unwrap_or("default"),
                    path,
                    query.contains_key("deleted"),
                )
            }
            ["registry", ..] if self.hides_core_api => Err(403),
            ["registry", version, path @ ..] if version[1..] == self.release[..1] => {
                self.core(path, number("offset", 0), number("limit", 20))
            }
            _ => Err(404),
        }
    }

    fn find(&self, group: &str, id: &str) -> Result<&Artifact, u16> {
        let mut all = self.artifacts.iter();
        all.find(|own| own.group == group && own.id == id)
            .ok_or(404)
    }

    fn confluent(&self, group: &str, path: &[&str], deleted: bool) -> Result<Value, u16> {
        let by_names = self.release.starts_with('2');
        let find = |subject: &str| match self.separator.map(|own| subject.split_once(own)) {
            None => self.find(group, subject),
            Some(None | Some(("", _))) => Err(400),
            Some(Some((group, id))) => self.find(group, id),
        };
        Ok(match *path {
            ["subjects"] => {
                let all = self.artifacts.iter();
                let all = all.filter(|own| self.separator.is_some() || own.group == group);
                let name = |own: &Artifact| match self.separator {
                    Some(between) => {
                        format!("{}{between}{}", stated(own.group).unwrap_or(""), own.id)
                    }
                    None => own.id.clone(),
                };
                all.take(1000)
                    .filter(|own| own.kind == "AVRO")
                    .map(name)
                    .collect()
            }
            ["config"] => json!({"compatibilityLevel": "FULL"}),
            ["config", subject] => {
                json!({"compatibilityLevel": find(subject)?.rule.unwrap_or("NONE")})
            }
            ["subjects", subject, "versions"] => {
                let artifact = find(subject)?;
                if artifact.is_disabled && !deleted {
                    return Err(404);
                }
                let shift = if by_names { artifact.shift } else { 0 };
                let places = 1..=artifact.versions.len().min(500) as isize;
                places.map(|place| place + shift).collect()
            }
            ["subjects", subject, "versions", version] => {
                let artifact = find(subject)?;
                if artifact.is_disabled {
                    return Err(404);
                }
                let last = artifact.versions.len();
                let number = version.parse().map_or(last, |asked: usize| {
                    let named = asked.checked_add_signed(-artifact.shift);
                    named
                        .filter(|own| (1..=last).contains(own))
                        .unwrap_or(asked)
                });
                let (id, text) = artifact.versions.get(number - 1).ok_or(404u16)?;
                let reference = |(_, id)| [json!({"name": "Address", "subject": id, "version": 1})];
                json!({"id": id, "version": number, "schema": text, "references": artifact.refers_to.map(reference)})
            }
            ["schemas", "ids", id, ref rest @ ..] => {
                let mut all = self.artifacts.iter().flat_map(|own| {
                    (own.versions.iter().zip(1..))
                        .map(move |(version, number)| (own, version, number))
                });
                let found = all.find(|(_, version, _)| version.0.to_string() == id);
                let (artifact, (_, text), number) = found.ok_or(404u16)?;
                match rest {
                    [] => json!({"schema": text}),
                    _ => json!([{"subject": artifact.id, "version": number}]),
                }
            }
            _ => return Err(404),
        })
    }

    fn core(&self, path: &[&str], offset: usize, limit: usize) -> Result<Value, u16> {
        let is_second = self.release.starts_with('2');
        Ok(match *path {
            ["system", "info"] => json!({"version": self.release}),
            ["search", "artifacts"] => {
                let [id, kind] = if is_second {
                    ["id", "type"]
                } else {
                    ["artifactId", "artifactType"]
                };
                let page = self.artifacts.iter().skip(offset).take(limit);
                let page = page
                    .map(|own| json!({"groupId": stated(own.group), id: own.id, kind: own.kind}));
                json!({"count": self.artifacts.len(), "artifacts": Vec::from_iter(page)})
            }
            ["groups", "depot", "rules", "COMPATIBILITY"] if !is_second => {
                json!({"config": "FORWARD"})
            }
            ["groups", group, "artifacts", id, "rules", "COMPATIBILITY"] => {
                json!({"config": self.find(group, id)?.rule.ok_or(404u16)?})
            }
            ["groups", group, "artifacts", id, "versions"] => {
                let artifact = self.find(group, id)?;
                let state = if artifact.is_disabled {
                    "DISABLED"
                } else {
                    "ENABLED"
                };
                let all = artifact.versions.iter().zip(1 + artifact.shift..).map(|((id, _), name)| {
                    json!({"version": name.to_string(), "state": state, "contentId": id, "globalId": id + 100})
                });
                let page = Vec::from_iter(all.skip(offset).take(limit));
                json!({"count": artifact.versions.len(), "versions": page})
            }
            // In version 3, the versions here have names such as `1.0.0`.
            [
                "groups",
                group,
                "artifacts",
                id,
                "versions",
                _,
                "references",
            ] if is_second => references(self.find(group, id)?),
            ["ids", "contentIds", id, "references"] => {
                let has_it =
                    |own: &&Artifact| own.versions.iter().any(|one| one.0.to_string() == id);
                references(self.artifacts.iter().find(has_it).ok_or(404u16)?)
            }
            _ => return Err(404),
        })
    }
}

fn references(artifact: &Artifact) -> Value {
    let reference = |(group, id)| json!({"groupId": stated(group), "artifactId": id, "version": "1", "name": "Address"});
    artifact.refers_to.into_iter().map(reference).collect()
}
