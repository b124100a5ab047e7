//! Which fields one script reads.

use crate::shop::{check, read_by, run};

fn reads(text: &str) -> String {
    let found = run(&[text]);
    read_by(&found, "a") + &"!".repeat(found.unread as usize)
}

#[test]
#[rustfmt::skip]
fn names_are_followed_through_scopes() {
    check(&[
        ("select count(*) from orders", "orders[]"),
        ("select 1 from orders where exists (select * from refunds)", "orders[] refunds[]"),
        ("select * from orders", "orders"),
        ("select amount, cents from refunds", "refunds.amount"),
        ("with o as (select * from orders), p as (select * from o) select total from p", "total"),
        ("with o as (select id, total from orders) select id from o", "id total"),
        ("with orders as (select 1 as id) select id from orders", ""),
        ("with orders as (select * from orders union all select * from old) select 1 from orders", "orders"),
        ("with recursive r as (select id from orders union all select order_id from refunds f join r on r.id = f.id) select * from r", "id refunds.id refunds.order_id"),
        ("with recursive a as (select total from b), b as (select * from orders) select * from a", "orders"),
        ("select total as id from orders order by id", "total"),
        ("select total as id from orders group by id", "id total"),
        ("select id from orders o where total > (select max(cents) from refunds where id = 1)", "id total refunds.amount refunds.id"),
        ("select 1 from orders where exists (select 1 from users where total > 0)", "total"),
        ("select o.id from orders o join (select total from users) u on true", "id"),
        ("select x from orders o, lateral (select total as x) l", "total"),
        ("duckdb: select x from orders o, (select total as x) l", "total"),
        ("select 1 from orders join refunds using (id)", "id refunds.id"),
        ("select 1 from orders natural join refunds", "id refunds.id"),
        ("select 1 from orders natural join users", "orders"),
        ("select to_json(o) from orders o", "orders"),
        ("select id from (select * exclude (total) from orders)", "id total"),
        ("snowflake: select t from (select * rename (total as t) from orders)", "total"),
        ("select rank() over w from orders window w as (partition by day order by total)", "day total"),
        ("select id from orders qualify row_number() over (order by total) = 1", "id total"),
        ("select sum(total) filter (where day > 1), array_agg(1 order by id) from orders", "day id total"),
        ("select distinct on (day) id from orders", "day id"),
        ("(select id from orders) order by total", "id total"),
        ("select id from orders limit (select max(cents) from refunds)", "id refunds.amount"),
        ("with o as (select * from orders) select customer.email, o.items[0].sku from o", "customer.email items[].sku"),
        ("select i.sku from orders o, unnest(o.items) as i", "items"),
        ("snowflake: select f.value:sku from orders, lateral flatten(input => items) f", "items"),
        ("spark: select x from orders lateral view explode(items) t as x", "items"),
        ("select * from (select id, day, total from orders) pivot (sum(total) for day in (1, 2))", "day id total"),
        ("select v from orders unpivot (v for k in (id, total))", "id total"),
        ("snowflake: select dateadd(day, 1, total) from orders", "total"),
        ("duckdb: select customer -> 'email' from orders", "customer"),
        ("duckdb: select total.abs() from orders", "total"),
        ("duckdb: select columns('t.*') from orders", "orders"),
        ("postgres: select json_object(id: total) from orders", "id total"),
    ], reads);
}

