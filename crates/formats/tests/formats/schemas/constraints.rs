//! A contract against tables: what a constraint gave must stay, and what an author wrote need not.

use super::comparing::changes;
use super::*;

const TABLES: &str = "create type fuel as enum ('a', 'b');
create table vans (id int primary key, org int, plate text, unique (org, plate));
create table trips (
  van int references vans, org int, plate text, km int check (km between 0 and 900), fuel fuel,
  code text check (code ~ '^a') check (code ~ 'z$'), note text check (length(note) <= 9),
  low int, high int, constraint ordered check (low + 1 <= high * 2),
  constraint by_plate foreign key (org, plate) references vans (org, plate));\n";

fn contract_of(sql: &str) -> String {
    exported(&draft(sql), Target::Odcs).text
}

/// With only what remains, as a dump or a live database has it.
fn without(old: &str, new: &str) -> String {
    assert_has(TABLES, old);
    TABLES.replace(old, new)
}

#[test]
fn the_loss_of_a_constraint_breaks_only_a_promise_that_it_gave() {
    let imported = contract_of(TABLES);
    // A type of its own promises its values, marked or not.
    let by_hand = imported
        .replace("fromConstraint", "note")
        .replace("physicalType: fuel", "physicalType: text");
    assert_eq!(changes(&imported, TABLES), [""; 0]);
    for (old, new, expected) in [
        (" references vans,", ",", "relationship-removed trips.van"),
        ("vans,", "trips (km),", "relationship-removed trips.van"),
        (", unique (org, plate)", "", "quality-rule-removed vans"),
        (
            "unique (org, plate)",
            "unique (org, plate, id)",
            "quality-rule-removed vans",
        ),
        ("between 0 and 900", ">= 0", "bound-loosened trips.km"),
        ("check (code ~ '^a')", "", "pattern-changed trips.code"),
        ("check (code ~ 'z$')", "", "pattern-changed trips.code"),
        ("check (length(note) <= 9)", "", "bound-loosened trips.note"),
        (
            "fuel fuel",
            "fuel text",
            "allowed-values-dropped trips.fuel",
        ),
        (
            "low + 1 <= high * 2",
            "(low + 1 <= high) or low > 5",
            "quality-rule-removed trips",
        ),
        (
            "low + 1 <= high * 2",
            "low + 1 <= (high + 2)",
            "quality-rule-removed trips",
        ),
        (
            "vans (org, plate)",
            "vans (id, plate)",
            "relationship-removed trips.org",
        ),
    ] {
        let sql = without(old, new);
        let breaking = |contract: &str| {
            changes(contract, &sql)
                .into_iter()
                .find(|line| line.starts_with("breaking"))
        };
        assert_eq!(
            breaking(&imported),
            Some(format!("breaking {expected}")),
            "{new}"
        );
        assert_eq!(breaking(&by_hand), None, "{new}");
    }
}

#[test]
fn removing_a_mark_asks_as_removing_its_promise_does() {
    let marked = contract_of(TABLES);
    let breaking = |old: &str, new: &str| {
        let mut found = changes(old, new);
        found.retain(|line| line.starts_with("breaking"));
        found
    };
    let marks: Vec<_> = marked.match_indices("fromConstraint").collect();
    assert_eq!(marks.len(), 9);
    for (at, mark) in marks {
        let unmarked = format!("{}note{}", &marked[..at], &marked[at + mark.len()..]);
        assert_has(
            &breaking(&marked, &unmarked).join(", "),
            "quality-rule-loosened",
        );
        assert_eq!(breaking(&unmarked, &marked), [""; 0]);
    }
    assert_eq!(
        breaking(&marked, &contract_of(&without(" references vans,", ","))),
        ["breaking relationship-removed trips.van"]
    );
}

#[test]
fn another_spelling_or_a_stricter_constraint_breaks_nothing() {
    for (old, new) in [
        (
            "low + 1 <= high * 2",
            "(((\"LOW\")::bigint + 1) <= (high * 2))",
        ),
        (
            "low + 1 <= high * 2",
            "`low` + 1 <= `high` * 2 and low <> high",
        ),
        ("unique (org, plate)", "unique (plate, org)"),
        ("unique (org, plate)", "unique (plate)"),
        (
            "(org, plate) references vans (org, plate)",
            "(plate, org) references vans (plate, org)",
        ),
        (
            "create table trips",
            "create table old.vans (id int); create table trips",
        ),
    ] {
        for before in [contract_of(TABLES), TABLES.to_owned()] {
            let found = changes(&before, &without(old, new));
            assert!(
                found.iter().all(|line| line.starts_with("safe")),
                "{new}: {found:?}"
            );
        }
    }
}

