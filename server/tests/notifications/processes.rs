//! The real server binary, with a real mail server and a webhook receiver.

use std::collections::BTreeSet;
use std::process::Command;

use catalog::Clock;
use catalog::notifications::ChannelKind::{Email, Webhook};
use catalog::notifications::DeliveryState;
use serde_json::{Value, json};
use testing::{Company, Engine, Orders, ServerProcess, TestDatabase, run_on};
use tokio::net::TcpListener;

use crate::office::{Office, loopback, until};
use crate::receiver::Receiver;
use crate::sink::{FROM, Sink};
use crate::webhooks::is_signed;

testing::on_both_databases!(a_notice_arrives_although_its_server_was_killed);

const BINARY: &str = env!("CARGO_BIN_EXE_countersign-server");

/// The test only sets the scene and looks. Whatever is sent, a server process sends.
async fn open(database: TestDatabase) -> Office {
    Office::with(
        Company::with_clock(database, Clock::system()).await,
        loopback(),
    )
    .await
}

fn command(office: &Office, replica: usize, smtp_url: &str) -> Command {
    let mut command = ServerProcess::command(BINARY, &office.database, replica);
    command
        .args([
            "--mail-from",
            FROM,
            "--webhook-allow-subnets",
            "127.0.0.1/32",
        ])
        .env("COUNTERSIGN_SMTP_URL", smtp_url);
    command
}

async fn propose(office: &Office, server: &ServerProcess) {
    let body = json!({"document": Orders::new("2.0.0", &["id", "note"]).to_string()});
    let (status, answer) = office
        .call(&server.url, "payments", "POST /proposals", body)
        .await;
    assert_eq!(status, 201, "{answer}");
}

/// Waits until all the team's deliveries have arrived, and returns their event ids.
async fn delivered_events(office: &Office, team: &str) -> BTreeSet<String> {
    until("all have arrived", async || {
        let deliveries = office.deliveries(team).await;
        deliveries
            .iter()
            .all(|delivery| delivery.state == DeliveryState::Delivered)
    })
    .await;
    let deliveries = office.deliveries(team).await;
    deliveries
        .into_iter()
        .map(|delivery| delivery.event)
        .collect()
}

#[test]
fn two_servers_on_one_postgresql_send_each_notice_once() {
    run_on(Engine::Postgres, async |database| {
        let Some(sink) = Sink::start() else { return };
        let (office, receiver) = (open(database).await, Receiver::start().await);
        for team in ["finance", "fraud"] {
            office
                .add(team, Email, &format!("{team}@example.com"))
                .await;
            office.add(team, Webhook, &receiver.url()).await;
        }
        let start = |replica| {
            let mut command = command(&office, replica, &sink.plain_url());
            ServerProcess::start(command.args(["--delivery-timeout", "300"]))
        };
        let servers = [start(1), start(2)];

        // A server makes one call at a time to a channel, so with two channels a third hanging
        // call shows that both servers are at work on the queue.
        receiver.hang();
        propose(&office, &servers[0]).await;
        for minor in 1..=20 {
            office.publish_news(minor).await;
        }
        until("both servers call", async || receiver.calls().len() >= 3).await;
        receiver.answer(200);

        let mut events = delivered_events(&office, "finance").await;
        events.extend(delivered_events(&office, "fraud").await);
        drop(servers);
        assert_eq!(events.len(), 42);
        let mut called: Vec<_> = receiver
            .calls()
            .iter()
            .map(|c| c.header("webhook-id").to_owned())
            .collect();
        called.sort();
        assert_eq!(called, Vec::from_iter(events.clone()));
        let mut mailed: Vec<_> = sink
            .mail()
            .iter()
            .map(|m| m.header("Message-ID").to_owned())
            .collect();
        mailed.sort();
        let expected: Vec<_> = events
            .iter()
            .map(|event| format!("<{event}@example.com>"))
            .collect();
        assert_eq!(mailed, expected);
    });
}

