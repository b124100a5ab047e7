//! The lists of discovered readers: a team's own, and those that have no team.

mod decisions;
mod differences;
mod entries;

use api::Page;
use catalog::access::Action;
use catalog::readers::{ReaderDifference, ReaderList, ReaderReview, ReviewFilter};
use catalog::{links, words};
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};
use crate::parts::form::{Form, hidden};
use crate::parts::layout::{empty, heading, link, more, tabs};
use crate::{Frame, Section};

/// The value of `list` in the address of a team's differences.
pub const DIFFERENCES: &str = "differences";

/// What the address holds.
pub struct Listing {
    pub filter: ReviewFilter,
    pub cursor: Option<String>,
    pub ticks_all: bool,
}

pub struct TeamReadersPage {
    pub listing: Listing,
    pub review: ReaderReview,
    pub differences: Page<ReaderDifference>,
    pub shows_differences: bool,
    /// How many unclaimed readers the team's contracts have.
    pub unclaimed: usize,
}

impl Listing {
    fn path(&self) -> String {
        match &self.filter.team {
            Some(team) => links::team_readers(team),
            None => links::UNCLAIMED_READERS.to_owned(),
        }
    }

    fn filters(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let ReviewFilter {
            q, contract, owner, ..
        } = &self.filter;
        let all = [("q", q), ("contract", contract), ("owner", owner)].into_iter();
        all.filter_map(|(name, value)| Some((name, value.as_ref()?)))
    }

    fn address_of(&self, list: ReaderList) -> String {
        let pairs = self.filters();
        let pairs = pairs.map(|(name, value)| format!("&{name}={}", links::encode(value)));
        let query = String::from_iter(pairs);
        format!("{}?list={}{query}", self.path(), list.as_str())
    }

    pub fn first_page(&self) -> String {
        self.address_of(self.filter.list)
    }

    fn address(&self) -> String {
        match &self.cursor {
            Some(cursor) => format!("{}&cursor={}", self.first_page(), links::encode(cursor)),
            None => self.first_page(),
        }
    }

    fn tab(&self, review: &ReaderReview, list: ReaderList) -> (String, String, bool) {
        let count = review.counts.get(&list).copied().unwrap_or_default();
        let label = format!("{} {}", wording(list).0, words::grouped(count as i64));
        (self.address_of(list), label, list == self.filter.list)
    }
}

/// A list's name, what its readers mean for a change, and what it says when it is empty.
fn wording(list: ReaderList) -> (&'static str, &'static str, &'static str) {
    match list {
        ReaderList::Waiting => (
            "To review",
            "The team is already asked before a change breaks one that reads regularly.",
            "Nothing waits. The dashboards, models and database users that `countersign discover` finds for this team show here.",
        ),
        ReaderList::Reviewed => (
            "Reviewed",
            "These have a purpose. To undo an adoption, open its subscription and end it.",
            "A reader comes here once it is adopted or has a purpose.",
        ),
        ReaderList::Muted => (
            "Muted",
            "A change that breaks one of these ships without asking the team, until it reads another field.",
            "A reader comes here when the team mutes it.",
        ),
        ReaderList::Own => (
            "Of its own data",
            "These read the team's own contracts, and hold nothing up.",
            "None reads the team's own contracts.",
        ),
        ReaderList::Unclaimed => (
            "Unclaimed",
            "A change that breaks one of these runs its whole notice, and nobody is asked.",
            "None is known. A reader comes here when `countersign discover` finds it and cannot tell its team.",
        ),
        ReaderList::Occasional => (
            "Now and then",
            "These read too seldom to hold a change up.",
            "A reader without a team comes here if it reads seldom, or has stopped.",
        ),
        ReaderList::SetAside => (
            "Set aside",
            "The producer does not wait for these, until they read another field.",
            "A reader comes here when the owner of its contract sets it aside.",
        ),
    }
}

fn filter_form(listing: &Listing) -> Html {
    let filter = &listing.filter;
    let input = |name: &'static str, label: &'static str, pick: Option<&'static str>| {
        let value = listing.filters().find(|(own, _)| *own == name);
        let value = value.map(|(_, value)| value.clone());
        view! {
            <div class="input"><label><span>{label}</span><input type="text" name=name value=value data-pick=pick autocomplete="off" /></label></div>
        }
    };
    let cleared = format!("{}?list={}", listing.path(), filter.list.as_str());
    view! {
        <form class="filters" method="get" action=listing.path() role="search" aria-label="Readers">
            {hidden("list", filter.list.as_str())}
            {input("q", "Search", None)}
            {input("contract", "Contract", Some("contract"))}
            {input("owner", "Its owner", Some("team"))}
            <button class="button">"Filter"</button>
            {listing.filters().next().map(|_| link(cleared, "Clear"))}
        </form>
    }
    .into_html()
}

