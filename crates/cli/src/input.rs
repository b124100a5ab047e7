//! Files, folders, standard input, databases and subjects, as the commands take them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use contract::Problem;
use contract::import::{self, Format, Imported, MAX_SOURCE_BYTES, Source};
use contract::registry::{Schema, SchemaType};

use crate::database::{self, Location};
use crate::failure::{Failure, cause};
use crate::registry::{SubjectUrl, Whole};

const SKIPPED_FOLDERS: [&str; 3] = ["node_modules", "target", "dbt_packages"];

#[derive(Args, Default)]
pub struct ReadOptions {
    /// The format of the input, where detecting it goes wrong
    #[arg(long, value_name = "FORMAT", value_parser = format_parser())]
    from: Option<Format>,
    /// A folder in which to look for Protobuf imports, before the file's own and those above it
    #[arg(long, value_name = "DIR")]
    proto_path: Vec<PathBuf>,
}

impl ReadOptions {
    pub fn with_proto_path(proto_path: Vec<PathBuf>) -> Self {
        Self {
            proto_path,
            ..Self::default()
        }
    }
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    let contracts = ["odcs", "dcs"].map(|name| clap::builder::PossibleValue::new(name).hide(true));
    PossibleValuesParser::new(
        Format::ALL
            .map(|format| format.as_str().into())
            .into_iter()
            .chain(contracts),
    )
    .map(|name| name.parse().unwrap_or(Format::Contract))
}

pub struct Input {
    /// What to call it in messages. Never holds a password.
    pub name: String,
    pub bytes: Vec<u8>,
    origin: Origin,
}

enum Origin {
    File(PathBuf),
    StandardInput,
    Server,
    /// The bytes are the DDL of its tables.
    Database(Location),
    /// A registry's subject, by its name.
    Subject(String, Whole),
}

impl Input {
    /// A file, `-`, or the URL of a database or of a registry's subject.
    pub fn read(argument: &Path) -> Result<Self, Failure> {
        if let Some(url) = SubjectUrl::parse(argument.to_str().unwrap_or(""))? {
            let whole = url.fetch()?;
            return Ok(Self {
                name: url.name(),
                bytes: whole.text.clone().into_bytes(),
                origin: Origin::Subject(url.subject, whole),
            });
        }
        if let Some(location) = Location::parse(argument)? {
            return Ok(Self {
                name: location.to_string(),
                bytes: database::ddl(&location)?.into_bytes(),
                origin: Origin::Database(location),
            });
        }
        let (name, origin, read) = match argument.to_str() {
            Some("-") => (
                "<stdin>".into(),
                Origin::StandardInput,
                read_limited(io::stdin().lock()),
            ),
            _ => (
                argument.display().to_string(),
                Origin::File(argument.into()),
                File::open(argument).and_then(read_limited),
            ),
        };
        let bytes =
            read.map_err(|error| Failure::new(format!("cannot read `{name}`: {}", cause(&error))))?;
        Ok(Self {
            name,
            bytes,
            origin,
        })
    }

    /// A document that the server gave.
    pub fn fetched(name: String, bytes: Vec<u8>) -> Self {
        Self {
            name,
            bytes,
            origin: Origin::Server,
        }
    }

    pub fn database(&self) -> Option<&Location> {
        match &self.origin {
            Origin::Database(location) => Some(location),
            _ => None,
        }
    }

    pub fn subject(&self) -> Option<&str> {
        match &self.origin {
            Origin::Subject(subject, _) => Some(subject),
            _ => None,
        }
    }

    fn file_name(&self) -> String {
        match &self.origin {
            Origin::File(path) => path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            Origin::StandardInput | Origin::Server => String::new(),
            Origin::Database(location) => location.database_name(),
            Origin::Subject(subject, _) => subject.clone(),
        }
    }

    /// A data product, even one that cannot be read.
    pub fn is_product(&self) -> bool {
        contract::odps::is_product(&self.bytes)
            || (self.file_name().to_lowercase().contains(".odps.")
                && contract::read(&self.bytes).is_err())
    }

    pub fn format(&self, options: &ReadOptions) -> Format {
        match &self.origin {
            Origin::Database(_) => Format::Sql,
            Origin::Subject(_, whole) => match whole.kind {
                SchemaType::Avro => Format::Avro,
                SchemaType::Protobuf => Format::Protobuf,
                SchemaType::Json => Format::JsonSchema,
            },
            _ => options
                .from
                .unwrap_or_else(|| Format::detect(&self.bytes, &self.file_name())),
        }
    }

