//! A full disk: a small tmpfs that only the server sees, and a limit on the size of its files.
#![cfg(target_os = "linux")]

use std::path::{Path, PathBuf};
use std::process::Command;

use testing::{Engine, ServerProcess, TestDatabase, run_on};

use crate::story::{STEPS, Story, Teams, acknowledged, search_agrees};
use crate::support::{
    ADMIN, Api, MIB, after_shell, connect, is_refused, serve, sqlite_file, start, succeeds, tool,
    until,
};

const OWN_MOUNTS: [&str; 3] = ["unshare", "--map-root-user", "--mount"];

/// Fills the disk, is refused, makes room and goes on. Returns the stories that it played.
async fn run_out_of_room(
    api: &Api,
    fill: impl FnOnce(),
    free: impl FnOnce(),
    refusal: (u16, &str),
) -> Vec<Story> {
    let teams = Teams::create(api).await;
    let unused_token = api.new_team("reader").await;
    let mut stories = vec![Story::new("before").play(STEPS, api, &teams).await];
    fill();
    // The database may have some room left inside its files.
    let refused = loop {
        assert!(stories.len() < 500, "the disk never filled up");
        if stories.last().unwrap().done == STEPS {
            stories.push(Story::new(format!("full-{}", stories.len())));
        }
        if let Err(refused) = stories.last_mut().unwrap().step(api, &teams).await {
            break refused.expect("the server is still there");
        }
    };
    refused.says(refusal.0, refusal.1);
    assert_eq!(refused.headers["retry-after"], "5");
    let read = api.get(&unused_token, "/contracts/before").await;
    assert_eq!(read["version"], "2.0.0");
    let search = api.call(ADMIN, "GET /search?q=pelican", "").await;
    assert!([200, refusal.0].contains(&search.status), "{search:?}");

    free();
    // The same step is taken as new, so the refused one left nothing behind.
    let interrupted = stories.pop().unwrap();
    stories.push(interrupted.play(STEPS, api, &teams).await);
    stories.push(Story::new("after").play(2, api, &teams).await);
    // A rebuild of the index that found no room is tried again after a pause.
    until("search has caught up", async || {
        api.get(ADMIN, "/search?q=walrus").await["catching_up"] == false
    })
    .await;
    let steps = stories.iter().map(|story| (story.id.clone(), story.done));
    search_agrees(api, &steps.collect()).await;
    stories
}

async fn is_undamaged(file: &Path, stories: &[Story]) {
    let url = format!("sqlite:{}", file.display());
    let check = sqlx::query_scalar("PRAGMA integrity_check");
    let verdict: String = check.fetch_one(&mut connect(&url).await).await.unwrap();
    assert_eq!(verdict, "ok");
    acknowledged(&url, stories).await;
}

#[test]
fn a_full_disk_refuses_the_write_and_damages_nothing() {
    run_on(Engine::Sqlite, async |database| {
        let folder = database.folder().display();
        let mount = format!("mount -t tmpfs -o size=32m tmpfs '{folder}'");
        let trial = after_shell(&OWN_MOUNTS, &mount, &Command::new("true")).output();
        if !trial.unwrap().status.success() {
            return testing::skip("this user may not mount a tmpfs in a namespace of its own");
        }
        let mut command = after_shell(&OWN_MOUNTS, &mount, &serve(&database, 0));
        let server = ServerProcess::start(&mut command);
        let disk = PathBuf::from(format!("/proc/{}/root{folder}", server.id()));
        let filler = disk.join("filler");
        let stories = run_out_of_room(
            &Api::of(&server),
            || drop(std::fs::write(&filler, vec![1; 32 * MIB]).unwrap_err()),
            || std::fs::remove_file(&filler).unwrap(),
            (507, "The disk is full, so nothing was saved"),
        )
        .await;

        // The tmpfs goes with the server, but files that are open stay readable.
        let names = ["countersign.db", "countersign.db-wal"];
        let files = names.map(|name| std::fs::File::open(disk.join(name)).unwrap());
        drop(server);
        for (name, mut file) in names.into_iter().zip(files) {
            let mut copy = std::fs::File::create(database.folder().join(name)).unwrap();
            std::io::copy(&mut file, &mut copy).unwrap();
        }
        is_undamaged(&sqlite_file(&database), &stories).await;
    });
}

/// To SQLite this is an error of input and output, as from a failing disk.
#[test]
fn a_file_that_cannot_grow_refuses_the_write_and_damages_nothing() {
    run_on(Engine::Sqlite, async |database| {
        let mut command = after_shell(&[], "trap '' XFSZ", &serve(&database, 0));
        // The limit would hold for a log that goes to a file, too.
        let server = ServerProcess::start(command.stderr(std::process::Stdio::null()));
        let limit = |bytes: &str| {
            let flags = [
                format!("--pid={}", server.id()),
                format!("--fsize={bytes}:"),
            ];
            succeeds(Command::new("prlimit").args(flags));
        };
        let stories = run_out_of_room(
            &Api::of(&server),
            || limit("100000"),
            || limit("unlimited"),
            (503, "The database is not available"),
        )
        .await;
        drop(server);
        is_undamaged(&sqlite_file(&database), &stories).await;
    });
}

#[test]
fn a_backup_that_finds_no_room_leaves_the_last_one() {
    run_on(Engine::Postgres, async |database: TestDatabase| {
        let server = start(&database);
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("backup");
        succeeds(&mut tool("backup", &file, &database));
        let earlier = std::fs::read(&file).unwrap();
        Teams::create(&Api::of(&server)).await;

        let backup = tool("backup", &file, &database);
        let mut cramped = after_shell(&[], "trap '' XFSZ && ulimit -f 1", &backup);
        is_refused(&mut cramped, "cannot write");
        assert_eq!(std::fs::read(&file).unwrap(), earlier);
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    });
}
