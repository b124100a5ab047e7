//! What a field is shown as. A contract's page and the catalog's filter both ask here.

use std::collections::HashMap;

use api::ReviewState;

use super::Handling;
use crate::base::Result;
use crate::base::db::Store;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PiiMark {
    Suspected,
    Unreviewed,
    Approved,
    Rejected,
}

record! {
    /// What a contract's page says about one field.
    #[derive(Debug, Clone)]
    pub struct FieldReview {
        pub path: String,
        pub state: ReviewState,
        pub confirmed: bool,
        pub reason: String,
        pub handling: Option<Handling>,
        /// Only that of a rejection.
        pub comment: Option<String>,
    }
}

impl FieldReview {
    /// `None` if it is not personal data.
    pub fn mark(&self) -> Option<PiiMark> {
        PiiMark::of(self.state, self.confirmed)
    }
}

impl PiiMark {
    fn of(state: ReviewState, is_confirmed: bool) -> Option<Self> {
        match state {
            ReviewState::Dismissed => None,
            ReviewState::Pending if !is_confirmed => Some(Self::Suspected),
            ReviewState::Pending => Some(Self::Unreviewed),
            ReviewState::Approved => Some(Self::Approved),
            ReviewState::Rejected => Some(Self::Rejected),
        }
    }

    /// The values of the filter `pii:` that find a contract with these marks.
    pub(crate) fn filter_values(marks: &[Self]) -> Vec<&'static str> {
        let is_suspected = marks.contains(&Self::Suspected);
        let values = [
            ("true", marks.iter().any(|mark| *mark != Self::Suspected)),
            ("false", marks.is_empty()),
            ("suspected", is_suspected),
            (
                "unreviewed",
                is_suspected || marks.contains(&Self::Unreviewed),
            ),
        ];
        let holding = values.into_iter().filter(|(_, holds)| *holds);
        holding.map(|(value, _)| value).collect()
    }
}

/// The marks that each contract's current version shows. One with none is left out.
pub(crate) async fn marks(
    store: &mut Store,
    ids: &[String],
) -> Result<HashMap<String, Vec<PiiMark>>> {
    let rows: Vec<(String, ReviewState, bool)> = sql!(
        "SELECT DISTINCT contract, state, confirmed FROM pii_reviews
         WHERE contract IN [list] AND stage = 'live' ORDER BY contract, state, confirmed"
    )
    .list(ids)
    .all(store)
    .await?;
    let mut marks: HashMap<String, Vec<PiiMark>> = HashMap::new();
    for (contract, state, is_confirmed) in rows {
        if let Some(mark) = PiiMark::of(state, is_confirmed) {
            marks.entry(contract).or_default().push(mark);
        }
    }
    Ok(marks)
}
