//! A change of meaning, which the producer declares beside the document.

use api::{Answer, Outcome, PublishStatus};
use catalog::proposals::Details;
use catalog::publishing::Publish;
use testing::{Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    a_declared_meaning_is_breaking_where_new_words_are_not,
    publishing_the_document_without_the_declaration_is_no_way_round_the_notice,
    a_proposed_meaning_does_not_hold_up_a_hotfix,
    a_revision_keeps_the_declaration,
    a_further_change_keeps_the_declaration,
    a_declaration_outlives_a_withdrawal,
    a_withdrawn_declaration_goes_with_its_number_and_its_new_words,
    an_objection_keeps_a_declaration_that_a_revision_takes_out,
    declaring_a_released_meaning_again_changes_nothing,
    a_revision_may_declare_a_meaning_for_the_current_text,
);

fn total_means(version: &str, words: &str) -> Orders {
    Orders::new(
        version,
        &["id", &format!("total, description: {words}"), "note"],
    )
}

fn declared(text: impl ToString, path: &str) -> Publish {
    with_details(
        text,
        Details {
            meaning_changed: Some(vec![path.to_owned()]),
            ..Details::default()
        },
    )
}

async fn a_further_change_keeps_the_declaration(database: TestDatabase) {
    let fields = ["id", "total", "note", "unread"];
    let shop = Shop::starting_with(database, Orders::new("1.0.0", &fields)).await;
    let on_branch = |text: Orders, meaning_changed| {
        let details = Details {
            git_ref: Some("tax".into()),
            meaning_changed,
            ..Details::default()
        };
        with_details(text, details)
    };
    let paths = Some(vec!["orders.total".to_owned()]);
    shop.propose(&on_branch(Orders::new("2.0.0", &fields), paths))
        .await;
    shop.answer("finance", 1, Answer::Object).await;
    assert!(!shop.gate(Orders::new("3.0.0", &fields[..3])).await.passed);
    for version in ["2.0.0", "3.0.0"] {
        let request = on_branch(Orders::new(version, &fields[..3]), None);
        let proposed = shop.propose(&request).await;
        assert_eq!((proposed.proposal, proposed.revised), (Some(1), true));
        assert_says(&shop.blockers(1).await.join(", "), "objection finance");
    }
    let given_up = shop
        .propose(&on_branch(Orders::new("1.0.0", &fields), None))
        .await;
    assert_eq!(given_up.withdrawn, Some(1));
}

async fn a_declaration_outlives_a_withdrawal(database: TestDatabase) {
    let shop = Shop::starting_with(database, total_means("1.0.0", "Gross")).await;
    let net = total_means("2.0.0", "Net");
    shop.propose(&declared(&net, "orders.total")).await;
    shop.answer("finance", 1, Answer::Object).await;
    shop.catalog
        .proposals()
        .withdraw(shop.owner(), 1)
        .await
        .unwrap();
    assert!(shop.gate(total_means("2.0.0", "With tax")).await.passed);
    assert_eq!(shop.publish(&net).await.proposal, Some(2));
    assert_says(&shop.blockers(2).await.join(", "), "objection finance");

    shop.answer("finance", 2, Answer::Ready).await;
    shop.release(2).await.unwrap();
    assert!(shop.gate(total_means("2.0.1", "Net")).await.passed);
}

async fn a_withdrawn_declaration_goes_with_its_number_and_its_new_words(database: TestDatabase) {
    let shop = Shop::starting_with(database, total_means("1.0.0", "Gross")).await;
    for (number, words) in [(1, "Gross"), (2, "With tax")] {
        shop.propose(&declared(total_means("2.0.0", words), "orders.total"))
            .await;
        shop.catalog
            .proposals()
            .withdraw(shop.owner(), number)
            .await
            .unwrap();
    }
    assert!(!shop.gate(total_means("2.0.0", "With tax")).await.passed);
    assert_eq!(
        shop.publish(total_means("1.0.1", "With tax"))
            .await
            .proposal,
        None
    );
    assert!(shop.gate(total_means("2.1.0", "Gross")).await.passed);
}

