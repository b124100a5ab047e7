//! Surveys one script.

use std::collections::BTreeSet;

use api::{Doubt, ReaderKind, SourceKind};
use contract::words::excerpt;

use super::findings::Findings;

use crate::analysis::Note;
use crate::templates::{Filled, jinja};
use crate::{Reader, Sql, Survey, Unread};

const MAX_QUERY_BYTES: usize = 256 * 1024;

/// Returns the objects that the query uses.
pub(super) fn read(text: &str, findings: &mut Findings<'_>) -> Result<BTreeSet<usize>, String> {
    if text.len() > MAX_QUERY_BYTES {
        return Err("The query is over 256 KiB, which is the limit.".to_owned());
    }
    read_filled(&jinja(text), findings)
}

/// What an unknown macro hides is said and not counted, since the author sees the answer.
pub(super) fn read_filled(
    filled: &Filled,
    findings: &mut Findings<'_>,
) -> Result<BTreeSet<usize>, String> {
    let words = Vec::from_iter(filled.words.iter().cloned());
    let catalog = findings.catalog();
    let mut survey = Survey::new(&catalog);
    let source = survey.source(SourceKind::Files, "");
    let reader = survey.reader(source, Reader::named(ReaderKind::File, ""));
    for text in filled.branches.iter().chain(&filled.queries) {
        let sql = Sql {
            text,
            words: &words,
            doubt: filled.doubt().filter(|_| filled.is_partial),
            ..Sql::default()
        };
        survey.sql(reader, &sql);
    }
    let report = survey.finish();

    let found = &report.discoveries[0];
    for Unread { place, cause, .. } in &report.remarks.unread {
        if found.unread >= found.statements {
            let advice = match filled.doubt().is_some() {
                true => " Not all of its Jinja is understood, so try the compiled SQL.",
                false => "",
            };
            return Err(format!("The SQL cannot be read: {place}: {cause}.{advice}"));
        }
        findings.note(format!("A statement cannot be read: {place}: {cause}."));
    }
    let mut objects = BTreeSet::new();
    for read in found.readers.iter().flat_map(|reader| &reader.reads) {
        let why_all = match read.doubt {
            None => "The query takes all columns at once",
            Some(Doubt::Unparsed) => "A statement that cannot be read names the table",
            Some(Doubt::Dynamic | Doubt::Unstated) => "The query chooses its columns as it runs",
        };
        objects.extend(
            read.fields
                .iter()
                .filter_map(|field| findings.read_path(&field.path, why_all)),
        );
    }
    for note in &report.remarks.notes {
        findings.note(match note {
            Note::Unplaced(column) => format!(
                "`{}` does not name its table and may belong to another. It is included.",
                excerpt(column, 80)
            ),
            Note::NoSuchField { object, column } => {
                format!("`{object}` has no field `{}`.", excerpt(column, 80))
            }
        });
    }
    for table in &filled.whole {
        for object in findings.objects_named(&table.name) {
            findings.read_all(
                object,
                "The table is handed to Jinja that cannot be followed",
            );
            objects.insert(object);
        }
    }
    if let Some(fault) = &filled.fault {
        findings.note(format!(
            "The query is read without its Jinja, since {fault}."
        ));
    } else if filled.hides_columns || filled.hides_tables {
        let note = "Not all of its Jinja is understood. The columns that it names are included, \
                    but a macro may read others.";
        findings.note(note.to_owned());
    }
    Ok(objects)
}
