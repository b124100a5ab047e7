//! The registry's subjects that a contract is bound to.

use catalog::links;
use catalog::registry::SubjectSummary;
use leptos::prelude::*;

use super::ContractPage;
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::layout::link;
use crate::parts::time::deadline;

pub(super) fn banners(frame: &Frame, data: &ContractPage) -> Vec<Html> {
    let banner = |subject: &SubjectSummary| {
        let address = format!("/subjects/{}", links::encode(&subject.name));
        let name = link(address, subject.name.clone());
        let (class, text) = match (subject.none_until, subject.latest_version) {
            (Some(end), _) => (
                "banner warn",
                view! {
                    <b>"Compatibility checks are off"</b>" for the subject " {name} " until "
                    {deadline(frame, end)} ". A change that breaks a subscriber still needs its answer."
                }
                .into_html(),
            ),
            (None, Some(_)) => (
                "banner plain",
                view! { "The names and types of the fields come from the subject " {name} "." }.into_html(),
            ),
            (None, None) => (
                "banner plain",
                view! { "The subject " {name} " has no schema yet. Its first gives the fields their names and types." }
                    .into_html(),
            ),
        };
        view! { <p class=class><span>{text}</span></p> }.into_html()
    };
    let shown = data.subjects.iter().filter(|_| data.is_current());
    shown.map(banner).collect()
}
