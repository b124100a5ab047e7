//! What a subscription holds, who may change it, and how it follows the contract.

use api::{Answer, Subscribe};
use catalog::outbox::NoticeKind;
use catalog::subscriptions::SubscriptionKey;
use testing::{DAY, Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    a_subscription_outlives_every_publish,
    bad_terms_are_refused_by_name,
    a_subscription_follows_a_rename_once_it_is_released_and_back_on_an_undo,
    a_field_follows_the_rename_of_its_object,
    a_subscription_that_loses_its_last_field_is_orphaned_and_does_not_turn_into_all,
    a_subscription_may_name_a_field_of_an_open_proposal,
    its_version_moves_on_ready_or_when_the_team_says_so,
    a_team_confirms_once_a_year_and_counts_until_it_leaves,
    only_the_team_or_an_admin_changes_or_ends_it,
    a_member_of_two_teams_ends_the_subscription_of_either,
    the_producer_sees_who_reads_each_field_and_which_nobody_reads,
);

async fn a_subscription_outlives_every_publish(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.publish(Orders::new("1.1.0", &["id", "total", "note", "tax"]))
        .await;
    assert_eq!(shop.told("finance").await, [NoticeKind::Published]);
    assert_says(&shop.last_told("finance").await, "`orders.tax` was added");

    shop.publish(Orders::new("2.0.0", &["id", "note", "tax"]))
        .await;
    assert_eq!(
        shop.told("finance").await,
        [NoticeKind::Published, NoticeKind::AnswerNeeded]
    );
    assert_eq!(shop.subscription("finance").await.version, "1.0.0");
}

async fn bad_terms_are_refused_by_name(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let subscribe = async |key, terms: Subscribe| {
        shop.catalog
            .subscribing()
            .subscribe(shop.team("marketing"), key, &terms)
            .await
    };
    assert_refused(
        subscribe(REPORT, reading(&["orders.id", "orders.totl"])).await,
        "invalid fields",
        "no field `orders.totl`. Did you mean `orders.total`?",
    );
    assert_refused(
        subscribe(
            REPORT,
            Subscribe {
                purpose: " ".to_owned(),
                ..reading(&[])
            },
        )
        .await,
        "invalid purpose",
        "required",
    );
    assert_refused(
        subscribe(
            REPORT,
            Subscribe {
                version: Some("7.0.0".to_owned()),
                ..reading(&[])
            },
        )
        .await,
        "invalid version",
        "7.0.0",
    );
    assert_refused(
        subscribe(
            SubscriptionKey {
                name: "a\r\nBcc: b",
                ..REPORT
            },
            reading(&[]),
        )
        .await,
        "invalid name",
        "one line",
    );
    assert_refused(
        subscribe(
            SubscriptionKey {
                contract: "refunds",
                ..REPORT
            },
            reading(&[]),
        )
        .await,
        "not found",
        "`refunds`",
    );
}

async fn a_subscription_follows_a_rename_once_it_is_released_and_back_on_an_undo(
    database: TestDatabase,
) {
    let shop = Shop::open(database).await;
    shop.publish(Orders::new(
        "2.0.0",
        &[
            "id",
            "net, customProperties: [{property: renamedFrom, value: total}]",
            "note",
        ],
    ))
    .await;
    assert_eq!(shop.subscription("finance").await.fields, ["orders.total"]);
    shop.answer("finance", 1, Answer::Ready).await;
    shop.release(1).await.unwrap();
    assert_eq!(shop.subscription("finance").await.fields, ["orders.net"]);
    assert_eq!(
        shop.gate(Orders::new("3.0.0", &["id", "note"]))
            .await
            .affected,
        ["finance"]
    );
    shop.undo().await.unwrap();
    assert_eq!(shop.subscription("finance").await.fields, ["orders.total"]);
}

async fn a_field_follows_the_rename_of_its_object(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.ship(
        Orders::new("2.0.0", &FIELDS)
            .to_string()
            .replace("- name: orders", "- name: sales"),
    )
    .await;
    assert_eq!(shop.subscription("finance").await.fields, ["sales.total"]);
}

async fn a_subscription_that_loses_its_last_field_is_orphaned_and_does_not_turn_into_all(
    database: TestDatabase,
) {
    let shop = Shop::open(database).await;
    shop.subscribe("marketing", &["id", "total"]).await;
    shop.ship(without_total()).await;
    let (finance, marketing) = (
        shop.subscription("finance").await,
        shop.subscription("marketing").await,
    );
    assert!(finance.orphaned && !marketing.orphaned);
    assert_eq!(marketing.missing_fields, ["orders.total"]);
    assert_eq!(
        shop.gate(Orders::new("3.0.0", &["id"])).await.affected,
        ["fraud"]
    );
    // A script may send the same list again.
    shop.subscribe("finance", &["total"]).await;
}

