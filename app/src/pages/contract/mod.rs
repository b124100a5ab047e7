//! One contract: what it holds, whether to trust it, and who depends on it.

mod banners;
mod compare;
mod connect;
mod consumers;
mod field;
mod fields;
mod health;
mod history;
mod objects;
mod personal_data;
mod promises;
mod scorecard;
mod settings;
mod sidebar;
mod snippets;
mod subjects;
mod terms;
mod tree;
mod usage;

use std::collections::HashMap;
use std::sync::Arc;

use api::{ContractSummary, Page, Run};
use catalog::access::Action;
use catalog::contracts::{Comparison, FieldEnd, FieldHistory, Readers, Version, VersionState};
use catalog::health::{CheckResult, HealthReport, Incident};
use catalog::links;
use catalog::personal_data::FieldReview;
use catalog::proposals::ProposalSummary;
use catalog::readers::ContractUsage;
use catalog::requests::ChangeRequest;
use catalog::subscriptions::Subscription;
use contract::Contract;
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};

pub(crate) use consumers::{review_address, subscription_row};
pub(crate) use snippets::shell;
pub use tree::TreeView;

use crate::parts::health::health_chip;
use crate::parts::layout::{Tone, chip, link, tabs};
use crate::parts::live::live;
use crate::parts::text::{display_name, markdown};
use crate::{Frame, Section};

pub const FIELDS_PER_PAGE: usize = 200;

pub struct ContractPage {
    pub summary: ContractSummary,
    /// The version that is shown, which need not be the current one.
    pub version: Version,
    pub model: Arc<Contract>,
    pub proposals: Vec<ProposalSummary>,
    pub has_more_proposals: bool,
    pub checks: Vec<CheckResult>,
    pub health: HealthReport,
    pub open_incidents: Vec<Incident>,
    pub has_more_incidents: bool,
    /// Of the current version, and only on the tabs that show fields.
    pub readers: Readers,
    pub other_readers: Readers,
    pub reviews: HashMap<String, FieldReview>,
    /// The terms and namesakes of [`Self::shown_fields`].
    pub meanings: Vec<catalog::glossary::FieldMeaning>,
    pub public_url: String,
    pub subjects: Vec<catalog::registry::SubjectSummary>,
    /// Those that offer it now.
    pub products: Vec<catalog::products::ProductLink>,
    /// The name and the label of each format that it can be downloaded in.
    pub exports: Vec<(&'static str, &'static str)>,
    pub tab: Tab,
}

pub enum Tab {
    Fields(TreeView),
    Field {
        path: String,
        history: Box<FieldHistory>,
        /// Of the current version, and not for a guest.
        usage: Option<Box<ContractUsage>>,
    },
    /// A path that this version does not have.
    NoField {
        path: String,
        end: Option<Box<FieldEnd>>,
    },
    Health {
        runs: Page<Run>,
        /// How many checks come before those that are shown.
        skipped: usize,
        /// The same for the objects and servers.
        skipped_objects: usize,
    },
    Consumers {
        subscriptions: Page<Subscription>,
        /// Shows only those that read this path.
        field: Option<String>,
    },
    Usage {
        usage: Box<ContractUsage>,
        /// How many unclaimed readers it has.
        unclaimed: usize,
    },
    Connect {
        /// The name of the object that the snippets read. The first unless given.
        object: Option<String>,
    },
    Scorecard,
    Compare(Box<Comparison>),
    Terms,
    History(Page<Version>),
    Requests(Page<ChangeRequest>),
    Source(Vec<u8>),
    Settings,
}

impl Tab {
    fn name(&self) -> &'static str {
        match self {
            Self::Fields(_) | Self::Field { .. } | Self::NoField { .. } => "fields",
            Self::Health { .. } => "health",
            Self::Consumers { .. } => "consumers",
            Self::Usage { .. } => "usage",
            Self::Connect { .. } => "connect",
            Self::Scorecard => "scorecard",
            Self::Terms => "terms",
            Self::History(_) | Self::Compare(_) => "history",
            Self::Requests(_) => "requests",
            Self::Source(_) => "source",
            Self::Settings => "settings",
        }
    }
}

