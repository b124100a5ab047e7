//! The parts of a query that look as if they had no effect, but decide values or rows.

use super::comparing::changes;
use super::views::{TABLES, assert_changes, contract_of, with_view};

const BREAKING: &str = "breaking view-column-changed v.x";
const RISKY: &str = "risky view-query-changed v";

/// `@` in each query stands for the old part and then for the new one.
#[track_caller]
fn assert_each_says(expected: &str, cases: &[(&str, &str, &str)]) {
    let mut wrong = Vec::new();
    for (query, old, new) in cases {
        let [old, new] = [old, new].map(|part| with_view(&query.replace('@', part)));
        let [before, after] = [&old, &new].map(|sql| contract_of(sql));
        for (a, b) in [(&old, &new), (&before, &new), (&before, &after)] {
            let found = changes(a, b);
            if !found.iter().any(|line| line == expected) {
                wrong.push(format!("{query}: {found:?}"));
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn a_whole_row_is_its_columns_and_their_names() {
    assert_each_says(
        BREAKING,
        &[
            (
                "select json_agg(q) x from (select id, @ from o) q",
                "amt",
                "cid",
            ),
            (
                "select to_jsonb(q.*) x from (select @ as k from o) q",
                "amt",
                "cid",
            ),
            (
                "select to_jsonb(q) x from (select amt as @ from o) q",
                "k",
                "l",
            ),
            (
                "select to_jsonb(q) x from (select amt as @ from o) q",
                "\"aB\"",
                "aB",
            ),
            (
                "with q as (select id @ from o) select row_to_json(q) x from q",
                ", amt",
                "",
            ),
            (
                "select (select json_agg(r) from (select id @ from o where cid = c.id) r) x from c",
                ", amt",
                "",
            ),
            (
                "select to_jsonb(t) x from o t; alter table o @",
                "add more int",
                "drop del",
            ),
        ],
    );
    let counted = with_view("select count(o.*) x from c left join o on cid = c.id");
    assert_changes(
        &counted,
        &format!("{counted} alter table o add more int;"),
        &[],
    );
}

#[test]
fn a_merged_column_comes_from_the_side_that_has_the_row() {
    assert_each_says(
        BREAKING,
        &[
            ("select @ x from o full join c using (id)", "id", "o.id"),
            ("select @ x from o right join c using (id)", "id", "o.id"),
            ("select @ x from o natural full join c", "id", "c.id"),
        ],
    );
}

#[test]
fn an_order_is_a_part_of_the_value_that_it_decides() {
    assert_each_says(
        BREAKING,
        &[
            ("select array(select id from o order by id @) x", "", "desc"),
            (
                "select array(select id from o union select id from c order by 1 @) x",
                "",
                "desc",
            ),
            (
                "select string_agg(code, ',') x from (select * from o order by @) q",
                "id",
                "amt",
            ),
            (
                "select row_number() over () x from (select * from o order by @) q",
                "id",
                "amt",
            ),
            (
                "select array_agg(id) x from w; create view w as select id from o order by @",
                "id",
                "amt",
            ),
            (
                "select sum(amt) over w x from o window w as (order by id @)",
                "",
                "desc",
            ),
            (
                "select rank() over (w order by id) x from o window w as (partition by @)",
                "amt",
                "cid",
            ),
            (
                "select rank() over (order by @) x from o",
                "amt desc, id",
                "amt, id desc",
            ),
            (
                "select rank() over (partition by cid@ id) x from o",
                ", amt order by",
                " order by amt,",
            ),
        ],
    );
}

#[test]
fn a_list_names_columns_by_their_places() {
    let sources = [
        "(values (1, 2))",
        "o",
        "unnest(array[1], array[2])",
        "jsonb_each('{}')",
        "unnest(array[5]) with ordinality",
    ];
    for source in sources {
        let query = format!("select x from {source} t (@)");
        assert_each_says(BREAKING, &[(&query, "x, y", "y, x")]);
    }
}

#[test]
fn a_value_from_before_an_outer_join_is_null_without_a_row() {
    let joined = |outer: &str, join: &str, inner: &str| {
        with_view(&format!(
            "select {outer} x from c {join} (select cid, {inner} k from o) q on cid = c.id"
        ))
    };
    let breaks = |old: String, new: String| changes(&old, &new).contains(&BREAKING.to_owned());
    let moved = |value: &str, join: &str| {
        let outer = joined(&value.replace('@', "k"), join, "amt");
        breaks(joined("k", join, &value.replace('@', "amt")), outer)
    };
    assert!(moved("coalesce(@, 0)", "left join"));
    assert!(moved("1", "full join"));
    assert!(!moved("coalesce(@, 0)", "join"));
    assert!(!moved("coalesce(@, 0)", "right join"));
    assert!(!moved("@ + 1", "left join"));
    assert!(!breaks(
        joined("k", "left join", "1"),
        joined("k", "join", "1")
    ));
    assert_each_says(
        BREAKING,
        &[(
            "select @ x from c left join lateral (select n k from o where cid = c.id) q on true",
            "k",
            "n",
        )],
    );
}

#[test]
fn a_select_list_counts_where_it_chooses_rows() {
    assert_each_says(
        RISKY,
        &[
            (
                "select code @ from o union select code @ from o",
                "",
                ", amt",
            ),
            (
                "select id from (select id @ from o except select id @ from c) q",
                "",
                ", 1 k",
            ),
            (
                "select id @ from o intersect all select id @ from o",
                "",
                ", amt",
            ),
            (
                "select id from (select id, amt, cid from o except select id, @ from o) q",
                "amt, cid",
                "cid, amt",
            ),
            ("select id @ from o", "", ", unnest(array[amt, cid]) e"),
            (
                "select id from (select id, generate_series(1, @) g from o) q",
                "2",
                "3",
            ),
            (
                "select id from (select id, @(amt) g from o) q",
                "abs",
                "of_our_own",
            ),
            ("select 1 x from (select @(amt) k from o) q", "abs", "max"),
            (
                "select id from (select distinct on (k) id, @ k from o) q",
                "amt",
                "cid",
            ),
            (
                "select id from (select distinct on (2) id, @ k from o) q",
                "amt",
                "cid",
            ),
            (
                "select n from (select @, count(*) n from o group by rollup (1)) q",
                "amt",
                "cid",
            ),
            (
                "select n from (select @, count(*) n from o group by all) q",
                "amt",
                "cid",
            ),
            (
                "select id from (select id, rank() over (order by @) k from o qualify k = 1) q",
                "amt",
                "cid",
            ),
            (
                "select o.id from o join (select @ id from o) q using (id)",
                "amt",
                "cid",
            ),
            (
                "select n from c natural join (select id, code @ from o) q",
                "",
                "n",
            ),
            (
                "with recursive r (x, k) as (select 1, @ union all select x + 1, k + 1 from r where k < 9) select x from r",
                "1",
                "2",
            ),
        ],
    );
}

#[test]
fn an_inner_order_and_parentheses_count_where_they_choose_rows() {
    assert_each_says(
        RISKY,
        &[
            (
                "select id from (select * from o order by @) q limit 1",
                "id",
                "amt",
            ),
            (
                "select distinct on (cid) id from (select * from o order by @) q",
                "id",
                "amt",
            ),
            ("select top 1 id from o order by @", "id", "amt"),
            ("select id from o tablesample system (@)", "1", "2"),
            (
                "select id from o union all @",
                "(select id from c limit 1)",
                "select id from c limit 1",
            ),
            (
                "select id from o except @",
                "(select id from c except select 1)",
                "select id from c except select 1",
            ),
            (
                "select 1 x from c cross join @",
                "(o right join c d on true)",
                "o right join c d on true",
            ),
            (
                "select (select k from o, @ (select id k) q limit 1) x, 1 y from c where exists (select 1 from o, @ (select id k) q where k = 1)",
                "",
                "lateral",
            ),
        ],
    );
}

#[test]
fn a_part_that_decides_nothing_is_no_change() {
    for (old, new) in [
        (
            "select id from o union all select id from c",
            "select id, amt from o union all select id, 1 from c",
        ),
        (
            "select id, amt from o union select id, 1 from c",
            "select amt, id from o union select 1, id from c order by 1",
        ),
        (
            "select id from o",
            "select id, upper(code) u, lag(amt) over (order by id) l from o",
        ),
        (
            "select sum(amt) x from (select * from o order by id) q",
            "select sum(amt) x from o",
        ),
        (
            "select array_agg(amt) x from (select * from o order by id) q",
            "select array_agg(amt order by id) x from o",
        ),
        (
            "select id from o where cid in (select id from c order by n)",
            "select id from o where cid in (select id from c)",
        ),
        (
            "select rank() over (partition by cid order by id) x from o",
            "select rank() over w x from o window p as (partition by cid), w as (p order by id asc)",
        ),
        (
            "select n from o join c using (id)",
            "select n from o join c on c.id = o.id",
        ),
    ] {
        assert_changes(&with_view(old), &with_view(new), &[]);
    }
    let inner = "select cid, count(*) k from o group by cid order by 2";
    let outer = "select json_agg(q) x, sum(k + 1) y from c left join @ q on cid = c.id";
    let [viewed, inline] = ["w", &format!("({inner})")].map(|source| {
        let query = outer.replace('@', source);
        format!("{TABLES} create view w as {inner}; create view v as {query};")
    });
    assert_changes(&viewed, &inline, &[]);
}

#[test]
fn a_view_is_the_same_as_postgresql_prints_it() {
    let pairs = include_str!("fixtures/printed-views.tsv").lines();
    let mut differing = Vec::new();
    for (written, printed) in pairs.map(|line| line.split_once('\t').unwrap()) {
        let [written, printed] = [written, printed].map(with_view);
        assert!(!contract_of(&written).contains("unread"), "{written}");
        let found = changes(&written, &printed);
        differing.extend((!found.is_empty()).then(|| format!("{printed}: {found:?}")));
    }
    assert_eq!(differing, [""; 0]);
}

#[test]
fn columns_that_a_name_does_not_tell_apart_are_not_the_same() {
    let listed = "select p as x from f() t(@)";
    assert_each_says(BREAKING, &[(listed, "p, q", "q, p")]);
    assert_each_says(
        RISKY,
        &[("select 1 as x from f() t(@) where p > 0", "p, q", "q, p")],
    );
    let [lower, upper] = ["code", "\"Code\""].map(|column| format!(
        "{TABLES} alter table o add \"Code\" varchar(9); create view v as select {column} as x from o;"
    ));
    assert_changes(&lower, &upper, &[BREAKING]);
    assert_changes(&upper, &upper.replace("from o;", "from o t;"), &[]);
    let unlisted = with_view("select t.p as x from f() t");
    assert_changes(&unlisted, &with_view(&listed.replace('@', "p, q")), &[]);
}
