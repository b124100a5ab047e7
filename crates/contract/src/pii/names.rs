//! Reading a name as a noun phrase: what it ends in is what the field holds. So `billing_email`
//! is an address, and `email_template_id` is not.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use super::vocabulary::{self, ADDRESS, KINDS, Kind};

/// No term has more words, and no telling name has many more.
const MAX_TERM_WORDS: usize = 5;
const MAX_NAME_WORDS: usize = 16;

#[derive(Clone, Copy)]
enum Strength {
    Sure,
    Alone,
    OfAPerson,
}

static TERMS: LazyLock<HashMap<&str, (&Kind, Strength)>> = LazyLock::new(|| {
    let mut terms = HashMap::new();
    for kind in KINDS {
        for (list, strength) in [
            (kind.sure, Strength::Sure),
            (kind.alone, Strength::Alone),
            (kind.of_a_person, Strength::OfAPerson),
        ] {
            terms.extend(list.split_whitespace().map(|term| (term, (kind, strength))));
        }
    }
    terms
});

type Words = LazyLock<HashSet<&'static str>>;
static PEOPLE: Words = LazyLock::new(|| vocabulary::PEOPLE.split_whitespace().collect());
static QUALIFIERS: Words = LazyLock::new(|| vocabulary::QUALIFIERS.split_whitespace().collect());
static THINGS: Words = LazyLock::new(|| vocabulary::THINGS.split_whitespace().collect());
static FORMS: Words = LazyLock::new(|| vocabulary::FORMS.split_whitespace().collect());
static MEASURES: Words = LazyLock::new(|| vocabulary::MEASURES.split_whitespace().collect());
static LINKS: Words = LazyLock::new(|| vocabulary::LINKS.split_whitespace().collect());

/// The lower-case words of a name in any style, without accents. Digits are a word of their own.
pub(super) fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().take(256).collect();
    let mut words: Vec<String> = Vec::new();
    for (at, &c) in letters.iter().enumerate() {
        if !c.is_alphanumeric() {
            continue;
        }
        let before = at.checked_sub(1).map_or(' ', |at| letters[at]);
        let ends_acronym = letters.get(at + 1).is_some_and(|next| next.is_lowercase());
        if !before.is_alphanumeric()
            || before.is_numeric() != c.is_numeric()
            || (c.is_uppercase() && (before.is_lowercase() || ends_acronym))
        {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut() {
            c.to_lowercase().for_each(|c| push_plain(word, c));
        }
    }
    words
}

fn push_plain(word: &mut String, letter: char) {
    match letter {
        'ß' => word.push_str("ss"),
        'à' | 'á' | 'â' | 'ä' => word.push('a'),
        'è' | 'é' | 'ê' | 'ë' => word.push('e'),
        'í' | 'î' | 'ï' => word.push('i'),
        'ó' | 'ô' | 'ö' => word.push('o'),
        'ù' | 'ú' | 'û' | 'ü' => word.push('u'),
        'ç' => word.push('c'),
        'ñ' => word.push('n'),
        other => word.push(other),
    }
}

/// Whether some words in a row spell the term.
pub(super) fn has(words: &[String], term: &str) -> bool {
    (0..words.len()).any(|start| {
        let mut rest = Some(term);
        words[start..].iter().any(|word| {
            rest = rest.and_then(|rest| rest.strip_prefix(word.as_str()));
            rest == Some("")
        })
    })
}

fn is_in(set: &Words, word: &str) -> bool {
    set.contains(word) || word.strip_suffix('s').is_some_and(|one| set.contains(one))
}

pub(super) fn is_of_a_thing(words: &[String]) -> bool {
    words.iter().any(|word| is_in(&THINGS, word)) && !words.iter().any(|w| is_in(&PEOPLE, w))
}

fn term(text: &str) -> Option<(&'static Kind, Strength)> {
    let singular = |ending| TERMS.get(text.strip_suffix(ending)?);
    let found = TERMS.get(text).or_else(|| singular("s"));
    found.or_else(|| singular("es")).copied()
}

/// Takes apart `customeremail` and German compounds such as `lieferadresse`.
fn unglued(word: &str) -> Vec<&str> {
    let joint = (3..word.len().min(24)).find(|&at| {
        let Some((start, end)) = word.split_at_checked(at) else {
            return false;
        };
        let is_long_and_sure = end.len() >= 7 && matches!(term(end), Some((_, Strength::Sure)));
        is_long_and_sure
            || ((is_in(&PEOPLE, start) || is_in(&QUALIFIERS, start))
                && end.len() > 3
                && term(end).is_some())
    });
    match joint.filter(|_| term(word).is_none()) {
        Some(at) => vec![&word[..at], &word[at..]],
        None => vec![word],
    }
}

