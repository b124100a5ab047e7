//! A view promises how its columns are computed, and from which rows.

use super::comparing::changes;
use super::*;

const TABLES: &str = "create table c (id int primary key, n varchar(20));
create table o (id int primary key, cid int, code varchar(9), amt int, net numeric(9,2), del date);";

fn with_view(query: &str) -> String {
    format!("{TABLES} create view v as {query};")
}

fn contract_of(sql: &str) -> String {
    exported(&draft(sql), Target::Odcs).text
}

/// What is said of `v` between two files, between a contract and a file, and between two contracts.
#[track_caller]
fn assert_changes(old: &str, new: &str, expected: &[&str]) {
    let (before, after) = (contract_of(old), contract_of(new));
    for (way, (a, b)) in [(old, new), (&before, new), (&before, &after)]
        .iter()
        .enumerate()
    {
        let mut found = changes(a, b);
        found.retain(|line| !line.starts_with("safe") && line.contains(" v"));
        assert_eq!(found, expected, "way {way}:\n{old}\n{new}");
    }
}

#[test]
fn a_column_that_is_computed_otherwise_breaks_its_readers() {
    for (query, old, new) in [
        ("select id, @ as x from o", "amt", "amt / 100"),
        ("select id, @ as x from o", "amt", "cid"),
        ("select id, @ as x from o", "code", "upper(code)"),
        ("select id, @ as x from o", "cid", "cid::text"),
        ("select id, @ as x from o", "amt - cid", "cid - amt"),
        (
            "select id, @ as x from o",
            "amt / cid",
            "amt::numeric / cid",
        ),
        ("select @ as x from o", "count(cid)", "count(distinct cid)"),
        (
            "select rank() over (order by @) x from o",
            "amt",
            "amt desc",
        ),
        (
            "select case when amt > @ then 'a' end as x from o",
            "1",
            "2",
        ),
        ("select @.id as x from o join c on c.id = cid", "o", "c"),
        (
            "select @.amt as x from o a join o b on a.id = b.cid",
            "a",
            "b",
        ),
        (
            "with t as (select @ as y from o) select y as x from t",
            "amt",
            "amt * 2",
        ),
        ("select x from (select @ as x from o) t", "amt", "cid"),
        (
            "select id as x from c union all select @ from o",
            "id",
            "cid",
        ),
        (
            "select (select @(amt) from o where cid = c.id) as x from c",
            "min",
            "max",
        ),
        (
            "select x from w; create view w as select @ as x from o",
            "amt",
            "cid",
        ),
    ] {
        let [old, new] = [old, new].map(|part| with_view(&query.replace('@', part)));
        let mut expected = vec!["breaking view-column-changed v.x"];
        expected.extend(
            query
                .contains("view w")
                .then_some("breaking view-column-changed w.x"),
        );
        assert_changes(&old, &new, &expected);
    }
    let old = with_view("select id, cid from o");
    assert_changes(
        &old,
        &format!("{old} create or replace view v as select cid as id, id as cid from o;"),
        &[
            "breaking view-column-changed v.id",
            "breaking view-column-changed v.cid",
        ],
    );
}

#[test]
fn other_rows_are_risky() {
    for (old, new) in [
        ("where del is null", ""),
        ("where amt > 1", "where amt >= 1"),
        ("left join c on c.id = cid", "join c on c.id = cid"),
        ("order by amt limit 3", "order by amt desc limit 3"),
        ("", "group by code"),
        ("", "union all select n from c"),
        (
            "where cid in (select id from c)",
            "where cid in (select id from c where n = 'a')",
        ),
    ] {
        let [old, new] = [old, new].map(|rows| with_view(&format!("select code from o {rows}")));
        assert_changes(&old, &new, &["risky view-query-changed v"]);
    }
}

#[test]
fn other_words_for_the_same_query_are_no_change() {
    for (old, new) in [
        ("select id, n from c", "SELECT t.id, t.n FROM public.c AS t ORDER BY 2"),
        (
            "select id from c where id not in (select cid from o)",
            "SELECT id FROM c WHERE (NOT (id IN ( SELECT o.cid FROM o)))",
        ),
        ("select code from o", "select code, amt * 2 as more from o"),
        (
            "select (select n from c where c.id = cid) as who from o",
            "select (select max(id) from c) as top, (select n from c where c.id = cid) as who from o",
        ),
        (
            "select (select max(id) from c where n = code) as top from o",
            "SELECT ( SELECT max(c.id) AS max FROM public.c WHERE (c.n = o.code)) AS top FROM public.o",
        ),
        (
            "select (amt is distinct from 0) as nd, (cid is not distinct from 1) as one, net from o",
            "select amt is distinct from 0 as nd, cid is not distinct from 1 as one, net from o",
        ),
        (
            "select upper(code) u, amt * net x from o where code in ('a', 'b') and id != 1",
            "SELECT upper((code)::text) AS u, ((amt)::numeric * net) AS x FROM public.o
             WHERE (((code)::text = ANY ((ARRAY['a'::character varying, 'b'::character varying])::text[])) AND (id <> 1))",
        ),
        (
            "select n as who, count(*) * 1.5 as k from o a inner join c b on b.id = cid group by 1",
            "SELECT b.n AS who, ((count(*))::numeric * 1.5) AS k
             FROM (public.o a JOIN public.c b ON ((b.id = a.cid))) GROUP BY b.n",
        ),
        (
            "select lower(code) as l, count(*) as k from o group by l",
            "select lcase(`o`.`code`) AS `l`,count(0) AS `k` from `o` group by lcase(`o`.`code`)",
        ),
    ] {
        assert_changes(&with_view(old), &with_view(new), &[]);
    }
}

#[test]
fn a_view_follows_what_is_renamed_under_it() {
    let old = with_view("select code, amt * 2 as x from o where amt > 0");
    for step in [
        "rename code to sku",
        "rename amt to cents",
        "rename to orders",
    ] {
        assert_changes(&old, &format!("{old} alter table o {step};"), &[]);
    }
    // A dump does not say that it was a rename.
    let dumped = old
        .replace("code varchar", "sku varchar")
        .replace("select code", "select sku as code");
    assert_changes(&old, &dumped, &["risky view-query-changed v.code"]);
}

#[test]
fn only_recorded_logic_is_a_promise_and_it_cannot_be_dropped_unasked() {
    let old = with_view("select amt as x from o");
    let recorded = contract_of(&old);
    let by_hand = recorded.replace("viewRows", "note");
    assert_eq!(
        changes(&by_hand, &with_view("select cid as x from o")),
        [""; 0]
    );
    for loosened in [
        by_hand,
        recorded.replace("transformLogic", "transformDescription"),
    ] {
        assert_eq!(
            changes(&recorded, &loosened)[0],
            "breaking view-column-changed v.x"
        );
    }
    let hidden = format!("{TABLES} create view v (x int);");
    let doubt = formats::import::compare(imported(&recorded), imported(&hidden), Vec::new());
    assert_has(&doubt.unwrap_err().message, "does not show its query");
}

#[test]
fn a_query_that_doubles_at_each_step_is_compared_as_text() {
    let chain = |first: &str| {
        let step = |at: usize| {
            format!(
                ", t{} as (select a.x + b.x as x from t{at} a, t{at} b)",
                at + 1
            )
        };
        let steps: String = (0..60).map(step).collect();
        with_view(&format!(
            "with t0 as (select {first} as x from o){steps} select x from t60"
        ))
    };
    assert_changes(&chain("amt"), &chain("amt"), &[]);
    assert_changes(
        &chain("amt"),
        &chain("cid"),
        &["risky view-query-changed v"],
    );
}
