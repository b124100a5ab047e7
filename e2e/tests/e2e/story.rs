use catalog::publishing::Publish;
use testing::{DAY, Orders};

use crate::support::in_browser;

#[test]
fn a_rename_ships_after_the_ack_and_the_notice() {
    in_browser(async |site| {
        let other = Orders::new("1.0.0", &["sku"])
            .to_string()
            .replace("orders", "stock")
            .replace("Orders", "Stock");
        site.company
            .catalog
            .publishing()
            .publish(site.company.team("fraud"), &Publish::new(other))
            .await
            .unwrap();

        let producer = site.member("payments").await;
        producer.go_to_section("Publish").await;
        let first = Orders::new(
            "1.0.0",
            &["id", "amount, description: The basis of **gross** revenue"],
        );
        producer.fill("Contract", &first.to_string()).await;
        producer.click("Publish").await;
        producer.sees("[role=status]", "1.0.0 is published").await;
        producer
            .sees("tr[id='orders.amount'] strong", "gross")
            .await;

        let consumer = site.member("finance").await;
        consumer.sees_count(".hit", 2).await;
        consumer.wait_for_islands().await;
        consumer.page.keyboard().press("/", None).await.unwrap();
        consumer
            .page
            .keyboard()
            .type_text("revenue", None)
            .await
            .unwrap();
        consumer.sees_count(".hit", 1).await;
        consumer.sees(".hit mark", "revenue").await;
        consumer.click("Orders").await;
        consumer.click("Subscribe").await;
        consumer.fill("What reads it", "Board report").await;
        consumer.fill("Purpose", "Reports revenue").await;
        consumer.tick("orders.amount").await;
        consumer.click("Subscribe").await;
        consumer.sees(".rows", "Reads orders.amount").await;

        producer.click("Publish a change").await;
        let renamed = producer
            .value("Contract")
            .await
            .replace("1.0.0", "2.0.0")
            .replace("name: amount", "name: total");
        producer.fill("Contract", &renamed).await;
        producer.fill("Reason", "A clearer name").await;
        producer.click("Publish").await;
        producer
            .sees("[role=status]", "2.0.0 is held as a proposal")
            .await;
        producer.sees("#substance h2", "Waiting for finance").await;

        consumer.go_to_section("Inbox").await;
        consumer.click("Orders 2.0.0 needs your answer").await;
        consumer
            .sees(".urgent", "may have been renamed to total")
            .await;
        consumer.click("ACK: we will be ready by 15 March").await;
        consumer
            .sees("#standing", "1 of 1 affected team has answered")
            .await;

        producer.click("Release 2.0.0").await;
        producer
            .sees("[role=alert]", "The notice runs until 15 March 2027")
            .await;
        consumer.open("/contracts/orders").await;
        consumer.sees("#version", "1.0.0").await;

        site.company.wait(14 * DAY).await;
        producer.click("Release 2.0.0").await;
        producer.sees("[role=status]", "2.0.0 is released").await;
        consumer.open("/contracts/orders").await;
        consumer.sees("#version", "2.0.0").await;
        consumer.sees("tr[id='orders.total']", "1 team").await;
    });
}

#[test]
fn search_as_you_type_keeps_the_address_and_the_filters() {
    in_browser(async |site| {
        site.company
            .publish(Orders::new("1.0.0", &["coupon"]))
            .await;
        let person = site.member("finance").await;
        person.open("/?owner=payments").await;
        person.wait_for_islands().await;
        let search = person.page.locator("input[type=search]");
        search.press_sequentially("zebra", None).await.unwrap();
        person.sees("#results", "No contract fits").await;
        search.fill("coup", None).await.unwrap();
        person.sees(".hit mark", "coupon").await;
        let query = person.page.evaluate_value("location.search").await.unwrap();
        assert_eq!(query, "?q=coup&owner=payments");
    });
}

#[test]
fn the_first_admin_sets_up_and_invites_a_colleague() {
    in_browser(async |site| {
        let secret = site
            .company
            .catalog
            .accounts()
            .set_up_link()
            .await
            .unwrap()
            .unwrap();
        let admin = site.visitor(true).await;
        admin.open(&format!("/join/{secret}")).await;
        admin.fill("Your name", "The admin").await;
        admin.fill("Email", "first@example.com").await;
        admin.fill("Your team", "data").await;
        admin.fill("Password", testing::PASSWORD).await;
        admin.click("Save and sign in").await;
        admin.sees("main", "Publish the first contract").await;

        admin.open("/people").await;
        admin.fill("Name", "A colleague").await;
        admin.fill("Email", "second@example.com").await;
        admin.fill("Teams", "finance").await;
        admin.click("Create the invitation").await;
        let link = admin.page.locator(".secret").inner_text().await.unwrap();

        let colleague = site.visitor(true).await;
        colleague.open(link.strip_prefix(&site.url).unwrap()).await;
        colleague.fill("Password", testing::PASSWORD).await;
        colleague.click("Save and sign in").await;
        colleague.sees(".account summary", "finance").await;

        colleague.open("/teams/finance").await;
        colleague.click("Create a token").await;
        colleague.fill("Name", "deploys").await;
        colleague
            .page
            .locator("button:text-is('Create')")
            .click(None)
            .await
            .unwrap();
        let token = colleague
            .page
            .locator(".secret")
            .inner_text()
            .await
            .unwrap();
        let bearer = site
            .company
            .catalog
            .accounts()
            .actor_for_token(&token, None)
            .await
            .unwrap();
        assert_eq!(bearer.team(), Some("finance"));
    });
}
