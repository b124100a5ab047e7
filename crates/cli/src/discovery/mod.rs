//! Finding readers. Every source is parsed here, and only names, counts and times are sent.

mod bi;
mod codeowners;
mod database;
mod datahub;
mod dbt;
mod folder;
mod history;
mod kafka;
mod kinds;
mod logs;
mod metabase;
mod options;
mod stream;
mod superset;

use std::time::Duration;

use api::SourceKind::{QueryLog, Statistics, Views};
use api::{Discovered, Discovery, DiscoveryQuery, PageQuery};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use queries::{Catalog, Remarks, Survey};
use reqwest::Method;

pub use self::options::{Options, Written};
use crate::failure::Failure;
use crate::remote::{Call, Reply, Server};
use crate::report::one_line;

/// What each source is read into.
pub struct Search<'a> {
    pub survey: Survey<'a>,
    pub options: &'a Options,
    /// A spinner with the source's name. It is drawn only on a terminal.
    pub progress: ProgressBar,
    notes: Vec<String>,
    /// Whether every log so far was whole. `None` before the first that holds a query.
    logs: Option<bool>,
}

impl Search<'_> {
    /// Something that the user should know, and that is no failure. It is never sent.
    pub fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Turns the spinner into a bar. `count` is a template, such as `{pos}/{len} files`.
    pub fn measure(&self, length: u64, count: &str) {
        let template = format!("{{msg}} {{wide_bar}} {count}, {{eta}} left");
        (self.progress).set_style(ProgressStyle::with_template(&template).expect("it is fixed"));
        self.progress.set_length(length);
        self.progress.reset();
    }
}

/// What was found in some sources. Nothing of it has been sent.
pub struct Findings {
    pub discoveries: Vec<Discovery>,
    pub remarks: Remarks,
    pub notes: Vec<String>,
    /// One for each source that could not be read to its end.
    pub failures: Vec<Failure>,
}

/// Reads the sources, which are paths and URLs. One that fails does not stop the others.
pub fn find(
    server: &Server,
    sources: &[std::path::PathBuf],
    options: &Options,
) -> Result<Findings, Failure> {
    let catalog = download(server)?;
    let mut search = Search {
        survey: Survey::new(&catalog),
        options,
        progress: ProgressBar::hidden(),
        notes: Vec::new(),
        logs: None,
    };
    let mut failures = Vec::new();
    for (at, source) in sources.iter().enumerate() {
        if !sources[..at].contains(source) {
            search.progress = spinner(&kinds::label(source));
            failures.extend(kinds::read(source, &mut search).err());
            search.progress.finish_and_clear();
        }
    }
    let _progress = spinner("Matching the queries with the catalog");
    let mut report = search.survey.finish();
    // Sources with a given name are one, so the failure of any leaves it incomplete.
    for discovery in &mut report.discoveries {
        discovery.complete &=
            failures.is_empty() || options.name.as_ref() != Some(&discovery.source);
    }
    // A source that gave nothing and was not read to its end is no evidence.
    (report.discoveries)
        .retain(|own| own.complete || own.statements > 0 || !own.readers.is_empty());
    (report.discoveries.iter_mut())
        .filter(|own| matches!(own.kind, Views | Statistics | QueryLog))
        .for_each(database::withhold_made_up_names);
    Ok(Findings {
        discoveries: report.discoveries,
        remarks: report.remarks,
        notes: search.notes,
        failures,
    })
}

pub fn post(
    server: &Server,
    discovery: &Discovery,
    query: &DiscoveryQuery,
) -> Result<Reply<Discovered>, Failure> {
    let _progress = spinner(&format!("Sending {}", discovery.source));
    let call = Call::new(Method::POST, &["discoveries"]).query(query);
    server.ask(call.json(discovery).compressed())
}

fn download(server: &Server) -> Result<Catalog, Failure> {
    let _progress = spinner("Downloading the catalog");
    Ok(Catalog::new(
        all_pages(server, "outlines")?,
        all_pages(server, "built-tables")?,
    ))
}

fn all_pages<T: serde::de::DeserializeOwned>(
    server: &Server,
    route: &str,
) -> Result<Vec<T>, Failure> {
    let (mut all, mut cursor) = (Vec::new(), None);
    loop {
        let query = PageQuery {
            limit: Some(1000),
            cursor,
        };
        let page = server.ask::<api::Page<T>>(Call::new(Method::GET, &[route]).query(&query))?;
        let page = page.map_err(|refusal| match refusal.status {
            404 => Failure::new("this server cannot take discovered readers").hint("upgrade it"),
            _ => refusal.into(),
        })?;
        all.extend(page.items);
        cursor = page.next;
        if cursor.is_none() {
            return Ok(all);
        }
    }
}

fn spinner(message: &str) -> ProgressBar {
    let spinner = ProgressBar::new_spinner()
        .with_message(one_line(message))
        .with_finish(ProgressFinish::AndClear);
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(200));
    }
    spinner
}
