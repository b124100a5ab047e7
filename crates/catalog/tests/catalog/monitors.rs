//! Monitors and their leases, and results that speak for a part of the data.

use std::time::Duration;

use api::{FinishedTask, Heartbeat, MonitorTask, ResultOptions, TaskOutcome};
use catalog::monitors::MonitorState;
use catalog::outbox::NoticeKind;
use formats::results::{Drift, Measured, Outcome, Reading, Results, Table, ToolRun};
use testing::{DAY, HOUR, Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    two_monitors_share_the_work_and_one_takes_over,
    a_monitor_that_is_gone_leaves_nothing_green,
    a_restart_or_an_outage_of_the_server_alarms_nobody,
    a_scheduled_run_is_missed_only_if_it_promised_to_return,
    a_monitor_takes_only_what_its_token_may_report,
    a_part_never_undoes_a_failure_of_the_whole,
    a_part_measures_nothing_that_it_did_not_see,
    drift_is_an_incident_for_those_who_read_the_field,
);

const SECOND: Duration = Duration::from_secs(1);
const LEASE: Duration = Duration::from_secs(60);

fn task() -> MonitorTask {
    MonitorTask {
        contract: "orders".into(),
        server: String::new(),
    }
}

fn hello(name: &str) -> Heartbeat {
    Heartbeat {
        name: name.into(),
        lease_seconds: 60,
        covers: Some(vec![task()]),
        wants: 4,
        ..Heartbeat::default()
    }
}

fn done(name: &str) -> Heartbeat {
    Heartbeat {
        finished: vec![FinishedTask {
            task: task(),
            outcome: TaskOutcome::Passed,
            next_in_millis: HOUR.as_millis() as u64,
            memo: Some("seen".into()),
        }],
        ..hello(name)
    }
}

fn checked(part: Option<&str>, passed: bool) -> Table {
    Table {
        object: Some("orders".into()),
        part: part.map(str::to_owned),
        checks: vec![Outcome {
            name: "required".into(),
            path: Some("orders.total".into()),
            passed: Some(passed),
            ..Outcome::default()
        }],
        ..Table::default()
    }
}

/// Returns how many leases it got.
async fn beat(shop: &Shop, id: &str, beat: Heartbeat) -> usize {
    let monitors = shop.catalog.monitors();
    monitors
        .heartbeat(shop.owner(), id, &beat)
        .await
        .unwrap()
        .leases
        .len()
}

async fn monitors(shop: &Shop) -> Vec<(String, MonitorState)> {
    let all = shop
        .catalog
        .monitors()
        .list(shop.owner(), None, &everything())
        .await;
    all.unwrap()
        .items
        .into_iter()
        .map(|own| (own.id, own.state))
        .collect()
}

async fn health(shop: &Shop) -> &'static str {
    let orders = shop.catalog.contracts().get(shop.owner(), "orders").await;
    orders.unwrap().health.state.as_str()
}

/// A second later. Returns the health after it.
async fn report(shop: &Shop, table: Table) -> &'static str {
    shop.wait(SECOND).await;
    let results = Results {
        runs: vec![ToolRun {
            tool: "countersign".into(),
            checked_at: Some(shop.clock.now()),
            tables: vec![table],
            ..ToolRun::default()
        }],
        ..Results::default()
    };
    let options = ResultOptions {
        contract: Some("orders".into()),
        ..ResultOptions::default()
    };
    let area = shop.catalog.health();
    area.report_results(shop.owner(), &results, &options)
        .await
        .unwrap();
    health(shop).await
}

async fn two_monitors_share_the_work_and_one_takes_over(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let (a, b) = tokio::join!(beat(&shop, "a", hello("a")), beat(&shop, "b", hello("b")));
    assert_eq!(a + b, 1);
    let (first, second) = if a == 1 { ("a", "b") } else { ("b", "a") };
    // Its answer was lost, so it holds nothing and is given the task again.
    assert_eq!(beat(&shop, first, hello(first)).await, 1);
    shop.wait(LEASE / 2).await;
    assert_eq!(beat(&shop, second, hello(second)).await, 0);
    shop.wait(LEASE / 2).await;
    assert_eq!(beat(&shop, second, hello(second)).await, 1);
    assert_eq!(monitors(&shop).await[0], (first.into(), MonitorState::Lost));
    let told = shop
        .last_told_of("payments", NoticeKind::MonitorStopped)
        .await;
    assert_says(&told, "No contract is left without a monitor");

    // What the first hands in late does not end the second's lease.
    assert_eq!(beat(&shop, first, done(first)).await, 0);
    shop.publish(Orders::new("1.1.0", &["id", "total", "note", "more"]))
        .await;
    assert_eq!(
        beat(&shop, second, done(second)).await,
        1,
        "a new version is due"
    );
    assert_eq!(beat(&shop, second, done(second)).await, 0);
    assert_eq!(beat(&shop, first, hello(first)).await, 0);
}

