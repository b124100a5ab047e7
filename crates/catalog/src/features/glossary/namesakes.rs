//! What a contract's fields mean: their terms, and their namesakes that mean something else.

use std::collections::{BTreeSet, HashMap};

use api::Page;
use contract::{Field, FieldAt};
use search::Thesaurus;
use serde::Serialize;

use super::linking::terms_of;
use super::meaning::Meaning;
use super::samples::{self, MAX_MEANINGS, Sample};
use super::{Compared, Difference, GlossaryArea};
use crate::base::access::Action;
use crate::base::contracts::Current;
use crate::base::db::Store;
use crate::base::{Actor, Paging, Result};

const MAX_NAMESAKES: usize = 3;

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct FieldMeaning {
    pub path: String,
    pub terms: Vec<LinkedTerm>,
    /// Fields of this name in other contracts that mean something else. Three at most.
    pub namesakes: Vec<Namesake>,
    /// The surest sign that it has such a namesake.
    #[serde(skip)]
    pub differs_by: Option<Difference>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct LinkedTerm {
    pub slug: String,
    /// Null until somebody defines the term.
    pub name: Option<String>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct Namesake {
    pub contract: String,
    pub contract_title: String,
    pub path: String,
    pub differs_by: Difference,
    pub term: Option<String>,
    pub unit: Option<String>,
    /// The start of it.
    pub description: Option<String>,
}

fn namesakes(own: &Meaning, samples: &[Sample]) -> Vec<Namesake> {
    let is_rare = samples.len() < MAX_MEANINGS;
    let differing = samples
        .iter()
        .filter_map(|other| Some((own.difference(&other.meaning, is_rare)?, other)));
    let mut found = Vec::from_iter(differing);
    found.sort_by_key(|(differs_by, other)| (*differs_by, &other.contract));
    let surest = found.into_iter().take(MAX_NAMESAKES);
    let named = surest.map(|(differs_by, other)| Namesake {
        contract: other.contract.clone(),
        contract_title: String::new(),
        path: other.path.clone(),
        differs_by,
        term: other.meaning.term.clone(),
        unit: other.meaning.unit.clone(),
        description: other.meaning.gist.clone(),
    });
    named.collect()
}

async fn add_titles(store: &mut Store, fields: &mut [FieldMeaning]) -> Result<()> {
    let all = fields.iter().flat_map(|field| &field.namesakes);
    let ids = Vec::from_iter(BTreeSet::from_iter(all.map(|other| &other.contract)));
    let mut titles: HashMap<String, String> = HashMap::new();
    for ids in ids.chunks(5000) {
        let query = sql!("SELECT id, title FROM contracts WHERE id IN [list]").list(ids);
        titles.extend(query.all::<(String, String), _>(store).await?);
    }
    for other in fields.iter_mut().flat_map(|field| &mut field.namesakes) {
        other.contract_title = titles.get(&other.contract).cloned().unwrap_or_default();
    }
    Ok(())
}

/// Each once. A link by a synonym is one to the term.
fn linked_terms(thesaurus: &Thesaurus, field: &Field) -> Vec<LinkedTerm> {
    let linked = |link: String| match thesaurus.linked(&link) {
        Some(term) => LinkedTerm {
            slug: term.slug.clone(),
            name: Some(term.names[0].clone()),
        },
        None => LinkedTerm {
            slug: link,
            name: None,
        },
    };
    let (mut terms, mut seen) = (
        Vec::from_iter(terms_of(field).into_iter().map(linked)),
        BTreeSet::new(),
    );
    terms.retain(|term| seen.insert(term.slug.clone()));
    terms
}

/// For those of the fields that have a term or a namesake.
async fn of_fields(
    store: &mut Store,
    thesaurus: &Thesaurus,
    id: &str,
    fields: &[FieldAt<'_>],
) -> Result<Vec<FieldMeaning>> {
    let mut own = Vec::from_iter(fields.iter().map(|at| Meaning::of(at.field)));
    let names = own.iter().flatten().map(|own| &own.name).collect();
    let mut samples = samples::of_names(store, id, names).await?;
    let others = samples.values_mut().flatten();
    for meaning in (others.map(|other| &mut other.meaning)).chain(own.iter_mut().flatten()) {
        meaning.follow_synonym(thesaurus);
    }
    let all = fields.iter().zip(&own).map(|(at, meaning)| {
        let compare = |own: &Meaning| Some(namesakes(own, samples.get(&own.name)?));
        let namesakes = meaning.as_ref().and_then(compare).unwrap_or_default();
        FieldMeaning {
            path: at.path.clone(),
            terms: linked_terms(thesaurus, at.field),
            differs_by: namesakes.first().map(|surest| surest.differs_by),
            namesakes,
        }
    });
    let mut told =
        Vec::from_iter(all.filter(|field| !field.terms.is_empty() || !field.namesakes.is_empty()));
    add_titles(store, &mut told).await?;
    Ok(told)
}

impl GlossaryArea<'_> {
    /// Of these fields of the contract, those that have a term or a namesake.
    pub async fn meanings_of(
        self,
        actor: &Actor,
        id: &str,
        fields: &[FieldAt<'_>],
    ) -> Result<Vec<FieldMeaning>> {
        actor.require(Action::Browse)?;
        if fields.is_empty() {
            return Ok(Vec::new());
        }
        let mut store = self.db.read().await?;
        let thesaurus = super::thesaurus(&mut store).await?;
        of_fields(&mut store, &thesaurus, id, fields).await
    }

    /// The same from a stored comparison, which says that a field has namesakes and names none.
    pub async fn meanings_as_compared(
        self,
        actor: &Actor,
        compared: &Compared,
        fields: &[FieldAt<'_>],
    ) -> Result<Vec<FieldMeaning>> {
        actor.require(Action::Browse)?;
        let mut thesaurus = None;
        if fields.iter().any(|at| !terms_of(at.field).is_empty()) {
            thesaurus = Some(super::thesaurus(&mut self.db.read().await?).await?);
        }
        let told = fields.iter().filter_map(|at| {
            let terms = thesaurus.as_ref().map(|all| linked_terms(all, at.field));
            let (terms, differs_by) = (terms.unwrap_or_default(), compared.of(at.field));
            (!terms.is_empty() || differs_by.is_some()).then(|| FieldMeaning {
                path: at.path.clone(),
                terms,
                namesakes: Vec::new(),
                differs_by,
            })
        });
        Ok(told.collect())
    }

    /// The same for the whole current version, in its order.
    pub async fn meanings(
        self,
        actor: &Actor,
        id: &str,
        paging: &Paging,
    ) -> Result<Page<FieldMeaning>> {
        let mut store = self.db.browse(actor).await?;
        let current = Current::get(&mut store, id).await?;
        let thesaurus = super::thesaurus(&mut store).await?;
        paging.slice(of_fields(&mut store, &thesaurus, id, &current.model.fields()).await?)
    }
}
