//! Orders, filters and pickers, and what they show when the server does not answer.

use catalog::Actor;
use catalog::accounts::TeamChange;
use catalog::glossary::TermDraft;
use testing::{Company, Orders};

use crate::audit::Auditor;
use crate::support::{Person, in_browser};

const DOWN: &str = "() => Promise.reject(new TypeError('Failed to fetch'))";
const HANGING: &str = "() => new Promise(() => {})";

async fn stock(company: &Company) {
    let fields = [
        "nettoumsatz, businessName: Net takings",
        "email, description: Of the Café",
        "gebuehr",
    ];
    let object = "  - name: orders\n";
    let orders = Orders::new("1.0.0", &fields).to_string();
    let orders = orders.replace(
        object,
        &format!("{object}    businessName: Sales journal\n"),
    );
    company.publish(orders).await;
    let draft = Orders::new("1.0.0", &["umsatz"])
        .status("draft")
        .to_string();
    let draft = draft.replace("id: orders\nname: Orders", "id: x17\nname: Abrechnung");
    company.publish(draft).await;
    company.subscribe("finance", &[]).await;
    let renamed = TeamChange {
        name: Some("Équipe Trésorerie".to_owned()),
        ..TeamChange::default()
    };
    let admin = Actor::operator();
    company
        .catalog
        .accounts()
        .change_team(&admin, "finance", &renamed)
        .await
        .unwrap();
}

async fn press(person: &Person, key: &str) {
    person.page.keyboard().press(key, None).await.unwrap();
}

async fn type_in(person: &Person, selector: &str, text: &str) {
    person
        .page
        .locator(selector)
        .fill(text, None)
        .await
        .unwrap();
}

/// `None` is the real server again.
async fn answer_with(person: &Person, fetch: Option<&str>) {
    let script = format!(
        "window.real ??= fetch; window.fetch = {}; 0",
        fetch.unwrap_or("real")
    );
    person.page.evaluate_expression(&script).await.unwrap();
}

async fn audit(person: &Person) {
    if let Some(mut auditor) = Auditor::new() {
        auditor.audit(person).await;
        auditor.finish(1);
    }
}

#[test]
fn the_most_read_comes_first_and_another_order_lasts_while_one_types() {
    in_browser(async |site| {
        stock(&site.company).await;
        let term = TermDraft {
            name: "Net takings".to_owned(),
            synonyms: vec!["Turnover".to_owned()],
            definition: "What is **left**.".to_owned(),
            ..TermDraft::default()
        };
        let finance = site.company.team("finance");
        site.company
            .catalog
            .glossary()
            .define_term(finance, &term)
            .await
            .unwrap();
        let person = site.member("fraud").await;
        person.sees(".hit h2", "Orders").await;
        person.sees(".orders [aria-current]", "Most read").await;
        person.click("Name").await;
        person.sees(".hit h2", "Abrechnung").await;
        person.wait_for_islands().await;
        type_in(&person, "#search [name=q]", "orders").await;
        person.sees(".orders", "Best match").await;
        person.sees(".hit h2", "Abrechnung").await;
        person.click("Best match").await;
        person.sees(".hit h2", "Orders").await;

        person.open("/?q=turnover").await;
        person.sees(".hit .field", "nettoumsatz Net takings").await;
        person.sees(".hit.glossary-term", "What is left.").await;
        audit(&person).await;
    });
}

#[test]
fn the_field_filter_finds_what_search_finds_and_business_names_are_shown() {
    in_browser(async |site| {
        stock(&site.company).await;
        let person = site.member("fraud").await;
        person.open("/contracts/orders").await;
        person.sees("#tab .card .line", "Sales journal").await;
        person.wait_for_islands().await;
        for (typed, field) in [
            ("cafe", "email"),
            ("Gebühren", "gebuehr"),
            ("emails", "email"),
            ("taking", "nettoumsatz"),
        ] {
            type_in(&person, "[name=filter]", typed).await;
            person.sees(".fields tbody th", field).await;
            person.sees(".tally", "1 of 3 fields").await;
        }
        person.sees(".fields .meaning", "Net takings").await;
        person.click("nettoumsatz").await;
        person.sees("#field", "Net takings").await;
    });
}

