//! Finds a person's groups among the claims that the standard does not name.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct OtherClaims {
    #[serde(flatten)]
    claims: Map<String, Value>,
}

impl openidconnect::AdditionalClaims for OtherClaims {}

impl OtherClaims {
    /// `claim` is a name, which may hold dots, or else a path like `realm_access.roles`.
    pub(super) fn groups(&self, claim: &str) -> Option<Vec<String>> {
        let nested = || {
            let mut steps = claim.split('.');
            let first = self.claims.get(steps.next()?)?;
            steps.try_fold(first, |value, step| value.get(step))
        };
        match self.claims.get(claim).or_else(nested)? {
            Value::String(group) => Some(vec![group.clone()]),
            Value::Array(groups) => Some(
                groups
                    .iter()
                    .filter_map(Value::as_str)
                    .map(str::to_owned)
                    .collect(),
            ),
            Value::Object(groups) => Some(groups.keys().cloned().collect()),
            _ => None,
        }
    }

    /// Whether the provider left the claim out for its size, as Entra ID does past 200 groups.
    pub(super) fn is_withheld(&self, claim: &str) -> bool {
        let withheld = self.claims.get("_claim_names");
        withheld.is_some_and(|names| names.get(claim).is_some())
    }
}
