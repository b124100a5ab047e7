//! Answers that carry the address of the page on which a person acts on them.

use catalog::proposals::{ProposalSummary, ProposalView};
use catalog::publishing::{Comparison, Finding, Proposed, Published, Verdict};
use catalog::{Page, links};
use serde::Serialize;
use utoipa::ToSchema;

use super::caller::Caller;
use super::{Json, Result};

macro_rules! with_proposal_url {
    ($($name:ident($inner:ident) = |$value:ident| $number:expr;)*) => {$(
        #[derive(Serialize, ToSchema)]
        pub(super) struct $name {
            #[serde(flatten)]
            inner: $inner,
            /// The proposal's page. Null where there is no proposal.
            url: Option<String>,
        }

        impl $name {
            pub(super) fn new(caller: &Caller, $value: $inner) -> Self {
                let number: Option<i64> = $number;
                Self {
                    url: number.map(|number| caller.url(&links::proposal(number))),
                    inner: $value,
                }
            }
        }
    )*};
}

with_proposal_url! {
    LinkedProposal(ProposalView) = |view| Some(view.proposal.number);
    ListedProposal(ProposalSummary) = |summary| Some(summary.proposal.number);
    PublishResult(Published) = |published| published.proposal;
    ProposeResult(Proposed) = |proposed| proposed.proposal;
    GateResult(Verdict) = |verdict| verdict.proposal;
    LinkedFinding(Finding) = |finding| finding.proposal;
}

#[derive(Serialize, ToSchema)]
pub(super) struct ComparisonResult {
    /// Whether each of the findings has passed.
    passed: bool,
    id: String,
    /// The current version, with which the schema was compared.
    version: String,
    /// One for each difference, gravest first.
    findings: Vec<LinkedFinding>,
}

impl ComparisonResult {
    pub(super) fn new(caller: &Caller, comparison: Comparison) -> Self {
        let passed = comparison.passed();
        let findings = comparison.findings.into_iter();
        Self {
            passed,
            id: comparison.id,
            version: comparison.version,
            findings: findings
                .map(|one| LinkedFinding::new(caller, one))
                .collect(),
        }
    }
}

impl Caller {
    pub(super) fn url(&self, path: &str) -> String {
        format!("{}{path}", self.settings.public_url)
    }

    /// What every call on a proposal answers: how it stands now.
    pub(super) async fn proposal(&self, number: i64) -> Result<Json<LinkedProposal>> {
        let view = self.catalog.proposal(&self.actor, number).await?;
        Ok(Json(LinkedProposal::new(self, view)))
    }
}

pub(super) fn map_page<T, U>(page: Page<T>, convert: impl FnMut(T) -> U) -> Page<U> {
    Page {
        items: page.items.into_iter().map(convert).collect(),
        next: page.next,
    }
}
