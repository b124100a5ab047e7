//! What a source learns of a table as it finds it, and a result must own up to.

use std::sync::{Arc, Mutex, PoisonError};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Remark {
    /// A policy decides which of its rows this user sees.
    RowPolicy,
    /// It is a Delta or Iceberg table, and so states its schema.
    Lake {
        /// Its own address. `None` if a catalog gave it.
        address: Option<String>,
    },
    /// No catalog named the version of an Iceberg table, so this file in its folder was taken.
    MetadataFile {
        name: String,
        /// Whether `version-hint.text` led to it.
        is_hinted: bool,
    },
}

/// Each with the name of its object. Clones share one list.
#[derive(Clone, Default)]
pub struct Remarks(Arc<Mutex<Vec<(String, Remark)>>>);

impl Remarks {
    pub(crate) fn add(&self, object: &str, remark: Remark) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.push((object.to_owned(), remark));
    }

    pub fn take(&self) -> Vec<(String, Remark)> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Remark {
    /// For the user, if there is anything to tell.
    pub fn note(&self, object: &str) -> Option<String> {
        match self {
            Self::Lake { .. } => None,
            Self::RowPolicy => Some(format!(
                "a policy may hide rows of `{object}`; if this user sees them all, add sees_all_rows=true to the URL's settings"
            )),
            Self::MetadataFile { name, is_hinted } => Some(match is_hinted {
                true => format!("`{object}` was read from {name}, by its version hint"),
                false => format!(
                    "`{object}` was read from {name}, the newest in its folder; only its catalog knows whether that was committed"
                ),
            }),
        }
    }
}
