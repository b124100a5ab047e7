//! Refreshes the parts of a page that are marked `data-live` from a new rendering of it.

use leptos::prelude::{document, window};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{DomParser, Element, Response, SupportedType};

/// `None` when the server cannot be reached, refuses, or wants a new sign-in.
pub(super) async fn fetch(url: &str) -> Option<String> {
    let response: Response = JsFuture::from(window().fetch_with_str(url))
        .await
        .ok()?
        .unchecked_into();
    if !response.ok() || response.redirected() {
        return None;
    }
    JsFuture::from(response.text().ok()?)
        .await
        .ok()?
        .as_string()
}

pub(super) fn replace_from(page: &str) -> Option<()> {
    let page = DomParser::new()
        .ok()?
        .parse_from_string(page, SupportedType::TextHtml)
        .ok()?;
    let regions = document().query_selector_all("[data-live]").ok()?;
    for index in 0..regions.length() {
        let region: Element = regions.get(index)?.unchecked_into();
        let fresh = page
            .get_element_by_id(&region.id())
            .map(|fresh| fresh.inner_html());
        if let Some(fresh) = fresh.filter(|fresh| *fresh != region.inner_html()) {
            region.set_inner_html(&fresh);
        }
    }
    Some(())
}
