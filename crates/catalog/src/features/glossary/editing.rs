//! Defining, changing and deleting a term.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use store::Json;

use super::{GlossaryArea, Term, TermKind, names, slug, thesaurus, warning};
use crate::base::access::Action;
use crate::base::audit::{Entry, EventKind, Subject};
use crate::base::db::Tx;
use crate::base::{Actor, Error, Paging, Result, input, words};
use crate::features::accounts;

const MAX_NAME_LENGTH: usize = 120;
const MAX_SYNONYMS: usize = 30;

/// Everything that a term is to say.
#[derive(Debug, Clone, Default, Deserialize, utoipa::ToSchema)]
pub struct TermDraft {
    pub name: String,
    /// A `metric` if it has a formula, else a `term`, unless given.
    pub kind: Option<TermKind>,
    /// Markdown.
    pub definition: String,
    /// How a metric is computed.
    pub formula: Option<String>,
    #[serde(default)]
    pub synonyms: Vec<String>,
    /// The caller's team for a new term, and unchanged for an old one, unless given.
    pub owner: Option<String>,
    /// Why it changes. The warned teams read this.
    pub reason: Option<String>,
    /// The revision that the change is based on. If given, a newer one is not overwritten.
    pub revision: Option<i64>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct SavedTerm {
    #[serde(flatten)]
    pub term: Term,
    /// The teams that were told that its meaning changed.
    pub warned: Vec<String>,
}

impl TermDraft {
    /// The first revision that says this, or the one after `old`.
    fn checked(&self, tx: &Tx, owner: String, old: Option<&Term>) -> Result<Term> {
        let name = input::line("name", &self.name, MAX_NAME_LENGTH)?;
        if slug(&name).is_empty() {
            return Err(Error::invalid(
                "name",
                "The name needs a letter or a digit.",
            ));
        }
        let definition = input::text("definition", &self.definition)?;
        let formula = input::optional_text("formula", self.formula.as_deref())?;
        let kind = match (self.kind, &formula) {
            (Some(TermKind::Term), Some(_)) => {
                let message =
                    "Only a metric has a formula. Make it a metric, or leave the formula out.";
                return Err(Error::invalid("formula", message));
            }
            (None, Some(_)) => TermKind::Metric,
            (kind, _) => kind.unwrap_or_default(),
        };
        if self.synonyms.len() > MAX_SYNONYMS {
            let message = format!("A term has {MAX_SYNONYMS} synonyms at most.");
            return Err(Error::invalid("synonyms", message));
        }
        let (mut synonyms, mut seen) = (Vec::new(), HashSet::from([String::new(), slug(&name)]));
        for synonym in &self.synonyms {
            let synonym = input::optional_line("synonyms", Some(synonym), MAX_NAME_LENGTH)?;
            synonyms.extend(synonym.filter(|synonym| seen.insert(slug(synonym))));
        }
        Ok(Term {
            slug: old.map_or_else(|| slug(&name), |old| old.slug.clone()),
            revision: old.map_or(1, |old| old.revision + 1),
            reason: input::optional_text("reason", self.reason.as_deref())?,
            changed_by: tx.actor.name.clone(),
            changed_at: tx.now,
            uses: 0,
            names: String::new(),
            name,
            kind,
            definition,
            formula,
            synonyms,
            owner,
        })
    }
}

impl Term {
    /// Whether the definition or the formula differs by more than spaces and line breaks.
    pub fn means_other_than(&self, other: &Self) -> bool {
        let differ = |a: &str, b: &str| !a.split_whitespace().eq(b.split_whitespace());
        let [own, others] = [self, other].map(|term| term.formula.as_deref().unwrap_or_default());
        differ(&self.definition, &other.definition) || differ(own, others)
    }

