//! Terms and metrics that fields link to, and the fields that share a name but not a meaning.

mod compared;
mod comparing;
mod editing;
mod index;
mod linking;
mod meaning;
mod names;
mod namesakes;
mod samples;
mod thesaurus;
mod warning;

use std::collections::HashMap;

use api::{HealthState, Page};
use contract::matching::Matcher;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use store::Query;

pub use compared::Compared;
pub use editing::{SavedTerm, TermDraft};
pub(crate) use index::{MeaningRows, follow_version, index_meanings};
pub use linking::{business_name, linked_term, slug};
pub(crate) use linking::{terms_in, terms_of};
pub use meaning::Difference;
pub use namesakes::{FieldMeaning, LinkedTerm, Namesake};
pub(crate) use thesaurus::thesaurus;

use crate::base::contracts::OPEN_INCIDENTS;
use crate::base::db::{Db, Store};
use crate::base::{Actor, Error, Paging, Result};

words! {
    #[derive(Default)]
    pub enum TermKind {
        #[default]
        Term = "term",
        /// A number with a formula.
        Metric = "metric",
    }
}

record! {
    /// A term or metric as one revision has it.
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct Term {
        /// Fields link to it by this. It is made from the first name, and never changes.
        pub slug: String,
        pub name: String,
        pub kind: TermKind,
        /// Markdown.
        pub definition: String,
        pub formula: Option<String>,
        pub synonyms: Vec<String>,
        /// The slug of the team that answers for it.
        pub owner: String,
        /// From 1.
        pub revision: i64,
        /// Why this revision was made.
        pub reason: Option<String>,
        pub changed_by: String,
        #[schema(value_type = String, format = DateTime)]
        pub changed_at: Timestamp,
        /// How many links to it current versions have.
        pub uses: usize = 0,
        /// The slugs that lead to it, each between bars.
        #[serde(skip)]
        names: String,
    }
}

record! {
    /// A place that links to a term.
    #[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
    pub struct TermUse {
        pub contract: String,
        pub contract_title: String,
        pub owner: String,
        pub health: HealthState,
        pub open_incidents: usize,
        /// Of the field or object. Empty if the contract as a whole links to the term.
        pub path: String,
        #[serde(skip)]
        place: i64,
    }
}

#[derive(Debug, Clone, Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TermFilter {
    /// Words of the name, a synonym, the definition or the owner's name.
    pub q: Option<String>,
    /// Only terms, or only metrics.
    #[param(inline)]
    pub kind: Option<TermKind>,
    /// Only those of the team with this slug.
    pub owner: Option<String>,
}

const CURRENT_TERMS: &str = "SELECT r.*, t.names FROM terms t
    JOIN term_revisions r ON r.slug = t.slug AND r.revision = t.revision";

/// The terms that a query finds, with their uses counted.
async fn load(store: &mut Store, query: Query) -> Result<Vec<Term>> {
    let mut terms: Vec<Term> = query.all(store).await?;
    let links = Vec::from_iter(terms.iter().flat_map(Term::links));
    let counts = HashMap::<_, _>::from_iter(names::in_use(store, &links).await?);
    for term in &mut terms {
        term.uses = term
            .links()
            .iter()
            .filter_map(|link| counts.get(link))
            .sum();
    }
    Ok(terms)
}

pub(crate) async fn find(store: &mut Store, slug: &str) -> Result<Option<Term>> {
    let query = sql!(format!("{CURRENT_TERMS} WHERE t.slug = $1"), slug);
    Ok(load(store, query).await?.pop())
}

async fn get(store: &mut Store, name: &str) -> Result<Term> {
    let slug = slug(name);
    let missing = || Error::NotFound(format!("The glossary has no term `{slug}`."));
    find(store, &slug).await?.ok_or_else(missing)
}

/// The term that has this name or synonym, however it is spelled.
async fn named(store: &mut Store, name: &str) -> Result<Option<Term>> {
    let pattern = format!("%|{}|%", slug(name));
    let query = sql!(format!("{CURRENT_TERMS} WHERE t.names LIKE $1"), pattern);
    Ok(load(store, query).await?.pop())
}

