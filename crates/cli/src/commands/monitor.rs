use std::net::SocketAddr;
use std::time::Duration;

use api::Heartbeat;
use clap::Args;

use super::Answer;
use crate::checking::{ConnectionFlags, ReadFlags, duration};
use crate::estate::project::{FILE, Project};
use crate::failure::Failure;
use crate::monitor::{self, Intervals, Setup};
use crate::remote::Server;

/// Check a team's contracts as often as their promises need, and report
///
/// The server keeps the schedule, so several monitors share the work, and one takes over from
/// another. It also notices tables that change unannounced, and looks for readers once a day.
#[derive(Args)]
#[command(
    after_help = "It runs until SIGTERM or Ctrl-C. With --once, the exit status is 0 if every check passed, 1 if one failed, and 2 if one could not run.
Connections come from --connection, COUNTERSIGN_CONNECTION_* and countersign.toml.

Examples:
  COUNTERSIGN_CONNECTION_SHOP=postgres://reader@db.example.com/shop countersign monitor
  countersign monitor --once --team payments"
)]
pub struct Monitor {
    /// Whose contracts to check, for a platform team; may be repeated [default: the token's team]
    #[arg(long, value_name = "SLUG")]
    team: Vec<String>,
    /// Check each contract once, and end
    #[arg(long)]
    once: bool,
    /// With --once, check only what is due
    #[arg(long, requires = "once")]
    due: bool,
    /// With --once, promise another run within this time. If none comes, the monitor counts as stopped
    #[arg(long, value_name = "DURATION", requires = "once", value_parser = duration)]
    back_within: Option<Duration>,
    #[command(flatten)]
    connections: ConnectionFlags,
    /// What the server calls it [default: the host's name]
    #[arg(long, env = "COUNTERSIGN_MONITOR_NAME")]
    name: Option<String>,
    /// Where to serve /metrics and /healthz [default: 127.0.0.1:9464, and nowhere with --once]
    #[arg(long, value_name = "ADDRESS", env = "COUNTERSIGN_MONITOR_LISTEN")]
    listen: Option<SocketAddr>,
    /// How many contracts to check at a time
    #[arg(long, value_name = "COUNT", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=64))]
    jobs: u8,
    /// The least time between two checks of a contract
    #[arg(long, value_name = "DURATION", default_value = "1 minute", value_parser = duration)]
    min_interval: Duration,
    /// The most time between two checks of a contract
    #[arg(long, value_name = "DURATION", default_value = "6 hours", value_parser = duration)]
    max_interval: Duration,
    /// After so long without a word from it, the server gives its work to another monitor
    #[arg(long, value_name = "DURATION", default_value = "2 minutes", value_parser = duration)]
    lease: Duration,
    /// Do not look for readers
    #[arg(long)]
    no_discover: bool,
    #[command(flatten)]
    read: ReadFlags,
}

fn host_name() -> String {
    let variables = ["HOSTNAME", "COMPUTERNAME"].map(|name| std::env::var(name).ok());
    let file = std::fs::read_to_string("/etc/hostname").ok();
    let mut names = variables.into_iter().chain([file]).flatten();
    let name = names.find(|name| !name.trim().is_empty());
    name.map_or("monitor".to_owned(), |name| name.trim().to_owned())
}

fn seconds(time: Duration) -> u32 {
    time.as_secs_f64().ceil() as u32
}

impl Monitor {
    pub fn run(self) -> Result<Answer, Failure> {
        let project = Project::find()?;
        let connections = self.connections.read(&project)?;
        if connections.is_empty() {
            let mut hint = format!(
                "pass --connection URL, set COUNTERSIGN_CONNECTION_NAME, or add [connections] to {FILE}"
            );
            hint.extend(connections.unusable.iter().map(|why| format!("; {why}")));
            return Err(
                Failure::new("there is no connection, so nothing can be checked").hint(hint),
            );
        }
        let setup = Setup {
            server: Server::configured()?,
            options: self.read.options(),
            intervals: Intervals {
                shortest: self.min_interval.min(self.max_interval),
                longest: self.max_interval,
            },
            discovers: !self.no_discover,
            jobs: self.jobs.into(),
            listen: self.listen,
            connections,
            project,
        };
        let name = self.name.filter(|name| !name.is_empty());
        let identity = Heartbeat {
            name: name.unwrap_or_else(host_name),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            teams: self.team,
            lease_seconds: seconds(self.lease),
            once: self.once,
            takes_all: self.once && !self.due,
            back_within_seconds: self.back_within.map(seconds),
            ..Heartbeat::default()
        };
        monitor::run(setup, identity)
    }
}
