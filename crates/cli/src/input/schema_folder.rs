//! A folder that is one schema: SQL migrations, or the files of a Prisma schema.

use std::path::{Path, PathBuf};
use std::{fs, io};

use contract::words::some_of;
use contract::{Problem, Severity};
use formats::import::{Files, Format, Imported, Source, migration_name};

use super::folders::is_skipped;
use super::migrations::{self, Ambiguity, Migration, Plan, has_extension};
use super::{FileEncoding, Input, ReadOptions};
use crate::failure::Failure;

const NAMES: &str = "migrations are named like V1__orders.sql, 1_orders.sql, 1_orders.up.sql or 1_orders/migration.sql";

pub struct SchemaFolder {
    pub name: String,
    pub format: Format,
    pub files: Files,
    pub last_migration: Option<String>,
    /// SQL files that are no migrations.
    others: Vec<String>,
}

impl SchemaFolder {
    pub fn read(folder: &Path, encoding: FileEncoding) -> Result<Self, Failure> {
        let mut all = Vec::new();
        list(folder, Path::new(""), &mut all)?;
        Self::of_files(folder, &all, encoding)
    }

    /// If it is the main file of a Prisma schema that has others. One with a `datasource` of its own,
    /// such as the copy in a generated client, is another schema.
    pub fn around(file: &Path, encoding: FileEncoding) -> Result<Option<Self>, Failure> {
        let is_main = |path: &Path| {
            let text = fs::read_to_string(path).unwrap_or_default();
            let mut lines = text.trim_start_matches('\u{feff}').lines();
            lines.any(|line| line.trim_start().starts_with("datasource "))
        };
        let folder = file.parent().filter(|own| !own.as_os_str().is_empty());
        let folder = folder.unwrap_or(Path::new("."));
        if !has_extension(file, "prisma") || !is_main(file) {
            return Ok(None);
        }
        let mut all = Vec::new();
        list(folder, Path::new(""), &mut all)?;
        all.retain(|path| {
            has_extension(path, "prisma") && Some(path.as_os_str()) != file.file_name()
        });
        let (mains, mut parts): (Vec<_>, Vec<_>) =
            (all.into_iter()).partition(|path| is_main(&folder.join(path)));
        let roots = Vec::from_iter(mains.iter().filter_map(|path| path.parent()));
        parts.retain(|path| !roots.iter().any(|root| path.starts_with(root)));
        if parts.is_empty() {
            return Ok(None);
        }
        parts.extend(file.file_name().map(PathBuf::from));
        parts.sort();
        Self::of_files(folder, &parts, encoding).map(Some)
    }

    fn of_files(folder: &Path, all: &[PathBuf], encoding: FileEncoding) -> Result<Self, Failure> {
        let Plan { migrations, others } =
            migrations::plan(all).map_err(|ambiguity| explain(folder, &ambiguity))?;
        let models: Vec<_> = all
            .iter()
            .filter(|path| has_extension(path, "prisma"))
            .collect();
        let whole = fs::canonicalize(folder).unwrap_or_else(|_| folder.into());
        let mut schema = Self {
            name: whole
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            format: Format::Sql,
            files: Files::default(),
            last_migration: None,
            others: Vec::new(),
        };
        let read = |path: &Path| Input::read(&folder.join(path), encoding);
        let mut inputs = Vec::new();
        match (migrations.first(), models.first()) {
            (None, None) => return Err(nothing_in(folder, all, encoding)),
            (Some(migration), Some(model)) => {
                return Err(explain(folder, &Ambiguity::TwoTools(migration.path, model)));
            }
            (None, Some(_)) => {
                schema.format = Format::Prisma;
                for path in models {
                    inputs.push((read(path)?, false));
                }
            }
            (Some(_), None) => {
                let shown = |path: &&Path| folder.join(path).display().to_string();
                let strays = others.iter().filter(|path| !path.ends_with("down.sql"));
                schema.others = strays.map(shown).collect();
                for migration in &migrations {
                    let is_program =
                        migration.is_program || has_condition(&folder.join(migration.path));
                    inputs.push((read(migration.path)?, is_program));
                }
                // dbmate alone goes by the names, so that 10 comes before 9.
                if inputs.iter().all(|(input, _)| is_of_dbmate(input)) {
                    inputs.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
                }
                let last = migrations.iter().rposition(Migration::is_versioned);
                schema.last_migration =
                    last.map(|at| migration_name(&inputs[at].0.name).to_owned());
            }
        }
        for (input, is_program) in inputs {
            let add = if is_program {
                Files::add_program
            } else {
                Files::add
            };
            add(&mut schema.files, input.name.clone(), &input.bytes)
                .map_err(|problem| Failure::in_file(&input, problem))?;
        }
        Ok(schema)
    }

