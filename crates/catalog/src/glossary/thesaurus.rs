//! Every name of every term, held in memory, since each search and each contract's page asks.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use contract::matching::{Haystack, name_keys};

use crate::locking::lock;
use crate::store::{Store, Tx};
use crate::{Catalog, Result};

pub(crate) struct TermNames {
    pub(crate) slug: String,
    /// Its name, and then its synonyms.
    pub(crate) names: Vec<String>,
    /// The slugs by which a contract can link to it.
    pub(crate) links: Vec<String>,
    pub(crate) haystack: Haystack,
}

#[derive(Default)]
pub(crate) struct Thesaurus {
    /// In the order of their slugs.
    pub(crate) terms: Vec<TermNames>,
    by_link: HashMap<String, usize>,
    by_key: HashMap<String, Vec<usize>>,
}

/// With the number of writes to the glossary that it has seen.
#[derive(Default)]
pub(crate) struct ThesaurusCache(Mutex<Option<(i64, Arc<Thesaurus>)>>);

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
    tx.next_number("terms").await.map(drop)
}

impl Thesaurus {
    fn of(rows: Vec<(String, String, String, Vec<String>)>) -> Self {
        let mut thesaurus = Self::default();
        for (place, (slug, links, name, synonyms)) in rows.into_iter().enumerate() {
            let (links, names) = (links_in(&links), [vec![name], synonyms].concat());
            let places = links.iter().map(|link| (link.clone(), place));
            thesaurus.by_link.extend(places);
            // A former name finds it for as long as a link by that name leads to it.
            let all = || names.iter().chain(&links);
            for key in BTreeSet::from_iter(all().flat_map(|name| name_keys(name))) {
                thesaurus.by_key.entry(key).or_default().push(place);
            }
            thesaurus.terms.push(TermNames {
                haystack: Haystack::of(all()),
                slug,
                names,
                links,
            });
        }
        thesaurus
    }

    /// The term that a contract's link leads to.
    pub(super) fn linked(&self, link: &str) -> Option<&TermNames> {
        self.by_link.get(link).map(|place| &self.terms[*place])
    }

    /// The terms with a name that has this among its [`name_keys`].
    pub(crate) fn with_key(&self, key: &str) -> impl Iterator<Item = &TermNames> + use<'_> {
        let places = self.by_key.get(key).into_iter().flatten();
        places.map(|place| &self.terms[*place])
    }
}

impl Catalog {
    pub(crate) async fn thesaurus(&self, store: &mut Store) -> Result<Arc<Thesaurus>> {
        let counter = sql!("SELECT value FROM counters WHERE name = 'terms'");
        let writes = counter.optional(store).await?.unwrap_or(0_i64);
        let cached = lock(&self.shared.thesaurus.0).clone();
        if let Some((_, thesaurus)) = cached.filter(|(seen, _)| *seen == writes) {
            return Ok(thesaurus);
        }
        let rows = sql!(
            "SELECT t.slug, t.names, r.name, r.synonyms FROM terms t
             JOIN term_revisions r ON r.slug = t.slug AND r.revision = t.revision ORDER BY t.slug"
        )
        .all(store)
        .await?;
        let thesaurus = Arc::new(tokio::task::spawn_blocking(|| Thesaurus::of(rows)).await?);
        *lock(&self.shared.thesaurus.0) = Some((writes, thesaurus.clone()));
        Ok(thesaurus)
    }
}
