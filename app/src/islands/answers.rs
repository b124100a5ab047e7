//! Shows what the server answers to the words in a form, and never an answer to earlier ones.

use std::cell::Cell;
use std::time::Duration;

use leptos::ev;
use leptos::prelude::{document, set_timeout, window, window_event_listener};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;
use web_sys::{FormData, HtmlInputElement, UrlSearchParams};

use super::regions;

const PAUSE: Duration = Duration::from_millis(100);
/// A server that hangs never says so.
const TIMEOUT: Duration = Duration::from_secs(2);
const WAITING: &str = "Waiting for the server…";
const FAILED: &str = r#"The server did not answer. <a href="">Try again</a>"#;

thread_local! {
    /// Counts what was asked and answered, so that a slow answer to an earlier question is dropped.
    static TURN: Cell<u32> = const { Cell::new(0) };
}

fn next_turn() -> u32 {
    TURN.set(TURN.get() + 1);
    TURN.get()
}

/// Puts a message in place of the results.
fn say(message: &str) -> Option<()> {
    let results = document().query_selector("[data-results]").ok()??;
    results.set_inner_html(&format!(
        r#"<p class="banner warn no-answer" role="alert">{message}</p>"#
    ));
    document()
        .get_element_by_id("found")?
        .set_text_content(None);
    Some(())
}

/// Refreshes the live regions from `url`. Returns whether it did.
pub(super) async fn show(url: &str) -> bool {
    let turn = next_turn();
    // First, so that a live update does not bring the old results back.
    if let Ok(history) = window().history() {
        history
            .replace_state_with_url(&JsValue::NULL, "", Some(url))
            .ok();
    }
    let is_open = move || TURN.get() == turn;
    set_timeout(
        move || {
            if is_open() {
                say(WAITING);
            }
        },
        TIMEOUT,
    );
    let page = regions::fetch(url).await;
    if !is_open() {
        return false;
    }
    next_turn();
    let is_shown = page.and_then(|page| regions::replace_from(&page)).is_some();
    if !is_shown {
        say(FAILED);
    }
    is_shown
}

/// Sends the input's form, once the typing pauses.
fn show_soon(input: HtmlInputElement) {
    let turn = next_turn();
    let ask = async move {
        let form = input.form().filter(|_| TURN.get() == turn)?;
        let values = FormData::new_with_form(&form).ok()?;
        let query = UrlSearchParams::new_with_str_sequence_sequence(&values).ok()?;
        show(&format!(
            "{}?{}",
            form.action(),
            query.to_string().as_string()?
        ))
        .await;
        Some(())
    };
    set_timeout(
        || spawn_local(async { ask.await.unwrap_or_default() }),
        PAUSE,
    );
}

/// Answers each change of the input, and whatever was typed before the island woke up.
pub(super) fn follow(input: HtmlInputElement) {
    if input.value() != input.default_value() {
        show_soon(input.clone());
    }
    window_event_listener(ev::input, move |event| {
        if event.target().map(JsValue::from) == Some(JsValue::from(&input)) {
            show_soon(input.clone());
        }
    });
}
