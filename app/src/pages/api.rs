//! The HTTP API's reference, rendered from its OpenAPI document.

use leptos::prelude::*;
use serde_json::Value;

use crate::html::{Html, IntoHtml};
use crate::parts::layout::{card, heading, link};
use crate::parts::text::{code, display_name, markdown, ticks};
use crate::{Frame, Section};

pub fn page(frame: &Frame, openapi: &Value) -> String {
    frame.page(Section::Other, "HTTP API", || {
        let mut groups: Vec<(&str, Vec<Html>)> = Vec::new();
        for (path, methods) in entries(&openapi["paths"]) {
            for (method, details) in entries(methods).filter(|(_, details)| details["responses"].is_object()) {
                let tag = details["tags"][0].as_str().unwrap_or("Other");
                let rendered = operation(method, path, details);
                match groups.iter_mut().find(|(own, _)| *own == tag) {
                    Some((_, operations)) => operations.push(rendered),
                    None => groups.push((tag, vec![rendered])),
                }
            }
        }
        groups.sort_by_key(|(tag, _)| (*tag != "Contracts", *tag));
        let groups = groups.into_iter().map(|(tag, all)| card(display_name(tag), all.into_html()));
        let schemas = entries(&openapi["components"]["schemas"]).map(|(name, schema)| {
            view! {
                <details class="operation">
                    <summary>{code(name)}</summary>
                    <div id=name.clone()>{description(schema)}{shape(schema)}</div>
                </details>
            }
        });
        view! {
            {heading("HTTP API", "Everything that the pages do, for scripts and CI.")}
            <div class="stack">
                <div class="card">{description(&openapi["info"])}<p>{link("/api/v1/openapi.json", "The OpenAPI document")}</p></div>
                {groups.collect_view()}
                {card("Types", schemas.collect_view().into_html())}
            </div>
        }
        .into_html()
    })
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn description(of: &Value) -> Option<Html> {
    of["description"].as_str().map(markdown)
}

fn term(name: &str, kind: Html, is_required: bool, about: &Value) -> Html {
    view! {
        <div>
            <dt>{code(name)}<span class="small muted">" "{kind}{is_required.then_some(", required")}</span></dt>
            <dd>{description(about)}</dd>
        </div>
    }
    .into_html()
}

fn operation(method: &str, path: &str, details: &Value) -> Html {
    let parameters: Vec<Html> = items(&details["parameters"])
        .map(|it| {
            term(
                it["name"].as_str().unwrap_or_default(),
                type_name(&it["schema"]),
                it["required"] == true,
                it,
            )
        })
        .collect();
    let content = |of: &Value| {
        entries(&of["content"])
            .next()
            .map(|(_, media)| type_name(&media["schema"]))
    };
    let body = content(&details["requestBody"])
        .map(|kind| view! { <h3>"Body"</h3><p>{kind}</p>{description(&details["requestBody"])} });
    let responses = entries(&details["responses"])
        .map(|(status, it)| term(status, content(it).into_html(), false, it));
    view! {
        <details class="operation">
            <summary>
                <b class="method">{method.to_uppercase()}</b>
                {code(path)}
                <span class="muted">{ticks(details["summary"].as_str().unwrap_or_default())}</span>
            </summary>
            <div>
                {description(details)}
                {(!parameters.is_empty()).then(|| view! { <h3>"Parameters"</h3><dl class="terms">{parameters}</dl> })}
                {body}
                <h3>"Answers"</h3>
                <dl class="terms">{responses.collect_view()}</dl>
            </div>
        </details>
    }
    .into_html()
}

/// The keys of an object, those of its parts, or the name of any other type.
fn shape(schema: &Value) -> Html {
    if schema["allOf"].is_array() {
        return items(&schema["allOf"])
            .map(shape)
            .collect_view()
            .into_html();
    }
    if !schema["properties"].is_object() {
        return view! { <p>{type_name(schema)}</p> }.into_html();
    }
    let keys = entries(&schema["properties"]).map(|(name, it)| {
        term(
            name,
            type_name(it),
            items(&schema["required"]).any(|required| required == name),
            it,
        )
    });
    view! { <dl class="terms">{keys.collect_view()}</dl> }.into_html()
}

fn type_name(schema: &Value) -> Html {
    let joined = |parts: Vec<Html>, joint: &'static str| {
        let parts = parts
            .into_iter()
            .enumerate()
            .map(|(index, part)| ((index > 0).then_some(joint), part));
        parts.collect_view().into_html()
    };
    let words = |list: &Value| {
        joined(
            items(list)
                .filter_map(Value::as_str)
                .map(|word| word.to_owned().into_html())
                .collect(),
            " | ",
        )
    };
    if let Some(name) = schema["$ref"]
        .as_str()
        .and_then(|reference| reference.rsplit('/').next())
    {
        link(format!("#{name}"), name)
    } else if schema["enum"].is_array() {
        words(&schema["enum"])
    } else if schema["oneOf"].is_array() {
        joined(items(&schema["oneOf"]).map(type_name).collect(), " | ")
    } else if schema["allOf"].is_array() {
        joined(items(&schema["allOf"]).map(type_name).collect(), " and ")
    } else if schema["items"].is_object() {
        ("list of ", type_name(&schema["items"])).into_html()
    } else if schema["properties"].is_object() {
        let keys: Vec<&str> = entries(&schema["properties"])
            .map(|(name, _)| name.as_str())
            .collect();
        format!("{{{}}}", keys.join(", ")).into_html()
    } else if schema["type"].is_array() {
        words(&schema["type"])
    } else {
        schema["format"]
            .as_str()
            .or(schema["type"].as_str())
            .unwrap_or("any")
            .to_owned()
            .into_html()
    }
}
