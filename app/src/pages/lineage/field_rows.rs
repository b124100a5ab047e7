//! The part of a box that lists its fields.

use catalog::lineage::{FieldRow, Node, NodeKind, Unfolding};
use catalog::{links, words};
use leptos::prelude::*;

use super::drawing::{anchor, cut};
use super::graph_address;
use super::layout::{HEIGHT, ROW, WIDTH, height};
use crate::html::{Html, IntoHtml};

fn line(place: usize, text: String) -> impl IntoView {
    let top = HEIGHT + ROW * place as i32;
    view! {
        <rect x="4" y=top width={WIDTH - 8} height=ROW rx="5" />
        <text x="22" y={top + 16}>{text}</text>
    }
}

fn field(node: &Node, place: usize, row: &FieldRow, unfolding: &Unfolding) -> Html {
    let is_chosen = node.side.is_none() && unfolding.traced.as_ref() == Some(&row.path);
    let class = match (is_chosen, row.is_traced) {
        (true, _) => "field traced chosen",
        (_, true) => "field traced",
        _ => "field",
    };
    let shown = cut(&row.label, 26);
    // Speech input goes by the words that are seen.
    let name = match shown == row.label {
        true => shown.clone(),
        false => format!("{shown} ({})", row.label),
    };
    let line = line(place, shown);
    if !row.is_field {
        return view! { <g class=class><title>{row.label.clone()}</title>{line}</g> }.into_html();
    }
    let label = format!("Trace {name} of {}", node.title);
    view! {
        <a class=class href=links::trace(&node.id, &row.path) aria-label=label.clone() aria-current=is_chosen.then_some("true") rel="nofollow">
            <title>{label.clone()}</title>
            {line}
        </a>
    }
    .into_html()
}

/// The link that opens a contract into its fields, or closes it.
fn toggle(middle: &str, node: &Node, place: usize, unfolding: &Unfolding) -> Html {
    let text = match (
        unfolding.traced.is_some(),
        unfolding.fields.contains(&node.id),
    ) {
        (false, false) => "Show fields",
        (false, true) => "Hide fields",
        (true, false) => "Show all fields",
        (true, true) => "Hide other fields",
    };
    let next = unfolding.toggling_fields(node);
    let href = format!("{}#{}", graph_address(middle, &next), anchor(node));
    view! {
        <a class="field control" href=href aria-label=format!("{text} of {}", node.title) rel="nofollow">
            {line(place, text.to_owned())}
        </a>
    }
    .into_html()
}

/// What lies behind the box and its rows.
pub(super) fn sheet(node: &Node) -> Option<Html> {
    let height = Some(height(node)).filter(|height| *height > HEIGHT)?;
    Some(view! { <rect class="sheet" width=WIDTH height=height rx="9" /> }.into_html())
}

pub(super) fn rows(middle: &str, node: &Node, unfolding: &Unfolding) -> Vec<Html> {
    let fields = node.fields.iter().enumerate();
    let mut all = Vec::from_iter(fields.map(|(place, row)| field(node, place, row, unfolding)));
    if node.more_fields > 0 {
        let line = line(all.len(), words::count(node.more_fields, "more field"));
        all.push(
            view! { <a class="field control" href=links::contract(&node.id)>{line}</a> }
                .into_html(),
        );
    }
    if matches!(node.kind, NodeKind::Contract(..)) {
        all.push(toggle(middle, node, all.len(), unfolding));
    }
    all
}
