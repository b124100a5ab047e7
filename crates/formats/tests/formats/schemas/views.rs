//! A view promises how its columns are computed, and from which rows.

use super::comparing::changes;
use super::*;

pub(super) const TABLES: &str = "create table c (id int primary key, n varchar(20));
create table o (id int primary key, cid int, code varchar(9), amt int, net numeric(9,2), del date);";

pub(super) fn with_view(query: &str) -> String {
    format!("{TABLES} create view v as {query};")
}

pub(super) fn contract_of(sql: &str) -> String {
    exported(&draft(sql), Target::Odcs).text
}

/// What is said of `v` between two files, between a contract and a file, and between two contracts.
#[track_caller]
pub(super) fn assert_changes(old: &str, new: &str, expected: &[&str]) {
    let (before, after) = (contract_of(old), contract_of(new));
    for (way, (a, b)) in [(old, new), (&before, new), (&before, &after)]
        .iter()
        .enumerate()
    {
        let mut found = changes(a, b);
        found.retain(|line| !line.starts_with("safe") && line.contains(" v"));
        // A contract that stated a column's type has dropped that promise too.
        found.retain(|line| way < 2 || expected.is_empty() || !line.contains("type-removed"));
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
            "select @ as x from o group by del",
            "greatest(del, '2030-01-01'::date)",
            "max(del)",
        ),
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

#[test]
fn a_star_is_the_columns_that_it_stands_for() {
    let named = with_view("select id, n from c");
    for query in [
        "select * from c",
        "select * from (select * from c) t",
        "with t as (select id, n from c) select * from t",
        "with t (id, n) as (select c.* from c), u as (select * from t) select u.* from u",
        "select * from w; create view w as select * from c",
    ] {
        // The last view is declared before the one that reads it.
        let starred = match query.split_once("; ") {
            Some((own, other)) => format!("{TABLES} {other}; create view v as {own};"),
            None => with_view(query),
        };
        assert_changes(&starred, &named, &[]);
        assert_changes(&named, &starred, &[]);
    }
    let over = |inner: &str| {
        with_view(&format!(
            "with t as (select {inner} from o) select * from t"
        ))
    };
    let both = over("id, amt * 2 as Twice");
    assert_has(&contract_of(&both), "name: Twice");
    assert_changes(&both, &over("id"), &["breaking field-removed v.Twice"]);
    assert_changes(
        &both,
        &over("id, amt * 3 as Twice"),
        &["breaking view-column-changed v.Twice"],
    );
    for unknown in ["*, id", "* exclude amt", "id, amt * 2"] {
        let [old, new] = [&both, &over(unknown)].map(|sql| imported(sql));
        let doubt = formats::import::compare(old, new, Vec::new());
        assert_has(&doubt.unwrap_err().message, "could not tell");
    }
}

#[test]
fn a_view_has_the_type_that_its_tables_column_has_now() {
    for query in ["select * from o", "select amt from o"] {
        let old = with_view(query);
        let new = format!("{old} alter table o modify amt text;");
        assert_changes(&old, &new, &["breaking type-changed v.amt"]);
    }
}

#[test]
fn it_is_no_change_which_part_of_a_query_stands_in_another_view() {
    let inner = "select o.id, (select n from c where c.id = cid) as who, c.n, amt + 1 as x
        from o left join c on c.id = amt";
    for outer in [
        "select * from @",
        "select t.*, c.id as me from c, @ t union all select t.*, null from @ t",
        "select a.x, b.who, b.n from @ a join @ b on a.id = b.x where a.x > 0",
    ] {
        let of_view =
            |query: &str| format!("{TABLES} create view w as {inner}; create view v as {query};");
        let old = of_view(&outer.replace('@', "w"));
        for same in [
            format!("with q as ({inner}) {}", outer.replace('@', "q")),
            format!("with q as (select * from w) {}", outer.replace('@', "q")),
            outer.replace('@', &format!("({inner})")),
        ] {
            assert_changes(&old, &of_view(&same), &[]);
        }
    }
    let twice = |side: &str| {
        format!(
            "{TABLES} create view w as {inner}; create view v as select {side}.x from w a, w b;"
        )
    };
    assert_changes(
        &twice("a"),
        &twice("b"),
        &["breaking view-column-changed v.x"],
    );
    // The filter now comes before the numbering.
    assert_changes(
        &with_view("select x from (select id, rank() over (order by amt) x from o) t where id > 1"),
        &with_view("select rank() over (order by amt) x from o where id > 1"),
        &[
            "breaking view-column-changed v.x",
            "risky view-query-changed v",
        ],
    );
}

#[test]
fn a_table_that_is_read_twice_is_followed_through_a_rename() {
    let old = with_view("select a.amt, b.amt as x from o a join o b on a.id = b.cid");
    for step in ["rename amt to cents", "rename to orders"] {
        assert_changes(&old, &format!("{old} alter table o {step};"), &[]);
    }
}

#[test]
fn values_that_change_places_between_the_arms_of_a_union_are_a_break() {
    let tagged = |a: &str, b: &str| {
        with_view(&format!(
            "select '{a}' as x from c union all select '{b}' from o"
        ))
    };
    for new in [tagged("o", "c"), tagged("c", "c")] {
        assert_changes(
            &tagged("c", "o"),
            &new,
            &["breaking view-column-changed v.x"],
        );
    }
}

#[test]
fn a_join_gives_what_a_subquery_with_its_condition_gave() {
    let old = with_view("select (select n from c where c.id = cid) as x from o");
    let breaks = |old: &str, query: &str| {
        let found = changes(old, &with_view(query));
        found.contains(&"breaking view-column-changed v.x".to_owned())
    };
    let joined = "select n as x from o left join c on cid = c.id";
    for old in [&old, &contract_of(&old)] {
        assert!(!breaks(old, joined));
        assert!(!breaks(
            old,
            "select b.n as x from o join c a on a.id = amt join c b on b.id = cid"
        ));
        assert!(breaks(
            old,
            "select a.n as x from o join c a on a.id = amt join c b on b.id = cid"
        ));
        assert!(breaks(
            old,
            "select n as x from o left join c on c.id = amt"
        ));
        assert!(breaks(
            old,
            "select coalesce(n, '') as x from o left join c on c.id = cid"
        ));
    }
    let crossed = with_view("select c.id as x from o, c");
    let query = |side: &str| {
        format!("select {side}.id as x from o join c z on z.id = amt join c a on a.id = cid, c b")
    };
    assert!(!breaks(&crossed, &query("b")));
    assert!(breaks(&crossed, &query("a")));
    // Between contracts, the join could be changed in further steps that ask nobody.
    let published = changes(&contract_of(&old), &contract_of(&with_view(joined)));
    assert_eq!(published[0], "breaking view-column-changed v.x");
}

#[test]
fn a_message_shows_where_the_logic_differs() {
    let said = |old: &str, new: &str| {
        let [old, new] = [old, new].map(|query| imported(&with_view(query)));
        let found = formats::import::compare(old, new, Vec::new()).unwrap();
        found.changes[0].message.clone()
    };
    let long = |last: &str| format!("select {}{last} as x from o", "amt * cid + ".repeat(12));
    let message = said(&long("111"), &long("222"));
    assert_has(&message, "+ 111` and is now `…");
    assert_has(&message, "+ 222`");
    assert_has(
        &said("select id from o", "select id from c"),
        "now reads `c` in place of `o`, which is not known to hold the same values",
    );
}

#[test]
fn views_that_double_at_each_step_are_compared_as_digests() {
    let chain = |first: &str| {
        let step = |at: usize| {
            format!(
                "create view w{} as select a.x + b.x as x from w{at} a, w{at} b;",
                at + 1
            )
        };
        let steps: String = (0..30).map(step).collect();
        format!(
            "{TABLES} create view w0 as select {first} as x from o; {steps} create view v as select x from w30;"
        )
    };
    assert_changes(&chain("amt"), &chain("amt"), &[]);
    let found = changes(&chain("amt"), &chain("cid"));
    assert_has(&found.join(";"), "risky view-query-changed v.x");
}

#[test]
fn an_order_of_nulls_that_postgresql_does_not_print_may_be_no_change() {
    let ranked = |order: &str| {
        with_view(&format!(
            "select rank() over (order by amt {order}) x from o"
        ))
    };
    for (old, new, expected) in [
        ("desc", "desc nulls first", "risky view-query-changed v.x"),
        ("", "asc nulls last", "risky view-query-changed v.x"),
        (
            "desc",
            "desc nulls last",
            "breaking view-column-changed v.x",
        ),
        ("", "nulls first", "breaking view-column-changed v.x"),
    ] {
        assert_changes(&ranked(old), &ranked(new), &[expected]);
    }
}
