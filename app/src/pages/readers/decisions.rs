//! What can be decided about the ticked readers of each list.

use catalog::access::Action;
use catalog::discovery::ReaderAction;
use catalog::readers::{ReaderList, ReviewEntry};
use leptos::prelude::*;

use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, Pick, own_teams};

fn button(action: ReaderAction, class: &str, label: &str) -> Html {
    view! { <button class=format!("button {class}") name="action" value=action.as_str()>{label.to_owned()}</button> }.into_html()
}

fn choice(input: Option<Html>, buttons: impl IntoHtml, hint: &'static str) -> Html {
    view! { <div class="form choice">{input}<div><div class="actions">{buttons.into_html()}</div><p class="hint">{hint}</p></div></div> }.into_html()
}

fn of_a_team(form: &Form<'_>, list: ReaderList) -> Vec<Html> {
    let disown = choice(
        None,
        button(ReaderAction::Disown, "", "Not ours"),
        "Gives them back, for another team to claim.",
    );
    match list {
        ReaderList::Own => vec![disown],
        ReaderList::Muted => {
            let unmute = button(ReaderAction::Restore, "primary", "Unmute");
            vec![choice(None, unmute, "The team is asked again."), disown]
        }
        _ => {
            let purpose = form.input("purpose", "Purpose");
            let purpose = purpose.placeholder("The owner and governance read this");
            let reason = form.input("reason", "Reason for muting");
            let buttons = (
                button(ReaderAction::Adopt, "primary", "Adopt"),
                button(ReaderAction::Purpose, "", "Only save the purpose"),
            );
            vec![
                choice(
                    Some(purpose.area(2)),
                    buttons,
                    "Adopting makes a subscription that stays until you end it. Otherwise a reader follows its source.",
                ),
                choice(
                    Some(reason.area(2)),
                    button(ReaderAction::Mute, "", "Mute"),
                    "A change can then break them without asking, unless they are adopted.",
                ),
                disown,
            ]
        }
    }
}

fn claim(frame: &Frame, form: &Form<'_>) -> Html {
    let actor = &frame.actor;
    let own = actor.team().unwrap_or_default();
    let input = form.input("team", "For the team").value(own);
    let team = match actor.admin || actor.teams.iter().any(|team| team.platform) {
        true => Some(input.picker(Pick::Team)),
        false => (actor.teams.len() > 1).then(|| input.choice(own_teams(frame))),
    };
    let label = match team {
        Some(_) => "Claim".to_owned(),
        None => format!("Claim for {own}"),
    };
    let purpose = form.input("purpose", "Purpose").placeholder("Optional");
    choice(
        Some((team, purpose.area(2)).into_html()),
        button(ReaderAction::Claim, "primary", &label),
        "The team is then asked before a change breaks them.",
    )
}

fn without_a_team(
    frame: &Frame,
    form: &Form<'_>,
    list: ReaderList,
    entries: &[ReviewEntry],
) -> Vec<Html> {
    let mut choices = vec![claim(frame, form)];
    let owns = |entry: &ReviewEntry| frame.actor.may(Action::CloseProposal(&entry.owner));
    if entries.iter().any(owns) {
        let reason = form.input("reason", "Reason");
        let reason = reason.hint("The contract's owner also needs one to claim a reader.");
        let (button, hint) = match list {
            ReaderList::SetAside => (
                button(ReaderAction::Restore, "", "Wait for them again"),
                "For the contract's owner. A change that breaks them runs the notice again.",
            ),
            _ => (
                button(ReaderAction::SetAside, "", "Set aside"),
                "For the contract's owner. A change can then break them at once. The reason stays on record.",
            ),
        };
        choices.push(choice(Some(reason.area(2)), button, hint));
    }
    choices
}

pub(super) fn card(
    frame: &Frame,
    form: &Form<'_>,
    list: ReaderList,
    entries: &[ReviewEntry],
) -> Html {
    let choices = match list {
        ReaderList::Unclaimed | ReaderList::Occasional | ReaderList::SetAside => {
            without_a_team(frame, form, list, entries)
        }
        _ => of_a_team(form, list),
    };
    view! { <section class="card" id="decision" tabindex="-1"><h2>"Decide on the ticked readers"</h2>{choices}</section> }.into_html()
}
