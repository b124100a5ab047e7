//! Search, its facets and its keys, and the pages of products and domains.

use catalog::publishing::Publish;
use testing::{Company, Orders};

use crate::support::{Person, in_browser};

async fn stock(company: &Company) {
    let orders = Orders::new(
        "1.0.0",
        &[
            "net_revenue, description: After refunds",
            "email, tags: [pii]",
        ],
    );
    company
        .publish(format!("{orders}domain: Sales\ndataProduct: Checkout\n"))
        .await;
    let other = |id: &str, status: &str| {
        let text = Orders::new("1.0.0", &["gross_revenue"])
            .status(status)
            .to_string();
        Publish::new(text.replace("id: orders\nname: Orders", &format!("id: {id}")))
    };
    for request in [other("ledger", "active"), other("old-ledger", "retired")] {
        company
            .catalog
            .publishing()
            .publish(company.team("finance"), &request)
            .await
            .unwrap();
    }
}

async fn press(person: &Person, key: &str) {
    person.page.keyboard().press(key, None).await.unwrap();
}

async fn write(person: &Person, text: &str) {
    person.page.keyboard().type_text(text, None).await.unwrap();
}

async fn query(person: &Person) -> String {
    person.page.evaluate_value("location.search").await.unwrap()
}

#[test]
fn facets_count_narrow_and_live_in_the_address_without_javascript() {
    in_browser(async |site| {
        stock(&site.company).await;
        let person = site.visitor(false).await;
        person.sign_in(&site.company.person("fraud").await).await;
        person.open("/?q=revenue").await;
        person.sees(".found", "2 contracts").await;
        person.sees(".hit .field mark", "revenue").await;
        person.sees(".facets a:has-text('Retired')", "1").await;

        person.click("Has PII").await;
        person.sees(".found", "1 contract").await;
        person.sees(".facets a[aria-current]", "Has PII").await;
        person.sees(".facets a:has-text('No PII')", "1").await;
        assert_eq!(query(&person).await, "?q=revenue&pii=true");
        person.click("Personal data: Has PII").await;
        person.sees(".found", "2 contracts").await;
        person.click("Retired").await;
        person.sees(".hit h2", "old-ledger").await;

        // A typed filter is ticked like a clicked one, and comes off the same way.
        person.open("/?q=revenue+team:finance").await;
        person.sees(".facets a[aria-current]", "finance").await;
        person.click("Owner: finance").await;
        person.sees(".found", "2 contracts").await;
        assert_eq!(query(&person).await, "?q=revenue");

        for text in [
            "%22revenue",
            "AND+OR+-+(",
            "owner:%22",
            "%00%ff",
            &"z".repeat(10_000),
        ] {
            person.open(&format!("/?q={text}")).await;
            person.sees(".found", "contract").await;
        }
    });
}

#[test]
fn the_keys_open_search_on_any_page_and_lead_to_a_hit() {
    in_browser(async |site| {
        stock(&site.company).await;
        let person = site.member("fraud").await;
        person.open("/teams").await;
        person.wait_for_islands().await;
        press(&person, "/").await;
        write(&person, "net revneue").await;
        person
            .sees(
                "dialog [role=status]",
                "1 contract, reading “revneue” as “revenue”",
            )
            .await;
        press(&person, "Escape").await;
        person.sees_count("dialog[open]", 0).await;
        press(&person, "Control+k").await;
        press(&person, "ArrowDown").await;
        person.sees("dialog a:focus", "net_revenue").await;
        press(&person, "Enter").await;
        person.sees("h1", "Orders").await;

        person.open("/").await;
        person.wait_for_islands().await;
        press(&person, "Control+k").await;
        write(&person, "chekout/").await;
        person.sees("#found", "“chekout” as “checkout”").await;
        assert_eq!(query(&person).await, "?q=chekout%2F");
        press(&person, "ArrowDown").await;
        person.sees(".hit.product a:focus", "Checkout").await;
    });
}

#[test]
fn a_team_describes_a_product_that_it_finds_by_its_domain() {
    in_browser(async |site| {
        stock(&site.company).await;
        let person = site.member("payments").await;
        person.go_to_section("Domains").await;
        person.sees(".tiles", "1 contract · 1 data product").await;
        person.click("Sales").await;
        person.sees(".hit", "Orders").await;
        person.click("Checkout").await;
        person.sees("#ports", "Orders").await;
        person.click("Describe it").await;
        person.sees("h1", "Publish a data product").await;

        let start = person.value("Data product").await;
        let broken = format!("{start}description: [");
        person.fill("Data product", &broken).await;
        person.click("Publish the product").await;
        person.sees(".problem", "Line ").await;
        site.expect_refusal(422).await;
        assert_eq!(person.value("Data product").await, broken);

        let more = "description: {purpose: The basket}\ninputPorts: [{name: in, version: '1', contractId: carts}]";
        person.fill("Data product", &format!("{start}{more}")).await;
        person.click("Publish the product").await;
        person.sees("#top", "The basket").await;
        person
            .sees("#ports li:has-text('carts')", "Not in the catalog")
            .await;
    });
}
