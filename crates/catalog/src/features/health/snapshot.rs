//! A contract's health as it stands, without its history.

use jiff::Timestamp;

use super::Subject;
use super::evidence::Evidence;
use super::layout::Layout;
use crate::base::Result;
use crate::base::contracts::Current;
use crate::base::db::Store;

/// Each object on each server, and when the clock alone could next change one.
pub(crate) async fn subjects_of(
    store: &mut Store,
    current: &Current,
) -> Result<(Vec<Subject>, Option<Timestamp>)> {
    let evidence = Evidence::load(store, &current.id).await?;
    let assessment = evidence.assess(&Layout::of(&current.model), store.now);
    Ok((assessment.subjects, assessment.next_change))
}
