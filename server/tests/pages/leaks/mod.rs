//! Reads every route and follows the pages' links as each role, in search of what the story planted.

mod channels;
mod story;

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use catalog::accounts::NewPerson;
use catalog::{Actor, Clock};
use channels::Channels;
use reqwest::Method;
use serde_json::{Value, json};
use story::{HARMLESS, MISSED, VERSIONS};
use testing::{Company, PASSWORD, ServerProcess, TestDatabase};

use crate::client::{Visitor, command};
use crate::permissions::table;

/// In lower case, as what is found is compared.
const SECRET: &str = "zz9hunter";
const EXAMPLE: &str = "yy8somebody";
/// In the names and links of discovered readers, which only guests may not see.
const READER: &str = "xx7reader";

/// With their teams, and whether they may see examples.
const ROLES: [(&str, Option<&str>, bool); 6] = [
    ("guest", None, false),
    ("viewer", None, false),
    ("admin", None, false),
    ("consumer", Some("finance"), false),
    ("governance", Some("privacy"), true),
    ("owner", Some("payments"), true),
];
/// Of the links that differ only in the values of their query, so many are followed.
const MAX_ALIKE: usize = 6;

struct Office {
    server: ServerProcess,
    http: reqwest::Client,
    tokens: HashMap<&'static str, String>,
    cookies: HashMap<&'static str, String>,
}

impl Office {
    async fn open(database: &TestDatabase, log: std::fs::File, channels: &Channels) -> Self {
        let company = Company::with_clock(database.clone(), Clock::system()).await;
        let viewer = NewPerson {
            email: "viewer@example.com".to_owned(),
            name: "Viewer".to_owned(),
            ..NewPerson::default()
        };
        let invitation = company
            .catalog
            .accounts()
            .invite(&Actor::operator(), &viewer)
            .await
            .unwrap();
        company
            .catalog
            .accounts()
            .accept_invitation(&invitation.secret, PASSWORD)
            .await
            .unwrap();
        let mut emails = vec![
            ("viewer", viewer.email),
            ("admin", company.person("admin").await),
        ];
        let mut tokens = HashMap::from([("admin", ServerProcess::ADMIN_TOKEN.to_owned())]);
        for (who, team, _) in ROLES {
            if let Some(team) = team {
                emails.push((who, company.person(team).await));
                tokens.insert(who, company.token(team).to_owned());
            }
        }
        company.catalog.close().await;
        let flags = ["--public-read", "--log-level", "debug"];
        let mut command = command(database);
        command.args(flags).args(channels.server_flags());
        let server = ServerProcess::start(command.stderr(log));
        let mut cookies = HashMap::new();
        for (who, email) in emails {
            let mut visitor = Visitor::of(&server);
            visitor
                .post("/sign-in", &[("email", &email), ("password", PASSWORD)])
                .await
                .location();
            cookies.insert(who, visitor.cookie);
        }
        let http = testing::http_client();
        Self {
            server,
            http,
            tokens,
            cookies,
        }
    }

    async fn call(&self, who: &str, method: Method, path: &str, body: Value) -> (u16, String) {
        let mut call = self
            .http
            .request(method, format!("{}{path}", self.server.url));
        if let Some(token) = self.tokens.get(who) {
            call = call.bearer_auth(token);
        }
        if let Some(cookie) = self.cookies.get(who) {
            call = call.header("cookie", cookie);
        }
        let call = match body {
            Value::Null => call,
            Value::String(text) => call.body(text),
            json => call.json(&json),
        };
        let answer = call.send().await.unwrap();
        (answer.status().as_u16(), answer.text().await.unwrap())
    }

    async fn write(&self, who: &str, method: Method, path: &str, body: Value) -> Value {
        let (status, text) = self.call(who, method, path, body).await;
        assert!(status < 300, "{path}: {status} {text}");
        serde_json::from_str(&text).unwrap_or_default()
    }

    /// The address, the status and the text of all that the role gets.
    async fn crawl(&self, who: &str, starts: &[String]) -> Vec<(String, u16, String)> {
        let mut waiting = VecDeque::from(starts.to_vec());
        let mut known: HashSet<String> = starts.iter().cloned().collect();
        let (mut alike, mut read) = (HashMap::<String, usize>::new(), Vec::new());
        while let Some(path) = waiting.pop_front() {
            let (status, text) = self.call(who, Method::GET, &path, Value::Null).await;
            for link in text.split("href=\"").skip(1) {
                let link = link.split(['"', '#']).next().unwrap().replace("&amp;", "&");
                let is_ours = link.starts_with('/')
                    && !link.starts_with("/assets")
                    && !link.starts_with("/sign-in");
                if is_ours && known.insert(link.clone()) {
                    let count = alike.entry(likeness(&link)).or_default();
                    *count += 1;
                    waiting.extend((*count <= MAX_ALIKE).then_some(link));
                }
            }
            read.push((path, status, text));
        }
        for tool in ["search", "contract", "health", "impact", "glossary"] {
            let arguments = match tool {
                "search" => json!({"query": "orders"}),
                "glossary" => json!({"term": "1"}),
                _ => json!({"id": "orders"}),
            };
            let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}});
            let (status, text) = self.call(who, Method::POST, "/mcp", body).await;
            read.push((format!("/mcp {tool}"), status, text));
        }
        read
    }
}

/// The path and the tab.
fn likeness(link: &str) -> String {
    let parts = link.split(['?', '&']);
    String::from_iter(parts.filter(|part| !part.contains('=') || part.starts_with("tab=")))
}

