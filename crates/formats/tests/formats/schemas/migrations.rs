//! Verdicts on SQL that changes, and on a contract against it.

use formats::import::compare;

use super::comparing::changes;
use super::*;

const TABLES: &str = "create type s as enum ('a', 'b');
create table t (id int primary key, f int check (f >= 0), g text unique, e s, k text check (k in ('x', 'y')));\n";

#[track_caller]
fn doubt(old: &str, new: &str) -> String {
    let problem = compare(imported(old), imported(new), Vec::new()).expect_err(new);
    assert_eq!(problem.rule, "could-not-tell");
    problem.message
}

fn contract_of(sql: &str) -> String {
    exported(&draft(sql), Target::Odcs).text
}

#[test]
fn what_can_be_applied_is_applied() {
    for (statement, expected) in [
        (
            "DO $$ BEGIN ALTER TABLE t DROP COLUMN g; END $$;",
            "field-removed t.g",
        ),
        ("EXEC sp_rename 't.g', 'h', 'COLUMN';", "field-renamed t.g"),
        (
            "EXEC sp_rename @newname = N'u', @objname = N'[dbo].[t]';",
            "object-renamed t",
        ),
        (
            "alter type s rename value 'a' to 'c';",
            "allowed-value-removed t.e",
        ),
        (
            "drop schema public cascade; create table z (a int);",
            "object-removed t",
        ),
        ("alter table t drop index g;", "unique-removed t.g"),
        ("drop index g on t;", "unique-removed t.g"),
        ("alter ignore table t drop g;", "field-removed t.g"),
        ("/*!50100 alter table t drop g */;", "field-removed t.g"),
        ("alter table t set unused (g);", "field-removed t.g"),
        ("alter table t owner to r, drop g;", "field-removed t.g"),
        (
            "create trigger r before insert on t for each row set new.f = 1; alter table t drop g;\ndelimiter $$",
            "field-removed t.g",
        ),
        (
            "-- migrate:up\n-- migrate:down\ndrop table t;\n-- migrate:up\nalter table t drop g;\n-- +migrate Down\nalter table t add g text unique;",
            "field-removed t.g",
        ),
        (
            "create table o.t (g text); set search_path = o; alter table t drop g; reset search_path; alter table t drop k;",
            "field-removed t.k",
        ),
        (
            "alter table t rename constraint t_g_key to u; alter table t drop constraint u;",
            "unique-removed t.g",
        ),
        (
            "alter table t drop constraint t_k_check;",
            "allowed-values-dropped t.k",
        ),
        (
            "alter table t drop constraint t_f_check;",
            "bound-loosened t.f",
        ),
    ] {
        for old in [TABLES.to_owned(), contract_of(TABLES)] {
            let found = changes(&old, &format!("{TABLES}{statement}"));
            assert_eq!(
                found.first(),
                Some(&format!("breaking {expected}")),
                "{statement}"
            );
        }
    }
}

#[test]
fn a_skipped_statement_that_could_change_a_table_is_never_a_pass() {
    for statement in [
        "DO $$ BEGIN IF true THEN ALTER TABLE t DROP COLUMN g; END IF; END $$;",
        "DO $$ BEGIN EXECUTE format('alter table %I drop g', 't'); END $$;",
        "EXEC('alter table t drop column g');",
        "CALL migrate();",
        "create function m() returns void as $$ alter table t drop g $$ language sql; select m();",
        "drop type s cascade;",
        "alter table t swap with u;",
        "alter table t drop constraint UQ__t__3BD0;",
        "\\i more.sql",
        "frobnicate t;",
        "alter widget t drop g;",
        "drop widget t;",
        "create multiset table t (id int);",
        "alter table t frobnicate g;",
        "alter table t alter column g set frobnicated;",
        "alter table t no inherit u;",
        "alter table t drop constraint if exists t_chk_1;",
        "alter table t modify f bigint;",
        "alter table t change f g int, change g f text;",
        "alter table ${name} drop g;",
        "alter table identifier($name) drop g;",
        "create or replace schema public;",
        "create temp table t (g int); alter table t drop g;",
        "use other; alter table t drop g;",
        "begin; alter table t add z int; rollback;",
        "delete from pg_enum where enumlabel = 'a';",
        "create view v as select g from t; alter table t drop g cascade;",
        "create view v as select m(g) as g from t; drop function m cascade;",
        "-- //@UNDO",
    ] {
        let new = format!("{TABLES}{statement}");
        assert_has(&doubt(TABLES, &new), "line 3 of the new SQL");
        assert_has(&doubt(&contract_of(TABLES), &new), "line 3");
        assert_has(&doubt(&new, TABLES), "line 3 of the old SQL");
        assert_eq!(changes(&new, &new), [""; 0]);
    }
}

