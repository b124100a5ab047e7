//! Teams that do not answer: reminders, `onSilence`, waivers and expiry.

use api::{Answer, ProposalState};
use catalog::outbox::NoticeKind;
use testing::{DAY, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    silence_blocks_by_default_whatever_the_proposal_itself_says,
    proceed_passes_silence_after_the_notice_and_records_no_answer,
    proceed_passes_a_team_only_once_it_has_had_the_question_for_half_the_notice,
    proposing_the_same_change_again_is_no_way_round_an_objection,
    a_silent_team_is_reminded_at_half_a_day_before_the_end_and_at_the_end,
    the_admins_hear_nothing_of_a_notice_that_everyone_answered,
    reminders_that_fell_due_during_downtime_go_out_as_one,
    a_team_that_is_asked_after_the_notice_is_reminded_once,
    a_notice_of_seconds_works_like_one_of_weeks,
    only_an_admin_waives_and_only_after_the_notice_with_a_reason,
    a_waiver_passes_one_teams_silence_or_objection_and_stays_on_record,
    a_waiver_covers_neither_a_later_objection_nor_other_changes,
    a_proposal_expires_after_thirty_idle_days_and_its_answers_with_it,
    an_answer_or_a_comment_puts_off_the_expiry,
);

async fn proceeding(database: TestDatabase) -> Shop {
    let shop = Shop::starting_with(database, first().with("onSilence", "proceed")).await;
    shop.propose(&on_branch(
        without_total().with("onSilence", "proceed"),
        "drop-total",
    ))
    .await;
    shop
}

async fn waive(shop: &Shop, team: &str) -> catalog::Result<()> {
    shop.catalog
        .proposals()
        .waive(&admin(), 1, team, "The team was dissolved")
        .await
}

async fn silence_blocks_by_default_whatever_the_proposal_itself_says(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.publish(without_total().with("onSilence", "proceed"))
        .await;
    shop.wait(20 * DAY).await;
    assert_eq!(
        shop.blockers(1).await,
        ["awaiting_answer finance", "awaiting_answer fraud"]
    );
}

async fn proceed_passes_silence_after_the_notice_and_records_no_answer(database: TestDatabase) {
    let shop = proceeding(database).await;
    shop.wait(14 * DAY - INSTANT).await;
    assert_eq!(
        shop.blockers(1).await,
        ["awaiting_answer finance", "notice_running"]
    );
    shop.wait(INSTANT).await;
    shop.release(1).await.unwrap();
    let finance = shop.consumer(1, "finance").await;
    assert_eq!((finance.answer, finance.passed_over), (None, true));
    assert_says(
        &shop.events("proposal.released").await[0].summary,
        "no answer from finance",
    );
}

async fn proceed_passes_a_team_only_once_it_has_had_the_question_for_half_the_notice(
    database: TestDatabase,
) {
    let shop = proceeding(database).await;
    shop.wait(13 * DAY).await;
    shop.subscribe("marketing", &[]).await;
    shop.wait(7 * DAY - INSTANT).await;
    assert_eq!(shop.blockers(1).await, ["awaiting_answer marketing"]);
    assert_eq!(
        shop.proposal(1).await.blockers[0].until,
        Some(shop.after(INSTANT))
    );
    shop.wait(INSTANT).await;
    assert_eq!(shop.blockers(1).await, CLEAR);
}

async fn proposing_the_same_change_again_is_no_way_round_an_objection(database: TestDatabase) {
    let shop = proceeding(database).await;
    shop.answer("finance", 1, Answer::Object).await;
    shop.propose(&on_branch(
        without_total().with("onSilence", "proceed"),
        "again",
    ))
    .await;
    shop.wait(14 * DAY).await;
    assert_refused(shop.release(2).await, "blocked", "objected in proposal 1");
    shop.answer("finance", 2, Answer::Ack).await;
    shop.release(2).await.unwrap();
}

async fn a_silent_team_is_reminded_at_half_a_day_before_the_end_and_at_the_end(
    database: TestDatabase,
) {
    let shop = Shop::open(database).await;
    shop.publish(only_id()).await;
    shop.answer("fraud", 1, Answer::Ack).await;
    for (before, period) in [7 * DAY, 6 * DAY, DAY].into_iter().enumerate() {
        shop.wait(period - INSTANT).await;
        assert_eq!(
            shop.times_told("finance", NoticeKind::Reminder).await,
            before
        );
        assert_eq!(shop.told("admins").await, []);
        shop.wait(INSTANT).await;
        assert_eq!(
            shop.times_told("finance", NoticeKind::Reminder).await,
            before + 1
        );
    }
    for team in ["payments", "admins"] {
        assert_says(
            &shop.last_told(team).await,
            "has ended, with no answer from finance",
        );
    }
    shop.wait(20 * DAY).await;
    assert_eq!(shop.times_told("finance", NoticeKind::Reminder).await, 3);
    assert_eq!(shop.times_told("fraud", NoticeKind::Reminder).await, 0);
    assert_eq!(shop.told("admins").await, [NoticeKind::NoticeEnded]);
}

async fn the_admins_hear_nothing_of_a_notice_that_everyone_answered(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.answer("finance", 1, Answer::Ack).await;
    shop.wait(14 * DAY).await;
    assert_says(&shop.last_told("payments").await, "It may be released.");
    assert_eq!(shop.told("admins").await, []);
}

