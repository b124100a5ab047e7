//! The fields of a contract, with their meaning and their readers.

use std::collections::HashMap;

use catalog::glossary::business_name;
use catalog::health::{CheckResult, Severity};
use catalog::{links, words};
use contract::{Extra, Field, FieldAt, Level, Object, RuleId};
use leptos::prelude::*;

use super::tree::{Branch, Row, TreeView};
use super::{ContractPage, FIELDS_PER_PAGE, personal_data};
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::islands::FieldFilter;
use crate::pages::glossary::field::brief_note;
use crate::parts::form::hidden;
use crate::parts::layout::{Tone, chip, empty, link};
use crate::parts::text::markdown;

const DEPTHS: [&str; 6] = [
    "depth-0", "depth-1", "depth-2", "depth-3", "depth-4", "depth-5",
];

/// What is known about the fields beside the document, by path.
pub(super) struct Notes<'a> {
    proposed: HashMap<&'a str, &'static str>,
    /// The failed checks, errors first.
    failed: HashMap<&'a str, Vec<&'a CheckResult>>,
}

impl<'a> Notes<'a> {
    pub(super) fn of(data: &'a ContractPage) -> Self {
        let proposals = data.proposals.iter().filter(|_| data.is_current());
        let changes = proposals.flat_map(|open| &open.proposal.changes);
        let proposed = changes
            .filter(|change| change.level == Level::Breaking)
            .map(|change| {
                let fate = match change.rule {
                    RuleId::FieldRemoved | RuleId::ObjectRemoved => "to be removed",
                    RuleId::FieldRenamed | RuleId::ObjectRenamed => "to be renamed",
                    _ => "to be changed",
                };
                (change.path.as_str(), fate)
            });
        let mut failed: HashMap<&str, Vec<&CheckResult>> = HashMap::new();
        let checks = data.checks.iter().filter(|_| data.is_current());
        for check in checks.filter(|check| check.passed == Some(false)) {
            let path = check.path.as_deref().unwrap_or_default();
            failed.entry(path).or_default().push(check);
        }
        Self {
            proposed: proposed.collect(),
            failed,
        }
    }
}

/// It stands outside the live region, which a refresh replaces.
pub(super) fn filter(data: &ContractPage, tree: &TreeView) -> Option<Html> {
    let version = (!data.is_current()).then(|| {
        (
            hidden("version", &data.version.version),
            hidden("revision", data.version.revision),
        )
    });
    (!data.model.objects.is_empty()).then(|| {
        view! {
            <form class="search compact" method="get" action=data.address() role="search" aria-label="Fields">
                <FieldFilter text=tree.filter.clone() />
                {version}
            </form>
        }
        .into_html()
    })
}

pub(super) fn tab(frame: &Frame, data: &ContractPage, tree: &TreeView) -> Html {
    if data.model.objects.is_empty() {
        let text = "This contract lists no fields yet. They go under `schema` in its document.";
        return view! { <div class="card">{empty(text)}</div> }.into_html();
    }
    let notes = Notes::of(data);
    let shown = tree.show(data);
    let address = |tree: TreeView| format!("{}{}", data.tab_address("fields"), tree.query());
    let cards = shown.branches.iter();
    let cards: Vec<Html> = cards
        .map(|branch| object_card(data, tree, branch, &notes))
        .collect();

    let all = words::count(shown.fields, "field");
    let count = match tree.is_filtered() {
        true => format!("{} of {all}", shown.rows),
        false => all,
    };
    let fold_all = (shown.has_nesting && !tree.is_filtered()).then(|| {
        let label = if tree.folded {
            "Unfold all"
        } else {
            "Fold all"
        };
        let href = address(TreeView {
            folded: !tree.folded,
            ..TreeView::default()
        });
        view! { <a class="end" id="fold-all" data-in-place="" href=href>{label}</a> }
    });
    let nothing = (shown.rows == 0 && tree.is_filtered()).then(|| {
        view! { <div class="card">{empty("No field has all these words in its name, type or meaning.")}</div> }
    });
    let (skipped, end) = (
        shown.skipped,
        shown.rows.min(shown.skipped + FIELDS_PER_PAGE),
    );
    let pager = (shown.rows > FIELDS_PER_PAGE).then(|| {
        let step = |skipped: usize, label: &'static str| {
            let href = address(TreeView { skipped, ..tree.clone() });
            view! { <a class="button" href=href>{label}</a> }
        };
        view! {
            <p class="more">
                {(skipped > 0).then(|| step(skipped.saturating_sub(FIELDS_PER_PAGE), "Previous fields"))}
                <span class="muted">{format!("{} to {end} of {}", skipped + 1, shown.rows)}</span>
                {(end < shown.rows).then(|| step(end, "Next fields"))}
            </p>
        }
    });
    let usage = (data.is_current() && frame.actor.is_signed_in())
        .then(|| link(data.tab_address("usage"), "Which are read, and how often?"));
    view! {
        {personal_data::rejections(&data.reviews)}
        <div class="line small tally"><span class="muted" role="status">{count}</span>{usage}{fold_all}</div>
        {cards}
        {nothing}
        {pager}
    }
    .into_html()
}

