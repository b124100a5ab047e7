//! Marks the words that made a contract a hit.

use std::collections::HashMap;
use std::ops::Range;

use contract::matching::{fold, split, written_out};

use super::analysis::Analyzer;
use super::schema::{Card, whole};
use super::terms::{Clause, Role, Terms};
use super::{ContractHit, FieldMatch, Marked, ProductHit};

const EXCERPT_CHARS: usize = 180;
const MAX_TAGS: usize = 5;

pub(super) struct Marker<'a> {
    terms: &'a Terms,
    analyzer: Analyzer,
    /// The clauses that need no other word.
    by_term: HashMap<&'a str, Vec<&'a Clause>>,
    phrases: Vec<&'a Clause>,
    /// How the terms begin, or for compounds what they hold. Most words are told from them by
    /// that, without being stemmed.
    starts: Vec<&'a [u8]>,
    parts: Vec<&'a str>,
}

impl<'a> Marker<'a> {
    pub(super) fn new(terms: &'a Terms, analyzer: Analyzer) -> Self {
        let (mut by_term, mut phrases) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        let (mut starts, mut parts) = (Vec::new(), Vec::new());
        // Stemming may change the last two letters of what it leaves: `dying` is `die`.
        let start = |term: &'a String| {
            &term.as_bytes()[..term.len().saturating_sub(2).clamp(1, 3).min(term.len())]
        };
        for clause in terms
            .clauses
            .iter()
            .filter(|clause| clause.role != Role::Name)
        {
            match &clause.part {
                Some(part) => parts.push(part.as_str()),
                None => starts.extend(clause.with.iter().chain([&clause.term]).map(start)),
            }
            match clause.with.is_empty() {
                true => by_term
                    .entry(clause.term.as_str())
                    .or_default()
                    .push(clause),
                false => phrases.push(clause),
            }
        }
        starts.sort_unstable();
        starts.dedup();
        parts.sort_unstable();
        parts.dedup();
        Self {
            terms,
            analyzer,
            by_term,
            phrases,
            starts,
            parts,
        }
    }

    fn may_be_hit(&self, written: &str) -> bool {
        let begins_with = |start: &&[u8]| {
            let own = written.as_bytes().get(..start.len());
            own.is_some_and(|own| own.eq_ignore_ascii_case(start))
        };
        let holds_part = || {
            let lower = written.to_ascii_lowercase();
            self.parts.iter().any(|part| lower.contains(part))
        };
        !written.is_ascii()
            || self.starts.iter().any(begins_with)
            || (!self.parts.is_empty() && holds_part())
    }

    /// The analyzer's numbers for a word, as it is and written out. None if it cannot be a hit.
    fn forms(&mut self, written: &str) -> impl Iterator<Item = usize> + use<> {
        let number = self
            .may_be_hit(written)
            .then(|| self.analyzer.number(written));
        let other = number.and_then(|number| self.analyzer.numbered(number).written_out);
        number.into_iter().chain(other)
    }

    fn stem(&self, number: usize) -> &str {
        &self.analyzer.numbered(number).stem
    }

    fn clauses(&self, term: &str) -> &[&'a Clause] {
        self.by_term.get(term).map_or(&[], Vec::as_slice)
    }

    /// The words of the query that this one stands for by itself.
    fn words_of(&mut self, written: &str) -> u16 {
        let forms = self.forms(written);
        let clauses = forms.flat_map(|number| self.clauses(self.stem(number)));
        clauses.fold(0, |all, clause| all | clause.words)
    }

    /// Where the text has words of the query, and which it has.
    fn find(&mut self, text: &str) -> (Vec<Range<usize>>, u16) {
        let (mut words, mut spans, mut all) = (Vec::new(), Vec::new(), 0);
        if self.by_term.is_empty() {
            return (spans, all);
        }
        split(text, |span, _| {
            for number in self.forms(&text[span.clone()]) {
                words.push((span.clone(), number));
            }
        });
        for (span, number) in &words {
            for clause in self.clauses(self.stem(*number)) {
                all |= clause.words;
                let part = clause.part.as_ref();
                let part = part.and_then(|part| place_of(part, text, span.clone()));
                spans.push(part.unwrap_or(span.clone()));
            }
        }
        for phrase in &self.phrases {
            let stems = || phrase.with.iter().chain([&phrase.term]);
            if stems().all(|stem| words.iter().any(|(_, number)| self.stem(*number) == stem)) {
                all |= phrase.words;
                let is_own = |number: usize| stems().any(|stem| self.stem(number) == stem);
                let own = words.iter().filter(|(_, number)| is_own(*number));
                spans.extend(own.map(|(span, _)| span.clone()));
            }
        }
        spans.sort_unstable_by_key(|span| span.start);
        spans.dedup_by(|next, last| {
            let touches = last.end >= next.start;
            if touches {
                last.end = last.end.max(next.end);
            }
            touches
        });
        (spans, all)
    }

    /// The same for a link to the glossary, which the words find by any of its term's names.
    fn find_in_link(&mut self, slug: &str) -> (Vec<Range<usize>>, u16) {
        let (spans, words) = self.find_in_name(slug);
        let clauses = self.clauses(&whole::link(slug)).iter();
        match clauses.fold(0, |all, clause| all | clause.words) {
            0 => (spans, words),
            named => (Vec::from_iter(Some(0..slug.len())), words | named),
        }
    }

    /// The same, and `netrevenue` finds all of `net_revenue`.
    fn find_in_name(&mut self, name: &str) -> (Vec<Range<usize>>, u16) {
        if name.is_empty() {
            return (Vec::new(), 0);
        }
        let (spans, words) = self.find(name);
        match self.words_of(name) {
            whole if whole & !words != 0 => (Vec::from_iter(Some(0..name.len())), words | whole),
            _ => (spans, words),
        }
    }

    fn name(&mut self, name: &str) -> Marked {
        pieces(name, self.find_in_name(name).0)
    }

    /// One line of a Markdown text, from shortly before its first hit.
    fn excerpt(&mut self, text: &str) -> Marked {
        let line = Vec::from_iter(text.split_whitespace())
            .join(" ")
            .replace("**", "")
            .replace('`', "");
        let first = self.find(&line).0.first().map_or(0, |hit| hit.start);
        let lead = line.floor_char_boundary(first.saturating_sub(EXCERPT_CHARS / 2));
        let start = match lead {
            0 => 0,
            _ => line[lead..first]
                .find(' ')
                .map_or(lead, |space| lead + space + 1),
        };
        let mut rest = line[start..].chars();
        let shown: String = rest.by_ref().take(EXCERPT_CHARS).collect();
        let dots = |is_cut: bool| if is_cut { "…" } else { "" };
        let shown = format!("{}{shown}{}", dots(start > 0), dots(rest.next().is_some()));
        pieces(&shown, self.find(&shown).0)
    }

    /// The field with the most of the query, in its name for choice, and how much that is.
    fn best_field(&mut self, card: &Card) -> Option<(FieldMatch, f32)> {
        if self.by_term.is_empty() {
            return None;
        }
        let mut best = None;
        let mut best_fit = (0.0, 0.0, 0);
        for field in &card.fields {
            let (_, name, meaning, business_name, links) = field;
            let in_name = self.find_in_name(name).1 | self.find_in_name(business_name).1;
            let in_name = links
                .iter()
                .fold(in_name, |all, link| all | self.find_in_link(link).1);
            let anywhere = in_name | self.find(meaning).1;
            let brevity = if in_name == 0 {
                0
            } else {
                usize::MAX - name.len()
            };
            let fit = (
                self.terms.share_of(anywhere),
                self.terms.share_of(in_name),
                brevity,
            );
            if fit > best_fit {
                (best, best_fit) = (Some(field), fit);
            }
        }
        let (path, name, meaning, business_name, links) = best?;
        let mut links = links.iter().map(|link| (link, self.find_in_link(link).0));
        let term = links.find(|(_, spans)| !spans.is_empty());
        let term = term.map(|(link, spans)| pieces(&link.replace('-', " "), spans));
        let field = FieldMatch {
            path: path.clone(),
            name: self.name(name),
            business_name: self.name(business_name),
            term: term.unwrap_or_default(),
            meaning: self.excerpt(meaning),
        };
        Some((field, best_fit.0))
    }

    fn those_marked(&mut self, names: &[String]) -> Vec<Marked> {
        let names = names.iter().map(|name| self.name(name));
        let marked = names.filter(|name| name.iter().any(|(_, is_marked)| *is_marked));
        marked.take(MAX_TAGS).collect()
    }

    /// With the greatest share of the query that stands in one place.
    pub(super) fn contract(&mut self, card: Card) -> (ContractHit, f32) {
        let (field, in_field) = self.best_field(&card).unzip();
        let at_top = self.find_in_name(&card.title).1 | self.find(&card.purpose).1;
        let together = self
            .terms
            .share_of(at_top)
            .max(in_field.unwrap_or_default());
        let shown = ContractHit {
            tags: self.those_marked(&card.tags),
            objects: self.those_marked(&card.objects),
            title: self.name(&card.title),
            purpose: self.excerpt(&card.purpose),
            id: card.id,
            field,
            platform: card.platform,
            freshness: card.freshness,
        };
        (shown, together)
    }

    pub(super) fn product(&mut self, card: Card) -> ProductHit {
        ProductHit {
            marked_name: self.name(&card.title),
            marked_purpose: self.excerpt(&card.purpose),
            id: card.id,
            name: card.title,
            owner: card.owner,
            domain: card.domain,
        }
    }
}

