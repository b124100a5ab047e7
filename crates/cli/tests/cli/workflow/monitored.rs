//! `monitor`, and `check` on several contracts, on a real PostgreSQL.

use std::io::{Read, Write};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use catalog::Paging;
use catalog::health::{Incident, IncidentCause, IncidentFilter, IncidentState};
use catalog::monitors::MonitorState;
use catalog::outbox::NoticeKind;
use catalog::subscriptions::SubscriptionKey;
use contract::address::Place;
use sqlx::{Connection, PgConnection};
use testing::Postgres;

use super::Office;
use crate::support::Run;

const QUICK: &str = "--min-interval 1s --max-interval 2s --lease 6s --listen 127.0.0.1:0";

struct Shop {
    office: Office,
    database: Postgres,
}

/// It is killed with the test.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

impl Process {
    /// Returns its exit status.
    fn signal(&mut self, name: &str) -> Option<i32> {
        let kill = format!("kill -{name} {}", self.0.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
        self.0.wait().unwrap().code()
    }
}

#[track_caller]
fn until(what: &str, is_so: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(
            started.elapsed() < Duration::from_secs(120),
            "never: {what}"
        );
        std::thread::sleep(Duration::from_millis(100));
    }
}

impl Shop {
    /// Finance reads `sales.total`.
    fn open(more: &str) -> Option<Self> {
        let shop = Self {
            database: Postgres::create()?,
            office: Office::open_now(),
        };
        shop.database.execute(
            "CREATE TABLE sales (total int NOT NULL, note text, at timestamptz);
             INSERT INTO sales VALUES (1, 'first', now())",
        );
        shop.publish(&(shop.contract("sales") + more));
        let key = SubscriptionKey {
            contract: "sales",
            name: "report",
            team: None,
        };
        let request = api::Subscribe {
            purpose: "The monthly report".to_owned(),
            fields: Some(vec!["sales.total".to_owned()]),
            version: None,
            strict: false,
            url: None,
        };
        let company = &shop.office.company;
        let subscribing = company.catalog.subscribing();
        let subscribed = subscribing.subscribe(company.team("finance"), key, &request);
        shop.office.runtime.block_on(subscribed).unwrap();
        Some(shop)
    }

    /// Its `note` is required, though the table has no constraint for that.
    fn contract(&self, table: &str) -> String {
        let place = Place::from_url(&self.database.url());
        let (host, port) = place.hosts[0]
            .split_once(':')
            .unwrap_or((&place.hosts[0], "5432"));
        let database = place.database.as_deref().unwrap();
        format!(
            "apiVersion: v3.1.0\nkind: DataContract\nid: {table}\nversion: 1.0.0\nstatus: active
servers: [{{server: production, type: postgres, host: {host}, port: {port}, database: {database}, schema: public}}]
schema:
  - name: {table}
    properties:
      - {{name: total, logicalType: integer, required: true}}
      - {{name: note, logicalType: string, required: true}}
      - {{name: at, logicalType: timestamp}}\n"
        )
    }

    fn publish(&self, text: &str) {
        self.office
            .runtime
            .block_on(self.office.company.publish(text));
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = self.office.command(arguments);
        self.office.sign(&mut command, "payments");
        command.env("COUNTERSIGN_CONNECTION_SHOP", self.database.url());
        command
    }

    fn run(&self, arguments: &str) -> Run {
        Run::of(self.command(arguments), "")
    }

    fn start(&self, log: &str, arguments: &str) -> Process {
        let log = std::fs::File::create(self.office.folder.path(log)).unwrap();
        Process(self.command(arguments).stderr(log).spawn().unwrap())
    }

