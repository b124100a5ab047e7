//! AWS Glue Schema Registry by URL.

mod stand_in;

use serde_json::json;

use self::stand_in::Glue;
use super::Office;
use crate::glue::record;
use crate::support::Run;

const ORDERS: &str = "glue://eu-west-1/shop/orders";
const OK: &str = "AVAILABLE";

fn order(fields: &[&str]) -> String {
    record("Order", fields)
}

struct Account {
    office: Office,
    glue: Glue,
}

impl Account {
    fn open() -> Self {
        let office = Office::open();
        let glue = Glue::start(&office);
        glue.put("shop/orders", 1, OK, order(&["id", "total", "note"]));
        Self { office, glue }
    }

    /// Whatever it does, it shows no credential.
    fn run(&self, arguments: &str) -> Run {
        let mut command = self.office.command(arguments);
        self.office.sign(&mut command, "payments");
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("AWS_")) {
            command.env_remove(name);
        }
        command.env("HOME", self.office.folder.path("")).envs([
            ("AWS_ENDPOINT_URL", self.glue.url.as_str()),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("AWS_MAX_ATTEMPTS", "4"),
            ("AWS_ACCESS_KEY_ID", "key-hunter2"),
            ("AWS_SECRET_ACCESS_KEY", "secret-hunter2"),
            ("AWS_SESSION_TOKEN", "token-hunter2"),
        ]);
        let run = Run::of(command, "");
        let all = format!("{}{}", run.stdout, run.stderr);
        assert!(!all.contains("hunter2"), "{all}");
        run
    }
}

#[test]
fn the_newest_available_version_counts_and_a_pending_one_is_waited_for() {
    let account = Account::open();
    let gate = || account.run(&format!("gate --contract orders --against {ORDERS}"));
    let put =
        |number, status| (account.glue).put("shop/orders", number, status, order(&["id", "total"]));
    put(2, "DELETING");
    put(900, "FAILURE");
    gate().exits(0).tells("its status is FAILURE");
    assert!(account.glue.state().operations.len() < 12);
    let failed = account.run(&format!("diff {ORDERS} {ORDERS}/versions/900"));
    failed
        .exits(1)
        .prints("Order.note")
        .tells("the status FAILURE");
    (account.run(&format!("import {ORDERS}/versions/3"))).cannot_tell("there is no glue://");
    put(901, "PENDING");
    gate().cannot_tell("still checking version 901");
    account.glue.state().settles = true;
    gate().exits(1).prints("It breaks fraud");
    account
        .glue
        .change("shop/orders", |own| own.is_deleting = true);
    gate().cannot_tell("is being deleted");
}

