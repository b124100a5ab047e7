//! What `discover` found.

use std::collections::HashSet;

use api::{Discovered, DiscoveredReader, Discovery, SourceKind};
use queries::Ambiguous;
use serde_json::json;

use super::counted;
use super::problems::tell_note;
use crate::discovery::Findings;

/// For each source. JSON has them all.
const READERS_SHOWN: usize = 20;
const FIELDS_SHOWN: usize = 6;
const REMARKS_SHOWN: usize = 5;

/// What was sent of one source, and the server's answer.
pub struct Outcome<'a> {
    pub discovery: &'a Discovery,
    pub answer: Discovered,
}

pub fn json(outcomes: &[Outcome]) -> String {
    let total = |count: fn(&Outcome) -> u64| outcomes.iter().map(count).sum::<u64>();
    let source = |Outcome { discovery, .. }: &Outcome| {
        json!({
            "kind": discovery.kind,
            "name": discovery.source,
            "complete": discovery.complete,
            "since": discovery.since,
            "statements": discovery.statements,
            "unread": discovery.unread,
        })
    };
    let report = json!({
        "statements": total(|own| own.discovery.statements),
        "unread": total(|own| own.discovery.unread),
        "readers": Vec::from_iter(outcomes.iter().flat_map(|own| &own.answer.readers)),
        "ended": total(|own| own.answer.ended),
        "sources": Vec::from_iter(outcomes.iter().map(source)),
    });
    format!("{report:#}\n")
}

pub fn lines(outcomes: &[Outcome], is_dry_run: bool) -> Vec<String> {
    let mut lines = Vec::new();
    for outcome in outcomes {
        lines.push(heading(outcome));
        let mut readers = Vec::from_iter(&outcome.answer.readers);
        readers.sort_by_key(|reader| !reader.standing);
        lines.extend(readers.iter().take(READERS_SHOWN).map(|own| describe(own)));
        if let Some(more @ 1..) = readers.len().checked_sub(READERS_SHOWN) {
            lines.push(format!("  and {more} more; --format json lists them all"));
        }
    }
    if outcomes.is_empty() {
        lines.push("Nothing was found.".to_owned());
    } else if is_dry_run {
        lines.push("This was a dry run, so nothing was stored.".to_owned());
    }
    lines
}

fn heading(Outcome { discovery, answer }: &Outcome) -> String {
    let distinct = |part: fn(&DiscoveredReader) -> &String| {
        HashSet::<&String>::from_iter(answer.readers.iter().map(part)).len()
    };
    let name = &discovery.source;
    let mut line = match discovery.kind {
        SourceKind::Views => format!("Views of {name}"),
        SourceKind::Statistics => format!("Queries on {name}"),
        SourceKind::Dbt => format!("dbt project {name}"),
        _ => name.clone(),
    };
    line.extend(
        (discovery.since).map(|since| format!(", since {}", since.strftime("%Y-%m-%d %H:%M UTC"))),
    );
    let mut parts = vec![match distinct(|reader| &reader.name) {
        0 => "no reader of a contract".to_owned(),
        readers => format!(
            "{} of {}",
            counted(readers, "reader"),
            counted(distinct(|reader| &reader.contract), "contract")
        ),
    }];
    if discovery.statements > 0 {
        parts[0] += &format!(
            " in {}",
            counted(discovery.statements as usize, "statement")
        );
    }
    parts.extend((discovery.unread > 0).then(|| format!("{} unread", discovery.unread)));
    parts.extend(
        (answer.ended > 0).then(|| format!("{} ended", counted(answer.ended as usize, "reader"))),
    );
    parts.extend((!discovery.complete).then(|| "read in part".to_owned()));
    format!("{line}: {}", parts.join(", "))
}

fn describe(reader: &DiscoveredReader) -> String {
    let field = |path: &String| match path.strip_suffix("[]") {
        Some(object) if !object.contains('.') => format!("the rows of {object}"),
        _ => path.clone(),
    };
    let fields = match &reader.fields[..] {
        [] => "every field".to_owned(),
        paths => first_of(&Vec::from_iter(paths.iter().map(field)), FIELDS_SHOWN),
    };
    let team = reader.team.as_deref().unwrap_or("no team");
    let how = if reader.standing {
        ""
    } else {
        ", not standing"
    };
    format!(
        "  {} ({team}{how}) reads {}: {fields}",
        reader.name, reader.contract
    )
}

fn first_of(names: &[String], shown: usize) -> String {
    match names.split_at_checked(shown) {
        Some((first, rest @ [_, _, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

pub fn tell_remarks(findings: &Findings, outcomes: &[Outcome]) {
    let remarks = &findings.remarks;
    for unread in &remarks.unread {
        tell_note(&format!("unread: {}: {}", unread.place, unread.cause));
    }
    let tell_tables = |tables: &[Ambiguous], why: &str, advice: &str| {
        for Ambiguous { table, contracts } in tables.iter().take(REMARKS_SHOWN) {
            let contracts = first_of(contracts, REMARKS_SHOWN);
            tell_note(&format!(
                "`{table}` {why} {contracts}, so its readers do not count; {advice}"
            ));
        }
        if let Some(more @ 1..) = tables.len().checked_sub(REMARKS_SHOWN) {
            tell_note(&format!(
                "the same holds for {}",
                counted(more, "more table")
            ));
        }
    };
    tell_tables(
        &remarks.ambiguous,
        "may be any of",
        "say which with --database or --schema",
    );
    tell_tables(
        &remarks.elsewhere,
        "is in another place than the table of",
        "if it is the same, add it to the contract's `servers` or `aliases`",
    );
    let writer = |(name, contract): &(String, String)| format!("{name} of {contract}");
    let writers = Vec::from_iter(remarks.writers.iter().map(writer));
    if !writers.is_empty() {
        let writers = first_of(&writers, REMARKS_SHOWN);
        tell_note(&format!("these are writers, and so no readers: {writers}"));
    }
    let of_server = outcomes.iter().flat_map(|own| &own.answer.notes);
    findings
        .notes
        .iter()
        .chain(of_server)
        .for_each(|note| tell_note(note));
}
