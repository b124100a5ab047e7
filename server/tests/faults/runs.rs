//! A replica is killed while two take runs side by side.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use serde_json::json;
use testing::{Engine, ServerProcess, run_on};
use tokio::task::JoinSet;

use crate::story::document;
use crate::support::{Api, Reply, connect, quick_or_full, serve, until};

const CONTRACTS: usize = 3;
const CLIENTS: usize = 6;

/// Each counts the same thing in two places.
const AGREEMENTS: [[&str; 2]; 5] = [
    ["COUNT(*) FROM runs", "MAX(id) FROM runs"],
    ["COUNT(*) FROM events", "MAX(number) FROM events"],
    [
        "COUNT(*) FROM runs",
        "CAST(SUM(runs) AS BIGINT) FROM run_hours",
    ],
    [
        "COUNT(*) FROM runs",
        "COUNT(*) FROM events WHERE kind = 'run.reported'",
    ],
    [
        "COUNT(*) FROM incidents WHERE state = 'open'",
        "COUNT(*) FROM contracts WHERE health = 'failing'",
    ],
];

/// Notes the id of each run that is acknowledged, until the replica is gone.
async fn send_runs(api: Api, token: String, client: usize, ids: Arc<Mutex<Vec<i64>>>) {
    for number in client.. {
        let run = json!({
            "checked_at": jiff::Timestamp::now().to_string(),
            "rows": client + 1,
            "checks": [{"name": "key", "passed": number % 4 > 0}],
        });
        let call = format!("POST /contracts/table-{}/runs", number % CONTRACTS);
        let Ok(reply) = Reply::to(api.request(&token, &call).body(run.to_string())).await else {
            return;
        };
        let id = reply.json(201)["id"].as_i64().unwrap();
        ids.lock().unwrap().push(id);
    }
}

#[test]
fn a_kill_among_runs_loses_none_and_holds_up_no_other_replica() {
    run_on(Engine::Postgres, async |database| {
        let start = |replica| ServerProcess::start(&mut serve(&database, replica));
        let survivor = start(0);
        let api = Api::of(&survivor);
        let token = api.new_team("checkout").await;
        for number in 0..CONTRACTS {
            let text = document(&format!("table-{number}"), 1);
            api.call(&token, "POST /contracts", text).await.json(201);
        }
        let (ids, mut clients) = (Arc::new(Mutex::new(Vec::new())), JoinSet::new());
        let mut send_to = |server: &ServerProcess, first: usize| {
            for client in first..first + CLIENTS {
                clients.spawn(send_runs(
                    Api::of(server),
                    token.clone(),
                    client,
                    ids.clone(),
                ));
            }
        };
        let more_runs = async || {
            let wanted = ids.lock().unwrap().len() + 4 * CLIENTS;
            until("more runs are taken", async || {
                ids.lock().unwrap().len() >= wanted
            })
            .await;
        };
        send_to(&survivor, 0);
        for _ in 0..quick_or_full(2, 20) {
            let victim = start(1);
            send_to(&victim, CLIENTS);
            more_runs().await;
            drop(victim);
            more_runs().await;
        }
        drop(survivor);
        clients.join_all().await;

        let mut connection = connect(&database.url()).await;
        for [one, other] in AGREEMENTS {
            let both = sqlx::AssertSqlSafe(format!("SELECT (SELECT {one}), (SELECT {other})"));
            let both = sqlx::query_as(both).fetch_one(&mut connection).await;
            let (a, b): (i64, i64) = both.unwrap();
            assert_eq!(a, b, "{one}, and {other}");
        }
        let stored = sqlx::query_scalar("SELECT id FROM runs").fetch_all(&mut connection);
        let mut stored = BTreeSet::<i64>::from_iter(stored.await.unwrap());
        for id in ids.lock().unwrap().iter() {
            assert!(stored.remove(id), "run {id} is lost, or was given twice");
        }
    });
}
