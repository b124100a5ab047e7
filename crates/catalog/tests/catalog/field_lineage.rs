//! Links between fields: who may report them, how long they last, and what follows them.

use api::{BuiltColumn, BuiltTable, Discovery, DiscoveryQuery, Flow, Origin, SourceKind};
use catalog::Paging;
use catalog::lineage::{Direction, Impact, LinkedField};
use catalog::personal_data::{Decision, PiiReview, ReviewFilter};
use contract::address::{Address, Place};
use testing::{DAY, Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    impact_follows_fields_at_any_distance_and_a_cycle_ends,
    impact_spares_only_what_is_known_to_read_other_fields,
    only_the_owner_links_a_contract_and_no_report_removes_anothers,
    what_a_report_lacks_ends_at_once_or_after_31_days,
    a_table_without_a_contract_comes_back_as_it_was_reported,
    links_follow_a_released_rename_and_end_with_their_field,
    personal_data_is_suspected_where_it_flows_whichever_comes_first,
    a_suspicion_ends_with_its_source_even_in_a_cycle,
    only_the_personal_part_of_a_copied_struct_is_suspected,
    a_trace_draws_the_tables_between,
    the_table_of_an_unread_reader_keeps_its_links,
    a_table_that_another_team_reads_through_only_lapses,
);

/// A contract whose table is named like it.
pub fn table(id: &str, version: &str, fields: &[&str]) -> String {
    with_id(Orders::new(version, fields), id).replace("- name: orders", &format!("- name: {id}"))
}

/// `orders.total`, or with the columns between: `orders.total stg.amount`.
fn origin(written: &str, flow: Flow) -> Origin {
    let mut parts = written.split(' ').map(str::to_owned);
    let path = parts.next().unwrap();
    Origin {
        contract: path.split('.').next().unwrap().to_owned(),
        path,
        flow,
        through: parts.collect(),
    }
}

/// One whose name starts with `stg` has no contract.
fn built(name: &str, columns: &[(&str, Flow, &str)]) -> BuiltTable {
    let contract = Some(name.to_owned()).filter(|_| !name.starts_with("stg"));
    let column = |(column, flow, from): &(&str, Flow, &str)| BuiltColumn {
        name: (*column).to_owned(),
        path: contract.as_ref().map(|id| format!("{id}.{column}")),
        from: vec![origin(from, *flow)],
    };
    BuiltTable {
        address: Address::parse(Place::default(), &format!("dw.{name}")),
        columns: columns.iter().map(column).collect(),
        object: contract.clone(),
        contract,
        ..BuiltTable::default()
    }
}

fn discovery(source: &str, tables: Vec<BuiltTable>) -> Discovery {
    Discovery {
        kind: SourceKind::Files,
        source: source.to_owned(),
        complete: true,
        since: None,
        as_of: None,
        statements: 1,
        unread: 0,
        readers: Vec::new(),
        tables,
    }
}

async fn send(shop: &Shop, team: &str, found: &Discovery) -> Vec<String> {
    let query = DiscoveryQuery::default();
    let answer = shop
        .catalog
        .discovery()
        .report(shop.team(team), found, &query);
    let notes = answer.await.unwrap().notes;
    shop.wait(INSTANT).await;
    notes
}

async fn report(shop: &Shop, tables: Vec<BuiltTable>) {
    assert_eq!(
        send(shop, "payments", &discovery("sql", tables)).await,
        CLEAR
    );
}

pub async fn impact(shop: &Shop, field: &str) -> Impact {
    let id = field.split('.').next().unwrap();
    let (actor, paging) = (admin(), everything());
    let found = shop
        .catalog
        .lineage()
        .impact(&actor, id, Some(field), &paging);
    found.await.unwrap()
}

/// As in `daily.sum computed`.
pub fn listed(fields: &[LinkedField]) -> Vec<String> {
    let line = |own: &LinkedField| {
        let name = Vec::from_iter(own.table.iter().chain([&own.path]).map(String::as_str));
        format!("{} {}", name.join("."), own.flow.as_str())
    };
    fields.iter().map(line).collect()
}

pub async fn computed(shop: &Shop, field: &str) -> Vec<String> {
    listed(&impact(shop, field).await.fields)
}

async fn with_marts(database: TestDatabase, orders: &[&str]) -> Shop {
    let shop = Shop::empty(database).await;
    shop.publish(Orders::new("1.0.0", orders)).await;
    for id in ["daily", "monthly", "yearly"] {
        shop.publish(table(id, "1.0.0", &["sum", "other"])).await;
    }
    shop
}

