//! The gate and the publish share one verdict, and a pull request's way through both.

use api::{Answer, BlockerReason, Outcome, ProposalState, PublishStatus};
use catalog::outbox::NoticeKind;
use catalog::subscriptions::SubscriptionKey;
use testing::{DAY, Orders, TestDatabase};

use crate::raw;
use crate::support::*;

testing::on_both_databases!(
    the_gate_names_each_outcome_and_writes_nothing,
    a_clear_proposal_is_released_by_a_document_with_other_words,
    a_document_with_more_or_fewer_breaks_does_not_match,
    an_objection_or_a_subscription_after_a_green_gate_stops_the_publish,
    a_withdrawn_proposal_takes_its_answers_with_it,
    propose_never_publishes,
    a_push_revises_the_proposal_of_its_branch_or_withdraws_it,
    an_objection_on_one_branch_stops_the_publish_of_the_same_change_from_another,
    closing_a_pull_request_leaves_the_same_branch_name_elsewhere_alone,
);

async fn branch_proposal(shop: &Shop, text: impl ToString, branch: &str) -> (Option<i64>, bool) {
    let proposed = shop.propose(&on_branch(text, branch)).await;
    (proposed.proposal, proposed.created)
}

async fn the_gate_names_each_outcome_and_writes_nothing(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    let before = raw::dump(&shop.database).await;
    for (text, outcome, passed) in [
        (with_id(first(), "refunds"), Outcome::New, true),
        (first().to_string(), Outcome::Unchanged, true),
        (
            Orders::new("2.0.0", &["total", "note"]).to_string(),
            Outcome::Publishable,
            true,
        ),
        (without_total().to_string(), Outcome::Blocked, false),
        (only_id().to_string(), Outcome::NeedsProposal, false),
    ] {
        let verdict = shop.gate(text).await;
        assert_eq!((verdict.outcome, verdict.passed), (outcome, passed));
    }
    assert_eq!(raw::dump(&shop.database).await, before);
}

async fn a_clear_proposal_is_released_by_a_document_with_other_words(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.answer("finance", 1, Answer::Ready).await;
    let merged = format!(
        "# reviewed\n{}",
        Orders::new("2.0.0", &["id, description: The order", "note", "tax"])
    );
    assert_eq!(shop.gate(&merged).await.outcome, Outcome::Releasable);
    let published = shop.publish(&merged).await;
    assert_eq!(
        (published.status, published.proposal),
        (PublishStatus::Published, Some(1))
    );
    assert_eq!(
        shop.proposal(1).await.proposal.state,
        ProposalState::Released
    );
    assert_eq!(shop.source().await, merged.as_bytes());
}

async fn a_document_with_more_or_fewer_breaks_does_not_match(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.publish(only_id()).await;
    for team in ["finance", "fraud"] {
        shop.answer(team, 1, Answer::Ready).await;
    }
    for (text, number) in [
        (without_total(), 2),
        (only_id().with("onSilence", "proceed"), 3),
    ] {
        assert_eq!(shop.gate(&text).await.outcome, Outcome::NeedsProposal);
        let held = shop.publish(&text).await;
        assert_eq!(
            (held.status, held.proposal),
            (PublishStatus::Proposed, Some(number))
        );
    }
}

async fn an_objection_or_a_subscription_after_a_green_gate_stops_the_publish(
    database: TestDatabase,
) {
    let shop = Shop::proposing(database).await;
    shop.answer("finance", 1, Answer::Ready).await;
    assert!(shop.gate(without_total()).await.passed);
    shop.answer("finance", 1, Answer::Object).await;
    let held = shop.publish(without_total()).await;
    assert_eq!(
        (held.status, held.blockers[0].reason.clone()),
        (PublishStatus::Proposed, BlockerReason::Objection.into())
    );

    shop.answer("finance", 1, Answer::Ready).await;
    assert!(shop.gate(without_total()).await.passed);
    shop.subscribe("marketing", &[]).await;
    assert_eq!(
        shop.publish(without_total()).await.status,
        PublishStatus::Proposed
    );
    assert_eq!(shop.version().await, "1.0.0");
}

async fn a_withdrawn_proposal_takes_its_answers_with_it(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.answer("finance", 1, Answer::Ready).await;
    shop.catalog
        .proposals()
        .withdraw(shop.owner(), 1)
        .await
        .unwrap();
    assert_eq!(
        shop.gate(without_total()).await.outcome,
        Outcome::NeedsProposal
    );
    assert_refused(shop.release(1).await, "conflict", "withdrawn");
    shop.wait(50 * DAY).await;
    assert_eq!(
        shop.told("finance").await,
        [NoticeKind::AnswerNeeded, NoticeKind::Withdrawn]
    );
}

