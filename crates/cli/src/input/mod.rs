//! Files, folders, standard input, databases and subjects, as the commands take them.

mod encoding;
mod folders;
mod history;
mod migrations;
mod schema_folder;
mod selection;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use contract::{Problem, decode};
use formats::import::{self, Format, Imported, MAX_SOURCE_BYTES, Places, Source};
use formats::registry::{Schema, SchemaType, gather};
use formats::sync::Files;
use sources::platforms::files::{Dataset, Profiler, Reading};
use sources::{Database, PLATFORMS};

pub use encoding::FileEncoding;
pub use folders::{contracts_under, is_searched, read_all};
pub use history::History;
pub use selection::Selection;

use self::schema_folder::SchemaFolder;
use crate::failure::{Failure, cause};
use crate::registry::glue::GlueUrl;
use crate::registry::{SubjectUrl, Whole};
use crate::report::problems::tell_note;

#[derive(Args, Clone, Default)]
pub struct ReadOptions {
    /// The format of the input, where detecting it goes wrong
    #[arg(long, value_name = "FORMAT", value_parser = format_parser())]
    from: Option<Format>,
    /// A folder in which to look for Protobuf imports, before the file's own and those above it
    #[arg(long, value_name = "DIR")]
    proto_path: Vec<PathBuf>,
    /// The last migration that has shipped. What it or an earlier one hides is accepted
    #[arg(long, value_name = "MIGRATION")]
    pub baseline: Option<String>,
}

impl ReadOptions {
    pub fn names_format(&self) -> bool {
        self.from.is_some()
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            from: self.from.or(other.from),
            proto_path: [self.proto_path, other.proto_path].concat(),
            baseline: self.baseline.or(other.baseline),
        }
    }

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
    /// If it is the schema of data.
    pub files: Option<Files>,
    origin: Origin,
    /// Kept from the first import.
    places: OnceLock<Arc<Places>>,
}

enum Origin {
    File(PathBuf, FileEncoding),
    /// It has no bytes of its own.
    Folder(Box<SchemaFolder>),
    StandardInput,
    Server,
    /// The bytes are the DDL of its tables.
    Database(Box<dyn Database>),
    /// A registry's subject, by its name.
    Subject(String, Whole),
    /// By its name. The bytes are Glue's answers about its schemas.
    GlueRegistry(String),
}

impl Input {
    fn new(name: String, bytes: Vec<u8>, origin: Origin) -> Self {
        Self {
            name,
            bytes,
            files: None,
            origin,
            places: OnceLock::new(),
        }
    }

    /// What [`Self::read`] takes, a folder of SQL migrations or of Prisma files, Parquet files, or
    /// Delta and Iceberg tables.
    pub fn read_schema(argument: &Path, encoding: FileEncoding) -> Result<Self, Failure> {
        Ok(Self::read_any(argument, encoding, false, None)?.0)
    }

    /// With `guesses_types`, also CSV. Data comes with its profiler, and whether it is a lake.
    pub fn read_any(
        argument: &Path,
        encoding: FileEncoding,
        guesses_types: bool,
        header_line: Option<u64>,
    ) -> Result<(Self, Option<(Profiler, bool)>), Failure> {
        let no_schema = match Dataset::is_at(argument) {
            true => Failure::new(format!("`{}` holds no data", argument.display())),
            false => match Self::read_stated(argument, encoding) {
                Err(failure) if argument.is_dir() => failure,
                read => return Ok((read?, None)),
            },
        };
        let reading = Reading {
            guesses_types,
            header_line,
            encoding: encoding.named(),
        };
        let data = Dataset::open(argument, reading)?.ok_or(no_schema)?;
        data.notes.iter().for_each(|note| tell_note(note));
        let profiling = (data.profiler, data.is_lake);
        let mut input = Self::of_database(data.schema)?;
        input.files = Some(match data.is_one_table {
            true => Files::OneTable,
            false => Files::Folder,
        });
        Ok((input, Some(profiling)))
    }

    pub fn of_database(database: Box<dyn Database>) -> Result<Self, Failure> {
        let (name, ddl) = (database.to_string(), database.ddl()?.into_bytes());
        Ok(Self::new(name, ddl, Origin::Database(database)))
    }

