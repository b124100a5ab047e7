//! The product in a real browser. Every test also fails on an error in the browser's console.

mod forms;
mod health;
mod proposals;
mod story;
mod support;
