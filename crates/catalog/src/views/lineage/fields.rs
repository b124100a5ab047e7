//! Where one field comes from and where it goes, as lists and as a graph.

use std::collections::{BTreeSet, HashMap};

use api::HealthState;
use serde::Serialize;

use super::graph::{Edge, FieldEdge, FieldRow, Graph, Node, NodeKind};
use super::{LineageArea, impact};
use crate::base::contracts::{Current, OPEN_INCIDENTS};
use crate::base::db::Store;
use crate::base::field_links::{Spot, Tie, Trace, Tracer};
use crate::base::lineage::Direction;
use crate::base::{Actor, Result};

const MAX_BOXES: usize = 60;
const MAX_LINES: usize = 400;
/// Of one box, beside those that are traced.
const MAX_ROWS: usize = 40;
const MAX_LISTED: usize = 200;

/// A field, a column or a whole table at the far end of one or more links.
#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct LinkedField {
    /// Null for a table without one.
    pub contract: Option<String>,
    /// The table, for a column that no contract describes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
    /// The path in the contract, else the name of the column. Empty for a whole table.
    pub path: String,
    /// The loosest tie on the way to it.
    pub flow: Tie,
    /// 1 if no other contract's field lies between.
    pub depth: usize,
    /// The field one step nearer.
    pub via: ViaField,
    /// The columns without a contract in that step, in the direction of the data.
    pub through: Vec<String>,
}

#[derive(Debug, Clone, Serialize, utoipa::ToSchema)]
pub struct ViaField {
    pub contract: String,
    pub path: String,
}

/// A table without a contract is named like the model or view that builds it, which is a reader.
pub(super) fn hide_from_guests(store: &Store, trace: &mut Trace) {
    if !store.is_for_guest {
        return;
    }
    let mut numbers = HashMap::new();
    let spots = trace.stops.iter_mut().map(|stop| &mut stop.spot);
    for spot in spots.filter(|spot| spot.contract.is_none()) {
        let next = numbers.len() + 1;
        let name = format!("table {}", numbers.entry(spot.table.take()).or_insert(next));
        spot.table = Some((name.clone(), name));
    }
    trace.hops.iter_mut().for_each(|hop| hop.through.clear());
}

/// Nearest first.
pub(super) fn linked(trace: &Trace) -> Vec<LinkedField> {
    let reached = trace.reached().into_iter();
    let fields = reached.map(|(stop, hop)| {
        let via = &trace.stops[hop.near].spot;
        LinkedField {
            contract: stop.spot.contract.clone(),
            table: stop.spot.table.clone().map(|(dotted, _)| dotted),
            path: stop.spot.path.clone(),
            flow: stop.tie,
            depth: stop.depth,
            via: ViaField {
                contract: via.contract.clone().unwrap_or_default(),
                path: via.path.clone(),
            },
            through: hop.through.clone(),
        }
    });
    fields.collect()
}

pub struct FieldTrace {
    /// Its full path.
    pub field: String,
    /// Only the tables that it passes, with lines between their fields.
    pub graph: Graph,
    pub upstream: Vec<LinkedField>,
    pub downstream: Vec<LinkedField>,
    /// The graph or a list has only the nearest.
    pub is_cut: bool,
}

/// A box and a row in it.
type End = (usize, usize);

#[derive(Default)]
struct Builder {
    graph: Graph,
    /// By whether it is a contract, and its id or name.
    boxes: HashMap<(bool, String), usize>,
    lines: HashMap<(End, End), usize>,
    is_cut: bool,
}

impl Builder {
    fn end(
        &mut self,
        is_contract: bool,
        name: &str,
        path: &str,
        side: Option<Direction>,
    ) -> Option<End> {
        let nodes = &mut self.graph.nodes;
        let key = (is_contract, name.to_owned());
        if !self.boxes.contains_key(&key) && nodes.len() >= MAX_BOXES {
            return None;
        }
        let place = *self.boxes.entry(key).or_insert_with(|| {
            let kind = match is_contract {
                true => NodeKind::Contract(HealthState::Unknown, 0),
                false => NodeKind::Table,
            };
            nodes.push(Node::new(kind, name, side, 0));
            nodes.len() - 1
        });
        let rows = &mut nodes[place].fields;
        let row = rows.iter().position(|row| row.path == path);
        let row = row.unwrap_or_else(|| {
            rows.push(FieldRow::new(path, true));
            rows.len() - 1
        });
        Some((place, row))
    }

    fn spot(&mut self, spot: &Spot, side: Direction) -> Option<End> {
        match (&spot.contract, &spot.table) {
            (Some(id), _) => self.end(true, id, &spot.path, Some(side)),
            (None, table) => self.end(false, &table.as_ref()?.1, &spot.path, Some(side)),
        }
    }

    fn column(&mut self, written: &str, side: Direction) -> Option<End> {
        let (table, column) = written.rsplit_once('.').unwrap_or((written, ""));
        let name = table.rsplit('.').next().unwrap_or(table);
        self.end(false, name, column, Some(side))
    }

    fn join(&mut self, from: End, to: End, tie: Tie) {
        let edges = &mut self.graph.edges;
        let place = *self.lines.entry((from, to)).or_insert_with(|| {
            let rows = (from.1, to.1);
            edges.push(Edge {
                from: from.0,
                to: to.0,
                sources: Vec::new(),
                job: None,
                fields: Some(FieldEdge { rows, tie }),
            });
            edges.len() - 1
        });
        if let Some(line) = &mut edges[place].fields {
            line.tie = line.tie.min(tie);
        }
    }

