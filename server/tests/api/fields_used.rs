//! The fields that a query or a dbt project reads.

use serde_json::{Value, json};
use testing::{Engine, TestDatabase, run_on};

use crate::client::{Api, Reply};

const SHOP: &str = "
apiVersion: v3.1.0
kind: DataContract
id: shop
version: 1.0.0
status: active
schema:
  - name: orders
    physicalName: fct_orders
    properties:
      - {name: id}
      - {name: total, physicalName: total_cents}
      - {name: Gift Note}
      - name: customer
        logicalType: object
        properties: [{name: email}, {name: city}]
      - name: items
        logicalType: array
        items: {logicalType: object, properties: [{name: sku}, {name: quantity}]}
  - name: refunds
    properties: [{name: id}, {name: order_id}, {name: amount}]
";
const ALL: &str = "id, total, Gift Note, customer, items";

async fn shop(database: TestDatabase) -> Api {
    let api = Api::start(database).await;
    api.company.publish(SHOP).await;
    api
}

async fn ask(api: &Api, text: impl ToString) -> Reply {
    api.post("finance", "/contracts/shop/fields-used", text)
        .await
}

/// The paths, without `orders.`.
fn fields(answer: &Value) -> String {
    let paths = answer["fields"].as_array().unwrap().iter();
    let short = paths.map(|path| path.as_str().unwrap().trim_start_matches("orders."));
    short.collect::<Vec<_>>().join(", ")
}

#[rustfmt::skip]
const QUERIES: &[(&str, &str)] = &[
    ("select id, total from orders", "id, total"),
    ("SELECT O.ID FROM Shop.Public.ORDERS AS o WHERE o.\"gift note\" IS NULL", "id, Gift Note"),
    ("select total_cents from fct_orders", "total"),
    ("select `Gift Note` from `my-project.shop.orders`", "Gift Note"),
    ("select top 5 [Gift Note] from [dbo].[orders] with (nolock)", "Gift Note"),
    ("select shop.orders.total from shop.orders", "total"),
    ("select * from orders", ALL),
    ("select * except (total) from orders", ALL),
    ("select count(*) from orders", ALL),
    ("select count(*) from orders group by total", "total"),
    ("select id from orders order by total", "id, total"),
    ("select sum(total) over (partition by id) from orders", "id, total"),
    ("select u.id, u.* from users u join orders o on o.total = u.budget", "total"),
    ("select r.amount from orders o join refunds r on r.order_id = o.id", "id, refunds.order_id, refunds.amount"),
    ("select amount from orders join refunds using (id)", "id, refunds.id, refunds.amount"),
    ("select id from orders natural join users", ALL),
    ("select id from orders union all select total from users", "id"),
    ("with o as (select * from orders), t as (select id, total from o) select * from t", "id, total"),
    ("with orders as (select * from orders) select orders.total from orders", "total"),
    ("with o as (select * from orders) select * from o", ALL),
    ("with o (a, b) as (select * from orders) select a from o", ALL),
    ("with o as (select distinct * from orders) select id from o", ALL),
    ("with o as (select * from orders union all select * from old) select id from o", ALL),
    ("with refunds as (select 1 as amount) select o.id, amount from orders o, refunds", "id"),
    ("select x.total from (select * from orders) x", "total"),
    ("select o.id from orders o join (select total from users) u on true", "id"),
    ("select 1 from users u where exists (select * from orders o where o.id = u.id)", "id"),
    ("select (select max(1) from users u where u.id = o.total) from orders o", "total"),
    ("select id from orders cross apply (select total as t) x", "id, total"),
    ("select 1 from users where id in (select total from orders)", "total"),
    ("select customer.email, o.items[0].sku from orders o", "customer.email, items[].sku"),
    ("select (customer).city from orders", "customer.city"),
    ("select customer:email::string from orders", "customer.email"),
    ("select customer->>'email', customer.city from orders", "customer"),
    ("select o.customer.* from orders o", "customer"),
    ("select i.sku from orders o, unnest(o.items) as i", "items"),
    ("select o.id, i.sku from orders o, o.items i", "id, items"),
    ("select id, to_json(o) from orders o", ALL),
    ("select id, hash(*) from orders", ALL),
    ("select id from orders; select amount from refunds", "id, refunds.amount"),
    ("create view v as select total from orders", "total"),
    ("insert into report select id from orders -- total\nwhere 'total' = ''", "id"),
    ("{{ config(materialized='table') }}\nselect id from {{ source('shop', 'orders') }} {# total #}", "id"),
    ("with orders as (select 1) select o.total from {{ref(\"orders\", v=2)}} o", "total"),
    ("select id, {{ to_dollars('total') }} as t from {{ ref('orders') }}", "id, total"),
    ("select id from {{ ref('orders') }} {% if is_incremental() %} where total > 0 {% endif %}", "id, total"),
    ("select {% for unit in units %} total_{{ unit }} as {{ unit }}_sum, {% endfor %} id from orders", "id, total"),
    ("select {{ dbt_utils.star(ref('orders')) }} from {{ ref('orders') }}", ALL),
];