    fn read_stated(argument: &Path, encoding: FileEncoding) -> Result<Self, Failure> {
        let folder = match argument.as_os_str() != "-" && argument.is_dir() {
            true => Some(SchemaFolder::read(argument, encoding)?),
            false => SchemaFolder::around(argument, encoding)?,
        };
        let Some(folder) = folder else {
            return Self::read(argument, encoding);
        };
        let origin = Origin::Folder(folder.into());
        Ok(Self::new(
            argument.display().to_string(),
            Vec::new(),
            origin,
        ))
    }

    /// A file, `-`, or the URL of a database or of a registry's subject.
    pub fn read(argument: &Path, encoding: FileEncoding) -> Result<Self, Failure> {
        let text = argument.to_str().unwrap_or("");
        if let Some(url) = SubjectUrl::parse(text)? {
            return Ok(Self::of_subject(url.name(), &url.subject, url.fetch()?));
        }
        if let Some(url) = GlueUrl::parse(text)? {
            return Self::of_glue(url);
        }
        if let Some(database) = PLATFORMS.database(argument)? {
            return Self::of_database(database);
        }
        let (name, origin, read) = match argument.to_str() {
            Some("-") => (
                "<stdin>".into(),
                Origin::StandardInput,
                read_limited(io::stdin().lock()),
            ),
            _ => (
                argument.display().to_string(),
                Origin::File(argument.into(), encoding),
                File::open(argument).and_then(read_limited),
            ),
        };
        let bytes = read.map_err(|error| {
            // It may be a connection string in a form that is not read.
            let name = contract::without_secrets(&name);
            Failure::new(format!("cannot read `{name}`: {}", cause(&error)))
        })?;
        let mut input = Self::new(name, bytes, origin);
        (encoding.convert(&mut input.bytes))
            .map_err(|problem| Failure::in_file(&input, problem))?;
        Ok(input)
    }

    /// A document that the server gave.
    pub fn fetched(name: String, bytes: Vec<u8>) -> Self {
        Self::new(name, bytes, Origin::Server)
    }

    pub fn database(&self) -> Option<&dyn Database> {
        match &self.origin {
            Origin::Database(database) => Some(database.as_ref()),
            _ => None,
        }
    }

    /// Of migrations, the last one that is applied only once.
    pub fn last_migration(&self) -> Option<&str> {
        match &self.origin {
            Origin::Folder(folder) => folder.last_migration.as_deref(),
            _ => import::last_migration_in(str::from_utf8(&self.bytes).ok()?),
        }
    }

    pub fn is_of_registry(&self) -> bool {
        matches!(self.origin, Origin::Subject(..) | Origin::GlueRegistry(_))
    }

    pub fn subject(&self) -> Option<&str> {
        match &self.origin {
            Origin::Subject(subject, _) => Some(subject),
            _ => None,
        }
    }

    /// In a folder, whose lines are numbered through: the file that has this one, and its number there.
    pub fn locate(&self, line: usize) -> Option<(&import::File, usize)> {
        match &self.origin {
            Origin::Folder(folder) => folder.files.locate(line),
            _ => None,
        }
    }

    /// The file and line to annotate, by physical names. In SQL it is where the column or table was
    /// last changed, renamed or dropped. In a model it is the column's line, or else the table's.
    pub fn place_of(
        &self,
        table: &str,
        column: Option<&str>,
        breaks: bool,
    ) -> Option<(PathBuf, usize)> {
        if !matches!(self.origin, Origin::File(..) | Origin::Folder(_)) {
            return None;
        }
        if self.places.get().is_none() {
            let imported = self.import(&ReadOptions::default());
            (self.places).get_or_init(|| imported.map(|read| read.places).unwrap_or_default());
        }
        let line = self.places.get()?.line_of_change(table, column, breaks)?;
        let found = self.locate(line).map(|(file, line)| (&file.name, line));
        let (name, line) = found.unwrap_or((&self.name, line));
        Some((name.into(), line))
    }

