//! What differs between any two versions.

use catalog::contracts::{Comparison, VersionName};
use catalog::words;
use contract::Level;
use leptos::prelude::*;

use super::ContractPage;
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::changes;
use crate::parts::form::{Form, hidden};
use crate::parts::layout::{card, empty};

fn choice(name: &VersionName) -> (String, String) {
    let mut label = name.version.clone();
    label.extend((name.revision > 1).then(|| format!(", revision {}", name.revision)));
    label.extend(name.undo_reason.as_ref().map(|_| " (undone)"));
    (name.number.to_string(), label)
}

pub(super) fn tab(frame: &Frame, data: &ContractPage, comparison: &Comparison) -> Html {
    let Comparison {
        old,
        new,
        changes: all,
        ..
    } = comparison;
    let form = Form::new(frame, data.address());
    let side = |name: &'static str, label: &str, number: i64| {
        let choices = comparison.choices.iter().map(choice).collect();
        form.input(name, label)
            .value(number.to_string())
            .choice(choices)
    };
    let breaking = all
        .iter()
        .filter(|change| change.level == Level::Breaking)
        .count();
    let title = match all.len() {
        0 => format!("From {} to {}", old.version, new.version),
        count => format!(
            "From {} to {}: {}, {breaking} breaking",
            old.version,
            new.version,
            words::count(count, "change")
        ),
    };
    let list = match all.as_slice() {
        [] if old.number == new.number => {
            empty("This is the same version twice. Choose two that differ.")
        }
        [] => empty("No promise changed."),
        all => changes::list(all.iter().map(|change| (change, String::new()))),
    };
    view! {
        <form class="filters" method="get" action=data.address()>
            {hidden("tab", "compare")}
            {side("old", "From", old.number)}
            {side("new", "To", new.number)}
            <button class="button">"Compare"</button>
        </form>
        {card(title, list)}
        {card("Line by line", changes::text_diff(&comparison.old_source, &comparison.new_source))}
    }
    .into_html()
}
