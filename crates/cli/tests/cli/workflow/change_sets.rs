//! One pull request that changes six contracts.

use catalog::publishing::Publish;
use testing::tables::{TABLES, before, from_branch, renamed, renamed_to, table};

use super::Office;

const PROPOSE: &str = "propose contracts --ref rename-customer";
const PUBLISH: &str = "publish contracts --ref rename-customer";
const PAGE: &str = "https://contracts.example.com/change-sets/1";

impl Office {
    fn renaming() -> Self {
        let office = Self::open();
        office.runtime.block_on(office.company.publish_tables());
        TABLES.iter().for_each(|id| office.write(id, renamed(id)));
        office
    }

    fn write(&self, id: &str, text: String) {
        self.folder
            .write(&format!("contracts/{id}.odcs.yaml"), text);
    }

    fn notices_of(&self, team: &str) -> usize {
        let unread = self
            .company
            .catalog
            .notifications()
            .unread_count(self.company.team(team));
        self.runtime.block_on(unread).unwrap()
    }

    fn states(&self) -> Vec<&'static str> {
        Vec::from_iter((1..=6).map(|number| self.state_of(number)))
    }
}

#[test]
fn six_tables_take_one_notice_and_one_answer_and_ship_together() {
    let office = Office::renaming();
    let run = office.run(&format!(
        "{PROPOSE} --url https://git.example.com/shop/pull/7"
    ));
    let run = run.exits(0).prints("No proposal is needed for orders");
    let run = run.prints(&format!("Change set 1 has 6 open proposals: {PAGE}"));
    assert_eq!(run.stdout.matches("Opened proposal").count(), 6);
    assert_eq!(
        (office.notices_of("finance"), office.notices_of("fraud")),
        (1, 1)
    );
    let pull_request = office.proposal(3).proposal.pull_request;
    assert_eq!(
        pull_request.as_deref(),
        Some("https://git.example.com/shop/pull/7")
    );

    office
        .run_as("finance", "answer --ref rename-customer ready")
        .exits(0)
        .prints("Answered `ready` to 6 proposals of change set 1")
        .prints("`returns.customer`")
        .prints("fraud must answer by 2027-03-15");
    office.write("stock", table("stock", "1.0.0", &["id"]));
    office
        .run(PUBLISH)
        .exits(1)
        .prints("Published stock 1.0.0")
        .prints("Held carts 2.0.0 as proposal 1")
        .prints("waits for `refunds`")
        .prints(PAGE);
    assert_eq!(office.states(), ["open"; 6]);

    office
        .run_as("fraud", "answer --ref rename-customer ready")
        .exits(0)
        .prints("to 1 proposal of")
        .prints("Nothing blocks its release");
    office
        .run("publish contracts/carts.odcs.yaml --ref rename-customer")
        .exits(1)
        .prints("no document here matches proposal 2 of `invoices`");
    office
        .run(PUBLISH)
        .exits(0)
        .prints("Published returns 2.0.0, which released proposal 6");
    assert_eq!(office.states(), ["released"; 6]);
    assert_eq!(office.notices_of("finance"), 2);
    office
        .run(PUBLISH)
        .exits(0)
        .prints("Unchanged: returns 2.0.0");
}

#[test]
fn after_a_merge_it_ships_whole_without_its_branch() {
    let office = Office::renaming();
    office.run(PROPOSE).exits(0);
    let answer = "answer --ref rename-customer ready";
    office.run_as("finance", answer).exits(0);
    let publish = |path| office.run(&format!("publish {path} --all-or-none"));
    publish("contracts").exits(1).prints("waits for `refunds`");
    office.run_as("fraud", answer).exits(0);
    publish("contracts/carts.odcs.yaml").exits(1);
    assert_eq!(office.states(), ["open"; 6]);
    publish("contracts").exits(0);
    assert_eq!(office.states(), ["released"; 6]);
}

#[test]
fn two_repositories_with_one_branch_name_ship_apart() {
    let office = Office::renaming();
    let url = |id| format!("https://git.example.com/{id}/pull/7");
    let run = |command: &str, id: &str, flags: &str| {
        let line = format!("{command} contracts/{id}.odcs.yaml --ref rename-customer {flags}");
        office.run(line.trim())
    };
    for id in ["carts", "invoices"] {
        run("propose", id, &format!("--url {}", url(id))).exits(0);
    }
    let answer = "answer --ref rename-customer ready";
    office
        .run_as("finance", answer)
        .cannot_tell("several repositories");
    office
        .run_as("finance", &format!("{answer} --url {}", url("carts")))
        .exits(0);
    run("publish", "carts", "").exits(0);
    run("publish", "invoices", "").exits(1);
}

