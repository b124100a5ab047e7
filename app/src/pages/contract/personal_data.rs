//! What governance knows about a contract's fields.

use std::collections::HashMap;

use api::ReviewState;
use catalog::personal_data::{FieldReview, PiiMark};
use catalog::words;
use contract::Field;
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};
use crate::pages::governance::wording::suspicion_chip;
use crate::parts::layout::{Tone, chip};
use crate::parts::text::{code, ticks};

const MAX_REJECTIONS: usize = 10;

/// Whether it is shown as personal data, declared or suspected.
pub(super) fn is_marked(field: &Field, review: Option<&FieldReview>) -> bool {
    review.map_or(field.declared_pii().is_some(), |review| {
        review.mark().is_some()
    })
}

/// An old version has no reviews, and shows only what it declares.
pub(super) fn mark(field: &Field, review: Option<&FieldReview>) -> Option<Html> {
    let Some(review) = review else {
        return field.declared_pii().map(|_| chip(Tone::Pii, "PII"));
    };
    Some(match review.mark()? {
        PiiMark::Suspected => suspicion_chip("Suspected PII"),
        PiiMark::Unreviewed => chip(Tone::Pii, "PII · not reviewed"),
        PiiMark::Approved => chip(Tone::Pii, "PII · approved"),
        PiiMark::Rejected => chip(Tone::Bad, "✕ PII · rejected"),
    })
}

/// The reason for a suspicion, or how to handle the values.
pub(super) fn detail(review: &FieldReview) -> Option<String> {
    match review.state {
        ReviewState::Pending if !review.confirmed => Some(review.reason.replace('`', "")),
        ReviewState::Approved => Some(format!("handling: {}", review.handling?.as_str())),
        _ => None,
    }
}

pub(super) fn rejections(reviews: &HashMap<String, FieldReview>) -> Option<Html> {
    let mut rejected: Vec<&FieldReview> = reviews
        .values()
        .filter(|review| review.state == ReviewState::Rejected)
        .collect();
    rejected.sort_by_key(|review| &review.path);
    let lines = rejected.iter().take(MAX_REJECTIONS).map(|review| {
        view! { <p>{code(&review.path)}": "{ticks(review.comment.as_deref().unwrap_or_default())}</p> }
    });
    let lead = format!(
        "Governance rejected {}, which the owner must change or remove.",
        words::count(rejected.len(), "field")
    );
    (!rejected.is_empty()).then(|| {
        view! { <div class="banner bad stack"><p><b>{lead}</b></p>{lines.collect_view()}</div> }
            .into_html()
    })
}