    fn health(&self, id: &str) -> &'static str {
        let company = &self.office.company;
        let asked = company
            .catalog
            .contracts()
            .get(company.team("payments"), id);
        self.office
            .runtime
            .block_on(asked)
            .unwrap()
            .health
            .state
            .as_str()
    }

    fn told(&self, team: &str, kind: NoticeKind) -> bool {
        let (company, paging) = (&self.office.company, Paging::first(1000));
        let asked = company
            .catalog
            .notifications()
            .inbox(company.team(team), &paging);
        let inbox = self.office.runtime.block_on(asked).unwrap();
        inbox.items.iter().any(|own| own.kind == kind)
    }

    fn incidents(&self) -> Vec<Incident> {
        let (company, paging) = (&self.office.company, Paging::first(1000));
        let filter = IncidentFilter::default();
        let asked = company
            .catalog
            .incidents()
            .list(company.team("payments"), &filter, &paging);
        self.office.runtime.block_on(asked).unwrap().items
    }

    fn states(&self) -> Vec<MonitorState> {
        let (company, paging) = (&self.office.company, Paging::first(1000));
        let asked = company
            .catalog
            .monitors()
            .list(company.team("payments"), None, &paging);
        let monitors = self.office.runtime.block_on(asked).unwrap().items;
        monitors.iter().map(|own| own.state).collect()
    }

    /// A table whose scan never ends.
    fn add_slow_table(&self) {
        self.database
            .execute("CREATE VIEW slow AS SELECT total, note, at FROM sales, pg_sleep(600)");
        self.publish(&self.contract("slow"));
    }

    fn slow_queries(&self) -> i64 {
        let count = "SELECT count(*) FROM pg_stat_activity
            WHERE datname = current_database() AND wait_event = 'PgSleep'";
        self.office.runtime.block_on(async {
            let mut connection = PgConnection::connect(&self.database.url()).await.unwrap();
            sqlx::query_scalar(count)
                .fetch_one(&mut connection)
                .await
                .unwrap()
        })
    }
}

#[test]
fn a_table_that_is_no_longer_loaded_turns_stale_and_a_killed_monitor_leaves_nothing_green() {
    let fresh = "slaProperties: [{property: latency, value: 8, unit: s, element: sales.at}]";
    let Some(shop) = Shop::open(fresh) else {
        return;
    };
    let load_until_healthy = || {
        until("healthy", || {
            shop.database.execute("UPDATE sales SET at = now()");
            shop.health("sales") == "healthy"
        })
    };
    let monitor = shop.start("log", &format!("monitor {QUICK}"));
    load_until_healthy();
    until("stale", || shop.health("sales") == "stale");
    assert!(shop.told("finance", NoticeKind::Incident));
    load_until_healthy();
    assert!(shop.told("finance", NoticeKind::Recovered));
    assert!(
        shop.incidents()
            .iter()
            .all(|own| own.cause == IncidentCause::Stale)
    );

    // It promises no freshness, so only the monitor's end can take its health.
    shop.database.execute("CREATE TABLE refunds AS TABLE sales");
    shop.publish(&shop.contract("refunds"));
    until("a new contract is checked", || {
        shop.health("refunds") == "healthy"
    });
    until("readers are looked for", || {
        shop.office.folder.read("log").contains("readers: found")
    });
    let log = shop.office.folder.read("log");
    let address = log
        .split("http://")
        .nth(1)
        .unwrap()
        .split('/')
        .next()
        .unwrap();
    let (mut stream, mut metrics) = (
        std::net::TcpStream::connect(address).unwrap(),
        String::new(),
    );
    stream
        .write_all(b"GET /metrics HTTP/1.1\r\nHost: monitor\r\n\r\n")
        .unwrap();
    stream.read_to_string(&mut metrics).unwrap();
    assert!(metrics.contains("countersign_monitor_checks_total{outcome=\"passed\"} "));
    assert!(!metrics.contains("countersign_monitor_checks_total{outcome=\"passed\"} 0"));

    drop(monitor);
    until("it is missed", || shop.states() == [MonitorState::Lost]);
    assert_eq!(shop.health("refunds"), "unknown");
    assert_ne!(shop.health("sales"), "healthy");
    assert!(shop.told("payments", NoticeKind::MonitorStopped));
}

#[test]
fn a_change_is_an_incident_only_if_no_version_announced_it() {
    let Some(shop) = Shop::open("") else {
        return;
    };
    // The office's `orders` has no table.
    shop.database
        .execute("CREATE TABLE orders AS SELECT 'a' AS id, 'b' AS total, 'c' AS note");
    let once = |status| shop.run("monitor --once --no-discover").exits(status);
    once(0).prints("2 tasks: 0 failed");
    shop.run("monitor --once --due --no-discover")
        .exits(0)
        .prints("0 tasks");

    let without_note = (shop.contract("sales").replace("1.0.0", "2.0.0")).replace(
        "      - {name: note, logicalType: string, required: true}\n",
        "",
    );
    shop.publish(&without_note);
    once(0);
    shop.database
        .execute("ALTER TABLE sales DROP note, ADD extra int");
    once(0);
    assert!(shop.incidents().is_empty());

    for (change, undo) in [
        ("ALTER total DROP NOT NULL", "ALTER total SET NOT NULL"),
        ("RENAME total TO amount", "RENAME amount TO total"),
    ] {
        shop.database
            .execute(&format!("ALTER TABLE sales {change}"));
        once(1).tells("unannounced change");
        once(1);
        let incident = shop.incidents().remove(0);
        assert_eq!(incident.cause, IncidentCause::UnannouncedChange, "{change}");
        assert_eq!(incident.teams, ["finance"]);
        shop.database.execute(&format!("ALTER TABLE sales {undo}"));
        once(0);
        assert_eq!(shop.incidents()[0].state, IncidentState::Resolved);
    }
    assert_eq!(shop.incidents().len(), 2);
}

