//! Writes a contract for other tools.

mod avro;
mod dbt;
mod great_expectations;
mod json_schema;
mod left_out;
mod markdown;
mod names;
mod protobuf;
mod rules;
mod shape;
mod soda;
pub(crate) mod soda4;
mod sql;

use std::str::FromStr;

use contract::problem::failure;
use contract::{Contract, Problem, odcs, problem_id, yaml};

use crate::import::json::Json;
use crate::import::notes::Notes;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Odcs,
    OdcsJson,
    Avro,
    JsonSchema,
    Protobuf,
    /// PostgreSQL.
    Sql,
    Dbt,
    SodaCl,
    /// The contracts of Soda 4.
    Soda,
    GreatExpectations,
    Markdown,
}

impl Target {
    pub const ALL: [Self; 11] = [
        Self::Odcs,
        Self::OdcsJson,
        Self::Avro,
        Self::JsonSchema,
        Self::Protobuf,
        Self::Sql,
        Self::Dbt,
        Self::SodaCl,
        Self::Soda,
        Self::GreatExpectations,
        Self::Markdown,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Odcs => "odcs",
            Self::OdcsJson => "odcs-json",
            Self::Avro => "avro",
            Self::JsonSchema => "jsonschema",
            Self::Protobuf => "protobuf",
            Self::Sql => "sql",
            Self::Dbt => "dbt",
            Self::SodaCl => "sodacl",
            Self::Soda => "soda",
            Self::GreatExpectations => "great-expectations",
            Self::Markdown => "markdown",
        }
    }

    /// Without the leading dot. No two targets share one.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Odcs => "odcs.yaml",
            Self::OdcsJson => "odcs.json",
            Self::Avro => "avsc",
            Self::JsonSchema => "schema.json",
            Self::Protobuf => "proto",
            Self::Sql => "sql",
            Self::Dbt => "dbt.yml",
            Self::SodaCl => "soda.yml",
            Self::Soda => "contract.yml",
            Self::GreatExpectations => "suite.json",
            Self::Markdown => "md",
        }
    }
}

impl FromStr for Target {
    type Err = Problem;

    fn from_str(name: &str) -> Result<Self, Problem> {
        let found = Self::ALL.into_iter().find(|target| target.as_str() == name);
        found.ok_or_else(|| {
            failure("unknown-format", format!("there is no export to `{name}`")).hint(format!(
                "use one of {}",
                Self::ALL.map(Self::as_str).join(", ")
            ))
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Exported {
    pub text: String,
    /// What the target could not hold, one sentence for each reason.
    pub notes: Vec<String>,
}

pub fn export(contract: &Contract, target: Target) -> Result<Exported, Problem> {
    let whole = |text| {
        Ok(Exported {
            text,
            notes: Vec::new(),
        })
    };
    let write = match target {
        Target::Odcs => return whole(yaml::to_yaml(&odcs::to_value(contract))),
        Target::OdcsJson => {
            return whole(format!(
                "{}\n",
                yaml::to_json(&odcs::to_value(contract)).trim_end()
            ));
        }
        Target::Markdown => return whole(markdown::write(contract)),
        Target::Avro => avro::write,
        Target::JsonSchema => json_schema::write,
        Target::Protobuf => protobuf::write,
        Target::Sql => sql::write,
        Target::Dbt => dbt::write,
        Target::SodaCl => soda::write,
        Target::Soda => soda4::write,
        Target::GreatExpectations => great_expectations::write,
    };
    if contract
        .objects
        .iter()
        .all(|object| object.fields.is_empty())
    {
        let problem = failure(
            problem_id::NO_SCHEMA,
            format!(
                "the contract describes no fields, so there is nothing to write as {}",
                target.as_str()
            ),
        );
        return Err(problem.hint("list them under `schema`"));
    }
    let contract = shape::spelled_out(contract);
    let mut notes = Notes::default();
    let text = write(&contract, &mut notes)?;
    left_out::note(&contract, target, &mut notes);
    Ok(Exported {
        text,
        notes: notes.into_lines(),
    })
}

/// The files that a target's tool takes: one for each dataset for Soda 4, and else one.
pub struct Files {
    /// Each text, after the name of its object where the target has a file for each.
    pub texts: Vec<(Option<String>, String)>,
    pub notes: Vec<String>,
}

pub fn export_files(contract: &Contract, target: Target) -> Result<Files, Problem> {
    let Exported { text, notes } = export(contract, target)?;
    if target != Target::Soda {
        let texts = vec![(None, text)];
        return Ok(Files { texts, notes });
    }
    let (contract, mut notes) = (shape::spelled_out(contract), Notes::default());
    let files = soda4::files(&contract, &mut notes).into_iter();
    left_out::note(&contract, target, &mut notes);
    Ok(Files {
        texts: files.map(|(name, text)| (Some(name), text)).collect(),
        notes: notes.into_lines(),
    })
}

fn pretty(json: &Json) -> String {
    format!("{json:#}\n")
}

/// Sets a key of a JSON object if there is a value for it.
fn set(object: &mut Json, key: &str, value: Option<impl Into<Json>>) {
    if let Some(value) = value {
        object[key] = value.into();
    }
}

fn non_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    (!items.is_empty()).then_some(items)
}
