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

fn warning(differs_by: Difference) -> &'static str {
    match differs_by {
        Difference::Description => "This name may mean something else in ",
        Difference::Term | Difference::Unit => "This name means something else in ",
    }
}

fn terms(meaning: &FieldMeaning) -> Option<Html> {
    (!meaning.terms.is_empty()).then(|| {
        view! { <p class="line">{meaning.terms.iter().map(term).collect_view()}</p> }.into_html()
    })
}

/// In the list of fields. `address` gives the field's own view, which has the namesakes.
pub(crate) fn brief_note(
    meanings: &[FieldMeaning],
    path: &str,
    address: impl FnOnce() -> String,
) -> Option<Html> {
    let meaning = meanings.iter().find(|meaning| meaning.path == path)?;
    let namesakes = meaning.differs_by.map(|surest| {
        let text = [warning(surest), "another contract"].concat();
        view! { <a class="namesakes small" href=address()>{text}</a> }
    });
    Some((terms(meaning), namesakes).into_html())
}

/// In the field's own view.
pub(crate) fn note(meanings: &[FieldMeaning], path: &str) -> Option<Html> {
    let meaning = meanings.iter().find(|meaning| meaning.path == path)?;
    let namesakes = meaning.differs_by.map(|surest| {
        let mut titles =
            Vec::from_iter(meaning.namesakes.iter().map(|other| &other.contract_title));
        titles.dedup();
        view! {
            <div class="namesakes small">
                <p>{[warning(surest), &words::list(titles), "."].concat()}</p>
                <ul>{meaning.namesakes.iter().map(namesake).collect_view()}</ul>
            </div>
        }
    });
    Some((terms(meaning), namesakes).into_html())
}
