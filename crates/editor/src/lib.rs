//! What the contract editor knows: the form's view of a text, the form's edits, the verdict,
//! imports and merges. The page sends a [`Request`] as JSON and shows the answer.

mod edits;
mod merge;
mod outline;
mod renames;
mod session;
mod shapes;
mod sources;
mod verdict;

use contract::edit::Step;
pub use session::{Request, Session};

/// The session, as the page's worker sees it.
#[cfg(target_arch = "wasm32")]
#[wasm_bindgen::prelude::wasm_bindgen]
#[derive(Default)]
pub struct Editor(Session);

#[cfg(target_arch = "wasm32")]
#[wasm_bindgen::prelude::wasm_bindgen]
impl Editor {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn ask(&mut self, request: &str) -> String {
        self.0.ask(request)
    }

    pub fn add_file(&mut self, name: String, bytes: Vec<u8>) {
        self.0.add_file(name, bytes);
    }
}

/// Why a request was not carried out, in words for the author.
type Refusal = String;

fn text(text: &str) -> contract::Value {
    contract::Value::Text(text.to_owned())
}

/// The path, and more steps after it.
fn below<const N: usize>(path: &[Step], keys: [&str; N]) -> Vec<Step> {
    path.iter().cloned().chain(keys.map(Into::into)).collect()
}

fn nth(list: &[Step], index: usize) -> Vec<Step> {
    list.iter().cloned().chain([index.into()]).collect()
}