async fn reminders_that_fell_due_during_downtime_go_out_as_one(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.wait(15 * DAY).await;
    assert_eq!(
        shop.told("finance").await,
        [NoticeKind::AnswerNeeded, NoticeKind::Reminder]
    );
}

async fn a_team_that_is_asked_after_the_notice_is_reminded_once(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.wait(15 * DAY).await;
    shop.subscribe("marketing", &[]).await;
    shop.wait(7 * DAY - INSTANT).await;
    assert_eq!(shop.told("marketing").await, [NoticeKind::AnswerNeeded]);
    shop.wait(INSTANT).await;
    assert_eq!(
        shop.told("marketing").await,
        [NoticeKind::AnswerNeeded, NoticeKind::Reminder]
    );
}

async fn a_notice_of_seconds_works_like_one_of_weeks(database: TestDatabase) {
    let shop = Shop::starting_with(database, first().with("noticePeriod", "PT3S")).await;
    shop.publish(without_total().with("noticePeriod", "PT3S"))
        .await;
    shop.wait(1500 * INSTANT).await;
    assert_eq!(
        shop.told("finance").await,
        [NoticeKind::AnswerNeeded, NoticeKind::Reminder]
    );
    shop.answer("finance", 1, Answer::Ack).await;
    assert_eq!(shop.blockers(1).await, ["notice_running"]);
    shop.wait(1500 * INSTANT).await;
    assert_eq!(shop.blockers(1).await, CLEAR);
}

async fn only_an_admin_waives_and_only_after_the_notice_with_a_reason(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.wait(14 * DAY - INSTANT).await;
    assert_refused(
        waive(&shop, "finance").await,
        "conflict",
        "until the notice ends",
    );
    shop.wait(INSTANT).await;
    assert_refused(
        shop.catalog
            .proposals()
            .waive(shop.owner(), 1, "finance", "Please")
            .await,
        "forbidden",
        "admin",
    );
    assert_refused(
        shop.catalog
            .proposals()
            .waive(&admin(), 1, "finance", " ")
            .await,
        "invalid reason",
        "required",
    );
    assert_refused(waive(&shop, "fraud").await, "invalid team", "`fraud`");
    shop.answer("finance", 1, Answer::Ack).await;
    assert_refused(
        waive(&shop, "finance").await,
        "conflict",
        "nothing to waive",
    );
}

async fn a_waiver_passes_one_teams_silence_or_objection_and_stays_on_record(
    database: TestDatabase,
) {
    let shop = Shop::open(database).await;
    shop.publish(only_id()).await;
    shop.answer("fraud", 1, Answer::Object).await;
    shop.wait(14 * DAY).await;
    waive(&shop, "finance").await.unwrap();
    assert_says(&shop.last_told("finance").await, "The team was dissolved");
    assert_eq!(shop.blockers(1).await, ["objection fraud"]);
    waive(&shop, "fraud").await.unwrap();
    shop.release(1).await.unwrap();

    let finance = shop.consumer(1, "finance").await;
    assert_eq!(
        (finance.answer, finance.waiver.as_deref()),
        (None, Some("The team was dissolved"))
    );
    assert_says(
        &shop.events("proposal.released").await[0].summary,
        "no answer from finance, with an objection from fraud",
    );
}

async fn a_waiver_covers_neither_a_later_objection_nor_other_changes(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.wait(14 * DAY).await;
    waive(&shop, "finance").await.unwrap();
    shop.answer("finance", 1, Answer::Object).await;
    assert_eq!(shop.blockers(1).await, ["objection finance"]);
    waive(&shop, "finance").await.unwrap();
    shop.revise(1, without_total().with("noticePeriod", "1 day"))
        .await;
    assert_eq!(shop.consumer(1, "finance").await.waiver, None);
}

async fn a_proposal_expires_after_thirty_idle_days_and_its_answers_with_it(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.answer("finance", 1, Answer::Ack).await;
    shop.wait(44 * DAY - INSTANT).await;
    assert!(shop.gate(without_total()).await.passed);

    // It does not wait for its timer.
    shop.clock.advance(INSTANT);
    assert_eq!(
        shop.proposal(1).await.proposal.state,
        ProposalState::Expired
    );
    assert_refused(shop.release(1).await, "conflict", "expired");
    assert_eq!(shop.publish(without_total()).await.proposal, Some(2));
    assert_eq!(
        shop.blockers(2).await,
        ["awaiting_answer finance", "notice_running"]
    );
    shop.wait(INSTANT).await;
    assert_eq!(shop.times_told("payments", NoticeKind::Expired).await, 1);
}

async fn an_answer_or_a_comment_puts_off_the_expiry(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.wait(40 * DAY).await;
    shop.answer("finance", 1, Answer::Ack).await;
    shop.wait(29 * DAY).await;
    shop.catalog
        .proposals()
        .comment(shop.owner(), 1, "Next month")
        .await
        .unwrap();
    shop.wait(30 * DAY - INSTANT).await;
    assert_eq!(shop.proposal(1).await.proposal.state, ProposalState::Open);
    shop.wait(INSTANT).await;
    assert_eq!(shop.times_told("finance", NoticeKind::Expired).await, 1);
}
