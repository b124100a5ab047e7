//! Managing channels through the API.

use catalog::notifications::ChannelKind::{Email, Slack};
use catalog::notifications::CourierOptions;
use serde_json::{Value, json};
use testing::{Company, TestDatabase};

use crate::office::{Office, until};
use crate::receiver::{PATH, Receiver};
use crate::webhooks::is_signed;

testing::on_both_databases!(
    a_team_adds_tests_and_removes_a_webhook,
    no_answer_and_no_audit_event_holds_a_secret,
    only_the_team_manages_its_channels,
    a_bad_channel_is_refused_with_its_cause,
    deliveries_come_a_page_at_a_time,
);

const ADD: &str = "POST /teams/finance/channels";
const LIST: &str = "GET /teams/finance/channels";
const TEST: &str = "POST /teams/finance/channels/1/test";
const REMOVE: &str = "DELETE /teams/finance/channels/1";

async fn a_team_adds_tests_and_removes_a_webhook(database: TestDatabase) {
    let (office, receiver) = (Office::open(database).await, Receiver::start().await);
    let origin = office.serve().await;
    let call = async |request, body| office.call(&origin, "finance", request, body).await;
    let new = json!({"kind": "webhook", "address": receiver.url(), "scope": "action"});

    let (status, added) = call(ADD, new.clone()).await;
    assert_eq!(status, 201, "{added}");
    assert_eq!(call(ADD, new).await.0, 409);
    let listed = json!([{
        "id": 1,
        "kind": "webhook",
        "scope": "action",
        "destination": receiver.host(),
        "ending": null,
        "failing_since": null,
        "created_at": "2027-03-01T09:00:00Z",
    }]);
    assert_eq!(call(LIST, Value::Null).await.1["items"], listed);

    assert_eq!(
        call(TEST, Value::Null).await,
        (200, json!({"delivered": true, "error": null}))
    );
    assert_eq!(receiver.types(), ["channel.test"]);
    assert!(is_signed(
        &receiver.only_call(),
        added["secret"].as_str().unwrap()
    ));
    receiver.answer(404);
    let error = "The answer was 404 Not Found. The URL may be wrong or revoked.";
    assert_eq!(
        call(TEST, Value::Null).await,
        (200, json!({"delivered": false, "error": error}))
    );

    assert_eq!(call(REMOVE, Value::Null).await.0, 204);
    assert_eq!(call(REMOVE, Value::Null).await.0, 404);
    assert_eq!(call(LIST, Value::Null).await.1["items"], json!([]));
}

async fn no_answer_and_no_audit_event_holds_a_secret(database: TestDatabase) {
    let (office, receiver) = (Office::open(database).await, Receiver::start().await);
    let origin = office.serve().await;
    let call = async |request, body| office.call(&origin, "finance", request, body).await.1;
    receiver.answer(404);
    // The second fails before any answer: the receiver speaks no TLS.
    let with_password = format!("https://robot:s3cr3t@{}{PATH}", receiver.host());
    let added = call(ADD, json!({"kind": "webhook", "address": receiver.url()})).await;
    call(ADD, json!({"kind": "slack", "address": with_password})).await;
    let feed = call("POST /teams/finance/calendar", Value::Null).await;
    let feed_secret = feed["url"].as_str().unwrap().rsplit('/').nth(1).unwrap();
    office.propose().await;
    until("both have failed", async || {
        office.unreached().await.len() == 2
    })
    .await;

    for (request, expected) in [
        (LIST, "slack"),
        (TEST, "404"),
        ("GET /teams/finance/deliveries", "Could not connect"),
        ("GET /proposals/1/unreached", "Could not connect"),
        ("GET /events", "added channel 2 of finance (Slack)"),
    ] {
        let answer = call(request, Value::Null).await.to_string();
        assert!(answer.contains(expected), "{request}: {answer}");
        for secret in ["s3cr3t", added["secret"].as_str().unwrap(), feed_secret] {
            assert!(!answer.contains(secret), "{request}: {answer}");
        }
    }
}

