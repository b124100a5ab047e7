//! Health as a word with an icon, never a colour alone.

use api::{Health, HealthState};
use catalog::health::Day;
use catalog::words;
use leptos::prelude::*;

use super::layout::{Tone, chip};
use crate::html::{Html, IntoHtml};

/// The tone, the icon and the word.
pub(crate) fn look(state: HealthState) -> (Tone, &'static str, &'static str) {
    match state {
        HealthState::Healthy => (Tone::Ok, "✓", "Healthy"),
        HealthState::Degraded => (Tone::Warn, "!", "Degraded"),
        HealthState::Stale => (Tone::Warn, "◷", "Stale"),
        HealthState::Failing => (Tone::Bad, "✕", "Failing"),
        HealthState::Unknown => (Tone::Plain, "?", "No evidence"),
    }
}

/// The tone and the words for contracts in this state that have so many open incidents.
pub(crate) fn standing_look(state: HealthState, open_incidents: usize) -> (Tone, String) {
    let (tone, icon, word) = look(state);
    // What is failing or stale always has an incident, and looks it.
    if open_incidents == 0 || state.is_bad() {
        return (tone, format!("{icon} {word}"));
    }
    match state {
        HealthState::Healthy => (Tone::Warn, "! Open incident".to_owned()),
        _ => (Tone::Warn, format!("{icon} {word}, open incident")),
    }
}

/// For a contract, or a group of them. It is never green while an incident is open.
pub(crate) fn standing(state: HealthState, open_incidents: usize) -> Html {
    let (tone, words) = standing_look(state, open_incidents);
    chip(tone, words)
}

pub(crate) fn health_chip(health: &Health) -> Html {
    standing(health.state, health.open_incidents)
}

/// For a run or a check. A contract gets [`standing`].
pub(crate) fn badge(state: HealthState) -> Html {
    let (tone, icon, word) = look(state);
    chip(tone, format!("{icon} {word}"))
}

/// One bar for each of the last `length` runs, with grey ones where there were none.
pub(crate) fn strip(runs: &[HealthState], length: usize) -> Html {
    let runs = &runs[runs.len().saturating_sub(length)..];
    let healthy = runs
        .iter()
        .filter(|run| **run == HealthState::Healthy)
        .count();
    let label = match runs.len() {
        0 => "No runs yet".to_owned(),
        all => format!("{healthy} of the last {all} runs were healthy"),
    };
    let padding = std::iter::repeat_n(HealthState::Unknown, length - runs.len());
    let bars = padding
        .chain(runs.iter().copied())
        .map(|run| view! { <i class=look(run).0.class()></i> });
    view! { <span class="strip" role="img" aria-label=label.clone() title=label>{bars.collect_view()}</span> }.into_html()
}

/// One bar for each day, in the colour of its worst state.
pub(crate) fn days_strip(days: &[Day]) -> Html {
    let counts = HealthState::ALL.into_iter().filter_map(|state| {
        let count = days.iter().filter(|day| day.state == state).count();
        (count > 0).then(|| format!("{}: {}", look(state).2, words::count(count, "day")))
    });
    let bars = days.iter().map(|day| {
        let (tone, _, word) = look(day.state);
        view! { <i class=tone.class() title=[&words::date(day.starts_at), ": ", word].concat()></i> }
    });
    let label = counts.collect::<Vec<_>>().join(", ");
    view! { <span class="strip" role="img" aria-label=label>{bars.collect_view()}</span> }
        .into_html()
}
