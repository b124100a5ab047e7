//! Which fields' examples are hidden, by all that is known about a contract. A document alone
//! cannot tell: it may be from before the flag, or be the proposal that takes the flag away.

use std::collections::{HashMap, HashSet};

use api::ReviewState;
use contract::path::ancestors;
use contract::pii::{self, Detector};
use contract::{Change, FieldAt, RuleId};

use super::ReviewStage;
use crate::base::Result;
use crate::base::contracts::Current;
use crate::base::db::Store;

/// A field with more names than this is not followed further, and counts as guarded.
const MAX_NAMES: usize = 200;
const TELLING: &str = r#"(changes LIKE '%"renamed_to":"%' OR changes LIKE '%"rule":"pii-%'
    OR changes LIKE '%"rule":"classification-%')"#;

#[derive(Default)]
pub(super) struct HiddenExamples {
    detector: Detector,
    /// Each rename of any version or proposal, in both directions.
    renames: HashMap<String, Vec<String>>,
    /// HiddenExamples today, or waiting for governance in a proposal.
    present: HashSet<String>,
    dismissed: HashSet<String>,
    /// Whether a path was guarded when it was last spoken of, and how late that was.
    past: HashMap<String, (usize, bool)>,
    /// Those of today's guarded fields, which a field of any name may repeat.
    examples: HashSet<String>,
}

impl HiddenExamples {
    pub(super) async fn without_contract(store: &mut Store) -> Result<Self> {
        Ok(Self {
            detector: super::detector(store).await?,
            ..Self::default()
        })
    }

    pub(super) async fn of(store: &mut Store, id: &str) -> Result<Self> {
        let mut to_hide = Self::without_contract(store).await?;
        let reviews: Vec<(String, ReviewStage, ReviewState)> = sql!(
            "SELECT path, stage, state FROM pii_reviews WHERE contract = $1 AND kind = 'field' ORDER BY id",
            id
        )
        .all(store)
        .await?;
        for (path, stage, state) in reviews {
            let is_dismissed = state == ReviewState::Dismissed;
            if stage == ReviewStage::Past {
                to_hide.past.insert(path, (0, !is_dismissed));
            } else if is_dismissed {
                to_hide.dismissed.insert(path);
            } else {
                to_hide.present.insert(path);
            }
        }
        // Only a release clears a field. A proposal may never have been allowed to.
        let mut count = 0;
        for (table, is_released) in [("proposals", false), ("versions", true)] {
            let query = format!(
                "SELECT changes FROM {table} WHERE contract = $1 AND {TELLING} ORDER BY number"
            );
            for changes in sql!(query, id).all::<Vec<Change>, _>(store).await? {
                count += 1;
                for change in changes {
                    to_hide.note(change, count, is_released);
                }
            }
        }
        let current = Current::get(store, id).await?;
        for at in current.model.fields() {
            if is_marked(&at) || to_hide.present.contains(&at.path) {
                to_hide
                    .examples
                    .extend(pii::example_texts(at.field).map(str::to_owned));
                to_hide.present.insert(at.path);
            }
        }
        Ok(to_hide)
    }

    fn note(&mut self, change: Change, when: usize, is_released: bool) {
        if let Some(new) = change.renamed_to {
            for (from, to) in [(&change.path, &new), (&new, &change.path)] {
                let known = self.renames.entry(from.clone()).or_default();
                if !known.contains(to) {
                    known.push(to.clone());
                }
            }
        }
        let [was, is] = [&change.before, &change.after]
            .map(|word| word.as_deref().is_some_and(pii::is_restricted));
        let is_guarded = match change.rule {
            RuleId::PiiFlagAdded | RuleId::PiiFieldAdded => true,
            RuleId::PiiFlagRemoved => !is_released,
            RuleId::ClassificationRaised | RuleId::ClassificationLowered if was || is => {
                is || !is_released
            }
            _ => return,
        };
        let last = self.past.entry(change.path).or_default();
        *last = (when, is_guarded).max(*last);
    }

    /// Every path that the field has had or was to have. `None` if they are too many.
    fn names(&self, path: &str) -> Option<Vec<String>> {
        let mut names = vec![path.to_owned()];
        let mut next = 0;
        while let Some(name) = names.get(next).cloned() {
            for head in ancestors(&name) {
                for other in self.renames.get(head).into_iter().flatten() {
                    let other = format!("{other}{}", &name[head.len()..]);
                    if !names.contains(&other) {
                        names.push(other);
                    }
                }
            }
            if names.len() > MAX_NAMES {
                return None;
            }
            next += 1;
        }
        Some(names)
    }

    pub(super) fn covers(&self, at: &FieldAt<'_>) -> bool {
        self.covers_as(at, &at.path)
    }

    /// For a field that the contract knows under another path than its own.
    pub(super) fn covers_as(&self, at: &FieldAt<'_>, path: &str) -> bool {
        if is_marked(at) || pii::example_texts(at.field).any(|text| self.examples.contains(text)) {
            return true;
        }
        let Some(names) = self.names(path) else {
            return true;
        };
        if names.iter().any(|name| self.present.contains(name)) {
            return true;
        }
        let last = names.iter().filter_map(|name| self.past.get(name)).max();
        !names.iter().any(|name| self.dismissed.contains(name))
            && (last.is_some_and(|(_, was_guarded)| *was_guarded)
                || self.detector.suspect(&at.path, at.field).is_some())
    }
}

fn is_marked(at: &FieldAt<'_>) -> bool {
    at.field.declared_pii().is_some() || pii::is_classified(at.field)
}
