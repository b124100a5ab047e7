//! `sync`, and the flags with which `import` takes in a whole source.

use crate::support::{Folder, Run};

const SCHEMA: &str = "CREATE TYPE state AS ENUM ('open', 'paid');
CREATE TABLE customers (id int PRIMARY KEY, name varchar(20) NOT NULL);
CREATE TABLE orders (
  id int PRIMARY KEY,
  customer int REFERENCES customers (id),
  total int NOT NULL CHECK (total >= 0),
  tax int,
  note text,
  state state,
  UNIQUE (customer, total),
  CHECK (tax < total)
);
";
const ORDERS: &str = "c/orders.odcs.yaml";

/// Both tables are imported and active, and `orders` has been worked on.
fn estate() -> Folder {
    let folder = Folder::with(&[("s.sql", SCHEMA)]);
    folder.run("import s.sql --out c --status active").exits(0);
    let text = (folder.read(ORDERS))
        .replace("schema:\n", "# Reviewed.\nslaProperties: [{property: latency, value: 1, unit: d, element: orders.tax}]\n\nschema:\n")
        .replace("- name: tax\n", "- name: tax # VAT\n        description: 'In  cents.'\n")
        .replace("- name: note\n", "- name: note\n        logicalTypeOptions: {maxLength: 99}\n")
        .replace("- paid\n", "- paid # by card\n")
        .replace("- description: Every row satisfies `tax < total`.", "- description: Tax is a part.");
    folder.write(ORDERS, text);
    folder
}

impl Folder {
    fn migrate(&self, sql: &str) {
        self.write("s.sql", self.read("s.sql") + sql + ";\n");
    }

    fn sync(&self, flags: &str) -> Run {
        self.run(format!("sync c --against s.sql {flags}").trim())
    }

    /// The lines of the diff that a sync makes. A second one must change nothing.
    #[track_caller]
    fn synced(&self, flags: &str) -> Vec<String> {
        let diff = self.sync(&format!("--dry-run {flags}")).exits(1).stdout;
        self.sync(flags).exits(0);
        self.sync(&format!("--dry-run {flags}"))
            .exits(0)
            .tells("In step");
        let changed = diff.lines().filter(|line| {
            line.starts_with(['+', '-']) && !line.starts_with("+++") && !line.starts_with("--- ")
        });
        changed
            .map(|line| format!("{}{}", &line[..1], line[1..].trim()))
            .collect()
    }
}

#[test]
fn each_change_touches_only_its_own_lines() {
    let cases = [
        (
            "ALTER TABLE orders ADD at date",
            "1.1.0",
            "+- name: at|+logicalType: date|+physicalType: date",
        ),
        (
            "ALTER TABLE orders ALTER tax SET NOT NULL",
            "1.1.0",
            "+required: true",
        ),
        (
            "ALTER TABLE orders ALTER total DROP NOT NULL",
            "2.0.0",
            "-required: true",
        ),
        (
            "ALTER TABLE orders ALTER note TYPE varchar(5)",
            "1.1.0",
            "-physicalType: text|+physicalType: varchar(5)",
        ),
        ("ALTER TYPE state ADD VALUE 'void'", "1.1.0", "+- void"),
        (
            "ALTER TABLE orders DROP note",
            "2.0.0",
            "-- name: note|-logicalTypeOptions: {maxLength: 99}|-logicalType: string|-physicalType: text",
        ),
        (
            "ALTER TABLE orders RENAME tax TO vat",
            "2.0.0",
            "-slaProperties: [{property: latency, value: 1, unit: d, element: orders.tax}]|+slaProperties: [{property: latency, value: 1, unit: d, element: orders.vat}]\
             |-- name: tax # VAT|+- name: vat # VAT|+customProperties:|+- property: renamedFrom|+value: tax\
             |-query: SELECT COUNT(*) FROM {object} WHERE NOT (tax < total)|+query: SELECT COUNT(*) FROM {object} WHERE NOT (vat < total)",
        ),
        (
            "ALTER TABLE orders DROP CONSTRAINT orders_total_check",
            "2.0.0",
            "-logicalTypeOptions:|-minimum: 0|-customProperties:|-- property: fromConstraint|-value:|-- minimum",
        ),
        (
            "ALTER TABLE orders DROP CONSTRAINT orders_customer_fkey",
            "2.0.0",
            "-relationships:|-- to: customers.id|-customProperties:|-- property: fromConstraint|-value: true",
        ),
    ];
    for (migration, version, lines) in cases {
        let folder = estate();
        folder.sync("--dry-run").exits(0);
        folder.migrate(migration);
        let expected = format!("-version: 1.0.0|+version: {version}|{lines}");
        assert_eq!(folder.synced("").join("|"), expected, "{migration}");
    }
}

