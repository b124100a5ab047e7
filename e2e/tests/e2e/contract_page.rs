//! The field tree, a field's history, comparisons and snippets.

use serde_json::json;
use testing::Orders;

use crate::support::in_browser;

const ROWS: &str = ".fields tbody tr";
const CUSTOMER: &str = "customer, logicalType: object, properties: [{name: city}, {name: zip}]";

#[test]
fn five_thousand_fields_are_paged_filtered_and_folded() {
    in_browser(async |site| {
        let mut names = vec![CUSTOMER.to_owned()];
        names.extend((3..4999).map(|number| format!("column_{number}")));
        names.push("last, description: The **Zebra** count".to_owned());
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        site.company.publish(Orders::new("1.0.0", &names)).await;
        site.company.subscribe("finance", &["last"]).await;
        let person = site.member("fraud").await;
        person.open("/contracts/orders").await;
        person.sees(".tally", "5000 fields").await;
        person.sees_count(ROWS, 200).await;
        person.wait_for_islands().await;
        person.read("window.stayed = true").await;

        let fold = person.page.locator("a[aria-label='Fold customer']");
        fold.press("Enter", None).await.unwrap();
        person.sees_count("tr[id='orders.customer.zip']", 0).await;
        person
            .sees_count("a[aria-label='Unfold customer']:focus", 1)
            .await;

        let filter = person.page.locator("input[name=filter]");
        filter.fill("ZIP", None).await.unwrap();
        person.sees_count(ROWS, 1).await;
        person.sees(ROWS, "customer.zip").await;
        filter.fill("count zebra", None).await.unwrap();
        person.sees(ROWS, "1 team").await;
        let place = person.read("[location.search, window.stayed]").await;
        assert_eq!(place, json!(["?filter=count+zebra", true]));

        person
            .page
            .locator(".fields th a")
            .click(None)
            .await
            .unwrap();
        person.sees("#field", "orders.last").await;
        person.sees("#field .facts", "finance").await;
        person.open("/contracts/orders?from=4800").await;
        person.sees(".more", "4801 to 5000 of 5000").await;
    });
}

#[test]
fn a_field_is_followed_through_its_rename_and_any_two_versions_are_compared() {
    in_browser(async |site| {
        let renamed = "total, customProperties: [{property: renamedFrom, value: amount}]";
        for (version, fields) in [
            ("1.0.0", &["id", "note"][..]),
            ("1.1.0", &["id", "note", "amount"]),
            ("2.0.0", &["id", "note", renamed]),
            ("3.0.0", &["id", renamed]),
        ] {
            site.company.publish(Orders::new(version, fields)).await;
        }
        let person = site.member("finance").await;
        person.open("/contracts/orders?field=orders.amount").await;
        site.expect_refusal(404).await;
        person.click("orders.total").await;
        person.sees(".versions", "was renamed to total").await;
        person
            .sees(".versions > li:last-child", "orders.amount was added")
            .await;

        person.open("/contracts/orders?tab=history").await;
        person.click("Compare with the one before").await;
        person
            .sees("#tab h2", "From 2.0.0 to 3.0.0: 1 change, 1 breaking")
            .await;
        person.input("From").select_option("1", None).await.unwrap();
        person.click("Compare").await;
        person
            .sees("#tab h2", "From 1.0.0 to 3.0.0: 2 changes, 1 breaking")
            .await;
        person.sees(".changes", "orders.total was added").await;
        person.sees(".diff .removed", "version: 1.0.0").await;
    });
}

#[test]
fn a_snippet_is_copied() {
    in_browser(async |site| {
        site.company.publish(Orders::new("1.0.0", &["id"])).await;
        let person = site.member("finance").await;
        person.open("/contracts/orders?tab=connect").await;
        person.wait_for_islands().await;
        person.click("Copy").await;
        person.sees(".copy", "Copied").await;
        person.open("/contracts/orders/subscribe").await;
        person
            .input("Purpose")
            .press("Control+v", None)
            .await
            .unwrap();
        let pasted = person.value("Purpose").await;
        assert!(
            pasted.starts_with("countersign subscribe orders --name")
                && pasted.ends_with("--field=orders.id"),
            "{pasted}"
        );
    });
}
