//! A data product: what it is for, what it offers, what it is made from and who runs it.

use api::Page;
use catalog::access::Action;
use catalog::products::{ProductContract, ProductSummary};
use catalog::{links, words};
use contract::odps::{Port, Product};
use leptos::prelude::*;

use super::contract::status_chip;
use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, Pick, confirmed_button, submit};
use crate::parts::health::{health_chip, standing, strip};
use crate::parts::layout::{Tone, card, chip, fact, facts, link, more_of, row, rows, team_link};
use crate::parts::live::live;
use crate::parts::text::{code, display_name, markdown, outside_link, plain_start, ticks};
use crate::{Frame, Section};

const MAX_SHOWN: usize = 20;

pub struct ProductPage {
    pub summary: ProductSummary,
    /// Empty for a product that contracts only name.
    pub document: Product,
    pub outputs: Page<ProductContract>,
    pub inputs: Page<ProductContract>,
    /// The ids of other teams' contracts that name it, and that it does not list.
    pub unlisted: Vec<String>,
}

pub fn page(frame: &Frame, data: &ProductPage) -> String {
    let ProductPage {
        summary, document, ..
    } = data;
    frame.page(Section::Domains, &summary.name, || {
        let address = links::product(&summary.id);
        let bare = document.outputs.iter().filter(|port| port.contract.is_none()).take(MAX_SHOWN);
        let bare = bare.map(|port| row(view! { <b>{port.name.clone()}</b> }.into_html(), chip(Tone::Plain, "Has no contract")));
        let outputs = data.outputs.items.iter().map(|entry| contract_row(entry, &document.outputs));
        let outputs = (
            rows(outputs.chain(bare), "It offers nothing yet. List its contracts under `outputPorts`."),
            more_of(&address, "outputs", data.outputs.next.as_ref()),
        );
        let inputs = data.inputs.items.iter().map(|entry| contract_row(entry, &document.inputs));
        let inputs = (
            rows(inputs, "It names none. They come from its `inputPorts`, and from the `upstream` of its contracts."),
            more_of(&address, "inputs", data.inputs.next.as_ref()),
        );
        let terms = [("How to use it", &document.usage), ("Limits", &document.limitations)];
        let terms = terms.map(|(title, text)| text.as_deref().map(|text| card(title, markdown(text))));
        view! {
            <div id="top" class="heading" data-live="">{header(frame, data)}</div>
            <div class="columns">
                <div id="ports" class="stack ports" data-live="">
                    {card("Output contracts", outputs.into_html())}
                    {unlisted(data)}
                    {card("Input contracts", inputs.into_html())}
                </div>
                <aside class="stack">{about(frame, data)}{terms}{handover(frame, summary)}</aside>
            </div>
            {live(frame, None)}
        }
        .into_html()
    })
}

fn unlisted(data: &ProductPage) -> Option<Html> {
    let lead = format!(
        "These contracts of other teams have it as their `dataProduct`. They count once {} lists them under `outputPorts`.",
        data.summary.owner
    );
    let entries = data
        .unlisted
        .iter()
        .map(|id| row(link(links::contract(id), id), ().into_html()));
    let content = view! { <p class="muted">{ticks(&lead)}</p>{rows(entries, "")} };
    (!data.unlisted.is_empty()).then(|| card("Not listed", content.into_html()))
}

fn header(frame: &Frame, data: &ProductPage) -> Html {
    let summary = &data.summary;
    let is_published = summary.published_at.is_some();
    let domain = summary
        .domain
        .as_deref()
        .filter(|_| summary.status != "retired");
    let domain = domain.map(|name| (" / ", link(links::domain(name), display_name(name))));
    let edit = frame.actor.may(Action::Publish(&summary.owner)).then(|| {
        let href = format!("/publish/product?product={}", links::encode(&summary.id));
        view! { <a class="button primary" href=href>{if is_published { "Publish a change" } else { "Describe it" }}</a> }
    });
    let purpose = match &data.document.purpose {
        Some(purpose) => markdown(purpose),
        None if is_published => view! { <p class="muted">"Its purpose is not described yet."</p> }.into_html(),
        None => view! { <p class="muted">{ticks("Contracts name it as their `dataProduct`, and nobody has described it yet.")}</p> }.into_html(),
    };
    view! {
        <div>
            <p class="crumbs small muted">{link("/products", "Data products")}{domain}</p>
            <div class="line">
                <h1 dir="auto">{summary.name.clone()}</h1>
                {summary.version.clone().map(|version| view! { <span class="muted">{version}</span> })}
                {status_chip(&summary.status)}
                {standing(summary.health, summary.open_incidents)}
            </div>
            {purpose}
        </div>
        <div class="actions">
            <a class="button" href=format!("{}/download", links::product(&summary.id))>"Download as ODPS"</a>
            {edit}
        </div>
    }
    .into_html()
}

