//! Cards, chips, tabs and the other shapes that recur.

use catalog::links;
use leptos::prelude::*;

use super::text::ticks;
use crate::html::{Html, IntoHtml};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tone {
    Plain,
    Ok,
    Warn,
    Bad,
    Pii,
}

impl Tone {
    pub(crate) fn class(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Ok => "ok",
            Self::Warn => "warn",
            Self::Bad => "bad",
            Self::Pii => "pii",
        }
    }
}

pub(crate) fn chip(tone: Tone, text: impl Into<String>) -> Html {
    view! { <span class=format!("chip {}", tone.class())>{text.into()}</span> }.into_html()
}

pub(crate) fn link(href: impl Into<String>, text: impl Into<String>) -> Html {
    view! { <a href=href.into()>{text.into()}</a> }.into_html()
}

pub(crate) fn team_link(slug: &str) -> Html {
    link(links::team(slug), slug)
}

/// Links to the teams with commas between them, or what `when_empty` says.
pub(crate) fn team_links(slugs: &[String], when_empty: &'static str) -> Html {
    if slugs.is_empty() {
        return when_empty.into_html();
    }
    let slugs = slugs.iter().enumerate();
    let all = slugs.map(|(index, slug)| ((index > 0).then_some(", "), team_link(slug)));
    all.collect_view().into_html()
}

pub(crate) fn card(title: impl Into<String>, content: Html) -> Html {
    view! { <section class="card"><h2>{title.into()}</h2>{content}</section> }.into_html()
}

pub(crate) fn heading(title: &str, lead: &str) -> Html {
    view! { <div class="heading"><div><h1>{title.to_owned()}</h1><p class="muted">{ticks(lead)}</p></div></div> }
        .into_html()
}

/// Says what belongs in a list, and how to add the first.
pub(crate) fn empty(text: &str) -> Html {
    view! { <p class="empty">{ticks(text)}</p> }.into_html()
}

/// Names on the left, values on the right.
pub(crate) fn facts(rows: Vec<(String, Html)>) -> Html {
    let rows = rows
        .into_iter()
        .map(|(name, value)| view! { <div><dt>{name}</dt><dd>{value}</dd></div> });
    view! { <dl class="facts">{rows.collect_view()}</dl> }.into_html()
}

pub(crate) fn fact(name: &str, value: impl IntoHtml) -> (String, Html) {
    (name.to_owned(), value.into_html())
}

/// One line of a list: what it is, with its state or its actions at the end.
pub(crate) fn row(main: Html, end: Html) -> Html {
    view! { <li><div>{main}</div><div class="end">{end}</div></li> }.into_html()
}

/// The list, or what `when_empty` says.
pub(crate) fn rows(rows: impl IntoIterator<Item = Html>, when_empty: &str) -> Html {
    let rows: Vec<Html> = rows.into_iter().collect();
    if rows.is_empty() {
        return empty(when_empty);
    }
    view! { <ul class="rows">{rows}</ul> }.into_html()
}

/// Each tab is its address, its label and whether it is the one shown.
pub(crate) fn tabs(tabs: impl IntoIterator<Item = (String, String, bool)>) -> Html {
    let tab = |(href, label, is_shown): (String, String, bool)| {
        view! { <a href=href aria-current=is_shown.then_some("page")>{label}</a> }
    };
    view! { <nav class="tabs" aria-label="Views">{tabs.into_iter().map(tab).collect_view()}</nav> }
        .into_html()
}

/// The link to the next page of a list, if there is one. `address` is the list's own.
pub(crate) fn more(address: &str, next: Option<&String>) -> Option<Html> {
    let joint = if address.contains('?') { '&' } else { '?' };
    let href = format!("{address}{joint}cursor={}", next?);
    Some(
        view! { <p class="more"><a class="button" href=href rel="next">"Next page"</a></p> }
            .into_html(),
    )
}

/// The same for one of two lists on a page. `list` names its cursor.
pub(crate) fn more_of(address: &str, list: &str, next: Option<&String>) -> Option<Html> {
    let href = format!("{address}?{list}={}", next?);
    Some(
        view! { <p class="more"><a class="button" href=href>{format!("More {list}")}</a></p> }
            .into_html(),
    )
}

/// A secret that is shown this once.
pub(crate) fn secret(lead: &str, value: &str) -> Html {
    view! {
        <div class="banner ok stack" role="status">
            <p>{ticks(lead)}</p>
            <pre class="secret" tabindex="0">{value.to_owned()}</pre>
        </div>
    }
    .into_html()
}
