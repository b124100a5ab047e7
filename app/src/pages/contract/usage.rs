//! Who was seen to read each field, which fields nobody was, and on what evidence.

use api::SourceKind;
use catalog::readers::{ContractUsage, FieldReader, FieldUsage, ReaderSource};
use catalog::{links, words};
use leptos::prelude::*;

use super::ContractPage;
use crate::Frame;
use crate::html::{Html, IntoHtml};
use crate::parts::layout::{card, empty, link, more, row, rows, team_link};
use crate::parts::readers::{activity, kind_label, queries, source_label, state_chip};
use crate::parts::text::{code, reader_name};
use crate::parts::time::{ago, deadline};

const READERS_IN_A_CELL: usize = 3;
const READERS_OF_A_FIELD: usize = 200;
const UNREAD_SHOWN: usize = 200;

fn no_source() -> Html {
    view! {
        <p>"No source has shown a read of this contract, so who reads it is not known. To find out, give "<code>"discover"</code>" a database, a query log, a BI tool, a dbt project or a folder of SQL:"</p>
        <pre class="source">"countersign discover SOURCE"</pre>
    }
    .into_html()
}

fn source_row(frame: &Frame, source: &ReaderSource) -> Html {
    let has_history = matches!(source.kind, SourceKind::QueryLog | SourceKind::Statistics);
    let reach = match source.since {
        Some(since) => ("Reaches back to ", deadline(frame, since), ". ").into_html(),
        None if has_history => "It does not say how far back it reaches. ".into_html(),
        None => "Lists what there is, and has no history. ".into_html(),
    };
    let unparsed = (source.unread > 0).then(|| {
        let [unread, all] = [source.unread, source.statements].map(words::grouped);
        format!(" Statements that could not be parsed: {unread} of {all}.")
    });
    let is_partial = source.complete_at.is_none_or(|at| at < source.reported_at);
    view! {
        <li><div>
            <div class="line"><b>{source_label(source.kind)}</b><bdi>{source.name.clone()}</bdi></div>
            <p class="small muted">
                {reach}"Reported "{ago(frame, source.reported_at)}{if is_partial { ", in part." } else { "." }}{unparsed}
            </p>
        </div></li>
    }
    .into_html()
}

fn evidence(frame: &Frame, usage: &ContractUsage) -> Html {
    let others = match usage.other_sources {
        0 => String::new(),
        count => format!(
            " {} showed no read of this contract, and may not cover it.",
            words::count(count, "other source")
        ),
    };
    view! {
        <h3>"The evidence"</h3>
        {rows(usage.sources.iter().map(|source| source_row(frame, source)), "")}
        <p class="small muted">{format!("A reader that is in none of these is not seen, and the owner's own reads do not count.{others}")}</p>
    }
    .into_html()
}

fn unread(frame: &Frame, id: &str, usage: &ContractUsage) -> Html {
    if usage.sources.is_empty() {
        return card("Nothing is known of its readers", no_source());
    }
    let title = match usage.unread.len() {
        0 => "Every field is read or subscribed to".to_owned(),
        count => format!("No read of {} was seen", words::count(count, "field")),
    };
    let fields = usage.unread.iter().take(UNREAD_SHOWN);
    let fields = fields.map(|path| view! { <a href=links::field(id, path)>{code(path)}</a> });
    let rest = usage.unread.len().saturating_sub(UNREAD_SHOWN);
    let fields = (!usage.unread.is_empty()).then(|| {
        view! {
            <div class="links">{fields.collect_view()}{(rest > 0).then(|| view! { <span>{format!("and {rest} more")}</span> })}</div>
            <p class="muted">"No other team subscribes to these, and none of the sources below shows a read."</p>
        }
    });
    view! { <section class="card" id="unread"><h2>{title}</h2>{fields}{evidence(frame, usage)}</section> }.into_html()
}

fn name(reader: &FieldReader) -> Html {
    let team = reader.team.as_deref();
    let team = team.map(|team| view! { <span class="small muted quiet">{team_link(team)}</span> });
    view! {
        <bdi>{reader_name(&reader.name, reader.url.as_deref())}</bdi>
        {team}
        {state_chip(reader.state)}
    }
    .into_html()
}

