//! Countersign's pages: views of plain data, rendered on the server. Forms are plain posts, and
//! only the islands run in the browser.

#![recursion_limit = "256"]

#[cfg(feature = "ssr")]
mod frame;
#[cfg(feature = "ssr")]
mod html;
pub mod islands;
#[cfg(feature = "ssr")]
pub mod pages;
#[cfg(feature = "ssr")]
mod parts;
#[cfg(feature = "ssr")]
pub mod stamp;

#[cfg(feature = "ssr")]
pub use frame::{Flash, Frame, Problem, Section, Sent};

#[cfg(feature = "hydrate")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    leptos::mount::hydrate_islands();
}
