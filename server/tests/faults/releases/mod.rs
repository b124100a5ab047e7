//! What earlier releases wrote and promised. Each folder beside this file is one of them, and is
//! never changed. To add this release's:
//!
//! `cargo test --workspace --test faults write_this_release -- --ignored`

mod compatibility;
mod health;
mod incompatible_changes;

use std::io::Write;
use std::path::{Path, PathBuf};

use catalog::accounts::{NewPerson, NewToken};
use catalog::{Actor, Catalog, Clock};
use flate2::Compression;
use flate2::write::GzEncoder;
use jiff::Timestamp;
use serde_json::{Map, Value, json};
use store::Location;
use testing::{Engine, PASSWORD, TestDatabase, run_on};
use tokio::net::TcpListener;

use crate::backup::unpacked;
use crate::support::{ADMIN, Api, sqlite_file, start, succeeds, tool};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/faults/releases");
const MIGRATIONS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../migrations");
const EMAIL: &str = "reader@shop.example";

/// Asked with a token of finance-analytics.
const QUESTIONS: &str = "/whoami /teams /teams/payments/members /contracts /contracts/orders/source \
    /contracts/orders/versions /contracts/orders/subscriptions /contracts/orders/runs?limit=5 \
    /contracts/orders/checks /contracts/orders/lineage?direction=downstream /proposals /proposals/1 \
    /proposals/1/timeline /pii-reviews /access-reviews /incidents /inbox?limit=10 /policies \
    /contracts/orders/requests /teams/finance-analytics/calendar /events?contract=refunds&limit=10 \
    /glossary /glossary/churn/uses /contracts/orders/meanings /products /products/Accounts/outputs";

testing::on_both_databases!(every_released_backup_restores_whole);

fn releases() -> Vec<PathBuf> {
    let entries = std::fs::read_dir(FOLDER).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let folders: Vec<_> = paths.filter(|path| path.is_dir()).collect();
    assert!(!folders.is_empty());
    folders
}

fn read_json(file: &Path) -> Value {
    serde_json::from_slice(&unpacked(file)).unwrap()
}

fn write_packed(file: &Path, bytes: &[u8]) {
    let mut encoder = GzEncoder::new(std::fs::File::create(file).unwrap(), Compression::best());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap();
}

/// The routes without the timed work, so that nothing expires however old the data is.
async fn serve_frozen(database: &TestDatabase, at: Timestamp) -> (Catalog, Api) {
    let clock = Clock::stopped(at);
    let catalog = database.open(0, &clock).await;
    let settings = server::Settings {
        public_url: "https://contracts.example.com".to_owned(),
        ..server::Settings::default()
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let api = Api::at(format!("http://{}", listener.local_addr().unwrap()));
    let router = server::router(catalog.clone(), settings);
    tokio::spawn(async { axum::serve(listener, router).await });
    (catalog, api)
}

/// The key that now has a released key's figure. `hours_lost` was the duration unless somebody had
/// stated it.
fn successor<'a>(key: &'a str, found: &Map<String, Value>) -> &'a str {
    match key {
        "hours_lost" if found["hours_lost_stated"] == false => "hours_open",
        key => key,
    }
}

/// A later release may add keys, and reword what it says about the same facts.
fn assert_holds(found: &Value, known: &Value, place: &str) {
    match (found, known) {
        (Value::Object(found), Value::Object(known)) => {
            for (key, known) in known.iter().filter(|(key, _)| *key != "message") {
                let place = format!("{place}.{key}");
                assert_holds(
                    found.get(successor(key, found)).expect(&place),
                    known,
                    &place,
                );
            }
        }
        (Value::Array(found), Value::Array(known)) if found.len() == known.len() => {
            for (index, (found, known)) in found.iter().zip(known).enumerate() {
                assert_holds(found, known, &format!("{place}[{index}]"));
            }
        }
        _ => assert_eq!(found, known, "{place}"),
    }
}

async fn gives_the_known_answers(database: &TestDatabase, release: &Path) {
    let known = read_json(&release.join("answers.json.gz"));
    let token = known["token"].as_str().unwrap();
    let written_at = known["at"].as_str().unwrap().parse().unwrap();
    let (catalog, api) = serve_frozen(database, written_at).await;
    for (path, answer) in known["answers"].as_object().unwrap() {
        let place = format!("{}: {path}", release.display());
        assert_holds(&api.get(token, path).await, answer, &place);
    }
    let form = format!("email={EMAIL}&password={PASSWORD}");
    let sign_in = api.http.post(format!("{}/sign-in", api.url)).body(form);
    assert_eq!(sign_in.send().await.unwrap().status(), 303);
    catalog.close().await;

    // The real server, on the real clock, finds every contract and takes new writes.
    let server = start(database);
    let api = Api::of(&server);
    for contract in known["answers"]["/contracts"]["items"].as_array().unwrap() {
        let id = contract["id"].as_str().unwrap();
        let query = format!(
            "/search?q={id} status:{}",
            contract["status"].as_str().unwrap()
        );
        let found = api.get(ADMIN, &query).await;
        let mut hits = found["items"].as_array().unwrap().iter();
        assert!(hits.any(|hit| hit["id"] == id), "search lacks {id}");
    }
    let teams = crate::story::Teams::create(&api).await;
    let story = crate::story::Story::new("after-the-upgrade");
    story.play(crate::story::STEPS, &api, &teams).await;
}

