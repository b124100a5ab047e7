//! Everybody's accounts, for admins.

use api::Page;
use catalog::accounts::Person;
use catalog::{links, words};
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, Pick, submit};
use crate::parts::layout::{Tone, card, chip, heading, link, more, row, rows, secret};
use crate::parts::time::ago;
use crate::{Frame, Section};

pub struct PeoplePage {
    pub people: Page<Person>,
    pub search: String,
    pub has_provider: bool,
    /// The link that this request made, and for whom.
    pub invited: Option<(String, Person)>,
}

pub(super) fn standing(frame: &Frame, person: &Person) -> Html {
    let invitation = person
        .invited_until
        .filter(|_| person.signed_in_at.is_none());
    let state = match invitation {
        _ if !person.active => Some(chip(Tone::Bad, "Deactivated")),
        Some(end) if end <= frame.now => Some(chip(Tone::Warn, "Invitation expired")),
        Some(_) => Some(chip(Tone::Warn, "Invited")),
        None => None,
    };
    (person.admin.then(|| chip(Tone::Plain, "Admin")), state).into_html()
}

pub(super) fn link_to_pass_on(person: &Person, url: &str) -> Html {
    let terms = "It works once, within 7 days, and is not shown again.";
    secret(&format!("Send this link to {}. {terms}", person.email), url)
}

pub fn page(frame: &Frame, data: &PeoplePage) -> String {
    frame.page(Section::Teams, "People", || {
        let list = data.people.items.iter().map(|person| person_row(frame, person));
        let (address, none) = match data.search.as_str() {
            "" => ("/people".to_owned(), "Nobody has an account yet."),
            search => (format!("/people?q={}", links::encode(search)), "No name or address holds that."),
        };
        let lead = match data.has_provider {
            true => "An account is made at a person's first sign-in. Invite someone to give them teams beforehand.",
            false => "Each person chooses their own password through a one-time link.",
        };
        view! {
            {heading("People", lead)}
            {data.invited.as_ref().map(|(url, person)| link_to_pass_on(person, url))}
            <div class="columns">
                <div class="stack">
                    <form class="search" method="get" action="/people" role="search">
                        <input type="search" name="q" value=data.search.clone() placeholder="Find by name, email or team" aria-label="Find a person" />
                    </form>
                    <div class="card">{rows(list, none)}{more(&address, data.people.next.as_ref())}</div>
                </div>
                <aside>{card("Invite", invite_form(frame))}</aside>
            </div>
        }
        .into_html()
    })
}

fn person_row(frame: &Frame, person: &Person) -> Html {
    let details = match person.teams.as_slice() {
        [] => person.email.clone(),
        teams => format!("{} · {}", person.email, words::list(teams)),
    };
    let main = view! {
        <div class="line"><b>{link(links::person(person.id), &person.name)}</b>{standing(frame, person)}</div>
        <p class="small muted">{details}</p>
    };
    let seen = person
        .signed_in_at
        .map(|at| view! { <span class="small muted">"signed in "{ago(frame, at)}</span> });
    row(main.into_html(), seen.into_html())
}

fn invite_form(frame: &Frame) -> Html {
    let form = Form::new(frame, "/people");
    let about_teams = "With commas between them. Without a team they can only browse.";
    let inputs = (
        form.input("name", "Name").required().line("text"),
        form.input("email", "Email").required().line("email"),
        form.input("teams", "Teams")
            .hint(about_teams)
            .picker(Pick::Teams),
        form.checkbox("admin", "Admin", false),
        submit("primary", "Create the invitation"),
    );
    form.post(inputs.into_html())
}
