//! Keeps the links to terms and the meanings of fields in step with the current versions.

use std::collections::{BTreeMap, BTreeSet};

use contract::Contract;
use store::{Insert, Parameter};

use super::compared;
use super::linking::{terms_in, terms_of};
use super::meaning::Meaning;
use crate::base::contracts::{Current, Transition};
use crate::base::db::Tx;
use crate::base::{Result, secrets};

const TERM_LINKS: Insert = Insert::into("term_links", "term, contract, place, path");
const FIELD_MEANINGS: Insert = Insert::into(
    "field_meanings",
    "name, meaning, contract, path, term, unit, gist",
);

/// One contract's rows in the two tables.
pub(crate) struct MeaningRows {
    /// Changes when they do. It is stored with the contract.
    pub(crate) hash: String,
    links: Vec<Vec<Parameter>>,
    meanings: Vec<(Place, Vec<Parameter>)>,
}

/// The name, the meaning's key and the path, which tell one row of a contract from any other.
type Place = (String, i64, String);

impl MeaningRows {
    pub(crate) fn of(model: &Contract) -> Self {
        let mut links: Vec<(String, String)> = Vec::new();
        let mut meanings = BTreeMap::new();
        let mut link = |path: &str, terms: Vec<String>| {
            links.extend(terms.into_iter().map(|term| (term, path.to_owned())));
        };
        if model.status != contract::Status::Retired {
            link("", terms_in(&model.links));
            for object in &model.objects {
                link(&object.name, terms_in(&object.links));
                for at in object.all_fields() {
                    link(&at.path, terms_of(at.field));
                    if let Some(meaning) = Meaning::of(at.field) {
                        let key = (meaning.name.clone(), meaning.key());
                        meanings.entry(key).or_insert((at.path, meaning));
                    }
                }
            }
        }
        let keys = meanings.iter().map(|(key, (path, _))| (key, path));
        let summary = serde_json::json!([links, Vec::from_iter(keys)]);
        let id = &model.id;
        Self {
            hash: secrets::hash(summary.to_string())[..16].to_owned(),
            links: (1_i64..)
                .zip(&links)
                .map(|(place, (term, path))| row![term, id, place, path])
                .collect(),
            meanings: meanings
                .iter()
                .map(|((name, key), (path, m))| {
                    let row = row![name, key, id, path, m.term, m.unit, m.gist];
                    ((name.clone(), *key, path.clone()), row)
                })
                .collect(),
        }
    }

    pub(crate) async fn insert(self, tx: &mut Tx) -> Result<()> {
        let names = self.meanings.iter().map(|((name, ..), _)| name.as_str());
        compared::outdate(tx, &Vec::from_iter(names)).await?;
        tx.insert_later(&TERM_LINKS, self.links);
        let rows = self.meanings.into_iter().map(|(_, row)| row);
        tx.insert_later(&FIELD_MEANINGS, rows);
        Ok(())
    }

    /// Deletes the contract's rows that no longer hold, and forgets those that are stored already.
    /// Each meaning lies on a page of its own, so writing them all again is slow.
    async fn make_room(&mut self, tx: &mut Tx, id: &str) -> Result<()> {
        sql!("DELETE FROM term_links WHERE contract = $1", id)
            .run(tx)
            .await?;
        let query = sql!(
            "SELECT name, meaning, path FROM field_meanings WHERE contract = $1",
            id
        );
        let stored = BTreeSet::from_iter(query.all::<Place, _>(tx).await?);
        let wanted = BTreeSet::from_iter(self.meanings.iter().map(|(place, _)| place));
        let outdated = stored.iter().filter(|place| !wanted.contains(place));
        let outdated = BTreeSet::from_iter(outdated.map(|(name, ..)| name));
        let names = Vec::from_iter(outdated.iter().map(|name| name.as_str()));
        compared::outdate(tx, &names).await?;
        for names in names.chunks(5000) {
            for table in ["field_meanings", "namesakes"] {
                let text = format!("DELETE FROM {table} WHERE contract = $1 AND name IN [list]");
                sql!(text, id).list(names).run(tx).await?;
            }
        }
        self.meanings
            .retain(|(place, _)| outdated.contains(&place.0) || !stored.contains(place));
        Ok(())
    }
}

pub(crate) async fn follow_version(tx: &mut Tx, transition: &Transition<'_>) -> Result<()> {
    match transition.old {
        Some(_) => index_meanings(tx, transition.new).await,
        // The contract's row holds their hash, so they were inserted with it.
        None => Ok(()),
    }
}

/// A publish that changes no link and no meaning costs one statement, which writes nothing.
pub(crate) async fn index_meanings(tx: &mut Tx, current: &Current) -> Result<()> {
    let mut rows = MeaningRows::of(&current.model);
    let marking = sql!(
        "UPDATE contracts SET meanings = $2 WHERE id = $1 AND COALESCE(meanings, '') <> $2",
        current.id,
        rows.hash
    );
    if marking.run(tx).await? == 0 {
        return Ok(());
    }
    rows.make_room(tx, &current.id).await?;
    rows.insert(tx).await
}
