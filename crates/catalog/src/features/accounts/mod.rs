//! Teams, people and the ways in which they prove who they are.

mod access_notices;
mod administration;
mod bearers;
mod groups;
mod invitations;
mod onboarding;
mod passwords;
mod people;
mod sessions;
mod sign_on;
mod team_settings;
mod teams;
mod tokens;

pub use administration::PersonChange;
pub use invitations::{Invitation, SetUp};
pub use onboarding::FirstSteps;
pub use people::{NewPerson, Person, SignedIn};
pub use sign_on::{GroupRules, Profile};
pub use team_settings::TeamChange;
pub use teams::{NewTeam, Team};
pub(crate) use teams::{named_team, team};
pub use tokens::{IssuedToken, NewToken, Token};

use crate::base::db::Db;

/// Teams, people, tokens and signing in.
#[derive(Clone, Copy)]
pub struct AccountsArea<'a> {
    pub(crate) db: &'a Db,
}
