//! The evidence behind a contract's health.

use catalog::health::{CheckResult, Run, Severity};
use catalog::{Page, links};
use leptos::prelude::*;

use super::ContractPage;
use crate::Frame;
use crate::parts::health::badge;
use crate::parts::layout::{Tone, card, chip, more, row, rows};
use crate::parts::text::code;
use crate::parts::time::ago;

pub(super) fn tab(frame: &Frame, data: &ContractPage, runs: &Page<Run>) -> AnyView {
    let none = format!(
        "No check has reported in the last 7 days, so nothing shows that the promises hold. \
         The owner sends results to `POST /api/v1{}/runs`.",
        links::contract(&data.summary.id)
    );
    let checks = rows(
        data.checks
            .iter()
            .take(500)
            .map(|check| check_row(frame, check)),
        &none,
    );
    let history = rows(runs.items.iter().map(|run| run_row(frame, run)), "");
    let history = (
        history,
        more(&data.tab_address("health"), runs.next.as_ref()),
    )
        .into_any();
    (
        card("Checks", checks),
        (!runs.items.is_empty()).then(|| card("Runs", history)),
    )
        .into_any()
}

fn check_row(frame: &Frame, check: &CheckResult) -> AnyView {
    let outcome = match (check.passed, check.severity) {
        (Some(true), _) => chip(Tone::Ok, "✓ Passed"),
        (Some(false), Severity::Error) => chip(Tone::Bad, "✕ Failed"),
        (Some(false), Severity::Warning) => chip(Tone::Warn, "! Warning"),
        (None, _) => chip(Tone::Plain, "? Not run"),
    };
    let main = view! {
        <p>{check.name.clone()}" "{check.path.as_deref().map(code)}</p>
        <p class="small muted">{format!("{}, ", check.source)}{ago(frame, check.checked_at)}</p>
    };
    row(main.into_any(), outcome)
}

fn run_row(frame: &Frame, run: &Run) -> AnyView {
    let server = run
        .server
        .as_ref()
        .map(|server| format!(" on {server}"))
        .unwrap_or_default();
    let main = view! {
        {ago(frame, run.checked_at)}
        <span class="muted">{format!(" · {}{server} · {} passed, {} failed", run.source, run.passed, run.failed)}</span>
    };
    let end = (
        (!run.production).then(|| chip(Tone::Plain, "Not production")),
        badge(run.outcome),
    );
    row(main.into_any(), end.into_any())
}
