//! Access to personal data, the inventory, a company's own terms, and who sees examples.

use api::ReviewState;
use catalog::Actor;
use catalog::contracts::VersionRef;
use catalog::outbox::NoticeKind;
use catalog::personal_data::{AccessFilter, AccessReview, Decision, ReviewFilter};
use testing::{Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    a_subscription_is_reviewed_until_it_covers_no_personal_data,
    rejected_access_reaches_both_teams_and_still_counts_for_notices,
    governance_does_not_review_its_own_access,
    the_inventory_points_out_a_field_that_is_unflagged_downstream,
    a_bulk_decision_is_made_for_all_or_for_none,
    an_admins_term_finds_fields_that_are_live_already,
    examples_of_personal_data_are_for_the_owner_and_governance,
);

const PERSONAL: [&str; 4] = ["total", "note", "email, tags: [pii]", "phone, tags: [pii]"];

async fn access(shop: &Shop) -> Vec<AccessReview> {
    let all = shop
        .catalog
        .personal_data()
        .access_reviews(&admin(), &AccessFilter::default(), &everything())
        .await;
    all.unwrap().items
}

async fn decide(shop: &Shop, actor: &Actor, decision: Decision) -> catalog::Result<AccessReview> {
    let id = access(shop).await[0].id;
    shop.catalog
        .personal_data()
        .decide_access(actor, id, decision, Some("Use the id"))
        .await
}

async fn a_subscription_is_reviewed_until_it_covers_no_personal_data(database: TestDatabase) {
    let text = format!(
        "{}description: {{usage: No advertising}}\n",
        Orders::new("", &PERSONAL)
    );
    let shop = Shop::starting_with(database, text).await;
    shop.subscribe("payments", &[]).await;
    assert_eq!(access(&shop).await.len(), 0);
    shop.subscribe("marketing", &["email"]).await;
    let review = decide(&shop, shop.team("privacy"), Decision::Approve)
        .await
        .unwrap();
    assert_eq!(
        (review.fields, review.purpose.as_str()),
        (vec!["orders.email".to_owned()], "The monthly report")
    );
    assert_says(&review.terms.unwrap(), "No advertising");

    shop.subscribe("marketing", &["email", "total"]).await;
    assert_eq!(access(&shop).await[0].state, ReviewState::Approved);
    shop.subscribe("marketing", &[]).await;
    assert_eq!(access(&shop).await[0].state, ReviewState::Pending);
    let stale = shop
        .catalog
        .personal_data()
        .decide_access(shop.team("privacy"), review.id, Decision::Approve, None)
        .await;
    assert_refused(stale, "not found", "may have changed");
    shop.subscribe("marketing", &["total"]).await;
    assert_eq!(access(&shop).await.len(), 0);
}

async fn rejected_access_reaches_both_teams_and_still_counts_for_notices(database: TestDatabase) {
    let shop = Shop::starting_with(database, Orders::new("", &PERSONAL)).await;
    shop.subscribe("marketing", &["phone"]).await;
    for team in ["marketing", "payments", "finance"] {
        assert_refused(
            decide(&shop, shop.team(team), Decision::Approve).await,
            "forbidden",
            "governance",
        );
    }
    decide(&shop, shop.team("privacy"), Decision::Reject)
        .await
        .unwrap();
    for team in ["marketing", "payments"] {
        assert_eq!(shop.times_told(team, NoticeKind::AccessRejected).await, 1);
    }
    shop.publish(Orders::new("", &PERSONAL[..3])).await;
    assert_eq!(shop.asked(1).await, ["marketing"]);
    shop.catalog
        .subscribing()
        .unsubscribe(shop.team("marketing"), REPORT)
        .await
        .unwrap();
    assert_eq!(access(&shop).await.len(), 0);
}

async fn governance_does_not_review_its_own_access(database: TestDatabase) {
    let shop = Shop::starting_with(database, Orders::new("", &PERSONAL)).await;
    shop.subscribe("privacy", &[]).await;
    assert_eq!(shop.told("admins").await, [NoticeKind::AccessReviewNeeded]);
    assert_refused(
        decide(&shop, shop.team("privacy"), Decision::Approve).await,
        "forbidden",
        "outside privacy",
    );
    decide(&shop, &admin(), Decision::Approve).await.unwrap();
}

