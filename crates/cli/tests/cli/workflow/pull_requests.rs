//! A change from its first push to its merge.

use testing::{DAY, Orders};

use super::{FILE, Office, PROPOSAL_URL, without_note};

const PROPOSE: &str = "propose contracts --ref drop-note --since main --reason Unused";
const GATE: &str = "gate contracts --since main";

fn open_pull_request() -> Office {
    let office = Office::open();
    office.git("switch --create drop-note");
    office.commit(without_note());
    office
        .run(PROPOSE)
        .exits(0)
        .prints("Opened proposal 1 for orders")
        .prints(PROPOSAL_URL);
    office
}

fn merge(office: &Office) {
    office.git("switch main");
    office.git("merge --no-ff drop-note --message=Merge");
}

#[test]
fn a_pull_request_goes_from_propose_to_publish() {
    let office = Office::open();
    office.git("switch --create drop-note");
    office.commit(without_note());
    let before = office.last_event();
    office
        .run(GATE)
        .exits(1)
        .prints("breaks fraud, and no open proposal has the same breaking changes")
        .prints("`orders.note`")
        .prints(&format!("countersign propose {FILE} --ref BRANCH"));
    assert_eq!(office.last_event(), before, "the gate writes nothing");

    office
        .folder
        .write("notes.md", "Read `remark` instead & say so.");
    office
        .run(&format!("{PROPOSE} --notes notes.md"))
        .exits(0)
        .prints("Opened proposal 1");
    office
        .run(GATE)
        .exits(1)
        .prints("fraud must answer by 2027-03-15 09:00 UTC")
        .prints(PROPOSAL_URL);
    office.run_as("finance", "answer 1 ack").exits(1);
    office
        .run_as("fraud", "answer 1 ack")
        .exits(0)
        .prints("The notice runs until 2027-03-15");
    office
        .run(GATE)
        .exits(1)
        .prints("The notice runs until 2027-03-15");

    office.commit(Orders::new(
        "2.0.0",
        &["id", "total, description: In cents"],
    ));
    office
        .run(PROPOSE)
        .exits(0)
        .prints("Revised proposal 1 for orders");
    let proposal = office.proposal(1).proposal;
    assert_eq!(
        proposal.notes.as_deref(),
        Some("Read `remark` instead & say so.")
    );
    assert_eq!(
        (proposal.revision, proposal.git_ref.as_deref()),
        (2, Some("drop-note"))
    );

    office.wait(14 * DAY);
    office.run(GATE).exits(0).prints("its proposal is clear");
    office.run(PROPOSE).exits(0);
    assert_eq!(office.current(), "1.0.0 active", "propose never publishes");

    merge(&office);
    office
        .run("publish contracts --since HEAD~1")
        .exits(0)
        .prints("Published orders 2.0.0, which released proposal 1");
    assert_eq!(office.current(), "2.0.0 active");
    office
        .run("publish contracts")
        .exits(0)
        .prints("Unchanged: orders 2.0.0");
}

#[test]
fn a_clear_proposal_is_released_although_the_file_gained_words() {
    let office = open_pull_request();
    office
        .run_as("fraud", "answer 1 ready")
        .exits(0)
        .prints("Nothing blocks its release");
    let described = Orders::new("2.0.0", &["id, description: The key", "total"]);
    office.commit(format!("# Owned by payments\n{described}"));
    office.run(GATE).exits(0);
    merge(&office);
    office.run("publish contracts").exits(0);
    assert_eq!(office.state_of(1), "released");
}

#[test]
fn an_objection_after_a_green_gate_stops_the_deploy() {
    let office = open_pull_request();
    office.run_as("fraud", "answer 1 ready").exits(0);
    office.run(GATE).exits(0);
    office
        .run_as("fraud", "answer 1 object")
        .exits(1)
        .tells("comment");
    office
        .run_as(
            "fraud",
            "answer 1 object --comment Audit --needs-until 2027-04-30",
        )
        .exits(0);
    merge(&office);
    office
        .run("publish contracts")
        .exits(1)
        .prints("Held orders 2.0.0 as proposal 1")
        .prints("fraud objects");
    assert_eq!(office.current(), "1.0.0 active");
}

