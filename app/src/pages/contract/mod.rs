//! One contract: what it holds, whether to trust it, and who depends on it.

mod consumers;
mod fields;
mod health;
mod history;
mod personal_data;
mod promises;
mod settings;
mod sidebar;
mod terms;

use std::collections::HashMap;
use std::sync::Arc;

use catalog::access::Action;
use catalog::contracts::{ContractSummary, Neighbour, Version, VersionState};
use catalog::health::{CheckResult, HealthReport, Incident, Run};
use catalog::personal_data::FieldReview;
use catalog::proposals::ProposalSummary;
use catalog::requests::ChangeRequest;
use catalog::subscriptions::{FieldReaders, Subscription};
use catalog::{Page, links, words};
use contract::{Contract, Level};
use leptos::prelude::*;

pub(crate) use consumers::subscription_row;

use crate::parts::form::action_button;
use crate::parts::health::badge;
use crate::parts::layout::{Tone, chip, link, tabs};
use crate::parts::live::live;
use crate::parts::text::{markdown, ticks};
use crate::parts::time::deadline;
use crate::{Frame, Section};

pub const FIELDS_PER_PAGE: usize = 500;

pub struct ContractPage {
    pub summary: ContractSummary,
    /// The version that is shown, which need not be the current one.
    pub version: Version,
    pub model: Arc<Contract>,
    pub proposals: Vec<ProposalSummary>,
    pub checks: Vec<CheckResult>,
    pub health: HealthReport,
    pub open_incidents: Vec<Incident>,
    pub public_url: String,
    /// The name and the label of each format that it can be downloaded in.
    pub exports: Vec<(&'static str, &'static str)>,
    pub tab: Tab,
}

pub enum Tab {
    Fields {
        skipped: usize,
        readers: Vec<FieldReaders>,
        reviews: HashMap<String, FieldReview>,
    },
    Health {
        runs: Page<Run>,
        /// How many checks come before those that are shown.
        skipped: usize,
    },
    Consumers {
        subscriptions: Page<Subscription>,
        /// Shows only those that read this path.
        field: Option<String>,
    },
    Lineage {
        upstream: Vec<Neighbour>,
        downstream: Page<Neighbour>,
    },
    Terms,
    History(Page<Version>),
    Requests(Page<ChangeRequest>),
    Source(Vec<u8>),
    Settings,
}

impl Tab {
    fn name(&self) -> &'static str {
        match self {
            Self::Fields { .. } => "fields",
            Self::Health { .. } => "health",
            Self::Consumers { .. } => "consumers",
            Self::Lineage { .. } => "lineage",
            Self::Terms => "terms",
            Self::History(_) => "history",
            Self::Requests(_) => "requests",
            Self::Source(_) => "source",
            Self::Settings => "settings",
        }
    }
}

impl ContractPage {
    fn is_current(&self) -> bool {
        self.version.state == VersionState::Current
    }

    fn address(&self) -> String {
        links::contract(&self.summary.id)
    }

    /// Keeps an old version in view when the visitor changes tabs.
    fn tab_address(&self, tab: &str) -> String {
        let version = if self.is_current() {
            String::new()
        } else {
            format!("&{}", version_query(&self.version))
        };
        format!("{}?tab={tab}{version}", self.address())
    }
}

fn version_query(version: &Version) -> String {
    format!(
        "version={}&revision={}",
        links::encode(&version.version),
        version.revision
    )
}

pub(crate) fn status_chip(status: &str) -> Option<AnyView> {
    match status {
        "active" => None,
        "deprecated" => Some(chip(Tone::Warn, "Deprecated")),
        other => Some(chip(Tone::Plain, platform_name(other))),
    }
}

