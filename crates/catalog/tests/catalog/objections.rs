//! An objection stands wherever a change that it covered is proposed.

use api::Answer;
use catalog::outbox::NoticeKind;
use catalog::proposals::ProposalFilter;
use testing::{DAY, Orders, TestDatabase};

use crate::raw;
use crate::support::*;

testing::on_both_databases!(
    it_outlives_a_revision_that_keeps_one_of_its_changes,
    it_comes_back_with_its_change_and_leaves_other_changes_alone,
    it_outlives_a_withdrawal_and_an_expiry,
    it_reaches_a_twin_that_was_open_already_and_leaves_it_again,
    another_way_to_take_the_field_is_the_same_change,
    any_other_break_of_the_field_is_held_and_so_is_a_draft,
    agreeing_to_another_break_of_the_field_is_a_separate_word,
    a_waiver_passes_it_in_one_proposal_only,
    it_takes_back_an_earlier_agreement_in_a_twin,
    an_undo_does_not_pass_it,
    one_from_before_the_upgrade_stands_too,
);

fn with(version: &str, fields: &[&str]) -> Orders {
    Orders::new(version, fields).with("onSilence", "proceed")
}

/// Finance reads `a`, `b` and `c`, and objects to proposal 1, which drops the first two.
async fn objecting(database: TestDatabase) -> Shop {
    let shop = Shop::empty(database).await;
    shop.publish(with("1.0.0", &["id", "a", "b", "c"])).await;
    shop.subscribe("finance", &["a", "b", "c"]).await;
    shop.publish(with("2.0.0", &["id", "c"])).await;
    shop.answer("finance", 1, Answer::Object).await;
    shop
}

async fn it_outlives_a_revision_that_keeps_one_of_its_changes(database: TestDatabase) {
    let shop = objecting(database).await;
    shop.revise(1, with("2.0.0", &["id", "b", "c"])).await;
    assert_says(
        &shop.last_told("finance").await,
        "objection in proposal 1 stands",
    );
    shop.wait(14 * DAY).await;
    assert_eq!(shop.blockers(1).await, ["objection finance"]);
    assert!(!shop.gate(with("2.0.0", &["id", "b", "c"])).await.passed);
    assert_eq!(shop.times_told("finance", NoticeKind::Reminder).await, 0);
    let filter = ProposalFilter::default();
    let listed = shop
        .catalog
        .proposals()
        .list(&admin(), &filter, &everything())
        .await;
    assert_eq!(listed.unwrap().items[0].objections, 1);

    shop.answer("finance", 1, Answer::Ack).await;
    assert_eq!(shop.blockers(1).await, CLEAR);
    // Agreeing to `a` has said nothing about `b`.
    shop.revise(1, with("2.0.0", &["id", "a", "c"])).await;
    shop.wait(14 * DAY).await;
    assert_eq!(shop.blockers(1).await, ["objection finance"]);
}

async fn it_comes_back_with_its_change_and_leaves_other_changes_alone(database: TestDatabase) {
    let shop = objecting(database).await;
    shop.revise(1, with("2.0.0", &["id", "a", "b"])).await;
    assert_eq!(shop.consumer(1, "finance").await.answer, None);
    shop.revise(1, with("2.0.0", &["id", "b"])).await;
    shop.wait(14 * DAY).await;
    assert_eq!(shop.blockers(1).await, ["objection finance"]);
}

async fn an_undo_does_not_pass_it(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(with("1.0.0", &["id"])).await;
    shop.publish(with("1.1.0", &["id", "b"])).await;
    shop.subscribe("finance", &["b"]).await;
    shop.publish(with("2.0.0", &["id"])).await;
    shop.answer("finance", 1, Answer::Object).await;
    assert_refused(shop.undo().await, "conflict", "objection from finance");
    shop.answer("finance", 1, Answer::Ack).await;
    assert_eq!(shop.undo().await.unwrap(), "1.0.0");
}

async fn it_outlives_a_withdrawal_and_an_expiry(database: TestDatabase) {
    let shop = objecting(database).await;
    shop.catalog
        .proposals()
        .withdraw(shop.owner(), 1)
        .await
        .unwrap();
    for number in [2, 3] {
        let again = shop.publish(with("2.0.0", &["id", "b", "c"])).await;
        assert_eq!(again.proposal, Some(number));
        shop.wait(14 * DAY).await;
        assert_refused(
            shop.release(number).await,
            "blocked",
            "objected in proposal 1",
        );
        shop.wait(30 * DAY).await;
    }
}

async fn it_reaches_a_twin_that_was_open_already_and_leaves_it_again(database: TestDatabase) {
    let shop = objecting(database).await;
    shop.answer("finance", 1, Answer::Ack).await;
    shop.propose(&on_branch(with("2.0.0", &["id", "b"]), "twin"))
        .await;
    shop.wait(14 * DAY).await;
    assert_eq!(shop.blockers(2).await, CLEAR);
    shop.answer("finance", 1, Answer::Object).await;
    assert_eq!(shop.blockers(2).await, ["objection finance"]);
    shop.answer("finance", 1, Answer::Ready).await;
    assert_eq!(shop.blockers(2).await, CLEAR);
}

