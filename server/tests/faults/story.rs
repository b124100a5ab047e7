//! The main story as five writes, and a check that each of them is there whole or not at all.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use serde_json::json;
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Row};
use tokio::task::JoinSet;

use crate::support::{ADMIN, Api, Reply, connect, until};

pub const STEPS: usize = 5;
const WRITERS: usize = 4;

/// What each step leaves behind: the step, and the rows of which it adds exactly one.
const TRACES: [(usize, &str); 15] = [
    (1, "contracts WHERE id = $1"),
    (1, "versions WHERE contract = $1 AND state = 'current'"),
    (
        1,
        "events WHERE contract = $1 AND kind = 'contract.published'",
    ),
    (2, "subscriptions WHERE contract = $1"),
    (
        2,
        "events WHERE contract = $1 AND kind = 'subscription.started'",
    ),
    (3, "proposals WHERE contract = $1"),
    (
        3,
        "questions JOIN proposals ON number = proposal WHERE contract = $1",
    ),
    (
        3,
        "notifications WHERE contract = $1 AND kind = 'answer_needed'",
    ),
    (3, "events WHERE contract = $1 AND kind = 'proposal.opened'"),
    (
        4,
        "questions JOIN proposals ON number = proposal WHERE contract = $1 AND answer = 'ready'",
    ),
    (
        4,
        "events WHERE contract = $1 AND kind = 'proposal.answered'",
    ),
    (5, "proposals WHERE contract = $1 AND state = 'released'"),
    (
        5,
        "versions WHERE contract = $1 AND version = '2.0.0' AND state = 'current'",
    ),
    (5, "versions WHERE contract = $1 AND state = 'deprecated'"),
    (
        5,
        "events WHERE contract = $1 AND kind = 'proposal.released'",
    ),
];

#[derive(Clone)]
pub struct Teams {
    pub producer: String,
    pub consumer: String,
}

impl Teams {
    pub async fn create(api: &Api) -> Self {
        Self {
            producer: api.new_team("checkout").await,
            consumer: api.new_team("support").await,
        }
    }
}

/// Search finds the first version by `walrus`, and the second by `pelican`.
pub fn document(id: &str, major: u8) -> String {
    let (word, more) = match major {
        1 => ("walrus", ", {name: note, logicalType: string}"),
        _ => ("pelican", ""),
    };
    format!(
        "apiVersion: v3.1.0\nkind: DataContract\nid: {id}\nversion: {major}.0.0\nstatus: active\n\
         description: {{purpose: \"{word} \\u00e9 🦭\"}}\n\
         customProperties: [{{property: noticePeriod, value: 14 days}}]\n\
         schema: [{{name: orders, properties: [{{name: id, logicalType: string}}{more}]}}]\n"
    )
}

/// One contract on its way from the first publish to a released breaking change.
pub struct Story {
    pub id: String,
    /// How many steps the server has acknowledged.
    pub done: usize,
    proposal: i64,
}

impl Story {
    pub fn new(id: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            done: 0,
            proposal: 0,
        }
    }

    /// The error is the refusal, or `None` if no answer came.
    pub async fn step(&mut self, api: &Api, teams: &Teams) -> Result<(), Option<Reply>> {
        let (id, proposal) = (&self.id, self.proposal);
        let Teams { producer, consumer } = teams;
        let (token, call, body, expected) = match self.done {
            0 => (producer, "POST /contracts".to_owned(), document(id, 1), 201),
            1 => {
                let call = format!("PUT /contracts/{id}/subscriptions/cards");
                let terms = json!({"purpose": "Gift cards", "fields": ["orders.note"]});
                (consumer, call, terms.to_string(), 201)
            }
            2 => (producer, "POST /contracts".to_owned(), document(id, 2), 202),
            3 => {
                let call = format!("POST /proposals/{proposal}/answers");
                (consumer, call, json!({"answer": "ready"}).to_string(), 200)
            }
            _ => {
                let call = format!("POST /proposals/{proposal}/release");
                (producer, call, String::new(), 200)
            }
        };
        let reply = Reply::to(api.request(token, &call).body(body)).await;
        let reply = reply.map_err(|_| None)?;
        if reply.status != expected {
            return Err(Some(reply));
        }
        if expected == 202 {
            self.proposal = reply.json(202)["proposal"].as_i64().unwrap();
        }
        self.done += 1;
        Ok(())
    }

    pub async fn play(mut self, steps: usize, api: &Api, teams: &Teams) -> Self {
        while self.done < steps {
            self.step(api, teams).await.unwrap();
        }
        self
    }
}

