//! Which fields are built from which: the stored links, and the walk along them.

mod trace;

use std::collections::{BTreeSet, HashMap};

use api::Flow;
use contract::address::Address;
use store::{Column, FromRow, Json, Row};

pub(crate) use trace::{Spot, Trace, Tracer};

use crate::base::contracts::holders;
use crate::base::db::Store;
use crate::base::error::Result;
use crate::base::lineage::Direction;

words! {
    /// What of a built table a link leads to.
    pub(crate) enum Part {
        Column = "column",
        Rows = "rows",
        /// Any column that is not listed.
        Others = "others",
    }
}

words! {
    /// What one field does for another, the closest tie first.
    #[derive(PartialOrd, Ord)]
    pub enum Tie {
        /// Its value arrives unchanged.
        Copied = "copied",
        /// Its value goes into an expression.
        Computed = "computed",
        /// It may reach the table, whose source does not say in which column.
        Unstated = "unstated",
        /// It only filters, joins, groups or sorts the rows.
        Filters = "filters",
    }
}

impl Tie {
    pub fn carries_value(self) -> bool {
        self <= Self::Computed
    }
}

/// A row of `field_links`, with its table.
#[derive(Debug, Clone)]
pub(crate) struct Link {
    pub(crate) upstream: String,
    pub(crate) upstream_path: String,
    pub(crate) contract: Option<String>,
    /// Empty where the table has no contract, or is not known to be one of its objects.
    pub(crate) object: String,
    pub(crate) address: Address,
    pub(crate) column: Option<String>,
    /// `None` unless it leads to a field of a contract.
    pub(crate) path: Option<String>,
    pub(crate) tie: Tie,
    pub(crate) through: Vec<String>,
}

impl FromRow for Link {
    fn from_row(row: &Row) -> store::Result<Self> {
        let flow = Flow::parse(&String::named(row, "flow")?);
        Ok(Self {
            upstream: Column::named(row, "upstream")?,
            upstream_path: Column::named(row, "upstream_path")?,
            contract: Column::named(row, "contract")?,
            object: Option::<String>::named(row, "object")?.unwrap_or_default(),
            address: Json::named(row, "address")?.0,
            column: Column::named(row, "column_name")?,
            path: Column::named(row, "path")?,
            tie: match (Part::named(row, "part")?, flow) {
                (Part::Rows, _) | (_, Some(Flow::Filters)) => Tie::Filters,
                (Part::Others, _) => Tie::Unstated,
                (_, Some(Flow::Copied)) => Tie::Copied,
                _ => Tie::Computed,
            },
            through: Column::named(row, "through")?,
        })
    }
}

impl Link {
    /// The contract and the path from which a walk in this direction takes it.
    fn near(&self, direction: Direction) -> Option<(&str, &str)> {
        match direction {
            Direction::Downstream => Some((&self.upstream, &self.upstream_path)),
            // A column that its contract lacks is no part of any field.
            Direction::Upstream if self.column.is_some() && self.path.is_none() => None,
            Direction::Upstream => {
                let path = self.path.as_ref().unwrap_or(&self.object);
                Some((self.contract.as_ref()?, path))
            }
        }
    }
}

/// The links on one side of one contract.
#[derive(Default)]
struct Links {
    all: Vec<Link>,
    at: HashMap<String, Vec<usize>>,
    /// By each path that holds theirs.
    below: HashMap<String, Vec<usize>>,
}

impl Links {
    fn add(&mut self, path: String, link: Link) {
        let index = self.all.len();
        for holder in holders(&path).skip(1) {
            self.below.entry(holder.to_owned()).or_default().push(index);
        }
        self.at.entry(path).or_default().push(index);
        self.all.push(link);
    }

    /// Those of the path, of what holds it and of what it holds. An empty path holds all.
    fn touching(&self, path: &str) -> Vec<&Link> {
        if path.is_empty() {
            return self.all.iter().collect();
        }
        let above = holders(path).chain([""]).filter_map(|own| self.at.get(own));
        let found = BTreeSet::from_iter(above.chain(self.below.get(path)).flatten());
        found.into_iter().map(|index| &self.all[*index]).collect()
    }
}

async fn load(store: &mut Store, ids: &[String], direction: Direction) -> Result<Vec<Link>> {
    let near = match direction {
        Direction::Downstream => "l.upstream",
        Direction::Upstream => "t.contract",
    };
    let mut links: Vec<Link> = sql!(format!(
        "SELECT l.upstream, l.upstream_path, l.part, l.column_name, l.path, l.flow, l.through,
             t.contract, t.object, t.address
         FROM field_links l JOIN built_tables t ON t.id = l.built WHERE {near} IN [list]"
    ))
    .list(ids)
    .all(store)
    .await?;
    // So that both databases, and every run, find the same way first.
    links.sort_by(|a, b| order(a).cmp(&order(b)));
    Ok(links)
}

fn order(link: &Link) -> impl Ord {
    (
        (link.tie, link.through.len()),
        (&link.contract, &link.address.place, &link.address.name),
        (&link.path, &link.column),
        (&link.upstream, &link.upstream_path, &link.through),
    )
}
