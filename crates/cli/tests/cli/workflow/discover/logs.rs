use serde_json::json;

use super::{Office, counts, gzipped, readers};
use crate::support::Run;

const TIME: &str = "2027-02-20 10:54:56.987 UTC";
const MESSAGES: [&str; 7] = [
    "statement: select total\n  from orders where note = 'a\nLOG:  \"b\"'",
    "duration: 0.617 ms",
    "duration: 0.311 ms  parse P_0: select id from orders where id = $1",
    "duration: 0.215 ms  bind P_0: select id from orders where id = $1",
    "execute P_0: select id from orders where id = $1",
    "execute fetch from P_0/C_1: select id from orders where id = $1",
    "duration: 9.5 ms  statement: select id from orders",
];

fn entry(user: &str, day: u32, query: &str) -> String {
    let at = format!("2027-02-{day}T08:00:00Z");
    format!("{}\n", json!({"query": query, "user": user, "at": at}))
}

fn read(office: &Office, log: impl AsRef<[u8]>) -> Run {
    office.folder.write("log", log);
    office.discover("platform", "log")
}

#[test]
fn each_form_of_postgresqls_log_gives_the_same() {
    let stderr = |prefix: &str| {
        let lines =
            MESSAGES.map(|message| format!("{prefix}LOG:  {}\n", message.replace('\n', "\n\t")));
        let failed = format!("{prefix}ERROR:  no\n{prefix}STATEMENT:  select * from orders\n");
        format!(
            "{prefix}LOG:  connection authorized: user=looker database=shop\n{}{failed}",
            lines.concat()
        )
    };
    let csv = MESSAGES.map(|message| {
        let message = message.replace('"', "\"\"");
        format!("{TIME},\"looker\",\"shop\",7,\"[local]\",6b.7,3,\"idle\",{TIME},3/7,0,LOG,00000,\"{message}\",,,,,,,,,\"psql\",\"client backend\",,0\n")
    });
    let jsonlog = MESSAGES.map(|message| {
        format!("{}\n", json!({"timestamp": TIME, "user": "looker", "dbname": "shop", "error_severity": "LOG", "message": message}))
    });
    let backup = format!(
        "{TIME} [8] user=cron,db=shop,app=pg_dump LOG:  statement: COPY orders TO stdout;\n"
    );
    let office = Office::open();
    for log in [
        stderr(&format!("{TIME} [7] ")),
        stderr(&format!("{TIME} [7] looker@shop ")).replace('\n', "\r\n"),
        stderr("2027-02-20 11:54:56 CET:10.0.0.1(5678):looker@shop:[7]:"),
        stderr("2027-02-20 13:54:56 +03 [7]: [3-1] user=looker,db=shop,app=psql,client=::1 ")
            + &backup,
        csv.concat(),
        jsonlog.concat(),
    ] {
        for bytes in [gzipped(&log), log.clone().into_bytes()] {
            let run = read(&office, bytes).exits(0);
            assert_eq!(readers(&run), ["looker: id note total"], "{log}");
            assert_eq!((counts(&run), &*run.stderr), ([3, 0], ""), "{log}");
            let since = run.json()["sources"][0]["since"].to_string();
            assert!(since.starts_with("\"2027-02-20T10:54:56"), "{since}");
        }
    }
}

#[test]
fn a_user_stands_after_three_days_however_often_a_log_is_sent() {
    let office = Office::open();
    let is_standing = |run: Run| run.exits(0).json()["readers"][0]["standing"] == true;
    for day in [20, 20, 20, 21] {
        assert!(!is_standing(read(
            &office,
            entry("looker", day, "select id from orders")
        )));
    }
    office.gate_without_id().exits(0);
    office.folder.write(
        "logs/queries.jsonl.1.gz",
        gzipped(&entry("looker", 22, "select id from orders")),
    );
    assert!(is_standing(office.discover("platform", "logs")));
    read(&office, "").exits(0).tells("holds no query");
    read(&office, entry("other", 23, "select total from orders")).exits(0);
    office.gate_without_id().exits(1).prints("looker");
}

#[test]
fn a_bad_line_spoils_only_itself() {
    let office = Office::open();
    let lines = [
        entry("a", 20, "select id from orders"),
        "{\"query\": \"select\n{\"user\": \"x\"}\n\n".into(),
        entry(
            "b",
            20,
            &format!(
                "select 1 from orders where id in ({}1)",
                "1, ".repeat(2 << 20)
            ),
        ),
        entry("c", 20, "select note from orders"),
    ];
    let run = read(&office, lines.concat())
        .exits(0)
        .tells("log, line 2")
        .tells("log, line 5: it is too long");
    assert_eq!(
        (readers(&run), counts(&run)),
        (vec!["a: id".into(), "c: note".into()], [5, 3])
    );

    let csv = "Queries of February\n\nAt;User;Query\n2027-02-20;a;\"select id\nfrom orders\"\n2027-02-20;x;\"select\n\
        ;;\n1803110400;c;select note from orders\n20.02.2027;d;select total from orders\n";
    let run = read(&office, csv)
        .exits(0)
        .tells("line 6: a quote in it is never closed")
        .tells("first on line 9");
    assert_eq!(readers(&run), ["a: id", "c: note", "d: total"]);
    assert_eq!(counts(&run), [4, 1]);
    read(&office, "id,total\n1,2\n").cannot_tell("is no log of queries");
}

