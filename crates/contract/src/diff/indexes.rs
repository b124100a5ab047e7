//! Unique indexes that are partial or on an expression, between two contracts.

use std::collections::{HashMap, HashSet};

use super::Differ;
use crate::sql::conditions::{Kept, implied_keys, indexed_column};
use crate::sql::rules::enforcement_of;
use crate::{Object, QualityRule};

/// A constraint's condition comes last, and is most often what changed.
pub(super) const MAX_SHOWN_SQL: usize = 240;

/// What has become of an index of the old side.
pub(super) struct Index {
    /// Its field, if it is on only one.
    pub field: Option<String>,
    /// Whether the new side has a key or an index that forbids all that it did.
    pub is_kept: bool,
}

/// The SQL of a rule that only words state, as a message may show it.
pub(super) fn constraint(rule: &QualityRule) -> String {
    crate::redact::comparing::rule_blanked(enforcement_of(rule).unwrap_or_default()).to_string()
}

/// As with `unique`, an index on one field concerns only that field's readers.
pub(super) fn indexed_field(rule: &QualityRule, object: &Object) -> Option<String> {
    let column = indexed_column(rule, object)?;
    if object.fields.iter().any(|field| field.name == column) {
        return Some(column);
    }
    let field = object.fields.iter().find(|field| {
        let mut names = field.physical_name.iter().chain([&field.name]);
        names.any(|name| name.to_lowercase() == column)
    });
    Some(field.map_or(column, |field| field.name.clone()))
}

/// The fields that an index keeps unique by themselves.
pub(super) fn unique_paths(object: &Object) -> HashSet<String> {
    let keys = implied_keys(object)
        .into_iter()
        .filter(|key| key.len() == 1);
    keys.map(|key| format!("{}.{}", object.name, key[0]))
        .collect()
}

impl Differ {
    /// By their SQL.
    pub(super) fn indexes<'a>(&self, old: &'a Object, new: &Object) -> HashMap<&'a str, Index> {
        let mut rules = old.quality.iter();
        if old.quality == new.quality || rules.all(|rule| enforcement_of(rule).is_none()) {
            return HashMap::new();
        }
        let mut table = new.clone();
        table.quality.retain(|rule| !rule.is_warning());
        let kept = Kept::of(&table);
        let rename = |name: &str| {
            let path = self.renamed.get(&format!("{}.{name}", old.name))?;
            Some(path.get(new.name.len() + 1..)?.to_owned())
        };
        let index = |rule: &'a QualityRule| {
            let sql = enforcement_of(rule)?;
            let field = indexed_field(rule, old);
            let is_kept = kept.keeps_index(sql, &rename);
            Some((sql, Index { field, is_kept }))
        };
        old.quality.iter().filter_map(index).collect()
    }
}
