//! Makes the regions of a page that are marked `data-live` follow what happens.

use catalog::links;
use leptos::prelude::*;

use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::islands::LiveUpdates;

/// For a page about one contract, or with `None`, for a list.
pub(crate) fn live(frame: &Frame, contract: Option<&str>) -> Html {
    let scope = contract.map(|id| format!("contract={}&", links::encode(id)));
    let stream = format!("/live?{}", scope.unwrap_or_default());
    // After a refused form, the browser shows the address that it posted to.
    let page = frame.sent.is_some().then(|| frame.address.clone());
    view! { <LiveUpdates page=page stream=stream seen=frame.seen.to_string() /> }.into_html()
}
