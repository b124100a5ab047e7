//! Pages that stay open while a colleague acts, and buttons that are clicked twice.

use api::Answer;
use catalog::accounts::NewPerson;
use catalog::publishing::Publish;
use catalog::subscriptions::SubscriptionKey;
use catalog::{Actor, Paging};
use testing::{DAY, Orders, PASSWORD};

use crate::support::{Person, Site, in_browser};

/// Proposal 1 drops `total`, which `finance` and `fraud` read.
async fn propose(site: &Site) {
    let company = &site.company;
    company
        .publish(Orders::new("1.0.0", &["id", "total"]))
        .await;
    company.subscribe("finance", &["total"]).await;
    company.subscribe("fraud", &["total"]).await;
    company.publish(Orders::new("2.0.0", &["id"])).await;
}

async fn at(site: &Site, team: &str, page: &str) -> Person {
    let person = site.member(team).await;
    person.open(page).await;
    person.wait_for_islands().await;
    person
}

/// The first request gets through, but the browser shows only the answer to the second.
async fn double_click(person: &Person, words: &str) {
    let script = format!(
        "(() => {{
            const button = [...document.querySelectorAll('main button')].find(it => it.textContent.includes({words:?}));
            fetch(button.form.action, {{method: 'POST', credentials: 'same-origin', redirect: 'manual', body: new URLSearchParams(new FormData(button.form))}})
                .catch(() => {{}});
            setTimeout(() => button.click(), 20);
        }})()"
    );
    person.read(&script).await;
}

#[test]
fn a_waiver_of_silence_does_not_waive_a_later_objection() {
    in_browser(async |site| {
        propose(site).await;
        site.company.wait(20 * DAY).await;
        let admin = at(site, "admin", "/proposals/1").await;
        let finance = at(site, "finance", "/proposals/1").await;
        let fraud = at(site, "fraud", "/proposals/1").await;
        admin
            .fill("Reason for the waiver", "They never answer")
            .await;
        finance.fill("Comment", "We close the year on it").await;
        let object = finance.page.locator("button[value=object]");
        object.click(None).await.unwrap();
        finance.sees("[role=status]", "objection is recorded").await;
        fraud.click("ACK").await;
        fraud.sees("[role=status]", "ACK is recorded").await;

        let waive = admin.page.locator("main button:text-is('Waive')");
        waive.click(None).await.unwrap();
        admin.sees("#unseen", "We close the year on it").await;
        site.expect_refusal(409).await;
        assert_eq!(
            admin.value("Reason for the waiver").await,
            "They never answer"
        );
        let view = site
            .company
            .catalog
            .proposals()
            .get(&Actor::operator(), 1)
            .await
            .unwrap();
        assert_eq!(view.consumers[0].answer, Some(Answer::Object));
        assert!(view.consumers[0].objects());

        waive.click(None).await.unwrap();
        admin
            .sees("#activity", "waived the objection of finance")
            .await;
    });
}

#[test]
fn resolving_an_incident_keeps_the_cause_that_a_colleague_set() {
    in_browser(async |site| {
        propose(site).await;
        let finance = at(site, "finance", "/incidents?report&contract=orders").await;
        finance.fill("What is wrong", "Totals are in cents").await;
        finance.click("Open the incident").await;
        finance.sees("#title", "Totals are in cents").await;
        let owner = at(site, "payments", "/incidents/1").await;
        owner.fill("Hours lost", "3").await;

        let cause = finance.input("Cause");
        cause.select_option("other", None).await.unwrap();
        finance.fill("Hours lost", "5").await;
        finance.click("Save").await;
        finance.sees("[role=status]", "Saved").await;

        owner.click("Resolve").await;
        owner.sees("#unseen", "the cause to").await;
        site.expect_refusal(409).await;
        owner
            .sees(".input .problem", "Meanwhile this became: 5")
            .await;
        assert_eq!(owner.value("Cause").await, "other");
        assert_eq!(owner.value("Hours lost").await, "3");
        owner.click("Resolve").await;
        owner.sees("[role=status]", "Resolved").await;
        let incident = site
            .company
            .catalog
            .incidents()
            .get(&Actor::operator(), 1)
            .await
            .unwrap();
        assert_eq!(
            (incident.cause.as_str(), incident.hours_lost),
            ("other", 3.0)
        );
    });
}

