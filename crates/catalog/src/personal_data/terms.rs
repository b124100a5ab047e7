//! A company's own words for personal data.

use contract::pii::{Category, Detector, Term};

use crate::access::Action;
use crate::audit::Entry;
use crate::contracts::Current;
use crate::store::{Store, Tx};
use crate::subscriptions::Renames;
use crate::{Actor, Catalog, Error, Result, input, policies, proposals, words};

const SETTING: &str = "pii_terms";
const MOST_TERMS: usize = 200;

async fn stored(store: &mut Store) -> Result<Vec<Term>> {
    policies::setting(store, SETTING).await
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

impl Catalog {
    pub async fn pii_terms(&self, actor: &Actor) -> Result<Vec<Term>> {
        actor.require(Action::ReadInternal)?;
        stored(&mut self.read().await?).await
    }

    /// Replaces the terms, each given with its category, and looks through every contract again.
    pub async fn set_pii_terms(
        &self,
        actor: &Actor,
        terms: &[(String, String)],
    ) -> Result<Vec<Term>> {
        actor.require(Action::Administer)?;
        if terms.len() > MOST_TERMS {
            return Err(Error::invalid(
                "terms",
                format!(
                    "There are {} terms. The limit is {MOST_TERMS}.",
                    terms.len()
                ),
            ));
        }
        let terms: Vec<Term> = terms
            .iter()
            .map(|(term, category)| checked(term, category))
            .collect::<Result<_>>()?;
        let mut tx = self.write(actor).await?;
        if stored(&mut tx).await? != terms {
            policies::set_setting(&mut tx, SETTING, &terms).await?;
            let summary = match words::full_list(terms.iter().map(|own| format!("`{}`", own.term)))
            {
                all if all.is_empty() => "removed the company's terms for personal data".to_owned(),
                all => format!("set the company's terms for personal data to {all}"),
            };
            Entry::new("pii.terms_changed", summary)
                .record(&mut tx)
                .await?;
            tx.commit().await?;
        } else {
            drop(tx);
        }
        // Also when nothing changed, so that a search that was cut short can be finished.
        let (catalog, actor) = (self.clone(), actor.clone());
        tokio::spawn(async move { catalog.look_again(&actor).await }).await??;
        Ok(terms)
    }

    /// A few contracts at a time, so that other writes go on meanwhile.
    async fn look_again(&self, actor: &Actor) -> Result<()> {
        let ids: Vec<String> = sql!("SELECT id FROM contracts")
            .all(&mut self.read().await?)
            .await?;
        for ids in ids.chunks(25) {
            let mut tx = self.write(actor).await?;
            for id in ids {
                look_at(&mut tx, id).await?;
            }
            tx.commit().await?;
        }
        Ok(())
    }
}

async fn look_at(tx: &mut Tx, id: &str) -> Result<()> {
    let current = Current::get(tx, id).await?;
    let before = super::marks(tx, &[id.to_owned()]).await?;
    super::sync(tx, &current, &Renames::of(&[])).await?;
    // No version is published, so only this tells the search index.
    if super::marks(tx, &[id.to_owned()]).await? != before {
        Entry::new("pii.changed", "changed which fields are suspected")
            .contract(id)
            .record(tx)
            .await?;
    }
    proposals::refresh_all(tx, id, None).await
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
