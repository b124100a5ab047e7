//! The git repository that a path lies in: its name, its files, and what its history has held.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::git::Git;
use crate::failure::Failure;

pub struct Repository {
    pub top: PathBuf,
}

/// What is checked out.
pub struct Head {
    pub branch: Option<String>,
    /// Of its commit, in seconds since 1970.
    pub time: i64,
    pub is_shallow: bool,
    /// `None` in a shallow clone.
    pub first_commit: Option<String>,
}

/// With the links among its folders resolved. The path itself may be gone.
pub fn absolute(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let folder = path.ancestors().find(|folder| folder.is_dir())?;
    Some(
        folder
            .canonicalize()
            .ok()?
            .join(path.strip_prefix(folder).ok()?),
    )
}

impl Repository {
    pub fn holding(absolute: &Path) -> Option<Self> {
        let top = absolute.ancestors().find(|top| top.join(".git").exists())?;
        Some(Self {
            top: top.to_owned(),
        })
    }

    fn ask(&self, arguments: &[&str]) -> Result<String, Failure> {
        let output = Git(&self.top).run(arguments)?;
        Ok(String::from_utf8_lossy(&output).trim().to_owned())
    }

    fn is_shallow(&self) -> Result<bool, Failure> {
        Ok(self.ask(&["rev-parse", "--is-shallow-repository"])? == "true")
    }

    /// The same in every clone: the address of `origin`, or else the first commit. `None` before
    /// that commit.
    pub fn name(&self) -> Result<Option<String>, Failure> {
        let is_shallow = self.is_shallow()?;
        let origin = self.ask(&["config", "--get", "remote.origin.url"]).ok();
        if let Some(address) = origin.as_deref().and_then(address) {
            return Ok(Some(address));
        }
        let whole = match origin.filter(|_| is_shallow) {
            Some(folder) => self.top.join(folder.trim_start_matches("file://")),
            None => self.top.clone(),
        };
        Ok(Self { top: whole }.first_commit())
    }

    fn first_commit(&self) -> Option<String> {
        let first = ["rev-list", "--first-parent", "--max-parents=0", "HEAD"];
        self.ask(&first).ok()
    }

    /// Also one that no branch leads to any more.
    pub fn has_commit(&self, hash: &str) -> bool {
        is_commit(hash) && self.ask(&["cat-file", "-e", hash]).is_ok()
    }

    pub fn head(&self) -> Result<Head, Failure> {
        let is_shallow = self.is_shallow()?;
        let time = self.ask(&["log", "-1", "--no-show-signature", "--format=%ct"]);
        Ok(Head {
            branch: self.branch(),
            time: time.ok().and_then(|time| time.parse().ok()).unwrap_or(0),
            is_shallow,
            first_commit: self.first_commit().filter(|_| !is_shallow),
        })
    }

    /// CI often checks out a bare commit. Its branch is then the only one of `origin` that ends there.
    fn branch(&self) -> Option<String> {
        if let Ok(own) = self.ask(&["symbolic-ref", "--quiet", "HEAD"]) {
            return own.strip_prefix("refs/heads/").map(str::to_owned);
        }
        let ending = [
            "for-each-ref",
            "--points-at=HEAD",
            "--format=%(refname:lstrip=3)",
            "refs/remotes/origin",
        ];
        let ending = self.ask(&ending).ok()?;
        let mut names = ending.lines().filter(|name| *name != "HEAD");
        let first = names.next()?;
        names.next().is_none().then(|| first.to_owned())
    }

    /// The files that git tracks, from the top.
    pub fn tracked(&self) -> Result<HashSet<PathBuf>, Failure> {
        let listing = Git(&self.top).run(["ls-files", "-z"])?;
        let names = String::from_utf8_lossy(&listing);
        Ok(names.split_terminator('\0').map(PathBuf::from).collect())
    }

    /// The files that a sparse checkout leaves out, from the top.
    pub fn left_out(&self) -> Result<HashSet<PathBuf>, Failure> {
        let listing = Git(&self.top).run(["ls-files", "-t", "-z"])?;
        let entries = String::from_utf8_lossy(&listing);
        let names = entries.split('\0').filter_map(|one| one.strip_prefix("S "));
        Ok(names.map(PathBuf::from).collect())
    }

