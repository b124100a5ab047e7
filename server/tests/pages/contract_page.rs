use std::process::Command;

use serde_json::json;
use testing::{Company, Engine, Orders, TestDatabase};

use crate::client::Visitor;

testing::on_both_databases!(
    a_history_follows_the_field_and_not_its_name,
    distant_versions_are_compared_by_what_happened_between_them,
    the_scorecard_names_what_lacks_until_it_is_there,
    each_platform_gets_its_own_snippet,
    a_download_carries_the_number_that_the_server_gave,
    a_wrong_address_within_a_contract_says_what_is_wrong,
    a_namesake_is_pointed_out_from_its_publish_until_it_agrees,
);

#[track_caller]
fn assert_says(page: &str, said: &[&str], unsaid: &[&str]) {
    for words in said {
        assert!(page.contains(words), "no {words:?} in {page}");
    }
    for words in unsaid {
        assert!(!page.contains(words), "{words:?} in {page}");
    }
}

async fn a_history_follows_the_field_and_not_its_name(database: TestDatabase) {
    let company = Company::new(database).await;
    let holder = |name: &str, more: &str| {
        format!(
            "{name}, id: who, logicalType: object, properties: [{{name: city, id: town{more}}}]"
        )
    };
    let (plain, required) = (holder("buyer", ""), holder("buyer", ", required: true"));
    let moved = holder("customer", ", required: true");
    for (version, fields) in [
        ("1.0.0", vec!["amount, id: a", &plain]),
        ("1.1.0", vec!["amount, id: a", &required]),
        ("2.0.0", vec!["total, id: a", &moved]),
        ("2.1.0", vec!["total, id: a", "amount, id: b", &moved]),
        (
            "2.2.0",
            vec!["total, id: a, required: true", "amount, id: b", &moved],
        ),
    ] {
        company.publish(Orders::new(version, &fields)).await;
    }
    let owner = company.team("payments");
    company
        .catalog
        .publishing()
        .undo(owner, "orders", "Too soon", None)
        .await
        .unwrap();
    company
        .publish(Orders::new(
            "3.0.0",
            &["total, id: a", "amount, id: b", &moved],
        ))
        .await;

    let mut reader = Visitor::member(&company, "finance").await;
    let mut field = async |path: &str| {
        reader
            .read(&format!("/contracts/orders?field=orders.{path}"))
            .await
    };
    let first = "It was in the first version";
    assert_says(
        &field("total").await,
        &["orders.amount was renamed", first],
        &["was added", "2.2.0"],
    );
    assert_says(
        &field("amount").await,
        &["orders.amount was added"],
        &["renamed", first],
    );
    assert_says(
        &field("customer.city").await,
        &["orders.buyer was renamed", "1.1.0", first],
        &["amount"],
    );
    assert_says(
        &field("buyer.city").await,
        &["It is now orders.customer.city."],
        &[],
    );
    assert_says(&field("amount&version=1.1.0").await, &[first], &["renamed"]);
}

async fn distant_versions_are_compared_by_what_happened_between_them(database: TestDatabase) {
    let company = Company::new(database).await;
    for (version, fields) in [
        ("1.0.0", &["first", "id", "note"][..]),
        (
            "2.0.0",
            &[
                "id",
                "second, customProperties: [{property: renamedFrom, value: first}]",
                "note",
            ],
        ),
        ("3.0.0", &["id", "second"]),
        ("3.1.0", &["id", "second", "total"]),
    ] {
        company.publish(Orders::new(version, fields)).await;
    }
    let mut reader = Visitor::member(&company, "finance").await;
    let forward = [
        "orders.first was renamed to second",
        "orders.note was removed",
        "orders.total was added",
    ];
    assert_says(
        &reader.read("/contracts/orders?tab=compare&old=1").await,
        &forward,
        &[],
    );
    let back = [
        "orders.second was renamed to first",
        "orders.total was removed",
        "orders.note was added",
    ];
    assert_says(
        &reader
            .read("/contracts/orders?tab=compare&old=4&new=1")
            .await,
        &back,
        &[],
    );
}