async fn the_inventory_points_out_a_field_that_is_unflagged_downstream(database: TestDatabase) {
    let shop = Shop::starting_with(database, Orders::new("", &PERSONAL)).await;
    let built = with_id(
        Orders::new("", &["Email", "phone, tags: [pii]"]).with("upstream", "orders"),
        "audience",
    );
    shop.catalog
        .publishing()
        .publish(shop.team("marketing"), &document(built))
        .await
        .unwrap();
    let filter = ReviewFilter {
        owner: Some("payments".to_owned()),
        ..ReviewFilter::default()
    };
    let entries = shop
        .catalog
        .personal_data()
        .pii_inventory(&admin(), &filter, &everything())
        .await
        .unwrap()
        .items;
    let [email, phone] = entries.as_slice() else {
        panic!("{entries:?}")
    };
    assert_eq!(email.downstream, ["audience"]);
    assert_eq!(
        Vec::from_iter(email.readers.iter().map(|reader| &reader.team)),
        ["marketing"]
    );
    assert_eq!(email.unflagged_downstream[0].path, "orders.Email");
    assert!(phone.unflagged_downstream.is_empty());
}

async fn a_bulk_decision_is_made_for_all_or_for_none(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(Orders::new("", &["phone", "email, tags: [pii]"]))
        .await;
    let decide = async |decision: Decision| {
        shop.catalog
            .personal_data()
            .decide_pii_reviews(shop.team("privacy"), &[1, 2], &decision.into())
            .await
    };
    assert_refused(
        decide(Decision::Dismiss).await,
        "invalid decision",
        "`orders.email`",
    );
    assert_eq!(
        shop.reviews().await,
        ["orders.phone pending", "orders.email pending"]
    );
    decide(Decision::Approve).await.unwrap();
    assert_eq!(shop.events("pii.decided").await.len(), 2);
}

async fn an_admins_term_finds_fields_that_are_live_already(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(Orders::new("", &["loyaltyNumber", "old_loyalty_number"]))
        .await;
    let terms = [("loyalty number".to_owned(), "other".to_owned())];
    assert_refused(
        shop.catalog
            .pii_terms()
            .set(shop.team("privacy"), &terms)
            .await,
        "forbidden",
        "admin",
    );
    shop.catalog
        .pii_terms()
        .set(&admin(), &terms)
        .await
        .unwrap();
    assert_eq!(shop.reviews().await.len(), 2);
    shop.decide("loyaltyNumber", Decision::Approve).await;
    shop.catalog.pii_terms().set(&admin(), &[]).await.unwrap();
    assert_eq!(shop.reviews().await, ["orders.loyaltyNumber approved"]);
}

async fn examples_of_personal_data_are_for_the_owner_and_governance(database: TestDatabase) {
    let fields = [
        "total, examples: [EUR5]",
        "note, tags: [pii], examples: [SECRET1]",
        "phone, examples: [SECRET2]",
    ];
    let text = Orders::new("1.0.0", &fields).to_string();
    let shop = Shop::starting_with(database, &text).await;
    shop.publish(Orders::new(
        "2.0.0",
        &[&fields[1].replace('1', "3"), fields[2]],
    ))
    .await;
    let (catalog, current) = (&shop.catalog, VersionRef::default());
    for team in ["payments", "platform", "privacy"] {
        assert_eq!(
            catalog
                .contracts()
                .source(shop.team(team), "orders", &current)
                .await
                .unwrap(),
            text.as_bytes()
        );
    }
    for outsider in [shop.team("finance"), &admin(), &Actor::guest()] {
        let (base, proposed) = catalog.proposals().sources(outsider, 1).await.unwrap();
        let texts = [
            base,
            proposed,
            catalog
                .contracts()
                .source(outsider, "orders", &current)
                .await
                .unwrap(),
            catalog
                .publishing()
                .retirement(outsider, "orders")
                .await
                .unwrap(),
        ];
        let seen = format!(
            "{:?} {:?} {:?} {:?}",
            texts.map(|bytes| String::from_utf8(bytes).unwrap()),
            catalog
                .contracts()
                .version(outsider, "orders", &current)
                .await
                .unwrap(),
            catalog.proposals().get(outsider, 1).await.unwrap(),
            shop.inbox("fraud").await,
        );
        assert!(seen.contains("EUR5") && !seen.contains("SECRET"), "{seen}");
    }
    shop.decide("phone", Decision::Dismiss).await;
    let source = catalog
        .contracts()
        .source(shop.team("finance"), "orders", &current)
        .await
        .unwrap();
    assert_eq!(
        String::from_utf8(source).unwrap(),
        text.replace("SECRET1", "\"HIDDEN\"")
    );
}
