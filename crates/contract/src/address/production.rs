//! The one place that decides what is production.

use crate::{Server, words};

const NOT_PRODUCTION: [&str; 17] = [
    "ci",
    "dev",
    "develop",
    "development",
    "local",
    "sandbox",
    "test",
    "testing",
    "qa",
    "uat",
    "stage",
    "staging",
    "stg",
    "preprod",
    "preproduction",
    "nonprod",
    "nonproduction",
];

/// Anything is production, unless one of its words says otherwise.
pub fn says_production(label: &str) -> bool {
    let spaced = label.replace(|c: char| !c.is_alphabetic(), " ");
    let words = words::split(&spaced);
    let words = Vec::from_iter(words.iter().map(String::as_str));
    let is_negated = |pair: &[&str]| {
        matches!(
            pair,
            ["non" | "not" | "no" | "pre", "prod" | "production" | "prd"]
        )
    };
    !(words == ["pre"]
        || words.iter().any(|word| NOT_PRODUCTION.contains(word))
        || words.windows(2).any(is_negated))
}

impl Server {
    /// Its environment, or without one its name.
    pub fn stage(&self) -> &str {
        let environment = self.environment.as_deref();
        environment
            .filter(|word| !word.trim().is_empty())
            .unwrap_or(&self.name)
    }

    pub fn is_production(&self) -> bool {
        says_production(self.stage())
    }
}
