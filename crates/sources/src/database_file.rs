//! Which of a contract's servers a DuckDB or SQLite file is. Each environment's file tends to have
//! the same name, so the whole path decides.

use std::path::{Component, Path, PathBuf};

use contract::Server;

use crate::origin::setting;

pub struct DatabaseFile {
    /// Absolute, and without links if it exists.
    pub path: PathBuf,
    /// The names of the servers that keep their data in it.
    pub servers: Vec<String>,
}

impl DatabaseFile {
    /// Of these servers, it belongs to those that state the most of its path.
    pub(crate) fn among(path: &Path, servers: &[&Server]) -> Self {
        let written = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let path = path.canonicalize().unwrap_or_else(|_| written.clone());
        let fit = |server: &Server| closeness(server, &path).max(closeness(server, &written));
        let best = servers.iter().filter_map(|own| fit(own)).max();
        let closest = (servers.iter()).filter(|own| best.is_some() && fit(own) == best);
        Self {
            servers: closest.map(|own| own.name.clone()).collect(),
            path,
        }
    }
}

fn steps(path: &Path) -> Vec<&str> {
    let named = path.components().filter_map(|step| match step {
        Component::Normal(name) => name.to_str(),
        _ => None,
    });
    named.collect()
}

/// `${ENV}` and `*.db` may be any name.
fn is_open(step: &str) -> bool {
    step.contains(['{', '*', '<', '$'])
}

/// `None` if the server is another file. What it states may also be a folder above the file.
fn closeness(server: &Server, file: &Path) -> Option<usize> {
    let Some(written) = ["path", "location", "database"]
        .iter()
        .find_map(|key| setting(server, key))
    else {
        return (server.kind != "custom").then_some(0);
    };
    let prefixes = ["file://", "duckdb://", "duckdb:", "sqlite://", "sqlite:"];
    let bare = prefixes.iter().find_map(|own| written.strip_prefix(own));
    let stated = Path::new(bare.unwrap_or(&written));
    // DuckDB calls a database by its file's stem.
    if server.kind == "duckdb" && file.file_stem() == Some(stated.as_os_str()) {
        return Some(0);
    }
    let (own, other) = (steps(stated), steps(file));
    let starts = |at: usize| {
        let rest = &other[at..];
        own.len() <= rest.len() && own.iter().zip(rest).all(|(a, b)| a == b || is_open(a))
    };
    let fits = match stated.canonicalize() {
        Ok(found) => file.starts_with(found),
        Err(_) if stated.is_absolute() => starts(0),
        // Nothing says from which folder a relative path starts.
        Err(_) => (0..other.len()).any(starts),
    };
    let fixed = own.iter().filter(|step| !is_open(step)).count();
    fits.then_some(fixed + usize::from(stated.is_absolute()))
}
