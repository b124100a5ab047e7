//! Refreshes the parts of a page that are marked `data-live` from a new rendering of it.

use std::cell::RefCell;
use std::collections::BTreeMap;

use leptos::prelude::{document, window};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{DomParser, Element, FocusOptions, HtmlElement, Response, SupportedType};

const FORMS: &str = "main form[method=post]";
const FOCUSABLE: &str = "a[href], button, summary, input, select, textarea, [tabindex]";
const CLOSED: &str =
    r#"<p class="closed muted" role="status">This has changed, and can no longer be done.</p>"#;

thread_local! {
    /// The forms of regions in which the visitor has typed, by action, each with its region.
    static KEPT: RefCell<BTreeMap<String, (Element, Element)>> = const { RefCell::new(BTreeMap::new()) };
}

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
    replace_all(page).map(drop)
}

/// For a later rendering of the same page, in which a form that is missing can no longer be sent.
pub(super) fn update_from(page: &str) -> Option<()> {
    let fresh = replace_all(page)?;
    let offered = Vec::from_iter(all(&fresh, FORMS).map(|form| form.get_attribute("action")));
    KEPT.with_borrow(|kept| {
        for (form, region) in kept.values().filter(|(form, _)| !form.is_connected()) {
            region.append_child(form).ok();
        }
    });
    for form in all(&document().document_element()?, FORMS) {
        set_closed(&form, !offered.contains(&form.get_attribute("action")));
    }
    Some(())
}

fn replace_all(page: &str) -> Option<Element> {
    let page = DomParser::new()
        .ok()?
        .parse_from_string(page, SupportedType::TextHtml)
        .ok()?;
    for region in all(&document().document_element()?, "[data-live]") {
        if let Some(fresh) = page.get_element_by_id(&region.id()) {
            replace(&region, &fresh);
        }
    }
    page.document_element()
}

/// Calls `swap` with each form under `root` and the kept one that has its action.
fn with_kept(root: &Element, swap: impl Fn(&Element, &Element)) {
    for form in all(root, "form") {
        let action = form.get_attribute("action").unwrap_or_default();
        KEPT.with_borrow(|kept| kept.get(&action).map(|(own, _)| swap(&form, own)));
    }
}

/// Keeps what the visitor has typed and unfolded, and their focus.
fn replace(region: &Element, fresh: &Element) -> Option<()> {
    let focused = document().active_element();
    let focused = focused.filter(|focused| region.contains(Some(focused)));
    for form in all(region, "form[data-kept]") {
        let action = form.get_attribute("action")?;
        KEPT.with_borrow_mut(|kept| kept.insert(action, (form, region.clone())));
    }
    with_kept(fresh, |form, kept| form.set_outer_html(&kept.outer_html()));
    for (fold, twin) in twins(region, fresh, "details") {
        twin.toggle_attribute_with_force("open", fold.has_attribute("open"))
            .ok()?;
    }
    for (stamp, twin) in twins(region, fresh, "[name=stamp]") {
        // Somebody who has begun to act stays bound to what they saw then.
        let form = stamp.parent_element()?;
        let has_begun = form.contains(focused.as_deref())
            || form.matches("details[open] form").unwrap_or_default();
        let (from, to) = if has_begun {
            (stamp, twin)
        } else {
            (twin, stamp)
        };
        to.set_attribute("value", &from.get_attribute("value")?)
            .ok()?;
    }
    let html = fresh.inner_html();
    if html == region.inner_html() {
        return Some(());
    }
    let mut known = places(region, FOCUSABLE).into_iter();
    let place = known.find(|(_, element)| Some(element) == focused.as_ref());
    region.set_inner_html(&html);
    with_kept(region, |form, kept| {
        drop(form.replace_with_with_node_1(kept))
    });
    focused?;
    let successor = place.and_then(|(place, _)| places(region, FOCUSABLE).remove(&place));
    if successor.is_none() {
        region.set_attribute("tabindex", "-1").ok()?;
    }
    let options = FocusOptions::new();
    options.set_prevent_scroll(true);
    let target: &HtmlElement = successor.as_ref().unwrap_or(region).unchecked_ref();
    target.focus_with_options(&options).ok()
}

/// A form that the page no longer offers loses its buttons, and keeps what was typed.
fn set_closed(form: &Element, is_closed: bool) -> Option<()> {
    let note = form.query_selector(".closed").ok()?;
    if is_closed == note.is_some() {
        return Some(());
    }
    for button in all(form, "button") {
        for name in ["hidden", "disabled"] {
            button.toggle_attribute_with_force(name, is_closed).ok()?;
        }
    }
    match note {
        Some(note) => note.remove(),
        None => form.insert_adjacent_html("beforeend", CLOSED).ok()?,
    }
    Some(())
}

fn all(root: &Element, selector: &str) -> impl Iterator<Item = Element> + use<> {
    let found = root.query_selector_all(selector).into_iter();
    found.flat_map(|list| {
        (0..list.length()).filter_map(move |at| Some(list.get(at)?.unchecked_into()))
    })
}

/// What an element is and does, and how many like it come first. A position would not do: a new
/// row above would move the focus to another item's button.
type Place = (String, usize);

fn places(root: &Element, selector: &str) -> BTreeMap<Place, Element> {
    let mut places = BTreeMap::new();
    for element in all(root, selector) {
        let mut place = (purpose(&element), 0);
        while places.contains_key(&place) {
            place.1 += 1;
        }
        places.insert(place, element);
    }
    places
}

fn purpose(element: &Element) -> String {
    let mut words = vec![element.tag_name(), element.id()];
    words.extend(element.get_attribute("href"));
    if element.matches("button").unwrap_or_default() {
        words.extend(element.get_attribute("value"));
    }
    let holder = element.closest("form, details").ok().flatten();
    let form = holder.and_then(|holder| match holder.has_attribute("action") {
        true => Some(holder),
        false => holder.query_selector("form").ok()?,
    });
    if let Some(form) = form {
        words.extend(form.get_attribute("action"));
        let values = all(&form, "[type=hidden]:not([name=stamp], [name=shown])");
        words.extend(values.filter_map(|input| input.get_attribute("value")));
    }
    words.join("\n")
}

fn twins(old: &Element, new: &Element, selector: &str) -> Vec<(Element, Element)> {
    let mut new = places(new, selector);
    let old = places(old, selector).into_iter();
    old.filter_map(|(place, old)| Some((old, new.remove(&place)?)))
        .collect()
}
