//! What a path held at an earlier commit.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::failure::{Failure, cause};
use crate::input::{FileEncoding, is_searched};

pub struct FormerContract {
    pub id: String,
    pub file: PathBuf,
}

/// The contracts in the files under `path` that have been changed or deleted since `reference`.
pub fn former_contracts(
    path: &Path,
    reference: &str,
    encoding: FileEncoding,
) -> Result<Vec<FormerContract>, Failure> {
    contracts_before(path, reference, encoding, "--diff-filter=DMT")
}

/// The same for only the files that have been deleted or moved.
pub fn deleted_contracts(
    path: &Path,
    reference: &str,
    encoding: FileEncoding,
) -> Result<Vec<FormerContract>, Failure> {
    contracts_before(path, reference, encoding, "--diff-filter=D")
}

fn contracts_before(
    path: &Path,
    reference: &str,
    encoding: FileEncoding,
    filter: &str,
) -> Result<Vec<FormerContract>, Failure> {
    if is_nothing(reference) {
        return Ok(Vec::new());
    }
    // The path itself may be gone, so git runs in the nearest folder that is left.
    let folder = path
        .ancestors()
        .find(|folder| folder.is_dir())
        .unwrap_or(Path::new(""));
    let rest = path.strip_prefix(folder).unwrap_or(path);
    let git = Git(folder);
    let commit = git.starting_point(reference)?;
    let pathspec = if rest.as_os_str().is_empty() {
        Path::new(".")
    } else {
        rest
    };
    let diff = [
        "diff",
        "--raw",
        "-z",
        "--no-abbrev",
        "--no-renames",
        "--relative",
        filter,
        &commit,
        "--",
    ];
    let listing = git.run(diff.iter().map(OsStr::new).chain([pathspec.as_os_str()]))?;

    let mut found = Vec::new();
    // Each entry is `:OLD_MODE NEW_MODE OLD_BLOB NEW_BLOB STATUS`, and then the name.
    let mut parts = listing
        .split(|byte| *byte == 0)
        .map(String::from_utf8_lossy);
    while let (Some(entry), Some(name)) = (parts.next(), parts.next()) {
        let name = Path::new(name.as_ref());
        let below = name.strip_prefix(rest).unwrap_or(name);
        let is_candidate = below.as_os_str().is_empty() || is_searched(below);
        let blob = entry
            .split(' ')
            .nth(2)
            .filter(|_| is_candidate && entry.starts_with(":100"));
        if let Some(blob) = blob
            && let Some(id) = encoding.contract_id(git.run(["cat-file", "blob", blob])?)
        {
            found.push(FormerContract {
                id,
                file: folder.join(name),
            });
        }
    }
    Ok(found)
}

/// GitLab and GitHub give a branch's first push this as the commit before it.
pub(super) fn is_nothing(reference: &str) -> bool {
    matches!(reference.len(), 40 | 64) && reference.bytes().all(|digit| digit == b'0')
}

/// The files under `path` that `reference` has changed since the branch left it, and the branch has not.
pub fn left_behind(path: &Path, reference: &str) -> Result<Vec<PathBuf>, Failure> {
    let (folder, pathspec) = match (path.parent(), path.file_name()) {
        _ if is_nothing(reference) || !path.exists() => return Ok(Vec::new()),
        (Some(folder), Some(name)) if !path.is_dir() => (folder, name),
        _ => (path, OsStr::new(".")),
    };
    let git = Git(folder);
    let start = git.starting_point(reference)?;
    let changed = |commits: &[&str]| {
        let diff = [
            "diff",
            "--name-only",
            "-z",
            "--no-renames",
            "--relative",
            "--diff-filter=M",
        ];
        let arguments = diff.iter().chain(commits).chain(&["--"]).map(OsStr::new);
        let listing = git.run(arguments.chain([pathspec]))?;
        let names = String::from_utf8_lossy(&listing);
        Ok::<_, Failure>(Vec::from_iter(
            names.split_terminator('\0').map(|name| folder.join(name)),
        ))
    };
    let (mut theirs, ours) = (changed(&[&start, reference])?, changed(&[&start])?);
    theirs.retain(|file| !ours.contains(file));
    Ok(theirs)
}

pub(super) struct Git<'a>(pub(super) &'a Path);

impl Git<'_> {
    /// Where the branch left `reference`. What was added there afterwards is missing here, but
    /// nobody deleted it.
    fn starting_point(&self, reference: &str) -> Result<String, Failure> {
        let hash = |output: Vec<u8>| String::from_utf8_lossy(&output).trim().to_owned();
        self.run(["rev-parse", "--git-dir"])?;
        let wanted = format!("{reference}^{{commit}}");
        let commit = self.run(["rev-parse", "--verify", "--end-of-options", &wanted]);
        let commit = commit.map(hash).map_err(|_| {
            Failure::new(format!(
                "--since names `{reference}`, which git does not know"
            ))
            .hint("fetch it first; a CI job's clone is often shallow")
        })?;
        self.run(["merge-base", &commit, "HEAD"])
            .map(hash)
            .map_err(|_| {
                Failure::new(format!(
                    "git finds no commit that `{reference}` and HEAD share"
                ))
                .hint("fetch more history, as with `git fetch --unshallow`")
            })
    }

    pub(super) fn run(
        &self,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<Vec<u8>, Failure> {
        let output = Command::new("git")
            .arg("--literal-pathspecs")
            .arg("-C")
            .arg(self.0)
            .args(arguments)
            .env("GIT_TERMINAL_PROMPT", "0")
            .stdin(Stdio::null())
            .output()
            .map_err(|error| {
                Failure::new(format!(
                    "finding deleted contracts needs git: {}",
                    cause(&error)
                ))
            })?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let complaint = String::from_utf8_lossy(&output.stderr);
        let first_line = complaint.lines().next().unwrap_or_default();
        Err(Failure::new(format!(
            "finding deleted contracts needs git, which says: {first_line}"
        )))
    }
}
