//! Compares the meanings of a name after they have changed, so that a page need not.
//!
//! A write only notes the names. They are compared outside the write lock, by any replica, and
//! until that is done pages compare their own fields.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use jiff::Timestamp;
use search::Thesaurus;
use store::{Column, FromRow, Insert, Parameter, Row};

use super::meaning::Meaning;
use super::samples::{MAX_MEANINGS, Sample};
use super::{Difference, GlossaryArea};
use crate::base::db::{Db, Store};
use crate::base::{Actor, Result, clock};

/// A run of publishes is left to end, so that each of its names is compared once.
const QUIET: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(5 * 60);
const NAMES_IN_A_PASS: usize = 1_000_000;
const NAMES_AT_ONCE: usize = 200;
const ROWS_AT_ONCE: usize = 1000;
/// Few, since other writes wait meanwhile.
const ROWS_IN_A_WRITE: usize = 500;

const NAMESAKES: Insert = Insert {
    table: "namesakes",
    columns: "contract, name, meaning, differs_by",
    on_conflict: "ON CONFLICT (contract, name, meaning) DO UPDATE SET differs_by = excluded.differs_by",
};

const HOLDERS: &str = "
    SELECT m.*, (SELECT n.differs_by FROM namesakes n
        WHERE n.contract = m.contract AND n.name = m.name AND n.meaning = m.meaning) AS differs_by
    FROM field_meanings m";

/// A row of `field_meanings`, and how it was last found to differ.
struct Holder(Sample, Option<Difference>);

impl FromRow for Holder {
    fn from_row(row: &Row) -> store::Result<Self> {
        Ok(Self(
            Sample::from_row(row)?,
            Column::named(row, "differs_by")?,
        ))
    }
}

/// One meaning of a name, and the contracts that have it.
struct Shared {
    key: i64,
    meaning: Meaning,
    holders: Vec<(String, Option<Difference>)>,
}

/// The meanings of each name, in the order of their keys.
#[derive(Default)]
struct Meanings(HashMap<String, Vec<Shared>>);

impl Meanings {
    /// Takes out of `open` the names that it has read.
    async fn read_next(store: &mut Store, open: &mut BTreeSet<String>) -> Result<Self> {
        let asked = Vec::from_iter(std::iter::from_fn(|| open.pop_first()).take(NAMES_AT_ONCE));
        let text = format!(
            "{HOLDERS} WHERE m.name IN [list] ORDER BY m.name, m.meaning, m.contract LIMIT {ROWS_AT_ONCE}"
        );
        let mut found = Self::default();
        let mut cut_at = found.add(sql!(text).list(&asked).all(store).await?);
        if cut_at.is_some() {
            open.extend(asked.into_iter().filter(|name| !found.0.contains_key(name)));
        }
        while let Some((name, key, contract)) = cut_at {
            let text = format!(
                "{HOLDERS} WHERE m.name = $1 AND (m.meaning, m.contract) > ($2, $3)
                 ORDER BY m.meaning, m.contract LIMIT {ROWS_AT_ONCE}"
            );
            cut_at = found.add(sql!(text, name, key, contract).all(store).await?);
        }
        Ok(found)
    }

    /// Returns the key of the last row, if more may follow.
    fn add(&mut self, rows: Vec<Holder>) -> Option<(String, i64, String)> {
        let last = rows.get(ROWS_AT_ONCE - 1).map(|Holder(last, _)| last);
        let cut_at = last.map(|last| (last.meaning.name.clone(), last.key, last.contract.clone()));
        for Holder(row, differs_by) in rows {
            let (key, holder) = (row.key, (row.contract, differs_by));
            let meanings = self.0.entry(row.meaning.name.clone()).or_default();
            match meanings.last_mut().filter(|last| last.key == key) {
                Some(shared) => shared.holders.push(holder),
                None => meanings.push(Shared {
                    key,
                    meaning: row.meaning,
                    holders: vec![holder],
                }),
            }
        }
        cut_at
    }

    /// The rows of `namesakes` that must change, each with its name.
    fn outdated(self, thesaurus: &Thesaurus) -> Vec<(String, Vec<Parameter>)> {
        let mut rows = Vec::new();
        for (name, mut meanings) in self.0 {
            for shared in &mut meanings {
                shared.meaning.follow_synonym(thesaurus);
            }
            let mut rivals: HashMap<&String, Vec<&Meaning>> = HashMap::new();
            for own in &meanings {
                for (contract, stored) in &own.holders {
                    let rivals = rivals.entry(contract).or_insert_with(|| {
                        let is_rival = |other: &&Shared| {
                            other.holders.iter().any(|(holder, _)| holder != contract)
                        };
                        let first = meanings.iter().filter(is_rival).take(MAX_MEANINGS);
                        first.map(|other| &other.meaning).collect()
                    });
                    let is_rare = rivals.len() < MAX_MEANINGS;
                    let differences = rivals.iter();
                    let surest = differences
                        .filter_map(|other| own.meaning.difference(other, is_rare))
                        .min();
                    if surest != *stored {
                        rows.push((name.clone(), row![contract, name, own.key, surest]));
                    }
                }
            }
        }
        rows
    }
}