#[test]
fn a_stopped_monitor_cancels_its_query_and_another_takes_the_task() {
    let Some(shop) = Shop::open("") else {
        return;
    };
    shop.add_slow_table();
    let start = |name| {
        shop.start(
            name,
            &format!("monitor --no-discover --name {name} {QUICK}"),
        )
    };
    let mut first = start("first");
    until("the scan runs", || shop.slow_queries() == 1);
    let mut second = start("second");
    until("the second works", || {
        shop.office
            .folder
            .read("second")
            .contains("sales on production")
    });
    assert_eq!(shop.slow_queries(), 1);

    assert_eq!(first.signal("TERM"), Some(0));
    assert!(shop.states().contains(&MonitorState::Stopped));
    until("it is taken over", || shop.slow_queries() == 1);
    assert_eq!(second.signal("INT"), Some(0));
    until("no scan runs", || shop.slow_queries() == 0);
    let company = &shop.office.company;
    let slow = company
        .catalog
        .contracts()
        .get(company.team("payments"), "slow");
    assert_eq!(
        shop.office
            .runtime
            .block_on(slow)
            .unwrap()
            .health
            .checked_at,
        None
    );
}

#[test]
fn ctrl_c_cancels_a_check_on_the_database() {
    let Some(shop) = Shop::open("") else {
        return;
    };
    shop.add_slow_table();
    let mut check = shop.start("log", "check slow sales");
    until("the scan runs", || shop.slow_queries() == 1);
    assert_eq!(check.signal("INT"), Some(130));
    until("no scan runs", || shop.slow_queries() == 0);
    shop.run("check slow --schema-only")
        .exits(0)
        .prints("partial: only the schema");
    shop.run("check slow --explain")
        .exits(0)
        .prints("SELECT COUNT(*) AS m0");
}

#[test]
fn one_contract_that_cannot_be_checked_stops_no_other() {
    let Some(shop) = Shop::open("") else {
        return;
    };
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = format!("port: {}, was", listener.local_addr().unwrap().port());
    let folder = &shop.office.folder;
    folder.write("all/sales.odcs.yaml", shop.contract("sales"));
    folder.write(
        "all/away.odcs.yaml",
        shop.contract("away").replace("port", &port),
    );
    folder.write("all/broken.odcs.yaml", "kind: DataContract\nschema: [");
    folder.write(
        "all/old.odcs.yaml",
        shop.contract("old").replace("active", "retired"),
    );
    (shop.run("check all --report").exits(2))
        .prints("could not check  away: no connection leads to its data")
        .prints("3 contracts: 2 could not be checked, 1 passed");
    assert_eq!(shop.health("sales"), "healthy");
    assert!(
        listener.accept().is_err(),
        "a contract chose where the credentials go"
    );
    let stands_in = format!(
        "postgres://{}={}",
        listener.local_addr().unwrap(),
        shop.database.url()
    );
    (shop
        .run(&format!(
            "check all/away.odcs.yaml --connection {stands_in}"
        ))
        .exits(1))
    .prints("there is no table `public.away`");

    shop.database
        .execute("INSERT INTO sales VALUES (2, NULL, now())");
    let json = shop
        .run("check sales nothing --format json --report")
        .exits(1)
        .json();
    assert_eq!(json["contracts"][0]["server"], "production");
    assert!(
        json["contracts"][1]["error"]
            .as_str()
            .unwrap()
            .contains("nothing")
    );
    (shop.run("check --team payments --format junit").exits(1)).prints("<testsuites>");
    for partial in ["--where total=1", "--schema-only"] {
        let run = shop
            .run(&format!("check sales --report {partial}"))
            .exits(0);
        run.prints("(partial: ");
        assert_eq!(shop.health("sales"), "failing");
    }
}
