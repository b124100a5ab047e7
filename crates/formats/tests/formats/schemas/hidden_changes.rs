//! Changes that a view, a cast or another dialect could hide, and rewordings that are none.

use contract::Level;
use formats::import::compare;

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

#[test]
fn a_unique_index_that_is_partial_or_on_an_expression_is_a_promise() {
    let table = "create table t (a int, b varchar(9), gone date, open boolean);";
    let indexed = |index: &str| format!("{table} create unique index {index};");
    let old = indexed("on t (a, lower(b)) where gone is null and open");
    for same in [
        "i ON public.t USING btree (a, lower((b)::text)) WHERE ((gone IS NULL) AND open)",
        "on t (lower(b) text_pattern_ops desc nulls last, a) include (gone) where open and gone is null",
        "on t (a, lower(b)) where open",
        "on t (lower(b))",
        "on t (a)",
    ] {
        assert_eq!(exits(&old, &indexed(same)), [0, 0], "{same}");
    }
    for new in [
        table.to_owned(),
        indexed("on t (a, b) where gone is null and open"),
        indexed("on t (a, lower(b)) where gone is null and not open"),
        indexed("on t (a, lower(b)) where gone is null and open and a > 5"),
        indexed("on t (a, lower(b), gone)"),
        format!("{old} drop index t_a_lower_idx;"),
    ] {
        assert_eq!(exits(&old, &new), [1, 1], "{new}");
    }
    let filtered =
        indexed("i on t ([a] asc) where [a] is not null with (fillfactor = 9) on [primary]");
    assert_eq!(exits(&indexed("on t (a) where open"), &filtered), [0, 0]);
    assert_eq!(exits(&filtered, &indexed("on t (a) where open")), [1, 1]);
    let functional = "create table t (b varchar(9), unique key k ((lower(`b`))));";
    assert_eq!(exits(functional, functional), [0, 0]);
    assert_eq!(exits(functional, "create table t (b varchar(9));"), [1, 1]);
}

#[test]
fn a_narrower_key_keeps_a_wider_one_in_a_database() {
    let keyed = |key: &str| format!("create table t (a int, b int, unique ({key}));");
    assert_eq!(exits(&keyed("a, b"), &keyed("a")), [0, 0]);
    assert_eq!(exits(&keyed("a"), &keyed("a, b")), [1, 1]);
}

#[test]
fn the_rename_of_an_index_leaves_the_foreign_key_of_that_name() {
    let old = "create table t (id int primary key, f int, constraint r foreign key (f) references t (id));";
    let renamed = format!("{old} alter table t rename index r to q;");
    assert_eq!(exits(old, &renamed), [0, 0]);
    let dropped = format!("{renamed} alter table t drop foreign key r;");
    assert_eq!(exits(old, &dropped), [1, 1]);
}

#[test]
fn a_column_that_becomes_invisible_breaks_its_readers() {
    let table = |more: &str| format!("create table t (id int, v text {more});");
    let (visible, invisible) = (table(""), table("invisible"));
    for new in [
        invisible.clone(),
        table("default null /*!80023 INVISIBLE */"),
        format!("{visible} alter table t modify v text invisible;"),
        format!("{visible} alter table t alter column v set invisible;"),
        format!("{visible} alter table t modify (v invisible);"),
    ] {
        assert_eq!(exits(&visible, &new), [1, 1], "{new}");
        assert_eq!(exits(&invisible, &new), [0, 0], "{new}");
        assert_eq!(exits(&new, &visible), [0, 0], "{new}");
    }
    for new in [
        table("comment 'invisible'"),
        format!("{invisible} alter table t alter v set visible;"),
        format!("{invisible} alter table t modify v text;"),
    ] {
        assert_eq!(exits(&visible, &new), [0, 0], "{new}");
    }
}

#[test]
fn a_view_that_lists_its_columns_stands_in_for_a_table_only_with_its_query() {
    let old = "create table t (a int not null, b int);";
    let behind =
        |view: &str| format!("create table t2 (a int not null, b int); create view t {view};");
    assert_eq!(
        exits(old, &behind("(a int, b int) as select a, b from t2")),
        [0, 0]
    );
    for view in ["(a int, b int)", "(a int, b int) as select b, a from t2"] {
        assert_eq!(exits(old, &behind(view)), [1, 2], "{view}");
    }
}