#[test]
fn other_words_for_the_same_schema_change_nothing() {
    let folder = estate();
    let reworded = SCHEMA
        .replace(" int", " integer")
        .replace("varchar", "character varying")
        .replace("tax < total", "(total > tax)");
    folder.write(
        "s.sql",
        reworded.replace("'open', 'paid'", "'paid', 'open'"),
    );
    folder
        .sync("--dry-run")
        .exits(0)
        .tells("In step: 2 contracts");
}

#[test]
fn a_rename_is_written_only_where_it_is_stated() {
    let folder = estate();
    folder.write(
        "s.sql",
        SCHEMA
            .replace("note", "remark")
            .replace(" name ", " remark "),
    );
    folder
        .sync("--rename nose=remark")
        .cannot_tell("no contract has `nose`");
    folder
        .sync("--rename note=mark")
        .cannot_tell("the source has no `mark`");
    let lines = folder.synced("--rename orders.note=remark");
    assert_eq!(
        lines
            .iter()
            .filter(|own| own.contains("renamedFrom"))
            .count(),
        1
    );
    assert!(
        folder
            .read(ORDERS)
            .contains("- name: remark\n        logicalTypeOptions: {maxLength: 99}")
    );

    folder.migrate("ALTER TABLE orders RENAME tax TO x; ALTER TABLE orders RENAME total TO tax; ALTER TABLE orders RENAME x TO total");
    folder.synced("");
    assert!(folder.read(ORDERS).contains("- name: total # VAT"));

    folder.write("s.sql", folder.read("s.sql").replace("orders", "purchases"));
    folder.synced("--rename orders=purchases");
    let contract = contract::read(folder.read(ORDERS).as_bytes())
        .unwrap()
        .contract;
    assert_eq!(
        (&*contract.id, &*contract.objects[0].name),
        ("orders", "purchases")
    );
    assert_eq!(contract.service_levels[0].elements, ["purchases.total"]);
}

#[test]
fn a_dropped_table_is_retired_and_a_new_one_is_reported_or_added() {
    let folder = estate();
    folder.migrate("DROP TABLE orders; CREATE TABLE carts (id int); CREATE TABLE logs (id int)");
    folder
        .sync("--dry-run")
        .exits(1)
        .tells("these tables have no contract: `carts`, `logs`");
    assert_eq!(
        folder.synced(""),
        [
            "-version: 1.0.0",
            "-status: active",
            "+version: 2.0.0",
            "+status: retired"
        ]
    );
    folder.synced("--add --select carts --status active");
    assert_eq!(
        folder.list("c"),
        ["carts.odcs.yaml", "customers.odcs.yaml", "orders.odcs.yaml"]
    );
    assert!(folder.read("c/carts.odcs.yaml").contains("status: active"));
}

#[test]
fn a_wrong_source_or_a_broken_file_changes_nothing() {
    for (source, why) in [
        ("", "empty"),
        (
            "CREATE TABLE other (id int)",
            "has none of the contracts' tables",
        ),
        (
            &format!(
                "{SCHEMA} ALTER TABLE orders DROP note; DO $$ BEGIN EXECUTE 'DROP TABLE ' || x; END $$"
            ),
            "could not tell",
        ),
    ] {
        let folder = estate();
        let before = folder.read(ORDERS);
        folder.write("s.sql", source);
        folder.sync("--add").cannot_tell(why);
        assert_eq!((folder.read(ORDERS), folder.list("c").len()), (before, 2));
    }
    let folder = estate();
    let before = folder.read(ORDERS);
    folder.migrate("ALTER TABLE orders DROP note");
    folder.write("c/z.odcs.yaml", "kind: DataContract\nid: [");
    folder.sync("").cannot_tell("z.odcs.yaml");
    assert_eq!(folder.read(ORDERS), before);
}

