//! The whole catalog, as `discover` needs it to match tables.

use api::{Outline, Page};

use super::ReadersArea;
use crate::base::{Actor, Paging, Result, contracts};

/// So that a page never holds all its models at once.
const MODELS_AT_ONCE: usize = 100;

impl ReadersArea<'_> {
    /// By id.
    pub async fn outlines(self, actor: &Actor, paging: &Paging) -> Result<Page<Outline>> {
        let mut store = self.db.browse(actor).await?;
        let rows: Vec<(String, String, String)> = sql!(
            "SELECT c.id, c.owner, v.digest
             FROM contracts c JOIN versions v ON v.contract = c.id AND v.state = 'current'
             WHERE c.id > $1 ORDER BY c.id LIMIT $2",
            paging.key(String::new())?,
            paging.rows()
        )
        .all(&mut store)
        .await?;
        let Page { items: rows, next } = paging.page(rows, |row| row.0.clone());
        let mut items = Vec::new();
        for some in rows.chunks(MODELS_AT_ONCE) {
            let digests = some.iter().map(|row| row.2.clone()).collect();
            let models = contracts::load_many(&mut store, digests).await?;
            let outline = |(_, owner, digest): &(String, String, String)| {
                Some(queries::outline(models.get(digest)?, owner))
            };
            items.extend(some.iter().filter_map(outline));
        }
        Ok(Page { items, next })
    }
}
