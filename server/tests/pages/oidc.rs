//! Single sign-on against a real OpenID Connect provider.

use std::collections::BTreeMap;
use std::fs::File;

use reqwest::Method;
use serde_json::{Value, json};
use testing::{Engine, IdentityProvider, ServerProcess, TestDatabase};
use url::Url;

use crate::client::{Answer, Visitor, command};

struct Scene {
    provider: IdentityProvider,
    server: ServerProcess,
    database: TestDatabase,
}

fn with_provider(flags: &[&str], test: impl AsyncFnOnce(Scene)) {
    let Some(provider) = IdentityProvider::start() else {
        return;
    };
    testing::run_on(Engine::Sqlite, async |database| {
        let log = File::create(database.folder().join("log")).unwrap();
        let server = ServerProcess::start(
            command(&database)
                .args(provider.flags())
                .args(flags)
                .stderr(log),
        );
        test(Scene {
            provider,
            server,
            database,
        })
        .await;
    });
}

fn analyst() -> Value {
    json!({"sub": "u1", "name": "An analyst", "email": "analyst@example.com", "email_verified": true})
}

impl Scene {
    /// Goes to the provider and signs in there. Returns the address that it sends the person to.
    async fn begin(&self, next: &str, claims: &Value) -> (Visitor, String) {
        let mut person = Visitor::of(&self.server);
        let mut url = Url::parse(
            person
                .get(&format!("/sign-on?next={next}"))
                .await
                .location(),
        )
        .unwrap();
        let mut cookies = BTreeMap::new();
        while url.path() != "/sign-on/callback" {
            let method = if url.path().starts_with("/interaction/") {
                Method::POST
            } else {
                Method::GET
            };
            let call = testing::http_client().request(method, url.clone());
            let form = serde_html_form::to_string([("claims", claims.to_string())]).unwrap();
            let sent = cookies
                .values()
                .cloned()
                .collect::<Vec<String>>()
                .join("; ");
            let answer = call.header("cookie", sent).body(form).send().await.unwrap();
            for cookie in answer.headers().get_all("set-cookie") {
                let pair = cookie.to_str().unwrap().split(';').next().unwrap();
                cookies.insert(pair.split('=').next().unwrap().to_owned(), pair.to_owned());
            }
            url = url
                .join(answer.headers()["location"].to_str().unwrap())
                .unwrap();
        }
        (person, format!("{}?{}", url.path(), url.query().unwrap()))
    }

    async fn sign_on(&self, claims: &Value) -> (Visitor, Answer) {
        let (mut person, callback) = self.begin("%2Finbox", claims).await;
        let answer = person.get(&callback).await;
        (person, answer)
    }

    fn log(&self) -> String {
        std::fs::read_to_string(self.database.folder().join("log")).unwrap()
    }
}

#[test]
fn the_page_to_return_to_is_always_ours() {
    with_provider(&[], async |scene| {
        for (next, landing) in [
            ("%2F%3Fq%3Da%2Bb%26x%3D%3B", "/?q=a+b&x=;"),
            ("%2F%2Fexample.com", "/home"),
            ("%2F%09%2Fexample.com", "/home"),
            ("https:%2F%2Fexample.com", "/home"),
            ("%2Fsign-on", "/home"),
        ] {
            let (mut person, callback) = scene.begin(next, &analyst()).await;
            assert_eq!(person.get(&callback).await.location(), landing);
        }
        let (mut person, callback) = scene.begin("%2Finbox", &analyst()).await;
        person.cookie = person
            .cookie
            .replace("next=%2Finbox", "next=%2F%2Fexample.com");
        assert_eq!(person.get(&callback).await.location(), "/home");
    });
}

