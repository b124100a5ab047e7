//! Evidence speaks only for its own table, server and tool.

use api::HealthState::{Degraded, Failing, Healthy, Stale, Unknown};
use api::{NewRun, ResultOptions};
use catalog::health::IncidentState::{Open, Resolved};
use catalog::health::{Keeping, Retirement};
use catalog::outbox::NoticeKind;
use serde_json::{Value, json};
use testing::{DAY, HOUR, TestDatabase};

use crate::estate::*;
use crate::health::{FAILS, PASSES, health, incidents, report, run};
use crate::support::*;

testing::on_both_databases!(
    a_fresh_server_does_not_hide_a_stale_one,
    a_fresh_table_does_not_hide_a_stale_one_whichever_tool_reports,
    a_table_that_never_reports_keeps_the_contract_unknown,
    an_empty_or_unreachable_server_is_not_mended_by_another,
    each_source_answers_for_its_own_completeness,
    each_table_has_its_own_limit,
    two_promises_on_one_table_each_have_their_own_reading,
    a_failure_that_expires_keeps_its_incident_until_it_is_retired,
    a_table_that_a_version_adds_or_moves_is_unknown,
    a_dropped_table_takes_its_failures_with_it,
    evidence_follows_a_renamed_server_or_object,
    an_undo_brings_the_evidence_back,
    a_run_on_no_server_speaks_for_the_only_one_and_for_none_of_two,
    a_skipped_check_or_a_broken_run_mends_nothing,
    a_promise_that_is_never_measured_is_unknown,
    a_clock_that_is_ahead_hides_no_failure,
    a_check_on_no_rows_undoes_no_failure,
    an_empty_table_is_healthy_where_the_contract_allows_it,
    a_server_counts_from_its_first_report_until_it_is_retired,
    results_of_no_one_table_can_only_do_harm,
    a_run_must_name_an_object_that_exists,
    an_incident_follows_its_causes_and_tells_of_each_new_one,
);

async fn shop_with(database: TestDatabase, tables: &[&str], more: &str) -> Shop {
    Shop::starting_with(database, estate("1.0.0", tables, more)).await
}

async fn retire(shop: &Shop, retirement: Value) -> catalog::Result<()> {
    let retirement: Retirement = serde_json::from_value(retirement).unwrap();
    let retired = shop
        .catalog
        .health()
        .retire_results(shop.owner(), "orders", &retirement);
    retired.await
}

async fn a_fresh_server_does_not_hide_a_stale_one(database: TestDatabase) {
    let shop = shop_with(database, &["orders"], &format!("{FRESH}{EU_AND_US}")).await;
    assert_eq!(report(&shop, on("eu", aged(&shop, 72))).await, Stale);
    assert_eq!(report(&shop, on("us", aged(&shop, 0))).await, Stale);
    assert_eq!(
        report(&shop, aged(&shop, 0)).await,
        Stale,
        "nor does a run on no server"
    );
    assert_eq!(incidents(&shop).await, [Open]);
    assert_eq!(shop.told("finance").await, [NoticeKind::Incident]);
    assert_says(&shop.last_told("finance").await, "On eu: The data is older");
    let reason = details(&shop).await.reason.unwrap();
    assert_eq!(
        reason.describe(),
        "orders on eu: The data is older than the promised 2 hours."
    );

    let by_another_tool = by("soda", on("EU", aged(&shop, 0)));
    assert_eq!(report(&shop, by_another_tool).await, Healthy);
    assert_eq!(incidents(&shop).await, [Resolved]);
    // The run on no server was about one of the two, and both have reported since.
    for _ in 0..3 {
        for server in ["eu", "us"] {
            assert_eq!(report(&shop, on(server, aged(&shop, 0))).await, Healthy);
        }
        shop.wait(HOUR).await;
    }
}

