//! One database, from empty to large, and everything that is measured on the way.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::json;

use crate::company::{Company, Edit};
use crate::database::Database;
use crate::http::{Connection, Request};
use crate::load::{Figures, Load};
use crate::server::{ADMIN_TOKEN, Installation, Server};
use crate::{Options, Result};

const TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Call {
    Healthz,
    Schema,
    Contract,
    ContractPage,
    CatalogPage,
    Search,
    Inbox,
    Gate,
    Publish,
}

/// The publishes come last, since they leave work behind.
const CALLS: [Call; 9] = [
    Call::Healthz,
    Call::ContractPage,
    Call::Schema,
    Call::Contract,
    Call::CatalogPage,
    Call::Search,
    Call::Inbox,
    Call::Gate,
    Call::Publish,
];

/// What was measured at one size.
pub struct Stage {
    pub contracts: usize,
    pub subscriptions: i64,
    pub runs: i64,
    pub readers: i64,
    pub field_links: i64,
    pub published_per_second: f64,
    /// From the last publish until the fields have been compared with their namesakes.
    pub comparing: Duration,
    pub rebuild: Duration,
    pub start: Duration,
    pub calls: BTreeMap<Call, Figures>,
    /// For the new contracts, before they got their discovered readers.
    pub without_readers: BTreeMap<Call, Figures>,
}

pub struct Outcome {
    pub small: Stage,
    pub large: Stage,
    pub proposal: Duration,
}

pub struct Trial<'a> {
    options: &'a Options,
    installation: &'a Installation,
    company: Company,
    /// Of a platform team, which may publish for all.
    token: String,
    /// Of a member of the first team, who is also an admin.
    cookie: String,
    /// Counts the publishes under load.
    edits: Cell<usize>,
}

impl<'a> Trial<'a> {
    pub async fn run(options: &'a Options, installation: &'a Installation) -> Result<Outcome> {
        let company = Company::new(options.seed, (options.contracts / 100).max(10));
        let server = installation.start()?;
        let (token, cookie) = found_company(&server, &company).await?;
        let trial = Self {
            options,
            installation,
            company,
            token,
            cookie,
            edits: Cell::new(0),
        };
        let tenth = options.contracts / 10;
        let (server, small) = trial.stage(server, 0..tenth).await?;
        trial.edits.set(0);
        let (server, large) = trial.stage(server, tenth..options.contracts).await?;
        let proposal = trial.propose_to_every_team(&server).await?;
        Ok(Outcome {
            small,
            large,
            proposal,
        })
    }

    async fn stage(&self, server: Server, new: Range<usize>) -> Result<(Server, Stage)> {
        let url = self.installation.database_url();
        let published_per_second = self.publish_folders(&server, new.clone())?;
        let comparing = self.wait_for_namesakes().await?;
        drop(server);

        eprintln!("Adding their subscriptions and runs");
        let mut database = Database::open(&url).await?;
        database.add_history(&self.company, new.clone()).await?;
        let subscriptions = database.count("subscriptions").await?;
        let runs = database.count("runs").await?;
        database.close().await?;

        eprintln!("Rebuilding the search index");
        std::fs::remove_dir_all(self.installation.data().join("index"))?;
        let rebuild = self.rebuild(new.end).await?;
        let server = self.installation.start()?;
        let calls = [Call::ContractPage, Call::Gate];
        let without_readers = self.measure(&server, &calls, &new, &new).await?;
        drop(server);

        eprintln!("Adding their discovered readers and field links");
        let mut database = Database::open(&url).await?;
        database.add_readers(&self.company, new.clone()).await?;
        let readers = database.count("readers").await?;
        let field_links = database.count("field_links").await?;
        database.close().await?;

        let started = Instant::now();
        let server = self.installation.start()?;
        let ready = Request::get("/readyz");
        server.connect().await?.expect(200, ready).await?;
        let start = started.elapsed();

        let calls = self.measure(&server, &CALLS, &(0..new.end), &new).await?;
        let stage = Stage {
            contracts: new.end,
            subscriptions,
            runs,
            readers,
            field_links,
            published_per_second,
            comparing,
            rebuild,
            start,
            calls,
            without_readers,
        };
        Ok((server, stage))
    }

