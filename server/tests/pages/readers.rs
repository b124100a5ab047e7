//! Discovered readers on a contract, in the lists where teams decide, and on a proposal.

use api::{Answer, Discovery, DiscoveryQuery};
use catalog::proposals::Details;
use catalog::publishing::Publish;
use serde_json::{Value, json};
use testing::{Company, HOUR, Orders, TestDatabase};

use crate::client::Visitor;

testing::on_both_databases!(
    unread_fields_come_with_their_evidence,
    a_team_decides_on_what_it_saw,
    a_difference_is_taken_over_in_one_click,
    an_unclaimed_reader_is_set_aside_or_claimed,
    a_proposal_and_its_change_set_say_who_still_reads,
    a_proposal_says_who_reads_seldom_and_who_was_dismissed,
);

const LIST: &str = "/teams/finance/readers?list=waiting";

async fn shop(database: TestDatabase) -> Company {
    let company = Company::new(database).await;
    let orders = Orders::new("1.0.0", &["id", "total", "note"]);
    company.publish(orders).await;
    company
}

fn reader(name: &str, kind: &str, fields: &[&str]) -> Value {
    let fields = fields
        .iter()
        .map(|own| json!({"path": format!("orders.{own}")}));
    let fields = Vec::from_iter(fields);
    let read = json!({"contract": "orders", "through": [], "days": [], "fields": fields});
    json!({"key": name, "name": name, "kind": kind, "owners": [], "reads": [read]})
}

/// A database user that has run ten queries, the last of them now.
fn user(company: &Company, name: &str, owners: &[&str], field: &str) -> Value {
    let mut user = reader(name, "user", &[field]);
    user["owners"] = json!(owners);
    user["reads"][0]["calls"] = json!(10);
    user["reads"][0]["fields"][0]["last_read_at"] = json!(company.catalog.now());
    user
}

async fn report(company: &Company, team: &str, kind: &str, readers: &[Value]) {
    let since = (kind == "statistics").then_some("2027-02-01T09:00:00Z");
    let found = json!({
        "kind": kind, "source": "shop", "complete": true, "since": since,
        "statements": 40, "unread": 2, "tables": [], "readers": readers,
    });
    let found: Discovery = serde_json::from_value(found).unwrap();
    let (discovery, query) = (company.catalog.discovery(), DiscoveryQuery::default());
    let reporting = discovery.report(company.team(team), &found, &query);
    reporting.await.unwrap();
}

async fn says(visitor: &mut Visitor, page: &str, words: &[&str]) -> String {
    let text = visitor.read(page).await;
    for own in words {
        assert!(text.contains(own), "no {own:?} on {page}: {text}");
    }
    text
}

/// The values of a list's checkboxes.
async fn ticks(visitor: &mut Visitor, page: &str) -> Vec<String> {
    let html = visitor.get(page).await.text();
    let value = |rest: &str| rest.split('"').next().unwrap().to_owned();
    let pieces = html.split("name=\"readers\" value=\"");
    pieces.skip(1).map(value).collect()
}

async fn unread_fields_come_with_their_evidence(database: TestDatabase) {
    const USAGE: &str = "/contracts/orders?tab=usage";
    let company = shop(database).await;
    let mut owner = Visitor::member(&company, "payments").await;
    for page in [USAGE, "/contracts/orders?field=orders.note"] {
        let text = says(&mut owner, page, &["is not known", "countersign discover"]).await;
        assert!(!text.contains("No read") && !text.contains("nobody"));
    }

    let robot = user(&company, "robot", &[], "total");
    report(&company, "platform", "statistics", &[robot]).await;
    let file = reader("keys.sql", "file", &["id"]);
    report(&company, "finance", "files", &[file]).await;
    company.wait(2 * HOUR).await;
    let evidence = "Reaches back to 1 February (28 days ago). Reported 2 hours ago.";
    let words = [
        "No read of 1 field was seenorders.note",
        evidence,
        "could not be parsed: 2 of 40",
        "totalrobotUnclaimed10 queries2 hours ago",
        "It has 1 unclaimed reader.",
    ];
    says(&mut owner, USAGE, &words).await;
    let words = ["robot", "10 queries, last read 2 hours ago"];
    says(&mut owner, "/contracts/orders?field=orders.total", &words).await;
    let words = ["None of these sources shows a read", evidence];
    says(&mut owner, "/contracts/orders?field=orders.note", &words).await;
    let words = ["1 team", "1 reader", "no subscriber"];
    says(&mut owner, "/contracts/orders", &words).await;
    for page in ["/contracts/orders?tab=consumers", "/teams/finance"] {
        says(
            &mut owner,
            page,
            &["keys.sqlDiscoveredNo purpose on record"],
        )
        .await;
    }
}

