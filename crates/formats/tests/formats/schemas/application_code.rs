//! Prisma's and Rails' schemas read as the DDL that they stand for.

use contract::Position;
use formats::import::{Format, compare};

use super::{assert_has, draft, field, imported, notes, outline, refusal, try_import};

pub(super) const PRISMA: &str = r#"// The shop.
datasource db {
  provider = "postgresql"
  url      = env("DATABASE_URL")
}

/// Who buys.
/// @zod.import(["x"])
model Customer {
  id     String  @id @default(uuid()) @db.Uuid
  email  String  @unique @map("e_mail") @db.VarChar(200) /// It's \ theirs.
  tags   String[] @default([])
  orders Order[]
  groups Group[]
  @@map("customers")
}

model Order {
  shop       Int
  number     BigInt
  customerId String?  @db.Uuid
  status     Status   @default(PLACED)
  total      Decimal
  placed     DateTime @updatedAt @ignore
  area       Unsupported("circle")?
  customer   Customer? @relation(fields: [customerId], references: [id], onDelete: SetNull)

  @@id([shop, number])
  @@unique(fields: [customerId, placed(sort: Desc)], name: "once")
  @@unique([total], where: { customerId: { not: null }, shop: 1 })
  @@index([placed])
}

model Group {
  id      Int @id @default(autoincrement())
  members Customer[]
}

enum Status {
  PLACED
  SHIPPED @map("on its way")
  @@map("status")
}
"#;

pub(super) const RAILS: &str = r##"# Written by Rails.
ActiveRecord::Schema[8.0].define(version: 2025_01_02_030405) do
  enable_extension "pg_catalog.plpgsql"
  create_enum "status", ["placed", "won't ship"]

  create_table "companies", id: :uuid, default: -> { "gen_random_uuid()" }, comment: "Who \"buys\"", force: :cascade do |t|
    t.string "email", limit: 200, null: false, comment: "One\nor \#{two}"
    t.jsonb "settings", default: {"a" => [1, nil]}, null: false
    t.index "lower((email)::text)", name: "folded", unique: true, where: "(email IS NOT NULL)"
  end

  create_table "orders", force: :cascade do |t|
    t.uuid "company_id"
    t.enum "status", default: "placed", null: false, enum_type: "status"
    t.decimal "total", precision: 9, scale: 2, default: "-1.0"
    t.integer "marks", limit: 2, default: [], array: true
    t.datetime "placed_at", precision: 3
    t.virtual "twice", type: :integer, as: "(total * 2)", stored: true
    t.index ["placed_at"], name: "by_time"
    t.check_constraint "total >= 0::numeric", name: "positive"
    t.check_constraint "total < 5::numeric", name: "later", validate: false
    t.unique_constraint ["company_id", "placed_at"], name: "once"
  end

  create_table "stock.lines", primary_key: ["order_id", "place"], force: :cascade do |t|
    t.bigint "order_id", null: false
    t.serial "place"
  end

  add_foreign_key "orders", "companies", on_delete: :cascade
  add_foreign_key "stock.lines", "orders"

  create_view "totals", materialized: true, sql_definition: <<-SQL
      SELECT orders.id, orders.total FROM orders;
  SQL
  add_index "totals", ["id"], name: "one_total", unique: true
end
"##;

#[track_caller]
fn assert_reads_as(code: &str, sql: &str) {
    assert_eq!(outline(&draft(code)), outline(&draft(sql)));
    let found = compare(imported(sql), imported(code), Vec::new()).unwrap();
    assert_eq!(found.changes, []);
}

#[track_caller]
fn assert_refused(text: &str, line: usize, reason: &str) {
    assert_has(&refusal(text), reason);
    let position = try_import(text).unwrap_err().position;
    assert_eq!(
        position.map(|Position { line, .. }| line),
        Some(line),
        "{reason}"
    );
}

fn prisma_on(provider: &str, models: &str) -> String {
    format!("datasource db {{ provider = \"{provider}\" }}\n{models}")
}

fn rails(version: &str, body: &str) -> String {
    format!("ActiveRecord::Schema{version} do\n{body}\nend\n")
}