/// The work on the changes up to one number.
struct Pass<'a> {
    db: &'a Db,
    last: i64,
    /// The newest change that it knows of.
    newest: i64,
    /// The names that have changed again since it began, and are left to a later pass.
    overtaken: HashSet<String>,
}

impl Pass<'_> {
    /// Returns false if another replica has done this work, so that the rows may be out of date.
    async fn write(&mut self, rows: Vec<(String, Vec<Parameter>)>, is_end: bool) -> Result<bool> {
        let mut tx = self.db.write(&Actor::system()).await?;
        let own = sql!(
            "SELECT number FROM meaning_changes WHERE number = $1",
            self.last
        );
        if !own.exists(&mut tx).await? {
            return Ok(false);
        }
        let later = sql!(
            "SELECT number, names FROM meaning_changes WHERE number > $1 ORDER BY number",
            self.newest
        );
        for (number, names) in later.all::<(i64, String), _>(&mut tx).await? {
            self.newest = number;
            self.overtaken.extend(names.split(' ').map(str::to_owned));
        }
        let rows = rows.into_iter();
        let current =
            rows.filter_map(|(name, row)| (!self.overtaken.contains(&name)).then_some(row));
        tx.insert_later(&NAMESAKES, current);
        if is_end {
            let done = sql!("DELETE FROM meaning_changes WHERE number <= $1", self.last);
            done.run(&mut tx).await?;
        }
        tx.commit().await.map(|()| true)
    }
}

/// The newest change, if it is time to work.
async fn due(store: &mut Store) -> Result<Option<i64>> {
    let ends: Vec<(i64, Timestamp)> = sql!(
        "SELECT number, changed_at FROM meaning_changes WHERE number IN
             ((SELECT MIN(number) FROM meaning_changes), (SELECT MAX(number) FROM meaning_changes))
         ORDER BY number"
    )
    .all(store)
    .await?;
    let (Some((_, first)), Some((newest, last))) = (ends.first(), ends.last()) else {
        return Ok(None);
    };
    let due_at = clock::after(*last, QUIET).min(clock::after(*first, LONGEST_WAIT));
    Ok((due_at <= store.now).then_some(*newest))
}

/// The names of the first changes, and the number of the last of those.
async fn changed_names(store: &mut Store, newest: i64) -> Result<(BTreeSet<String>, i64)> {
    let (mut names, mut last) = (BTreeSet::new(), i64::MIN);
    while names.len() < NAMES_IN_A_PASS {
        let changes: Vec<(i64, String)> = sql!(
            format!(
                "SELECT number, names FROM meaning_changes WHERE number > $1 AND number <= $2
                 ORDER BY number LIMIT {ROWS_AT_ONCE}"
            ),
            last,
            newest
        )
        .all(store)
        .await?;
        let Some((number, _)) = changes.last() else {
            break;
        };
        last = *number;
        let all = changes.iter().flat_map(|(_, names)| names.split(' '));
        names.extend(all.map(str::to_owned));
    }
    Ok((names, last))
}

impl GlossaryArea<'_> {
    /// Compares the names whose meanings have changed. The server calls this twice a second.
    pub async fn compare_changed_names(self) -> Result<()> {
        let mut store = self.db.read().await?;
        let Some(newest) = due(&mut store).await? else {
            return Ok(());
        };
        let (mut open, last) = changed_names(&mut store, newest).await?;
        let thesaurus = super::thesaurus(&mut store).await?;
        drop(store);
        let mut pass = Pass {
            db: self.db,
            last,
            newest,
            overtaken: HashSet::new(),
        };
        let mut rows = Vec::new();
        while !open.is_empty() {
            let meanings = Meanings::read_next(&mut self.db.read().await?, &mut open).await?;
            rows.extend(meanings.outdated(&thesaurus));
            while let Some(rest) = rows.len().checked_sub(ROWS_IN_A_WRITE) {
                if !pass.write(rows.split_off(rest), false).await? {
                    return Ok(());
                }
            }
        }
        pass.write(rows, true).await.map(drop)
    }
}
