//! Copies a snippet.

use leptos::prelude::*;

/// Goes in a `.snippet`, and copies its `pre`. Where a browser withholds the clipboard, as it does
/// without HTTPS, the text is selected.
#[island]
pub fn CopyButton(name: String) -> impl IntoView {
    let button = NodeRef::<leptos::html::Button>::new();
    #[cfg(feature = "hydrate")]
    button.on_load(browser::attach);
    view! { <button node_ref=button type="button" class="button small copy" aria-label=format!("Copy: {name}")>"Copy"</button> }
}

#[cfg(feature = "hydrate")]
mod browser {
    use std::time::Duration;

    use leptos::prelude::set_timeout;
    use wasm_bindgen::prelude::*;
    use web_sys::{Element, HtmlButtonElement};

    #[wasm_bindgen]
    extern "C" {
        #[wasm_bindgen(catch, js_namespace = ["navigator", "clipboard"], js_name = writeText)]
        async fn write_text(text: &str) -> Result<JsValue, JsValue>;

        type Selection;
        #[wasm_bindgen(js_name = getSelection)]
        fn selection() -> Selection;
        #[wasm_bindgen(method, js_name = selectAllChildren)]
        fn select_all_children(this: &Selection, element: &Element);
    }

    pub(super) fn attach(button: HtmlButtonElement) {
        let own = button.clone();
        let on_click = Closure::<dyn Fn()>::new(move || {
            let button = own.clone();
            wasm_bindgen_futures::spawn_local(async { copy(button).await.unwrap_or_default() });
        });
        button.set_onclick(Some(on_click.into_js_value().unchecked_ref()));
    }

    async fn copy(button: HtmlButtonElement) -> Option<()> {
        let text = button
            .closest(".snippet")
            .ok()??
            .query_selector("pre")
            .ok()??;
        let outcome = match write_text(&text.text_content()?).await {
            Ok(_) => "Copied",
            Err(_) => {
                selection().select_all_children(&text);
                "Selected"
            }
        };
        button.set_text_content(Some(outcome));
        set_timeout(
            move || button.set_text_content(Some("Copy")),
            Duration::from_secs(2),
        );
        Some(())
    }
}
