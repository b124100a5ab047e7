//! Signing in, and taking up a one-time link.

use catalog::accounts::Person;
use catalog::links;
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, submit};
use crate::parts::text::ticks;
use crate::{Frame, Section};

fn narrow(frame: &Frame, title: &str, lead: &str, form: impl FnOnce() -> Html) -> String {
    frame.page(Section::Other, title, || {
        view! { <div class="card narrow"><h1>{title.to_owned()}</h1><p class="muted">{lead.to_owned()}</p>{form()}</div> }.into_html()
    })
}

/// `provider` is the name of the single sign-on, and `error` why it has just failed.
pub fn page(frame: &Frame, next: &str, provider: Option<&str>, error: Option<&str>) -> String {
    let lead = match (frame.demo, provider) {
        (true, _) => "The demo needs no password: choose a role at the top of the page.",
        (_, Some(_)) => "Use your company's account. Your teams come with it.",
        (_, None) => "If you have no account or forgot your password, ask an admin for a link.",
    };
    let next = links::encode(next);
    narrow(frame, "Sign in", lead, || {
        let form = Form::new(frame, format!("/sign-in?next={next}"));
        let inputs = (
            form.input("email", "Email")
                .required()
                .autocomplete("username")
                .line("email"),
            form.input("password", "Password")
                .required()
                .autocomplete("current-password")
                .line("password"),
            submit(if provider.is_some() { "" } else { "primary" }, "Sign in"),
        );
        let Some(provider) = provider else {
            return form.post(inputs.into_html());
        };
        view! {
            {error.map(|text| view! { <p class="problem" role="alert">{ticks(text)}</p> })}
            <a class="button primary whole" href=format!("/sign-on?next={next}")>{format!("Continue with {provider}")}</a>
            {form.folded("Admins: use a password", inputs.into_html())}
        }
        .into_html()
    })
}

fn join_form<'a>(frame: &'a Frame, secret: &str) -> Form<'a> {
    Form::new(frame, format!("/join/{}", links::encode(secret)))
}

fn new_password(form: &Form<'_>) -> Html {
    form.input("password", "Password")
        .required()
        .autocomplete("new-password")
        .hint("At least 10 characters.")
        .line("password")
}

/// An invitation on a server with single sign-on, whose name is `provider`.
pub fn join_by_provider(frame: &Frame, secret: &str, person: &Person, provider: &str) -> String {
    let lead = format!(
        "For {}, {}. The account goes to whoever signs in through this link.",
        person.name, person.email
    );
    narrow(frame, "Accept the invitation", &lead, || {
        let form = join_form(frame, secret);
        let password = person.admin.then(|| {
            let inputs = (new_password(&form), submit("", "Save and sign in"));
            form.folded("Admins: choose a password instead", inputs.into_html())
        });
        let href = format!("/sign-on?invitation={}", links::encode(secret));
        view! { <a class="button primary whole" href=href>{format!("Continue with {provider}")}</a>{password} }.into_html()
    })
}

/// With no person it is the set-up link, which creates the first admin.
pub fn join(frame: &Frame, secret: &str, person: Option<&Person>) -> String {
    let (title, lead) = match person {
        Some(person) => (
            "Choose a password",
            format!("For {}, {}.", person.name, person.email),
        ),
        None => (
            "Set up Countersign",
            "This creates the first admin. You can invite everyone else afterwards.".to_owned(),
        ),
    };
    narrow(frame, title, &lead, || {
        let form = join_form(frame, secret);
        let account = person.is_none().then(|| {
            let team = form
                .input("slug", "Your team")
                .hint("A slug like `data-platform`. Contracts are owned by teams.");
            (
                form.input("name", "Your name")
                    .required()
                    .autocomplete("name")
                    .line("text"),
                form.input("email", "Email")
                    .required()
                    .autocomplete("username")
                    .line("email"),
                team.line("text"),
            )
        });
        form.post(
            (
                account,
                new_password(&form),
                submit("primary", "Save and sign in"),
            )
                .into_html(),
        )
    })
}
