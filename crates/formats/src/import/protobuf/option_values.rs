//! The value of an option whose type is not at hand, in one form for all its spellings.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use contract::SchemaParts;
use prost_types::UninterpretedOption;
use regex_lite::Regex;

/// The parser has put a space between the tokens of a value in braces.
static TOKEN: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#""([^"\\]|\\.)*"|(- )?\S+"#).ok());

/// A place is a digest of the keys that lead to it, each with its number among its namesakes.
/// So the order of keys does not count, and that of a list does.
#[derive(Default)]
pub(super) struct OptionValue {
    places: BTreeSet<(String, String)>,
    counts: HashMap<(String, String), usize>,
}

fn place(parent: &str, key: &str, number: usize) -> String {
    SchemaParts::digest(&format!("{parent} {key} {number}"))
}

impl OptionValue {
    /// Adds one statement, such as `(rules).max = 5` or `(rules) = { max: 5 }`.
    pub fn add(&mut self, option: &UninterpretedOption) {
        let (mut parent, mut key) = (String::new(), "");
        for part in option.name.iter().skip(1) {
            parent = place(&parent, key, 0);
            self.keep(&parent, key, "{}");
            key = part.name_part.trim_start_matches('.');
        }
        let value = (option.identifier_value.clone())
            .or(option.positive_int_value.map(|number| number.to_string()))
            .or(option.negative_int_value.map(|number| number.to_string()))
            .or(option.double_value.map(|number| number.to_string()))
            .or((option.string_value.as_ref()).map(|text| format!("\"{}\"", text.escape_ascii())));
        let own = self.set(&parent, key, value.as_deref().unwrap_or("{}"));
        self.add_message(own, option.aggregate_value());
    }

    fn add_message(&mut self, mut parent: String, text: &str) {
        let tokens = TOKEN.iter().flat_map(|token| token.find_iter(text));
        let mut tokens = tokens.map(|token| token.as_str()).peekable();
        let (mut outer, mut key, mut is_list) = (Vec::new(), String::new(), false);
        while let Some(token) = tokens.next() {
            match token {
                ":" | "," | ";" => continue,
                "[" if key.is_empty() => {
                    key = tokens.by_ref().take_while(|part| *part != "]").collect();
                    continue;
                }
                "[" | "]" => is_list = token == "[",
                "{" | "<" => {
                    let inner = self.set(&parent, &key, "{}");
                    outer.push((parent, key.clone(), is_list));
                    (parent, is_list) = (inner, false);
                }
                "}" | ">" => (parent, key, is_list) = outer.pop().unwrap_or_default(),
                _ if key.is_empty() => {
                    key.push_str(token);
                    continue;
                }
                _ if token.starts_with('"') => {
                    let mut text = token.to_owned();
                    while let Some(more) = tokens.next_if(|next| next.starts_with('"')) {
                        text.pop();
                        text.push_str(&more[1..]);
                    }
                    self.set(&parent, &key, &text);
                }
                _ => {
                    self.set(&parent, &key, token.replace(' ', "").trim_end_matches(".0"));
                }
            }
            if !is_list {
                key.clear();
            }
        }
    }

    /// Returns the value's place.
    fn set(&mut self, parent: &str, key: &str, value: &str) -> String {
        let count = self.counts.entry((parent.into(), key.into())).or_default();
        let own = place(parent, key, *count);
        *count += 1;
        self.keep(&own, key, value);
        own
    }

    /// As where the type is known, an option that has only a `doc` says nothing.
    fn keep(&mut self, place: &str, key: &str, value: &str) {
        if key != "doc" && (key, value) != ("", "{}") {
            self.places.insert((place.into(), value.into()));
        }
    }

    pub fn spelt(&self) -> String {
        let lines = self.places.iter();
        lines
            .flat_map(|(place, value)| [place.as_str(), value, "\n"])
            .collect()
    }
}