    fn says_the_same_as(&self, other: &Self) -> bool {
        (&self.name, self.kind, &self.definition) == (&other.name, other.kind, &other.definition)
            && (&self.formula, &self.synonyms) == (&other.formula, &other.synonyms)
            && self.owner == other.owner
    }
}

async fn store(tx: &mut Tx, term: &Term, old: Option<&Term>) -> Result<SavedTerm> {
    accounts::named_team(tx, "owner", &term.owner).await?;
    let (names, warned) = names::claim(tx, term, old).await?;
    thesaurus::outdate(tx).await?;
    sql!(
        "INSERT INTO terms (slug, revision, owner, names, words) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (slug) DO UPDATE SET revision = $2, owner = $3, names = $4, words = $5",
        term.slug,
        term.revision,
        term.owner,
        names,
        term.definition.to_lowercase()
    )
    .run(tx)
    .await?;
    sql!(
        "INSERT INTO term_revisions (slug, revision, name, kind, definition, formula, synonyms,
             owner, reason, changed_by, changed_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
        term.slug,
        term.revision,
        term.name,
        term.kind,
        term.definition,
        term.formula,
        Json(&term.synonyms),
        term.owner,
        term.reason,
        term.changed_by,
        term.changed_at
    )
    .run(tx)
    .await?;
    let term = super::get(tx, &term.slug).await?;
    Ok(SavedTerm { term, warned })
}

impl GlossaryArea<'_> {
    pub async fn define_term(self, actor: &Actor, draft: &TermDraft) -> Result<Term> {
        if actor.admin && actor.team().is_none() && draft.owner.is_none() {
            return Err(Error::invalid("owner", "Name the team that owns the term."));
        }
        let owner = actor.acting_team(draft.owner.as_deref())?;
        actor.require(Action::DefineTerm(&owner))?;
        let mut tx = self.db.write(actor).await?;
        let new = draft.checked(&tx, owner, None)?;
        let term = store(&mut tx, &new, None).await?.term;
        let summary = format!("defined the {} `{}`", term.kind.as_str(), term.slug);
        let entry = Entry::new(EventKind::TermDefined, summary)
            .about(Subject::Term(&term.slug))
            .team(&term.owner);
        entry.record(&mut tx).await?;
        tx.commit().await?;
        Ok(term)
    }

    /// A new definition or formula warns the readers and the owners of the fields that link to it.
    pub async fn change_term(
        self,
        actor: &Actor,
        name: &str,
        draft: &TermDraft,
    ) -> Result<SavedTerm> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.db.write(actor).await?;
        let old = super::get(&mut tx, name).await?;
        let owner = draft.owner.clone().unwrap_or_else(|| old.owner.clone());
        // No team is made to answer for a term by somebody who cannot speak for it.
        actor.require(Action::DefineTerm(&old.owner))?;
        actor.require(Action::DefineTerm(&owner))?;
        let new = draft.checked(&tx, owner, Some(&old))?;
        if new.says_the_same_as(&old) {
            let (term, warned) = (old, Vec::new());
            return Ok(SavedTerm { term, warned });
        }
        if draft.revision.is_some_and(|seen| seen != old.revision) {
            return Err(Error::Conflict(format!(
                "{} changed `{}` meanwhile. Read revision {} and send your change again.",
                old.changed_by, old.name, old.revision
            )));
        }
        let SavedTerm { term, mut warned } = store(&mut tx, &new, Some(&old)).await?;
        let mut what = "edited";
        if term.means_other_than(&old) {
            what = "changed the meaning of";
            warned.extend(warning::of_new_meaning(&mut tx, &old, &term).await?);
        }
        warned.sort_unstable();
        warned.dedup();
        Entry::new(EventKind::TermChanged, format!("{what} `{}`", term.slug))
            .about(Subject::Term(&term.slug))
            .team(&term.owner)
            .comment(term.reason.as_deref())
            .record(&mut tx)
            .await?;
        tx.commit().await?;
        Ok(SavedTerm { term, warned })
    }

    /// Refused while anything links to it. The audit log keeps its last definition.
    pub async fn delete_term(self, actor: &Actor, name: &str) -> Result<()> {
        actor.require(Action::ReadInternal)?;
        let mut tx = self.db.write(actor).await?;
        let term = super::get(&mut tx, name).await?;
        actor.require(Action::DefineTerm(&term.owner))?;
        if let Some(first) = super::uses(&mut tx, &term.links(), &Paging::first(1))
            .await?
            .items
            .pop()
        {
            return Err(Error::Conflict(format!(
                "`{}` is used in {}, such as the contract `{}`. Remove those links first.",
                term.name,
                words::count(term.uses, "place"),
                first.contract
            )));
        }
        for statement in [
            "DELETE FROM term_revisions WHERE slug = $1",
            "DELETE FROM terms WHERE slug = $1",
        ] {
            sql!(statement, term.slug).run(&mut tx).await?;
        }
        thesaurus::outdate(&mut tx).await?;
        Entry::new(
            EventKind::TermDeleted,
            format!("deleted the term `{}`", term.slug),
        )
        .about(Subject::Term(&term.slug))
        .team(&term.owner)
        .comment(Some(&term.definition))
        .record(&mut tx)
        .await?;
        tx.commit().await
    }
}
