//! A contract whose file is gone.

use super::{FILE, Office, first_version};

fn on_a_branch() -> Office {
    let office = Office::open();
    office.git("switch --create change");
    office
}

#[test]
fn deleting_the_file_needs_the_subscribers_consent() {
    let office = on_a_branch();
    office.git(&format!("rm {FILE}"));
    office.commit_all();
    for path in ["contracts", FILE, "."] {
        office
            .run(&format!("gate {path} --since main"))
            .exits(1)
            .prints("`orders` is gone")
            .prints("breaks finance and fraud");
    }
    office
        .run("propose contracts --since main --ref change")
        .exits(0)
        .prints("Opened proposal 1 for retiring orders");
    office
        .run("publish contracts --since main")
        .exits(1)
        .prints("Held the retirement of orders");
    for team in ["finance", "fraud"] {
        office.run_as(team, "answer 1 ready").exits(0);
    }
    office.run("gate contracts --since main").exits(0);
    office
        .run("publish contracts --since main")
        .exits(0)
        .prints("Retired orders");
    assert_eq!(office.current(), "2.0.0 retired");
    office
        .run("publish contracts --since main")
        .exits(0)
        .prints("retired already");
}

#[test]
fn changing_the_id_retires_the_old_one() {
    let office = on_a_branch();
    office.commit(
        first_version()
            .to_string()
            .replace("id: orders", "id: sales"),
    );
    office.run("gate contracts").exits(0);
    office
        .run("gate contracts --since main")
        .exits(1)
        .prints("`sales` 1.0.0 is a new contract")
        .prints("`orders` is gone");
    for team in ["finance", "fraud"] {
        office
            .run_as(team, "unsubscribe orders --name report")
            .exits(0);
    }
    office.run("gate contracts --since main").exits(0);
}

#[test]
fn a_moved_or_broken_file_retires_nothing() {
    let office = on_a_branch();
    office.git(&format!("mv {FILE} contracts/größer.yaml"));
    office
        .run("gate contracts --since main")
        .exits(0)
        .prints("1 contract checked");

    for team in ["finance", "fraud"] {
        office
            .run_as(team, "unsubscribe orders --name report")
            .exits(0);
    }
    office
        .folder
        .write("contracts/größer.yaml", format!("{}  - [", first_version()));
    office
        .run("publish contracts --since main")
        .exits(1)
        .tells("größer.yaml:");
    assert_eq!(office.current(), "1.0.0 active");
}

#[test]
fn what_the_base_gained_after_the_branch_left_it_is_not_gone() {
    let office = on_a_branch();
    office.git("switch main");
    office.folder.write(
        "contracts/carts.yaml",
        first_version().to_string().replace("orders", "carts"),
    );
    office.commit_all();
    office.run("publish contracts").exits(0);
    office.git("switch change");
    office
        .run("gate contracts --since main")
        .exits(0)
        .prints("1 contract checked");
}

#[test]
fn only_a_published_contract_of_our_own_is_retired() {
    let office = Office::open();
    for id in ["sketch", "ledger"] {
        office.folder.write(
            &format!("contracts/{id}.yaml"),
            first_version().to_string().replace("orders", id),
        );
    }
    office.commit_all();
    office
        .run_as("finance", "publish contracts/ledger.yaml")
        .exits(0);
    office.git("rm contracts/sketch.yaml contracts/ledger.yaml");
    office
        .run("publish contracts --since HEAD")
        .exits(0)
        .tells("`sketch` is gone and was never published")
        .tells("it belongs to finance");
}

#[test]
fn a_wrong_ref_or_path_is_never_a_pass() {
    let office = Office::open();
    office
        .run("gate contracts --since origin/main")
        .cannot_tell("git does not know");
    office
        .run("gate contracts --since=--all")
        .cannot_tell("git does not know");
    office
        .run("gate contrcts --since main")
        .cannot_tell("cannot read `contrcts`");
    office.git("switch --orphan unrelated");
    office.commit(format!("# Another history\n{}", first_version()));
    office
        .run("gate contracts --since main")
        .cannot_tell("git fetch --unshallow");
}

#[test]
fn a_contract_is_retired_by_its_id() {
    let office = Office::open();
    office.run("retire ordres").exits(1).tells("ordres");
    office
        .run_as("fraud", "retire orders")
        .exits(1)
        .tells("belongs to payments");
    office
        .run("retire orders --reason Replaced")
        .exits(1)
        .prints("finance must answer");
    for team in ["finance", "fraud"] {
        office.run_as(team, "answer 1 ready").exits(0);
    }
    office
        .run("retire orders")
        .exits(0)
        .prints("Retired orders, which released proposal 1");
}

#[test]
fn a_file_that_no_longer_reads_as_a_contract_is_refused_and_not_retired() {
    let office = Office::open();
    let parcels = "name: parcels\nversion: 1.0.0\nschema: {weight: int}\n";
    office.folder.write("contracts/parcels.yaml", parcels);
    office.commit_all();
    office.run("publish contracts").exits(0);
    office
        .folder
        .write("contracts/parcels.yaml", "name: parcels\n");
    let propose = office.run("propose contracts --since HEAD").exits(1);
    assert!(propose.stderr.contains("this is not a data contract"));
    assert!(!propose.stdout.contains("retiring"), "{}", propose.stdout);
}
