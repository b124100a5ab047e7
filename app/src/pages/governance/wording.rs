//! How reviews are put into words and chips.

use catalog::links;
use catalog::personal_data::{Handling, LegalBasis, PiiReview, ReviewState};
use contract::pii::Category;
use leptos::prelude::*;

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

pub(super) fn category(review: &PiiReview) -> Option<String> {
    let own = review.category.as_deref()?;
    Some(
        Category::of_label(own)
            .map_or(own, |known| known.label())
            .to_owned(),
    )
}

pub(crate) fn state_chip(state: ReviewState) -> AnyView {
    match state {
        ReviewState::Pending => chip(Tone::Warn, "Not reviewed"),
        ReviewState::Approved => chip(Tone::Ok, "✓ Approved"),
        ReviewState::Rejected => chip(Tone::Bad, "✕ Rejected"),
        ReviewState::Dismissed => chip(Tone::Plain, "Not personal data"),
    }
}

/// Dashed, so that a suspicion does not look like a fact.
pub(crate) fn suspicion_chip(text: &'static str) -> AnyView {
    view! { <span class="chip suspected">{text}</span> }.into_any()
}

pub(crate) fn review_address(contract: &str, id: i64) -> String {
    format!(
        "/governance?tab=review&contract={}&state=any&review={id}",
        links::encode(contract)
    )
}

/// The legal basis, retention and handling that are on record.
pub(super) fn conditions(review: &PiiReview) -> Vec<String> {
    let all = [
        review.legal_basis.map(|basis| label(basis.as_str())),
        review
            .retention
            .as_ref()
            .map(|period| format!("Kept: {period}")),
        review
            .handling
            .map(|handling| format!("Handling: {}", handling.as_str())),
    ];
    all.into_iter().flatten().collect()
}
