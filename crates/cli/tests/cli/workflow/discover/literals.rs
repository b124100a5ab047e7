//! No literal of a query reaches the server, from any kind of source.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::json;
use testing::Postgres;

use super::{Office, readers};
use crate::databases::execute;

/// Every literal holds one of these.
const MARKS: [&str; 2] = ["qzx", "7654321"];

/// PostgreSQL and SQLite run these.
const PLAIN: [&str; 6] = [
    "select id from orders where note = 'qzx@example.com' and length(total) = 7654321",
    "select 'qzx', id from orders",
    "select note || 'qzx', id from orders -- qzx\n",
    "select /* qzx */ case when note like '%qzx%' then 7654321.5 end, id from orders",
    "select * from (select id, replace(note, 'qzx', '') from orders) t where id in ('qzx', 'qzx 2')",
    "select id, 7654321 from orders union all select 'qzx', length(note) from orders",
];
const OTHERS: [&str; 16] = [
    "select id from orders where note = \"qzx\"",
    "select \"qzx\", id from orders",
    "select concat(note, \"qzx\"), `id` from orders # qzx\n",
    "select \"qzx\" from orders join carts on key = id",
    "select E'qzx\\n', $$qzx$$, $a$qzx$a$, N'qzx', U&'qzx', x'7654321a', id from orders",
    "select r'qzx', b\"qzx\", '''qzx''', id from `orders`",
    "select * from orders pivot (sum(total) for note in ('qzx', 'qzx 2'))",
    "select * from orders pivot (sum(total) for note in ([qzx], [qzx2])) p",
    "select * from orders pivot (sum(total) as s for note in (\"qzx\", 7654321))",
    "select note->>'qzx', note['qzx'], total:qzx, json_value(note, '$.qzx') from orders",
    "select id from orders join read_csv('/home/qzx/a.csv') using (id)",
    "select id from orders, 'qzx.parquet'",
    "select id from orders where note = 'qzx",
    "select qzx ) from orders where ( note = 'qzx' and 7654321",
    "select id from orders where note = '{{ var(\"a\", \"qzx\") }}' {# qzx #} and {{ mask('qzx') }}",
    "select id from orders; execute immediate 'create table t as select note, ''qzx'' from orders'",
];

/// A proxy before the server, and every byte that has gone through it to the server.
pub fn tapped(server: &str) -> (String, Arc<Mutex<Vec<u8>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (server, bytes) = (
        server.replace("http://", ""),
        Arc::<Mutex<Vec<u8>>>::default(),
    );
    let kept = bytes.clone();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut server = TcpStream::connect(&server).unwrap();
            let (mut from, mut to) = (server.try_clone().unwrap(), client.try_clone().unwrap());
            std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            let kept = kept.clone();
            std::thread::spawn(move || {
                let mut buffer = [0; 4096];
                while let Ok(length @ 1..) = client.read(&mut buffer) {
                    kept.lock().unwrap().extend(&buffer[..length]);
                    server.write_all(&buffer[..length]).unwrap();
                }
                server.shutdown(Shutdown::Both)
            });
        }
    });
    (url, bytes)
}

/// Each source is sent by itself, and must give a reader.
fn crawl(mut office: Office, sources: &[&str]) {
    let (url, bytes) = tapped(&office.url);
    office.url = url;
    for source in sources {
        let run = office
            .discover("platform", &format!("{source} --name crawl"))
            .exits(0);
        assert!(!readers(&run).is_empty(), "{source}: {}", run.stderr);
        let sent = String::from_utf8(std::mem::take(&mut bytes.lock().unwrap()))
            .expect("nothing is gzipped");
        assert!(
            sent.contains("POST /api/v1/discoveries") && sent.contains("orders.id"),
            "{sent}"
        );
        let sent = sent.to_lowercase();
        if let Some(at) = MARKS.iter().find_map(|mark| sent.find(mark)) {
            panic!(
                "{source} sent: {}",
                &sent[sent.floor_char_boundary(at - 200)..sent.ceil_char_boundary(at + 60)]
            );
        }
    }
}

