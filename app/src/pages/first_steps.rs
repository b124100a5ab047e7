//! Walks the admin of a new installation to its first subscriber.

use catalog::accounts::FirstSteps;
use catalog::links;
use leptos::prelude::*;

use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, bare_form, hidden, submit};
use crate::parts::layout::link;

/// What a step shows while it is the next one.
type Help = fn(&Frame, &FirstSteps) -> Html;

pub(super) fn guide(frame: &Frame, facts: &FirstSteps) -> Html {
    let has_contract = facts.contract.is_some();
    let steps: [(&str, bool, Help); 4] = [
        (
            "Start your team",
            frame.actor.team().is_some() || has_contract,
            own_team,
        ),
        ("Publish a contract", has_contract, first_contract),
        (
            "Add a team that reads the data",
            facts.teams > 1,
            second_team,
        ),
        (
            "Get the first subscriber",
            facts.subscriber.is_some(),
            first_subscriber,
        ),
    ];
    let done = steps.iter().filter(|(_, is_done, _)| *is_done).count();
    let next = steps.iter().position(|(_, is_done, _)| !is_done);
    let list = steps.into_iter().enumerate().map(|(index, (title, is_done, help))| {
        let is_next = Some(index) == next;
        let mark = if is_done { "✓".to_owned() } else { (index + 1).to_string() };
        view! {
            <li class=is_done.then_some("done") aria-current=is_next.then_some("step")>
                <span class="mark" aria-hidden="true">{mark}</span>
                <div class="stack">
                    <b>{title}{is_done.then(|| view! { <span class="unseen">": done"</span> })}</b>
                    {is_next.then(|| help(frame, facts))}
                </div>
            </li>
        }
    });
    view! {
        <section class="card guide">
            <div class="line"><h2>"Set up Countersign"</h2><span class="end muted">{format!("{done} of 4 done")}</span></div>
            <p class="muted">"Once a team subscribes to a contract, a change that would break it has to wait for its answer."</p>
            <ol>{list.collect_view()}</ol>
        </section>
    }
    .into_html()
}

fn own_team(frame: &Frame, _: &FirstSteps) -> Html {
    let form = Form::new(frame, "/home/teams");
    let slug = form
        .input("slug", "Your team")
        .required()
        .hint("A slug like `payments`. Contracts are owned by teams, and you join this one.");
    form.post(
        (
            slug.line("text"),
            hidden("join", "on"),
            submit("primary", "Start the team"),
        )
            .into_html(),
    )
}

fn first_contract(_: &Frame, _: &FirstSteps) -> Html {
    view! {
        <p>"A contract says what a table or topic holds and what each field means. Start with one that other teams read."</p>
        <div class="actions"><a class="button primary" href="/publish">"Publish the first contract"</a></div>
    }
    .into_html()
}

fn second_team(frame: &Frame, _: &FirstSteps) -> Html {
    let form = Form::new(frame, "/home/teams");
    let slug = form
        .input("slug", "The other team")
        .required()
        .hint("A slug like `finance`.");
    let joins = form.checkbox(
        "join",
        "Join it too, to see the reader's side yourself",
        true,
    );
    form.post((slug.line("text"), joins, submit("primary", "Add the team")).into_html())
}

fn first_subscriber(frame: &Frame, facts: &FirstSteps) -> Html {
    let address = links::contract(facts.contract.as_deref().unwrap_or_default());
    let mut teams = frame.actor.teams.iter().map(|team| &team.slug);
    let as_reader = teams
        .find(|team| Some(*team) != facts.owner.as_ref())
        .map(|team| {
            let content = view! {
                {hidden("team", team)}
                {hidden("next", format!("{address}/subscribe"))}
                <button class="button primary">{format!("Subscribe as {team}")}</button>
            };
            bare_form("/switch-team", "", content.into_html())
        });
    view! {
        <p>"Somebody in the other team opens "{link(address.clone(), "the contract")}", chooses “Subscribe” and ticks the fields that they read."</p>
        <div class="actions">{as_reader}<a class="button" href="/people">"Invite a colleague"</a></div>
    }
    .into_html()
}