async fn a_subscription_may_name_a_field_of_an_open_proposal(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.publish(Orders::new("2.0.0", &["id", "note", "tax"]))
        .await;
    shop.subscribe("marketing", &["tax"]).await;
    assert_eq!(shop.asked(1).await, ["finance"]);
    shop.catalog
        .proposals()
        .withdraw(shop.owner(), 1)
        .await
        .unwrap();
    let late = shop
        .catalog
        .subscribing()
        .subscribe(shop.team("privacy"), REPORT, &reading(&["orders.tax"]))
        .await;
    assert_refused(late, "invalid fields", "`orders.tax`");
}

async fn its_version_moves_on_ready_or_when_the_team_says_so(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.publish(only_id()).await;
    shop.answer("finance", 1, Answer::Ready).await;
    shop.answer("fraud", 1, Answer::Ack).await;
    assert_eq!(shop.subscription("finance").await.version, "1.0.0");
    shop.wait(14 * DAY).await;
    shop.release(1).await.unwrap();
    assert_eq!(shop.subscription("finance").await.version, "2.0.0");

    shop.subscribe("fraud", &["id"]).await;
    assert_eq!(shop.subscription("fraud").await.version, "1.0.0");
    let moved = Subscribe {
        version: Some("2.0.0".to_owned()),
        ..reading(&["orders.id"])
    };
    let subscribed = shop
        .catalog
        .subscribing()
        .subscribe(shop.team("fraud"), REPORT, &moved)
        .await
        .unwrap();
    assert!(!subscribed.created && !subscribed.subscription.behind);
}

async fn a_team_confirms_once_a_year_and_counts_until_it_leaves(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.wait(365 * DAY - INSTANT).await;
    shop.catalog
        .subscriptions()
        .confirm(shop.team("fraud"), REPORT)
        .await
        .unwrap();
    assert_eq!(shop.told("finance").await, []);
    shop.wait(INSTANT).await;
    assert_eq!(
        shop.told("finance").await,
        [NoticeKind::ConfirmSubscription]
    );
    assert_eq!(shop.told("fraud").await, []);
    assert!(shop.subscription("finance").await.needs_confirmation);
    assert_eq!(shop.gate(without_total()).await.affected, ["finance"]);

    shop.catalog
        .subscriptions()
        .confirm(shop.team("finance"), REPORT)
        .await
        .unwrap();
    assert!(!shop.subscription("finance").await.needs_confirmation);
}

async fn only_the_team_or_an_admin_changes_or_ends_it(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let catalog = &shop.catalog;
    let of_finance = SubscriptionKey {
        team: Some("finance"),
        ..REPORT
    };
    for other in [shop.owner(), shop.team("platform"), shop.team("fraud")] {
        assert_refused(
            catalog.subscribing().unsubscribe(other, of_finance).await,
            "forbidden",
            "finance",
        );
        assert_refused(
            catalog.subscriptions().confirm(other, of_finance).await,
            "forbidden",
            "finance",
        );
        assert_refused(
            catalog
                .subscribing()
                .subscribe(other, of_finance, &reading(&["orders.id"]))
                .await,
            "forbidden",
            "finance",
        );
    }
    assert_refused(
        catalog
            .subscribing()
            .unsubscribe(shop.owner(), REPORT)
            .await,
        "forbidden",
        "or an admin",
    );
    assert_refused(
        catalog.subscribing().unsubscribe(&admin(), REPORT).await,
        "invalid team",
        "Name the team",
    );

    catalog
        .subscribing()
        .subscribe(&admin(), of_finance, &reading(&["orders.id"]))
        .await
        .unwrap();
    assert_eq!(shop.subscription("finance").await.fields, ["orders.id"]);
    catalog
        .subscribing()
        .unsubscribe(&admin(), of_finance)
        .await
        .unwrap();
    assert_refused(
        catalog.subscriptions().get(&admin(), of_finance).await,
        "not found",
        "`report`",
    );
}

async fn a_member_of_two_teams_ends_the_subscription_of_either(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let mut both = shop.team("marketing").clone();
    both.teams.extend(shop.team("finance").teams.clone());
    shop.catalog
        .subscribing()
        .unsubscribe(&both, REPORT)
        .await
        .unwrap();
    assert_eq!(shop.gate(only_id()).await.affected, ["fraud"]);
}

async fn the_producer_sees_who_reads_each_field_and_which_nobody_reads(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.subscribe("marketing", &["total"]).await;
    let readers = shop
        .catalog
        .subscriptions()
        .field_readers(shop.owner(), "orders", &everything())
        .await
        .unwrap();
    let readers: Vec<String> = readers
        .items
        .iter()
        .map(|field| format!("{}: {}", field.path, field.teams.join(" ")))
        .collect();
    assert_eq!(
        readers,
        [
            "orders.id: ",
            "orders.total: finance marketing",
            "orders.note: fraud"
        ]
    );
}
