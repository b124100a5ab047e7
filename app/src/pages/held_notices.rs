//! Where an admin decides what becomes of the notices that are held after a restore.

use catalog::notifications::HeldNotices;
use catalog::{links, words};
use jiff::Timestamp;
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};
use crate::parts::form::confirmed_button;
use crate::parts::layout::{card, empty, heading, row, rows};
use crate::parts::time::ago;
use crate::{Frame, Section};

pub fn page(frame: &Frame, held: &HeldNotices) -> String {
    frame.page(Section::Other, "Held notices", || {
        let lead =
            "After a restore, no mail, chat message or webhook goes out until an admin decides.";
        let content = match held.since {
            Some(since) => choices(frame, since, held.deliveries),
            None => empty("Nothing is held. Notices go out as usual."),
        };
        (heading("Held notices", lead), content).into_html()
    })
}

fn choices(frame: &Frame, since: Timestamp, deliveries: usize) -> Html {
    let choice = |when: &'static str, what: &'static str, button: Option<Html>| {
        let main = view! { <b>{when}</b><p class="small muted">{what}</p> };
        row(main.into_html(), button.into_html())
    };
    let action = |verb: &str| format!("{}/{verb}", links::HELD_NOTICES);
    let choices = [
        choice(
            "This is a trial copy",
            "Leave the notices held. Both choices below let this server call the teams' real channels.",
            None,
        ),
        choice(
            "This is the real server now",
            "Send what is held. A team may get a notice again that it got after the backup was taken.",
            Some(confirmed_button(
                action("send"),
                "Send and resume",
                "The held messages and all later ones go to the teams' mail, chat and webhooks.",
            )),
        ),
        choice(
            "This is the real server, but the messages are out of date",
            "Discard what is held. The notices stay in the inboxes.",
            Some(confirmed_button(
                action("discard"),
                "Discard and resume",
                "Whatever is held by now is never sent. Later notices go to the teams' mail, chat and webhooks.",
            )),
        ),
    ];
    let restored = view! {
        <p class="muted">"This server was restored "{ago(frame, since)}". While notices are held, nothing ships by itself or on silence. When you resume, the teams of each open proposal are asked to check it, and its release time is called off."</p>
    };
    card(
        words::count(deliveries, "held message"),
        (restored, rows(choices, "")).into_html(),
    )
}
