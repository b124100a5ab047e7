//! Clients that are slow, many or greedy, and a server that is told to stop.

use std::time::Duration;

use testing::{Engine, ServerProcess, TestDatabase, run_on};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::story::{STEPS, Story, Teams, acknowledged, document};
use crate::support::{
    Api, MIB, after_shell, exits_cleanly, quick_or_full, serve, terminate, until,
};

const PUBLISH_FORM: &str = "POST /publish";

/// With the usual 1,024 open files, and killed if it asks for more than 1 GiB of memory.
async fn start_capped(database: &TestDatabase, flags: &str) -> (ServerProcess, Api, Teams) {
    server::Limits::default().within_open_files();
    let mut command = serve(database, 0);
    command.arg("--public-read").args(flags.split_whitespace());
    // Stacks count towards the cap, and their number would follow the machine's cores.
    command.env("TOKIO_WORKER_THREADS", "2");
    let caps = "ulimit -Sn 1024 && ulimit -d 1048576";
    let server = ServerProcess::start(&mut after_shell(&[], caps, &command));
    let api = Api::of(&server);
    let teams = Teams::create(&api).await;
    (server, api, teams)
}

fn report_peak_memory(server: &ServerProcess, under: &str) {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.id()));
    let status = status.unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    println!(
        "peak memory under {under}: {}",
        peak.unwrap_or("unknown").trim()
    );
}

/// A connection on which this much has been sent. It reads little ahead.
async fn send(api: &Api, text: &str) -> TcpStream {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(16 * 1024).unwrap();
    let address = api.url.strip_prefix("http://").unwrap().parse().unwrap();
    let mut stream = socket.connect(address).await.unwrap();
    stream.write_all(text.as_bytes()).await.unwrap();
    stream
}

fn head(call: &str, token: &str, more: &str) -> String {
    format!("{call} HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {token}\r\n{more}\r\n\r\n")
}

/// Reads until these words have come, or the connection ends.
async fn read_to(stream: &mut TcpStream, words: &str) -> String {
    let (mut text, mut buffer) = (String::new(), [0; 4096]);
    while !text.contains(words) {
        let read = timeout(Duration::from_secs(90), stream.read(&mut buffer)).await;
        match read.expect("an answer or the end") {
            Ok(0) | Err(_) => break,
            Ok(size) => text.push_str(&String::from_utf8_lossy(&buffer[..size])),
        }
    }
    text
}

async fn status(stream: &mut TcpStream) -> u16 {
    let answer = read_to(stream, "\r\n").await;
    answer.split(' ').nth(1).expect("a status").parse().unwrap()
}

/// Sends so many MiB of spaces, in chunks or with their length announced. Returns the status.
async fn upload(api: Api, token: String, call: &str, mib: usize, is_chunked: bool) -> u16 {
    let spaces = " ".repeat(MIB);
    let (kind, before, after) = match call {
        PUBLISH_FORM => (
            "multipart/form-data; boundary=b",
            "--b\r\nContent-Disposition: form-data; name=\"document\"\r\n\r\n",
            "\r\n--b--\r\n",
        ),
        _ => ("application/x-www-form-urlencoded", "", ""),
    };
    let framing = match is_chunked {
        true => "Transfer-Encoding: chunked".to_owned(),
        false => format!("Content-Length: {}", before.len() + mib * MIB + after.len()),
    };
    let framed = |piece: &str| match is_chunked && !piece.is_empty() {
        true => format!("{:x}\r\n{piece}\r\n", piece.len()),
        false => piece.to_owned(),
    };
    let (first, piece) = (framed(before), framed(&spaces));
    let end = framed(after) + if is_chunked { "0\r\n\r\n" } else { "" };
    let more = format!("Content-Type: {kind}\r\n{framing}");
    let mut stream = send(&api, &(head(call, &token, &more) + &first)).await;
    for piece in std::iter::repeat_n(&piece, mib).chain([&end]) {
        // On a slow machine the server stops discarding before the end.
        if stream.write_all(piece.as_bytes()).await.is_err() {
            break;
        }
    }
    status(&mut stream).await
}