async fn a_team_decides_on_what_it_saw(database: TestDatabase) {
    const MARKUP: &str = "<i>sums</i> & \"more\"";
    let company = shop(database).await;
    let mut awkward = reader(MARKUP, "file", &["total"]);
    awkward["url"] = json!("javascript:void(0)");
    let narrow = reader("keys.sql", "file", &["id"]);
    report(
        &company,
        "finance",
        "files",
        &[awkward.clone(), narrow.clone()],
    )
    .await;
    report(&company, "finance", "dbt", &[narrow]).await;
    let mut member = Visitor::member(&company, "finance").await;
    says(&mut member, "/home", &["3 discovered readers of finance"]).await;
    for page in ["/home", "/inbox", "/teams/finance"] {
        let link = "href=\"/teams/finance/readers\"";
        member.get(page).await.shows(200, link);
    }
    let words = ["To review 3", MARKUP, "Files: shop", "dbt: shop"];
    says(&mut member, LIST, &words).await;
    let html = member.get(LIST).await.text();
    assert!(!html.contains("<i>") && !html.contains("javascript:"));
    let mut other = Visitor::member(&company, "fraud").await;
    assert_eq!(ticks(&mut other, LIST).await, [""; 0]);

    let seen = ticks(&mut member, LIST).await;
    let wide = reader("keys.sql", "file", &["id", "note"]);
    report(&company, "finance", "files", &[awkward, wide]).await;
    let adopt = |ticks: &[String]| {
        let ticks = ticks
            .iter()
            .map(|tick| ("readers".to_owned(), tick.clone()));
        Vec::from_iter(ticks)
    };
    let typed = [("action", "adopt"), ("purpose", "Closes the month")];
    let refusal = member.post_with(LIST, &adopt(&seen), &typed).await;
    for words in [
        "Changed since you read it",
        "Closes the month",
        "To review 3",
    ] {
        refusal.shows(409, words);
    }
    let seen = adopt(&ticks(&mut member, LIST).await);
    let refusal = member.post_with(LIST, &seen, &typed[..1]).await;
    refusal.shows(422, "The purpose is required.");
    (member.post(LIST, &typed).await).shows(422, "Tick at least one reader.");
    assert_eq!(member.post_with(LIST, &seen, &typed).await.location(), LIST);
    let words = ["Adopted 3 readers.", "To review 0", "Reviewed 3"];
    says(&mut member, LIST, &words).await;
    assert!(!member.read("/home").await.contains("discovered reader"));
    let text = says(&mut member, "/teams/finance", &["Closes the month"]).await;
    assert!(text.contains("orders.note") && !text.contains("keys.sqlDiscovered"));
}

async fn a_difference_is_taken_over_in_one_click(database: TestDatabase) {
    const PAGE: &str = "/teams/finance/readers?list=differences";
    const ACTION: &str = "/teams/finance/readers/take-over?contract=orders&name=report";
    let company = shop(database).await;
    company.subscribe("finance", &["id", "note"]).await;
    let file = reader("sums.sql", "file", &["id", "total"]);
    report(&company, "finance", "files", &[file]).await;
    let mut member = Visitor::member(&company, "finance").await;
    let words = ["Read, and not listed: total", "Listed, and not seen: note"];
    says(&mut member, PAGE, &words).await;
    let hidden = member.hidden(PAGE, ACTION).await;
    assert_eq!(
        member.post_with(ACTION, &hidden, &[]).await.location(),
        PAGE
    );
    says(&mut member, PAGE, &["Differences 0"]).await;
    let words = ["The monthly reportReads orders.id and orders.total,"];
    says(&mut member, "/teams/finance", &words).await;
}

