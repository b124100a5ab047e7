//! Every refusal is a problem document that names the place, and changes nothing.

use std::io::{Read, Write};
use std::net::TcpStream;

use reqwest::Method;
use serde_json::json;
use testing::{Orders, TestDatabase};

use crate::client::{Api, send};

testing::on_both_databases!(
    a_bad_document_is_refused_with_its_place,
    a_client_that_sends_too_much_gets_to_hear_so,
    bad_json_names_its_key,
    a_bad_path_or_query_names_its_part,
    json_is_read_whatever_its_content_type,
    every_list_refuses_a_misspelt_filter,
    an_objection_cannot_ask_for_a_day_in_the_past,
);

const MIB: usize = 1024 * 1024;

async fn a_bad_document_is_refused_with_its_place(database: TestDatabase) {
    let api = Api::with_proposal(database).await;
    let before = api.company.catalog.audit().last_event().await.unwrap();
    let valid = Orders::new("1.1.0", &["id", "total", "note", "tax"]);
    let bomb: String = (1..12)
        .map(|n| {
            format!(
                "a{n}: &a{n} [{}]\n",
                vec![format!("*a{}", n - 1); 9].join(", ")
            )
        })
        .collect();
    let nested = (0..70).fold("{name: leaf}".to_owned(), |inner, _| {
        format!("{{name: a, logicalType: object, properties: [{inner}]}}")
    });
    let documents = [
        (format!("{valid}      - {nested}"), 422, true),
        (format!("{valid}tags: [a, b\nother: 1: 2"), 422, true),
        (
            format!("{valid}x: {}{}", "[".repeat(5000), "]".repeat(5000)),
            422,
            true,
        ),
        (format!("{valid}a0: &a0 [x]\n{bomb}"), 422, true),
        (format!("{valid}domain: a\0b"), 422, true),
        (format!("{valid}domain: \"a\\0b\""), 422, true),
        (String::new(), 422, false),
        (format!("{valid}#{}", "x".repeat(8 * MIB)), 413, false),
    ];
    for (text, status, has_place) in documents {
        let replies = [
            api.post("payments", "/contracts", &text).await,
            api.post("payments", "/gate", &text).await,
            api.put("payments", "/proposals/1", &text).await,
            api.post("payments", "/proposals", json!({"document": text}))
                .await,
        ];
        for reply in replies {
            let problem = reply.problem(status, "");
            if has_place {
                assert!(
                    problem["line"].as_u64() >= Some(14) && problem["column"].is_u64(),
                    "{problem}"
                );
                assert!(problem["rule"].is_string(), "{problem}");
            }
        }
    }
    assert_eq!(
        api.company.catalog.audit().last_event().await.unwrap(),
        before
    );
}

/// Like many clients, it reads nothing until it has written everything.
async fn a_client_that_sends_too_much_gets_to_hear_so(database: TestDatabase) {
    let api = Api::start(database).await;
    let valid = api.company.token("payments");
    let size = 40 * MIB;
    for (path, token, is_chunked, status) in [
        ("contracts", valid, false, 413),
        ("contracts", valid, true, 413),
        ("teams", valid, false, 413),
        ("contracts", "wrong", false, 401),
        ("nowhere", valid, false, 404),
    ] {
        let (framing, end) = match is_chunked {
            true => (
                format!("Transfer-Encoding: chunked\r\n\r\n{size:x}\r\n"),
                "\r\n0\r\n\r\n",
            ),
            false => (format!("Content-Length: {size}\r\n\r\n"), ""),
        };
        let head = format!(
            "POST /api/v1/{path} HTTP/1.1\r\nHost: a\r\nConnection: close\r\nAuthorization: Bearer {token}\r\n{framing}"
        );
        let mut stream = TcpStream::connect(api.origin.trim_start_matches("http://")).unwrap();
        let exchange = tokio::task::spawn_blocking(move || {
            stream.write_all(&[head.as_bytes(), &vec![b'x'; size], end.as_bytes()].concat())?;
            let mut answer = String::new();
            stream.read_to_string(&mut answer).map(|_| answer)
        });
        let answer = exchange.await.unwrap().unwrap();
        assert!(
            answer.starts_with(&format!("HTTP/1.1 {status}")),
            "{answer}"
        );
        assert!(answer.contains("application/problem+json"), "{answer}");
    }
}