async fn a_fresh_table_does_not_hide_a_stale_one_whichever_tool_reports(database: TestDatabase) {
    let shop = shop_with(database, &["orders", "refunds"], FRESH).await;
    for tool in ["openlineage", "dbt", "runs"] {
        let tell = async |table: &str, hours: u32| match tool {
            "openlineage" => send(&shop, event(&shop, "db", table, hours, true)).await,
            "runs" => report(&shop, of(table, aged(&shop, hours))).await,
            _ => {
                let at = shop.clock.now() - hours * HOUR;
                let result = json!({"unique_id": "source.shop.raw.it", "status": "pass", "max_loaded_at": at});
                send_dbt(&shop, dbt(&shop, "sources", "shop", table, result)).await
            }
        };
        assert_eq!(tell("orders", 72).await, Stale, "{tool}");
        assert_eq!(tell("refunds", 0).await, Stale, "{tool}");
        assert_eq!(rows(&shop).await, ["orders stale", "refunds healthy"]);
        assert_eq!(incidents(&shop).await[0], Open, "{tool}");
        assert_eq!(tell("orders", 0).await, Healthy, "{tool}");
    }
    assert_eq!(incidents(&shop).await, [Resolved; 3]);
}

async fn a_table_that_never_reports_keeps_the_contract_unknown(database: TestDatabase) {
    let shop = shop_with(database, &["orders", "refunds"], "").await;
    assert_eq!(
        report(&shop, of("orders", run(&shop, PASSES))).await,
        Unknown
    );
    assert_eq!(
        send(&shop, event(&shop, "db", "orders", 0, true)).await,
        Unknown
    );
    let mut on_one = run(&shop, &[("key", Some(true))]);
    on_one.checks[0].path = Some("orders.total".into());
    assert_eq!(report(&shop, on_one).await, Unknown);
    let reason = details(&shop).await.reason.unwrap();
    assert_eq!(reason.describe(), "refunds: It has not been checked.");
    assert_eq!(
        report(&shop, run(&shop, PASSES)).await,
        Healthy,
        "without an object it is about each"
    );
}

async fn an_empty_or_unreachable_server_is_not_mended_by_another(database: TestDatabase) {
    let volume = "slaProperties: [{property: volume, value: 10 rows}]\n";
    let shop = shop_with(database, &["orders"], &format!("{volume}{EU_AND_US}")).await;
    let counted = |server, rows| NewRun {
        rows: Some(rows),
        ..on(server, run(&shop, PASSES))
    };
    report(&shop, counted("eu", 0)).await;
    assert_eq!(report(&shop, counted("us", 500)).await, Failing);
    assert_eq!(report(&shop, counted("eu", 500)).await, Healthy);
    let unreachable = NewRun {
        error: Some("timed out".to_owned()),
        ..on("eu", run(&shop, &[]))
    };
    report(&shop, unreachable).await;
    assert_eq!(report(&shop, counted("us", 500)).await, Unknown);
    assert_eq!(
        report(&shop, by("soda", counted("eu", 500))).await,
        Unknown,
        "nor by another tool"
    );
    assert_eq!(report(&shop, counted("eu", 500)).await, Healthy);
}

async fn each_source_answers_for_its_own_completeness(database: TestDatabase) {
    let promise = "slaProperties: [{property: completeness, value: 95%}]\n";
    let shop = shop_with(database, &["orders"], promise).await;
    let share = |source, percent| NewRun {
        completeness: Some(percent),
        ..by(source, run(&shop, PASSES))
    };
    report(&shop, share("a", 40.0)).await;
    assert_eq!(report(&shop, share("b", 100.0)).await, Failing);
    shop.wait(8 * DAY).await;
    assert_eq!(report(&shop, share("b", 100.0)).await, Unknown);
    assert_eq!(incidents(&shop).await, [Open]);
    retire(&shop, json!({"source": "a"})).await.unwrap();
    assert_eq!(health(&shop).await, Healthy);
    assert_eq!(incidents(&shop).await, [Resolved]);
    assert_refused(
        retire(&shop, json!({"source": "a"})).await,
        "not found",
        "retired already",
    );
}

async fn each_table_has_its_own_limit(database: TestDatabase) {
    let promises = "slaProperties:
  - {property: latency, value: 1, unit: h, element: orders.at}
  - {property: latency, value: 24, unit: h, element: refunds.at}\n";
    let shop = shop_with(database, &["orders", "refunds"], promises).await;
    report(&shop, of("orders", aged(&shop, 0))).await;
    assert_eq!(report(&shop, of("refunds", aged(&shop, 5))).await, Healthy);
    let promises = details(&shop).await.promises;
    let shown = Vec::from_iter(promises.iter().map(|p| (p.promised.as_str(), p.keeping)));
    assert_eq!(shown, [("1 hour", Keeping::Kept), ("1 day", Keeping::Kept)]);
    shop.wait(HOUR).await;
    assert_eq!(rows(&shop).await, ["orders stale", "refunds healthy"]);
    assert_eq!(health(&shop).await, Stale);
}