/// `parent` names the object or field that holds it.
pub(super) fn kind_of(name: &[String], parent: &[String]) -> Option<&'static Kind> {
    let ending = &name[name.len().saturating_sub(MAX_NAME_WORDS)..];
    let words: Vec<&str> = ending.iter().flat_map(|word| unglued(word)).collect();
    let holder = parent.last().map_or("", String::as_str);
    let is_address = term(holder).is_some_and(|(kind, _)| kind.what == ADDRESS.what);
    if is_address && words.first() == Some(&"line") {
        return Some(&ADDRESS);
    }
    for start in 0..words.len() {
        for end in (start + 1..=words.len().min(start + MAX_TERM_WORDS)).rev() {
            if let Some((kind, strength)) = term(&words[start..end].concat())
                && holds(kind, strength, &words[..start], &words[end..], holder)
            {
                return Some(kind);
            }
        }
    }
    None
}

/// Whether the words around a term leave it personal data.
fn holds(kind: &Kind, strength: Strength, before: &[&str], after: &[&str], holder: &str) -> bool {
    let is_person = |word: &&str| is_in(&PEOPLE, word);
    let is_filler = |word: &&str| {
        is_person(word)
            || QUALIFIERS.contains(word)
            || FORMS.contains(word)
            || LINKS.contains(word)
            || word.chars().all(|c| c.is_ascii_digit())
    };
    let is_counted = before.iter().any(|word| MEASURES.contains(word))
        || matches!(before, ["number", "of", ..] | ["nombre", "de", ..]);
    let is_yes_or_no = matches!(before.first(), Some(&"is" | &"has"));
    if !after.iter().all(is_filler) || (is_counted && !(is_yes_or_no && kind.category.is_special()))
    {
        return false;
    }
    let owner = before.iter().rev().find(|word| !LINKS.contains(*word));
    let names_a_person = owner.is_some_and(is_person) || after.iter().any(is_person);
    let is_of_a_thing = before.iter().any(|word| is_in(&THINGS, word))
        || (before.is_empty() && is_in(&THINGS, holder));
    match strength {
        _ if is_of_a_thing && !names_a_person => false,
        Strength::Sure => true,
        Strength::Alone => owner.is_none_or(is_filler),
        // `nombre_de_clients` counts them.
        Strength::OfAPerson
            if after
                .last()
                .is_some_and(|last| last.ends_with('s') && is_person(last)) =>
        {
            false
        }
        Strength::OfAPerson => {
            names_a_person
                || owner == Some(&"home")
                || (before.iter().all(is_filler) && is_in(&PEOPLE, holder))
        }
    }
}

/// What a description says the field is, by the noun phrase that it starts with.
pub(super) fn described(description: &str) -> Option<&'static Kind> {
    const ARTICLES: [&str; 7] = ["the", "a", "an", "their", "die", "das", "une"];
    const PHRASE_ENDS: [&str; 24] = [
        "of", "for", "that", "which", "to", "in", "on", "at", "as", "from", "with", "by", "used",
        "where", "when", "if", "whether", "is", "was", "and", "or", "des", "du", "del",
    ];
    let clause = description.split(['.', ',', ';', ':', '(', '\n']).next()?;
    let all = words(clause);
    let start = usize::from(ARTICLES.contains(&all.first()?.as_str()));
    let ends_phrase = |at: &usize| {
        PHRASE_ENDS.contains(&all[*at].as_str()) && all.get(at + 1).is_none_or(|w| w != "birth")
    };
    let end = (start..all.len()).find(ends_phrase).unwrap_or(all.len());
    // Whose it is: `Name of the customer`, `Phone number of the store`.
    let rest = &all[end..];
    let whose = match rest.first().map(String::as_str) {
        Some("of" | "des" | "du" | "del") => {
            let next = (end + 1..all.len()).find(ends_phrase);
            &all[end..next.unwrap_or(all.len())]
        }
        _ => &[],
    };
    let phrase = &all[start..end];
    // One word such as `Address` or `Emails` says too little, unless it is a person's.
    let is_telling = phrase.len() > 1 || whose.last().is_some_and(|w| is_in(&PEOPLE, w));
    kind_of(phrase, whose).filter(|_| is_telling && !is_of_a_thing(whose))
}
