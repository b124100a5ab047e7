//! Our side of `scripts/bench-sql`: surveys one project, from JSON to JSON.

use std::collections::BTreeMap;
use std::error::Error;
use std::time::Instant;

use api::{Outline, SourceKind};
use queries::{Catalog, File, Setting, Survey, dbt, lookml};
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize)]
struct Input {
    outlines: Vec<Outline>,
    /// By path: `manifest.json` alone, a dbt project's files, or LookML.
    files: BTreeMap<String, String>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let input: Input = serde_json::from_str(&std::io::read_to_string(std::io::stdin())?)?;
    let files = Vec::from_iter(input.files.iter().map(|(path, text)| File { path, text }));
    let setting = Setting::default();

    let start = Instant::now();
    let catalog = Catalog::new(input.outlines, []);
    let mut survey = Survey::new(&catalog);
    if let Some(manifest) = input.files.get("manifest.json") {
        dbt::manifest(&mut survey, manifest, &setting)?;
    } else if input.files.contains_key("dbt_project.yml") {
        dbt::project(&mut survey, &files, &setting)?;
    } else {
        let source = survey.source(SourceKind::Files, "lookml");
        lookml::read(&mut survey, source, &files, &setting);
    }
    let report = survey.finish();
    let seconds = start.elapsed().as_secs_f64();

    let unread = report.remarks.unread.iter();
    let unread = Vec::from_iter(unread.map(|each| format!("{}: {}", each.place, each.cause)));
    let discovery = &report.discoveries[0];
    println!(
        "{}",
        json!({"seconds": seconds, "discovery": discovery, "unread": unread})
    );
    Ok(())
}
