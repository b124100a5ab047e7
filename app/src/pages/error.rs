//! The page for a request that cannot be served.

use catalog::links;
use leptos::prelude::*;

use crate::parts::text::ticks;
use crate::{Frame, Section};

pub fn page(frame: &Frame, status: u16, message: &str) -> String {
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
            <div class="card narrow">
                <h1>{title}</h1>
                <p>{ticks(message)}</p>
                <div class="actions"><a class="button primary" href=href>{label}</a></div>
            </div>
        }
        .into_any()
    })
}
