//! Two server processes on one PostgreSQL, or the one that SQLite takes.

use std::collections::BTreeSet;

use super::*;

const BINARY: &str = env!("CARGO_BIN_EXE_countersign-server");

testing::on_both_databases!(fifty_registrations_at_once_leave_no_gap_and_no_double);

async fn fifty_registrations_at_once_leave_no_gap_and_no_double(database: TestDatabase) {
    let replicas = match database.engine() {
        testing::Engine::Sqlite => 1,
        testing::Engine::Postgres => 2,
    };
    let servers = Vec::from_iter((0..replicas).map(|replica| {
        ServerProcess::start(&mut ServerProcess::command(BINARY, &database, replica))
    }));
    let http = testing::http_client();
    let call = |server: usize, method: Method, path: &str| {
        let url = format!("{}/registry{path}", servers[server % replicas].url);
        http.request(method, url)
            .bearer_auth(ServerProcess::ADMIN_TOKEN)
    };
    // Each of 25 schemas goes to both servers: for one subject, and then for two.
    for (round, subjects) in [["scans", "scans"], ["left", "right"]].iter().enumerate() {
        let calls = Vec::from_iter((0..50).map(|index| {
            let path = format!("/subjects/{}/versions", subjects[index % 2]);
            let schema = strings(&[&format!("field_{round}_{}", index / 2)]);
            tokio::spawn(exchange(
                call(index, Method::POST, &path).body(schema.to_string()),
            ))
        }));
        let mut ids = Vec::new();
        for call in calls {
            ids.push(ok(call.await.unwrap())["id"].as_i64().unwrap());
        }
        assert!(ids.chunks(2).all(|pair| pair[0] == pair[1]), "{ids:?}");
        assert_eq!(BTreeSet::from_iter(&ids).len(), 25);
        for subject in subjects {
            let versions = exchange(call(
                0,
                Method::GET,
                &format!("/subjects/{subject}/versions"),
            ));
            assert_eq!(ok(versions.await), json!(Vec::from_iter(1..=25)));
        }
    }
}