/// Several clients that play story after story, until they are stopped or get no answer.
pub struct Load {
    writers: JoinSet<Vec<Story>>,
    writes: Arc<AtomicUsize>,
    is_over: Arc<AtomicBool>,
}

impl Load {
    pub fn start(api: &Api, teams: &Teams, name: &str) -> Self {
        let mut load = Self {
            writers: JoinSet::new(),
            writes: Arc::default(),
            is_over: Arc::default(),
        };
        for writer in 0..WRITERS {
            let (api, teams, name) = (api.clone(), teams.clone(), format!("{name}-{writer}"));
            let (writes, is_over) = (load.writes.clone(), load.is_over.clone());
            load.writers.spawn(async move {
                let mut stories: Vec<Story> = Vec::new();
                while !is_over.load(Ordering::SeqCst) {
                    if stories.last().is_none_or(|story| story.done == STEPS) {
                        stories.push(Story::new(format!("{name}-{}", stories.len())));
                    }
                    match stories.last_mut().unwrap().step(&api, &teams).await {
                        Ok(()) => writes.fetch_add(1, Ordering::SeqCst),
                        Err(None) => break,
                        Err(Some(refusal)) => panic!("{refusal:?}"),
                    };
                }
                stories
            });
        }
        load
    }

    pub fn writes(&self) -> usize {
        self.writes.load(Ordering::SeqCst)
    }

    pub async fn reach(&self, writes: usize) {
        until("the load is under way", async || self.writes() >= writes).await;
    }

    pub async fn stop(self) -> Vec<Story> {
        self.is_over.store(true, Ordering::SeqCst);
        let stories = self.writers.join_all().await;
        stories.into_iter().flatten().collect()
    }
}

/// How many steps of the story the database holds. It panics if one is half there.
async fn steps_stored(connection: &mut AnyConnection, id: &str) -> usize {
    let counts = TRACES.map(|(_, rows)| format!("(SELECT COUNT(*) FROM {rows})"));
    let query = sqlx::query(AssertSqlSafe(format!("SELECT {}", counts.join(", "))));
    let row = query.bind(id).fetch_one(connection).await.unwrap();
    let found: [i64; TRACES.len()] = std::array::from_fn(|index| row.get(index));
    let after = |steps| TRACES.map(|(step, _)| i64::from(step <= steps));
    (0..=STEPS)
        .find(|steps| after(*steps) == found)
        .unwrap_or_else(|| panic!("a write to {id} is half there: {found:?}"))
}

/// The steps that the database holds of each story. The audit log must have no gap.
pub async fn stored(url: &str, stories: &[Story]) -> BTreeMap<String, usize> {
    let mut connection = connect(url).await;
    let mut steps = BTreeMap::new();
    for Story { id, .. } in stories {
        steps.insert(id.clone(), steps_stored(&mut connection, id).await);
    }
    let gaps = sqlx::query_scalar(
        "SELECT value - (SELECT COUNT(*) FROM events) FROM counters WHERE name = 'events'",
    );
    let gaps: i64 = gaps.fetch_one(&mut connection).await.unwrap();
    assert_eq!(gaps, 0, "events are missing");
    connection.close().await.unwrap();
    steps
}

/// Whatever was acknowledged is there. The write that got no answer may be there too.
pub async fn acknowledged(url: &str, stories: &[Story]) -> BTreeMap<String, usize> {
    let steps = stored(url, stories).await;
    for Story { id, done, .. } in stories {
        let found = steps[id];
        assert!(
            found == *done || found == done + 1,
            "{done} writes to {id} were acknowledged, and {found} are there"
        );
    }
    steps
}

/// `steps` must cover every story in the database.
pub async fn search_agrees(api: &Api, steps: &BTreeMap<String, usize>) {
    for (word, range) in [("walrus", 1..STEPS), ("pelican", STEPS..STEPS + 1)] {
        let fitting = steps.iter().filter(|(_, steps)| range.contains(*steps));
        let expected: Vec<&str> = fitting.map(|(id, _)| id.as_str()).collect();
        let (mut found, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(from) = cursor {
            let path = format!("/search?q={word}&limit=100{from}");
            let page = api.get(ADMIN, &path).await;
            let items = page["items"].as_array().unwrap().iter();
            found.extend(items.map(|item| item["id"].as_str().unwrap().to_owned()));
            cursor = page["next"].as_str().map(|next| format!("&cursor={next}"));
        }
        found.sort();
        assert_eq!(found, expected, "the search for {word}");
    }
}
