//! Who reads each field of a contract, which fields nobody has read, and on what evidence.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use api::ReaderKind;
use jiff::Timestamp;
use serde::Serialize;

use super::trace::EVERYTHING;
use super::{FieldUse, KnownReader, ReaderSource, ReaderState, ReadersArea, of_contract, sources};
use crate::base::access::Action;
use crate::base::contracts::{Current, holders};
use crate::base::{Actor, Error, Paging, Result};
use crate::features::subscriptions;

/// For each field of a page. The field's own answer has all.
const READERS_SHOWN: usize = 10;

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct ContractUsage {
    /// In the contract's order.
    pub items: Vec<FieldUsage>,
    /// The `cursor` of the next page, or null on the last.
    pub next: Option<String>,
    /// The fields of the whole contract that no source shows a read of, and nobody subscribes to.
    /// Empty while there are no `sources`, since nothing is known then.
    pub unread: Vec<String>,
    /// The evidence: the sources that have shown a read of this contract.
    pub sources: Vec<ReaderSource>,
    /// How many sources have shown none. They may not cover it.
    pub other_sources: usize,
}

/// The owner's own reads count for nothing.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct FieldUsage {
    pub path: String,
    /// The other teams that subscribe to it.
    pub teams: Vec<String>,
    pub reader_count: usize,
    /// The most recent first.
    pub readers: Vec<FieldReader>,
    /// At least so many queries. Null where no source counts them.
    pub calls: Option<u64>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_read_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct FieldReader {
    pub id: i64,
    pub name: String,
    pub kind: ReaderKind,
    pub team: Option<String>,
    pub url: Option<String>,
    pub state: ReaderState,
    pub calls: Option<u64>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_read_at: Option<Timestamp>,
}

/// Finds what overlaps a path, in a time that does not grow with the number of paths.
struct ByPath<'a, T> {
    at: HashMap<&'a str, Vec<T>>,
    below: HashMap<&'a str, Vec<T>>,
}

impl<'a, T: Copy> ByPath<'a, T> {
    fn new(items: impl Iterator<Item = (&'a str, T)>) -> Self {
        let (mut at, mut below) = (HashMap::<_, Vec<T>>::new(), HashMap::<_, Vec<T>>::new());
        for (path, item) in items {
            at.entry(path).or_default().push(item);
            for holder in holders(path).skip(1) {
                below.entry(holder).or_default().push(item);
            }
        }
        Self { at, below }
    }

    fn overlapping(&self, path: &str) -> impl Iterator<Item = T> {
        let above = holders(path).chain([EVERYTHING]);
        let lists = above.filter_map(|holder| self.at.get(holder));
        lists.chain(self.below.get(path)).flatten().copied()
    }
}

/// A log and the statistics may count the same queries, so one reader's counts are not added up.
fn readers<'a>(reads: impl Iterator<Item = (&'a KnownReader, &'a FieldUse)>) -> Vec<FieldReader> {
    let mut found = BTreeMap::new();
    for (reader, used) in reads {
        let own = found.entry((&reader.name, &reader.team));
        let (shown, calls, last) = own.or_insert((reader, None, None));
        if reader.standing && !shown.standing {
            *shown = reader;
        }
        (*calls, *last) = (used.calls.max(*calls), used.last_read_at.max(*last));
    }
    let mut found = Vec::from_iter(found.into_values());
    found.sort_by_key(|(_, calls, last)| Reverse((*last, *calls)));
    let shown = |(reader, calls, last_read_at): (&KnownReader, _, _)| FieldReader {
        id: reader.id,
        name: reader.name.clone(),
        kind: reader.kind,
        team: reader.team.clone(),
        url: reader.url.clone(),
        state: reader.state,
        calls,
        last_read_at,
    };
    found.into_iter().map(shown).collect()
}

impl ReadersArea<'_> {
    /// With `field`, only that one, and all its readers.
    pub async fn usage(
        self,
        actor: &Actor,
        id: &str,
        field: Option<&str>,
        paging: &Paging,
    ) -> Result<ContractUsage> {
        actor.require(Action::ReadInternal)?;
        let mut store = self.db.read().await?;
        let current = Current::get(&mut store, id).await?;
        let mut paths = Vec::from_iter(current.model.fields().into_iter().map(|at| at.path));
        let found = of_contract(&mut store, id).await?;
        let subscribed: Vec<(String, Vec<String>)> = sql!(
            "SELECT team, fields FROM subscriptions WHERE contract = $1 AND team <> $2",
            id,
            current.owner
        )
        .all(&mut store)
        .await?;
        let (sources, other_sources) = sources::covering(&mut store, id).await?;

        let others = found.iter().filter(|own| own.state != ReaderState::Own);
        let reads = ByPath::new(others.flat_map(|reader| {
            (reader.uses.iter()).map(move |used| (used.path.as_str(), (reader, used)))
        }));
        let teams = subscribed.iter().flat_map(|(team, fields)| {
            let all = fields.is_empty().then_some(EVERYTHING);
            let paths = fields.iter().map(String::as_str).chain(all);
            paths.map(move |path| (path, team))
        });
        let teams = ByPath::new(BTreeSet::from_iter(teams).into_iter());
        let is_unread = |path: &&String| {
            !sources.is_empty()
                && reads.overlapping(path).next().is_none()
                && teams.overlapping(path).next().is_none()
        };
        let unread = paths.iter().filter(is_unread).cloned().collect();
        if let Some(field) = field {
            if !subscriptions::paths(&current.model).contains(field) {
                let message = format!("`{id}` has no field `{field}`.");
                return Err(Error::invalid("field", message));
            }
            paths = vec![field.to_owned()];
        }
        let page = paging.slice(paths)?.map(|path| {
            let mut readers = readers(reads.overlapping(&path));
            let reader_count = readers.len();
            let calls = readers.iter().filter_map(|own| own.calls);
            let calls = calls.reduce(u64::saturating_add);
            if field.is_none() {
                readers.truncate(READERS_SHOWN);
            }
            FieldUsage {
                teams: Vec::from_iter(BTreeSet::from_iter(teams.overlapping(&path).cloned())),
                reader_count,
                calls,
                last_read_at: readers.first().and_then(|own| own.last_read_at),
                readers,
                path,
            }
        });
        Ok(ContractUsage {
            items: page.items,
            next: page.next,
            unread,
            sources,
            other_sources,
        })
    }
}
