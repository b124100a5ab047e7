//! What the producer learns when a team ends a subscription, or reads less.

use api::Answer;
use catalog::outbox::NoticeKind;
use catalog::subscriptions::SubscriptionKey;
use testing::TestDatabase;

use crate::support::*;

testing::on_both_databases!(
    an_objection_that_goes_with_a_subscription_is_told_and_on_record,
    an_objection_stays_while_another_subscription_reads_the_field,
);

async fn an_objection_that_goes_with_a_subscription_is_told_and_on_record(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.answer("finance", 1, Answer::Object).await;
    let own = shop.subscription("finance").await;
    assert_eq!(
        shop.catalog
            .subscribing()
            .objected_proposals(&admin(), &own)
            .await
            .unwrap(),
        [1]
    );

    shop.catalog
        .subscribing()
        .unsubscribe(shop.team("fraud"), REPORT)
        .await
        .unwrap();
    let told = shop.last_told("payments").await;
    assert_eq!(told.trim(), "`report` of fraud no longer reads Orders");

    shop.catalog
        .subscribing()
        .unsubscribe(shop.team("finance"), REPORT)
        .await
        .unwrap();
    assert_says(
        &shop.last_told("payments").await,
        "objection to proposal 1 no longer counts",
    );
    let lapsed = shop.events("proposal.objection_lapsed").await;
    assert_eq!((lapsed.len(), lapsed[0].proposal), (1, Some(1)));

    shop.subscribe("finance", &["total"]).await;
    assert!(shop.consumer(1, "finance").await.objects());
    shop.subscribe("finance", &["id"]).await;
    let told = shop.last_told("payments").await;
    assert_says(&told, "finance now reads less");
    assert_says(&told, "objection to proposal 1 no longer counts");
}

async fn an_objection_stays_while_another_subscription_reads_the_field(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    let (finance, second) = (
        shop.team("finance"),
        SubscriptionKey {
            name: "export",
            ..REPORT
        },
    );
    shop.catalog
        .subscribing()
        .subscribe(finance, second, &reading(&["orders.total"]))
        .await
        .unwrap();
    shop.answer("finance", 1, Answer::Object).await;
    shop.subscribe("finance", &["id"]).await;
    assert_eq!(
        shop.times_told("payments", NoticeKind::Unsubscribed).await,
        0
    );
    shop.catalog
        .subscribing()
        .unsubscribe(finance, REPORT)
        .await
        .unwrap();
    assert!(!shop.last_told("payments").await.contains("objection"));
    assert!(shop.consumer(1, "finance").await.objects());
    assert!(shop.events("proposal.objection_lapsed").await.is_empty());
}