async fn impact_follows_fields_at_any_distance_and_a_cycle_ends(database: TestDatabase) {
    let shop = with_marts(database, &FIELDS).await;
    let mut daily = built(
        "daily",
        &[
            ("sum", Flow::Copied, "orders.total stg.amount"),
            ("other", Flow::Copied, "yearly.sum"),
        ],
    );
    daily.rows.push(origin("orders.note", Flow::Filters));
    let tables = vec![
        daily,
        built(
            "monthly",
            &[
                ("sum", Flow::Computed, "daily.sum"),
                ("other", Flow::Copied, "daily.other"),
            ],
        ),
        built(
            "yearly",
            &[
                ("sum", Flow::Copied, "monthly.sum"),
                ("sum", Flow::Computed, "monthly.other"),
            ],
        ),
    ];
    report(&shop, tables).await;
    let all = [
        "daily.sum copied",
        "monthly.sum computed",
        "yearly.sum computed",
        "daily.other computed",
        "monthly.other computed",
    ];
    let total = impact(&shop, "orders.total").await;
    assert_eq!(listed(&total.fields), all);
    assert_eq!(total.fields[0].through, ["stg.amount"]);
    assert_eq!(total.downstream.items[0].sources[0].as_str(), "discovered");

    let note = impact(&shop, "orders.note").await;
    assert_eq!(listed(&note.fields), CLEAR);
    assert_eq!(listed(&note.also_reached), ["daily filters"]);
    assert_eq!(note.downstream.items.len(), 3);
    assert!(impact(&shop, "orders.id").await.downstream.items.is_empty());

    let (mut paging, mut paged) = (Paging::first(2), Vec::new());
    loop {
        let (lineage, actor, of_contracts) = (shop.catalog.lineage(), admin(), everything());
        let page = lineage.impact_from(&actor, "orders", Some("total"), &of_contracts, &paging);
        let page = page.await.unwrap();
        paged.extend(listed(&page.fields));
        paging.cursor = page.fields_next;
        if paging.cursor.is_none() {
            break;
        }
    }
    assert_eq!(paged, all);
}

async fn impact_spares_only_what_is_known_to_read_other_fields(database: TestDatabase) {
    let shop = with_marts(database, &FIELDS).await;
    let tables = vec![
        built("daily", &[("sum", Flow::Copied, "orders.total")]),
        built("monthly", &[("sum", Flow::Copied, "daily.other")]),
    ];
    report(&shop, tables).await;
    let reached = async || {
        let items = impact(&shop, "orders.total").await.downstream.items;
        Vec::from_iter(items.into_iter().map(|own| own.id))
    };
    assert_eq!(reached().await, ["daily"]);

    // By way of a contract whose fields are not known, any field of `daily` may be hit.
    let declaring = |id: &str, upstream: &str| {
        let fields = ["sum", "other"];
        format!(
            "{}customProperties: [{{property: upstream, value: [{upstream}]}}]",
            table(id, "1.1.0", &fields)
        )
    };
    shop.publish(declaring("yearly", "orders")).await;
    shop.publish(declaring("daily", "yearly")).await;
    assert_eq!(reached().await, ["daily", "yearly", "monthly"]);
}

async fn only_the_owner_links_a_contract_and_no_report_removes_anothers(database: TestDatabase) {
    let shop = with_marts(database, &FIELDS).await;
    let from = |source: &str, path: &str| {
        discovery(source, vec![built("daily", &[("sum", Flow::Copied, path)])])
    };
    let notes = send(&shop, "fraud", &from("sql", "orders.total")).await;
    assert_says(&notes[0], "`daily`: only its owner");
    let notes = send(&shop, "payments", &from("sql", "missing.total")).await;
    assert_says(&notes[0], "`missing`: there is no such contract");
    assert_eq!(computed(&shop, "orders.total").await, CLEAR);

    send(&shop, "payments", &from("sql", "orders.total")).await;
    send(&shop, "payments", &from("other", "orders.note")).await;
    send(&shop, "platform", &from("sql", "orders.id")).await;
    for team in ["finance", "fraud"] {
        let query = DiscoveryQuery {
            team: Some(team.to_owned()),
            dry_run: false,
        };
        let (area, found) = (shop.catalog.discovery(), discovery("sql", Vec::new()));
        area.report(shop.team("platform"), &found, &query)
            .await
            .unwrap();
    }
    send(&shop, "fraud", &discovery("sql", Vec::new())).await;
    for field in ["orders.total", "orders.note", "orders.id"] {
        assert_eq!(
            computed(&shop, field).await,
            ["daily.sum copied"],
            "{field}"
        );
    }

    let (query, area) = (DiscoveryQuery::default(), shop.catalog.discovery());
    let broken = area
        .report(shop.owner(), &from("sql", "orders.to\0tal"), &query)
        .await;
    assert_refused(broken, "invalid tables", "`daily`");
    let dry = DiscoveryQuery {
        dry_run: true,
        team: None,
    };
    area.report(shop.owner(), &discovery("sql", Vec::new()), &dry)
        .await
        .unwrap();
    assert_eq!(computed(&shop, "orders.total").await, ["daily.sum copied"]);
}

