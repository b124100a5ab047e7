//! `$ref`s within one file.

use std::collections::HashMap;

use contract::Problem;
use contract::problem::failure;

use crate::import::json::{Json, entries, list, placed_at_word};

pub(super) struct References<'a> {
    root: &'a Json,
    source: &'a str,
    /// Schemas by their `$id`, and by `#` and their `$anchor`.
    named: HashMap<String, &'a Json>,
}

impl<'a> References<'a> {
    pub fn of(root: &'a Json, source: &'a str) -> Self {
        let mut named = HashMap::from([(String::new(), root)]);
        let mut waiting = vec![root];
        while let Some(schema) = waiting.pop() {
            let id = schema["$id"]
                .as_str()
                .or(schema["id"].as_str())
                .map(|id| id.trim_end_matches('#'));
            let file = id.and_then(|id| id.rsplit('/').next());
            let anchor = schema["$anchor"]
                .as_str()
                .map(|anchor| format!("#{anchor}"));
            for name in [id, file, anchor.as_deref()].into_iter().flatten() {
                named.entry(name.to_owned()).or_insert(schema);
            }
            waiting.extend(entries(schema).map(|(_, inner)| inner).chain(list(schema)));
        }
        Self {
            root,
            source,
            named,
        }
    }

    /// `None` for a reference that leaves the file.
    pub fn resolve(&self, reference: &str) -> Result<Option<&'a Json>, Problem> {
        if let Some(schema) = self.named.get(reference) {
            return Ok(Some(schema));
        }
        let (file, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let Some(base) = self.named.get(file) else {
            return Ok(None);
        };
        let pointer = percent_decoded(fragment);
        let found = base
            .pointer(&pointer)
            .or_else(|| self.root.pointer(&pointer));
        found
            .or_else(|| self.named.get(&format!("#{fragment}")).copied())
            .map(Some)
            .ok_or_else(|| {
                let problem = failure(
                    "invalid-json-schema",
                    format!("the `$ref` to `{reference}` leads nowhere in this file"),
                );
                placed_at_word(problem, self.source, reference)
            })
    }
}

pub(crate) fn percent_decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or("").as_bytes().to_vec();
    for piece in pieces {
        match piece
            .get(..2)
            .and_then(|hex| u8::from_str_radix(hex, 16).ok())
        {
            Some(byte) => bytes.extend([byte].iter().chain(&piece.as_bytes()[2..])),
            None => bytes.extend(b"%".iter().chain(piece.as_bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