fn field_row(frame: &Frame, data: &ContractPage, field: &FieldUsage) -> Html {
    let address = format!("{}#readers", links::field(&data.summary.id, &field.path));
    let short = match data.model.objects.as_slice() {
        [only] => field.path.strip_prefix(&format!("{}.", only.name)),
        _ => None,
    };
    let readers = field.readers.iter().take(READERS_IN_A_CELL);
    let readers = readers.map(|reader| view! { <div class="line">{name(reader)}</div> });
    let rest = field.reader_count.saturating_sub(READERS_IN_A_CELL);
    let rest = (rest > 0).then(
        || view! { <div class="small">{link(address.clone(), format!("and {rest} more"))}</div> },
    );
    let none = field.readers.is_empty().then(|| {
        let teams = (!field.teams.is_empty())
            .then(|| format!(". Subscribed to by {}", words::list(&field.teams)));
        view! { <p class="muted">"No read seen"{teams}</p> }
    });
    let unknown = |words: &'static str| {
        let words = if field.readers.is_empty() {
            "–"
        } else {
            words
        };
        view! { <span class="muted">{words}</span> }.into_html()
    };
    let calls = field.calls.map(|calls| queries(calls).into_html());
    let last = field.last_read_at.map(|at| ago(frame, at));
    view! {
        <tr>
            <th scope="row"><a href=address>{code(short.unwrap_or(&field.path))}</a></th>
            <td data-label="Read by"><div>{readers.collect_view()}{rest}{none}</div></td>
            <td data-label="How often"><div>{calls.unwrap_or_else(|| unknown("not counted"))}</div></td>
            <td data-label="Last read"><div>{last.unwrap_or_else(|| unknown("not known"))}</div></td>
        </tr>
    }
    .into_html()
}

/// `unclaimed` is how many such readers the contract has.
pub(super) fn tab(
    frame: &Frame,
    data: &ContractPage,
    usage: &ContractUsage,
    unclaimed: usize,
) -> Html {
    let id = &data.summary.id;
    let old = (!data.is_current()).then(|| view! { <p class="muted">{format!("This is about the current version, {}.", data.summary.version)}</p> });
    let unclaimed = (unclaimed > 0).then(|| {
        let text = format!(
            "It has {}. A change that breaks one runs the whole notice.",
            words::count(unclaimed, "unclaimed reader")
        );
        view! { <p class="banner plain"><span>{text}</span><a class="button" href=links::unclaimed_readers("contract", id)>"Claim or set aside"</a></p> }
    });
    let table = (!usage.sources.is_empty() && !usage.items.is_empty()).then(|| view! {
        <section class="card">
            <h2>"Reads of each field"</h2>
            <table class="record usage">
                <thead><tr><th>"Field"</th><th>"Read by"</th><th>"How often"</th><th>"Last read"</th></tr></thead>
                <tbody>{usage.items.iter().map(|field| field_row(frame, data, field)).collect_view()}</tbody>
            </table>
            <p class="small muted">"Only logs and a database's statistics count queries. A log counts those of the last 100 days."</p>
            {more(&links::usage(id), usage.next.as_ref())}
        </section>
    });
    (old, unclaimed, unread(frame, id, usage), table).into_html()
}

/// On a field's own page. `usage` is that of the one field.
pub(super) fn of_field(frame: &Frame, usage: &ContractUsage) -> Html {
    let readers = usage.items.first().map_or(&[][..], |own| &own.readers);
    let line = |reader: &FieldReader| {
        let main = view! { <div class="line">{name(reader)}</div><p class="small muted">{kind_label(reader.kind)}</p> };
        let end = activity(frame, reader.calls, reader.last_read_at);
        row(
            main.into_html(),
            end.map(|end| view! { <span class="small muted">{end}</span> })
                .into_html(),
        )
    };
    let rest = readers.len().saturating_sub(READERS_OF_A_FIELD);
    let content = match (usage.sources.is_empty(), readers.is_empty()) {
        (true, _) => no_source(),
        (false, true) => (empty("None of these sources shows a read of it."), evidence(frame, usage)).into_html(),
        (false, false) => view! {
            {rows(readers.iter().take(READERS_OF_A_FIELD).map(line), "")}
            {(rest > 0).then(|| view! { <p class="small muted">{format!("And {}.", words::count(rest, "more reader"))}</p> })}
            <details class="fold"><summary>"How this is known"</summary>{evidence(frame, usage)}</details>
        }
        .into_html(),
    };
    view! { <section class="card" id="readers"><h2>"Who was seen to read it"</h2>{content}</section> }.into_html()
}
