//! Which files of a folder are migrations, and the order in which their tool applies them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// The callbacks that `flyway migrate` runs, with `V` and `R` where the migrations come.
const FLYWAY_STAGES: [&str; 10] = [
    "afterConnect",
    "beforeMigrate",
    "beforeEachMigrate",
    "V",
    "afterEachMigrate",
    "afterVersioned",
    "beforeRepeatables",
    "R",
    "afterMigrateApplied",
    "afterMigrate",
];
/// A tool can be set up for the later ones.
const SQL_EXTENSIONS: [&str; 10] = [
    "sql", "pgsql", "psql", "plsql", "mysql", "tsql", "ddl", "pls", "pkg", "pkb",
];
const FLYWAY_PROGRAMS: [&str; 10] = [
    "java", "kt", "scala", "groovy", "py", "sh", "bash", "ps1", "bat", "cmd",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Convention {
    Flyway,
    /// `1_name.sql` or `1_name.up.sql`: goose, dbmate, golang-migrate and sqlx.
    Numbered,
    /// `name/migration.sql`.
    Prisma,
    /// `1_name/up.sql`.
    Diesel,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// Each part's length and digits, so that numbers of any size are in order.
    Version(Vec<(usize, String)>),
    Name(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Applied,
    /// It stands for all migrations up to its version.
    Baseline,
    /// An undo script, or a callback of another command.
    Skipped,
}

pub struct Migration<'a> {
    /// Within the folder.
    pub path: &'a Path,
    /// Its effect cannot be read from it.
    pub is_program: bool,
    convention: Convention,
    role: Role,
    stage: usize,
    rank: Rank,
}

impl Migration<'_> {
    /// Flyway runs its other scripts again and again.
    pub fn is_versioned(&self) -> bool {
        self.convention != Convention::Flyway || FLYWAY_STAGES[self.stage] == "V"
    }
}

pub struct Plan<'a> {
    pub migrations: Vec<Migration<'a>>,
    /// SQL files that the tool does not run.
    pub others: Vec<&'a Path>,
}

pub enum Ambiguity<'a> {
    TwoTools(&'a Path, &'a Path),
    OneVersion(&'a Path, &'a Path),
    /// It is almost named like a migration.
    Misnamed(&'a Path),
}

/// `files` are all those under the folder, with their paths within it.
pub fn plan(files: &[PathBuf]) -> Result<Plan<'_>, Ambiguity<'_>> {
    let mut migrations: Vec<_> = files.iter().filter_map(|path| classify(path)).collect();
    if migrations.iter().all(|one| one.is_program) {
        migrations.clear();
    }
    let known: HashSet<&Path> = migrations.iter().map(|one| one.path).collect();
    let others = files.iter().map(PathBuf::as_path);
    let others: Vec<_> = others
        .filter(|path| SQL_EXTENSIONS.iter().any(|own| has_extension(path, own)))
        .filter(|path| !known.contains(path))
        .collect();
    if let [first, rest @ ..] = &migrations[..] {
        if let Some(other) = rest.iter().find(|one| one.convention != first.convention) {
            return Err(Ambiguity::TwoTools(first.path, other.path));
        }
        if let Some(path) = others
            .iter()
            .find(|path| is_near_miss(path, first.convention))
        {
            return Err(Ambiguity::Misnamed(path));
        }
    }
    migrations.retain(|one| one.role != Role::Skipped);
    migrations.sort_by_cached_key(|one| (one.stage, one.rank.clone(), one.role == Role::Baseline));
    let is_twin = |pair: &&[Migration<'_>]| {
        let [a, b] = [&pair[0], &pair[1]].map(|one| (one.stage, &one.rank, one.role));
        a == b
    };
    if let Some(pair) = migrations.windows(2).find(is_twin) {
        return Err(Ambiguity::OneVersion(pair[0].path, pair[1].path));
    }
    if let Some(last) = migrations
        .iter()
        .rposition(|one| one.role == Role::Baseline)
    {
        let first = migrations.partition_point(|one| one.stage < migrations[last].stage);
        migrations.drain(first..last);
    }
    Ok(Plan { migrations, others })
}

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension()
        .is_some_and(|own| own.eq_ignore_ascii_case(wanted))
}

