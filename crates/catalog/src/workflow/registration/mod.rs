//! Adding schemas to the registry and deleting them. Where a subject is bound to a contract, each
//! is a publish of that contract.

mod admission;
mod compatibility;
mod delete;
mod draft;
mod register;

use crate::base::db::Db;

/// Registering, testing and deleting schemas.
#[derive(Clone, Copy)]
pub struct RegistrationArea<'a> {
    pub(crate) db: &'a Db,
}
