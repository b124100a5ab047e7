//! How the OpenAPI document describes a [`contract::Change`].

/// One difference between two versions.
#[derive(utoipa::ToSchema)]
#[schema(as = Change)]
pub struct ChangeSchema {
    pub rule: String,
    /// `breaking`, `risky` or `safe`.
    pub level: String,
    /// `major`, `minor` or `patch`.
    pub bump: String,
    /// By its old name. Empty for the whole contract.
    pub path: String,
    pub message: String,
    pub hint: Option<String>,
    pub renamed_to: Option<String>,
    /// True on a rename that nobody declared, and otherwise absent.
    #[schema(nullable = false)]
    pub inferred: Option<bool>,
    pub subject: Option<String>,
    pub before: Option<String>,
    pub after: Option<String>,
}
