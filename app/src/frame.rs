//! What every page knows about the visit, and the document around it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use catalog::access::{Action, Identity};
use catalog::audit::Event;
use catalog::{Actor, links};
use hydration_context::SsrSharedContext;
use jiff::Timestamp;
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};
use crate::parts::form::{bare_form, hidden};
use crate::parts::layout::rows;
use crate::parts::text::ticks;
use crate::parts::timeline;
use crate::stamp::{STAMP, Stamp};

/// The inputs that take long to type again.
const PROSE: [&str; 11] = [
    "comment",
    "definition",
    "document",
    "finding",
    "formula",
    "notes",
    "purpose",
    "query",
    "reason",
    "summary",
    "title",
];

pub struct Frame {
    pub actor: Actor,
    pub now: Timestamp,
    /// The path and query of this page, to come back to after signing in.
    pub address: String,
    /// The folder of the CSS and the script.
    pub assets: &'static str,
    pub demo: bool,
    /// The page shows every event up to this number.
    pub seen: i64,
    /// For the page's forms.
    pub stamp: Stamp,
    pub unread: usize,
    /// After a restore, until an admin decides. Only those who are signed in are told.
    pub notices_held: bool,
    pub flash: Option<Flash>,
    /// The form that was just sent, if it comes back.
    pub sent: Option<Sent>,
}

/// What came of the last action, shown once on the page that follows it.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub enum Flash {
    Done(String),
    Refused(String),
}

/// A form as it was filled in, with the reason why it comes back.
#[derive(Debug, Default)]
pub struct Sent {
    pub action: String,
    pub values: Vec<(String, String)>,
    pub problem: Option<Problem>,
    /// What changed while its page was open, if it was refused for that.
    pub unseen: Vec<Event>,
    /// Whether the page has a place for it. If not, it goes at the top.
    pub(crate) is_placed: AtomicBool,
}

#[derive(Debug, Clone)]
pub struct Problem {
    /// The name of the input at fault.
    pub field: Option<&'static str>,
    pub message: String,
}

impl Sent {
    pub fn new(action: String, values: Vec<(String, String)>, problem: Option<Problem>) -> Self {
        Self {
            action,
            values,
            problem,
            unseen: Vec::new(),
            is_placed: AtomicBool::new(false),
        }
    }

    /// It was filled in on an earlier page, and stays bound to that until it is told what changed.
    pub(crate) fn still_seen(&self) -> Option<i64> {
        let (_, stamp) = self.values.iter().find(|(name, _)| name == STAMP)?;
        Stamp::parse(stamp)?.seen.filter(|_| self.unseen.is_empty())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Home,
    Catalog,
    Domains,
    Glossary,
    Readers,
    Registry,
    Inbox,
    Proposals,
    Governance,
    Coverage,
    Incidents,
    Teams,
    Other,
}

impl Frame {
    /// Renders a whole document.
    pub fn page(&self, section: Section, title: &str, content: impl FnOnce() -> Html) -> String {
        let owner = Owner::new_root(Some(Arc::new(SsrSharedContext::new_islands())));
        let html = owner.with(|| {
            provide_context(self.stamp.clone());
            self.document(section, title, content())
        });
        owner.unset();
        html
    }

    fn document(&self, section: Section, title: &str, content: Html) -> String {
        let asset = |name: &str| format!("{}/{name}", self.assets);
        let person = match self.actor.identity {
            Identity::Person(id) => Some(id),
            _ => None,
        };
        let flash = self.flash.as_ref().map(|flash| {
            let (class, role, text) = match flash {
                Flash::Done(text) => ("banner ok", "status", text),
                Flash::Refused(text) => ("banner bad", "alert", text),
            };
            view! { <p class=class role=role>{ticks(text)}</p> }
        });
        let html = view! {
            <html lang="en">
                <head>
                    <meta charset="utf-8" />
                    <meta name="viewport" content="width=device-width, initial-scale=1" />
                    <title>{format!("{title} · Countersign")}</title>
                    <link rel="icon" href=asset("icon.svg") />
                    <link rel="stylesheet" href=asset("app.css") />
                    // A page that is drawn before it has all arrived shifts as the rest comes in.
                    <link rel="expect" href="#footer" blocking="render" />
                    <script type="module" src=asset("forms.js")></script>
                    <script type="module" src=asset("boot.js")></script>
                    {self.actor.may(Action::Browse).then(|| view! { <script type="module" src=asset("search.js")></script> })}
                </head>
                <body data-person=person>
                    <a class="skip" href="#main">"Skip to the content"</a>
                    <header>{self.demo.then(|| self.demo_banner())} {self.navigation(section)}</header>
                    <main id="main" class="page">{self.held_banner()} {flash} {self.unseen_events()} {self.unplaced_form()} {content}</main>
                    <footer class="page" id="footer">
                        <a href="/api">"HTTP API"</a>
                        <span>{concat!("Countersign ", env!("CARGO_PKG_VERSION"))}</span>
                    </footer>
                </body>
            </html>
        };
        (Html::new("<!DOCTYPE html>"), html).to_html()
    }

    fn demo_banner(&self) -> Html {
        let roles = [
            ("producer", "Producer"),
            ("consumer", "Consumer"),
            ("governance", "Governance"),
            ("admin", "Admin"),
        ];
        let buttons =
            roles.map(|(role, label)| view! { <button name="role" value=role>{label}</button> });
        let content = view! {
            <span><b>"This is a demo."</b> <span class="wide">" The shop and its data are invented."</span>" Sign in as"</span>
            {hidden("next", &self.address)}
            {buttons}
        };
        view! { <div class="demo">{bare_form("/demo/sign-in", "page", content.into_html())}</div> }
            .into_html()
    }

