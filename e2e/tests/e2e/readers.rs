//! A team reviews what was found for it.

use api::{Discovery, DiscoveryQuery};
use serde_json::json;
use testing::Orders;

use crate::support::in_browser;

#[test]
fn a_team_reviews_its_readers_in_bulk_on_a_phone_without_scripts() {
    in_browser(async |site| {
        let company = &site.company;
        company
            .publish(Orders::new("1.0.0", &["id", "total"]))
            .await;
        let file = |name: &str| {
            let read = json!({"contract": "orders", "through": [], "days": [], "fields": [{"path": "orders.total"}]});
            json!({"key": name, "name": name, "kind": "file", "owners": [], "reads": [read]})
        };
        let readers = ["archive.sql", "close.sql", "tax.sql"].map(file);
        let found = json!({
            "kind": "files", "source": "reports", "complete": true,
            "statements": 3, "unread": 0, "tables": [], "readers": readers,
        });
        let found: Discovery = serde_json::from_value(found).unwrap();
        let (discovery, query) = (company.catalog.discovery(), DiscoveryQuery::default());
        let reporting = discovery.report(company.team("finance"), &found, &query);
        reporting.await.unwrap();

        let member = site.visitor(false).await;
        member.sign_in(&company.person("finance").await).await;
        member.resize(375).await;
        member.open("/home").await;
        member.click("Open the list").await;
        member.sees(".tabs", "To review 3").await;

        // Enter on a tick decides nothing.
        let first = member.page.locator("input[name=readers]").first();
        first.press("Space", None).await.unwrap();
        first.press("Enter", None).await.unwrap();
        member.fill("Purpose", "Left here").await;
        let mute = member.page.locator("button[value=mute]");
        mute.click(None).await.unwrap();
        member.sees("#problem", "The reason is required.").await;
        site.forget_refusals();
        member.sees("li:has(:checked)", "archive.sql").await;
        assert_eq!(member.value("Purpose").await, "Left here");
        member.fill("Reason", "Nobody runs it").await;
        mute.press("Enter", None).await.unwrap();
        member.sees("[role=status]", "Muted 1 reader.").await;

        member.click("Tick all 2").await;
        member.sees_count("input:checked", 2).await;
        member.fill("Purpose", "Closes the month").await;
        let adopt = member.page.locator("button[value=adopt]");
        adopt.click(None).await.unwrap();
        member.sees(".tabs", "To review 0").await;
        member.click("Reviewed 2").await;
        member
            .sees_count("li:has-text('Adopted'):has-text('Closes the month')", 2)
            .await;

        member.click("Muted 1").await;
        member.sees("blockquote", "Nobody runs it").await;
        member.click("Tick all 1").await;
        member.sees_count("input:checked", 1).await;
        member.click("Unmute").await;
        member.sees(".tabs", "To review 1").await;
        member.open("/contracts/orders?tab=consumers").await;
        member.sees_count("#tab li", 3).await;
        member
            .sees("#tab li:has-text('archive.sql')", "Discovered")
            .await;
        site.forget_refusals();
    });
}
