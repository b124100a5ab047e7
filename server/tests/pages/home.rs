use catalog::health::NewIncident;
use catalog::publishing::Publish;
use catalog::requests::NewRequest;
use serde_json::json;
use testing::{Company, DAY, Orders, TestDatabase};

use crate::client::Visitor;

testing::on_both_databases!(
    each_team_sees_what_waits_for_it,
    every_task_can_be_reached,
    a_list_that_is_cut_short_leads_to_its_own_rest,
    contracts_are_paged_with_the_unwell_first,
    the_first_steps_follow_the_facts,
    a_mistyped_id_gets_the_contracts_that_it_may_mean,
);

const NOTHING: &str = "Nothing. Proposals to answer";

fn named(id: &str) -> String {
    let orders = Orders::new("1.0.0", &["id"]).to_string();
    orders.replace("id: orders\nname: Orders", &format!("id: {id}"))
}

async fn each_team_sees_what_waits_for_it(database: TestDatabase) {
    let company = Company::new(database).await;
    let (catalog, owner) = (&company.catalog, company.team("payments"));
    let email = "email, customProperties: [{property: pii, value: true}]";
    company
        .publish(Orders::new("1.0.0", &["id", "note", email]))
        .await;
    company.subscribe("finance", &["id", "note"]).await;
    company.subscribe("fraud", &["id"]).await;
    company.publish(Orders::new("2.0.0", &["id", email])).await;
    let request = NewRequest {
        title: "Add the channel".to_owned(),
        comment: None,
    };
    catalog
        .requests()
        .open(company.team("fraud"), "orders", &request)
        .await
        .unwrap();
    catalog
        .ownership()
        .offer(owner, "orders", "marketing")
        .await
        .unwrap();

    for (team, words) in [
        ("payments", "fraud asks for a change to Orders"),
        (
            "marketing",
            "payments offers marketing the ownership of Orders",
        ),
        ("privacy", "1 review to do"),
        ("platform", NOTHING),
    ] {
        let mut member = Visitor::member(&company, team).await;
        member.get("/home").await.shows(200, words);
    }
    let mut finance = Visitor::member(&company, "finance").await;
    finance
        .get("/home")
        .await
        .shows(200, "Orders 2.0.0 needs the answer of finance");
    let ack = api::Answer::Ack.into();
    catalog
        .proposals()
        .answer(company.team("finance"), 1, &ack)
        .await
        .unwrap();
    finance.get("/home").await.shows(200, NOTHING);
    company.wait(14 * DAY).await;
    catalog.releases().release(owner, 1).await.unwrap();
    company.wait(351 * DAY).await;
    let tasks = catalog.home().tasks(company.team("finance")).await.unwrap();
    let kinds = Vec::from_iter(tasks.iter().map(|task| task.kind.as_str()));
    assert_eq!(kinds, ["choice", "migration", "confirmation"]);
}

async fn every_task_can_be_reached(database: TestDatabase) {
    let company = Company::new(database).await;
    for number in 10..62 {
        let id = format!("table-{number}");
        company.publish(named(&id)).await;
        let offer = company
            .catalog
            .ownership()
            .offer(company.team("payments"), &id, "fraud");
        offer.await.unwrap();
    }
    let mut member = Visitor::member(&company, "fraud").await;
    let mut address = "/home?tasks=offer".to_owned();
    member.get("/home").await.shows(200, &address);
    let page = member.get(&address).await;
    page.shows(200, "ownership of table-59");
    let text = page.text();
    let (_, rest) = text.split_once("cursor=").unwrap();
    address += &format!("&cursor={}", rest.split('"').next().unwrap());
    member
        .get(&address)
        .await
        .shows(200, "ownership of table-61");
}

async fn contracts_are_paged_with_the_unwell_first(database: TestDatabase) {
    let company = Company::new(database).await;
    for number in 10..27 {
        company.publish(named(&format!("table-{number}"))).await;
    }
    let catalog = &company.catalog;
    catalog
        .publishing()
        .publish(company.team("fraud"), &Publish::new(named("theirs")))
        .await
        .unwrap();
    let run = json!({"checked_at": catalog.now(), "checks": [{"name": "rows", "passed": false}]});
    let run = serde_json::from_value(run).unwrap();
    catalog
        .health()
        .report_run(company.team("payments"), "table-26", &run)
        .await
        .unwrap();

    let mut owner = Visitor::member(&company, "payments").await;
    let after = |text: &str, start: &str| -> Vec<String> {
        let rests = text.split(start).skip(1);
        rests
            .map(|rest| rest.split(['"', '#']).next().unwrap().to_owned())
            .collect()
    };
    let first = owner.get("/home").await.text();
    let ids = after(&first, "href=\"/contracts/");
    assert_eq!(
        (ids.len(), &*ids[0], &*ids[1]),
        (15, "table-26", "table-10")
    );
    let cursor = &after(&first, "/home?owned=")[0];
    let second = owner.get(&format!("/home?owned={cursor}")).await.text();
    assert_eq!(
        after(&second, "href=\"/contracts/"),
        ["table-24", "table-25"]
    );
    owner.get("/home?read=%21").await.shows(422, "cursor");
}

