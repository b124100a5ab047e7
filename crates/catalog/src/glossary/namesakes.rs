//! What a contract's fields mean: their terms, and their namesakes that mean something else.

use std::collections::{BTreeSet, HashMap};

use contract::FieldAt;
use serde::Serialize;

use super::Difference;
use super::linking::terms_of;
use super::meaning::Meaning;
use crate::contracts::Current;
use crate::store::{FromRow, Row, Store};
use crate::{Actor, Catalog, Page, Paging, Result};

/// So many meanings of a name are compared. A name with more is common, and then only terms and
/// units count.
const MOST_MEANINGS: usize = 16;
const MOST_NAMESAKES: usize = 3;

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

/// A meaning, with the id, the title and the path of one place that has it.
struct Sample(Meaning, (String, String, String));

impl FromRow for Sample {
    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self(Meaning::from_row(row)?, FromRow::from_row(row)?))
    }
}

/// It steps through the index from one meaning to the next, so a name that 100,000 contracts
/// share costs no more than a rare one.
const SAMPLES: &str = "
    WITH RECURSIVE steps (name, meaning, taken) AS (
        SELECT DISTINCT name, CAST(-1 AS BIGINT), 0 FROM field_meanings
        WHERE contract = $1 AND name IN [list]
        UNION ALL
        SELECT name, (SELECT MIN(f.meaning) FROM field_meanings f
                      WHERE f.name = steps.name AND f.meaning > steps.meaning), taken + 1
        FROM steps WHERE meaning IS NOT NULL AND taken <= $2)
    SELECT f.contract, c.title, f.path, f.name, f.term, f.unit, f.gist
    FROM steps s CROSS JOIN field_meanings f JOIN contracts c ON c.id = f.contract
    WHERE f.name = s.name AND f.meaning = s.meaning
        AND f.contract = (SELECT o.contract FROM field_meanings o
            WHERE o.name = s.name AND o.meaning = s.meaning AND o.contract <> $1
            ORDER BY o.contract LIMIT 1)";

fn namesakes(own: &Meaning, samples: &[Sample]) -> Vec<Namesake> {
    let is_common = samples.len() >= MOST_MEANINGS;
    let differing = samples.iter().filter_map(|Sample(other, place)| {
        let differs_by = own.difference(other)?;
        (!is_common || differs_by != Difference::Description).then(|| Namesake {
            contract: place.0.clone(),
            contract_title: place.1.clone(),
            path: place.2.clone(),
            differs_by,
            term: other.term.clone(),
            unit: other.unit.clone(),
            description: other.gist.clone(),
        })
    });
    let mut found: Vec<Namesake> = differing.collect();
    found.sort_by(|a, b| (a.differs_by, &a.contract).cmp(&(b.differs_by, &b.contract)));
    found.truncate(MOST_NAMESAKES);
    found
}

/// For those of the fields that have a term or a namesake.
async fn of_fields(
    store: &mut Store,
    id: &str,
    fields: &[FieldAt<'_>],
) -> Result<Vec<FieldMeaning>> {
    let own: Vec<(Option<Meaning>, Vec<String>)> = fields
        .iter()
        .map(|at| (Meaning::of(at.field), terms_of(at.field)))
        .collect();
    let names: BTreeSet<&String> = own
        .iter()
        .filter_map(|own| Some(&own.0.as_ref()?.name))
        .collect();
    let names: Vec<&String> = names.into_iter().collect();
    let mut samples: HashMap<String, Vec<Sample>> = HashMap::new();
    for names in names.chunks(5000) {
        let query = sql!(SAMPLES, id, MOST_MEANINGS as i64).list(names);
        for sample in query.all::<Sample>(store).await? {
            samples
                .entry(sample.0.name.clone())
                .or_default()
                .push(sample);
        }
    }
    let slugs: BTreeSet<&String> = own.iter().flat_map(|own| &own.1).collect();
    let slugs: Vec<&String> = slugs.into_iter().collect();
    let mut defined: HashMap<String, String> = HashMap::new();
    for slugs in slugs.chunks(5000) {
        let query = sql!(
            "SELECT t.slug, r.name FROM terms t
             JOIN term_revisions r ON r.slug = t.slug AND r.revision = t.revision
             WHERE t.slug IN [list]"
        );
        defined.extend(query.list(slugs).all::<(String, String)>(store).await?);
    }
    let all = fields.iter().zip(&own).map(|(at, (meaning, terms))| {
        let linked = |slug: &String| LinkedTerm {
            slug: slug.clone(),
            name: defined.get(slug).cloned(),
        };
        let compare = |own: &Meaning| Some(namesakes(own, samples.get(&own.name)?));
        FieldMeaning {
            path: at.path.clone(),
            terms: terms.iter().map(linked).collect(),
            namesakes: meaning.as_ref().and_then(compare).unwrap_or_default(),
        }
    });
    Ok(all
        .filter(|field| !field.terms.is_empty() || !field.namesakes.is_empty())
        .collect())
}

impl Catalog {
    /// Of these fields of the contract, those that have a term or a namesake.
    pub async fn meanings_of(
        &self,
        actor: &Actor,
        id: &str,
        fields: &[FieldAt<'_>],
    ) -> Result<Vec<FieldMeaning>> {
        actor.require(crate::access::Action::Browse)?;
        if fields.is_empty() {
            return Ok(Vec::new());
        }
        of_fields(&mut self.read().await?, id, fields).await
    }

    /// The same for the whole current version, in its order.
    pub async fn meanings(
        &self,
        actor: &Actor,
        id: &str,
        paging: &Paging,
    ) -> Result<Page<FieldMeaning>> {
        let mut store = self.browse(actor).await?;
        let current = Current::get(&mut store, id).await?;
        paging.slice(of_fields(&mut store, id, &current.model.fields()).await?)
    }
}