    pub fn import(&self, options: &ReadOptions) -> Result<Imported, Failure> {
        self.import_as(self.format(options), options, false)
            .map_err(|problem| Failure::in_file(self, problem))
    }

    pub fn import_as(
        &self,
        format: Format,
        options: &ReadOptions,
        skip_comments: bool,
    ) -> Result<Imported, Problem> {
        if let Origin::Subject(subject, whole) = &self.origin {
            return Schema::parse(whole.kind, &whole.text, &whole.references)?.import(subject);
        }
        let source = Source {
            file_name: &self.file_name(),
            format: Some(format),
            neighbours: &|name| self.neighbour(name, format, options),
            skip_comments,
        };
        import::import(&self.bytes, &source).map_err(|problem| Problem {
            position: problem.position.filter(|_| self.database().is_none()),
            ..problem
        })
    }

    /// A Protobuf import is relative to some root, which is the file's folder or one above it.
    pub fn neighbour(&self, name: &str, format: Format, options: &ReadOptions) -> Option<Vec<u8>> {
        if !Path::new(name)
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
        {
            return None;
        }
        let own = match &self.origin {
            Origin::File(path) => std::path::absolute(path).ok(),
            _ => None,
        };
        let levels = if format == Format::Protobuf {
            usize::MAX
        } else {
            1
        };
        let folders = own
            .iter()
            .flat_map(|path| path.ancestors().skip(1).take(levels));
        let roots = options
            .proto_path
            .iter()
            .map(PathBuf::as_path)
            .filter(|_| format == Format::Protobuf)
            .chain(folders);
        let found = roots
            .map(|root| root.join(name))
            .find(|path| path.is_file())?;
        File::open(found).and_then(read_limited).ok()
    }
}

/// One byte over the limit is enough for the reader to refuse it.
fn read_limited(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader
        .take(MAX_SOURCE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Each path that is a file, and the contracts under each that is a folder.
pub fn read_all(paths: &[PathBuf]) -> Result<Vec<Input>, Failure> {
    let mut inputs = Vec::new();
    for path in paths {
        if !path.is_dir() {
            inputs.push(Input::read(path)?);
            continue;
        }
        let before = inputs.len();
        add_contracts(path, &mut inputs)?;
        if inputs.len() == before {
            return Err(
                Failure::new(format!("there is no contract under `{}`", path.display()))
                    .hint("`countersign init` writes one"),
            );
        }
    }
    Ok(inputs)
}

/// The contracts under a folder, which may have none.
pub fn contracts_under(folder: &Path) -> Result<Vec<Input>, Failure> {
    let mut inputs = Vec::new();
    add_contracts(folder, &mut inputs).map(|()| inputs)
}

/// Whether the search of a folder looks at the file with this path inside it.
pub fn is_searched(file: &Path) -> bool {
    let names: Vec<String> = file
        .iter()
        .map(|name| name.to_string_lossy().to_lowercase())
        .collect();
    !names.iter().any(|name| is_skipped(name))
        && names.last().is_some_and(|name| is_yaml_or_json(name))
}

fn is_skipped(name: &str) -> bool {
    name.starts_with('.') || SKIPPED_FOLDERS.contains(&name)
}

fn is_yaml_or_json(name: &str) -> bool {
    [".yaml", ".yml", ".json"]
        .iter()
        .any(|extension| name.ends_with(extension))
}

/// Links to folders are not followed, since they can form a loop.
fn add_contracts(folder: &Path, inputs: &mut Vec<Input>) -> Result<(), Failure> {
    let listed = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut entries = listed.map_err(|error| Failure::cannot("read", folder, &error))?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if is_skipped(&name) {
            continue;
        }
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            add_contracts(&entry.path(), inputs)?;
        } else if is_yaml_or_json(&name) && entry.path().is_file() {
            let input = Input::read(&entry.path())?;
            let is_named_so = [".odcs.", ".odps.", "contract."]
                .iter()
                .any(|part| name.contains(part));
            if is_named_so || input.is_product() || may_be_contract(&input) {
                inputs.push(input);
            }
        }
    }
    Ok(())
}

/// A file that cannot be parsed may be a broken contract, so it is not passed over.
fn may_be_contract(input: &Input) -> bool {
    input.format(&ReadOptions::default()) == Format::Contract
        && contract::read(&input.bytes).err().is_none_or(|problem| {
            let mentions_standard = || {
                contract::decode(&input.bytes).is_ok_and(|text| {
                    text.contains("DataContract") || text.contains("dataContract")
                })
            };
            !matches!(
                problem.rule,
                "not-a-contract" | "empty-document" | "several-documents" | "too-large"
            ) || mentions_standard()
        })
}