    /// Fetches what a shallow clone lacks of the history of `HEAD`. No branch or file changes.
    pub fn fetch_history(&self) -> Result<(), Failure> {
        // `HEAD` may be a merge that was made here, but its cut-off ancestors came from `origin`.
        let ends = self.ask(&["rev-list", "--max-parents=0", "HEAD"])?;
        let fetch = [
            "fetch",
            "--quiet",
            "--unshallow",
            "--no-tags",
            "--no-recurse-submodules",
            "--no-write-fetch-head",
            "origin",
        ];
        self.ask(&Vec::from_iter(fetch.into_iter().chain(ends.lines())))?;
        // A source that is shallow itself gives only what it has.
        for end in self.ask(&["rev-list", "--max-parents=0", "HEAD"])?.lines() {
            let commit = self.ask(&["cat-file", "commit", end])?;
            if commit
                .lines()
                .nth(1)
                .is_some_and(|line| line.starts_with("parent "))
            {
                return Err(Failure::new("`origin` is shallow too"));
            }
        }
        Ok(())
    }

    /// That of `origin`, or else the first of the usual names that exists.
    pub fn default_branch(&self) -> Option<String> {
        let of_origin = self.ask(&["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]);
        let of_origin = of_origin
            .ok()
            .and_then(|own| own.strip_prefix("refs/remotes/origin/").map(str::to_owned));
        let exists = |name: &&str| {
            self.ask(&["show-ref", "--verify", &format!("refs/heads/{name}")])
                .is_ok()
        };
        let usual = || ["main", "master", "trunk"].into_iter().find(exists);
        of_origin
            .or_else(|| usual().map(str::to_owned))
            .or_else(|| self.branch())
    }

    /// By `origin`, by GitLab's variable, or by its name.
    pub fn is_default_branch(&self, branch: &str) -> bool {
        let of_origin = self.ask(&["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]);
        of_origin.is_ok_and(|own| own.strip_prefix("refs/remotes/origin/") == Some(branch))
            || std::env::var("CI_DEFAULT_BRANCH").is_ok_and(|own| own == branch)
            || matches!(branch, "main" | "master" | "trunk")
    }

    /// `history` is a revision, or an option of `git rev-list` that stands for some.
    pub fn has_held(&self, history: &str, id: &str, file: &str) -> Result<bool, Failure> {
        let commits = self.ask(&["rev-list", "--full-history", history, "--", file])?;
        Ok(commits.lines().any(|commit| {
            let blob = format!("{commit}:{file}");
            let text = Git(&self.top).run(["cat-file", "blob", &blob].map(OsStr::new));
            text.is_ok_and(|text| contract::read(&text).is_ok_and(|read| read.contract.id == id))
        }))
    }
}

/// Whether a repository's name is its first commit.
pub fn is_commit(name: &str) -> bool {
    matches!(name.len(), 40 | 64) && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// `host/path`, however it is reached and with no credentials. `None` for a folder.
fn address(remote: &str) -> Option<String> {
    let (host, path) = match remote.split_once("://") {
        Some(("file", _)) => return None,
        Some((_, rest)) => {
            let rest = rest.rsplit('@').next()?;
            let (authority, path) = rest.split_once('/')?;
            (authority.split(':').next()?, path.split(['?', '#']).next()?)
        }
        None => {
            let (authority, path) = remote.split_once(':')?;
            let is_host = authority.len() > 1 && !authority.contains('/');
            (authority.rsplit('@').next().filter(|_| is_host)?, path)
        }
    };
    let path = path.trim_matches('/').trim_end_matches(".git");
    Some(format!("{host}/{path}").to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_a_repository_gives_one_name_without_its_credentials() {
        for remote in [
            "https://git.example.com/Acme/shop",
            "https://ci:se/cret@git.example.com/acme/shop.git/",
            "https://git.example.com/acme/shop.git?token=secret",
            "ssh://git@git.example.com:2222/acme/shop.git",
            "git@git.example.com:acme/shop.git",
        ] {
            assert_eq!(address(remote).unwrap(), "git.example.com/acme/shop");
        }
        for folder in ["/srv/shop.git", "../a:b", "file:///srv/shop", "C:/shop"] {
            assert_eq!(address(folder), None);
        }
    }
}
