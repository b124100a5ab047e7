//! Changes that a view, a cast or another dialect could hide, and rewordings that are none.

use contract::Level;
use contract::import::compare;

use super::*;

/// As `diff` exits, first between the two files, then with a contract imported from the first.
fn exits(old: &str, new: &str) -> [u8; 2] {
    [old, &exported(&draft(old), Target::Odcs).text].map(|old| {
        match compare(imported(old), imported(new), Vec::new()) {
            Ok(found) => found
                .changes
                .iter()
                .any(|change| change.level == Level::Breaking)
                .into(),
            Err(_) => 2,
        }
    })
}

fn checked(condition: &str) -> String {
    format!(
        "create table t (i int, j int, n numeric(9,2), m numeric(9,2), r real, d date, e date,
        t timestamp, u timestamp, z timestamptz, h time, v varchar(9), w text, c char(2),
        b boolean, o jsonb, a text[], g uuid, check ({condition}));"
    )
}

#[test]
fn a_check_is_the_same_as_postgresql_prints_it() {
    let printed = include_str!("fixtures/printed-checks.tsv").lines();
    let pairs = printed.map(|line| line.split_once('\t').unwrap()).chain([
        ("i < j", "j > i"),
        (
            "z > '2020-01-01'",
            "z > '2020-01-01 00:00:00+01'::timestamp with time zone",
        ),
        ("i between j and 5", "(i >= j) AND (i <= 5)"),
    ]);
    let differing: Vec<_> = pairs
        .flat_map(|(a, b)| [(a, b), (b, a)])
        .filter(|(a, b)| exits(&checked(a), &checked(b)) != [0, 0])
        .collect();
    assert_eq!(differing, []);
}

#[test]
fn a_cast_or_a_value_that_changes_the_result_makes_another_check() {
    for (old, new) in [
        ("t <= u", "t::date <= u::date"),
        ("n = m", "n::int = m::int"),
        ("n = m", "n::numeric(9,1) = m::numeric(9,1)"),
        ("n = m", "n::real = m::real"),
        ("n <= 5", "n::int <= 5"),
        ("v = w", "v::varchar(1) = w::varchar(1)"),
        ("i < j", "i::text < j::text"),
        ("i::numeric / j <= 1", "i / j <= 1"),
        ("i < j", "j < i"),
        ("i - j < 1", "j - i < 1"),
        ("i <> -1", "i <> 1"),
        ("v <> '1.0'", "v <> '1'"),
        (
            "e <= d + interval '1 year'",
            "e <= d + interval '13 months'",
        ),
        ("z > '2020-01-01 00:00+01'", "z > '2020-01-01 00:00+05'"),
    ] {
        assert_eq!(exits(&checked(old), &checked(new)), [1, 1], "{new}");
    }
}

#[test]
fn only_a_view_of_the_same_rows_and_columns_stands_in_for_a_table() {
    let old = "create table t (id int primary key, n varchar(20) not null);
        create table r (t int references t);";
    let behind = |view: &str| format!("{old} alter table t rename to t2; create {view};");
    for view in [
        "view t as select * from t2",
        "view t as select x.id, n from t2 x",
    ] {
        assert_eq!(exits(old, &behind(view)), [0, 0], "{view}");
        assert_eq!(exits(&behind(view), &behind(view)), [0, 0], "{view}");
    }
    let loosened = behind("view t as select * from t2; alter table t2 alter n drop not null");
    assert_eq!(exits(old, &loosened), [1, 1]);
    let whole = "create table t2 (id int primary key, n varchar(20));
        create table r (t int references t2); create view t as select * from t2;";
    assert_eq!(exits(old, whole), [1, 1]);
    for view in [
        "view t as select id, null as n from t2",
        "view t as select id, n::int as n from t2",
        "view t as select * from t2 where id > 100",
        "view t as (select * from t2) limit 1",
        "materialized view t as select * from t2",
        "view few as select * from t2 where false; create view t as select * from few",
        "table other (like t2 including all); create view t as select * from other",
    ] {
        assert_eq!(exits(old, &behind(view)), [1, 2], "{view}");
        assert_eq!(exits(&behind(view), &behind(view)), [0, 0], "{view}");
    }
    let old = "create table t (a int, b int);";
    for query in [
        "* from t2 where false",
        "distinct * from t2",
        "a as b, b as a from t2",
    ] {
        let new = format!("{old} alter table t rename to t2; create view t as select {query};");
        assert!(!exits(old, &new).contains(&0), "{query}");
    }
}

#[test]
fn no_statement_hides_the_next_or_its_own_effect() {
    let old = "create table t (id int, n numeric(10,2), v text);\n";
    for (more, exit) in [
        ("grant select on t to x\nalter table t drop column n\nGO", 1),
        ("grant create table, alter on t to x;", 0),
        ("update t set id = id # 1; alter table t drop n;", 1),
        (
            "update t set id = (id # id) where id > 0; alter table t drop n;",
            1,
        ),
        ("update t set id = 1; # alter table t drop n;", 0),
        ("create table u (a int # was text;\n);", 0),
        ("alter table t alter n type numeric(10,2) using n * 100;", 2),
        (
            "alter table t alter n type numeric(10,2) using n::numeric(10,2);",
            0,
        ),
        (
            "alter table t alter n type numeric(10,2) using cast(n as numeric(10,2));",
            0,
        ),
        ("alter table t modify v text invisible;", 2),
    ] {
        assert_eq!(exits(old, &format!("{old}{more}")), [exit; 2], "{more}");
    }
}

#[test]
fn an_exclusion_and_a_key_that_counts_nulls_are_promises() {
    let table = |rule: &str| format!("create table t (a int, b text{rule});");
    let excluding = table(", exclude using gist (a with =) where (b != 'x')");
    let printed = table(", CONSTRAINT k EXCLUDE USING gist (a WITH =) WHERE ((b <> 'x'::text))");
    assert_eq!(exits(&excluding, &printed), [0, 0]);
    assert_eq!(exits(&excluding, &table("")), [1, 1]);
    let dropped = format!("{excluding} alter table t drop constraint t_a_excl;");
    assert_eq!(exits(&excluding, &dropped), [1, 1]);
    let counting = table(" unique nulls not distinct");
    let indexed = table("") + "create unique index on t (b) nulls not distinct;";
    for same in [table(", unique nulls not distinct (b)"), indexed] {
        assert_eq!(exits(&counting, &same), [0, 0], "{same}");
    }
    assert_eq!(exits(&counting, &table(" unique")), [1, 1]);
}