async fn a_monitor_that_is_gone_leaves_nothing_green(database: TestDatabase) {
    let shop = Shop::open(database).await;
    for (id, stopping) in [("killed", false), ("stopped", true)] {
        assert_eq!(beat(&shop, id, hello("host")).await, 1);
        assert_eq!(report(&shop, checked(None, true)).await, "healthy");
        beat(
            &shop,
            id,
            Heartbeat {
                stopping,
                ..done("host")
            },
        )
        .await;
        shop.wait(LEASE - SECOND).await;
        assert_eq!(health(&shop).await, "healthy");
        shop.wait(SECOND).await;
        assert_eq!(health(&shop).await, "unknown");
        assert_eq!(monitors(&shop).await.len(), 1);
    }
    assert_eq!(
        shop.times_told("payments", NoticeKind::MonitorStopped)
            .await,
        2
    );
    let told = shop
        .last_told_of("payments", NoticeKind::MonitorStopped)
        .await;
    assert_says(&told, "No other monitor checks `orders`");
    for part in ["schema", "filter 1"] {
        assert_eq!(report(&shop, checked(Some(part), true)).await, "unknown");
    }
    assert_eq!(
        report(&shop, checked(Some("window"), true)).await,
        "healthy"
    );
    shop.wait(7 * DAY).await;
    assert_eq!(monitors(&shop).await, []);
}

async fn a_restart_or_an_outage_of_the_server_alarms_nobody(database: TestDatabase) {
    let shop = Shop::open(database).await;
    beat(&shop, "old", hello("host")).await;
    report(&shop, checked(None, true)).await;
    beat(&shop, "old", done("host")).await;
    shop.wait(LEASE / 2).await;
    beat(&shop, "new", hello("host")).await;
    shop.wait(LEASE / 2).await;
    shop.wait(10 * LEASE).await;
    beat(&shop, "new", hello("host")).await;
    shop.wait(LEASE / 2).await;
    assert_eq!(
        monitors(&shop).await,
        [("new".into(), MonitorState::Running)]
    );
    assert_eq!(health(&shop).await, "healthy");
    assert_eq!(
        shop.times_told("payments", NoticeKind::MonitorStopped)
            .await,
        0
    );

    let covers = Some(Vec::new());
    beat(
        &shop,
        "new",
        Heartbeat {
            covers,
            ..hello("host")
        },
    )
    .await;
    assert_eq!(health(&shop).await, "unknown");
}

async fn a_scheduled_run_is_missed_only_if_it_promised_to_return(database: TestDatabase) {
    let shop = Shop::open(database).await;
    for (id, back_within_seconds, state) in [("a", None, "healthy"), ("b", Some(3600), "unknown")] {
        let once = |beat| Heartbeat {
            once: true,
            takes_all: true,
            back_within_seconds,
            ..beat
        };
        assert_eq!(beat(&shop, id, once(hello("cron"))).await, 1);
        report(&shop, checked(None, true)).await;
        assert_eq!(beat(&shop, id, once(done("cron"))).await, 0);
        beat(
            &shop,
            id,
            Heartbeat {
                stopping: true,
                ..once(hello("cron"))
            },
        )
        .await;
        shop.wait(SECOND).await;
        shop.wait(HOUR - SECOND).await;
        assert_eq!(health(&shop).await, state);
    }
}

