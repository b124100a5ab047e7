//! The fields of a contract, with their meaning and their readers.

use std::collections::HashMap;

use catalog::health::{CheckResult, Severity};
use catalog::personal_data::FieldReview;
use catalog::subscriptions::FieldReaders;
use catalog::{links, words};
use contract::{FieldAt, Level, Object};
use leptos::prelude::*;

use super::{ContractPage, FIELDS_PER_PAGE, personal_data};
use crate::parts::layout::{Tone, chip, empty, link};
use crate::parts::text::markdown;

/// What is known about the fields beside the document, by path.
struct Notes<'a> {
    readers: HashMap<&'a str, &'a [String]>,
    reviews: &'a HashMap<String, FieldReview>,
    proposed: HashMap<&'a str, &'static str>,
    /// The failed checks, errors first.
    failed: HashMap<&'a str, Vec<&'a CheckResult>>,
}

pub(super) fn tab(
    data: &ContractPage,
    skipped: usize,
    readers: &[FieldReaders],
    reviews: &HashMap<String, FieldReview>,
) -> AnyView {
    if data.model.objects.is_empty() {
        let text = "This contract lists no fields yet. They go under `schema` in its document.";
        return view! { <div class="card">{empty(text)}</div> }.into_any();
    }
    let changes = data
        .proposals
        .iter()
        .filter(|_| data.is_current())
        .flat_map(|open| &open.proposal.changes);
    let proposed = changes
        .filter(|change| change.level == Level::Breaking)
        .map(|change| {
            let fate = match change.rule.as_str() {
                "field-removed" | "object-removed" => "to be removed",
                "field-renamed" | "object-renamed" => "to be renamed",
                _ => "to be changed",
            };
            (change.path.as_str(), fate)
        });
    let mut failed: HashMap<&str, Vec<&CheckResult>> = HashMap::new();
    for check in data
        .checks
        .iter()
        .filter(|check| data.is_current() && check.passed == Some(false))
    {
        failed
            .entry(check.path.as_deref().unwrap_or_default())
            .or_default()
            .push(check);
    }
    let notes = Notes {
        failed,
        readers: readers
            .iter()
            .map(|field| (field.path.as_str(), field.teams.as_slice()))
            .collect(),
        reviews,
        proposed: proposed.collect(),
    };

    let end = skipped.saturating_add(FIELDS_PER_PAGE);
    let mut total = 0;
    let mut cards = Vec::new();
    for object in &data.model.objects {
        let fields = object.all_fields();
        let shown = &fields[skipped.saturating_sub(total).min(fields.len())
            ..end.saturating_sub(total).min(fields.len())];
        if !shown.is_empty() || (fields.is_empty() && (skipped..end).contains(&total)) {
            cards.push(object_card(data, object, shown, &notes));
        }
        total += fields.len();
    }
    let pager = (total > FIELDS_PER_PAGE).then(|| {
        let step = |from: usize, label: &'static str| {
            view! { <a class="button" href=format!("{}&from={from}", data.tab_address("fields"))>{label}</a> }
        };
        view! {
            <p class="more">
                {(skipped > 0).then(|| step(skipped.saturating_sub(FIELDS_PER_PAGE), "Previous fields"))}
                <span class="muted">{format!("Fields {} to {} of {total}", skipped.min(total - 1) + 1, end.min(total))}</span>
                {(end < total).then(|| step(end, "Next fields"))}
            </p>
        }
    });
    (personal_data::rejections(reviews), cards, pager).into_any()
}

