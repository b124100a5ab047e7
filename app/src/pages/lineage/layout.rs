//! Where the boxes and lines of a graph go. Data flows from left to right, in columns.

use std::collections::BTreeMap;

use catalog::lineage::{Direction, Graph, Node, NodeKind};

pub(super) const WIDTH: i32 = 220;
/// Of the head of a box, below which its fields come.
pub(super) const HEIGHT: i32 = 56;
pub(super) const ROW: i32 = 24;
const COLUMN_GAP: i32 = 172;
/// Lines between fields have no labels.
const FIELD_GAP: i32 = 72;
const ROW_GAP: i32 = 14;
const MARGIN: i32 = 44;
/// The room of a line that passes through a column.
const LANE: i32 = 6;
/// A line that skips more columns gets no room in them, which bounds the work.
const MAX_ROUTED_SPAN: i32 = 8;
const RETURN_LANES: usize = 6;

/// The left end of the middle line of a box's head.
pub(super) type Point = (i32, i32);

pub(super) enum Route {
    /// Where it passes through the columns between its ends.
    Forward(Vec<Point>),
    /// It closes a cycle, and runs back below everything at this height.
    Back(i32),
}

pub(super) struct Layout {
    pub(super) width: i32,
    pub(super) height: i32,
    /// One for each node.
    pub(super) places: Vec<Point>,
    /// One for each edge.
    pub(super) routes: Vec<Route>,
}

/// A box, or a line on its way through a column.
struct Slot {
    column: i32,
    height: i32,
    /// What it is joined to on the side of the middle.
    inner: Vec<usize>,
    y: i32,
}

pub(super) fn height(node: &Node) -> i32 {
    let controls = [
        node.more_fields > 0,
        matches!(node.kind, NodeKind::Contract(..)),
    ];
    match node.fields.len() + controls.into_iter().filter(|has| *has).count() {
        0 => HEIGHT,
        rows => HEIGHT + ROW * rows as i32 + 4,
    }
}

/// How far the middle of a field's row is below that of the head.
pub(super) fn row_offset(row: usize) -> i32 {
    HEIGHT / 2 + ROW * row as i32 + ROW / 2
}

fn finishing_order(node: usize, outward: &[Vec<usize>], seen: &mut [bool], order: &mut Vec<usize>) {
    seen[node] = true;
    for next in &outward[node] {
        if !seen[*next] {
            finishing_order(*next, outward, seen, order);
        }
    }
    order.push(node);
}

/// A node stands beyond everything that leads to it, except by an edge that closes a cycle.
fn columns(graph: &Graph) -> Vec<i32> {
    let count = graph.nodes.len();
    let mut columns = vec![0_i32; count];
    for (side, step) in [(Direction::Downstream, 1), (Direction::Upstream, -1)] {
        let mut outward = vec![Vec::new(); count];
        for edge in &graph.edges {
            let (near, far) = if step > 0 {
                (edge.from, edge.to)
            } else {
                (edge.to, edge.from)
            };
            if graph.nodes[far].side == Some(side) {
                outward[near].push(far);
            }
        }
        let mut order = Vec::new();
        finishing_order(0, &outward, &mut vec![false; count], &mut order);
        let mut is_placed = vec![false; count];
        for near in order.into_iter().rev() {
            is_placed[near] = true;
            for far in outward[near].iter().filter(|far| !is_placed[**far]) {
                columns[*far] = step * columns[*far].abs().max(columns[near].abs() + 1);
            }
        }
    }
    columns
}