impl ContractPage {
    pub fn shown_fields(&self) -> Vec<contract::FieldAt<'_>> {
        match &self.tab {
            Tab::Fields(tree) => {
                let rows = tree
                    .show(self)
                    .branches
                    .into_iter()
                    .flat_map(|branch| branch.rows);
                rows.map(|row| row.at).collect()
            }
            Tab::Field { path, .. } => {
                let all = self.model.fields().into_iter();
                all.filter(|at| at.path == *path).collect()
            }
            _ => Vec::new(),
        }
    }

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
        [&self.address(), "?tab=", tab, &version].concat()
    }

    fn field_address(&self, path: &str) -> String {
        let address = links::field(&self.summary.id, path);
        match self.is_current() {
            true => address,
            false => format!("{address}&{}", version_query(&self.version)),
        }
    }

    fn downloads(&self) -> impl Iterator<Item = (String, &'static str)> {
        let (address, version) = (self.address(), version_query(&self.version));
        let download = move |(format, label): &(&'static str, &'static str)| {
            (
                [&address, "/download?to=", format, "&", &version].concat(),
                *label,
            )
        };
        self.exports.iter().map(download)
    }
}

fn version_query(version: &Version) -> String {
    format!(
        "version={}&revision={}",
        links::encode(&version.version),
        version.revision
    )
}

pub(crate) fn status_chip(status: &str) -> Option<Html> {
    match status {
        "active" => None,
        "deprecated" => Some(chip(Tone::Warn, "Deprecated")),
        other => Some(chip(Tone::Plain, display_name(other))),
    }
}

pub fn page(frame: &Frame, data: &ContractPage) -> String {
    frame.page(Section::Catalog, data.model.title(), || {
        let content = match &data.tab {
            Tab::Fields(tree) => fields::tab(frame, data, tree),
            Tab::Field { path, history, usage } => field::tab(frame, data, path, history, usage.as_deref()),
            Tab::NoField { path, end } => field::absent(frame, data, path, end.as_deref()),
            Tab::Health { runs, skipped, skipped_objects } => health::tab(frame, data, runs, *skipped, *skipped_objects),
            Tab::Consumers {
                subscriptions,
                field,
            } => consumers::tab(frame, data, subscriptions, field.as_deref()),
            Tab::Usage { usage, unclaimed } => usage::tab(frame, data, usage, *unclaimed),
            Tab::Connect { object } => connect::tab(data, object.as_deref()),
            Tab::Scorecard => scorecard::tab(frame, data),
            Tab::Compare(comparison) => compare::tab(frame, data, comparison),
            Tab::Terms => terms::tab(data),
            Tab::History(versions) => history::tab(frame, data, versions),
            Tab::Requests(requests) => super::request::list(frame, &data.summary, requests),
            Tab::Source(source) => history::source(data, source),
            Tab::Settings => settings::tab(frame, data),
        };
        // The other tabs hold forms, which a refresh would empty.
        let is_live = matches!(data.tab, Tab::Fields(_) | Tab::Health { .. });
        let filter = match &data.tab {
            Tab::Fields(tree) => fields::filter(data, tree),
            _ => None,
        };
        view! {
            {header(frame, data)}
            {tab_bar(frame, data)}
            <div class="columns">
                <div class="stack">
                    <div class="stack" id="banners" data-live="">{health::banners(frame, data)}{banners::all(frame, data)}{subjects::banners(frame, data)}</div>
                    {filter}
                    <div class="stack" id="tab" data-results="" data-live=is_live.then_some("")>{content}</div>
                </div>
                <aside class="stack" id="sidebar" data-live="">{sidebar::cards(frame, data)}</aside>
            </div>
            {live(frame, Some(&data.summary.id))}
        }
        .into_html()
    })
}

