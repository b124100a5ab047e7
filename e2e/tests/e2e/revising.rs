//! Two people of one team in the editor at once, and what its buttons promise.

use api::Answer;
use catalog::proposals::ProposalView;
use testing::{DAY, Orders};

use crate::editor::{EDIT, in_editor, published};
use crate::support::{Person, Site};

const REVISE: &str = "/publish?contract=orders&proposal=1";
const ORDERS: &str = "apiVersion: v3.1.0
kind: DataContract
id: orders
name: Orders
version: 1.0.0
status: active
schema:
  - name: orders
    properties:
      - name: id
        logicalType: string
      - name: amount
        logicalType: number
        description: What was paid
      - name: coupon
        logicalType: string
      - name: channel
        logicalType: string
";
const COUPON: &str = "      - name: coupon\n        logicalType: string\n";

/// Finance reads `amount` and `coupon`.
async fn two_producers(site: &Site) -> (Person, Person) {
    site.company.publish(ORDERS).await;
    site.company
        .subscribe("finance", &["amount", "coupon"])
        .await;
    (site.member("payments").await, site.member("platform").await)
}

async fn propose_without_coupon(site: &Site) {
    let text = ORDERS.replace(COUPON, "").replace("1.0.0", "2.0.0");
    site.company.publish(text).await;
}

async fn answer(site: &Site, answer: Answer) {
    let (catalog, finance) = (&site.company.catalog, site.company.team("finance"));
    catalog
        .proposals()
        .answer(finance, 1, &answer.into())
        .await
        .unwrap();
}

async fn proposal(site: &Site) -> (ProposalView, String) {
    let (catalog, owner) = (&site.company.catalog, site.company.team("payments"));
    let (_, text) = catalog.proposals().sources(owner, 1).await.unwrap();
    let view = catalog.proposals().get(owner, 1).await.unwrap();
    (view, String::from_utf8(text).unwrap())
}

impl Person {
    async fn rename(&self, old: &str, new: &str) {
        let input = self.of_field(old, "[data-field=name]");
        input.fill("", None).await.unwrap();
        self.page.keyboard().type_text(new, None).await.unwrap();
        self.in_step().await;
    }
}

#[test]
fn a_stale_revision_is_refused_and_then_merged() {
    in_editor(async |site| {
        let (first, second) = two_producers(site).await;
        propose_without_coupon(site).await;
        first.open_editor(REVISE).await;
        first.describe("id", "Mine").await;
        first.fill("Reason", "My reason").await;
        first.sees("#gate", "publishes nothing").await;
        first.sees_count("#gate.stale", 0).await;

        second.open_editor(REVISE).await;
        second.rename("amount", "total").await;
        second.fill("How to migrate", "Their notes").await;
        second.fill("Release time", "2027-04-01T06:00").await;
        second.sees("#gate", "The notice would start again").await;
        second.click("Save the revision").await;
        second.sees("[role=status]", "revision is saved").await;
        answer(site, Answer::Ack).await;

        first.click("Save the revision").await;
        for words in ["revised proposal 1 while", "Their notes", "renamed to"] {
            first.sees("#meanwhile", words).await;
        }
        first.sees("#gate", "First decide").await;
        site.expect_refusal(409).await;
        assert!(!proposal(site).await.1.contains("Mine"));

        // The draft remembers which revision it started from.
        first.open_editor(REVISE).await;
        first.click("Add their changes to mine").await;
        first.sees("#gate", "No team would be asked again").await;
        first.click("Save the revision").await;
        first.sees("[role=status]", "revision is saved").await;
        let (view, text) = proposal(site).await;
        assert!(
            text.contains("Mine") && text.contains("name: total"),
            "{text}"
        );
        assert_eq!(view.proposal.reason.as_deref(), Some("My reason"));
        assert_eq!(view.proposal.notes.as_deref(), Some("Their notes"));
        assert!(view.proposal.release_at.is_some());
        assert_eq!(view.consumers[0].answer, Some(Answer::Ack));
    });
}

