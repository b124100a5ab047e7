//! Marks the words that made a contract a hit.

use std::ops::Range;

use super::ProductHit;
use super::analysis::{Analyzer, split};
use super::document::Card;
use super::ranking::Shown;
use super::terms::{Role, Terms};

const EXCERPT_CHARS: usize = 180;
const MOST_TAGS: usize = 5;

/// Pieces of a text, each with whether it is marked.
pub type Marked = Vec<(String, bool)>;

#[derive(Debug, Clone)]
pub struct FieldMatch {
    pub path: String,
    pub name: Marked,
    pub meaning: Marked,
}

pub(super) struct Marker<'a> {
    terms: &'a Terms,
    analyzer: Analyzer,
    /// How the terms begin. Most words are told from them by that, without being stemmed.
    starts: Vec<&'a [u8]>,
}

impl<'a> Marker<'a> {
    pub(super) fn new(terms: &'a Terms, analyzer: Analyzer) -> Self {
        let words = terms
            .clauses
            .iter()
            .filter(|clause| clause.role != Role::Name);
        // Stemming may change the last two letters of what it leaves: `dying` is `die`.
        let start =
            |term: &'a [u8]| &term[..term.len().saturating_sub(2).clamp(1, 3).min(term.len())];
        let mut starts: Vec<&[u8]> = words.map(|clause| start(clause.term.as_bytes())).collect();
        starts.sort_unstable();
        starts.dedup();
        Self {
            terms,
            analyzer,
            starts,
        }
    }

    /// The words of the query that this one stands for.
    fn words_of(&mut self, written: &str) -> u16 {
        let begins_with = |start: &&[u8]| {
            let own = written.as_bytes().get(..start.len());
            own.is_some_and(|own| own.eq_ignore_ascii_case(start))
        };
        if written.is_ascii() && !self.starts.iter().any(begins_with) {
            return 0;
        }
        let stem = &self.analyzer.word(written).stem;
        let clauses = self
            .terms
            .clauses
            .iter()
            .filter(|clause| clause.term == *stem);
        clauses.fold(0, |all, clause| all | clause.words)
    }

    /// Where the text has words of the query, and which it has.
    fn find(&mut self, text: &str) -> (Vec<Range<usize>>, u16) {
        let (mut spans, mut all): (Vec<Range<usize>>, u16) = (Vec::new(), 0);
        if self.starts.is_empty() {
            return (spans, all);
        }
        split(text, |span, _| {
            let words = self.words_of(&text[span.clone()]);
            all |= words;
            match spans.last_mut() {
                _ if words == 0 => {}
                Some(last) if last.end >= span.start => {
                    *last = last.start.min(span.start)..last.end.max(span.end)
                }
                _ => spans.push(span),
            }
        });
        (spans, all)
    }

    /// The same, and `netrevenue` finds all of `net_revenue`.
    fn find_in_name(&mut self, name: &str) -> (Vec<Range<usize>>, u16) {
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
        if self.starts.is_empty() {
            return None;
        }
        let mut best = None;
        let mut best_fit = (0.0, 0.0, 0);
        for field in &card.fields {
            let (_, name, meaning) = field;
            let in_name = self.find_in_name(name).1;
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
        let (path, name, meaning) = best?;
        let field = FieldMatch {
            path: path.clone(),
            name: self.name(name),
            meaning: self.excerpt(meaning),
        };
        Some((field, best_fit.0))
    }

    /// With the greatest share of the query that stands in one place.
    pub(super) fn contract(&mut self, card: Card) -> (Shown, f32) {
        let (field, in_field) = self.best_field(&card).unzip();
        let at_top = self.find_in_name(&card.title).1 | self.find(&card.purpose).1;
        let together = self
            .terms
            .share_of(at_top)
            .max(in_field.unwrap_or_default());
        let tags = card.tags.iter().map(|tag| self.name(tag));
        let tags = tags.filter(|tag| tag.iter().any(|(_, is_marked)| *is_marked));
        let shown = Shown {
            tags: tags.take(MOST_TAGS).collect(),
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
