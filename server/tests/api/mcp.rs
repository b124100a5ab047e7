//! The tools for assistants. `scripts/interop.d/mcp.sh` calls them with the official client.

use serde_json::{Value, json};
use testing::{Orders, TestDatabase};

use crate::client::{Api, Reply, each, send};

testing::on_both_databases!(
    each_request_stands_alone_and_has_its_tokens_rights,
    a_large_contract_comes_in_bounded_pages,
    a_refusal_says_what_to_do_next,
    an_open_incident_stands_beside_the_health,
    impact_names_discovered_readers_and_computed_fields,
);

/// Without a handshake, and under the name of a proxy.
async fn post(api: &Api, token: &str, tool: &str, arguments: Value) -> Reply {
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}});
    let request = testing::http_client().post(format!("{}/mcp", api.origin));
    send(
        request
            .header("host", "contracts.example.com")
            .bearer_auth(token)
            .json(&body),
    )
    .await
}

async fn call(api: &Api, team: &str, tool: &str, arguments: Value) -> Value {
    post(api, api.company.token(team), tool, arguments)
        .await
        .json(200)["result"]
        .take()
}

async fn each_request_stands_alone_and_has_its_tokens_rights(database: TestDatabase) {
    let api = Api::start(database).await;
    let email =
        "email, examples: [someone@example.com], customProperties: [{property: pii, value: true}]";
    api.company.publish(Orders::new("1.0.0", &[email])).await;
    let orders = json!({"id": "orders"});
    let field = async |team: &str| {
        call(&api, team, "contract", orders.clone()).await["structuredContent"]["fields"][0].take()
    };
    assert_eq!(
        field("payments").await["examples"],
        json!(["someone@example.com"])
    );
    let outsiders = field("fraud").await;
    assert_eq!(outsiders["pii"], true);
    assert!(!outsiders.to_string().contains("someone"), "{outsiders}");
    let found = call(&api, "fraud", "search", json!({"query": "email"})).await;
    assert_eq!(found["structuredContent"]["total"], 1);
    assert!(!found.to_string().contains("someone"), "{found}");
    assert_eq!(post(&api, "wrong", "contract", orders).await.status, 401);
}

async fn a_large_contract_comes_in_bounded_pages(database: TestDatabase) {
    let api = Api::start(database).await;
    let fields = Vec::from_iter(
        (0..250).map(|index| format!("f{index}, description: {}", "word ".repeat(200))),
    );
    api.company
        .publish(Orders::new(
            "1.0.0",
            &Vec::from_iter(fields.iter().map(String::as_str)),
        ))
        .await;
    let (mut offset, mut paths) = (json!(0), Vec::new());
    while !offset.is_null() {
        let mut page = call(
            &api,
            "fraud",
            "contract",
            json!({"id": "orders", "offset": offset}),
        )
        .await["structuredContent"]
            .take();
        assert!(page.to_string().len() < 26_000);
        paths.extend(each(&page["fields"], "path").as_array().unwrap().clone());
        offset = page["next_offset"].take();
    }
    assert_eq!(
        paths,
        Vec::from_iter((0..250).map(|index| json!(format!("orders.f{index}"))))
    );
    let one = call(
        &api,
        "fraud",
        "contract",
        json!({"id": "orders", "fields": "F249"}),
    )
    .await;
    assert_eq!(one["structuredContent"]["total_fields"], 1);
}

async fn a_refusal_says_what_to_do_next(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    for (tool, arguments, words) in [
        ("health", json!({"id": "order"}), "Call `search`"),
        ("health", json!({}), "missing field `id`"),
        ("search", json!({"q": "orders"}), "expected one of `query`"),
        ("search", json!({"query": "", "limit": -1}), "limit"),
        (
            "impact",
            json!({"id": "orders", "field": "totl"}),
            "`orders.total`",
        ),
        (
            "contract",
            json!({"id": "orders", "version": "9"}),
            "has no version 9",
        ),
    ] {
        let result = call(&api, "fraud", tool, arguments).await;
        assert_eq!(result["isError"], true, "{result}");
        assert!(
            result["content"][0]["text"]
                .as_str()
                .unwrap()
                .contains(words),
            "{result}"
        );
    }
    let unknown = post(&api, api.company.token("fraud"), "publish", json!({})).await;
    assert!(String::from_utf8_lossy(&unknown.body).contains("The tools are search, contract"));
}

async fn an_open_incident_stands_beside_the_health(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let counts = async || {
        let found = call(&api, "fraud", "search", json!({"query": "orders"})).await;
        let one = call(&api, "fraud", "contract", json!({"id": "orders"})).await;
        json!([
            found["structuredContent"]["contracts"][0]["open_incidents"],
            one["structuredContent"]["open_incidents"]
        ])
    };
    assert_eq!(counts().await, json!([null, null]));
    let new = json!({"contract": "orders", "summary": "Totals are in cents"});
    api.post("finance", "/incidents", new).await.json(201);
    assert_eq!(counts().await, json!([1, 1]));
}

async fn impact_names_discovered_readers_and_computed_fields(database: TestDatabase) {
    let api = Api::with_orders(database).await;
    let revenue = Orders::new("1.0.0", &["sum"]).to_string();
    api.company
        .publish(revenue.replace("orders", "revenue"))
        .await;
    for (team, job, output) in [
        ("payments", "sums", "revenue"),
        ("marketing", "export", "leads"),
        ("platform", "backup", "old"),
    ] {
        let fields = json!({"sum": {"inputFields": [{"name": "orders", "field": "total"}]}});
        let event = json!({"eventTime": "2027-03-01T09:00:00Z", "job": {"name": job},
            "outputs": [{"name": output, "facets": {"columnLineage": {"fields": fields}}}],
            "inputs": [{"name": "orders"}]});
        api.post(team, "/lineage", event).await.json(200);
    }
    let answer = call(
        &api,
        "fraud",
        "impact",
        json!({"id": "orders", "field": "total"}),
    )
    .await;
    let answer = &answer["structuredContent"];
    assert_eq!(
        each(&answer["teams"], "team"),
        json!(["finance", "marketing"])
    );
    assert_eq!(answer["teams"][1]["discovered"][0]["name"], "export");
    assert_eq!(
        each(&answer["unclaimed_readers"], "name"),
        json!(["backup"])
    );
    assert_eq!(
        answer["fields_computed_from_it"],
        json!([{"contract": "revenue", "path": "revenue.sum", "flow": "computed"}])
    );
    assert_eq!(
        each(&answer["also_reached"], "table"),
        json!(["leads", "old"])
    );
}
