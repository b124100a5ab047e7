//! The graph, the impact of a change, and the links that tools report.

use api::{CheckOutcome, NewRun, ResultOptions};
use catalog::lineage::{Direction, Graph, NodeKind, Unfolding};
use catalog::personal_data::ReviewFilter;
use serde_json::{Value, json};
use testing::{DAY, Orders, TestDatabase};

use crate::raw;
use crate::support::*;

testing::on_both_databases!(
    the_graph_opens_step_by_step_and_a_cycle_ends,
    of_a_thousand_neighbours_the_unwell_are_drawn_and_all_are_listed,
    impact_names_the_teams_that_a_proposal_would_ask,
    impact_spares_what_is_built_from_other_fields,
    events_link_contracts_through_tables_and_runs_without_one,
    a_manifest_links_models_and_a_newer_one_unlinks_them,
    the_inventory_follows_personal_data_along_a_reported_link,
);

/// A contract whose table is named like it.
fn table(id: &str, upstream: &str) -> String {
    let text = with_id(first().with("upstream", &format!("[{upstream}]")), id);
    text.replace("- name: orders", &format!("- name: {id}"))
}

fn edges(graph: &Graph) -> Vec<String> {
    let title = |place: usize| &graph.nodes[place].title;
    let edges = graph.edges.iter();
    let mut all: Vec<String> = edges
        .map(|e| format!("{} > {}", title(e.from), title(e.to)))
        .collect();
    all.sort();
    all
}

async fn graph(shop: &Shop, unfolding: &Unfolding) -> Graph {
    shop.catalog
        .lineage()
        .graph(&admin(), "orders", unfolding)
        .await
        .unwrap()
}

/// The direct links, as in `orders dbt`.
async fn built_from(shop: &Shop, id: &str) -> Vec<String> {
    let all = shop
        .catalog
        .lineage()
        .neighbours(&admin(), id, Direction::Upstream, &everything())
        .await;
    let direct = all.unwrap().items.into_iter().filter(|n| n.depth == 1);
    let sources = |n: &catalog::lineage::Neighbour| {
        Vec::from_iter(n.sources.iter().map(|s| s.as_str())).join("+")
    };
    direct
        .map(|n| format!("{} {}", n.id, sources(&n)))
        .collect()
}

async fn the_graph_opens_step_by_step_and_a_cycle_ends(database: TestDatabase) {
    let shop = Shop::starting_with(database, first().with("upstream", "[missing]")).await;
    for (id, upstream) in [("a", "orders"), ("b", "a, c"), ("c", "b")] {
        shop.publish(table(id, upstream)).await;
    }
    let mut unfolding = Unfolding {
        depth: 1,
        ..Unfolding::default()
    };
    let start = graph(&shop, &unfolding).await;
    assert_eq!(
        edges(&start),
        [
            "Orders > a",
            "Orders > report",
            "Orders > report",
            "missing > Orders"
        ]
    );
    assert!(
        start
            .nodes
            .iter()
            .any(|n| n.id == "missing" && n.kind == NodeKind::Unpublished)
    );

    for (id, shown) in [("a", "a > b"), ("b", "b > c"), ("c", "c > b")] {
        let before = graph(&shop, &unfolding).await;
        let node = before.nodes.iter().find(|node| node.id == id).unwrap();
        assert_eq!((node.is_open, node.further), (false, 1));
        assert!(!edges(&before).contains(&shown.to_owned()));
        unfolding = unfolding.toggling(node);
        assert!(edges(&graph(&shop, &unfolding).await).contains(&shown.to_owned()));
    }
    let opened = graph(&shop, &unfolding).await;
    assert_eq!(opened.nodes.len(), start.nodes.len() + 2);
    let a = opened.nodes.iter().find(|node| node.id == "a").unwrap();
    assert_eq!(
        edges(&graph(&shop, &unfolding.toggling(a)).await),
        edges(&start)
    );
}

