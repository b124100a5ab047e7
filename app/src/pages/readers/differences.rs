//! Where a team's own subscriptions differ from what its readers were seen to read.

use api::Page;
use catalog::links;
use catalog::readers::ReaderDifference;
use leptos::prelude::*;

use super::DIFFERENCES;
use crate::html::{Html, IntoHtml};
use crate::parts::form::{bare_form, hidden};
use crate::parts::layout::{link, more, row, rows};
use crate::parts::readers::paths;
use crate::parts::text::isolated;

fn address(team: &str) -> String {
    format!("{}?list={DIFFERENCES}", links::team_readers(team))
}

pub(super) fn tab(
    team: &str,
    page: &Page<ReaderDifference>,
    is_shown: bool,
) -> (String, String, bool) {
    let further = if page.next.is_some() { "+" } else { "" };
    let label = format!("Differences {}{further}", page.items.len());
    (address(team), label, is_shown)
}

/// It sends the fields that stand on the page, so it takes over what its sender saw.
fn take_over(team: &str, difference: &ReaderDifference, name: &str) -> Html {
    let action = format!(
        "{}/take-over?contract={}&name={}",
        links::team_readers(team),
        links::encode(&difference.contract),
        links::encode(name)
    );
    let label = match difference.subscriptions.len() {
        1 => "Take over what was seen".to_owned(),
        _ => format!("Take it over for “{}”", isolated(name)),
    };
    let fields = difference.read.iter().map(|path| hidden("fields", path));
    let content = view! { {fields.collect_view()}<button class="button small">{label}</button> };
    bare_form(action, "", content.into_html())
}

fn entry(team: &str, difference: &ReaderDifference, may_decide: bool) -> Html {
    let ReaderDifference {
        contract,
        subscriptions,
        undeclared,
        unread,
        reads_only,
        read,
    } = difference;
    let names = subscriptions
        .iter()
        .map(|name| format!("“{}”", isolated(name)));
    let some = |lead, own: &[String]| (!own.is_empty()).then(|| paths(lead, own));
    let main = view! {
        <div class="line">
            <b>{link(links::usage(contract), contract)}</b>
            <span>{catalog::words::full_list(names)}</span>
        </div>
        {paths("Seen to read", read)}
        <div class="small muted">
            {some("Read, and not listed:", undeclared)}
            {some("Listed, and not seen:", unread)}
            {(!reads_only.is_empty()).then(|| view! { <p>"The subscription covers all fields."</p> })}
            {read.is_empty().then(|| view! { <p>"The subscription lists only some."</p> })}
        </div>
    };
    let names = subscriptions.iter().filter(|_| may_decide);
    let buttons = names.map(|name| take_over(team, difference, name));
    row(main.into_html(), buttons.collect_view().into_html())
}

pub(super) fn list(team: &str, page: &Page<ReaderDifference>, may_decide: bool) -> Html {
    let lead = (!page.items.is_empty()).then(|| view! {
        <p class="muted">"Discovery never changes a subscription that the team made. Taking over sets its fields to those seen, so do it only if the sources cover all that it stands for."</p>
    });
    let entries = page.items.iter().map(|own| entry(team, own, may_decide));
    let none = "None. A subscription shows here if it lists other fields than the team's readers were seen to read.";
    view! { <div class="card differences">{lead}{rows(entries, none)}{more(&address(team), page.next.as_ref())}</div> }.into_html()
}