#[test]
fn a_table_whose_columns_are_unknown_is_never_unchanged() {
    let old = format!("{TABLES}create view v as select * from t, u;\n");
    for statement in [
        "alter table u drop a;",
        "drop table u;",
        "create or replace view v as select * from u;",
    ] {
        let new = format!("{old}{statement}");
        assert_has(&doubt(&old, &new), "line 4 of the new SQL");
        assert_eq!(changes(&contract_of(TABLES), &new), [""; 0]);
    }
    assert_has(&doubt(&old, TABLES), "line 3 of the old SQL");
    assert_has(
        &doubt(&contract_of("create table v (a int)"), &old),
        "line 3",
    );
}

#[test]
fn where_databases_differ_the_files_dialect_decides() {
    for (table, statement, in_postgres) in [
        (
            "a int); create unique index i on u (a",
            "drop constraint if exists i",
            "",
        ),
        ("a int", "add if not exists a int unique", ""),
        (
            "a int unique primary key",
            "drop constraint u_pkey",
            "breaking primary-key-changed u",
        ),
    ] {
        let old = format!("create table u ({table});\n");
        let new = format!("{old}alter table u {statement};");
        assert_has(&doubt(&old, &new), "line 2");
        let found = changes(&format!("{TABLES}{old}"), &format!("{TABLES}{new}"));
        assert_eq!(found.join(", "), in_postgres);
    }
}

#[test]
fn a_table_may_be_called_comment() {
    let old = "create table comment (id int primary key); create table u (a int, b int);";
    let new = format!(
        "{old} alter table u add foreign key (a) references comment on delete cascade, drop b;"
    );
    assert_eq!(
        changes(old, &new),
        ["breaking field-removed u.b", "safe relationship-added u.a"]
    );
}

#[test]
fn cascade_takes_the_views_and_heirs_of_a_table() {
    let old = format!(
        "{TABLES}create table z (a int); create table heir () inherits (t);
        create view v as select g from t; create view w as select g from public.v;"
    );
    assert_eq!(
        changes(&old, &format!("{old} drop table t cascade;")),
        ["t", "heir", "v", "w"].map(|name| format!("breaking object-removed {name}"))
    );
}

#[test]
fn harmless_statements_leave_no_doubt() {
    let new = format!(
        "{TABLES}SET search_path = public; GRANT ALL ON t TO r; INSERT INTO t VALUES (1);
SELECT pg_catalog.set_config('search_path', '', false);
CREATE FUNCTION m() RETURNS void AS $$ BEGIN ALTER TABLE t DROP g; END $$ LANGUAGE plpgsql;
ALTER FUNCTION m() OWNER TO r; ALTER TYPE s OWNER TO r; ALTER SCHEMA public OWNER TO r;
ALTER SEQUENCE q OWNED BY t.id; ALTER INDEX a ATTACH PARTITION b; ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE CONSTRAINT TRIGGER c AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION n();
ALTER PUBLICATION p DROP TABLE t; ALTER DEFAULT PRIVILEGES GRANT CREATE ON SCHEMAS TO r;
ALTER DEFAULT PRIVILEGES GRANT EXECUTE ON FUNCTIONS TO r;
DO $$ BEGIN IF true THEN CREATE ROLE r; EXECUTE 'GRANT ALL ON t TO r'; END IF; END $$;"
    );
    assert_eq!(changes(&contract_of(TABLES), &new), [""; 0]);
}

const IN_SALES: &str = "apiVersion: v3.1.0\nkind: DataContract\nid: x\nversion: 1.0.0
servers: [{server: w, type: postgres, host: h, port: 5432, database: shop, schema: sales}]
schema: [{name: t, properties: [{name: a, logicalType: integer, logicalTypeOptions: {minimum: 0}}, {name: b}]}]";

#[test]
fn a_table_is_looked_for_in_the_contracts_schema() {
    let table = |name: &str| format!("create table {name} (a int, b int);");
    for sql in [
        table("t"),
        table("sales.t") + "create table staging.t (a int);",
    ] {
        assert_eq!(changes(IN_SALES, &sql), [""; 0]);
    }
    assert_eq!(
        changes(
            IN_SALES,
            &(table("public.t") + "create table sales.t (a int);")
        ),
        ["breaking field-removed t.b"]
    );
    assert_eq!(
        changes(
            IN_SALES,
            &(table("staging.t") + "create table sales.u (z text);")
        ),
        ["breaking object-removed t"]
    );
    for schema in ["staging", "public"] {
        let sql = table(&format!("{schema}.t"));
        assert_has(&doubt(IN_SALES, &sql), "--schema");
        let mut tables = imported(&sql);
        tables.schema = Some(schema.into());
        assert_eq!(
            compare(imported(IN_SALES), tables, Vec::new())
                .unwrap()
                .changes,
            []
        );
    }
    assert_eq!(
        changes(
            &contract_of(&table("t")),
            &(table("t") + "alter table t set schema archive;")
        ),
        ["breaking object-removed t"]
    );
    for (other, added) in [("staging.t", "staging_t"), ("t", "t")] {
        assert_eq!(
            changes(&table("sales.t"), &(table("sales.t") + &table(other))),
            [format!("safe object-added {added}")]
        );
    }
}

