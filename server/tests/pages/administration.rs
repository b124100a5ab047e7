//! The admin's pages, and the command that brings an admin back.

use std::process::Command;

use testing::{Engine, Orders, PASSWORD, ServerProcess, TestDatabase};

use crate::client::{Visitor, start};

testing::on_both_databases!(
    an_admin_invites_changes_and_deactivates_a_person,
    an_admin_changes_and_deletes_a_team,
    a_locked_out_admin_is_recovered_while_the_server_runs,
);

const BINARY: &str = env!("CARGO_BIN_EXE_countersign-server");

async fn accept(server: &ServerProcess, text: &str) -> Visitor {
    let link = &text[text.find("/join/").unwrap()..];
    let link = link.split(['<', '\n']).next().unwrap();
    let mut person = Visitor::of(server);
    person
        .post(link, &[("password", PASSWORD)])
        .await
        .location();
    person
}

async fn an_admin_invites_changes_and_deactivates_a_person(database: TestDatabase) {
    let server = start(&database, &[]);
    let mut admin = Visitor::set_up(&server).await;
    let new = [("name", "An analyst"), ("email", "analyst@example.com")];
    let mut analyst = accept(&server, &admin.post("/people", &new).await.text()).await;
    admin
        .get("/people?q=ANALYST")
        .await
        .shows(200, "href=\"/people/2\"");
    let taken = [("name", "Kept"), ("email", "admin@example.com")];
    let refused = admin.post("/people/2", &taken).await;
    refused.shows(422, "has an account already");
    refused.shows(422, "value=\"Kept\"");
    admin
        .post("/people/1", &taken)
        .await
        .shows(409, "the last admin");
    admin
        .post_and_follow("/people/1/deactivate", &[])
        .await
        .shows(200, "the last admin");
    admin.get("/people/9").await.shows(404, "no person");

    let passwords = |current| {
        [
            ("current_password", current),
            ("password", "a newer password"),
        ]
    };
    let refused = analyst.post("/account/password", &passwords("guess")).await;
    refused.shows(422, "not your current password");
    assert!(!refused.text().contains("a newer password"));
    analyst
        .post_and_follow("/account/password", &passwords(PASSWORD))
        .await
        .shows(200, "is changed");

    admin
        .post_and_follow("/people/2/deactivate", &[])
        .await
        .shows(200, "Reactivate");
    assert!(
        analyst
            .get("/account")
            .await
            .location()
            .starts_with("/sign-in")
    );
}

async fn an_admin_changes_and_deletes_a_team(database: TestDatabase) {
    let server = start(&database, &[]);
    let mut admin = Visitor::set_up(&server).await;
    admin
        .upload(Orders::new("1.0.0", &["id"]).to_string().as_bytes())
        .await
        .location();
    let settings = |name| {
        [
            ("name", name),
            ("governance", "on"),
            ("groups", "cn=data,dc=shop"),
        ]
    };
    admin
        .post("/teams/data/settings", &settings(" "))
        .await
        .shows(422, "cn=data,dc=shop");
    admin
        .post_and_follow("/teams/data/settings", &settings("Data office"))
        .await
        .shows(200, "<h1>Data office");
    let token = |days| [("name", "ci"), ("days", days)];
    admin
        .post("/teams/data/tokens", &token("-1"))
        .await
        .shows(422, "not a number of days");
    admin
        .post("/teams/data/tokens", &token("30"))
        .await
        .shows(200, "in 30 days");
    admin
        .post("/teams/data/tokens", &token("30"))
        .await
        .shows(422, "has a token of this name");
    admin
        .post("/teams/data/delete", &[("slug", "data")])
        .await
        .shows(409, "Hand each contract");

    admin
        .post("/teams", &[("slug", "spare"), ("name", "Spare")])
        .await
        .location();
    admin
        .post("/teams/spare/delete", &[("slug", "data")])
        .await
        .shows(422, "to delete the team");
    admin
        .post_and_follow("/teams/spare/delete", &[("slug", "spare")])
        .await
        .shows(200, "is deleted");
    assert_eq!(admin.get("/teams/spare").await.status, 404);
}

async fn a_locked_out_admin_is_recovered_while_the_server_runs(database: TestDatabase) {
    let server = start(&database, &[]);
    let mut before = Visitor::set_up(&server).await;
    let output = Command::new(BINARY)
        .args([
            "recover-admin",
            "admin@example.com",
            "--public-url",
            &server.url,
        ])
        .env("COUNTERSIGN_DATABASE_URL", database.url())
        .output()
        .unwrap();
    let link = String::from_utf8(output.stdout).unwrap();
    assert!(
        output.status.success() && link.starts_with(&server.url),
        "{link}"
    );
    accept(&server, &link)
        .await
        .get("/people")
        .await
        .shows(200, "The admin");
    assert!(
        before
            .get("/people")
            .await
            .location()
            .starts_with("/sign-in")
    );
}

#[test]
fn recovery_creates_no_database_in_a_wrong_folder() {
    testing::run_on(Engine::Sqlite, async |database| {
        let folder = database.folder().join("mistyped");
        let mut command = Command::new(BINARY);
        let output = command
            .args(["recover-admin", "admin@example.com", "--data-dir"])
            .arg(&folder)
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains("there is no database at"));
        assert!(!folder.exists());
    });
}
