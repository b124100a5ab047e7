use std::collections::BTreeSet;

use testing::TestDatabase;

use crate::client::{Visitor, command, start};

testing::on_both_databases!(
    the_demo_has_its_story_and_no_dead_link,
    the_demo_refuses_real_data
);

async fn the_demo_has_its_story_and_no_dead_link(database: TestDatabase) {
    drop(start(&database, &["--demo"]));
    let server = start(&database, &["--demo"]);
    let mut person = Visitor::of(&server);
    person.get("/").await.shows(200, "This is a demo.");
    person.get("/").await.shows(200, "15 contracts");
    person
        .get("/?health=failing")
        .await
        .shows(200, "Inventory levels");
    person
        .post("/demo/sign-in", &[("role", "governance")])
        .await
        .location();
    person.get("/governance").await.shows(200, "Approve as PII");
    person
        .post("/demo/sign-in", &[("role", "consumer")])
        .await
        .location();
    person
        .get("/")
        .await
        .shows(200, "Your team has a breaking change to answer.");

    let proposals = person.get("/proposals").await;
    proposals.shows(200, "needs the consent of governance");
    assert!(!proposals.text().contains("0 of 0 answered"));

    for (page, words) in [
        (
            "/proposals/2",
            "Says it has migrated; read coupon 2 hours ago",
        ),
        ("/proposals/2", "It affects 1 unclaimed reader"),
        ("/proposals/2", "carrier_claims"),
        ("/contracts/chargebacks?tab=usage", "No read of 2 fields"),
        ("/teams/finance-analytics/readers", "through stg_orders"),
        ("/readers?list=set_aside", "refund-mailer-old"),
        ("/governance?tab=flows", "Win-back list"),
        (
            "/contracts/orders/impact?field=orders.amount",
            "net_revenue",
        ),
    ] {
        let text = person.read(page).await;
        assert!(text.contains(words), "no {words:?} on {page}: {text}");
    }

    // One link of each kind, since the contracts' pages are alike.
    let kind = |link: &str| {
        let (path, query) = link.split_once('?').unwrap_or((link, ""));
        let mut segments: Vec<&str> = path.split('/').collect();
        if segments.len() > 2 && segments[2] != "orders" && segments[1] != "assets" {
            segments[2] = "*";
        }
        let keys = query.split('&').map(|pair| {
            if pair.starts_with("tab=") {
                pair
            } else {
                pair.split('=').next().unwrap()
            }
        });
        format!(
            "{}?{}",
            segments.join("/"),
            if path == "/" {
                String::new()
            } else {
                keys.collect()
            }
        )
    };
    let (mut seen, mut waiting) = (BTreeSet::new(), vec!["/".to_owned()]);
    while let Some(link) = waiting.pop() {
        let page = person.get(&link).await;
        assert_eq!(page.status, 200, "{link}: {}", page.text());
        for rest in page.text().split("href=\"/").skip(1) {
            let link = format!(
                "/{}",
                rest.split(['"', '#']).next().unwrap().replace("&amp;", "&")
            );
            if seen.insert(kind(&link)) {
                waiting.push(link);
            }
        }
    }
    assert!(seen.len() > 30, "{seen:?}");
}

async fn the_demo_refuses_real_data(database: TestDatabase) {
    Visitor::set_up(&start(&database, &[])).await;
    let refusal = command(&database).arg("--demo").output().unwrap();
    assert_eq!(refusal.status.code(), Some(1));
    assert!(
        String::from_utf8_lossy(&refusal.stderr).contains("--demo needs a database of its own")
    );
}
