//! `check --report` and `filter --report` move a contract's health.

use std::net::TcpListener;

use super::Office;
use crate::support::Run;

const SALES: &str = "\
apiVersion: v3.1.0
kind: DataContract
id: sales
version: 1.0.0
status: active
schema:
  - name: sales
    properties: [{name: id, logicalType: integer, required: true}, {name: at, logicalType: timestamp}]
    quality: [{type: text, description: Looks right}]
";

fn office(contract: &str) -> Office {
    let office = Office::open_now();
    office.runtime.block_on(office.company.publish(contract));
    office.folder.write("good.csv", "id,at\n1,2020-01-01\n");
    office.folder.write("bad.csv", "id,at\nx,2020-01-01\n");
    office
}

fn health(office: &Office) -> &'static str {
    let asked = office
        .company
        .catalog
        .contract(office.company.team("payments"), "sales");
    office
        .runtime
        .block_on(asked)
        .unwrap()
        .health
        .state
        .as_str()
}

#[test]
fn a_check_turns_the_contract_red_and_green_but_only_from_production() {
    let office = office(SALES);
    office.run("check sales --data good.csv").exits(0);
    assert_eq!(health(&office), "unknown");
    for (arguments, status, state) in [
        ("good.csv", 0, "healthy"),
        ("bad.csv --server staging", 1, "healthy"),
        ("bad.csv", 1, "failing"),
        ("good.csv --server dev", 0, "failing"),
        ("good.csv", 0, "healthy"),
    ] {
        office
            .run(&format!("check sales --report --data {arguments}"))
            .exits(status);
        assert_eq!(health(&office), state, "{arguments}");
    }
    office
        .run_as("fraud", "check sales --report --data good.csv")
        .exits(2);
    office
        .run("check nothing --data good.csv")
        .cannot_tell("nothing");
}

#[test]
fn a_stopped_database_is_not_green_and_its_password_is_not_shown() {
    let office = office(SALES);
    office.run("check sales --report --data good.csv").exits(0);
    let stopped = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = stopped.local_addr().unwrap();
    std::thread::spawn(move || stopped.incoming().for_each(drop));
    for scheme in ["postgres", "mysql"] {
        let run = office.run(&format!(
            "check sales --report --data {scheme}://me:hush@{address}/shop?password=hush"
        ));
        let run = run.cannot_tell(&format!(
            "cannot read the database `{scheme}://{address}/shop`"
        ));
        assert!(!run.stderr.contains("hush"));
        assert_eq!(health(&office), "unknown");
    }
}

#[test]
fn old_data_is_stale() {
    let office = office(&format!(
        "{SALES}slaProperties: [{{property: latency, value: 1, unit: h, element: sales.at}}]"
    ));
    office
        .run("check sales --report --data good.csv")
        .exits(1)
        .prints("must be within 1 hour");
    assert_eq!(health(&office), "stale");
}

#[test]
fn a_rejected_record_fails_the_contract_until_the_filter_sees_good_ones() {
    let office = office(SALES);
    let filter = |records: &str| {
        let mut command = office.command("filter sales --dead-letter dead.jsonl --report");
        office.sign(&mut command, "payments");
        Run::of(command, records)
    };
    filter("{\"id\":1}\n{}\n").exits(1);
    office.run("check sales --report --data good.csv").exits(0);
    filter("").exits(0);
    assert_eq!(health(&office), "failing");
    filter("{\"id\":1}\n").exits(0);
    assert_eq!(health(&office), "healthy");
}
