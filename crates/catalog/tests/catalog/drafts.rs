//! A draft promises nothing, and nothing else becomes one unasked.

use api::PublishStatus;
use catalog::outbox::NoticeKind;
use testing::{Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    a_draft_changes_without_notice_or_a_new_number_and_says_so,
    a_contract_promises_from_the_moment_that_it_leaves_the_draft,
    going_back_to_a_draft_asks_every_subscriber,
    no_status_leads_to_a_draft_unasked,
    an_undo_does_not_lead_back_to_a_draft_that_others_read,
);

async fn a_draft_changes_without_notice_or_a_new_number_and_says_so(database: TestDatabase) {
    let shop = Shop::starting_with(database, first().status("draft")).await;
    assert_says(&shop.last_told("finance").await, "Orders is a draft");

    let published = shop
        .publish(Orders::new("1.0.0", &["id"]).status("draft"))
        .await;
    assert_eq!(
        (published.status, published.proposal),
        (PublishStatus::Published, None)
    );
    assert_eq!(shop.states().await, ["1.0.0 current", "1.0.0 retired"]);
    let told = shop.last_told_of("finance", NoticeKind::Published).await;
    assert_says(&told, "`orders.total` was removed");
    assert_says(&told, "is a draft");
}

async fn a_contract_promises_from_the_moment_that_it_leaves_the_draft(database: TestDatabase) {
    let shop = Shop::starting_with(database, first().status("draft")).await;
    shop.publish(first()).await;
    assert!(!shop.last_told("finance").await.contains("is a draft"));
    assert_eq!(
        shop.publish(without_total()).await.status,
        PublishStatus::Proposed
    );
}

async fn going_back_to_a_draft_asks_every_subscriber(database: TestDatabase) {
    let shop = Shop::open(database).await;
    for status in ["draft", "Draft"] {
        let verdict = shop
            .gate(Orders::new("2.0.0", &FIELDS).status(status))
            .await;
        assert_eq!(verdict.affected, ["finance", "fraud"], "{status}");
        assert!(!verdict.passed);
    }
}

async fn no_status_leads_to_a_draft_unasked(database: TestDatabase) {
    let shop = Shop::open(database).await;
    for (version, status) in [
        ("1.1.0", "deprecated"),
        ("1.2.0", "experimental"),
        ("1.3.0", "proposed"),
    ] {
        let published = shop
            .publish(Orders::new(version, &FIELDS).status(status))
            .await;
        assert_eq!(published.status, PublishStatus::Published);
        assert!(
            !shop
                .gate(Orders::new("2.0.0", &FIELDS).status("draft"))
                .await
                .passed
        );
        assert!(!shop.gate(without_total().status(status)).await.passed);
    }
}

async fn an_undo_does_not_lead_back_to_a_draft_that_others_read(database: TestDatabase) {
    let shop = Shop::starting_with(database, first().status("draft")).await;
    shop.publish(first()).await;
    assert_refused(shop.undo().await, "conflict", "back into a draft");
    assert!(!shop.gate(without_total()).await.passed);
}
