//! Single sign-on against a stand-in for GitHub Enterprise Server on loopback.

use std::collections::HashMap;
use std::fs::File;

use axum::extract::{Path, Query};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use oauth2::{PkceCodeChallenge, PkceCodeVerifier};
use serde_json::{Value, json};
use testing::{Engine, ServerProcess};
use url::Url;

use crate::client::{Answer, Visitor, command};

type Values = HashMap<String, String>;

/// A code is `LOGIN.CHALLENGE`. Like GitHub, it refuses with the status 200.
async fn access_token(body: String) -> Json<Value> {
    let form: Values = serde_html_form::from_str(&body).unwrap();
    let (login, challenge) = form["code"].split_once('.').unwrap();
    let verifier = PkceCodeVerifier::new(form["code_verifier"].clone());
    let is_right = PkceCodeChallenge::from_code_verifier_sha256(&verifier).as_str() == challenge;
    Json(match login {
        _ if !is_right || form["client_secret"] != "hunter2" => {
            json!({"error": "bad_verification_code"})
        }
        "garbled" => json!({"access_token": "gho_garbled"}),
        _ => {
            json!({"access_token": format!("gho_{login}"), "token_type": "bearer", "scope": "read:org,user:email"})
        }
    })
}

async fn api(
    Path(path): Path<String>,
    Query(query): Query<Values>,
    headers: HeaderMap,
) -> Result<Json<Value>, StatusCode> {
    let login = headers["authorization"]
        .to_str()
        .unwrap()
        .strip_prefix("Bearer gho_")
        .unwrap();
    let team = |org, slug| json!({"slug": slug, "organization": {"login": org}});
    Ok(Json(match (path.as_str(), login) {
        (_, "unlucky") => return Err(StatusCode::BAD_GATEWAY),
        ("user", "member" | "renamed" | "throttled" | "departed") => {
            json!({"id": 1, "login": login, "name": null})
        }
        ("user", _) => json!({"id": 2, "login": login, "name": null}),
        ("user/memberships/orgs/shop", "outsider" | "departed") => {
            return Err(StatusCode::NOT_FOUND);
        }
        ("user/memberships/orgs/shop", "throttled") => return Err(StatusCode::FORBIDDEN),
        ("user/memberships/orgs/shop", "invited") => json!({"state": "pending"}),
        ("user/memberships/orgs/shop", _) => json!({"state": "active"}),
        ("user/emails", _) => json!([
            {"email": "unverified@example.com", "primary": true, "verified": false},
            {"email": format!("{login}@example.com"), "primary": false, "verified": true},
        ]),
        ("user/teams", "member") if query["page"] == "1" => {
            json!(vec![team("elsewhere", "it"); 100])
        }
        ("user/teams", "member") => json!([team("Shop", "data-eng")]),
        ("user/teams", _) => json!([]),
        _ => return Err(StatusCode::NOT_FOUND),
    }))
}

async fn sign_on(server: &ServerProcess, login: &str) -> (Visitor, Answer) {
    let mut person = Visitor::of(server);
    let url = Url::parse(person.get("/sign-on").await.location()).unwrap();
    let query: Values = url.query_pairs().into_owned().collect();
    assert_eq!(url.path(), "/login/oauth/authorize");
    assert_eq!(query["scope"], "read:org user:email");
    let back = query["redirect_uri"].strip_prefix(&server.url).unwrap();
    let back = format!(
        "{back}?state={}&code={login}.{}",
        query["state"], query["code_challenge"]
    );
    let answer = person.get(&back).await;
    (person, answer)
}

#[test]
fn members_of_the_organisation_sign_in_with_their_teams() {
    testing::run_on(Engine::Sqlite, async |database| {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("--github-url=http://{}", listener.local_addr().unwrap());
        let github = Router::new()
            .route("/login/oauth/access_token", post(access_token))
            .route("/api/v3/{*path}", get(api));
        tokio::spawn(axum::serve(listener, github).into_future());
        let log = database.folder().join("log");
        let server = ServerProcess::start(
            command(&database)
                .args([&url, "--github-orgs=other,Shop", "--sign-on-client-id=app"])
                .arg("--sign-on-admin-groups=elsewhere/it")
                .env("COUNTERSIGN_SIGN_ON_CLIENT_SECRET", "hunter2")
                .stderr(File::create(&log).unwrap()),
        );
        let mut admin = Visitor::set_up(&server).await;
        let settings = [("name", "Data"), ("groups", "shop/data-eng\r\n")];
        admin
            .post("/teams/data/settings", &settings)
            .await
            .location();
        Visitor::of(&server)
            .get("/sign-in")
            .await
            .shows(200, "Continue with GitHub");

        let (mut member, answer) = sign_on(&server, "member").await;
        assert_eq!(answer.location(), "/home");
        let account = member.get("/account").await;
        account.shows(200, "member@example.com");
        account.shows(200, "href=\"/teams/data\"");
        assert_eq!(member.get("/people").await.status, 403);

        let team = admin.read("/teams/data").await;
        assert!(team.contains("From the group shop/data-eng"), "{team}");
        assert!(team.contains("back at their next sign-in"), "{team}");

        sign_on(&server, "renamed").await.1.location();
        let account = member.get("/account").await;
        account.shows(200, "renamed@example.com");
        assert!(!account.text().contains("href=\"/teams/data\""));

        for (login, status) in [("throttled", 200), ("departed", 303)] {
            sign_on(&server, login)
                .await
                .1
                .shows(403, "is for members of");
            assert_eq!(member.get("/account").await.status, status, "{login}");
        }

        for (login, status, words) in [
            ("outsider", 403, "is for members of other and shop"),
            ("invited", 403, "is for members of other and shop"),
            ("unlucky", 503, "is not answering"),
            ("garbled", 400, "could not be accepted"),
            ("member.x", 400, "could not be accepted"),
        ] {
            let (mut person, answer) = sign_on(&server, login).await;
            answer.shows(status, words);
            assert!(person.get("/").await.location().starts_with("/sign-in"));
        }
        let log = std::fs::read_to_string(log).unwrap();
        assert!(log.contains("bad_verification_code"), "{log}");
        let record = log + &admin.get("/governance?tab=audit").await.text();
        assert!(
            !record.contains("gho_") && !record.contains("hunter2"),
            "{record}"
        );
    });
}