async fn what_a_report_lacks_ends_at_once_or_after_31_days(database: TestDatabase) {
    let shop = with_marts(database, &FIELDS).await;
    let from = |path: &str| vec![built("daily", &[("sum", Flow::Copied, path)])];
    let linked = async || {
        let mut all = Vec::new();
        for field in FIELDS {
            all.extend(
                computed(&shop, &format!("orders.{field}"))
                    .await
                    .first()
                    .map(|_| field),
            );
        }
        all
    };
    report(&shop, from("orders.id")).await;
    report(&shop, from("orders.total")).await;
    assert_eq!(linked().await, ["total"]);

    // Neither an empty source nor a run in a developer's schema says anything about production.
    let empty = Discovery {
        statements: 0,
        ..discovery("sql", Vec::new())
    };
    send(&shop, "payments", &empty).await;
    let mut elsewhere = built("stg", &[("sum", Flow::Copied, "orders.id")]);
    elsewhere.address = Address::parse(Place::default(), "dbt_ada.daily");
    report(&shop, vec![elsewhere]).await;
    assert_eq!(linked().await, ["total"]);

    shop.wait(20 * DAY).await;
    let cut_off = Discovery {
        complete: false,
        ..discovery("sql", from("orders.note"))
    };
    send(&shop, "payments", &cut_off).await;
    assert_eq!(linked().await, ["total", "note"]);
    shop.wait(12 * DAY).await;
    assert_eq!(linked().await, ["note"]);
    shop.wait(20 * DAY).await;
    assert_eq!(linked().await, CLEAR);
    let (actor, paging) = (admin(), everything());
    let above = shop
        .catalog
        .lineage()
        .neighbours(&actor, "daily", Direction::Upstream, &paging);
    assert!(above.await.unwrap().items.is_empty());
}

async fn a_table_without_a_contract_comes_back_as_it_was_reported(database: TestDatabase) {
    let shop = with_marts(database, &FIELDS).await;
    let mut staging = built(
        "stg_a",
        &[("amount", Flow::Computed, "orders.total stg_0.cents")],
    );
    staging.columns.insert(
        0,
        BuiltColumn {
            name: "constant".to_owned(),
            ..BuiltColumn::default()
        },
    );
    staging.rows.push(origin("orders.note", Flow::Filters));
    staging.others.push(origin("orders.id", Flow::Computed));
    staging.reader = Some("a.sql".to_owned());
    let second = built("stg_b", &[("id", Flow::Copied, "orders.id")]);
    let daily = built("daily", &[("sum", Flow::Copied, "orders.total")]);
    report(&shop, vec![staging.clone(), second.clone(), daily]).await;

    let (mut paging, mut all) = (Paging::first(1), Vec::new());
    for _ in 0..2 {
        let page = shop
            .catalog
            .lineage()
            .built_tables(shop.team("fraud"), &paging)
            .await
            .unwrap();
        all.extend(page.items);
        paging.cursor = page.next;
    }
    all.sort_by_key(|table| table.address.name.clone());
    assert_eq!((all, paging.cursor), (vec![staging, second], None));
    assert_eq!(
        listed(&impact(&shop, "orders.id").await.also_reached),
        ["dw.stg_a. unstated", "dw.stg_b.id copied"]
    );
}

