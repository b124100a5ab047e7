//! Whose a reader is.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use crate::base::Result;
use crate::base::db::Store;
use crate::features::accounts::Team;

/// A pattern with fewer letters and digits, such as `*` or `*_*`, would take everybody's reads.
const LEAST_LETTERS: usize = 2;

/// What a source and its reporter say of a reader's team.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Attribution {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) team: Option<String>,
    /// The team has only reported a source that others use too. That never makes a read the owner's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_presumed: bool,
    /// The source names this team, for which its reporter cannot speak.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) suggested: Option<String>,
    /// The names to look for among the teams' `database_users`, best first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) logins: Vec<String>,
}

/// All teams, by each name that a source may have for them.
#[derive(Default)]
pub(crate) struct Teams {
    slugs: BTreeSet<String>,
    /// In lower case.
    aliases: HashMap<String, BTreeSet<String>>,
    logins: HashMap<String, BTreeSet<String>>,
    patterns: Vec<(String, String)>,
}

impl Teams {
    pub(crate) async fn load(store: &mut Store) -> Result<Self> {
        let all: Vec<Team> = sql!("SELECT * FROM teams WHERE deleted_at IS NULL")
            .all(store)
            .await?;
        let mut teams = Self::default();
        for team in all {
            for alias in team.provider_groups.iter().chain([&team.name]) {
                teams.add_alias(alias, &team.slug);
            }
            for login in team.database_users.iter().map(|own| own.to_lowercase()) {
                let letters = login.chars().filter(|c| c.is_alphanumeric()).count();
                if !login.contains('*') {
                    let claimants = teams.logins.entry(login).or_default();
                    claimants.insert(team.slug.clone());
                } else if letters >= LEAST_LETTERS {
                    teams.patterns.push((login, team.slug.clone()));
                }
            }
            teams.slugs.insert(team.slug);
        }
        Ok(teams)
    }

    fn add_alias(&mut self, alias: &str, slug: &str) {
        let teams = self.aliases.entry(alias.to_lowercase()).or_default();
        teams.insert(slug.to_owned());
    }

    /// Makes each of these addresses a name of its person's teams.
    pub(super) async fn add_members(&mut self, store: &mut Store, emails: &[String]) -> Result<()> {
        for some in emails.chunks(250) {
            let members: Vec<(String, String)> = sql!(
                "SELECT p.email, m.team FROM people p JOIN memberships m ON m.person = p.id
                 WHERE p.email IN [list]"
            )
            .list(some)
            .all(store)
            .await?;
            for (email, team) in members {
                self.add_alias(&email, &team);
            }
        }
        Ok(())
    }

    pub(crate) fn has(&self, slug: &str) -> bool {
        self.slugs.contains(slug)
    }

    /// The one team that a slug, a name, a group, an address or `@org/team` means.
    pub(super) fn named(&self, owner: &str) -> Option<&String> {
        let owner = owner.trim().to_lowercase();
        let handle = owner.strip_prefix('@');
        let in_org = handle.and_then(|handle| Some(handle.rsplit_once('/')?.1));
        let mut names = [Some(owner.as_str()), handle, in_org].into_iter().flatten();
        names.find_map(|name| (self.slugs.get(name)).or_else(|| only(self.aliases.get(name)?)))
    }

    /// Each team whose `database_users` fit, and how well.
    fn fitting(&self, login: &str) -> Vec<(Fit, &String)> {
        let login = login.to_lowercase();
        let in_full = self.logins.get(&login).into_iter().flatten();
        let weight = |pattern: &str| Fit::Pattern(pattern.chars().filter(|c| *c != '*').count());
        let patterns = self.patterns.iter().filter(|(own, _)| fits(own, &login));
        let patterns = patterns.map(|(own, team)| (weight(own), team));
        in_full
            .map(|team| (Fit::Full, team))
            .chain(patterns)
            .collect()
    }

    /// How well a team's `database_users` fit one of these at best.
    pub(super) fn fit(&self, team: &str, logins: &[String]) -> Option<Fit> {
        let all = logins.iter().flat_map(|login| self.fitting(login));
        all.filter(|own| own.1 == team).map(|own| own.0).max()
    }

    /// The team whose `database_users` fit best. Of two that fit equally well, neither gets it.
    /// The contract's `owner` never outbids another team, since its own reads hold nothing up.
    pub(super) fn of_login(&self, login: &str, owner: &str) -> Option<&String> {
        let mut all = self.fitting(login);
        if best(&all)? == owner && all.iter().any(|own| own.1 != owner) {
            all.retain(|own| own.1 != owner);
        }
        best(&all)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    /// With so many characters besides its stars.
    Pattern(usize),
    Full,
}

fn best<'a>(all: &[(Fit, &'a String)]) -> Option<&'a String> {
    let (most, team) = *all.iter().max()?;
    let is_contested = all.iter().any(|own| own.0 == most && own.1 != team);
    (!is_contested).then_some(team)
}

fn only(teams: &BTreeSet<String>) -> Option<&String> {
    teams.first().filter(|_| teams.len() == 1)
}

/// `pattern` has at least one `*`.
fn fits(pattern: &str, text: &str) -> bool {
    let mut parts = pattern.split('*');
    let (first, last) = (parts.next(), parts.next_back());
    let rest = text.strip_prefix(first.unwrap_or_default());
    let rest = rest.and_then(|rest| rest.strip_suffix(last.unwrap_or_default()));
    rest.and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}
