//! What the commands say when the cause is not in the contract.

use testing::Orders;

use super::Office;

#[test]
fn a_branch_that_is_behind_is_told_to_rebase() {
    let office = Office::open();
    office.git("branch old");
    office.commit(Orders::new("1.1.0", &["id", "total", "note", "tax"]));
    office.run("publish contracts").exits(0);
    office.git("checkout old");
    let gate = office
        .run("gate contracts --since main")
        .exits(1)
        .prints("is behind: rebase it");
    assert!(
        gate.stderr
            .contains("`main` has changed `contracts/orders.odcs.yaml`")
    );
    let propose = office.run("propose contracts").exits(1);
    assert!(propose.stderr.contains("is behind: rebase it"));
}

#[test]
fn the_first_push_has_nothing_before_it() {
    let zeros = "0".repeat(40);
    Office::open()
        .run(&format!("publish contracts --since {zeros}"))
        .exits(0);
}

#[test]
fn dots_are_no_name() {
    Office::open()
        .run_as("fraud", "subscribe orders --name .. --purpose Checks")
        .cannot_tell("`..` cannot be a name");
}

#[test]
fn several_tables_in_one_contract_get_a_note() {
    let office = Office::open();
    office.folder.write(
        "shop.sql",
        "CREATE TABLE a (x int); CREATE TABLE b (x int);",
    );
    let run = office.run("import shop.sql").exits(0);
    assert!(
        run.stderr
            .contains("named `shop` after the file; --out DIR")
    );
}