#[test]
fn silence_still_blocks_after_the_notice() {
    let office = open_pull_request();
    office.wait(15 * DAY);
    office
        .run(GATE)
        .exits(1)
        .prints("fraud must answer, and is overdue");
    office.run("answer 1 ack").exits(1);
    office.run("publish contracts").exits(1);
}

#[test]
fn closing_a_pull_request_withdraws_only_its_own_proposals() {
    let office = open_pull_request();
    let other = Orders::new("1.0.0", &["id"])
        .to_string()
        .replace("id: orders", "id: carts");
    office.folder.write("elsewhere/carts.yaml", other);
    office
        .run("withdraw --ref drop-note --in elsewhere")
        .exits(0)
        .prints("no open proposal");
    office
        .run("withdraw --ref another")
        .exits(0)
        .prints("no open proposal");
    office
        .run_as("fraud", "withdraw 1")
        .exits(1)
        .tells("payments");
    assert_eq!(office.state_of(1), "open");
    office
        .run("withdraw --ref drop-note --in contracts")
        .exits(0)
        .prints("Withdrew proposal 1");
    assert_eq!(office.state_of(1), "withdrawn");

    office.run(PROPOSE).exits(0).prints("Opened proposal 2");
    office
        .run("withdraw 2")
        .exits(0)
        .prints("Withdrew proposal 2");
    office
        .run("withdraw 3")
        .exits(1)
        .tells("There is no proposal 3");
}

#[test]
fn the_gate_passes_exactly_when_publish_would() {
    let cases = [
        (
            Orders::new("1.0.0", &["id", "total", "note"]).to_string(),
            0,
        ),
        (
            Orders::new("1.1.0", &["id", "total", "note", "tax"]).to_string(),
            0,
        ),
        (Orders::new("2.0.0", &["total", "note"]).to_string(), 0),
        (Orders::new("1.0.1", &["total", "note"]).to_string(), 1),
        (without_note().to_string(), 1),
        (
            without_note()
                .to_string()
                .replace("id: orders", "id: carts"),
            0,
        ),
        ("kind: DataContract\nschema: [".to_owned(), 1),
    ];
    for (text, status) in cases {
        let office = Office::open();
        office.folder.write(FILE, &text);
        office.run("gate contracts").exits(status);
        office.run("publish contracts").exits(status);
    }
}

#[test]
fn a_change_of_meaning_goes_to_the_contract_that_has_the_field() {
    let office = Office::open();
    let carts = Orders::new("1.0.0", &["id"])
        .to_string()
        .replace("orders", "carts");
    office.folder.write("contracts/carts.yaml", carts);
    office.run("publish contracts").exits(0);
    office.commit(Orders::new(
        "2.0.0",
        &["id", "total, description: Net", "note"],
    ));
    office
        .run("gate contracts --meaning-changed order.total")
        .cannot_tell("none of the contracts has");
    office
        .run("gate contracts --meaning-changed orders.total")
        .exits(1)
        .prints("breaks finance")
        .prints("--meaning-changed orders.total --ref");
    office
        .run("propose contracts --meaning-changed orders.total --release-at 2027-03-20T02:00:00+01:00")
        .exits(0)
        .prints("No proposal is needed for carts")
        .prints("Opened proposal 1 for orders");
    assert_eq!(
        office.proposal(1).proposal.release_at.unwrap().to_string(),
        "2027-03-20T01:00:00Z"
    );
    office
        .run("publish contracts")
        .exits(1)
        .prints("finance must answer");
}

#[test]
fn a_release_time_holds_a_change_that_breaks_nobody() {
    let office = Office::open();
    office.commit(Orders::new("1.1.0", &["id", "total", "note", "tax"]));
    office
        .run("publish contracts --release-at 2027-03-20T01:00:00Z")
        .exits(1)
        .prints("Held orders 1.1.0 as proposal 1")
        .prints("It goes live on 20 March 2027, 01:00 UTC.");
}
