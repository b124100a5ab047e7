//! The health that follows from reported results and from the clock.

use api::{CheckOutcome, HealthState, NewRun};
use catalog::contracts::ContractFilter;
use catalog::health::{IncidentFilter, IncidentState};
use catalog::outbox::NoticeKind;
use search::Search;
use testing::{DAY, HOUR, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    nothing_is_green_without_evidence,
    one_failed_check_shows_on_the_contract_in_the_list_and_in_search,
    a_failed_warning_degrades_and_opens_no_incident,
    a_run_outside_production_is_shown_and_moves_nothing,
    neither_an_older_run_nor_another_tool_hides_a_failure,
    a_result_from_the_future_is_refused,
    promised_freshness_needs_the_age_of_the_data,
    the_clock_alone_turns_a_contract_stale_and_raises_the_alert,
    going_bad_opens_one_incident_and_tells_the_affected_teams_once,
    a_result_expires_after_seven_days_which_is_no_recovery,
);

pub const PASSES: &[(&str, Option<bool>)] = &[("key", Some(true)), ("rows", Some(true))];
pub const FAILS: &[(&str, Option<bool>)] = &[("key", Some(true)), ("rows", Some(false))];

/// A run that has just ended: each check's name, and whether it passed.
pub fn run(shop: &Shop, checks: &[(&str, Option<bool>)]) -> NewRun {
    let check = |(name, passed): &(&str, Option<bool>)| CheckOutcome {
        name: (*name).to_owned(),
        passed: *passed,
        ..CheckOutcome::default()
    };
    NewRun {
        checked_at: shop.clock.now(),
        checks: checks.iter().map(check).collect(),
        ..NewRun::default()
    }
}

/// Reports it, lets a minute pass and returns the health.
pub async fn report(shop: &Shop, run: NewRun) -> HealthState {
    shop.catalog
        .health()
        .report_run(shop.owner(), "orders", &run)
        .await
        .unwrap();
    shop.wait(HOUR / 60).await;
    health(shop).await
}

pub async fn health(shop: &Shop) -> HealthState {
    shop.catalog
        .contracts()
        .get(&admin(), "orders")
        .await
        .unwrap()
        .health
        .state
}

pub async fn incidents(shop: &Shop) -> Vec<IncidentState> {
    let incidents = shop
        .catalog
        .incidents()
        .list(&admin(), &IncidentFilter::default(), &everything())
        .await;
    incidents
        .unwrap()
        .items
        .iter()
        .map(|incident| incident.state)
        .collect()
}

fn fresh_within_two_hours() -> String {
    format!(
        "{}slaProperties:\n  - {{property: latency, value: 2, unit: hours}}\n",
        first()
    )
}

async fn nothing_is_green_without_evidence(database: TestDatabase) {
    let shop = Shop::open(database).await;
    assert_eq!(health(&shop).await, HealthState::Unknown);
    assert_eq!(report(&shop, run(&shop, &[])).await, HealthState::Unknown);
    assert_eq!(
        report(&shop, run(&shop, PASSES)).await,
        HealthState::Healthy
    );
    let unreachable = run(&shop, &[("key", None), ("rows", None)]);
    assert_eq!(report(&shop, unreachable).await, HealthState::Unknown);
    assert_eq!(incidents(&shop).await, []);
}

async fn one_failed_check_shows_on_the_contract_in_the_list_and_in_search(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let failing = async || {
        shop.catalog
            .search()
            .find(&admin(), &Search::new("health:failing"), &everything())
            .await
            .unwrap()
    };
    report(&shop, run(&shop, PASSES)).await;
    assert_eq!(failing().await.total, 0);
    assert_eq!(report(&shop, run(&shop, FAILS)).await, HealthState::Failing);
    let listed = shop
        .catalog
        .contracts()
        .list(&admin(), &ContractFilter::default(), &everything())
        .await
        .unwrap();
    assert_eq!(listed.items[0].health.state, HealthState::Failing);
    assert_eq!(
        listed.items[0].health.recent_runs,
        [HealthState::Healthy, HealthState::Failing]
    );
    assert_eq!(
        failing().await.items[0].contract.health.state,
        HealthState::Failing
    );
}

async fn a_failed_warning_degrades_and_opens_no_incident(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let mut warning = run(&shop, FAILS);
    warning.checks[1].severity = Some("warning".to_owned());
    assert_eq!(report(&shop, warning).await, HealthState::Degraded);
    assert_eq!(incidents(&shop).await, []);
}

