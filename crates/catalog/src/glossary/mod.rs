//! Terms and metrics that fields link to, and the fields that share a name but not a meaning.

mod editing;
mod index;
mod linking;
mod meaning;
mod namesakes;
mod samples;
mod warning;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use editing::{SavedTerm, TermDraft};
pub(crate) use index::{MeaningRows, index_meanings};
pub use linking::{linked_term, slug};
pub use meaning::Difference;
pub use namesakes::{FieldMeaning, LinkedTerm, Namesake};

use crate::contracts::OPEN_INCIDENTS;
use crate::health::HealthState;
use crate::store::Store;
use crate::{Actor, Catalog, Error, Page, Paging, Result, input};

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
        pub uses: usize,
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
    /// A part of the name, of a synonym or of the definition.
    pub q: Option<String>,
    /// Only terms, or only metrics.
    #[param(inline)]
    pub kind: Option<TermKind>,
    /// Only those of the team with this slug.
    pub owner: Option<String>,
}

const USES: &str = "(SELECT COUNT(*) FROM term_links l WHERE l.term = r.slug) AS uses";

fn current_terms() -> String {
    format!(
        "SELECT r.*, {USES} FROM terms t
         JOIN term_revisions r ON r.slug = t.slug AND r.revision = t.revision"
    )
}

async fn find(store: &mut Store, slug: &str) -> Result<Option<Term>> {
    sql!(format!("{} WHERE t.slug = $1", current_terms()), slug)
        .optional(store)
        .await
}

async fn get(store: &mut Store, name: &str) -> Result<Term> {
    let slug = slug(name);
    let missing = || Error::NotFound(format!("The glossary has no term `{slug}`."));
    find(store, &slug).await?.ok_or_else(missing)
}

/// The term that has this name or synonym, however it is spelled.
async fn named(store: &mut Store, name: &str) -> Result<Option<Term>> {
    let pattern = format!("%|{}|%", slug(name));
    sql!(
        format!("{} WHERE t.names LIKE $1", current_terms()),
        pattern
    )
    .optional(store)
    .await
}

async fn uses(store: &mut Store, slug: &str, paging: &Paging) -> Result<Page<TermUse>> {
    let after: String = paging.key("0 ".to_owned())?;
    let (place, contract) = after.split_once(' ').unwrap_or_default();
    let found = sql!(
        format!(
            "SELECT l.contract, l.path, l.place, c.title AS contract_title, c.owner, c.health,
                 {OPEN_INCIDENTS} AS open_incidents
             FROM term_links l JOIN contracts c ON c.id = l.contract
             WHERE l.term = $1 AND (l.contract, l.place) > ($2, $3)
             ORDER BY l.contract, l.place LIMIT $4"
        ),
        slug,
        contract,
        place.parse::<i64>().unwrap_or_default(),
        paging.rows()
    )
    .all(store)
    .await?;
    Ok(paging.page(found, |last: &TermUse| {
        format!("{} {}", last.place, last.contract)
    }))
}

impl Catalog {
    /// In the order of their slugs.
    pub async fn terms(
        &self,
        actor: &Actor,
        filter: &TermFilter,
        paging: &Paging,
    ) -> Result<Page<Term>> {
        let mut store = self.browse(actor).await?;
        let text: String = filter.q.iter().flat_map(|q| q.chars()).take(200).collect();
        let in_names = Some(slug(&text)).filter(|slug| !slug.is_empty());
        let terms = sql!(
            format!(
                "{} WHERE t.slug > $1 AND (t.names LIKE $3 OR t.words LIKE $4 ESCAPE '!') [filters]
                 ORDER BY t.slug LIMIT $2",
                current_terms()
            ),
            paging.key(String::new())?,
            paging.rows(),
            in_names.map(|slug| format!("%{slug}%")),
            input::containing(Some(&text.to_lowercase()))?.unwrap_or("%".to_owned())
        )
        .filter("r.kind = ?", filter.kind)
        .filter("t.owner = ?", filter.owner.as_ref())
        .all(&mut store)
        .await?;
        Ok(paging.page(terms, |term: &Term| term.slug.clone()))
    }

    /// By its slug, else by its name or a synonym.
    pub async fn term(&self, actor: &Actor, name: &str) -> Result<Term> {
        let mut store = self.browse(actor).await?;
        match get(&mut store, name).await {
            Err(missing @ Error::NotFound(_)) => named(&mut store, name).await?.ok_or(missing),
            found => found,
        }
    }

    /// By contract. Fields can link to a term before it is defined, so it need not exist.
    pub async fn term_uses(
        &self,
        actor: &Actor,
        name: &str,
        paging: &Paging,
    ) -> Result<Page<TermUse>> {
        let slug = match self.term(actor, name).await {
            Err(Error::NotFound(_)) => slug(name),
            found => found?.slug,
        };
        uses(&mut self.browse(actor).await?, &slug, paging).await
    }

    /// Newest first.
    pub async fn term_history(
        &self,
        actor: &Actor,
        name: &str,
        paging: &Paging,
    ) -> Result<Page<Term>> {
        let mut store = self.browse(actor).await?;
        let term = get(&mut store, name).await?;
        let revisions = sql!(
            "SELECT r.*, CAST($4 AS BIGINT) AS uses FROM term_revisions r
             WHERE slug = $1 AND revision < $2 ORDER BY revision DESC LIMIT $3",
            term.slug,
            paging.key(i64::MAX)?,
            paging.rows(),
            term.uses as i64
        )
        .all(&mut store)
        .await?;
        Ok(paging.page(revisions, |term: &Term| term.revision))
    }
}
