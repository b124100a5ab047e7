//! What runs measure beside their checks. Each speaks for one object on one server.

use std::cmp::Reverse;
use std::collections::HashMap;

use jiff::Timestamp;
use store::Insert;

use crate::base::db::{Store, Tx};
use crate::base::{Result, secrets};

/// The time of data that has rows and no times.
pub(super) const NO_TIME: i64 = i64::MIN;
/// The time of data whose times could not be read.
pub(super) const UNREADABLE_TIME: i64 = i64::MIN + 1;
/// The origin of a mark that holds wherever the reports came from.
pub(super) const ANY_ORIGIN: &str = "*";

/// Of two at one time the worse stays, so that the order of arrival does not matter.
const OBSERVATIONS: Insert = Insert {
    table: "observations",
    columns: "contract, identity, object, server, origin, promise, kind, source, value, note, checked_at",
    on_conflict:
        "ON CONFLICT (contract, identity) DO UPDATE
        SET source = excluded.source, value = excluded.value, note = excluded.note,
            checked_at = excluded.checked_at
        WHERE (excluded.checked_at, observations.value) > (observations.checked_at, excluded.value)",
};

words! {
    pub(super) enum Kind {
        /// Every report gives this one. It is never discarded, so a server that has reported goes on counting.
        Seen = "seen",
        /// 0, with the error as the note, if the data could not be reached.
        Reached = "reached",
        /// A run about the whole contract had checks that name no object.
        Checked = "checked",
        DataTime = "data_time",
        Rows = "rows",
        RowsInPeriod = "rows_in_period",
        Completeness = "completeness",
        /// A new version put the object in another place.
        Moved = "moved",
        Retired = "retired",
        /// The state, as the note, that an earlier release had stored.
        Carried = "carried",
    }
}

impl Kind {
    /// The others are facts about the data, whoever saw them.
    pub(super) fn belongs_to_source(self) -> bool {
        matches!(self, Self::Reached | Self::Checked | Self::Completeness)
    }

    /// Reports from before a mark do not count.
    pub(super) fn is_mark(self) -> bool {
        matches!(self, Self::Moved | Self::Retired)
    }
}

record! {
    #[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
    pub(super) struct Observation {
        pub(super) identity: String,
        /// Empty if the report was not known to be about any one object.
        pub(super) object: String,
        /// Empty if the report named none.
        pub(super) server: String,
        /// The place that the tool reported, as JSON. It tells two places apart that the contract does not.
        pub(super) origin: String,
        /// The key of the one promise that it was measured for, or empty for all.
        pub(super) promise: String,
        pub(super) kind: Kind,
        pub(super) source: String,
        pub(super) value: i64,
        pub(super) note: Option<String>,
        pub(super) checked_at: Timestamp,
    }
}

/// Who saw which data, and when.
#[derive(Clone, Copy)]
pub(super) struct Sighting<'a> {
    pub(super) object: &'a str,
    pub(super) server: &'a str,
    pub(super) origin: &'a str,
    pub(super) source: &'a str,
    pub(super) at: Timestamp,
}

impl Sighting<'_> {
    pub(super) fn of(self, kind: Kind, promise: &str, value: i64) -> Observation {
        let own = if kind.belongs_to_source() {
            self.source
        } else {
            ""
        };
        let parts = [
            self.object,
            self.server,
            self.origin,
            promise,
            kind.as_str(),
            own,
        ];
        Observation {
            identity: secrets::hash_parts(parts),
            object: self.object.to_owned(),
            server: self.server.to_owned(),
            origin: self.origin.to_owned(),
            promise: promise.to_owned(),
            kind,
            source: self.source.to_owned(),
            value,
            note: None,
            checked_at: self.at,
        }
    }
}

impl Observation {
    /// The greater one stands.
    pub(super) fn precedence(&self) -> (Timestamp, Reverse<i64>) {
        (self.checked_at, Reverse(self.value))
    }
}

pub(super) fn query(id: &str) -> store::Query {
    sql!("SELECT * FROM observations WHERE contract = $1", id)
}

pub(super) async fn load(store: &mut Store, id: &str) -> Result<Vec<Observation>> {
    query(id).all(store).await
}

pub(super) async fn keep_newest<'a>(
    tx: &mut Tx,
    id: &str,
    observations: impl IntoIterator<Item = &'a Observation>,
) -> Result<()> {
    let mut all = Vec::from_iter(observations);
    all.sort_by_key(|observation| observation.precedence());
    let newest: HashMap<_, _> = all.into_iter().map(|o| (&o.identity, o)).collect();
    let rows = newest.into_values().map(|o| {
        row![
            id,
            o.identity,
            o.object,
            o.server,
            o.origin,
            o.promise,
            o.kind,
            o.source,
            o.value,
            o.note,
            o.checked_at
        ]
    });
    tx.insert_now(&OBSERVATIONS, rows.collect()).await
}

pub(super) async fn delete(tx: &mut Tx, id: &str, identities: &[&String]) -> Result<()> {
    for some in identities.chunks(200) {
        sql!(
            "DELETE FROM observations WHERE contract = $1 AND identity IN [list]",
            id
        )
        .list(some)
        .run(tx)
        .await?;
    }
    Ok(())
}