fn classify(path: &Path) -> Option<Migration<'_>> {
    let names: Vec<_> = path.iter().map(|name| name.to_string_lossy()).collect();
    let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
    let (stem, extension) = names.last()?.rsplit_once('.')?;
    let is_sql = extension == "sql";
    let (convention, role, stage, rank) = match names[..] {
        [folder, "migration.sql"] => (
            Convention::Prisma,
            Role::Applied,
            0,
            Rank::Name(folder.into()),
        ),
        [folder, "up.sql"] => {
            let version = folder.split('_').next()?.replace('-', "");
            (Convention::Diesel, Role::Applied, 0, Rank::Name(version))
        }
        [_] if stem.starts_with(|c: char| c.is_ascii_digit())
            && (is_sql || (extension == "go" && !stem.ends_with("_test"))) =>
        {
            let role = if stem.ends_with(".down") {
                Role::Skipped
            } else {
                Role::Applied
            };
            let digits = stem.split(|c: char| !c.is_ascii_digit()).next()?;
            (Convention::Numbered, role, 0, version(digits)?)
        }
        _ if is_sql || FLYWAY_PROGRAMS.contains(&extension) => {
            let (role, stage, rank) = of_flyway(stem)?;
            // A script of any name may be called `beforeSomething`.
            (is_sql || stem.starts_with(['V', 'B', 'R'])).then_some(())?;
            (Convention::Flyway, role, stage, rank)
        }
        _ => return None,
    };
    Some(Migration {
        path,
        is_program: !is_sql,
        convention,
        role,
        stage,
        rank,
    })
}

fn of_flyway(stem: &str) -> Option<(Role, usize, Rank)> {
    let (start, description) = stem.split_once("__").unwrap_or((stem, ""));
    let stage = |name| FLYWAY_STAGES.iter().position(|known| *known == name);
    let by_description = Rank::Name(description.replace('_', " "));
    let mut events = ["before", "after"].iter();
    let is_callback = events.any(|when| {
        (start.strip_prefix(when)).is_some_and(|event| event.starts_with(char::is_uppercase))
    });
    if start == "R" || is_callback {
        return Some(match stage(start) {
            Some(stage) => (Role::Applied, stage, by_description),
            None => (Role::Skipped, 0, by_description),
        });
    }
    let (role, number) = match start.split_at_checked(1)? {
        ("V", number) => (Role::Applied, number),
        ("B", number) => (Role::Baseline, number),
        ("U", number) => (Role::Skipped, number),
        _ => return None,
    };
    Some((role, stage("V")?, version(number)?))
}

/// `1.2`, `01_2` and `1.2.0` are one version.
fn version(text: &str) -> Option<Rank> {
    let part = |digits: &str| {
        let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        let digits = digits.trim_start_matches('0');
        is_number.then(|| (digits.len(), digits.to_owned()))
    };
    let mut parts: Vec<_> = text.split(['.', '_']).map(part).collect::<Option<_>>()?;
    while parts.pop_if(|(length, _)| *length == 0).is_some() {}
    Some(Rank::Version(parts))
}

/// Such as `V3_orders.sql`. The tool may be set up for such names, so they are not passed over.
fn is_near_miss(path: &Path, convention: Convention) -> bool {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let is_numbered = |name: &str| name.starts_with(|c: char| c.is_ascii_digit());
    match (convention, path.iter().count()) {
        (Convention::Flyway, _) | (Convention::Numbered, 1) => {
            is_numbered(name.trim_start_matches(['v', 'b', '_'])) || name.starts_with("r_")
        }
        (Convention::Prisma | Convention::Diesel, 2) => {
            is_numbered(&path.to_string_lossy()) && name != "down.sql"
        }
        _ => false,
    }
}