async fn of_a_thousand_neighbours_the_unwell_are_drawn_and_all_are_listed(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(first()).await;
    shop.publish(table("zero", "orders")).await;
    let run = NewRun {
        checked_at: shop.clock.now(),
        checks: vec![CheckOutcome {
            name: "rows".to_owned(),
            passed: Some(false),
            ..CheckOutcome::default()
        }],
        ..NewRun::default()
    };
    shop.catalog
        .health()
        .report_run(shop.owner(), "zero", &run)
        .await
        .unwrap();
    for statement in [
        "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 999)
         INSERT INTO contracts (id, folded_id, owner, title, status, health, health_since, meanings)
         SELECT 'n' || i, 'n' || i, 'finance', 'N', 'active', 'healthy', 0, '' FROM n",
        "INSERT INTO upstreams (contract, upstream) SELECT id, 'orders' FROM contracts WHERE title = 'N'",
    ] {
        raw::execute(&shop.database, statement).await.unwrap();
    }
    let graph = graph(&shop, &Unfolding::default()).await;
    assert_eq!(
        (graph.nodes.len(), graph.nodes[1].id.as_str()),
        (14, "zero")
    );
    assert_eq!(graph.nodes[13].kind, NodeKind::More(988));
    let all = shop
        .catalog
        .lineage()
        .neighbours(&admin(), "orders", Direction::Downstream, &everything())
        .await
        .unwrap();
    assert_eq!((all.items.len(), all.next), (1000, None));
}

async fn impact_names_the_teams_that_a_proposal_would_ask(database: TestDatabase) {
    let nested = "customer, logicalType: object, properties: [{name: city, logicalType: string}, {name: zip, logicalType: string}]";
    let shop = Shop::starting_with(
        database,
        Orders::new("1.0.0", &["id", "total", "note", nested]),
    )
    .await;
    shop.subscribe("marketing", &["customer"]).await;
    shop.subscribe("platform", &[]).await;
    shop.subscribe("payments", &["total"]).await;
    let without_zip = nested.replace(", {name: zip, logicalType: string}", "");
    for (field, left, expected) in [
        (
            "orders.total",
            vec!["id", "note", nested],
            ["finance", "platform"],
        ),
        ("NOTE", vec!["id", "total", nested], ["fraud", "platform"]),
        (
            "customer.zip",
            vec!["id", "total", "note", &without_zip],
            ["marketing", "platform"],
        ),
    ] {
        let impact = shop
            .catalog
            .lineage()
            .impact(&admin(), "orders", Some(field), &everything())
            .await
            .unwrap();
        let asked: Vec<&str> = impact
            .teams
            .iter()
            .filter(|t| t.asked)
            .map(|t| t.team.as_str())
            .collect();
        assert_eq!(asked, expected);
        assert_eq!(asked, shop.gate(Orders::new("2.0.0", &left)).await.affected);
        assert_eq!(impact.teams.len() + impact.unaffected_teams, 5);
    }
    let misspelt = shop
        .catalog
        .lineage()
        .impact(&admin(), "orders", Some("totl"), &everything())
        .await;
    assert_refused(misspelt, "invalid field", "It has `orders.total`");
}

async fn impact_spares_what_is_built_from_other_fields(database: TestDatabase) {
    let shop = Shop::open(database).await;
    for (id, upstream) in [
        ("notes", "orders"),
        ("words", "notes"),
        ("sums", "orders"),
        ("board", "sums"),
    ] {
        shop.publish(table(id, upstream)).await;
    }
    let key = catalog::subscriptions::SubscriptionKey {
        name: "notes",
        ..REPORT
    };
    shop.catalog
        .subscribing()
        .subscribe(shop.owner(), key, &reading(&["orders.note"]))
        .await
        .unwrap();
    for (field, expected) in [("total", "sums board"), ("note", "notes sums board words")] {
        let impact = shop
            .catalog
            .lineage()
            .impact(&admin(), "orders", Some(field), &everything())
            .await
            .unwrap();
        assert_eq!(
            Vec::from_iter(impact.downstream.items.into_iter().map(|n| n.id)).join(" "),
            expected
        );
    }
}

async fn report(shop: &Shop, team: &str, results: formats::results::Results) -> usize {
    let options = ResultOptions::default();
    shop.catalog
        .health()
        .report_results(shop.team(team), &results, &options)
        .await
        .unwrap()
        .lineage
}

