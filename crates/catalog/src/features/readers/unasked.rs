//! What discovered readers mean for a change, besides the questions to their teams.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use api::{Consumer, ReaderKind, StillRead, UnaskedReader};
use contract::path::overlaps;
use contract::{Change, Level};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::row::{ROWS, distinction};
use super::trace::EVERYTHING;
use super::{ReaderState, Row};
use crate::base::contracts::{Current, holders};
use crate::base::db::Store;
use crate::base::{Result, words};
use crate::features::subscriptions;

record! {
    struct Brief {
        id: i64,
        name: String,
        kind: ReaderKind,
        reason: Option<String>,
        team: Option<String>,
        url: Option<String>,
        state: ReaderState,
        fields: Vec<String>,
        last_read_at: Option<Timestamp>,
    }
}

/// The readers that some changes break, and for which nobody answers. Each list is by name.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Unasked {
    /// The notice runs for them.
    pub(crate) unclaimed: Vec<UnaskedReader>,
    /// They hold nothing up.
    pub(crate) occasional: Vec<UnaskedReader>,
    /// They stand, and would hold it up but for a decision.
    #[serde(default)]
    pub(crate) dismissed: Vec<UnaskedReader>,
}

/// As for subscriptions, a change outside every object may concern anyone.
pub(crate) fn is_broken_by(current: &Current, fields: &[String], change: &Change) -> bool {
    let is_object = |path: &str| current.model.objects.iter().any(|own| own.name == path);
    change.level == Level::Breaking
        && (subscriptions::reads(fields, &change.path) || !holders(&change.path).any(is_object))
}

impl Unasked {
    pub(crate) async fn of(
        store: &mut Store,
        current: &Current,
        changes: &[Change],
    ) -> Result<Self> {
        let breaking = Vec::from_iter(changes.iter().filter(|own| own.level == Level::Breaking));
        if breaking.is_empty() || current.is_draft() {
            return Ok(Self::default());
        }
        let mut rows: Vec<Brief> = sql!(
            "SELECT id, name, kind, team, url, state, fields, last_read_at,
                 COALESCE(reason, claim_reason) AS reason
             FROM readers WHERE contract = $1 AND (state IN ('unclaimed', 'occasional')
                 OR (standing = 1 AND (state IN ('muted', 'set_aside')
                     OR (state = 'own' AND (was_unclaimed = 1 OR claimed_by IS NOT NULL)))))",
            current.id
        )
        .all(store)
        .await?;
        rows.retain(|row| (breaking.iter()).any(|own| is_broken_by(current, &row.fields, own)));
        rows.sort_by_key(|row| {
            (
                row.state != ReaderState::Unclaimed,
                row.state == ReaderState::Occasional,
                row.id,
            )
        });
        // A user may be known from several sources.
        let mut readers = BTreeMap::new();
        for row in rows {
            let first = UnaskedReader {
                id: row.id,
                name: row.name.clone(),
                team: row.team.clone(),
                fields: row.fields.clone(),
                reason: row.reason.filter(|_| row.state != ReaderState::Occasional),
                ..UnaskedReader::default()
            };
            let entry = readers.entry((row.name, row.team, distinction(row.kind, row.id)));
            let (state, reader) = entry.or_insert((row.state, first));
            if *state == row.state {
                reader.fields = subscriptions::union(&reader.fields, &row.fields);
            }
            reader.url = reader.url.take().or(row.url);
            reader.last_read_at = reader.last_read_at.max(row.last_read_at);
        }
        let mut unasked = Self::default();
        for (state, reader) in readers.into_values() {
            match state {
                ReaderState::Unclaimed => unasked.unclaimed.push(reader),
                ReaderState::Occasional => unasked.occasional.push(reader),
                _ => unasked.dismissed.push(reader),
            }
        }
        Ok(unasked)
    }

    /// Leaves what a guest may see: how many there are, and their teams and fields.
    pub(crate) fn hide_names(&mut self) {
        let lists = [
            &mut self.unclaimed,
            &mut self.occasional,
            &mut self.dismissed,
        ];
        for reader in lists.into_iter().flatten() {
            subscriptions::HIDDEN_NAME.clone_into(&mut reader.name);
            (reader.url, reader.reason) = (None, None);
        }
    }

    /// A paragraph for a notice. Empty if there are none.
    pub(crate) fn describe_occasional(&self) -> String {
        let named = |own: &UnaskedReader| Some(format!("`{}` of {}", own.name, own.team.as_ref()?));
        match words::list(self.occasional.iter().filter_map(named)) {
            names if names.is_empty() => names,
            names => format!("It breaks what was read now and then by {names}."),
        }
    }

    /// The teams that are told, and not asked.
    pub(crate) fn teams(&self) -> BTreeSet<String> {
        let teams = self.occasional.iter().filter_map(|own| own.team.clone());
        teams.collect()
    }
}

pub(crate) async fn has_unclaimed(store: &mut Store, contract: &str) -> Result<bool> {
    let text = "SELECT id FROM readers WHERE contract = $1 AND state = 'unclaimed' LIMIT 1";
    sql!(text, contract).exists(store).await
}

/// Fills in, for each team that is asked, the newest read of each field that breaks for it.
pub(crate) async fn add_still_read(
    store: &mut Store,
    contract: &str,
    changes: &[Change],
    consumers: &mut [Consumer],
) -> Result<()> {
    if !consumers.iter().any(|consumer| consumer.affected) {
        return Ok(());
    }
    let text = format!(
        "{ROWS} WHERE r.contract = $1 AND r.state IN ('subscribed', 'occasional', 'muted')"
    );
    let mut of_team: HashMap<String, Vec<Row>> = HashMap::new();
    for row in sql!(text, contract).all::<Row, _>(store).await? {
        let team = row.team.clone().unwrap_or_default();
        of_team.entry(team).or_default().push(row);
    }
    let now = store.now;
    for consumer in consumers {
        let rows = of_team.get(&consumer.team).map_or(&[][..], Vec::as_slice);
        let paths = BTreeSet::from_iter(consumer.changes.iter().map(|at| &changes[*at].path));
        let newest = |path: &String| {
            let is_hit = |own: &str| path.is_empty() || own == EVERYTHING || overlaps(own, path);
            let reads = rows.iter().flat_map(|row| {
                let fields = row.live_fields(now).filter(|(own, _)| is_hit(own));
                fields.map(move |(_, field)| (field.last_read_at, row.reported_at, &row.name))
            });
            let (last_read_at, reported_at, reader) = reads.max()?;
            Some(StillRead {
                path: path.clone(),
                reader: reader.clone(),
                last_read_at,
                reported_at,
            })
        };
        consumer.still_read = paths.into_iter().filter_map(newest).collect();
    }
    Ok(())
}
