//! Keeps an open page up to date.

use leptos::prelude::*;

/// Asks `pulse` every two seconds, and refreshes from `page` when the answer is no longer `seen`.
/// Forms that are being filled in lie outside the live regions, so they stay as they are.
#[island]
pub fn LiveUpdates(page: String, pulse: String, seen: String) -> impl IntoView {
    #[cfg(feature = "hydrate")]
    browser::poll(page, pulse, seen);
    #[cfg(not(feature = "hydrate"))]
    drop((page, pulse, seen));
    view! { <span hidden></span> }
}

#[cfg(feature = "hydrate")]
mod browser {
    use std::time::Duration;

    use leptos::prelude::{document, set_timeout};

    use crate::islands::regions;

    pub(super) fn poll(page: String, pulse: String, seen: String) {
        let round = async move {
            let refreshed = refresh(&page, &pulse, &seen).await;
            poll(page, pulse, refreshed.unwrap_or(seen));
        };
        set_timeout(
            || wasm_bindgen_futures::spawn_local(round),
            Duration::from_secs(2),
        );
    }

    async fn refresh(page: &str, pulse: &str, seen: &str) -> Option<String> {
        if document().hidden() {
            return None;
        }
        let newest = regions::fetch(pulse)
            .await
            .filter(|newest| newest != seen)?;
        regions::replace_from(&regions::fetch(page).await?)?;
        Some(newest)
    }
}