async fn event(shop: &Shop, team: &str, run: &str, inputs: Value, outputs: Value) -> usize {
    let event = json!({"eventTime": shop.clock.now(), "run": {"runId": run}, "job": {"name": "nightly"}, "inputs": inputs, "outputs": outputs});
    report(
        shop,
        team,
        formats::results::read(event.to_string().as_bytes(), || None).unwrap(),
    )
    .await
}

async fn events_link_contracts_through_tables_and_runs_without_one(database: TestDatabase) {
    let shop = Shop::open(database).await;
    for id in ["staged", "split", "spark", "planted"] {
        shop.publish(table(id, "")).await;
    }
    let set = |name: &str| json!([{"namespace": "db", "name": name}]);
    assert_eq!(
        event(&shop, "payments", "1", set("shop.orders"), set("tmp.step")).await,
        0
    );
    assert_eq!(
        event(&shop, "payments", "2", set("tmp.step"), set("shop.staged")).await,
        1
    );

    event(&shop, "payments", "3", set("orders"), json!([])).await;
    event(&shop, "payments", "3", json!([]), set("split")).await;

    let symlinks = json!({"symlinks": {"identifiers": [{"name": "lake.spark", "type": "TABLE"}]}});
    event(
        &shop,
        "payments",
        "4",
        set("orders"),
        json!([{"name": "/data/0017", "facets": symlinks}]),
    )
    .await;
    for id in ["staged", "split", "spark"] {
        assert_eq!(built_from(&shop, id).await, ["orders openlineage"], "{id}");
    }

    // Another team can neither link our contract nor slip a link into our next run.
    assert_eq!(
        event(&shop, "fraud", "5", set("orders"), set("planted")).await,
        0
    );
    event(&shop, "fraud", "6", set("orders"), set("tmp.other")).await;
    assert_eq!(
        event(&shop, "payments", "7", set("tmp.other"), set("planted")).await,
        0
    );

    shop.wait(33 * DAY).await;
    assert_eq!(
        event(&shop, "payments", "8", set("tmp.step"), set("shop.staged")).await,
        0
    );
    assert_eq!(built_from(&shop, "staged").await, CLEAR);
}

async fn a_manifest_links_models_and_a_newer_one_unlinks_them(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.publish(table("revenue", "orders")).await;
    shop.publish(table("rates", "")).await;
    let manifest = |parents: &[&str]| {
        let node = |name: &str, parents: &[&str]| json!({"name": name, "schema": "marts", "depends_on": {"nodes": parents}});
        let manifest = json!({
            "nodes": {
                "model.shop.orders": node("orders", &[]),
                "model.shop.rates": node("rates", &[]),
                "model.shop.stg": node("stg", &["model.shop.orders", "model.shop.stg"]),
                "model.shop.revenue": node("revenue", parents),
            },
            // Named like the model `rates`, which is what that contract describes.
            "sources": {"source.shop.raw.rates": {"name": "rates", "schema": "raw"}},
        });
        formats::results::read_dbt_lineage(manifest.to_string().as_bytes()).unwrap()
    };
    assert_eq!(
        report(
            &shop,
            "payments",
            manifest(&["model.shop.stg", "model.shop.rates"])
        )
        .await,
        2
    );
    assert_eq!(
        built_from(&shop, "revenue").await,
        ["orders upstream+dbt", "rates dbt"]
    );
    report(&shop, "payments", manifest(&["source.shop.raw.rates"])).await;
    assert_eq!(built_from(&shop, "revenue").await, ["orders upstream"]);
}

async fn the_inventory_follows_personal_data_along_a_reported_link(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(Orders::new("1.0.0", &["note, tags: [pii]"]))
        .await;
    shop.publish(table("staged", "")).await;
    let set = |name: &str| json!([{"namespace": "db", "name": name}]);
    event(&shop, "payments", "1", set("orders"), set("staged")).await;
    let inventory = shop
        .catalog
        .personal_data()
        .pii_inventory(&admin(), &ReviewFilter::default(), &everything())
        .await
        .unwrap();
    let note = &inventory.items[0];
    assert_eq!(note.downstream, ["staged"]);
    assert_eq!(note.unflagged_downstream[0].path, "staged.note");
}
