//! Plants secrets and personal examples wherever they can be written, then changes and renames them.

use reqwest::Method;
use serde_json::{Value, json};

use super::{EXAMPLE, Office, READER, SECRET};

/// Publishing does not know it for a secret. The owner purges it.
pub const MISSED: &str = "Qq7missedkey";
pub const HARMLESS: &str = "plain-example";
pub const VERSIONS: [&str; 5] = ["1.0.0", "1.1.0", "1.2.0", "2.0.0", "2.1.0"];

/// Each kind in turn, so that each lands in several places.
fn secret(place: usize) -> String {
    const KINDS: [&str; 9] = [
        "Server=a; User Id=u; Password=§;",
        "Password=§;Server=a",
        "host=db password='§'",
        "postgres://app:§/x@db/shop",
        "PlainLoginModule required username=\"u\" password=\"§\";",
        "scott/§@db:1521/shop",
        "AccountName=a;AccountKey=§==;",
        "https://example.com/a?sv=1&sig=§",
        "https://example.com/a?access_token=§",
    ];
    KINDS[place % KINDS.len()].replace('§', &format!("{SECRET}{place}"))
}

fn in_prose(place: usize) -> String {
    const KINDS: [&str; 3] = ["password: §", "mysql -u app -p§ shop", "/export?token=§"];
    KINDS[place % KINDS.len()].replace('§', &format!("{SECRET}{place}"))
}

fn property(name: &str, value: impl Into<Value>) -> Value {
    json!({"property": name, "value": value.into()})
}

/// `turn` changes every secret and example, and the kind of those that promise nothing.
fn orders(turn: usize, version: &str, holder: &str, properties: &[Value]) -> String {
    let example = |name: &str| format!("{EXAMPLE}-{name}-{turn}");
    let said = |place: usize| {
        format!(
            "Use {} here, or {}",
            secret(place + turn),
            in_prose(place + turn)
        )
    };
    let link = format!("https://example.com/?access_token={SECRET}{turn}");
    let server = |place| {
        let location = secret(place + 9 * turn);
        json!({"server": format!("production{place}"), "type": "custom", "location": location, "password": format!("{SECRET}{turn}")})
    };
    let fields = json!([
        {"name": "id", "logicalType": "string", "examples": [HARMLESS], "description": said(0)},
        {"name": holder, "logicalType": "string", "examples": [example("holder")], "customProperties": properties},
        {"name": "score", "logicalType": "string", "classification": "restricted", "examples": [example("score")]},
        {"name": "buyer", "logicalType": "object", "examples": [{"email": example("row")}], "properties": [
            {"name": "email", "logicalType": "string", "examples": [example("nested")]},
        ]},
    ]);
    let rule = json!({"type": "text", "description": said(1)});
    let document = json!({
        "apiVersion": "v3.1.0", "kind": "DataContract", "id": "orders", "version": version, "status": "active",
        "domain": "sales", "dataProduct": "1", "tags": [secret(8)],
        "description": {"purpose": format!("{} with {MISSED} {turn}", said(2)), "usage": said(3), "limitations": said(4)},
        "authoritativeDefinitions": [{"url": link, "type": "businessDefinition"}],
        "support": [{"channel": "chat", "url": link}],
        "servers": Vec::from_iter((0..9).map(server)),
        "schema": [{"name": "orders", "description": said(5), "properties": fields, "quality": [rule]}],
        "customProperties": [property("connection", secret(6 + turn))],
    });
    format!("# {}\n{document:#}\n", said(7))
}

fn schema(turn: usize) -> Value {
    let example = |name: &str| [format!("{EXAMPLE}-{name}-{turn}")];
    let text = json!({"type": "object", "description": secret(turn), "properties": {
        "id": {"type": "string", "description": MISSED, "examples": [HARMLESS]},
        "email": {"type": "string", "examples": example("schema")},
        "code": {"type": "string", "description": secret(turn + 1), "examples": example("bound")},
    }});
    json!({"schemaType": "JSON", "schema": text.to_string()})
}

