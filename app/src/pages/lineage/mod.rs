//! What a contract is built from and what it feeds, as a graph and as lists.

mod drawing;
mod field_rows;
pub(crate) mod fields;
pub mod impact;
mod layout;
mod lines;

use api::{ContractSummary, Page};
use catalog::lineage::{FieldTrace, Graph, LinkSource, Neighbour, Unfolding};
use catalog::subscriptions::Subscription;
use catalog::{links, words};
use contract::Contract;
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};
use crate::parts::health::{health_chip, standing};
use crate::parts::layout::{card, empty, link, more, row, rows, tabs, team_link};
use crate::parts::text::reader_name;
use crate::{Frame, Section};

const DEPTHS: [usize; 5] = [1, 2, 3, 5, 10];

/// A list that is `None` is not shown, as on a later page of another.
pub struct Lists {
    pub upstream: Option<Page<Neighbour>>,
    pub downstream: Option<Page<Neighbour>>,
    pub subscribers: Option<Page<Subscription>>,
}

pub enum Shown {
    Contracts(Graph),
    Field(FieldTrace),
}

pub struct GraphPage<'a> {
    pub contract: &'a ContractSummary,
    pub model: &'a Contract,
    pub unfolding: &'a Unfolding,
    pub shown: Shown,
    /// The field to trace, and why it was not found.
    pub typed: &'a str,
    pub problem: Option<String>,
}

fn graph_address(id: &str, unfolding: &Unfolding) -> String {
    let named = |key: &str, id: &String| format!("&{key}={}", links::encode(id));
    let opened = unfolding.opened.iter().map(|id| named("open", id));
    let closed = unfolding.closed.iter().map(|id| named("close", id));
    let listed = unfolding.fields.iter().map(|id| named("fields", id));
    let rest: String = opened.chain(closed).chain(listed).collect();
    match &unfolding.traced {
        Some(path) => format!("{}{rest}", links::trace(id, path)),
        None => format!("{}?depth={}{rest}", links::lineage(id), unfolding.depth),
    }
}

fn list_address(id: &str) -> String {
    format!("{}?view=list", links::lineage(id))
}

/// `declared and OpenLineage (job nightly)`.
fn how(sources: &[LinkSource], job: Option<&str>) -> String {
    let job = job.map(|job| format!(" (job {job})")).unwrap_or_default();
    format!(
        "{}{job}",
        words::list(sources.iter().map(|source| source.label()))
    )
}

fn heading(contract: &ContractSummary, shown: &str, lead: &str) -> Html {
    let (id, address) = (&contract.id, links::contract(&contract.id));
    let views = [
        (links::lineage(id), "Graph"),
        (list_address(id), "List"),
        (format!("{address}/impact"), "Impact"),
    ];
    let subject = if shown == "Impact" {
        "Impact"
    } else {
        "Lineage"
    };
    view! {
        <div class="heading">
            <div>
                <p class="small muted crumbs">{link("/", "Catalog")}" / "{link(address.clone(), &contract.title)}{format!(" / {subject}")}</p>
                <div class="line"><h1 dir="auto">{contract.title.clone()}</h1>{health_chip(&contract.health)}</div>
                <p class="muted">{lead.to_owned()}</p>
            </div>
            <div class="actions"><a class="button" href=address.clone()>"Open the contract"</a></div>
        </div>
        {tabs(views.map(|(href, label)| (href, label.to_owned(), label == shown)))}
    }
    .into_html()
}

const LEAD: &str = "What it is built from, and what it feeds.";

pub fn graph_page(frame: &Frame, data: &GraphPage<'_>) -> String {
    let GraphPage {
        contract,
        unfolding,
        ..
    } = *data;
    let subject = match &unfolding.traced {
        Some(path) => format!("{path} in {}", contract.title),
        None => contract.title.clone(),
    };
    frame.page(Section::Catalog, &format!("Lineage of {subject}"), || {
        let question = fields::Question {
            action: links::lineage(&contract.id),
            label: "Trace a field",
            placeholder: "Its name or path",
            button: "Trace",
            value: unfolding.traced.as_deref().unwrap_or(data.typed),
            problem: data.problem.as_ref(),
        };
        let content = match &data.shown {
            Shown::Contracts(graph) if graph.edges.is_empty() => card(
                "Nothing is linked to it yet",
                empty(
                    "List the contracts that it is built from in its `upstream` property, report \
                     dbt's results or OpenLineage events, or run `countersign discover`. \
                     Subscribers appear here by themselves.",
                ),
            ),
            Shown::Contracts(graph) => canvas(frame, contract, graph, unfolding),
            Shown::Field(trace) => {
                let drawn = canvas(frame, contract, &trace.graph, unfolding);
                (drawn, fields::lists(contract, trace)).into_html()
            }
        };
        (
            heading(contract, "Graph", LEAD),
            question.form(data.model),
            content,
        )
            .into_html()
    })
}

