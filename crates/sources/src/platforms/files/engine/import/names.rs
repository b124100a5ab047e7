//! Telling the names of columns from values that stand in their place.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field, Fields, Schema};

use super::super::arrow_types::{OWN_TYPE, attribute};
use super::personal::{self, is_among, words};
use crate::warehouse::catalog::Attribute;

/// Words that names of columns have, and people's names seldom do.
const USUAL: &str = "id key uuid code no number sku name title label description comment note \
    remark text value amount total sum count quantity qty cost rate score weight length width \
    height date time timestamp day month year at by url link path tag group team department role \
    owner country region city town location language locale version column field parent \
    customer client user account employee company";

pub fn is_usual(name: &str) -> bool {
    let is_plain = name
        .trim_start_matches('_')
        .starts_with(char::is_alphabetic)
        && !name.contains('@');
    let is_known = |word: &String| is_among(word, USUAL) || personal::is_of_kinds_or_things(word);
    let is_a_letter = name
        .trim_end_matches(|sign: char| sign.is_ascii_digit())
        .len()
        == 1;
    is_plain && (is_a_letter || words(name).iter().any(is_known) || personal::topic(name).is_some())
}

pub fn may_be_a_person(name: &str) -> bool {
    personal::is_like_a_full_name(name) && !is_usual(name)
}

/// What the name is, if it has the shape of personal data.
pub fn personal_shape(name: &str) -> Option<String> {
    personal::suspect("", "", std::iter::once(name))
}

/// Without the names that are personal data. Each that is left out gets a note.
pub fn columns(table: &str, schema: &Schema, notes: &mut Vec<String>) -> Vec<Attribute> {
    let mut columns = Vec::new();
    for (at, own) in schema.fields().iter().enumerate() {
        if let Some(what) = personal_shape(own.name()) {
            notes.push(format!(
                "column {} of `{table}` is left out, since its name looks like personal data ({what})",
                at + 1
            ));
            continue;
        }
        let shown = without_keys(own);
        if shown != **own {
            notes.push(format!(
                "a struct in `{table}.{}` has its members left out, since their names look like personal data",
                own.name()
            ));
        }
        columns.push(attribute(&shown));
    }
    columns
}

/// A dictionary that was written as a struct has its keys for the names of members.
fn is_keyed_by_people(members: &Fields) -> bool {
    let people = members.iter().filter(|own| may_be_a_person(own.name()));
    people.count() * 2 > members.len()
        || members
            .iter()
            .any(|own| personal_shape(own.name()).is_some())
}

fn without_keys(field: &Field) -> Field {
    use DataType::*;
    let inner = |own: &Field| Arc::new(without_keys(own));
    let kind = match field.data_type() {
        Struct(members) if is_keyed_by_people(members) => {
            let mut metadata = field.metadata().clone();
            metadata.insert(OWN_TYPE.to_owned(), "struct".to_owned());
            return field.clone().with_metadata(metadata);
        }
        Struct(members) => Struct(members.iter().map(|own| inner(own)).collect()),
        List(item) => List(inner(item)),
        LargeList(item) => LargeList(inner(item)),
        FixedSizeList(item, size) => FixedSizeList(inner(item), *size),
        Map(entry, is_sorted) => Map(inner(entry), *is_sorted),
        other => other.clone(),
    };
    field.clone().with_data_type(kind)
}