#[test]
#[rustfmt::skip]
fn each_platform_is_read_as_it_writes() {
    check(&[
        ("postgres: select o.total from only orders o for no key update", "total"),
        ("postgres: table orders", "orders"),
        ("postgres: select extract($1 from day) from orders where total > interval $2 and id in ($3 /*, ... */) and day < date $4", "day id total"),
        ("postgres: select id from orders where day = %(day)s and total > %s", "day id total"),
        ("postgres: select id from orders where customer #>> '{a}' = E'it\\'s; ok'", "customer id"),
        ("mysql: SELECT `id` FROM `shop` . `orders` WHERE `total` IN (...) AND `day` > DATE ? - INTERVAL ? DAY LIMIT ?, ... ", "day id total"),
        ("mysql: select id # it's total\nfrom orders where \"day\" = 'a\\'; b'", "id"),
        ("sqlserver: select top 5 [total] from [dbo].[orders] (nolock)\nselect cents from refunds\ngo\nselect id from orders", "id total refunds.amount"),
        ("bigquery: select total from my-project.shop.orders", "total"),
        ("bigquery: select total from `p.shop.ord*` where _table_suffix > '1'", "total"),
        ("snowflake: select identifier('total') from identifier('shop.orders')", "total"),
        ("snowflake: select total from table('orders')", "total"),
        ("snowflake: select identifier($name) from orders", "orders (dynamic)"),
        ("snowflake: select total from identifier($name)", "!"),
        ("duckdb: select total from read_parquet('s3://lake/orders/*.parquet')", "total"),
        ("duckdb: from 'exports/orders.csv' select total", "total"),
        ("select total from \"*\".\"orders\"", "total"),
        ("mysql: /*!50001 CREATE ALGORITHM=MERGE */ /*!50001 VIEW x AS select total from orders */", "total"),
        ("mysql: SELECT CAST ( `total` AS DECIMAL (?) ) , `id` MOD ? FROM `orders`", "id total"),
        ("mysql: insert into x (a) select total from orders on duplicate key update a = abs(day)", "orders (unparsed)!"),
        ("sqlserver: select t = total from orders option (maxdop 1)", "total"),
        ("spark: select total from delta.`s3://lake/orders`", "total"),
        ("oracle: select total from orders@link", "total"),
        ("clickhouse: select total from remote('host', shop.orders)", "orders (dynamic)"),
        ("duckdb: select t: total from orders", "orders (unparsed)!"),
        ("duckdb: select [i.sku for i in items] from orders", "orders (unparsed)!"),
        ("duckdb: select #2 from orders", "orders (dynamic)"),
        ("select total from ${schema}.orders", "orders (unparsed)!"),
        ("select total from ${table}", "!"),
        ("bigquery: from orders |> select total", "orders (unparsed)!"),
    ], reads);
}

#[test]
#[rustfmt::skip]
fn a_trigger_reads_what_it_takes_from_its_rows() {
    check(&[
        ("create trigger t after update of total, day on orders for each row when (old.id <> 1) execute function f()", "day id total"),
        ("create trigger t before update on orders for each row execute procedure moddatetime(day)", "day"),
        ("mysql: create definer = `a`@`b` trigger t after insert on orders for each row begin set @a = 1; insert into x values (NEW.total); end; create table y as select new.id from z new", "total"),
        ("sqlite: create trigger t after delete on orders begin select 1; delete from x where a = old.id; end", "id"),
        ("create trigger t after update on orders referencing new as n for each row begin log(:n.total); end", "total"),
        ("sqlserver: create trigger t on orders after insert as insert into x select total from inserted", "total"),
        ("postgres: do $$ begin if true then create trigger t after update of day on orders execute function f(); end if; end $$", "day"),
    ], reads);
    let called = |body: &str| {
        let trigger = "postgres: create trigger t after update on orders referencing new table as changed for each row execute function audit.f()";
        let function = format!("postgres: create function audit.f() returns trigger as $$ begin {body}; end $$ language plpgsql");
        read_by(&run(&[trigger, &function]), "a")
    };
    check(&[
        ("insert into x values (NEW.total, OLD.\"id\"); return NEW", "id total"),
        ("if row(new.*) is distinct from row(old.*) or new is distinct from old then new.day := now(); end if; return coalesce(new, old)", "day"),
        ("insert into x values (to_jsonb(new))", "orders"),
        ("insert into x select new.*", "orders"),
        ("insert into x select total from changed", "total"),
        ("if (new).total is distinct from (old).total then return new; end if", "total"),
        ("if (new) is distinct from (old) then new := null; end if; return (new)", ""),
        ("if to_jsonb(new) ->> 'total' is distinct from to_jsonb(old) ->> 'total' then return null; end if", "orders"),
        ("if f(new.*) is null then return null; end if", "orders"),
        ("r := new; if r.id is distinct from 1 then return null; end if", "orders"),
        ("insert into x values (new::text)", "orders"),
        ("return tidied(new)", "orders"),
    ], called);
    let defined = |name: &str, column: &str| format!("postgres: create function {name}() returns trigger as $$ begin perform new.{column}; end $$ language plpgsql");
    let among_namesakes = |name: &str| {
        let trigger = format!("postgres: create trigger t after update on orders for each row execute function {name}()");
        read_by(&run(&[&trigger, &defined("one.f", "id"), &defined("two.f", "total")]), "a")
    };
    check(&[("two.f", "total"), ("f", "id total"), ("moved.f", "id total")], among_namesakes);
}

