//! What somebody typed, as words and filters. Nothing is an operator, so nothing is an error.

use std::ops::Range;

use super::{FacetKind, SortOrder, Synonyms};

const MAX_TEXT_LENGTH: usize = 1000;
const MAX_FILTERS: usize = 100;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Search {
    pub text: String,
    /// Values of one kind are alternatives. Different kinds must all hold.
    pub filters: Vec<(FacetKind, String)>,
    pub order: SortOrder,
}

/// One page of a search, as the index is asked for it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Request {
    /// As [`Search::sorted_out`] gives it.
    pub search: Search,
    pub synonyms: Vec<Synonyms>,
    /// The places of the hits that are wanted.
    pub range: Range<usize>,
    /// Whether the hits need more than their ids.
    pub is_shown: bool,
}

/// The start of a text up to a space, or what stands in quotes there, and the rest.
fn first_value(text: &str) -> (&str, &str) {
    let split = match text.strip_prefix(['"', '“']) {
        Some(quoted) => quoted.split_once(['"', '”']).or(Some((quoted, ""))),
        None => text.split_once(char::is_whitespace),
    };
    split.unwrap_or((text, ""))
}

impl Search {
    pub fn new(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            ..Self::default()
        }
    }

    /// The same search, with the filters that were typed taken out of the text.
    pub fn sorted_out(&self) -> Self {
        let given = self.filters.iter().filter(|(_, value)| !value.is_empty());
        let mut all: Vec<(FacetKind, &str)> =
            given.map(|(kind, value)| (*kind, value.as_str())).collect();
        let mut words = Vec::new();
        let mut rest = self.text[..self.text.floor_char_boundary(MAX_TEXT_LENGTH)].trim_start();
        while !rest.is_empty() {
            let (word, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
            let name = word.split_once(':').map(|(name, _)| name);
            rest = match name.and_then(|name| Some((FacetKind::named(name)?, name.len()))) {
                Some((kind, length)) => {
                    let (value, after) = first_value(&rest[length + 1..]);
                    // One without a value is still being typed.
                    all.extend((!value.is_empty()).then_some((kind, value)));
                    after
                }
                None => {
                    words.push(word);
                    after
                }
            }
            .trim_start();
        }
        let mut filters = Vec::new();
        for (kind, value) in all.into_iter().take(MAX_FILTERS) {
            let filter = (kind, kind.value(value));
            if !filters.contains(&filter) {
                filters.push(filter);
            }
        }
        Self {
            text: words.join(" "),
            filters,
            order: self.order,
        }
    }
}