#[test]
fn a_double_click_keeps_what_is_shown_once() {
    in_browser(async |site| {
        let (catalog, operator) = (&site.company.catalog, &Actor::operator());
        let owner = at(site, "payments", "/teams/payments").await;
        let name = owner.page.locator("form[action$='/tokens'] [name=name]");
        if !name.is_visible().await.unwrap() {
            let fold = owner
                .page
                .locator("details:has(form[action$='/tokens']) > summary");
            fold.click(None).await.unwrap();
        }
        name.fill("deploy", None).await.unwrap();
        double_click(&owner, "Create").await;
        owner.sees("main", "cst_").await;
        let tokens = catalog
            .accounts()
            .tokens(operator, "payments", &Paging::default())
            .await;
        assert_eq!(tokens.unwrap().items.len(), 2);

        let new = NewPerson {
            email: "new@example.com".to_owned(),
            name: "The newcomer".to_owned(),
            ..NewPerson::default()
        };
        let link = catalog
            .accounts()
            .invite(operator, &new)
            .await
            .unwrap()
            .link();
        let newcomer = site.visitor(true).await;
        newcomer.open(&link).await;
        let password = newcomer.page.locator("[name=password]");
        password.fill(PASSWORD, None).await.unwrap();
        double_click(&newcomer, "").await;
        newcomer.sees("nav[aria-label=Main]", "Inbox").await;
    });
}

#[test]
fn a_live_update_keeps_the_focus_and_takes_away_what_can_no_longer_be_done() {
    in_browser(async |site| {
        propose(site).await;
        let producer = at(site, "payments", "/proposals/1").await;
        let finance = at(site, "finance", "/proposals/1").await;
        let fraud = at(site, "fraud", "/proposals/1").await;
        let revise = producer.page.locator("#substance a:text-is('Revise')");
        revise.focus().await.unwrap();
        fraud.click("ACK").await;
        producer.sees("#substance h2", "Waiting for finance").await;
        producer.sees("#standing", "✓ ACK").await;
        assert_eq!(
            producer.read("document.activeElement.textContent").await,
            "Revise"
        );

        finance.fill("Comment", "Half a thought").await;
        producer.click("Withdraw").await;
        producer.click("Yes, withdraw").await;
        finance.sees("#title", "Withdrawn").await;
        finance.sees_count("button[name=answer]:visible", 0).await;
        assert_eq!(finance.value("Comment").await, "Half a thought");
    });
}

const SUBSCRIPTION: &str = "/contracts/orders/subscribe?name=report&team=finance";

async fn fields_and_purpose(site: &Site) -> (Vec<String>, String) {
    let key = SubscriptionKey {
        contract: "orders",
        name: "report",
        team: None,
    };
    let (catalog, finance) = (&site.company.catalog, site.company.team("finance"));
    let subscription = catalog.subscriptions().get(finance, key).await.unwrap();
    (subscription.fields, subscription.purpose)
}

#[test]
fn neither_back_nor_a_second_try_undoes_a_colleagues_ticks() {
    in_browser(async |site| {
        let company = &site.company;
        company
            .publish(Orders::new("1.0.0", &["a", "b", "c"]))
            .await;
        company.subscribe("finance", &["a"]).await;
        let person = at(site, "finance", SUBSCRIPTION).await;
        person.fill("Purpose", "Taxes").await;
        company.subscribe("finance", &["b"]).await;
        person.tick("orders.c").await;
        person.click("Save").await;
        person.sees("#unseen", "report").await;
        site.expect_refusal(409).await;
        person.click("Save").await;
        person.sees("[role=status]", "saved").await;
        let (fields, purpose) = fields_and_purpose(site).await;
        assert_eq!(fields, ["orders.b", "orders.c"]);
        assert_eq!(purpose, "Taxes");

        person.open(SUBSCRIPTION).await;
        person.fill("Purpose", "Audits").await;
        person.click("Save").await;
        person.sees("[role=status]", "saved").await;
        company.subscribe("finance", &["a"]).await;
        person.page.go_back(None).await.unwrap();
        person.wait_for_islands().await;
        assert_eq!(person.value("Purpose").await, "The monthly report");
        person.sees_count("[name=fields]:checked", 1).await;

        person.fill("Purpose", "Forecasts").await;
        let colleague = at(site, "admin", SUBSCRIPTION).await;
        colleague.click("End the subscription").await;
        colleague.click("Yes, end").await;
        colleague.sees("[role=status]", "has ended").await;
        person.click("Save").await;
        person.sees("main pre", "Forecasts").await;
        site.expect_refusal(409).await;
    });
}