/// A lower-case word as its makers write it.
pub(crate) fn platform_name(word: &str) -> String {
    const NAMES: [(&str, &str); 8] = [
        ("postgres", "PostgreSQL"),
        ("postgresql", "PostgreSQL"),
        ("mysql", "MySQL"),
        ("bigquery", "BigQuery"),
        ("sqlserver", "SQL Server"),
        ("duckdb", "DuckDB"),
        ("api", "API"),
        ("sftp", "SFTP"),
    ];
    if let Some((_, name)) = NAMES.iter().find(|(key, _)| word.eq_ignore_ascii_case(key)) {
        return (*name).to_owned();
    }
    let mut letters = word.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect()
}

pub fn page(frame: &Frame, data: &ContractPage) -> String {
    frame.page(Section::Catalog, data.model.title(), || {
        let content = match &data.tab {
            Tab::Fields {
                skipped,
                readers,
                reviews,
            } => fields::tab(data, *skipped, readers, reviews),
            Tab::Health { runs, skipped } => health::tab(frame, data, runs, *skipped),
            Tab::Consumers {
                subscriptions,
                field,
            } => consumers::tab(frame, data, subscriptions, field.as_deref()),
            Tab::Lineage {
                upstream,
                downstream,
            } => consumers::lineage(data, upstream, downstream),
            Tab::Terms => terms::tab(data),
            Tab::History(versions) => history::tab(frame, data, versions),
            Tab::Requests(requests) => super::request::list(frame, &data.summary, requests),
            Tab::Source(source) => history::source(data, source),
            Tab::Settings => settings::tab(frame, data),
        };
        // The other tabs hold forms, which a refresh would empty.
        let is_live = matches!(data.tab, Tab::Fields { .. } | Tab::Health { .. } | Tab::Lineage { .. });
        view! {
            {header(frame, data)}
            {tab_bar(frame, data)}
            <div class="columns">
                <div class="stack">
                    <div class="stack" id="banners" data-live="">{health::banners(frame, data)}{banners(frame, data)}</div>
                    <div class="stack" id="tab" data-live=is_live.then_some("")>{content}</div>
                </div>
                <aside class="stack" id="sidebar" data-live="">{sidebar::cards(frame, data)}</aside>
            </div>
            {live(frame, Some(&data.summary.id))}
        }
        .into_any()
    })
}

fn header(frame: &Frame, data: &ContractPage) -> AnyView {
    let ContractPage { summary, model, .. } = data;
    let group = [("product", &model.data_product), ("domain", &model.domain)].into_iter().find_map(|(kind, name)| {
        let name = name.as_deref()?;
        Some(view! { " / " {link(format!("/?{kind}={}", links::encode(&name.to_lowercase())), platform_name(name))} })
    });
    let downloads = data.exports.iter().map(|(format, label)| {
        link(
            format!(
                "{}/download?to={format}&{}",
                data.address(),
                version_query(&data.version)
            ),
            *label,
        )
    });
    let evidence = frame.actor.is_signed_in().then(|| {
        link(
            format!("{}/evidence", data.address()),
            "Evidence for an audit",
        )
    });
    let owns = frame.actor.is_member(&summary.owner);
    let main_actions = if owns {
        let edit = format!("/publish?contract={}", links::encode(&summary.id));
        view! { <a class="button primary" href=edit>"Publish a change"</a> }.into_any()
    } else {
        view! {
            <a class="button" href=data.tab_address("requests")>"Ask for a change"</a>
            <a class="button primary" href=format!("{}/subscribe", data.address())>"Subscribe"</a>
        }
        .into_any()
    };
    view! {
        <div class="heading">
            <div>
                <p class="small muted crumbs">{link("/", "Catalog")}{group}</p>
                <div class="line" id="title" data-live="">
                    <h1 dir="auto">{model.title().to_owned()}</h1>
                    <a class="chip plain" id="version" href=data.tab_address("history")>{data.version.version.clone()}</a>
                    {status_chip(model.status.as_str())}
                    {badge(summary.health.state)}
                </div>
                <div class="muted">{model.terms.purpose.as_deref().map(markdown)}</div>
            </div>
            <div class="actions">
                <details class="menu"><summary class="button">"Export"</summary><div>{downloads.collect_view()}{evidence}</div></details>
                {main_actions}
            </div>
        </div>
    }
    .into_any()
}