#[test]
fn old_results_do_not_stay_under_a_word_that_the_server_did_not_answer() {
    in_browser(async |site| {
        stock(&site.company).await;
        let person = site.member("fraud").await;
        for (page, input, results, message) in [
            ("/", "#search [name=q]", ".hit", ".no-answer"),
            (
                "/contracts/orders",
                "[name=filter]",
                ".fields tbody tr",
                ".no-answer",
            ),
            (
                "/teams",
                "dialog [name=q]",
                "dialog li",
                "dialog [role=status]",
            ),
        ] {
            person.open(page).await;
            person.wait_for_islands().await;
            if page == "/teams" {
                press(&person, "/").await;
            }
            for (fetch, words) in [
                (DOWN, "did not answer"),
                (HANGING, "Waiting for the server"),
            ] {
                type_in(&person, input, "gebuehr").await;
                person.sees(results, "gebuehr").await;
                person.sees_count(results, 1).await;
                answer_with(&person, Some(fetch)).await;
                type_in(&person, input, "email").await;
                person.sees(message, words).await;
                person.sees_count(results, 0).await;
                answer_with(&person, None).await;
            }
        }
    });
}

#[test]
fn a_picker_suggests_by_display_name_and_works_by_keyboard_and_pointer() {
    in_browser(async |site| {
        stock(&site.company).await;
        let person = site.member("admin").await;
        person.open("/people").await;
        person.wait_for_islands().await;
        person.fill("Teams", "fraud, tresorerie").await;
        person
            .sees("[role=option]", "Équipe Trésorerie finance")
            .await;
        press(&person, "ArrowDown").await;
        person
            .sees("[role=option][aria-selected=true]", "finance")
            .await;
        audit(&person).await;
        press(&person, "Enter").await;
        assert_eq!(person.value("Teams").await, "fraud, finance");
        person.sees_count("[role=option]", 0).await;

        person.open("/governance?tab=audit").await;
        person.wait_for_islands().await;
        person.fill("Contract", "abrech").await;
        person.sees("[role=option]", "Abrechnung").await;
        press(&person, "Escape").await;
        person.sees_count("[role=option]", 0).await;
        press(&person, "ArrowDown").await;
        person
            .page
            .locator("[role=option]")
            .click(None)
            .await
            .unwrap();
        assert_eq!(person.value("Contract").await, "x17");

        person.fill("Contract", "ord").await;
        person.sees("[role=option]", "Orders").await;
        // The other contract has the word too, but not in its name.
        person.sees_count("[role=option]", 1).await;
        answer_with(&person, Some(DOWN)).await;
        person.fill("Contract", "abr").await;
        person.sees_count("[role=option]", 0).await;
    });
}

#[test]
fn every_input_for_a_team_or_a_contract_is_a_picker() {
    const INPUTS: &str = r#"[...document.querySelectorAll("main input:is([type=text], [type=search])")]
        .filter(input => /^(teams?|owner|contract)$/.test(input.name))
        .map(input => input.role ?? input.name)"#;
    in_browser(async |site| {
        stock(&site.company).await;
        let person = site.member("admin").await;
        for page in [
            "/people",
            "/glossary?new",
            "/subjects",
            "/incidents?report",
            "/contracts/orders?tab=settings",
            "/governance?tab=queue",
            "/governance?tab=access",
            "/governance?tab=inventory",
            "/governance?tab=audit",
        ] {
            person.open(page).await;
            person.wait_for_islands().await;
            let roles: Vec<String> = serde_json::from_value(person.read(INPUTS).await).unwrap();
            assert!(
                !roles.is_empty() && roles.iter().all(|role| role == "combobox"),
                "{page}: {roles:?}"
            );
        }
    });
}