async fn a_monitor_takes_only_what_its_token_may_report(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let area = shop.catalog.monitors();
    let for_payments = Heartbeat {
        teams: vec!["payments".into()],
        ..hello("host")
    };
    assert!(
        area.heartbeat(shop.team("finance"), "x", &for_payments)
            .await
            .is_err()
    );
    let own = area
        .heartbeat(shop.team("finance"), "x", &hello("host"))
        .await;
    assert!(own.unwrap().leases.is_empty());
    assert!(
        area.heartbeat(shop.owner(), "x", &hello("host"))
            .await
            .is_err()
    );
    let platform = area
        .heartbeat(shop.team("platform"), "y", &for_payments)
        .await;
    assert_eq!(platform.unwrap().leases.len(), 1);
    let tasks = area
        .tasks(shop.team("fraud"), "y", &everything())
        .await
        .unwrap();
    assert_eq!(tasks.items[0].held_by.as_deref(), Some("host"));
    shop.wait(LEASE).await;
    for (team, times) in [("platform", 1), ("payments", 1), ("fraud", 0)] {
        assert_eq!(
            shop.times_told(team, NoticeKind::MonitorStopped).await,
            times
        );
    }
}

async fn a_part_never_undoes_a_failure_of_the_whole(database: TestDatabase) {
    let shop = Shop::open(database).await;
    for (part, passed, state) in [
        (Some("schema"), true, "unknown"),
        (Some("filter 1"), true, "unknown"),
        (None, false, "failing"),
        (Some("window"), true, "failing"),
        (Some("schema"), true, "failing"),
        (Some("filter 1"), true, "failing"),
        (None, true, "healthy"),
        (Some("filter 1"), false, "failing"),
        (Some("filter 2"), true, "failing"),
        (Some("window"), true, "failing"),
        (Some("filter 1"), true, "healthy"),
        (Some("window"), false, "failing"),
        (Some("schema"), false, "failing"),
        (None, true, "healthy"),
    ] {
        assert_eq!(
            report(&shop, checked(part, passed)).await,
            state,
            "{part:?}"
        );
        let orders = shop.catalog.contracts().get(shop.owner(), "orders").await;
        assert_eq!(
            orders.unwrap().health.open_incidents,
            usize::from(state == "failing")
        );
    }
}

async fn a_part_measures_nothing_that_it_did_not_see(database: TestDatabase) {
    let levels = "slaProperties:
  - {property: volume, value: 100, unit: rows}
  - {property: latency, value: 1, unit: h}";
    let shop = Shop::starting_with(database, format!("{}{levels}", first())).await;
    let seen = |part, rows, age| Table {
        rows: Some(rows),
        readings: vec![Reading {
            promise: String::new(),
            value: Measured::Time(shop.clock.now() - age),
        }],
        ..checked(part, true)
    };
    assert_eq!(
        report(&shop, seen(Some("filter 1"), 500, SECOND)).await,
        "unknown"
    );
    assert_eq!(report(&shop, seen(None, 500, SECOND)).await, "healthy");
    assert_eq!(
        report(&shop, seen(Some("filter 1"), 3, DAY)).await,
        "healthy"
    );
    let unreachable = Table {
        error: Some("permission denied".into()),
        checks: Vec::new(),
        ..checked(None, true)
    };
    assert_eq!(report(&shop, unreachable).await, "unknown");
    for part in ["schema", "filter 1"] {
        assert_eq!(report(&shop, checked(Some(part), true)).await, "unknown");
    }
    assert_eq!(
        report(&shop, seen(Some("window"), 500, SECOND)).await,
        "healthy"
    );
    shop.wait(2 * HOUR).await;
    assert_eq!(
        report(&shop, seen(Some("filter 1"), 500, SECOND)).await,
        "stale"
    );
}

async fn drift_is_an_incident_for_those_who_read_the_field(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let compared = |messages: &[&str]| {
        let drift = |message: &&str| Drift {
            path: "orders.total".into(),
            message: (*message).into(),
        };
        Table {
            drift: Some(messages.iter().map(drift).collect()),
            is_complete: true,
            ..checked(None, true)
        }
    };
    assert_eq!(
        report(&shop, compared(&["`total` may be null"])).await,
        "failing"
    );
    let told = shop.last_told_of("finance", NoticeKind::Incident).await;
    assert_says(&told, "Unannounced change: total may be null.");
    assert_eq!(shop.times_told("fraud", NoticeKind::Incident).await, 0);
    // A check that does not compare the table says nothing of its drift.
    assert_eq!(report(&shop, checked(None, true)).await, "failing");
    assert_eq!(report(&shop, compared(&[])).await, "healthy");
    assert_eq!(shop.times_told("finance", NoticeKind::Recovered).await, 1);
}
