//! What one source has shown of one reader's reads of one contract, and how long that counts.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use api::{ContractRead, Doubt, FieldRead, SourceKind};
use contract::path::is_within;
use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};
use serde::{Deserialize, Serialize};
use store::from_millis;

use super::tally::Tally;
use crate::base::clock::{self, DAY};

/// A listed reader outlasts its last report by this long.
const LISTED_FOR: Duration = DAY.saturating_mul(31);
/// A user stands if it was seen on so many days within this period.
const REGULAR: (usize, Duration) = (3, DAY.saturating_mul(35));
const LEAST_CALLS: u64 = 3;
const COUNTED_FOR: Duration = DAY.saturating_mul(100);
/// More than a year, so that a yearly report is still known when it runs again.
pub(super) const REMEMBERED_FOR: Duration = DAY.saturating_mul(400);
/// A server works out the start of its statistics from its uptime, so that start wavers.
const WAVERING: Duration = Duration::from_secs(60);

/// The path of a read that names nothing, and so counts as everything.
pub(super) const EVERYTHING: &str = "";

/// What kind of evidence a source has.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum History {
    /// It lists what there is now.
    Listing,
    Log,
    /// Counts that only grow, until they are reset.
    Counts,
}

impl From<SourceKind> for History {
    fn from(kind: SourceKind) -> Self {
        match kind {
            SourceKind::QueryLog => Self::Log,
            SourceKind::Statistics => Self::Counts,
            _ => Self::Listing,
        }
    }
}

/// The circumstances of one report.
#[derive(Clone, Copy)]
pub(super) struct Occasion {
    pub(super) history: History,
    pub(super) now: Timestamp,
    /// Whether what it does not name has gone.
    pub(super) narrows: bool,
    pub(super) since: Option<Timestamp>,
    /// Its last read of any contract.
    pub(super) until: Option<Timestamp>,
    pub(super) complete_at: Option<Timestamp>,
    /// Whether an earlier report would have shown a read, so that a first count is a grown one.
    pub(super) was_watched: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Counter {
    /// What the source showed last.
    shown: u64,
    total: u64,
}

impl Counter {
    /// Returns whether there were calls since the last time. `was_reset` is `None` where the
    /// source does not say. A count also falls when the database evicts a statement.
    fn advance(&mut self, shown: u64, was_reset: Option<bool>) -> bool {
        let added = match was_reset.unwrap_or(shown < self.shown) {
            true => shown,
            false => shown.saturating_sub(self.shown),
        };
        (self.shown, self.total) = (shown, self.total.saturating_add(added));
        added > 0
    }

    fn is_unused(&self) -> bool {
        self.total == 0
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct FieldTrace {
    /// The last sign of it: a read, or a report that named it.
    seen_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) last_read_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Tally::is_empty")]
    tally: Tally,
    #[serde(skip_serializing_if = "Counter::is_unused")]
    counter: Counter,
    /// Some of the reader's queries did not read it, so it cannot be counted by the day.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_partial: bool,
    /// It was known when the reader was muted or set aside.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_dismissed: bool,
    /// Its source no longer has it, so complete reports do not renew it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_left_out: bool,
}

impl FieldTrace {
    fn read_at(&mut self, time: Timestamp) {
        self.seen_at = self.seen_at.max(time);
        self.last_read_at = self.last_read_at.max(Some(time));
    }

    fn last_sign(&self, history: History, complete_at: Option<Timestamp>) -> Timestamp {
        match (history, complete_at) {
            (History::Listing, Some(renewed)) if !self.is_left_out => self.seen_at.max(renewed),
            _ => self.seen_at,
        }
    }

    /// A field that a user reads counts for as long as any read can make that user stand.
    pub(super) fn lapses_at(&self, history: History, complete_at: Option<Timestamp>) -> Timestamp {
        let last = self.last_sign(history, complete_at);
        match history {
            History::Listing => clock::after(last, LISTED_FOR),
            _ => clock::after(clock::floor(last, DAY), REGULAR.1).max(month_start(last, 2)),
        }
    }

