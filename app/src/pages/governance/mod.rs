//! Personal data: what waits for review, who asks for access, the inventory and the audit log.

mod access;
mod audit;
pub mod evidence;
mod flows;
mod inventory;
mod lists;
mod policies;
mod queue;
mod review;
pub(crate) mod wording;

use api::Page;
use catalog::audit::Event;
use catalog::lineage::PersonalFlow;
use catalog::personal_data::{AccessReview, InventoryEntry, PiiCounts, PiiReview};
use catalog::policies::Policies;
use catalog::{links, words};
use contract::pii::Term;
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};

pub(crate) use access::rejected_access;

use crate::parts::form::hidden;
use crate::parts::layout::tabs;
use crate::{Frame, Section};

/// Something that governance decides, with what the audit log says about it.
pub struct WithHistory<T> {
    pub subject: T,
    pub history: Page<Event>,
}

pub struct Queue {
    pub reviews: Page<PiiReview>,
    /// The one that is shown in detail.
    pub chosen: Option<WithHistory<InventoryEntry>>,
    /// Whether the visitor chose it, so that a phone shows it first.
    pub is_picked: bool,
    /// The ids of the reviews that start ticked.
    pub ticked: Vec<i64>,
}

pub enum Tab {
    Queue(Box<Queue>),
    Access(Page<WithHistory<AccessReview>>),
    Inventory(Page<InventoryEntry>),
    Flows(Page<PersonalFlow>),
    Audit {
        events: Page<Event>,
        /// Why the filters cannot be used.
        problem: Option<String>,
    },
    Policies(Policies, Vec<Term>),
}

/// The tab and the filters that the address holds.
pub struct Listing {
    pub tab: &'static str,
    pub filters: Vec<(&'static str, String)>,
    pub cursor: Option<String>,
}

impl Listing {
    fn get(&self, name: &str) -> &str {
        let found = self.filters.iter().find(|(own, _)| *own == name);
        found.map_or("", |(_, value)| value)
    }

    /// The query of its first page.
    fn query(&self) -> String {
        let pair = |(name, value): &(&str, String)| format!("&{name}={}", links::encode(value));
        format!(
            "tab={}{}",
            self.tab,
            String::from_iter(self.filters.iter().map(pair))
        )
    }

    /// The query of the page that is shown.
    fn page_query(&self) -> String {
        let cursor = self
            .cursor
            .as_ref()
            .map(|cursor| format!("&cursor={}", links::encode(cursor)));
        self.query() + &cursor.unwrap_or_default()
    }

    fn first_page(&self) -> String {
        format!("/governance?{}", self.query())
    }

    pub fn address(&self) -> String {
        format!("/governance?{}", self.page_query())
    }

    fn filter_form(&self, inputs: Vec<Html>) -> Html {
        view! {
            <form class="filters" method="get" action="/governance" role="search">
                {hidden("tab", self.tab)}
                {inputs}
                <button class="button">"Filter"</button>
                {(!self.filters.is_empty()).then(|| view! { <a href=format!("/governance?tab={}", self.tab)>"Clear"</a> })}
            </form>
        }
        .into_html()
    }

    /// `kind` is HTML's `type`.
    fn text_filter(&self, name: &'static str, label: &'static str, kind: &'static str) -> Html {
        let pick = match name {
            "contract" => Some("contract"),
            "owner" | "team" => Some("team"),
            _ => None,
        };
        view! { <div class="input"><label><span>{label}</span><input type=kind data-pick=pick name=name value=self.get(name).to_owned() /></label></div> }
            .into_html()
    }

    fn choice_filter(
        &self,
        name: &'static str,
        label: &'static str,
        options: &[(&'static str, &'static str)],
    ) -> Html {
        let option = |&(value, text): &(&'static str, &'static str)| {
            let is_chosen = value == self.get(name);
            view! { <option value=value selected=is_chosen>{text}</option> }
        };
        let options: Vec<_> = options.iter().map(option).collect();
        view! { <div class="input"><label><span>{label}</span><select name=name>{options}</select></label></div> }.into_html()
    }
}

pub fn page(frame: &Frame, counts: PiiCounts, listing: &Listing, tab: &Tab) -> String {
    frame.page(Section::Governance, "Personal data", || {
        let content = match tab {
            Tab::Queue(data) => queue::tab(frame, listing, data),
            Tab::Access(reviews) => access::tab(frame, listing, reviews),
            Tab::Inventory(entries) => inventory::tab(listing, entries),
            Tab::Flows(found) => flows::tab(listing, found),
            Tab::Audit { events, problem } => audit::tab(frame, listing, events, problem.as_deref()),
            Tab::Policies(policies, terms) => policies::tab(frame, policies, terms),
        };
        let counted = |label: &str, count: usize| match count {
            0 => label.to_owned(),
            _ => format!("{label} {count}"),
        };
        let all = [
            ("review", counted("To review", counts.pending)),
            ("access", counted("Access requests", counts.pending_access)),
            ("inventory", "Inventory".to_owned()),
            ("flows", "Flows".to_owned()),
            ("audit", "Audit log".to_owned()),
            ("policies", "Policies".to_owned()),
        ];
        let lead = format!("{} of {} reviewed.", counts.total - counts.pending, words::count(counts.total, "declared or suspected field"));
        let (export, label) = match tab {
            Tab::Audit { .. } => (format!("/governance/audit.csv?{}", listing.query()), "Export audit log"),
            Tab::Inventory(_) => (format!("/governance/inventory.csv?{}", listing.query()), "Export inventory"),
            _ => ("/governance/inventory.csv".to_owned(), "Export inventory"),
        };
        view! {
            <div class="heading">
                <div><h1>"Personal data"</h1><p class="muted">{lead}</p></div>
                <div class="actions"><a class="button" href=export>{label}</a></div>
            </div>
            {tabs(all.map(|(name, label)| (format!("/governance?tab={name}"), label, name == listing.tab)))}
            {content}
        }
        .into_html()
    })
}
