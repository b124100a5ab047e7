//! The visitor's own account.

use catalog::accounts::Person;
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, submit};
use crate::parts::layout::{card, fact, facts, heading, team_links};
use crate::parts::text::code;
use crate::parts::time::ago;
use crate::{Frame, Section};

/// What a person may do, and how they get in.
pub(super) fn access_facts(frame: &Frame, person: &Person) -> Html {
    let role = match (person.active, person.admin, person.teams.is_empty()) {
        (false, ..) => "None",
        (_, true, _) => "Admin",
        (_, _, false) => "Member",
        (_, _, true) => "Viewer",
    };
    let way_in = match (&person.issuer, person.has_password) {
        (Some(issuer), true) => format!("{issuer} or a password"),
        (Some(issuer), false) => issuer.clone(),
        (None, true) => "A password".to_owned(),
        (None, false) if frame.demo => "The demo's buttons".to_owned(),
        (None, false) => "Nothing yet".to_owned(),
    };
    let last = person.signed_in_at.map(|at| ago(frame, at));
    let mut rows = vec![
        fact("Role", role),
        fact("Teams", team_links(&person.teams, "None")),
        fact("Signs in with", way_in),
        fact("Last sign-in", last.unwrap_or_else(|| "Never".into_html())),
    ];
    if person.issuer.is_some() {
        let groups = person
            .provider_groups
            .iter()
            .map(|group| view! { <div>{code(group)}</div> }.into_html());
        let none = person
            .provider_groups
            .is_empty()
            .then_some("None were sent");
        rows.push(fact("Groups", (groups.collect_view(), none)));
    }
    view! { <div class="aligned">{facts(rows)}</div> }.into_html()
}

pub fn page(frame: &Frame, person: &Person) -> String {
    frame.page(Section::Other, "Your account", || {
        view! {
            {heading("Your account", &format!("{} · {}", person.name, person.email))}
            <div class="columns">
                <div class="stack">{card("Access", access_facts(frame, person))}</div>
                <aside>{person.has_password.then(|| card("Password", password_form(frame)))}</aside>
            </div>
        }
        .into_html()
    })
}

fn password_form(frame: &Frame) -> Html {
    let form = Form::new(frame, "/account/password");
    let inputs = (
        form.input("current_password", "Current password")
            .required()
            .autocomplete("current-password")
            .line("password"),
        form.input("password", "New password")
            .required()
            .autocomplete("new-password")
            .hint("At least 10 characters. Your other sessions end.")
            .line("password"),
        submit("primary", "Change the password"),
    );
    form.post(inputs.into_html())
}