/// Where a folded part is in the word that stands at `word` in the text.
fn place_of(part: &str, text: &str, word: Range<usize>) -> Option<Range<usize>> {
    if text[word.clone()].is_ascii() {
        let start = word.start + text[word].to_ascii_lowercase().find(part)?;
        return Some(start..start + part.len());
    }
    [false, true].into_iter().find_map(|is_written_out| {
        // For each byte of the folded word, where its letter starts in the text.
        let (mut folded, mut origins) = (String::new(), Vec::new());
        for (at, letter) in text[word.clone()].char_indices() {
            let letter = letter.to_string();
            let other = written_out(&letter).filter(|_| is_written_out);
            folded.push_str(&fold(&other.unwrap_or(letter)));
            origins.resize(folded.len(), word.start + at);
        }
        let start = folded.find(part)?;
        let end = origins.get(start + part.len()).unwrap_or(&word.end);
        Some(*origins.get(start)?..*end)
    })
}

fn pieces(text: &str, spans: Vec<Range<usize>>) -> Marked {
    let mut pieces = Vec::new();
    let mut done = 0;
    for span in spans {
        let start = span.start.max(done);
        pieces.push((text[done..start].to_owned(), false));
        done = span.end.max(start);
        pieces.push((text[start..done].to_owned(), true));
    }
    pieces.push((text[done..].to_owned(), false));
    pieces.retain(|(piece, _)| !piece.is_empty());
    pieces
}
