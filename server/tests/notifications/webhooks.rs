//! What a webhook's receiver gets, and which receivers are never called.

use api::Answer;
use axum::http::header::LOCATION;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use catalog::notifications::ChannelKind::Webhook;
use catalog::notifications::{ChannelScope, Courier, CourierOptions};
use ring::hmac;
use serde_json::json;
use testing::{Company, HOUR, TestDatabase};

use crate::office::{Office, loopback};
use crate::receiver::{Call, PATH, Receiver};

testing::on_both_databases!(
    a_call_is_signed_and_says_what_happened,
    a_retry_keeps_its_id_and_body_and_is_signed_anew,
    a_channel_can_take_only_what_needs_action,
    a_redirect_is_not_followed,
    a_receiver_on_loopback_is_not_called_unless_it_is_allowed,
    the_operators_proxy_carries_the_call,
);

/// A receiver's check, on another HMAC library than the sender's.
fn verifies(secret: &str, id: &str, timestamp: &str, body: &str, signature: &str) -> bool {
    let key = STANDARD
        .decode(secret.strip_prefix("whsec_").unwrap())
        .unwrap();
    let tag = STANDARD
        .decode(signature.strip_prefix("v1,").unwrap())
        .unwrap();
    let content = [id, timestamp, body].join(".");
    hmac::verify(
        &hmac::Key::new(hmac::HMAC_SHA256, &key),
        content.as_bytes(),
        &tag,
    )
    .is_ok()
}

pub fn is_signed(call: &Call, secret: &str) -> bool {
    let [id, timestamp, signature] =
        ["webhook-id", "webhook-timestamp", "webhook-signature"].map(|name| call.header(name));
    verifies(secret, id, timestamp, &call.body, signature)
}

#[test]
fn the_check_agrees_with_the_test_vector_of_standard_webhooks() {
    let check = |body| {
        verifies(
            "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw",
            "msg_p5jXN8AQM9LWM0D4loKWxJek",
            "1614265330",
            body,
            "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
        )
    };
    assert!(check(r#"{"test": 2432232314}"#));
    assert!(!check(r#"{"test": 2432232315}"#));
}

async fn a_call_is_signed_and_says_what_happened(database: TestDatabase) {
    let (office, receiver) = (Office::open(database).await, Receiver::start().await);
    let own = office.add("finance", Webhook, &receiver.url()).await;
    let other = office.add("marketing", Webhook, &receiver.url()).await;
    office.propose_because("Größe \"matters\".").await;
    office.deliver().await;

    let call = receiver.only_call();
    assert!(is_signed(&call, &own.secret.unwrap()));
    assert!(!is_signed(&call, &other.secret.unwrap()));
    assert_eq!(call.uri, PATH);
    assert_eq!(call.header("content-type"), "application/json");
    let mut payload = call.json();
    let body = payload["data"]["body"].take();
    let body = body.as_str().unwrap();
    assert!(
        body.starts_with("breaking: ") && body.contains("total"),
        "{body}"
    );
    let end = "Größe \"matters\".\n\nThe notice ends on 15 March 2027, 09:00 UTC.";
    assert!(body.ends_with(end), "{body}");
    let expected = json!({
        "type": "notice.answer_needed",
        "timestamp": "2027-03-01T09:00:00Z",
        "data": {
            "team": "finance",
            "contract": "orders",
            "proposal": 1,
            "request": null,
            "title": "Orders 2.0.0 needs your answer",
            "body": null,
            "url": "https://contracts.example.com/proposals/1",
        },
    });
    assert_eq!(payload, expected);
}

async fn a_retry_keeps_its_id_and_body_and_is_signed_anew(database: TestDatabase) {
    let (office, receiver) = (Office::open(database).await, Receiver::start().await);
    let secret = office
        .add("finance", Webhook, &receiver.url())
        .await
        .secret
        .unwrap();
    receiver.answer(503);
    office.propose().await;
    office.deliver().await;
    receiver.answer(204);
    office.deliver_after(HOUR).await;

    let [first, second] = receiver.calls().try_into().unwrap();
    assert_eq!(first.header("webhook-id"), second.header("webhook-id"));
    assert_eq!(first.body, second.body);
    let now = office.catalog.now().as_second();
    assert_eq!(first.header("webhook-timestamp"), (now - 3600).to_string());
    assert_eq!(second.header("webhook-timestamp"), now.to_string());
    assert!(is_signed(&second, &secret));
}

async fn a_channel_can_take_only_what_needs_action(database: TestDatabase) {
    let office = Office::open(database).await;
    let (all, action, owner) = (
        Receiver::start().await,
        Receiver::start().await,
        Receiver::start().await,
    );
    office.add("finance", Webhook, &all.url()).await;
    office
        .add_for("finance", Webhook, &action.url(), ChannelScope::Action)
        .await;
    office
        .add_for("payments", Webhook, &owner.url(), ChannelScope::Action)
        .await;
    office.publish_news(1).await;
    office.propose().await;
    office.answer("finance", Answer::Ack).await;
    office.answer("fraud", Answer::Object).await;
    office.deliver().await;

    assert_eq!(all.types(), ["notice.published", "notice.answer_needed"]);
    assert_eq!(action.types(), ["notice.answer_needed"]);
    let objection = owner.only_call().json()["data"]["title"].to_string();
    assert!(objection.contains("fraud objects"), "{objection}");
}

async fn a_redirect_is_not_followed(database: TestDatabase) {
    let office = Office::open(database).await;
    let (first, second) = (Receiver::start().await, Receiver::start().await);
    first.answer_with(307, &[(LOCATION, second.url())]);
    office.add("finance", Webhook, &first.url()).await;
    office.propose().await;
    office.deliver().await;

    assert_eq!((first.calls().len(), second.calls().len()), (1, 0));
    let error = &office.unreached().await[0].error;
    assert!(
        error.contains("307") && error.contains("not followed"),
        "{error}"
    );
}

async fn a_receiver_on_loopback_is_not_called_unless_it_is_allowed(database: TestDatabase) {
    let (mut office, receiver) = (Office::open(database).await, Receiver::start().await);
    let by_name = format!("http://localhost:{}{PATH}", receiver.port);
    office.add("finance", Webhook, &receiver.url()).await;
    office.add("fraud", Webhook, &by_name).await;
    office.propose().await;

    let proxy = Receiver::start().await;
    for proxy in [None, Some(proxy.url().parse().unwrap())] {
        office.courier = Courier::new(CourierOptions {
            proxy,
            ..CourierOptions::default()
        });
        office.deliver_after(HOUR).await;
        let unreached = office.unreached().await;
        assert_eq!(unreached.len(), 2);
        for team in unreached {
            assert!(
                team.error.starts_with("The host is at a private address"),
                "{team:?}"
            );
        }
    }
    assert_eq!((receiver.calls().len(), proxy.calls().len()), (0, 0));

    office.courier = Courier::new(loopback());
    office.deliver_after(HOUR).await;
    assert_eq!(receiver.calls().len(), 2);
}

async fn the_operators_proxy_carries_the_call(database: TestDatabase) {
    let (proxy, receiver) = (Receiver::start().await, Receiver::start().await);
    let options = CourierOptions {
        proxy: Some(format!("http://{}", proxy.host()).parse().unwrap()),
        ..loopback()
    };
    let office = Office::with(Company::new(database).await, options).await;
    office.add("finance", Webhook, &receiver.url()).await;
    office.propose().await;
    office.deliver().await;

    assert_eq!(proxy.only_call().uri, receiver.url());
    assert!(receiver.calls().is_empty());
}