async fn two_promises_on_one_table_each_have_their_own_reading(database: TestDatabase) {
    let promises = "slaProperties:
  - {property: completeness, value: 100%, element: orders.total}
  - {property: completeness, value: 50%, element: orders.note}\n";
    let shop = shop_with(database, &["orders"], promises).await;
    let read = |total: f64| {
        let reading =
            |promise, share| json!({"promise": promise, "value": {"completeness": share}});
        let table = json!({"names": ["orders"], "readings": [reading("orders.total", total), reading("orders.note", 70.0)]});
        json!({"runs": [{"tool": "countersign", "tables": [table]}], "flows": []})
    };
    assert_eq!(send(&shop, read(100.0)).await, Healthy);
    assert_eq!(send(&shop, read(99.0)).await, Failing);
}

async fn a_failure_that_expires_keeps_its_incident_until_it_is_retired(database: TestDatabase) {
    let shop = Shop::open(database).await;
    report(&shop, by("weekly", run(&shop, FAILS))).await;
    for day in 1..=40 {
        shop.wait(DAY).await;
        let state = report(&shop, by("hourly", run(&shop, PASSES))).await;
        assert_eq!(state, if day < 7 { Failing } else { Unknown }, "day {day}");
    }
    assert_eq!(incidents(&shop).await, [Open]);
    assert_eq!(shop.times_told("finance", NoticeKind::Recovered).await, 0);
    let check = details(&shop).await.checks.remove(0);
    assert_eq!((check.source.as_str(), check.expired), ("weekly", true));
    let retired = shop
        .catalog
        .health()
        .retire_check(shop.owner(), "orders", &check.id);
    retired.await.unwrap();
    assert_eq!(
        (health(&shop).await, incidents(&shop).await),
        (Healthy, vec![Resolved])
    );
    assert_says(&shop.last_told("finance").await, "retired");
}

async fn a_table_that_a_version_adds_or_moves_is_unknown(database: TestDatabase) {
    let at = |host: &str| format!("servers: [{{server: main, type: postgres, host: {host}}}]\n");
    let shop = Shop::empty(database).await;
    let versions = [
        (estate("1.0.0", &["orders"], &at("one")), Unknown),
        (
            estate("1.1.0", &["orders"], &at("ONE"))
                .replace("id: orders", "id: orders\nname: Orders"),
            Healthy,
        ),
        (estate("1.2.0", &["orders", "refunds"], &at("one")), Unknown),
        (estate("2.0.0", &["orders", "refunds"], &at("two")), Unknown),
        (
            estate("3.0.0", &["sales"], &at("three").replace("main", "other")),
            Unknown,
        ),
        (
            estate(
                "4.0.0",
                &["sales\n    physicalName: sales_v2"],
                &at("three").replace("main", "other"),
            ),
            Unknown,
        ),
    ];
    for (text, expected) in versions {
        let late = by("late", run(&shop, PASSES));
        shop.wait(MINUTE).await;
        assert_eq!(shop.publish(&text).await.proposal, None);
        assert_eq!(health(&shop).await, expected, "{text}");
        if expected == Unknown && !text.contains("1.0.0") {
            assert_eq!(
                report(&shop, late).await,
                Unknown,
                "a run from before the move"
            );
        }
        assert_eq!(report(&shop, run(&shop, PASSES)).await, Healthy, "{text}");
    }
}

async fn a_dropped_table_takes_its_failures_with_it(database: TestDatabase) {
    let shop = shop_with(database, &["orders", "refunds"], "").await;
    report(&shop, of("orders", run(&shop, PASSES))).await;
    assert_eq!(
        report(&shop, of("refunds", run(&shop, FAILS))).await,
        Failing
    );
    assert_eq!(
        shop.told("finance").await,
        [],
        "finance reads only `orders`"
    );
    shop.publish(estate("2.0.0", &["orders", "returns"], ""))
        .await;
    assert_eq!(
        (health(&shop).await, incidents(&shop).await),
        (Unknown, vec![Open]),
        "it may be renamed"
    );
    shop.publish(estate("3.0.0", &["orders"], "")).await;
    assert_eq!(
        (health(&shop).await, incidents(&shop).await),
        (Healthy, vec![Resolved])
    );
}

