//! On PostgreSQL, runs for different contracts are written side by side.

use std::time::Duration;

use api::{Answer, HealthState, NewRun, ResultOptions, Run};
use catalog::Catalog;
use catalog::health::IncidentState;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use testing::{Engine, HOUR, Orders, TestDatabase};
use tokio::task::JoinHandle;

use crate::health::{FAILS, PASSES, health, incidents, run};
use crate::support::*;

testing::on_both_databases!(
    a_follower_of_the_events_misses_none_during_a_burst,
    a_run_that_is_sent_to_two_replicas_at_once_counts_once,
);

fn send(catalog: &Catalog, shop: &Shop, id: &str, new: NewRun) -> JoinHandle<Run> {
    let (catalog, owner, id) = (catalog.clone(), shop.owner().clone(), id.to_owned());
    tokio::spawn(async move {
        let run = catalog.health().report_run(&owner, &id, &new).await;
        run.unwrap()
    })
}

async fn connect(shop: &Shop) -> PgConnection {
    PgConnection::connect(&shop.database.url()).await.unwrap()
}

/// Holds a run for `orders` open, by locking the row that it will write.
struct Obstacle {
    connection: PgConnection,
    process: i32,
}

impl Obstacle {
    async fn put(shop: &Shop) -> Self {
        let mut connection = connect(shop).await;
        let hold = "BEGIN; SELECT 1 FROM contracts WHERE id = 'orders' FOR NO KEY UPDATE";
        sqlx::raw_sql(hold).execute(&mut connection).await.unwrap();
        let process = sqlx::query_scalar("SELECT pg_backend_pid()");
        Self {
            process: process.fetch_one(&mut connection).await.unwrap(),
            connection,
        }
    }

    async fn remove(self) {
        self.connection.close().await.unwrap();
    }
}

