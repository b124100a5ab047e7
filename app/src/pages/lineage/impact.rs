//! "What if I change this field?"

use api::{ContractSummary, Page, SubscriptionOrigin};
use catalog::lineage::{FieldsReader, HitTeam, Impact};
use catalog::{links, words};
use contract::Contract;
use leptos::prelude::*;

use super::fields::{Question, linked_row};
use crate::html::{Html, IntoHtml};
use crate::parts::layout::{Tone, card, chip, link, more, row, rows, team_link};
use crate::parts::text::{reader_name, ticks};
use crate::{Frame, Section};

const MAX_READERS: usize = 50;

pub struct ImpactPage<'a> {
    pub contract: &'a ContractSummary,
    pub model: &'a Contract,
    pub typed: &'a str,
    /// With one page of its teams. Or why the field was not found.
    pub outcome: Result<(Impact, Page<HitTeam>), String>,
}

pub fn page(frame: &Frame, data: &ImpactPage<'_>) -> String {
    frame.page(
        Section::Catalog,
        &format!("Impact of a change to {}", data.contract.title),
        || {
            let lead = "Whom a breaking change would reach, before you make it.";
            let answer = data
                .outcome
                .as_ref()
                .ok()
                .map(|(impact, teams)| answer(impact, teams));
            (
                super::heading(data.contract, "Impact", lead),
                question(data),
                answer,
            )
                .into_html()
        },
    )
}

fn question(data: &ImpactPage<'_>) -> Html {
    let (value, problem) = match &data.outcome {
        Ok((impact, _)) => (impact.field.as_deref().unwrap_or_default(), None),
        Err(problem) => (data.typed, Some(problem)),
    };
    let question = Question {
        action: format!("{}/impact", links::contract(&data.contract.id)),
        label: "What if I change this field?",
        placeholder: "The whole contract",
        button: "Show the impact",
        value,
        problem,
    };
    question.form(data.model)
}

fn fields(impact: &Impact, address: &str) -> Html {
    let graph = impact.field.as_ref().map(|path| {
        view! { <p class="small">{link(links::trace(&impact.contract, path), "Trace it in the graph")}</p> }
    });
    let cut = impact
        .fields_cut
        .then(|| view! { <p class="small muted">"Only the nearest 50,000 are listed."</p> });
    let next = impact.fields_next.as_ref().map(|cursor| {
        view! { <p class="more"><a class="button" href=format!("{address}&fields_cursor={cursor}")>"More fields"</a></p> }
    });
    let none = "No contract's field is known to be. `countersign discover` finds them.";
    let computed = (
        rows(impact.fields.iter().map(linked_row), none),
        cut,
        graph,
        next,
    );
    let others = (!impact.also_reached.is_empty()).then(|| {
        card(
            "Also reached",
            rows(impact.also_reached.iter().map(linked_row), ""),
        )
    });
    (
        card("Fields computed from it", computed.into_html()),
        others,
    )
        .into_html()
}

fn verdict(impact: &Impact) -> Html {
    let what = impact
        .field
        .as_ref()
        .map_or("the whole contract".to_owned(), |path| format!("`{path}`"));
    let asked = impact.teams.iter().filter(|team| team.asked).count();
    let (class, headline, detail) = match asked {
        _ if impact.draft => (
            "banner plain",
            format!("A breaking change to {what} would ask no team."),
            "A draft promises nothing yet, so its subscribers are only told.".to_owned(),
        ),
        0 if !impact.unclaimed.is_empty() => (
            "banner warn",
            format!("A breaking change to {what} would ask no team, but run the notice."),
            format!(
                "It would break {}. The notice is {}.",
                words::count(impact.unclaimed.len(), "unclaimed reader"),
                impact.notice_period
            ),
        ),
        0 => (
            "banner ok",
            format!("A breaking change to {what} would ask no team."),
            "No other team subscribes to it.".to_owned(),
        ),
        _ => (
            "banner warn",
            format!(
                "A breaking change to {what} would ask {}.",
                words::count(asked, "team")
            ),
            match impact.unclaimed.len() {
                0 => format!(
                    "The notice is {}, unless all are ready sooner.",
                    impact.notice_period
                ),
                count => format!(
                    "The notice is {}, and runs for {} too.",
                    impact.notice_period,
                    words::count(count, "unclaimed reader")
                ),
            },
        ),
    };
    view! { <p class=class id="verdict"><span><b>{ticks(&headline)}</b>" "{detail}</span></p> }
        .into_html()
}

