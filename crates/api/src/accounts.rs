//! Whom a token acts for.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Bearer {
    /// How the audit log names the token.
    pub name: String,
    /// Null for the admin token.
    pub team: Option<Membership>,
    pub admin: bool,
    pub read_only: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Membership {
    pub slug: String,
    pub governance: bool,
    pub platform: bool,
}
