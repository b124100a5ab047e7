//! Consumers' requests for a change.

use api::{ContractSummary, Page};
use catalog::access::Action;
use catalog::audit::Event;
use catalog::links;
use catalog::requests::{ChangeRequest, RequestState};
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, own_teams_besides, submit};
use crate::parts::layout::{Tone, card, chip, empty, link, more, row, rows};
use crate::parts::time::ago;
use crate::parts::timeline;
use crate::{Frame, Section};

fn state_chip(state: RequestState) -> Html {
    match state {
        RequestState::Open => chip(Tone::Warn, "Open"),
        RequestState::Proposed => chip(Tone::Ok, "✓ Proposed"),
        RequestState::Published => chip(Tone::Ok, "✓ Published"),
        RequestState::Closed => chip(Tone::Plain, "Closed"),
    }
}

/// The tab on a contract's page.
pub(crate) fn list(
    frame: &Frame,
    contract: &ContractSummary,
    requests: &Page<ChangeRequest>,
) -> Html {
    let address = links::contract(&contract.id);
    let teams = own_teams_besides(frame, &contract.owner);
    let may_ask = !teams.is_empty() || !frame.actor.is_member(&contract.owner);
    let ask = if frame.actor.team().is_some() {
        let form = Form::new(frame, format!("{address}/requests"));
        let title = form
            .input("title", "What should change")
            .required()
            .line("text");
        let comment = form.input("comment", "Why your team needs it").area(3);
        form.post(
            (
                (frame.actor.teams.len() > 1).then(|| form.input("team", "Team").choice(teams)),
                title,
                comment,
                submit("", format!("Ask {}", contract.owner)),
            )
                .into_html(),
        )
    } else {
        empty("A request comes from a team. Sign in as a member of one to ask.")
    };
    let entries = requests.items.iter().map(|request| {
        let main = view! {
            {link(links::request(request.number), &request.title)}
            <p class="small muted">{format!("{}, ", request.team)}{ago(frame, request.opened_at)}</p>
        };
        row(main.into_html(), state_chip(request.state))
    });
    let entries = rows(entries, "No team has asked for a change yet.");
    let entries = (
        entries,
        more(&format!("{address}?tab=requests"), requests.next.as_ref()),
    )
        .into_html();
    (
        may_ask.then(|| card("Ask for a change", ask)),
        card("Requests", entries),
    )
        .into_html()
}

/// One form, so that what is typed goes with either button.
fn comment_or_close(frame: &Frame, address: &str) -> Html {
    let close = format!("{address}/close");
    let action = match Form::new(frame, &close).came_back() {
        true => close.clone(),
        false => format!("{address}/comments"),
    };
    let form = Form::new(frame, action);
    let content = view! {
        {form.input("comment", "Add a comment").required().area(2)}
        <div class="actions">
            <button class="button" formaction=format!("{address}/comments")>"Comment"</button>
            <button class="button" formaction=close formnovalidate>"Close the request"</button>
        </div>
    };
    form.post(content.into_html())
}

pub fn page(frame: &Frame, request: &ChangeRequest, events: &Page<Event>) -> String {
    frame.page(Section::Catalog, &request.title, || {
        let (actor, address) = (&frame.actor, links::request(request.number));
        let is_open = request.state == RequestState::Open;
        let may_close = actor.may(Action::SpeakFor(&request.team)) || actor.may(Action::ManageTeam(&request.owner));
        let take_up = (is_open && actor.may(Action::Publish(&request.owner))).then(|| {
            let href = format!("/publish?contract={}&request={}", links::encode(&request.contract), request.number);
            view! { <a class="button primary" href=href>"Make the change"</a> }
        });
        view! {
            <div class="heading">
                <div>
                    <p class="small muted crumbs">
                        {link(format!("{}?tab=requests", links::contract(&request.contract)), &request.contract_title)}
                        {format!(" / Request {}", request.number)}
                    </p>
                    <div class="line"><h1 dir="auto">{request.title.clone()}</h1>{state_chip(request.state)}</div>
                    <p class="muted">
                        {format!("{} {} {}. ", request.team, if is_open { "asks" } else { "asked" }, request.owner)}
                        {request.proposal.map(|number| link(links::proposal(number), format!("See proposal {number}")))}
                    </p>
                </div>
                <div class="actions">{take_up}</div>
            </div>
            <div class="card">
                {rows(events.items.iter().rev().map(|event| timeline::event(frame, event, None)), "")}
                {more(&address, events.next.as_ref())}
                {match is_open && may_close {
                    true => Some(comment_or_close(frame, &address)),
                    false => timeline::comment_form(frame, format!("{address}/comments")),
                }}
            </div>
        }
        .into_html()
    })
}
