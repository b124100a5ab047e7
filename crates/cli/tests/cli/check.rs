//! `check` and `filter` without a server. What they find is tested in the crate `checks`.

use std::io::{BufRead, BufReader, Write};

use serde_json::json;

use crate::support::{Folder, Run};

const CONTRACT: &str = "\
apiVersion: v3.1.0
kind: DataContract
id: people
version: 1.0.0
status: active
schema:
  - name: people
    properties:
      - {name: id, logicalType: integer, primaryKey: true}
      - {name: email, logicalType: string, tags: [pii], logicalTypeOptions: {pattern: '<@>'}}
    quality: [{type: custom, engine: soda, implementation: x}]
";

fn folder() -> Folder {
    Folder::with(&[
        ("c.yaml", CONTRACT),
        ("good.csv", "id,email\n1,a<@>b\n"),
        ("bad.csv", "id,email\n1,a<@>b\n2,private\n"),
    ])
}

#[test]
fn the_named_encoding_is_that_of_the_data_and_not_of_the_contract() {
    let folder = Folder::with(&[("c.yaml", &CONTRACT.replace("<@>", "ö"))]);
    folder.write("western.csv", b"id,email\n1,\xf6\n");
    folder
        .run("check c.yaml --data western.csv")
        .cannot_tell("line 2 is not UTF-8");
    folder
        .run("check c.yaml --data western.csv --encoding windows-1252")
        .exits(0);
}

#[test]
fn text_shows_counts_and_masked_samples() {
    let folder = folder();
    folder
        .run("check c.yaml --data good.csv")
        .exits(0)
        .prints("9 checks on 1 row: 1 not run, 8 passed");
    let expected = "\
failed   people.email: pattern
         1 of 2 rows not matching `<@>`
           id=2  email=***
not run  people: soda rule
         it is a rule for soda

9 checks on 2 rows: 1 failed, 1 not run, 7 passed
";
    let run = folder.run("check c.yaml --data bad.csv").exits(1);
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), (expected, ""));
    folder.write("narrow.csv", "id\n1\n");
    let run = folder.run("check c.yaml --data narrow.csv").exits(1);
    run.prints("not run  people.email: type, and 1 more\n         there is no column `email`");
}

#[test]
fn the_other_formats_hold_no_sample() {
    let folder = folder();
    let run = |format: &str| {
        folder
            .run(&format!("check c.yaml --data bad.csv --format {format}"))
            .exits(1)
    };
    let report = run("json").json();
    assert_eq!(
        (&report["passed"], &report["rows"]),
        (&json!(false), &json!(2))
    );
    let pattern = json!({
        "name": "people.email: pattern",
        "path": "people.email",
        "passed": false,
        "failed_rows": 1,
        "severity": "error",
        "message": "1 of 2 rows not matching `<@>`",
    });
    assert_eq!(
        (&report["checks"][6], &report["checks"][8]["passed"]),
        (&pattern, &json!(null))
    );
    for (format, line) in [
        (
            "markdown",
            "| failed | people.email: pattern | 1 of 2 rows not matching `<@>` |",
        ),
        (
            "github",
            "::error file=c.yaml,title=people.email%3A pattern::failed: 1 of 2 rows",
        ),
        (
            "junit",
            "<failure message=\"1 of 2 rows not matching `&lt;@&gt;`\"/>",
        ),
    ] {
        assert!(!run(format).prints(line).stdout.contains("id=2"));
    }
}

#[test]
fn what_cannot_be_read_is_neither_a_pass_nor_a_failure() {
    let folder = folder();
    folder
        .run("check c.yaml --data none.csv")
        .cannot_tell("cannot read `none.csv`");
    folder
        .run("check c.yaml --data -")
        .cannot_tell("standard input");
    folder
        .run("check none.yaml --data good.csv")
        .cannot_tell("cannot read `none.yaml`");
    folder
        .run("check c.yaml --data good.csv --object x")
        .cannot_tell("one of: people");
    folder.write(
        "sql.yaml",
        CONTRACT.replace(
            "type: custom, engine: soda, implementation: x",
            "type: sql, query: DROP TABLE people, mustBe: 0",
        ),
    );
    folder
        .run("check sql.yaml --data good.csv")
        .exits(2)
        .prints("may only read");
}

#[test]
fn no_rows_and_a_delta_table_are_not_a_pass() {
    let folder = folder();
    folder.write("empty.csv", "");
    folder
        .run("check c.yaml --data empty.csv")
        .exits(2)
        .prints("there are no rows to check")
        .prints("9 checks on 0 rows: 9 not run");
    folder.write("lake/_delta_log/0.json", "{}");
    folder.write("lake/part.csv", "id,email\n1,a<@>b\n");
    folder
        .run("check c.yaml --data lake")
        .cannot_tell("lake` is a Delta table");
}

#[test]
fn an_empty_variable_does_not_name_the_working_folder() {
    let folder = folder();
    let mut command = folder.command(&["check", "c.yaml"]);
    command.env("COUNTERSIGN_DATA", "");
    Run::of(command, "").cannot_tell("--data is missing");
}

#[test]
fn filter_answers_each_record_while_its_input_stays_open() {
    let folder = folder();
    folder.write("dead.jsonl", "earlier\n");
    let mut child = folder
        .command(&["filter", "c.yaml", "--dead-letter", "dead.jsonl"])
        .spawn()
        .unwrap();
    let (mut input, mut output) = (
        child.stdin.take().unwrap(),
        BufReader::new(child.stdout.take().unwrap()),
    );
    input
        .write_all(b"{\"id\": null}\n{\"id\": 1}\n{\"id\"")
        .unwrap();
    let mut line = String::new();
    output.read_line(&mut line).unwrap();
    assert_eq!(line, "{\"id\": 1}\n");
    assert!(
        folder
            .read("dead.jsonl")
            .starts_with("earlier\n{\"line\":1,\"reason\":\"people.id is null\"")
    );
    input.write_all(b": 2}\n").unwrap();
    drop(input);
    let ended = child.wait_with_output().unwrap();
    assert_eq!(ended.status.code(), Some(1));
    assert_eq!(
        String::from_utf8_lossy(&ended.stderr),
        "2 records passed, 1 went to dead.jsonl\n"
    );
    folder
        .run_with_input("filter c.yaml --dead-letter dead.jsonl", "{\"id\":1}\n")
        .exits(0);
    folder
        .run("filter c.yaml --dead-letter no/dead.jsonl")
        .cannot_tell("cannot write `no/dead.jsonl`");
}