#[test]
fn every_released_database_opens_whole() {
    for release in releases() {
        run_on(Engine::Sqlite, async |database| {
            let bytes = unpacked(&release.join("countersign.db.gz"));
            std::fs::write(sqlite_file(&database), bytes).unwrap();
            gives_the_known_answers(&database, &release).await;
        });
    }
}

async fn every_released_backup_restores_whole(first: TestDatabase) {
    for release in releases() {
        let database = TestDatabase::new(first.engine()).unwrap();
        succeeds(&mut tool("restore", &release.join("backup.gz"), &database));
        gives_the_known_answers(&database, &release).await;
    }
}

/// Lines as `sha256sum` prints them, in the order of the migrations.
fn migration_checksums() -> Vec<String> {
    let entries = std::fs::read_dir(MIGRATIONS).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let line = |file: &PathBuf| {
        let digest = ring::digest::digest(&ring::digest::SHA256, &std::fs::read(file).unwrap());
        let hex: String = digest.as_ref().iter().map(|b| format!("{b:02x}")).collect();
        format!("{hex}  {}", file.file_name().unwrap().display())
    };
    files.iter().map(line).collect()
}

#[test]
fn no_released_migration_has_changed() {
    let current = migration_checksums();
    for release in releases() {
        let released = std::fs::read_to_string(release.join("migrations.sha256")).unwrap();
        let released: Vec<_> = released.lines().collect();
        assert_eq!(
            current[..released.len()],
            released,
            "add a migration instead"
        );
    }
}

#[test]
fn the_api_keeps_what_every_release_described() {
    run_on(Engine::Sqlite, async |database| {
        let (_, api) = serve_frozen(&database, Timestamp::now()).await;
        let current = api.get("", "/openapi.json").await;
        for release in releases() {
            let released = read_json(&release.join("openapi.json.gz"));
            let breaks = compatibility::breaks(&released, &current);
            assert!(
                breaks.is_empty(),
                "since {release:?}:\n{}",
                breaks.join("\n")
            );
        }
    });
}

/// Returns a token of finance-analytics.
async fn fill(catalog: &Catalog) -> String {
    server::demo::prepare(catalog).await.unwrap();
    catalog.demo().leave().await.unwrap();
    let admin = Actor::operator();
    let person = NewPerson {
        email: EMAIL.to_owned(),
        name: "Reader".to_owned(),
        admin: false,
        teams: Vec::new(),
    };
    let invitation = catalog.accounts().invite(&admin, &person).await.unwrap();
    catalog
        .accounts()
        .accept_invitation(&invitation.secret, PASSWORD)
        .await
        .unwrap();
    let token = NewToken {
        name: "ci".to_owned(),
        read_only: false,
    };
    let issued = catalog
        .accounts()
        .create_token(&admin, "finance-analytics", &token, None);
    issued.await.unwrap().token
}

#[test]
#[ignore = "writes into the repository, once for each release"]
fn write_this_release() {
    run_on(Engine::Sqlite, async |database| {
        let checksums = migration_checksums();
        let name = format!("{}-schema-{}", env!("CARGO_PKG_VERSION"), checksums.len());
        let folder = Path::new(FOLDER).join(name);
        std::fs::create_dir(&folder).expect("this release has no folder yet");
        std::fs::write(
            folder.join("migrations.sha256"),
            checksums.join("\n") + "\n",
        )
        .unwrap();

        let (catalog, api) = serve_frozen(&database, Timestamp::now()).await;
        let token = fill(&catalog).await;
        let mut answers = Map::new();
        for path in QUESTIONS.split(' ') {
            answers.insert(path.to_owned(), api.get(&token, path).await);
        }
        let known = json!({"at": catalog.now(), "token": token, "answers": answers});
        write_packed(
            &folder.join("answers.json.gz"),
            format!("{known:#}").as_bytes(),
        );
        let openapi = api.get("", "/openapi.json").await;
        write_packed(
            &folder.join("openapi.json.gz"),
            format!("{openapi:#}").as_bytes(),
        );
        catalog.close().await;

        // The last connection to close, which is the backup's, empties the WAL into the file.
        let (file, backup) = (sqlite_file(&database), folder.join("backup.gz"));
        store::backup::back_up(&Location::Sqlite(file.clone()), &backup)
            .await
            .unwrap();
        assert!(!file.with_extension("db-wal").exists());
        write_packed(
            &folder.join("countersign.db.gz"),
            &std::fs::read(file).unwrap(),
        );
    });
}