    pub(super) fn forgotten_at(
        &self,
        history: History,
        complete_at: Option<Timestamp>,
    ) -> Timestamp {
        // A count that was forgotten would come back as a new read.
        let history = match history {
            History::Counts if self.counter.shown > 0 => History::Listing,
            other => other,
        };
        clock::after(self.last_sign(history, complete_at), REMEMBERED_FOR)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Trace {
    pub(super) fields: BTreeMap<String, FieldTrace>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) through: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) doubt: Option<Doubt>,
    /// Each span lies within one day.
    #[serde(skip_serializing_if = "Tally::is_empty")]
    days: Tally,
    #[serde(skip_serializing_if = "Counter::is_unused")]
    counter: Counter,
    /// When the source last reset its counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    counted_since: Option<Timestamp>,
}

impl Trace {
    pub(super) fn add(&mut self, read: &ContractRead, on: Occasion) {
        let is_first = self.fields.is_empty();
        if is_first || on.narrows {
            self.through.clone_from(&read.through);
            self.doubt = read.doubt;
        } else {
            self.doubt = self.doubt.or(read.doubt);
            if read.through.is_empty() {
                self.through.clear();
            }
        }
        match on.history {
            History::Listing => self.add_listed(read, on),
            History::Log => self.add_logged(read, on, is_first),
            History::Counts => self.add_counted(read, on),
        }
    }

    /// Lets the fields that are not `named` lapse, counted from the last report that had them.
    /// Returns whether the reader will then read less.
    pub(super) fn leave_out(&mut self, named: &[FieldRead], renewed: Option<Timestamp>) -> bool {
        let named = BTreeSet::from_iter(named.iter().map(|field| field.path.as_str()));
        let mut reads_less = false;
        for (path, own) in &mut self.fields {
            if !own.is_left_out && !named.contains(path.as_str()) {
                own.seen_at = own.last_sign(History::Listing, renewed);
                own.is_left_out = true;
                reads_less |=
                    !(named.iter()).any(|other| *other == EVERYTHING || is_within(path, other));
            }
        }
        reads_less
    }

    fn add_listed(&mut self, read: &ContractRead, on: Occasion) {
        if on.narrows {
            let named = BTreeSet::from_iter(read.fields.iter().map(|field| &field.path));
            self.fields.retain(|path, _| named.contains(path));
        }
        for field in &read.fields {
            let own = self.fields.entry(field.path.clone()).or_default();
            // Once a day is often enough, and spares the writes.
            if clock::between(own.last_sign(on.history, on.complete_at), on.now) >= DAY {
                own.seen_at = on.now;
            }
            if std::mem::take(&mut own.is_left_out) {
                own.seen_at = on.now;
            }
            if let Some(time) = field.last_read_at {
                own.read_at(time);
            }
        }
    }

    fn add_logged(&mut self, read: &ContractRead, on: Occasion, is_first: bool) {
        let span_of = |day: Date| {
            let start = day_start(day).as_millisecond();
            let end = start + DAY.as_millis() as i64 - 1;
            let within = |time: Option<Timestamp>| {
                let time = time.map(Timestamp::as_millisecond);
                time.filter(|time| (start..=end).contains(time))
            };
            (
                within(on.since).unwrap_or(start),
                within(on.until).unwrap_or(end),
            )
        };
        let mut all = 0_u64;
        for day in &read.days {
            let (from, to) = span_of(day.day);
            self.days.add(from, to, day.calls);
            all = all.saturating_add(day.calls);
        }
        let first = read.days.first().map(|day| span_of(day.day).0);
        let last = read.days.last().map(|day| span_of(day.day));
        let named = BTreeSet::from_iter(read.fields.iter().map(|field| &field.path));
        for (path, own) in &mut self.fields {
            own.is_partial |= !named.contains(path);
        }
        for field in &read.fields {
            let own = self.fields.entry(field.path.clone());
            let own = own.or_insert_with(|| FieldTrace {
                is_partial: !is_first,
                ..FieldTrace::default()
            });
            let calls = field.calls.unwrap_or(all);
            own.is_partial |= calls < all;
            if let Some((from, (_, to))) = first.zip(last) {
                own.tally.add(from, to, calls);
            }
            match field.last_read_at.or(last.map(|day| from_millis(day.0))) {
                Some(time) => own.read_at(time),
                None => own.seen_at = own.seen_at.max(clock::floor(on.now, DAY)),
            }
        }
    }

