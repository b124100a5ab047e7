//! The log, request ids, metrics and cache headers.

use std::fs::File;

use serde_json::Value;
use testing::{Engine, ServerProcess, TestDatabase, run_on};

use crate::story::{STEPS, Story, Teams};
use crate::support::{ADMIN, Api, Reply, execute, serve, start};

testing::on_both_databases!(a_large_catalog_names_only_its_ailing_contracts);

#[test]
fn the_log_ties_a_failure_to_its_request_and_holds_no_secret() {
    run_on(Engine::Sqlite, async |database| {
        let log = database.folder().join("log");
        let mut command = serve(&database, 0);
        command.args("--public-read --log-format json --log-level debug".split(' '));
        let server = ServerProcess::start(command.stderr(File::create(&log).unwrap()));
        let api = Api::of(&server);
        let teams = Teams::create(&api).await;
        Story::new("orders").play(STEPS, &api, &teams).await;
        let link = server.set_up_link.clone().unwrap();
        let secret = link.rsplit('/').next().unwrap();
        assert_eq!(api.page(&format!("/join/{secret}")).await.status, 200);
        for path in [format!("/join/{secret}/"), format!("/?next={secret}")] {
            api.page(&path).await;
        }

        execute(&database, "ALTER TABLE contracts RENAME TO gone").await;
        let failed = api.page("/contracts/orders").await;
        let id = failed.headers["x-request-id"].to_str().unwrap();
        failed.says(503, &format!("<code>{id}</code>"));
        drop(server);

        let log = std::fs::read_to_string(log).unwrap();
        for secret in [secret, ADMIN, &teams.producer, &teams.consumer] {
            assert!(!log.contains(secret), "{log}");
        }
        let lines: Vec<Value> = log.lines().map(|line| line.parse().unwrap()).collect();
        let own: Vec<_> = lines
            .iter()
            .filter(|l| l["span"]["request_id"] == id)
            .collect();
        let [cause, answer] = own[..] else {
            panic!("{log}")
        };
        assert!(cause["message"].as_str().unwrap().contains("no such table"));
        assert_eq!(answer["status"], 503);
        assert_eq!(answer["span"]["route"], "/contracts/{id}");
        assert!(
            lines
                .iter()
                .any(|line| line["span"]["route"] == "/join/{secret}")
        );
    });
}

#[test]
fn by_default_a_request_has_an_id_a_count_and_a_rule_for_caches_and_no_line_in_the_log() {
    run_on(Engine::Sqlite, async |database| {
        let log = database.folder().join("log");
        let server = ServerProcess::start(serve(&database, 0).stderr(File::create(&log).unwrap()));
        let api = Api::of(&server);
        let id_after = async |given: &str| {
            let request = api.request(ADMIN, "GET /contracts/nothing");
            let reply = Reply::to(request.header("x-request-id", given))
                .await
                .unwrap();
            assert_eq!(reply.headers["cache-control"], "no-store");
            reply.headers["x-request-id"].to_str().unwrap().to_owned()
        };
        assert_eq!(id_after("from-the-proxy.1").await, "from-the-proxy.1");
        let made = [id_after("<b> x").await, id_after(&"x".repeat(129)).await];
        assert!(made[0] != made[1] && made.iter().all(|id| id.len() == 16));

        let page = api.page("/sign-in").await;
        assert_eq!(page.headers["cache-control"], "no-store");
        let sheet = page.text.split('"').find(|part| part.ends_with("/app.css"));
        let request = api.http.get(format!("{}{}", api.url, sheet.unwrap()));
        let sheet = Reply::to(request.header("accept-encoding", "gzip"))
            .await
            .unwrap();
        assert!(
            sheet.headers["cache-control"]
                .to_str()
                .unwrap()
                .contains("immutable")
        );
        assert_eq!(sheet.headers["content-encoding"], "gzip");

        let route = r#"method="GET",route="/api/v1/contracts/{id}""#;
        let counted = [
            format!(r#"countersign_http_requests_total{{{route},status="404"}}"#),
            format!("countersign_http_request_duration_seconds_count{{{route}}}"),
        ];
        for series in counted {
            assert_eq!(api.metric(&series).await, 3.0);
        }
        api.page("/no/such/page").await.says(404, "Request id");
        let metrics = api.page("/metrics").await.text;
        assert!(
            !metrics.contains("/no/such") && !metrics.contains("nothing"),
            "{metrics}"
        );
        assert_eq!(
            api.metric(r#"countersign_queue_depth{queue="timers"}"#)
                .await,
            0.0
        );
        if cfg!(target_os = "linux") {
            assert!(api.metric("process_resident_memory_bytes").await > 1e6);
        }
        assert!(!std::fs::read_to_string(log).unwrap().contains("answered"));
    });
}

async fn a_large_catalog_names_only_its_ailing_contracts(database: TestDatabase) {
    let server = start(&database);
    let api = Api::of(&server);
    let token = api.new_team("checkout").await;
    let fill = "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 5001)
        INSERT INTO contracts (id, folded_id, owner, title, status, health, health_since)
        SELECT 'c' || n, 'c' || n, 'checkout', '', 'active',
            CASE WHEN n = 5001 THEN 'failing' ELSE 'healthy' END, 0 FROM numbers";
    execute(&database, fill).await;

    let named = async |query: &str, token: &str| {
        let request = api.http.get(format!("{}/metrics{query}", api.url));
        let reply = Reply::to(request.bearer_auth(token)).await.unwrap();
        reply.says(200, r#"countersign_contracts{health="healthy"} 5000"#);
        reply.text.matches("countersign_contract_health{").count()
    };
    assert_eq!(named("", &token).await, 1);
    assert_eq!(named("?contracts=all", &token).await, 5001);
    assert_eq!(named("", "none").await, 0);
    assert_eq!(named("?contracts=all", "none").await, 0);
}