#[test]
fn a_statement_takes_the_constraints_that_depend_on_it() {
    for (statement, expected) in [
        (
            "drop table vans cascade; create table vans (id int primary key, org int, plate text, unique (org, plate))",
            "relationship-removed trips.van",
        ),
        (
            "alter table vans drop constraint vans_pkey cascade, add primary key (id)",
            "relationship-removed trips.van",
        ),
        (
            "alter table trips drop constraint trips_van_fkey, add foreign key (van) references vans not valid",
            "relationship-removed trips.van",
        ),
        (
            "alter table trips nocheck constraint ordered",
            "quality-rule-removed trips",
        ),
        (
            "alter table trips disable constraint ordered",
            "quality-rule-removed trips",
        ),
        (
            "alter table trips alter check ordered not enforced",
            "quality-rule-removed trips",
        ),
        (
            "alter table vans rename to cars; alter table cars drop constraint vans_org_plate_key; alter table cars rename to vans",
            "quality-rule-removed vans",
        ),
    ] {
        for before in [contract_of(TABLES), TABLES.to_owned()] {
            let found = changes(&before, &format!("{TABLES}{statement};"));
            assert!(
                found.contains(&format!("breaking {expected}")),
                "{statement}: {found:?}"
            );
        }
    }
}

#[test]
fn a_foreign_key_finds_its_target_along_the_search_path() {
    let tables = "create table t (a int primary key); create table o.t (a int primary key);";
    for (setting, target) in [("", "t.a"), ("set search_path = o, public;", "o_t.a")] {
        let sql = format!("{tables} {setting} alter table o.t add foreign key (a) references t;");
        assert_eq!(field(&draft(&sql), "o_t.a").relationships[0].to, [target]);
    }
}

#[test]
fn constraints_follow_a_rename() {
    for (statement, expected) in [
        (
            "alter table trips rename low to least",
            "field-renamed trips.low",
        ),
        (
            "alter table vans rename plate to tag",
            "field-renamed vans.plate",
        ),
        ("alter table vans rename to cars", "object-renamed vans"),
    ] {
        for before in [contract_of(TABLES), TABLES.to_owned()] {
            let found = changes(&before, &format!("{TABLES}{statement};"));
            assert_eq!(found, [format!("breaking {expected}")]);
        }
    }
}

#[test]
fn a_view_under_the_old_name_keeps_only_what_it_passes_on() {
    let behind = |query: &str| {
        let new = format!("{TABLES}alter table vans rename to cars; create view vans as {query};");
        let mut found = changes(TABLES, &new);
        found.retain(|line| line.starts_with("breaking"));
        found
    };
    assert_eq!(behind("select * from cars"), [""; 0]);
    assert_eq!(
        behind("select c.id, org, plate as plate from cars c"),
        [""; 0]
    );
    assert_has(
        &behind("select id, org from cars").join(", "),
        "field-removed vans.plate",
    );
}

/// What breaks between two files, between a contract and a file, and between two contracts.
fn breaks_three_ways(old: &str, new: &str) -> [Vec<String>; 3] {
    let (before, after) = (contract_of(old), contract_of(new));
    [(old, new), (&before, new), (&before, &after)].map(|(old, new)| {
        let found = changes(old, new).into_iter();
        Vec::from_iter(found.filter_map(|line| Some(line.strip_prefix("breaking ")?.to_owned())))
    })
}