async fn the_scorecard_names_what_lacks_until_it_is_there(database: TestDatabase) {
    let company = Company::new(database).await;
    let bare = Orders::new("1.0.0", &["id", "total, description: Net"]).status("draft");
    company.publish(bare).await;
    let mut reader = Visitor::member(&company, "finance").await;
    let page = reader.read("/contracts/orders?tab=scorecard").await;
    let lacks = [
        "2 of 13 in place",
        "Missing for 1 of 2 fields: orders.id.",
        "primaryKey: true",
    ];
    assert_says(&page, &lacks, &[]);

    let id =
        "id, description: The number, primaryKey: true, quality: [{metric: nullValues, mustBe: 0}]";
    let rest = "domain: sales
description: {purpose: Orders, usage: Count them}
support: [{channel: orders}]
servers: [{server: production, type: kafka, host: kafka.example.com}]
slaProperties: [{property: latency, value: 1, unit: d}]";
    company
        .publish(format!("{}{rest}", Orders::new("2.0.0", &[id])))
        .await;
    let catalog = &company.catalog;
    let run = json!({"checked_at": catalog.now(), "checks": [{"name": "rows", "passed": true}]});
    let run = serde_json::from_value(run).unwrap();
    catalog
        .health()
        .report_run(company.team("payments"), "orders", &run)
        .await
        .unwrap();
    let page = reader.read("/contracts/orders?tab=scorecard").await;
    assert_says(&page, &["13 of 13 in place"], &["Lacking"]);
}

async fn each_platform_gets_its_own_snippet(database: TestDatabase) {
    let company = Company::new(database).await;
    let servers = r"servers:
  - {server: a, type: kafka, host: 'k:9092'}
  - {server: b, type: snowflake, account: shop, database: DB, schema: WEB}
  - {server: c, type: bigquery, project: my-shop, dataset: web}
  - {server: d, type: s3, location: 's3://lake/it''s/{model}/*.parquet', format: parquet}
  - {server: e, type: sqlserver, host: h, port: 1433, database: shop, schema: dbo}
  - {server: f, type: mysql, host: two words, port: 3306, database: shop}
  - {server: g, type: custom}";
    company
        .publish(format!(
            "{}{servers}",
            Orders::new("1.0.0", &["id", "order"])
        ))
        .await;
    let mut reader = Visitor::member(&company, "finance").await;
    let snippets = [
        "kcat -C -b k:9092 -t orders -o -10 -e",
        "SELECT id, \"order\" FROM DB.WEB.orders LIMIT 10;",
        "'SELECT id, `order` FROM `my-shop`.web.orders LIMIT 10'",
        "read_parquet('s3://lake/it''s/orders/*.parquet')",
        "sqlcmd -S h,1433 -d shop \\\n  -Q 'SELECT TOP 10 id, [order] FROM dbo.orders'",
        "mysql --host 'two words' --port 3306 --database shop",
        "too little about it for a snippet",
        "--field=orders.id --field=orders.order",
    ];
    assert_says(
        &reader.read("/contracts/orders?tab=connect").await,
        &snippets,
        &[],
    );
    for target in formats::export::Target::ALL {
        let address = format!("/contracts/orders/download?to={}", target.as_str());
        reader
            .get("/contracts/orders?tab=connect")
            .await
            .shows(200, &address);
        assert_eq!(reader.get(&address).await.status, 200, "{address}");
    }
}

