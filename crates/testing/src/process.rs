//! The real server binary, on a free port of the loopback address.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, ExitStatus, Stdio};

use crate::TestDatabase;

/// Is killed without warning when dropped, as by `kill -9`.
pub struct ServerProcess {
    child: Child,
    pub url: String,
    /// The one-time link that a server without an admin prints.
    pub set_up_link: Option<String>,
    /// Where `--registry-listen` listens.
    pub registry_url: Option<String>,
}

impl ServerProcess {
    pub const ADMIN_TOKEN: &str = "the-admin-token-of-the-tests";

    /// The `serve` command on the test's database. Add flags or variables, then start it.
    pub fn command(binary: &str, database: &TestDatabase, replica: usize) -> Command {
        let mut command = Command::new(binary);
        command
            .args(["serve", "--listen", "127.0.0.1:0", "--data-dir"])
            .arg(database.data_dir(replica))
            .env("COUNTERSIGN_DATABASE_URL", database.url())
            .env("COUNTERSIGN_ADMIN_TOKEN", Self::ADMIN_TOKEN);
        command
    }

    /// Returns once the server is ready.
    pub fn start(command: &mut Command) -> Self {
        let mut server = Self {
            child: command
                .stdout(Stdio::piped())
                .spawn()
                .expect("the server starts"),
            url: String::new(),
            set_up_link: None,
            registry_url: None,
        };
        let output = BufReader::new(server.child.stdout.take().expect("its output is piped"));
        for line in output.lines().map_while(Result::ok) {
            let link = line.rsplit(' ').next().unwrap_or_default().to_owned();
            if line.starts_with("Countersign is ready") {
                server.url = link;
                return server;
            }
            if line.starts_with("The schema registry") {
                server.registry_url = Some(link);
            } else if link.contains("/join/") {
                server.set_up_link = Some(link);
            }
        }
        panic!("the server stopped before it was ready");
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// `None` while it runs.
    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().expect("the server is our child")
    }
}

impl Drop for ServerProcess {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
