//! Lists come a page at a time.

mod filtering;

use api::Page;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::Deserialize;

use crate::base::error::{Error, Result};

const DEFAULT_LIMIT: usize = 50;
const GREATEST_LIMIT: usize = 1000;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(from = "api::PageQuery")]
pub struct Paging {
    /// Items on a page: 50 unless given, 1,000 at most.
    pub limit: Option<usize>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
}

impl From<api::PageQuery> for Paging {
    fn from(api::PageQuery { limit, cursor }: api::PageQuery) -> Self {
        Self { limit, cursor }
    }
}

impl Paging {
    pub fn first(limit: usize) -> Self {
        Self {
            limit: Some(limit),
            cursor: None,
        }
    }

    /// One page of a list that is already in memory.
    pub fn slice<T>(&self, all: Vec<T>) -> Result<Page<T>> {
        let skipped = self.key(0_u32)? as usize;
        let items = all.into_iter().skip(skipped).take(self.size() + 1);
        Ok(self.page(items.collect(), |_| skipped + self.size()))
    }

    /// For the lists that are counted from their start: fields, lineage and search results.
    pub fn skipping(skipped: usize, limit: usize) -> Self {
        Self {
            limit: Some(limit),
            cursor: Some(cursor(skipped)),
        }
    }

    pub(crate) fn size(&self) -> usize {
        self.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, GREATEST_LIMIT)
    }

    /// One row more than fits, which shows whether another page follows.
    pub(crate) fn rows(&self) -> i64 {
        self.size() as i64 + 1
    }

    /// The key of the last item of the page before, or `start` on the first page.
    pub(crate) fn key<K: std::str::FromStr>(&self, start: K) -> Result<K> {
        let Some(cursor) = self.cursor.as_deref().filter(|c| !c.is_empty()) else {
            return Ok(start);
        };
        let key = URL_SAFE_NO_PAD.decode(cursor).ok();
        key.and_then(|key| String::from_utf8(key).ok()?.parse().ok())
            .ok_or_else(|| Error::invalid("cursor", "The cursor is not the `next` of this list."))
    }

    pub(crate) fn page<T, K: ToString>(&self, mut items: Vec<T>, key: impl Fn(&T) -> K) -> Page<T> {
        let has_more = items.len() > self.size();
        items.truncate(self.size());
        let next = items
            .last()
            .filter(|_| has_more)
            .map(|last| cursor(key(last)));
        Page { items, next }
    }
}

pub(crate) fn cursor(key: impl ToString) -> String {
    URL_SAFE_NO_PAD.encode(key.to_string())
}
