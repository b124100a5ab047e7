//! The changes that wait for governance, on every route to a release.

use api::{Answer, FoundSchema, Outcome, PublishStatus, SchemaOrigin};
use catalog::outbox::NoticeKind;
use catalog::personal_data::Decision;
use catalog::proposals::Details;
use testing::{DAY, Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    an_added_field_is_held_asks_nobody_and_ships_once_approved,
    without_subscribers_an_added_field_goes_live_unreviewed,
    only_the_cvv_is_suspected_and_a_suspicion_is_not_counted_as_pii,
    a_dismissal_clears_the_blocker_and_lasts,
    removing_a_flag_or_lowering_a_classification_is_held_with_or_without_subscribers,
    a_rejection_blocks_until_the_field_is_revised,
    no_emergency_waiver_or_release_time_passes_a_hold,
    an_emergency_does_not_take_back_a_newer_flag,
    a_clear_proposal_does_not_carry_another_held_change,
    personal_data_cannot_arrive_as_a_rename,
    an_undo_makes_no_change_that_governance_has_not_seen,
    a_migrated_database_is_held_like_a_document,
    waiting_reviews_are_reminded_and_decisions_renewed_yearly,
);

fn plus(fields: &[&str]) -> Orders {
    Orders::new("", &[&FIELDS[..], fields].concat())
}

async fn an_added_field_is_held_asks_nobody_and_ships_once_approved(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let next = plus(&["customer_email"]);
    let verdict = shop.gate(&next).await;
    assert_eq!(
        (verdict.outcome, verdict.notice_ends_at),
        (Outcome::NeedsProposal, None)
    );
    assert_says(&verdict.blockers[0].message, "orders.customer_email");

    for _ in 0..2 {
        let held = shop.publish(&next).await;
        assert_eq!(
            (held.status, held.proposal),
            (PublishStatus::Proposed, Some(1))
        );
    }
    assert_eq!(shop.blockers(1).await, ["pii_review"]);
    assert_eq!(shop.asked(1).await, CLEAR);
    assert!(!shop.proposal(1).await.proposal.runs_notice());
    assert_eq!(shop.told("privacy").await, [NoticeKind::PiiReviewNeeded]);
    assert_refused(shop.release(1).await, "blocked", "Governance must review");

    shop.decide("customer_email", Decision::Approve).await;
    assert_says(&shop.last_told("payments").await, "Governance cleared");
    let commented = format!("# Reviewed\n{next}");
    assert_eq!(shop.gate(&commented).await.outcome, Outcome::Releasable);
    assert_eq!(
        shop.publish(&commented).await.status,
        PublishStatus::Published
    );
    assert_eq!(shop.reviews().await, ["orders.customer_email approved"]);
    assert_eq!(
        shop.catalog
            .contracts()
            .get(&admin(), "orders")
            .await
            .unwrap()
            .pii_fields,
        1
    );
}

async fn without_subscribers_an_added_field_goes_live_unreviewed(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(first()).await;
    shop.subscribe("payments", &[]).await;
    assert_eq!(shop.publish(plus(&["phone"])).await.proposal, None);
    assert_eq!(shop.reviews().await, ["orders.phone pending"]);
}

async fn only_the_cvv_is_suspected_and_a_suspicion_is_not_counted_as_pii(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(Orders::new(
        "",
        &["warehouse_code, examples: [4410, 4420]", "card_cvv"],
    ))
    .await;
    assert_eq!(shop.reviews().await, ["orders.card_cvv pending"]);
    let review = shop
        .catalog
        .personal_data()
        .pii_review(&admin(), 1)
        .await
        .unwrap();
    assert!(review.suspected);
    assert_says(&review.reason, "name suggests payment card data");
    let contract = shop
        .catalog
        .contracts()
        .get(&admin(), "orders")
        .await
        .unwrap();
    assert_eq!(
        (contract.pii_fields, contract.unreviewed_pii_fields),
        (0, 0)
    );
}

