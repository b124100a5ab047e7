//! One person's account, for admins.

use catalog::accounts::Person;
use catalog::links;
use leptos::prelude::*;

use super::account::access_facts;
use super::people::{link_to_pass_on, standing};
use crate::parts::form::{Form, action_button, submit};
use crate::parts::layout::{card, link};
use crate::parts::time::ago;
use crate::{Frame, Section};

pub struct PersonPage {
    pub person: Person,
    pub has_provider: bool,
    /// The password link that this request made.
    pub link: Option<String>,
}

pub fn page(frame: &Frame, data: &PersonPage) -> String {
    let person = &data.person;
    frame.page(Section::Teams, &person.name, || {
        let address = links::person(person.id);
        let may_have_password = person.active && (person.admin || !data.has_provider);
        view! {
            <div class="heading">
                <div>
                    <p class="small muted crumbs">{link("/people", "People")}{format!(" / {}", person.email)}</p>
                    <div class="line"><h1>{person.name.clone()}</h1>{standing(frame, person)}</div>
                </div>
            </div>
            {data.link.as_deref().map(|url| link_to_pass_on(person, url))}
            <div class="columns">
                <div class="stack">
                    {card("Access", access_facts(frame, person))}
                    {card("Details", details(frame, &address, person))}
                </div>
                <aside class="stack">
                    {may_have_password.then(|| password(frame, &address, person))}
                    {person.issuer.is_some().then(|| identity(&address))}
                    {activation(frame, &address, person)}
                </aside>
            </div>
        }
        .into_any()
    })
}

fn explained(title: &str, text: &'static str, controls: AnyView) -> AnyView {
    card(
        title,
        (view! { <p class="muted">{text}</p> }, controls).into_any(),
    )
}

fn details(frame: &Frame, address: &str, person: &Person) -> AnyView {
    let form = Form::new(frame, address);
    let about = match person.issuer {
        Some(_) => "The provider's name and verified address replace these at each sign-in.",
        None => "",
    };
    let inputs = (
        form.input("name", "Name")
            .value(&person.name)
            .required()
            .line("text"),
        form.input("email", "Email")
            .value(&person.email)
            .required()
            .hint(about)
            .line("email"),
        person
            .active
            .then(|| form.checkbox("admin", "Admin", person.admin)),
        submit("primary", "Save"),
    );
    form.post(inputs.into_any())
}

fn password(frame: &Frame, address: &str, person: &Person) -> AnyView {
    let waiting = person.invited_until.filter(|end| *end > frame.now);
    let controls = view! {
        {waiting.map(|end| view! { <p>"An unused link expires "{ago(frame, end)}"."</p> })}
        <div class="actions">
            {action_button(format!("{address}/link"), "", "New password link")}
            {waiting.map(|_| action_button(format!("{address}/link/revoke"), "", "Revoke"))}
        </div>
    };
    let text =
        "With a one-time link they choose a new password. Their teams are told that you made one.";
    explained("Password", text, controls.into_any())
}

fn identity(address: &str) -> AnyView {
    let text = "If they have a new identity at the provider, unlink the old one. This ends their sessions.";
    explained(
        "Single sign-on",
        text,
        action_button(format!("{address}/unlink"), "", "Unlink"),
    )
}

fn activation(frame: &Frame, address: &str, person: &Person) -> AnyView {
    if !person.active {
        let button = action_button(format!("{address}/reactivate"), "", "Reactivate");
        return explained(
            "Deactivated",
            "They cannot sign in. What they did stays on record.",
            button,
        );
    }
    let text = "Deactivating ends their sessions, memberships and role at once. Tokens that they \
        made belong to their teams and go on working.";
    let form = Form::new(frame, format!("{address}/deactivate"));
    explained(
        "Leaving",
        text,
        form.folded(
            "Deactivate this account",
            submit("danger", "Deactivate now"),
        ),
    )
}
