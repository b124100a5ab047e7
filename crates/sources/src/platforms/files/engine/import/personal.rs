//! Which columns no value may be taken from.

use contract::pii::Detector;
use contract::{Field, Value};

/// A column whose name ends so holds kinds of things. In any other, a few words may be people.
const KINDS: &str = "status state stage phase step type kind category class level tier priority \
    severity channel source method mode size unit currency plan result outcome action event";
/// Of those, the ones whose values are no names even if they are written with a capital.
const STEPS: &str = "status state stage phase step priority severity result outcome";
/// All that may stand before such an ending. An unknown word may mean a person, or a trait of one.
const THINGS: &str = "order payment pay invoice billing refund return shipment shipping delivery \
    parcel package carrier fulfillment fulfilment product item article line stock inventory \
    warehouse store ticket issue task job run build deployment release sync load import export \
    request response http error log alert message notification subscription contract campaign \
    traffic marketing sales transaction transfer booking approval review processing file content \
    media record data row change service price discount tax fee currency old new previous current \
    next last final sub";
/// Personal topics that the catalog's detector takes only as part of a longer term, or not at all.
const TOPICS: &str = "visa immigration asylum refugee residency citizen marital ethnic racial \
    religious faith belief sexual orientation political party vote union criminal conviction \
    offence offense arrest health medical clinical blood disease illness symptom treatment therapy \
    drug vaccine vaccination covid cancer genetic veteran employment birth patient";
/// Values that give away a column of such a topic.
const TRAITS: &str = "male female man woman nonbinary transgender gay lesbian bisexual \
    heterosexual christian catholic protestant jewish muslim hindu buddhist sikh atheist asian \
    hispanic latino caucasian married divorced widowed diabetes asthma";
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
    suspicion.map(|own| own.what).or_else(|| topic(name))
}

/// What any words of the name speak of. The detector asks only what the field is, and so passes
/// over `religion_type`, whose values still say it all.
pub fn topic(name: &str) -> Option<String> {
    let words = words(name);
    let mut phrases = (1..=3).flat_map(|length| words.windows(length));
    let known = phrases.find_map(|phrase| by_name(&phrase.join("_")));
    known.or_else(|| words.iter().find(|word| is_among(word, TOPICS)).cloned())
}

fn by_name(name: &str) -> Option<String> {
    let field = Field {
        name: name.to_owned(),
        ..Field::default()
    };
    Some(Detector::default().suspect(name, &field)?.what)
}

/// Whether a list of these values may stand in a contract.
pub fn may_list(table: &str, name: &str, values: &[&str]) -> bool {
    let is_plain = |value: &&str| {
        let is_sign = |sign: char| sign.is_alphanumeric() || " _-/".contains(sign);
        let as_name = Field {
            name: (*value).to_owned(),
            ..Field::default()
        };
        let topic = Detector::default().suspect(value, &as_name);
        let is_telling = |word: &String| is_among(word, TRAITS);
        (1..=30).contains(&value.len())
            && value.chars().all(is_sign)
            && !topic.is_some_and(|own| own.category.is_special())
            && !words(value).iter().any(is_telling)
            && !is_like_a_full_name(value)
            && (ends_in(name, STEPS) || !value.split([' ', '_', '-', '/']).any(is_capitalized))
    };
    ends_in(name, KINDS)
        && words(name).iter().all(|word| is_of_kinds_or_things(word))
        && topic(table).is_none()
        && values.iter().all(is_plain)
}

pub fn is_of_kinds_or_things(word: &str) -> bool {
    is_among(word, KINDS) || is_among(word, THINGS)
}

pub fn is_like_a_full_name(text: &str) -> bool {
    text.split(' ').filter(|own| is_capitalized(own)).count() > 1
}

fn is_capitalized(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase)
}

/// Also in the plural.
pub fn is_among(word: &str, list: &str) -> bool {
    (list.split_whitespace()).any(|own| own == word || word.strip_suffix('s') == Some(own))
}

/// In lower case, from a name in any style.
pub fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut before) = (String::new(), ' ');
    for sign in name.chars().take(256) {
        if sign.is_uppercase() && before.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if sign.is_alphabetic() { sign } else { ' ' });
        before = sign;
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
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
