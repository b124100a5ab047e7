//! The review queue by keyboard, and its ticks, which outlast choosing and deciding a review.

use leptos::prelude::*;

/// Names the keys, once they work.
#[island]
pub fn QueueKeys() -> impl IntoView {
    #[cfg(feature = "hydrate")]
    browser::attach();
    let keys = [
        ("j", "next"),
        ("k", "previous"),
        ("x", "tick"),
        ("*", "tick all"),
        ("a", "approve"),
        ("d", "dismiss"),
        ("r", "reject with a comment"),
    ];
    let keys = keys.map(|(key, what)| view! { <span><kbd>{key}</kbd>" "{what}</span> });
    view! { <p class="keys small muted wide">{Vec::from(keys)}</p> }
}

#[cfg(feature = "hydrate")]
mod browser {
    use std::cell::Cell;

    use leptos::ev;
    use leptos::prelude::*;
    use wasm_bindgen::JsCast;
    use web_sys::{Element, HtmlElement, HtmlInputElement};

    use crate::islands::regions;

    thread_local! {
        /// Counts the moves, so that a slow answer to an earlier one is dropped.
        static MOVES: Cell<u32> = const { Cell::new(0) };
        /// The move whose review is shown. Until it is the last, no key decides anything.
        static SHOWN: Cell<u32> = const { Cell::new(0) };
    }

    pub(super) fn attach() {
        window_event_listener(ev::click, |click| {
            let is_plain = !(click.ctrl_key() || click.meta_key() || click.shift_key());
            let target = click
                .target()
                .and_then(|own| own.dyn_into::<Element>().ok());
            if is_plain && target.is_some_and(|target| follow(&target).is_some()) {
                click.prevent_default();
            }
        });
        window_event_listener(ev::submit, |_| {
            let ticked = all(".queue input[name=reviews]:checked").into_iter();
            let ids = Vec::from_iter(ticked.filter_map(|tick| tick.get_attribute("value")));
            if let Some(input) = find("#review input[name=ticked]") {
                input.set_attribute("value", &ids.join(",")).ok();
            }
        });
        window_event_listener(ev::keydown, |key| {
            if key.ctrl_key() || key.meta_key() || key.alt_key() {
                return;
            }
            if let Some(input) = find(":is(input:not([type=checkbox]), textarea, select):focus") {
                if key.key() == "Escape" {
                    input.blur().ok();
                }
            } else if act(&key.key(), key.repeat()).is_some() {
                key.prevent_default();
            }
        });
    }

    fn find(selector: &str) -> Option<HtmlElement> {
        Some(document().query_selector(selector).ok()??.unchecked_into())
    }

    fn all(selector: &str) -> Vec<HtmlElement> {
        let Ok(found) = document().query_selector_all(selector) else {
            return Vec::new();
        };
        let nodes = (0..found.length()).filter_map(|index| found.get(index));
        nodes.map(JsCast::unchecked_into).collect()
    }

    fn tick_all(is_ticked: bool) {
        for tick in all(".queue input[name=reviews]") {
            tick.unchecked_ref::<HtmlInputElement>()
                .set_checked(is_ticked);
        }
    }

    /// Does what a link of the queue would, without loading the page anew.
    fn follow(target: &Element) -> Option<()> {
        let link = target.closest(".queue a:not([data-reload])").ok()??;
        if let Some(which) = link.get_attribute("data-tick") {
            tick_all(which == "all");
            return Some(());
        }
        choose(&link.closest("li").ok()??)?;
        // On a narrow screen the review is not beside the list.
        if find(".keys")?.offset_parent().is_none() {
            let review = find("#review")?;
            review.set_class_name("card picked");
            review.scroll_into_view();
        }
        Some(())
    }

    fn act(key: &str, is_held_down: bool) -> Option<()> {
        let chosen = || find(".queue .chosen");
        match key {
            "j" => choose(&chosen()?.next_element_sibling()?)?,
            "k" => choose(&chosen()?.previous_element_sibling()?)?,
            _ if is_held_down => return None,
            "x" => find(".queue .chosen input")?.click(),
            "*" => tick_all(true),
            _ if SHOWN.get() != MOVES.get() => return None,
            "a" => find("#review button[value=approve]")?.click(),
            "d" => find("#review button[value=dismiss]")?.click(),
            "r" if find("#review textarea:placeholder-shown").is_some() => {
                find("#review textarea")?.focus().ok()?
            }
            "r" => find("#review button[value=reject]")?.click(),
            _ => return None,
        }
        Some(())
    }

    /// Only the review is replaced, so that the ticks stay.
    fn choose(row: &Element) -> Option<()> {
        let link: HtmlElement = row.query_selector("a").ok()??.unchecked_into();
        let address = link.get_attribute("href")?;
        for before in all(".queue .chosen a") {
            before.remove_attribute("aria-current").ok()?;
            before.closest("li").ok()??.set_class_name("");
        }
        row.set_class_name("chosen");
        link.set_attribute("aria-current", "true").ok()?;
        link.focus().ok()?;
        MOVES.set(MOVES.get() + 1);
        let turn = MOVES.get();
        let show = async move {
            let page = regions::fetch(&address).await;
            if MOVES.get() != turn {
                return None;
            }
            let Some(page) = page else {
                link.set_attribute("data-reload", "").ok()?;
                link.click();
                return None;
            };
            regions::replace_from(&page)?;
            SHOWN.set(turn);
            let history = window().history().ok()?;
            history
                .replace_state_with_url(&wasm_bindgen::JsValue::NULL, "", Some(&address))
                .ok()
        };
        wasm_bindgen_futures::spawn_local(async { show.await.unwrap_or_default() });
        Some(())
    }
}
