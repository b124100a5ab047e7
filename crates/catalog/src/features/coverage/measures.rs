//! The five measures. Counts and lists of gaps use the same conditions, so they agree.

use std::ops::AddAssign;

use jiff::Timestamp;
use serde::Serialize;

use crate::base::clock::{self, DAY};

// Each is about the contract `c`, and is never null.

pub(super) const ACTIVE: &str = "c.status <> 'draft'";
pub(super) const DESCRIBED: &str = "c.has_purpose = 1 AND COALESCE(c.undescribed_fields, 1) = 0";
/// `$1` is [`checked_since`]. Only results that still count make a contract healthy, which covers
/// an owner who lets them count for longer, and spares most contracts the look at their runs.
pub(super) const CHECKED: &str = "c.health = 'healthy' OR (COALESCE(c.checked_at, 0) > $1
    AND EXISTS (SELECT 1 FROM runs r WHERE r.contract = c.id AND r.checked_at > $1
        AND r.production = 1 AND r.error IS NULL AND COALESCE(r.part, '') <> 'alert'
        AND (r.passed + r.failed > 0 OR COALESCE(r.rows, r.data_updated_at) IS NOT NULL)))";
pub(super) const READ: &str =
    "EXISTS (SELECT 1 FROM subscriptions s WHERE s.contract = c.id AND s.team <> c.owner)";
/// The gate writes nothing, so the evidence is the `publish` that follows it.
pub(super) const GATED: &str =
    "EXISTS (SELECT 1 FROM contract_files f WHERE f.contract = c.id AND f.moved_to IS NULL)";

pub(super) fn checked_since(now: Timestamp) -> Timestamp {
    clock::before(now, 7 * DAY)
}

words! {
    pub enum CoverageMeasure {
        Active = "active",
        Described = "described",
        Checked = "checked",
        Read = "read",
        Gated = "gated",
    }
}

impl CoverageMeasure {
    pub const ALL: [Self; 5] = [
        Self::Active,
        Self::Described,
        Self::Checked,
        Self::Read,
        Self::Gated,
    ];
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, utoipa::ToSchema)]
pub struct CoverageCounts {
    /// All that are not retired.
    pub contracts: i64,
    /// Those that are not drafts.
    pub active: i64,
    /// Those with a purpose, and a description for every field.
    pub described: i64,
    /// Those with a run on production data in the last 7 days, or that are healthy.
    pub checked: i64,
    /// Those that another team subscribes to.
    pub read: i64,
    /// Those that `countersign publish` has sent from a file in a git repository.
    pub gated: i64,
}

impl CoverageCounts {
    pub fn of(&self, measure: CoverageMeasure) -> i64 {
        match measure {
            CoverageMeasure::Active => self.active,
            CoverageMeasure::Described => self.described,
            CoverageMeasure::Checked => self.checked,
            CoverageMeasure::Read => self.read,
            CoverageMeasure::Gated => self.gated,
        }
    }

    pub fn lacking(&self, measure: CoverageMeasure) -> i64 {
        self.contracts - self.of(measure)
    }
}

impl store::FromRow for CoverageCounts {
    fn from_row(row: &store::Row) -> store::Result<Self> {
        let count = |name| store::Column::named(row, name);
        Ok(Self {
            contracts: count("contracts")?,
            active: count("active")?,
            described: count("described")?,
            checked: count("checked")?,
            // `READ` is a word of SQL.
            read: count("subscribed")?,
            gated: count("gated")?,
        })
    }
}

impl AddAssign for CoverageCounts {
    fn add_assign(&mut self, other: Self) {
        self.contracts += other.contracts;
        self.active += other.active;
        self.described += other.described;
        self.checked += other.checked;
        self.read += other.read;
        self.gated += other.gated;
    }
}
