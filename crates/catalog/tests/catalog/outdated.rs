//! Versions that are published while a proposal is open.

use api::{Answer, BlockerReason, Outcome, PublishStatus};
use testing::{DAY, Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    a_proposal_never_holds_up_a_hotfix_and_never_undoes_it,
    a_document_that_takes_the_hotfix_in_matches_and_is_released,
    a_matching_document_may_edit_a_hotfix_further_but_not_revert_it,
    a_publish_that_the_proposal_does_not_undo_leaves_it_clear,
    undoing_a_hotfix_on_purpose_asks_its_readers_afresh,
    of_two_proposals_the_second_must_take_in_the_first,
    a_longer_notice_that_is_published_meanwhile_applies,
    an_emergency_release_that_undoes_a_hotfix_names_those_it_never_asked,
    not_even_an_emergency_overwrites_a_published_number,
);

const WITH_TAX: [&str; 4] = ["id", "total", "note", "tax"];

async fn a_proposal_never_holds_up_a_hotfix_and_never_undoes_it(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.answer("finance", 1, Answer::Ack).await;
    assert_eq!(
        shop.publish(Orders::new("1.1.0", &WITH_TAX)).await.status,
        PublishStatus::Published
    );
    shop.wait(14 * DAY).await;
    assert_eq!(shop.blockers(1).await, ["outdated"]);
    assert_refused(shop.release(1).await, "blocked", "`orders.tax`");
    assert!(!shop.gate(without_total()).await.passed);
    assert_eq!(
        shop.publish(without_total()).await.status,
        PublishStatus::Proposed
    );
    shop.revise(1, without_total()).await;
    assert_eq!(shop.blockers(1).await, ["outdated"]);

    shop.revise(1, Orders::new("2.0.0", &["id", "note", "tax"]))
        .await;
    assert_eq!(shop.release(1).await.unwrap(), "2.0.0");
}

async fn a_document_that_takes_the_hotfix_in_matches_and_is_released(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.answer("finance", 1, Answer::Ready).await;
    shop.publish(Orders::new("1.1.0", &WITH_TAX)).await;
    let merged = Orders::new("2.0.0", &["id", "note", "tax"]);
    assert_eq!(shop.gate(&merged).await.outcome, Outcome::Releasable);
    assert_eq!(shop.publish(&merged).await.status, PublishStatus::Published);
}

async fn a_matching_document_may_edit_a_hotfix_further_but_not_revert_it(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.answer("finance", 1, Answer::Ready).await;
    shop.publish(format!(
        "{}domain: sales\n",
        Orders::new("1.0.1", &["id, description: The order", "total", "note"])
    ))
    .await;
    let merged = |id: &str, rest: &str| format!("{}{rest}\n", Orders::new("2.0.0", &[id, "note"]));
    for reverting in [
        merged("id", "domain: sales"),
        // Another edit of the whole contract does not hide the one that it takes back.
        merged(
            "id, description: The order",
            "description: {purpose: Billing}",
        ),
    ] {
        assert_eq!(
            shop.gate(&reverting).await.blockers[0].reason,
            BlockerReason::Outdated
        );
        assert_eq!(
            shop.publish(&reverting).await.status,
            PublishStatus::Proposed
        );
    }
    let edited = merged("id, description: The number of the order", "domain: sales");
    assert_eq!(shop.publish(edited).await.status, PublishStatus::Published);
}

async fn a_publish_that_the_proposal_does_not_undo_leaves_it_clear(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.answer("finance", 1, Answer::Ready).await;
    shop.publish(Orders::new(
        "1.0.1",
        &["id", "total, description: Going soon", "note"],
    ))
    .await;
    assert_eq!(shop.release(1).await.unwrap(), "2.0.0");
}

async fn undoing_a_hotfix_on_purpose_asks_its_readers_afresh(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.answer("finance", 1, Answer::Ready).await;
    shop.publish(Orders::new("1.1.0", &WITH_TAX)).await;
    shop.subscribe("marketing", &["tax"]).await;
    shop.wait(14 * DAY).await;
    shop.revise(1, format!("# no tax\n{}", without_total()))
        .await;
    assert_eq!(
        shop.blockers(1).await,
        ["awaiting_answer marketing", "notice_running"]
    );
}

async fn of_two_proposals_the_second_must_take_in_the_first(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    assert_eq!(
        shop.publish(Orders::new("2.0.0", &["id", "total"]))
            .await
            .proposal,
        Some(2)
    );
    shop.answer("finance", 1, Answer::Ready).await;
    shop.answer("fraud", 2, Answer::Ready).await;
    shop.release(1).await.unwrap();
    assert_eq!(shop.blockers(2).await, ["outdated"]);
    shop.revise(2, Orders::new("3.0.0", &["id"])).await;
    assert_eq!(shop.release(2).await.unwrap(), "3.0.0");
}

async fn a_longer_notice_that_is_published_meanwhile_applies(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.publish(Orders::new("1.1.0", &FIELDS).with("noticePeriod", "21 days"))
        .await;
    assert_eq!(
        shop.proposal(1).await.proposal.notice_ends_at,
        shop.after(21 * DAY)
    );
    shop.undo().await.unwrap();
    assert_eq!(
        shop.proposal(1).await.proposal.notice_ends_at,
        shop.after(21 * DAY)
    );
}

async fn an_emergency_release_that_undoes_a_hotfix_names_those_it_never_asked(
    database: TestDatabase,
) {
    let shop = Shop::proposing(database).await;
    shop.publish(Orders::new("1.1.0", &WITH_TAX)).await;
    shop.subscribe("marketing", &["tax"]).await;
    shop.catalog
        .releases()
        .release_in_emergency(&admin(), 1, "A court order")
        .await
        .unwrap();
    assert_says(
        &shop.events("proposal.released").await[0].summary,
        "undoing part of 1.1.0 without asking marketing",
    );
    assert_says(
        &shop.last_told("marketing").await,
        "`orders.tax` was removed",
    );
}

async fn not_even_an_emergency_overwrites_a_published_number(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.publish(Orders::new("2.0.0", &FIELDS)).await;
    let forced = shop
        .catalog
        .releases()
        .release_in_emergency(&admin(), 1, "A court order")
        .await;
    assert_refused(forced, "blocked", "use 3.0.0");
}