async fn evidence_follows_a_renamed_server_or_object(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let text = |version, table, server| {
        estate(
            version,
            &[table],
            &format!("{FRESH}{}", EU_AND_US.replace("server: eu", server)),
        )
    };
    shop.publish(text("1.0.0", "orders", "server: eu")).await;
    report(&shop, on("us", aged(&shop, 0))).await;
    report(&shop, on("eu", aged(&shop, 72))).await;
    report(
        &shop,
        of("orders", on("us", by("weekly", run(&shop, FAILS)))),
    )
    .await;
    shop.publish(text("1.1.0", "orders", "server: europe"))
        .await;
    assert_eq!(
        rows(&shop).await,
        ["orders europe stale", "orders us failing"]
    );
    shop.publish(text(
        "2.0.0",
        "sales\n    physicalName: orders",
        "server: europe",
    ))
    .await;
    assert_eq!(
        rows(&shop).await,
        ["sales europe stale", "sales us failing"]
    );
    assert_eq!(incidents(&shop).await, [Open]);
    report(&shop, on("europe", aged(&shop, 0))).await;
    let mended = of("sales", on("us", by("weekly", run(&shop, PASSES))));
    assert_eq!(report(&shop, mended).await, Healthy);
    assert_eq!(incidents(&shop).await, [Resolved]);
}

async fn an_undo_brings_the_evidence_back(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let text = estate("1.0.0", &["orders"], EU_AND_US);
    shop.publish(&text).await;
    let mut failing = on("eu", by("weekly", run(&shop, FAILS)));
    failing.checks[1].path = Some("orders.total".into());
    report(&shop, failing).await;
    report(&shop, on("us", run(&shop, PASSES))).await;
    for (major, (from, to, meanwhile)) in (2..).zip([
        ("{name: total, logicalType: number}, ", "", Healthy),
        (
            "shop, environment: prod}\n  - {server: us",
            "shop, environment: staging}\n  - {server: us",
            Healthy,
        ),
        ("host: eu.", "host: new.", Unknown),
        ("name: orders", "name: sales", Unknown),
    ]) {
        shop.wait(HOUR).await;
        shop.publish(
            text.replace(from, to)
                .replace("1.0.0", &format!("{major}.0.0")),
        )
        .await;
        assert_eq!(health(&shop).await, meanwhile, "{from}");
        shop.undo().await.unwrap();
        assert_eq!(
            rows(&shop).await,
            ["orders eu failing", "orders us healthy"],
            "{from}"
        );
        assert_eq!(incidents(&shop).await[0], Open, "{from}");
    }
}

async fn a_run_on_no_server_speaks_for_the_only_one_and_for_none_of_two(database: TestDatabase) {
    let only_eu = EU_AND_US.replace(
        "us.example.com, database: shop, environment: prod",
        "x, environment: dev",
    );
    let shop = shop_with(database, &["orders"], &only_eu).await;
    assert_eq!(report(&shop, run(&shop, FAILS)).await, Failing);
    shop.publish(estate("1.1.0", &["orders"], EU_AND_US)).await;
    assert_eq!(report(&shop, run(&shop, PASSES)).await, Failing);
    assert_eq!(report(&shop, on("eu", run(&shop, PASSES))).await, Healthy);

    assert_eq!(report(&shop, run(&shop, FAILS)).await, Failing);
    assert_eq!(
        report(&shop, on("eu", run(&shop, PASSES))).await,
        Failing,
        "it may be us"
    );
    assert_eq!(report(&shop, on("us", run(&shop, PASSES))).await, Healthy);
    assert_eq!(incidents(&shop).await, [Resolved, Resolved]);
    for server in ["eu", "us"] {
        retire(&shop, json!({"server": server})).await.unwrap();
    }
    assert_eq!(report(&shop, run(&shop, PASSES)).await, Unknown);
}

async fn a_skipped_check_or_a_broken_run_mends_nothing(database: TestDatabase) {
    let shop = Shop::open(database).await;
    report(&shop, run(&shop, FAILS)).await;
    let mut skipped = run(&shop, &[("key", Some(true)), ("rows", None)]);
    skipped.checks[1].severity = Some("warning".into());
    assert_eq!(report(&shop, skipped).await, Failing);
    let broken = NewRun {
        error: Some("cut off".into()),
        ..run(&shop, PASSES)
    };
    assert_eq!(report(&shop, broken).await, Unknown);
    assert_eq!(incidents(&shop).await, [Open]);
    assert_eq!(report(&shop, run(&shop, PASSES)).await, Healthy);
    assert_eq!(incidents(&shop).await, [Resolved]);
}

