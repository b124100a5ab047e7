//! The contracts that a mistyped id may mean.

use api::ContractSummary;
use search::Search;

use super::SearchArea;
use crate::base::{Actor, Paging, Result, contracts};

const MAX_MATCHES: usize = 5;
const MIN_LIKENESS: f64 = 0.6;
const MAX_TYPED_LENGTH: usize = 255;

impl SearchArea<'_> {
    /// Ids that are spelled alike, likest first. Failing that, what a search for its words finds.
    pub async fn suggest_contracts(self, actor: &Actor, id: &str) -> Result<Vec<ContractSummary>> {
        let typed: String = id.to_lowercase().chars().take(MAX_TYPED_LENGTH).collect();
        let mut store = self.db.browse(actor).await?;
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
        ids.retain(|id| likeness(id) >= MIN_LIKENESS);
        ids.sort_by(|a, b| likeness(b).total_cmp(&likeness(a)));
        ids.truncate(MAX_MATCHES);
        let mut found = contracts::summaries(&mut store, &ids).await?;
        drop(store);
        found.sort_by_key(|summary| ids.iter().position(|id| *id == summary.id));

        let words = Search::new(&typed.replace(|c: char| !c.is_alphanumeric(), " "));
        if found.is_empty() && !words.text.trim().is_empty() {
            let hits = self
                .find(actor, &words, &Paging::first(MAX_MATCHES))
                .await?;
            found.extend(hits.items.into_iter().map(|hit| hit.contract));
        }
        Ok(found)
    }
}
