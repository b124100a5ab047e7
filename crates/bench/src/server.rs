//! The server's process, and what Linux says that it and its database use.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::Result;
use crate::http::Connection;

pub const ADMIN_TOKEN: &str = "the-admin-token-of-the-benchmark";

/// Where a server keeps its data.
pub struct Installation {
    pub binaries: PathBuf,
    pub folder: PathBuf,
    pub postgres: Option<String>,
}

impl Installation {
    pub fn data(&self) -> PathBuf {
        self.folder.join("data")
    }

    pub fn database_url(&self) -> String {
        let file = || format!("sqlite:{}", self.data().join("countersign.db").display());
        self.postgres.clone().unwrap_or_else(file)
    }

    pub fn start(&self) -> Result<Server> {
        let url = self.postgres.iter().flat_map(|url| ["--database-url", url]);
        Server::start(&self.binaries, &self.data(), &Vec::from_iter(url))
    }
}

/// Is killed when dropped.
pub struct Server {
    child: Child,
    pub address: String,
    /// The path of the link that creates the first admin.
    pub set_up: Option<String>,
}

impl Server {
    /// Returns once it says that it is ready.
    pub fn start(binaries: &Path, data: &Path, flags: &[&str]) -> Result<Self> {
        let child = Command::new(binaries.join("countersign-server"))
            .args(["serve", "--listen", "127.0.0.1:0", "--data-dir"])
            .arg(data)
            .args(flags)
            .env("COUNTERSIGN_ADMIN_TOKEN", ADMIN_TOKEN)
            .stdout(Stdio::piped())
            .spawn()?;
        let mut server = Self {
            child,
            address: String::new(),
            set_up: None,
        };
        let output = server.child.stdout.take().ok_or("no output")?;
        for line in BufReader::new(output).lines() {
            let line = line?;
            if let Some(at) = line.find("/join/") {
                server.set_up = Some(line[at..].to_owned());
            } else if let Some(address) = line.strip_prefix("Countersign is ready at http://") {
                server.address = address.to_owned();
                return Ok(server);
            }
        }
        Err("the server stopped before it was ready".into())
    }

    pub async fn connect(&self) -> Result<Connection> {
        Connection::open(&self.address).await
    }

    pub fn process(&self) -> u32 {
        self.child.id()
    }

    pub async fn wait_until_idle(&self) {
        const LOOK: Duration = Duration::from_millis(500);
        loop {
            let before = cpu_time(self.process());
            tokio::time::sleep(LOOK).await;
            if cpu_time(self.process()) <= before.map(|before| before + LOOK / 10) {
                return;
            }
        }
    }

    /// Without mapped files.
    pub fn megabytes(&self) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process()))?;
        let line = status
            .lines()
            .find_map(|line| line.strip_prefix("RssAnon:"));
        let kibibytes: f64 = line
            .ok_or("no RssAnon")?
            .trim_end_matches("kB")
            .trim()
            .parse()?;
        Ok(kibibytes * 1024.0 / 1e6)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// User and system time so far, or nothing if the process is gone.
pub fn cpu_time(process: u32) -> Option<Duration> {
    const TICK: Duration = Duration::from_millis(10);
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let times = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    times.map(|ticks| Some(TICK * ticks.parse().ok()?)).sum()
}
