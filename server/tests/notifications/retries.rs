//! Back-off, giving up, leases and pruning, on the stopped clock.

use std::collections::HashSet;
use std::time::Duration;

use api::Answer;
use axum::http::header::RETRY_AFTER;
use catalog::notifications::ChannelKind::{Slack, Webhook};
use catalog::notifications::{Courier, CourierOptions, DeliveryState, Unreached};
use catalog::{Actor, Paging};
use testing::{Company, DAY, Engine, HOUR, TestDatabase};

use crate::office::{Office, PUBLIC_URL, loopback, until};
use crate::receiver::Receiver;

const SECOND: Duration = Duration::from_secs(1);

testing::on_both_databases!(
    attempts_follow_the_schedule_and_then_stop,
    a_receiver_can_ask_for_a_pause_or_say_that_it_is_gone,
    a_silent_receiver_runs_into_the_time_limit,
    a_team_is_unreached_until_it_hears_or_answers,
    removing_a_channel_stops_its_retries,
    a_hanging_host_holds_up_no_publish_and_no_other_delivery,
    a_lease_keeps_others_away_until_it_ends,
    two_replicas_send_each_notice_once,
    old_deliveries_are_pruned_unless_their_proposal_is_open,
);

/// Finance's only channel has failed once with this status.
async fn after_one_failure(database: TestDatabase, status: u16) -> (Office, Receiver) {
    let (office, receiver) = (Office::open(database).await, Receiver::start().await);
    receiver.answer(status);
    office.add("finance", Webhook, &receiver.url()).await;
    office.propose().await;
    office.deliver().await;
    (office, receiver)
}

async fn attempts_follow_the_schedule_and_then_stop(database: TestDatabase) {
    let (office, receiver) = after_one_failure(database, 500).await;
    let mut expected = Unreached {
        team: "finance".to_owned(),
        channel: "webhook".to_owned(),
        error: "The answer was 500 Internal Server Error.".to_owned(),
        gave_up: false,
        held: false,
    };
    let mut times = vec![office.catalog.now()];
    for seconds in [5, 60, 300, 1800, 7200, 18_000, 36_000, 36_000] {
        assert_eq!(office.unreached().await, [expected.clone()]);
        office.deliver_after((seconds - 1) * SECOND).await;
        assert_eq!(receiver.calls().len(), times.len(), "too early");
        office.deliver_after(SECOND).await;
        times.push(office.catalog.now());
        assert_eq!(receiver.calls().len(), times.len());
    }
    office.deliver_after(2 * DAY).await;
    assert_eq!(receiver.calls().len(), 9);

    let [delivery] = office.deliveries("finance").await.try_into().unwrap();
    assert_eq!(
        (delivery.state, delivery.next_attempt_at),
        (DeliveryState::Failed, None)
    );
    let stored: Vec<_> = delivery.attempts.iter().map(|attempt| attempt.at).collect();
    assert_eq!(stored, times);
    assert!(
        delivery
            .attempts
            .iter()
            .all(|a| a.error.as_ref() == Some(&expected.error))
    );
    assert!(
        receiver
            .calls()
            .iter()
            .all(|call| call.header("webhook-id") == delivery.event)
    );
    expected.gave_up = true;
    assert_eq!(office.unreached().await, [expected]);
}

async fn a_receiver_can_ask_for_a_pause_or_say_that_it_is_gone(database: TestDatabase) {
    let (office, receiver) = after_one_failure(database, 500).await;
    for (asked, granted) in [("600", 600), ("99999999", 3600), ("soon", 1800)] {
        receiver.answer_with(429, &[(RETRY_AFTER, asked.to_owned())]);
        office.deliver_after(HOUR).await;
        let next = office.deliveries("finance").await[0]
            .next_attempt_at
            .unwrap();
        assert_eq!(next.as_second() - office.catalog.now().as_second(), granted);
    }
    receiver.answer(410);
    office.deliver_after(HOUR).await;
    assert!(office.unreached().await[0].gave_up);
}

async fn a_silent_receiver_runs_into_the_time_limit(database: TestDatabase) {
    let options = CourierOptions {
        time_limit: SECOND / 4,
        ..loopback()
    };
    let office = Office::with(Company::new(database).await, options).await;
    let receiver = Receiver::start().await;
    receiver.hang();
    office.add("finance", Slack, &receiver.url()).await;
    office.propose().await;
    office.deliver().await;
    assert_eq!(
        office.unreached().await[0].error,
        "No answer came within 0.25 s."
    );
}

async fn a_team_is_unreached_until_it_hears_or_answers(database: TestDatabase) {
    let office = Office::open(database).await;
    let (gone, working) = (Receiver::start().await, Receiver::start().await);
    gone.answer(410);
    for team in ["finance", "fraud"] {
        office.add(team, Slack, &gone.url()).await;
    }
    office.propose().await;
    assert_eq!(office.unreached().await, [], "nothing has been tried yet");
    office.deliver().await;

    let (catalog, payments) = (&office.catalog, office.team("payments"));
    let mut paging = Paging::first(1);
    for team in ["finance", "fraud"] {
        let page = catalog
            .notifications()
            .unreached_page(payments, 1, &paging)
            .await
            .unwrap();
        assert_eq!((page.items.len(), page.items[0].team.as_str()), (1, team));
        paging.cursor = page.next;
    }
    assert_eq!(paging.cursor, None);
    assert_eq!(
        catalog
            .notifications()
            .unreached_teams(&Actor::guest(), 1)
            .await
            .unwrap(),
        []
    );
    assert!(
        catalog
            .notifications()
            .unreached_teams(&Actor::stranger(), 1)
            .await
            .is_err()
    );

    office.answer("fraud", Answer::Ack).await;
    let [left] = office.unreached().await.try_into().unwrap();
    assert_eq!(
        (left.team.as_str(), left.channel.as_str()),
        ("finance", "Slack")
    );

    office.add("finance", Webhook, &working.url()).await;
    office.deliver_after(7 * DAY).await;
    assert_eq!(working.types(), ["notice.reminder"]);
    assert_eq!(office.unreached().await, []);
}

