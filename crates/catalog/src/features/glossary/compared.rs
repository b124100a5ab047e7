//! What is stored of the comparison of namesakes: its results, and the names that it has yet to see.

use contract::Field;
use store::{Answers, Asked, Insert, Reads};

use super::Difference;
use super::meaning::Meaning;
use crate::base::Result;
use crate::base::db::Tx;

const MEANING_CHANGES: Insert = Insert::into("meaning_changes", "number, names, changed_at");

/// Call it for every name that gains or loses a row of `field_meanings`.
pub(super) async fn outdate(tx: &mut Tx, names: &[&str]) -> Result<()> {
    if !names.is_empty() {
        let number = tx.next_number("meaning_changes").await?;
        let row = row![number, names.join(" "), tx.now];
        tx.insert_later(&MEANING_CHANGES, [row]);
    }
    Ok(())
}

/// A term's new names can make two links the same, or different.
pub(super) async fn outdate_linked(tx: &mut Tx) -> Result<()> {
    let query = sql!("SELECT DISTINCT name FROM field_meanings WHERE term IS NOT NULL");
    let names: Vec<String> = query.all(tx).await?;
    outdate(tx, &Vec::from_iter(names.iter().map(String::as_str))).await
}

/// The meanings of one current version that differ from a namesake, by name and key.
#[derive(Debug)]
pub struct Compared(Vec<(String, i64, Difference)>);

pub(crate) struct AskedCompared {
    backlog: Asked<Option<i64>>,
    differing: Asked<(String, i64, Difference)>,
}

impl Compared {
    pub(crate) fn ask(reads: &mut Reads, contract: &str) -> AskedCompared {
        AskedCompared {
            backlog: reads.add(sql!("SELECT MAX(number) FROM meaning_changes")),
            differing: reads.add(sql!(
                "SELECT name, meaning, differs_by FROM namesakes
                 WHERE contract = $1 AND differs_by IS NOT NULL",
                contract
            )),
        }
    }

    pub(super) fn of(&self, field: &Field) -> Option<Difference> {
        let name = Meaning::name_of(field);
        let named = &self.0[self.0.partition_point(|row| row.0 < name)..];
        named.first().filter(|row| row.0 == name)?;
        let key = Meaning::named(name.clone(), field)?.key();
        let at = named.binary_search_by(|row| (&row.0, row.1).cmp(&(&name, key)));
        at.ok().map(|at| named[at].2)
    }
}

impl AskedCompared {
    /// `None` while any name waits to be compared.
    pub(crate) fn read(self, answers: &Answers) -> Result<Option<Compared>> {
        if answers.one(self.backlog)?.is_some() {
            return Ok(None);
        }
        let mut differing = answers.all(self.differing)?;
        differing.sort_unstable();
        Ok(Some(Compared(differing)))
    }
}
