//! Repeated requests, and requests that arrive at the same moment on two replicas.

use api::{Answer, PublishStatus};
use catalog::contracts::VersionState;
use catalog::outbox::NoticeKind;
use catalog::proposals::Details;
use catalog::subscriptions::SubscriptionKey;
use catalog::{Catalog, Error};
use testing::{DAY, Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    twenty_publishes_at_once_leave_one_current_version,
    the_same_breaking_publish_at_once_opens_one_proposal_with_one_notice,
    releases_at_once_release_once,
    an_objection_that_races_a_release_blocks_it_or_is_too_late,
    two_replicas_that_run_the_timers_remind_once_and_release_once,
    undos_at_once_go_back_one_step,
);

/// Runs each on a task of its own, by turns on this replica and on `other`.
async fn at_once<T: Send + 'static, F: Future<Output = T> + Send + 'static>(
    replicas: [&Catalog; 2],
    count: usize,
    work: impl Fn(Catalog, usize) -> F,
) -> Vec<T> {
    let start = std::sync::Arc::new(tokio::sync::Barrier::new(count));
    let mut tasks = Vec::new();
    for index in 0..count {
        let (start, work) = (start.clone(), work(replicas[index % 2].clone(), index));
        tasks.push(tokio::spawn(async move {
            start.wait().await;
            work.await
        }));
    }
    let mut outcomes = Vec::new();
    for task in tasks {
        outcomes.push(task.await.unwrap());
    }
    outcomes
}

async fn twenty_publishes_at_once_leave_one_current_version(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let other = shop.database.open(1, &shop.clock).await;
    at_once([&shop.catalog, &other], 20, |catalog, index| {
        let (owner, text) = (
            shop.owner().clone(),
            Orders::new("", &["id", &format!("field_{index}")]),
        );
        async move {
            catalog
                .publishing()
                .publish(&owner, &document(text))
                .await
                .unwrap()
        }
    })
    .await;
    let versions = shop.versions().await;
    let current = versions.iter().filter(|v| v.state == VersionState::Current);
    assert_eq!(
        current.map(|v| v.version.as_str()).collect::<Vec<_>>(),
        ["20.0.0"]
    );
    assert_eq!(versions.len(), 20);
}

async fn the_same_breaking_publish_at_once_opens_one_proposal_with_one_notice(
    database: TestDatabase,
) {
    let shop = Shop::open(database).await;
    let other = shop.database.open(1, &shop.clock).await;
    let held = at_once([&shop.catalog, &other], 8, |catalog, _| {
        let owner = shop.owner().clone();
        async move {
            catalog
                .publishing()
                .publish(&owner, &document(without_total()))
                .await
                .unwrap()
                .proposal
        }
    })
    .await;
    assert_eq!(held, [Some(1); 8]);
    assert_eq!(shop.told("finance").await, [NoticeKind::AnswerNeeded]);
}

async fn releases_at_once_release_once(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    let other = shop.database.open(1, &shop.clock).await;
    shop.answer("finance", 1, Answer::Ready).await;
    let outcomes = at_once([&shop.catalog, &other], 8, |catalog, _| async move {
        catalog.releases().release(&admin(), 1).await
    })
    .await;
    let (released, refused): (Vec<_>, Vec<_>) = outcomes.into_iter().partition(Result::is_ok);
    assert_eq!(released.len(), 1);
    for outcome in refused {
        assert_refused(outcome, "conflict", "released");
    }
    assert_eq!(shop.states().await, ["2.0.0 current", "1.0.0 deprecated"]);
    assert_eq!(shop.times_told("finance", NoticeKind::Released).await, 1);
}

async fn an_objection_that_races_a_release_blocks_it_or_is_too_late(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let other = shop.database.open(1, &shop.clock).await;
    for round in 0..24 {
        let id = format!("orders-{round}");
        let breaking = with_id(without_total(), &id);
        shop.publish(with_id(first(), &id)).await;
        let key = SubscriptionKey {
            contract: &id,
            ..REPORT
        };
        shop.catalog
            .subscribing()
            .subscribe(shop.team("finance"), key, &reading(&[]))
            .await
            .unwrap();
        let number = shop.publish(&breaking).await.proposal.unwrap();
        shop.answer("finance", number, Answer::Ready).await;

        // Either starts first, on one replica or on two, by the button or by a publish.
        let (objector, by_button) = (round % 2, round % 3 == 0);
        let second = if round % 4 < 2 { &other } else { &shop.catalog };
        let won = at_once([&shop.catalog, second], 2, |catalog, index| {
            let (finance, owner) = (shop.team("finance").clone(), shop.owner().clone());
            let request = document(&breaking);
            async move {
                let outcome = if index == objector {
                    catalog
                        .proposals()
                        .answer(&finance, number, &saying(Answer::Object))
                        .await
                } else if by_button {
                    catalog.releases().release(&owner, number).await.map(drop)
                } else {
                    return catalog
                        .publishing()
                        .publish(&owner, &request)
                        .await
                        .unwrap()
                        .status
                        == PublishStatus::Published;
                };
                assert!(
                    matches!(
                        outcome,
                        Ok(()) | Err(Error::Blocked(_) | Error::Conflict(_))
                    ),
                    "{outcome:?}"
                );
                outcome.is_ok()
            }
        })
        .await;

        assert_ne!(won[0], won[1], "round {round}");
        let version = shop
            .catalog
            .contracts()
            .get(&admin(), &id)
            .await
            .unwrap()
            .facts
            .version;
        let expected = if won[objector] {
            ("1.0.0", Answer::Object)
        } else {
            ("2.0.0", Answer::Ready)
        };
        assert_eq!(
            (
                version.as_str(),
                shop.consumer(number, "finance").await.answer.unwrap()
            ),
            expected
        );
    }
}

async fn two_replicas_that_run_the_timers_remind_once_and_release_once(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let other = shop.database.open(1, &shop.clock).await;
    let details = Details {
        release_at: Some(shop.after(14 * DAY)),
        ..Details::default()
    };
    shop.propose(&with_details(without_total(), details)).await;
    let half_the_notice = async || {
        shop.clock.advance(7 * DAY);
        at_once([&shop.catalog, &other], 6, |catalog, _| async move {
            catalog.timers().run_due().await.unwrap()
        })
        .await;
    };
    half_the_notice().await;
    shop.answer("finance", 1, Answer::Ack).await;
    half_the_notice().await;
    assert_eq!(
        shop.told("finance").await,
        [
            NoticeKind::AnswerNeeded,
            NoticeKind::Reminder,
            NoticeKind::Released,
            NoticeKind::ChooseFields
        ]
    );
}

async fn undos_at_once_go_back_one_step(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let other = shop.database.open(1, &shop.clock).await;
    for version in ["1.1.0", "1.2.0"] {
        shop.publish(Orders::new(version, &FIELDS)).await;
    }
    let undone = at_once([&shop.catalog, &other], 4, |catalog, _| {
        let owner = shop.owner().clone();
        async move {
            catalog
                .publishing()
                .undo(&owner, "orders", "Wrong", None)
                .await
                .ok()
        }
    })
    .await;
    assert_eq!(undone.into_iter().flatten().collect::<Vec<_>>(), ["1.1.0"]);
}
