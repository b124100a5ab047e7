//! How the data may be used, and the rules that it is held to.

use contract::QualityRule;
use leptos::prelude::*;

use super::ContractPage;
use crate::html::{Html, IntoHtml};
use crate::parts::layout::{Tone, card, chip, empty, row, rows};
use crate::parts::text::{code, markdown, outside_link, ticks};

const MAX_RULES: usize = 500;

pub(super) fn tab(data: &ContractPage) -> Html {
    let model = &data.model;
    let terms = &model.terms;
    let compliance = Some(terms.compliance.join(", ")).filter(|list| !list.is_empty());
    let texts = [
        ("Purpose", &terms.purpose),
        ("Usage", &terms.usage),
        ("Limitations", &terms.limitations),
        ("Rate limits", &terms.rate_limits),
        ("Compliance", &compliance),
    ];
    let texts = texts
        .into_iter()
        .filter_map(|(title, text)| Some(view! { <h3>{title}</h3>{markdown(text.as_ref()?)} }));
    let texts: Vec<_> = texts.collect();
    let usage = match texts.is_empty() {
        true => empty(
            "It states no terms. They go under `description`, as `purpose`, `usage` and `limitations`.",
        ),
        false => texts.into_html(),
    };

    let described = |rules: &[QualityRule]| Vec::from_iter(rules.iter().map(QualityRule::describe));
    let of_objects = model
        .objects
        .iter()
        .map(|object| (object.name.clone(), described(&object.quality)));
    let of_fields = model.fields().into_iter().map(|at| {
        let mut rules = at.field.constraints.describe();
        rules.extend(described(&at.field.quality));
        (at.path, rules)
    });
    let rules = of_objects.chain(of_fields).flat_map(|(path, rules)| {
        rules.into_iter().map(move |rule| {
            let main = view! { {code(&path)}<p class="muted">{ticks(&rule)}</p> };
            row(main.into_html(), ().into_html())
        })
    });
    let rules = rows(
        rules.take(MAX_RULES),
        "It has no quality rules. They go under `quality`, on an object or a field.",
    );

    let links = model.links.iter().map(|link| {
        row(
            outside_link(&link.url, &link.url),
            link.kind.clone().into_html(),
        )
    });
    let tags = model
        .tags
        .iter()
        .map(|tag| chip(Tone::Plain, tag))
        .collect_view();
    view! {
        {card("Terms of use", usage)}
        {card("Quality rules", rules)}
        {(!model.links.is_empty()).then(|| card("Links", rows(links, "")))}
        {(!model.tags.is_empty()).then(|| card("Tags", view! { <div class="line">{tags}</div> }.into_html()))}
    }
    .into_html()
}
