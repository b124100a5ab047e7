//! The words for a review. Pages show them and searches find them, so they are written once.

use contract::pii::Category;

use super::{LegalBasis, PiiReview, ReviewKind};

impl LegalBasis {
    pub fn label(self) -> &'static str {
        match self {
            Self::Consent => "Consent",
            Self::Contract => "Contract",
            Self::LegalObligation => "Legal obligation",
            Self::VitalInterest => "Vital interest",
            Self::PublicTask => "Public task",
            Self::LegitimateInterest => "Legitimate interest",
        }
    }
}

impl PiiReview {
    pub fn category_label(&self) -> Option<&str> {
        let own = self.category.as_deref()?;
        Some(Category::of_label(own).map_or(own, |known| known.label()))
    }

    /// What the field holds by its author's word or by the suspicion, or else the held change.
    pub fn kind_label(&self) -> Option<&str> {
        match self.kind {
            ReviewKind::Field => self.declared_as.as_deref().or(self.suspected_as.as_deref()),
            ReviewKind::FlagRemoved => Some("PII flag removed"),
            ReviewKind::ClassificationLowered => Some("classification lowered"),
        }
    }

    /// Why it is in the queue.
    pub fn cause_label(&self) -> &'static str {
        match () {
            () if self.proposal.is_some() => "Holds a release",
            () if self.changed => "Changed since",
            () if self.renewal => "Yearly renewal",
            () if self.suspected => "Suspected",
            () => "Declared",
        }
    }

    /// The legal basis, retention and handling that are on record.
    pub fn conditions(&self) -> Vec<String> {
        let all = [
            self.legal_basis.map(|basis| basis.label().to_owned()),
            self.retention.as_ref().map(|time| format!("Kept: {time}")),
            self.handling
                .map(|own| format!("Handling: {}", own.as_str())),
        ];
        all.into_iter().flatten().collect()
    }

    /// What a search looks through. Not the meaning: "never sent by email" is no email address.
    pub(super) fn texts(&self) -> Vec<String> {
        let known = self.category.as_deref().and_then(Category::of_label);
        let own = [
            &self.path,
            &self.contract,
            &self.contract_title,
            &self.owner,
            &self.owner_name,
        ];
        let labels = [
            known.map(Category::as_str),
            self.category_label(),
            self.kind_label(),
            Some(self.state.label()),
            self.is_waiting().then(|| self.cause_label()),
            self.retired.then_some("Retired"),
        ];
        let labels = labels.into_iter().flatten().map(str::to_owned);
        let texts = own.into_iter().cloned().chain(labels);
        texts.chain(self.conditions()).collect()
    }
}