async fn a_dismissal_clears_the_blocker_and_lasts(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.publish(plus(&["phone"])).await;
    shop.decide("phone", Decision::Dismiss).await;
    assert_eq!(shop.blockers(1).await, CLEAR);
    shop.release(1).await.unwrap();
    assert_eq!(shop.publish(plus(&["phone", "sku"])).await.proposal, None);
    assert_eq!(shop.reviews().await, ["orders.phone dismissed"]);
    shop.publish(plus(&["phone, tags: [pii]", "sku"])).await;
    assert_eq!(shop.reviews().await, ["orders.phone pending"]);
}

async fn removing_a_flag_or_lowering_a_classification_is_held_with_or_without_subscribers(
    database: TestDatabase,
) {
    let shop = Shop::empty(database).await;
    let flagged = "email, customProperties: [{property: pii, value: true}]";
    shop.publish(plus(&[flagged, "margin, classification: restricted"]).status("draft"))
        .await;
    shop.decide("email", Decision::Approve).await;
    shop.publish(plus(&["email", "margin, classification: restricted"]).status("draft"))
        .await;
    assert_eq!(shop.blockers(1).await, ["pii_review"]);
    shop.decide("email", Decision::Approve).await;
    shop.release(1).await.unwrap();
    assert_eq!(shop.reviews().await, ["orders.email dismissed"]);

    shop.subscribe("finance", &[]).await;
    shop.publish(plus(&["email", "margin, classification: internal"]))
        .await;
    shop.decide("margin", Decision::Approve).await;
    shop.revise(2, plus(&["email", "margin, classification: public"]))
        .await;
    assert_eq!(
        shop.blockers(2).await,
        ["pii_review"],
        "consent was for another step"
    );
    shop.catalog
        .proposals()
        .withdraw(shop.owner(), 2)
        .await
        .unwrap();
    assert_eq!(shop.reviews().await, ["orders.email dismissed"]);

    shop.publish(plus(&[flagged, "margin, classification: restricted"]))
        .await;
    let again = shop
        .publish(plus(&["email", "margin, classification: restricted"]))
        .await;
    assert_eq!(
        again.status,
        PublishStatus::Proposed,
        "consent was for one time"
    );
}

async fn a_rejection_blocks_until_the_field_is_revised(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.propose(&on_branch(plus(&["email"]), "mail")).await;
    shop.decide("email", Decision::Reject).await;
    assert_refused(shop.release(1).await, "blocked", "Hash it");
    shop.catalog
        .proposals()
        .withdraw(shop.owner(), 1)
        .await
        .unwrap();
    shop.propose(&on_branch(plus(&["email"]), "mail")).await;
    assert_eq!(shop.reviews().await, ["orders.email rejected"]);

    shop.propose(&on_branch(
        plus(&["email, description: A salted hash"]),
        "mail",
    ))
    .await;
    assert_eq!(shop.reviews().await, ["orders.email pending"]);
    shop.revise(2, plus(&["sku"])).await;
    assert_eq!(shop.blockers(2).await, CLEAR);
    assert_eq!(shop.reviews().await, CLEAR);
}

async fn no_emergency_waiver_or_release_time_passes_a_hold(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let details = Details {
        release_at: Some(shop.after(20 * DAY)),
        ..Details::default()
    };
    shop.propose(&with_details(
        Orders::new("2.0.0", &["id", "note", "dob, logicalType: date"]),
        details,
    ))
    .await;
    let emergency = async || {
        shop.catalog
            .releases()
            .release_in_emergency(&admin(), 1, "A leak")
            .await
    };
    assert_refused(emergency().await, "blocked", "Governance must review");
    shop.wait(15 * DAY).await;
    shop.catalog
        .proposals()
        .waive(&admin(), 1, "finance", "They have left")
        .await
        .unwrap();
    shop.wait(5 * DAY).await;
    assert_eq!(shop.blockers(1).await, ["pii_review"]);
    assert_says(
        &shop.last_told("payments").await,
        "was not released on time",
    );
    shop.decide("dob", Decision::Approve).await;
    assert_eq!(emergency().await.unwrap(), "2.0.0");
}

