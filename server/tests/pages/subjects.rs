//! The registry's pages, on the demo's subjects.

use testing::{Engine, TestDatabase};

use crate::client::{Visitor, start};

testing::on_both_databases!(the_lists_show_what_needs_attention_and_owners_act_on_it);

async fn listed(visitor: &mut Visitor, query: &str) -> Vec<String> {
    let page = visitor.get(&format!("/subjects?{query}")).await.text();
    let rows = page.split("<th scope=\"row\">").skip(1);
    rows.map(|row| {
        row.split("<code>")
            .nth(1)
            .unwrap()
            .split('<')
            .next()
            .unwrap()
            .to_owned()
    })
    .collect()
}

async fn the_lists_show_what_needs_attention_and_owners_act_on_it(database: TestDatabase) {
    let server = start(&database, &["--demo"]);
    let person = &mut Visitor::of(&server);
    assert_eq!(
        listed(person, "").await,
        [
            "carts-value",
            "refunds-value",
            "shop/money.proto",
            "site-searches-value"
        ]
    );
    assert_eq!(
        listed(person, "q=MONEY&owner=payments").await,
        ["shop/money.proto"]
    );
    assert_eq!(listed(person, "tab=none").await, ["site-searches-value"]);
    assert_eq!(
        listed(person, "tab=unbound&owner=payments").await,
        ["carts-value", "shop/money.proto"]
    );
    person
        .get("/subjects?tab=none")
        .await
        .shows(200, "(9 days ago)");
    person
        .get("/subjects/carts-value")
        .await
        .shows(200, "/subjects/shop%2Fmoney.proto?version=1");
    person
        .get("/subjects/shop%2Fmoney.proto")
        .await
        .shows(200, "int64 cents = 1;");
    let difference = person
        .get("/subjects/site-searches-value?version=2&against=1")
        .await;
    difference.shows(200, "version 2 cannot read what version 1 wrote");
    difference.shows(200, "class=\"added\">+     \"terms\"");
    person
        .get("/subjects/carts-value?against=1")
        .await
        .shows(200, "version 1 reads what version 2 wrote");
    person
        .get("/subjects/carts-value?against=7")
        .await
        .shows(404, "Version 7");
    person
        .get("/subjects/nothing")
        .await
        .shows(404, "no subject");
    person
        .get("/contracts/refunds")
        .await
        .shows(200, "href=\"/subjects/refunds-value\"");

    person
        .post("/demo/sign-in", &[("role", "producer")])
        .await
        .location();
    let level = |level| [("compatibility", level)];
    let path = "/subjects/refunds-value/compatibility";
    person
        .post_and_follow(path, &level("NONE"))
        .await
        .shows(200, ", until ");
    assert_eq!(
        listed(person, "tab=none").await,
        ["refunds-value", "site-searches-value"]
    );
    for _ in 0..2 {
        person
            .post_and_follow(path, &level(""))
            .await
            .shows(200, "The compatibility is set.");
    }
    assert_eq!(listed(person, "tab=none").await, ["site-searches-value"]);
    person
        .post(path, &level("SIDEWAYS"))
        .await
        .shows(422, "is not a compatibility level");
    person
        .post_and_follow("/subjects/refunds-value/mode", &[("mode", "READONLY")])
        .await;
    person
        .post(path, &level("FULL"))
        .await
        .shows(409, "read-only");
    person
        .post(
            "/subjects/site-searches-value/compatibility",
            &level("FULL"),
        )
        .await
        .shows(403, "belongs to marketing");
    person
        .post("/subjects/site-searches-value/draft", &[])
        .await
        .shows(403, "Only marketing");

    // A contract that has the topic's name already is left alone.
    person
        .upload(
            b"apiVersion: v3.1.0\nkind: DataContract\nid: carts\nversion: 7.0.0\nstatus: draft\n",
        )
        .await
        .location();
    assert_eq!(
        person
            .post("/subjects/carts-value/draft", &[])
            .await
            .location(),
        "/contracts/carts-2"
    );
    person
        .get("/contracts/carts-2")
        .await
        .shows(200, "currency");
    person.get("/contracts/carts").await.shows(200, "7.0.0");
    person
        .post("/subjects/carts-value/draft", &[])
        .await
        .shows(409, "already");
    assert_eq!(
        listed(person, "tab=unbound&owner=payments").await,
        ["shop/money.proto"]
    );

    person
        .post("/demo/sign-in", &[("role", "admin")])
        .await
        .location();
    let path = "/subjects/site-searches-value/owner";
    person
        .post(path, &[("team", "nobody")])
        .await
        .shows(422, "value=\"nobody\"");
    person
        .post_and_follow(path, &[("team", "identity")])
        .await
        .shows(200, "href=\"/teams/identity\"");
    person
        .post_and_follow("/subjects?set=compatibility", &level("NONE"))
        .await;
    assert_eq!(
        listed(person, "tab=none").await,
        ["shop/money.proto", "site-searches-value"]
    );
}

#[test]
fn an_empty_registry_says_how_to_point_a_client_at_it() {
    testing::run_on(Engine::Sqlite, async |database| {
        let server = start(&database, &[]);
        let page = Visitor::set_up(&server).await.get("/subjects").await;
        page.shows(200, "No subject yet");
        page.shows(200, &format!("schema.registry.url={}/registry", server.url));
    });
}
