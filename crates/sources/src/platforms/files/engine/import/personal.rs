//! Which columns no value may be taken from.

use contract::pii::Detector;
use contract::{Field, Value};

/// A column whose name ends so holds kinds of things. In any other, a few words may be people.
const KINDS: &str = "status state stage phase step type kind category class level tier priority \
    severity channel source method mode size unit currency plan result outcome action event";
const KEYS: &str = "id key uuid guid code no number sku";

/// What it seems to hold, by its name or by any word of these values.
pub fn suspect<'a>(
    table: &str,
    name: &str,
    values: impl Iterator<Item = &'a str>,
) -> Option<String> {
    let words = values.flat_map(|value| {
        let is_gap = |sign: char| sign.is_whitespace() || "<>(),;\"=".contains(sign);
        let words = value.split(is_gap).map(|word| word.trim_end_matches('.'));
        words
            .filter(move |word| word.len() > 5 && *word != value)
            .chain([value])
    });
    let field = Field {
        name: name.to_owned(),
        examples: words.map(|word| Value::Text(word.to_owned())).collect(),
        ..Field::default()
    };
    let suspicion = Detector::default().suspect(&format!("{table}.{name}"), &field);
    suspicion.map(|own| own.what)
}

/// Whether a list of these values may stand in a contract.
pub fn may_list(name: &str, values: &[&str]) -> bool {
    let is_plain = |value: &&str| {
        let is_sign = |sign: char| sign.is_alphanumeric() || " _-/".contains(sign);
        let as_name = Field {
            name: (*value).to_owned(),
            ..Field::default()
        };
        let topic = Detector::default().suspect(value, &as_name);
        (1..=30).contains(&value.len())
            && value.chars().all(is_sign)
            && !topic.is_some_and(|own| own.category.is_special())
    };
    ends_in(name, KINDS) && values.iter().all(is_plain)
}

pub fn is_named_like_a_key(name: &str) -> bool {
    ends_in(name, KEYS)
}

/// `order_id`, `orderId` and `Order ID` all end in `id`, and `paid` does not.
fn ends_in(name: &str, words: &str) -> bool {
    let last = name
        .rsplit(|sign: char| !sign.is_alphanumeric())
        .next()
        .unwrap_or(name);
    let hump = last
        .trim_end_matches(char::is_lowercase)
        .trim_end_matches(char::is_uppercase);
    let is_it = |word: &str| {
        last.eq_ignore_ascii_case(word) || last[hump.len()..].eq_ignore_ascii_case(word)
    };
    words.split_whitespace().any(is_it)
}
