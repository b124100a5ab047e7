//! What only a folder of migrations shows, and the baseline from which it is judged.

use crate::support::{Folder, Run};

const FIRST: &str =
    "CREATE TABLE orders (id int PRIMARY KEY, total int NOT NULL, tax int NOT NULL, code text);";

fn estate() -> Folder {
    let folder = Folder::with(&[("m/V1__first.sql", FIRST)]);
    folder.run("import m --out c --status active").exits(0);
    folder
}

/// The fields that these migrations replace.
#[track_caller]
fn replaced(migrations: &[&str]) -> Vec<String> {
    let folder = estate();
    for (number, sql) in (2..).zip(migrations) {
        folder.write(&format!("m/V{number}__next.sql"), sql);
    }
    folder.write("before.yaml", folder.read("c/orders.odcs.yaml"));
    folder.run("sync c --against m").exits(0);
    folder.run("sync c --against m --dry-run").exits(0);
    let diff = folder.run("diff before.yaml c/orders.odcs.yaml --format json");
    let diff: serde_json::Value = serde_json::from_str(&diff.stdout).unwrap();
    let changes = diff["changes"].as_array().unwrap().iter();
    let changes = changes.filter(|change| change["rule"] == "field-replaced");
    changes
        .inspect(|change| assert_eq!(change["level"], "breaking"))
        .map(|change| change["path"].as_str().unwrap().replace("orders.", ""))
        .collect()
}

#[test]
fn a_name_that_passes_to_other_values_breaks() {
    let again = "ALTER TABLE orders DROP tax, ADD tax int NOT NULL DEFAULT 0";
    assert_eq!(replaced(&[again]), ["tax"]);
    let steps = [
        "ALTER TABLE orders DROP code",
        "ALTER TABLE orders ADD code text",
    ];
    assert_eq!(replaced(&steps), ["code"]);
    let shifted = "ALTER TABLE orders DROP total; ALTER TABLE orders RENAME tax TO total;
        ALTER TABLE orders ADD tax int NOT NULL DEFAULT 0";
    assert!(replaced(&[shifted]).contains(&"total".to_owned()));
    let cents = "ALTER TABLE orders ADD cents int NOT NULL; UPDATE orders SET cents = total * 100;
        ALTER TABLE orders DROP total; ALTER TABLE orders RENAME cents TO total";
    assert_eq!(replaced(&[cents]), ["total"]);
    let all = ["id", "total", "tax", "code"];
    assert_eq!(replaced(&[&format!("DROP TABLE orders; {FIRST}")]), all);
    let emptied = "ALTER TABLE orders RENAME TO old; CREATE TABLE orders (LIKE old INCLUDING ALL)";
    assert_eq!(replaced(&[emptied]), all);
    for no_rows in ["WITH NO DATA", "WHERE 1=0", "LIMIT 0", "WHERE (false)"] {
        let shape = format!(
            "CREATE TABLE n AS SELECT * FROM orders {no_rows}; DROP TABLE orders; ALTER TABLE n RENAME TO orders"
        );
        assert_eq!(replaced(&[&shape]), all, "{no_rows}");
    }
    let wiped =
        "ALTER TABLE orders ADD n text; UPDATE orders SET n = code; UPDATE orders SET n = NULL;
        ALTER TABLE orders DROP code; ALTER TABLE orders RENAME n TO code";
    assert_eq!(replaced(&[wiped]), ["code"]);
}

#[test]
fn values_that_are_copied_are_not_replaced() {
    let rebuilt = |select: &str| {
        let new = FIRST.replace("orders", "new_orders");
        format!(
            "{new} INSERT INTO \"new_orders\" (code, id, tax, total) SELECT {select} FROM orders;
             DROP TABLE orders; ALTER TABLE new_orders RENAME TO orders"
        )
    };
    let none: [&str; 0] = [];
    let plain = rebuilt("CAST(code AS text), orders.id, coalesce(\"tax\", -1) AS tax, total");
    assert_eq!(replaced(&[&plain]), none);
    let mixed = rebuilt("lower(code), id, total, coalesce(total, 0) + 1");
    assert_eq!(replaced(&[&mixed]), ["total", "tax", "code"]);
    let through = format!(
        "CREATE TEMPORARY TABLE kept AS SELECT * FROM orders; DROP TABLE orders; {FIRST}
         INSERT INTO orders SELECT * FROM kept"
    );
    assert_eq!(replaced(&[&through]), none);
    let steps = [
        "ALTER TABLE orders ADD wide bigint NOT NULL",
        "UPDATE orders SET wide = total::bigint, tax = 0 WHERE id > 0",
        "ALTER TABLE orders DROP total; ALTER TABLE orders RENAME wide TO total",
    ];
    assert_eq!(replaced(&steps), none);
}

