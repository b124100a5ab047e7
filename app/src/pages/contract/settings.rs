//! What an owner rarely does: hand the contract over, purge a secret from it, or retire it.

use catalog::access::Action;
use catalog::links;
use leptos::prelude::*;

use super::ContractPage;
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, Pick, action_button, submit};
use crate::parts::layout::{card, empty};

pub(super) fn tab(frame: &Frame, data: &ContractPage) -> Html {
    let summary = &data.summary;
    if !frame.actor.may(Action::ManageTeam(&summary.owner)) {
        return card(
            "Settings",
            empty(&format!(
                "Only {} or an admin can change these.",
                summary.owner
            )),
        );
    }
    let handover = match &summary.offered_to {
        Some(team) => view! {
            <p>{format!("It is offered to {team}, which has not accepted yet.")}</p>
            {action_button(format!("{}/ownership/cancel", data.address()), "", "Take the offer back")}
        }
        .into_html(),
        None => {
            let form = Form::new(frame, format!("{}/ownership/offer", data.address()));
            let team = form.input("team", "New owner").required().hint("Nothing moves until that team accepts.");
            form.post((team.picker(Pick::Team), submit("", "Offer the ownership")).into_html())
        }
    };
    let retire = (summary.status != "retired" && frame.actor.may(Action::Publish(&summary.owner))).then(|| {
        let href = format!("/publish?contract={}&retire=true", links::encode(&summary.id));
        let content = view! {
            <p>"Retiring is a breaking change like any other: every subscriber is asked first."</p>
            <div class="actions"><a class="button danger" href=href>"Prepare the retirement"</a></div>
        };
        card("Retire", content.into_html())
    });
    let suspects = frame.actor.is_member(&summary.owner).then(|| {
        let content = view! {
            <p>"A value that looks like a secret is hidden. If it is none, you can say so."</p>
            <div class="actions"><a class="button" href=links::suspects(&summary.id)>"Decide on them"</a></div>
        };
        card("Suspected secrets", content.into_html())
    });
    (
        super::health::settings(frame, data),
        card("Hand over", handover),
        suspects,
        card("Purge a secret", purge(frame, data)),
        retire,
    )
        .into_html()
}

fn purge(frame: &Frame, data: &ContractPage) -> Html {
    let form = Form::new(frame, format!("{}/purge", data.address()));
    let value = form
        .input("value", "The secret or personal value")
        .required();
    let value = value.hint("Later publishes lose it too. If it is a secret, change it.");
    view! {
        <p>"It becomes "<code>"REDACTED"</code>" in every version, proposal, notice, comment and error of this contract, and in its registered schemas. This cannot be undone."</p>
        {form.post((value.line("password"), submit("danger", "Purge it")).into_html())}
    }
    .into_html()
}
