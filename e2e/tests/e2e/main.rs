//! The product in a real browser. Every test also fails on an error in the browser's console.

mod forms;
mod governance;
mod health;
mod markup;
mod proposals;
mod sign_on;
mod story;
mod support;
