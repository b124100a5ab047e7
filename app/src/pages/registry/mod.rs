//! The schema registry: its subjects, and which of them need attention.

mod schema;
mod settings;
pub mod subject;

use api::Page;
use catalog::access::Action;
use catalog::links;
use catalog::registry::{Compatibility, Defaults, Mode, SchemaType, SubjectFilter, SubjectSummary};
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};
use crate::parts::form::{action_button, hidden};
use crate::parts::layout::{
    Tone, card, chip, empty, fact, facts, heading, link, more, tabs, team_link,
};
use crate::parts::text::ticks;
use crate::parts::time::{ago, deadline};
use crate::{Frame, Section};

pub struct SubjectsPage {
    pub filter: SubjectFilter,
    pub subjects: Page<SubjectSummary>,
    pub defaults: Defaults,
    /// What Kafka clients have as `schema.registry.url`.
    pub registry_url: String,
}

/// The value of `tab`, the label, and what an empty list says.
const TABS: [(&str, &str, &str); 3] = [
    (
        "all",
        "All subjects",
        "No subject yet. One appears when a producer registers its first schema.",
    ),
    (
        "none",
        "On NONE",
        "No subject is on `NONE`, so every new schema is checked.",
    ),
    (
        "unbound",
        "Without a contract",
        "No subject lacks a contract.",
    ),
];

impl SubjectsPage {
    fn tab(&self) -> usize {
        match &self.filter {
            SubjectFilter { on_none: true, .. } => 1,
            SubjectFilter {
                without_contract: true,
                ..
            } => 2,
            _ => 0,
        }
    }

    fn is_filtered(&self) -> bool {
        self.filter.q.is_some() || self.filter.owner.is_some()
    }

    fn address(&self, tab: &str) -> String {
        let filters = [("q", &self.filter.q), ("owner", &self.filter.owner)].into_iter();
        let filters = filters.filter_map(|(name, value)| {
            Some(format!("&{name}={}", links::encode(value.as_ref()?)))
        });
        format!("/subjects?tab={tab}{}", String::from_iter(filters))
    }
}

pub fn page(frame: &Frame, data: &SubjectsPage) -> String {
    frame.page(Section::Registry, "Schema registry", || {
        let (shown, _, when_empty) = TABS[data.tab()];
        let list = match (data.subjects.items.is_empty(), data.is_filtered()) {
            (true, true) => empty("No subject fits these filters."),
            (true, false) => empty(when_empty),
            _ => view! {
                <table class="record subjects">
                    <thead><tr><th>"Subject"</th><th>"Latest"</th><th>"Compatibility"</th><th>"Contract"</th></tr></thead>
                    <tbody>{data.subjects.items.iter().map(|subject| row(frame, subject)).collect_view()}</tbody>
                </table>
            }
            .into_html(),
        };
        view! {
            {heading("Schema registry", "The schemas of Kafka messages. A subject with a contract cannot break its readers unannounced.")}
            {tabs(TABS.map(|(tab, label, _)| (data.address(tab), label.to_owned(), tab == shown)))}
            {filters(data, shown)}
            <div class="card">{list}{more(&data.address(shown), data.subjects.next.as_ref())}</div>
            <div class="columns">{connecting(&data.registry_url)}{defaults(frame, &data.defaults)}</div>
        }
        .into_html()
    })
}

fn filters(data: &SubjectsPage, tab: &str) -> Html {
    let input = |name: &'static str, label: &'static str, value: &Option<String>| {
        let pick = (name == "owner").then_some("team");
        view! { <div class="input"><label><span>{label}</span><input type="search" data-pick=pick name=name value=value.clone() /></label></div> }
    };
    view! {
        <form class="filters" method="get" action="/subjects" role="search">
            {hidden("tab", tab)}
            {input("q", "Name", &data.filter.q)}
            {input("owner", "Owner", &data.filter.owner)}
            <button class="button">"Filter"</button>
            {data.is_filtered().then(|| link(format!("/subjects?tab={tab}"), "Clear"))}
        </form>
    }
    .into_html()
}

