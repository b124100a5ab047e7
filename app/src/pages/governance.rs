//! Personal data: what waits for review, the inventory, and the audit log.

use catalog::audit::Event;
use catalog::personal_data::{PiiReview, ReviewState};
use catalog::subscriptions::Subscription;
use catalog::{Page, links, words};
use leptos::prelude::*;

use crate::parts::form::Form;
use crate::parts::layout::{Tone, chip, heading, link, more, rows, tabs};
use crate::parts::text::{markdown, ticks};
use crate::parts::time::span;
use crate::parts::timeline;
use crate::{Frame, Section};

pub enum Tab {
    Reviews {
        /// The queue, or else the whole inventory.
        only_pending: bool,
        reviews: Page<PiiReview>,
        /// The field that is shown in detail, with the subscriptions that read it.
        chosen: Option<(Box<PiiReview>, Vec<Subscription>)>,
        cursor: Option<String>,
    },
    Audit(Page<Event>),
}

pub fn page(frame: &Frame, (pending, total): (usize, usize), tab: &Tab) -> String {
    frame.page(Section::Governance, "Personal data", || {
        let address = |name: &str| format!("/governance?tab={name}");
        let (shown, content) = match tab {
            Tab::Reviews { only_pending, reviews, chosen, cursor } => {
                let name = if *only_pending { "review" } else { "inventory" };
                let here = format!("{}&cursor={}", address(name), links::encode(cursor.as_deref().unwrap_or_default()));
                let none = match total {
                    0 => "No contract declares personal data. A field does so with the custom property `pii: true`.",
                    _ => "Nothing waits for review.",
                };
                let chosen_id = chosen.as_ref().map(|(review, _)| review.id);
                let list = reviews.items.iter().map(|review| review_row(frame, review, &here, chosen_id == Some(review.id)));
                let content = view! {
                    <div class="columns even">
                        <div class="card queue">{rows(list, none)}{more(&address(name), reviews.next.as_ref())}</div>
                        {chosen.as_ref().map(|(review, readers)| detail(frame, review, readers, name))}
                    </div>
                };
                (name, content.into_any())
            }
            Tab::Audit(events) => {
                let list = rows(events.items.iter().map(|event| audit_row(frame, event)), "Nothing has happened yet.");
                ("audit", view! { <div class="card">{list}{more(&address("audit"), events.next.as_ref())}</div> }.into_any())
            }
        };
        let all = [("review", format!("To review {pending}")), ("inventory", "Inventory".to_owned()), ("audit", "Audit log".to_owned())];
        let lead = format!("{} of {} reviewed.", total - pending, words::count(total, "PII field"));
        (heading("Personal data", &lead), tabs(all.map(|(name, label)| (address(name), label, name == shown))), content).into_any()
    })
}

fn audit_row(frame: &Frame, event: &Event) -> AnyView {
    let subject = event.contract.as_deref().map(|id| match event.proposal {
        Some(number) => link(links::proposal(number), format!("{id}, proposal {number}")),
        None => link(links::contract(id), id),
    });
    timeline::event(
        frame,
        event,
        subject.map(|subject| (" · ", subject).into_any()),
    )
}

fn state_chip(state: ReviewState) -> AnyView {
    match state {
        ReviewState::Pending => chip(Tone::Pii, "Declared"),
        ReviewState::Approved => chip(Tone::Ok, "✓ Approved"),
        ReviewState::Rejected => chip(Tone::Bad, "✕ Rejected"),
    }
}

fn review_row(frame: &Frame, review: &PiiReview, here: &str, is_chosen: bool) -> AnyView {
    view! {
        <li class=is_chosen.then_some("chosen")>
            <div>
                <a class="strong" href=format!("{here}&review={}#review", review.id) aria-current=is_chosen.then_some("true")>
                    <code>{review.path.clone()}</code>
                </a>
                <p class="small muted">{format!("{} · {}", review.contract_title, review.owner)}</p>
            </div>
            <div class="end">
                {review.category.clone()}
                {state_chip(review.state)}
                {(review.state == ReviewState::Pending).then(|| view! { <span class="small muted">{span(review.opened_at, frame.now)}</span> })}
            </div>
        </li>
    }
    .into_any()
}

fn detail(frame: &Frame, review: &PiiReview, readers: &[Subscription], tab: &str) -> AnyView {
    let why = match &review.category {
        Some(category) => format!(
            "{} declares it as personal data of the category {category}.",
            review.owner
        ),
        None => format!("{} declares it as personal data.", review.owner),
    };
    let purposes = readers
        .iter()
        .map(|reader| view! { <p><b>{reader.team.clone()}</b>": "{ticks(&reader.purpose)}</p> });
    let decided = review.decided_by.as_ref().map(|by| {
        view! { <h3>"Decision"</h3><p>{state_chip(review.state)}{format!(" by {by}. ")}{review.comment.clone()}</p> }
    });
    let decide = if frame.actor.may(review.action()) {
        let form = Form::new(
            frame,
            format!("/governance/reviews/{}?tab={tab}", review.id),
        );
        let content = view! {
            {form.input("comment", &format!("Comment for {}", review.owner)).area(2)}
            <div class="actions">
                <button class="button primary" name="decision" value="approve">"Approve as PII"</button>
                <button class="button" name="decision" value="reject">"Reject"</button>
            </div>
        };
        form.post(content.into_any())
    } else {
        view! { <p class="small muted">{format!("Governance decides, from outside {}.", review.owner)}</p> }.into_any()
    };
    view! {
        <section class="card" id="review">
            <h2><code>{review.path.clone()}</code>" in "{link(links::contract(&review.contract), &review.contract_title)}</h2>
            {review.meaning.as_deref().map(markdown)}
            <h3>"Why it is here"</h3>
            <p>{why}</p>
            <h3>"Who reads it"</h3>
            {if readers.is_empty() { view! { <p>"No team subscribes to it."</p> }.into_any() } else { purposes.collect_view().into_any() }}
            {decided}
            {decide}
        </section>
    }
    .into_any()
}