/// Every route that reads, with each value of its parameters that the story has made.
fn starts() -> Vec<String> {
    let values: [(&str, &[&str]); 7] = [
        (
            "/contracts/{id}",
            &["/contracts/orders", "/contracts/events"],
        ),
        ("/ids/{id}", &["/ids/1", "/ids/2", "/ids/3"]),
        ("/versions/{number}", &["/versions/1", "/versions/2"]),
        ("{slug}", &["payments", "finance"]),
        ("{name}", &["report"]),
        ("{email}", &["finance@example.com"]),
        ("{version}", &VERSIONS),
    ];
    let rows = table::read().into_iter();
    let rows = rows.filter(|row| row.method == Method::GET && row.path != "/live");
    let mut paths =
        Vec::from_iter(rows.map(|row| row.path.replace("orders.total", "orders.keeper")));
    for (name, values) in values {
        let each =
            |path: &String| Vec::from_iter(values.iter().map(|value| path.replace(name, value)));
        paths = paths.iter().flat_map(each).collect();
    }
    let with_ones = |path: &String| Vec::from_iter(path.split(['{', '}']).step_by(2)).join("1");
    let mut paths = BTreeSet::from_iter(paths.iter().map(with_ones));
    for (number, version) in (1..).zip(VERSIONS) {
        paths.extend([
            format!("/contracts/orders?version={version}"),
            format!("/contracts/orders?tab=compare&old={number}&new=5"),
            format!("/contracts/orders/download?version={version}"),
            format!("/api/v1/contracts/orders/source?version={version}"),
        ]);
    }
    for target in formats::export::Target::ALL {
        for version in [VERSIONS[0], VERSIONS[4]] {
            paths.insert(format!(
                "/api/v1/contracts/orders/export?version={version}&to={}",
                target.as_str()
            ));
        }
    }
    paths.extend(
        [
            "/subjects/1?version=2&against=1",
            "/subjects/2",
            "/registry/subjects/2/versions/1",
            "/registry/config/2",
            "/?q=use",
            "/api/v1/search?q=use",
        ]
        .map(str::to_owned),
    );
    Vec::from_iter(paths)
}

fn leak(place: &str, text: &str, marks: &[&str]) -> Option<String> {
    let text = text.to_ascii_lowercase();
    let at = marks
        .iter()
        .find_map(|mark| text.find(&mark.to_ascii_lowercase()))?;
    let around = text.floor_char_boundary(at.saturating_sub(80))..text.floor_char_boundary(at + 40);
    Some(format!("{place}: {}", &text[around]))
}

#[test]
fn nothing_planted_is_found_by_those_who_may_not_see_it() {
    testing::run_on(testing::Engine::Sqlite, async |database| {
        let log = database.folder().join("log");
        let channels = Channels::start().await;
        let office = Office::open(&database, std::fs::File::create(&log).unwrap(), &channels).await;
        channels.add(&office).await;
        story::tell(&office).await;
        story::find_readers(&office).await;
        // Before the purge, which would also clean the notices that wait.
        let sent = channels.received(&office).await;

        let mut owner = Visitor::of(&office.server);
        owner.cookie.clone_from(&office.cookies["owner"]);
        owner
            .get("/contracts/orders/download")
            .await
            .shows(200, MISSED);
        let purged = owner
            .post_and_follow("/contracts/orders/purge", &[("value", MISSED)])
            .await;
        purged.shows(200, "The value is purged from 7 documents");
        for path in ["/contracts/events/purge", "/subjects/2/purge"] {
            let purged = owner.post_and_follow(path, &[("value", MISSED)]).await;
            purged.shows(200, "The value is purged from");
        }

        let (starts, mut leaks) = (starts(), Vec::new());
        for (who, _, sees_examples) in ROLES {
            let read = office.crawl(who, &starts).await;
            let marks = &[SECRET, MISSED, EXAMPLE][..if sees_examples { 2 } else { 3 }];
            for (path, status, text) in &read {
                assert!(*status < 500, "{who} {path}: {text}");
                // A schema goes back to the team that registered it with all that was not purged.
                let is_schema = path.starts_with("/registry/") || path.starts_with("/subjects/");
                let marks = if who == "owner" && is_schema {
                    &[MISSED]
                } else {
                    marks
                };
                leaks.extend(leak(&format!("{who} {path}"), text, marks));
            }
            let named = read
                .iter()
                .filter_map(|(path, _, text)| leak(&format!("{who} {path}"), text, &[READER]));
            match who {
                "guest" => leaks.extend(named),
                _ => assert!(named.count() >= 10, "{who} saw few readers"),
            }
            // The crawl reaches the places in question.
            let having = |mark: &str| read.iter().filter(|(.., text)| text.contains(mark)).count();
            let shown = if sees_examples { EXAMPLE } else { "HIDDEN" };
            for mark in ["REDACTED", HARMLESS, shown] {
                assert!(
                    having(mark) >= 10,
                    "{who} saw {mark} {} times",
                    having(mark)
                );
            }
        }

        for (kind, text) in &sent {
            let mark = if *kind == "calendar" {
                "VEVENT"
            } else {
                "REDACTED"
            };
            assert!(text.matches(mark).count() >= 2, "{kind}: {text}");
            leaks.extend(leak(kind, text, &[SECRET, EXAMPLE]));
        }
        let log = std::fs::read_to_string(log).unwrap();
        assert!(log.contains("/contracts/{id}/purge"));
        leaks.extend(leak("the log", &log, &[SECRET, MISSED, EXAMPLE]));
        assert!(leaks.is_empty(), "{}", leaks.join("\n"));
    });
}
