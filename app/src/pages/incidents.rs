//! The times when a contract was failing or stale.

use catalog::health::Incident;
use catalog::{Page, links};
use leptos::prelude::*;

use crate::parts::layout::{Tone, chip, heading, link, more, row, rows};
use crate::parts::time::{ago, span};
use crate::{Frame, Section};

pub fn page(frame: &Frame, incidents: &Page<Incident>) -> String {
    frame.page(Section::Incidents, "Incidents", || {
        let list = incidents.items.iter().map(|incident| {
            let (state, verb) = match incident.resolved_at {
                Some(_) => (chip(Tone::Ok, "✓ Resolved"), "was"),
                None => (chip(Tone::Bad, "✕ Open"), "has been"),
            };
            let length = span(incident.opened_at, incident.resolved_at.unwrap_or(frame.now));
            let main = view! {
                <b>{link(format!("{}?tab=health", links::contract(&incident.contract)), &incident.contract_title)}</b>
                {format!(" {verb} {} for {length}", incident.cause.as_str())}
                <p class="muted">{incident.summary.clone()}</p>
                <p class="small muted">{format!("{} · opened ", incident.owner)}{ago(frame, incident.opened_at)}</p>
            };
            row(main.into_any(), state)
        });
        view! {
            {heading("Incidents", "One opens when a check fails or data is late, and resolves when the contract recovers.")}
            <div class="card">
                {rows(list, "No incidents. They come from the results that checks send in.")}
                {more("/incidents", incidents.next.as_ref())}
            </div>
        }
        .into_any()
    })
}
