//! Events of the audit log as sentences.

use catalog::audit::Event;
use leptos::prelude::*;

use super::form::{Form, submit};
use super::layout::row;
use super::text::{markdown, ticks};
use super::time::ago;
use crate::Frame;
use crate::html::{Html, IntoHtml};

/// `context` follows the sentence, to say what it is about.
pub(crate) fn event(frame: &Frame, event: &Event, context: Option<Html>) -> Html {
    let who = event.team.as_ref().unwrap_or(&event.actor).clone();
    let person = event.team.is_some().then(|| format!("{}, ", event.actor));
    let main = view! {
        <p><b>{who}</b>" "{ticks(&event.summary)}{context}</p>
        {event.comment.as_deref().map(|comment| view! { <blockquote>{markdown(comment)}</blockquote> })}
    };
    row(
        main.into_html(),
        view! { <span class="small muted">{person}{ago(frame, event.at)}</span> }.into_html(),
    )
}

pub(crate) fn comment_form(frame: &Frame, action: String) -> Option<Html> {
    frame.actor.may(catalog::access::Action::Comment).then(|| {
        let form = Form::new(frame, action);
        let input = form.input("comment", "Add a comment").required().area(2);
        let form = form.post((input, submit("", "Comment")).into_html());
        view! { <div id="commenting" data-live="">{form}</div> }.into_html()
    })
}