#[test]
#[rustfmt::skip]
fn a_rule_reads_what_it_takes_from_its_rows() {
    check(&[
        ("postgres: create rule r as on update to orders where old.id <> new.id do also insert into x values (new.total)", "id total"),
        ("postgres: create or replace rule r as on delete to orders do instead (insert into x values (old.id); insert into x values (old.day))", "day id"),
        ("postgres: create rule r as on insert to orders do also insert into x values (to_json(new))", "orders"),
        ("postgres: create rule r as on delete to orders do instead nothing; select new.id from x new", ""),
        ("postgres: do $$ begin create rule r as on delete to orders do (notify x; insert into x values (old.id)); create trigger t after update of day on orders execute function f(); end $$", "day id"),
        ("postgres: create rule r as on insert to x do also insert into y select total from orders", "total"),
    ], reads);
}

#[test]
#[rustfmt::skip]
fn queries_are_found_inside_other_statements() {
    check(&[
        ("set a = 1; begin; vacuum orders; grant select, update (id) on orders to x; show columns from orders; commit", ""),
        ("create index on orders (total); alter table orders add foreign key (id) references x on delete cascade; drop table orders", ""),
        ("create trigger t after insert or update on orders for each row execute function f()", ""),
        ("create statistics s on id, total from orders", ""),
        ("comment on table orders is 'select from orders'", ""),
        ("explain (analyze) select total from orders", "total"),
        ("prepare p (int) as select total from orders where id = $1", "id total"),
        ("declare c cursor with hold for select total from orders", "total"),
        ("copy orders (id) to stdout", "id"),
        ("copy orders to stdout", "orders"),
        ("copy (select total from orders) to stdout", "total"),
        ("\\copy (select total from orders) to 'x.csv'\nselect id from orders", "id total"),
        ("copy x (a) from stdin;\nit's\n\\.\nselect id from orders", "id"),
        ("snowflake: copy into @stage/x from orders", "orders"),
        ("redshift: unload ('select total from orders where day = ''x''') to 's3://x'", "day total"),
        ("bigquery: export data options (uri = 'x') as select total from orders", "total"),
        ("execute immediate 'select total from orders'", "total"),
        ("execute immediate 'select ' || name || ' from orders'", "orders (dynamic)!"),
        ("execute immediate text", "!"),
        ("postgres: select * from dblink('db', 'select total from orders') t (a int)", "orders (dynamic)"),
        ("postgres: create function f() returns int as $$ declare n int; begin select total into n from orders; if exists (select 1 from refunds where cents > n) then return 1; end if; end $$ language plpgsql", "total refunds.amount"),
        ("postgres: do $$ begin for r in select id from orders loop insert into x select cents from refunds; end loop; end $$", "id refunds.amount"),
        ("postgres: do $$ begin perform total from orders; end $$", "orders (unparsed)!"),
        ("create materialized view v with (fillfactor = 70) as select total from orders with no data", "total"),
        ("mysql: create algorithm = merge definer = `a`@`b` sql security definer view v as select total from orders", "total"),
        ("snowflake: create table x clone orders", "orders"),
        ("create temp table orders as select cents from refunds; select total from orders", "refunds.amount"),
    ], reads);
}

#[test]
#[rustfmt::skip]
fn a_change_reads_what_it_names_and_only_a_builder_is_a_writer() {
    check(&[
        ("insert into orders (id) select order_id from refunds", "refunds.order_id"),
        ("update orders set total = total - r.cents from refunds r where r.order_id = orders.id", "id total refunds.amount refunds.order_id"),
        ("sqlserver: update o set total = r.cents from orders o join refunds r on r.order_id = o.id", "id refunds.amount refunds.order_id"),
        ("delete from x using orders o where o.id = x.id", "id"),
        ("with gone as (delete from x returning id) select total from orders join gone using (id)", "id total"),
        ("bigquery: merge x using orders o on x.id = o.id when not matched then insert row", "orders"),
        ("spark: merge into x using orders o on x.id = o.id when matched then update set *", "orders"),
        ("insert into orders values (1); select total from orders", "total"),
        ("select total from orders; update orders set day = 1 where id = 2", "id total"),
        ("with u as (update orders set day = 1 returning id) select total from orders", "id total"),
        ("update orders set day = ) where id = 1", "orders (unparsed)!"),
        ("create table orders as select cents from refunds; select total from orders", "refunds.amount"),
        ("create view marts.orders as select total from raw.orders", "total"),
        ("create view orders as select total from raw.orders", "total"),
    ], reads);
}

