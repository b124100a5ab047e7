//! Following fields along their links, with one query for each step.

use std::collections::{BTreeSet, HashMap, HashSet};

use contract::path::is_within;

use super::{Link, Links, Tie, load};
use crate::base::db::Store;
use crate::base::error::Result;
use crate::base::lineage::Direction;

const MAX_STOPS: usize = 50_000;
/// A field that is copied into itself would nest for ever.
const MAX_INNER_LENGTH: usize = 300;

/// A field, a column, or a whole table.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Spot {
    pub(crate) contract: Option<String>,
    /// The table's name with its schema and alone, for a column that is no contract's field.
    pub(crate) table: Option<(String, String)>,
    /// The contract's path, else the column's name. Empty for all of them.
    pub(crate) path: String,
    /// The part of it that is meant, such as `.email` of a struct that was copied whole.
    pub(crate) inner: String,
}

impl Spot {
    pub(crate) fn field(contract: &str, path: &str) -> Self {
        Self {
            contract: Some(contract.to_owned()),
            path: path.to_owned(),
            ..Self::default()
        }
    }

    /// The contract, if this is one of its paths.
    pub(crate) fn described_by(&self) -> Option<&String> {
        self.contract.as_ref().filter(|_| self.table.is_none())
    }

    pub(crate) fn full_path(&self) -> String {
        format!("{}{}", self.path, self.inner)
    }
}

pub(crate) struct Stop {
    pub(crate) spot: Spot,
    /// The loosest tie on the best way to it.
    pub(crate) tie: Tie,
    /// 0 for a start.
    pub(crate) depth: usize,
    /// The last hop of that way.
    pub(crate) by: Option<usize>,
}

/// One link, between two stops. `near` is on the side of the start.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Hop {
    pub(crate) near: usize,
    pub(crate) far: usize,
    pub(crate) tie: Tie,
    /// In the direction of the data.
    pub(crate) through: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Trace {
    /// The starts come first. Each spot appears once, so a cycle ends.
    pub(crate) stops: Vec<Stop>,
    pub(crate) hops: Vec<Hop>,
    /// There was more than fits.
    pub(crate) is_cut: bool,
}

impl Trace {
    /// All but the starts, nearest first, each with the hop that led to it. A field of which
    /// several parts were reached comes once.
    pub(crate) fn reached(&self) -> Vec<(&Stop, &Hop)> {
        let stops = self.stops.iter();
        let mut all = Vec::from_iter(stops.filter_map(|stop| Some((stop, &self.hops[stop.by?]))));
        all.sort_by_key(|(stop, _)| (stop.tie, stop.depth));
        let mut seen = HashSet::new();
        all.retain(|(Stop { spot, .. }, _)| seen.insert((&spot.contract, &spot.table, &spot.path)));
        all.sort_by_key(|(stop, _)| (stop.depth, &stop.spot));
        all
    }
}

/// Keeps the links that it has read, for the next trace.
pub(crate) struct Tracer {
    direction: Direction,
    links: HashMap<String, Links>,
}

impl Tracer {
    pub(crate) fn new(direction: Direction) -> Self {
        Self {
            direction,
            links: HashMap::new(),
        }
    }

    /// Reads the links of those contracts that are new to it.
    pub(crate) async fn load(&mut self, store: &mut Store, ids: BTreeSet<String>) -> Result<()> {
        let ids = Vec::from_iter(ids.into_iter().filter(|id| !self.links.contains_key(id)));
        for ids in ids.chunks(1000) {
            let found = load(store, ids, self.direction).await?;
            self.links
                .extend(ids.iter().map(|id| (id.clone(), Links::default())));
            for link in found {
                if let Some((id, path)) = link.near(self.direction) {
                    let (links, path) = (self.links.entry(id.to_owned()), path.to_owned());
                    links.or_default().add(path, link);
                }
            }
        }
        Ok(())
    }

    /// Whether a contract that was loaded has any link on this side.
    pub(crate) fn has_links(&self, id: &str) -> bool {
        self.links.get(id).is_some_and(|own| !own.all.is_empty())
    }

    /// Goes on from each stop whose tie is no looser than `loosest`. Looser ones are ends.
    pub(crate) async fn trace(
        &mut self,
        store: &mut Store,
        starts: Vec<Spot>,
        loosest: Tie,
    ) -> Result<Trace> {
        let mut places: HashMap<Spot, usize> = starts.iter().cloned().zip(0..).collect();
        let start = |spot| Stop {
            spot,
            tie: Tie::Copied,
            depth: 0,
            by: None,
        };
        let mut trace = Trace {
            stops: starts.into_iter().map(start).collect(),
            ..Trace::default()
        };
        let mut hops: HashMap<Hop, usize> = HashMap::new();
        let mut frontier = BTreeSet::from_iter(0..trace.stops.len());
        while !frontier.is_empty() {
            let spots = frontier.iter().map(|at| &trace.stops[*at].spot);
            let ids = spots.filter_map(Spot::described_by).cloned().collect();
            self.load(store, ids).await?;
            for near in std::mem::take(&mut frontier) {
                let from = &trace.stops[near];
                let (from, so_far, depth) = (from.spot.clone(), from.tie, from.depth + 1);
                let Some(links) = from.described_by().and_then(|id| self.links.get(id)) else {
                    continue;
                };
                let path = from.full_path();
                for link in links.touching(&path) {
                    let tie = so_far.max(link.tie);
                    let spot = self.far(link, &path, so_far);
                    let known = places.get(&spot).copied();
                    if known.is_none() && trace.stops.len() >= MAX_STOPS {
                        trace.is_cut = true;
                        continue;
                    }
                    let far = known.unwrap_or(trace.stops.len());
                    let hop = Hop {
                        near,
                        far,
                        tie: link.tie,
                        through: link.through.clone(),
                    };
                    let by = Some(*hops.entry(hop).or_insert_with_key(|hop| {
                        trace.hops.push(hop.clone());
                        trace.hops.len() - 1
                    }));
                    let stop = Stop {
                        spot,
                        tie,
                        depth,
                        by,
                    };
                    match known {
                        Some(far) if trace.stops[far].tie <= tie => continue,
                        Some(far) => trace.stops[far] = stop,
                        None => {
                            places.insert(stop.spot.clone(), far);
                            trace.stops.push(stop);
                        }
                    }
                    frontier.extend((tie <= loosest).then_some(far));
                }
            }
        }
        Ok(trace)
    }

    /// Where a link leads from `path`. Once no value is carried, only whole tables are told apart.
    fn far(&self, link: &Link, path: &str, so_far: Tie) -> Spot {
        let near = link.near(self.direction).map_or("", |(_, near)| near);
        let inner = match link.tie == Tie::Copied && is_within(path, near) {
            true if path.len() - near.len() <= MAX_INNER_LENGTH => &path[near.len()..],
            _ => "",
        };
        let (inner, address) = (inner.to_owned(), &link.address);
        match (self.direction, &link.contract, &link.path) {
            (Direction::Upstream, ..) => Spot {
                inner,
                ..Spot::field(&link.upstream, &link.upstream_path)
            },
            (_, Some(id), _) if !so_far.carries_value() || link.column.is_none() => {
                Spot::field(id, &link.object)
            }
            (_, Some(id), Some(path)) => Spot {
                inner,
                ..Spot::field(id, path)
            },
            (_, contract, _) => Spot {
                contract: contract.clone(),
                table: Some((address.dotted(), address.name.clone())),
                path: (link.column.clone())
                    .filter(|_| so_far.carries_value())
                    .unwrap_or_default(),
                inner: String::new(),
            },
        }
    }
}
