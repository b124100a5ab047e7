//! PostgreSQL goes away and comes back, by way of a proxy that the test cuts.

use std::net::SocketAddr;
use std::time::Duration;

use testing::{Engine, ServerProcess, TestDatabase, run_on};
use tokio::net::{TcpSocket, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::story::{STEPS, Story, Teams, acknowledged, search_agrees};
use crate::support::{Api, exits_cleanly, serve, terminate, until};

#[derive(Clone, Copy, PartialEq)]
enum Line {
    Open,
    /// As when PostgreSQL is stopped: connections break, and new ones are refused.
    Refusing,
    /// As when its host is cut off: nothing comes back, not even a refusal.
    Silent,
}

fn bound_to(address: SocketAddr) -> TcpSocket {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_reuseport(true).unwrap();
    socket.bind(address).unwrap();
    socket
}

/// Returns the database's URL by way of the proxy, which ends with its switch.
fn proxy(database: &TestDatabase) -> (String, watch::Sender<Line>) {
    let mut url = url::Url::parse(&database.url()).unwrap();
    let target = format!("{}:{}", url.host_str().unwrap(), url.port().unwrap_or(5432));
    // It never listens. It keeps the port ours while the line is cut.
    let reserved = bound_to(([127, 0, 0, 1], 0).into());
    let address = reserved.local_addr().unwrap();
    url.set_host(Some("127.0.0.1")).unwrap();
    url.set_port(Some(address.port())).unwrap();
    let (switch, mut line) = watch::channel(Line::Open);
    let mut listener = bound_to(address).listen(128).unwrap();
    tokio::spawn(async move {
        let (_reserved, mut links) = (reserved, JoinSet::new());
        loop {
            let is_refusing = async { line.wait_for(|l| *l == Line::Refusing).await.is_ok() };
            let accepted = tokio::select! {
                accepted = listener.accept() => accepted.ok(),
                _ = is_refusing => None,
            };
            if let Some((client, _)) = accepted {
                links.spawn(relay(client, target.clone(), line.clone()));
                continue;
            }
            drop(listener);
            links.abort_all();
            if line.wait_for(|line| *line == Line::Open).await.is_err() {
                return;
            }
            listener = bound_to(address).listen(128).unwrap();
        }
    });
    (url.into(), switch)
}

async fn relay(mut client: TcpStream, target: String, mut line: watch::Receiver<Line>) {
    let mut database = TcpStream::connect(target).await.unwrap();
    client.set_nodelay(true).unwrap();
    database.set_nodelay(true).unwrap();
    let is_silent = async { line.wait_for(|line| *line == Line::Silent).await.is_ok() };
    tokio::select! {
        biased;
        _ = is_silent => {}
        _ = tokio::io::copy_bidirectional(&mut client, &mut database) => return,
    }
    line.wait_for(|line| *line != Line::Silent).await.ok();
}

async fn goes_away_and_comes_back(database: TestDatabase, how: Line) {
    let (url, switch) = proxy(&database);
    let mut command = serve(&database, 0);
    command.env("COUNTERSIGN_DATABASE_URL", url);
    let mut server = ServerProcess::start(command.arg("--public-read"));
    let api = Api::of(&server);
    let teams = Teams::create(&api).await;
    let mut story = Story::new("orders").play(2, &api, &teams).await;

    switch.send_replace(how);
    until("/readyz tells", async || {
        api.page("/readyz").await.status == 503
    })
    .await;
    // Left to themselves, the pools would wait 10 seconds for a read and 60 for a write.
    let refusals = async {
        let team = r#"{"slug": "late", "name": "Late"}"#;
        [
            story.step(&api, &teams).await.unwrap_err().unwrap(),
            api.call(ServerProcess::ADMIN_TOKEN, "POST /teams", team)
                .await,
            api.call(&teams.consumer, "GET /contracts", "").await,
            api.page("/contracts/orders").await,
            api.page("/readyz").await,
        ]
    };
    for refusal in timeout(Duration::from_secs(9), refusals).await.unwrap() {
        refusal.says(503, "database is not available");
        assert_eq!(refusal.headers["retry-after"], "5");
    }
    api.page("/healthz").await.says(200, "ok");
    assert_eq!(api.metric("countersign_database_up").await, 0.0);

    switch.send_replace(Line::Open);
    until("it is ready", async || {
        api.page("/readyz").await.status == 200
    })
    .await;
    let stories = [story.play(STEPS, &api, &teams).await];
    search_agrees(&api, &acknowledged(&database.url(), &stories).await).await;

    switch.send_replace(how);
    terminate(&server);
    exits_cleanly(&mut server).await;
}

#[test]
fn postgresql_stops_and_starts_again() {
    run_on(Engine::Postgres, async |database| {
        goes_away_and_comes_back(database, Line::Refusing).await;
    });
}

#[test]
fn postgresql_falls_silent_and_answers_again() {
    run_on(Engine::Postgres, async |database| {
        goes_away_and_comes_back(database, Line::Silent).await;
    });
}
