//! Starts that must not happen.

use std::process::Command;

use testing::{Engine, ServerProcess, TestDatabase, run_on};

use crate::support::{ADMIN, Api, binary, execute, is_refused, serve, start, succeeds, tool};

testing::on_both_databases!(
    a_second_server_in_one_folder_is_refused,
    a_database_of_a_newer_release_is_refused,
);

async fn a_second_server_in_one_folder_is_refused(database: TestDatabase) {
    let first = start(&database);
    is_refused(&mut serve(&database, 0), "another server is using");
    Api::of(&first).new_team("unharmed").await;
    drop(first);
    Api::of(&start(&database))
        .get(ADMIN, "/teams/unharmed")
        .await;
}

#[test]
fn sqlite_takes_one_server_or_one_restore_and_any_other_command() {
    run_on(Engine::Sqlite, async |database| {
        let mut command = Command::new(binary());
        command.args(["serve", "--listen", "127.0.0.1:0", "--data-dir"]);
        let _server = ServerProcess::start(command.arg(database.folder()));
        let refusal = "only PostgreSQL takes several servers";
        is_refused(&mut serve(&database, 1), refusal);

        let file = database.folder().join("backup");
        succeeds(&mut tool("backup", &file, &database));
        is_refused(&mut tool("restore", &file, &database), refusal);
        let mut recover = Command::new(binary());
        recover.args(["recover-admin", "admin@example.com", "--data-dir"]);
        succeeds(recover.arg(database.folder()));
    });
}

async fn a_database_of_a_newer_release_is_refused(database: TestDatabase) {
    drop(start(&database));
    let file = database.folder().join("backup");
    succeeds(&mut tool("backup", &file, &database));
    let later =
        "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
        SELECT 9999, '9999_later', success, checksum, 0 FROM _sqlx_migrations WHERE version = 1";
    execute(&database, later).await;

    is_refused(&mut serve(&database, 0), "newer release");
    is_refused(&mut tool("backup", &file, &database), "newer release");
    is_refused(&mut tool("restore", &file, &database), "newer release");
}
