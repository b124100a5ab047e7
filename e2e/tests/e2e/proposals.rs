//! Two people look at one proposal at the same time.

use api::Answer;
use testing::{DAY, Orders};

use crate::support::{Person, Site, in_browser};

/// Proposal 1 drops `note`. `finance` reads `note` and `total`.
async fn propose(site: &Site) {
    site.company
        .publish(Orders::new("1.0.0", &["id", "note", "total"]))
        .await;
    site.company.subscribe("finance", &["note", "total"]).await;
    site.company
        .publish(Orders::new("2.0.0", &["id", "total"]))
        .await;
}

async fn watching(site: &Site, team: &str) -> Person {
    let person = site.member(team).await;
    person.open("/proposals/1").await;
    person.wait_for_islands().await;
    person
}

async fn answer_of_finance(site: &Site) -> Option<Answer> {
    let view = site
        .company
        .catalog
        .proposals()
        .get(site.company.team("finance"), 1)
        .await
        .unwrap();
    view.consumers[0].answer
}

#[test]
fn the_producer_sees_answers_arrive_and_keeps_what_it_typed() {
    in_browser(async |site| {
        propose(site).await;
        let (producer, consumer) = (
            watching(site, "payments").await,
            watching(site, "finance").await,
        );
        producer.sees("#standing", "No answer yet").await;
        producer.fill("Add a comment", "Half a thought").await;

        consumer.click("ACK").await;
        producer.sees("#standing", "✓ ACK").await;
        producer.sees("#activity", "finance acknowledged").await;

        consumer.click("Change our answer").await;
        consumer.click("We have already migrated").await;
        producer.sees("#substance h2", "It may ship now").await;
        assert_eq!(producer.value("Add a comment").await, "Half a thought");
        producer.click("Release 2.0.0").await;
        consumer.sees("#title", "Released").await;
    });
}

#[test]
fn an_objection_needs_a_comment_and_outlasts_the_notice_until_it_is_waived() {
    in_browser(async |site| {
        propose(site).await;
        let (producer, consumer) = (
            watching(site, "payments").await,
            watching(site, "finance").await,
        );
        consumer.click("Ask for more time").await;
        consumer.fill("We need until", "2027-04-30").await;
        consumer
            .page
            .locator("button[value=object]")
            .click(None)
            .await
            .unwrap();
        consumer.sees("#problem", "Say in the comment").await;
        site.expect_refusal(422).await;
        assert_eq!(consumer.value("We need until").await, "2027-04-30");
        consumer
            .fill("Comment", "The year-end close needs it")
            .await;
        consumer
            .page
            .locator("button[value=object]")
            .click(None)
            .await
            .unwrap();
        producer
            .sees(
                "#standing",
                "“The year-end close needs it” Asks for time until 30 April",
            )
            .await;

        let admin = watching(site, "admin").await;
        admin
            .sees("main", "Once the notice has ended, you can waive")
            .await;
        site.company.wait(14 * DAY).await;
        producer.click("Release 2.0.0").await;
        producer.sees("[role=alert]", "finance objects").await;

        admin.open("/proposals/1").await;
        admin
            .fill("Reason for the waiver", "Agreed with the controller")
            .await;
        admin
            .page
            .locator("button:text-is('Waive')")
            .click(None)
            .await
            .unwrap();
        consumer.sees("#standing", "Objection waived").await;
        consumer
            .sees("#activity", "Agreed with the controller")
            .await;
        producer.sees("#substance h2", "It may ship now").await;
        producer.click("Release 2.0.0").await;
        producer.sees("#version", "2.0.0").await;
    });
}

#[test]
fn a_revision_made_while_the_page_was_open_is_not_signed() {
    in_browser(async |site| {
        propose(site).await;
        let (producer, consumer) = (
            watching(site, "payments").await,
            watching(site, "finance").await,
        );
        consumer.fill("Comment", "Fine with us").await;

        producer.click("Revise").await;
        producer
            .fill("Contract", &Orders::new("2.0.0", &["id"]).to_string())
            .await;
        producer.click("Save the revision").await;
        producer.sees("#activity", "the notice starts again").await;
        consumer
            .sees("#substance", "orders.total was removed")
            .await;

        consumer.click("ACK").await;
        consumer
            .sees("#problem", "has changed since you opened this")
            .await;
        site.expect_refusal(409).await;
        assert_eq!(answer_of_finance(site).await, None);
        consumer.sees(".urgent", "orders.total was removed").await;
        assert_eq!(consumer.value("Comment").await, "Fine with us");

        consumer.click("ACK").await;
        producer.sees("#standing", "✓ ACK").await;
        producer.click("Show as text diff").await;
        producer
            .sees(".diff", "-       - {name: total, logicalType: string}")
            .await;
    });
}

#[test]
fn the_link_in_a_notice_leads_through_sign_in_and_answers_nothing() {
    in_browser(async |site| {
        propose(site).await;
        let person = site.visitor(true).await;
        person.open("/proposals/1?answer=ack").await;
        person
            .fill("Email", &site.company.person("finance").await)
            .await;
        person.fill("Password", testing::PASSWORD).await;
        person.click("Sign in").await;
        person.sees(".urgent", "What changes for finance").await;
        assert_eq!(answer_of_finance(site).await, None);
    });
}

#[test]
fn a_request_becomes_a_proposal() {
    in_browser(async |site| {
        site.company
            .publish(Orders::new("1.0.0", &["id", "note"]))
            .await;
        site.company.subscribe("fraud", &["note"]).await;
        let (producer, consumer) = (site.member("payments").await, site.member("finance").await);
        consumer.open("/contracts/orders").await;
        consumer.click("Ask for a change").await;
        consumer.fill("What should change", "Drop the note").await;
        consumer.click("Ask payments").await;
        consumer.sees("h1", "Drop the note").await;

        producer.go_to_section("Inbox").await;
        producer.click("finance asks for").await;
        producer.click("Make the change").await;
        producer
            .fill("Contract", &Orders::new("2.0.0", &["id"]).to_string())
            .await;
        producer.click("Publish").await;
        producer.sees("h1", "Orders 1.0.0 → 2.0.0").await;
        consumer.open("/requests/1").await;
        consumer.sees(".heading", "See proposal 1").await;
    });
}