#[test]
#[rustfmt::skip]
fn what_cannot_be_parsed_counts_as_every_field_of_its_tables() {
    check(&[
        ("select id from orders where ) ; select cents from refunds", "orders refunds.amount (unparsed)!"),
        ("selec id from users u, shop.orders o", "orders (unparsed)!"),
        ("select orders from (refunds r join x on )", "refunds (unparsed)!"),
        ("select 'oops from x; select id from orders where a = 'b'", "orders (unparsed)!"),
        ("duckdb: pivot orders on day using sum(total)", "orders (unparsed)!"),
    ], reads);
}

#[test]
#[rustfmt::skip]
fn a_name_that_is_filled_in_later_raises_a_doubt() {
    check(&[
        ("select :col from orders", "orders (dynamic)"),
        ("postgres: select id from orders where :\"col\" > ''", "orders (dynamic)"),
        ("postgres: select id from orders o where total > 0 order by id, o.:col", "orders (dynamic)"),
        ("select id from orders where (:id is null or id = :id) and day between :a and :b and total in (:c, :d) limit :n", "day id total"),
        ("postgres: select id::text from orders where day = :'day'", "day id"),
        ("select id from {schema}.orders", "orders (unparsed)!"),
        ("select id from db.shop_{env.name}.orders", "orders (unparsed)!"),
        ("select id from :\"schema\".orders", "orders (unparsed)!"),
        ("select 1 from x join %s.orders on true, %(schema)s.refunds", "orders refunds (unparsed)!"),
        ("bigquery: select id from [my-project:shop.orders@-3600000]", "orders (unparsed)!"),
    ], reads);
}

#[test]
#[rustfmt::skip]
fn a_table_is_found_however_it_is_reached() {
    check(&[
        ("bigquery: select total from `p.shop.orders$20240101`", "total"),
        ("bigquery: select total from `p.shop.orders@-3600000`", "total"),
        ("snowflake: select t.$3 from orders t", "orders (dynamic)"),
        ("snowflake: create or replace stream s on table orders append_only = true", "orders"),
        ("snowflake: create procedure p() returns int language javascript as $$ snowflake.execute({sqlText: `select total\nfrom orders`}) $$", "orders (dynamic)!"),
        ("snowflake: create procedure p() returns int language python as $$\ndef run(s):\n  # it's\n  s.sql(\"select id from \" + \"orders\"); s.table('refunds') $$", "orders refunds (dynamic)!"),
        ("postgres: select query_to_xml('select ' || 'total from orders', true, true, '')", "orders (dynamic)"),
        ("postgres: select table_to_xml('orders', true, true, '')", "orders (dynamic)"),
        ("postgres: select cron.schedule('0 * * * *', $$insert into x select total from orders$$)", "orders (dynamic)"),
        ("postgres: create function f() returns int as $$ declare n orders.total%type; begin return 1; end $$ language plpgsql", "total"),
        ("postgres: create function f(o orders) returns int as 'select o.total' language sql", "total"),
        ("postgres: create function f(orders) returns int as $$ select ($1).total $$ language sql", "total"),
        ("postgres: do $$ declare o orders%rowtype; begin raise notice '%', to_json(o); end $$", "orders (dynamic)"),
        ("postgres: create policy p on orders for select using (total > 0) with check (id in (select order_id from refunds))", "id total refunds.order_id"),
        ("postgres: with \"Orders\" as (select 1 as total) select total from orders", "total"),
        ("postgres: with \"orders\" as (select 1 as total) select total from Orders", ""),
        ("postgres: select U&\"tot\\0061l\", u&\"!0069d\" uescape '!' from orders", "id total"),
        ("postgres: select o.to_jsonb from orders o", "orders"),
        ("clickhouse: select id from orders where id in refunds", "id refunds"),
        ("postgres: create table p partition of orders for values from (1) to (2); create table q (n int) inherits (p); select total, n from q", "total"),
        ("create temp table orders as select 1 as total; drop table if exists x, orders; select total from orders", "total"),
        ("begin; create temp table orders on commit drop as select 1 as total; commit; select total from orders", "total"),
    ], reads);
}
