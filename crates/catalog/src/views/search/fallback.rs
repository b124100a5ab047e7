//! What the database alone can find while the index is being built.

use std::ops::Range;

use search::{ContractHit, FacetKind, Found, Search};

use crate::base::db::Store;
use crate::base::{Result, input};

const MAX_WORDS: usize = 5;

/// The contracts whose id or title has the words, in the order of their ids.
pub(super) async fn find(store: &mut Store, search: &Search, range: Range<usize>) -> Result<Found> {
    let (mut conditions, mut values) = (vec!["1 = 1".to_owned()], Vec::new());
    let words = search.text.split(|c: char| !c.is_alphanumeric());
    for word in words.filter(|word| !word.is_empty()).take(MAX_WORDS) {
        let word = word[..word.floor_char_boundary(100)].to_lowercase();
        values.extend(input::containing(Some(&word))?);
        conditions.push(format!(
            "folded_id || ' ' || LOWER(title) LIKE ${} ESCAPE '!'",
            values.len()
        ));
    }
    for kind in FacetKind::ALL {
        let mut marks = Vec::new();
        for (_, value) in search.filters.iter().filter(|(own, _)| *own == kind) {
            values.push(value.clone());
            marks.push(format!("${}", values.len()));
        }
        let column = match (kind, marks.is_empty()) {
            (FacetKind::Status, true) => {
                conditions.push("status <> 'retired'".to_owned());
                continue;
            }
            (_, true) => continue,
            (FacetKind::Health, _) => "health",
            (FacetKind::Owner, _) => "owner",
            (FacetKind::Status, _) => "status",
            // Only the index knows these. Nothing is better than what was not asked for.
            _ => return Ok(Found::default()),
        };
        conditions.push(format!("{column} IN ({})", marks.join(", ")));
    }
    let fitting = format!("FROM contracts WHERE {}", conditions.join(" AND "));
    let total = sql!(format!("SELECT COUNT(*) {fitting}"))
        .list(&values)
        .one(store)
        .await?;
    let page = format!("ORDER BY id LIMIT {} OFFSET {}", range.len(), range.start);
    let rows: Vec<(String, String)> = sql!(format!("SELECT id, title {fitting} {page}"))
        .list(&values)
        .all(store)
        .await?;
    let shown = |(id, title)| ContractHit {
        id,
        title: vec![(title, false)],
        ..ContractHit::default()
    };
    Ok(Found {
        total,
        contracts: rows.into_iter().map(shown).collect(),
        ..Found::default()
    })
}