#[test]
fn two_people_make_the_same_rename_and_the_subscription_follows() {
    in_editor(async |site| {
        let (first, second) = two_producers(site).await;
        for person in [&first, &second] {
            person.open_editor(EDIT).await;
            person.rename("amount", "total").await;
            person.click("Use 2.0.0").await;
            person.in_step().await;
        }
        first.describe("id", "Mine").await;
        first.sees("#gate", "It would ask finance").await;
        first.sees_count("#gate.stale", 0).await;
        second.describe("total", "Gross, in euros").await;
        second.sees("#changes", "renamed").await;
        second.fill("How to migrate", "Their notes").await;
        second.click("Publish as a proposal").await;
        second.sees("h1", "1.0.0 → 2.0.0").await;

        first.click("Publish as a proposal").await;
        first.sees("#meanwhile", "asks for the same change").await;
        site.expect_refusal(409).await;
        first.click("Add their changes to mine").await;
        first.sees("#gate", "It matches proposal 1").await;
        first.click("Publish as a proposal").await;
        first.sees("#substance", "Their notes").await;

        first.open("/home").await;
        first.sees("#waiting", "Nothing").await;
        answer(site, Answer::Ready).await;
        first.sees("#waiting", "2.0.0 can be released").await;
        first.click("Open it").await;
        first.click("Release 2.0.0").await;
        first.sees("#version", "2.0.0").await;
        let text = published(site, "orders").await;
        assert!(text.contains("Mine") && text.contains("Gross"), "{text}");
        first.open("/contracts/orders?tab=consumers").await;
        first.sees("main", "orders.total").await;
    });
}

#[test]
fn an_outdated_proposal_takes_in_the_hotfix() {
    in_editor(async |site| {
        let (first, second) = two_producers(site).await;
        propose_without_coupon(site).await;
        answer(site, Answer::Ack).await;
        let hotfix = ORDERS.replace("1.0.0", "1.1.0") + "      - name: tax\n";
        site.company.publish(hotfix).await;
        second.open_editor(REVISE).await;
        second.sees("#meanwhile", "orders.tax").await;

        first.open("/home").await;
        first.click("Revise").await;
        first.in_step().await;
        first.click("Add their changes to mine").await;
        first.sees("#changes", "1 change from 1.1.0").await;
        first.click("Save the revision").await;
        first.sees("#substance", "Every team has agreed").await;
        let (view, text) = proposal(site).await;
        assert!(
            text.contains("name: tax") && !text.contains("coupon"),
            "{text}"
        );
        assert_eq!(view.proposal.version, "2.0.0");

        first.click("Withdraw").await;
        first.click("Yes, withdraw").await;
        first.sees("[role=status]", "is withdrawn").await;
        second.click("Save the revision").await;
        second.sees("#refused", "proposal 1 is withdrawn").await;
        site.expect_refusal(409).await;
        first.open(REVISE).await;
        first.sees("#title", "Withdrawn").await;
    });
}

#[test]
fn an_edit_keeps_its_id_and_its_release_time() {
    in_editor(async |site| {
        site.company.publish(Orders::new("1.0.0", &["id"])).await;
        let producer = site.member("payments").await;
        producer.open_editor(EDIT).await;
        producer.sees_count("[data-setting=id][readonly]", 1).await;
        let text = Orders::new("1.1.0", &["id", "tax"]).to_string();
        let other = text.replace("id: orders", "id: sales");
        producer.fill("Contract", &other).await;
        producer.sees("#gate", "A contract keeps its id").await;

        producer.fill("Contract", &text).await;
        producer.sees("#gate", "would go live at once").await;
        producer.click("Add a reason").await;
        producer.fill("How to migrate", "Read tax too").await;
        producer.fill("Release time", "2027-03-02T06:00").await;
        producer.sees("#gate", "would go live on 2 March").await;
        producer.click("Schedule the release").await;
        producer.sees("#substance", "It ships on 2 March").await;
        assert_ne!(published(site, "orders").await, text);
        site.company.wait(DAY).await;
        producer.open("/contracts/orders?tab=history").await;
        producer.sees("main", "Read tax too").await;
    });
}