async fn an_unclaimed_reader_is_set_aside_or_claimed(database: TestDatabase) {
    const ASIDE: &str = "/readers?list=set_aside";
    let company = shop(database).await;
    let robot = user(&company, "robot", &[], "total");
    report(&company, "platform", "statistics", &[robot]).await;
    let mut owner = Visitor::member(&company, "payments").await;
    let mut member = Visitor::member(&company, "finance").await;
    for page in ["/home", "/teams/payments/readers"] {
        says(&mut owner, page, &["of payments have 1 unclaimed reader"]).await;
    }
    says(&mut owner, "/readers?owner=payments", &["robot"]).await;
    says(&mut owner, "/readers?owner=finance", &["No reader fits"]).await;

    let tick = ticks(&mut owner, "/readers").await.remove(0);
    let form = |action| {
        [
            ("readers", &*tick),
            ("action", action),
            ("reason", "A test"),
        ]
    };
    let refusal = member.post("/readers", &form("set_aside")).await;
    refusal.shows(403, "Only the owner, payments");
    let refusal = owner.post("/readers", &form("set_aside")[..2]).await;
    refusal.shows(422, "The reason is required.");
    let done = owner.post_and_follow("/readers", &form("set_aside")).await;
    done.shows(200, "Unclaimed 0");
    says(&mut member, ASIDE, &["robot", "A test", "Set aside by"]).await;
    let done = owner.post_and_follow(ASIDE, &form("restore")).await;
    done.shows(200, "Unclaimed 1");

    let done = member
        .post_and_follow("/readers", &form("claim")[..2])
        .await;
    done.shows(200, "Claimed 1 reader for finance.");
    says(&mut member, LIST, &["robot", "10 queries"]).await;
    let late = owner.post("/readers", &form("set_aside")).await;
    late.shows(409, "has another team");
}

async fn a_proposal_and_its_change_set_say_who_still_reads(database: TestDatabase) {
    let company = shop(database).await;
    let users = || {
        let looker = user(&company, "looker", &["finance"], "total");
        [looker, user(&company, "robot", &[], "total")]
    };
    report(&company, "platform", "statistics", &users()).await;
    let change = Publish {
        details: Details {
            git_ref: Some("drop-total".to_owned()),
            ..Details::default()
        },
        ..Publish::new(Orders::new("2.0.0", &["id", "note"]).to_string())
    };
    let (catalog, payments) = (&company.catalog, company.team("payments"));
    catalog
        .publishing()
        .propose(payments, &change)
        .await
        .unwrap();
    company.wait(HOUR).await;
    let (finance, ready) = (company.team("finance"), Answer::Ready.into());
    catalog
        .proposals()
        .answer(finance, 1, &ready)
        .await
        .unwrap();
    let mut owner = Visitor::member(&company, "payments").await;
    let words = ["Last read total 1 hour ago, before its answer (looker)"];
    says(&mut owner, "/proposals/1", &words).await;

    company.wait(HOUR).await;
    report(&company, "platform", "statistics", &users()).await;
    company.wait(2 * HOUR).await;
    let mut member = Visitor::member(&company, "finance").await;
    for (page, read) in [
        (
            "/proposals/1",
            "Says it has migrated; read total 2 hours ago",
        ),
        (
            "/change-sets/1",
            "migrated; read total of Orders 2 hours ago",
        ),
    ] {
        let words = [read, "It affects 1 unclaimed reader", "robot"];
        says(
            &mut owner,
            page,
            &[&words[..], &["No answer shortens"]].concat(),
        )
        .await;
        says(
            &mut member,
            page,
            &[&words[..], &["“looker” (discovered)"]].concat(),
        )
        .await;
    }
}

async fn a_proposal_says_who_reads_seldom_and_who_was_dismissed(database: TestDatabase) {
    let company = shop(database).await;
    company.subscribe("finance", &["id"]).await;
    let mut seldom = user(&company, "audit", &["finance"], "total");
    seldom["reads"][0]["calls"] = json!(1);
    let users = [seldom, user(&company, "robot", &[], "total")];
    report(&company, "platform", "statistics", &users).await;
    company.publish(Orders::new("2.0.0", &["id", "note"])).await;
    let mut owner = Visitor::member(&company, "payments").await;
    let tick = ticks(&mut owner, "/readers").await.remove(0);
    let form = [
        ("readers", &*tick),
        ("action", "claim"),
        ("reason", "Our export"),
    ];
    owner.post("/readers", &form).await.location();
    let words = [
        "reads a changed field only now and then",
        "Claimed by the producer, payments",
        "Our export",
    ];
    let text = says(&mut owner, "/proposals/1", &words).await;
    assert!(!text.contains("reads none"));
}
