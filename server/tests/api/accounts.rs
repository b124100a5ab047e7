//! Tokens, teams and people.

use reqwest::Method;
use serde_json::json;
use testing::{Orders, TestDatabase};

use crate::client::{Api, PUBLIC_URL, send};

testing::on_both_databases!(
    only_a_bearer_token_opens_the_api,
    an_admin_makes_teams_and_a_team_its_tokens,
    a_read_only_token_asks_the_gate_and_writes_nothing,
    people_are_invited_and_join_teams,
);

async fn only_a_bearer_token_opens_the_api(database: TestDatabase) {
    let api = Api::start(database).await;
    let token = api.company.token("fraud");
    let with = |header: String| {
        send(
            api.request("nobody", Method::GET, "/whoami")
                .header("authorization", header),
        )
    };
    for header in [
        String::new(),
        "Bearer".to_owned(),
        "Bearer wrong".to_owned(),
        format!("Basic {token}"),
        token.to_owned(),
    ] {
        let reply = with(header).await;
        reply.problem(401, "token");
        assert_eq!(
            reply.headers["www-authenticate"],
            "Bearer realm=\"Countersign\""
        );
    }
    assert_eq!(
        with(format!("bearer {token}")).await.json(200)["team"]["slug"],
        "fraud"
    );
    let admin = api.get("admin", "/whoami").await.json(200);
    assert_eq!(
        (&admin["admin"], &admin["team"]),
        (&json!(true), &json!(null))
    );
}

async fn an_admin_makes_teams_and_a_team_its_tokens(database: TestDatabase) {
    let api = Api::start(database).await;
    let team = json!({"slug": "legal", "name": "Legal", "governance": true});
    api.post("fraud", "/teams", &team)
        .await
        .problem(403, "admin");
    api.post("admin", "/teams", &team).await.json(201);
    api.post("admin", "/teams", &team)
        .await
        .problem(409, "legal");
    assert_eq!(
        api.get("fraud", "/teams/legal").await.json(200)["governance"],
        true
    );

    let new = json!({"name": "laptop"});
    api.post("finance", "/teams/fraud/tokens", &new)
        .await
        .problem(403, "fraud");
    api.post("admin", "/teams/nobody/tokens", &new)
        .await
        .problem(404, "nobody");
    let issued = api
        .post("fraud", "/teams/fraud/tokens", &new)
        .await
        .json(201);
    let token = issued["token"].as_str().unwrap();
    let listed = api.get(token, "/teams/fraud/tokens").await;
    assert_eq!(listed.each("name"), json!(["ci", "laptop"]));
    assert!(!listed.text(200).contains(token));
    api.delete("fraud", &format!("/teams/fraud/tokens/{}", issued["id"]))
        .await
        .text(204);
    api.get(token, "/whoami").await.problem(401, "token");
}

async fn a_read_only_token_asks_the_gate_and_writes_nothing(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let misspelt = json!({"name": "forks", "readonly": true});
    let problem = api
        .post("payments", "/teams/payments/tokens", misspelt)
        .await
        .problem(422, "`readonly`");
    assert_eq!(problem["field"], "readonly");

    let new = json!({"name": "forks", "read_only": true});
    let issued = api
        .post("payments", "/teams/payments/tokens", new)
        .await
        .json(201);
    let token = issued["token"].as_str().unwrap();
    let breaking = Orders::new("2.0.0", &["id"]);
    let verdict = api.post(token, "/gate", &breaking).await.json(200);
    assert_eq!(
        (&verdict["passed"], &verdict["outcome"]),
        (&json!(false), &json!("needs_proposal"))
    );
    assert_eq!(verdict["affected"], json!(["finance", "fraud"]));
    api.post(token, "/contracts", &breaking)
        .await
        .problem(403, "read-only");
}

async fn people_are_invited_and_join_teams(database: TestDatabase) {
    let api = Api::start(database).await;
    let person =
        json!({"email": "analyst@example.com", "name": "An analyst", "teams": ["finance"]});
    api.post("finance", "/people", &person)
        .await
        .problem(403, "admin");
    let first = api.post("admin", "/people", &person).await.json(201);
    let second = api
        .post("admin", "/people/analyst@example.com/invitations", "")
        .await
        .json(201);
    for (invitation, works) in [(first, false), (second, true)] {
        let link = invitation["url"].as_str().unwrap();
        let secret = link.strip_prefix(&format!("{PUBLIC_URL}/join/")).unwrap();
        assert_eq!(
            api.company
                .catalog
                .accounts()
                .invited_person(secret)
                .await
                .is_ok(),
            works
        );
    }
    assert_eq!(
        api.get("fraud", "/people").await.each("name"),
        json!(["An analyst"])
    );
    assert_eq!(
        api.get("fraud", "/people/analyst%40example.com")
            .await
            .json(200)["has_password"],
        false
    );

    let member = "/teams/fraud/members/analyst@example.com";
    api.put("finance", member, "").await.problem(403, "fraud");
    api.put("fraud", member, "").await.text(204);
    assert_eq!(
        api.get("fraud", "/teams/fraud/members").await.each("email"),
        json!(["analyst@example.com"])
    );
    api.delete("fraud", member).await.text(204);
    assert_eq!(
        api.get("fraud", "/teams/fraud/members").await.each("email"),
        json!([])
    );
}
