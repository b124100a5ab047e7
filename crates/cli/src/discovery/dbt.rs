//! A dbt project's folder, or its manifest.

use std::io::{BufRead, BufReader};
use std::path::Path;

use queries::{Setting, dbt};

use super::Search;
use super::codeowners::CodeOwners;
use super::folder::{self, Texts};
use super::stream::Stream;
use crate::failure::Failure;

pub const PROJECT_FILE: &str = "dbt_project.yml";

/// By the start of the file. With its keys sorted, a manifest states its version only later.
pub fn is_artifact(head: &str) -> bool {
    let first_key = head.trim_start().strip_prefix('{').map(str::trim_start);
    head.contains("\"dbt_schema_version\"")
        || first_key.is_some_and(|key| key.starts_with("\"child_map\""))
}

pub fn read_manifest(stream: Stream, search: &mut Search) -> Result<(), Failure> {
    let name = stream.name.clone();
    let bytes = stream.into_bytes()?;
    let project = Path::new(&name)
        .ancestors()
        .skip(1)
        .find(|own| own.join(PROJECT_FILE).is_file());
    let owners = match project {
        Some(project) => CodeOwners::of(&project.join("."), search)?,
        None => CodeOwners::default(),
    };
    let setting = Setting {
        place: search.options.place.clone(),
        name: search.options.name.as_deref(),
        owners: Some(&|path| owners.owners(path)),
    };
    let read = dbt::manifest(
        &mut search.survey,
        &String::from_utf8_lossy(&bytes),
        &setting,
    );
    read.map(drop)
        .map_err(|why| Failure::new(format!("cannot read `{name}`: {why}")))
}

/// `name` is the source's, where the user gave one.
pub fn read_project(
    project: &Path,
    name: Option<&str>,
    search: &mut Search,
) -> Result<(), Failure> {
    let mut texts = Texts::default();
    let is_entered = |path: &str| !["target", "logs"].contains(&path);
    for path in folder::list(project, &is_entered, &mut texts.failures) {
        if !dbt::is_project_file(&path) {
            continue;
        }
        match path.ends_with(".csv") {
            true => texts
                .files
                .extend(first_line(&project.join(&path)).map(|header| (path, header))),
            false => texts.add(project, path, search),
        }
    }
    let owners = CodeOwners::of(project, search)?;
    let setting = Setting {
        place: search.options.place.clone(),
        name,
        owners: Some(&|path| owners.owners(path)),
    };
    let source = dbt::project(&mut search.survey, &texts.borrowed(), &setting).map_err(|why| {
        Failure::new(format!(
            "cannot read the dbt project in `{}`: {why}",
            project.display()
        ))
    })?;
    if !texts.failures.is_empty() {
        search.survey.set_complete(source, false);
    }
    let manifest = project.join("target/manifest.json");
    if manifest.is_file() {
        let manifest = manifest.strip_prefix(".").unwrap_or(&manifest).display();
        search.note(format!(
            "`{manifest}` gives a more exact result than the project's folder, after `dbt compile`"
        ));
    }
    folder::conclude(source, texts.failures, search)
}

/// A seed may be large, and only its header is needed.
fn first_line(path: &Path) -> Option<String> {
    let line = BufReader::new(std::fs::File::open(path).ok()?)
        .split(b'\n')
        .next()?
        .ok()?;
    Some(
        String::from_utf8_lossy(&line)
            .trim_start_matches('\u{feff}')
            .to_owned(),
    )
}
