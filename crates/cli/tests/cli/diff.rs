use crate::support::{Folder, ORDERS};

fn with_new(new: &str) -> Folder {
    Folder::with(&[("old.yaml", ORDERS), ("new.yaml", new)])
}

fn without_note() -> String {
    ORDERS
        .lines()
        .filter(|line| !line.contains("note"))
        .map(|line| format!("{line}\n"))
        .collect()
}

#[test]
fn only_a_breaking_change_says_no() {
    let folder = with_new(&without_note());
    folder
        .run("diff old.yaml new.yaml")
        .exits(1)
        .prints("breaking  Field `orders.note` was removed")
        .prints("1 change: 1 breaking. Version bump: major")
        .tells("so use 2.0.0");
    folder
        .run("diff new.yaml old.yaml")
        .exits(0)
        .prints("safe ");
    assert_eq!(
        folder
            .run_with_input("diff - old.yaml", ORDERS)
            .exits(0)
            .stdout,
        "No changes\n"
    );
}

#[test]
fn json_has_the_fixed_keys() {
    let folder = with_new(&without_note());
    let report = folder
        .run("diff old.yaml new.yaml --format json")
        .exits(1)
        .json();
    let change = &report["changes"][0];
    assert_eq!(
        [
            &report["level"],
            &report["bump"],
            &change["rule"],
            &change["level"],
            &change["path"]
        ],
        [
            "breaking",
            "major",
            "field-removed",
            "breaking",
            "orders.note"
        ]
    );
    assert_eq!(
        folder.run("diff old.yaml old.yaml --format json").json(),
        serde_json::json!({"level": "none", "bump": "none", "changes": []})
    );
}

#[test]
fn a_name_stays_text_in_every_report() {
    let folder = with_new(&format!(
        "{ORDERS}      - {{name: \"a|`<b>\\n::error::x\\e[2J\"}}\n"
    ));
    for format in ["text", "markdown", "github"] {
        let run = folder
            .run(&format!("diff new.yaml old.yaml --format {format}"))
            .exits(1);
        assert!(!run.stdout.contains("\n::error::x"), "{}", run.stdout);
    }
    folder
        .run("diff new.yaml old.yaml --format markdown")
        .prints("| breaking | Field orders.a&#124;&#60;b&#62;");
    folder
        .run("diff new.yaml old.yaml --format github")
        .prints("::error file=old.yaml,title=field-removed::");
}

#[test]
fn a_declared_change_of_meaning_is_breaking() {
    let folder = with_new(ORDERS);
    folder
        .run("diff old.yaml new.yaml --meaning-changed orders.note")
        .exits(1);
    folder
        .run("diff old.yaml new.yaml --meaning-changed orders.nte")
        .cannot_tell("neither side has");
}

#[test]
fn comments_in_two_schemas_are_no_change() {
    let folder = Folder::with(&[
        ("a.sql", "create table t (\n a int -- one\n)"),
        ("b.sql", "CREATE TABLE t (\n a INTEGER -- two\n);"),
    ]);
    folder.run("diff a.sql b.sql").exits(0).prints("No changes");
}

#[test]
fn a_contract_is_compared_with_ddl() {
    with_new("create table orders (id bigint not null)")
        .run("diff old.yaml new.yaml")
        .exits(1)
        .prints("`orders.note` was removed")
        .prints("1 change:");
}

#[test]
fn an_unreadable_side_cannot_be_told() {
    let folder = with_new("schema: [");
    folder
        .run("diff old.yaml new.yaml")
        .cannot_tell("new.yaml:");
    folder.run("diff - -").cannot_tell("only one side");
}

#[test]
fn protobufs_custom_options_count_with_or_without_their_import() {
    let van = |unit: &str, comment: &str| {
        format!(
            "syntax = 'proto3'; import 'units.proto';
            message Van {{
                // {comment}
                int32 load = 1 [(unit) = '{unit}'];
            }}"
        )
    };
    let folder = Folder::with(&[
        ("old.proto", &van("kg", "Weight")),
        ("same.proto", &van("kg", "Mass")),
        ("new.proto", &van("t", "Weight")),
    ]);
    let check = || {
        let same = folder.run("diff old.proto same.proto");
        same.exits(0).prints("No changes");
        let changed = folder.run("diff old.proto new.proto");
        changed.exits(1).prints("the option `unit`");
    };
    check();
    folder.write(
        "units.proto",
        "syntax = 'proto3'; import 'google/protobuf/descriptor.proto';
        extend google.protobuf.FieldOptions { string unit = 50000; }",
    );
    check();
}
