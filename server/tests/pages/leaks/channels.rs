//! Every way in which a notice leaves the server, for each team of the story.

#[path = "../../notifications/receiver.rs"]
#[expect(dead_code, reason = "the tests of delivery use the rest")]
mod receiver;
#[path = "../../notifications/sink.rs"]
#[expect(dead_code, reason = "the tests of delivery use the rest")]
mod sink;

use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use super::{Office, ROLES};
use receiver::Receiver;
use sink::{FROM, Sink};

pub struct Channels {
    mail: Option<Sink>,
    /// By the kind of channel.
    receivers: Vec<(&'static str, Receiver)>,
}

fn teams() -> impl Iterator<Item = (&'static str, String)> {
    let team =
        |(who, team, _): (_, Option<&str>, _)| Some((who, format!("/api/v1/teams/{}", team?)));
    ROLES.into_iter().filter_map(team)
}

impl Channels {
    pub async fn start() -> Self {
        let mut receivers = Vec::new();
        for kind in ["slack", "teams", "webhook"] {
            receivers.push((kind, Receiver::start().await));
        }
        Self {
            mail: Sink::start(),
            receivers,
        }
    }

    pub fn server_flags(&self) -> Vec<String> {
        let mut flags = vec!["--webhook-allow-subnets=127.0.0.1/32".to_owned()];
        if let Some(sink) = &self.mail {
            flags.push(format!("--smtp-url={}", sink.plain_url()));
            flags.push(format!("--mail-from={FROM}"));
        }
        flags
    }

    pub async fn add(&self, office: &Office) {
        for (who, team) in teams() {
            let mail = self
                .mail
                .as_ref()
                .map(|_| ("email", format!("{who}@example.com")));
            let others = self.receivers.iter().map(|(kind, own)| (*kind, own.url()));
            for (kind, address) in others.chain(mail) {
                let channel = json!({"kind": kind, "address": address, "scope": "everything"});
                let path = format!("{team}/channels");
                office.write(who, Method::POST, &path, channel).await;
            }
        }
    }

    /// All that each kind of channel got, once nothing is left to send.
    pub async fn received(&self, office: &Office) -> Vec<(&'static str, String)> {
        let mut calendars = String::new();
        for (who, team) in teams() {
            let path = format!("{team}/deliveries?limit=1000");
            for attempt in 0.. {
                let all = office.write(who, Method::GET, &path, Value::Null).await;
                let mut deliveries = all["items"].as_array().unwrap().iter();
                if deliveries.all(|one| one["state"] == "delivered") {
                    break;
                }
                assert!(attempt < 600, "{all}");
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
            let path = format!("{team}/calendar");
            let feed = office.write(who, Method::POST, &path, Value::Null).await;
            let feed = office.http.get(feed["url"].as_str().unwrap()).send().await;
            // Long lines are folded, which may be within a secret.
            calendars += &feed.unwrap().text().await.unwrap().replace("\r\n ", "");
        }
        let calls = |(kind, own): &(&'static str, Receiver)| (*kind, format!("{:?}", own.calls()));
        let mail = self
            .mail
            .iter()
            .map(|sink| ("mail", format!("{:?}", sink.mail())));
        let all = self.receivers.iter().map(calls).chain(mail);
        all.chain([("calendar", calendars)]).collect()
    }
}