async fn links_follow_a_released_rename_and_end_with_their_field(database: TestDatabase) {
    let shop = with_marts(database, &FIELDS).await;
    let mut daily = built(
        "daily",
        &[
            ("sum", Flow::Copied, "orders.total"),
            ("other", Flow::Copied, "orders.note"),
            ("Late", Flow::Copied, "orders.id"),
        ],
    );
    daily.columns[2].path = None;
    report(&shop, vec![daily]).await;
    let renamed = |name: &str, former: &str| {
        format!("{name}, customProperties: [{{property: renamedFrom, value: {former}}}]")
    };
    shop.publish(Orders::new("2.0.0", &["id", &renamed("amount", "total")]))
        .await;
    shop.publish(table(
        "daily",
        "2.0.0",
        &[&renamed("net", "sum"), "other", "late"],
    ))
    .await;
    shop.publish(Orders::new("2.1.0", &["id", "amount", "note"]))
        .await;
    assert_eq!(computed(&shop, "orders.amount").await, ["daily.net copied"]);
    assert_eq!(computed(&shop, "orders.note").await, CLEAR);
    assert_eq!(computed(&shop, "orders.id").await, ["daily.late copied"]);
}

async fn live_reviews(shop: &Shop) -> Vec<PiiReview> {
    shop.wait(INSTANT).await;
    let (actor, filter, paging) = (admin(), ReviewFilter::default(), everything());
    let all = shop
        .catalog
        .personal_data()
        .pii_inventory(&actor, &filter, &paging);
    let mut all = Vec::from_iter(all.await.unwrap().items.into_iter().map(|own| own.review));
    all.sort_by(|a, b| a.path.cmp(&b.path));
    all
}

async fn suspected(shop: &Shop) -> Vec<String> {
    let all = live_reviews(shop).await.into_iter();
    all.filter(|own| own.suspected)
        .map(|own| own.path)
        .collect()
}

async fn decide(shop: &Shop, path: &str, decision: Decision) {
    let review = live_reviews(shop)
        .await
        .into_iter()
        .find(|own| own.path == path);
    let decided = shop.decide_as(shop.team("privacy"), review.unwrap().id, decision, None);
    decided.await.unwrap();
}

const PERSONAL: &str = "note, customProperties: [{property: pii, value: email}]";

async fn personal_data_is_suspected_where_it_flows_whichever_comes_first(database: TestDatabase) {
    let shop = with_marts(database, &FIELDS).await;
    let mut daily = built(
        "daily",
        &[
            ("sum", Flow::Copied, "orders.note stg.text"),
            ("other", Flow::Filters, "orders.note"),
        ],
    );
    daily.rows.push(origin("orders.note", Flow::Filters));
    daily.others.push(origin("orders.note", Flow::Computed));
    let mut tables = vec![
        daily,
        built("monthly", &[("sum", Flow::Computed, "daily.sum")]),
    ];
    report(&shop, tables.clone()).await;
    assert_eq!(suspected(&shop).await, CLEAR);

    shop.publish(Orders::new("1.1.0", &["id", "total", PERSONAL]))
        .await;
    assert_eq!(suspected(&shop).await, ["daily.sum", "monthly.sum"]);
    let monthly = live_reviews(&shop).await.remove(1);
    assert_says(
        &monthly.reason,
        "computed from personal data: `orders.note` in orders → `stg.text` → `daily.sum` in daily → `monthly.sum`.",
    );
    assert_eq!(monthly.category.as_deref(), Some("contact"));
    assert_says(&shop.last_told("privacy").await, "`monthly.sum`");

    tables.push(built("yearly", &[("other", Flow::Copied, "monthly.sum")]));
    report(&shop, tables).await;
    assert_eq!(
        suspected(&shop).await,
        ["daily.sum", "monthly.sum", "yearly.other"]
    );

    // What is built from a field that is not personal data is not either.
    decide(&shop, "monthly.sum", Decision::Dismiss).await;
    assert_eq!(suspected(&shop).await, ["daily.sum"]);
    decide(&shop, "daily.sum", Decision::Approve).await;
    shop.wait(32 * DAY).await;
    let kept = live_reviews(&shop).await.remove(0);
    assert_eq!(
        (kept.path.as_str(), kept.state.as_str()),
        ("daily.sum", "approved")
    );
}

async fn a_suspicion_ends_with_its_source_even_in_a_cycle(database: TestDatabase) {
    let shop = with_marts(database, &["id", "email"]).await;
    let cycle = vec![
        built("daily", &[("sum", Flow::Copied, "monthly.sum")]),
        built("monthly", &[("sum", Flow::Copied, "daily.sum")]),
    ];
    let fed = [
        cycle.clone(),
        vec![built("daily", &[("sum", Flow::Copied, "orders.email")])],
    ];
    report(&shop, fed.concat()).await;
    assert_eq!(suspected(&shop).await, ["orders.email"]);
    decide(&shop, "orders.email", Decision::Approve).await;
    assert_eq!(
        suspected(&shop).await,
        ["daily.sum", "monthly.sum", "orders.email"]
    );
    report(&shop, cycle).await;
    assert_eq!(suspected(&shop).await, ["orders.email"]);
}