#[test]
fn one_answer_covers_two_owners_of_one_pull_request() {
    let office = Office::renaming();
    let flags = "--ref rename-customer --url https://git.example.com/shop/pull/7";
    office.run(&format!("propose contracts {flags}")).exits(0);
    let scores = "other/scores.odcs.yaml";
    office.folder.write(scores, before("scores"));
    office.run_as("fraud", "publish other").exits(0);
    let subscribe = "subscribe scores --name report --purpose Reporting";
    office.run_as("finance", subscribe).exits(0);
    office.folder.write(scores, renamed("scores"));
    let propose = format!("propose other {flags}");
    office.run_as("fraud", &propose).exits(0);
    office
        .run_as("finance", "answer --ref rename-customer ready")
        .exits(0)
        .prints("6 proposals of change set 1")
        .prints("1 proposal of change set 2");
    office.run_as("fraud", "publish other").exits(0);
}

#[test]
fn a_draft_that_another_table_replaces_is_named() {
    let office = Office::open();
    let publish = |folder: &str, columns: &str| {
        let file = format!("{folder}.sql");
        let sql = format!("CREATE TABLE members ({columns});");
        office.folder.write(&file, sql);
        office
            .run(&format!("import {file} --out {folder}"))
            .exits(0);
        office.run(&format!("publish {folder}")).exits(0)
    };
    publish("club", "id int, fee int");
    publish("forum", "id int, nick text").tells("This replaces the draft `members` 1.0.0");
}

#[test]
fn a_folder_too_large_for_one_call_is_still_one_change_set() {
    let office = Office::renaming();
    // Each of these fills half a call, and they lie between the six.
    let padding = format!("# {}\n", "-".repeat(100)).repeat(4500);
    for id in ["deals", "jobs", "quotes"] {
        office.write(id, padding.clone() + &table(id, "1.0.0", &["id"]));
    }
    office.run(PROPOSE).exits(0);
    assert_eq!(office.notices_of("finance"), 1);
    office
        .run_as("finance", "answer --ref rename-customer ready")
        .exits(0);
    office
        .run(PUBLISH)
        .exits(1)
        .prints("Published quotes 1.0.0");
    assert_eq!(office.states(), ["open"; 6]);
}

#[test]
fn an_answer_can_be_bound_to_what_was_read() {
    let office = Office::renaming();
    office.run(PROPOSE).exits(0);
    let answer = |flags: &str| {
        office.run_as(
            "finance",
            &format!("answer --ref rename-customer ack {flags}"),
        )
    };
    let events = office.last_event();
    let read = answer("--dry-run")
        .exits(0)
        .prints("`carts.customer` was renamed to `buyer`");
    assert_eq!(office.last_event(), events);
    let fingerprint = read.stdout.split_whitespace().last().unwrap();

    office.write("carts", renamed_to("carts", "payer"));
    office.run(PROPOSE).exits(0);
    answer(&format!("--fingerprint {fingerprint}"))
        .exits(1)
        .tells("nothing was answered");
    let read = answer("--dry-run").exits(0).prints("`payer`");
    answer(&format!(
        "--fingerprint {}",
        read.stdout.split_whitespace().last().unwrap()
    ))
    .exits(0);
}

#[test]
fn an_answer_names_its_producer_where_two_have_the_branch() {
    let office = Office::renaming();
    let answer =
        |team, flags: &str| office.run_as(team, &format!("answer --ref rename-customer {flags}"));
    answer("finance", "ack")
        .exits(1)
        .tells("has no open proposal");
    office.run(PROPOSE).exits(0);
    office.runtime.block_on(async {
        let (publishing, marketing) = (
            office.company.catalog.publishing(),
            office.company.team("marketing"),
        );
        publishing
            .publish(marketing, &Publish::new(before("leads")))
            .await
            .unwrap();
        office
            .company
            .read_field("finance", "leads", "customer")
            .await;
        publishing
            .propose(marketing, &from_branch([renamed("leads")])[0])
            .await
            .unwrap();
    });
    answer("finance", "ack").cannot_tell("payments and marketing each ask finance");
    answer("finance", "ack --owner marketing")
        .exits(0)
        .prints("1 proposal of change set 2");
    assert!(
        office
            .proposal(1)
            .consumers
            .iter()
            .all(|own| own.answer.is_none())
    );
    // Only one of the two asks fraud.
    answer("fraud", "object")
        .exits(1)
        .tells("Say in the comment");
    answer("fraud", "ack").exits(0).prints("change set 1");
    answer("privacy", "ack")
        .exits(1)
        .tells("does not ask privacy");
    answer("finance", "1 ack").exits(2);
    office.run_as("finance", "answer ack").exits(2);
}

#[test]
fn a_bad_address_opens_nothing() {
    let office = Office::renaming();
    let events = office.last_event();
    office
        .run(&format!("{PROPOSE} --url pull/7"))
        .exits(1)
        .tells("https://");
    assert_eq!(office.last_event(), events);
}
