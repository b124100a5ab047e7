//! One field: all that is known about it, who reads it, and its history.

use catalog::contracts::{FieldEnd, FieldHistory, Version};
use catalog::glossary::business_name;
use catalog::readers::ContractUsage;
use catalog::{links, words};
use contract::FieldAt;
use leptos::prelude::*;

use super::fields::{self, Notes};
use super::{ContractPage, version_query};
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::changes;
use crate::parts::layout::{card, empty, fact, facts, link, team_link};
use crate::parts::text::{code, markdown, outside_link, ticks};
use crate::parts::time::ago;

const MAX_NAMED: usize = 30;

fn with_commas(items: impl Iterator<Item = Html>) -> Html {
    let mut items = items.enumerate();
    let named = items.by_ref().take(MAX_NAMED);
    let named: Vec<Html> = named
        .map(|(index, item)| ((index > 0).then_some(", "), item).into_html())
        .collect();
    let rest = Some(items.count()).filter(|rest| *rest > 0);
    (named, rest.map(|rest| format!(" and {rest} more"))).into_html()
}

pub(super) fn tab(
    frame: &Frame,
    data: &ContractPage,
    path: &str,
    history: &FieldHistory,
    usage: Option<&ContractUsage>,
) -> Html {
    let all = data.model.fields();
    let Some(index) = all.iter().position(|at| at.path == path) else {
        return absent(frame, data, path, None);
    };
    let at = &all[index];
    let nested = all[index + 1..]
        .iter()
        .take_while(|other| other.depth > at.depth);
    let children: Vec<&FieldAt<'_>> = nested.filter(|other| other.depth == at.depth + 1).collect();
    let meaning = match &at.field.description {
        Some(text) => markdown(text),
        None => {
            view! { <p class="muted">"The contract does not say what it means."</p> }.into_html()
        }
    };
    let impact = data.is_current().then(|| {
        let href = format!("{}/impact?field={}", data.address(), links::encode(path));
        let readers = fields::readers_address(data, path);
        view! {
            <div class="actions">
                <a class="button" href=href>"What if I change this field?"</a>
                <a class="button" href=readers>"See its subscriptions"</a>
            </div>
        }
    });
    view! {
        <section class="card aligned" id="field">
            <div class="small">{link(data.tab_address("fields"), "← All fields")}</div>
            <div class="line"><h2><code>{path.to_owned()}</code></h2>{fields::flags(data, at, &Notes::of(data))}</div>
            {meaning}
            {crate::pages::glossary::field::note(&data.meanings, path)}
            {about(data, at, &children)}
            {impact}
        </section>
        {usage.map(|usage| super::usage::of_field(frame, usage))}
        {card("History of this field", versions(frame, data, history))}
    }
    .into_html()
}

fn about(data: &ContractPage, at: &FieldAt<'_>, children: &[&FieldAt<'_>]) -> Html {
    let field = at.field;
    let texts = [
        (
            "Business name",
            business_name(&field.extra).map(str::to_owned),
        ),
        ("Type", Some(fields::kind(field))),
        ("Stored as", field.physical_name.clone()),
        ("Values", Some(fields::details(data, at).join(" · "))),
        ("Classification", field.classification.clone()),
        ("Tags", Some(field.tags.join(", "))),
    ];
    let mut rows: Vec<_> = texts
        .into_iter()
        .filter_map(|(name, text)| Some(fact(name, text.filter(|text| !text.is_empty())?)))
        .collect();
    let targets = field
        .relationships
        .iter()
        .flat_map(|relationship| &relationship.to);
    rows.extend(targets.map(|target| fact("Refers to", code(target))));
    rows.extend(
        field
            .links
            .iter()
            .filter(|own| !own.url.starts_with("glossary:"))
            .map(|own| fact("Defined at", outside_link(&own.url, &own.url))),
    );
    if !children.is_empty() {
        let named = children
            .iter()
            .map(|child| link(data.field_address(&child.path), &child.field.name));
        rows.push(fact("Holds", with_commas(named)));
    }
    if data.is_current() {
        let teams = match data.readers.of(&at.path).as_slice() {
            [] => "none".into_html(),
            teams => with_commas(teams.iter().copied().map(team_link)),
        };
        rows.push(fact("Subscribers", teams));
    }
    facts(rows)
}

fn version_line(frame: &Frame, data: &ContractPage, version: &Version) -> Html {
    let revision = (version.revision > 1).then(|| format!(", revision {}", version.revision));
    let name = format!("{}{}", version.version, revision.unwrap_or_default());
    view! {
        <div class="line">
            <b>{link(format!("{}?{}", data.address(), version_query(version)), name)}</b>
            {version.proposal.map(|number| link(links::proposal(number), format!("Proposal {number}")))}
            <span class="end small muted">{format!("{},", version.published_by)}{ago(frame, version.published_at)}</span>
        </div>
    }
    .into_html()
}

fn versions(frame: &Frame, data: &ContractPage, history: &FieldHistory) -> Html {
    let entries = history.versions.iter().map(|version| {
        let what = match version.changes.as_slice() {
            [] => view! { <p class="muted">"It was in the first version."</p> }.into_html(),
            all => changes::list(all.iter().map(|change| (change, String::new()))),
        };
        view! { <li>{version_line(frame, data, version)}{what}</li> }
    });
    let earlier = history.earlier.as_ref().map(|(version, path)| {
        let href = format!("{}&{}", links::field(&data.summary.id, path), version_query(version));
        view! { <p class="more"><a class="button" href=href>{format!("Up to {}", version.version)}</a></p> }
    });
    let list = match history.versions.is_empty() {
        true => empty("The latest versions did not change it."),
        false => view! { <ol class="versions">{entries.collect_view()}</ol> }.into_html(),
    };
    (list, earlier).into_html()
}

/// An old link says what became of its field.
pub(super) fn absent(
    frame: &Frame,
    data: &ContractPage,
    path: &str,
    end: Option<&FieldEnd>,
) -> Html {
    let fate = end.map(|end| {
        let successor = end.renamed_to.as_deref().map(|path| {
            view! { <p>"It is now "<a href=data.field_address(path)>{code(path)}</a>"."</p> }
        });
        view! { {version_line(frame, data, &end.version)}<p>{ticks(&end.change.message)}</p>{successor} }
    });
    let count = words::count(data.model.fields().len(), "field");
    view! {
        <section class="card">
            <h2>{format!("{} has no field ", data.version.version)}{code(path)}</h2>
            {fate}
            <p>{link(data.tab_address("fields"), format!("See its {count}"))}</p>
        </section>
    }
    .into_html()
}
