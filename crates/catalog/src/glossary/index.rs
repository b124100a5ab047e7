//! Keeps the links to terms and the meanings of fields in step with the current versions.

use std::collections::{BTreeMap, BTreeSet};

use contract::Contract;

use super::linking::{terms_in, terms_of};
use super::meaning::Meaning;
use crate::contracts::{self, Current};
use crate::store::{Parameter, Tx, insert_rows};
use crate::{Actor, Catalog, Result, secrets};

/// So many contracts from before the index are taken in by one write.
const BATCH: i64 = 100;

#[derive(Default)]
struct Rows {
    links: Vec<Vec<Parameter>>,
    meanings: Vec<(Place, Vec<Parameter>)>,
}

/// The name, the meaning's key and the path, which tell one row of a contract from any other.
type Place = (String, i64, String);

impl Rows {
    /// With a hash that changes when they do.
    fn of(model: &Contract) -> (Self, String) {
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
        let rows = Self {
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
        };
        (rows, secrets::hash(summary.to_string())[..16].to_owned())
    }

    async fn insert(self, tx: &mut Tx) -> Result<()> {
        let links = "INSERT INTO term_links (term, contract, place, path) VALUES [rows]";
        insert_rows(tx, links, self.links).await?;
        let meanings = "INSERT INTO field_meanings (name, meaning, contract, path, term, unit, gist) VALUES [rows]";
        let rows = self.meanings.into_iter().map(|(_, row)| row);
        insert_rows(tx, meanings, rows.collect()).await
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
        let stored = BTreeSet::from_iter(query.all::<Place>(tx).await?);
        let wanted = BTreeSet::from_iter(self.meanings.iter().map(|(place, _)| place));
        let outdated = stored.iter().filter(|place| !wanted.contains(place));
        let outdated = BTreeSet::from_iter(outdated.map(|(name, ..)| name));
        for names in Vec::from_iter(&outdated).chunks(5000) {
            let text = "DELETE FROM field_meanings WHERE contract = $1 AND name IN [list]";
            sql!(text, id).list(names).run(tx).await?;
        }
        self.meanings
            .retain(|(place, _)| outdated.contains(&place.0) || !stored.contains(place));
        Ok(())
    }
}

/// A publish that changes no link and no meaning costs one statement, which writes nothing.
pub(crate) async fn index_meanings(tx: &mut Tx, current: &Current) -> Result<()> {
    let (mut rows, hash) = Rows::of(&current.model);
    let marking = sql!(
        "UPDATE contracts SET meanings = $2 WHERE id = $1 AND COALESCE(meanings, '') <> $2",
        current.id,
        hash
    );
    if marking.run(tx).await? == 0 {
        return Ok(());
    }
    if !current.is_new {
        rows.make_room(tx, &current.id).await?;
    }
    rows.insert(tx).await
}

impl Catalog {
    /// Takes in the contracts that an earlier release published. The server calls this in the
    /// background, and so does whatever must know every use of a term.
    pub async fn index_old_meanings(&self) -> Result<()> {
        loop {
            let mut store = self.read().await?;
            let digests: Vec<String> = sql!(
                "SELECT v.digest FROM (SELECT id FROM contracts WHERE meanings IS NULL LIMIT $1) c
                 JOIN versions v ON v.contract = c.id AND v.state = 'current'",
                BATCH
            )
            .all(&mut store)
            .await?;
            if digests.is_empty() {
                return Ok(());
            }
            let models = contracts::load_many(&mut store, digests).await?;
            drop(store);
            let prepare = move || {
                let all = models
                    .values()
                    .map(|model| (model.id.clone(), Rows::of(model)));
                all.collect::<Vec<_>>()
            };
            let prepared = tokio::task::spawn_blocking(prepare).await?;
            let mut tx = self.write(&Actor::system()).await?;
            let mut batch = Rows::default();
            for (id, (rows, hash)) in prepared {
                // A publish or another replica may have been first.
                let text = "UPDATE contracts SET meanings = $2 WHERE id = $1 AND meanings IS NULL";
                if sql!(text, id, hash).run(&mut tx).await? > 0 {
                    batch.links.extend(rows.links);
                    batch.meanings.extend(rows.meanings);
                }
            }
            batch.insert(&mut tx).await?;
            tx.commit().await?;
        }
    }
}
