//! The contracts that a mistyped id may mean.

use super::ContractSummary;
use crate::search::Search;
use crate::{Actor, Catalog, Paging, Result};

const MOST_MATCHES: usize = 5;
const LEAST_LIKENESS: f64 = 0.6;
const LONGEST_TYPED: usize = 255;

impl Catalog {
    /// Ids that are spelled alike, likest first. Failing that, what a search for its words finds.
    pub async fn contracts_like(&self, actor: &Actor, id: &str) -> Result<Vec<ContractSummary>> {
        let typed: String = id.to_lowercase().chars().take(LONGEST_TYPED).collect();
        let mut store = self.browse(actor).await?;
        // Its neighbours in the index, since comparing every id would grow with the catalog.
        let mut ids: Vec<String> = sql!(
            "SELECT id FROM (SELECT id FROM contracts WHERE folded_id >= $1 ORDER BY folded_id LIMIT 100) AS later
             UNION ALL
             SELECT id FROM (SELECT id FROM contracts WHERE folded_id < $1 ORDER BY folded_id DESC LIMIT 100) AS earlier",
            typed
        )
        .all(&mut store)
        .await?;
        let likeness =
            |id: &str| strsim::normalized_damerau_levenshtein(&typed, &id.to_lowercase());
        ids.retain(|id| likeness(id) >= LEAST_LIKENESS);
        ids.sort_by(|a, b| likeness(b).total_cmp(&likeness(a)));
        ids.truncate(MOST_MATCHES);
        let mut found = super::summaries(&mut store, &ids).await?;
        drop(store);
        found.sort_by_key(|summary| ids.iter().position(|id| *id == summary.id));

        let words = Search::new(&typed.replace(|c: char| !c.is_alphanumeric(), " "));
        if found.is_empty() && !words.text.trim().is_empty() {
            let hits = self
                .search(actor, &words, &Paging::first(MOST_MATCHES))
                .await?;
            found.extend(hits.items.into_iter().map(|hit| hit.contract));
        }
        Ok(found)
    }
}
