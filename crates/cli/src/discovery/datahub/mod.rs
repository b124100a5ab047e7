//! The file that DataHub's file sink writes, with the lineage of whatever it ingested.

mod entities;
mod graph;
mod records;
mod urns;

use api::SourceKind;

use self::entities::Entities;
use super::Search;
use super::stream::Stream;
use crate::failure::Failure;

const FIRST_KEYS: [&str; 7] = [
    "auditHeader",
    "proposedSnapshot",
    "entityType",
    "entityUrn",
    "aspect",
    "aspectName",
    "changeType",
];

/// Tells it by its first key.
pub fn is_file(head: &str) -> bool {
    let is_before = |c: char| c.is_whitespace() || c == '[';
    let record = head.trim_start_matches(is_before).strip_prefix('{');
    let key = record.and_then(|rest| rest.split('"').nth(1));
    key.is_some_and(|key| FIRST_KEYS.contains(&key))
}

pub fn read(stream: Stream, search: &mut Search) -> Result<(), Failure> {
    let file = stream.name.trim_start_matches("./").to_owned();
    let name = match &search.options.name {
        Some(name) => format!("{name}: {file}"),
        None => file.clone(),
    };
    let source = search.survey.source(SourceKind::DataHub, &name);
    let (mut entities, mut count, mut is_sound) = (Entities::default(), 0_u64, true);
    let outcome = records::each(stream, &mut |record| {
        count += 1;
        let apply = &mut |urn: &str, name: &str, change: records::Change| {
            entities.apply(urn, name, change);
        };
        if let Err(cause) = records::changes(record, apply) {
            (search.survey).unread(source, &format!("{file}, record {count}"), cause);
            is_sound = false;
        }
    });
    let told = graph::report(&entities, source, &mut search.survey);
    if told.not_production > 0 {
        search.note(format!(
            "{file}: datasets and jobs that are not in production are left out ({}).",
            told.not_production
        ));
    }
    outcome.map_err(|error| {
        let why = match error.is_eof() {
            true => format!("it is cut off at line {}", error.line()),
            false => error.to_string(),
        };
        Failure::new(format!("`{file}` was read only in part: {why}"))
            .hint("what was found counts, and no reader ends")
    })?;
    let doubt = [
        (!is_sound, "has records that could not be read"),
        (entities.is_incremental, "only adds to earlier lineage"),
        (!told.has_lineage, "holds no lineage"),
    ];
    match doubt.into_iter().find(|(holds, _)| *holds) {
        Some((_, why)) => search.note(format!("{file} {why}, so no reader ends.")),
        None => search.survey.set_complete(source, true),
    }
    Ok(())
}
