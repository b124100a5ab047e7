//! The readers of one contract that have certain names. They are judged and stored together, since
//! readers of one name share their days, their claim and their subscription.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;
use store::{Insert, Parameter};

use super::row::{READERS, ROWS, is_login};
use super::trace::{History, regular_until};
use super::{ReaderState, Row, Teams, digest};
use crate::base::Result;
use crate::base::db::{Store, Tx};
use crate::base::timers::Timer;

/// Bounds a list in a statement, and how long other writes wait.
pub(crate) const NAMES_AT_ONCE: usize = 250;

const SOURCE_CONTRACTS: Insert = Insert {
    table: "source_contracts",
    columns: "contract, source",
    on_conflict: "ON CONFLICT DO NOTHING",
};

struct Stored {
    values: Vec<Parameter>,
    team: Option<String>,
    state: ReaderState,
    fields: Vec<String>,
}

pub(crate) struct Batch {
    contract: String,
    pub(crate) names: Vec<String>,
    pub(crate) rows: Vec<Row>,
    stored: HashMap<i64, Stored>,
}

impl Batch {
    pub(crate) async fn load(
        store: &mut Store,
        contract: &str,
        names: impl IntoIterator<Item = String>,
    ) -> Result<Self> {
        let names = Vec::from_iter(BTreeSet::from_iter(names));
        let mut rows: Vec<Row> = Vec::new();
        for some in names.chunks(NAMES_AT_ONCE) {
            let text = format!("{ROWS} WHERE r.contract = $1 AND r.name IN [list]");
            rows.extend(sql!(text, contract).list(some).all::<Row, _>(store).await?);
        }
        rows.sort_by_key(|row| row.id);
        let stored = |row: &Row| Stored {
            values: row.values(),
            team: row.team.clone(),
            state: row.state,
            fields: row.fields.clone(),
        };
        Ok(Self {
            contract: contract.to_owned(),
            stored: rows.iter().map(|row| (row.id, stored(row))).collect(),
            names,
            rows,
        })
    }

    /// Works out each reader's team, state and fields, and drops those that are forgotten.
    pub(crate) fn judge(&mut self, teams: &Teams, owner: &str, now: Timestamp) {
        // Rotated logs may come under several names. Another team's log adds no day.
        let mut days: HashMap<(String, String), BTreeSet<Timestamp>> = HashMap::new();
        let mut known = HashMap::new();
        let new = self.rows.iter().filter(|row| row.id == 0);
        let new = HashSet::<_>::from_iter(new.map(|row| &row.name));
        for row in &self.rows {
            if row.history() == History::Log {
                let own = days.entry((row.reporter.clone(), row.name.clone()));
                own.or_default().extend(row.trace.days());
            }
            if row.id != 0 && is_login(row.kind) && new.contains(&row.name) {
                let rank = |own: &Row| {
                    (
                        own.claimed_by.is_some(),
                        own.state != ReaderState::Own,
                        own.standing,
                    )
                };
                let best = known
                    .entry((row.name.clone(), row.kind))
                    .or_insert_with(|| row.clone());
                if rank(row) > rank(best) {
                    best.clone_from(row);
                }
            }
        }
        for row in &mut self.rows {
            if row.id == 0
                && let Some(known) = known.get(&(row.name.clone(), row.kind))
            {
                row.continue_from(known);
            }
            let days = days.get(&(row.reporter.clone(), row.name.clone()));
            row.judge(teams, owner, days.and_then(regular_until), now);
        }
        self.rows.retain(|row| !row.trace.fields.is_empty());
    }

    fn is_written(&self, row: &Row) -> bool {
        (self.stored.get(&row.id)).is_none_or(|stored| stored.values != row.values())
    }

    pub(crate) fn is_changed(&self) -> bool {
        self.rows.len() != self.stored.len() || self.rows.iter().any(|row| self.is_written(row))
    }

    /// Whether it changes what the contract's unclaimed readers hold up.
    pub(crate) fn changes_unclaimed(&self) -> bool {
        let unclaimed = ReaderState::Unclaimed;
        let before = self.stored.iter().filter(|(_, own)| own.state == unclaimed);
        let after = self.rows.iter().filter(|row| row.state == unclaimed);
        BTreeSet::from_iter(before.map(|(id, own)| (*id, &own.fields)))
            != BTreeSet::from_iter(after.map(|row| (row.id, &row.fields)))
    }

    /// Each reader that has left a team, with that team.
    pub(crate) fn moved(&self) -> impl Iterator<Item = (&String, &Row)> {
        self.rows.iter().filter_map(|row| {
            let before = self.stored.get(&row.id)?.team.as_ref()?;
            (row.team.as_ref() != Some(before)).then_some((before, row))
        })
    }

    /// Writes the rows that differ. Call it once.
    pub(crate) async fn save(&mut self, tx: &mut Tx) -> Result<()> {
        let kept: HashSet<i64> = self.rows.iter().map(|row| row.id).collect();
        let gone = Vec::from_iter(self.stored.keys().filter(|id| !kept.contains(id)));
        for some in gone.chunks(NAMES_AT_ONCE) {
            let delete = sql!("DELETE FROM readers WHERE id IN [list]");
            delete.list(some).run(tx).await?;
        }
        let mut sources = BTreeSet::new();
        for row in self.rows.iter_mut().filter(|row| row.id == 0) {
            row.id = tx.next_number("readers").await?;
            sources.insert(row.source);
        }
        let news = match self.rows.iter().any(|row| row.is_news) {
            true => tx.next_number("reader_news").await?,
            false => 0,
        };
        for row in self.rows.iter_mut().filter(|row| row.is_news) {
            row.news = news;
        }
        let written = Vec::from_iter(self.rows.iter().filter(|row| self.is_written(row)));
        let values = written.iter().map(|row| row.values()).collect();
        tx.insert_now(&READERS, values).await?;
        let sources = sources.iter().map(|id| row![self.contract, id]).collect();
        tx.insert_now(&SOURCE_CONTRACTS, sources).await?;
        if let Some(due) = written.iter().map(|row| row.due_at).min() {
            Timer::Readers
                .bring_forward(tx, &self.contract, due)
                .await?;
        }
        let news = written.iter().filter(|row| row.is_news);
        for team in BTreeSet::from_iter(news.filter_map(|row| row.audience.as_ref())) {
            digest::schedule(tx, team).await?;
        }
        Ok(())
    }
}