pub async fn tell(office: &Office) {
    let post =
        async |who, path: &str, body: Value| office.write(who, Method::POST, path, body).await;
    let publish = async |text: String| post("owner", "/api/v1/contracts", text.into()).await;
    let flag = property("pii", true);

    let first = publish(orders(0, VERSIONS[0], "holder", &[])).await;
    assert!(
        first["warnings"].to_string().contains("redacted"),
        "{first}"
    );
    publish(orders(1, VERSIONS[1], "holder", &[])).await;
    publish(orders(
        2,
        VERSIONS[2],
        "holder",
        std::slice::from_ref(&flag),
    ))
    .await;
    let renamed = [flag.clone(), property("renamedFrom", "holder")];
    publish(orders(3, VERSIONS[3], "keeper", &renamed)).await;

    let path = "/api/v1/contracts/orders/subscriptions/report";
    office
        .write("consumer", Method::PUT, path, json!({"purpose": secret(0)}))
        .await;
    publish(orders(4, VERSIONS[4], "keeper", &renamed)).await;
    // Held, since it takes the flag away; and revised.
    for turn in [5, 6] {
        let document = orders(
            turn,
            "3.0.0",
            "bearer",
            &[property("renamedFrom", "keeper")],
        );
        let document = document.replace("db/shop", "other/shop");
        let proposal = json!({"document": document, "ref": "rename", "reason": secret(turn), "notes": secret(turn + 2)});
        assert_eq!(
            post("owner", "/api/v1/proposals", proposal).await["proposal"],
            1
        );
    }
    let said =
        |place| json!({"comment": format!("{} {MISSED} {}", secret(place), in_prose(place))});
    post("consumer", "/api/v1/proposals/1/comments", said(1)).await;
    post(
        "consumer",
        "/api/v1/proposals/1/answers",
        json!({"answer": "object", "comment": secret(2)}),
    )
    .await;
    post(
        "consumer",
        "/api/v1/contracts/orders/requests",
        json!({"title": secret(3)}),
    )
    .await;
    post("owner", "/api/v1/requests/1/comments", said(4)).await;
    post(
        "governance",
        "/api/v1/pii-reviews/1/decision",
        json!({"decision": "approve", "comment": secret(5)}),
    )
    .await;

    for place in 0..9 {
        let checks = json!([{"name": secret(place), "passed": false}]);
        let error = format!("{MISSED} cannot reach {}", secret(place));
        let run = json!({"checked_at": jiff::Timestamp::now(), "server": format!("production{place}"), "error": error, "checks": checks});
        post("owner", "/api/v1/contracts/orders/runs", run).await;
    }
    post(
        "consumer",
        "/api/v1/incidents",
        json!({"contract": "orders", "summary": secret(6)}),
    )
    .await;
    post(
        "owner",
        "/api/v1/glossary",
        json!({"name": "1", "definition": secret(7), "formula": secret(8)}),
    )
    .await;
    post(
        "owner",
        "/api/v1/products",
        json!({"kind": "DataProduct", "id": "1", "description": {"purpose": secret(0)}}),
    )
    .await;

    // Other tools say where they connected to, for a table with a contract and for one without.
    let namespace = format!("postgres://app:{SECRET}@db:5432");
    let failed = json!({"dataQualityAssertions": {"assertions": [{"assertion": secret(0), "success": false}]}});
    let table = |name| json!({"namespace": namespace, "name": name, "facets": failed, "inputFacets": failed});
    let event = json!({"eventType": "COMPLETE", "eventTime": jiff::Timestamp::now(), "run": {"runId": "1"},
        "job": {"namespace": namespace, "name": "load"}, "inputs": [table("orders"), table("shop.public.unknown")],
        "outputs": [table("orders")]});
    post("owner", "/api/v1/lineage", event).await;
    let checks =
        json!([{"name": secret(1), "type": "general", "result": "error", "reason": secret(2)}]);
    let tested = json!({"dataContractId": "orders", "timestampEnd": jiff::Timestamp::now(), "result": "error", "checks": checks});
    post("owner", "/api/test-results", tested).await;

    // Only the contract knows that `code` is personal.
    post("owner", "/registry/subjects/1/versions", schema(0)).await;
    let fields = json!([{"name": "code", "customProperties": [flag]}]);
    let bound = json!({"apiVersion": "v3.1.0", "kind": "DataContract", "id": "events", "status": "active",
        "schema": [{"name": "events", "properties": fields}], "customProperties": [property("registrySubject", "1")]});
    post("owner", "/api/v1/contracts", bound).await;
    post("owner", "/registry/subjects/1/versions", schema(1)).await;

    let text = format!(
        r#"syntax = "proto3"; import "confluent/meta.proto"; import "google/protobuf/descriptor.proto";
        extend google.protobuf.FieldOptions {{ string example = 50001; }}
        message User {{ string email = 1 [(example) = "{EXAMPLE}", (confluent.field_meta) = {{doc: "{MISSED} {}"}}]; }}"#,
        secret(3)
    );
    let metadata = json!({"properties": {"pin": SECRET, "source": secret(0), "by": MISSED}, "sensitive": ["pin"]});
    let rules = json!({"domainRules": [{"name": "hide", "type": "ENCRYPT", "doc": in_prose(0), "params": {"password": SECRET}}]});
    let presets = json!({"defaultMetadata": metadata, "defaultRuleSet": rules});
    office
        .write("owner", Method::PUT, "/registry/config/2", presets)
        .await;
    let schema = json!({"schemaType": "PROTOBUF", "schema": text});
    post("owner", "/registry/subjects/2/versions", schema).await;
}