/// Puts each slot of a column level with its inner neighbours. Slots that would overlap move apart
/// as a group, around the place that they want on average.
fn stack(slots: &mut [Slot], column: &[usize]) {
    let mut wishes: Vec<(i32, usize)> = column
        .iter()
        .map(|index| {
            let inner = &slots[*index].inner;
            let sum: i32 = inner.iter().map(|other| slots[*other].y).sum();
            (sum / inner.len().max(1) as i32, *index)
        })
        .collect();
    wishes.sort_unstable();
    // Each group is the sum of the shifts that its slots want from a tight stack, and their number.
    let mut groups: Vec<(i64, i64)> = Vec::new();
    let mut top = 0;
    for (wish, index) in &wishes {
        let slot = &mut slots[*index];
        slot.y = top + slot.height / 2;
        top += slot.height + ROW_GAP;
        let mut group = (i64::from(wish - slot.y), 1);
        while let Some(last) = groups.pop_if(|last| last.0 / last.1 > group.0 / group.1) {
            group = (group.0 + last.0, group.1 + last.1);
        }
        groups.push(group);
    }
    let shifts = groups
        .into_iter()
        .flat_map(|(sum, count)| std::iter::repeat_n((sum / count) as i32, count as usize));
    for ((_, index), shift) in wishes.iter().zip(shifts) {
        slots[*index].y += shift;
    }
}

pub(super) fn of(graph: &Graph) -> Layout {
    let slot = |column, height, inner| Slot {
        column,
        height,
        inner,
        y: 0,
    };
    let columns = columns(graph);
    let mut slots: Vec<Slot> = columns
        .iter()
        .zip(&graph.nodes)
        .map(|(column, node)| slot(*column, height(node), Vec::new()))
        .collect();
    let mut passages: Vec<Option<Vec<usize>>> = Vec::new();
    for edge in &graph.edges {
        let (from, to) = (columns[edge.from], columns[edge.to]);
        if from >= to {
            passages.push(None);
            continue;
        }
        let (mut inner, outer, step) = match to > 0 {
            true => (edge.from, edge.to, 1),
            false => (edge.to, edge.from, -1),
        };
        let mut passage = Vec::new();
        while to - from <= MAX_ROUTED_SPAN && slots[inner].column + step != columns[outer] {
            let lane = slot(slots[inner].column + step, LANE, vec![inner]);
            inner = slots.len();
            slots.push(lane);
            passage.push(inner);
        }
        slots[outer].inner.push(inner);
        passage.sort_by_key(|index| slots[*index].column);
        passages.push(Some(passage));
    }

    let mut by_column: BTreeMap<(i32, i32), Vec<usize>> = BTreeMap::new();
    for (index, slot) in slots.iter().enumerate() {
        by_column
            .entry((slot.column.abs(), slot.column))
            .or_default()
            .push(index);
    }
    for column in by_column.values() {
        stack(&mut slots, column);
    }

    let top = slots.iter().map(|s| s.y - s.height / 2).min().unwrap_or(0);
    let leftmost = columns.iter().copied().min().unwrap_or(0);
    let has_fields = graph.edges.iter().any(|edge| edge.fields.is_some());
    let gap = if has_fields { FIELD_GAP } else { COLUMN_GAP };
    let place = |slot: &Slot| {
        let x = MARGIN + (slot.column - leftmost) * (WIDTH + gap);
        (x, slot.y - top + MARGIN)
    };
    let right = slots.iter().map(|s| place(s).0).max().unwrap_or(0) + WIDTH;
    let bottom = slots
        .iter()
        .map(|s| place(s).1 + s.height / 2)
        .max()
        .unwrap_or(0);
    let (mut lowest, mut returns) = (bottom, 0);
    let mut route = |passage: Option<Vec<usize>>| match passage {
        Some(passage) => Route::Forward(passage.iter().map(|i| place(&slots[*i])).collect()),
        None => {
            let height = bottom + 30 + 18 * (returns % RETURN_LANES) as i32;
            (lowest, returns) = (lowest.max(height), returns + 1);
            Route::Back(height)
        }
    };
    let routes = passages.into_iter().map(&mut route).collect();
    let head = |slot: &Slot| {
        let (x, y) = place(slot);
        (x, y - slot.height / 2 + HEIGHT / 2)
    };
    Layout {
        width: right + MARGIN,
        height: lowest + MARGIN,
        places: slots[..columns.len()].iter().map(head).collect(),
        routes,
    }
}
