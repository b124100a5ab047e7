//! Publishing folders, and subscribing.

use super::{Office, first_version};

#[test]
fn a_platform_team_publishes_a_folder_for_another() {
    let office = Office::open();
    let with_id = |id: &str| {
        first_version()
            .to_string()
            .replace("id: orders", &format!("id: '{id}'"))
    };
    office
        .folder
        .write("shared/a.yaml", with_id("urn:shop/daily sales 100%"));
    office
        .folder
        .write("shared/b.odcs.yaml", "kind: DataContract\nschema: [");
    office
        .folder
        .write("shared/deep/c.yaml", with_id("returns"));
    office.folder.write("shared/compose.yaml", "services: {}");
    office
        .run_as("platform", "publish shared --team marketing")
        .exits(1)
        .prints("Published urn:shop/daily sales 100% 1.0.0")
        .prints("Published returns 1.0.0")
        .tells("b.odcs.yaml:2:");
    office
        .run_as("marketing", "gate shared/a.yaml shared/deep")
        .exits(0);
    office
        .run("publish shared/a.yaml")
        .exits(1)
        .tells("belongs to marketing");

    let mut command = office.command("subscribe --name a/b --purpose Reports");
    office.sign(command.arg("urn:shop/daily sales 100%"), "fraud");
    crate::support::Run::of(command, "")
        .exits(0)
        .prints("`a/b` of fraud to every field of urn:shop/daily sales 100%");
}

#[test]
fn two_texts_with_one_id_publish_nothing() {
    let office = Office::open();
    office
        .run("gate contracts contracts/orders.odcs.yaml")
        .exits(0)
        .prints("1 contract checked");
    office.folder.write(
        "contracts/a.yaml",
        first_version().to_string().replace("1.0.0", "1.1.0"),
    );
    let before = office.last_event();
    office
        .run("gate contracts")
        .cannot_tell("both have the id `orders`");
    office
        .run("publish contracts")
        .cannot_tell("both have the id `orders`");
    assert_eq!(office.last_event(), before);
}

#[test]
fn a_subscription_takes_its_fields_from_flags_and_queries() {
    let office = Office::open();
    let subscribe = |rest: &str| {
        office.run_as(
            "marketing",
            &format!("subscribe orders --name mails --purpose Mails {rest}"),
        )
    };
    subscribe("--field orders.totl")
        .exits(1)
        .tells("orders.totl");
    office.folder.write("broken.sql", "select id\nfrom )");
    subscribe("--from broken.sql")
        .exits(1)
        .tells("line 2, column 6")
        .tells("broken.sql");
    subscribe("--from missing.sql").cannot_tell("missing.sql");

    office.folder.write(
        "mails.sql",
        "select note, o.id from orders o join users u on u.id = o.id",
    );
    let subscribed = subscribe("--from mails.sql --field orders.id")
        .exits(0)
        .tells("`note` does not name its table");
    assert_eq!(
        subscribed.stdout,
        "Subscribed `mails` of marketing to these fields of orders\n  orders.id\n  orders.note\n"
    );

    office
        .run("unsubscribe orders --name mails --team marketing")
        .exits(1);
    office
        .run_as("marketing", "unsubscribe orders --name mails")
        .exits(0);
    office
        .run_as("marketing", "unsubscribe orders --name mails")
        .exits(1);
}

#[test]
fn a_strict_subscription_holds_a_risky_change() {
    let office = Office::open();
    let described = |text: &str| {
        let total = format!("total, description: {text}");
        testing::Orders::new("", &["id", &total, "note"])
    };
    office.commit(described("With tax"));
    office.run("publish contracts").exits(0);
    office
        .run_as(
            "finance",
            "subscribe orders --name report --purpose Sums --field orders.total --strict",
        )
        .exits(0)
        .prints("strictly");
    office.commit(described("Without tax"));
    office
        .run("gate contracts")
        .exits(1)
        .prints("is risky for finance");
    office
        .run("publish contracts")
        .exits(1)
        .prints("`orders.total`");
    office.run_as("finance", "answer 1 ready").exits(0);
    office.run("publish contracts").exits(0);
}
