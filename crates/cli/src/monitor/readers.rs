//! `discover`, once a day.

use std::collections::BTreeSet;
use std::path::PathBuf;

use api::{DiscoveryQuery, MonitorTask};
use contract::address::Place;
use sources::PLATFORMS;

use super::{Setup, log};
use crate::checking::short_hash;
use crate::discovery;
use crate::estate::project::Project;
use crate::failure::Failure;
use crate::input::FileEncoding;
use crate::report::counted;

/// The project's own, or else the databases and brokers in which contracts are checked.
pub fn sources(project: &Project, checked: BTreeSet<&PathBuf>) -> Vec<PathBuf> {
    if project.discover.sources.is_empty() {
        let knows_readers = |address: &&PathBuf| {
            address.to_string_lossy().starts_with("kafka://")
                || matches!(PLATFORMS.database(address), Ok(Some(_)))
        };
        return checked.into_iter().filter(knows_readers).cloned().collect();
    }
    let found = (project.discover.sources.iter()).map(|own| project.source(own));
    let complain = |failure: Failure| log(&format!("readers: {}", failure.in_one_line()));
    found.filter_map(|own| own.map_err(complain).ok()).collect()
}

/// Monitors with the same sources share it, whatever their logins are.
pub fn task(sources: &[PathBuf]) -> Option<MonitorTask> {
    let name = |source: &PathBuf| match source.to_string_lossy() {
        url if url.contains("://") => Place::from_url(&url).to_string(),
        path => path.into_owned(),
    };
    let names = Vec::from_iter(BTreeSet::from_iter(sources.iter().map(name)));
    (!names.is_empty()).then(|| MonitorTask {
        contract: String::new(),
        server: format!("{:08x}", short_hash(&names.join("\n"))),
    })
}

/// Gives what to log. A source that fails does not keep the others from the server.
pub fn find(setup: &Setup, sources: &[PathBuf]) -> Result<String, Failure> {
    let written = &setup.project.discover;
    let options = written.options(&setup.project, FileEncoding::default())?;
    let mut findings = discovery::find(&setup.server, sources, &options)?;
    let query = DiscoveryQuery {
        team: written.team.clone(),
        ..DiscoveryQuery::default()
    };
    for found in &findings.discoveries {
        let posted = discovery::post(&setup.server, found, &query).and_then(|reply| Ok(reply?));
        findings.failures.extend(posted.err());
    }
    let last = findings.failures.pop();
    let failures = findings.failures.iter().map(Failure::in_one_line);
    (findings.notes.into_iter().chain(failures)).for_each(|line| log(&format!("readers: {line}")));
    let readers = findings
        .discoveries
        .iter()
        .map(|own| {
            own.readers
                .iter()
                .filter(|own| !own.reads.is_empty())
                .count()
        })
        .sum();
    last.map_or(Ok(format!("found {}", counted(readers, "reader"))), Err)
}