#[test]
fn a_materialized_view_keeps_its_unique_indexes() {
    let view = "create table o (a int, b int); create materialized view m as select a, b from o;";
    for (index, expected) in [
        ("(a)", "unique-removed m.a"),
        ("(a, b)", "quality-rule-removed m"),
        ("(a) where b > 0", "quality-rule-removed m.a"),
    ] {
        let old = format!("{view} create unique index u on m {index};");
        let dropped = format!("{old} drop index u;");
        assert_eq!(breaks_three_ways(&old, &dropped), [[expected]; 3]);
        let again = format!("{dropped} create unique index w on m {index};");
        assert_eq!(breaks_three_ways(&old, &again), [[""; 0]; 3]);
    }
    let marked = contract_of(&format!("{view} create unique index on m (a);"));
    let by_hand = marked.replace("fromConstraint", "note");
    assert_eq!(changes(&by_hand, view), [""; 0]);
    assert_eq!(
        changes(&marked, &by_hand)[0],
        "breaking quality-rule-loosened m.a"
    );
}

#[test]
fn a_unique_index_on_more_rows_breaks_nobody_on_any_way() {
    let indexed = |index: &str| {
        format!("create table o (a text, b int, c int); create unique index on o {index};")
    };
    for (narrow, wide, path) in [
        ("(a) where c is null", "(a)", "o.a"),
        ("(a) where c is null and b > 0", "(a) where b > 0", "o.a"),
        ("(a, b) where c is null", "(b, a)", "o"),
        ("(lower(a)) where c is null", "(lower(a))", "o"),
    ] {
        let (narrow, wide) = (indexed(narrow), indexed(wide));
        assert_eq!(breaks_three_ways(&narrow, &wide), [[""; 0]; 3], "{wide}");
        // The loss of either asks the same readers.
        let none = "create table o (a text, b int, c int);";
        for (old, new) in [(&*wide, &*narrow), (&wide, none), (&narrow, none)] {
            for found in breaks_three_ways(old, new) {
                let paths = Vec::from_iter(found.iter().filter_map(|line| line.split(' ').nth(1)));
                assert_eq!(paths, [path], "{old} {new}");
            }
        }
    }
}

fn with_index(index: &str) -> String {
    format!(
        "create table o (a varchar(9), b int, c int, s varchar(9), open boolean, r int4range,
         d date, z timestamptz, f real, e text, \"E\" text);
         create unique index on o {index};"
    )
}

#[test]
fn a_unique_index_is_kept_by_one_that_forbids_as_much() {
    let assert_kept = |old: &str, new: &str, is_kept: bool| {
        let found = breaks_three_ways(&with_index(old), &with_index(new));
        assert_eq!(
            found.map(|way| way.is_empty()),
            [is_kept; 3],
            "{old} to {new}"
        );
    };
    for (one, other) in [
        ("(a, b) where c > 0 and open", "(b, a) where open and 0 < c"),
        ("(a) where open", "(a) where open = true"),
        ("(a) where open is true", "(a) where (false <> open)"),
        ("(a) where not open", "(a) where open = false"),
        ("(e)", "(e) where e is not null"),
        ("(a) where f > 0.5", "(a) where f > 0.5::real"),
        ("(a) where f > 0.1", "(a) where f > (0.1)::double precision"),
        ("(a) where f > '0.1'", "(a) where f > 0.1::real"),
        (
            "(a) where f in (0.1, 2)",
            "(a) where f = ANY (ARRAY[(0.1)::real, (2)::real])",
        ),
        ("(a) where s in ('x', 'y')", "(a) where s = 'y' or s = 'x'"),
        (
            "(a) where not (c is null or b < 1)",
            "(a) where c is not null and b >= 1",
        ),
    ] {
        assert_kept(one, other, true);
        assert_kept(other, one, true);
    }
    for (weak, strong) in [
        ("(a) where s in ('x')", "(a) where s in ('x', 'y')"),
        (
            "(b) where s in ('x', 'y') and open",
            "(b) WHERE ((s)::text = ANY ((ARRAY['z'::character varying, 'y'::character varying, 'x'::character varying])::text[]))",
        ),
        ("(a) where s not in ('x', 'y')", "(a) where s <> 'x'"),
        ("(a) where open", "(a) where open or c is null"),
        ("(a) where open", "(a) where open is not null"),
        ("(a) where c between 5 and 9", "(a) where c > 0"),
        ("(a) where c > 0", "(a) where c >= 0"),
        ("(a) where c in (1, 2)", "(a) where c <> 3"),
        ("(a) where c is null", "(lower(a)) where c is null"),
        ("(a, b) where open", "(b, lower(trim(a)))"),
        ("(a, b) where open", "(a, coalesce(b, 0)) where open"),
        ("(a)", "(lower(a))"),
        ("(lower(a))", "(lower(trim(a)))"),
        ("(a) where d > '2024-01-01'", "(a) where d > '2023-01-01'"),
        (
            "(a) where z < '2024-01-01'",
            "(a) where z <= '2024-1-2 9:00+01'",
        ),
        ("(a, b)", "(lower(a), b)"),
    ] {
        assert_kept(weak, strong, true);
        assert_kept(strong, weak, false);
    }
    for (old, new) in [
        ("(a) where not open", "(a) where open is not null and open"),
        ("(a) where open is not true", "(a) where not open"),
        ("(a) where s in ('x', 'y')", "(a) where s in ('x', 'z')"),
        ("(a) where c > 0", "(a) where b > 0"),
        ("(a) where f > 0.1", "(a) where f > 0.1::real"),
        ("(lower(a))", "(lower(trim(a, 'X')))"),
        ("(e) where open", "(\"E\") where open"),
        ("(\"E\")", "(lower(e))"),
        ("(a) where open", "(nullif(a, '')) where open"),
        ("(r) where open", "(lower(r)) where open"),
        ("(a) nulls not distinct where open", "(lower(a)) where open"),
        ("(a)", "(lower(a)) where open"),
        ("(a)", "(lower(a), b)"),
    ] {
        assert_kept(old, new, false);
    }
}

