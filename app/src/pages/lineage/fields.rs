//! One field, traced across the graph.

use api::ContractSummary;
use catalog::lineage::{FieldTrace, LinkedField, Tie};
use catalog::links;
use contract::Contract;
use leptos::prelude::*;

use crate::html::{Html, IntoHtml};
use crate::parts::layout::{Tone, card, chip, link, row, rows};
use crate::parts::text::ticks;

/// In a larger contract the rest can still be typed.
const MAX_SUGGESTED: usize = 500;

/// A form that asks for one of a contract's fields.
pub(super) struct Question<'a> {
    pub(super) action: String,
    pub(super) label: &'static str,
    pub(super) placeholder: &'static str,
    pub(super) button: &'static str,
    pub(super) value: &'a str,
    pub(super) problem: Option<&'a String>,
}

impl Question<'_> {
    pub(super) fn form(self, model: &Contract) -> Html {
        let fields = model.fields().into_iter().take(MAX_SUGGESTED);
        let options = Vec::from_iter(fields.map(|at| view! { <option value=at.path></option> }));
        let problem = self.problem;
        view! {
            <form class="card ask" method="get" action=self.action>
                <div class="input">
                    <label>
                        <span>{self.label}</span>
                        <input
                            type="text"
                            name="field"
                            list="paths"
                            value=self.value.to_owned()
                            placeholder=self.placeholder
                            autocomplete="off"
                            aria-invalid=problem.map(|_| "true")
                            aria-describedby=problem.map(|_| "problem")
                        />
                    </label>
                    <datalist id="paths">{options}</datalist>
                </div>
                <button class="button primary">{self.button}</button>
                {problem.map(|message| view! { <p class="problem" id="problem" role="alert">{ticks(message)}</p> })}
            </form>
        }
        .into_html()
    }
}

pub(crate) fn tie_label(tie: Tie) -> &'static str {
    match tie {
        Tie::Copied => "Copied",
        Tie::Computed => "Computed",
        Tie::Unstated => "Column not known",
        Tie::Filters => "Decides rows",
    }
}

/// Its name, and the contract or the table that it is in.
pub(crate) fn place(field: &LinkedField) -> Html {
    let code = |text: &str| view! { <code dir="auto">{text.to_owned()}</code> };
    let in_contract = |id: &String| (" in ", link(links::contract(id), id));
    match (&field.contract, &field.table) {
        (Some(id), None) if field.path.is_empty() => link(links::contract(id), id),
        (Some(id), None) => {
            let path = field.path.strip_suffix("[]").unwrap_or(&field.path);
            view! { <a href=links::trace(id, path)>{code(path)}</a>{in_contract(id)} }.into_html()
        }
        (contract, table) => {
            let table = table.as_deref().unwrap_or_default();
            let name = match field.path.as_str() {
                "" => table.to_owned(),
                column => format!("{table}.{column}"),
            };
            let note = match contract {
                Some(id) => format!(" not described in {id}"),
                None => " no contract".to_owned(),
            };
            view! { {code(&name)}<span class="small muted">{note}</span> }.into_html()
        }
    }
}

pub(super) fn linked_row(field: &LinkedField) -> Html {
    let mut way = Vec::new();
    if field.depth > 1 {
        let (steps, via) = (field.depth, &field.via);
        way.push(format!(
            "{steps} steps away, by `{}` in {}",
            via.path, via.contract
        ));
    }
    if !field.through.is_empty() {
        let columns = Vec::from_iter(field.through.iter().map(|own| format!("`{own}`")));
        way.push(format!("through {}", columns.join(" → ")));
    }
    let way =
        (!way.is_empty()).then(|| view! { <p class="small muted">{ticks(&way.join(", "))}</p> });
    let main = view! { <span class="linked">{place(field)}</span>{way} };
    row(main.into_html(), chip(Tone::Plain, tie_label(field.flow)))
}

/// The same as the graph, in words.
pub(super) fn lists(contract: &ContractSummary, trace: &FieldTrace) -> Html {
    let list = |title, fields: &[LinkedField], none| {
        card(title, rows(fields.iter().map(linked_row), none))
    };
    let cut = trace.is_cut.then(|| {
        let all = link(links::impact(&contract.id, &trace.field), "Its impact");
        view! { <p class="banner plain"><span>"Only the nearest are shown. "{all}" lists every field that is computed from it."</span></p> }
    });
    view! {
        {cut}
        <div class="reach">
            {list("Comes from", &trace.upstream, "No source has reported what it is built from.")}
            {list("Goes to", &trace.downstream, "No source has reported anything that is built from it.")}
        </div>
    }
    .into_html()
}
