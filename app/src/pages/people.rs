//! Everybody's accounts, for admins.

use catalog::Page;
use catalog::accounts::Person;
use leptos::prelude::*;

use crate::parts::form::{Form, action_button, submit};
use crate::parts::layout::{Tone, card, chip, heading, more, row, rows, secret};
use crate::{Frame, Section};

/// `invited` is a person with the link that this request made for them.
pub fn page(frame: &Frame, people: &Page<Person>, invited: Option<(&Person, &str)>) -> String {
    frame.page(Section::Teams, "People", || {
        let list = people.items.iter().map(|person| {
            let main = view! {
                <div class="line">
                    <b>{person.name.clone()}</b>
                    {person.admin.then(|| chip(Tone::Plain, "Admin"))}
                    {(!person.has_password).then(|| chip(Tone::Warn, "No password yet"))}
                </div>
                <p class="small muted">{person.email.clone()}</p>
            };
            row(main.into_any(), action_button(format!("/people/{}/link", person.id), "small", "New password link"))
        });
        let form = Form::new(frame, "/people");
        let inputs = (
            form.input("name", "Name").required().line("text"),
            form.input("email", "Email").required().line("email"),
            form.input("teams", "Teams").hint("Slugs with commas between them. Without a team they can only browse.").line("text"),
            form.checkbox("admin", "Admin", false),
            submit("primary", "Create the invitation"),
        );
        let link = invited.map(|(person, link)| {
            secret(&format!("Send this link to {}. It works once, within 7 days, and is not shown again.", person.email), link)
        });
        view! {
            {heading("People", "Each person chooses their own password through a one-time link.")}
            {link}
            <div class="columns">
                <div class="card">{rows(list, "Nobody has an account yet.")}{more("/people", people.next.as_ref())}</div>
                <aside>{card("Invite", form.post(inputs.into_any()))}</aside>
            </div>
        }
        .into_any()
    })
}
