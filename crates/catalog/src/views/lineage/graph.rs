//! The part of the lineage that somebody has opened. It costs two queries for each step.

use std::collections::{BTreeSet, HashMap, HashSet};

use api::HealthState;
use store::{FromRow, Row};

use super::{LineageArea, fields};
use crate::base::contracts::{self, Current, OPEN_INCIDENTS};
use crate::base::db::Store;
use crate::base::field_links::Tie;
use crate::base::lineage::{Direction, Evidence, LinkSource, links};
use crate::base::{Actor, Result};
use crate::features::subscriptions::HIDDEN_NAME;

pub const MAX_STEPS: usize = 20;
/// Of one contract on one side. The unwell come first, and the rest are counted.
const MAX_NEIGHBOURS: i64 = 12;
const MAX_NODES: usize = 400;

/// Which contracts show their neighbours.
#[derive(Debug, Clone, PartialEq)]
pub struct Unfolding {
    /// Those nearer than this many steps do, unless they are `closed`.
    pub depth: usize,
    pub opened: BTreeSet<String>,
    pub closed: BTreeSet<String>,
    /// Those that list their fields.
    pub fields: BTreeSet<String>,
    /// The field of the contract in the middle whose way is shown, in place of all neighbours.
    pub traced: Option<String>,
}

impl Default for Unfolding {
    fn default() -> Self {
        Self {
            depth: 2,
            opened: BTreeSet::new(),
            closed: BTreeSet::new(),
            fields: BTreeSet::new(),
            traced: None,
        }
    }
}

impl Unfolding {
    fn is_open(&self, id: &str, steps: usize) -> bool {
        steps == 0 || self.opened.contains(id) || (steps < self.depth && !self.closed.contains(id))
    }

    /// The same, with an open node closed or a closed one opened.
    pub fn toggling(&self, node: &Node) -> Self {
        let mut next = self.clone();
        next.opened.remove(&node.id);
        next.closed.remove(&node.id);
        match (node.is_open, node.steps < self.depth) {
            (true, true) => drop(next.closed.insert(node.id.clone())),
            (false, false) => drop(next.opened.insert(node.id.clone())),
            _ => {}
        }
        next
    }