#[test]
fn state_nonce_and_verifier_must_be_those_of_the_attempt() {
    with_provider(&[], async |scene| {
        let (mut owner, callback) = scene.begin("%2F", &analyst()).await;
        let (mut other, _) = scene.begin("%2F", &analyst()).await;
        other
            .get(&callback)
            .await
            .shows(400, "did not begin in this browser");
        let cookie = owner.cookie.clone();
        assert_eq!(owner.get(&callback).await.location(), "/home");
        other.cookie = cookie;
        other
            .get(&callback)
            .await
            .shows(400, "could not be accepted");

        for (part, cause) in [("nonce=", "nonce mismatch"), ("verifier=", "invalid_grant")] {
            let (mut person, callback) = scene.begin("%2F", &analyst()).await;
            person.cookie = person.cookie.replace(part, &format!("{part}x"));
            person
                .get(&callback)
                .await
                .shows(400, "could not be accepted");
            assert!(
                scene.log().lines().last().unwrap().contains(cause),
                "{}",
                scene.log()
            );
            assert!(
                person
                    .get("/inbox")
                    .await
                    .location()
                    .starts_with("/sign-in")
            );
        }

        let (mut person, callback) = scene.begin("%2F", &analyst()).await;
        person
            .get(&format!("{callback}&error=access_denied"))
            .await
            .shows(403, "cancelled");
        let code = callback
            .split("code=")
            .nth(1)
            .unwrap()
            .split('&')
            .next()
            .unwrap();
        for secret in [code, IdentityProvider::CLIENT_SECRET, "eyJ"] {
            assert!(!scene.log().contains(secret), "{}", scene.log());
        }
    });
}

#[test]
fn a_new_key_counts_at_once_and_an_unpublished_one_never() {
    with_provider(&[], async |scene| {
        assert_eq!(scene.sign_on(&analyst()).await.1.location(), "/inbox");
        scene.provider.change_key(true).await;
        assert_eq!(scene.sign_on(&analyst()).await.1.location(), "/inbox");
        scene.provider.change_key(false).await;
        scene
            .sign_on(&analyst())
            .await
            .1
            .shows(400, "could not be accepted");
        assert!(scene.log().contains("No matching key"), "{}", scene.log());
    });
}

#[test]
fn nested_claims_decide_who_comes_in_and_who_is_an_admin() {
    let flags = [
        "--oidc-groups-claim=realm_access.roles",
        "--sign-on-allowed-groups=staff",
        "--sign-on-admin-groups=it",
    ];
    with_provider(&flags, async |scene| {
        let with_role = |role| {
            let mut claims = analyst();
            claims["realm_access"] = json!({"roles": [role]});
            claims
        };
        scene
            .sign_on(&with_role("guests"))
            .await
            .1
            .shows(403, "none of the groups");
        let mut unverified = with_role("staff");
        unverified["email_verified"] = json!(false);
        scene
            .sign_on(&unverified)
            .await
            .1
            .shows(403, "has not verified");
        for (role, status) in [("staff", 403), ("it", 200)] {
            let (mut person, _) = scene.sign_on(&with_role(role)).await;
            assert_eq!(person.get("/people").await.status, status);
        }
    });
}

#[test]
fn a_provider_that_is_down_gets_a_page_and_stops_nothing() {
    with_provider(&[], async |scene| {
        let (mut early, _) = scene.sign_on(&analyst()).await;
        let (mut late, callback) = scene.begin("%2F", &analyst()).await;
        let flags = scene.provider.flags().map(str::to_owned);
        drop(scene.provider);
        late.get(&callback).await.shows(503, "is not answering");
        early.get("/account").await.shows(200, "An analyst");

        drop(scene.server);
        let server = ServerProcess::start(command(&scene.database).args(flags));
        let answer = Visitor::of(&server).get("/sign-on?next=%2Finbox").await;
        answer.shows(503, "is not answering");
        answer.shows(503, "href=\"/sign-on?next=%2Finbox\"");
        Visitor::set_up(&server)
            .await
            .get("/people")
            .await
            .shows(200, "An analyst");
    });
}

