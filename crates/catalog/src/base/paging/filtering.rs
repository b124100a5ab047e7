//! One page of the rows that have the words which somebody typed.

use contract::matching::Matcher;
use store::{FromRow, Query};

use super::Paging;
use crate::base::db::Store;
use crate::base::error::Result;

const SCAN_BATCH: i64 = 1000;

impl Paging {
    /// The rows for [`Paging::page`]: those after its cursor, or after `start`, whose `texts` match.
    /// `query` gets a key and a limit, and selects so many rows after that key, in the key's order.
    pub(crate) async fn select_matching<T: FromRow, K: std::str::FromStr>(
        &self,
        store: &mut Store,
        matcher: &Matcher,
        start: K,
        query: impl Fn(K, i64) -> Query,
        key: impl Fn(&T) -> K,
        texts: impl Fn(&T) -> Vec<String>,
    ) -> Result<Vec<T>> {
        let (mut after, wanted) = (self.key(start)?, self.rows());
        if matcher.is_blank() {
            return query(after, wanted).all(store).await;
        }
        let mut found = Vec::new();
        loop {
            let batch: Vec<T> = query(after, SCAN_BATCH).all(store).await?;
            let last = batch.get(SCAN_BATCH as usize - 1).map(&key);
            let missing = wanted as usize - found.len();
            let matching = batch.into_iter().filter(|row| matcher.matches(texts(row)));
            found.extend(matching.take(missing));
            match last {
                Some(last) if found.len() < wanted as usize => after = last,
                _ => return Ok(found),
            }
            tokio::task::yield_now().await;
        }
    }

    /// The same for a `query` that selects a key and a text. Returns the keys.
    pub(crate) async fn select_matching_keys(
        &self,
        store: &mut Store,
        matcher: &Matcher,
        query: impl Fn(String, i64) -> Query,
    ) -> Result<Vec<String>> {
        let key = |(key, _): &(String, String)| key.clone();
        let texts = |(key, text): &(String, String)| vec![key.clone(), text.clone()];
        let found = self.select_matching(store, matcher, String::new(), query, key, texts);
        Ok(found.await?.into_iter().map(|(key, _)| key).collect())
    }
}