const BY_HAND: &str = "\u{feff}kind: DataContract\r
apiVersion: v3.1.0\r
id: t\r
version: v0.3.0\r
schema:\r
- name: things\r
  physicalName: t\r
  customProperties: [{property: excludedColumns, value: [secret]}]\r
  properties:\r
  - {name: key, physicalName: a, physicalType: &whole int, isNullable: false}\r
  - {name: b, physicalType: *whole}\r
  - {name: c, physicalType: text, enum: [{value: x, description: Ex}, {value: y}]}\r
";

#[test]
fn a_file_written_by_hand_keeps_its_ways() {
    let schema = "CREATE TABLE t (a int, b int, c text CHECK (c IN ('x', 'z')), secret text UNIQUE); ALTER TABLE t RENAME a TO d;";
    let folder = Folder::with(&[("c/t.odcs.yaml", BY_HAND), ("s.sql", schema)]);
    folder.synced("");
    let expected = (BY_HAND.replace("v0.3.0", "v0.4.0"))
        .replace("physicalName: a", "physicalName: d")
        .replace(", isNullable: false", "")
        .replace("{value: y}", "{value: z}")
        .replace(
            "enum: [{",
            "customProperties: [{property: fromConstraint, value: [enum]}], enum: [{",
        );
    assert_eq!(folder.read("c/t.odcs.yaml"), expected);

    folder.migrate("ALTER TABLE t ALTER d TYPE bigint, ADD e date");
    for _ in 0..2 {
        folder
            .sync("")
            .exits(1)
            .tells("cannot write `bigint` at `physicalType` of `things.key`")
            .tells("t.odcs.yaml:10");
    }
    let text = folder.read("c/t.odcs.yaml");
    assert!(
        text.contains("&whole int") && text.matches("name: e,").count() == 1,
        "{text}"
    );
}

#[test]
fn a_promise_that_the_source_does_not_keep_is_named() {
    let folder = estate();
    let text = folder.read(ORDERS).replace("minimum: 0\n        customProperties:\n          - property: fromConstraint\n            value:\n              - minimum\n", "minimum: 5\n");
    folder.write(ORDERS, &text);
    folder
        .sync("")
        .exits(1)
        .tells("the source does not keep the contract");
    assert_eq!(folder.read(ORDERS), text);
}

#[test]
fn two_databases_never_share_a_contract() {
    let folder = Folder::with(&[
        (
            "a.sql",
            "CREATE TABLE members (id int); CREATE TABLE \"Account\" (a int); CREATE TABLE account (b int);",
        ),
        (
            "b.sql",
            "CREATE TABLE members (name text); CREATE TABLE fees (id int);",
        ),
    ]);
    let import = |name: &str, flags: &str| {
        folder.run(&format!("import {name}.sql --out c --server production=postgres://u:pw@db.example.com/{name} {flags}"))
    };
    import("a", "--force")
        .exits(0)
        .tells("this one has `account_2`");
    let members = folder.read("c/members.odcs.yaml");
    assert!(
        members.contains("server: production")
            && members.contains("host: db.example.com")
            && !members.contains("pw")
    );
    import("b", "--force").cannot_tell("give each database its own --id-prefix");
    import("b", "--id-prefix b.").exits(0);
    folder
        .run("sync c --against b.sql")
        .cannot_tell("have different");
    folder
        .run("sync c --against b.sql --id-prefix b.")
        .exits(0)
        .tells("In step: 2 contracts");

    folder.write(
        "a.sql",
        "CREATE TABLE members (id int); CREATE TABLE account (b int);",
    );
    let run = folder
        .run("sync c/Account.odcs.yaml c/account_2.odcs.yaml --against a.sql")
        .exits(0);
    assert_eq!(
        run.stdout,
        "Retired c/Account.odcs.yaml, since its table is gone\n"
    );
}

#[test]
fn a_view_follows_its_query_and_may_stand_in_for_a_table() {
    let folder = estate();
    folder.migrate("CREATE VIEW big AS SELECT id, total * 2 AS twice FROM orders WHERE total > 9");
    folder.synced("--add --status active");
    folder.migrate(
        "CREATE OR REPLACE VIEW big AS SELECT id, total * 3 AS twice FROM orders WHERE total > 9",
    );
    assert_eq!(
        folder.synced("")[1..],
        [
            "+version: 2.0.0",
            "-transformLogic: orders.total * 2",
            "+transformLogic: orders.total * 3"
        ]
    );
    let before = folder.read("c/customers.odcs.yaml");
    folder.migrate("ALTER TABLE customers RENAME TO people; CREATE VIEW customers AS SELECT id, name FROM people");
    folder.sync("").exits(0);
    assert_eq!(folder.read("c/customers.odcs.yaml"), before);
}

