//! Promises held against what runs measure, over time.

use api::{HealthState, NewRun, Percent};
use catalog::health::{HealthReport, HealthSettings, Keeping};
use testing::{DAY, HOUR, TestDatabase};

use crate::health::{FAILS, PASSES, health, incidents, report, run};
use crate::support::*;

testing::on_both_databases!(
    volume_and_completeness_degrade_near_their_limit_and_fail_below_it,
    a_total_does_not_prove_a_volume_per_day,
    an_empty_table_is_not_fresh,
    data_that_cannot_be_reached_is_not_green_and_costs_availability,
    impossible_numbers_are_refused,
    the_owner_sets_how_long_a_result_counts,
    a_retired_check_stays_retired_until_it_reports_again,
    attainment_is_a_share_of_time_and_each_day_shows_its_worst,
    old_runs_go_and_their_totals_stay,
    a_contract_shows_what_is_unwell_at_any_depth_upstream,
);

fn promising(levels: &str) -> String {
    format!("{}slaProperties: [{levels}]\n", first())
}

async fn details(shop: &Shop, days: u32) -> HealthReport {
    shop.catalog
        .health()
        .report(&admin(), "orders", days)
        .await
        .unwrap()
}

async fn volume_and_completeness_degrade_near_their_limit_and_fail_below_it(
    database: TestDatabase,
) {
    let levels = "{property: volume, value: 1000 rows}, {property: completeness, value: 98%}";
    let shop = Shop::starting_with(database, promising(levels)).await;
    for (rows, completeness, expected) in [
        (1100, 98.5, HealthState::Healthy),
        (1099, 100.0, HealthState::Degraded),
        (1000, 100.0, HealthState::Degraded),
        (5000, 98.0, HealthState::Degraded),
        (5000, 97.99, HealthState::Failing),
        (5000, 100.0, HealthState::Healthy),
        (999, 100.0, HealthState::Failing),
    ] {
        let measured = NewRun {
            rows: Some(rows),
            completeness: Some(completeness),
            ..run(&shop, PASSES)
        };
        assert_eq!(
            report(&shop, measured).await,
            expected,
            "{rows} rows, {completeness}%"
        );
    }
    assert_says(
        &shop.last_told("fraud").await,
        "The volume is 999 rows, and the promise is at least 1,000 rows.",
    );
    assert_eq!(
        report(&shop, run(&shop, PASSES)).await,
        HealthState::Failing,
        "a run that counts nothing hides nothing"
    );
}

async fn a_total_does_not_prove_a_volume_per_day(database: TestDatabase) {
    let shop = Shop::starting_with(
        database,
        promising("{property: volume, value: 100 rows per day}"),
    )
    .await;
    for (rows, rows_in_period, expected) in [
        (99, None, Keeping::Broken),
        (9000, None, Keeping::NotMeasured),
        (9000, Some(40), Keeping::Broken),
        (9000, Some(400), Keeping::Kept),
    ] {
        report(
            &shop,
            NewRun {
                rows: Some(rows),
                rows_in_period,
                ..run(&shop, PASSES)
            },
        )
        .await;
        assert_eq!(details(&shop, 1).await.promises[0].keeping, expected);
    }
}

async fn an_empty_table_is_not_fresh(database: TestDatabase) {
    let shop = Shop::starting_with(
        database,
        promising("{property: latency, value: 2, unit: h}"),
    )
    .await;
    let with = |rows| NewRun {
        rows,
        data_updated_at: Some(shop.clock.now()),
        ..run(&shop, PASSES)
    };
    assert_eq!(report(&shop, with(Some(5))).await, HealthState::Healthy);
    assert_eq!(report(&shop, with(Some(0))).await, HealthState::Stale);
    assert_says(&shop.last_told("finance").await, "has no rows");
    assert_eq!(report(&shop, with(None)).await, HealthState::Healthy);
}

async fn data_that_cannot_be_reached_is_not_green_and_costs_availability(database: TestDatabase) {
    let shop =
        Shop::starting_with(database, promising("{property: availability, value: 99%}")).await;
    report(&shop, run(&shop, PASSES)).await;
    shop.wait(HOUR * 58 / 60).await;
    let unreachable = NewRun {
        error: Some("connection refused\n\tat db:5432".to_owned()),
        ..run(&shop, &[])
    };
    assert_eq!(report(&shop, unreachable).await, HealthState::Unknown);
    assert_eq!(
        details(&shop, 1).await.error.as_deref(),
        Some("connection refused at db:5432")
    );
    assert_eq!(
        report(&shop, run(&shop, PASSES)).await,
        HealthState::Healthy
    );
    let availability = details(&shop, 1).await.promises.remove(0);
    // One minute of 61.
    assert_eq!(
        (availability.measured.as_deref(), availability.keeping),
        (Some("98.36%"), Keeping::Broken)
    );
}

