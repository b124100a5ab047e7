//! Keeping to a receiver's limit, on the stopped clock.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::StatusCode;
use axum::http::header::RETRY_AFTER;
use axum::response::IntoResponse;
use catalog::notifications::ChannelKind::{Slack, Webhook};
use catalog::notifications::{Courier, DeliveryState};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use testing::TestDatabase;
use tokio::net::TcpListener;

use crate::office::{Office, PUBLIC_URL, loopback};
use crate::receiver::Receiver;

const SECOND: Duration = Duration::from_secs(1);

testing::on_both_databases!(
    sixty_notices_from_two_replicas_keep_to_slacks_limit,
    retry_after_holds_the_whole_channel_and_no_other,
    notices_that_slack_keeps_refusing_go_one_by_one,
);

#[derive(Default)]
struct Seen {
    last: Option<Timestamp>,
    messages: Vec<Value>,
    refusals: usize,
}

/// A Slack that takes one message a second. Returns its URL.
async fn strict_slack(office: &Office, seen: Arc<Mutex<Seen>>) -> String {
    let catalog = office.catalog.clone();
    let receive = move |body: String| async move {
        let (mut seen, now) = (seen.lock().unwrap(), catalog.now());
        if seen
            .last
            .is_some_and(|last| now < last + SignedDuration::from_secs(1))
        {
            seen.refusals += 1;
            return (StatusCode::TOO_MANY_REQUESTS, [(RETRY_AFTER, "1")]).into_response();
        }
        seen.last = Some(now);
        seen.messages.push(serde_json::from_str(&body).unwrap());
        "ok".into_response()
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/hook", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(receive)).into_future());
    url
}

async fn sixty_notices_from_two_replicas_keep_to_slacks_limit(database: TestDatabase) {
    let (office, seen) = (Office::open(database).await, Arc::default());
    let url = strict_slack(&office, Arc::clone(&seen)).await;
    for team in ["finance", "fraud"] {
        office.add(team, Slack, &url).await;
    }
    for minor in 1..=30 {
        office.publish_news(minor).await;
    }
    let replica = office.database.open(1, &office.clock).await;
    let courier = Courier::new(loopback());
    for _ in 0..6 {
        let other = courier.deliver_due(replica.notifications(), PUBLIC_URL);
        tokio::join!(office.deliver(), other).1.unwrap();
        office.wait(SECOND / 2).await;
    }

    for team in ["finance", "fraud"] {
        let states = office
            .deliveries(team)
            .await
            .into_iter()
            .map(|own| own.state);
        assert_eq!(Vec::from_iter(states), [DeliveryState::Delivered; 30]);
    }
    let seen = seen.lock().unwrap();
    assert_eq!((seen.messages.len(), seen.refusals), (3, 0));
    let mut notices = HashSet::new();
    for message in &seen.messages {
        assert_eq!(message["text"], "20 notices from Countersign");
        let blocks = message["blocks"].as_array().unwrap();
        assert!(blocks.len() <= 50);
        for pair in blocks.chunks(2) {
            let (title, context) = (&pair[0]["text"], &pair[1]["elements"]);
            assert_eq!(title["type"], "plain_text");
            assert!(context[0]["text"].as_str().unwrap().contains(PUBLIC_URL));
            notices.insert((title.to_string(), context[1].to_string()));
        }
    }
    assert_eq!(notices.len(), 60);
}

async fn retry_after_holds_the_whole_channel_and_no_other(database: TestDatabase) {
    let office = Office::open(database).await;
    let (slack, hook) = (Receiver::start().await, Receiver::start().await);
    let other = Receiver::start().await;
    for (kind, receiver) in [(Slack, &slack), (Webhook, &hook)] {
        receiver.answer_with(429, &[(RETRY_AFTER, "30".to_owned())]);
        office.add("finance", kind, &receiver.url()).await;
    }
    office.add("finance", Slack, &other.url()).await;
    let calls = || [&slack, &hook, &other].map(|own| own.calls().len());
    office.publish_news(1).await;
    office.deliver().await;
    slack.answer(200);
    hook.answer(200);

    office.propose().await;
    office.deliver_after(29 * SECOND).await;
    assert_eq!(calls(), [1, 1, 2]);
    office.deliver_after(SECOND).await;
    assert_eq!(calls(), [2, 3, 2]);
    let both = &slack.calls()[1].body;
    assert!(
        both.contains("1.1.0") && both.contains("The notice ends on"),
        "{both}"
    );
}

async fn notices_that_slack_keeps_refusing_go_one_by_one(database: TestDatabase) {
    let (office, slack) = (Office::open(database).await, Receiver::start().await);
    slack.answer(400);
    office.add("finance", Slack, &slack.url()).await;
    office.publish_news(1).await;
    office.publish_news(2).await;
    for seconds in [0, 5, 60, 300, 1] {
        office.deliver_after(seconds * SECOND).await;
    }
    let is_folded = slack
        .calls()
        .into_iter()
        .map(|call| call.body.contains("2 notices"));
    assert_eq!(Vec::from_iter(is_folded), [true, true, true, false, false]);
}
