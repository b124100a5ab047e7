//! What a revision does to the answers and the clock.

use api::{Answer, NewAnswer, Outcome};
use catalog::outbox::NoticeKind;
use catalog::proposals::Details;
use testing::{DAY, Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    cutting_the_notice_is_judged_by_the_old_period,
    another_break_for_the_team_voids_its_answer_and_restarts_the_clock,
    a_fixed_description_keeps_the_answer_and_the_clock,
    fewer_breaks_keep_the_clock_and_void_only_the_answers_that_they_concern,
    a_break_that_is_taken_out_and_put_back_needs_a_new_notice,
    an_answer_is_bound_to_the_values_of_a_change,
    a_form_that_was_opened_before_a_revision_signs_nothing,
    a_proposal_holds_its_document_base_reason_and_notes_through_a_revision,
    a_revision_must_be_of_the_same_contract_and_of_an_open_proposal,
    a_revision_back_to_the_current_text_is_refused,
);

async fn ends_at(shop: &Shop) -> jiff::Timestamp {
    shop.proposal(1).await.proposal.notice_ends_at
}

async fn cutting_the_notice_is_judged_by_the_old_period(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.publish(without_total().with("noticePeriod", "1 day"))
        .await;
    assert_eq!(ends_at(&shop).await, shop.after(14 * DAY));
    assert_eq!(shop.asked(1).await, ["finance", "fraud"]);
}

async fn another_break_for_the_team_voids_its_answer_and_restarts_the_clock(
    database: TestDatabase,
) {
    let shop = Shop::open(database).await;
    shop.subscribe("marketing", &["total", "note"]).await;
    shop.publish(without_total()).await;
    shop.answer("finance", 1, Answer::Ack).await;
    shop.answer("marketing", 1, Answer::Ack).await;
    shop.wait(10 * DAY).await;
    shop.revise(1, only_id()).await;

    assert_eq!(
        shop.blockers(1).await,
        [
            "awaiting_answer fraud",
            "awaiting_answer marketing",
            "notice_running"
        ]
    );
    assert_eq!(ends_at(&shop).await, shop.after(14 * DAY));
    assert_says(
        &shop.last_told("marketing").await,
        "your earlier answer no longer counts",
    );
    assert_says(
        &shop.last_told("finance").await,
        "The notice ends on 25 March 2027",
    );
    shop.wait(7 * DAY - INSTANT).await;
    assert_eq!(shop.times_told("marketing", NoticeKind::Reminder).await, 0);
    shop.wait(INSTANT).await;
    assert_eq!(shop.times_told("marketing", NoticeKind::Reminder).await, 1);
}

async fn a_fixed_description_keeps_the_answer_and_the_clock(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.answer("finance", 1, Answer::Ack).await;
    shop.wait(10 * DAY).await;
    shop.revise(
        1,
        Orders::new("2.0.0", &["id, description: The order", "note"]),
    )
    .await;
    assert_eq!(shop.proposal(1).await.proposal.revision, 2);
    assert_eq!(shop.blockers(1).await, ["notice_running"]);
    assert_eq!(ends_at(&shop).await, shop.after(4 * DAY));
    assert_eq!(shop.told("finance").await, [NoticeKind::AnswerNeeded]);
}

async fn fewer_breaks_keep_the_clock_and_void_only_the_answers_that_they_concern(
    database: TestDatabase,
) {
    let shop = Shop::open(database).await;
    shop.subscribe("marketing", &[]).await;
    shop.publish(only_id()).await;
    for team in ["finance", "fraud", "marketing"] {
        shop.answer(team, 1, Answer::Ack).await;
    }
    shop.wait(10 * DAY).await;
    shop.revise(1, without_total()).await;
    assert_eq!(
        shop.blockers(1).await,
        ["awaiting_answer marketing", "notice_running"]
    );
    assert_eq!(ends_at(&shop).await, shop.after(4 * DAY));
}

async fn a_break_that_is_taken_out_and_put_back_needs_a_new_notice(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.answer("finance", 1, Answer::Ack).await;
    shop.revise(1, Orders::new("2.0.0", &FIELDS)).await;
    shop.wait(14 * DAY).await;
    shop.revise(1, without_total()).await;
    assert_eq!(
        shop.blockers(1).await,
        ["awaiting_answer finance", "notice_running"]
    );
}

async fn an_answer_is_bound_to_the_values_of_a_change(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let retyped = |kind: &str| {
        Orders::new(
            "2.0.0",
            &["id", &format!("total, logicalType: {kind}"), "note"],
        )
    };
    shop.publish(retyped("integer")).await;
    shop.answer("finance", 1, Answer::Ready).await;
    assert_eq!(
        shop.gate(retyped("boolean")).await.outcome,
        Outcome::NeedsProposal
    );
    shop.revise(1, retyped("boolean")).await;
    assert_eq!(shop.consumer(1, "finance").await.answer, None);
}

async fn a_form_that_was_opened_before_a_revision_signs_nothing(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    let form = async || NewAnswer {
        fingerprint: Some(shop.consumer(1, "finance").await.fingerprint),
        ..Answer::Ack.into()
    };
    let stale = form().await;
    shop.revise(1, without_total().status("retired")).await;
    assert_refused(
        shop.catalog
            .proposals()
            .answer(shop.team("finance"), 1, &stale)
            .await,
        "conflict",
        "Read it again",
    );
    assert_eq!(shop.consumer(1, "finance").await.answer, None);
    shop.catalog
        .proposals()
        .answer(shop.team("finance"), 1, &form().await)
        .await
        .unwrap();
}

async fn a_proposal_holds_its_document_base_reason_and_notes_through_a_revision(
    database: TestDatabase,
) {
    let shop = Shop::open(database).await;
    let details = Details {
        reason: Some("It is wrong for refunds".to_owned()),
        notes: Some("Use **net**".to_owned()),
        ..Details::default()
    };
    shop.send(&with_details(without_total(), details.clone()))
        .await
        .unwrap();
    assert_says(&shop.last_told("finance").await, "It is wrong for refunds");
    shop.revise(1, only_id()).await;
    let proposal = shop.proposal(1).await.proposal;
    assert_eq!(
        (proposal.reason, proposal.notes),
        (details.reason, details.notes)
    );
    assert_eq!(proposal.base_version, "1.0.0");
    let sources = shop.catalog.proposals().sources(&admin(), 1).await.unwrap();
    assert_eq!(
        sources,
        (
            first().to_string().into_bytes(),
            only_id().to_string().into_bytes()
        )
    );
}

async fn a_revision_must_be_of_the_same_contract_and_of_an_open_proposal(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    let revise = async |text: String| {
        shop.catalog
            .publishing()
            .revise(shop.owner(), 1, &document(text))
            .await
    };
    assert_refused(
        revise(with_id(only_id(), "refunds")).await,
        "invalid document",
        "`refunds`",
    );
    shop.catalog
        .proposals()
        .withdraw(shop.owner(), 1)
        .await
        .unwrap();
    assert_refused(revise(only_id().to_string()).await, "conflict", "withdrawn");
}

async fn a_revision_back_to_the_current_text_is_refused(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    let request = document(first());
    let outcome = shop
        .catalog
        .publishing()
        .revise(shop.owner(), 1, &request)
        .await;
    assert_refused(outcome, "invalid document", "Withdraw it instead");
    assert_eq!(shop.asked(1).await, ["finance"]);
}
