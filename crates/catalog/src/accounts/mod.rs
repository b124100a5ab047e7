//! Teams, people and the ways in which they prove who they are.

mod invitations;
mod passwords;
mod people;
mod sessions;
mod teams;
mod tokens;

pub use invitations::{Invitation, SetUp};
pub use people::{NewPerson, Person, SignedIn};
pub(crate) use teams::team;
pub use teams::{NewTeam, Team};
pub use tokens::{IssuedToken, NewToken, Token};