#[test]
fn a_bound_counts_where_the_source_states_it() {
    let against =
        |check: &str| changes(IN_SALES, &format!("create table t (a int {check}, b int)"));
    assert_eq!(
        against("check (a >= -100)"),
        ["breaking bound-loosened t.a"]
    );
    assert_eq!(against("check (a > -1 and a < 9)"), [""; 0]);
    assert_eq!(against(""), [""; 0]);
}

#[test]
fn columns_are_judged_by_meaning() {
    for (old, new, expected) in [
        ("f int, unique (id, f)", "F INT, unique (id, F)", ""),
        ("f int", "\"F\" int", "breaking field-renamed t.f"),
        ("f int check (f >= 0)", "f int check (0 <= f)", ""),
        ("f int check (f < -1)", "f int check (-1 > f)", ""),
        ("f interval", "f text", "breaking type-changed t.f"),
        ("f uuid", "f text", "breaking type-changed t.f"),
        ("f numeric(10,2)", "f money", "breaking type-changed t.f"),
        (
            "f int, unique (id, f)",
            "f int unique",
            "safe constraint-tightened t.f, safe quality-rule-tightened t",
        ),
        (
            "f int, g int, unique (id, f)",
            "f int, g int unique",
            "breaking quality-rule-removed t, safe constraint-tightened t.g",
        ),
    ] {
        let [old, new] = [old, new].map(|rest| format!("create table t (id int, {rest})"));
        assert_eq!(changes(&old, &new).join(", "), expected, "{new}");
    }
    assert_eq!(
        changes("create table s.t (a int)", "CREATE TABLE S.T (A INT)"),
        [""; 0]
    );
}

#[test]
fn a_rule_that_the_new_promises_imply_may_go() {
    let tightened = ["safe required-added t.f", "safe quality-rule-tightened t.f"];
    let model = |test: &str| {
        format!("version: 2\nmodels:\n  - {{name: t, columns: [{{name: f, tests: [{test}]}}]}}\n")
    };
    for test in [
        "{not_null: {severity: warn}}",
        "{not_null: {where: 'id > 1'}}",
    ] {
        assert_eq!(changes(&model(test), &model("not_null")), tightened);
        assert_has(&changes(&model(test), &model("unique"))[0], "breaking");
    }
    let with = |keys: &str| IN_SALES.replace("{name: b}", &format!("{{name: f, {keys}}}"));
    let nulls = |limit: &str| {
        with(&format!(
            "quality: [{{metric: nullValues, {limit}: 5, unit: percent}}]"
        ))
    };
    assert_eq!(
        changes(&nulls("mustBeLessThan"), &with("required: true")),
        tightened
    );
    assert_has(
        &changes(&nulls("mustBeGreaterThan"), &with("required: true"))[0],
        "breaking",
    );
}

#[test]
fn an_end_date_warns_when_it_comes_and_breaks_when_it_nears() {
    for property in ["endOfLife", "endOfSupport"] {
        let until = |date: &str| {
            format!("{IN_SALES}\nslaProperties: [{{property: {property}, value: '{date}'}}]")
        };
        let (soon, late) = (until("2030-01-01"), until("2031-01-01"));
        assert_eq!(changes(IN_SALES, &soon), ["risky contract-deprecated "]);
        assert_eq!(changes(&late, &soon), ["breaking service-level-loosened "]);
        assert_eq!(changes(&soon, IN_SALES), ["breaking end-date-removed "]);
    }
}

#[test]
fn a_column_called_number_does_not_make_mysql_oracle() {
    for old in [
        "create table t (number int, a int not null);",
        "create table t (a int not null); alter table t add column number int;",
    ] {
        assert_eq!(
            changes(old, &format!("{old} alter table t modify a int;")),
            ["breaking required-removed t.a"]
        );
    }
}

#[test]
fn a_second_check_never_loosens_a_bound() {
    let old = "create table t (a numeric check (a > 0 and a < 9));";
    let new = format!("{old} alter table t add check (a >= 0 and a <= 9);");
    assert_eq!(changes(old, &new), [""; 0]);
}