async fn removing_a_channel_stops_its_retries(database: TestDatabase) {
    let (office, receiver) = after_one_failure(database, 500).await;
    let finance = office.team("finance");
    office
        .catalog
        .notifications()
        .remove_channel(finance, "finance", 1)
        .await
        .unwrap();
    office.deliver_after(DAY).await;

    assert_eq!(receiver.calls().len(), 1);
    let [unreached] = office.unreached().await.try_into().unwrap();
    assert!(
        unreached.gave_up && unreached.error.contains("removed"),
        "{unreached:?}"
    );
}

async fn a_hanging_host_holds_up_no_publish_and_no_other_delivery(database: TestDatabase) {
    let office = Office::open(database).await;
    let (hanging, working) = (Receiver::start().await, Receiver::start().await);
    hanging.hang();
    for number in 0..20 {
        office
            .add("finance", Webhook, &format!("{}/{number}", hanging.url()))
            .await;
    }
    // More deliveries wait for that host than the courier has places.
    for minor in 1..=4 {
        office.publish_news(minor).await;
    }
    let meanwhile = async {
        until("the calls hang", async || hanging.calls().len() >= 4).await;
        office.add("fraud", Webhook, &working.url()).await;
        office.propose().await;
        until("fraud is asked", async || !working.calls().is_empty()).await;
        assert_eq!(hanging.calls().len(), 4);
        hanging.answer(200);
    };
    tokio::join!(office.deliver(), meanwhile);
    assert_eq!(working.types(), ["notice.answer_needed"]);
    assert_eq!(hanging.calls().len(), 100);
}

async fn a_lease_keeps_others_away_until_it_ends(database: TestDatabase) {
    let (office, receiver) = (Office::open(database).await, Receiver::start().await);
    receiver.hang();
    office.add("finance", Webhook, &receiver.url()).await;
    office.propose().await;
    // This courier vanishes in the middle of its call.
    tokio::select! {
        () = office.deliver() => panic!("the call has no answer yet"),
        () = until("it calls", async || !receiver.calls().is_empty()) => {}
    }
    receiver.answer(200);

    office
        .deliver_after(3 * loopback().time_limit - SECOND)
        .await;
    assert_eq!(receiver.calls().len(), 1);
    office.deliver_after(SECOND).await;
    let [first, second] = receiver.calls().try_into().unwrap();
    assert_eq!(first.header("webhook-id"), second.header("webhook-id"));
    assert_eq!(
        office.deliveries("finance").await[0].state,
        DeliveryState::Delivered
    );
}

async fn two_replicas_send_each_notice_once(database: TestDatabase) {
    let (office, receiver) = (Office::open(database).await, Receiver::start().await);
    for number in 0..10 {
        office
            .add("finance", Webhook, &format!("{}/{number}", receiver.url()))
            .await;
    }
    for minor in 1..=10 {
        office.publish_news(minor).await;
    }
    let replica = office.database.open(1, &office.clock).await;
    let courier = Courier::new(loopback());
    let ((), other) = tokio::join!(
        office.deliver(),
        courier.deliver_due(replica.notifications(), PUBLIC_URL)
    );
    other.unwrap();

    let calls = receiver.calls();
    let distinct: HashSet<_> = calls
        .iter()
        .map(|call| (&call.uri, call.header("webhook-id")))
        .collect();
    assert_eq!((calls.len(), distinct.len()), (100, 100));
}

async fn old_deliveries_are_pruned_unless_their_proposal_is_open(database: TestDatabase) {
    let (office, receiver) = (Office::open(database).await, Receiver::start().await);
    office.add("finance", Webhook, &receiver.url()).await;
    office.publish_news(1).await;
    office.propose().await;
    office.answer("finance", Answer::Ack).await;
    office.deliver().await;
    let kept = async || -> Vec<String> {
        let deliveries = office.deliveries("finance").await;
        deliveries
            .into_iter()
            .map(|delivery| delivery.title)
            .collect()
    };

    office.deliver_after(29 * DAY).await;
    assert_eq!(kept().await.len(), 2);
    office.deliver_after(2 * DAY).await;
    assert_eq!(kept().await, ["Orders 2.0.0 needs your answer"]);
    office
        .catalog
        .proposals()
        .withdraw(office.team("payments"), 1)
        .await
        .unwrap();
    office.deliver_after(DAY).await;
    assert_eq!(
        kept().await,
        ["The proposal for Orders 2.0.0 was withdrawn"]
    );
}

#[test]
fn an_idle_courier_writes_nothing() {
    testing::run_on(Engine::Sqlite, async |database| {
        let journal = database.folder().join("countersign.db-wal");
        let (office, _receiver) = after_one_failure(database, 500).await;
        let before = std::fs::read(&journal).unwrap();
        for _ in 0..20 {
            office.deliver().await;
        }
        assert!(std::fs::read(&journal).unwrap() == before);
        office.deliver_after(HOUR).await;
        assert!(
            std::fs::read(&journal).unwrap() != before,
            "an attempt does write"
        );
    });
}
