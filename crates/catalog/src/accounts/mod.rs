//! Teams, people and the ways in which they prove who they are.

mod administration;
mod bearers;
mod first_steps;
mod groups;
mod invitations;
mod outsiders;
mod passwords;
mod people;
mod sessions;
mod sign_on;
mod team_settings;
mod teams;
mod tokens;

pub use administration::PersonChange;
pub(crate) use bearers::BearerCache;
pub use first_steps::FirstSteps;
pub use invitations::{Invitation, SetUp};
pub use people::{NewPerson, Person, SignedIn};
pub use sign_on::{GroupRules, Profile};
pub use team_settings::TeamChange;
pub use teams::{NewTeam, Team};
pub(crate) use teams::{named_team, team};
pub use tokens::{IssuedToken, NewToken, Token};