#[test]
fn slow_clients_are_dropped_and_the_others_served() {
    run_on(Engine::Sqlite, async |database| {
        let (_server, api, teams) = start_capped(&database, "--client-timeout 2").await;
        let large = format!("{}# {}\n", document("large", 1), "x".repeat(MIB));
        api.call(&teams.producer, "POST /contracts", large)
            .await
            .json(201);

        let publish = head(
            "POST /api/v1/contracts",
            &teams.producer,
            "Content-Length: 9999",
        );
        let sign_in = head("POST /sign-in", "", "Content-Length: 9999");
        let mut slow = JoinSet::new();
        for _ in 0..quick_or_full(50, 500) {
            let starts = [
                ("", ""),
                ("GET / HTTP/1.1\r\nX: ", ""),
                (publish.as_str(), "408"),
                (sign_in.as_str(), "408"),
            ];
            for (start, expected) in starts {
                let (mut stream, is_mute) = (send(&api, start).await, start.is_empty());
                // A byte now and then must not keep the connection.
                slow.spawn(async move {
                    let pause = Duration::from_millis(300);
                    while !is_mute && timeout(pause, stream.readable()).await.is_err() {
                        stream.write_all(b"x").await.ok();
                    }
                    let answer = read_to(&mut stream, "never").await;
                    assert_eq!(answer.split(' ').nth(1).unwrap_or_default(), expected);
                });
            }
        }
        // This one asks for far more than the sockets can hold, and reads none of it.
        let source = head(
            "GET /api/v1/contracts/large/source",
            &teams.producer,
            "X: y",
        );
        let _deaf = send(&api, &source.repeat(40)).await;

        Story::new("orders").play(STEPS, &api, &teams).await;
        slow.join_all().await;
        until("only this connection is left", async || {
            api.metric("countersign_http_connections").await == 1.0
        })
        .await;
    });
}

#[test]
fn a_thousand_event_streams_all_get_the_news_and_do_not_hold_up_a_stop() {
    run_on(Engine::Sqlite, async |database| {
        let (mut server, api, teams) = start_capped(&database, "--max-connections 2000").await;
        let seen = api.metric("countersign_events_total").await;
        let request = head(
            &format!("GET /live?seen={seen}"),
            "",
            "Accept-Encoding: gzip",
        );
        let mut streams = Vec::new();
        for _ in 0..1000 {
            let mut stream = send(&api, &request).await;
            assert!(read_to(&mut stream, "up to date").await.contains("200 OK"));
            streams.push(stream);
        }
        assert_eq!(api.metric("countersign_event_streams").await, 1000.0);
        assert_eq!(status(&mut send(&api, &request).await).await, 503);

        Story::new("orders").play(STEPS, &api, &teams).await;
        for stream in &mut streams {
            assert!(read_to(stream, "data:").await.contains("data:"));
        }
        report_peak_memory(&server, "1,000 event streams");
        streams.truncate(500);
        until("closed streams are let go", async || {
            api.metric("countersign_event_streams").await == 500.0
        })
        .await;

        terminate(&server);
        let last_chunk = "\r\n0\r\n\r\n";
        for stream in &mut streams {
            assert!(read_to(stream, last_chunk).await.ends_with("0\r\n\r\n"));
        }
        exits_cleanly(&mut server).await;
    });
}

#[test]
fn a_body_past_each_limit_is_refused() {
    run_on(Engine::Sqlite, async |database| {
        let (server, api, teams) = start_capped(&database, "").await;
        let limits = [
            ("POST /sign-in", 2),
            ("POST /api/v1/contracts", 8),
            ("POST /api/v1/proposals", 32),
            ("POST /contracts/orders/subscribe", 40),
            ("POST /api/v1/results", 256),
        ];
        for (call, limit) in limits {
            for is_chunked in [false, true] {
                let sent = upload(
                    api.clone(),
                    teams.producer.clone(),
                    call,
                    limit + 1,
                    is_chunked,
                );
                assert_eq!(sent.await, 413, "{call}, chunked: {is_chunked}");
            }
        }
        let more = "Content-Length: 99999999999\r\nExpect: 100-continue";
        let mut polite = send(&api, &head("POST /api/v1/results", &teams.producer, more)).await;
        assert_eq!(status(&mut polite).await, 413);
        let long_header = format!("X: {}", "x".repeat(65 * 1024));
        let mut wordy = send(&api, &head("GET /", "", &long_header)).await;
        assert_eq!(status(&mut wordy).await, 431);

        assert_eq!(api.metric("countersign_upload_bytes").await, 0.0);
        Story::new("orders").play(STEPS, &api, &teams).await;
        report_peak_memory(&server, "bodies past each limit");
    });
}