async fn the_first_steps_follow_the_facts(database: TestDatabase) {
    let company = Company::new(database).await;
    let mut admin = Visitor::member(&company, "admin").await;
    admin.get("/home").await.shows(200, "1 of 4 done");
    let existing = [("slug", "payments"), ("join", "on")];
    admin.post("/home/teams", &existing).await.location();
    admin.get("/home").await.shows(200, "2 of 4 done");
    company.publish(Orders::new("1.0.0", &["id"])).await;
    company.subscribe("payments", &[]).await;
    admin.get("/home").await.shows(200, "3 of 4 done");
    company.subscribe("finance", &[]).await;
    assert!(!admin.read("/home").await.contains("of 4 done"));
}

async fn a_mistyped_id_gets_the_contracts_that_it_may_mean(database: TestDatabase) {
    let company = Company::new(database).await;
    for id in ["orders", "refunds", "urn:shop:web-sessions"] {
        company.publish(named(id)).await;
    }
    let mut member = Visitor::member(&company, "finance").await;
    for (address, meant) in [
        ("/contracts/odrers", "orders"),
        ("/contracts/ORDERS", "orders"),
        ("/contract/refunds", "refunds"),
        ("/contracts/refunds/nothing", "refunds"),
        ("/contracts/web%20sessions", "urn%3Ashop%3Aweb-sessions"),
    ] {
        member
            .get(address)
            .await
            .shows(404, &format!("href=\"/contracts/{meant}\""));
    }
    assert!(
        !member
            .read("/contracts/zebra")
            .await
            .contains("Did you mean")
    );
    let long = format!("/contracts/{}", "x".repeat(10_000));
    member.get(&long).await.shows(404, "Search the catalog");

    member.cookie.clear();
    assert!(
        !member
            .read("/contract/refunds")
            .await
            .contains("Did you mean")
    );
}

/// Where the link with these words leads.
fn target(page: &str, words: &str) -> String {
    let (before, _) = page.split_once(&format!(">{words}<")).expect(words);
    let (_, rest) = before.rsplit_once("href=\"").unwrap();
    rest.split('"').next().unwrap().replace("&amp;", "&")
}

async fn a_list_that_is_cut_short_leads_to_its_own_rest(database: TestDatabase) {
    let company = Company::new(database).await;
    let (catalog, owner) = (&company.catalog, company.team("payments"));
    company.publish(Orders::new("1.0.0", &["id", "note"])).await;
    company.subscribe("finance", &["note"]).await;
    for index in 0..51 {
        let text = Orders::new("2.0.0", &["id", &format!("f{index}")]).to_string();
        let mut request = Publish::new(text);
        request.details.git_ref = Some(format!("branch-{index}"));
        catalog.publishing().propose(owner, &request).await.unwrap();
        let id = format!("offer-{index:02}");
        company.publish(named(&id)).await;
        catalog
            .ownership()
            .offer(owner, &id, "fraud")
            .await
            .unwrap();
    }
    for index in 0..4 {
        let new = NewIncident {
            contract: "orders".to_owned(),
            summary: format!("Outage {index}"),
            ..NewIncident::default()
        };
        catalog.incidents().open(owner, &new).await.unwrap();
    }

    let mut member = Visitor::member(&company, "payments").await;
    let of_team = "See all proposals of payments";
    for (page, words, filter) in [
        ("/home", of_team, "the team payments"),
        ("/teams/payments", of_team, "the team payments"),
        (
            "/contracts/orders",
            "See all proposals",
            "the contract orders",
        ),
    ] {
        let rest = target(&member.get(page).await.text(), words);
        assert!(member.read(&rest).await.contains(filter), "{rest}");
    }
    for filter in ["team=marketing", "contract=offer-00"] {
        let none = member.get(&format!("/proposals?{filter}")).await;
        none.shows(200, "No proposal is open");
    }
    let contract = member.get("/contracts/orders").await.text();
    let rest = target(&contract, "See all incidents");
    for index in 0..4 {
        member
            .get(&rest)
            .await
            .shows(200, &format!("Outage {index}"));
    }
    let rest = target(&member.get("/teams/fraud").await.text(), "More offers");
    member.get(&rest).await.shows(200, "offer-50");
}