#[test]
fn a_message_follows_its_schema() {
    let schema = |fields: &str| {
        format!(
            "syntax = \"proto3\"; message Scan {{ {fields} }} message Place {{ string city = 1; }}"
        )
    };
    let folder = Folder::with(&[(
        "s.proto",
        &schema("string code = 1; repeated Place at = 2; int32 old = 3;"),
    )]);
    folder
        .run("import s.proto --out c --select Scan --status active")
        .exits(0);
    folder.write(
        "s.proto",
        schema("string label = 1; repeated Place at = 2; map<string, int64> counts = 4;")
            .replace("city = 1;", "city = 1; bool near = 2;"),
    );
    folder
        .run("sync c --against s.proto")
        .exits(0)
        .prints("`Scan.code` was renamed to `label`")
        .prints("`Scan.at[].near` was added");
    folder.run("sync c --against s.proto --dry-run").exits(0);
    let fresh = folder
        .run("import s.proto --select Scan --status active")
        .stdout;
    folder.write("fresh.odcs.yaml", fresh);
    assert_eq!(
        folder
            .run("diff fresh.odcs.yaml c/Scan.odcs.yaml --format json")
            .json()["changes"],
        serde_json::json!([])
    );
}

#[test]
fn a_dbt_model_states_everything_in_the_project() {
    let project = |notice: &str, words: &str| {
        format!(
            "version: 2
models:
  - name: trips
    config: {{contract: {{enforced: true}}}}
    meta:
      countersign:
        status: active
        notice_period: {notice}
        service_levels: {{freshness: {{value: 6h, element: at}}, availability: 99.9%}}
        server: {{type: snowflake, account: acme, database: marts, schema: core}}
    columns:
      - {{name: at, data_type: timestamp, description: {words}}}
"
        )
    };
    let folder = Folder::with(&[("schema.yml", &project("30d", "The start"))]);
    folder.run("sync c --against schema.yml --add").exits(0);
    folder.run("sync c --against schema.yml --dry-run").exits(0);
    folder.write("schema.yml", project("60d", "When it began"));
    folder.run("sync c --against schema.yml").exits(0);
    let trips = contract::read(folder.read("c/trips.odcs.yaml").as_bytes())
        .unwrap()
        .contract;
    assert_eq!(
        (trips.status.as_str(), &*trips.servers[0].kind),
        ("active", "snowflake")
    );
    assert_eq!(trips.policy.notice_period.as_secs(), 60 * 86_400);
    assert_eq!(
        (
            trips.freshness().unwrap().as_secs(),
            trips.service_levels.len()
        ),
        (6 * 3600, 2)
    );
    assert_eq!(
        trips.objects[0].fields[0].description.as_deref(),
        Some("When it began")
    );
    folder.write("schema.yml", project("soon", "x"));
    folder
        .run("sync c --against schema.yml")
        .cannot_tell("`meta.countersign` of `trips`");
}

#[test]
fn the_project_file_gives_paths_sources_and_flags() {
    let project = "[[contracts]]\npath = \"c\"\nagainst = \"shop\"\nid-prefix = \"shop.\"\nowners = \"OWNERS\"\n\n\
        [[contracts]]\npath = \"c\"\nagainst = \"crm.sql\"\nid-prefix = \"crm.\"\n\n[connections]\nshop = \"${DUMP}\"\n";
    let folder = Folder::with(&[
        ("countersign.toml", project),
        ("OWNERS", "* @acme/crm # the rest\norder* checkout\n"),
        ("s.sql", SCHEMA),
        ("crm.sql", "CREATE TABLE customers (mail text)"),
        ("src/main.py", ""),
    ]);
    let run = |arguments: &[&str]| {
        let mut command = folder.command(arguments);
        command
            .current_dir(folder.path("src"))
            .env("DUMP", "s.sql")
            .env("XDG_CONFIG_HOME", folder.path("none"))
            .env_remove("COUNTERSIGN_URL");
        Run::of(command, "")
    };
    folder.run("sync").cannot_tell("the variable DUMP");
    run(&["sync", "--add"])
        .exits(0)
        .prints("Added ../c/crm.customers.odcs.yaml");
    assert!(
        folder
            .read("c/shop.orders.odcs.yaml")
            .contains("name: checkout")
    );
    assert!(
        folder
            .read("c/shop.customers.odcs.yaml")
            .contains("name: crm")
    );
    run(&["sync"]).exits(0).tells("In step: 3 contracts");
    run(&["lint"]).exits(0);
    for (old, new, why) in [
        ("owners =", "owner =", "countersign.toml:5"),
        ("crm.\"", "shop.x\"", "each source would retire the other's"),
        (
            "${DUMP}",
            "postgres://ci:hunter22@db/shop",
            "line 13 of countersign.toml holds a secret",
        ),
    ] {
        folder.write("countersign.toml", project.replace(old, new));
        assert!(!run(&["sync"]).cannot_tell(why).stderr.contains("hunter22"));
    }
}