#[test]
fn the_psql_snippet_reads_a_table_with_awkward_names() {
    if Command::new("psql").arg("--version").output().is_err() {
        return testing::skip("psql is not installed");
    }
    testing::run_on(Engine::Postgres, async |database| {
        let url = url::Url::parse(&database.url()).unwrap();
        let company = Company::new(database).await;
        let create =
            r#"CREATE TABLE "it's $HERE" ("orderId", "user", "a""b") AS SELECT 'found', 1, 2"#;
        let mut psql = Command::new("psql");
        psql.args([
            url.as_str(),
            "-qtA",
            "-c",
            create,
            "-c",
            "SELECT current_schema()",
        ]);
        let schema = String::from_utf8(psql.output().unwrap().stdout).unwrap();
        let server = json!({
            "server": "production", "type": "postgres", "schema": schema.trim(),
            "host": url.host_str(), "port": url.port(), "database": url.path().trim_start_matches('/'),
        });
        let fields = ["orderId", "user", "a\"b"].map(|name| json!({"name": name}));
        let document = json!({
            "apiVersion": "v3.1.0", "kind": "DataContract", "id": "orders", "servers": [server],
            "schema": [{"name": "orders", "physicalName": "it's $HERE", "properties": fields}],
        });
        company.publish(document).await;

        let mut reader = Visitor::member(&company, "finance").await;
        let page = reader.read("/contracts/orders?tab=connect").await;
        let snippet = &page[page.find("psql --host").unwrap()..page.find("LIMIT 10'").unwrap() + 9];
        let mut shell = Command::new("sh");
        shell.args(["-c", snippet]).env("PGUSER", url.username());
        let output = shell
            .envs(url.password().map(|secret| ("PGPASSWORD", secret)))
            .output()
            .unwrap();
        assert!(
            String::from_utf8_lossy(&output.stdout).contains("found"),
            "{output:?}"
        );
    });
}

async fn a_wrong_address_within_a_contract_says_what_is_wrong(database: TestDatabase) {
    let company = Company::new(database).await;
    company.publish(Orders::new("1.0.0", &["id"])).await;
    let mut reader = Visitor::member(&company, "finance").await;
    for (query, status, words) in [
        ("tab=compare", 200, "the same version twice"),
        ("tab=compare&old=7", 404, "no publish number 7"),
        ("tab=compare&new=x", 422, "is not a number"),
        ("tab=connect&object=none", 200, "--field=orders.id"),
        ("field=%00", 404, "has no field"),
        ("filter=%22%28%00", 200, "0 of 1 field"),
        ("from=4294967295&folded&toggle=x", 200, "id=\"orders.id\""),
    ] {
        reader
            .get(&format!("/contracts/orders?{query}"))
            .await
            .shows(status, words);
    }
}

async fn a_download_carries_the_number_that_the_server_gave(database: TestDatabase) {
    let company = Company::new(database).await;
    company.publish(Orders::new("", &["id"])).await;
    let published = company.publish(Orders::new("", &["id", "note"])).await;
    assert_eq!(published.version, "1.1.0");
    let mut reader = Visitor::member(&company, "finance").await;
    let download = reader.get("/contracts/orders/download?to=odcs").await;
    download.shows(200, "\nversion: 1.1.0");
}

async fn a_namesake_is_pointed_out_from_its_publish_until_it_agrees(database: TestDatabase) {
    const WARNING: &str = "This name means something else in another contract";
    let company = Company::new(database).await;
    let mut reader = Visitor::member(&company, "finance").await;
    let weighing = |id: &str, unit: &str| {
        let field =
            json!({"name": "weight", "customProperties": [{"property": "unit", "value": unit}]});
        let schema = json!([{"name": "t", "properties": [field]}]);
        json!({"apiVersion": "v3.1.0", "kind": "DataContract", "id": id, "status": "draft", "schema": schema})
    };
    company.publish(weighing("parcels", "kg")).await;
    for (unit, differs) in [("lb", true), ("kilograms", false), ("oz", true)] {
        company.publish(weighing("pallets", unit)).await;
        // Before the server has compared the names, and after.
        for _ in 0..2 {
            let page = reader.get("/contracts/parcels").await.text();
            assert_eq!(page.contains(WARNING), differs, "{unit}");
            company.clock.advance(std::time::Duration::from_secs(1));
            let glossary = company.catalog.glossary();
            glossary.compare_changed_names().await.unwrap();
        }
    }
    let field = reader.get("/contracts/parcels?field=t.weight").await.text();
    assert_says(&field, &["something else in pallets", "it is in oz."], &[]);
}
