//! The graph's edges. Each runs straight beside its outer box, and says there how it is known.

use std::collections::HashMap;

use catalog::lineage::{Direction, Edge, FieldEdge, Graph, LinkSource, Node};
use leptos::prelude::*;

use super::fields::tie_label;
use super::layout::{Layout, Point, Route, WIDTH, row_offset};
use crate::html::{Html, IntoHtml};

/// Half the width of the button on a box's outer side.
pub(super) const HANDLE: i32 = 17;
const STRAIGHT: i32 = 92;
const LINE_SPACING: i32 = 13;
/// Where more lines meet a box, their labels are left to the tooltip.
const MAX_LABELS: i32 = 4;
const MAX_LABEL_LENGTH: usize = 16;

pub(super) fn has_handle(node: &Node, side: Direction) -> bool {
    node.side == Some(side) && node.further > 0
}

/// The corners of a forward edge, from its inner box to its outer one.
struct Course {
    /// 1 downstream, -1 upstream.
    outward: i32,
    outer: usize,
    points: Vec<Point>,
}

impl Course {
    fn of(graph: &Graph, edge: &Edge, places: &[Point], passage: &[Point]) -> Self {
        let (from, to) = (places[edge.from], places[edge.to]);
        let room = |node: usize, side| HANDLE * i32::from(has_handle(&graph.nodes[node], side));
        let mut points = vec![(
            from.0 + WIDTH + room(edge.from, Direction::Downstream),
            from.1,
        )];
        points.extend(
            passage
                .iter()
                .flat_map(|(x, y)| [(*x, *y), (x + WIDTH, *y)]),
        );
        points.push((to.0 - room(edge.to, Direction::Upstream) - 1, to.1));
        let (outward, outer) = match graph.nodes[edge.to].side {
            Some(Direction::Downstream) => (1, edge.to),
            _ => (-1, edge.from),
        };
        if outward < 0 {
            points.reverse();
        }
        Self {
            outward,
            outer,
            points,
        }
    }

    /// The path in the direction of the data, and the place of the label. It meets the outer box
    /// `shift` below the middle.
    fn path(mut self, shift: i32) -> (String, Point) {
        let (x, y) = self.points.pop().unwrap_or_default();
        let (bend, y) = (x - self.outward * STRAIGHT, y + shift);
        self.points.extend([(bend, y), (x, y)]);
        if self.outward < 0 {
            self.points.reverse();
        }
        (curve(&self.points), ((x + bend) / 2 - 4 * self.outward, y))
    }

    /// The height from which it comes to its outer box.
    fn approach(&self) -> i32 {
        self.points[self.points.len() - 2].1
    }
}

fn curve(points: &[Point]) -> String {
    let mut path = format!("M{} {}", points[0].0, points[0].1);
    for pair in points.windows(2) {
        let ((x1, y1), (x2, y2)) = (pair[0], pair[1]);
        let middle = (x1 + x2) / 2;
        path.push_str(&format!("C{middle} {y1} {middle} {y2} {x2} {y2}"));
    }
    path
}

/// From the row of one field to that of another.
fn field_line(
    graph: &Graph,
    edge: &Edge,
    fields: FieldEdge,
    places: &[Point],
    route: &Route,
) -> Html {
    let (from, to) = (places[edge.from], places[edge.to]);
    let (x1, y1) = (from.0 + WIDTH, from.1 + row_offset(fields.rows.0));
    let (x2, y2) = (to.0 - 1, to.1 + row_offset(fields.rows.1));
    let path = match route {
        Route::Forward(passage) => {
            let between = passage
                .iter()
                .flat_map(|(x, y)| [(*x, *y), (x + WIDTH, *y)]);
            curve(&Vec::from_iter(
                [(x1, y1)].into_iter().chain(between).chain([(x2, y2)]),
            ))
        }
        Route::Back(y) => format!("M{x1} {y1}h26V{y}H{}V{y2}H{x2}", x2 - 25),
    };
    let name = |node: usize, row: usize| &graph.nodes[node].fields[row].label;
    let (from, to) = (name(edge.from, fields.rows.0), name(edge.to, fields.rows.1));
    let (class, about) = match fields.tie.carries_value() {
        true => ("edge", format!("{from} → {to}")),
        false => (
            "edge reported",
            format!("{from} → {to}: {}", tie_label(fields.tie)),
        ),
    };
    view! { <g class=class><path d=path marker-end="url(#arrow)" /><title>{about}</title></g> }
        .into_html()
}

fn line(graph: &Graph, edge: &Edge, path: String, label: Option<Point>) -> Html {
    let (from, to) = (&graph.nodes[edge.from], &graph.nodes[edge.to]);
    let class = match edge.sources.first() {
        Some(LinkSource::Upstream | LinkSource::Subscription) => "edge",
        _ => "edge reported",
    };
    let how = super::how(&edge.sources, edge.job.as_deref());
    let about = format!("{} → {}: {how}", from.title, to.title);
    let words: Vec<&str> = edge.sources.iter().map(|source| source.label()).collect();
    // What does not fit beside the box is in the tooltip.
    let text = match words.join(", ") {
        all if all.len() <= MAX_LABEL_LENGTH => all,
        _ => format!("{} +{}", words[0], words.len() - 1),
    };
    let label = label.map(|(x, y)| view! { <text x=x y={y + 4}>{text}</text> });
    let told = (!edge.sources.is_empty()).then(|| (view! { <title>{about}</title> }, label));
    view! { <g class=class><path d=path marker-end="url(#arrow)" />{told}</g> }.into_html()
}

pub(super) fn all(graph: &Graph, layout: &Layout) -> Vec<Html> {
    let mut lines = Vec::new();
    let mut meeting: HashMap<usize, i32> = HashMap::new();
    let mut forward: Vec<(&Edge, Course)> = Vec::new();
    for (edge, route) in graph.edges.iter().zip(&layout.routes) {
        if let Some(fields) = edge.fields {
            lines.push(field_line(graph, edge, fields, &layout.places, route));
            continue;
        }
        match route {
            Route::Forward(passage) => {
                let course = Course::of(graph, edge, &layout.places, passage);
                *meeting.entry(course.outer).or_default() += 1;
                forward.push((edge, course));
            }
            Route::Back(y) => {
                let ((left, y1), (x2, y2)) = (layout.places[edge.from], layout.places[edge.to]);
                let x1 = left + WIDTH;
                let path = format!(
                    "M{x1} {}h26V{y}H{}V{}H{}",
                    y1 + 20,
                    x2 - 26,
                    y2 + 20,
                    x2 - 1
                );
                lines.push(line(graph, edge, path, Some(((x1 + x2) / 2, *y))));
            }
        }
    }
    // Lines meet a box side by side, in the order in which they come, so that they do not cross.
    forward.sort_by_key(|(_, course)| course.approach());
    let mut arrived: HashMap<usize, i32> = HashMap::new();
    for (edge, course) in forward {
        let gaps = meeting[&course.outer] - 1;
        let before = arrived.entry(course.outer).or_default();
        let spread = LINE_SPACING * gaps.min(MAX_LABELS - 1);
        let (path, label) = course.path(spread * *before / gaps.max(1) - spread / 2);
        *before += 1;
        lines.push(line(
            graph,
            edge,
            path,
            (gaps < MAX_LABELS).then_some(label),
        ));
    }
    lines
}
