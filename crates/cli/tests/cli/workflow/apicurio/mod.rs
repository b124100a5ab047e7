//! Apicurio and its groups.

mod stand_in;

use serde_json::json;

use self::stand_in::{Apicurio, Artifact};
use super::Office;
use crate::glue::record;
use crate::support::Run;

const RELEASES: [&str; 2] = ["2.6.13.Final", "3.3.1"];

/// Three groups have an `orders`. That of `shop` refers to the `address` of `common`, not its own.
fn filled(office: &Office, release: &'static str) -> Apicurio {
    let other = Apicurio::start(office, release);
    let plain = |group, id, texts: &[String]| other.add(group, id, texts, Artifact::default());
    plain(
        "default",
        "orders",
        &[record("Order", &["id", "total", "note"])],
    );
    plain(
        "depot",
        "orders",
        &[record("Order", &["id"]), record("Order", &["id", "total"])],
    );
    plain("common", "address", &[record("Address", &["street"])]);
    plain("shop", "address", &[record("Address", &["mailbox"])]);
    let order =
        json!({"type": "record", "name": "Order", "fields": [{"name": "to", "type": "Address"}]});
    let rest = Artifact {
        rule: Some("NONE"),
        refers_to: Some(("common", "address")),
        ..Artifact::default()
    };
    other.add("shop", "orders", &[order.to_string()], rest);
    other
}

#[test]
fn a_subject_and_its_references_are_read_from_their_own_groups() {
    let office = Office::open();
    office
        .folder
        .write("new.avsc", record("Order", &["id", "total"]));
    for (release, separator) in RELEASES
        .into_iter()
        .flat_map(|own| [(own, None), (own, Some(":"))])
    {
        let other = filled(&office, release);
        other.state().separator = separator;
        let orders = format!("{}/subjects/orders", other.url());
        let run = |arguments: &str| office.run(&arguments.replace('@', &orders));
        run("import @?group=shop").exits(0).prints("street");
        run("gate --contract orders --against @").exits(0);
        let gate = run("gate --contract orders --against @?group=depot");
        gate.exits(1).prints("It breaks fraud");
        run("diff @ @/versions/1?group=depot")
            .exits(1)
            .prints("Order.total");
        run("compat @?group=depot new.avsc").exits(0);
        let all = run("compat @?group=depot new.avsc --mode BACKWARD_TRANSITIVE");
        all.exits(1).prints("/versions/1?group=depot");
        run("import @?group=other").cannot_tell("answered 404");
    }
}

#[test]
fn a_group_that_cannot_be_asked_for_is_never_taken_from_the_default() {
    let office = Office::open();
    let import = |base: &str, rest: &str| office.run(&format!("import {base}/subjects/{rest}"));
    let (old, new) = (filled(&office, "2.4.1.Final"), filled(&office, RELEASES[0]));
    import(&old.url(), "orders?group=depot").cannot_tell("2.4.4 or later");
    import(&new.url().replace("/v7", "/v6"), "orders?group=depot").cannot_tell("/v7");
    import(&new.origin, "orders?group=depot").cannot_tell("only Apicurio has groups");
    import(&new.url(), "orders?gruop=depot").cannot_tell("`group`");
    import(&new.url(), "address").cannot_tell("?group=NAME");
    new.state().separator = Some("__");
    import(&new.url(), "orders?group=depot").cannot_tell("?separator=");
    import(&new.url(), "shop__orders?separator=__")
        .exits(0)
        .prints("street");
    new.state().hides_core_api = true;
    let run = import(&new.url(), "shop__orders?separator=__");
    run.exits(0).tells("in the group of the schema that has it");
}

#[test]
fn groups_are_copied_apart_with_the_levels_in_force() {
    for release in RELEASES {
        let office = Office::open();
        let other = filled(&office, release);
        let copy = |query: &str| office.run(&format!("registry copy {}{query}", other.url()));
        let run = copy("?group=shop").exits(0).prints("Verified 3 ids");
        run.tells("and not `common`, `default`, `depot`");
        copy("?group=shop --dry-run").tells("other groups also have `address`");
        let reference = &office.get("/subjects/orders/versions/1")["references"][0];
        assert_eq!(reference["subject"], "common:address");
        copy("?group=shop").exits(0).prints("Copied 0 versions");
        copy("?group=depot")
            .exits(1)
            .prints("version 1 of `orders` has the id 2");
        copy("?group=* --subject depot:*")
            .exits(0)
            .prints("Copied 2 versions");
        let levels = ["orders", "address", "depot:orders"]
            .map(|name| office.get(&format!("/config/{name}"))["compatibilityLevel"].clone());
        let of_depot = if release == RELEASES[0] {
            "FULL"
        } else {
            "FORWARD"
        };
        assert_eq!(levels, ["NONE", "FULL", of_depot]);
    }
}