/// Returns once so many sessions wait for a lock of this kind that `process` holds.
async fn waiting_for(shop: &Shop, process: i32, kind: &str, count: usize) -> Vec<i32> {
    let mut connection = connect(shop).await;
    loop {
        let waiting = sqlx::query_scalar(
            "SELECT pid FROM pg_locks WHERE NOT granted AND locktype = $1
             AND $2 = ANY (pg_blocking_pids(pid))",
        );
        let waiting = waiting.bind(kind).bind(process).fetch_all(&mut connection);
        let waiting = waiting.await.unwrap();
        if waiting.len() == count {
            return waiting;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// A write that waits when it should not must fail its test, and not hang it.
fn on_postgres(test: impl AsyncFnOnce(TestDatabase)) {
    testing::run_on(Engine::Postgres, async |database| {
        let test = tokio::time::timeout(Duration::from_secs(100), test(database));
        test.await.expect("something waits for ever");
    });
}

#[test]
fn an_open_run_holds_up_its_own_contract_and_no_other_run_or_answer() {
    on_postgres(async |database| {
        let shop = Shop::proposing(database).await;
        let refunds = with_id(first(), "refunds").replace("name: orders", "name: refunds");
        shop.publish(refunds).await;
        let other = shop.database.open(1, &shop.clock).await;
        let obstacle = Obstacle::put(&shop).await;
        let earlier = NewRun {
            checked_at: shop.clock.now() - HOUR,
            ..run(&shop, FAILS)
        };
        let held = send(&shop.catalog, &shop, "orders", earlier);
        let holder = waiting_for(&shop, obstacle.process, "transactionid", 1).await[0];

        // Even one that opens an incident, and on either replica.
        let failed = send(&other, &shop, "refunds", run(&shop, FAILS));
        assert_eq!(failed.await.unwrap().id, 1);
        assert_eq!(incidents(&shop).await, [IncidentState::Open]);
        let receipt = report_job(&shop).await;
        assert_eq!((receipt.recorded[0].run.id, receipt.lineage), (2, 1));
        shop.answer("finance", 1, Answer::Ack).await;

        let same = send(&other, &shop, "orders", run(&shop, PASSES));
        waiting_for(&shop, holder, "advisory", 1).await;
        assert!(!same.is_finished());
        obstacle.remove().await;
        assert_eq!((held.await.unwrap().id, same.await.unwrap().id), (3, 4));
        // The second has seen what the first did.
        assert_eq!(health(&shop).await, HealthState::Healthy);
        let states = [IncidentState::Resolved, IncidentState::Open];
        assert_eq!(incidents(&shop).await, states);
    });
}

/// It builds `refunds` from `orders`, and checks what it has built.
async fn report_job(shop: &Shop) -> api::Receipt {
    let event = serde_json::json!({
        "eventType": "COMPLETE",
        "eventTime": shop.clock.now().to_string(),
        "producer": "https://scheduler.example",
        "run": {"runId": "0190f8a0-0000-7000-8000-000000000001"},
        "job": {"namespace": "nightly", "name": "refunds"},
        "inputs": [{"namespace": "warehouse", "name": "orders"}],
        "outputs": [{"namespace": "warehouse", "name": "refunds", "facets": {
            "dataQualityAssertions": {"assertions": [{"assertion": "unique", "success": true}]},
        }}],
    });
    let results = formats::results::read(event.to_string().as_bytes(), || None).unwrap();
    let (health, options) = (shop.catalog.health(), ResultOptions::default());
    let receipt = health.report_results(shop.owner(), &results, &options);
    receipt.await.unwrap()
}

#[test]
fn a_subscription_waits_for_an_open_run_and_a_later_run_sees_it() {
    on_postgres(async |database| {
        let shop = Shop::open(database).await;
        let other = shop.database.open(1, &shop.clock).await;
        let obstacle = Obstacle::put(&shop).await;
        let held = send(&other, &shop, "orders", run(&shop, PASSES));
        let holder = waiting_for(&shop, obstacle.process, "transactionid", 1).await[0];

        let failing = async {
            let subscriber = waiting_for(&shop, holder, "advisory", 1).await[0];
            let later = send(&other, &shop, "orders", run(&shop, FAILS));
            // It does not overtake, so no burst can keep another write waiting.
            waiting_for(&shop, subscriber, "advisory", 1).await;
            obstacle.remove().await;
            later.await.unwrap()
        };
        let ((), later) = tokio::join!(shop.subscribe("marketing", &["id"]), failing);
        assert_eq!((held.await.unwrap().id, later.id), (1, 2));
        assert_says(&shop.last_told("marketing").await, "is failing");
    });
}

async fn a_follower_of_the_events_misses_none_during_a_burst(database: TestDatabase) {
    const RUNS: usize = 120;
    let shop = Shop::empty(database).await;
    let ids = Vec::from_iter((0..8).map(|number| format!("table_{number}")));
    for id in &ids {
        shop.publish(with_id(Orders::new("", &["id"]), id)).await;
    }
    let replicas = [
        shop.catalog.clone(),
        shop.database.open(1, &shop.clock).await,
    ];
    let tasks = Vec::from_iter((0..RUNS).map(|number| {
        let new = NewRun {
            checked_at: shop.clock.now() - HOUR + INSTANT * number as u32,
            ..run(&shop, if number % 5 == 0 { FAILS } else { PASSES })
        };
        send(
            &replicas[number / 3 % 2],
            &shop,
            &ids[number % ids.len()],
            new,
        )
    }));
    let mut follower = sqlx::AnyConnection::connect(&shop.database.url())
        .await
        .unwrap();
    loop {
        let is_over = tasks.iter().all(JoinHandle::is_finished);
        let last = shop.catalog.audit().last_event().await.unwrap();
        let visible = format!("SELECT COUNT(*) FROM events WHERE number <= {last}");
        let visible = sqlx::query_scalar::<_, i64>(AssertSqlSafe(visible));
        assert_eq!(visible.fetch_one(&mut follower).await.unwrap(), last);
        if is_over {
            break;
        }
    }
    for task in tasks {
        task.await.unwrap();
    }
    assert_eq!(shop.events("run.reported").await.len(), RUNS);
}

async fn a_run_that_is_sent_to_two_replicas_at_once_counts_once(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let replicas = [
        shop.catalog.clone(),
        shop.database.open(1, &shop.clock).await,
    ];
    let tasks =
        (0..8).map(|number| send(&replicas[number % 2], &shop, "orders", run(&shop, FAILS)));
    for task in Vec::from_iter(tasks) {
        assert_eq!(task.await.unwrap().id, 1);
    }
    assert_eq!(incidents(&shop).await, [IncidentState::Open]);
    assert_eq!(shop.events("run.reported").await.len(), 1);
}
