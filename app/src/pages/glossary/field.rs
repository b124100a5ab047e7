//! What a contract's page says under a field: its terms, and its namesakes.

use catalog::glossary::{Difference, FieldMeaning, LinkedTerm, Namesake};
use catalog::{links, words};
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};
use crate::parts::text::plain_start;

fn term(term: &LinkedTerm) -> Html {
    let name = term
        .name
        .clone()
        .unwrap_or_else(|| format!("{} (not defined)", term.slug));
    view! { <a class="term" href=links::term(&term.slug) dir="auto">{format!("Glossary: {name}")}</a> }.into_html()
}

fn namesake(other: &Namesake) -> Html {
    let there = match other.differs_by {
        Difference::Term => other
            .term
            .as_ref()
            .map(|slug| format!("it is the term “{}”.", slug.replace('-', " "))),
        Difference::Unit => other.unit.as_ref().map(|unit| format!("it is in {unit}.")),
        Difference::Description => other
            .description
            .as_ref()
            .map(|text| format!("it is “{}”", plain_start(text, 170))),
    };
    let href = links::field(&other.contract, &other.path);
    view! { <li>"In "<a href=href>{other.contract_title.clone()}</a>" "{there}</li> }.into_html()
}

pub(crate) fn note(meanings: &[FieldMeaning], path: &str) -> Option<Html> {
    let meaning = meanings.iter().find(|meaning| meaning.path == path)?;
    let namesakes = meaning.namesakes.first().map(|surest| {
        let verb = if surest.differs_by == Difference::Description { "may mean" } else { "means" };
        let mut titles: Vec<&String> = meaning.namesakes.iter().map(|other| &other.contract_title).collect();
        titles.dedup();
        view! {
            <details class="namesakes small">
                <summary>{format!("This name {verb} something else in {}", words::list(titles))}</summary>
                <ul>{meaning.namesakes.iter().map(namesake).collect_view()}</ul>
            </details>
        }
    });
    let terms = (!meaning.terms.is_empty())
        .then(|| view! { <p class="line">{meaning.terms.iter().map(term).collect_view()}</p> });
    Some((terms, namesakes).into_html())
}