    /// With the command line, a tenth of the large catalog at a time. Returns the slowest rate.
    fn publish_folders(&self, server: &Server, new: Range<usize>) -> Result<f64> {
        let folder = self.installation.folder.join("contracts");
        let mut slowest = f64::INFINITY;
        for numbers in Vec::from_iter(new).chunks(self.options.contracts / 10) {
            std::fs::create_dir_all(&folder)?;
            for number in numbers {
                let file = folder.join(format!("{number:07}.odcs.yaml"));
                std::fs::write(file, self.company.document(*number, Edit::None))?;
            }
            let started = Instant::now();
            let output = Command::new(self.installation.binaries.join("countersign"))
                .arg("publish")
                .arg(&folder)
                .env("COUNTERSIGN_URL", format!("http://{}", server.address))
                .env("COUNTERSIGN_TOKEN", &self.token)
                .stdin(Stdio::null())
                .output()?;
            let rate = numbers.len() as f64 / started.elapsed().as_secs_f64();
            let said = String::from_utf8_lossy(&output.stdout);
            if !output.status.success() || said.matches("Published ").count() != numbers.len() {
                let errors = String::from_utf8_lossy(&output.stderr);
                return Err(format!("the folder was not published: {errors:.2000}").into());
            }
            eprintln!("Published {} contracts, {rate:.0} a second", numbers.len());
            slowest = slowest.min(rate);
            std::fs::remove_dir_all(&folder)?;
        }
        Ok(slowest)
    }

