//! Finds the references of a schema that comes without a list of them, as a file does.

use std::collections::HashSet;

use contract::limits::MAX_NESTING;

use super::json_schema::joined;
use super::{MAX_REFERENCES, Referenced, SchemaType, avro, json_text, protobuf};
use crate::import::json::{Json, entries, list};

/// Asks `find` for each import, `$ref` or undefined Avro name, and lists what it gives with
/// dependencies first. What is missing or unreadable is left for [`super::Schema::parse`] to report.
pub fn gather(
    kind: SchemaType,
    text: &str,
    find: &dyn Fn(&str) -> Option<String>,
) -> Vec<Referenced> {
    let (mut found, mut asked) = (Vec::new(), HashSet::new());
    let main = Referenced {
        name: String::new(),
        text: text.into(),
    };
    let mut open = vec![(wanted(kind, &main).into_iter(), main)];
    while let Some((names, _)) = open.last_mut() {
        let Some(name) = names.next() else {
            found.extend(open.pop().map(|(_, finished)| finished));
            continue;
        };
        let has_room = found.len() <= MAX_REFERENCES && open.len() <= 2 * MAX_NESTING;
        if has_room
            && asked.insert(name.clone())
            && let Some(text) = find(&name)
        {
            let other = Referenced { name, text };
            open.push((wanted(kind, &other).into_iter(), other));
        }
    }
    found.pop();
    found
}

fn wanted(kind: SchemaType, Referenced { name, text }: &Referenced) -> Vec<String> {
    let json = || json_text::read(text).map_or(Json::Null, |(json, _)| json);
    match kind {
        SchemaType::Protobuf => protobuf::imports(text),
        SchemaType::Avro => avro::undefined_names(&json()),
        SchemaType::Json => {
            let (json, mut files) = (json(), Vec::new());
            let mut waiting = vec![&json];
            while let Some(value) = waiting.pop() {
                let file = value["$ref"]
                    .as_str()
                    .and_then(|reference| reference.split('#').next());
                files.extend(
                    file.filter(|file| !file.is_empty())
                        .map(|file| joined(name, file)),
                );
                waiting.extend(entries(value).map(|(_, inner)| inner).chain(list(value)));
            }
            files
        }
    }
}
