//! A dbt project, from its manifest or its folder. Each node that queries a table is a reader.

mod checks;
mod context;
mod folder;
mod manifest;
mod project;
mod properties;

use std::collections::{BTreeSet, HashMap};

use api::{Doubt, ReaderKind, SourceKind};
use contract::address::Place;

use crate::templates::{Filled, on_large_stack, read_whole};
use crate::{Columns, File, Ran, Reader, Setting, SourceId, Sql, Survey};
use project::{Kind, Project, Reading};

pub use folder::is_project_file;

/// Whether a file that starts like this is dbt's `manifest.json`.
pub fn is_manifest(start: &str) -> bool {
    let start = &start[..start.floor_char_boundary(4096)];
    start.trim_start().starts_with('{')
        && start.contains("\"dbt_schema_version\"")
        && start.contains("/manifest/")
}

/// Adds `manifest.json` as a source. The error is a sentence.
pub fn manifest(survey: &mut Survey, text: &str, setting: &Setting) -> Result<SourceId, String> {
    let (project, readings) = on_large_stack(|| manifest::read(text).map(Project::run))?;
    Ok(add(survey, &project, &readings, setting))
}

/// Adds a project's folder as a source. The error is a sentence.
pub fn project(survey: &mut Survey, files: &[File], setting: &Setting) -> Result<SourceId, String> {
    let place = &setting.place;
    let (project, readings) = on_large_stack(|| folder::read(files, place).map(Project::run))?;
    Ok(add(survey, &project, &readings, setting))
}

/// The SQL of a manifest's models that depend on one of these nodes, by their ids.
pub(crate) fn children(
    text: &str,
    parents: &BTreeSet<&str>,
) -> Result<HashMap<String, Filled>, String> {
    on_large_stack(|| {
        let project = manifest::read(text)?;
        let models = project.nodes.all.iter().filter(|node| {
            node.kind == Kind::Model && node.parents.iter().any(|id| parents.contains(id.as_str()))
        });
        Ok(models
            .map(|node| (node.id.clone(), project.fill(node)))
            .collect())
    })
}

fn add(
    survey: &mut Survey,
    project: &project::Nodes,
    readings: &[Reading],
    setting: &Setting,
) -> SourceId {
    let source = survey.source(SourceKind::Dbt, setting.name.unwrap_or(&project.name));
    if let Some(at) = project.generated_at {
        survey.set_as_of(source, at);
    }
    let mut place = setting.place.clone();
    if let Some(adapter) = &project.adapter {
        place.platform = Place::on(adapter).platform;
    }
    for (path, cause) in &project.faults {
        survey.unread(source, path, cause);
    }
    for seed in project.all.iter().filter(|node| !node.columns.is_empty()) {
        survey.declare_columns(&seed.relation.address(Some(&place)), &seed.columns);
    }
    for Reading {
        node,
        filled,
        unseen,
    } in readings
    {
        let node = &project.all[*node];
        let reader = Reader {
            key: node.id.clone(),
            name: node.title(),
            kind: match node.kind {
                Kind::Exposure { is_dashboard: true } => ReaderKind::Dashboard,
                Kind::Exposure { .. } | Kind::Query | Kind::Source => ReaderKind::Job,
                _ => ReaderKind::Model,
            },
            url: node.url.clone(),
            owners: [node.owners.clone(), setting.owners_of(&node.path)].concat(),
        };
        let reader = survey.reader(source, reader);
        let unseen = unseen.iter().map(|table| table.address(Some(&place)));
        let sql = Sql {
            place: Some(&place),
            file: &node.path,
            ..Sql::default()
        };
        if node.kind != Kind::Model {
            filled.add_to(survey, source, reader, &sql);
            for table in unseen {
                survey.reads(
                    reader,
                    &table,
                    Columns::Unknown(Doubt::Unstated),
                    Ran::Unknown,
                );
            }
            continue;
        }
        let builds = node.relation.address(Some(&place));
        let sql = Sql {
            builds: Some(&builds),
            ..sql
        };
        survey.writes(reader, &builds);
        filled.add_to(survey, source, reader, &sql);
        for table in unseen {
            read_whole(survey, source, reader, &table, Some(&builds));
        }
    }
    survey.set_complete(source, project.faults.is_empty() && !readings.is_empty());
    source
}
