//! What each answer does to the release, and who may give it.

use api::{Answer, NewAnswer};
use catalog::Actor;
use catalog::outbox::NoticeKind;
use catalog::subscriptions::SubscriptionKey;
use testing::{DAY, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    an_ack_waits_for_the_last_instant_of_the_notice,
    it_ships_at_once_only_when_every_affected_team_is_ready,
    an_objection_needs_a_comment_and_blocks_whatever_the_clock_says,
    a_team_may_change_its_answer_until_the_release,
    only_the_team_that_is_asked_answers,
    a_team_gives_one_answer_for_all_its_subscriptions,
    a_late_subscriber_is_asked_and_the_clock_does_not_restart,
    a_team_that_unsubscribes_no_longer_counts,
    an_answer_does_not_cover_a_field_that_the_team_starts_to_read,
    a_closed_proposal_keeps_its_answers_whatever_happens_later,
);

async fn an_ack_waits_for_the_last_instant_of_the_notice(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    assert_eq!(
        shop.proposal(1).await.proposal.notice_ends_at,
        shop.after(14 * DAY)
    );
    assert_eq!(
        shop.blockers(1).await,
        ["awaiting_answer finance", "notice_running"]
    );
    shop.answer("finance", 1, Answer::Ack).await;
    assert_says(&shop.last_told("payments").await, "finance acknowledged");
    shop.wait(14 * DAY - INSTANT).await;
    assert_refused(
        shop.release(1).await,
        "blocked",
        "The notice runs until 15 March 2027",
    );
    shop.wait(INSTANT).await;
    assert_eq!(shop.version().await, "1.0.0");
    assert_eq!(shop.release(1).await.unwrap(), "2.0.0");
    assert_eq!(shop.times_told("fraud", NoticeKind::Released).await, 1);
}

async fn it_ships_at_once_only_when_every_affected_team_is_ready(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.publish(only_id()).await;
    shop.answer("finance", 1, Answer::Ready).await;
    shop.answer("fraud", 1, Answer::Ack).await;
    assert_eq!(shop.blockers(1).await, ["notice_running"]);
    shop.answer("fraud", 1, Answer::Ready).await;
    assert_eq!(shop.release(1).await.unwrap(), "2.0.0");
}

async fn an_objection_needs_a_comment_and_blocks_whatever_the_clock_says(database: TestDatabase) {
    let shop = Shop::starting_with(database, first().with("onSilence", "proceed")).await;
    shop.publish(without_total().with("onSilence", "proceed"))
        .await;
    let finance = shop.team("finance");
    assert_refused(
        shop.catalog
            .proposals()
            .answer(finance, 1, &Answer::Object.into())
            .await,
        "invalid comment",
        "hurt",
    );
    let objection = NewAnswer {
        needs_until: Some("2027-03-20".parse().unwrap()),
        ..saying(Answer::Object)
    };
    shop.catalog
        .proposals()
        .answer(finance, 1, &objection)
        .await
        .unwrap();
    assert_says(&shop.last_told("payments").await, "until 20 March 2027");
    shop.wait(40 * DAY).await;
    assert_eq!(shop.blockers(1).await, ["objection finance"]);
}

async fn a_team_may_change_its_answer_until_the_release(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.wait(14 * DAY).await;
    shop.answer("finance", 1, Answer::Ready).await;
    shop.answer("finance", 1, Answer::Object).await;
    assert_refused(shop.release(1).await, "blocked", "finance objects");
    shop.answer("finance", 1, Answer::Ack).await;
    shop.release(1).await.unwrap();
    let late = shop
        .catalog
        .proposals()
        .answer(shop.team("finance"), 1, &saying(Answer::Object))
        .await;
    assert_refused(late, "conflict", "too late");
}

async fn only_the_team_that_is_asked_answers(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    let for_finance = NewAnswer {
        team: Some("finance".to_owned()),
        ..Answer::Ready.into()
    };
    let read_only = Actor {
        read_only: true,
        ..shop.team("finance").clone()
    };
    for actor in [shop.owner(), &admin(), shop.team("fraud"), &read_only] {
        for answer in [&for_finance, &Answer::Ready.into()] {
            assert_refused(
                shop.catalog.proposals().answer(actor, 1, answer).await,
                "forbidden",
                "",
            );
        }
    }
    assert_eq!(shop.consumer(1, "finance").await.answer, None);
}

async fn a_team_gives_one_answer_for_all_its_subscriptions(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let forecast = SubscriptionKey {
        name: "forecast",
        ..REPORT
    };
    shop.catalog
        .subscribing()
        .subscribe(shop.team("finance"), forecast, &reading(&[]))
        .await
        .unwrap();
    shop.publish(without_total()).await;
    assert_eq!(shop.told("finance").await, [NoticeKind::AnswerNeeded]);
    shop.answer("finance", 1, Answer::Ready).await;
    assert_eq!(shop.blockers(1).await, CLEAR);
}

async fn a_late_subscriber_is_asked_and_the_clock_does_not_restart(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    let ends_at = shop.after(14 * DAY);
    shop.answer("finance", 1, Answer::Ready).await;
    shop.wait(10 * DAY).await;
    shop.subscribe("marketing", &[]).await;
    assert_eq!(shop.told("marketing").await, [NoticeKind::AnswerNeeded]);
    assert_eq!(
        shop.blockers(1).await,
        ["awaiting_answer marketing", "notice_running"]
    );
    assert_eq!(shop.proposal(1).await.proposal.notice_ends_at, ends_at);
    assert_eq!(
        shop.catalog
            .proposals()
            .open_questions(shop.team("marketing"))
            .await
            .unwrap()[0]
            .proposal,
        1
    );
}

async fn a_team_that_unsubscribes_no_longer_counts(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.answer("finance", 1, Answer::Object).await;
    shop.catalog
        .subscribing()
        .unsubscribe(shop.team("finance"), REPORT)
        .await
        .unwrap();
    assert_eq!(shop.release(1).await.unwrap(), "2.0.0");
}

async fn an_answer_does_not_cover_a_field_that_the_team_starts_to_read(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.publish(only_id()).await;
    shop.answer("finance", 1, Answer::Ready).await;
    shop.subscribe("finance", &["total", "id"]).await;
    assert_eq!(
        shop.consumer(1, "finance").await.answer,
        Some(Answer::Ready)
    );
    shop.subscribe("finance", &["total", "note"]).await;
    assert_eq!(shop.consumer(1, "finance").await.answer, None);
}

async fn a_closed_proposal_keeps_its_answers_whatever_happens_later(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.ship(without_total()).await;
    shop.catalog
        .subscribing()
        .unsubscribe(shop.team("finance"), REPORT)
        .await
        .unwrap();
    shop.subscribe("marketing", &[]).await;
    assert_eq!(shop.asked(1).await, ["finance"]);
    assert_eq!(
        shop.consumer(1, "finance").await.answer,
        Some(Answer::Ready)
    );
}
