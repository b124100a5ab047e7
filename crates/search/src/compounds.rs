//! The longer words of the index that hold a typed one: `nettoumsatz` for `Umsatz`.
//!
//! No dictionary of terms can be asked for the middle of a word. So each segment keeps its words
//! in one text, which grows with the vocabulary and not with the number of contracts.

use std::collections::HashMap;

use contract::matching::{is_ending, singulars, starts_compound, stem};
use memchr::memmem::Finder;
use tantivy::InvertedIndexReader;

use super::{Error, Snapshot};

const MIN_WORD: usize = 5;
/// Of a compound's parts. `border` is not made from `order`.
const MIN_PART: usize = 3;
/// A shorter word holds another by chance, as `corporate` holds `rate`, unless its rest is a word.
const MIN_SURE_COMPOUND: usize = 10;
const MAX_READ_PER_SEGMENT: usize = 1024;
const MAX_CHECKED: usize = 256;

/// A segment's words of letters alone.
pub(super) struct Vocabulary {
    /// A line for each.
    text: String,
    /// Where each line starts, and how many documents have its word.
    lines: Vec<(usize, u32)>,
}

impl Vocabulary {
    pub(super) fn read(spellings: &InvertedIndexReader) -> Result<Self, Error> {
        let (mut text, mut lines) = (String::new(), Vec::new());
        let mut stream = spellings.terms().stream()?;
        while let Some((spelling, info)) = stream.next() {
            let word = String::from_utf8_lossy(spelling);
            if word.chars().count() >= MIN_WORD && !word.contains(|c: char| c.is_ascii_digit()) {
                lines.push((text.len(), info.doc_freq));
                text.extend([&*word, "\n"]);
            }
        }
        text.shrink_to_fit();
        Ok(Self { text, lines })
    }

    /// Each word that has the needle, with the needle's place in it and its number of documents.
    fn holding<'a>(&'a self, needle: &Finder) -> impl Iterator<Item = (&'a str, usize, u32)> {
        let places = needle.find_iter(self.text.as_bytes());
        places.take(MAX_READ_PER_SEGMENT).map(|at| {
            let next = self.lines.partition_point(|(start, _)| *start <= at);
            let (start, count) = self.lines[next - 1];
            let end = self.lines.get(next).map_or(self.text.len(), |line| line.0);
            (&self.text[start..end - 1], at - start, count)
        })
    }
}

/// A word of the index, and the typed one in it.
pub(super) struct Holder {
    pub(super) spelling: String,
    /// `None` if it is the typed word itself, in the singular or the plural.
    pub(super) part: Option<String>,
}

impl Snapshot {
    /// The commonest words that hold one of the forms of a word. If the index does not know that
    /// word, it is given the benefit of the doubt, and may be half typed.
    pub(super) fn holders(
        &self,
        forms: &[&str],
        is_known: bool,
        limit: usize,
    ) -> Result<Vec<Holder>, Error> {
        let length = |text: &str| text.chars().count();
        let singulars = Vec::from_iter(forms.iter().flat_map(|form| singulars(form)));
        let singulars = singulars.iter().filter(|form| length(form) > MIN_PART);
        let typed = forms.iter().filter(|form| length(form) >= MIN_PART);
        let needles = typed
            .map(|form| (*form, true))
            .chain(singulars.map(|form| (form.as_str(), false)));

        // By spelling: the part, what stands before and after it, and the number of documents.
        let mut found: HashMap<&str, (&str, [&str; 2], u32)> = HashMap::new();
        for (part, is_typed) in needles {
            let finder = Finder::new(part);
            for (segment, _) in &self.segments {
                for (word, at, count) in segment.vocabulary.holding(&finder) {
                    let (before, after) = (&word[..at], &word[at + part.len()..]);
                    let after = if is_ending(part, after) { "" } else { after };
                    let may_go_on = is_typed && length(part) > MIN_PART;
                    let is_half_typed = !is_known && !before.is_empty();
                    if (before.is_empty() || length(before) >= MIN_PART)
                        && (after.is_empty()
                            || starts_compound(part, after)
                            || (may_go_on && (is_half_typed || length(after) >= MIN_PART)))
                    {
                        found.entry(word).or_insert((part, [before, after], 0)).2 += count;
                    }
                }
            }
        }
        let mut found = Vec::from_iter(found);
        let is_compound = |[before, after]: &[&str; 2]| !before.is_empty() || !after.is_empty();
        found.sort_unstable_by(|(a, (_, a_rest, a_count)), (b, (_, b_rest, b_count))| {
            (is_compound(a_rest), b_count, a).cmp(&(is_compound(b_rest), a_count, b))
        });
        let mut holders = Vec::new();
        for (spelling, (part, rest, _)) in found.into_iter().take(MAX_CHECKED) {
            let mut is_sure =
                length(part) > MIN_PART && (!is_known || length(spelling) >= MIN_SURE_COMPOUND);
            if !is_sure {
                is_sure = true;
                for side in rest.iter().filter(|side| !side.is_empty()) {
                    is_sure &= self.documents_with(&stem(side))? > 0;
                }
            }
            if is_sure {
                let part = is_compound(&rest).then(|| part.to_owned());
                holders.push(Holder {
                    spelling: spelling.to_owned(),
                    part,
                });
            }
            if holders.len() == limit {
                break;
            }
        }
        Ok(holders)
    }
}