#[test]
fn joined_names_are_kept_also_without_the_core_api() {
    let office = Office::open();
    let other = filled(&office, RELEASES[1]);
    other.state().separator = Some(":");
    let copy = format!("registry copy {}", other.url());
    office.run(&copy).exits(0).prints("Verified 6 ids");
    let names = [
        "common:address",
        "default:orders",
        "depot:orders",
        "shop:address",
        "shop:orders",
    ];
    assert_eq!(office.get("/subjects"), json!(names));
    other.state().hides_core_api = true;
    let again = office.run(&format!("{copy}?group=depot")).exits(0);
    again.prints("2 needed no copy").tells("`max-subjects`");
}

#[test]
fn what_its_lists_cut_off_is_copied_too() {
    let office = Office::open();
    let other = Apicurio::start(&office, RELEASES[1]);
    for number in 0..1000 {
        other.add(
            "default",
            &format!("api-{number}"),
            &[],
            Artifact::default(),
        );
    }
    let texts = Vec::from_iter((0..502).map(|number| record("Scan", &[&format!("f{number}")])));
    other.add("default", "scans", &texts, Artifact::default());
    let run = office.run(&format!("registry copy {} --dry-run", other.url()));
    run.exits(0).prints("Would copy 502 versions of 1 subject");
}

#[test]
fn a_client_gets_a_token_and_another_when_it_expires() {
    let office = Office::open();
    let other = filled(&office, RELEASES[1]);
    other.state().needs_token = true;
    let import = |secret: &str| {
        let mut command = office.command(&format!(
            "import {}/subjects/orders?group=shop",
            other.url()
        ));
        command.envs([
            (
                "COUNTERSIGN_REGISTRY_TOKEN_URL",
                &*format!("{}/token", other.origin),
            ),
            ("COUNTERSIGN_REGISTRY_CLIENT_ID", "reader"),
            ("COUNTERSIGN_REGISTRY_CLIENT_SECRET", secret),
        ]);
        let run = Run::of(command, "");
        assert!(!run.stderr.contains("hunter"), "{}", run.stderr);
        run
    };
    import("hunter2").exits(0).prints("street");
    assert_eq!(other.state().tokens, 2);
    import("hunter3").cannot_tell("gave no token: 401");
}

#[test]
fn a_subject_whose_versions_are_all_disabled_keeps_its_ids() {
    for release in RELEASES {
        let office = Office::open();
        let other = filled(&office, release);
        for artifact in &mut other.state().artifacts {
            artifact.is_disabled = ["depot", "common"].contains(&artifact.group);
        }
        let import = format!("import {}/subjects/orders?group=shop", other.url());
        office.run(&import).exits(0).prints("street");
        let copy = format!("registry copy {}?group=depot", other.url());
        office.run(&copy).exits(0).prints("with 2 soft-deleted");
        let schema = office.get("/schemas/ids/3")["schema"].to_string();
        assert!(schema.contains("total"), "{schema}");
        office.run(&copy).exits(0).prints("Copied 0 versions");
    }
}

#[test]
fn a_version_that_is_named_like_the_number_of_another_is_not_taken_for_it() {
    let office = Office::open();
    let [old, new] = RELEASES.map(|release| filled(&office, release));
    for other in [&old, &new] {
        other.state().artifacts[1].shift = 1;
    }
    let run = |other: &Apicurio, line: &str| office.run(&line.replace('@', &other.url()));
    let diff = |[a, b]: [u8; 2]| {
        format!(
            "diff @/subjects/orders/versions/{a}?group=depot @/subjects/orders/versions/{b}?group=depot"
        )
    };
    let copy = "registry copy @?group=depot --dry-run";
    run(&new, &diff([2, 1])).cannot_tell("which has the name `2`");
    run(&new, copy).cannot_tell("which has the name `2`");
    run(&old, &diff([3, 2])).exits(1).prints("Order.total");
    run(&old, copy).exits(0).prints("version 3, id 3");
    old.state().artifacts[1].shift = -1;
    run(&old, copy)
        .exits(1)
        .prints("version 0 of `orders` cannot keep");
}