async fn a_notice_arrives_although_its_server_was_killed(database: TestDatabase) {
    let Some(sink) = Sink::start() else { return };
    let (office, receiver) = (open(database).await, Receiver::start().await);
    office.add("finance", Email, "finance@example.com").await;
    let secret = office
        .add("finance", Webhook, &receiver.url())
        .await
        .secret
        .unwrap();

    // The first server's calls get no answer, so it dies holding both leases.
    let mute = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mute_url = format!("smtp://{}?tls=off", mute.local_addr().unwrap());
    receiver.hang();
    let doomed =
        ServerProcess::start(command(&office, 1, &mute_url).args(["--delivery-timeout", "2"]));
    propose(&office, &doomed).await;
    let _smtp_connection = mute.accept().await.unwrap();
    until("the webhook is called", async || {
        !receiver.calls().is_empty()
    })
    .await;
    drop(doomed);
    let interrupted = receiver.calls().len();
    let deliveries = office.deliveries("finance").await;
    let states: Vec<_> = deliveries.iter().map(|delivery| delivery.state).collect();
    assert_eq!(states, [DeliveryState::Pending; 2]);

    receiver.answer(200);
    let _successor = ServerProcess::start(&mut command(&office, 2, &sink.plain_url()));
    let event = delivered_events(&office, "finance")
        .await
        .pop_first()
        .unwrap();
    let [mail] = sink.mail().try_into().unwrap();
    assert_eq!(mail.header("Message-ID"), format!("<{event}@example.com>"));
    let calls = receiver.calls();
    assert_eq!(calls.len(), interrupted + 1);
    assert!(
        calls
            .iter()
            .all(|call| call.header("webhook-id") == event && is_signed(call, &secret))
    );
}

/// The outcome of a test on the first channel of finance.
async fn send_test(office: &Office, command: &mut Command) -> Value {
    let server = ServerProcess::start(command);
    let request = "POST /teams/finance/channels/1/test";
    office
        .call(&server.url, "finance", request, Value::Null)
        .await
        .1
}

#[test]
fn mail_goes_over_tls_with_a_password_to_a_server_that_is_trusted() {
    for (mode, scheme) in [("starttls", "smtp"), ("tls", "smtps")] {
        run_on(Engine::Sqlite, async |database| {
            let (Some(sink), Some(other)) = (Sink::start_with(mode), Sink::start_with(mode)) else {
                return;
            };
            let office = open(database).await;
            office.add("finance", Email, "finance@example.com").await;
            let send = async |password: &str, trusted: &Sink| {
                let url = format!(
                    "{scheme}://robot%40example.com:{password}@127.0.0.1:{}",
                    sink.port
                );
                let mut command = command(&office, 1, &url);
                command.env("SSL_CERT_FILE", trusted.certificate());
                send_test(&office, &mut command).await["error"].to_string()
            };

            let error = send("p%40ss%2Fword", &other).await;
            assert!(error.contains("certificate"), "{mode}: {error}");
            let error = send("wr0ng", &sink).await;
            assert!(
                error.contains("535") && !error.contains("wr0ng"),
                "{mode}: {error}"
            );
            assert_eq!(send("p%40ss%2Fword", &sink).await, "null");
            let [mail] = sink.mail().try_into().unwrap();
            assert!(mail.signed_in);
        });
    }
}

#[test]
fn the_proxy_of_the_environment_is_ignored() {
    run_on(Engine::Sqlite, async |database| {
        let office = open(database).await;
        let (receiver, proxy) = (Receiver::start().await, Receiver::start().await);
        office.add("finance", Webhook, &receiver.url()).await;
        let mut command = command(&office, 1, "");
        for name in ["HTTP_PROXY", "http_proxy", "ALL_PROXY"] {
            command.env(name, format!("http://{}", proxy.host()));
        }
        command.env_remove("NO_PROXY").env_remove("no_proxy");

        assert_eq!(send_test(&office, &mut command).await["delivered"], true);
        assert_eq!((receiver.calls().len(), proxy.calls().len()), (1, 0));
    });
}

#[test]
fn a_bad_flag_stops_the_start_and_its_password_is_not_printed() {
    let database = TestDatabase::new(Engine::Sqlite).unwrap();
    for (flags, expected) in [
        (
            "--smtp-url smtp://a:s3cr3t@localhost",
            "--mail-from: A sender is required",
        ),
        (
            "--smtp-url smtp://a:s3cr3t@localhost --mail-from me",
            "--mail-from: `me` is not a sender",
        ),
        (
            "--smtp-url imap://a:s3cr3t@localhost --mail-from a@example.com",
            "--smtp-url: Give a URL",
        ),
        (
            "--smtp-url smtp://a:s3cr3t/x@localhost --mail-from a@example.com",
            "percent-encoded",
        ),
        (
            "--smtp-url smtp://a:s3cr3t@localhost?tls=no --mail-from a@example.com",
            "?tls=off",
        ),
        (
            "--webhook-proxy a:s3cr3t@localhost",
            "--webhook-proxy: Give a URL",
        ),
        (
            "--webhook-allow-subnets 127.0.0.1,lan",
            "--webhook-allow-subnets: `lan` is not a subnet",
        ),
        ("--delivery-timeout 0", "--delivery-timeout"),
    ] {
        let mut command = ServerProcess::command(BINARY, &database, 0);
        let output = command.args(flags.split(' ')).output().unwrap();
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && error.contains(expected),
            "{flags}: {error}"
        );
        assert!(!error.contains("s3cr3t"), "{error}");
    }
}
