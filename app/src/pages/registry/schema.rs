//! A schema's text, and the difference between two.

use catalog::links;
use catalog::registry::{SchemaType, StoredSchema, SubjectVersion};
use formats::registry::Conflict;
use leptos::prelude::*;
use serde_json::Value;

use super::subject::Comparison;
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::changes::text_diff;
use crate::parts::layout::{Tone, card, chip, empty, link, row, rows};
use crate::parts::text::{code, ticks};
use crate::parts::time::ago;

/// A browser is slow to lay out more.
const MAX_SHOWN_LENGTH: usize = 500_000;
const WIDTH: usize = 90;
const MAX_CONFLICTS: usize = 20;

pub(super) fn text(frame: &Frame, shown: &SubjectVersion) -> Html {
    let mut text = readable(&shown.schema);
    let is_cut = text.len() > MAX_SHOWN_LENGTH;
    text.truncate(text.floor_char_boundary(MAX_SHOWN_LENGTH));
    let references = shown.schema.refs.iter().map(|reference| {
        let address = format!(
            "{}?version={}",
            links::subject(&reference.subject),
            reference.version
        );
        row(
            code(&reference.name),
            link(
                address,
                format!("{}, version {}", reference.subject, reference.version),
            ),
        )
    });
    view! {
        <section class="card">
            <div class="line">
                <h2>{format!("Version {}", shown.version)}</h2>
                {chip(Tone::Plain, format!("id {}", shown.schema.id))}
                {shown.deleted.then(|| chip(Tone::Warn, "Deleted; its messages still decode"))}
                <span class="end small muted">{format!("{},", shown.registered_by)}{ago(frame, shown.registered_at)}</span>
            </div>
            <pre class="source" tabindex="0"><code>{text}</code></pre>
            {is_cut.then(|| empty("This is only the start. The registry's API gives all of it."))}
        </section>
        {(!shown.schema.refs.is_empty()).then(|| card("References", rows(references, "")))}
    }
    .into_html()
}

pub(super) fn difference(comparison: &Comparison, new: &SubjectVersion) -> Html {
    let (from, to) = (comparison.old.version, new.version);
    // A new version of a reference may be all that changed.
    let [before, after] = [&comparison.old.schema, &new.schema].map(|schema| {
        let references = schema.refs.iter();
        let references = references.map(|one| {
            format!(
                "Refers to {} as version {} of {}\n",
                one.name, one.version, one.subject
            )
        });
        String::from_iter(references) + &readable(schema)
    });
    let verdicts = [
        verdict("Backward", to, from, &comparison.backward),
        verdict("Forward", from, to, &comparison.forward),
    ];
    let content =
        view! { <ul class="rows">{verdicts}</ul>{text_diff(before.as_bytes(), after.as_bytes())} };
    card(
        format!("From version {from} to version {to}"),
        content.into_html(),
    )
}

fn verdict(direction: &str, reader: i64, writer: i64, conflicts: &[Conflict]) -> Html {
    let (verb, end) = match conflicts {
        [] => ("reads", chip(Tone::Ok, "✓ Compatible")),
        _ => ("cannot read", chip(Tone::Bad, "✕ Incompatible")),
    };
    let reasons = conflicts.iter().take(MAX_CONFLICTS);
    let reasons =
        reasons.map(|conflict| view! { <p class="small muted">{ticks(&conflict.to_string())}</p> });
    let rest = conflicts
        .len()
        .checked_sub(MAX_CONFLICTS)
        .filter(|rest| *rest > 0);
    let main = view! {
        <b>{format!("{direction}: ")}</b>{format!("version {reader} {verb} what version {writer} wrote.")}
        {reasons.collect_view()}
        {rest.map(|rest| view! { <p class="small muted">{format!("And {rest} more.")}</p> })}
    };
    row(main.into_html(), end)
}

/// The registry keeps JSON on one line.
fn readable(schema: &StoredSchema) -> String {
    match serde_json::from_str(&schema.source) {
        Ok(json) if schema.kind != SchemaType::Protobuf => laid_out(&json, "") + "\n",
        _ => schema.source.clone(),
    }
}

/// What is short stays on one line, so that a field reads, and differs, as one.
fn laid_out(json: &Value, margin: &str) -> String {
    let inner = format!("{margin}  ");
    let (open, parts, close): (_, Vec<_>, _) = match json {
        Value::Array(items) => (
            '[',
            items.iter().map(|item| laid_out(item, &inner)).collect(),
            ']',
        ),
        Value::Object(entries) => {
            let entry = |(key, value): (&String, _)| {
                format!("{}: {}", Value::from(key.as_str()), laid_out(value, &inner))
            };
            ('{', entries.iter().map(entry).collect(), '}')
        }
        scalar => return scalar.to_string(),
    };
    let lists_objects = json
        .as_array()
        .is_some_and(|items| items.iter().all(Value::is_object));
    let length: usize = parts.iter().map(|part| part.len() + 2).sum();
    let is_short = margin.len() + length <= WIDTH && !parts.iter().any(|part| part.contains('\n'));
    match parts.is_empty() || (is_short && !lists_objects && !margin.is_empty()) {
        true => format!("{open}{}{close}", parts.join(", ")),
        false => format!(
            "{open}\n{inner}{}\n{margin}{close}",
            parts.join(&format!(",\n{inner}"))
        ),
    }
}