#[test]
fn large_bodies_that_together_pass_the_memory_leave_the_others_served() {
    // Each way of reading a body, with its answer to spaces that it has read whole.
    let readers = [
        ("POST /api/v1/results", 60, 422),
        ("POST /registry/subjects/orders/versions", 15, 400),
        (PUBLISH_FORM, 33, 401),
    ];
    for (call, mib, when_read) in readers {
        run_on(Engine::Sqlite, async |database| {
            let (server, api, teams) = start_capped(&database, "").await;
            let mut uploads = JoinSet::new();
            for number in 0..quick_or_full(1440, 4800) / mib {
                let token = teams.producer.clone();
                uploads.spawn(upload(api.clone(), token, call, mib, number % 2 == 0));
            }
            Story::new("orders").play(STEPS, &api, &teams).await;
            let mut statuses = uploads.join_all().await;
            statuses.sort();
            statuses.dedup();
            assert_eq!(statuses, [when_read, 503], "{call}");
            assert_eq!(api.metric("countersign_upload_bytes").await, 0.0);
            report_peak_memory(&server, &format!("many large bodies for {call}"));
        });
    }
}

#[test]
fn sigterm_lets_a_write_finish_and_cuts_off_a_client_that_never_does() {
    run_on(Engine::Sqlite, async |database| {
        let (mut server, api, teams) = start_capped(&database, "").await;
        let text = document("orders", 1);
        let more = format!("Content-Length: {}\r\nExpect: 100-continue", text.len());
        let request = head("POST /api/v1/contracts", &teams.producer, &more);
        let (mut writer, mut straggler) = (send(&api, &request).await, send(&api, &request).await);
        assert_eq!(
            (status(&mut writer).await, status(&mut straggler).await),
            (100, 100)
        );
        let mut idle = send(&api, &head("GET /healthz", "", "X: y")).await;
        read_to(&mut idle, "ok\n").await;

        terminate(&server);
        assert_eq!(read_to(&mut idle, "never").await, "");
        sleep(Duration::from_millis(500)).await;
        writer.write_all(text.as_bytes()).await.unwrap();
        assert_eq!(status(&mut writer).await, 201);
        exits_cleanly(&mut server).await;

        let mut story = Story::new("orders");
        story.done = 1;
        acknowledged(&database.url(), &[story]).await;
    });
}

#[test]
fn the_registry_on_its_own_port_has_the_same_limits_metrics_and_drain() {
    run_on(Engine::Sqlite, async |database| {
        let flags = "--registry-listen 127.0.0.1:0 --client-timeout 3";
        let (mut server, _, teams) = start_capped(&database, flags).await;
        let registry = Api::at(server.registry_url.clone().unwrap());
        let (call, token) = ("POST /subjects/orders/versions", teams.producer);
        assert_eq!(
            upload(registry.clone(), token.clone(), call, 17, true).await,
            413
        );

        let schema = r#"{"schema": "\"string\""}"#;
        let more = format!("Content-Length: {}\r\nExpect: 100-continue", schema.len());
        let request = head(call, &token, &more);
        let mut slow = send(&registry, &request).await;
        assert!(
            read_to(&mut slow, "never")
                .await
                .contains("408 Request Timeout")
        );
        let labels = r#"method="POST",route="/subjects/{subject}/versions",status="408""#;
        let series = format!("countersign_http_requests_total{{{labels}}}");
        assert_eq!(Api::of(&server).metric(&series).await, 1.0);

        let mut writer = send(&registry, &request).await;
        assert_eq!(status(&mut writer).await, 100);
        terminate(&server);
        sleep(Duration::from_millis(500)).await;
        writer.write_all(schema.as_bytes()).await.unwrap();
        assert_eq!(status(&mut writer).await, 200);
        exits_cleanly(&mut server).await;
    });
}
