//! One person's account, for admins.

use catalog::accounts::Person;
use catalog::links;
use leptos::prelude::*;

use super::account::access_facts;
use super::people::{link_to_pass_on, standing};
use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, action_button, confirmed_button, submit};
use crate::parts::layout::{card, link};
use crate::parts::time::ago;
use crate::{Frame, Section};

pub struct PersonPage {
    pub person: Person,
    pub has_provider: bool,
    /// Whether groups at the provider decide who is an admin.
    pub has_admin_groups: bool,
    /// The one-time link that this request made.
    pub link: Option<String>,
}

pub fn page(frame: &Frame, data: &PersonPage) -> String {
    let person = &data.person;
    frame.page(Section::Teams, &person.name, || {
        let address = links::person(person.id);
        let may_have_password = person.admin || !data.has_provider;
        let may_have_link = person.active && (may_have_password || person.issuer.is_none());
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
                    {card("Details", details(frame, &address, data))}
                </div>
                <aside class="stack">
                    {may_have_link.then(|| one_time_link(frame, &address, person, may_have_password))}
                    {person.issuer.is_some().then(|| identity(&address))}
                    {activation(frame, &address, person)}
                </aside>
            </div>
        }
        .into_html()
    })
}

fn explained(title: &str, text: &'static str, controls: Html) -> Html {
    card(
        title,
        (view! { <p class="muted">{text}</p> }, controls).into_html(),
    )
}

fn details(frame: &Frame, address: &str, data: &PersonPage) -> Html {
    let person = &data.person;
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
        (person.active && data.has_admin_groups).then(|| {
            view! { <p class="hint">"The admin groups at the provider decide this again at each sign-in there."</p> }
        }),
        submit("primary", "Save"),
    );
    form.post(inputs.into_html())
}

fn one_time_link(frame: &Frame, address: &str, person: &Person, is_for_password: bool) -> Html {
    let (title, label, text) = match is_for_password {
        true => (
            "Password",
            "New password link",
            "With a one-time link they choose a new password. Their teams are told that you made one.",
        ),
        false => (
            "Invitation",
            "New invitation link",
            "Whoever signs on through a one-time link gets this account. Its teams are told that you made one.",
        ),
    };
    let waiting = person.invited_until.filter(|end| *end > frame.now);
    let revoke = "The link stops working at once. You can make another.";
    let controls = view! {
        {waiting.map(|end| view! { <p>"An unused link expires "{ago(frame, end)}". A new one ends it."</p> })}
        <div class="actions">
            {action_button(format!("{address}/link"), "", label)}
            {waiting.map(|_| confirmed_button(format!("{address}/link/revoke"), "Revoke", revoke))}
        </div>
    };
    explained(title, text, controls.into_html())
}

fn identity(address: &str) -> Html {
    let text = "If they have a new identity at the provider, unlink the old one.";
    let consequence = "Their sessions end. The account and its teams go to the next identity that \
        has its verified address, or that comes by a new invitation link.";
    let button = confirmed_button(format!("{address}/unlink"), "Unlink", consequence);
    explained("Single sign-on", text, button)
}

fn activation(frame: &Frame, address: &str, person: &Person) -> Html {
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
