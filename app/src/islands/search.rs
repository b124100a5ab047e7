//! Search as you type.

use leptos::prelude::*;

/// Goes inside the catalog's search form.
#[island]
pub fn SearchBox(text: String) -> impl IntoView {
    let input = NodeRef::<leptos::html::Input>::new();
    #[cfg(feature = "hydrate")]
    input.on_load(browser::attach);
    view! {
        <input
            node_ref=input
            type="search"
            name="q"
            value=text
            placeholder="Search names, fields, meanings"
            aria-label="Search the catalog"
            aria-keyshortcuts="/ Control+K"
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
    use web_sys::{FormData, HtmlInputElement, UrlSearchParams};

    use crate::islands::regions;

    const PAUSE: Duration = Duration::from_millis(100);

    thread_local! {
        /// Counts keystrokes, so that a slow answer to an earlier one is dropped.
        static TYPED: Cell<u32> = const { Cell::new(0) };
    }

    pub(super) fn attach(input: HtmlInputElement) {
        let typed_in = input.clone();
        window_event_listener(ev::input, move |_| search_soon(typed_in.clone()));
        // Whatever was typed before the island woke up.
        if input.value() != input.default_value() {
            search_soon(input);
        }
    }

    fn search_soon(input: HtmlInputElement) {
        TYPED.set(TYPED.get() + 1);
        let turn = TYPED.get();
        let search = async move {
            let form =
                FormData::new_with_form(&input.form().filter(|_| TYPED.get() == turn)?).ok()?;
            let query = UrlSearchParams::new_with_str_sequence_sequence(&form)
                .ok()?
                .to_string();
            let url = format!("/?{}", query.as_string()?);
            let page = regions::fetch(&url).await.filter(|_| TYPED.get() == turn)?;
            let history = window().history().ok()?;
            history
                .replace_state_with_url(&wasm_bindgen::JsValue::NULL, "", Some(&url))
                .ok()?;
            regions::replace_from(&page)
        };
        set_timeout(
            || wasm_bindgen_futures::spawn_local(async { search.await.unwrap_or_default() }),
            PAUSE,
        );
    }
}