fn header(frame: &Frame, data: &ContractPage) -> Html {
    let ContractPage { summary, model, .. } = data;
    // Only a contract in force makes its domain and its product exist.
    let is_in_force = data.version.state == catalog::contracts::VersionState::Current
        && summary.status != "retired";
    let narrowed = |kind: &str, name: &Option<String>, page: fn(&str) -> String| {
        let name = name.as_deref()?;
        let address = match is_in_force {
            true => page(name),
            false => format!("/?{kind}={}", links::encode(&name.to_lowercase())),
        };
        Some(view! { " / " {link(address, display_name(name))} })
    };
    let domain = narrowed("domain", &model.domain, links::domain);
    let named = model.data_product.as_deref().unwrap_or_default();
    let own = data
        .products
        .iter()
        .filter(|it| it.owner == summary.owner || it.is_called(named));
    let product = match is_in_force {
        true => own
            .min_by_key(|it| !it.is_called(named))
            .map(|it| (" / ", link(links::product(&it.id), display_name(&it.name))).into_html()),
        false => narrowed("product", &model.data_product, links::product).map(IntoHtml::into_html),
    };
    let downloads = data
        .downloads()
        .map(|(address, label)| link(address, label));
    let evidence = frame.actor.is_signed_in().then(|| {
        link(
            format!("{}/evidence", data.address()),
            "Evidence for an audit",
        )
    });
    let owns = frame.actor.is_member(&summary.owner);
    let may_consume = !owns || frame.actor.teams.len() > 1;
    let subscribe_class = if owns { "button" } else { "button primary" };
    let main_actions = (
        may_consume.then(|| view! {
            <a class="button" href=data.tab_address("requests")>"Ask for a change"</a>
            <a class=subscribe_class href=format!("{}/subscribe", data.address())>"Subscribe"</a>
        }),
        owns.then(|| view! { <a class="button primary" href=format!("{}/edit", data.address())>"Publish a change"</a> }),
    );
    view! {
        <div class="heading">
            <div>
                <p class="small muted crumbs">{link("/", "Catalog")}{domain}{product}</p>
                <div class="line" id="title" data-live="">
                    <h1 dir="auto">{model.title().to_owned()}</h1>
                    <a class="chip plain" id="version" href=data.tab_address("history")>{data.version.version.clone()}</a>
                    {status_chip(model.status.as_str())}
                    {health_chip(&summary.health)}
                </div>
                <div class="muted clamp">{model.terms.purpose.as_deref().map(markdown)}</div>
            </div>
            <div class="actions">
                <details class="menu"><summary class="button">"Export"</summary><div>{downloads.collect_view()}{evidence}</div></details>
                {main_actions}
            </div>
        </div>
    }
    .into_html()
}

fn tab_bar(frame: &Frame, data: &ContractPage) -> Html {
    let consumers = format!("Consumers {}", data.summary.consumers);
    let mut all = vec![
        ("fields", "Fields"),
        ("health", "Health"),
        ("consumers", &consumers),
        ("usage", "Usage"),
        ("lineage", "Lineage"),
        ("connect", "Connect"),
        ("terms", "Terms"),
        ("history", "History"),
        ("scorecard", "Scorecard"),
        ("requests", "Requests"),
        ("source", "Source"),
    ];
    all.retain(|(name, _)| *name != "usage" || frame.actor.may(Action::ReadInternal));
    all.extend(
        frame
            .actor
            .may(Action::ManageTeam(&data.summary.owner))
            .then_some(("settings", "Settings")),
    );
    tabs(all.into_iter().map(|(name, label)| {
        let address = match name {
            "lineage" => format!("{}/lineage", data.address()),
            _ => data.tab_address(name),
        };
        (address, label.to_owned(), name == data.tab.name())
    }))
}
