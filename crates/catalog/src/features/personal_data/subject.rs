//! What a review is about.

use contract::pii::Detector;
use contract::{Field, FieldAt};

use super::ReviewKind;
use super::derived::Derivation;
use crate::base::secrets;

/// What a field is suspected as that personal data flows into. It names no way, so that a
/// decision outlasts a change to the way.
pub(super) const DERIVED: &str = "built from personal data";

#[derive(Debug, Clone)]
pub(super) struct Subject {
    pub(super) path: String,
    pub(super) kind: ReviewKind,
    pub(super) suspected_as: Option<String>,
    pub(super) declared_as: Option<String>,
    pub(super) category: Option<String>,
    pub(super) meaning: Option<String>,
    pub(super) reason: String,
    /// An approval or a dismissal lasts while this stays the same.
    pub(super) reviewed_as: String,
}

impl Subject {
    /// `None` unless the field is declared or suspected.
    pub(super) fn of(detector: &Detector, at: &FieldAt<'_>) -> Option<Self> {
        let Some(pii) = at.field.declared_pii() else {
            let suspicion = detector.suspect(&at.path, at.field)?;
            let reason = format!("Not declared as PII. {}", suspicion.reason);
            return Some(Self {
                suspected_as: Some(suspicion.what),
                category: Some(suspicion.category.as_str().to_owned()),
                ..Self::new(ReviewKind::Field, at, reason)
            });
        };
        let reason = match &pii.category {
            Some(category) => format!("The contract declares it as personal data: {category}."),
            None => "The contract declares it as personal data.".to_owned(),
        };
        Some(Self {
            declared_as: pii.category.clone(),
            category: pii.category.clone(),
            ..Self::new(ReviewKind::Field, at, reason)
        })
    }

    /// For a field that personal data flows into.
    pub(super) fn derived(at: &FieldAt<'_>, derivation: &Derivation) -> Self {
        let reason = format!("Not declared as PII. {}", derivation.reason);
        Self {
            suspected_as: Some(DERIVED.to_owned()),
            category: Some(derivation.category.clone()),
            ..Self::new(ReviewKind::Field, at, reason)
        }
    }

    pub(super) fn new(kind: ReviewKind, at: &FieldAt<'_>, reason: String) -> Self {
        Self {
            path: at.path.clone(),
            kind,
            suspected_as: None,
            declared_as: None,
            category: None,
            meaning: at.field.description.clone(),
            reason,
            reviewed_as: fingerprint(at.field),
        }
    }

    pub(super) fn is_declared(&self) -> bool {
        self.kind == ReviewKind::Field && self.suspected_as.is_none()
    }
}

/// The field's type, classification and meaning. Wrapping a description anew changes nothing.
fn fingerprint(field: &Field) -> String {
    let category = field.declared_pii().and_then(|pii| pii.category.as_deref());
    let texts = [
        field.classification.as_deref(),
        category,
        field.description.as_deref(),
    ];
    let texts =
        texts.map(|text| Vec::from_iter(text.unwrap_or_default().split_whitespace()).join(" "));
    let kind = field.type_label().to_lowercase();
    secrets::hash_parts([&kind].into_iter().chain(&texts).map(String::as_str))
}
