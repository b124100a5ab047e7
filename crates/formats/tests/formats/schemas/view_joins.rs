//! Joins and groups decide which rows a column's value comes from.

use super::comparing::changes;
use super::views::contract_of;
use super::*;

const TABLES: &str = "create table t (id int primary key, city varchar(20));
create table u (id int primary key, name varchar(20), tid int, old_tid int, active boolean, since date, till date);
create table o (id int primary key, buyer int, seller int, total int, at date, code varchar(9));";

fn with_view(query: &str) -> String {
    match query.split_once("; ") {
        Some((inner, query)) => {
            format!("{TABLES} create view w as {inner}; create view v as {query};")
        }
        None => format!("{TABLES} create view v as {query};"),
    }
}

/// The columns of `v` that break, or else `risky` or `same`.
fn verdict(old: &str, new: &str) -> String {
    let mut found = changes(old, new);
    found.retain(|line| !line.starts_with("safe") && line.contains(" v"));
    let broken = found.iter();
    let broken = broken.filter_map(|line| line.strip_prefix("breaking view-column-changed v."));
    match Vec::from_iter(broken).join(" ") {
        _ if found.is_empty() => "same".into(),
        columns if columns.is_empty() => "risky".into(),
        columns => columns,
    }
}

/// Each line is a query with `{old|new}` in it, and the verdict after `=>`. A second verdict is the
/// one between two contracts.
#[track_caller]
fn assert_verdicts(cases: &str) {
    let mut wrong = Vec::new();
    for case in cases.lines().map(str::trim) {
        let (query, expected) = case.split_once(" => ").unwrap();
        let (expected, published) = expected.split_once(", ").unwrap_or((expected, expected));
        let [old, new] = [0, 1].map(|side| {
            let parts = query.split(['{', '}']).enumerate();
            let parts = parts.map(|(at, part)| part.split('|').nth(side * (at % 2)).unwrap());
            with_view(&String::from_iter(parts))
        });
        let [before, after] = [&old, &new].map(|sql| contract_of(sql));
        let found = [(&old, &new), (&before, &new), (&before, &after)].map(|(a, b)| verdict(a, b));
        if found != [expected, expected, published] {
            wrong.push(format!("{case}: {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_join_that_matches_otherwise_breaks_the_columns_that_come_through_it() {
    assert_verdicts(
        "select total, name from o join u on u.id = {buyer|seller} => name
        select total, upper(name) x from o left join u on u.id = {buyer|seller} => x
        select total, name from u right join o on u.id = {buyer|seller} => name
        select total, name from o full join u on u.id = {buyer|seller} => name
        select total, name from {o join u on u.id = buyer|u join o on u.id = seller} => name
        select total, name from o, u where total > 0 and u.id = {buyer|seller} => name
        select total, name from o join u {using (id)|on u.id = buyer} => name
        select total, name from o {join u on u.id = buyer|cross join u} => name
        select total, name from o join u on u.id = buyer {|or u.id = seller} => name
        select total, name from o join u on u.id = buyer {and at between since and till|} => name
        select total, name from o join u on u.id = buyer {|and at > since} => name
        select total, name, city from o join u on u.id = {buyer|seller} join t on t.id = tid => name city
        select total, name, city from o join u on u.id = buyer join t on t.id = {tid|old_tid} => city
        select total, name, city from o, t, u where u.id = buyer and t.id = {tid|old_tid} => city
        select total, name, city from o left join (u left join t on t.id = {tid|old_tid}) on u.id = buyer => city
        select a.name x, b.name y from o join u a on a.id = buyer join u b on b.id = {seller|total} => y
        select a.name x, b.name y from o join u a on a.id = {buyer|seller} join u b on b.id = {seller|buyer} => x y
        select a.total, b.total x from o a join o b on {a.id = b.buyer|b.id = a.buyer} => x
        select total, (select city from t where t.id = tid) x from o join u on u.id = {buyer|seller} => x
        select name, (select max(name) from u) x from o join u on u.id = {buyer|seller} => name
        with q as (select total, name from o join u on u.id = {buyer|seller}) select * from q => name
        select total, name from o join u on u.id = {buyer|seller}; select * from w => name
        select total, name from (select total, {buyer|seller} k from o) q join u on u.id = k => name
        select name, x from u, lateral (select total x from o where u.id = {buyer|seller}) q => x
        select name, x from u left join (select {buyer|seller} k, count(*) x from o group by 1) q on k = id => x
        select name, x from u left join (select buyer, seller, 1 x from o) q on id = {buyer|seller} => x
        select u.id, count(*) x from u join o on u.id = {buyer|seller} group by u.id => x
        select name, sum(total) x from o join u on u.id = {buyer|seller} group by name => name x
        select total, name from o join u on u.id = {buyer|seller} union all select 1, city from t => name",
    );
}

#[test]
fn a_filter_changes_values_only_on_the_optional_side() {
    assert_verdicts(
        "select total, name from o join u on u.id = buyer {|and active} => risky
        select total, name from o join u on u.id = buyer and total > {1|2} => risky
        select total, name from o join u on u.id = buyer where at > {since|till} => risky
        select total, name from o, u where u.id = buyer {and active|} => risky
        select total, name from o left join u on u.id = buyer {|where active} => risky
        select total, name from o {|left} join u on u.id = buyer => risky
        select total from o join u on u.id = {buyer|seller} => risky
        select total, name from o join u on u.id = buyer {|join t on t.id = tid and t.id = seller} => risky
        select total, name from o join u on u.id = buyer {left join t on t.id = tid|} => risky
        select name from {o join u on u.id = buyer|u} => risky, name
        select total, name from o left join u on u.id = buyer {|and active} => name
        select total, name from o left join u on u.id = buyer and total > {1|2} => name
        select total, name from o left join (select * from u {where active|}) q on q.id = buyer => name
        select name, city from o left join u on u.id = buyer and code = '{u|t}' left join t on t.id = buyer and code = '{t|u}' => name city
        select name, total from u left join lateral (select total from o where buyer = u.id order by at {|desc} limit 1) q on true => total
        select name, total from u left join (select distinct on (buyer) buyer, total from o order by buyer, at {|desc}) q on buyer = id => total",
    );
}

#[test]
fn other_groups_break_an_aggregate() {
    assert_verdicts(
        "select sum(total) x from o group by date_trunc('{day|month}', at) => x
        select sum(total) x from o group by extract({day|month} from at) => x
        select sum(total) x from o group by {day|month}(at) => x
        select buyer, sum(total) x, count(*) y from o group by buyer{|, seller} => x y
        select sum(total) x from o {|group by buyer} => x
        select our_sum(total) x from o group by {buyer|seller} => x
        select name, x from u join (select buyer, max(total) x from o group by buyer{, at|}) q on buyer = id => x
        select our_own(buyer) x from o group by 1{|, seller} => risky
        select buyer from o group by buyer{|, seller} => risky
        select sum(total) x from o {|where total > 0} group by buyer {|having count(*) > 1} => risky
        select u.id, sum(total) x from u join o on buyer = u.id group by u.id{|, name} => risky
        select buyer, count(*) x from o {|join u on buyer = u.id} group by buyer{|, name} => risky
        select u.id, {sum(total)|} x from u join {o|(select buyer, sum(total) x from o group by 1) q} on buyer = u.id {group by u.id|} => risky
        select u.id, sum(total) x from u join o on buyer = u.id left join (select tid, max(since) m from u group by 1) q on q.tid = u.id group by u.id{|, m} => risky, x
        select sum(total) x from u left join o on buyer = u.id group by {u.id|buyer} => risky
        select sum(total) x from o group by {buyer, at|at, buyer} => same",
    );
}

#[test]
fn another_list_under_distinct_counts_as_a_filter() {
    assert_verdicts(
        "select distinct buyer{|, seller} from o => risky
        select buyer{|, seller} from o except select id{|, tid} from u => risky
        select total, name from o left join (select distinct id, name{|, tid} from u) q on q.id = buyer => risky
        select total, x from o left join (select id x{|, tid} from u except select id{|, 1} from t) q on x = buyer => x",
    );
}

#[test]
fn other_words_for_a_join_break_nothing() {
    assert_verdicts(
        "select total, name from {o join u on u.id = buyer|u join o on buyer = u.id} => same, name
        select total, name from {o, u where|o join u on} u.id = buyer and active => same
        select total, city from {o join u on u.id = buyer join t on t.id = tid|t join u on t.id = tid join o on u.id = buyer} => same, city
        select total, name from o join {u on u.id = buyer where active|(select * from u where active) u on u.id = buyer} => same
        {|with u as (select * from u where active)} select total, name from o join u on u.id = buyer where total > 0 {and active|} => same
        select name from {o join u|u join o} on u.id = buyer => same, name
        select total, name from o left join u on u.id = buyer and active {|= true} => risky
        select total, name from o left join {u on active and|(select * from u where active) u on} u.id = buyer => risky
        select total, name from o left join u on {name = code and at between since and till|(((u.name)::text = (o.code)::text) AND ((o.at >= u.since) AND (o.at <= u.till)))} {|where total > 0} => risky
        select name from o left join u on u.id = buyer and since > at - {interval '1 day'|'1 day'::interval} {|where total > 0} => risky
        select {(select city from t where t.id = tid)|city} x from o join u on u.id = buyer {|left join t on t.id = tid} => risky, x
        select b.name x from o {|join u a on a.id = seller} join u b on b.id = buyer => risky, x",
    );
    let old = with_view("select total, name from o join u on u.id = buyer");
    let renamed = "alter table o rename buyer to payer; alter table u rename to people;";
    for (key, expected) in [("payer", "risky"), ("seller", "name")] {
        let query = format!("select total, name from o join people p on p.id = {key} where active");
        let new = format!("{old} {renamed} create or replace view v as {query};");
        assert_eq!(verdict(&old, &new), expected);
    }
}

#[test]
fn two_steps_that_break_no_column_do_not_add_up_to_a_break() {
    let sources = [
        "o join u on u.id = @",
        "u join o on u.id = @",
        "o left join u on u.id = @",
        "o right join u on u.id = @",
        "o, u where u.id = @",
        "o join u on u.id = @ and active",
        "o left join u on u.id = @ and active",
        "o cross join u",
        "o join u on u.id = @ union all select # from u join o on u.id = total",
        "u join o on u.id = total",
    ];
    for columns in ["name", "total, name"] {
        let all = sources.iter().flat_map(|source| {
            let view = |key| {
                with_view(&format!(
                    "select {columns} from {}",
                    source.replace('@', key).replace('#', columns)
                ))
            };
            ["buyer", "seller"].map(view)
        });
        let views = Vec::from_iter(all);
        let contracts = Vec::from_iter(views.iter().map(|sql| contract_of(sql)));
        let from = |a: &String| Vec::from_iter(contracts.iter().map(|b| verdict(a, b)));
        let verdicts = Vec::from_iter(contracts.iter().map(from));
        for column in columns.split(", ") {
            let is_quiet = |a: usize, b: usize| !verdicts[a][b].contains(column);
            let all = || 0..views.len();
            for (a, b) in all().flat_map(|a| all().map(move |b| (a, b))) {
                let c = all().find(|c| is_quiet(a, b) && is_quiet(b, *c) && !is_quiet(a, *c));
                let steps = c.map(|c| [a, b, c].map(|at| &views[at][TABLES.len()..]));
                assert_eq!(steps, None, "{column}");
            }
        }
    }
}

#[test]
fn a_message_names_the_condition() {
    let [old, new] = ["buyer", "seller"].map(|key| {
        let query = format!("select name from o join u on u.id = {key} and active");
        imported(&with_view(&query))
    });
    let found = formats::import::compare(old, new, Vec::new()).unwrap();
    assert_has(
        &found.changes[0].message,
        "it has `u.id = o.seller` in place of `u.id = o.buyer`",
    );
}
