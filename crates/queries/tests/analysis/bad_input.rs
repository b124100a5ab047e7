//! What is too long, too deep or no SQL at all.

use crate::shop::{read_by, run, shop, sql, survey};

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn what_is_past_a_limit_is_unread_and_counts_in_full() {
    let of = |value: String| format!("select {value} from orders");
    let doubling =
        String::from_iter((0..40).map(|at| format!(", t{} as (select *, * from t{at})", at + 1)));
    for (text, cause) in [
        (of("id, ".repeat(300_000) + "id"), "over 1 MiB"),
        (of(nested("(", "id", ")", 100_000)), "too deeply"),
        (
            of(nested("case when a then ", "id", " end", 5_000)),
            "too deeply",
        ),
        (of("not ".repeat(5_000) + "id"), "too deeply"),
        (of("id".to_owned() + &"+1".repeat(100_000)), "too deeply"),
        (of("id".to_owned() + &"::int".repeat(3_000)), "too deeply"),
        (of(nested("position(", "id", ", 1)", 40)), "too deeply"),
        (of(nested("ceil(", "id", ", 1, 2)", 40)), "too deeply"),
        (
            nested("select * from (", "select * from orders", ") t", 500),
            "too deeply",
        ),
        (
            format!("with t0 as (select * from orders){doubling} select id from t40"),
            "too many columns",
        ),
    ] {
        let report = survey(&shop(), &[sql(&text)]);
        let start = &text[..40];
        assert_eq!(
            read_by(&report.discoveries[0], "a"),
            "orders (unparsed)",
            "{start}"
        );
        assert!(
            report.remarks.unread[0].cause.contains(cause),
            "{start}: {:?}",
            report.remarks
        );
    }
}

#[test]
fn what_is_long_but_plain_is_read() {
    for text in [
        format!(
            "select 1 from orders where id = 0{}",
            " or id = 1".repeat(2_000)
        ),
        format!("select id from orders{}", " union select 1".repeat(5_000)),
        format!(
            "select 1 from orders where id in (0{})",
            ", 1".repeat(20_000)
        ),
        nested("select id from (", "select id from orders", ") t", 100),
    ] {
        assert_eq!(read_by(&run(&[&text]), "a"), "id", "{}", &text[..40]);
    }
}

#[test]
fn a_long_chain_of_views_is_followed() {
    let views = (0..1_000).map(|at| format!("create view v{} as select a from v{at};", at + 1));
    let views = String::from_iter(views.rev());
    let found = run(&[
        "select a from v1000",
        &views,
        "create view v0 as select total as a from orders",
    ]);
    assert_eq!(read_by(&found, "a"), "total");
}

/// Cuts and splices scripts at every place, and with marks that open something.
#[test]
fn no_text_stops_a_survey() {
    let script = "create or replace view é.v (a) as with c as (select * except (id) from orders o, unnest(o.items)) \
        select $1, `é`, [a], e'\\'' from c; copy x (a) from stdin;\n\\.\n\\set a\ndo $é$ begin execute 'select 1 from t'; end $é$; \
        use a.b; alter table a rename to b; merge x using y on true when matched then update set a = 1";
    let mut texts = Vec::new();
    for (at, _) in script.char_indices() {
        let mark = ["", "'", "\"\"\"", "$$", "/*", "(", ")", ".", "[", ";", "\\"][at % 11];
        texts.push(format!("{}{mark}", &script[..at]));
        texts.push(format!("{mark}{}", &script[at..]));
    }
    for dialect in ["unknown", "postgres", "bigquery", "sqlserver"] {
        let all = texts.iter().map(|text| queries::Sql {
            text,
            dialect: Some(dialect),
            ..queries::Sql::default()
        });
        let found = &survey(&shop(), &Vec::from_iter(all)).discoveries[0];
        assert!(found.unread > 0 && found.unread < found.statements);
    }
}
