//! The product in a real browser. Every test also fails on an error in the browser's console.

mod forms;
mod health;
mod markup;
mod governance;
mod proposals;
mod sign_on;
mod story;
mod support;
