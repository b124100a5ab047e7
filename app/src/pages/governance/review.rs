//! One review: the evidence, who reads the field, and the decision.

use api::ReviewState;
use catalog::links;
use catalog::personal_data::{InventoryEntry, PiiReview, ReviewKind, ReviewStage};
use contract::pii::Category;
use leptos::prelude::*;

use super::wording::{self, HANDLINGS, LEGAL_BASES, state_chip};
use super::{Listing, WithHistory, inventory, lists};
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, hidden};
use crate::parts::layout::link;
use crate::parts::text::{markdown, ticks};
use crate::parts::time::ago;

const SHOWN_READERS: usize = 8;

/// `following` is the review to show once this one is decided, and `ticked` stay ticked then.
pub(super) fn detail(
    frame: &Frame,
    listing: &Listing,
    shown: &WithHistory<InventoryEntry>,
    following: Option<i64>,
    ticked: &[i64],
) -> Html {
    let (entry, review) = (&shown.subject, &shown.subject.review);
    let held = review.proposal.map(|number| {
        view! { <p>"It comes with " {link(links::proposal(number), format!("proposal {number}"))} ", which cannot ship without consent."</p> }
    });
    let renewal = review
        .renewal
        .then(|| view! { <p>"Its decision is a year old."</p> });
    let changed = review.changed.then(|| {
        view! { <p>"The field has changed since it was rejected. The rejection stands until it is decided again."</p> }
    });
    let readers = match entry.readers.is_empty() {
        true => view! { <p class="muted">"No subscription covers it."</p> }.into_html(),
        false => inventory::readers(entry, SHOWN_READERS),
    };
    let decided = review.decided_by.clone().zip(review.decided_at).map(|(by, at)| {
        let state = (review.state != ReviewState::Pending).then(|| state_chip(review.state));
        view! {
            <h3>"Last decision"</h3>
            <p>{state}{format!(" by {by}, ")}{ago(frame, at)}". "{review.conditions().join(" · ")}</p>
            {review.comment.as_deref().map(|comment| view! { <blockquote>{markdown(comment)}</blockquote> })}
        }
    });
    let decide = if review.stage == ReviewStage::Past {
        view! { <p class="small muted">"The field has changed since. This is kept for the record."</p> }.into_html()
    } else if frame.actor.may(review.action()) {
        form(frame, listing, review, following, ticked)
    } else {
        wording::who_decides(review.falls_to_admins, &review.owner)
    };
    view! {
        <h2><code>{review.path.clone()}</code>" in "{link(links::contract(&review.contract), &review.contract_title)}</h2>
        {review.meaning.as_deref().map(markdown)}
        <h3>"Why it is here"</h3>
        <div><p>{ticks(&review.reason)}</p>{held}{renewal}{changed}</div>
        <h3>"Who reads it"</h3>
        <div>{readers}</div>
        {inventory::unflagged(entry)}
        {decided}
        {decide}
        {lists::history(frame, &review.contract, &shown.history)}
    }
    .into_html()
}

pub(super) fn options<const N: usize>(none: &str, words: [&str; N]) -> Vec<(String, String)> {
    let all = words.map(|word| (word.to_owned(), wording::label(word)));
    [(String::new(), none.to_owned())]
        .into_iter()
        .chain(all)
        .collect()
}

fn form(
    frame: &Frame,
    listing: &Listing,
    review: &PiiReview,
    following: Option<i64>,
    ticked: &[i64],
) -> Html {
    let form = Form::new(
        frame,
        format!("/governance/reviews/{}?{}", review.id, listing.page_query()),
    );
    let is_field = review.kind == ReviewKind::Field;
    let details = is_field.then(|| {
        let category = review.category.as_deref().and_then(Category::of_label);
        let mut categories = options("Not stated", []);
        categories.extend(Category::ALL.iter().map(|own| (own.as_str().to_owned(), own.label().to_owned())));
        let bases = options("Not stated", LEGAL_BASES.map(|basis| basis.as_str()));
        let handlings = options("Not stated", HANDLINGS.map(|handling| handling.as_str()));
        view! {
            <div class="side-by-side">
                {form.input("category", "Category").value(category.map_or("", Category::as_str)).choice(categories)}
                {form.input("legal_basis", "Legal basis").value(review.legal_basis.map_or("", |basis| basis.as_str())).choice(bases)}
                {form.input("retention", "Keep for").value(review.retention.clone().unwrap_or_default()).placeholder("Such as 90 days").line("text")}
                {form.input("handling", "Handling").value(review.handling.map_or("", |handling| handling.as_str())).choice(handlings)}
            </div>
        }
    });
    let dismiss = (is_field && review.can_be_dismissed()).then(|| {
        view! { <button class="button" name="decision" value="dismiss">"Not personal data"</button> }
    });
    let ticked = Vec::from_iter(ticked.iter().map(i64::to_string)).join(",");
    let content = view! {
        {following.map(|id| hidden("following", id))}
        {hidden("ticked", ticked)}
        {details}
        {form.input("comment", &format!("Comment for {}", review.owner)).placeholder("Optional, unless you reject").area(1)}
        <div class="actions">
            <button class="button primary" name="decision" value="approve">{if is_field { "Approve as PII" } else { "Allow the change" }}</button>
            {dismiss}
            <button class="button" name="decision" value="reject">"Reject"</button>
        </div>
    };
    form.post(content.into_html())
}
