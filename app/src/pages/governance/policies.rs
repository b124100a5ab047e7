//! What every contract must have, and the company's own words for personal data.

use catalog::access::Action;
use catalog::policies::{Enforcement, Policies};
use contract::pii::{Category, Term};
use leptos::prelude::*;

use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, submit};
use crate::parts::layout::{card, fact, facts, row, rows};
use crate::parts::text::code;

const ENFORCEMENTS: [(Enforcement, &str); 3] = [
    (Enforcement::Off, "Off"),
    (Enforcement::Warn, "Warn at publish"),
    (Enforcement::Refuse, "Refuse the publish"),
];

pub(super) fn tab(frame: &Frame, policies: &Policies, terms: &[Term]) -> Html {
    let all = [
        (
            "minimum_notice",
            "A minimum notice period",
            policies.minimum_notice,
        ),
        (
            "owner_contact",
            "A way to reach the owner",
            policies.owner_contact,
        ),
        (
            "field_descriptions",
            "A description of every field",
            policies.field_descriptions,
        ),
        (
            "pii_retention",
            "A retention for personal data",
            policies.pii_retention,
        ),
    ];
    let period = policies.minimum_notice_period.clone().unwrap_or_default();
    let (rules, words) = if frame.actor.may(Action::Administer) {
        (rules_form(frame, all, period), terms_form(frame, terms))
    } else {
        let label = |how| {
            ENFORCEMENTS
                .iter()
                .find(|(own, _)| *own == how)
                .map_or("", |(_, label)| *label)
        };
        let mut stated = Vec::from(all.map(|(_, name, how)| fact(name, label(how))));
        if policies.minimum_notice != Enforcement::Off {
            stated.insert(1, fact("Shortest notice", period));
        }
        let terms = terms
            .iter()
            .map(|own| row(code(&own.term), own.category.label().into_html()));
        (facts(stated), rows(terms, "None yet."))
    };
    let with_lead = |lead: &'static str, content: Html| {
        view! { <p class="muted">{lead}</p>{content} }.into_html()
    };
    view! {
        <div class="columns even">
            {card("What every contract needs", with_lead("An admin sets these. They apply from the next publish, and only warn a draft.", rules))}
            {card("Your own terms", with_lead("A field whose name holds one of these is suspected, beside the built-in words.", words))}
        </div>
    }
    .into_html()
}

fn rules_form(frame: &Frame, all: [(&'static str, &str, Enforcement); 4], period: String) -> Html {
    let form = Form::new(frame, "/governance/policies");
    let options =
        || Vec::from(ENFORCEMENTS.map(|(how, label)| (how.as_str().to_owned(), label.to_owned())));
    let mut inputs = Vec::from(all.map(|(name, label, how)| {
        form.input(name, label)
            .value(how.as_str())
            .choice(options())
    }));
    inputs.insert(
        1,
        form.input("minimum_notice_period", "Shortest notice")
            .value(period)
            .placeholder("Such as 14 days")
            .line("text"),
    );
    form.post(
        view! { <div class="side-by-side">{inputs}</div>{submit("primary", "Save the policies")} }
            .into_html(),
    )
}

fn terms_form(frame: &Frame, terms: &[Term]) -> Html {
    let form = Form::new(frame, "/governance/terms");
    let lines: Vec<String> = terms
        .iter()
        .map(|own| format!("{}: {}", own.term, own.category.as_str()))
        .collect();
    let categories: Vec<&str> = Category::ALL
        .iter()
        .map(|category| category.as_str())
        .collect();
    let hint = format!("After a colon, its category: {}.", categories.join(", "));
    let input = form
        .input("terms", "One term a line")
        .value(lines.join("\n"))
        .placeholder("loyalty number: other")
        .hint(&hint);
    form.post(
        (
            input.code_area(6),
            submit("", "Save and search the catalog"),
        )
            .into_html(),
    )
}
