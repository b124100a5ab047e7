//! Markup in users' texts stays text. The test follows links and fills in every form that it
//! finds, so a new page or input is covered without a change here.

use std::collections::{BTreeSet, VecDeque};

use catalog::Actor;
use catalog::accounts::{GroupRules, NewToken, Profile, TeamChange};
use catalog::proposals::Details;
use catalog::publishing::Publish;
use serde_json::json;
use testing::{Company, HOUR};

use crate::support::{Person, in_browser};

/// Breaks out of an attribute, a title and a text area. The label shows which text a page has.
fn markup(label: &str) -> String {
    format!(
        "'\"></title></textarea><img class=planted src=x><script class=planted>alert(1)</script>[{label}]"
    )
}

/// Each of these must be seen as text on some page, or the test would prove nothing about it.
const LABELS: &str = "title purpose usage limits tag domain contact server object field meaning \
    type value reason notes ref comment check source team group token person typed";

fn document(id: &str, version: &str, with_total: bool) -> String {
    let links = "[link](javascript:alert(2)) ![](https://example.com/x.png) <a href='javascript:alert(3)'>a</a>";
    let mut fields = vec![
        json!({"name": "email", "logicalType": "string", "customProperties": [{"property": "pii", "value": true}]}),
        json!({
            "name": markup("field"), "logicalType": "string", "physicalType": markup("type"),
            "description": format!("{} {links}", markup("meaning")), "businessName": markup("name"),
            "examples": [markup("example")], "classification": markup("class"), "tags": [markup("tag")],
            "quality": [{"metric": "invalidValues", "mustBe": 0, "arguments": {"validValues": [markup("value")]}}],
        }),
    ];
    fields.extend(with_total.then(|| json!({"name": "total", "logicalType": "number"})));
    let document = json!({
        "apiVersion": "v3.1.0", "kind": "DataContract", "id": id, "version": version,
        "status": "active", "name": markup("title"), "domain": markup("domain"),
        "dataProduct": markup("product"), "tags": [markup("tag")],
        "description": {"purpose": markup("purpose"), "usage": markup("usage"), "limitations": markup("limits")},
        "support": [{"channel": markup("contact"), "url": "javascript:alert(4)"}],
        "authoritativeDefinitions": [{"type": "tutorial", "url": " JavaScript:alert(5)"}],
        "servers": [{"server": markup("server"), "type": "kafka", "host": markup("host")}],
        "schema": [{"name": "orders", "properties": fields}, {"name": markup("object"), "properties": [{"name": "id"}]}],
        "customProperties": [{"property": "upstream", "value": [markup("upstream")]}],
    });
    serde_json::to_string_pretty(&document).unwrap()
}

/// The texts that reach the catalog by other ways than a form.
async fn plant(company: &Company) {
    let (catalog, owner, admin) = (
        &company.catalog,
        company.team("payments"),
        &Actor::operator(),
    );
    for id in ["orders", &markup("id")] {
        company.publish(document(id, "1.0.0", true)).await;
    }
    company.subscribe("finance", &[]).await;
    let details = Details {
        reason: Some(markup("reason")),
        notes: Some(markup("notes")),
        git_ref: Some(markup("ref")),
        ..Details::default()
    };
    let request = Publish {
        details,
        ..Publish::new(document("orders", "2.0.0", false))
    };
    catalog.publishing().propose(owner, &request).await.unwrap();
    catalog
        .proposals()
        .comment(owner, 1, &markup("comment"))
        .await
        .unwrap();
    let run = json!({
        "checked_at": catalog.now(), "source": markup("source"),
        "checks": [{"name": markup("check"), "passed": false}],
    });
    catalog
        .health()
        .report_run(owner, "orders", &serde_json::from_value(run).unwrap())
        .await
        .unwrap();

    let team = TeamChange {
        name: Some(markup("team")),
        groups: Some(vec![markup("group")]),
        ..TeamChange::default()
    };
    catalog
        .accounts()
        .change_team(admin, "finance", &team)
        .await
        .unwrap();
    let token = NewToken {
        name: markup("token"),
        ..NewToken::default()
    };
    catalog
        .accounts()
        .create_token(admin, "finance", &token, None)
        .await
        .unwrap();
    let profile = Profile {
        issuer: "https://id.example.com".to_owned(),
        subject: "1".to_owned(),
        name: Some(markup("person")),
        email: Some("analyst@example.com".to_owned()),
        email_verified: true,
        groups: Some(vec![markup("group")]),
    };
    let rules = GroupRules {
        session: HOUR,
        ..GroupRules::default()
    };
    catalog.accounts().sign_on(&profile, &rules).await.unwrap();
}

const READ_PAGE: &str = r#"JSON.stringify({
    planted: [...document.querySelectorAll(".planted, img:not([src$='/badge.svg']), script:not([src]), a[href]")]
        .filter(element => element.localName != "a" || !/^(https?|mailto):$/.test(new URL(element.getAttribute("href"), location).protocol))
        .map(element => element.outerHTML),
    text: document.body.textContent,
    links: [...document.querySelectorAll("a[href]")].map(link => new URL(link.getAttribute("href"), location))
        .filter(link => link.origin == location.origin).map(link => link.pathname + link.search),
    forms: [...document.querySelectorAll("main form")]
        .filter(form => form.querySelector("textarea, input:is([type=text], [type=search])"))
        .map(form => form.getAttribute("action")),
})"#;

