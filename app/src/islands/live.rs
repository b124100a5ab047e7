//! Keeps an open page up to date.

use leptos::prelude::*;

/// Refreshes the live regions whenever `stream` says that something has happened since the event
/// `seen`. They come from `page`, or else from the address that the browser shows.
/// Forms that are being filled in stay as they are.
#[island]
pub fn LiveUpdates(page: Option<String>, stream: String, seen: String) -> impl IntoView {
    #[cfg(feature = "hydrate")]
    browser::listen(page, stream, seen);
    #[cfg(not(feature = "hydrate"))]
    drop((page, stream, seen));
    view! { <span hidden></span> }
}

#[cfg(feature = "hydrate")]
mod browser {
    use std::cell::{Cell, RefCell};
    use std::rc::Rc;
    use std::time::Duration;

    use leptos::prelude::{document, set_interval};
    use wasm_bindgen::prelude::*;

    use crate::islands::regions;

    const CLOSED: u16 = 2;
    const RETRY: Duration = Duration::from_secs(10);

    #[wasm_bindgen]
    extern "C" {
        type EventSource;
        #[wasm_bindgen(constructor)]
        fn new(url: &str) -> EventSource;
        #[wasm_bindgen(method, setter)]
        fn set_onmessage(this: &EventSource, listener: &JsValue);
        #[wasm_bindgen(method, getter, js_name = readyState)]
        fn ready_state(this: &EventSource) -> u16;
        #[wasm_bindgen(method)]
        fn close(this: &EventSource);

        type MessageEvent;
        #[wasm_bindgen(method, getter)]
        fn data(this: &MessageEvent) -> String;
    }

    #[derive(Default)]
    struct Page {
        address: Option<String>,
        stream: String,
        seen: RefCell<String>,
        source: RefCell<Option<EventSource>>,
        is_outdated: Cell<bool>,
        is_refreshing: Cell<bool>,
    }

    pub(super) fn listen(address: Option<String>, stream: String, seen: String) {
        let page = Rc::new(Page {
            address,
            stream,
            seen: seen.into(),
            ..Page::default()
        });
        page.connect();
        let shown = page.clone();
        let on_visibility = Closure::<dyn Fn()>::new(move || {
            shown.connect();
            if !document().hidden() {
                shown.refresh();
            }
        });
        let listener = on_visibility.into_js_value();
        document()
            .add_event_listener_with_callback("visibilitychange", listener.unchecked_ref())
            .ok();
        // A browser gives up after an answer such as a proxy's 502.
        set_interval(move || page.connect(), RETRY);
    }

    impl Page {
        /// A hidden tab lets go, since a browser allows a site only six connections.
        fn connect(self: &Rc<Self>) {
            let mut source = self.source.borrow_mut();
            if document().hidden() {
                source.take().inspect(EventSource::close);
            } else if source
                .as_ref()
                .is_none_or(|source| source.ready_state() == CLOSED)
            {
                let opened =
                    EventSource::new(&format!("{}seen={}", self.stream, self.seen.borrow()));
                let page = self.clone();
                let on_message =
                    Closure::<dyn Fn(MessageEvent)>::new(move |message: MessageEvent| {
                        page.seen.replace(message.data());
                        page.refresh();
                    });
                opened.set_onmessage(&on_message.into_js_value());
                *source = Some(opened);
            }
        }

        /// One at a time, so that an older rendering never lands on a newer one.
        fn refresh(self: &Rc<Self>) {
            self.is_outdated.set(true);
            if self.is_refreshing.replace(true) {
                return;
            }
            let page = self.clone();
            wasm_bindgen_futures::spawn_local(async move {
                while page.is_outdated.take() {
                    page.load().await;
                }
                page.is_refreshing.set(false);
            });
        }

        async fn load(&self) -> Option<()> {
            let shown = document().url().ok()?;
            let address = self.address.as_deref().or(shown.split('#').next())?;
            let joint = if address.contains('?') { '&' } else { '?' };
            let fresh = regions::fetch(&format!("{address}{joint}live")).await?;
            // The visitor may have typed another search meanwhile.
            (document().url().ok()? == shown).then(|| regions::update_from(&fresh))?
        }
    }
}