/// Active contracts of the first text, and then the second as their source.
fn changed(name: &str, [old, new]: [&str; 2]) -> (Folder, Run) {
    let folder = Folder::with(&[(name, old)]);
    folder
        .run(&format!(
            "import {name} --out c --status active --id-prefix x."
        ))
        .exits(0);
    folder.write(name, new);
    let run = folder.run(&format!("sync c --against {name} --add"));
    if run.status == 0 {
        folder
            .run(&format!("sync c --against {name} --dry-run"))
            .exits(0);
    }
    (folder, run)
}

fn migrated(old: &str, more: &str) -> (Folder, Run) {
    changed("s.sql", [old, &format!("{old} {more}")])
}

#[test]
fn a_name_that_passes_to_another_column_or_table_is_no_match() {
    let (_, run) = migrated(
        "CREATE TABLE t (id int, a text, b text);",
        "ALTER TABLE t DROP a; ALTER TABLE t RENAME b TO a",
    );
    run.exits(0)
        .prints("`t.a` was removed")
        .prints("`t.b` was renamed to `a`");

    let folder = Folder::with(&[(
        "s.sql",
        "CREATE TABLE t (a int); CREATE TABLE old.t (a int); CREATE TABLE u (a int);",
    )]);
    folder
        .run("import s.sql --out c --select t --select u")
        .exits(0);
    folder.migrate("DROP TABLE public.t");
    folder.sync("--dry-run").exits(1).prints("+status: retired");
    folder.write(
        "s.sql",
        "CREATE TABLE old.t (a int); CREATE TABLE u (a int);",
    );
    folder
        .sync("")
        .cannot_tell("whether `t` is gone, or means `old.t`");

    let (_, run) = migrated(
        "CREATE TABLE t (a int); CREATE TABLE old.t (a int); CREATE TABLE old_t (b int);",
        "DROP TABLE old.t",
    );
    assert_eq!(run.exits(0).stdout.matches("Retired").count(), 1);
}

#[test]
fn what_points_to_another_source_retires_nothing() {
    let tables =
        "CREATE TABLE users (id int); CREATE TABLE orders (id int); CREATE TABLE fees (id int);";
    let (folder, run) = changed(
        "s.sql",
        [
            tables,
            "CREATE TABLE users (id int); CREATE TABLE tickets (id int);",
        ],
    );
    run.cannot_tell("only 1 of 3 contracts fit");
    folder.write("s.sql", tables);
    folder
        .sync("--id-prefix y.")
        .cannot_tell("starts with `y.`");
    folder.write(
        "j.json",
        r#"{"type": "object", "properties": {"a": {"type": "string"}}}"#,
    );
    folder.run("import j.json --out c --id-prefix x.").exits(0);
    folder
        .sync("")
        .cannot_tell("`x.j` has lost its table or is another source's");
    folder.run("import s.sql --out c --select users").exits(0);
    folder.sync("").cannot_tell("have different prefixes");
}

#[test]
fn a_new_table_gets_its_neighbours_prefix() {
    let (folder, run) = migrated("CREATE TABLE t (a float);", "CREATE TABLE u (a int)");
    assert_eq!(run.exits(0).stdout, "Added c/x.u.odcs.yaml\n");
    folder.write(
        "s.sql",
        folder.read("s.sql").replace("float", "double precision"),
    );
    folder.sync("--dry-run").exits(0);
}