#[test]
fn throttling_is_waited_out_and_a_refusal_is_explained() {
    let account = Account::open();
    let import = |faults: &[(u16, &'static str)]| {
        account.glue.state().faults = faults.iter().copied().collect();
        account.run(&format!("import {ORDERS}"))
    };
    let (throttled, expired) = ((400, "ThrottlingException"), (400, "ExpiredTokenException"));
    let run = import(&[throttled, (500, "InternalServiceException"), expired]).exits(0);
    assert_eq!(run.contract().registry_subject.as_deref(), Some("orders"));
    import(&[throttled; 4]).cannot_tell("AWS_MAX_ATTEMPTS");
    import(&[expired; 2]).cannot_tell("have expired");
    import(&[(400, "AccessDeniedException")]).cannot_tell("allow glue:GetSchema on");
    for (address, reason) in [
        (
            "glue://eu-west-1/shop/other",
            "the region, which is eu-west-1",
        ),
        ("glue://eu-west-1/other", "EntityNotFoundException"),
        ("glue:///shop/orders", "no AWS region"),
        ("glue://shop/orders", "glue://REGION/REGISTRY"),
        (
            "glue://key:hunter2@eu-west-1/shop",
            "glue://REGION/REGISTRY",
        ),
        (
            "glue://eu-west-1/shop?profile=other",
            "no AWS profile `other`",
        ),
    ] {
        account
            .run(&format!("import {address}"))
            .cannot_tell(reason);
    }
}

#[test]
fn compat_follows_the_mode_and_the_checkpoint() {
    let account = Account::open();
    account
        .glue
        .put("shop/orders", 2, OK, order(&["id", "extra"]));
    account
        .glue
        .put("shop/orders", 3, OK, order(&["id", "extra", "more"]));
    account
        .office
        .folder
        .write("new.avsc", order(&["id", "extra"]));
    account.office.folder.write("other.avsc", order(&["id"]));
    let compat = |mode, checkpoint, rest: &str| {
        (account.glue).change("shop/orders", |own| {
            (own.mode, own.checkpoint) = (mode, checkpoint)
        });
        account.run(&format!("compat {ORDERS} {rest}"))
    };
    compat("BACKWARD", 1, "new.avsc").exits(0);
    compat("FORWARD", 1, "new.avsc")
        .exits(1)
        .prints("version 3 of glue://");
    compat("BACKWARD_ALL", 1, "new.avsc")
        .exits(1)
        .prints("version 1 of glue://");
    compat("BACKWARD_ALL", 2, "new.avsc")
        .exits(0)
        .tells("checkpoint is version 2");
    compat("NONE", 2, "new.avsc --mode BACKWARD_TRANSITIVE").exits(1);
    compat("DISABLED", 3, "new.avsc").exits(0);
    let verdict = compat("DISABLED", 3, "other.avsc --format json")
        .exits(1)
        .json();
    assert_eq!(verdict["mode"], "DISABLED");
    assert_eq!(verdict["conflicts"][0]["rule"], "versions-disabled");
    (account.run("compat glue://eu-west-1/shop new.avsc")).cannot_tell("a whole registry");
}

#[test]
fn a_registry_is_imported_and_kept_in_step() {
    let account = Account::open();
    for name in ["Bin", "Scan", "Van"] {
        (account.glue).put(&format!("shop/{name}#1"), 1, OK, record(name, &["id"]));
    }
    account
        .glue
        .change("shop/Van#1", |own| own.is_deleting = true);
    let run = account.run("import glue://eu-west-1/shop --out drafts --id-prefix shop.");
    run.exits(0)
        .tells("`Van#1` is left out")
        .tells("Wrote 3 contracts");
    let sync = "sync drafts --against glue://eu-west-1/shop --id-prefix shop.";
    account.run(&format!("{sync} --dry-run")).exits(0);
    (account.glue).put("shop/Scan#1", 2, OK, record("Scan", &["id", "grams"]));
    account
        .run(&format!("{sync} --dry-run"))
        .exits(1)
        .prints("grams");
    account.run(sync).exits(0);
    let one = "sync drafts/shop.Scan.odcs.yaml --against glue://eu-west-1/shop/Scan%231 --dry-run";
    account.run(one).exits(0);
}

#[test]
fn two_registries_with_one_name_stay_apart_and_a_second_copy_adds_what_is_new() {
    let account = Account::open();
    let (glue, office) = (&account.glue, &account.office);
    glue.put("shop/orders", 2, "FAILURE", order(&["refused"]));
    glue.put("shop/orders", 5, OK, order(&["id"]));
    glue.change("shop/orders", |own| {
        (own.mode, own.checkpoint) = ("FULL_ALL", 5)
    });
    for name in ["a", "b", "c", "d"] {
        glue.put(&format!("shop/{name}"), 1, OK, record(name, &["id"]));
    }
    glue.put("depot/orders", 1, OK, order(&["id", "total", "note"]));
    glue.put("depot/orders", 2, OK, order(&["bay"]));
    let copy = |rest: &str| account.run(&format!("registry copy glue://eu-west-1/{rest}"));
    copy("shop glue://eu-west-1/depot").cannot_tell("two of Glue's registries");
    copy("shop --subject nothing").cannot_tell("no subject to copy");
    let first = copy("shop").exits(0).tells("its checkpoint, version 5");
    first.prints("Copied 6 versions of 5 subjects");
    assert_eq!(
        office.get("/config/orders")["compatibilityLevel"],
        "FULL_TRANSITIVE"
    );
    copy("shop").exits(0).prints("Copied 0 versions");
    copy("depot").exits(1).prints("two schemas with one name");
    copy("depot --suffix=.depot")
        .exits(0)
        .prints("Copied 2 versions");
    glue.put("shop/orders", 6, OK, order(&["id", "late"]));
    copy("shop")
        .exits(0)
        .prints("Copied 1 version of 1 subject");
    assert_eq!(office.get("/subjects/orders/versions"), json!([1, 2, 3]));
}

#[test]
fn a_contract_keeps_its_record_when_a_namesake_comes_or_goes() {
    let account = Account::open();
    let (glue, folder) = (&account.glue, &account.office.folder);
    let put = |name: &str, number, fields: &[&str]| {
        glue.put(
            &format!("shop/db.{name}"),
            number,
            OK,
            record("Value", fields),
        );
    };
    let sync = || account.run("sync drafts --against glue://eu-west-1/shop --dry-run");
    put("scans", 1, &["id", "grams"]);
    (account.run("import glue://eu-west-1/shop --out drafts")).exits(0);
    put("bins", 1, &["id", "bay"]);
    sync().cannot_tell("`db.bins`, `db.scans`");
    (account.run("import glue://eu-west-1/shop/db.scans --out drafts --force")).exits(0);
    sync().exits(0);
    put("scans", 2, &["id"]);
    sync().exits(1).prints("-      - name: grams");

    let sync = || account.run("sync both --against glue://eu-west-1/shop --dry-run");
    (account.run("import glue://eu-west-1/shop --out both")).exits(0);
    assert!(
        folder
            .list("both")
            .contains(&"db_bins_Value.odcs.yaml".to_owned())
    );
    glue.change("shop/db.scans", |own| own.is_deleting = true);
    put("bins", 2, &["id"]);
    sync().exits(1).prints("-      - name: bay");
}

#[test]
fn one_contract_is_held_against_its_own_schema_of_a_registry() {
    let account = Account::open();
    let put = |name: &str, number, text| (account.glue).put(name, number, OK, text);
    let gate = || account.run("gate --contract orders --against glue://eu-west-1/depot");
    let orders = |fields: &[&str]| record("orders", fields);
    put("depot/a", 1, record("Bin", &["id", "total", "note"]));
    put("depot/b", 1, record("Van", &["id"]));
    gate().cannot_tell("no schema has a record of `orders`");
    put("depot/c", 1, orders(&["id", "total"]));
    gate().exits(1).prints("It breaks fraud");
    put("depot/a", 2, orders(&["id", "total", "note"]));
    gate().cannot_tell("`a`, `c`");
}