#[test]
fn a_wrong_flag_is_named_and_no_secret_is_printed() {
    testing::run_on(Engine::Sqlite, async |database| {
        const ID: &str = "--sign-on-client-id=x";
        const ISSUER: &str = "--oidc-issuer=https://id.example.com";
        let cases: [(&[&str], &str); 8] = [
            (&[ID], "--sign-on-client-id: Name the provider"),
            (&[ISSUER], "--sign-on-client-id: The application"),
            (
                &[ID, "--oidc-issuer=http://id.example.com"],
                "--oidc-issuer",
            ),
            (
                &[ID, "--oidc-issuer=https://me:hunter2@id.example.com"],
                "--oidc-issuer",
            ),
            (
                &[ID, "--oidc-issuer=https://accounts.google.com"],
                "--sign-on-allowed-groups",
            ),
            (&[ID, "--github-orgs=shop"], "--sign-on-client-secret"),
            (&[ID, ISSUER, "--github-orgs=shop"], "one provider"),
            (&[ID, ISSUER, "--demo"], "--demo"),
        ];
        for (flags, words) in cases {
            let output = command(&database).args(flags).output().unwrap();
            let error = String::from_utf8(output.stderr).unwrap();
            assert!(
                !output.status.success() && error.contains(words),
                "{flags:?}: {error}"
            );
            assert!(!error.contains("hunter2"));
        }
    });
}

#[test]
fn entra_id_is_read_by_its_own_claims() {
    with_provider(&["--sign-on-allowed-groups=staff"], async |scene| {
        scene.provider.fill_id_tokens().await;
        let claims = |more: Value| {
            let mut all = json!({"sub": "u1", "preferred_username": "analyst@example.com"});
            all.as_object_mut()
                .unwrap()
                .extend(more.as_object().unwrap().clone());
            all
        };
        let (email, groups) = ("analyst@example.com", ["staff"]);
        for unverified in [
            json!({"groups": groups, "email": email}),
            json!({"groups": groups, "email": email, "xms_edov": false}),
            json!({"groups": groups, "xms_edov": true}),
        ] {
            let answer = scene.sign_on(&claims(unverified)).await.1;
            answer.shows(403, "has not verified that analyst@example.com");
        }
        let verified = json!({"groups": groups, "email": email, "xms_edov": true});
        let (mut person, _) = scene.sign_on(&claims(verified)).await;

        // Nothing asks this endpoint.
        let sources = json!({"src1": {"endpoint": scene.provider.issuer}});
        for overage in [
            json!({"hasgroups": true}),
            json!({"_claim_names": {"groups": "src1"}, "_claim_sources": sources}),
        ] {
            scene
                .sign_on(&claims(overage))
                .await
                .1
                .shows(403, "more groups than");
            person.get("/account").await.shows(200, email);
        }
        scene
            .sign_on(&claims(json!({})))
            .await
            .1
            .shows(403, "none of the groups");
        assert!(
            person
                .get("/account")
                .await
                .location()
                .starts_with("/sign-in")
        );
    });
}

#[test]
fn an_invited_person_signs_on_through_the_link_with_an_unverified_address() {
    with_provider(&["--oidc-allow-unverified-email"], async |scene| {
        let mut admin = Visitor::set_up(&scene.server).await;
        let new = [
            ("name", "New"),
            ("email", "new@example.com"),
            ("teams", "data"),
        ];
        let page = admin.post("/people", &new).await.text();
        let secret = page
            .split("/join/")
            .nth(1)
            .unwrap()
            .split('<')
            .next()
            .unwrap();
        let join = Visitor::of(&scene.server)
            .get(&format!("/join/{secret}"))
            .await;
        join.shows(200, &format!("href=\"/sign-on?invitation={secret}\""));
        assert!(!join.text().contains("type=\"password\""));

        let claims = json!({"sub": "u2", "preferred_username": "new@example.com"});
        scene
            .sign_on(&claims)
            .await
            .1
            .shows(403, "has not verified");
        let (mut person, callback) = scene
            .begin(&format!("%2F&invitation={secret}"), &claims)
            .await;
        assert_eq!(person.get(&callback).await.location(), "/home");
        person
            .get("/account")
            .await
            .shows(200, "href=\"/teams/data\"");
        assert!(!scene.log().contains(secret));

        let uninvited = json!({"sub": "u3", "preferred_username": "other@example.com"});
        let (mut other, _) = scene.sign_on(&uninvited).await;
        other.get("/account").await.shows(200, "other@example.com");
    });
}