    pub fn import(&self, source: &Source<'_>) -> Result<Imported, Problem> {
        if let Some(asked) = source.format.filter(|asked| *asked != self.format) {
            let (found, asked) = (self.format.as_str(), asked.as_str());
            let message = format!("the format of this folder is {found}, not {asked}");
            let problem = contract::problem::failure("not-a-schema", message);
            return Err(problem.hint("name a file or folder in it, or leave out --from"));
        }
        let mut imported = self.files.import(source)?;
        if !self.others.is_empty() {
            imported.notes.push(Problem {
                rule: "left-out",
                severity: Severity::Warning,
                message: format!(
                    "these are no migrations, and are left out: {}",
                    some_of(&self.others)
                ),
                hint: None,
                position: None,
            });
        }
        Ok(imported)
    }
}

/// Adds the files under `within`, with their paths from `folder`.
fn list(folder: &Path, within: &Path, files: &mut Vec<PathBuf>) -> Result<(), Failure> {
    let here = folder.join(within);
    let cannot = |error| Failure::cannot("read", &here, &error);
    let listed = fs::read_dir(&here).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut entries = listed.map_err(cannot)?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let path = within.join(entry.file_name());
        if is_skipped(&entry.file_name().to_string_lossy()) {
            continue;
        } else if !entry.path().is_dir() {
            files.push(path);
        } else if !is_loop(&entry, folder, within).map_err(cannot)? {
            list(folder, &path, files)?;
        }
    }
    Ok(())
}

/// Whether it is a link to a folder that is being listed, or to one above it.
fn is_loop(entry: &fs::DirEntry, folder: &Path, within: &Path) -> io::Result<bool> {
    if !entry.file_type()?.is_symlink() {
        return Ok(false);
    }
    let target = fs::canonicalize(entry.path())?;
    let mut open = within
        .ancestors()
        .filter_map(|path| fs::canonicalize(folder.join(path)).ok());
    Ok(open.any(|path| path.starts_with(&target)))
}

/// Flyway's `V1__name.sql.conf` can say when the script runs.
fn has_condition(migration: &Path) -> bool {
    let settings = fs::read_to_string(migration.with_added_extension("conf")).unwrap_or_default();
    (settings.lines()).any(|line| line.trim_start().starts_with("shouldExecute"))
}

fn is_of_dbmate(input: &Input) -> bool {
    let text = String::from_utf8_lossy(&input.bytes);
    let mut comments = text.lines().filter_map(|line| line.strip_prefix("--"));
    comments.any(|comment| comment.trim_start().starts_with("migrate:up"))
}

fn explain(folder: &Path, ambiguity: &Ambiguity<'_>) -> Failure {
    let shown = |path: &Path| format!("`{}`", folder.join(path).display());
    match ambiguity {
        Ambiguity::TwoTools(a, b) => Failure::new(format!(
            "{} and {} follow the conventions of different tools, so their order cannot be told",
            shown(a),
            shown(b)
        ))
        .hint("name a folder that holds the files of one tool"),
        Ambiguity::OneVersion(a, b) => Failure::new(format!(
            "{} and {} have the same version, so their order cannot be told",
            shown(a),
            shown(b)
        ))
        .hint(
            "give one another version, or name a folder that holds the migrations of one database",
        ),
        Ambiguity::Misnamed(path) => Failure::new(format!(
            "could not tell whether {} is a migration",
            shown(path)
        ))
        .hint(NAMES),
    }
}

/// Points to what was probably meant.
fn nothing_in(folder: &Path, all: &[PathBuf], encoding: FileEncoding) -> Failure {
    let failure = Failure::new(format!(
        "`{}` holds no SQL migrations and no Prisma schema",
        folder.display()
    ));
    let with = |extension| {
        all.iter()
            .filter(move |path| has_extension(path, extension))
    };
    let is_nested = |path: &&PathBuf| path.iter().count() > 1;
    if let Some(path) = with("sql").find(is_nested).or(with("sql").next()) {
        let path = folder.join(path);
        failure.hint(format!(
            "name a file such as `{}`, or the folder of the migrations; {NAMES}",
            path.display()
        ))
    } else if with("rb").next().is_some() {
        failure.hint("for Rails, name db/schema.rb")
    } else if let Some(path) = with("py").find(|path| !path.ends_with("__init__.py")) {
        let input = Input::read(&folder.join(path), encoding);
        let read = input.and_then(|input| input.import(&ReadOptions::default()));
        read.err().unwrap_or(failure)
    } else {
        failure.hint(NAMES)
    }
}
