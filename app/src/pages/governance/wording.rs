//! How reviews are put into words and chips.

use api::ReviewState;
use catalog::links;
use catalog::personal_data::{Handling, LegalBasis};
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};
use crate::parts::layout::{Tone, chip};
use crate::parts::text::display_name;

pub(super) const LEGAL_BASES: [LegalBasis; 6] = [
    LegalBasis::Consent,
    LegalBasis::Contract,
    LegalBasis::LegalObligation,
    LegalBasis::VitalInterest,
    LegalBasis::PublicTask,
    LegalBasis::LegitimateInterest,
];

pub(super) const HANDLINGS: [Handling; 4] = [
    Handling::Keep,
    Handling::Mask,
    Handling::Hash,
    Handling::Drop,
];

/// `legal_obligation` as `Legal obligation`.
pub(super) fn label(word: &str) -> String {
    display_name(&word.replace('_', " "))
}

pub(crate) fn state_chip(state: ReviewState) -> Html {
    let label = state.label();
    match state {
        ReviewState::Pending => chip(Tone::Warn, label),
        ReviewState::Approved => chip(Tone::Ok, format!("✓ {label}")),
        ReviewState::Rejected => chip(Tone::Bad, format!("✕ {label}")),
        ReviewState::Dismissed => chip(Tone::Plain, label),
    }
}

/// Dashed, so that a suspicion does not look like a fact.
pub(crate) fn suspicion_chip(text: &'static str) -> Html {
    view! { <span class="chip suspected">{text}</span> }.into_html()
}

pub(crate) fn review_address(contract: &str, id: i64) -> String {
    format!(
        "/governance?tab=review&contract={}&state=any&review={id}",
        links::encode(contract)
    )
}

/// For a visitor who may not decide. `parties` are the teams that are involved.
pub(super) fn who_decides(falls_to_admins: bool, parties: &str) -> Html {
    let who = if falls_to_admins {
        "An admin"
    } else {
        "Governance"
    };
    view! { <p class="small muted">{format!("{who} decides, from outside {parties}.")}</p> }
        .into_html()
}