#[test]
fn what_a_schema_can_state_and_no_longer_does_is_gone() {
    let schema = |inner: &str, kind: &str| {
        format!(
            r#"{{"type": "object", "properties": {{"o": {{"type": "object"{inner}}}, "k": {{"type": "string"{kind}}}}}}}"#
        )
    };
    let old = schema(
        r#", "properties": {"p": {"type": "integer"}}"#,
        r#", "enum": ["a"], "format": "email", "minLength": 1"#,
    );
    let (folder, run) = changed("j.json", [&old, &schema("", "")]);
    run.exits(0).prints("`j.o.p` was removed");
    let fresh = folder
        .run("import j.json --status active --id-prefix x.")
        .stdout;
    assert_eq!(
        folder.read("c/x.j.odcs.yaml"),
        fresh.replace("1.0.0", "2.0.0")
    );

    let record = |kind: &str| {
        format!(r#"{{"type": "record", "name": "R", "fields": [{{"name": "k", "type": {kind}}}]}}"#)
    };
    let symbols = record(r#"{"type": "enum", "name": "K", "symbols": ["A"]}"#);
    let (folder, run) = changed("r.avsc", [&symbols, &record(r#""string""#)]);
    run.exits(0);
    assert!(!folder.read("c/x.R.odcs.yaml").contains("validValues"));
}

#[test]
fn the_authors_relationships_follow_a_rename_in_a_list_that_is_not_indented() {
    let text = "kind: DataContract\napiVersion: v3.1.0\nid: t\nschema:\n- name: t\n  properties:\n  \
        - {name: a, physicalType: int}\n  - {name: up, physicalType: int, relationships: [{to: t.a}]}\n";
    let folder = Folder::with(&[
        ("c/t.odcs.yaml", text),
        ("s.sql", "CREATE TABLE t (b int, up int, c int);"),
    ]);
    folder.synced("--rename t.a=b");
    let text = folder.read("c/t.odcs.yaml");
    assert!(text.contains("[{to: t.b}]}\n  - {name: c, "), "{text}");
    let run = folder.run_with_input("sync c --against password=S3cretPW;host=db", "");
    assert!(!run.cannot_tell("cannot read").stderr.contains("S3cretPW"));
}

#[test]
fn a_rename_that_is_made_again_breaks_again() {
    let swap =
        "ALTER TABLE t RENAME a TO x; ALTER TABLE t RENAME b TO a; ALTER TABLE t RENAME x TO b;";
    let reuse = "ALTER TABLE t DROP b; ALTER TABLE t RENAME a TO b; ALTER TABLE t ADD a text;";
    for step in [swap, reuse] {
        let (folder, run) = migrated(&format!("CREATE TABLE t (a text, b text); {step}"), step);
        run.exits(0)
            .prints("as 2.0.0")
            .prints("`t.a` was renamed to `b`");
        folder.migrate(step);
        folder.run("diff c/x.t.odcs.yaml s.sql").exits(1);
        folder
            .sync("")
            .exits(0)
            .prints("as 3.0.0")
            .prints("`t.a` was renamed to `b`");
        folder.sync("--dry-run").exits(0);
    }
}

#[test]
fn a_column_of_json_may_hold_any_value_however_it_came() {
    let folder = Folder::with(&[
        ("s.sql", "CREATE TABLE t (a jsonb, b text, c json, d json);"),
        (
            "t.jsonl",
            r#"{"a": [1], "b": 3, "c": "x", "d": {}, "e": true, "f": [2]}"#,
        ),
    ]);
    let marked = || {
        let text = folder.read("c/t.odcs.yaml");
        let fields = &contract::read(text.as_bytes()).unwrap().contract.objects[0].fields;
        let is_marked = |own: &&contract::Field| {
            let extra = own.items.as_ref().map_or(&own.extra, |items| &items.extra);
            extra.property("anyJson").is_some()
        };
        String::from_iter(fields.iter().filter(is_marked).map(|own| own.name.as_str()))
    };
    folder.run("import s.sql --out c").exits(0);
    assert_eq!(marked(), "acd");
    folder.migrate(
        "ALTER TABLE t ALTER b TYPE jsonb, ALTER c TYPE text, ALTER d TYPE jsonb, ADD e json, ADD f jsonb[]",
    );
    folder.synced("");
    assert_eq!(marked(), "abdef");
    folder.run("check c/t.odcs.yaml --data t.jsonl").exits(0);

    // Its author may promise an object.
    let strict = folder.read("c/t.odcs.yaml").replace("anyJson", "other");
    folder.write("c/t.odcs.yaml", strict);
    folder.sync("--dry-run").exits(0);
}
