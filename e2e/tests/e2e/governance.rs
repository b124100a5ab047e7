use testing::Orders;

use crate::support::in_browser;

#[test]
fn an_unflagged_email_is_held_approved_and_released() {
    in_browser(async |site| {
        site.company.publish(Orders::new("1.0.0", &["id"])).await;
        site.company.subscribe("finance", &[]).await;

        let producer = site.member("payments").await;
        producer.open("/contracts/orders").await;
        producer.click("Publish a change").await;
        let next = Orders::new(
            "1.1.0",
            &["id", "customer_email, examples: [ann@shop.example]"],
        );
        producer.fill("Contract", &next.to_string()).await;
        producer.click("Publish").await;
        producer
            .sees("[role=status]", "because it changes personal data")
            .await;
        producer
            .sees("#substance h2", "Waiting for governance")
            .await;

        let officer = site.member("privacy").await;
        officer.go_to_section("Governance").await;
        officer.sees(".queue .chosen", "Holds a release").await;
        officer
            .sees("#review", "name suggests an email address")
            .await;
        officer.sees("#review", "finance: The monthly report").await;
        officer.fill("Keep for", "90 days").await;
        officer
            .page
            .locator("#review button[value=reject]")
            .click(None)
            .await
            .unwrap();
        officer.sees("#problem", "what the owner must do").await;
        site.expect_refusal(422).await;
        assert_eq!(officer.value("Keep for").await, "90 days");
        officer.click("Approve as PII").await;
        officer.sees("[role=status]", "is approved").await;

        producer.sees("#substance h2", "It may ship now").await;
        producer.click("Release 1.1.0").await;
        producer.sees("[role=status]", "1.1.0").await;
        producer.open("/contracts/orders").await;
        let row = "tr[id='orders.customer_email']";
        producer.sees(row, "PII · approved").await;
        producer.sees(row, "ann@shop.example").await;
        let consumer = site.member("finance").await;
        consumer.open("/contracts/orders").await;
        consumer.sees(row, "examples hidden").await;

        officer.click("Access requests").await;
        officer
            .fill("Comment for finance", "<b>Only</b> for invoices")
            .await;
        officer.click("Approve access").await;
        officer.sees("[role=status]", "The access of finance").await;
        officer.open("/governance?tab=inventory").await;
        officer.sees(".record tbody", "Kept: 90 days").await;
        officer.open("/contracts/orders/evidence").await;
        officer.sees("main", "<b>Only</b> for invoices").await;
    });
}

#[test]
fn the_queue_is_worked_by_keyboard_and_in_bulk_without_scripts() {
    in_browser(async |site| {
        let fields = ["email", "phone", "iban", "dob", "ssn"];
        site.company.publish(Orders::new("1.0.0", &fields)).await;
        let email = site.company.person("privacy").await;
        let officer = site.visitor(true).await;
        officer.sign_in(&email).await;
        officer.open("/governance").await;
        let press = async |key| officer.page.keyboard().press(key, None).await.unwrap();
        officer.wait_for_islands().await;
        press("x").await;
        press("j").await;
        officer.sees("#review h2", "orders.phone").await;
        officer.sees_count(".queue input:checked", 1).await;
        press("d").await;
        officer
            .sees("[role=status]", "orders.phone is dismissed")
            .await;
        officer.sees("#review h2", "orders.iban").await;
        officer.wait_for_islands().await;
        press("r").await;
        officer
            .page
            .keyboard()
            .type_text("drop and mask", None)
            .await
            .unwrap();
        press("Escape").await;
        press("r").await;
        officer
            .sees("[role=status]", "orders.iban is rejected")
            .await;

        let plain = site.visitor(false).await;
        plain.sign_in(&email).await;
        plain.open("/governance").await;
        plain.tick("1").await;
        plain.tick("5").await;
        plain.click("Decide the ticked fields together").await;
        plain.click("Approve all ticked").await;
        plain.sees("[role=status]", "2 fields are approved").await;
        plain.sees_count(".queue li", 1).await;
        plain.open("/contracts/orders").await;
        plain
            .sees(".banner.bad", "orders.iban: drop and mask")
            .await;
        plain.sees("tr[id='orders.dob']", "Suspected PII").await;
    });
}
