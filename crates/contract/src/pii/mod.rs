//! Telling from a field's name, description and examples that it may hold personal data.

mod category;
mod comments;
mod examples;
mod hide;
mod lint;
mod names;
mod vocabulary;

use serde::{Deserialize, Serialize};

pub use category::Category;
pub use hide::{HIDDEN, example_texts, hide_all_examples, hide_examples};
pub(crate) use lint::unflagged;

use crate::{Field, LogicalType};
use vocabulary::Kind;

/// Why a field that is not declared as personal data may be. It never quotes an example.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Suspicion {
    pub category: Category,
    /// What it seems to hold: `IP address`.
    pub what: String,
    /// Whole sentences, with identifiers in backticks.
    pub reason: String,
}

/// A company's own word for personal data, such as `loyalty number`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Term {
    pub term: String,
    pub category: Category,
}

/// The built-in rules, and a company's own terms.
#[derive(Debug, Clone, Default)]
pub struct Detector {
    /// Each with its words run together.
    terms: Vec<(String, Term)>,
}

impl Detector {
    pub fn with_terms(terms: impl IntoIterator<Item = Term>) -> Self {
        let keyed = |term: Term| (names::words(&term.term).concat(), term);
        Self {
            terms: terms.into_iter().map(keyed).collect(),
        }
    }

    /// `None` for a field that is declared. `path` is the field's own, and says what it is part of.
    pub fn suspect(&self, path: &str, field: &Field) -> Option<Suspicion> {
        if field.declared_pii().is_some() {
            return None;
        }
        let words = names::words(&field.name);
        if let Some(suspicion) = self.by_own_term(&words) {
            return Some(suspicion);
        }
        // What has fields of its own is judged by those.
        let values = innermost(field);
        if !values.fields.is_empty() {
            return None;
        }
        let is_flag = values.effective_type() == Some(LogicalType::Boolean);
        let fits = |kind: &&Kind| !is_flag || kind.category.is_special();
        let parent = parent_words(path, &field.name);
        let stored = || names::kind_of(&names::words(field.physical_name.as_deref()?), &parent);
        let by_name = names::kind_of(&words, &parent).or_else(stored);
        let by_description = field.description.as_deref().and_then(names::described);
        let by_example = examples::kind_of(field).filter(|kind| {
            kind.category != Category::OnlineIdentifier || !names::is_of_a_thing(&words)
        });
        let clues = [
            (by_name, "name suggests"),
            (by_description, "description speaks of"),
            (by_example, "example looks like"),
        ];
        let clues: Vec<(&Kind, &str)> = clues
            .into_iter()
            .filter_map(|(kind, how)| Some((kind.filter(fits)?, how)))
            .collect();
        let (kind, _) = clues.first()?;
        let sentences = clues
            .iter()
            .map(|(k, how)| format!("Its {how} {}.", k.what));
        let article = ["a ", "an "].iter().find_map(|a| kind.what.strip_prefix(a));
        Some(Suspicion {
            category: kind.category,
            what: article.unwrap_or(kind.what).to_owned(),
            reason: sentences.collect::<Vec<_>>().join(" "),
        })
    }

    fn by_own_term(&self, words: &[String]) -> Option<Suspicion> {
        let (_, own) = self.terms.iter().find(|(key, _)| names::has(words, key))?;
        Some(Suspicion {
            category: own.category,
            what: own.term.clone(),
            reason: format!("Its name holds `{}`, a term that an admin added.", own.term),
        })
    }
}

/// Whether a classification keeps a field's values from those who merely read about it.
pub fn is_restricted(classification: &str) -> bool {
    let word = classification.to_lowercase();
    let guarded = ["restricted", "confidential", "sensitive", "secret"];
    let is_denied = word.starts_with("un") || word.starts_with("non") || word.starts_with("not ");
    !is_denied && guarded.iter().any(|own| word.contains(own))
}

/// Whether the field, its items or its keys have such a classification.
pub fn is_classified(field: &Field) -> bool {
    let mut elements = [&field.items, &field.keys].into_iter().flatten();
    field.classification.as_deref().is_some_and(is_restricted)
        || elements.any(|element| is_classified(element))
}

fn innermost(field: &Field) -> &Field {
    field.items.as_deref().map_or(field, innermost)
}

fn parent_words(path: &str, name: &str) -> Vec<String> {
    let parent = path.strip_suffix(name).unwrap_or_default();
    names::words(parent.rsplit('.').nth(1).unwrap_or_default())
}