async fn an_objection_keeps_a_declaration_that_a_revision_takes_out(database: TestDatabase) {
    let shop = Shop::starting_with(database, total_means("1.0.0", "Gross")).await;
    let net = total_means("2.0.0", "Net");
    shop.propose(&declared(&net, "orders.total")).await;
    shop.answer("finance", 1, Answer::Object).await;
    let details = Details {
        meaning_changed: Some(Vec::new()),
        ..Details::default()
    };
    let revision = with_details(&net, details);
    shop.catalog
        .publishing()
        .revise(shop.owner(), 1, &revision)
        .await
        .unwrap();
    assert_says(&shop.blockers(1).await.join(", "), "objection finance");
}

async fn a_declared_meaning_is_breaking_where_new_words_are_not(database: TestDatabase) {
    let shop = Shop::starting_with(database, total_means("1.0.0", "Gross")).await;
    assert!(shop.gate(total_means("1.0.1", "Net")).await.passed);
    assert_refused(
        shop.send(&declared(total_means("1.0.1", "Net"), "orders.total"))
            .await,
        "invalid document",
        "use 2.0.0",
    );
    assert_refused(
        shop.send(&declared(total_means("2.0.0", "Net"), "orders.sum"))
            .await,
        "invalid meaning_changed",
        "`orders.sum`",
    );
    shop.send(&declared(total_means("2.0.0", "Net"), "orders.total"))
        .await
        .unwrap();
    assert_eq!(shop.asked(1).await, ["finance"]);
}

async fn publishing_the_document_without_the_declaration_is_no_way_round_the_notice(
    database: TestDatabase,
) {
    let shop = Shop::starting_with(database, total_means("", "Gross")).await;
    shop.propose(&declared(total_means("", "Net"), "orders.total"))
        .await;
    for text in [
        total_means("", "Net").to_string(),
        format!("# merged\n{}", total_means("", "Net")),
        total_means("2.0.0", "Net of tax").to_string(),
    ] {
        assert_eq!(shop.gate(&text).await.outcome, Outcome::Blocked, "{text}");
        assert_eq!(shop.publish(&text).await.proposal, Some(1));
    }
    assert_eq!(shop.version().await, "1.0.0");
    shop.answer("finance", 1, Answer::Ready).await;
    assert_eq!(
        shop.publish(total_means("2.0.0", "Net of tax"))
            .await
            .status,
        PublishStatus::Published
    );
    assert_eq!(
        shop.versions().await[0].changes[0].rule.as_str(),
        "meaning-changed"
    );
}

async fn a_proposed_meaning_does_not_hold_up_a_hotfix(database: TestDatabase) {
    let shop = Shop::starting_with(database, total_means("1.0.0", "Gross")).await;
    shop.propose(&declared(total_means("2.0.0", "Net"), "orders.total"))
        .await;
    let hotfix = Orders::new("1.1.0", &["id", "total, description: Gross", "note", "tax"]);
    assert_eq!(shop.publish(hotfix).await.status, PublishStatus::Published);
}

async fn a_revision_keeps_the_declaration(database: TestDatabase) {
    let shop = Shop::starting_with(database, total_means("1.0.0", "Gross")).await;
    shop.propose(&declared(total_means("2.0.0", "Net"), "orders.total"))
        .await;
    shop.revise(1, total_means("2.0.0", "Without tax")).await;
    assert_eq!(
        shop.blockers(1).await,
        ["awaiting_answer finance", "notice_running"]
    );
}

async fn declaring_a_released_meaning_again_changes_nothing(database: TestDatabase) {
    let shop = Shop::starting_with(database, total_means("", "Gross")).await;
    let request = declared(total_means("", "Net"), "orders.total");
    shop.send(&request).await.unwrap();
    shop.answer("finance", 1, Answer::Ready).await;
    assert_eq!(
        shop.send(&request).await.unwrap().status,
        PublishStatus::Published
    );
    assert_eq!(
        shop.send(&request).await.unwrap().status,
        PublishStatus::Unchanged
    );
    let another = shop
        .send(&declared(total_means("", "Net"), "orders.note"))
        .await
        .unwrap();
    assert_eq!(
        (another.status, another.proposal),
        (PublishStatus::Proposed, Some(2))
    );
}

async fn a_revision_may_declare_a_meaning_for_the_current_text(database: TestDatabase) {
    let shop = Shop::starting_with(database, total_means("", "Gross")).await;
    shop.propose(&declared(total_means("", "Net"), "orders.total"))
        .await;
    shop.revise(1, total_means("", "Gross")).await;
    assert_eq!(shop.asked(1).await, ["finance"]);
}
