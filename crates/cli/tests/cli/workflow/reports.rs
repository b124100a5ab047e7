//! The gate's formats.

use serde_json::json;
use testing::Orders;

use super::{FILE, Office, PROPOSAL_URL, without_note};

fn blocked() -> Office {
    let office = Office::open();
    office.commit(without_note());
    office.run("propose contracts").exits(0);
    office.folder.write(
        "contracts/x.odcs.yaml",
        "kind: DataContract\nid: a\nid: b\n",
    );
    office
}

#[test]
fn text_says_who_by_when_and_where() {
    let run = blocked().run(&format!("gate {FILE}")).exits(1);
    let expected = "\
FAIL  `orders` 2.0.0 breaks fraud
      breaking: Field `orders.note` was removed
      fraud must answer by 2027-03-15 09:00 UTC.
      The notice runs until 2027-03-15 09:00 UTC, unless every affected team answers `ready`.
      Proposal 1: https://contracts.example.com/proposals/1

May not ship: 1 of 1 contract failed
";
    assert_eq!(run.stdout, expected);
}

#[test]
fn json_has_a_verdict_for_each_file() {
    let office = blocked();
    let report = office.run("gate contracts --format json").exits(1).json();
    assert_eq!(report["passed"], false);
    let [held, refused] = [0, 1].map(|index| &report["contracts"][index]);
    assert_eq!(
        (&held["file"], &held["outcome"]),
        (&json!(FILE), &json!("blocked"))
    );
    assert_eq!(
        (&held["affected"], &held["url"]),
        (&json!(["fraud"]), &json!(PROPOSAL_URL))
    );
    assert_eq!(held["blockers"][0]["reason"], "awaiting_answer");
    assert_eq!(held["changes"][0]["path"], "orders.note");
    assert_eq!(
        (&refused["outcome"], &refused["problem"]["line"]),
        (&json!("refused"), &json!(3))
    );

    office
        .folder
        .write("schema.sql", "CREATE TABLE orders (id text, total text)");
    let report = office
        .run("gate --contract orders --against schema.sql --format json")
        .exits(1)
        .json();
    let finding = &report["findings"][0];
    assert_eq!(
        (&finding["change"]["path"], &finding["proposal"]),
        (&json!("orders.note"), &json!(1))
    );
}

#[test]
fn github_gets_annotations_and_markdown_a_list() {
    let office = blocked();
    office
        .run("gate contracts --format github")
        .exits(1)
        .prints(&format!(
            "::error file={FILE},title=Countersign::`orders` 2.0.0 breaks fraud%0A"
        ))
        .prints("::error file=contracts/x.odcs.yaml,line=3,col=1,");
    office
        .run("gate contracts --format markdown")
        .exits(1)
        .prints("### May not ship: 2 of 2 contracts failed\n\n- **Fail**: `orders` 2.0.0 breaks fraud\n")
        .prints(&format!("  - Proposal 1: {PROPOSAL_URL}\n"));
}

#[test]
fn a_name_stays_text_in_every_format() {
    let office = Office::open();
    let odd = r#""` <img src=x> @all [a](b)\n::warning::x\e[2J""#;
    office.commit(Orders::new("1.1.0", &["id", "total", "note", odd]));
    office.run("publish contracts").exits(0);
    office.commit(Orders::new("2.0.0", &["id", "total"]));
    for command in [
        "gate contracts",
        "gate contracts --format github",
        "gate contracts --format markdown",
        "publish contracts",
    ] {
        let report = office.run(command).exits(1).prints("src=x").stdout;
        assert!(!report.contains('\u{1b}'), "{report}");
        assert!(
            !report
                .lines()
                .any(|line| line.trim_start().starts_with("::warning")),
            "{report}"
        );
        if command.ends_with("markdown") {
            assert!(
                !report.contains(['<', '@']) && !report.contains("[a]("),
                "{report}"
            );
        }
    }
}
