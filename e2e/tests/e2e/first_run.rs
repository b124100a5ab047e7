//! From an empty database to the first subscriber, by following what the pages say.

use testing::{Orders, PASSWORD};

use crate::support::in_browser;

const NEXT: &str = ".guide [aria-current=step]";

#[test]
fn an_empty_installation_walks_its_admin_to_the_first_subscriber() {
    in_browser(async |site| {
        let server = site.fresh_server().await;
        let admin = site.visitor_of(&server).await;
        let secret = server
            .catalog
            .accounts()
            .set_up_link()
            .await
            .unwrap()
            .unwrap();
        admin.open(&format!("/join/{secret}")).await;
        admin.fill("Your name", "The admin").await;
        admin.fill("Email", "first@example.com").await;
        admin.fill("Password", PASSWORD).await;
        admin.click("Save and sign in").await;
        admin.sees(".guide", "0 of 4 done").await;

        admin.go_to_section("Catalog").await;
        admin.click("Set up, step by step").await;
        admin.fill("Your team", "Pay Ments").await;
        admin.click("Start the team").await;
        admin.sees("#problem", "A slug is made of").await;
        site.expect_refusal(422).await;
        assert_eq!(admin.value("Your team").await, "Pay Ments");
        admin.fill("Your team", "payments").await;
        admin.click("Start the team").await;
        admin.sees(NEXT, "Publish a contract").await;

        admin.click("Publish the first contract").await;
        admin
            .fill("Contract", &Orders::new("1.0.0", &["id"]).to_string())
            .await;
        admin.click("Publish").await;
        admin.sees("#version", "1.0.0").await;
        admin.go_to_section("Home").await;
        admin.sees(".guide", "2 of 4 done").await;

        admin.fill("The other team", "finance").await;
        admin.click("Add the team").await;
        admin.sees(NEXT, "Get the first subscriber").await;
        admin.sees(".account summary", "payments").await;
        admin.click("Subscribe as finance").await;
        admin.fill("What reads it", "Board report").await;
        admin.fill("Purpose", "Reports revenue").await;
        admin.click("Subscribe").await;
        admin.sees(".rows", "Board report").await;

        admin.go_to_section("Home").await;
        admin.sees("#read", "Orders").await;
        admin.sees_count(".guide", 0).await;
    });
}