/// Readers in every state, with a table and a job, and a proposal that breaks them.
pub async fn find_readers(office: &Office) {
    let post = async |who, path: &str, body| office.write(who, Method::POST, path, body).await;
    let users = json!({"database_users": [format!("{READER}_fin*")]});
    office
        .write("admin", Method::PATCH, "/api/v1/teams/finance", users)
        .await;
    let user = |(name, calls): (&str, u64)| {
        let name = format!("{READER}_{name}");
        let read =
            json!({"contract": "orders", "fields": [], "through": [], "days": [], "calls": calls});
        json!({"key": name, "name": name, "kind": "user", "url": format!("https://bi.example.com/{name}"),
            "owners": [], "reads": [read]})
    };
    let users = [
        ("fin", 9),
        ("fin_adopted", 1),
        ("fin_muted", 9),
        ("fin_seldom", 1),
        ("nobodys", 9),
    ];
    let origin = json!({"contract": "orders", "path": "orders.keeper", "flow": "copied", "through": [format!("{READER}_step.a")]});
    let address = contract::address::Address::parse(Default::default(), &format!("{READER}_view"));
    let table = json!({"address": address, "columns": [{"name": "a", "from": [origin]}], "rows": [], "others": []});
    let found = json!({"kind": "statistics", "source": "shop", "complete": true, "statements": 9, "unread": 0,
        "readers": users.map(user), "tables": [table]});
    post("owner", "/api/v1/discoveries", found).await;
    for (name, action) in [("fin_adopted", "adopt"), ("fin_muted", "mute")] {
        let listed = office
            .write("consumer", Method::GET, "/api/v1/readers", Value::Null)
            .await;
        let mut all = listed["items"].as_array().unwrap().iter();
        let own = all
            .find(|own| own["name"] == format!("{READER}_{name}"))
            .unwrap();
        let decision =
            json!({"readers": [own["id"]], "action": action, "purpose": "Tax", "reason": READER});
        post("consumer", "/api/v1/readers/decisions", decision).await;
    }
    let event = json!({"eventType": "COMPLETE", "eventTime": jiff::Timestamp::now(), "job": {"name": format!("{READER}_job")},
        "inputs": [{"name": "orders"}], "outputs": [{"name": "events"}]});
    post("owner", "/api/v1/lineage", event).await;
    let retired = json!({"apiVersion": "v3.1.0", "kind": "DataContract", "id": "orders", "version": "9.0.0", "status": "retired"});
    post("owner", "/api/v1/contracts", retired).await;
}
