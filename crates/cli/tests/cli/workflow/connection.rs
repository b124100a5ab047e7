//! Which server is called, with which token, and what happens when it is not there.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::thread::JoinHandle;

use super::Office;
use crate::support::Run;

fn run_at(office: &Office, url: &str, arguments: &str) -> Run {
    let mut command = office.command(arguments);
    office.sign(&mut command, "payments");
    command.env("COUNTERSIGN_URL", url);
    without_token(office, Run::of(command, ""))
}

#[track_caller]
fn without_token(office: &Office, run: Run) -> Run {
    let token = office.company.token("payments");
    assert!(!run.stdout.contains(token) && !run.stderr.contains(token));
    run
}

/// Gives one answer to one request, and returns its URL.
fn answer_once(head: &str, body: &str) -> (String, JoinHandle<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let answer = format!(
        "HTTP/1.1 {head}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
        body.len()
    );
    let serving = std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
        stream.write_all(answer.as_bytes()).unwrap();
        stream.read_to_end(&mut Vec::new()).ok();
    });
    (url, serving)
}

#[test]
fn a_server_that_is_gone_is_exit_2() {
    let office = Office::open();
    // Bound and never listening, so that no other test can be given the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    for arguments in [
        "gate contracts",
        "gate contracts --format json",
        "propose contracts",
        "publish contracts",
        "withdraw --ref main",
        "retire orders",
        "answer 1 ack",
        "subscribe orders --name a --purpose b",
    ] {
        run_at(&office, &url, arguments).cannot_tell("cannot reach");
    }
}

#[test]
fn an_answer_that_is_not_countersigns_is_exit_2() {
    let office = Office::open();
    let token = office.company.token("payments");
    let problem =
        format!(r#"{{"type": "about:blank", "title": "No", "status": 404, "detail": "{token}"}}"#);
    let redirect = format!("302 Found\r\nLocation: /sign-in/{token}");
    for (head, body) in [
        ("200 OK", "<html>Sign in</html>"),
        ("200 OK", r#"{"passed": true, "status": "published"}"#),
        ("204 No Content", ""),
        ("404 Not Found", &problem),
        ("502 Bad Gateway", token),
        (&redirect, ""),
    ] {
        for arguments in ["gate contracts", "publish contracts", "propose contracts"] {
            let (url, serving) = answer_once(head, body);
            run_at(&office, &url, arguments).cannot_tell(&url);
            serving.join().unwrap();
        }
    }
    run_at(&office, &format!("{}/api", office.url), "gate contracts")
        .cannot_tell("is not Countersign's");
}

#[test]
fn a_missing_or_wrong_setting_says_what_to_set() {
    let office = Office::open();
    let token = office.company.token("payments");
    Run::of(office.command("gate contracts"), "").cannot_tell("COUNTERSIGN_URL");
    run_at(&office, token, "gate contracts").cannot_tell("not a plain http or https URL");
    run_at(
        &office,
        &office.url.replace("://", &format!("://ci:{token}@")),
        "gate contracts",
    )
    .cannot_tell("no password");
    run_at(&office, &format!("{}/", office.url), "gate contracts").exits(0);
    for (wrong, reason) in [
        ("", "there is no token"),
        ("revoked", "does not accept the token"),
        ("a\nb", "characters"),
    ] {
        let mut command = office.command("gate contracts");
        command
            .env("COUNTERSIGN_URL", &office.url)
            .env("COUNTERSIGN_TOKEN", wrong);
        Run::of(command, "").cannot_tell(reason);
    }
}

#[test]
fn a_login_is_private_and_serves_only_its_own_server() {
    let office = Office::open();
    let token = office.company.token("payments");
    let run = |arguments: &str, input: &str| {
        without_token(&office, Run::of(office.command(arguments), input))
    };
    let login = format!("login {}", office.url);
    let file = office
        .folder
        .path(".git/config-home/countersign/login.json");

    run(&login, "wrong\n").cannot_tell("does not accept the token");
    run(&login, "").cannot_tell("no token was given");
    run(&format!("{login} {token}"), "").cannot_tell("history");
    assert!(!file.exists());

    run(&login, &format!("{token}\n"))
        .exits(0)
        .prints("payments");
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777,
        0o600
    );
    run("gate contracts", "").exits(0);

    let other = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut command = office.command("gate contracts");
    command.env(
        "COUNTERSIGN_URL",
        format!("http://{}", other.local_addr().unwrap()),
    );
    Run::of(command, "").cannot_tell("there is no token for");
    other.set_nonblocking(true).unwrap();
    assert!(other.accept().is_err(), "the other server was not called");

    std::fs::write(&file, format!("\"{token}\"")).unwrap();
    run("gate contracts", "").cannot_tell("is damaged");
    run("logout", "").exits(0);
    run("gate contracts", "").cannot_tell("no server is set");
}
