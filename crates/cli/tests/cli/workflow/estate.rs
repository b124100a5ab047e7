//! A source's contracts, owned by several teams and gated together.

use super::Office;

const FIRST: &str = "CREATE TYPE size AS ENUM ('s', 'm');
CREATE TABLE carts (id int PRIMARY KEY, size size, coupon text, unread text);
CREATE TABLE fees (id int PRIMARY KEY, cents int);";

/// The contracts of two tables are published. Finance reads `carts.coupon`.
fn office() -> Office {
    let office = Office::open();
    office.folder.write("db/V1__first.sql", FIRST);
    office
        .run("init --project --path tables --against db --status active")
        .exits(0);
    office.run("sync --add").exits(0);
    office
        .run("publish")
        .exits(0)
        .prints("Published fees 1.0.0");
    office
        .run_as(
            "finance",
            "subscribe carts --name report --purpose Revenue --field carts.coupon",
        )
        .exits(0);
    office
        .run("gate")
        .exits(0)
        .prints("May ship: 2 contracts checked");
    office
}

#[test]
fn a_migration_fails_the_gate_until_the_files_follow_and_the_readers_agree() {
    let office = office();
    office.folder.write(
        "db/V2__rename.sql",
        "-- Clearer.\nALTER TABLE carts RENAME coupon TO voucher;",
    );
    let before = office.last_event();
    (office.run("gate --format github").exits(1))
        .prints("::error file=db/V2__rename.sql,line=2,")
        .prints("`carts.coupon` was renamed to `voucher`")
        .prints("That affects finance.%0A")
        .prints("Run `countersign sync`, and commit");
    assert_eq!(office.last_event(), before);
    office.run("sync").exits(0);
    office.run("propose --ref voucher").exits(0);
    office
        .run("gate")
        .exits(1)
        .prints("`carts` 2.0.0 breaks finance");
    office.run_as("finance", "answer 1 ready").exits(0);
    office.run("gate").exits(0);
}

#[test]
fn drift_that_breaks_nobody_fails_too() {
    for (migration, message) in [
        (
            "ALTER TABLE carts DROP unread",
            "`carts.unread` was removed",
        ),
        ("ALTER TYPE size ADD VALUE 'l'", "`l`"),
        ("DROP TABLE fees", "`fees` has lost its table"),
    ] {
        let office = office();
        office.folder.write("db/V2__next.sql", migration);
        (office.run("gate tables --against db").exits(1))
            .prints(message)
            .prints("Run `countersign sync tables --against db --baseline V1__first.sql`")
            .prints("1 of 2 contracts failed");
        let verdict = office.run("gate --format json").json();
        let contracts = verdict["contracts"].as_array().unwrap().iter();
        let failed = Vec::from_iter(contracts.filter(|own| own["passed"] == false));
        assert_eq!(
            (failed.len(), &failed[0]["outcome"]),
            (1, &"out_of_step".into())
        );
        office.run("sync").exits(0);
        office.run("gate").exits(0);
        office.run("publish").exits(0);
    }
}

#[test]
fn an_unknown_owner_is_named_with_its_line() {
    let office = Office::open();
    office.folder.write("s.sql", FIRST);
    office
        .folder
        .write("OWNERS", "* payments\r\n\rfees finanse\n");
    let run = office.run("import s.sql --out tables --owners OWNERS");
    run.cannot_tell("there is no team `finanse`")
        .tells("OWNERS:3")
        .tells("did you mean `finance`?");
    assert!(!office.folder.path("tables").exists());
}

#[test]
fn another_databases_table_does_not_replace_a_draft() {
    let office = Office::open();
    office.folder.write("s.sql", FIRST);
    for name in ["eu", "us"] {
        office
            .run(&format!(
                "import s.sql --out {name} --server production=postgres://db.example.com/{name}"
            ))
            .exits(0);
    }
    office.run("publish eu").exits(0);
    office
        .run("gate us")
        .exits(1)
        .prints("If it is another table, give it another id");
    office
        .run("publish us")
        .exits(1)
        .tells("is about the database `eu`");
}