#[test]
fn a_log_that_is_cut_off_is_incomplete() {
    let office = Office::open();
    let is_complete = |run: &Run| run.json()["sources"][0]["complete"] == true;
    let log = String::from_iter(
        (0..200).map(|id| entry("a", 20, &format!("select id from orders where id = {id}"))),
    );
    assert!(is_complete(&read(&office, &log)));
    assert!(!is_complete(
        &read(&office, &log[..log.len() - 9])
            .exits(0)
            .tells("is cut off")
    ));
    let packed = gzipped(&log);
    let run = read(&office, &packed[..packed.len() - 40])
        .exits(2)
        .tells("may be cut off");
    assert!(!is_complete(&run) && readers(&run)[0].starts_with("a: "));

    // It parses, but more columns may have followed.
    let run = read(
        &office,
        format!("{TIME} [7] a@shop LOG:  statement: select id from orders where no"),
    )
    .exits(0);
    assert!(!is_complete(&run) && counts(&run) == [1, 1]);
}

#[test]
fn writers_and_ignored_users_are_no_readers() {
    let office = Office::open();
    let log = [
        entry("app", 20, "insert into orders (id) values (1)").repeat(50),
        entry("app", 20, "select total from orders"),
        entry("analyst", 20, "update orders set note = 'fixed'"),
        entry("analyst", 20, "select id from orders"),
        entry("backup_1", 20, "select * from orders"),
        entry("", 20, "insert into orders (id) values (1)").repeat(50),
        entry("", 20, "select note from orders"),
    ];
    office.folder.write("log", log.concat());
    let run = office
        .discover("platform", "log --ignore-user backup_*")
        .exits(0);
    assert_eq!(readers(&run), ["analyst: id", "unnamed users: note"]);
}

#[test]
fn a_statement_keeps_its_further_lines_whatever_stands_before_them() {
    let office = Office::open();
    let first = format!("{TIME} [7] Jane Doe@shop LOG:  statement: select id\n");
    let log = format!("{first}\tfrom orders\n\twhere total > 0\n");
    let each = |prefix: &dyn Fn(usize) -> String| {
        String::from_iter(
            log.lines()
                .enumerate()
                .map(|(at, line)| format!("{}{line}\n", prefix(at))),
        )
    };
    let compose = each(&|_| "db-1  | ".to_owned());
    let audit = |table| {
        format!(
            "{TIME} [7] user=Jane Doe,db=shop LOG:  AUDIT: SESSION,1,1,READ,SELECT,TABLE,{table},\"select id, \"\"total\"\"\n\tfrom orders, carts\",<none>\n"
        )
    };
    for log in [
        log.replace('\t', "    "),
        compose.replace('\t', " "),
        compose.replace("orders\n", "orders\nweb-1 | GET /\n"),
        each(&|at| format!("2027-02-20T10:54:56.{}Z ", 99 + at)),
        audit("orders") + &audit("carts"),
    ] {
        let run = read(&office, &log).exits(0);
        assert_eq!(readers(&run), ["Jane Doe: id total"], "{log}");
        assert_eq!(counts(&run), [1, 0], "{log}");
    }
    let run = read(&office, log.replace('\t', "").replace("Jane", "John"))
        .exits(0)
        .tells("it is cut off");
    assert_eq!(readers(&run), ["John Doe: orders"]);
}

#[test]
fn a_search_path_lasts_for_its_session() {
    let office = Office::open();
    for schema in ["public", "archive"] {
        let contract = format!(
            "apiVersion: v3.1.0\nkind: DataContract\nid: {schema}\nversion: 1.0.0\nstatus: active\nteam: {{name: checkout}}\n\
             servers: [{{server: prod, type: postgres, host: db, port: 5432, database: shop, schema: {schema}}}]\n\
             schema: [{{name: vans, properties: [{{name: {schema}_id}}]}}]\n"
        );
        office
            .folder
            .write(&format!("vans/{schema}.yaml"), contract);
    }
    office.run("publish vans").exits(0);
    let query = "select public_id, archive_id from vans";
    let log = [
        (1, "a", "set search_path = archive"),
        (2, "b", "begin; set local search_path = archive"),
        (3, "c", query),
        (2, "b", "commit"),
        (1, "a", query),
        (2, "b", query),
    ];
    let log =
        log.map(|(id, user, sql)| format!("{TIME} [{id}] {user}@shop LOG:  statement: {sql}\n"));
    office.folder.write("log", log.concat());
    let (archive, public) = (": vans.archive_id", ": vans.public_id");
    let found = |flags| {
        readers(
            &office
                .discover("platform", &format!("log --dry-run{flags}"))
                .exits(0),
        )
    };
    assert_eq!(
        found(" --schema public"),
        [
            format!("a{archive}"),
            format!("b{public}"),
            format!("c{public}")
        ]
    );
    assert_eq!(found("").len(), 5);
}