async fn bad_json_names_its_key(database: TestDatabase) {
    let api = Api::with_proposal(database).await;
    let (answers, runs) = ("/proposals/1/answers", "/contracts/orders/runs");
    let long = json!({"answer": "x".repeat(MIB)}).to_string();
    let deep = format!(r#"{{"answer": "ack", "comment": {}}}"#, "[".repeat(100_000));
    for (path, body, field, words) in [
        (answers, "", None, "must be a JSON object"),
        (answers, r#"["ack"]"#, None, "must be a JSON object"),
        (answers, "{\n\"answer\": ", None, "line 2"),
        (
            answers,
            r#"{"answer": "ack"} {}"#,
            None,
            "trailing characters",
        ),
        (
            answers,
            r#"{"answer": "ack", "answer": "object"}"#,
            None,
            "duplicate field `answer`",
        ),
        (answers, "{}", Some("answer"), "`answer` is required"),
        (
            answers,
            r#"{"answer": "yes"}"#,
            Some("answer"),
            "`ack`, `ready`, `object`",
        ),
        (answers, &long, Some("answer"), "…"),
        (answers, &deep, Some("comment"), "expected a string"),
        (
            answers,
            r#"{"answer": "ack", "coment": ""}"#,
            Some("coment"),
            "no key `coment`",
        ),
        (
            answers,
            r#"{"answer": "ack", "comment": "a\u0000"}"#,
            Some("comment"),
            "NUL",
        ),
        (
            runs,
            r#"{"checked_at": "today", "checks": []}"#,
            Some("checked_at"),
            "`checked_at`",
        ),
        (
            runs,
            r#"{"checks": [{"name": "a", "passed": 1}]}"#,
            Some("checks[0].passed"),
            "boolean",
        ),
        (
            runs,
            r#"{"checks": [{"name": "a"}]}"#,
            Some("checks[0].passed"),
            "is required",
        ),
    ] {
        let who = if path == runs { "payments" } else { "fraud" };
        let reply = api.post(who, path, body).await;
        assert_eq!(
            reply.problem(422, words)["field"].as_str(),
            field,
            "{words}"
        );
        assert!(reply.body.len() < 1000);
    }
}

async fn a_bad_path_or_query_names_its_part(database: TestDatabase) {
    let api = Api::with_proposal(database).await;
    for (path, field) in [
        ("/proposals/one", "number"),
        ("/proposals/99999999999999999999", "number"),
        ("/contracts/%FF", "id"),
        ("/contracts?limit=-1", "limit"),
        ("/proposals?cursor=!", "cursor"),
        ("/proposals?state=done", "state"),
        ("/contracts/orders/lineage?direction=up", "direction"),
    ] {
        assert_eq!(
            api.get("fraud", path).await.problem(422, field)["field"],
            field
        );
    }
    for path in [
        "/contracts/a%00b",
        "/proposals/-1",
        "/proposals/2/timeline",
        "/requests/1",
        "/teams/x/members",
        "/pii-reviews/1",
    ] {
        api.get("fraud", path).await.problem(404, "");
    }
    for path in ["", "/", "/contracts/", "/contracts/a/b/c"] {
        api.get("nobody", path)
            .await
            .problem(404, "There is no route");
    }
    let wrong_method = api.delete("payments", "/contracts").await;
    wrong_method.problem(405, "does not take DELETE");
    assert_eq!(wrong_method.headers["allow"], "GET,HEAD,POST");
}

async fn json_is_read_whatever_its_content_type(database: TestDatabase) {
    let api = Api::with_proposal(database).await;
    for media_type in [
        "application/json",
        "application/x-www-form-urlencoded",
        "text/plain",
    ] {
        let request = api.request("fraud", Method::POST, "/proposals/1/answers");
        let request = request
            .header("content-type", media_type)
            .body("\u{feff} {\"answer\": \"ack\"}");
        assert_eq!(
            send(request).await.json(200)["consumers"][1]["answer"],
            "ack"
        );
    }
}

async fn every_list_refuses_a_misspelt_filter(database: TestDatabase) {
    let api = Api::with_proposal(database).await;
    let problem = api.get("finance", "/contracts?limit=5&onwer=fraud").await;
    let problem = problem.problem(422, "no parameter `onwer`");
    assert!(problem["hint"].as_str().unwrap().contains("`owner`"));
    let twice = api.get("finance", "/contracts?owner=a&owner=b").await;
    twice.problem(422, "`owner` may be given only once");

    let document = api.get("nobody", "/openapi.json").await.json(200);
    let mut lists = 0;
    for (template, item) in document["paths"].as_object().unwrap() {
        let parameters = item["get"]["parameters"].as_array().into_iter().flatten();
        let names = parameters
            .filter(|own| own["in"] == "query")
            .map(|own| &own["name"]);
        let names = Vec::from_iter(names);
        let answer = item["get"]["responses"]["200"].to_string();
        if answer.contains("/Page_") {
            assert!(names.contains(&&json!("cursor")), "{template}");
            lists += 1;
        } else if names.is_empty() {
            continue;
        }
        let fill = |part: &str| if part.starts_with('{') { "1" } else { part }.to_owned();
        let path = Vec::from_iter(template["/api/v1".len()..].split('/').map(fill)).join("/");
        let reply = api.get("admin", &format!("{path}?staet=open")).await;
        reply.problem(422, "no parameter `staet`");
    }
    assert!(lists > 30, "{lists}");
}

async fn an_objection_cannot_ask_for_a_day_in_the_past(database: TestDatabase) {
    let api = Api::with_proposal(database).await;
    let object = async |day: &str| {
        let body = json!({"answer": "object", "comment": "Audit", "needs_until": day});
        api.post("fraud", "/proposals/1/answers", body).await
    };
    let problem = object("2027-02-28")
        .await
        .problem(422, "28 February 2027 is in the past");
    assert_eq!(problem["field"], "needs_until");
    assert!(object("2027-03-01").await.status < 300);
}