#[test]
fn a_second_try_keeps_a_colleagues_formula() {
    in_browser(async |site| {
        let first = at(site, "finance", "/glossary?new=Churn").await;
        first.fill("Definition", "Who left").await;
        let kind = first.input("Kind");
        kind.select_option("metric", None).await.unwrap();
        first
            .page
            .locator("main form .primary")
            .click(None)
            .await
            .unwrap();
        first.sees("[role=status]", "in the glossary").await;
        first.open("/glossary/churn/edit").await;
        let second = at(site, "admin", "/glossary/churn/edit").await;
        second.fill("Formula", "left / all").await;
        second.click("Save").await;
        second.sees("[role=status]", "Saved").await;

        first.fill("Definition", "Who left in a month").await;
        first.click("Save").await;
        first.sees("#unseen", "churn").await;
        site.expect_refusal(409).await;
        first.click("Save").await;
        first.sees("[role=status]", "Saved").await;
        first.sees("main", "left / all").await;
        first.sees("main", "Who left in a month").await;
    });
}

#[test]
fn what_a_live_page_has_shown_counts_as_seen() {
    in_browser(async |site| {
        propose(site).await;
        let finance = at(site, "finance", "/proposals/1").await;
        let (catalog, owner) = (&site.company.catalog, site.company.team("payments"));
        let narrowed = Orders::new("2.0.0", &["id", "total, logicalType: integer"]);
        let revision = Publish::new(narrowed.to_string());
        catalog
            .publishing()
            .revise(owner, 1, &revision)
            .await
            .unwrap();
        finance.sees("#activity", "revised").await;
        finance.sees("#changes-for-finance", "integer").await;
        finance.fill("Add a comment", "Why not a decimal?").await;
        let send = finance.page.locator("#commenting button");
        send.click(None).await.unwrap();
        finance.sees("#activity", "Why not a decimal?").await;
    });
}

#[test]
fn back_after_signing_out_shows_nothing() {
    in_browser(async |site| {
        let reviewer = at(site, "privacy", "/governance?tab=inventory").await;
        for control in [".account summary", ".account button:text-is('Sign out')"] {
            reviewer.page.locator(control).click(None).await.unwrap();
        }
        reviewer.sees("h1", "Sign in").await;
        reviewer.page.go_back(None).await.unwrap();
        assert!(
            reviewer.page.url().contains("/sign-in?next=%2Fgovernance"),
            "{}",
            reviewer.page.url()
        );
    });
}

#[test]
fn what_one_person_typed_is_not_carried_to_another() {
    in_browser(async |site| {
        propose(site).await;
        let browser = at(site, "finance", "/proposals/1").await;
        browser.fill("Add a comment", "Private").await;
        // As if the other form was sent, and its answer never came.
        let send = "document.querySelector('main form[method=post]:not([data-kept])')
            .dispatchEvent(new Event('submit', { bubbles: true }))";
        browser.read(send).await;
        let stored = "JSON.stringify({...sessionStorage}).includes('Private')";
        assert_eq!(browser.read(stored).await, true);

        let mut colleague = site.visitor(true).await;
        let context = browser.page.context().unwrap();
        context.clear_cookies(None).await.unwrap();
        colleague.page = context.new_page().await.unwrap();
        colleague
            .sign_in(&site.company.person("payments").await)
            .await;
        browser.open("/proposals/1").await;
        browser.wait_for_islands().await;
        assert_eq!(browser.value("Add a comment").await, "");
        assert_eq!(browser.read(stored).await, false);
    });
}

#[test]
fn sending_one_form_keeps_what_was_typed_in_another() {
    in_browser(async |site| {
        propose(site).await;
        let finance = at(site, "finance", "/proposals/1").await;
        finance.fill("Comment", "We close the books with it").await;
        for comment in ["Why now?", "And why this field?"] {
            finance.fill("Add a comment", comment).await;
            finance.read("document.body.classList.add('old')").await;
            let send = finance.page.locator("#commenting button");
            send.click(None).await.unwrap();
            finance.sees_count("body:not(.old)", 1).await;
            finance.wait_for_islands().await;
            assert_eq!(finance.value("Comment").await, "We close the books with it");
            assert_eq!(finance.value("Add a comment").await, "");
        }
        finance.click("Object").await;
        finance
            .sees("#activity", "We close the books with it")
            .await;
        finance.open("/proposals/1").await;
        finance.wait_for_islands().await;
        assert_eq!(finance.value("Comment").await, "");
    });
}