    fn file_name(&self) -> String {
        match &self.origin {
            Origin::File(path, _) => path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            Origin::Folder(folder) => folder.name.clone(),
            Origin::StandardInput | Origin::Server => String::new(),
            Origin::Database(database) => database.name(),
            Origin::Subject(name, _) | Origin::GlueRegistry(name) => name.clone(),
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
            Origin::GlueRegistry(_) => Format::Glue,
            Origin::Folder(folder) => options.from.unwrap_or(folder.format),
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
        is_against_its_kind: bool,
    ) -> Result<Imported, Problem> {
        if let Origin::Subject(subject, whole) = &self.origin {
            return self.as_schema(whole.kind, options)?.import(subject);
        }
        let source = Source {
            file_name: &self.file_name(),
            format: Some(format),
            neighbours: &|name| self.neighbour(name, format, options),
            skip_comments: is_against_its_kind,
            keeps_schema_parts: is_against_its_kind,
            baseline: options.baseline.as_deref(),
        };
        let imported = match &self.origin {
            Origin::Folder(folder) => folder.import(&source),
            _ => import::import(&self.bytes, &source),
        };
        let imported = imported.map_err(|problem| Problem {
            position: problem.position.filter(|_| self.database().is_none()),
            ..problem
        })?;
        self.places.get_or_init(|| imported.places.clone());
        Ok(imported)
    }

    /// With all that a registry would see in a message's schema, as far as one would take it.
    pub fn import_whole(&self, format: Format, options: &ReadOptions) -> Result<Imported, Problem> {
        match schema_type(format).map(|kind| self.as_schema(kind, options)) {
            Some(Ok(schema)) => schema.import_whole(&self.schema_name()),
            Some(Err(problem)) if format == Format::Protobuf => {
                let imported = self.import_as(format, options, true)?;
                crate::report::problems::tell_note(&format!(
                    "could not tell whether the custom options and extensions of `{}` are those of a registered schema, so any count as changed: {}",
                    self.name, problem.message
                ));
                Ok(imported)
            }
            _ => self.import_as(format, options, true),
        }
    }

    /// For a schema that names nothing itself.
    pub fn schema_name(&self) -> String {
        let file_name = self.file_name();
        let stem = file_name.split('.').find(|part| !part.is_empty());
        self.subject().or(stem).unwrap_or("imported").to_owned()
    }

    /// As a registry would hold it. A file's references are the files beside it.
    pub fn as_schema(&self, kind: SchemaType, options: &ReadOptions) -> Result<Schema, Problem> {
        if let Origin::Subject(_, whole) = &self.origin {
            return Schema::parse(whole.kind, &whole.text, &whole.references);
        }
        let beside = |name: &str, format| {
            let bytes = self.neighbour(name, format, options)?;
            Some(decode(&bytes).ok()?.into_owned())
        };
        let find = |name: &str| match kind {
            SchemaType::Protobuf => beside(name, Format::Protobuf),
            SchemaType::Json => beside(name, Format::JsonSchema),
            SchemaType::Avro => [Some(name), name.rsplit('.').next()]
                .into_iter()
                .find_map(|stem| beside(&format!("{}.avsc", stem?), Format::Avro)),
        };
        let text = decode(&self.bytes)?;
        Schema::parse(kind, &text, &gather(kind, &text, &find))
    }

    /// A Protobuf import is relative to some root, which is the file's folder or one above it.
    fn neighbour(&self, name: &str, format: Format, options: &ReadOptions) -> Option<Vec<u8>> {
        if !Path::new(name)
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
        {
            return None;
        }
        let (own, encoding) = match &self.origin {
            Origin::File(path, encoding) => (std::path::absolute(path).ok(), *encoding),
            _ => (None, FileEncoding::default()),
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
        let bytes = File::open(found).and_then(read_limited).ok()?;
        Some(encoding.converted_if_it_fits(bytes))
    }
}

pub fn schema_type(format: Format) -> Option<SchemaType> {
    match format {
        Format::Avro => Some(SchemaType::Avro),
        Format::Protobuf => Some(SchemaType::Protobuf),
        Format::JsonSchema => Some(SchemaType::Json),
        Format::Contract
        | Format::Sql
        | Format::Dbt
        | Format::Glue
        | Format::Prisma
        | Format::Rails => None,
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
