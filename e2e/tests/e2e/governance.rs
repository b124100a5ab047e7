use catalog::Actor;
use catalog::accounts::TeamChange;
use testing::Orders;

use crate::support::{Person, Site, in_browser};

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

async fn two_reviewers(site: &Site) -> (Person, Person) {
    let change = TeamChange {
        governance: Some(true),
        ..TeamChange::default()
    };
    let (catalog, admin) = (&site.company.catalog, Actor::operator());
    catalog
        .accounts()
        .change_team(&admin, "fraud", &change)
        .await
        .unwrap();
    (site.member("privacy").await, site.member("fraud").await)
}

async fn press(person: &Person, key: &str) {
    person.wait_for_islands().await;
    person.page.keyboard().press(key, None).await.unwrap();
}

async fn decide(person: &Person, decision: &str) {
    let button = person
        .page
        .locator(format!("#review button[value={decision}]"));
    button.click(None).await.unwrap();
}

#[test]
fn ticks_outlast_a_click_a_decision_and_a_colleagues_rejection() {
    in_browser(async |site| {
        let fields = ["email", "phone", "iban", "dob", "ssn"];
        site.company.publish(Orders::new("1.0.0", &fields)).await;
        let (first, second) = two_reviewers(site).await;
        first.open("/governance").await;
        first
            .sees(".heading", "0 of 5 declared or suspected fields reviewed")
            .await;
        first.wait_for_islands().await;
        first.click("Tick all 5").await;
        first.sees_count(".queue input:checked", 5).await;
        first.click("orders.iban").await;
        first.sees("#review h2", "orders.iban").await;
        first.fill("Comment for payments", "For refunds").await;
        for (field, comment) in [("orders.ssn", ""), ("orders.iban", "For refunds")] {
            first.click(field).await;
            first.sees("#review h2", field).await;
            assert_eq!(first.value("Comment for payments").await, comment);
        }
        press(&first, "a").await;
        first.sees("[role=status]", "orders.iban is approved").await;
        first.sees_count(".queue input:checked", 4).await;

        second.open("/governance?review=2").await;
        second.fill("Comment for payments", "Drop it").await;
        decide(&second, "reject").await;
        second
            .sees("[role=status]", "orders.phone is rejected")
            .await;

        first.click("Decide the ticked fields together").await;
        first.fill("One comment for all", "For invoices").await;
        first.click("Approve all ticked").await;
        first.sees("#unseen", "Drop it").await;
        site.expect_refusal(409).await;
        first.sees_count(".queue input:checked", 3).await;
        assert_eq!(first.value("One comment for all").await, "For invoices");

        let retyped = [
            "email",
            "phone",
            "iban",
            "dob, description: Birthday",
            "ssn",
        ];
        site.company.publish(Orders::new("", &retyped)).await;
        first.click("Approve all ticked").await;
        first.sees("#problem", "a ticked field has changed").await;
        site.expect_refusal(409).await;
        first.sees_count(".queue input:checked", 2).await;
        first.click("Approve all ticked").await;
        first.sees("[role=status]", "2 fields are approved").await;
        first.open("/contracts/orders").await;
        first.sees(".banner.bad", "orders.phone: Drop it").await;
    });
}

#[test]
fn a_stale_approval_keeps_the_rejection_and_a_detail_can_be_emptied() {
    in_browser(async |site| {
        site.company.publish(Orders::new("1.0.0", &["email"])).await;
        let (first, second) = two_reviewers(site).await;
        for person in [&first, &second] {
            person.open("/governance").await;
        }
        second.fill("Keep for", "90 days").await;
        second.fill("Comment for payments", "Drop it").await;
        decide(&second, "reject").await;
        second.sees("[role=status]", "is rejected").await;

        first.fill("Comment for payments", "Fine by me").await;
        decide(&first, "approve").await;
        first.sees("#unseen", "Drop it").await;
        site.expect_refusal(409).await;
        first.sees("#review .chip", "Rejected").await;
        assert_eq!(first.value("Comment for payments").await, "Fine by me");
        assert_eq!(first.value("Keep for").await, "90 days");

        first.fill("Keep for", "").await;
        decide(&first, "approve").await;
        first.sees("[role=status]", "is approved").await;
        first.open("/governance?state=any").await;
        assert_eq!(first.value("Keep for").await, "");
        first.sees("#review .history", "Drop it").await;
    });
}

#[test]
fn both_teams_see_a_rejected_access_and_every_field_is_on_record() {
    in_browser(async |site| {
        let fields = Vec::from_iter((0..37).map(|number| format!("f{number}, tags: [pii]")));
        let fields = Vec::from_iter(fields.iter().map(String::as_str));
        site.company.publish(Orders::new("1.0.0", &fields)).await;
        site.company.subscribe("marketing", &[]).await;
        let officer = site.member("privacy").await;
        officer
            .open("/governance?tab=access&contract=Orders&team=Marketing")
            .await;
        officer.click("Show 25 more").await;
        officer.sees(".request details[open]", "orders.f36").await;
        officer.fill("Comment for marketing", "Use the id").await;
        officer.click("Reject").await;
        officer.sees("[role=status]", "is rejected").await;
        officer.open("/governance?tab=inventory").await;
        officer
            .sees(".readers", "marketing: The monthly report ✕ Rejected")
            .await;
        officer.open("/contracts/orders/evidence").await;
        officer
            .sees(
                ".card:has(h2:text('Access to personal data'))",
                "orders.f36",
            )
            .await;

        for team in ["marketing", "payments"] {
            let person = site.member(team).await;
            person.open("/home").await;
            person
                .sees("#waiting", "Governance rejected the access")
                .await;
            person.click("See why").await;
            person.sees("main", "Use the id").await;
            person.open("/contracts/orders?tab=consumers").await;
            person.sees(".rejection", "Use the id").await;
        }
    });
}