fn object_card(
    data: &ContractPage,
    object: &Object,
    fields: &[FieldAt<'_>],
    notes: &Notes<'_>,
) -> AnyView {
    let table = view! {
        <table class="fields">
            <thead>
                <tr><th>"Field"</th><th>"Type"</th><th>"Meaning"</th><th>"Read by"</th></tr>
            </thead>
            <tbody>{fields.iter().map(|at| field_row(data, at, notes)).collect_view()}</tbody>
        </table>
    };
    view! {
        <section class="card">
            <div class="line">
                <h2><code>{object.name.clone()}</code></h2>
                {object.physical_type.clone().map(|kind| view! { <span class="small muted">{kind}</span> })}
                {failure_mark(data, notes, &object.name)}
                {object.deprecated.then(|| chip(Tone::Warn, "deprecated"))}
                {notes.proposed.get(object.name.as_str()).map(|fate| chip(Tone::Warn, *fate))}
            </div>
            {object.description.as_deref().map(|text| view! { <div class="muted">{markdown(text)}</div> })}
            {if fields.is_empty() { empty("It lists no fields.") } else { table.into_any() }}
        </section>
    }
    .into_any()
}

fn failure_mark(data: &ContractPage, notes: &Notes<'_>, path: &str) -> Option<AnyView> {
    let failed = notes.failed.get(path)?;
    let (class, word) = match failed.first()?.severity {
        Severity::Error => ("chip bad", "✕ failing"),
        Severity::Warning => ("chip warn", "! warning"),
    };
    let names = words::list(failed.iter().map(|check| &check.name));
    Some(view! { <a class=class href=data.tab_address("health") title=names>{word}</a> }.into_any())
}

fn field_row(data: &ContractPage, at: &FieldAt<'_>, notes: &Notes<'_>) -> AnyView {
    let field = at.field;
    let traits = [
        (field.primary_key, "key"),
        (field.required && !field.primary_key, "required"),
        (field.unique && !field.primary_key, "unique"),
    ];
    let mut kind = vec![field.type_label()];
    kind.extend(
        traits
            .into_iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, word)| word.to_owned()),
    );
    kind.retain(|part| !part.is_empty());

    let mut details = field.constraints.describe();
    details.extend(field.unit.iter().map(|unit| format!("in {unit}")));
    details.extend(field.timezone.clone());
    details.extend(field.quality.iter().map(contract::QualityRule::describe));
    if !field.former_names.is_empty() {
        details.push(format!("was {}", words::list(&field.former_names)));
    }
    if field
        .examples
        .iter()
        .any(|example| example.to_string().contains(contract::pii::HIDDEN))
    {
        details.push("examples hidden".to_owned());
    } else if !field.examples.is_empty() {
        let examples: Vec<String> = field
            .examples
            .iter()
            .take(3)
            .map(ToString::to_string)
            .collect();
        details.push(format!("e.g. {}", examples.join(", ")));
    }

    let review = notes.reviews.get(&at.path);
    details.extend(review.and_then(personal_data::detail));
    let mut chips = Vec::from_iter(failure_mark(data, notes, &at.path));
    chips.extend(personal_data::mark(field, review));
    chips.extend(
        notes
            .proposed
            .get(at.path.as_str())
            .map(|fate| chip(Tone::Warn, *fate)),
    );
    match field.sunset {
        Some(day) => chips.push(chip(Tone::Warn, format!("goes away on {day}"))),
        None => chips.extend(field.deprecated.then(|| chip(Tone::Warn, "deprecated"))),
    }

    let readers = notes.readers.get(at.path.as_str()).map(|teams| match teams.len() {
        0 => view! { <span class="muted">"nobody"</span> }.into_any(),
        count => {
            let href = format!("{}&field={}", data.tab_address("consumers"), links::encode(&at.path));
            view! { <span title=words::list(*teams)>{link(href, words::count(count, "team"))}</span> }.into_any()
        }
    });
    view! {
        <tr id=at.path.clone()>
            <th scope="row" class=format!("depth-{}", at.depth.min(5))><code title=at.path.clone()>{field.name.clone()}</code></th>
            <td class="type">{kind.join(" · ")}</td>
            <td class="meaning">
                {(!chips.is_empty()).then(|| view! { <span class="flags">{chips}</span> })}
                {field.description.as_deref().map(markdown)}
                {(!details.is_empty()).then(|| view! { <p class="small muted">{details.join(" · ")}</p> })}
            </td>
            <td class="readers">{readers}</td>
        </tr>
    }
    .into_any()
}
