//! Everything on record about one contract, on one page that prints.

use api::Page;
use catalog::audit::Event;
use catalog::evidence::{Evidence, MAX_ROWS};
use catalog::personal_data::{AccessReview, PiiReview, ReviewStage, all_quoted};
use catalog::{links, words};
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};
use crate::parts::layout::{card, empty, link};
use crate::parts::text::ticks;
use crate::{Frame, Section};

pub fn page(frame: &Frame, evidence: &Evidence) -> String {
    let contract = &evidence.contract;
    let title = format!("Evidence for {}", contract.title);
    frame.page(Section::Governance, &title, || {
        let lead = format!("`{}` {}, owned by {}. As recorded on {}.", contract.id, contract.version, contract.owner, words::exact_time(frame.now));
        let versions = table("Versions", ["When", "Version", "By", "Changes"], &evidence.versions, |version| {
            let mut notes: Vec<String> = version.changes.iter().map(|change| format!("{}: {}", change.level.as_str(), change.message)).collect();
            notes.extend((version.number == 1).then(|| "The first version".to_owned()));
            notes.extend(version.proposal.map(|number| format!("Released from proposal {number}")));
            notes.extend(version.emergency_reason.iter().map(|why| format!("Released in an emergency: {why}")));
            notes.extend(version.undo_reason.iter().map(|why| format!("Undone: {why}")));
            let name = format!("{}, {}", version.version, version.state.as_str());
            [words::exact_time(version.published_at), name, version.published_by.clone(), notes.join("\n")]
        });
        let notices = table("Notices sent", ["When", "To", "Read", "Notice"], &evidence.notices, |notice| {
            let read = notice.read_at.map_or("not marked as read".to_owned(), words::exact_time);
            [words::exact_time(notice.created_at), notice.audience.trim_start_matches('@').to_owned(), read, notice.title.clone()]
        });
        view! {
            <div class="heading">
                <div>
                    <p class="small muted crumbs">{link(links::contract(&contract.id), &contract.title)}" / Evidence"</p>
                    <h1>{title.clone()}</h1>
                    <p class="muted">{ticks(&lead)}</p>
                </div>
                <div class="actions">
                    <a class="button" href=format!("/governance/audit.csv?contract={}", links::encode(&contract.id))>"Export audit log"</a>
                </div>
            </div>
            {versions}
            {table("Proposals and answers", ["When", "Proposal", "By", "What"], &evidence.proposals, event)}
            {table("Reviews of personal data", ["Since", "Field", "State", "Details"], &evidence.reviews, review)}
            {table("Access to personal data", ["Since", "Reader", "State", "Details"], &evidence.access, access)}
            {table("Subscriptions", ["When", "Proposal", "By", "What"], &evidence.subscriptions, event)}
            {table("Decisions of governance", ["When", "Proposal", "By", "What"], &evidence.decisions, event)}
            {notices}
        }
        .into_html()
    })
}

fn lines(all: impl IntoIterator<Item = Option<String>>) -> String {
    Vec::from_iter(all.into_iter().flatten()).join("\n")
}

fn quote(comment: Option<&String>) -> Option<String> {
    comment.map(|comment| format!("“{comment}”"))
}

fn event(event: &Event) -> [String; 4] {
    [
        words::exact_time(event.at),
        event
            .proposal
            .map_or("none".to_owned(), |number| number.to_string()),
        lines([
            Some(event.actor.clone()),
            event.team.as_ref().map(|team| format!("for {team}")),
        ]),
        lines([Some(event.summary.clone()), quote(event.comment.as_ref())]),
    ]
}

fn review(review: &PiiReview) -> [String; 4] {
    let stage = match review.stage {
        ReviewStage::Live => None,
        ReviewStage::Proposed => Some("in a proposal".to_owned()),
        ReviewStage::Past => Some("on record only".to_owned()),
    };
    let by = review.decided_by.as_ref().map(|by| format!("by {by}"));
    let conditions = Some(review.conditions().join(" · ")).filter(|all| !all.is_empty());
    [
        words::exact_time(review.decided_at.unwrap_or(review.opened_at)),
        format!("`{}`", review.path),
        lines([
            Some(review.state.as_str().to_owned()),
            by,
            review.changed.then(|| "changed since".to_owned()),
            stage,
        ]),
        lines([
            Some(review.reason.clone()),
            review
                .category_label()
                .map(|label| format!("Category: {label}")),
            conditions,
            quote(review.comment.as_ref()),
        ]),
    ]
}

fn access(review: &AccessReview) -> [String; 4] {
    [
        words::exact_time(review.decided_at.unwrap_or(review.opened_at)),
        format!("{}\n{}", review.team, review.name),
        lines([
            Some(review.state.as_str().to_owned()),
            review.decided_by.as_ref().map(|by| format!("by {by}")),
            review.changed.then(|| "changed since".to_owned()),
            review
                .closed_at
                .map(|at| format!("until {}", words::exact_time(at))),
        ]),
        lines([
            Some(all_quoted(&review.fields)),
            Some(format!("Purpose: {}", review.purpose)),
            quote(review.comment.as_ref()),
        ]),
    ]
}

fn table<T>(
    title: &str,
    columns: [&'static str; 4],
    list: &Page<T>,
    cells: impl Fn(&T) -> [String; 4],
) -> Html {
    let rows: Vec<[String; 4]> = list.items.iter().map(cells).collect();
    card(title, rendered(columns, &rows, list.next.is_some()))
}

fn rendered(columns: [&'static str; 4], rows: &[[String; 4]], is_cut: bool) -> Html {
    if rows.is_empty() {
        return empty("None on record.");
    }
    let row = |cells: &[String; 4]| {
        let cells = columns.iter().zip(cells).map(|(label, text)| view! { <td data-label=*label><div class="lines">{ticks(text)}</div></td> });
        view! { <tr>{cells.collect_view()}</tr> }.into_html()
    };
    let cut = is_cut.then(|| {
        format!("Only {MAX_ROWS} are shown. The export of the audit log has every event.")
    });
    view! {
        <table class="record dated">
            <thead><tr>{columns.iter().map(|label| view! { <th>{*label}</th> }).collect_view()}</tr></thead>
            <tbody>{rows.iter().map(row).collect_view()}</tbody>
        </table>
        {cut.map(|text| view! { <p class="small muted">{text}</p> })}
    }
    .into_html()
}
