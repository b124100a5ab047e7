//! The product in a real browser. Every test also fails on an error in the browser's console.

mod accessibility;
mod audit;
mod contract_page;
mod editor;
mod first_run;
mod forms;
mod governance;
mod health;
mod keyboard;
mod lineage;
mod markup;
mod proposals;
mod search;
mod sign_on;
mod story;
mod subjects;
mod support;
mod weight;