async fn a_promise_that_is_never_measured_is_unknown(database: TestDatabase) {
    let promises = "slaProperties: [{property: volume, value: 10 rows}, {property: completeness, value: 90%}]\n";
    let shop = shop_with(database, &["orders"], promises).await;
    for (rows, completeness, expected) in [
        (None, None, Unknown),
        (Some(50), None, Unknown),
        (None, Some(100.0), Healthy),
    ] {
        let measured = NewRun {
            rows,
            completeness,
            ..run(&shop, PASSES)
        };
        assert_eq!(report(&shop, measured).await, expected);
    }
    shop.wait(7 * DAY).await;
    assert_eq!(report(&shop, run(&shop, PASSES)).await, Unknown);
}

async fn a_clock_that_is_ahead_hides_no_failure(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let ahead = |checks| NewRun {
        checked_at: shop.after(4 * MINUTE),
        ..run(&shop, checks)
    };
    assert_eq!(report(&shop, ahead(PASSES)).await, Healthy);
    assert_eq!(report(&shop, run(&shop, FAILS)).await, Failing);
    assert_eq!(report(&shop, ahead(PASSES)).await, Healthy);

    // The failure comes in the same second, from a tool that stamps whole seconds.
    let failure = run(&shop, FAILS);
    shop.wait(700 * INSTANT).await;
    let pass = ahead(PASSES);
    shop.catalog
        .health()
        .report_run(shop.owner(), "orders", &pass)
        .await
        .unwrap();
    assert_eq!(report(&shop, failure).await, Failing);
    assert_eq!(
        report(&shop, pass).await,
        Failing,
        "sent again, it is no newer"
    );
}

async fn a_check_on_no_rows_undoes_no_failure(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let counted = |rows, checks| NewRun {
        rows: Some(rows),
        ..run(&shop, checks)
    };
    report(&shop, counted(9, FAILS)).await;
    assert_eq!(report(&shop, counted(0, PASSES)).await, Degraded);
    assert_eq!(report(&shop, run(&shop, PASSES)).await, Degraded);
    assert_eq!(incidents(&shop).await, [Open]);
    assert_eq!(report(&shop, counted(9, PASSES)).await, Healthy);
    assert_eq!(incidents(&shop).await, [Resolved]);
}

async fn an_empty_table_is_healthy_where_the_contract_allows_it(database: TestDatabase) {
    let tables = [
        "orders\n    customProperties: [{property: allowEmpty, value: true}]",
        "rejects\n    quality: [{metric: rowCount, mustBeGreaterOrEqualTo: 0}]",
        "refunds",
    ];
    let shop = shop_with(database, &tables, FRESH).await;
    report(
        &shop,
        NewRun {
            rows: Some(0),
            ..run(&shop, PASSES)
        },
    )
    .await;
    assert_eq!(
        rows(&shop).await,
        ["orders healthy", "rejects healthy", "refunds stale"]
    );
}

async fn a_server_counts_from_its_first_report_until_it_is_retired(database: TestDatabase) {
    let shop = shop_with(database, &["orders", "refunds"], EU_AND_US).await;
    assert_eq!(report(&shop, on("eu", run(&shop, PASSES))).await, Healthy);
    assert_eq!(
        rows(&shop).await[..2],
        ["orders eu healthy", "orders us not_checked"]
    );
    assert_eq!(
        report(&shop, on("us", of("orders", run(&shop, PASSES)))).await,
        Unknown
    );
    retire(&shop, json!({"server": "us", "object": "refunds"}))
        .await
        .unwrap();
    assert_eq!(health(&shop).await, Healthy);

    shop.wait(60 * DAY).await;
    assert_eq!(
        report(&shop, on("eu", run(&shop, PASSES))).await,
        Unknown,
        "us has gone quiet"
    );
    let failing = || on("us", of("orders", run(&shop, FAILS)));
    let late = by("late", failing());
    assert_eq!(report(&shop, failing()).await, Failing);
    let retirement = Retirement {
        server: Some("us".into()),
        ..Retirement::default()
    };
    let refused = shop
        .catalog
        .health()
        .retire_results(shop.team("finance"), "orders", &retirement);
    assert_refused(refused.await, "forbidden", "payments");
    assert_refused(retire(&shop, json!({})).await, "invalid server", "either");
    retire(&shop, json!({"server": "us"})).await.unwrap();
    assert_eq!(
        (health(&shop).await, incidents(&shop).await),
        (Healthy, vec![Resolved])
    );
    assert_eq!(report(&shop, late).await, Healthy);
    assert_eq!(report(&shop, failing()).await, Failing);
}