async fn propose_never_publishes(database: TestDatabase) {
    let shop = Shop::open(database).await;
    assert_eq!(
        branch_proposal(&shop, with_id(first(), "refunds"), "new").await,
        (None, false)
    );
    assert_eq!(
        branch_proposal(&shop, Orders::new("1.0.1", &FIELDS), "safe").await,
        (None, false)
    );
    assert_eq!(
        branch_proposal(&shop, without_total(), "drop").await,
        (Some(1), true)
    );
    shop.answer("finance", 1, Answer::Ready).await;
    assert_eq!(
        branch_proposal(&shop, without_total(), "drop").await,
        (Some(1), false)
    );
    assert_eq!(shop.states().await, ["1.0.0 current"]);
    assert_refused(
        shop.catalog.contracts().get(&admin(), "refunds").await,
        "not found",
        "`refunds`",
    );
}

async fn a_push_revises_the_proposal_of_its_branch_or_withdraws_it(database: TestDatabase) {
    let shop = Shop::open(database).await;
    branch_proposal(&shop, without_total(), "drop").await;
    assert_eq!(
        branch_proposal(&shop, only_id(), "drop").await,
        (Some(1), false)
    );
    assert_eq!(shop.asked(1).await, ["finance", "fraud"]);
    assert_eq!(
        branch_proposal(&shop, only_id(), "other").await,
        (Some(2), true)
    );
    assert_eq!(branch_proposal(&shop, first(), "drop").await, (None, false));
    assert_eq!(
        shop.proposal(1).await.proposal.state,
        ProposalState::Withdrawn
    );
    assert_eq!(shop.proposal(2).await.proposal.state, ProposalState::Open);
}

async fn an_objection_on_one_branch_stops_the_publish_of_the_same_change_from_another(
    database: TestDatabase,
) {
    let shop = Shop::open(database).await;
    branch_proposal(&shop, without_total(), "one").await;
    branch_proposal(&shop, without_total(), "two").await;
    shop.answer("finance", 1, Answer::Ready).await;
    shop.answer("finance", 2, Answer::Object).await;
    let held = shop.publish(without_total()).await;
    assert_eq!(
        (held.status, held.proposal),
        (PublishStatus::Proposed, Some(2))
    );
}

async fn closing_a_pull_request_leaves_the_same_branch_name_elsewhere_alone(
    database: TestDatabase,
) {
    let shop = Shop::empty(database).await;
    let (catalog, platform) = (&shop.catalog, shop.team("platform"));
    for (id, team) in [
        ("orders", "payments"),
        ("refunds", "payments"),
        ("alerts", "fraud"),
        ("ads", "marketing"),
    ] {
        let (owner, key) = (
            shop.team(team),
            SubscriptionKey {
                contract: id,
                ..REPORT
            },
        );
        catalog
            .publishing()
            .publish(owner, &document(with_id(first(), id)))
            .await
            .unwrap();
        catalog
            .subscribing()
            .subscribe(shop.team("finance"), key, &reading(&[]))
            .await
            .unwrap();
        catalog
            .publishing()
            .propose(owner, &on_branch(with_id(only_id(), id), "fix"))
            .await
            .unwrap();
    }
    let ids = ["refunds".to_owned()];
    assert!(
        catalog
            .proposals()
            .withdraw_ref_in(platform, "fix", None, &[])
            .await
            .unwrap()
            .is_empty()
    );
    assert!(
        catalog
            .proposals()
            .withdraw_ref_in(shop.team("fraud"), "fix", None, &ids)
            .await
            .unwrap()
            .is_empty()
    );
    assert_eq!(
        catalog
            .proposals()
            .withdraw_ref_in(platform, "fix", None, &ids)
            .await
            .unwrap(),
        [2]
    );
    assert_eq!(
        catalog
            .proposals()
            .withdraw_ref(platform, "fix", Some("fraud"))
            .await
            .unwrap(),
        [3]
    );
    assert_eq!(
        catalog
            .proposals()
            .withdraw_ref(shop.owner(), "fix", None)
            .await
            .unwrap(),
        [1]
    );
    assert_eq!(shop.proposal(4).await.proposal.state, ProposalState::Open);
}
