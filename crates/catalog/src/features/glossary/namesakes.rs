//! What a contract's fields mean: their terms, and their namesakes that mean something else.

use std::collections::{BTreeSet, HashMap};

use api::Page;
use contract::FieldAt;
use search::Thesaurus;
use serde::Serialize;

use super::linking::terms_of;
use super::meaning::Meaning;
use super::samples::{self, MAX_MEANINGS, Sample};
use super::{Difference, GlossaryArea};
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
    let wording = own.wording().filter(|_| samples.len() < MAX_MEANINGS);
    let differing = samples
        .iter()
        .filter_map(|other| Some((own.difference(&other.meaning, wording.as_ref())?, other)));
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

/// For those of the fields that have a term or a namesake.
async fn of_fields(
    store: &mut Store,
    thesaurus: &Thesaurus,
    id: &str,
    fields: &[FieldAt<'_>],
) -> Result<Vec<FieldMeaning>> {
    // A link by a synonym is one to the term.
    let resolve = |link: &mut String| {
        if let Some(term) = thesaurus.linked(link) {
            link.clone_from(&term.slug);
        }
    };
    let mut own: Vec<(Option<Meaning>, Vec<String>)> = fields
        .iter()
        .map(|at| (Meaning::of(at.field), terms_of(at.field)))
        .collect();
    for (meaning, terms) in &mut own {
        let first = meaning.iter_mut().flat_map(|meaning| &mut meaning.term);
        first.chain(terms.iter_mut()).for_each(resolve);
        let mut seen = BTreeSet::new();
        terms.retain(|term| seen.insert(term.clone()));
    }
    let names: BTreeSet<&String> = own
        .iter()
        .filter_map(|own| Some(&own.0.as_ref()?.name))
        .collect();
    let mut samples = samples::of_names(store, id, names).await?;
    let others = samples.values_mut().flatten();
    others
        .flat_map(|other| &mut other.meaning.term)
        .for_each(resolve);
    let all = fields.iter().zip(&own).map(|(at, (meaning, terms))| {
        let linked = |slug: &String| LinkedTerm {
            slug: slug.clone(),
            name: thesaurus.linked(slug).map(|term| term.names[0].clone()),
        };
        let compare = |own: &Meaning| Some(namesakes(own, samples.get(&own.name)?));
        FieldMeaning {
            path: at.path.clone(),
            terms: terms.iter().map(linked).collect(),
            namesakes: meaning.as_ref().and_then(compare).unwrap_or_default(),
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