async fn results_of_no_one_table_can_only_do_harm(database: TestDatabase) {
    let shop = shop_with(database, &["orders", "refunds"], "").await;
    let nightly = async |success, object: Option<&str>| {
        let options = ResultOptions {
            contract: Some("orders".into()),
            object: object.map(str::to_owned),
            server: None,
        };
        let event = event(&shop, "db", "nightly", 0, success);
        receipt(&shop, (event, Value::Null), &options)
            .await
            .recorded
            .remove(0)
    };
    let recorded = nightly(true, None).await;
    assert_eq!(recorded.health, Unknown);
    assert_says(&recorded.note.unwrap(), "Say which object");
    assert_eq!(nightly(true, Some("orders")).await.health, Unknown);
    assert_eq!(nightly(true, Some("refunds")).await.health, Healthy);
    assert_eq!(nightly(false, None).await.health, Failing);
    assert_eq!(nightly(true, None).await.health, Healthy);
    nightly(false, None).await;
    let still = nightly(true, Some("orders")).await;
    assert_eq!(still.reason.as_deref(), Some("Failed: not_null."));
    assert_eq!(nightly(true, Some("refunds")).await.health, Healthy);
}

async fn a_run_must_name_an_object_that_exists(database: TestDatabase) {
    let shop = shop_with(database, &["orders", "refunds"], "").await;
    let send = async |new| {
        shop.catalog
            .health()
            .report_run(shop.owner(), "orders", &new)
            .await
    };
    assert_refused(
        send(of("sales", run(&shop, PASSES))).await,
        "invalid object",
        "`orders` and `refunds`",
    );
    let mut mixed = of("orders", run(&shop, FAILS));
    mixed.checks[1].path = Some("refunds.total".into());
    assert_refused(send(mixed.clone()).await, "invalid path", "`refunds.total`");
    mixed.checks[1].path = Some("total".into());
    assert_eq!(send(mixed).await.unwrap().object.as_deref(), Some("orders"));
    assert_eq!(
        details(&shop).await.checks[0].path.as_deref(),
        Some("orders.total")
    );
}

async fn an_incident_follows_its_causes_and_tells_of_each_new_one(database: TestDatabase) {
    let shop = shop_with(database, &["orders"], FRESH).await;
    let checked = |hours, passed| {
        let mut new = aged(&shop, hours);
        (new.checks[1].path, new.checks[1].passed) = (Some("orders.total".into()), Some(passed));
        new
    };
    let incident = async || shop.catalog.incidents().get(&admin(), 1).await.unwrap();
    assert_eq!(report(&shop, checked(5, true)).await, Stale);
    assert_eq!(report(&shop, checked(0, false)).await, Failing);
    assert_eq!(incident().await.summary, "Failed: rows.");
    assert_eq!(incident().await.cause.as_str(), "failing");
    assert_says(&shop.last_told("finance").await, "Failed: rows.");
    for (team, times) in [("payments", 2), ("finance", 2), ("fraud", 1)] {
        assert_eq!(
            shop.times_told(team, NoticeKind::Incident).await,
            times,
            "{team}"
        );
    }
    // A cause that comes back is no news.
    report(&shop, checked(5, true)).await;
    assert_eq!(
        incident().await.summary,
        "The data is older than the promised 2 hours."
    );
    assert_eq!(shop.times_told("finance", NoticeKind::Incident).await, 2);
    let causes = shop
        .catalog
        .incidents()
        .causes(&admin(), 1, &everything())
        .await;
    let causes = causes.unwrap().items;
    let endings = Vec::from_iter(
        causes
            .iter()
            .map(|c| (c.state, c.ending.map(|e| e.as_str()))),
    );
    assert_eq!(endings, [(Stale, None), (Failing, Some("passed"))]);
    assert_eq!(report(&shop, checked(0, true)).await, Healthy);
    assert_eq!(incidents(&shop).await, [Resolved]);
}
