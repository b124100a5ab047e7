//! `backup` and `restore`.

use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value;
use testing::{Engine, ServerProcess, TestDatabase, run_on};

use crate::story::{Load, STEPS, Story, Teams, acknowledged, search_agrees, stored};
use crate::support::{
    ADMIN, Api, execute, is_refused, quick_or_full, serve, sqlite_file, start, succeeds, tool,
};

testing::on_both_databases!(
    a_backup_under_load_is_one_moment,
    restore_refuses_a_database_that_is_not_empty,
    a_bad_file_changes_nothing,
    the_index_of_a_later_day_is_not_trusted_after_a_restore,
);

pub fn another(database: &TestDatabase) -> TestDatabase {
    TestDatabase::new(database.engine()).unwrap()
}

pub fn back_up(database: &TestDatabase) -> PathBuf {
    let file = database.folder().join("backup.gz");
    succeeds(&mut tool("backup", &file, database));
    file
}

pub fn unpacked(file: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut decoder = flate2::read::GzDecoder::new(std::fs::File::open(file).unwrap());
    decoder.read_to_end(&mut bytes).unwrap();
    bytes
}

/// Every row with its table, in an order that no database has a say in. It leaves out the two
/// settings that a restore makes anew.
fn rows(file: &Path) -> Vec<String> {
    let renewed = [r#"["installation""#, r#"["restored_at""#];
    let text = String::from_utf8(unpacked(file)).unwrap();
    let (mut rows, mut table) = (Vec::new(), "");
    for line in text.lines() {
        if line.starts_with('{') {
            table = line;
        } else if !renewed.iter().any(|start| line.starts_with(start)) {
            rows.push(format!("{table} {line}"));
        }
    }
    rows.sort();
    rows
}

async fn one_story(database: &TestDatabase) -> (ServerProcess, Teams, Story) {
    let server = start(database);
    let api = Api::of(&server);
    let teams = Teams::create(&api).await;
    let story = Story::new("orders").play(3, &api, &teams).await;
    (server, teams, story)
}

async fn a_backup_under_load_is_one_moment(database: TestDatabase) {
    let server = start(&database);
    let teams = Teams::create(&Api::of(&server)).await;
    let load = Load::start(&Api::of(&server), &teams, "load");
    load.reach(quick_or_full(60, 2000)).await;
    let before = load.writes();
    let file = tokio::task::block_in_place(|| back_up(&database));
    let after = load.writes();
    load.reach(after + 20).await;
    let stories = load.stop().await;
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let copy = another(&database);
    succeeds(&mut tool("restore", &file, &copy));
    let steps = stored(&copy.url(), &stories).await;
    let writes: usize = steps.values().sum();
    // Each of the four writers may have had one more stored and not yet answered.
    assert!(
        (before..=after + 4).contains(&writes),
        "{before} {writes} {after}"
    );
    println!("{} writes were answered during the backup", after - before);
    let restored = start(&copy);
    let api = Api::of(&restored);
    search_agrees(&api, &steps).await;
    Story::new("next").play(STEPS, &api, &teams).await;
}

async fn answers(database: &TestDatabase, teams: &Teams) -> Vec<Value> {
    let server = start(database);
    let api = Api::of(&server);
    let mut answers = Vec::new();
    let paths = "/whoami /inbox /events /teams /contracts /search?q=walrus /proposals /proposals/1 \
        /contracts/orders/source /contracts/orders/versions /contracts/orders/subscriptions";
    for path in paths.split(' ') {
        let answer = api.get(&teams.consumer, path).await.to_string();
        answers.push(answer.replace(&server.url, "").parse().unwrap());
    }
    answers
}

#[test]
fn the_answers_stay_the_same_from_sqlite_to_postgresql_and_back() {
    run_on(Engine::Postgres, async |postgres| {
        let [first, last] = [(); 2].map(|()| TestDatabase::new(Engine::Sqlite).unwrap());
        let (server, teams, _) = one_story(&first).await;
        drop(server);
        let expected = answers(&first, &teams).await;
        for (from, to) in [(&first, &postgres), (&postgres, &last)] {
            let said = succeeds(&mut tool("restore", &back_up(from), to));
            assert!(said.starts_with("Restored 1 contract ("), "{said}");
            assert_eq!(answers(to, &teams).await, expected);
        }
    });
}

/// The demo has rows in nearly every table.
#[test]
fn every_row_of_the_demo_stays_the_same_from_sqlite_to_postgresql_and_back() {
    run_on(Engine::Postgres, async |postgres| {
        let [first, last] = [(); 2].map(|()| TestDatabase::new(Engine::Sqlite).unwrap());
        drop(ServerProcess::start(serve(&first, 0).arg("--demo")));
        let expected = rows(&back_up(&first));
        assert!(expected.len() > 500);
        for (from, to) in [(&first, &postgres), (&postgres, &last)] {
            succeeds(&mut tool("restore", &back_up(from), to));
            assert!(rows(&back_up(to)) == expected, "the rows differ");
        }
    });
}

async fn restore_refuses_a_database_that_is_not_empty(database: TestDatabase) {
    drop(one_story(&database).await);
    let file = back_up(&database);

    let used = another(&database);
    Api::of(&start(&used)).new_team("precious").await;
    let before = rows(&back_up(&used));
    is_refused(&mut tool("restore", &file, &used), "not empty");
    assert_eq!(rows(&back_up(&used)), before);

    let only_started = another(&database);
    drop(start(&only_started));
    execute(&only_started, "CREATE TABLE invoices (id BIGINT)").await;
    is_refused(&mut tool("restore", &file, &only_started), "`invoices`");
    execute(&only_started, "DROP TABLE invoices").await;
    succeeds(&mut tool("restore", &file, &only_started));
    assert_eq!(rows(&back_up(&only_started)), rows(&file));
}

/// With a checksum that fits, so that only the database can find the fault.
fn resealed(text: &str) -> Vec<u8> {
    let (content, _) = text.split_once(r#"{"sha256""#).unwrap();
    let digest = ring::digest::digest(&ring::digest::SHA256, content.as_bytes());
    let hex: String = digest.as_ref().iter().map(|b| format!("{b:02x}")).collect();
    format!("{content}{{\"sha256\":\"{hex}\"}}\n").into_bytes()
}

async fn a_bad_file_changes_nothing(database: TestDatabase) {
    drop(one_story(&database).await);
    let good = back_up(&database);
    let packed = std::fs::read(&good).unwrap();
    let text = String::from_utf8(unpacked(&good)).unwrap();
    let mut flipped = packed.clone();
    flipped[packed.len() / 2] ^= 1;
    let damaged = "cut off or damaged";
    let cases = [
        (packed[..20].to_vec(), damaged),
        (packed[..packed.len() / 2].to_vec(), damaged),
        (packed[..packed.len() - 1].to_vec(), damaged),
        ([&packed[..], &packed[..]].concat(), damaged),
        (flipped, damaged),
        (text.split(r#"{"sha256""#).next().unwrap().into(), damaged),
        (text.replace("Gift cards", "Gift carts").into(), "checksum"),
        (Vec::new(), "does not start like a backup"),
        (
            b"SQLite format 3\0".to_vec(),
            "does not start like a backup",
        ),
        (
            text.replacen(r#""schema":"#, r#""schema":99"#, 1).into(),
            "newer release",
        ),
        (
            resealed(&text.replace(r#""Gift cards""#, "7")),
            "does not fit",
        ),
        (
            resealed(&text.replace(r#""Gift cards""#, "null")),
            "purpose",
        ),
    ];
    let target = another(&database);
    drop(start(&target));
    let before = unpacked(&back_up(&target));
    let bad = database.folder().join("bad");
    for (bytes, words) in cases {
        std::fs::write(&bad, bytes).unwrap();
        is_refused(&mut tool("restore", &bad, &target), words);
    }
    let tables = |backup: Vec<u8>| {
        let text = String::from_utf8(backup).unwrap();
        let lines: Vec<_> = text.lines().collect();
        lines[1..lines.len() - 1].join("\n")
    };
    assert_eq!(tables(unpacked(&back_up(&target))), tables(before));

    std::fs::write(&bad, text).unwrap();
    succeeds(&mut tool("restore", &bad, &target));
}

async fn the_index_of_a_later_day_is_not_trusted_after_a_restore(database: TestDatabase) {
    let (server, teams, kept) = one_story(&database).await;
    let file = back_up(&database);
    let api = Api::of(&server);
    Story::new("lost").play(1, &api, &teams).await;
    assert_eq!(api.get(ADMIN, "/search?q=walrus").await["total"], 2);
    drop(server);

    // Another replica carries the restored database past the place of the old index.
    let copy = another(&database);
    succeeds(&mut tool("restore", &file, &copy));
    let other = start(&copy);
    let new = Story::new("new")
        .play(STEPS, &Api::of(&other), &teams)
        .await;
    drop(other);
    std::fs::rename(database.data_dir(0), copy.data_dir(1)).unwrap();
    let returned = ServerProcess::start(&mut serve(&copy, 1));
    let api = Api::of(&returned);
    search_agrees(&api, &acknowledged(&copy.url(), &[kept, new]).await).await;
    assert_eq!(api.get(ADMIN, "/search?q=walrus").await["total"], 1);
}

#[test]
fn backup_replaces_only_a_backup_and_creates_no_database() {
    let database = TestDatabase::new(Engine::Sqlite).unwrap();
    let file = database.folder().join("backup.gz");
    is_refused(
        &mut tool("backup", &file, &database),
        "there is no database at",
    );
    is_refused(&mut tool("restore", &file, &database), "cannot read");
    assert_eq!(std::fs::read_dir(database.folder()).unwrap().count(), 0);

    drop(start(&database));
    for precious in [sqlite_file(&database), database.data_dir(0)] {
        is_refused(&mut tool("backup", &precious, &database), "is not a backup");
    }
    let nowhere = database.folder().join("no/such/folder");
    is_refused(&mut tool("backup", &nowhere, &database), "cannot write");
    back_up(&database);
    back_up(&database);
}