async fn impossible_numbers_are_refused(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let mut negative = run(&shop, FAILS);
    negative.checks[1].failed_rows = Some(-1);
    for (new, kind) in [
        (
            NewRun {
                rows: Some(-1),
                ..run(&shop, PASSES)
            },
            "invalid rows",
        ),
        (
            NewRun {
                completeness: Some(100.5),
                ..run(&shop, PASSES)
            },
            "invalid completeness",
        ),
        (negative, "invalid failed_rows"),
    ] {
        assert_refused(
            shop.catalog
                .health()
                .report_run(shop.owner(), "orders", &new)
                .await,
            kind,
            " is ",
        );
    }
}

async fn the_owner_sets_how_long_a_result_counts(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let set = async |team: &str, lifetime: &str| {
        let settings = HealthSettings {
            result_lifetime: lifetime.to_owned(),
            public_badge: false,
        };
        shop.catalog
            .health()
            .set_settings(shop.team(team), "orders", &settings)
            .await
    };
    report(&shop, run(&shop, PASSES)).await;
    assert_refused(set("finance", "1h").await, "forbidden", "payments");
    assert_refused(
        set("payments", "soon").await,
        "invalid result_lifetime",
        "`soon`",
    );
    assert_eq!(
        set("payments", "1h").await.unwrap().result_lifetime,
        "1 hour"
    );
    shop.wait(HOUR * 58 / 60).await;
    assert_eq!(health(&shop).await, HealthState::Healthy);
    shop.wait(HOUR / 60).await;
    assert_eq!(health(&shop).await, HealthState::Unknown);
}

async fn a_retired_check_stays_retired_until_it_reports_again(database: TestDatabase) {
    let shop = Shop::open(database).await;
    report(&shop, run(&shop, FAILS)).await;
    let late = run(&shop, FAILS);
    shop.wait(HOUR).await;
    let failed = details(&shop, 1).await.checks.remove(0).id;
    let retire = async |team: &str| {
        shop.catalog
            .health()
            .retire_check(shop.team(team), "orders", &failed)
            .await
    };
    assert_refused(retire("finance").await, "forbidden", "payments");
    retire("payments").await.unwrap();
    assert_refused(retire("payments").await, "not found", "retired already");
    assert_eq!(report(&shop, late).await, HealthState::Healthy);
    assert_eq!(report(&shop, run(&shop, FAILS)).await, HealthState::Failing);
    assert_eq!(incidents(&shop).await.len(), 2);
}

async fn attainment_is_a_share_of_time_and_each_day_shows_its_worst(database: TestDatabase) {
    let shop = Shop::open(database).await;
    for (checks, hours) in [(PASSES, 24), (FAILS, 6), (PASSES, 30)] {
        report(&shop, run(&shop, checks)).await;
        shop.wait(hours * HOUR - HOUR / 60).await;
    }
    let report = details(&shop, 4).await;
    assert_eq!(report.attainment, Some(Percent(90.0)));
    let days: Vec<&str> = report.days.iter().map(|day| day.state.as_str()).collect();
    assert_eq!(days, ["unknown", "healthy", "failing", "healthy"]);
    assert_eq!(details(&shop, 1).await.attainment, Some(Percent(100.0)));
}

async fn old_runs_go_and_their_totals_stay(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let twice = NewRun {
        rows: Some(7),
        ..run(&shop, FAILS)
    };
    for new in [
        twice.clone(),
        twice.clone(),
        NewRun {
            rows: Some(9),
            ..run(&shop, PASSES)
        },
    ] {
        report(&shop, new).await;
    }
    shop.wait(32 * DAY).await;
    assert_eq!(
        shop.catalog
            .health()
            .runs(&admin(), "orders", &everything())
            .await
            .unwrap()
            .items
            .len(),
        0
    );
    assert_eq!(shop.events("run.reported").await.len(), 0);
    assert!(!shop.events("health.changed").await.is_empty());
    report(&shop, twice).await;
    let hours = details(&shop, 40).await.hours;
    let totals: Vec<_> = hours
        .iter()
        .map(|h| (h.runs, h.passed, h.failed, h.fewest_rows))
        .collect();
    assert_eq!(totals, [(2, 3, 1, Some(7))]);
}

async fn a_contract_shows_what_is_unwell_at_any_depth_upstream(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.publish(with_id(first().with("upstream", "[orders]"), "revenue"))
        .await;
    shop.publish(with_id(first().with("upstream", "[revenue]"), "forecast"))
        .await;
    let unwell = async || {
        let report = shop
            .catalog
            .health()
            .report(&admin(), "forecast", 1)
            .await
            .unwrap();
        report
            .unwell_upstream
            .into_iter()
            .map(|up| up.id)
            .collect::<Vec<_>>()
    };
    report(&shop, run(&shop, FAILS)).await;
    assert_eq!(unwell().await, ["orders"]);
    report(&shop, run(&shop, PASSES)).await;
    assert_eq!(unwell().await, CLEAR);
}
