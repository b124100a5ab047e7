//! The ways in which one word is written. The index and the filters share them.

use frostem::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The endings of English and German plurals, each with the fewest letters that come before it.
/// The German ones ask for more, or `note` would be the plural of `not`.
const PLURALS: [(&str, usize); 4] = [("s", 2), ("es", 3), ("en", 5), ("e", 5)];

/// Small Latin letters that Unicode does not take apart into a letter and an accent.
const PLAIN_LETTERS: [(&str, &str); 24] = [
    ("ß", "ss"),
    ("æ", "ae"),
    ("œ", "oe"),
    ("þ", "th"),
    ("ə", "a"),
    ("ƀɓ", "b"),
    ("ƈ", "c"),
    ("ðđɖɗ", "d"),
    ("ǝɛ", "e"),
    ("ƒ", "f"),
    ("ǥɠ", "g"),
    ("ħ", "h"),
    ("ıɨ", "i"),
    ("ƙ", "k"),
    ("ł", "l"),
    ("ŋɲ", "n"),
    ("øɔɵ", "o"),
    ("ƥ", "p"),
    ("ĸ", "q"),
    ("ŧƭ", "t"),
    ("ʉ", "u"),
    ("ʋ", "v"),
    ("ƴ", "y"),
    ("ƶ", "z"),
];

/// It belongs to the letter before it. The two named are the voicing marks of narrow katakana.
pub(super) fn is_mark(c: char) -> bool {
    !c.is_ascii() && (is_combining_mark(c) || matches!(c, '\u{ff9e}' | '\u{ff9f}'))
}

/// The accents of Latin, Greek and Cyrillic, and the vowel signs of Hebrew and Arabic.
fn is_accent(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{65f}')
}

fn plain_letter(letter: char) -> Option<&'static str> {
    if !('ß'..='ʯ').contains(&letter) {
        return None;
    }
    let found = PLAIN_LETTERS.iter().find(|(own, _)| own.contains(letter));
    found.map(|(_, plain)| *plain)
}

/// Only the letters and digits, without case and accents.
pub fn fold(text: &str) -> String {
    let mut folded = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        let bare = text.nfkd().filter(|c| !is_accent(*c)).nfc();
        let mut plain = String::with_capacity(text.len());
        for letter in bare.flat_map(char::to_lowercase) {
            match plain_letter(letter) {
                Some(other) => plain.push_str(other),
                None => plain.push(if letter == 'ς' { 'σ' } else { letter }),
            }
        }
        plain
    };
    folded.retain(|c| c.is_alphanumeric() || is_mark(c));
    folded
}

/// The text as a column's name would have it, `Gebuehr` for `Gebühr`. `None` without an umlaut.
pub fn written_out(text: &str) -> Option<String> {
    if text.is_ascii() {
        return None;
    }
    let (mut written, mut differs) = (String::with_capacity(text.len()), false);
    let mut letters = text.nfc().peekable();
    while let Some(letter) = letters.next() {
        let pair = match letter {
            'ä' => "ae",
            'ö' | 'ø' => "oe",
            'ü' => "ue",
            'å' => "aa",
            'Ä' => "Ae",
            'Ö' | 'Ø' => "Oe",
            'Ü' => "Ue",
            'Å' => "Aa",
            other => {
                written.push(other);
                continue;
            }
        };
        differs = true;
        // A small letter among capitals would split the word.
        match letter.is_uppercase() && !letters.peek().is_some_and(|next| next.is_lowercase()) {
            true => written.push_str(&pair.to_ascii_uppercase()),
            false => written.push_str(pair),
        }
    }
    differs.then_some(written)
}

/// The English stem of a folded word.
pub fn stem(plain: &str) -> String {
    Stemmer::new(Algorithm::English).stem(plain).into_owned()
}

/// What a folded word may be the plural of.
pub fn singulars(plain: &str) -> Vec<String> {
    let without = |ending: &str, fewest: usize| {
        let rest = plain.strip_suffix(ending)?;
        (rest.chars().count() >= fewest).then(|| rest.to_owned())
    };
    let plurals = PLURALS.iter().filter(|_| !plain.ends_with("ss"));
    let mut all = Vec::from_iter(plurals.filter_map(|(ending, fewest)| without(ending, *fewest)));
    all.extend(without("en", 4).map(|rest| rest + "e"));
    all.extend(without("ies", 3).map(|rest| rest + "y"));
    all
}

/// Whether `word` with `ending` after it is still that word, or its plural.
pub fn is_ending(word: &str, ending: &str) -> bool {
    let ending = match ending {
        "n" if word.ends_with('e') => "en",
        other => other,
    };
    let fits = |(own, fewest): &(&str, usize)| *own == ending && word.chars().count() >= *fewest;
    ending.is_empty() || PLURALS.iter().any(fits)
}

/// Whether a typed plural's singular, with `rest` after it, starts a compound: `rechnung|sdatum`.
/// A short one may be there by chance, as `polic` is in `policyholder`.
pub fn starts_compound(singular: &str, rest: &str) -> bool {
    let fewest = match rest.starts_with(['a', 'e', 'i', 'o', 'u', 'y']) {
        true => 6,
        false => 5,
    };
    singular.chars().count() >= fewest && rest.chars().count() >= 3
}
