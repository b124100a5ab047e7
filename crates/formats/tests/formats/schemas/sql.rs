use super::*;

fn description<'a>(contract: &'a Contract, path: &str) -> &'a str {
    field(contract, path).description.as_deref().unwrap_or("")
}

#[test]
fn postgresql_as_pg_dump_writes_it() {
    let contract = draft(
        r#"
\restrict abc
SET standard_conforming_strings = on;
CREATE TYPE public.mood AS ENUM ('sad', 'it''s fine');
CREATE DOMAIN public.percent AS integer NOT NULL CHECK (VALUE >= 0 AND VALUE <= 100);
CREATE FUNCTION f() RETURNS void AS $body$ BEGIN CREATE TABLE hidden (a int); END $body$ LANGUAGE plpgsql;
CREATE TABLE public.people (id bigint, mood public.mood, share public.percent, tags character varying(9)[], key text);
CREATE TABLE sales."Orders" (
    id serial,
    person bigint,
    at timestamp(3) with time zone DEFAULT now() NOT NULL,
    state character varying(8) DEFAULT 'C:\'::character varying,
    total numeric(9,2),
    CONSTRAINT c1 CHECK (((state)::text = ANY ((ARRAY['new'::character varying, 'paid'::character varying])::text[]))),
    CONSTRAINT c2 CHECK (((total > ('-5'::integer)::numeric) AND (total < (id * 2))))
);
COPY public.people (id) FROM stdin;
it's data; CREATE TABLE nothing (a int);
\.
ALTER TYPE mood ADD VALUE 'glad';
ALTER TABLE ONLY public.people ADD CONSTRAINT people_pkey PRIMARY KEY (id);
ALTER TABLE ONLY sales."Orders" ADD CONSTRAINT k FOREIGN KEY (person) REFERENCES public.people ON DELETE SET NULL;
CREATE UNIQUE INDEX a ON public.people USING btree (key);
CREATE UNIQUE INDEX b ON sales."Orders" (person) WHERE state = 'new';
CREATE UNIQUE INDEX c ON sales."Orders" (lower(state));
COMMENT ON COLUMN sales."Orders".total IS 'With tax; in €.';
"#,
    );
    assert_eq!(
        outline(&contract),
        [
            "people.id bigint required key",
            "people.mood mood one of sad, it's fine, glad",
            "people.share integer required ≥ 0 ≤ 100",
            "people.tags character varying(9)[]",
            "people.key text unique",
            "Orders.id serial required",
            "Orders.person bigint → people.id",
            "Orders.at timestamp(3) with time zone required",
            "Orders.state character varying(8) one of new, paid",
            "Orders.total numeric(9,2) > -5",
        ]
    );
    assert_eq!(description(&contract, "Orders.total"), "With tax; in €.");
    assert_eq!(
        contract.objects[1].physical_name.as_deref(),
        Some("sales.Orders")
    );
    assert_eq!(
        contract.objects[1].quality[0].describe(),
        "Every row satisfies `total < (id * 2)`."
    );
}

#[test]
fn mysql() {
    let contract = draft(
        r"# A dump, isn't it
/*!40101 SET NAMES utf8 */;
CREATE TABLE `lines` (
  `order` int(10) unsigned NOT NULL AUTO_INCREMENT COMMENT 'The order\'s number',
  `no` smallint,
  `size` enum('S','M') CHARACTER SET utf8mb4 DEFAULT NULL,
  `sku` varchar(40),
  PRIMARY KEY (`no`,`order`),
  UNIQUE KEY `by_sku` (`sku`(20)),
  KEY date (`size`)
) ENGINE=InnoDB COMMENT='Lines';
DELIMITER $$
CREATE DEFINER=`root`@`%` PROCEDURE p() BEGIN SELECT 1; DROP TABLE `lines`; END$$
DELIMITER ;
",
    );
    assert_eq!(
        outline(&contract),
        [
            "lines.order int(10) unsigned required key",
            "lines.no smallint required key",
            "lines.size enum one of S, M",
            "lines.sku varchar(40) unique"
        ]
    );
    assert_eq!(
        field(&contract, "lines.order").primary_key_position,
        Some(2)
    );
    assert_eq!(description(&contract, "lines.order"), "The order's number");
    assert_eq!(contract.objects[0].description.as_deref(), Some("Lines"));
}