async fn only_the_personal_part_of_a_copied_struct_is_suspected(database: TestDatabase) {
    let nested = |name: &str, tags: &str| {
        format!(
            "{name}, logicalType: object, properties: [{{name: a, logicalType: string{tags}}}, {{name: b, logicalType: string}}]"
        )
    };
    let shop = Shop::empty(database).await;
    shop.publish(Orders::new("1.0.0", &[&nested("part", ", tags: [pii]")]))
        .await;
    shop.publish(table("daily", "1.0.0", &[&nested("copy", ""), "text"]))
        .await;
    let columns = [
        ("copy", Flow::Copied, "orders.part"),
        ("text", Flow::Computed, "orders.part"),
    ];
    report(&shop, vec![built("daily", &columns)]).await;
    assert_eq!(suspected(&shop).await, ["daily.copy.a", "daily.text"]);
}

async fn a_trace_draws_the_tables_between(database: TestDatabase) {
    let shop = with_marts(database, &FIELDS).await;
    let tables = vec![
        built("stg", &[("amount", Flow::Copied, "orders.total")]),
        built(
            "daily",
            &[
                ("other", Flow::Computed, "orders.total stg.amount"),
                ("sum", Flow::Copied, "orders.id"),
            ],
        ),
        built("monthly", &[("sum", Flow::Copied, "daily.other")]),
    ];
    report(&shop, tables).await;
    let (actor, opened) = (admin(), ["daily".to_owned()].into());
    for (id, field) in [("orders", "total"), ("daily", "other"), ("monthly", "sum")] {
        let trace = shop
            .catalog
            .lineage()
            .trace(&actor, id, field, &opened)
            .await
            .unwrap();
        let name = |node: usize, row: usize| {
            let node = &trace.graph.nodes[node];
            format!("{}.{}", node.id, node.fields[row].label)
        };
        let lines = trace.graph.edges.iter().map(|edge| {
            let (from, to) = edge.fields.unwrap().rows;
            format!("{} > {}", name(edge.from, from), name(edge.to, to))
        });
        let mut lines = Vec::from_iter(lines);
        lines.sort();
        assert_eq!(
            lines,
            [
                "daily.other > monthly.sum",
                "orders.total > stg.amount",
                "stg.amount > daily.other"
            ]
        );
    }
}

async fn the_table_of_an_unread_reader_keeps_its_links(database: TestDatabase) {
    let shop = with_marts(database, &FIELDS).await;
    let from = |path| {
        let table = built("daily", &[("sum", Flow::Copied, path)]);
        vec![BuiltTable {
            reader: Some("a.sql".to_owned()),
            ..table
        }]
    };
    report(&shop, from("orders.total")).await;
    for tables in [Vec::new(), Vec::new(), from("orders.id"), from("orders.id")] {
        let mut found = discovery("sql", tables);
        found.readers.push(api::FoundReader {
            unread: true,
            reads: Vec::new(),
            ..crate::readers::file("a.sql", &[])
        });
        send(&shop, "payments", &found).await;
        shop.wait(20 * DAY).await;
        assert_eq!(computed(&shop, "orders.total").await, ["daily.sum copied"]);
    }
    report(&shop, from("orders.id")).await;
    assert_eq!(computed(&shop, "orders.total").await, CLEAR);
}

async fn a_table_that_another_team_reads_through_only_lapses(database: TestDatabase) {
    let shop = with_marts(database, &FIELDS).await;
    let view = |name| built(name, &[("sum", Flow::Copied, "orders.total")]);
    report(&shop, vec![view("stg_a"), view("stg_b")]).await;
    let mut theirs = crate::readers::file("a.sql", &["total"]);
    theirs.reads[0].through.push("dw.stg_a".to_owned());
    shop.discover("finance", &crate::readers::folder([theirs]))
        .await;
    report(&shop, Vec::new()).await;
    let reached = async || listed(&impact(&shop, "orders.total").await.also_reached);
    assert_eq!(reached().await, ["dw.stg_a.sum copied"]);
    shop.wait(32 * DAY).await;
    assert_eq!(reached().await, CLEAR);
}