fn contract_row(entry: &ProductContract, ports: &[Port]) -> Html {
    let port = ports
        .iter()
        .rfind(|port| port.contract.as_ref() == Some(&entry.id));
    let deprecated = port
        .filter(|port| port.deprecated)
        .map(|_| chip(Tone::Warn, "Deprecated port"));
    let description = port
        .and_then(|port| port.description.as_deref())
        .map(|text| plain_start(text, 200));
    let Some(summary) = &entry.contract else {
        let name = port.map(|port| view! { <b>{port.name.clone()}</b> });
        let main = view! {
            <div class="line">{name}{code(&entry.id)}{deprecated}</div>
            <span class="remark">"No contract with this id has been published here."</span>
        };
        return row(main.into_html(), chip(Tone::Plain, "Not in the catalog"));
    };
    let notes = [
        description,
        Some(summary.owner.clone()),
        Some(super::hits::consumers(summary.consumers)),
    ];
    let main = view! {
        <div class="line">
            <b dir="auto">{link(links::contract(&summary.id), &summary.title)}</b>
            <span class="muted">{summary.version.clone()}</span>
            {status_chip(&summary.status)}
            {deprecated}
            {(summary.pii_fields > 0).then(|| chip(Tone::Pii, format!("{} PII", summary.pii_fields)))}
        </div>
        <span class="remark">{Vec::from_iter(notes.iter().flatten().map(|note| note.trim_end_matches(['.', ' ']))).join(" · ")}</span>
    };
    row(
        main.into_html(),
        (
            strip(&summary.health.recent_runs, 20),
            health_chip(&summary.health),
        )
            .into_html(),
    )
}

fn handover(frame: &Frame, summary: &ProductSummary) -> Option<Html> {
    frame.actor.may(Action::Administer).then(|| {
        let form = Form::new(frame, format!("{}/owner", links::product(&summary.id)));
        let hint = "It moves at once. Contracts stay with their teams, and the new owner's that name it become its outputs.";
        let team = form.input("team", "New owner").required().hint(hint);
        card("Hand over", form.post((team.picker(Pick::Team), submit("", "Hand it over")).into_html()))
    })
}

fn about(frame: &Frame, data: &ProductPage) -> Html {
    let ProductPage {
        summary, document, ..
    } = data;
    let mut all = vec![fact("Team", team_link(&summary.owner))];
    let named = document
        .team
        .clone()
        .filter(|team| !team.eq_ignore_ascii_case(&summary.owner));
    all.extend(named.map(|team| fact("Run by", team)));
    for contact in document.contacts.iter().take(MAX_SHOWN) {
        all.push(fact(
            "Ask in",
            outside_link(contact.url.as_deref().unwrap_or_default(), &contact.channel),
        ));
    }
    all.push(fact(
        "Worst health",
        standing(summary.health, summary.open_incidents),
    ));
    all.push(fact("Id", code(&summary.id)));
    all.extend((!summary.tags.is_empty()).then(|| fact("Tags", words::list(&summary.tags))));
    all.extend(
        summary
            .published_at
            .map(|at| fact("Published", words::date(at))),
    );
    let may_remove =
        frame.actor.may(Action::Publish(&summary.owner)) || frame.actor.may(Action::Administer);
    let remove = (may_remove && summary.published_at.is_some()).then(|| {
        let action = format!("{}/remove", links::product(&summary.id));
        let consequence = "Its contracts stay, and so does the product while one of them names it. Download the document first to keep it.";
        view! { <div class="actions">{confirmed_button(action, "Remove its document", consequence)}</div> }
    });
    card("About", (facts(all), remove).into_html())
}
