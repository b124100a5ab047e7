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
    use leptos::ev;
    use leptos::prelude::*;
    use wasm_bindgen::JsCast;
    use wasm_bindgen_futures::spawn_local;
    use web_sys::{Element, HtmlElement, HtmlInputElement, MouseEvent};

    use crate::islands::answers;

    pub(super) fn attach(input: HtmlInputElement) {
        answers::follow(input);
        window_event_listener(ev::click, |click| follow(&click).unwrap_or_default());
    }

    fn follow(click: &MouseEvent) -> Option<()> {
        let target: Element = click.target()?.dyn_into().ok()?;
        let link = target.closest("a[data-in-place]").ok()??;
        if click.ctrl_key() || click.meta_key() || click.shift_key() {
            return None;
        }
        click.prevent_default();
        let (href, id) = (link.get_attribute("href")?, link.id());
        let go = async move {
            answers::show(href.split('#').next()?).await.then_some(())?;
            let link: HtmlElement = document().get_element_by_id(&id)?.unchecked_into();
            link.focus().ok()
        };
        spawn_local(async { go.await.unwrap_or_default() });
        Some(())
    }
}
