//! The graph as SVG. Every control in it is a link, so it needs no script.

use catalog::lineage::{Direction, Graph, Node, NodeKind, Unfolding};
use catalog::{links, words};
use leptos::prelude::*;

use super::layout::{self, HEIGHT, Point, WIDTH};
use super::lines::{self, HANDLE, has_handle};
use super::{field_rows, graph_address, list_address};
use crate::html::{Html, IntoHtml};
use crate::parts::health::standing_look;

/// SVG does not wrap or cut text. `room` is in small Latin letters, and others are estimated in tenths.
pub(super) fn cut(text: &str, room: usize) -> String {
    let mut used = 0;
    let fits = |letter: &char| {
        used += match letter {
            'M' | 'W' | '\u{2e80}'.. => 19,
            'A'..='Z' | 'm' | 'w' => 13,
            'i' | 'l' | 'j' | 't' | 'f' | 'r' | ' ' => 7,
            _ => 11,
        };
        used <= 10 * room
    };
    let mut start: String = text.chars().take_while(fits).collect();
    if start.len() < text.len() {
        start.pop();
        start.push('…');
    }
    start
}

/// The button that opens or closes the next step.
fn handle(middle: &str, node: &Node, unfolding: &Unfolding) -> Option<Html> {
    let side = node.side.filter(|side| has_handle(node, *side))?;
    let (x, what) = match side {
        Direction::Upstream => (0, format!("what {} is built from", node.title)),
        Direction::Downstream => (WIDTH, format!("what {} feeds", node.title)),
    };
    let (sign, label) = match (node.is_open, node.further) {
        (true, _) => ("−".to_owned(), format!("Hide {what}")),
        (false, count @ ..100) => (format!("+{count}"), format!("Show {what} (+{count})")),
        (false, count) => ("99+".to_owned(), format!("Show {what} (+{count})")),
    };
    let href = format!(
        "{}#{}",
        graph_address(middle, &unfolding.toggling(node)),
        anchor(node)
    );
    let view = view! {
        <a class="handle" href=href aria-label=label.clone() rel="nofollow">
            <title>{label.clone()}</title>
            <rect x={x - HANDLE} y={HEIGHT / 2 - 12} width={2 * HANDLE} height="24" rx="12" />
            <text x=x y={HEIGHT / 2 + 4}>{sign}</text>
        </a>
    };
    Some(view.into_html())
}

pub(super) fn anchor(node: &Node) -> String {
    format!("node-{}", links::encode(&node.id))
}

fn node(middle: &str, node: &Node, (x, y): Point, unfolding: &Unfolding) -> Html {
    let address = links::contract(&node.id);
    let (class, href, title, state) = match node.kind {
        NodeKind::Contract(health, open_incidents) => {
            let (tone, state) = standing_look(health, open_incidents);
            (tone.class(), Some(address), node.title.clone(), state)
        }
        NodeKind::Unpublished => (
            "absent",
            None,
            node.title.clone(),
            "Not published".to_owned(),
        ),
        NodeKind::Table => ("absent", None, node.title.clone(), "No contract".to_owned()),
        NodeKind::Subscriber => {
            let href = format!("{address}?tab=consumers");
            (
                "leaf",
                Some(href),
                node.title.clone(),
                "Subscriber".to_owned(),
            )
        }
        NodeKind::More(count) => {
            let title = format!("{} more", words::grouped(count as i64));
            (
                "absent",
                Some(list_address(&node.id)),
                title,
                "See the list".to_owned(),
            )
        }
    };
    let is_contract = matches!(node.kind, NodeKind::Contract(..));
    let team = match node.team.as_str() {
        "" => String::new(),
        team => format!(" · {team}"),
    };
    let radius = if node.kind == NodeKind::Subscriber {
        22
    } else {
        9
    };
    let content = view! {
        <title>{format!("{title}: {state}{team}")}</title>
        <rect width=WIDTH height=HEIGHT rx=radius />
        <text class="name" x="22" y="23">{cut(&title, 24)}</text>
        <text class="about" x="22" y="41">
            <tspan class="state">{state.clone()}</tspan>
            <tspan>{cut(&team, 32_usize.saturating_sub(state.chars().count()))}</tspan>
        </text>
    };
    let body = match href {
        Some(href) => view! { <a class="box" href=href>{content}</a> }.into_html(),
        None => view! { <g class="box">{content}</g> }.into_html(),
    };
    let middle_class = if node.side.is_none() { " middle" } else { "" };
    view! {
        <g class=format!("node {class}{middle_class}") id=is_contract.then(|| anchor(node)) transform=format!("translate({x} {})", y - HEIGHT / 2)>
            {field_rows::sheet(node)}
            {body}
            {field_rows::rows(middle, node, unfolding)}
            {handle(middle, node, unfolding)}
        </g>
    }
    .into_html()
}

pub(super) fn svg(middle: &str, graph: &Graph, unfolding: &Unfolding) -> Html {
    let layout = layout::of(graph);
    let edges = lines::all(graph, &layout);
    // The keyboard goes through them as the data flows.
    let mut placed: Vec<(&Node, Point)> = graph.nodes.iter().zip(layout.places).collect();
    placed.sort_by_key(|(_, place)| *place);
    let nodes: Vec<Html> = placed
        .into_iter()
        .map(|(own, place)| node(middle, own, place, unfolding))
        .collect();
    let (width, height) = (layout.width, layout.height);
    view! {
        <svg width=width height=height viewBox=format!("0 0 {width} {height}")>
            <defs>
                <marker id="arrow" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" orient="auto">
                    <path d="M0 0L8 4L0 8z" />
                </marker>
            </defs>
            <g aria-hidden="true">{edges}</g>
            {nodes}
        </svg>
    }
    .into_html()
}