fn row(frame: &Frame, subject: &SubjectSummary) -> Html {
    let latest = match (subject.kind, subject.latest_version) {
        (Some(kind), Some(version)) => format!("{}, version {version}", format_name(kind)),
        _ => "No schema yet".to_owned(),
    };
    let contract = match &subject.contract {
        Some(id) => link(links::contract(id), id),
        None => draft_button(frame, subject, "").unwrap_or_else(|| muted("none")),
    };
    view! {
        <tr>
            <th scope="row">
                <a href=links::subject(&subject.name)><code>{subject.name.clone()}</code></a>
                <p class="small muted quiet">{owner(subject)}</p>
            </th>
            <td data-label="Latest"><div>{latest}<p class="small muted">{subject.updated_at.map(|at| ago(frame, at))}</p></div></td>
            <td data-label="Level"><div>
                <div class="line">{level(subject.level)}{mode_chip(subject.mode)}</div>
                <p class="small muted">{none_period(frame, subject)}</p>
            </div></td>
            <td data-label="Contract"><div>{contract}</div></td>
        </tr>
    }
    .into_html()
}

fn connecting(url: &str) -> Html {
    let properties = format!(
        "schema.registry.url={url}\nbasic.auth.credentials.source=USER_INFO\nbasic.auth.user.info=token:TEAM_TOKEN"
    );
    let content = view! {
        <p>"Kafka clients need no change but their settings. A team makes its tokens on its own page."</p>
        <pre tabindex="0">{properties}</pre>
        <p>{ticks("Coming from another registry? Before any producer registers here, `countersign registry copy URL` copies it with its ids.")}</p>
    };
    card("Point a client here", content.into_html())
}

fn defaults(frame: &Frame, defaults: &Defaults) -> Html {
    let shown = facts(vec![
        fact("Compatibility", level(defaults.level)),
        fact("Mode", defaults.mode.as_str()),
    ]);
    let forms = frame
        .actor
        .may(Action::Administer)
        .then(|| settings::of_registry(frame, defaults));
    card("Defaults", (shown, forms).into_html())
}

fn format_name(kind: SchemaType) -> &'static str {
    match kind {
        SchemaType::Avro => "Avro",
        SchemaType::Protobuf => "Protobuf",
        SchemaType::Json => "JSON Schema",
    }
}

fn muted(text: &'static str) -> Html {
    view! { <span class="muted">{text}</span> }.into_html()
}

fn owner(subject: &SubjectSummary) -> Html {
    subject
        .owner
        .as_deref()
        .map_or_else(|| muted("no team"), team_link)
}

fn level(level: Compatibility) -> Html {
    match level {
        Compatibility::None => chip(Tone::Warn, "! NONE"),
        level => chip(Tone::Plain, level.as_str()),
    }
}

fn mode_chip(mode: Mode) -> Option<Html> {
    (mode != Mode::ReadWrite).then(|| chip(Tone::Warn, mode.as_str()))
}

fn none_period(frame: &Frame, subject: &SubjectSummary) -> Option<Html> {
    let since = deadline(frame, subject.none_since?);
    let until = subject
        .none_until
        .map(|end| view! { ", until " {deadline(frame, end)} });
    Some(view! { "since " {since}{until} }.into_html())
}

fn draft_button(frame: &Frame, subject: &SubjectSummary, class: &'static str) -> Option<Html> {
    let team = subject.owner.as_deref().or(frame.actor.team())?;
    let is_due = subject.contract.is_none() && subject.latest_version.is_some();
    let action = format!("{}/draft", links::subject(&subject.name));
    (is_due && frame.actor.may(Action::Publish(team)))
        .then(|| action_button(action, class, "Draft a contract"))
}