    fn add_counted(&mut self, read: &ContractRead, on: Occasion) {
        let was_reset = match self.counted_since.zip(on.since) {
            // These counts are from before the last reset, and came late.
            Some((known, stated)) if clock::between(stated, known) > WAVERING => return,
            Some((known, stated)) => Some(clock::between(known, stated) > WAVERING),
            None => None,
        };
        let is_watched = on.was_watched || !self.fields.is_empty();
        if was_reset != Some(false) {
            self.counted_since = on.since;
        }
        let most = read.fields.iter().filter_map(|field| field.calls).max();
        let all = read.calls.or(most).unwrap_or(1);
        let was_reset = was_reset.or((all < self.counter.shown).then_some(true));
        if was_reset == Some(true) {
            for own in self.fields.values_mut() {
                own.counter.shown = 0;
            }
        }
        self.counter.advance(all, was_reset);
        for FieldRead {
            path,
            calls,
            last_read_at,
        } in &read.fields
        {
            let own = self.fields.entry(path.clone()).or_default();
            let has_grown = own.counter.advance(calls.unwrap_or(all), was_reset);
            match last_read_at {
                Some(time) => own.read_at(*time),
                None if has_grown && is_watched => own.read_at(on.now),
                None if has_grown => own.seen_at = on.now,
                None => {}
            }
        }
    }

    pub(super) fn forget_old_counts(&mut self, now: Timestamp) {
        let oldest = clock::floor(clock::before(now, COUNTED_FOR), DAY).as_millisecond();
        self.days.forget_before(oldest);
        for field in self.fields.values_mut() {
            field.tally.forget_before(oldest);
        }
    }

    /// `None` where the source counts nothing.
    pub(super) fn calls(&self, history: History) -> Option<u64> {
        match history {
            History::Listing => None,
            History::Log => Some(self.days.total()),
            History::Counts => Some(self.counter.total),
        }
    }

    /// `all` is what [`Self::calls`] gives.
    pub(super) fn calls_of(field: &FieldTrace, history: History, all: Option<u64>) -> Option<u64> {
        all.map(|all| match history {
            History::Log if field.is_partial => field.tally.total().min(all),
            History::Log => all,
            _ => field.counter.total,
        })
    }

    pub(super) fn has_enough_calls(&self) -> bool {
        self.counter.total >= LEAST_CALLS
    }

    /// The start of each day on which it read.
    pub(super) fn days(&self) -> impl Iterator<Item = Timestamp> {
        (self.days.starts()).map(|start| clock::floor(from_millis(start), DAY))
    }
}

/// Until when a user that read on these days stands: by three days of the last 35, or by two
/// months running, until a whole month has passed without it.
pub(super) fn regular_until(days: &BTreeSet<Timestamp>) -> Option<Timestamp> {
    let by_days = days.iter().nth_back(REGULAR.0 - 1);
    let months = BTreeSet::from_iter(days.iter().map(|day| month_start(*day, 0)));
    let follows = |month: &&Timestamp| months.contains(&month_start(**month, -1));
    let by_months = months.iter().rfind(follows);
    (by_days.map(|day| clock::after(*day, REGULAR.1)))
        .max(by_months.map(|month| month_start(*month, 2)))
}

pub(super) fn day_start(day: Date) -> Timestamp {
    let start = Offset::UTC.to_timestamp(day.into());
    start.unwrap_or(Timestamp::UNIX_EPOCH)
}

/// The start of the month that lies so many after that of `time`.
fn month_start(time: Timestamp, later: i32) -> Timestamp {
    let month = Offset::UTC.to_datetime(time).date().first_of_month();
    day_start(month.saturating_add(later.months()))
}
