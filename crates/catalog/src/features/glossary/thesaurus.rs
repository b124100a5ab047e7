//! Every name of every term, held in memory, since each search and each contract's page asks.

use std::sync::{Arc, Mutex};

use search::{TermNames, Thesaurus};

use super::compared;
use crate::base::Result;
use crate::base::db::{Store, Tx};
use crate::base::locking::lock;

/// With the number of writes to the glossary that it has seen.
#[derive(Default)]
struct ThesaurusCache(Mutex<Option<(i64, Arc<Thesaurus>)>>);

/// The slugs in the column `names`.
pub(super) fn links_in(names: &str) -> Vec<String> {
    let slugs = names.split('|').filter(|slug| !slug.is_empty());
    let mut slugs = Vec::from_iter(slugs.map(str::to_owned));
    slugs.sort_unstable();
    slugs.dedup();
    slugs
}

/// Makes every replica read the names again.
pub(super) async fn outdate(tx: &mut Tx) -> Result<()> {
    compared::outdate_linked(tx).await?;
    tx.next_number("terms").await.map(drop)
}

pub(crate) async fn thesaurus(store: &mut Store) -> Result<Arc<Thesaurus>> {
    let counter = sql!("SELECT value FROM counters WHERE name = 'terms'");
    let writes = counter.optional(store).await?.unwrap_or(0_i64);
    let cache = store.db.cache::<ThesaurusCache>();
    let cached = lock(&cache.0).clone();
    if let Some((_, thesaurus)) = cached.filter(|(seen, _)| *seen == writes) {
        return Ok(thesaurus);
    }
    let rows: Vec<(String, String, String, Vec<String>)> = sql!(
        "SELECT t.slug, t.names, r.name, r.synonyms FROM terms t
         JOIN term_revisions r ON r.slug = t.slug AND r.revision = t.revision ORDER BY t.slug"
    )
    .all(store)
    .await?;
    let terms = rows
        .into_iter()
        .map(|(slug, links, name, synonyms)| TermNames {
            slug,
            names: [vec![name], synonyms].concat(),
            links: links_in(&links),
        });
    let thesaurus = Arc::new(tokio::task::spawn_blocking(|| Thesaurus::new(terms)).await?);
    *lock(&cache.0) = Some((writes, thesaurus.clone()));
    Ok(thesaurus)
}
