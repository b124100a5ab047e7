//! The page for a request that cannot be served.

use api::ContractSummary;
use catalog::links;
use leptos::prelude::*;

use crate::html::IntoHtml;
use crate::parts::health::health_chip;
use crate::parts::layout::{link, row, rows};
use crate::parts::text::{code, ticks};
use crate::{Frame, Section};

/// `typed` is the contract id in the address, if it has one, and `near` what that may mean.
pub fn not_found(frame: &Frame, message: &str, typed: &str, near: &[ContractSummary]) -> String {
    frame.page(Section::Other, "Not found", || {
        let matches = near.iter().map(|contract| {
            let main = view! {
                <b>{link(links::contract(&contract.id), &contract.title)}</b>
                <p class="small muted">{code(&contract.id)}{format!(" · {}", contract.owner)}</p>
            };
            row(main.into_html(), health_chip(&contract.health))
        });
        let matches = (!near.is_empty()).then(|| view! { <h2>"Did you mean"</h2>{rows(matches, "")} });
        view! {
            <div class="card narrow lost">
                <h1>"Not found"</h1>
                <p>{ticks(message)}</p>
                {matches}
                <form class="beside" method="get" action="/" role="search" aria-label="Catalog">
                    <div class="input"><label><span>"Search the catalog"</span><input type="search" name="q" value=typed.to_owned() /></label></div>
                    <button class="button primary">"Search"</button>
                </form>
            </div>
        }
        .into_html()
    })
}

pub fn page(frame: &Frame, status: u16, message: &str, request_id: Option<&str>) -> String {
    let title = match status {
        401 => "You are signed out",
        403 => "Not allowed",
        404 => "Not found",
        413 => "Too large",
        500.. => "Not available",
        _ => "That did not work",
    };
    frame.page(Section::Other, title, || {
        let (href, label) = match status {
            401 => (
                format!("/sign-in?next={}", links::encode(&frame.address)),
                "Sign in",
            ),
            _ => ("/".to_owned(), "Search the catalog"),
        };
        view! {
            <div class="card narrow lost">
                <h1>{title}</h1>
                <p>{ticks(message)}</p>
                <div class="actions"><a class="button primary" href=href>{label}</a></div>
                {request_id.map(|id| view! { <p class="muted">"Request id: " <code>{id.to_owned()}</code></p> })}
            </div>
        }
        .into_html()
    })
}