async fn an_emergency_does_not_take_back_a_newer_flag(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.publish(Orders::new("1.1.0", &["id", "total", "note, tags: [pii]"]))
        .await;
    let emergency = shop
        .catalog
        .releases()
        .release_in_emergency(&admin(), 1, "A leak")
        .await;
    assert_refused(emergency, "blocked", "no longer declared");
    let rebased = Orders::new("2.0.0", &["id", "note, tags: [pii]"]);
    assert_eq!(shop.publish(rebased).await.proposal, Some(1));
    assert_eq!(
        shop.blockers(1).await,
        ["awaiting_answer finance", "notice_running"]
    );
}

async fn a_clear_proposal_does_not_carry_another_held_change(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.answer("finance", 1, Answer::Ready).await;
    let more = Orders::new("2.0.0", &["id", "note", "dob, logicalType: date"]);
    assert_eq!(shop.gate(&more).await.outcome, Outcome::NeedsProposal);
    shop.revise(1, &more).await;
    assert_eq!(shop.blockers(1).await, ["pii_review"]);
    shop.decide("dob", Decision::Approve).await;
    let retyped = Orders::new("2.0.0", &["id", "note", "dob, logicalType: timestamp"]);
    assert_eq!(shop.gate(&retyped).await.outcome, Outcome::Blocked);
    assert_eq!(shop.publish(&retyped).await.status, PublishStatus::Proposed);
}

async fn personal_data_cannot_arrive_as_a_rename(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let renamed = "email, customProperties: [{property: renamedFrom, value: id}]";
    shop.publish(Orders::new("", &[renamed, "total", "note"]))
        .await;
    assert_eq!(shop.blockers(1).await, ["pii_review"]);
}

async fn an_undo_makes_no_change_that_governance_has_not_seen(database: TestDatabase) {
    let shop = Shop::starting_with(database, plus(&["email", "phone"])).await;
    shop.decide("email", Decision::Approve).await;
    shop.publish(plus(&["phone"])).await;
    shop.undo().await.unwrap();
    assert_eq!(
        shop.reviews().await,
        ["orders.email approved", "orders.phone pending"]
    );
    shop.publish(plus(&["email"])).await;
    assert_refused(shop.undo().await, "conflict", "`orders.phone` is added");
    shop.publish(plus(&["email, classification: restricted"]))
        .await;
    assert_refused(shop.undo().await, "conflict", "classification");
}

async fn a_migrated_database_is_held_like_a_document(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let passes = async |column| {
        let found = FoundSchema {
            schema: None,
            parts: None,
            origin: SchemaOrigin::Database,
            document: plus(&[column]).to_string(),
            incomplete: Vec::new(),
        };
        shop.catalog
            .publishing()
            .gate_against(shop.owner(), "orders", &found)
            .await
            .unwrap()
            .passed()
    };
    assert!(passes("sku").await);
    assert!(!passes("EMAIL").await);
    shop.publish(plus(&["email"])).await;
    assert!(!passes("EMAIL").await);
    shop.decide("email", Decision::Approve).await;
    assert!(passes("EMAIL").await);
    assert!(!passes("phone").await);
}

async fn waiting_reviews_are_reminded_and_decisions_renewed_yearly(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.publish(plus(&["email"])).await;
    for (days, times) in [(6, 1), (1, 2), (6, 3), (1, 4), (9, 4)] {
        shop.wait(days * DAY).await;
        assert_eq!(
            shop.times_told("privacy", NoticeKind::PiiReviewNeeded)
                .await,
            times
        );
    }
    assert_eq!(shop.told("admins").await, [NoticeKind::PiiReviewNeeded]);
    shop.decide("email", Decision::Approve).await;
    shop.release(1).await.unwrap();
    shop.wait(364 * DAY).await;
    assert_eq!(shop.reviews().await, ["orders.email approved"]);
    shop.wait(DAY).await;
    assert_eq!(shop.reviews().await, ["orders.email pending"]);
    assert_says(&shop.last_told("privacy").await, "yearly review");
    assert_says(&shop.events("pii.decided").await[0].summary, "renewal");
}