fn tab_bar(frame: &Frame, data: &ContractPage) -> AnyView {
    let consumers = format!("Consumers {}", data.summary.consumers);
    let mut all = vec![
        ("fields", "Fields"),
        ("health", "Health"),
        ("consumers", &consumers),
        ("lineage", "Lineage"),
        ("terms", "Terms"),
        ("history", "History"),
        ("requests", "Requests"),
        ("source", "Source"),
    ];
    all.extend(
        frame
            .actor
            .may(Action::ManageTeam(&data.summary.owner))
            .then_some(("settings", "Settings")),
    );
    tabs(all.into_iter().map(|(name, label)| {
        (
            data.tab_address(name),
            label.to_owned(),
            name == data.tab.name(),
        )
    }))
}

fn banners(frame: &Frame, data: &ContractPage) -> Vec<AnyView> {
    let ContractPage {
        summary, version, ..
    } = data;
    let banner = |class: &'static str, lead: String, rest: AnyView| {
        view! { <p class=format!("banner {class}")><span><b>{lead}</b>" "{rest}</span></p> }
            .into_any()
    };
    let mut banners = Vec::new();
    if !data.is_current() {
        let supported = version
            .sunset_at
            .filter(|_| version.state == VersionState::Deprecated);
        let rest = view! {
            {supported.map(|at| view! { "It is supported until " {deadline(frame, at)} ". " })}
            {link(data.address(), format!("See the current version, {}", summary.version))}
        };
        banners.push(banner(
            "warn",
            format!("This is an old version, {}.", version.version),
            rest.into_any(),
        ));
    }
    if let Some(reason) = &version.emergency_reason {
        banners.push(banner(
            "bad",
            "This version was released in an emergency.".to_owned(),
            ticks(reason),
        ));
    }
    match summary.status.as_str() {
        "draft" => banners.push(banner(
            "plain",
            "This is a draft.".to_owned(),
            "It promises nothing yet, and can change without notice.".into_any(),
        )),
        "retired" => banners.push(banner(
            "plain",
            "This contract is retired.".to_owned(),
            "Do not build on it.".into_any(),
        )),
        _ => {}
    }
    for open in &data.proposals {
        let proposal = &open.proposal;
        let breaking = proposal
            .changes
            .iter()
            .filter(|change| change.level == Level::Breaking)
            .count();
        let verb = if proposal.notice_ends_at > frame.now {
            "ends"
        } else {
            "ended"
        };
        let notice = proposal.runs_notice().then(|| view! {
            {format!("with {}. The notice {verb} on ", words::count(breaking, "breaking change"))}
            {deadline(frame, proposal.notice_ends_at)}
            {format!("; {} of {} answered. ", open.answered, words::count(open.asked, "team"))}
        });
        let rest = view! {
            {notice.map_or("with a change to personal data, which needs the consent of governance. ".into_any(), IntoAny::into_any)}
            {link(links::proposal(proposal.number), "See the proposal")}
        };
        banners.push(banner(
            "warn",
            format!("{} is proposed", proposal.version),
            rest.into_any(),
        ));
    }
    if let Some(team) = summary
        .offered_to
        .as_ref()
        .filter(|team| frame.actor.may(Action::SpeakFor(team)))
    {
        banners.push(
            view! {
                <div class="banner warn">
                    <span><b>{format!("{} offers {team} the ownership.", summary.owner)}</b></span>
                    <div class="actions">
                        {action_button(format!("{}/ownership/accept", data.address()), "", "Accept")}
                        {action_button(format!("{}/ownership/cancel", data.address()), "", "Decline")}
                    </div>
                </div>
            }
            .into_any(),
        );
    }
    banners
}