async fn a_run_outside_production_is_shown_and_moves_nothing(database: TestDatabase) {
    let servers = "servers:\n  - {server: blue, type: local, path: a.csv, format: csv, environment: staging}\n";
    let shop = Shop::starting_with(database, format!("{}{servers}", first())).await;
    let on = |server: &str, checks| NewRun {
        server: Some(server.to_owned()),
        ..run(&shop, checks)
    };
    assert_eq!(report(&shop, on("dev", PASSES)).await, HealthState::Unknown);
    report(&shop, run(&shop, PASSES)).await;
    assert_eq!(report(&shop, on("blue", FAILS)).await, HealthState::Healthy);
    let shown = shop
        .catalog
        .health()
        .runs(&admin(), "orders", &everything())
        .await
        .unwrap()
        .items
        .remove(0);
    assert_eq!(
        (shown.production, shown.outcome),
        (false, HealthState::Failing)
    );
}

async fn neither_an_older_run_nor_another_tool_hides_a_failure(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let older = run(&shop, PASSES);
    shop.wait(HOUR).await;
    report(&shop, run(&shop, FAILS)).await;
    assert_eq!(report(&shop, older).await, HealthState::Failing);
    let of_dbt = NewRun {
        source: Some("dbt".to_owned()),
        ..run(&shop, PASSES)
    };
    assert_eq!(report(&shop, of_dbt).await, HealthState::Failing);
    let twice = run(&shop, &[("rows", Some(false)), ("rows", Some(true))]);
    assert_eq!(report(&shop, twice).await, HealthState::Failing);
}

async fn a_result_from_the_future_is_refused(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let early = NewRun {
        checked_at: shop.after(HOUR),
        ..run(&shop, PASSES)
    };
    assert_refused(
        shop.catalog
            .health()
            .report_run(shop.owner(), "orders", &early)
            .await,
        "invalid checked_at",
        "future",
    );
}

async fn promised_freshness_needs_the_age_of_the_data(database: TestDatabase) {
    let shop = Shop::starting_with(database, fresh_within_two_hours()).await;
    assert_eq!(
        report(&shop, run(&shop, PASSES)).await,
        HealthState::Unknown
    );
    let old = NewRun {
        data_updated_at: Some(shop.clock.now() - 3 * HOUR),
        ..run(&shop, PASSES)
    };
    assert_eq!(report(&shop, old).await, HealthState::Stale);
    assert_eq!(report(&shop, run(&shop, FAILS)).await, HealthState::Failing);
}

async fn the_clock_alone_turns_a_contract_stale_and_raises_the_alert(database: TestDatabase) {
    let shop = Shop::starting_with(database, fresh_within_two_hours()).await;
    let fresh = || NewRun {
        data_updated_at: Some(shop.clock.now()),
        ..run(&shop, PASSES)
    };
    report(&shop, fresh()).await;
    shop.wait(2 * HOUR - HOUR / 60).await;
    assert_eq!(health(&shop).await, HealthState::Healthy);
    shop.wait(INSTANT).await;
    assert_eq!(health(&shop).await, HealthState::Stale);
    assert_says(&shop.last_told("fraud").await, "older than the promised");
    assert_eq!(report(&shop, fresh()).await, HealthState::Healthy);
    assert_eq!(incidents(&shop).await, [IncidentState::Resolved]);
}

async fn going_bad_opens_one_incident_and_tells_the_affected_teams_once(database: TestDatabase) {
    let shop = Shop::open(database).await;
    for _ in 0..3 {
        let mut failing = run(&shop, FAILS);
        failing.checks[1].path = Some("orders.total".to_owned());
        report(&shop, failing).await;
    }
    assert_eq!(incidents(&shop).await, [IncidentState::Open]);
    assert_eq!(shop.times_told("payments", NoticeKind::Incident).await, 1);

    let mut passing = run(&shop, PASSES);
    passing.checks[1].path = Some("orders.total".to_owned());
    report(&shop, passing).await;
    assert_eq!(incidents(&shop).await, [IncidentState::Resolved]);
    assert_eq!(
        shop.told("finance").await,
        [NoticeKind::Incident, NoticeKind::Recovered]
    );
    assert_eq!(shop.told("fraud").await, []);
}

async fn a_result_expires_after_seven_days_which_is_no_recovery(database: TestDatabase) {
    let shop = Shop::open(database).await;
    report(&shop, run(&shop, FAILS)).await;
    shop.wait(7 * DAY - HOUR / 60 - INSTANT).await;
    assert_eq!(health(&shop).await, HealthState::Failing);
    shop.wait(INSTANT).await;
    assert_eq!(health(&shop).await, HealthState::Unknown);
    assert_eq!(incidents(&shop).await, [IncidentState::Open]);
}
