//! Sources, readers, places and counts.

use api::{Doubt, Flow, ReaderKind, SourceKind};
use contract::address::Place;
use jiff::Timestamp;
use queries::{Catalog, Columns, Link, Ran, Reader, Sql, Survey};

use crate::shop::{check, fields, lineage, outline, read_by, run, shop, sql, survey, table};

fn in_schema(schema: &str) -> api::Outline {
    let server = format!(
        "{{server: prod, type: postgres, host: db, port: 5432, database: shop, schema: {schema}}}"
    );
    outline(
        schema,
        &format!("servers: [{server}]\nschema: [{{name: orders, properties: [{{name: id}}]}}]"),
    )
}

#[test]
fn a_table_is_matched_by_its_address_and_never_guessed() {
    let catalog = Catalog::new([in_schema("eu"), in_schema("us")], []);
    let ask = |text: &str, url: &str, search_path: &[String]| {
        let place = Place::from_url(url);
        let sql = Sql {
            text,
            place: Some(&place),
            search_path,
            ..Sql::default()
        };
        let report = survey(&catalog, &[sql]);
        let reads = report.discoveries[0]
            .readers
            .iter()
            .flat_map(|reader| &reader.reads);
        let remarks = (
            report.remarks.ambiguous.len(),
            report.remarks.elsewhere.len(),
        );
        (
            Vec::from_iter(reads.map(|read| read.contract.as_str())).join(" "),
            remarks,
        )
    };
    let (db, path) = ("postgres://db/shop", ["me", "us", "eu"].map(str::to_owned));
    assert_eq!(
        ask("select id from EU.Orders", db, &[]),
        ("eu".into(), (0, 0))
    );
    assert_eq!(
        ask("select id from orders", db, &path),
        ("us".into(), (0, 0))
    );
    assert_eq!(
        ask("set search_path to eu; select id from orders", db, &path),
        ("eu".into(), (0, 0))
    );
    assert_eq!(
        ask("select id from orders", db, &[]),
        (String::new(), (1, 0))
    );
    assert_eq!(
        ask("select id from eu.orders", "postgres://other/shop", &[]),
        (String::new(), (0, 1))
    );
}

#[test]
#[rustfmt::skip]
fn the_search_path_is_followed_and_an_unknown_one_counts_for_each_schema() {
    let catalog = Catalog::new([in_schema("eu"), in_schema("us")], []);
    let contracts = |start: &str| {
        let text = &format!("{start}; select id from orders");
        let sql = Sql { text, dialect: Some("postgres"), search_path: &["us".to_owned()], ..Sql::default() };
        let report = survey(&catalog, &[sql]);
        assert!(report.remarks.ambiguous.is_empty(), "{start}");
        let reads = report.discoveries[0].readers.iter().flat_map(|reader| &reader.reads);
        Vec::from_iter(reads.map(|read| read.contract.as_str())).join(" ")
    };
    check(&[
        ("set schema 'eu'", "eu"),
        ("select pg_catalog.set_config('search_path', 'me, eu', false)", "eu"),
        ("select set_config('app.user', 'eu', false)", "us"),
        ("set search_path = eu; reset search_path", "us"),
        ("set search_path = eu; set search_path to default", "us"),
        ("begin; set local search_path = eu", "eu"),
        ("begin; set local search_path = eu; commit", "us"),
        ("begin; set search_path = eu; commit", "eu"),
        ("begin; set search_path = eu; rollback", "us"),
        ("set search_path = :schema, us", "eu us"),
        ("select set_config('search_path', $1, true)", "eu us"),
        ("create function f() returns int set search_path = eu as 'select id from orders' language sql", "eu us"),
    ], contracts);
}

#[test]
fn an_outline_holds_no_credentials() {
    let server = "{server: a, type: s3, location: 's3://key:secret@lake/orders?token=secret', format: parquet, description: secret}";
    let sent = serde_json::to_string(&outline("a", &format!("servers: [{server}]"))).unwrap();
    assert!(
        sent.contains("s3://lake/orders") && !sent.contains("secret"),
        "{sent}"
    );
}

#[test]
fn runs_are_counted_for_each_field_and_day() {
    let catalog = shop();
    let mut survey = Survey::new(&catalog);
    let log = survey.source(SourceKind::QueryLog, "log");
    let reader = survey.reader(log, Reader::named(ReaderKind::User, "bi"));
    let at = |day: i64| Timestamp::from_second(day * 86_400).unwrap();
    for (text, day) in [
        ("select id from orders where total in (1, 2)", 2),
        ("select id from orders where total in (3) -- again", 1),
        ("select id from orders", 2),
        ("select from )", 3),
    ] {
        survey.sql(
            reader,
            &Sql {
                ran: Ran::At(at(day)),
                file: "pg.log",
                line: 7,
                ..sql(text)
            },
        );
    }
    let report = survey.finish();
    let found = &report.discoveries[0];
    assert_eq!(
        (found.statements, found.unread, found.since),
        (4, 1, Some(at(1)))
    );
    assert_eq!(report.remarks.unread[0].place, "pg.log, line 7, column 13");
    let read = &found.readers[0].reads[0];
    assert_eq!(read.calls, Some(3));
    assert_eq!(
        Vec::from_iter(read.days.iter().map(|day| day.calls)),
        [1, 2]
    );
    let fields = Vec::from_iter(
        read.fields
            .iter()
            .map(|field| (field.calls, field.last_read_at)),
    );
    assert_eq!(fields, [(Some(3), Some(at(2))), (Some(2), Some(at(2)))]);
}

