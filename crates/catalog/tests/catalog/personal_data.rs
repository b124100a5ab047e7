//! The list of declared personal data, and governance's decisions on it.

use api::ReviewState;
use catalog::Actor;
use catalog::personal_data::{Decision, PiiReview, ReviewFilter};
use testing::{Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    a_first_version_goes_live_with_its_declared_fields_unreviewed,
    a_decision_lasts_until_the_type_classification_or_meaning_changes,
    a_decision_follows_a_rename_and_goes_with_its_field,
    a_rejection_needs_a_comment_and_reaches_the_owner,
    only_governance_reviews,
    governances_own_contract_is_reviewed_by_an_admin_from_outside,
);

const EMAIL: &str = "email, customProperties: [{property: pii, value: email}]";

async fn reviews(shop: &Shop) -> Vec<PiiReview> {
    shop.catalog
        .personal_data()
        .pii_reviews(&admin(), &ReviewFilter::default(), &everything())
        .await
        .unwrap()
        .items
}

async fn approve(shop: &Shop, actor: &Actor) -> catalog::Result<PiiReview> {
    let id = reviews(shop).await[0].id;
    shop.decide_as(actor, id, Decision::Approve, None).await
}

async fn a_first_version_goes_live_with_its_declared_fields_unreviewed(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let buyer = "buyer, logicalType: object, properties: [{name: phone, logicalType: string, classification: pii}]";
    shop.publish(Orders::new("", &["id", EMAIL, buyer])).await;
    assert_eq!(
        shop.reviews().await,
        ["orders.email pending", "orders.buyer.phone pending"]
    );
    assert_eq!(reviews(&shop).await[0].category.as_deref(), Some("email"));

    approve(&shop, shop.team("privacy")).await.unwrap();
    let contract = shop
        .catalog
        .contracts()
        .get(&admin(), "orders")
        .await
        .unwrap();
    assert_eq!(
        (contract.pii_fields, contract.unreviewed_pii_fields),
        (2, 1)
    );
    assert_eq!(
        shop.catalog
            .personal_data()
            .pii_totals(&admin())
            .await
            .unwrap(),
        (1, 2)
    );
}

async fn a_decision_lasts_until_the_type_classification_or_meaning_changes(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let mut email = EMAIL.to_owned();
    shop.publish(Orders::new("", &[&email])).await;
    for change in [
        "description: For receipts",
        "classification: restricted",
        "logicalType: integer",
    ] {
        approve(&shop, shop.team("privacy")).await.unwrap();
        shop.publish(Orders::new("", &[&email, "note"])).await;
        assert_eq!(shop.reviews().await, ["orders.email approved"]);
        email = format!("{email}, {change}");
        shop.publish(Orders::new("", &[&email])).await;
        assert_eq!(shop.reviews().await, ["orders.email pending"], "{change}");
    }
}

async fn a_decision_follows_a_rename_and_goes_with_its_field(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(Orders::new("", &["id", EMAIL])).await;
    approve(&shop, shop.team("privacy")).await.unwrap();
    shop.publish(Orders::new("", &["id", &format!("buyer_{EMAIL}")]))
        .await;
    assert_eq!(shop.reviews().await, ["orders.buyer_email approved"]);
    shop.publish(Orders::new("", &["id"])).await;
    assert_eq!(shop.reviews().await, CLEAR);
}

async fn a_rejection_needs_a_comment_and_reaches_the_owner(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(Orders::new("", &[EMAIL])).await;
    let reject = async |comment| {
        shop.decide_as(shop.team("privacy"), 1, Decision::Reject, comment)
            .await
    };
    assert_refused(
        reject(None).await,
        "invalid comment",
        "what the owner must do",
    );
    assert_eq!(
        reject(Some("Hash it")).await.unwrap().state,
        ReviewState::Rejected
    );
    assert_says(
        &shop.last_told("payments").await,
        "rejected `orders.email` in Orders\nHash it",
    );
}

async fn only_governance_reviews(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(Orders::new("", &[EMAIL])).await;
    for actor in [
        shop.owner(),
        shop.team("finance"),
        shop.team("platform"),
        &admin(),
    ] {
        assert_refused(approve(&shop, actor).await, "forbidden", "governance");
    }
}

async fn governances_own_contract_is_reviewed_by_an_admin_from_outside(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let privacy = shop.team("privacy");
    shop.catalog
        .publishing()
        .publish(privacy, &document(Orders::new("", &[EMAIL])))
        .await
        .unwrap();
    for insider in [
        privacy,
        &Actor {
            admin: true,
            ..privacy.clone()
        },
    ] {
        assert_refused(
            approve(&shop, insider).await,
            "forbidden",
            "from outside privacy",
        );
    }
    assert_eq!(
        approve(&shop, &admin()).await.unwrap().state,
        ReviewState::Approved
    );
}