    async fn wait_for_namesakes(&self) -> Result<Duration> {
        eprintln!("Comparing their fields' names");
        let started = Instant::now();
        let mut database = Database::open(&self.installation.database_url()).await?;
        while database.count("meaning_changes").await? > 0 {
            if started.elapsed() > TIMEOUT {
                return Err("the names were not compared in ten minutes".into());
            }
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
        database.close().await?;
        Ok(started.elapsed())
    }

    /// From the start without an index until search counts every contract. Pages must answer
    /// meanwhile.
    async fn rebuild(&self, contracts: usize) -> Result<Duration> {
        let started = Instant::now();
        let server = self.installation.start()?;
        let mut connection = server.connect().await?;
        let page = format!("/contracts/{}", self.company.id(1));
        while started.elapsed() < TIMEOUT {
            connection.expect(200, self.visit(&page)).await?;
            connection.expect(200, self.visit("/")).await?;
            // Only the index knows this word, which every contract has.
            let found = connection
                .send(&self.read("/api/v1/search?q=reused"))
                .await?;
            if found.status == 200 && found.json()?["total"] == contracts {
                let rebuild = started.elapsed();
                // Otherwise the next start would find the index's last merges still to do.
                server.wait_until_idle().await;
                return Ok(rebuild);
            }
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
        Err("the search index was not rebuilt in ten minutes".into())
    }

    fn read(&self, path: &str) -> Request {
        Request::get(path).token(&self.token)
    }

    fn visit(&self, path: &str) -> Request {
        Request::get(path).header("Cookie", &self.cookie)
    }

    fn submit(&self, path: &str, number: usize, edit: Edit) -> Request {
        Request::post(path, self.company.document(number, edit)).token(&self.token)
    }

    /// Each read is of a contract drawn evenly from `drawn`, so that no cache is favoured.
    async fn measure(
        &self,
        server: &Server,
        kinds: &[Call],
        drawn: &Range<usize>,
        new: &Range<usize>,
    ) -> Result<BTreeMap<Call, Figures>> {
        let company = &self.company;
        let any_id = |dice: &mut Rng| company.id(dice.usize(drawn.clone()));
        let editable = new.start.max(1)..new.end;
        let request = |call, dice: &mut Rng| match call {
            Call::Healthz => Request::get("/healthz"),
            Call::Schema => self.read(&format!(
                "/registry/schemas/ids/{}",
                dice.usize(1..=SCHEMAS)
            )),
            Call::Contract => self.read(&format!("/api/v1/contracts/{}", any_id(dice))),
            Call::ContractPage => self.visit(&format!("/contracts/{}", any_id(dice))),
            Call::CatalogPage => self.visit("/"),
            Call::Search => self.read(&format!(
                "/api/v1/search?q={}",
                company.query(new.end, dice)
            )),
            Call::Inbox => self.visit("/inbox"),
            Call::Gate => {
                let number = dice.usize(drawn.start.max(1)..drawn.end);
                self.submit("/api/v1/gate", number, Edit::Break)
            }
            Call::Publish => {
                let count = self.edits.replace(self.edits.get() + 1);
                // A prime step visits every contract once before it repeats one.
                let number = editable.start + count * 1_000_003 % editable.len();
                let edit = Edit::Add(1 + count / editable.len());
                self.submit("/api/v1/contracts", number, edit)
            }
        };
        let mut load = Load {
            server,
            database: &mut Database::open(&self.installation.database_url()).await?,
            length: Duration::from_secs_f64(self.options.seconds),
            dice: RefCell::new(Rng::with_seed(self.options.seed)),
        };
        let mut calls = BTreeMap::new();
        for &call in kinds {
            let status = if call == Call::Publish { 201 } else { 200 };
            let figures = load.measure(status, &|dice| request(call, dice)).await?;
            let Figures {
                per_second,
                p99_ms,
                cpu_ms,
                megabytes,
            } = figures;
            eprintln!(
                "{call:?}: {per_second:.0} a second, 99% in {p99_ms:.1} ms, {cpu_ms:.3} ms of CPU, {megabytes:.0} MB"
            );
            calls.insert(call, figures);
        }
        Ok(calls)
    }

    async fn propose_to_every_team(&self, server: &Server) -> Result<Duration> {
        let mut connection = server.connect().await?;
        let started = Instant::now();
        let request = self.submit("/api/v1/contracts", 0, Edit::Break);
        let held = connection.expect(202, request).await?;
        let elapsed = started.elapsed();
        // Every team but the owner, and the notice.
        match held.json()?["blockers"].as_array().map(Vec::len) {
            Some(blockers) if blockers == self.company.teams => Ok(elapsed),
            other => Err(format!("the proposal has {other:?} blockers").into()),
        }
    }
}

const SCHEMAS: usize = 100;

/// Creates the teams, a person and some schemas. Returns a platform token and a session's cookie.
pub async fn found_company(server: &Server, company: &Company) -> Result<(String, String)> {
    let mut connection = server.connect().await?;
    let form = format!(
        "name=Admin&email=admin%40shop.example&password=a+long+enough+password&slug={}",
        company.team(0)
    );
    let join = Request::post(
        server
            .set_up
            .as_deref()
            .ok_or("the database is not empty")?,
        form,
    )
    .header("Content-Type", "application/x-www-form-urlencoded");
    let cookie = connection
        .expect(303, join)
        .await?
        .cookie
        .ok_or("no session")?;
    let special = [
        json!({"slug": "platform", "name": "Platform", "platform": true}),
        json!({"slug": "privacy", "name": "Privacy", "governance": true}),
    ];
    let teams =
        (1..company.teams).map(|n| json!({"slug": company.team(n), "name": company.team(n)}));
    for team in teams.chain(special) {
        create(&mut connection, "/api/v1/teams", team).await?;
    }
    let issued = create(
        &mut connection,
        "/api/v1/teams/platform/tokens",
        json!({"name": "ci"}),
    )
    .await?;
    let token = issued["token"].as_str().ok_or("no token")?.to_owned();
    for number in 0..SCHEMAS {
        let fields = (0..20).map(|n| json!({"name": format!("field_{n}"), "type": "string"}));
        let name = company.id(number);
        let schema = json!({"type": "record", "name": name, "fields": Vec::from_iter(fields)});
        let path = format!("/registry/subjects/{name}-value/versions");
        let register = Request::post(&path, json!({"schema": schema.to_string()}))
            .header("Content-Type", "application/json");
        connection.expect(200, register.token(&token)).await?;
    }
    Ok((token, cookie))
}

pub async fn create(
    connection: &mut Connection,
    path: &str,
    body: serde_json::Value,
) -> Result<serde_json::Value> {
    let request = Request::post(path, body).header("Content-Type", "application/json");
    connection
        .expect(201, request.token(ADMIN_TOKEN))
        .await?
        .json()
}