#[test]
fn the_order_of_columns_shows_a_name_that_passed_to_a_new_one() {
    let table = |names: &str| format!("create table t ({} text);", names.replace(' ', " text, "));
    let mut contract = draft(&table("id old about note at"));
    contract.objects[0].record_column_order();
    // The author's own order, without a column.
    contract.objects[0].fields.remove(1);
    contract.objects[0].fields.reverse();
    let promised = exported(&contract, Target::Odcs).text;
    for (columns, expected) in [
        ("id old sidebar note at about", "t.about>t.sidebar"),
        ("id sidebar note at more about", "t.about>t.sidebar"),
        ("id old a b at note about", "t.note>t.b t.about>t.a"),
        ("id old about note at_old at more", "t.at>t.at_old"),
        ("id old about note more at", ""),
        ("id old about note at at_old", ""),
        ("id old about note at more", ""),
        ("id old more about note at", ""),
        ("id old note at about", ""),
        ("id old more note about at", ""),
    ] {
        let found = compare(imported(&promised), imported(&table(columns)), Vec::new()).unwrap();
        let moves = found.breaking().map(|change| {
            assert!(change.inferred, "{change:#?}");
            format!("{}>{}", change.path, change.renamed_to.as_ref().unwrap())
        });
        assert_eq!(Vec::from_iter(moves).join(" "), expected, "{columns}");
    }
}

#[test]
fn a_contract_holds_protobuf_to_its_numbers() {
    let proto = |values: &str, number: u8| {
        format!(
            "syntax = 'proto3'; enum F {{ NONE = 0; {values} }}
            message Van {{ F f = {number}; repeated F all = 9; }}"
        )
    };
    let contract = |text: &str| exported(&draft(text), Target::Odcs).text;
    let old = contract(&proto("A = 1; B = 2;", 1));
    let [one, both] = [&["Van.f"][..], &["Van.f", "Van.all"]];
    for (new, expected) in [
        (proto("A = 2; B = 1;", 1), both),
        (proto("B = 1; A = 2;", 1), both),
        (proto("A = 1; B = 2;", 2), one),
        (proto("B = 2; C = 7; A = 1;", 1), &[]),
    ] {
        for new in [contract(&new), new] {
            let found = compare(imported(&old), imported(&new), Vec::new()).unwrap();
            let paths = found.breaking().map(|change| {
                assert_eq!(change.rule.as_str(), "field-number-changed");
                change.path.as_str()
            });
            assert_eq!(Vec::from_iter(paths), expected, "{new}");
        }
    }
}

#[test]
fn a_contract_holds_each_alternative_at_the_top_to_what_it_promises() {
    let record = |name: &str, field: &str| {
        format!(
            r#"{{"type": "record", "name": "{name}", "fields": [{{"name": "{field}", "type": "int"}}]}}"#
        )
    };
    let union = |second: &str| format!("[{}, {second}]", record("Van", "a"));
    let old = union(&record("Trip", "km"));
    assert_eq!(exits(&old, &old), [0, 0]);
    for new in [union(&record("Trip", "stops")), record("Van", "a")] {
        assert_eq!(exits(&old, &new), [1, 1], "{new}");
        let (promised, schema) =
            formats::import::pair_with_message(&draft(&old), &draft(&new)).unwrap();
        assert_eq!(contract::diff(&promised, &schema).level(), Level::Breaking);
    }
    let choice = |second: &str| {
        let object = |name: &str| {
            format!(
                r#"{{"type": "object", "required": ["{name}"], "properties": {{"{name}": {{"type": "string"}}}}}}"#
            )
        };
        let schema = "https://json-schema.org/draft/2020-12/schema";
        format!(
            r#"{{"$schema": "{schema}", "oneOf": [{}, {}]}}"#,
            object("a"),
            object(second)
        )
    };
    assert_eq!(exits(&choice("b"), &choice("a")), [1, 1]);
    assert_eq!(exits(&choice("a"), &choice("b")), [1, 1]);
}