const SEND_FORM: &str = r#"(action, markup) => {
    const form = [...document.querySelectorAll("main form")].find(form => form.getAttribute("action") == action);
    if (!form) return;
    for (const input of form.querySelectorAll("textarea, input:is([type=text], [type=search])")) input.value = markup;
    for (const input of form.querySelectorAll("[type=email]")) input.value ||= "new@example.com";
    form.noValidate = true;
    document.documentElement.dataset.sent = "";
    const button = form.querySelector("button:not([type=button])");
    setTimeout(() => button ? form.requestSubmit(button) : form.submit());
}"#;

/// Addresses that differ only in a filter's value or a cursor show the same kind of page.
fn kind_of(address: &str) -> String {
    let (path, query) = address.split_once('?').unwrap_or((address, ""));
    let names = query.split('&').map(|pair| match pair.split_once('=') {
        Some((name, _)) if name != "tab" => name,
        _ => pair,
    });
    match path {
        "/" => format!("/?{}", !query.is_empty()),
        _ => format!(
            "{path}?{}",
            Vec::from_iter(BTreeSet::from_iter(names)).join("&")
        ),
    }
}

struct Crawler {
    person: Person,
    unseen_labels: BTreeSet<&'static str>,
}

impl Crawler {
    /// Fails if the page has an element that came from a text. Returns its links and its forms.
    async fn inspect(&mut self) -> (Vec<String>, Vec<String>) {
        let page = &self.person.page;
        let found = page.evaluate_value(READ_PAGE).await.unwrap();
        let found: serde_json::Value = serde_json::from_str(&found).unwrap();
        assert_eq!(found["planted"], json!([]), "{}", page.url());
        let text = found["text"].as_str().unwrap();
        self.unseen_labels
            .retain(|label| !text.contains(&format!("alert(1)</script>[{label}]")));
        let list = |key: &str| serde_json::from_value(found[key].clone()).unwrap();
        (list("links"), list("forms"))
    }

    /// Whether the address is a page, as against a download.
    async fn is_page(&self, address: &str) -> bool {
        let script = format!(
            "fetch({}).then(answer => answer.headers.get('content-type') ?? '')",
            json!(address)
        );
        let kind = self.person.page.evaluate_value(&script).await.unwrap();
        kind.starts_with("text/html")
    }

    /// Visits every kind of page. Returns each form's action, with a page that has it.
    async fn crawl(&mut self) -> Vec<(String, String)> {
        let mut waiting = VecDeque::from(["/".to_owned(), "/?q=planted".to_owned()]);
        let (mut seen, mut forms) = (BTreeSet::new(), Vec::<(String, String)>::new());
        while let Some(address) = waiting.pop_front() {
            if !seen.insert(kind_of(&address)) || !self.is_page(&address).await {
                continue;
            }
            self.person.open(&address).await;
            let (links, actions) = self.inspect().await;
            waiting.extend(links);
            for action in actions {
                if forms.iter().all(|(known, _)| *known != action) {
                    forms.push((action, address.clone()));
                }
            }
        }
        assert!(seen.len() > 30, "{seen:?}");
        forms
    }

    async fn send(&mut self, action: &str, address: &str) {
        self.person.open(address).await;
        let script = format!(
            "({SEND_FORM})({}, {})",
            json!(action),
            json!(markup("typed"))
        );
        self.person.page.evaluate_expression(&script).await.unwrap();
        // The editor shows a refusal without leaving its page.
        let answer = "html:not([data-sent]) footer, #refused #problem";
        let answer = self.person.page.locator(answer).first();
        answer
            .wait_for(None)
            .await
            .unwrap_or_else(|cause| panic!("{action}: {cause}"));
        self.inspect().await;
    }
}

#[test]
fn markup_in_users_texts_stays_text() {
    in_browser(async |site| {
        let company = &site.company;
        plant(company).await;
        let admin = company.person("admin").await;
        for team in ["finance", "privacy"] {
            company
                .catalog
                .accounts()
                .add_member(&Actor::operator(), team, &admin)
                .await
                .unwrap();
        }
        let mut unseen_labels = BTreeSet::from_iter(LABELS.split_whitespace());
        for email in [admin, company.person("payments").await] {
            let person = site.visitor(true).await;
            person.sign_in(&email).await;
            let mut crawler = Crawler {
                person,
                unseen_labels,
            };
            let mut forms = crawler.crawl().await;
            assert!(forms.len() > 8, "{forms:?}");
            // An emergency release would end the proposal before its owner has had a turn.
            forms.retain(|(action, _)| !action.ends_with("emergency"));
            forms.sort_by_key(|(action, _)| {
                action.ends_with("withdraw") || action.ends_with("undo")
            });
            for (action, address) in forms {
                crawler.send(&action, &address).await;
            }
            if email.starts_with("payments") {
                crawler.crawl().await;
            }
            unseen_labels = crawler.unseen_labels;
        }
        site.forget_refusals();
        assert_eq!(unseen_labels, BTreeSet::new());
    });
}