#[test]
fn a_second_replacement_breaks_again() {
    let folder = estate();
    for number in [2, 3] {
        let sql = "ALTER TABLE orders DROP code, ADD code text";
        folder.write(&format!("m/V{number}__again.sql"), sql);
        folder.run("diff c/orders.odcs.yaml m").exits(1);
        folder.run("sync c --against m").exits(0);
        let text = folder.read("c/orders.odcs.yaml");
        assert!(text.contains(&format!("version: {number}.0.0")), "{text}");
        folder.run("diff c/orders.odcs.yaml m").exits(0);
    }
}

#[test]
fn history_up_to_the_baseline_is_accepted() {
    let unclear = "DO $$ BEGIN IF random() > 0 THEN ALTER TABLE orders ADD x int; END IF; END $$";
    let folder = Folder::with(&[
        ("m/V1__first.sql", FIRST),
        ("m/V2__unclear.sql", unclear),
        (
            "m/V3__old.sql",
            "ALTER TABLE orders DROP x; ALTER TABLE orders DROP code, ADD code text",
        ),
        ("m/R__grants.sql", "GRANT SELECT ON orders TO reader"),
    ]);
    folder.run("init --project --against m").exits(0);
    assert!(
        folder
            .read("countersign.toml")
            .contains("baseline = \"V3__old.sql\"")
    );
    folder.run("sync --add").exits(0).tells("V2__unclear.sql:1");
    assert!(
        !folder
            .read("contracts/orders.odcs.yaml")
            .contains("replacedIn")
    );

    folder.write("m/V4__new.sql", unclear);
    folder
        .run("sync")
        .exits(2)
        .tells("make `V4__new.sql` the baseline");
    folder
        .run("sync --baseline m/V4__new.sql --dry-run")
        .exits(0);
    folder
        .run("sync --baseline V9")
        .exits(2)
        .tells("none of the migrations");
}

#[test]
fn a_column_that_is_replaced_in_one_file_of_migrations_is_seen() {
    for [one, two, name] in [
        [
            "-- Running upgrade  -> a1",
            "-- Running upgrade a1 -> b2",
            "b2",
        ],
        [
            "--changeset shop:1",
            "--changeset shop:2 context:all",
            "shop:2",
        ],
    ] {
        let first = format!(
            "BEGIN; SET search_path = shop;\n{one}\nCREATE TABLE orders (id int, code text);\n"
        );
        let folder = Folder::with(&[("all.sql", &first)]);
        folder.run("init --project --against all.sql").exits(0);
        assert!(folder.read("countersign.toml").contains("baseline = "));
        folder.run("sync --add").exits(0);
        assert!(folder.read("contracts/orders.odcs.yaml").contains("shop"));
        let second = "ALTER TABLE orders DROP code; ALTER TABLE orders ADD code text;";
        folder.write("all.sql", format!("{first}{two}\n{second}\nCOMMIT;"));
        let diff = "diff contracts/orders.odcs.yaml all.sql";
        assert!(folder.run(diff).exits(1).stdout.contains(name));
        folder.run(&format!("{diff} --baseline {name}")).exits(0);
        folder
            .run(&format!("{diff} --baseline c3"))
            .exits(2)
            .tells("none of the migrations");
    }
}

#[test]
fn the_workflow_is_written_where_and_as_github_runs_it() {
    let folder = Folder::with(&[("service/m/V1__first.sql", FIRST)]);
    let mut git = std::process::Command::new("git");
    let git = git.args(["init", "--quiet", "--initial-branch=master"]);
    assert!(git.arg(folder.path("")).status().unwrap().success());
    let mut below = folder.command(&["init", "--project"]);
    below.current_dir(folder.path("service"));
    Run::of(below, "").cannot_tell("only at the top of the repository");
    folder.run("init --project").exits(0);
    let workflow = folder.read(".github/workflows/contracts.yml");
    assert!(workflow.contains("branches: [\"master\"]"), "{workflow}");
}

#[test]
fn no_migration_is_passed_over_in_silence() {
    let folder = estate();
    folder.write("m/V2__drop.pgsql", "ALTER TABLE orders DROP code");
    folder
        .run("sync c --against m")
        .exits(2)
        .tells("V2__drop.pgsql");

    let folder = estate();
    let sql = "-- migrate:down is not supported here\nALTER TABLE orders DROP code";
    folder.write("m/V2__drop.sql", sql);
    folder.run("diff c/orders.odcs.yaml m").exits(1);
}

#[test]
fn the_main_file_of_a_prisma_schema_stands_for_all() {
    let main = "datasource db {\n  provider = \"postgresql\"\n}\nmodel Order {\n  id Int @id\n}\n";
    let folder = Folder::with(&[
        ("p/schema.prisma", main),
        ("p/models/audit.prisma", "model Audit {\n  id Int @id\n}\n"),
        ("p/generated/schema.prisma", main),
    ]);
    folder.run("import p/schema.prisma --out c").exits(0);
    assert!(folder.read("c/Audit.odcs.yaml").contains("name: Audit"));
}
