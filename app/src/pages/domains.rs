//! Browsing by domain and by data product.

use api::Page;
use catalog::products::ProductSummary;
use catalog::search::{Domain, SearchResults};
use catalog::{links, words};
use leptos::prelude::*;

use super::contract::status_chip;
use super::hits;
use crate::html::{Html, IntoHtml};
use crate::parts::form::hidden;
use crate::parts::health::standing;
use crate::parts::layout::{empty, link, more, more_of, tabs};
use crate::parts::text::{display_name, plain_start};
use crate::{Frame, Section};

pub struct DomainPage {
    /// As the address has it.
    pub name: String,
    /// `None` while the search index is being built.
    pub domain: Option<Domain>,
    pub products: Page<ProductSummary>,
    pub contracts: SearchResults,
}

fn top(frame: &Frame, title: &'static str, lead: &'static str) -> Html {
    let publish = frame.actor.team().map(|_| {
        view! { <div class="actions"><a class="button" href="/publish/product">"Publish a data product"</a></div> }
    });
    let views = [("/domains", "Domains"), ("/products", "Data products")];
    view! {
        <div class="heading"><div><h1>{title}</h1><p class="muted">{lead}</p></div>{publish}</div>
        {tabs(views.map(|(address, name)| (address.to_owned(), name.to_owned(), name == title)))}
    }
    .into_html()
}

/// The tiles, or what `when_empty` says.
fn tiles(tiles: Vec<Html>, when_empty: &str) -> Html {
    match tiles.is_empty() {
        true => view! { <div class="card">{empty(when_empty)}</div> }.into_html(),
        false => view! { <ul class="tiles">{tiles}</ul> }.into_html(),
    }
}

fn size(domain: &Domain) -> String {
    let mut parts = vec![
        words::count(domain.contracts, "contract"),
        words::count(domain.products, "data product"),
    ];
    parts.extend((domain.unwell > 0).then(|| format!("{} failing or stale", domain.unwell)));
    let troubled = domain.with_open_incident;
    parts.extend((troubled > domain.unwell).then(|| format!("{troubled} with an open incident")));
    parts.join(" · ")
}

fn domain_chip(domain: &Domain) -> Option<Html> {
    Some(standing(domain.health?, domain.with_open_incident))
}

fn domain_tile(domain: &Domain) -> Html {
    view! {
        <li class="card">
            <div class="line">
                <h2 dir="auto">{link(links::domain(&domain.name), display_name(&domain.name))}</h2>
                <span class="end">{domain_chip(domain)}</span>
            </div>
            <p class="small muted">{size(domain)}</p>
        </li>
    }
    .into_html()
}

fn product_tile(product: &ProductSummary) -> Html {
    let mut notes = vec![
        product.owner.clone(),
        words::count(product.outputs, "contract"),
    ];
    notes.extend(product.domain.as_deref().map(display_name));
    let purpose = match &product.purpose {
        Some(purpose) => view! { <p dir="auto">{plain_start(purpose, 160)}</p> }.into_html(),
        None => view! { <p class="muted">"Its purpose is not described yet."</p> }.into_html(),
    };
    view! {
        <li class="card">
            <div class="line">
                <h2 dir="auto">{link(links::product(&product.id), &product.name)}</h2>
                {status_chip(&product.status)}
                <span class="end">{standing(product.health, product.open_incidents)}</span>
            </div>
            {purpose}
            <p class="small muted">{notes.join(" · ")}</p>
        </li>
    }
    .into_html()
}

pub fn all(frame: &Frame, domains: Option<&Page<Domain>>) -> String {
    frame.page(Section::Domains, "Domains", || {
        let list = domains.map_or_else(hits::catching_up, |domains| {
            let none = "There are no domains yet. A contract or a data product joins one with a line such as `domain: sales`.";
            (tiles(domains.items.iter().map(domain_tile).collect(), none), more("/domains", domains.next.as_ref())).into_html()
        });
        (top(frame, "Domains", "The parts of the business, each with the worst health of its contracts."), list).into_html()
    })
}

pub fn all_products(frame: &Frame, products: &Page<ProductSummary>) -> String {
    frame.page(Section::Domains, "Data products", || {
        let none = "There are no data products yet. Publish one, or give a contract a line such as `dataProduct: Checkout`.";
        (
            top(frame, "Data products", "Contracts that one team offers together, each with the worst health among them."),
            tiles(products.items.iter().map(product_tile).collect(), none),
            more("/products", products.next.as_ref()),
        )
            .into_html()
    })
}

pub fn one(frame: &Frame, data: &DomainPage) -> String {
    let DomainPage {
        name,
        domain,
        products,
        contracts,
    } = data;
    let title = display_name(domain.as_ref().map_or(name, |domain| &domain.name));
    frame.page(Section::Domains, &title, || {
        let address = links::domain(name);
        let no_products = "No data product is in this domain.";
        let no_contracts = (contracts.total == 0 && !contracts.catching_up)
            .then(|| view! { <div class="card">{empty("No contract is in this domain.")}</div> });
        view! {
            <div class="heading">
                <div>
                    <p class="crumbs small muted">{link("/domains", "Domains")}</p>
                    <div class="line"><h1 dir="auto">{title.clone()}</h1>{domain.as_ref().and_then(domain_chip)}</div>
                    <p class="muted">{domain.as_ref().map(size)}</p>
                </div>
            </div>
            <form class="search" method="get" action="/" role="search">
                <input type="search" name="q" placeholder="Search in this domain" aria-label="Search in this domain" autocomplete="off" />
                {hidden("domain", name)}
            </form>
            {contracts.catching_up.then(hits::catching_up)}
            <section class="shelf">
                <h2>"Data products"</h2>
                {tiles(products.items.iter().map(product_tile).collect(), no_products)}
                {more_of(&address, "products", products.next.as_ref())}
            </section>
            <section class="shelf">
                <h2>"Contracts"</h2>
                {contracts.items.iter().map(hits::contract).collect_view()}
                {no_contracts}
                {more(&address, contracts.next.as_ref())}
            </section>
        }
        .into_html()
    })
}
