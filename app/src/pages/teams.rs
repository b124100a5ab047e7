//! The list of teams, where an admin also creates one.

use api::Page;
use catalog::access::Action;
use catalog::accounts::Team;
use catalog::links;
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, submit};
use crate::parts::layout::{Tone, card, chip, heading, link, more, row, rows};
use crate::{Frame, Section};

pub(crate) fn role_chips(team: &Team) -> Html {
    let roles = [(team.governance, "Governance"), (team.platform, "Platform")];
    roles
        .map(|(holds, role)| holds.then(|| chip(Tone::Plain, role)))
        .into_html()
}

pub fn page(frame: &Frame, search: &str, teams: &Page<Team>) -> String {
    frame.page(Section::Teams, "Teams", || {
        let list = teams.items.iter().map(|team| {
            let main = view! { <b>{link(links::team(&team.slug), &team.name)}</b><span class="muted">{format!(" · {}", team.slug)}</span> };
            row(main.into_html(), role_chips(team))
        });
        let create = frame.actor.may(Action::Administer).then(|| {
            let form = Form::new(frame, "/teams");
            let inputs = (
                form.input("name", "Name").required().line("text"),
                form.input("slug", "Slug").required().hint("Its name in addresses and scripts, like `finance-analytics`. It cannot change.").line("text"),
                form.checkbox("governance", "Reviews personal data", false),
                form.checkbox("platform", "Publishes on behalf of other teams", false),
                submit("primary", "Create the team"),
            );
            let invite = view! { <p class="small">{link("/people", "Invite people")}</p> };
            card("New team", (form.post(inputs.into_html()), invite).into_html())
        });
        let address = format!("/teams?q={}", links::encode(search));
        let none = match search.is_empty() {
            true => "There are no teams yet. An admin creates them here.",
            false => "No team has these words in its name.",
        };
        view! {
            {heading("Teams", "Teams own contracts, subscribe to them and answer proposals.")}
            <div class="columns">
                <div class="stack">
                    <form class="search" method="get" action="/teams" role="search" aria-label="Teams">
                        <input type="search" name="q" value=search.to_owned() placeholder="Find by name or slug" aria-label="Find a team" />
                    </form>
                    <div class="card">{rows(list, none)}{more(&address, teams.next.as_ref())}</div>
                </div>
                <aside>{create}</aside>
            </div>
        }
        .into_html()
    })
}