/// The links above the graph, and the words for its solid and its dashed lines.
fn guide(id: &str, unfolding: &Unfolding) -> (Html, [&'static str; 2]) {
    if let Some(path) = &unfolding.traced {
        let ways = view! {
            <nav class="segments" aria-label="From this field">
                {link(links::lineage(id), "All contracts")}
                {link(links::impact(id, path), "Its impact")}
            </nav>
        };
        return (
            ways.into_html(),
            [
                "Copied or computed",
                "Decides rows, or the column is not known",
            ],
        );
    }
    let depths = DEPTHS.map(|depth| {
        let fields = unfolding.fields.clone();
        let href = graph_address(id, &Unfolding { depth, fields, ..Unfolding::default() });
        let is_shown = (depth == unfolding.depth).then_some("true");
        view! { <a href=href aria-current=is_shown aria-label=words::count(depth, "step")>{depth}</a> }
    });
    let steps = view! { <nav class="segments" aria-label="Steps shown"><span class="muted">"Steps"</span>{depths}</nav> };
    (
        steps.into_html(),
        [
            "Declared in a contract, or subscribed",
            "Reported or discovered",
        ],
    )
}

fn canvas(frame: &Frame, contract: &ContractSummary, graph: &Graph, unfolding: &Unfolding) -> Html {
    let (ways, [solid, dashed]) = guide(&contract.id, unfolding);
    let (class, label) = match unfolding.traced {
        Some(_) => (
            "card lineage tracing",
            "The graph. The lists below it have the same as text.",
        ),
        None => (
            "card lineage",
            "The graph. The List view has the same as text.",
        ),
    };
    view! {
        <section class=class>
            <div class="tools">
                {ways}
                <div class="segments zoom">
                    <button type="button" data-zoom="out" aria-label="Zoom out">"−"</button>
                    <button type="button" data-zoom="in" aria-label="Zoom in">"+"</button>
                    <button type="button" data-zoom="fit">"Fit"</button>
                </div>
            </div>
            <div class="canvas" tabindex="0" role="group" aria-label=label>
                {drawing::svg(&contract.id, graph, unfolding)}
            </div>
            <p class="legend small muted">
                <span><i></i>{solid}</span>
                <span><i class="reported"></i>{dashed}</span>
                <span class="zoom wide">"Drag or use the arrow keys to move. Pinch, Ctrl and the wheel, or + and − zoom."</span>
            </p>
            <script type="module" src=format!("{}/graph.js", frame.assets)></script>
        </section>
    }
    .into_html()
}

fn neighbour_row(neighbour: &Neighbour) -> Html {
    let distance = match (neighbour.depth, &neighbour.via) {
        (2.., Some(via)) => format!("{} steps away, through {via}", neighbour.depth),
        _ => "directly".to_owned(),
    };
    let how = how(&neighbour.sources, neighbour.job.as_deref());
    let main = view! {
        <span class="strong" dir="auto">{link(links::contract(&neighbour.id), &neighbour.title)}</span>
        <p class="small muted quiet">{team_link(&neighbour.owner)}{format!(" · {distance} · {how}")}</p>
    };
    let end = view! {
        {standing(neighbour.health, neighbour.open_incidents.unwrap_or_default())}
        <a class="small" href=links::lineage(&neighbour.id) aria-label=format!("Lineage of {}", neighbour.title)>"Lineage"</a>
    };
    row(main.into_html(), end.into_html())
}

fn subscriber_row(subscription: &Subscription) -> Html {
    let fields = match subscription.fields.len() {
        0 => "all fields".to_owned(),
        count => words::count(count, "field"),
    };
    let main = view! {
        <b dir="auto">{reader_name(&subscription.name, subscription.url.as_deref())}</b>
        {subscription.is_discovered().then(|| (" ", crate::parts::readers::discovered_chip()))}
        <p class="small muted" dir="auto">{format!("Reads {fields}. {}", subscription.purpose)}</p>
    };
    row(main.into_html(), team_link(&subscription.team))
}

pub fn list_page(frame: &Frame, contract: &ContractSummary, lists: &Lists) -> String {
    frame.page(
        Section::Catalog,
        &format!("Lineage of {}", contract.title),
        || {
            let next = |part: &str, cursor| {
                more(
                    &format!("{}&only={part}", list_address(&contract.id)),
                    cursor,
                )
            };
            let contracts = [
                (
                    "Built from",
                    "upstream",
                    &lists.upstream,
                    "No published contract is known to feed it.",
                ),
                (
                    "Feeds",
                    "downstream",
                    &lists.downstream,
                    "No contract is known to be built from it.",
                ),
            ];
            let mut cards = Vec::new();
            for (title, part, page, none) in contracts {
                cards.extend(page.as_ref().map(|page| {
                    let list = rows(page.items.iter().map(neighbour_row), none);
                    card(title, (list, next(part, page.next.as_ref())).into_html())
                }));
            }
            cards.extend(lists.subscribers.as_ref().map(|page| {
                let list = rows(
                    page.items.iter().map(subscriber_row),
                    "No team subscribes to it.",
                );
                card(
                    "Subscribers",
                    (list, next("subscribers", page.next.as_ref())).into_html(),
                )
            }));
            (heading(contract, "List", LEAD), cards).into_html()
        },
    )
}
