//! A strict subscription is asked about risky changes to its fields.

use api::{Answer, Outcome, PublishStatus, Subscribe};
use testing::{DAY, Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    only_a_risky_change_to_its_own_fields_asks_it,
    it_gets_the_whole_notice_and_a_matching_document_releases,
    a_risky_change_cannot_ride_on_an_agreed_breaking_one,
);

fn meaning(total: &str, note: &str) -> Orders {
    let total = format!("total, description: {total}");
    Orders::new("", &["id", &total, &format!("note, description: {note}")])
}

async fn set_strict(shop: &Shop, strict: bool) {
    let terms = Subscribe {
        strict,
        ..reading(&["orders.total"])
    };
    let subscribed = shop
        .catalog
        .subscribing()
        .subscribe(shop.team("finance"), REPORT, &terms);
    assert_eq!(subscribed.await.unwrap().subscription.is_strict, strict);
}

async fn strict_shop(database: TestDatabase) -> Shop {
    let shop = Shop::starting_with(database, meaning("Gross", "Free text")).await;
    set_strict(&shop, true).await;
    shop
}

async fn only_a_risky_change_to_its_own_fields_asks_it(database: TestDatabase) {
    let shop = strict_shop(database).await;
    for harmless in [
        meaning("Gross", "Any text"),
        meaning("Gross", "Any text").status("deprecated"),
    ] {
        assert_eq!(
            shop.publish(harmless).await.status,
            PublishStatus::Published
        );
    }
    let verdict = shop.gate(meaning("Net", "Other text")).await;
    assert_eq!(
        (verdict.outcome, verdict.affected),
        (Outcome::NeedsProposal, vec!["finance".to_owned()])
    );
}

async fn it_gets_the_whole_notice_and_a_matching_document_releases(database: TestDatabase) {
    let shop = strict_shop(database).await;
    shop.publish(meaning("Net", "Free text")).await;
    shop.answer("finance", 1, Answer::Ack).await;
    assert_eq!(shop.blockers(1).await, ["notice_running"]);
    shop.wait(14 * DAY).await;
    assert_eq!(
        shop.gate(meaning("Cents", "Free text")).await.outcome,
        Outcome::NeedsProposal
    );
    let published = shop.publish(meaning("Net", "Any text")).await;
    assert_eq!(
        (published.status, published.proposal),
        (PublishStatus::Published, Some(1))
    );
}

async fn a_risky_change_cannot_ride_on_an_agreed_breaking_one(database: TestDatabase) {
    let shop = strict_shop(database).await;
    let dropping_note = |total| Orders::new("", &["id", total]);
    shop.publish(dropping_note("total, description: Gross"))
        .await;
    shop.answer("fraud", 1, Answer::Ack).await;
    shop.wait(14 * DAY).await;
    assert!(
        !shop
            .gate(dropping_note("total, description: Net"))
            .await
            .passed
    );
    shop.revise(1, dropping_note("total, description: Net"))
        .await;
    assert_eq!(
        shop.blockers(1).await,
        ["awaiting_answer finance", "notice_running"]
    );
    set_strict(&shop, false).await;
    assert_eq!(shop.asked(1).await, ["fraud"]);
}