async fn uses(store: &mut Store, links: &[String], paging: &Paging) -> Result<Page<TermUse>> {
    let after: String = paging.key("0 ".to_owned())?;
    let (place, contract) = after.split_once(' ').unwrap_or_default();
    // As a rule one slug is left, and then the index has the rows in order.
    let links = match links {
        [only] => vec![only.clone()],
        _ => Vec::from_iter(
            names::in_use(store, links)
                .await?
                .into_iter()
                .map(|used| used.0),
        ),
    };
    let found = sql!(
        format!(
            "SELECT l.contract, l.path, l.place, c.title AS contract_title, c.owner, c.health,
                 {OPEN_INCIDENTS} AS open_incidents
             FROM term_links l JOIN contracts c ON c.id = l.contract
             WHERE l.term IN [list] AND (l.contract, l.place) > ($1, $2)
             ORDER BY l.contract, l.place LIMIT $3"
        ),
        contract,
        place.parse::<i64>().unwrap_or_default(),
        paging.rows()
    )
    .list(links)
    .all(store)
    .await?;
    Ok(paging.page(found, |last: &TermUse| {
        format!("{} {}", last.place, last.contract)
    }))
}

/// Terms, and what fields mean.
#[derive(Clone, Copy)]
pub struct GlossaryArea<'a> {
    pub(crate) db: &'a Db,
}

impl GlossaryArea<'_> {
    /// In the order of their slugs.
    pub async fn terms(
        self,
        actor: &Actor,
        filter: &TermFilter,
        paging: &Paging,
    ) -> Result<Page<Term>> {
        let mut store = self.db.browse(actor).await?;
        let texts = |after: String, limit: i64| {
            sql!(
                "SELECT t.slug, t.names || ' ' || t.words || ' ' || o.slug || ' ' || o.name
                 FROM terms t JOIN teams o ON o.slug = t.owner
                 JOIN term_revisions r ON r.slug = t.slug AND r.revision = t.revision
                 WHERE t.slug > $1 [filters] ORDER BY t.slug LIMIT $2",
                after,
                limit
            )
            .filter("r.kind = ?", filter.kind)
            .filter("t.owner = ?", filter.owner.as_ref())
        };
        let matcher = Matcher::new(filter.q.as_deref().unwrap_or_default());
        let slugs = paging
            .select_matching_keys(&mut store, &matcher, texts)
            .await?;
        let query = sql!(format!(
            "{CURRENT_TERMS} WHERE t.slug IN [list] ORDER BY t.slug"
        ));
        let terms = load(&mut store, query.list(slugs)).await?;
        Ok(paging.page(terms, |term: &Term| term.slug.clone()))
    }

    /// By its slug, else by its name or a synonym.
    pub async fn term(self, actor: &Actor, name: &str) -> Result<Term> {
        let mut store = self.db.browse(actor).await?;
        match get(&mut store, name).await {
            Err(missing @ Error::NotFound(_)) => named(&mut store, name).await?.ok_or(missing),
            found => found,
        }
    }

    /// By contract. Fields can link to a term before it is defined, so it need not exist.
    pub async fn term_uses(
        self,
        actor: &Actor,
        name: &str,
        paging: &Paging,
    ) -> Result<Page<TermUse>> {
        let links = match self.term(actor, name).await {
            Err(Error::NotFound(_)) => vec![slug(name)],
            found => found?.links(),
        };
        uses(&mut self.db.browse(actor).await?, &links, paging).await
    }

    /// Newest first.
    pub async fn term_history(
        self,
        actor: &Actor,
        name: &str,
        paging: &Paging,
    ) -> Result<Page<Term>> {
        let mut store = self.db.browse(actor).await?;
        let term = get(&mut store, name).await?;
        let mut revisions: Vec<Term> = sql!(
            "SELECT r.*, CAST($4 AS TEXT) AS names FROM term_revisions r
             WHERE slug = $1 AND revision < $2 ORDER BY revision DESC LIMIT $3",
            term.slug,
            paging.key(i64::MAX)?,
            paging.rows(),
            term.names
        )
        .all(&mut store)
        .await?;
        for revision in &mut revisions {
            revision.uses = term.uses;
        }
        Ok(paging.page(revisions, |term: &Term| term.revision))
    }
}