#[test]
fn prisma_on_postgresql() {
    assert_reads_as(
        PRISMA,
        r#"CREATE TYPE status AS ENUM ('PLACED', 'on its way');
        CREATE TABLE customers (id uuid PRIMARY KEY, e_mail character varying(200) NOT NULL UNIQUE, tags text[]);
        COMMENT ON TABLE customers IS 'Who buys.';
        COMMENT ON COLUMN customers.e_mail IS 'It''s \ theirs.';
        CREATE TABLE "Order" (shop integer, "number" bigint, "customerId" uuid REFERENCES customers,
            status status NOT NULL, total numeric(65,30) NOT NULL, placed timestamp(3) without time zone NOT NULL,
            area circle, PRIMARY KEY (shop, "number"), UNIQUE ("customerId", placed));
        CREATE UNIQUE INDEX ON "Order" (total) WHERE "customerId" IS NOT NULL AND shop = 1;
        CREATE TABLE "Group" (id integer PRIMARY KEY);
        CREATE TABLE "_CustomerToGroup" ("A" uuid REFERENCES customers, "B" integer REFERENCES "Group", PRIMARY KEY ("A", "B"));"#,
    );
}

#[test]
fn prisma_on_mysql_and_sqlite() {
    let models =
        "enum Mood {\n good\n bad\n}\nmodel Cat {\n id String @id\n mood Mood?\n born DateTime
        fans Cat[] @relation(\"likes\")\n idols Cat[] @relation(\"likes\")\n}";
    let sql = |text: &str, mood: &str, time: &str| {
        format!(
            "CREATE TABLE Cat (id {text} PRIMARY KEY, mood {mood}, born {time} NOT NULL);
            CREATE TABLE _likes (A {text} NOT NULL REFERENCES Cat, B {text} NOT NULL REFERENCES Cat, UNIQUE (A, B))"
        )
    };
    let in_mysql = sql("varchar(191)", "enum('good', 'bad')", "datetime(3)");
    assert_reads_as(&prisma_on("mysql", models), &in_mysql);
    assert_reads_as(
        &prisma_on("sqlite", models),
        &sql("TEXT", "TEXT", "DATETIME"),
    );
}

#[test]
fn prisma_makes_no_foreign_keys_where_it_keeps_relations_itself() {
    let emulated = draft(&PRISMA.replace("url      =", "relationMode = \"prisma\"\nurl ="));
    assert_eq!(field(&emulated, "Order.customerId").relationships, []);
    assert_eq!(field(&emulated, "_CustomerToGroup.A").relationships, []);
}

#[test]
fn a_prisma_view_has_types_and_no_promises() {
    let schema = format!("{PRISMA}view Total {{\n id Int @unique\n}}");
    assert_has(&outline(&draft(&schema)).join("\n"), "Total.id integer\n");
    let retyped = imported(&schema.replace("id Int @unique", "id String @unique"));
    let found = compare(imported(&schema), retyped, Vec::new()).unwrap();
    assert_eq!(found.changes[0].path, "Total.id");
}

#[test]
fn prisma_that_is_not_understood_is_refused_at_its_line() {
    for (old, new, line, reason) in [
        (
            "total      Decimal",
            "total Decmal",
            23,
            "did you mean `Decimal`?",
        ),
        (
            "total      Decimal",
            "total Decimal @uniqe",
            23,
            "did you mean `unique`?",
        ),
        ("total      Decimal", "total", 23, "expected a type"),
        (
            "total      Decimal",
            "shop Int",
            23,
            "`shop` is declared twice",
        ),
        (
            "@db.VarChar(200)",
            "@db.TinyText",
            11,
            "no native type of PostgreSQL",
        ),
        (
            "[shop, number]",
            "[shop, numbr]",
            28,
            "no scalar field `numbr`",
        ),
        (
            "references: [id]",
            "referencs: [id]",
            26,
            "no argument `referencs`",
        ),
        ("@map(\"e_mail\")", "@map(\"e_mail)", 11, "never closed"),
        (
            "@map(\"e_mail\")",
            "@map(\"id\")",
            11,
            "two columns named `id`",
        ),
        ("model Group", "modle Group", 34, "did you mean `model`?"),
        ("  @@map(\"status\")\n}", "", 39, "`Status` is never closed"),
        ("postgresql", "mongodb", 3, "not for `mongodb`"),
    ] {
        assert_refused(&PRISMA.replace(old, new), line, reason);
    }
    assert_has(&refusal("model A {\n id Int @id\n}"), "name their folder");
    let deep = prisma_on(
        "sqlite",
        &format!("model A {{ id Int @default({}", "[".repeat(100_000)),
    );
    assert_refused(&deep, 2, "nested too deeply");
}

#[test]
fn rails_on_postgresql() {
    assert_reads_as(
        RAILS,
        r##"CREATE TYPE status AS ENUM ('placed', 'won''t ship');
        CREATE TABLE companies (id uuid PRIMARY KEY, email character varying(200) NOT NULL, settings jsonb NOT NULL);
        COMMENT ON TABLE companies IS 'Who "buys"';
        COMMENT ON COLUMN companies.email IS E'One\nor #{two}';
        CREATE UNIQUE INDEX ON companies (lower(email)) WHERE email IS NOT NULL;
        CREATE TABLE orders (id bigint PRIMARY KEY, company_id uuid REFERENCES companies, status status NOT NULL,
            total numeric(9,2) CHECK (total >= 0), marks smallint[], placed_at timestamp(3) without time zone,
            twice integer, UNIQUE (company_id, placed_at));
        CREATE TABLE stock.lines (order_id bigint REFERENCES orders, place integer, PRIMARY KEY (order_id, place));
        CREATE MATERIALIZED VIEW totals AS SELECT id, total FROM orders;
        CREATE UNIQUE INDEX ON totals (id)"##,
    );
}

#[test]
fn the_defaults_of_rails_follow_its_version_and_database() {
    let table = |options: &str| {
        format!("create_table \"t\"{options} do |t|\n t.datetime \"at\"\n t.string \"name\"\nend")
    };
    let mysql = table(", charset: \"utf8mb4\"");
    for (version, body, columns) in [
        (
            "[7.0].define(version: 1)",
            &mysql,
            "bigint, at datetime(6), name varchar(255)",
        ),
        (
            "[6.1].define",
            &mysql,
            "bigint, at datetime, name varchar(255)",
        ),
        (
            ".define(version: 2019_01_01_000000)",
            &mysql,
            "bigint, at datetime, name varchar(255)",
        ),
        (
            ".define(:version => 20130101000000)",
            &mysql,
            "int, at datetime, name varchar(255)",
        ),
        (
            "[8.0].define",
            &table(""),
            "integer, at datetime(6), name varchar",
        ),
    ] {
        let sql = format!("CREATE TABLE t (id {columns}, PRIMARY KEY (id))");
        assert_reads_as(&rails(version, body), &sql);
    }
    assert_has(
        &notes(&imported(&rails(".define", &table("")))),
        "its types are SQLite's",
    );
}

#[test]
fn ruby_that_is_not_understood_is_refused_at_its_line() {
    let column = "t.uuid \"company_id\"";
    for (old, new, line, reason) in [
        (
            column,
            "t.uuid \"company_id\" if big?",
            13,
            "expected the end of the line",
        ),
        (
            column,
            "t.uuid \"company_id\", default: 1 if big?",
            13,
            "expected the end of the line",
        ),
        (column, "t.uuid \"company_#{x}\"", 13, "runs Ruby"),
        (column, "t.uuid name", 13, "expected a literal value"),
        (
            column,
            "t.uuid \"company_id\", nul: false",
            13,
            "did you mean `null`?",
        ),
        (
            column,
            "t.uuid \"company_id\", null: \"no\"",
            13,
            "must be true or false",
        ),
        (
            column,
            "t.references \"company\"",
            13,
            "`references` is not understood",
        ),
        (
            column,
            "%w[a b].each { |c| t.uuid c }",
            13,
            "such as `t.string`",
        ),
        (
            "[\"company_id\",",
            "[\"firm_id\",",
            22,
            "has no column `firm_id`",
        ),
        (
            "\"stock.lines\", \"orders\"",
            "\"stock.lines\", \"carts\"",
            31,
            "which column",
        ),
        (
            "add_foreign_key \"orders\"",
            "add_foreign_key \"ordres\"",
            30,
            "no table `ordres`",
        ),
        (
            "enable_extension",
            "drop_table",
            3,
            "`drop_table` is not understood",
        ),
        (
            "enable_extension",
            "# Could not dump table \"maps\" because",
            3,
            "dump the table `maps`",
        ),
        ("  SQL\n", "", 33, "never closed"),
        ("true\nend\n", "true\n", 2, "has no `end`"),
    ] {
        assert_refused(&RAILS.replace(old, new), line, reason);
    }
    let deep = rails(".define", &format!("create_enum {}", "[".repeat(100_000)));
    assert_refused(&deep, 2, "nested too deeply");
}

#[test]
fn sql_that_rails_executes_counts() {
    let with = |sql: &str| {
        RAILS.replace(
            "true\nend",
            &format!("true\nexecute <<~SQL\n\n{sql}\nSQL\nend"),
        )
    };
    let required = draft(&with("ALTER TABLE orders ALTER total SET NOT NULL"));
    assert!(field(&required, "orders.total").required);
    let doubt = imported(&with("CALL reshape()")).into_tables().unwrap_err();
    assert_has(&doubt.message, "line 39");
}

#[test]
fn a_model_is_placed_at_its_column_or_else_its_table() {
    let places = imported(PRISMA).places;
    assert_eq!(places.line_of("customers", Some("e_mail")), Some(11));
    assert_eq!(places.line_of("Order", Some("customerId")), Some(21));
    assert_eq!(places.line_of("public.Order", Some("gone")), Some(18));
    assert_eq!(places.line_of("_CustomerToGroup", Some("B")), Some(14));
    assert_eq!(places.line_of("gone", None), None);
    let places = imported(RAILS).places;
    assert_eq!(places.line_of("companies", Some("settings")), Some(8));
    assert_eq!(places.line_of("orders", Some("company_id")), Some(13));
    assert_eq!(places.line_of("orders", Some("id")), Some(12));
    assert_eq!(places.line_of("stock.lines", None), Some(25));
}

#[test]
fn sql_is_placed_at_the_last_change() {
    let places = imported(
        "CREATE TYPE mood AS ENUM ('good');
        CREATE TABLE a (id int,
            mood mood, x int, y int, z int UNIQUE);
        CREATE TABLE \"A\" (id int); CREATE TABLE s.a (id int); CREATE TABLE b (id int); CREATE TABLE c (id int);
        ALTER TABLE a DROP COLUMN x,
            ALTER y TYPE text;
        ALTER TYPE mood ADD VALUE 'bad';
        ALTER TABLE a DROP CONSTRAINT a_z_key;
        CREATE INDEX ON a (y);
        ALTER TABLE b RENAME id TO code;
        ALTER TABLE b RENAME TO d;
        DROP TABLE c;
        ALTER TABLE s.a ALTER id SET NOT NULL",
    )
    .places;
    for (table, column, line) in [
        ("a", Some("id"), 2),
        ("A", Some("id"), 4),
        ("a", Some("x"), 5),
        ("a", Some("y"), 6),
        ("a", Some("mood"), 7),
        ("a", Some("z"), 8),
        ("a", None, 8),
        ("d", Some("id"), 10),
        ("d", Some("code"), 10),
        ("b", None, 11),
        ("c", Some("id"), 12),
        ("s.a", Some("id"), 13),
    ] {
        assert_eq!(
            places.line_of(table, column),
            Some(line),
            "{table} {column:?}"
        );
    }
}

#[test]
fn a_break_is_not_placed_at_a_later_promise() {
    let sql = "CREATE TABLE a (code text);
        ALTER TABLE a ALTER code TYPE int USING code::int;
        ALTER TABLE a ALTER code SET NOT NULL";
    let places = imported(sql).places;
    let lines = [true, false].map(|breaks| places.line_of_change("a", Some("code"), breaks));
    assert_eq!(lines, [Some(2), Some(3)]);
}

#[test]
fn the_triggers_of_hairtrigger_change_no_table() {
    let body = "create_table \"a\", id: false do |t|\n t.text \"b\"\n end
        create_trigger(\"t\", :generated => true, :compatibility => 1).
            on(\"a\").
            after(:insert).
            for_each(:row) do
          \"SELECT 1;\"
        end";
    assert_reads_as(&rails("[7.1].define", body), "CREATE TABLE a (b text)");
}

#[test]
fn a_routine_without_a_delimiter_is_defined_and_not_run() {
    let defined = "CREATE TABLE t (a int, b int);
        CREATE PROCEDURE p() BEGIN
            IF 1 THEN SELECT CASE WHEN 1 THEN 2 END; END IF;
            ALTER TABLE t DROP b;
        END;
        ALTER TABLE t ADD c int;";
    assert_eq!(draft(defined).fields().len(), 3);
    assert!(imported(defined).into_tables().is_ok());
    assert!(
        imported(&format!("{defined} CALL p();"))
            .into_tables()
            .is_err()
    );
}

#[test]
fn they_are_known_by_their_content() {
    for (text, format) in [
        (PRISMA, Format::Prisma),
        ("enum A {\n B\n}\nmodel C {\n}", Format::Prisma),
        ("enum A {\n B = 0;\n}\nmessage C {\n}", Format::Protobuf),
        ("model : {a: 1}", Format::Contract),
        (RAILS, Format::Rails),
    ] {
        assert_eq!(Format::detect(text.as_bytes(), "sample"), format, "{text}");
    }
}