#[test]
#[rustfmt::skip]
fn queries_that_only_look_alike_are_told_apart() {
    let both = |pair: &str| {
        let found = run(&[&pair.replace("@", "orders"), &pair.replace("@", "refunds")]);
        format!("{}, {}", read_by(&found, "a"), read_by(&found, "b"))
    };
    check(&[
        ("snowflake: select id from identifier('@')", "id, refunds.id"),
        ("duckdb: select id from read_csv(['@.csv'])", "id, refunds.id"),
        ("duckdb: select id from 'x/@.json'", "id, refunds.id"),
        ("postgres: do $$ begin select id from @; end $$", "id, refunds.id"),
        ("postgres: select * from crosstab('select id from @') t", "orders (dynamic), refunds (dynamic)"),
        ("select id # it's\n from @ # isn't it", "id, refunds.id"),
    ], both);
    let found = run(&[
        "create view x as select id, total from orders order by 1",
        "create view x as select id, total from orders order by 2",
    ]);
    assert_eq!(found.tables[0].rows.len(), 2);
}

#[test]
fn one_stray_write_does_not_hide_a_reader() {
    let catalog = shop();
    let mut survey = Survey::new(&catalog);
    let source = survey.source(SourceKind::Statistics, "db");
    for (name, calls) in [("app", 1000), ("analyst", 1), ("anyone", 1000)] {
        let reader = survey.reader(source, Reader::named(ReaderKind::User, name));
        let ran = Ran::Counted { calls, last: None };
        survey.sql(
            reader,
            &Sql {
                ran,
                ..sql("update orders set day = 1 where id = 2")
            },
        );
        survey.sql(
            reader,
            &Sql {
                ran,
                ..sql("select total from orders")
            },
        );
        if name == "anyone" {
            survey.stands_for_many(reader);
        }
    }
    let report = survey.finish();
    let readers = report.discoveries[0].readers.iter();
    let readers =
        Vec::from_iter(readers.map(|reader| format!("{} {}", reader.name, fields(reader))));
    assert_eq!(readers, ["analyst id total", "anyone id total"]);
    assert_eq!(
        report.remarks.writers,
        [("app".to_owned(), "shop".to_owned())]
    );
}

#[test]
fn what_is_stated_without_sql_is_followed_across_sources() {
    let catalog = shop();
    let mut survey = Survey::new(&catalog);
    let (bi, hub) = (
        survey.source(SourceKind::Superset, "bi"),
        survey.source(SourceKind::DataHub, "hub"),
    );
    let (orders, mart) = (table("orders"), table("db.marts.sales"));
    let board = survey.reader(bi, Reader::named(ReaderKind::Dashboard, "board"));
    survey.saved_query(bi, "card_1", &sql("select * from sales where region = 1"));
    survey.reads(
        board,
        &table("card_1"),
        Columns::Named(&["Mail".to_owned()]),
        Ran::Unknown,
    );
    let vague = survey.reader(bi, Reader::named(ReaderKind::Dashboard, "vague"));
    survey.reads(
        vague,
        &table("marts.sales"),
        Columns::Unknown(Doubt::Unstated),
        Ran::Unknown,
    );
    for (from, to, flow) in [
        ("customer.email", Some("mail"), Flow::Copied),
        ("customer.city", Some("region"), Flow::Computed),
        ("total", Some("sum"), Flow::Computed),
        ("day", None, Flow::Filters),
    ] {
        survey.link(
            hub,
            &Link {
                from: &orders,
                from_column: Some(from),
                to: &mart,
                to_column: to,
                flow,
                by: None,
            },
        );
    }
    let found = survey.finish().discoveries;
    assert_eq!(
        read_by(&found[0], "board"),
        "customer.city customer.email day"
    );
    assert_eq!(
        read_by(&found[0], "vague"),
        "customer.city customer.email day total (unstated)"
    );
    assert!(found[0].tables.is_empty());
    assert!(lineage(&found[1].tables[0]).contains("mail: customer.email"));
}

#[test]
fn declared_columns_settle_a_name_without_a_table() {
    let catalog = shop();
    let mut survey = Survey::new(&catalog);
    let source = survey.source(SourceKind::Files, "sql");
    let reader = survey.reader(source, Reader::named(ReaderKind::File, "a"));
    survey.sql(
        reader,
        &sql("select id from orders where exists (select total from users)"),
    );
    survey.declare_columns(&table("users"), &["total".to_owned()]);
    assert_eq!(read_by(&survey.finish().discoveries[0], "a"), "id");
}

#[test]
fn what_a_template_hides_counts() {
    let words = ["t*l".to_owned(), "DAY".to_owned(), "other".to_owned()];
    let query = sql("select id from orders");
    let all = [
        Sql {
            words: &words,
            ..query
        },
        Sql {
            doubt: Some(Doubt::Dynamic),
            ..query
        },
        Sql {
            is_cut_off: true,
            ..query
        },
    ];
    let found = &survey(&shop(), &all).discoveries[0];
    let read = Vec::from_iter(found.readers.iter().map(fields));
    assert_eq!(
        read,
        ["day id total", "orders (dynamic)", "orders (unparsed)"]
    );
}
