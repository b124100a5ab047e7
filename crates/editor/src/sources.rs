//! What a contract starts from: a template, a schema of another format, or another dialect.

use contract::edit::Yaml;
use contract::{Contract, Format, Problem, Status, odcs, problem_id, yaml};
use formats::import::{self, Imported, Source};
use serde::Serialize;

use crate::{Refusal, below, shapes, text};

const TEMPLATES: [(&str, &str); 4] = [
    ("blank", include_str!("templates/blank.odcs.yaml")),
    ("table", include_str!("templates/table.odcs.yaml")),
    ("events", include_str!("templates/events.odcs.yaml")),
    ("metrics", include_str!("templates/metrics.odcs.yaml")),
];

pub(crate) fn template(name: &str, team: &str) -> Result<String, Refusal> {
    let found = TEMPLATES.iter().find(|(own, _)| *own == name);
    let (_, template) = found.ok_or_else(|| format!("There is no template `{name}`."))?;
    let mut document = Yaml::parse(template).map_err(explain)?;
    let named = document.set(&below(&[], ["team", "name"]), text(team));
    named.map_err(|refusal| refusal.to_string())?;
    Ok(document.text().to_owned())
}

pub(crate) fn explain(problem: Problem) -> Refusal {
    let hint = problem.hint.as_ref().map(|hint| format!(" ({hint})"));
    format!("{problem}{}", hint.unwrap_or_default())
}

/// ODCS 3 that is only in JSON keeps every key where it is.
pub(crate) fn convert(source: &str) -> Result<String, Refusal> {
    let document = contract::read(source.as_bytes()).map_err(explain)?;
    let written = yaml::parse_value(source).map_err(explain)?;
    let is_in_shape = document.format == Format::Odcs3 && shapes::fits(&written);
    Ok(yaml::to_yaml(&match is_in_shape {
        true => written,
        false => odcs::to_value(&document.contract),
    }))
}

/// What an import found.
#[derive(Serialize)]
pub(crate) struct Found {
    /// Set where there is nothing to choose.
    text: Option<String>,
    models: Vec<Model>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Model {
    id: String,
    description: String,
    field_count: usize,
}

pub(crate) type File = (String, Vec<u8>);

/// The other files are the neighbours of the first: dbt's `catalog.json`, or Protobuf's imports.
pub(crate) fn read(files: &[File], team: &str) -> Result<(Found, Option<Imported>), Refusal> {
    let is_imported = |name: &str| {
        let quoted = format!("{name}\";");
        let mentions = |(_, bytes): &File| String::from_utf8_lossy(bytes).contains(&quoted);
        name.ends_with(".proto") && files.iter().any(mentions)
    };
    let main = files
        .iter()
        .min_by_key(|(name, _)| name == "catalog.json" || is_imported(name));
    let (name, bytes) = main.ok_or("Choose a file first.")?;
    let neighbours = |path: &str| {
        let is_it = |(name, _): &&File| path.rsplit('/').next() == Some(name.as_str());
        files.iter().find(is_it).map(|(_, bytes)| bytes.clone())
    };
    if import::Format::detect(bytes, name) == import::Format::Contract {
        // A contract opens as it was written. One that only has faults is mended in the editor.
        let source = contract::decode(bytes).map_err(explain)?;
        return match contract::read(bytes) {
            Err(problem)
                if matches!(
                    problem.rule,
                    problem_id::NOT_A_CONTRACT | problem_id::EMPTY_DOCUMENT
                ) =>
            {
                Err(format!(
                    "It is no schema or contract that can be read: {problem}."
                ))
            }
            _ => Ok((Found::one(source.into_owned(), Vec::new()), None)),
        };
    }
    let source = Source {
        neighbours: &neighbours,
        ..Source::named(name)
    };
    let imported = import::import(bytes, &source).map_err(explain)?;
    let notes = imported.notes.iter().map(ToString::to_string).collect();
    let contracts = imported.clone().into_contracts();
    if let [only] = &contracts[..] {
        return Ok((Found::one(written(only.clone(), team, false), notes), None));
    }
    let model = |contract: &Contract| Model {
        id: contract.id.clone(),
        description: (contract.objects.first())
            .and_then(|object| object.description.clone())
            .unwrap_or_default(),
        field_count: contract.fields().len(),
    };
    let found = Found {
        text: None,
        models: contracts.iter().map(model).collect(),
        notes,
    };
    Ok((found, Some(imported)))
}

impl Found {
    fn one(text: String, notes: Vec<String>) -> Self {
        Self {
            text: Some(text),
            models: Vec::new(),
            notes,
        }
    }
}

fn written(mut contract: Contract, team: &str, is_active: bool) -> String {
    contract.owner.get_or_insert_with(|| team.to_owned());
    if is_active {
        contract.status = Status::Active;
    }
    yaml::to_yaml(&odcs::to_value(&contract))
}

/// A document for each of the models with these indices.
pub(crate) fn each(imported: &Imported, chosen: &[usize], team: &str, active: bool) -> Vec<String> {
    let contracts = imported.clone().into_contracts();
    let chosen = chosen.iter().filter_map(|index| contracts.get(*index));
    chosen
        .map(|contract| written(contract.clone(), team, active))
        .collect()
}

/// One document that holds them all.
pub(crate) fn together(imported: &Imported, chosen: &[usize], team: &str) -> String {
    let mut selection = imported.clone();
    selection.select_places(chosen);
    written(selection.into_contract(), team, false)
}