#[test]
fn sql_server() {
    let contract = draft("USE [shop]\r\nGO\r\nCREATE TABLE [dbo].[Order Lines](
  [Id] [int] IDENTITY(1,1) NOT NULL,
  [Note] [nvarchar](max) NULL, -- Free text
  [Kind] [char](1),
  CONSTRAINT [PK] PRIMARY KEY CLUSTERED ([Id] ASC) WITH (PAD_INDEX = OFF) ON [PRIMARY]
) ON [PRIMARY]
ALTER TABLE [dbo].[Order Lines] WITH CHECK ADD CONSTRAINT [CK] CHECK (([Kind]='A' OR [Kind]='B'))
GO
CREATE PROCEDURE p AS BEGIN SELECT 1; DROP TABLE [Order Lines]; END
GO
EXEC sys.sp_addextendedproperty @name=N'MS_Description', @value=N'The key', @level0type=N'SCHEMA', @level0name=N'dbo',
  @level1type=N'TABLE', @level1name=N'Order Lines', @level2type=N'COLUMN', @level2name=N'Id'
");
    assert_eq!(
        outline(&contract),
        [
            "Order Lines.Id int required key",
            "Order Lines.Note nvarchar(max)",
            "Order Lines.Kind char(1) one of A, B"
        ]
    );
    assert_eq!(
        [
            description(&contract, "Order Lines.Id"),
            description(&contract, "Order Lines.Note")
        ],
        ["The key", "Free text"]
    );
}

#[test]
fn oracle_and_snowflake() {
    let oracle = draft(
        "CREATE TABLE \"HR\".\"T\" (A NUMBER(6,0) NOT NULL ENABLE, B VARCHAR2(20 BYTE), C INTERVAL DAY(2) TO SECOND(6)) TABLESPACE USERS\n/\nALTER TABLE HR.T MODIFY (A NUMBER(8,0), B NOT NULL ENABLE);",
    );
    assert_eq!(
        outline(&oracle),
        [
            "T.A NUMBER(8,0) required",
            "T.B VARCHAR2(20 BYTE) required",
            "T.C INTERVAL DAY(2) TO SECOND(6)"
        ]
    );
    let snowflake = draft(
        "create or replace transient TABLE ${db}.PUBLIC.T cluster by (A) (A TIMESTAMP_NTZ(9) WITH TAG (X.Y='z') COMMENT 'When', B VARIANT) COMMENT='All';",
    );
    assert_eq!(outline(&snowflake), ["T.A TIMESTAMP_NTZ(9)", "T.B VARIANT"]);
    assert_eq!(description(&snowflake, "T.A"), "When");
}

#[test]
fn bigquery_and_databricks_nest() {
    let bigquery = draft(
        r#"CREATE TABLE `my-project.shop.t` (
  items ARRAY<STRUCT<sku STRING NOT NULL OPTIONS(description="A \"code\""), price NUMERIC(9, 2)>>,
  id INT64 OPTIONS(description="""Two
lines"""), PRIMARY KEY (id) NOT ENFORCED
) PARTITION BY DATE(at) OPTIONS(labels=[("a", "b")], description="All");"#,
    );
    assert_eq!(
        outline(&bigquery),
        [
            "t.items array<STRUCT>",
            "t.items[].sku STRING required",
            "t.items[].price NUMERIC(9, 2)",
            "t.id INT64 required key"
        ]
    );
    assert_eq!(
        [
            description(&bigquery, "t.items[].sku"),
            description(&bigquery, "t.id")
        ],
        ["A \"code\"", "Two\nlines"]
    );
    let databricks = draft(
        "CREATE TABLE main.shop.t (m MAP<STRING, STRUCT<a: INT COMMENT 'Inner'>>) USING DELTA PARTITIONED BY (day DATE) COMMENT 'All' TBLPROPERTIES ('a' = 'b')",
    );
    assert_eq!(
        outline(&databricks),
        ["t.m map<STRING, STRUCT>", "t.m[].a INT", "t.day DATE"]
    );
    assert_eq!(
        [
            description(&databricks, "t.m"),
            description(&databricks, "t.m[].a")
        ],
        ["", "Inner"]
    );
    for contract in [bigquery, databricks] {
        assert_eq!(contract.objects[0].description.as_deref(), Some("All"));
    }
}

