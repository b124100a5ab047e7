//! How to read the data, to subscribe from a script, and to take the contract to other tools.

use catalog::links;
use contract::{Object, Server};
use leptos::prelude::*;

use super::ContractPage;
use super::snippets::{self, shell};
use crate::html::{Html, IntoHtml};
use crate::islands::CopyButton;
use crate::parts::form::hidden;
use crate::parts::layout::{card, empty, link};
use crate::parts::text::{display_name, markdown, ticks};

const MAX_SERVERS: usize = 20;
const MAX_OBJECTS: usize = 500;

pub(super) fn snippet(title: &str, text: String) -> Html {
    view! {
        <div class="snippet">
            <div class="line"><h3>{ticks(title)}</h3><span class="end"><CopyButton name=title.replace('`', "") /></span></div>
            <pre><code>{text}</code></pre>
        </div>
    }
    .into_html()
}

pub(super) fn tab(data: &ContractPage, object: Option<&str>) -> Html {
    let objects = &data.model.objects;
    let named = objects.iter().find(|own| Some(own.name.as_str()) == object);
    let unlisted = Object {
        name: data.model.id.clone(),
        ..Object::default()
    };
    let object = named.or(objects.first()).unwrap_or(&unlisted);
    let downloads = data
        .downloads()
        .map(|(href, label)| view! { <a class="button small" href=href>{label}</a> });
    let downloads = view! { <div class="actions">{downloads.collect_view()}</div> };
    (
        card("Read the data", read(data, object)),
        card("Subscribe", subscribe(data, object)),
        card("Download the contract", downloads.into_html()),
    )
        .into_html()
}

fn read(data: &ContractPage, object: &Object) -> Html {
    let model = &data.model;
    let mut servers: Vec<&Server> = model.servers.iter().collect();
    if servers.is_empty() {
        return empty("The contract does not say where the data is. That goes under `servers`.");
    }
    servers.sort_by_key(|server| !server.is_production());
    let servers = servers.into_iter().take(MAX_SERVERS).map(|server| {
        let name = server.environment.as_ref().unwrap_or(&server.name);
        let place = format!("{} ({name})", display_name(&server.kind));
        match snippets::to_connect(server, object) {
            Some(found) => snippet(&format!("{place}, with {}", found.tool), found.text),
            None => view! { <h3>{place}</h3><p class="muted">"The contract says too little about it for a snippet."</p> }.into_html(),
        }
    });
    let limits = model.terms.limitations.as_deref().map(|text| {
        view! { <div class="banner plain"><h3>"Limitations"</h3>{markdown(text)}</div> }
    });
    (chooser(data, object), limits, servers.collect_view()).into_html()
}

fn chooser(data: &ContractPage, chosen: &Object) -> Option<Html> {
    let objects = &data.model.objects;
    let options = objects.iter().take(MAX_OBJECTS).map(|object| {
        let is_chosen = object.name == chosen.name;
        view! { <option value=object.name.clone() selected=is_chosen>{object.name.clone()}</option> }
    });
    let version = (!data.is_current()).then(|| {
        (
            hidden("version", &data.version.version),
            hidden("revision", data.version.revision),
        )
    });
    (objects.len() > 1).then(|| {
        view! {
            <form class="filters" method="get" action=data.address()>
                {hidden("tab", "connect")}
                {version}
                <div class="input"><label><span>"Object"</span><select name="object">{options.collect_view()}</select></label></div>
                <button class="button">"Show"</button>
            </form>
        }
        .into_html()
    })
}

fn subscribe(data: &ContractPage, object: &Object) -> Html {
    const PURPOSE: &str = "What we use it for";
    let id = &data.summary.id;
    let first = object.fields.iter().take(2);
    let paths: Vec<String> = first
        .map(|field| format!("{}.{}", object.name, field.name))
        .collect();
    let fields: String = paths
        .iter()
        .map(|path| format!(" --field={}", shell(path)))
        .collect();
    let fields = if fields.is_empty() {
        fields
    } else {
        format!(" \\\n {fields}")
    };
    let command = format!(
        "countersign subscribe {} --name my-report --purpose '{PURPOSE}'{fields}",
        shell(id)
    );
    let address = format!(
        "{}/api/v1{}/subscriptions/my-report",
        data.public_url,
        links::contract(id)
    );
    let body = serde_json::json!({"purpose": PURPOSE, "fields": paths});
    let request = format!(
        "curl -X PUT {} \\\n  -H \"Authorization: Bearer $COUNTERSIGN_TOKEN\" -H 'Content-Type: application/json' \\\n  -d {}",
        shell(&address),
        shell(&body.to_string())
    );
    let upstream = format!(
        "customProperties:\n  - property: upstream\n    value: {}",
        serde_json::json!([id])
    );
    view! {
        <p>
            "Name the fields that you read, and a change that breaks them waits for your answer. "
            {link(format!("{}/subscribe", data.address()), "Tick them in a form")}", or use your team's token:"
        </p>
        {snippet("The command line", command)}
        {snippet("The HTTP API", request)}
        {snippet("In a contract that is built from this one", upstream)}
    }
    .into_html()
}