fn object_card(
    data: &ContractPage,
    tree: &TreeView,
    branch: &Branch<'_>,
    notes: &Notes<'_>,
) -> Html {
    let object: &Object = branch.object;
    let rows: Vec<Html> = branch
        .rows
        .iter()
        .map(|row| field_row(data, tree, object, row, notes))
        .collect();
    let table = view! {
        <table class="fields">
            <thead>
                <tr><th>"Field"</th><th>"Type"</th><th>"Meaning"</th><th>"Read by"</th></tr>
            </thead>
            <tbody>{rows}</tbody>
        </table>
    };
    view! {
        <section class="card">
            <div class="line">
                <h2><code>{object.name.clone()}</code></h2>
                {called(&object.extra)}
                {object.physical_type.clone().map(|kind| view! { <span class="small muted">{kind}</span> })}
                {failure_mark(data, notes, &object.name)}
                {object.deprecated.then(|| chip(Tone::Warn, "deprecated"))}
                {notes.proposed.get(object.name.as_str()).map(|fate| chip(Tone::Warn, *fate))}
            </div>
            {object.description.as_deref().map(|text| view! { <div class="muted">{markdown(text)}</div> })}
            {if branch.rows.is_empty() { empty("It lists no fields.") } else { table.into_html() }}
        </section>
    }
    .into_html()
}

/// The business name of a field or an object.
fn called(extra: &Extra) -> Option<Html> {
    let name = business_name(extra)?.to_owned();
    Some(view! { <p class="business-name"><bdi>{name}</bdi></p> }.into_html())
}

fn failure_mark(data: &ContractPage, notes: &Notes<'_>, path: &str) -> Option<Html> {
    let failed = notes.failed.get(path)?;
    let (class, word) = match failed.first()?.severity {
        Severity::Error => ("chip bad", "✕ failing"),
        Severity::Warning => ("chip warn", "! warning"),
    };
    let names = words::list(failed.iter().map(|check| &check.name));
    Some(
        view! { <a class=class href=data.tab_address("health") title=names>{word}</a> }.into_html(),
    )
}

/// The type, and whether it is a key, required or unique.
pub(super) fn kind(field: &Field) -> String {
    let traits = [
        (field.primary_key, "key"),
        (field.required && !field.primary_key, "required"),
        (field.unique && !field.primary_key, "unique"),
    ];
    let mut kind = field.type_label();
    for (_, word) in traits.into_iter().filter(|(holds, _)| *holds) {
        kind.extend((!kind.is_empty()).then_some(" · "));
        kind.push_str(word);
    }
    kind
}

pub(super) fn details(data: &ContractPage, at: &FieldAt<'_>) -> Vec<String> {
    let field = at.field;
    let mut details = field.constraints.describe();
    details.extend(field.unit.iter().map(|unit| format!("in {unit}")));
    details.extend(field.timezone.clone());
    details.extend(field.quality.iter().map(contract::QualityRule::describe));
    if !field.former_names.is_empty() {
        let mut names = field.former_names.clone();
        names.dedup();
        details.push(format!("was {}", words::list(&names)));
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
    details.extend(data.reviews.get(&at.path).and_then(personal_data::detail));
    details
}

pub(super) fn flags(data: &ContractPage, at: &FieldAt<'_>, notes: &Notes<'_>) -> Vec<Html> {
    let (field, review) = (at.field, data.reviews.get(&at.path));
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
    chips
}

pub(super) fn readers_address(data: &ContractPage, path: &str) -> String {
    data.tab_address("consumers") + "&field=" + &links::encode(path)
}

/// It never says "nobody": that takes evidence, which the field's own page has.
fn read_by(data: &ContractPage, path: &str) -> Html {
    let (teams, others) = (data.readers.of(path), data.other_readers.of(path));
    let subscribers = (!teams.is_empty()).then(|| {
        let all = link(
            readers_address(data, path),
            words::count(teams.len(), "team"),
        );
        view! { <span title=words::list(&teams)>{all}</span> }
    });
    let seen = || data.field_address(path) + "#readers";
    let rest = match (teams.len(), others.len()) {
        (0, 0) => Some(view! { <span class="muted">"no subscriber"</span> }.into_html()),
        (_, 0) => None,
        (0, count) => Some(link(seen(), words::count(count, "reader"))),
        (_, count) => {
            let text = format!("+ {}", words::count(count, "reader"));
            Some(view! { <span class="small" title=words::list(&others)>{link(seen(), text)}</span> }.into_html())
        }
    };
    (subscribers, rest).into_html()
}

fn field_row(
    data: &ContractPage,
    tree: &TreeView,
    object: &Object,
    row: &Row<'_>,
    notes: &Notes<'_>,
) -> Html {
    let (at, field) = (&row.at, row.at.field);
    let (details, chips) = (details(data, at), flags(data, at, notes));
    let readers = data.is_current().then(|| read_by(data, &at.path));
    // A match stands without its parents, so its name says where it is.
    let (name, depth) = match tree.is_filtered() {
        true => (&at.path[object.name.len() + 1..], 0),
        false => (field.name.as_str(), at.depth.min(DEPTHS.len() - 1)),
    };
    let toggle = row.is_open.map(|is_open| {
        let href = format!("{}{}#{}", data.tab_address("fields"), tree.toggling(&at.path).query(), links::encode(&at.path));
        let (sign, verb) = if is_open { ("▾", "Fold") } else { ("▸", "Unfold") };
        let label = format!("{verb} {}", field.name);
        view! { <a class="toggle" id=format!("fold:{}", at.path) data-in-place="" href=href aria-label=label>{sign}</a> }.into_html()
    });
    view! {
        <tr id=at.path.as_str()>
            <th scope="row" class=DEPTHS[depth]>
                {toggle}
                <a href=data.field_address(&at.path)><code>{name}</code></a>
            </th>
            <td class="type">{kind(field)}</td>
            <td class="meaning">
                {(!chips.is_empty()).then(|| view! { <span class="flags">{chips}</span> })}
                {called(&field.extra)}
                {field.description.as_deref().map(markdown)}
                {(!details.is_empty()).then(|| view! { <p class="small muted">{details.join(" · ")}</p> })}
                {brief_note(&data.meanings, &at.path, || data.field_address(&at.path))}
            </td>
            <td class="readers">{readers}</td>
        </tr>
    }
    .into_html()
}