async fn another_way_to_take_the_field_is_the_same_change(database: TestDatabase) {
    let shop = objecting(database).await;
    let renamed = "z, customProperties: [{property: renamedFrom, value: a}]";
    let retired = with("2.0.0", &["id", "a", "b", "c"]).status("retired");
    for text in [with("2.0.0", &["id", renamed, "b", "c"]), retired] {
        shop.revise(1, text).await;
        assert_eq!(
            shop.consumer(1, "finance").await.answer,
            Some(Answer::Object)
        );
    }
}

async fn a_waiver_passes_it_in_one_proposal_only(database: TestDatabase) {
    let shop = objecting(database).await;
    shop.propose(&on_branch(with("2.0.0", &["id", "b", "c"]), "twin"))
        .await;
    shop.wait(14 * DAY).await;
    shop.catalog
        .proposals()
        .waive(&admin(), 2, "finance", "Agreed by phone")
        .await
        .unwrap();
    assert_eq!(shop.blockers(1).await, ["objection finance"]);
    shop.release(2).await.unwrap();
    assert_says(
        &shop.events("proposal.released").await[0].summary,
        "an objection from finance",
    );
}

async fn one_from_before_the_upgrade_stands_too(database: TestDatabase) {
    let shop = objecting(database).await;
    raw::execute(&shop.database, "DELETE FROM objections")
        .await
        .unwrap();
    let migration = include_str!("../../../../migrations/0013_protection.sql");
    raw::replay(&shop.database, migration, "INSERT INTO objections").await;
    shop.revise(1, with("2.0.0", &["id", "a", "b"])).await;
    assert_eq!(shop.consumer(1, "finance").await.answer, None);
    shop.revise(1, with("2.0.0", &["id", "b", "c"])).await;
    assert_eq!(shop.consumer(1, "finance").await.objected_in, Some(1));
}

async fn it_takes_back_an_earlier_agreement_in_a_twin(database: TestDatabase) {
    let shop = objecting(database).await;
    shop.answer("finance", 1, Answer::Ready).await;
    for (branch, fields) in [("same", ["id", "b", "c"]), ("other", ["id", "a", "b"])] {
        shop.propose(&on_branch(with("2.0.0", &fields), branch))
            .await;
    }
    shop.answer("finance", 3, Answer::Ready).await;
    shop.answer("finance", 2, Answer::Object).await;
    shop.catalog
        .proposals()
        .withdraw(shop.owner(), 2)
        .await
        .unwrap();
    assert_refused(shop.release(1).await, "blocked", "objected in proposal 2");
    assert_eq!(shop.blockers(3).await, CLEAR);
}

async fn any_other_break_of_the_field_is_held_and_so_is_a_draft(database: TestDatabase) {
    let shop = objecting(database).await;
    shop.catalog
        .proposals()
        .withdraw(shop.owner(), 1)
        .await
        .unwrap();
    let whole = || with("2.0.0", &["id", "a", "b", "c"]);
    let changed = |a| with("2.0.0", &["id", a, "b", "c"]).to_string();
    let texts = [
        whole().status("draft").to_string(),
        changed("a, physicalName: z"),
        changed("a, logicalType: integer"),
        whole()
            .to_string()
            .replace("    properties:", "    physicalName: z\n    properties:"),
    ];
    for text in texts {
        let number = shop.publish(&text).await.proposal.unwrap();
        shop.wait(14 * DAY).await;
        assert_eq!(shop.blockers(number).await, ["objection finance"], "{text}");
        assert!(!shop.gate(&text).await.passed, "{text}");
        shop.catalog
            .proposals()
            .withdraw(shop.owner(), number)
            .await
            .unwrap();
    }
    let other = with("2.0.0", &["id", "a", "b", "c, physicalName: z"]);
    let number = shop.publish(other).await.proposal.unwrap();
    shop.wait(14 * DAY).await;
    assert_eq!(shop.blockers(number).await, CLEAR);
}

async fn agreeing_to_another_break_of_the_field_is_a_separate_word(database: TestDatabase) {
    let shop = objecting(database).await;
    let moved = with("2.0.0", &["id", "a, physicalName: z", "b", "c"]);
    shop.revise(1, moved).await;
    shop.answer("finance", 1, Answer::Ready).await;
    assert_eq!(shop.blockers(1).await, CLEAR);
    shop.propose(&on_branch(with("2.0.0", &["id", "b", "c"]), "twin"))
        .await;
    shop.wait(14 * DAY).await;
    assert_eq!(shop.blockers(2).await, ["objection finance"]);
    shop.answer("finance", 2, Answer::Object).await;
    assert_eq!(shop.blockers(1).await, CLEAR);
}