fn team_row(team: &HitTeam) -> Html {
    let readers = team.subscriptions.iter().map(|own| {
        let reach = if own.all_fields { " (all fields)" } else { "" };
        let purpose = match own.origin == SubscriptionOrigin::Discovered && own.purpose.is_empty() {
            true => "discovered",
            false => &own.purpose,
        };
        view! { <p class="small" dir="auto">{reader_name(&own.name, own.url.as_deref())}{format!("{reach}: ")}<span class="muted">{ticks(purpose)}</span></p> }
    });
    let main =
        view! { <span class="strong">{team_link(&team.team)}</span>{readers.collect_view()} };
    let fate = match team.asked {
        true => chip(Tone::Warn, "! Must answer"),
        false => chip(Tone::Plain, "Only told"),
    };
    row(main.into_html(), fate)
}

/// Those that were discovered, and for which no team answers.
fn other_readers(impact: &Impact) -> Option<Html> {
    let line = |reader: &FieldsReader, fate: Html| {
        let last = reader
            .last_read_at
            .map(|at| format!("last read {}", words::date(at)));
        let about = Vec::from_iter(reader.team.clone().into_iter().chain(last)).join(" · ");
        let main = view! {
            <b class="linked" dir="auto">{reader_name(&reader.name, reader.url.as_deref())}</b>
            <p class="small muted">{about}</p>
        };
        row(main.into_html(), fate)
    };
    let unclaimed = impact
        .unclaimed
        .iter()
        .map(|own| line(own, chip(Tone::Warn, "! Unclaimed")));
    let occasional = impact
        .occasional
        .iter()
        .map(|own| line(own, chip(Tone::Plain, "Now and then")));
    let count = impact.unclaimed.len() + impact.occasional.len();
    let rest = (count > MAX_READERS).then(
        || view! { <p class="small muted">{format!("And {} more.", count - MAX_READERS)}</p> },
    );
    let list = rows(unclaimed.chain(occasional).take(MAX_READERS), "");
    (count > 0).then(|| card("Other readers", (list, rest).into_html()))
}

fn answer(impact: &Impact, teams: &Page<HitTeam>) -> Html {
    let address = links::impact(
        &impact.contract,
        impact.field.as_deref().unwrap_or_default(),
    );
    let spared = (impact.unaffected_teams > 0).then(|| {
        let teams = words::count(impact.unaffected_teams, "team");
        view! { <p class="small muted">{format!("Not hit: {teams} with other fields only.")}</p> }
    });
    let direct = (
        rows(
            teams.items.iter().map(team_row),
            "No subscription reads it.",
        ),
        spared,
        more(&format!("{address}&list=teams"), teams.next.as_ref()),
    );
    let downstream = &impact.downstream;
    let note = (!downstream.items.is_empty()).then(|| {
        view! { <p class="small muted">"These could carry the change on. Only teams that subscribe to this contract are asked."</p> }
    });
    let further = (
        note,
        rows(
            downstream.items.iter().map(super::neighbour_row),
            "No contract is known to be built from it.",
        ),
        more(&address, downstream.next.as_ref()),
    );
    view! {
        {verdict(impact)}
        <div class="reach">
            {card("Teams hit directly", direct.into_html())}
            {other_readers(impact)}
            {card("Contracts further down", further.into_html())}
            {fields(impact, &address)}
        </div>
    }
    .into_html()
}
