//! A company's own words for personal data.

use contract::pii::{Category, Detector, Term};

use crate::base::audit::{Entry, EventKind};
use crate::base::contracts::Current;
use crate::base::db::{Store, Tx};
use crate::base::{Error, Result, input, settings, words};

const SETTING: &str = "pii_terms";
const MAX_TERMS: usize = 200;

pub(crate) async fn stored(store: &mut Store) -> Result<Vec<Term>> {
    settings::get(store, SETTING).await
}

pub(crate) async fn detector(store: &mut Store) -> Result<Detector> {
    Ok(Detector::with_terms(stored(store).await?))
}

pub(super) fn unknown_category(field: &'static str, word: &str) -> Error {
    let all: Vec<&str> = Category::ALL
        .iter()
        .map(|category| category.as_str())
        .collect();
    Error::invalid(
        field,
        format!(
            "`{word}` is not a category. Use one of: {}.",
            all.join(", ")
        ),
    )
}

/// Each term comes with its category.
pub(crate) fn check(terms: &[(String, String)]) -> Result<Vec<Term>> {
    if terms.len() > MAX_TERMS {
        return Err(Error::invalid(
            "terms",
            format!("There are {} terms. The limit is {MAX_TERMS}.", terms.len()),
        ));
    }
    terms
        .iter()
        .map(|(term, category)| checked(term, category))
        .collect()
}

pub(crate) async fn replace(tx: &mut Tx, terms: &[Term]) -> Result<()> {
    settings::set(tx, SETTING, &terms).await?;
    let summary = match words::full_list(terms.iter().map(|own| format!("`{}`", own.term))) {
        all if all.is_empty() => "removed the company's terms for personal data".to_owned(),
        all => format!("set the company's terms for personal data to {all}"),
    };
    Entry::new(EventKind::PiiTermsChanged, summary)
        .record(tx)
        .await
}

/// Applies the present terms and field links to one contract.
pub(crate) async fn rescan(tx: &mut Tx, id: &str) -> Result<()> {
    let current = Current::get(tx, id).await?;
    let before = super::marks(tx, &[id.to_owned()]).await?;
    super::sync::sync(tx, &current).await?;
    // No version is published, so only this tells the search index.
    if super::marks(tx, &[id.to_owned()]).await? != before {
        Entry::new(EventKind::PiiChanged, "changed which fields are suspected")
            .contract(id)
            .record(tx)
            .await?;
    }
    Ok(())
}

fn checked(term: &str, category: &str) -> Result<Term> {
    let term = input::optional_line("terms", Some(term), 100)?.unwrap_or_default();
    if term.chars().filter(|c| c.is_alphanumeric()).count() < 2 {
        return Err(Error::invalid(
            "terms",
            format!("The term `{term}` needs at least two letters or digits."),
        ));
    }
    let category = Category::of_label(category.trim())
        .ok_or_else(|| unknown_category("terms", category.trim()))?;
    Ok(Term { term, category })
}