#[test]
fn migrations_are_applied_in_order() {
    let contract = draft("
CREATE TABLE gone (a int); CREATE TABLE old (a int UNIQUE, b int NOT NULL, c int, d int NOT NULL, e int, UNIQUE (c, e));
DROP TABLE gone;
ALTER TABLE old RENAME TO new;
ALTER TABLE new RENAME COLUMN a TO id;
ALTER TABLE new ALTER COLUMN b TYPE bigint USING b::bigint, ALTER c SET NOT NULL, DROP COLUMN e, ADD COLUMN f text CONSTRAINT one UNIQUE;
ALTER TABLE new DROP CONSTRAINT one, CHANGE d g date;");
    assert_eq!(
        outline(&contract),
        [
            "new.id int unique",
            "new.b bigint required",
            "new.c int required",
            "new.g date",
            "new.f text"
        ]
    );
    assert_eq!(field(&contract, "new.id").former_names, ["a"]);
    assert_eq!(contract.objects[0].quality, []);
}

#[test]
fn tables_of_one_name_in_two_schemas_stay_apart() {
    let contract =
        draft("CREATE TABLE a.t (id int PRIMARY KEY); CREATE TABLE b.t (id int REFERENCES a.t);");
    assert_eq!(
        outline(&contract),
        ["a_t.id int required key", "b_t.id int → a_t.id"]
    );
}

#[test]
fn a_view_gives_its_column_names_or_a_note() {
    let found = imported(
        "CREATE VIEW v AS SELECT t.a, sum(b) AS total FROM t; CREATE VIEW w AS SELECT * FROM t; CREATE TRIGGER x AFTER INSERT ON t EXECUTE f();",
    );
    assert_has(
        &notes(&found),
        "do not list their columns and are left out; import the live database to get them: w",
    );
    assert_has(&notes(&found), "CREATE TRIGGER");
    assert_eq!(outline(&found.into_contract()), ["v.a", "v.total"]);
}

#[test]
fn faults_are_named_and_placed() {
    for (sql, expected) in [
        (
            "CREATE TABLE t (\n  a int NOT NULL\n  b text\n);",
            "line 3, column 3: `b` looks like a new column",
        ),
        (
            "CREATE TABLE t (a int b text);",
            "`b` looks like a new column",
        ),
        (
            "CREATE TABLE t (\n  a varchar(3,\n  b text\n);",
            "line 1, column 16: this `(` is never closed",
        ),
        (
            "CREATE TABLE t (a int COMMENT 'x);",
            "line 1, column 31: this text is never closed",
        ),
        (
            "CREATE TABLE t (a int, A text);",
            "line 1, column 24: `t` has two columns named `A`",
        ),
        (
            "CREATE TABLE t (a int, PRIMARY KEY (b));",
            "`t` has no column `b`",
        ),
        (
            "CREATE TABLE t (a int);\nCREAT TABLE u (a int);",
            "line 2, column 1: `CREAT` starts no SQL statement",
        ),
        (
            "CREATE TABLE t (a int);\nCREATE TABEL u (a int);",
            "did you mean `TABLE`?",
        ),
        (
            "CREATE TABLE t (a int NOT NUL);",
            "did you mean `NOT NULL`?",
        ),
        (
            "CREATE TABLE t (a int PRIMAY KEY);",
            "did you mean `PRIMARY KEY`?",
        ),
        (
            "CREATE TABLE t a int);",
            "line 1, column 21: this `)` closes nothing",
        ),
        ("SELECT 1;", "no `CREATE TABLE`"),
        (
            &format!(
                "CREATE TABLE t (a {}int{});",
                "ARRAY<".repeat(5_000),
                ">".repeat(5_000)
            ),
            "nested more than",
        ),
    ] {
        assert_has(&refusal(sql), expected);
    }
}

#[test]
fn what_is_not_ddl_changes_no_table() {
    for sql in [
        "/* /* why */ CREATE TABLE old (x int); */ CREATE TABLE t (a int ARRAY[4], b int NOT NULL)",
        "/* see sql/* */ CREATE TABLE t (a int[], /* so */ b int NOT NULL)",
        "CREATE TABLE t (a int ARRAY)\nALTER TABLE t ADD b int NOT NULL\nUPDATE t SET a = NULL, c = 2",
    ] {
        assert_eq!(outline(&draft(sql)), ["t.a int[]", "t.b int required"]);
    }
}

#[test]
fn mariadb_shows_json_as_checked_text() {
    let contract = draft(
        "CREATE TABLE `t` (
           `doc` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL CHECK (json_valid(`doc`)),
           `note` text CHECK (json_valid(`note`)))",
    );
    assert_eq!(outline(&contract), ["t.doc json required", "t.note text"]);
    assert_eq!(contract.objects[0].quality.len(), 1);
}

#[test]
fn snowflake_tags_are_kept_and_a_table_named_tag_is_none() {
    let contract = draft(
        "CREATE TABLE tag (id int PRIMARY KEY);
        CREATE TABLE people (
            name varchar WITH TAG (gov.tags.pii = 'name', checked = '') COMMENT 'In full',
            tag_id int REFERENCES tag (id)
        ) WITH TAG (gov.tags.domain = 'sales');",
    );
    let name = field(&contract, "people.name");
    assert_eq!(name.tags, ["pii:name", "checked"]);
    assert!(name.pii.is_some());
    assert!(field(&contract, "people.tag_id").tags.is_empty());
    assert_eq!(contract.objects[1].tags, ["domain:sales"]);
}