    fn add(&mut self, trace: &Trace, side: Direction) {
        self.is_cut |= trace.is_cut;
        for hop in &trace.hops {
            let mut between = Vec::from_iter(&hop.through);
            if side == Direction::Upstream {
                between.reverse();
            }
            // From the middle outwards, so that what does not fit is the far end.
            let mut ends = vec![self.spot(&trace.stops[hop.near].spot, side)];
            if ends[0].is_none() || self.graph.edges.len() >= MAX_LINES {
                self.is_cut = true;
                continue;
            }
            ends.extend(between.into_iter().map(|name| self.column(name, side)));
            ends.push(self.spot(&trace.stops[hop.far].spot, side));
            self.is_cut |= ends.contains(&None);
            if side == Direction::Upstream {
                ends.reverse();
            }
            for (step, pair) in ends.windows(2).enumerate() {
                // A value travels as far as the column that filters.
                let tie = match step == hop.through.len() {
                    true => hop.tie,
                    false => hop.tie.min(Tie::Computed),
                };
                if let (Some(from), Some(to)) = (pair[0], pair[1])
                    && from != to
                {
                    self.join(from, to, tie);
                }
            }
        }
    }
}

/// Puts a contract's rows in its own order and gives them their labels. With `all`, it adds the
/// fields that are not traced. Returns where each row that it had is now.
pub(super) fn fill_rows(node: &mut Node, current: &Current, all: bool) -> Vec<usize> {
    let model = &current.model;
    let paths = Vec::from_iter(model.fields().into_iter().map(|at| at.path));
    let order = HashMap::<_, _>::from_iter(paths.iter().zip(0_usize..));
    let before = Vec::from_iter(node.fields.iter().map(|row| row.path.clone()));
    if all {
        let others = Vec::from_iter(paths.iter().filter(|path| !before.contains(path)));
        node.more_fields = others.len().saturating_sub(MAX_ROWS);
        let others = others.into_iter().take(MAX_ROWS);
        node.fields
            .extend(others.map(|path| FieldRow::new(path, false)));
    }
    node.fields
        .sort_by_key(|row| order.get(&row.path).copied().unwrap_or(usize::MAX));
    let prefix = model.only_object().map(|only| format!("{}.", only.name));
    for row in &mut node.fields {
        let object = row.path.strip_suffix("[]").unwrap_or(&row.path);
        let is_object = model.objects.iter().any(|own| own.name == object);
        row.is_field = order.contains_key(&row.path);
        if is_object && !row.is_field {
            row.label = format!("all of {object}");
        } else if let Some(name) = prefix.as_ref().and_then(|own| row.path.strip_prefix(own)) {
            row.label = name.to_owned();
        }
    }
    let place = |path: &String| node.fields.iter().position(|row| row.path == *path);
    before.iter().filter_map(place).collect()
}

async fn describe(store: &mut Store, graph: &mut Graph, opened: &BTreeSet<String>) -> Result<()> {
    let mut moves = HashMap::new();
    for (place, node) in graph.nodes.iter_mut().enumerate() {
        if node.kind == NodeKind::Table {
            continue;
        }
        let current = Current::get(store, &node.id).await?;
        let (health, open_incidents) = sql!(
            format!("SELECT health, {OPEN_INCIDENTS} FROM contracts c WHERE id = $1"),
            node.id
        )
        .one(store)
        .await?;
        node.kind = NodeKind::Contract(health, open_incidents);
        (node.title, node.team) = (current.title().to_owned(), current.owner.clone());
        moves.insert(
            place,
            fill_rows(node, &current, opened.contains(&current.id)),
        );
    }
    for edge in &mut graph.edges {
        let moved = |node, row: usize| moves.get(&node).map_or(row, |rows| rows[row]);
        if let Some(FieldEdge { rows, .. }) = &mut edge.fields {
            *rows = (moved(edge.from, rows.0), moved(edge.to, rows.1));
        }
    }
    Ok(())
}

impl LineageArea<'_> {
    /// The contracts in `opened` show their other fields too.
    pub async fn trace(
        self,
        actor: &Actor,
        id: &str,
        field: &str,
        opened: &BTreeSet<String>,
    ) -> Result<FieldTrace> {
        let mut store = self.db.browse(actor).await?;
        let current = Current::get(&mut store, id).await?;
        let field = impact::resolve(&current.model, field)?;
        let mut builder = Builder::default();
        builder.end(true, id, &field, None);
        let mut lists = [Vec::new(), Vec::new()];
        let sides = [Direction::Downstream, Direction::Upstream];
        for (side, list) in sides.into_iter().zip(&mut lists) {
            let start = vec![Spot::field(id, &field)];
            let mut tracer = Tracer::new(side);
            let mut trace = tracer.trace(&mut store, start, Tie::Computed).await?;
            hide_from_guests(&store, &mut trace);
            builder.add(&trace, side);
            *list = linked(&trace);
            builder.is_cut |= list.len() > MAX_LISTED;
            list.truncate(MAX_LISTED);
        }
        describe(&mut store, &mut builder.graph, opened).await?;
        let [downstream, upstream] = lists;
        Ok(FieldTrace {
            field,
            graph: builder.graph,
            upstream,
            downstream,
            is_cut: builder.is_cut,
        })
    }
}
