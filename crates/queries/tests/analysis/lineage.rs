//! Where the columns of built tables come from.

use api::Flow;
use queries::{Catalog, Sql};

use crate::shop::{SHOP, check, lineage, outline, read_by, run, sql, survey, table};

fn of_x(text: &str) -> String {
    let found = run(&[text]);
    assert_eq!(found.unread, 0, "{text}");
    let x = found.tables.iter().find(|table| table.address.name == "x");
    x.map(lineage).unwrap_or_default()
}

#[test]
#[rustfmt::skip]
fn a_value_is_copied_computed_or_only_decides() {
    check(&[
        ("create view x as select id, total * 2 as t, 1 as one from orders where day > 1", "id: id; t: ~total; one:; rows: ?day"),
        ("create view x (a, b) as select id, sum(total) over (order by day) from orders", "a: id; b: ?day ~total"),
        ("create view x as select total as t, t + 1 as u from orders", "t: total; u: ~total"),
        ("create view x as select day, count(*) as n from orders group by 1", "day: day; n:; rows: ?day"),
        ("create view x as select count(*) as n from orders", "n:; rows: ?orders[]"),
        ("create view x as select distinct day from orders", "day: day; rows: ?day"),
        ("create view x as select id from orders union all select cents from refunds", "id: id refunds.amount"),
        ("create view x as select id from orders except select cents from refunds", "id: id; rows: ?id ?refunds.amount"),
        ("create view x as select id from orders union all by name select cents, id from refunds", "id: id refunds.id; cents: refunds.amount"),
        ("create view x as select id from orders left join refunds using (id)", "id: id; rows: ?id ?refunds.id"),
        ("create view x as select (select max(cents) from refunds where order_id = o.id) as m from orders o", "m: ?id ~refunds.amount ?refunds.order_id"),
        ("create view x as select * except (id) replace (cents / 100 as cents) from refunds", "order_id: refunds.order_id; cents: ~refunds.amount"),
        ("create view x as with c as (select customer as c from orders) select c.c.email from c", "email: customer.email"),
        ("create view x as select i.sku from orders, unnest(items) i", "sku: items[].sku; rows: ?items"),
        ("create view x as with recursive r (a, b, c) as (select id, total, day from orders union all select b, c, a from r) select a from r", "a: day id total"),
        ("create view x as select * from (select id, day, total from orders) pivot (sum(total) for day in ('secret'))", "id: id; others: ?day ~total; rows: ?id"),
        ("create view x as select k, v from orders unpivot (v for k in (id, total))", "k: ?id ?total; v: id total; rows: ?id ?total"),
        ("insert into x (a, b) select id, total from orders", "a: id; b: total"),
        ("insert into x select id, total from orders", "others: id total"),
        ("create table x (a int, b numeric(8, 2), primary key (a)); insert into x select id, total from orders", "a: id; b: total"),
        ("update x set a = o.total from orders o where o.id = x.id", "a: total; rows: ?id"),
        ("merge into x using orders o on x.id = o.id when matched then update set a = o.total when not matched then insert (b) values (o.day)", "a: total; b: day; rows: ?id"),
        ("select total into x from orders", "total: total"),
        ("create temp table t as select total as a from orders where day > 1; create table x as select a as b from t", "b: total; rows: ?day"),
        ("create table x__tmp as select total from orders; alter table x__tmp rename to x", "total: total"),
    ], of_x);
}

#[test]
fn no_literal_names_a_column() {
    for dialect in ["postgres", "mysql", "bigquery", "sqlite", "unknown"] {
        let quoted = if dialect == "postgres" {
            "2"
        } else {
            "\"secret\""
        };
        let text = format!(
            "{dialect}: create view x as select id, 'secret', {quoted}, total || 'secret', day 'secret' from orders"
        );
        let found = run(&[&text, "select secret from x"]);
        let sent = serde_json::to_string(&found).unwrap();
        assert!(
            !found.tables.is_empty() && !sent.contains("secret"),
            "{sent}"
        );
    }
}

const CHAIN: [&str; 3] = [
    "create view stg as select id, total as amount, customer from orders where day > 1",
    "create view mart as select s.*, amount * 2 as twice from stg s",
    "select twice, customer.email from mart",
];

#[test]
fn tables_without_a_contract_are_followed_in_any_order() {
    let found = run(&CHAIN);
    assert_eq!(read_by(&found, "c"), "customer.email day total");
    assert_eq!(found.readers[2].reads[0].through, ["mart"]);
    assert!(found.readers[0].reads[0].through.is_empty());
    let twice = &found.tables[0].columns[3].from[0];
    assert_eq!(
        (twice.flow, &twice.through[..]),
        (Flow::Computed, &["stg.amount".to_owned()][..])
    );

    let reversed = run(&[CHAIN[2], CHAIN[1], CHAIN[0]]);
    assert_eq!(reversed.readers[0].reads, found.readers[2].reads);
    assert_eq!(reversed.tables[0].columns, found.tables[0].columns);
}

#[test]
fn earlier_tables_count_until_they_are_built_anew() {
    let catalog = Catalog::new([outline("shop", SHOP)], run(&CHAIN[..2]).tables);
    let found = &survey(&catalog, &[sql(CHAIN[2])]).discoveries[0];
    assert_eq!(read_by(found, "a"), "customer.email day total");

    let anew = sql("create view mart as select id as twice from orders");
    let found = &survey(&catalog, &[sql(CHAIN[2]), anew]).discoveries[0];
    assert_eq!(read_by(found, "a"), "id (unstated)");
}

#[test]
fn it_stops_at_a_table_with_a_contract() {
    let found = run(&[
        "insert into refunds (order_id, cents) select id, total from orders",
        "select cents from refunds",
    ]);
    assert_eq!(read_by(&found, "b"), "refunds.amount");
    let built = &found.tables[0];
    assert_eq!(built.contract.as_deref(), Some("shop"));
    assert_eq!(built.columns[1].path.as_deref(), Some("refunds.amount"));
    assert_eq!(built.reader.as_deref(), Some("a"));
}

#[test]
fn cycles_end() {
    let found = run(&[
        "create view p as select a.b as a from q union all select total from orders",
        "create view q as select * from p",
        "select a from q",
    ]);
    assert_eq!(read_by(&found, "c"), "total");
}

#[test]
fn the_reader_of_a_model_that_cannot_be_parsed_is_in_doubt() {
    let model = Sql {
        builds: Some(&table("x")),
        ..sql("select ) from orders")
    };
    let found = &survey(&crate::shop::shop(), &[model, sql("select a from x")]).discoveries[0];
    assert_eq!(read_by(found, "b"), "orders (unparsed)");
}

#[test]
#[rustfmt::skip]
fn a_column_that_a_built_table_is_not_known_to_have_may_be_any() {
    let built = "create table x as select total, day from orders; alter table x rename column total to gross";
    check(&[
        ("select gross from x", "day total (unstated)"),
        ("select x.added from x", "day total (unstated)"),
        ("select gross from x, users", "total"),
        ("select day as d from x order by d", "day"),
        ("select 1 from refunds where exists (select 1 from x where cents > 0)", "orders[] refunds.amount"),
    ], |query| read_by(&run(&[built, query]), "b"));
    let earlier = run(&["create table x as select total, day from orders"]).tables;
    let catalog = Catalog::new([outline("shop", SHOP)], earlier);
    let found = &survey(&catalog, &[sql("select gross from x")]).discoveries[0];
    assert_eq!(read_by(found, "a"), "day total (unstated)");
}
