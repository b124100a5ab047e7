//! The form that defines a term or changes one.

use catalog::glossary::Term;
use catalog::{links, words};
use leptos::prelude::*;

use super::term::{crumbs, definition};
use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, Pick, own_teams, submit};
use crate::parts::layout::card;
use crate::{Frame, Section};

fn owner_input(frame: &Frame, form: &Form<'_>, old: Option<&Term>) -> Html {
    let actor = &frame.actor;
    let owner = old.map(|old| old.owner.as_str()).or(actor.team());
    let input = form
        .input("owner", "Owning team")
        .value(owner.unwrap_or_default());
    if actor.admin || actor.teams.iter().any(|team| team.platform) {
        return input.required().picker(Pick::Team);
    }
    input.choice(own_teams(frame))
}

/// `name` starts off a new term.
pub fn page(frame: &Frame, old: Option<&Term>, name: &str) -> String {
    let title = old.map_or("Define a term".to_owned(), |old| {
        format!("Edit {}", old.name)
    });
    frame.page(Section::Glossary, &title, || {
        let action = old.map_or("/glossary".to_owned(), |old| format!("{}/edit", links::term(&old.slug)));
        let form = Form::new(frame, action);
        let was = |part: fn(&Term) -> String| old.map(part).unwrap_or_default();
        let kinds = [("term", "Term"), ("metric", "Metric")];
        let kinds = kinds.map(|(value, label)| (value.to_owned(), label.to_owned()));
        let mut inputs = vec![
            form.input("name", "Name")
                .value(old.map_or(name, |old| old.name.as_str()))
                .placeholder("Net revenue")
                .required()
                .line("text"),
            form.input("kind", "Kind").value(was(|old| old.kind.as_str().to_owned())).choice(kinds.into()),
            form.input("definition", "Definition")
                .value(was(|old| old.definition.clone()))
                .hint("Say what counts and what does not. Markdown works.")
                .required()
                .area(6),
            form.input("formula", "Formula, for a metric")
                .value(was(|old| old.formula.clone().unwrap_or_default()))
                .placeholder("sum(amount) - sum(refund_amount)")
                .code_area(2),
            form.input("synonyms", "Synonyms, one on each line")
                .value(was(|old| old.synonyms.join("\n")))
                .area(2),
            owner_input(frame, &form, old),
        ];
        if old.is_some() {
            let hint = "It goes into the history, and to the teams that are warned.";
            inputs.push(form.input("reason", "Why it changes").hint(hint).line("text"));
        }
        inputs.push(submit("primary", if old.is_some() { "Save" } else { "Add to the glossary" }));
        let aside = match old {
            Some(old) => {
                let warning = (old.uses > 0).then(|| {
                    let text = format!(
                        "It is used in {}. A new definition or formula warns the teams that own or read them.",
                        words::count(old.uses, "place")
                    );
                    view! { <p class="banner warn">{text}</p> }
                });
                (warning, card(format!("Revision {}, as it stands", old.revision), definition(old))).into_html()
            }
            None => {
                let text = "Contracts link their fields to it. When its definition changes, the teams that own or read those fields are warned.";
                card("What a term does", view! { <p>{text}</p> }.into_html())
            }
        };
        view! {
            <div class="heading"><div>{crumbs(old.map_or("New", |old| old.name.as_str()))}<h1 dir="auto">{title.clone()}</h1></div></div>
            <div class="columns">
                <div class="card">{form.post(inputs.into_html())}</div>
                <div class="stack">{aside}</div>
            </div>
        }
        .into_html()
    })
}
