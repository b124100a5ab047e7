//! From a query that nobody registered to an ACK.

use std::path::Path;
use std::process::Command;

use catalog::Actor;
use catalog::accounts::TeamChange;
use testing::{DAY, Postgres};

use crate::support::{Site, in_browser};

/// Gives what the command line wrote. `cargo test --workspace` builds it beside the tests.
#[track_caller]
fn countersign(site: &Site, folder: &Path, team: &str, arguments: &str, status: i32) -> String {
    let binary = std::env::current_exe()
        .unwrap()
        .parent()
        .unwrap()
        .with_file_name("countersign");
    let output = Command::new(binary)
        .args(arguments.split(' '))
        .current_dir(folder)
        .env("COUNTERSIGN_URL", &site.url)
        .env("COUNTERSIGN_TOKEN", site.company.token(team))
        .env("XDG_CONFIG_HOME", folder)
        .env("NO_PROXY", "127.0.0.1")
        .output()
        .expect("`cargo build` has built the command line");
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{arguments}: {said}");
    said
}

#[test]
fn a_role_that_only_ever_queried_a_column_is_asked_before_it_is_dropped() {
    in_browser(async |site| {
        let Some(mut shop) = Postgres::with_statistics() else {
            return;
        };
        let (url, folder) = (shop.url(), site.company.database.folder());
        let run =
            |team, arguments: &str, status| countersign(site, folder, team, arguments, status);
        shop.execute("CREATE TABLE orders (id int PRIMARY KEY, total int, coupon text)");
        run(
            "payments",
            &format!("import {url} --out contracts --status active"),
            0,
        );
        run("payments", "publish contracts", 0);

        let users = TeamChange {
            database_users: Some(vec!["looker_*".to_owned()]),
            ..TeamChange::default()
        };
        let accounts = site.company.catalog.accounts();
        (accounts
            .change_team(&Actor::operator(), "finance", &users)
            .await)
            .unwrap();
        let looker = shop.new_role("looker");
        for least in 0..3 {
            shop.execute_as(
                &looker,
                &format!("SELECT sum(total) FROM orders WHERE id > {least}"),
            );
        }
        let found = run("platform", &format!("discover {url}"), 0);
        let line = format!("{looker} (finance) reads orders: orders.id, orders.total");
        assert!(found.contains(&line), "{found}");

        let [sync, gate] = ["sync", "gate"].map(|verb| format!("{verb} contracts --against {url}"));
        shop.execute("ALTER TABLE orders DROP coupon");
        run("payments", &sync, 0);
        run("payments", &gate, 0);
        run("payments", "publish contracts", 0);

        shop.execute("ALTER TABLE orders DROP total");
        run("payments", &sync, 0);
        let held = run("payments", &gate, 1);
        assert!(held.contains("finance"), "{held}");
        run("payments", "publish contracts", 1);

        let consumer = site.member("finance").await;
        consumer.go_to_section("Inbox").await;
        consumer.click("3.0.0 needs your answer").await;
        consumer.sees("main", &looker).await;
        consumer.click("ACK: we will be ready").await;
        (consumer.sees("#standing", "1 of 1 affected team has answered")).await;

        site.company.wait(14 * DAY).await;
        run("payments", &gate, 0);
        run("payments", "publish contracts", 0);
        consumer.open("/contracts/orders").await;
        consumer.sees("#version", "3.0.0").await;
    });
}