/// The filters, the entries and, for those who may decide, the form around them.
fn list(frame: &Frame, listing: &Listing, review: &ReaderReview, may_decide: bool) -> Html {
    let (_, meaning, none) = wording(listing.filter.list);
    let (filters, page) = (filter_form(listing), &review.entries);
    if page.items.is_empty() {
        let none = match listing.filters().next() {
            Some(_) => "No reader fits these filters.",
            None => none,
        };
        return view! { {filters}<div class="card">{empty(none)}</div> }.into_html();
    }
    let form = Form::new(frame, listing.address());
    let ticking = may_decide.then(|| {
        let all = match page.next {
            Some(_) => format!("Tick all {} on this page", page.items.len()),
            None => format!("Tick all {}", page.items.len()),
        };
        view! {
            <p class="ticking small">
                {link(format!("{}&ticked=all", listing.address()), all)}
                {link(listing.address(), "Untick all")}
                <a class="end" href="#decision">"Go to the decision"</a>
            </p>
        }
    });
    let ticks = may_decide.then(|| entries::Ticks::of(&form, listing.ticks_all));
    let rows = page.items.iter();
    let rows = Vec::from_iter(rows.map(|entry| entries::row(frame, entry, ticks.as_ref())));
    let card = view! {
        <div class="card found">
            <p class="muted">{meaning}</p>
            {ticking}
            <ul class="rows">{rows}</ul>
            {more(&listing.first_page(), page.next.as_ref())}
        </div>
    };
    if !may_decide {
        return (filters, card).into_html();
    }
    let content = view! {
        // Enter on a checkbox presses a form's first button, which must decide nothing.
        <button type="submit" disabled hidden></button>
        <div class="columns">{card}{decisions::card(frame, &form, listing.filter.list, &page.items)}</div>
    };
    (filters, form.post(content.into_html())).into_html()
}

pub fn team_page(frame: &Frame, team: &str, data: &TeamReadersPage) -> String {
    let TeamReadersPage {
        listing, review, ..
    } = data;
    let title = format!("Found for {team}");
    frame.page(Section::Teams, &title, || {
        let may_decide = frame.actor.may(Action::Subscribe(team));
        let mut lists = vec![ReaderList::Waiting, ReaderList::Reviewed, ReaderList::Muted];
        let has_own = review.counts.contains_key(&ReaderList::Own) || listing.filter.list == ReaderList::Own;
        lists.extend(has_own.then_some(ReaderList::Own));
        let lists = lists.into_iter().map(|list| listing.tab(review, list));
        let lists = lists.map(|(address, label, is_shown)| (address, label, is_shown && !data.shows_differences));
        let differences = differences::tab(team, &data.differences, data.shows_differences);
        let unclaimed = (data.unclaimed > 0).then(|| {
            let text = format!("The contracts of {team} have {}.", words::count(data.unclaimed, "unclaimed reader"));
            view! { <p class="banner plain"><span>{text}</span><a class="button" href=links::unclaimed_readers("owner", team)>"See the list"</a></p> }
        });
        let content = match data.shows_differences {
            true => differences::list(team, &data.differences, may_decide),
            false => list(frame, listing, review, may_decide),
        };
        view! {
            <div class="heading">
                <div>
                    <p class="small muted crumbs">{link("/teams", "Teams")}" / "{link(links::team(team), team)}" / Readers"</p>
                    <h1>{title.clone()}</h1>
                    <p class="muted">"The dashboards, models and database users of this team that were found to read a contract."</p>
                </div>
            </div>
            {unclaimed}
            {tabs(lists.chain([differences]))}
            {content}
        }
        .into_html()
    })
}

pub fn unclaimed_page(frame: &Frame, listing: &Listing, review: &ReaderReview) -> String {
    frame.page(Section::Readers, "Unclaimed readers", || {
        let lists = [
            ReaderList::Unclaimed,
            ReaderList::Occasional,
            ReaderList::SetAside,
        ];
        view! {
            {heading("Unclaimed readers", "They read a contract, and no team is known for them. Claim yours, to be asked before a change breaks them.")}
            {tabs(lists.map(|list| listing.tab(review, list)))}
            {list(frame, listing, review, frame.actor.may(Action::Comment))}
        }
        .into_html()
    })
}
