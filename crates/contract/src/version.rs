//! Which number a change may be published under.

use semver::Version;

use crate::Bump;

const FIRST: &str = "1.0.0";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Numbering {
    /// A new version with this label.
    New(String),
    /// A new revision of the current version.
    Revision,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum VersionError {
    #[error(
        "version {declared} is too low: {} {current}, so use {required}",
        match .bump {
            Bump::Major => "a breaking change needs a major bump from",
            Bump::Minor => "this change needs a minor bump from",
            Bump::Patch | Bump::None => "the current version is",
        }
    )]
    TooLow {
        declared: String,
        current: String,
        bump: Bump,
        required: String,
    },
    #[error(
        "version {declared} is already published, so use {}",
        .required.as_deref().unwrap_or("a label that was never used")
    )]
    AlreadyUsed {
        declared: String,
        required: Option<String>,
    },
}

/// The label of a contract's first version.
pub fn first(declared: Option<&str>) -> String {
    stated(declared).unwrap_or(FIRST).to_owned()
}

/// How to number a change that demands `bump`. `used` is every label ever published.
pub fn next(
    current: &str,
    declared: Option<&str>,
    bump: Bump,
    draft: bool,
    used: &[String],
) -> Result<Numbering, VersionError> {
    let is_used = |label: &str| same(label, current) || used.iter().any(|old| same(old, label));
    let first_free = |from: &Version, bump: Bump| {
        let mut version = raised(from, bump);
        while is_used(&version.to_string()) {
            version = raised(&version, bump);
        }
        version.to_string()
    };
    let base = semantic(current);
    let Some(declared) = stated(declared) else {
        if draft || bump == Bump::None {
            return Ok(Numbering::Revision);
        }
        let highest = base.or_else(|| used.iter().filter_map(|label| semantic(label)).max());
        let label = highest.map_or(FIRST.to_owned(), |from| first_free(&from, bump));
        return Ok(Numbering::New(label));
    };
    let bump = if draft { bump.min(Bump::Patch) } else { bump };
    if same(declared, current) && bump <= Bump::Patch {
        return Ok(Numbering::Revision);
    }
    if let (Some(base), Some(wanted)) = (&base, semantic(declared))
        && !rises_enough(base, &wanted, bump)
    {
        return Err(VersionError::TooLow {
            declared: declared.to_owned(),
            current: current.to_owned(),
            bump,
            required: first_free(base, bump),
        });
    }
    if is_used(declared) {
        return Err(VersionError::AlreadyUsed {
            declared: declared.to_owned(),
            required: base.map(|base| first_free(&base, bump)),
        });
    }
    Ok(Numbering::New(declared.to_owned()))
}

/// The line of compatible versions: `2` for 2.3.1, `0.4` for 0.4.1, else the label itself.
pub fn major(label: &str) -> String {
    match semantic(label) {
        Some(Version {
            major: 0, minor, ..
        }) => format!("0.{minor}"),
        Some(version) => version.major.to_string(),
        None => label.to_owned(),
    }
}

fn stated(label: Option<&str>) -> Option<&str> {
    label.map(str::trim).filter(|label| !label.is_empty())
}

fn same(a: &str, b: &str) -> bool {
    a == b || semantic(a).is_some_and(|a| Some(a) == semantic(b))
}

/// Also reads `v2`, and `1.10` as 1.10.0. A label that starts with a year is a date.
fn semantic(label: &str) -> Option<Version> {
    let label = label.trim().trim_start_matches(['v', 'V']);
    let (numbers, suffix) = label.split_at(label.find(['-', '+']).unwrap_or(label.len()));
    let padding = ".0".repeat(2_usize.checked_sub(numbers.matches('.').count())?);
    let version = Version::parse(&format!("{numbers}{padding}{suffix}")).ok()?;
    let can_rise = version.minor.max(version.patch) < u64::MAX / 2;
    (version.major < 1900 && can_rise).then_some(version)
}

/// Below 1.0 each part counts as the one before it.
fn raised(from: &Version, bump: Bump) -> Version {
    match (bump, from.major) {
        _ if !from.pre.is_empty() => Version::new(from.major, from.minor, from.patch),
        (Bump::Major, 1..) => Version::new(from.major + 1, 0, 0),
        (Bump::Major, 0) | (Bump::Minor, 1..) => Version::new(from.major, from.minor + 1, 0),
        _ => Version::new(from.major, from.minor, from.patch + 1),
    }
}

fn rises_enough(from: &Version, to: &Version, bump: Bump) -> bool {
    let numbers = |version: &Version| (version.major, version.minor, version.patch);
    to > from && (bump <= Bump::Patch || numbers(to) >= numbers(&raised(from, bump)))
}