/// Every condition of two of these, against each row's own truth.
#[test]
fn no_index_passes_for_one_on_rows_that_it_leaves_out() {
    type Truth = fn(Option<i32>, Option<bool>) -> Option<bool>;
    let atoms: [(&str, Truth); 10] = [
        ("c > 1", |c, _| c.map(|c| c > 1)),
        ("c >= 1", |c, _| c.map(|c| c >= 1)),
        ("not (c < 2)", |c, _| c.map(|c| c >= 2)),
        ("c <> 1", |c, _| c.map(|c| c != 1)),
        ("c in (1, 2)", |c, _| c.map(|c| c == 1 || c == 2)),
        ("c is null", |c, _| Some(c.is_none())),
        ("c is not null", |c, _| Some(c.is_some())),
        ("open", |_, open| open),
        ("open = false", |_, open| open.map(|open| !open)),
        ("not (open is true)", |_, open| Some(open != Some(true))),
    ];
    let rows = |truth: Truth| {
        let all = [None, Some(0), Some(1), Some(2), Some(3)].into_iter();
        let all = all.flat_map(|c| [None, Some(true), Some(false)].map(|open| truth(c, open)));
        all.fold(0_u32, |rows, found| {
            2 * rows + u32::from(found == Some(true))
        })
    };
    let mut conditions = Vec::new();
    for (at, (one, truth)) in atoms.iter().enumerate() {
        let (other, theirs) = atoms[(3 * at + 1) % atoms.len()];
        conditions.extend([
            ((*one).to_owned(), rows(*truth)),
            (format!("{one} and {other}"), rows(*truth) & rows(theirs)),
            (format!("{one} or {other}"), rows(*truth) | rows(theirs)),
        ]);
    }
    let mut kept = 0;
    for (old, before) in &conditions {
        for (new, after) in &conditions {
            let [a, b] = [old, new].map(|rows| with_index(&format!("(a) where {rows}")));
            if !changes(&a, &b)
                .iter()
                .any(|line| line.starts_with("breaking"))
            {
                assert_eq!(before & !after, 0, "{old} to {new}");
                kept += 1;
            }
        }
    }
    assert!(kept > 4 * conditions.len(), "{kept}");
}

#[test]
fn a_message_shows_where_two_long_indexes_differ() {
    let values = Vec::from_iter((100..200).map(|value| value.to_string())).join(", ");
    let [old, new] =
        ["777", "888"].map(|last| with_index(&format!("(a) where c in ({values}, {last})")));
    for old in [contract_of(&old), old] {
        let found = formats::import::compare(imported(&old), imported(&new), Vec::new()).unwrap();
        assert_has(&found.changes[0].message, "199, 777))`");
        assert_has(&found.changes[0].message, "199, 888))`");
    }
}