    /// The same, with a node's fields listed or no longer listed.
    pub fn toggling_fields(&self, node: &Node) -> Self {
        let mut next = self.clone();
        if !next.fields.remove(&node.id) {
            next.fields.insert(node.id.clone());
        }
        next
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum NodeKind {
    /// With how many of its incidents are open.
    Contract(HealthState, usize),
    /// Named in an `upstream` list, and never published.
    Unpublished,
    /// A dashboard, model or job. Its `id` is that of the contract that it reads.
    Subscriber,
    /// A table without a contract, on the way of a field.
    Table,
    /// This many neighbours of the contract `id` did not fit.
    More(usize),
}

#[derive(Debug, Clone)]
pub struct Node {
    pub kind: NodeKind,
    pub id: String,
    pub title: String,
    pub team: String,
    /// `None` for the contract in the middle.
    pub side: Option<Direction>,
    pub steps: usize,
    /// How many neighbours it has further out.
    pub further: usize,
    pub is_open: bool,
    pub fields: Vec<FieldRow>,
    /// How many of its fields did not fit.
    pub more_fields: usize,
}

impl Node {
    pub(super) fn new(kind: NodeKind, id: &str, side: Option<Direction>, steps: usize) -> Self {
        Self {
            kind,
            id: id.to_owned(),
            title: id.to_owned(),
            team: String::new(),
            side,
            steps,
            further: 0,
            is_open: false,
            fields: Vec::new(),
            more_fields: 0,
        }
    }
}

#[derive(Debug, Clone)]
pub struct FieldRow {
    pub path: String,
    pub label: String,
    /// Whether its contract has a field of this path.
    pub is_field: bool,
    pub is_traced: bool,
}

impl FieldRow {
    pub(super) fn new(path: &str, is_traced: bool) -> Self {
        Self {
            path: path.to_owned(),
            label: if path.is_empty() { "all of it" } else { path }.to_owned(),
            is_field: false,
            is_traced,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct FieldEdge {
    /// The places in [`Node::fields`] at which it starts and ends.
    pub rows: (usize, usize),
    pub tie: Tie,
}

/// The data flows `from` one node `to` another, each given by its place in [`Graph::nodes`].
#[derive(Debug, Clone)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// Empty for the edge of a [`NodeKind::More`].
    pub sources: Vec<LinkSource>,
    pub job: Option<String>,
    /// Set if it joins two fields.
    pub fields: Option<FieldEdge>,
}

#[derive(Debug, Clone, Default)]
pub struct Graph {
    /// The first is the contract in the middle.
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

record! {
    struct FarEnd {
        far: String,
        title: Option<String>,
        team: Option<String>,
        health: Option<HealthState>,
        open_incidents: usize,
        subscriber: bool,
        total: usize,
    }
}

struct Link(Evidence, FarEnd);

impl FromRow for Link {
    fn from_row(row: &Row) -> store::Result<Self> {
        Ok(Self(Evidence::from_row(row)?, FarEnd::from_row(row)?))
    }
}

/// The first few neighbours of each contract, and how many it has.
async fn neighbours(store: &mut Store, ids: &[String], side: Direction) -> Result<Vec<Link>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let subscribers = match side {
        Direction::Upstream => "",
        Direction::Downstream => {
            "UNION ALL SELECT contract, name, 0, 0, 0, 0, NULL,
                 CASE WHEN reader IS NOT NULL AND $2 = 1 THEN $3 ELSE name END, team, NULL, 0, 1
             FROM subscriptions WHERE contract IN [list] AND downstream IS NULL"
        }
    };
    let text = format!(
        "SELECT * FROM (
             SELECT n.*, COUNT(*) OVER (PARTITION BY near) AS total,
                 ROW_NUMBER() OVER (PARTITION BY near ORDER BY subscriber,
                     CASE health WHEN 'failing' THEN 0 WHEN 'stale' THEN 1 WHEN 'degraded' THEN 2 ELSE 3 END,
                     open_incidents DESC, far, team) AS place
             FROM (SELECT l.*, c.title, c.owner AS team, c.health, {OPEN_INCIDENTS} AS open_incidents,
                       CAST(0 AS BIGINT) AS subscriber
                   FROM ({}) l LEFT JOIN contracts c ON c.id = l.far {subscribers}) n) ranked
         WHERE place <= $1 ORDER BY place",
        links(side)
    );
    let query = match side {
        Direction::Upstream => sql!(text, MAX_NEIGHBOURS),
        Direction::Downstream => sql!(text, MAX_NEIGHBOURS, store.is_for_guest, HIDDEN_NAME),
    };
    let mut found: Vec<Link> = query.list(ids).all(store).await?;
    for Link(evidence, _) in &mut found {
        evidence.job.take_if(|_| store.is_for_guest);
    }
    Ok(found)
}

#[derive(Default)]
struct Builder {
    graph: Graph,
    places: HashMap<String, usize>,
    joined: HashSet<(usize, usize)>,
}

impl Builder {
    fn add(&mut self, near: usize, side: Direction, kind: NodeKind, id: &str) -> usize {
        let nodes = &mut self.graph.nodes;
        nodes.push(Node::new(kind, id, Some(side), nodes[near].steps + 1));
        nodes.len() - 1
    }

    fn join(
        &mut self,
        near: usize,
        far: usize,
        side: Direction,
        how: (Vec<LinkSource>, Option<String>),
    ) {
        let (from, to) = match side {
            Direction::Upstream => (far, near),
            Direction::Downstream => (near, far),
        };
        if self.joined.insert((from, to)) {
            let (sources, job) = how;
            self.graph.edges.push(Edge {
                from,
                to,
                sources,
                job,
                fields: None,
            });
        }
    }

    /// Adds the neighbours of one contract. Returns the ids of the contracts that are new.
    fn open(&mut self, id: &str, side: Direction, links: Vec<Link>) -> Vec<String> {
        let near = self.places[id];
        let mut left_out = links.first().map_or(0, |link| link.1.total);
        let mut new = Vec::new();
        for Link(evidence, end) in links {
            let known = self.places.get(&end.far).filter(|_| !end.subscriber);
            let far = match known {
                Some(place) => *place,
                None if self.graph.nodes.len() >= MAX_NODES => continue,
                None if end.subscriber => self.add(near, side, NodeKind::Subscriber, id),
                None => {
                    let kind = end.health.map_or(NodeKind::Unpublished, |health| {
                        NodeKind::Contract(health, end.open_incidents)
                    });
                    let place = self.add(near, side, kind, &end.far);
                    self.places.insert(end.far.clone(), place);
                    new.extend(end.health.map(|_| end.far.clone()));
                    place
                }
            };
            if let (Some(title), Some(team)) = (end.title, end.team) {
                (self.graph.nodes[far].title, self.graph.nodes[far].team) = (title, team);
            }
            let mut sources = evidence.sources();
            sources.extend(end.subscriber.then_some(LinkSource::Subscription));
            self.join(near, far, side, (sources, evidence.job));
            left_out -= 1;
        }
        if left_out > 0 {
            let more = self.add(near, side, NodeKind::More(left_out), id);
            self.join(near, more, side, (Vec::new(), None));
        }
        new
    }
}

impl LineageArea<'_> {
    pub async fn graph(self, actor: &Actor, id: &str, unfolding: &Unfolding) -> Result<Graph> {
        let mut store = self.db.browse(actor).await?;
        let (title, team, health, open_incidents): (String, String, HealthState, usize) = sql!(
            format!("SELECT title, owner, health, {OPEN_INCIDENTS} FROM contracts c WHERE id = $1"),
            id
        )
        .optional(&mut store)
        .await?
        .ok_or_else(|| contracts::not_found(id))?;
        let mut builder = Builder::default();
        builder.places.insert(id.to_owned(), 0);
        builder.graph.nodes.push(Node {
            title,
            team,
            is_open: true,
            ..Node::new(NodeKind::Contract(health, open_incidents), id, None, 0)
        });
        let sides = [Direction::Downstream, Direction::Upstream];
        let mut frontiers = sides.map(|side| (side, vec![id.to_owned()]));
        for steps in 0..=MAX_STEPS {
            for (side, frontier) in &mut frontiers {
                let mut by_contract: HashMap<String, Vec<Link>> = HashMap::new();
                for link in neighbours(&mut store, frontier, *side).await? {
                    by_contract
                        .entry(link.0.near.clone())
                        .or_default()
                        .push(link);
                }
                for id in std::mem::take(frontier) {
                    let mut links = by_contract.remove(&id).unwrap_or_default();
                    let node = &mut builder.graph.nodes[builder.places[&id]];
                    node.further += links.first().map_or(0, |link| link.1.total);
                    node.is_open = unfolding.is_open(&id, steps);
                    if !node.is_open {
                        continue;
                    }
                    if steps == MAX_STEPS && !links.is_empty() {
                        let (near, total) = (builder.places[&id], links.swap_remove(0).1.total);
                        let more = builder.add(near, *side, NodeKind::More(total), &id);
                        builder.join(near, more, *side, (Vec::new(), None));
                    } else {
                        frontier.extend(builder.open(&id, *side, links));
                    }
                }
            }
        }
        for node in &mut builder.graph.nodes {
            if matches!(node.kind, NodeKind::Contract(..)) && unfolding.fields.contains(&node.id) {
                let current = Current::get(&mut store, &node.id).await?;
                fields::fill_rows(node, &current, true);
            }
        }
        Ok(builder.graph)
    }
}