#[test]
fn none_travels_from_a_file() {
    let office = Office::open();
    let write = |path: &str, text: String| office.folder.write(path, text);
    let mut logs = [String::new(), "query,user,at\n".to_owned(), String::new()];
    let mut nodes = serde_json::Map::new();
    for (at, query) in PLAIN.iter().chain(&OTHERS).enumerate() {
        let statements = [
            query.to_string(),
            format!("create table t{at} as {query}"),
            format!("create view v{at} as select * from t{at}"),
            format!("insert into i{at} {query}"),
        ];
        for (form, sql) in statements.iter().enumerate() {
            write(&format!("sql/{at}_{form}.sql"), sql.clone());
            let (user, time) = (format!("u{at}"), "2027-02-20 08:00:00 UTC");
            logs[0] += &format!("{}\n", json!({"query": sql, "user": user, "at": time}));
            logs[1] += &format!("\"{}\",{user},{time}\n", sql.replace('"', "\"\""));
            logs[2] += &format!(
                "{time} [7] {user}@shop LOG:  statement: {}\n",
                sql.replace('\n', "\n\t")
            );
            logs[2] += &format!("{time} [7] {user}@shop DETAIL:  parameters: $1 = 'qzx'\n");
        }
        write(&format!("dbt/models/m{at}.sql"), query.to_string());
        write(
            &format!("dbt/models/n{at}.sql"),
            format!("select * from {{{{ ref('m{at}') }}}}"),
        );
        let view = format!(
            "view: l{at} {{ derived_table: {{ sql: {query} ;; }}\n dimension: d {{ sql: ${{TABLE}}.id || 'qzx' ;; }} }}"
        );
        write(&format!("looker/l{at}.view.lkml"), view);
        let id = format!("model.marts.m{at}");
        let node = json!({"unique_id": id, "resource_type": "model", "name": format!("m{at}"), "package_name": "marts",
            "schema": "marts", "alias": format!("m{at}"), "raw_code": query, "compiled_code": query, "config": {"materialized": "table"}});
        nodes.insert(id, node);
    }
    write(
        "dbt/dbt_project.yml",
        "name: marts\nvars: {a: qzx}\n".into(),
    );
    let metadata = json!({"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json", "project_name": "marts"});
    write(
        "manifest.json",
        json!({"metadata": metadata, "nodes": nodes}).to_string(),
    );
    logs[0] += "{\"query\": \"select 'qzx' from orders\n";
    logs[1] += "select qzx, 7654321 from orders,u,2027-02-20\n";
    write("short.csv", "query,user,at,schema\nselect id from orders,u,2027-02-20\nselect id from orders where note in ('a','qzx'),u,2027-02-20\n".into());
    for (path, log) in ["a.jsonl", "a.csv", "a.log"].into_iter().zip(logs) {
        write(path, log);
    }
    crawl(
        office,
        &[
            "sql",
            "looker",
            "dbt",
            "manifest.json",
            "a.jsonl",
            "a.csv",
            "a.log",
            "short.csv",
        ],
    );
}

#[test]
fn none_travels_with_results() {
    let mut office = Office::open();
    let (url, bytes) = tapped(&office.url);
    office.url = url;
    let now = office.company.clock.now();
    let metadata = |kind| json!({"dbt_schema_version": format!("https://schemas.getdbt.com/dbt/{kind}/v6.json"), "project_name": "marts", "generated_at": now});
    let (id, query) = ("model.marts.m", PLAIN[0]);
    let node = json!({"unique_id": id, "resource_type": "model", "name": "m", "schema": "marts", "raw_code": query, "compiled_code": query});
    let result =
        json!({"unique_id": id, "status": "success", "compiled_code": query, "message": "qzx"});
    let input = json!({"name": "orders", "field": "id", "transformations": [{"type": "DIRECT", "description": "id || 'qzx'"}]});
    let columns =
        json!({"concat(id, qzx)": {"inputFields": [input], "transformationDescription": query}});
    let event = json!({"eventTime": now, "job": {"name": "export", "facets": {"sql": {"query": query}}},
        "inputs": [{"name": "orders"}], "outputs": [{"name": "out", "facets": {"columnLineage": {"fields": columns}}}]});
    for (path, file) in [
        (
            "target/manifest.json",
            json!({"metadata": metadata("manifest"), "nodes": {id: node}}),
        ),
        (
            "target/run_results.json",
            json!({"metadata": metadata("run-results"), "results": [result]}),
        ),
        ("event.json", event),
    ] {
        office.folder.write(path, file.to_string());
    }
    let report = "report target/run_results.json event.json";
    office
        .run_as("marketing", &format!("{report} --server staging"))
        .exits(0)
        .prints("no results");
    office
        .run_as("marketing", report)
        .exits(0)
        .prints("Noted 2 readers.");
    let sent = String::from_utf8(std::mem::take(&mut bytes.lock().unwrap())).unwrap();
    assert!(MARKS.iter().all(|mark| !sent.contains(mark)), "{sent}");
}

#[test]
fn none_travels_from_a_database() {
    let Some(mut shop) = Postgres::with_statistics() else {
        return;
    };
    let office = Office::open();
    let sqlite = format!(
        "sqlite:{}?mode=rwc",
        office.folder.path("shop.db").display()
    );
    let mut script = "create table orders (id text, total text, note text);".to_owned();
    for (at, query) in PLAIN.iter().enumerate() {
        script +=
            &format!("create view v{at} as {query}; create view w{at} as select * from v{at};");
        script += &format!("create table t{at} as {query}; create view x{at} as select * from t{at}, orders o where o.note = '';")
            .replace("select * from t", &format!("select t{at}.* from t"));
    }
    shop.execute(&script);
    execute(
        &sqlite,
        &format!("{script} create view quoted as {}", OTHERS[1]),
    );
    let looker = shop.new_role("looker");
    PLAIN
        .iter()
        .for_each(|query| shop.execute_as(&looker, query));
    crawl(office, &[&shop.url(), "shop.db"]);
}
