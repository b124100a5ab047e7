//! What an owner rarely does: hand the contract over, or retire it.

use catalog::access::Action;
use catalog::links;
use leptos::prelude::*;

use super::ContractPage;
use crate::Frame;
use crate::parts::form::{Form, action_button, submit};
use crate::parts::layout::{card, empty};

pub(super) fn tab(frame: &Frame, data: &ContractPage) -> AnyView {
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
        .into_any(),
        None => {
            let form = Form::new(frame, format!("{}/ownership/offer", data.address()));
            let team = form.input("team", "The slug of the new owner").required().hint("Nothing moves until that team accepts.");
            form.post((team.line("text"), submit("", "Offer the ownership")).into_any())
        }
    };
    let retire = (summary.status != "retired" && frame.actor.may(Action::Publish(&summary.owner))).then(|| {
        let href = format!("/publish?contract={}&retire=true", links::encode(&summary.id));
        let content = view! {
            <p>"Retiring is a breaking change like any other: every subscriber is asked first."</p>
            <div class="actions"><a class="button danger" href=href>"Prepare the retirement"</a></div>
        };
        card("Retire", content.into_any())
    });
    (
        super::health::settings(frame, data),
        card("Hand over", handover),
        retire,
    )
        .into_any()
}
