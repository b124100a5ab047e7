//! Filters and folds a contract's fields without leaving the page.

use leptos::prelude::*;

/// Goes inside the filter's form. It also follows the links that are marked `data-in-place`.
#[island]
pub fn FieldFilter(text: String) -> impl IntoView {
    let input = NodeRef::<leptos::html::Input>::new();
    #[cfg(feature = "hydrate")]
    input.on_load(browser::attach);
    view! {
        <input
            node_ref=input
            type="search"
            name="filter"
            value=text
            placeholder="Filter by name, type, meaning or pii"
            aria-label="Filter the fields"
            autocomplete="off"
        />
    }
}

#[cfg(feature = "hydrate")]
mod browser {
    use std::cell::Cell;
    use std::time::Duration;

    use leptos::ev;
    use leptos::prelude::*;
    use wasm_bindgen::{JsCast, JsValue};
    use wasm_bindgen_futures::spawn_local;
    use web_sys::{Element, FormData, HtmlElement, HtmlInputElement, MouseEvent, UrlSearchParams};

    use crate::islands::regions;

    const PAUSE: Duration = Duration::from_millis(100);

    thread_local! {
        /// Counts keystrokes and clicks, so that a slow answer to an earlier one is dropped.
        static TURN: Cell<u32> = const { Cell::new(0) };
    }

    fn next_turn() -> u32 {
        TURN.set(TURN.get() + 1);
        TURN.get()
    }

    pub(super) fn attach(input: HtmlInputElement) {
        // Whatever was typed before the island woke up.
        if input.value() != input.default_value() {
            filter_soon(input.clone());
        }
        window_event_listener(ev::input, move |event| {
            if event
                .target()
                .is_some_and(|target| JsValue::from(target) == JsValue::from(&input))
            {
                filter_soon(input.clone());
            }
        });
        window_event_listener(ev::click, |click| follow(&click).unwrap_or_default());
    }

    async fn show(url: &str, turn: u32) -> Option<()> {
        let page = regions::fetch(url).await.filter(|_| TURN.get() == turn)?;
        let history = window().history().ok()?;
        history
            .replace_state_with_url(&JsValue::NULL, "", Some(url))
            .ok()?;
        regions::replace_from(&page)
    }

    fn filter_soon(input: HtmlInputElement) {
        let turn = next_turn();
        let filter = async move {
            let form = input.form().filter(|_| TURN.get() == turn)?;
            let values = FormData::new_with_form(&form).ok()?;
            let query = UrlSearchParams::new_with_str_sequence_sequence(&values).ok()?;
            let url = format!("{}?{}", form.action(), query.to_string().as_string()?);
            show(&url, turn).await
        };
        set_timeout(
            || spawn_local(async { filter.await.unwrap_or_default() }),
            PAUSE,
        );
    }

    fn follow(click: &MouseEvent) -> Option<()> {
        let target: Element = click.target()?.dyn_into().ok()?;
        let link = target.closest("a[data-in-place]").ok()??;
        if click.ctrl_key() || click.meta_key() || click.shift_key() {
            return None;
        }
        click.prevent_default();
        let (href, id, turn) = (link.get_attribute("href")?, link.id(), next_turn());
        let go = async move {
            if show(href.split('#').next()?, turn).await.is_none() && TURN.get() == turn {
                return window().location().set_href(&href).ok();
            }
            let link: HtmlElement = document().get_element_by_id(&id)?.unchecked_into();
            link.focus().ok()
        };
        spawn_local(async { go.await.unwrap_or_default() });
        Some(())
    }
}