#[test]
fn a_query_gives_the_fields_that_it_reads() {
    run_on(Engine::Sqlite, async |database| {
        let api = shop(database).await;
        let mut wrong = Vec::new();
        for (query, expected) in QUERIES {
            let reply = ask(&api, query).await;
            let found = match reply.status {
                200 => fields(&reply.json(200)),
                status => reply.text(status),
            };
            if found != *expected {
                wrong.push(format!("{query}\n  gives {found}, not {expected}"));
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    });
}

testing::on_both_databases!(
    what_could_not_be_told_is_said,
    a_manifest_gives_what_its_sources_and_exposures_read,
    unreadable_text_is_refused_with_its_place,
);

async fn what_could_not_be_told_is_said(database: TestDatabase) {
    let api = shop(database).await;
    for (query, note) in [
        (
            "select total from orders, users",
            "`total` does not name its table",
        ),
        (
            "select * from orders",
            "every field of `orders` is included",
        ),
        (
            "select id, {{ tax() }} from orders",
            "a macro may read others",
        ),
        (
            "select o.id, o.totl from orders o",
            "`orders` has no field `totl`",
        ),
    ] {
        let notes = ask(&api, query).await.json(200)["notes"].to_string();
        assert!(notes.contains(note), "{query}: {notes}");
    }
    let certain = ask(&api, "select id from orders").await.json(200);
    assert_eq!(certain["notes"], json!([]));
}

async fn a_manifest_gives_what_its_sources_and_exposures_read(database: TestDatabase) {
    let api = shop(database).await;
    let source = json!({"nodes": ["source.bi.shop.sales"]});
    let mut manifest = json!({
        "sources": {
            "source.bi.shop.sales": {"name": "sales", "identifier": "fct_orders", "columns": {"ID": {}}},
        },
        "nodes": {
            "model.bi.stg": {
                "resource_type": "model", "name": "stg", "depends_on": source,
                "raw_code": "select total_cents from {{ source('shop', 'sales') }}",
            },
            "model.bi.orders": {"resource_type": "model", "name": "orders"},
            "model.bi.mart": {
                "resource_type": "model", "name": "mart", "depends_on": {"nodes": ["model.bi.orders"]},
                "raw_code": "select * from {{ ref('orders') }}",
            },
            "test.bi.email": {"resource_type": "test", "column_name": "customer.email", "depends_on": source},
        },
    });
    assert_eq!(
        fields(&ask(&api, &manifest).await.json(200)),
        "id, total, customer.email"
    );

    let mut python = manifest.clone();
    python["nodes"]["model.bi.stg"]["raw_code"] = json!("def model(dbt, session): pass");
    let answer = ask(&api, &python).await.json(200);
    assert_eq!(fields(&answer), ALL);
    assert!(answer["notes"].to_string().contains("The code of `stg`"));

    manifest["exposures"] = json!({"exposure.bi.board": {"resource_type": "exposure", "name": "board", "depends_on": source}});
    let answer = ask(&api, &manifest).await.json(200);
    assert_eq!(fields(&answer), ALL);
    assert!(answer["notes"].to_string().contains("The exposure `board`"));
}

async fn unreadable_text_is_refused_with_its_place(database: TestDatabase) {
    let api = shop(database).await;
    let nested = |open: &str, close: &str, depth| {
        format!(
            "select id from {}orders{}",
            open.repeat(depth),
            close.repeat(depth)
        )
    };
    for (text, words) in [
        (" ".to_owned(), "Give a SQL query"),
        (
            "select id\nfrom orders where )".to_owned(),
            "line 2, column 19",
        ),
        (
            "select id from {{ ref('orders') }}\n{# a\nb #} where )".to_owned(),
            "line 3, column 12",
        ),
        ("select id from".to_owned(), "line 1, column 15"),
        (
            "select id from users".to_owned(),
            "none of the tables of the contract `shop`: `fct_orders`, `refunds`",
        ),
        ("{\"nodes\": [".to_owned(), "line 1 column"),
        ("{\"results\": []}".to_owned(), "not dbt's manifest.json"),
        (nested("(select * from ", ") t", 500), "nested too deeply"),
        (nested("(", "", 40), "cannot be read"),
        (
            format!("select id{} from orders", "+1".repeat(120_000)),
            "nested too deeply",
        ),
        (
            format!("select id{} from orders", ", id".repeat(70_000)),
            "256 KiB",
        ),
    ] {
        let problem = ask(&api, text).await.problem(422, words);
        assert_eq!(problem["field"], "query");
    }
    let many_unions = format!("select id from orders{}", " union select 1".repeat(17_000));
    assert_eq!(fields(&ask(&api, many_unions).await.json(200)), "id");
}
