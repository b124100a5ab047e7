//! Search as you type.

use leptos::prelude::*;

/// Goes inside the catalog's search form.
#[island]
pub fn SearchBox(text: String) -> impl IntoView {
    let input = NodeRef::<leptos::html::Input>::new();
    #[cfg(feature = "hydrate")]
    input.on_load(super::answers::follow);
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