    /// On every page and for everybody, since no mail can tell the admins of it.
    fn held_banner(&self) -> Option<Html> {
        if !self.notices_held || self.address == links::HELD_NOTICES {
            return None;
        }
        let (who, action) = match self.actor.may(Action::Administer) {
            true => (
                "you decide",
                Some(
                    view! { <a class="button primary" href=links::HELD_NOTICES>"Send or discard them"</a> },
                ),
            ),
            false => ("an admin decides", None),
        };
        let text = format!(
            " This server was restored from a backup. It sends no mail, chat message or webhook until {who}."
        );
        Some(view! { <div class="banner warn"><span><b>"Notices are held."</b>{text}</span>{action}</div> }.into_html())
    }

    fn navigation(&self, current: Section) -> Html {
        let signed_in = self.actor.is_signed_in();
        let browses = self.actor.may(Action::Browse);
        let daily = [
            (Section::Home, "/home", "Home", signed_in),
            (Section::Catalog, "/", "Catalog", browses),
            (Section::Domains, "/domains", "Domains", browses),
            (Section::Glossary, "/glossary", "Glossary", browses),
            (Section::Inbox, "/inbox", "Inbox", signed_in),
            (Section::Proposals, "/proposals", "Proposals", browses),
            (Section::Governance, "/governance", "Governance", signed_in),
        ];
        let rarer = [
            (Section::Coverage, "/coverage", "Coverage", browses),
            (Section::Incidents, "/incidents", "Incidents", browses),
            (Section::Readers, "/readers", "Unclaimed readers", signed_in),
            (Section::Registry, "/subjects", "Registry", browses),
            (Section::Teams, "/teams", "Teams", browses),
        ];
        let anchors = |entries: &[(Section, &'static str, &'static str, bool)]| -> Vec<Html> {
            let shown = entries.iter().copied().filter(|entry| entry.3);
            shown.map(|(section, href, label, _)| {
                let unread = (section == Section::Inbox && self.unread > 0).then(|| {
                    let count = if self.unread > 99 { "99+".to_owned() } else { self.unread.to_string() };
                    view! { <span class="count">{count}<span class="unseen">" unread"</span></span> }
                });
                view! { <a href=href aria-current=(section == current).then_some("page")>{label}{unread}</a> }.into_html()
            }).collect()
        };
        let (daily, rarer) = (anchors(&daily), anchors(&rarer));
        let more = browses.then(|| {
            view! { <details class="menu"><summary>"More"</summary><div>{rarer}</div></details> }
        });
        let account = if signed_in {
            self.account_menu()
        } else {
            let href = format!("/sign-in?next={}", links::encode(&self.address));
            browses
                .then(|| view! { <a class="button" href=href>"Sign in"</a> })
                .into_html()
        };
        view! {
            <div class="top">
                <div class="page">
                    <a class="brand" href="/">"Countersign"</a>
                    <nav aria-label="Main">{daily}{more}</nav>
                    <div class="account">{account}</div>
                </div>
            </div>
        }
        .into_html()
    }

    fn account_menu(&self) -> Html {
        let actor = &self.actor;
        let others = actor.teams.iter().skip(1).map(|team| {
            view! { <button name="team" value=team.slug.clone()>{format!("Act for {}", team.slug)}</button> }
        });
        view! {
            {actor.team().map(|_| view! { <a class="button" href="/publish">"Publish" <span class="wide">" a contract"</span></a> })}
            <details class="menu">
                <summary>{actor.team().unwrap_or(&actor.name).to_owned()}</summary>
                <div>
                    <p class="muted">{format!("{}{}", actor.name, if actor.admin { ", admin" } else { "" })}</p>
                    {actor.team().map(|team| view! { <a href=links::team(team)>"Your team"</a> })}
                    <a href="/account">"Your account"</a>
                    {actor.admin.then(|| view! { <a href="/people">"People"</a> })}
                    {actor.admin.then(|| view! { <a href=links::DESTINATIONS>"Destinations"</a> })}
                    {actor.admin.then(|| view! { <a href=links::MONTE_CARLO>"Monte Carlo"</a> })}
                    {bare_form("/switch-team", "", (hidden("next", &self.address), others.collect_view()).into_html())}
                    {bare_form("/sign-out", "", view! { <button>"Sign out"</button> }.into_html())}
                </div>
            </details>
        }
        .into_html()
    }

    fn unseen_events(&self) -> Option<Html> {
        let sent = self.sent.as_ref().filter(|sent| !sent.unseen.is_empty())?;
        let events = sent
            .unseen
            .iter()
            .map(|event| timeline::event(self, event, None));
        let card = view! {
            <section class="card urgent" id="unseen" role="alert">
                <h2>"Nothing was saved, because this changed while the page was open"</h2>
                {rows(events, "")}
            </section>
        };
        Some(card.into_html())
    }

    /// A refusal whose form is no longer on the page, with the typed text so that it is not lost.
    fn unplaced_form(&self) -> Option<Html> {
        let sent = self
            .sent
            .as_ref()
            .filter(|sent| !sent.is_placed.load(Ordering::Relaxed))?;
        let is_prose = |name: &str| PROSE.contains(&name);
        let typed = sent
            .values
            .iter()
            .filter(|(name, value)| is_prose(name) && !value.trim().is_empty());
        let typed = typed.map(|(name, value)| {
            view! { <p class="muted">{format!("Your {name} was not saved:")}</p><pre tabindex="0">{value.clone()}</pre> }
        });
        let message = ticks(&sent.problem.as_ref()?.message);
        Some(view! { <div class="banner bad stack" role="alert"><p>{message}</p>{typed.collect_view()}</div> }.into_html())
    }
}