async fn only_the_team_manages_its_channels(database: TestDatabase) {
    let (office, receiver) = (Office::open(database).await, Receiver::start().await);
    office.add("finance", Slack, &receiver.url()).await;
    let origin = office.serve().await;
    let status = async |team, request, body| office.call(&origin, team, request, body).await.0;

    for team in ["payments", "platform"] {
        let new = json!({"kind": "email", "address": "other@example.com"});
        assert_eq!(status(team, ADD, new).await, 403);
        for request in [
            LIST,
            TEST,
            REMOVE,
            "GET /teams/finance/deliveries",
            "GET /teams/finance/calendar",
            "POST /teams/finance/calendar",
            "DELETE /teams/finance/calendar",
        ] {
            assert_eq!(status(team, request, Value::Null).await, 403, "{request}");
        }
    }
    for request in [
        "POST /teams/fraud/channels/1/test",
        "DELETE /teams/fraud/channels/1",
    ] {
        assert_eq!(
            status("fraud", request, Value::Null).await,
            404,
            "{request}"
        );
    }
    assert!(receiver.calls().is_empty());
}

async fn a_bad_channel_is_refused_with_its_cause(database: TestDatabase) {
    let office = Office::with(Company::new(database).await, CourierOptions::default()).await;
    let (origin, receiver) = (office.serve().await, Receiver::start().await);
    let on = |host: &str| format!("http://{host}:{}{PATH}", receiver.port);
    for (kind, address, cause) in [
        ("email", "finance".to_owned(), "not an email address"),
        (
            "email",
            "a@example.com\r\nBcc: b@example.com".to_owned(),
            "one line",
        ),
        ("backup", receiver.url(), "this is a URL"),
        ("slack", String::new(), "required"),
        ("slack", "#finance".to_owned(), "whole URL"),
        ("teams", receiver.url().replace("http", "ftp"), "whole URL"),
        (
            "webhook",
            receiver.url() + &"a".repeat(2000),
            "The limit is 2000",
        ),
        ("webhook", receiver.url(), "private address"),
        ("webhook", on("2130706433"), "private address"),
        ("webhook", on("[::ffff:127.0.0.1]"), "private address"),
        ("pager", receiver.url(), "kind"),
    ] {
        let new = json!({"kind": kind, "address": address});
        let (status, problem) = office.call(&origin, "finance", ADD, new).await;
        let detail = problem["detail"].as_str().unwrap_or_default();
        assert!(
            status == 422 && detail.contains(cause),
            "{address}: {problem}"
        );
        assert!(!detail.contains(PATH), "{detail}");
    }
    for number in 0..=20 {
        let new = json!({"kind": "email", "address": format!("list-{number}@example.com")});
        let (status, _) = office.call(&origin, "finance", ADD, new).await;
        assert_eq!(status, if number < 20 { 201 } else { 409 });
    }
}

async fn deliveries_come_a_page_at_a_time(database: TestDatabase) {
    let office = Office::open(database).await;
    for name in ["a", "b", "c"] {
        office
            .add("finance", Email, &format!("{name}@example.com"))
            .await;
    }
    office.publish_news(1).await;
    office.propose().await;
    let origin = office.serve().await;

    let (mut seen, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(after) = cursor {
        let request = format!("GET /teams/finance/deliveries?limit=2&cursor={after}");
        let (_, page) = office.call(&origin, "finance", &request, Value::Null).await;
        for item in page["items"].as_array().unwrap() {
            let [title, to] = ["title", "destination"].map(|key| item[key].as_str().unwrap());
            seen.push(format!("{} {}", title.split(' ').nth(1).unwrap(), &to[..1]));
        }
        cursor = page["next"].as_str().map(str::to_owned);
    }
    assert_eq!(
        seen,
        [
            "2.0.0 a", "2.0.0 b", "2.0.0 c", "1.1.0 a", "1.1.0 b", "1.1.0 c"
        ]
    );
}
