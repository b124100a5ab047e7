//! Who owns a contract, how that moves, and what a platform team may do in the owner's place.

use api::{Answer, NewAnswer, PublishStatus};
use catalog::outbox::NoticeKind;
use catalog::publishing::Publish;
use testing::{Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    the_publishing_team_owns_the_contract_whatever_the_text_says,
    ownership_moves_only_when_the_receiving_team_accepts,
    an_offer_that_was_declined_or_taken_back_cannot_be_accepted,
    a_transfer_keeps_the_notice_and_asks_the_former_owner,
    a_team_that_takes_a_contract_over_is_no_longer_asked,
    only_a_platform_team_publishes_for_another,
    a_platform_team_is_held_like_the_owner_and_never_answers_for_a_team,
    the_owner_hears_what_a_platform_team_does_in_its_place,
);

async fn owner(shop: &Shop) -> String {
    shop.catalog
        .contracts()
        .get(&admin(), "orders")
        .await
        .unwrap()
        .facts
        .owner
}

async fn hand_over(shop: &Shop, team: &str) {
    shop.catalog
        .ownership()
        .offer(shop.owner(), "orders", team)
        .await
        .unwrap();
    shop.catalog
        .ownership()
        .accept(shop.team(team), "orders")
        .await
        .unwrap();
}

fn for_team(text: impl ToString, team: &str) -> Publish {
    Publish {
        team: Some(team.to_owned()),
        ..document(text)
    }
}

async fn the_publishing_team_owns_the_contract_whatever_the_text_says(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(format!("{}team:\n  name: finance\n", first()))
        .await;
    assert_eq!(owner(&shop).await, "payments");
    let taken = shop
        .catalog
        .publishing()
        .publish(shop.team("finance"), &document(first()))
        .await;
    assert_refused(taken, "forbidden", "belongs to payments");
}

async fn ownership_moves_only_when_the_receiving_team_accepts(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let (catalog, marketing) = (&shop.catalog, shop.team("marketing"));
    assert_refused(
        catalog.ownership().accept(marketing, "orders").await,
        "conflict",
        "not on offer",
    );
    assert_refused(
        catalog
            .ownership()
            .offer(marketing, "orders", "marketing")
            .await,
        "forbidden",
        "payments",
    );
    assert_refused(
        catalog
            .ownership()
            .offer(shop.owner(), "orders", "nobody")
            .await,
        "invalid team",
        "`nobody`",
    );

    catalog
        .ownership()
        .offer(shop.owner(), "orders", "marketing")
        .await
        .unwrap();
    assert_eq!(shop.told("marketing").await, [NoticeKind::TransferOffered]);
    for other in [shop.owner(), shop.team("platform"), &admin()] {
        assert_refused(
            catalog.ownership().accept(other, "orders").await,
            "forbidden",
            "marketing",
        );
    }
    assert_eq!(owner(&shop).await, "payments");

    catalog
        .ownership()
        .accept(marketing, "orders")
        .await
        .unwrap();
    assert_eq!(owner(&shop).await, "marketing");
    assert_eq!(shop.told("finance").await, [NoticeKind::Transferred]);
    assert_refused(
        shop.send(&document(first())).await,
        "forbidden",
        "belongs to marketing",
    );
}

async fn an_offer_that_was_declined_or_taken_back_cannot_be_accepted(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let (catalog, marketing) = (&shop.catalog, shop.team("marketing"));
    for ender in [marketing, shop.owner()] {
        catalog
            .ownership()
            .offer(shop.owner(), "orders", "marketing")
            .await
            .unwrap();
        catalog
            .ownership()
            .cancel_offer(ender, "orders")
            .await
            .unwrap();
        assert_refused(
            catalog.ownership().accept(marketing, "orders").await,
            "conflict",
            "not on offer",
        );
    }
}

async fn a_transfer_keeps_the_notice_and_asks_the_former_owner(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.subscribe("payments", &[]).await;
    shop.answer("finance", 1, Answer::Object).await;
    hand_over(&shop, "marketing").await;
    assert_eq!(
        shop.blockers(1).await,
        [
            "objection finance",
            "awaiting_answer payments",
            "notice_running"
        ]
    );
    assert_eq!(
        shop.times_told("payments", NoticeKind::AnswerNeeded).await,
        1
    );
    assert_refused(shop.release(1).await, "forbidden", "marketing");
}

async fn a_team_that_takes_a_contract_over_is_no_longer_asked(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    hand_over(&shop, "finance").await;
    assert_eq!(shop.blockers(1).await, CLEAR);
    assert!(
        shop.catalog
            .proposals()
            .open_questions(shop.team("finance"))
            .await
            .unwrap()
            .is_empty()
    );
}

async fn only_a_platform_team_publishes_for_another(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let (catalog, platform) = (&shop.catalog, shop.team("platform"));
    assert_refused(
        catalog
            .publishing()
            .publish(shop.team("fraud"), &for_team(first(), "payments"))
            .await,
        "forbidden",
        "platform team",
    );
    assert_refused(
        catalog
            .publishing()
            .publish(platform, &for_team(first(), "nobody"))
            .await,
        "invalid team",
        "`nobody`",
    );
    catalog
        .publishing()
        .publish(platform, &for_team(first(), "payments"))
        .await
        .unwrap();

    let next = Orders::new("1.0.1", &FIELDS);
    assert_refused(
        catalog
            .publishing()
            .publish(platform, &for_team(&next, "fraud"))
            .await,
        "forbidden",
        "belongs to payments",
    );
    catalog
        .publishing()
        .publish(platform, &document(&next))
        .await
        .unwrap();
    assert_eq!(
        (owner(&shop).await, shop.version().await),
        ("payments".into(), "1.0.1".into())
    );
}

async fn a_platform_team_is_held_like_the_owner_and_never_answers_for_a_team(
    database: TestDatabase,
) {
    let shop = Shop::open(database).await;
    let (catalog, platform) = (&shop.catalog, shop.team("platform"));
    let held = catalog
        .publishing()
        .publish(platform, &document(without_total()))
        .await
        .unwrap();
    assert_eq!(held.status, PublishStatus::Proposed);
    let for_finance = NewAnswer {
        team: Some("finance".to_owned()),
        ..Answer::Ready.into()
    };
    assert_refused(
        catalog.proposals().answer(platform, 1, &for_finance).await,
        "forbidden",
        "finance",
    );
}

async fn the_owner_hears_what_a_platform_team_does_in_its_place(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let platform = shop.team("platform");
    shop.catalog
        .publishing()
        .publish(platform, &document(without_total()))
        .await
        .unwrap();
    shop.catalog
        .proposals()
        .withdraw(platform, 1)
        .await
        .unwrap();
    assert!(
        shop.told("payments")
            .await
            .ends_with(&[NoticeKind::Proposed, NoticeKind::Withdrawn])
    );
}
