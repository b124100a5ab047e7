//! What an admin asks of every contract.

use api::PublishStatus;
use catalog::policies::{Enforcement, Policies};
use testing::{Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    each_policy_warns_until_the_contract_meets_it,
    a_refusal_holds_on_every_route_but_spares_drafts_and_retirement,
    only_an_admin_sets_them_and_a_bad_period_is_named,
);

fn all(enforcement: Enforcement) -> Policies {
    Policies {
        minimum_notice: enforcement,
        minimum_notice_period: Some("3w".to_owned()),
        owner_contact: enforcement,
        field_descriptions: enforcement,
        pii_retention: enforcement,
    }
}

async fn each_policy_warns_until_the_contract_meets_it(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.catalog
        .policies()
        .set(&admin(), &all(Enforcement::Warn))
        .await
        .unwrap();
    let broken = async |text: String| -> Vec<String> {
        let rules = shop
            .publish(text)
            .await
            .warnings
            .into_iter()
            .map(|warning| warning.rule);
        rules
            .filter_map(|rule| Some(rule.strip_prefix("policy-")?.to_owned()))
            .collect()
    };
    assert_eq!(
        broken(Orders::new("", &["email, tags: [pii]"]).to_string()).await,
        [
            "minimum-notice",
            "owner-contact",
            "field-descriptions",
            "pii-retention"
        ]
    );
    let good = Orders::new("", &["email, tags: [pii], description: For receipts"])
        .with("noticePeriod", "21 days");
    let rest = "support: [{channel: payments}]\nslaProperties: [{property: retention, value: 2, unit: y}]\n";
    assert_eq!(broken(format!("{good}{rest}")).await, CLEAR);
}

async fn a_refusal_holds_on_every_route_but_spares_drafts_and_retirement(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    let (catalog, owner) = (&shop.catalog, shop.owner());
    catalog
        .policies()
        .set(&admin(), &all(Enforcement::Refuse))
        .await
        .unwrap();
    let next = document(only_id());
    for refused in [
        refusal(catalog.publishing().publish(owner, &next).await),
        refusal(catalog.publishing().propose(owner, &next).await),
        refusal(catalog.publishing().revise(owner, 1, &next).await),
        refusal(catalog.publishing().gate(owner, &next).await),
        refusal(
            catalog
                .publishing()
                .publish(owner, &document(with_id(only_id(), "new")))
                .await,
        ),
    ] {
        assert_says(&refused, "invalid document: The notice period is 14 days");
        assert_says(&refused, "Add one to `orders.id`");
    }
    assert_eq!(shop.publish(first()).await.status, PublishStatus::Unchanged);
    assert_eq!(
        shop.publish(with_id(only_id().status("draft"), "new"))
            .await
            .status,
        PublishStatus::Published
    );
    assert_eq!(
        shop.publish(only_id().status("retired")).await.status,
        PublishStatus::Proposed
    );
}

async fn only_an_admin_sets_them_and_a_bad_period_is_named(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let mut policies = all(Enforcement::Warn);
    assert_refused(
        shop.catalog
            .policies()
            .set(shop.team("privacy"), &policies)
            .await,
        "forbidden",
        "admin",
    );
    policies.minimum_notice_period = Some("soon".to_owned());
    assert_refused(
        shop.catalog.policies().set(&admin(), &policies).await,
        "invalid minimum_notice_period",
        "`soon`",
    );
    assert_eq!(shop.events("policies").await.len(), 0);
}
