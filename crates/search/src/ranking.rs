//! Scores the documents that have a query's words, and picks one page of them.
//!
//! Each term's list of documents is read once into an array of scores. That costs a few
//! nanoseconds for a match, where a tree of tantivy's queries costs tens.

use contract::matching::stands_alone;
use tantivy::DocId;
use tantivy::schema::IndexRecordOption;

use super::analysis::Analyzer;
use super::highlight::Marker;
use super::labels::Tally;
use super::snapshot::{Segment, Snapshot, is_alive};
use super::terms::{Clause, Role, Terms};
use super::{ContractHit, Error, Found, Request, SortOrder, schema};

/// So many of the best are looked at closely, for whether the words stand together.
const FINALISTS: usize = 20;
const MAX_PRODUCTS: usize = 3;

/// Of each document of a segment, its score and a bit for each word that it has.
struct Scores {
    of_all: Vec<(f32, u16)>,
    matching: Vec<DocId>,
}

impl Scores {
    /// Leaves the documents that have at least so many words.
    fn keep_with(&mut self, words: usize) {
        if words <= 1 {
            return;
        }
        let mut length = 0;
        for place in 0..self.matching.len() {
            let doc = self.matching[place];
            self.matching[length] = doc;
            length += usize::from(self.of_all[doc as usize].1.count_ones() as usize >= words);
        }
        self.matching.truncate(length);
    }
}

/// For each document, how many of the other words of a synonym it has.
fn companions(segment: &Segment, clause: &Clause) -> Result<Vec<u8>, Error> {
    let mut counts = vec![0; segment.rows.len()];
    for stem in &clause.with {
        let Some(info) = segment.stems.terms().get(stem)? else {
            break;
        };
        let mut list = segment
            .stems
            .read_block_postings_from_terminfo(&info, IndexRecordOption::Basic)?;
        while !list.docs().is_empty() {
            for doc in list.docs() {
                counts[*doc as usize] += 1;
            }
            list.advance();
        }
    }
    Ok(counts)
}

fn score(segment: &Segment, terms: &Terms) -> Result<Scores, Error> {
    let (mut of_all, mut matching) = (Vec::new(), Vec::new());
    for clause in &terms.clauses {
        let Some(info) = segment.stems.terms().get(&clause.term)? else {
            continue;
        };
        if of_all.is_empty() {
            of_all = vec![(0.0_f32, 0_u16); segment.rows.len()];
        }
        let weight = clause.weight * terms.share_of(clause.words);
        let mut list = segment
            .stems
            .read_block_postings_from_terminfo(&info, IndexRecordOption::WithFreqs)?;
        // No branch depends on a document, since the processor would guess half of them wrong.
        let (counts, read_before) = match clause.role {
            Role::Reading => (u32::MAX, clause.words),
            Role::Compound => (u32::MAX, 0),
            Role::Name => (1, 0),
        };
        let companions = match clause.with.is_empty() {
            true => None,
            false => Some(companions(segment, clause)?),
        };
        while !list.docs().is_empty() {
            let mut length = matching.len();
            matching.resize(length + list.docs().len(), 0);
            for (doc, count) in list.docs().iter().zip(list.freqs()) {
                let is_alone =
                    |found: &Vec<u8>| usize::from(found[*doc as usize]) < clause.with.len();
                if companions.as_ref().is_some_and(is_alone) {
                    continue;
                }
                let (score, words) = &mut of_all[*doc as usize];
                matching[length] = *doc;
                length += usize::from(*words == 0);
                let times = counts.min(*count) * u32::from(*words & read_before == 0);
                *score += weight * times as f32;
                *words |= clause.words;
            }
            matching.truncate(length);
            list.advance();
        }
    }
    Ok(Scores { of_all, matching })
}

/// The best few of a segment: by rank, and then by title.
struct Best {
    most: usize,
    /// The lower the key, the better.
    kept: Vec<(u64, DocId)>,
    cut: u64,
}

struct Candidate<'a> {
    rank: u32,
    order: &'a [u8],
    segment: &'a Segment,
    doc: DocId,
}

impl Best {
    fn new(most: usize) -> Self {
        Self {
            most,
            kept: Vec::new(),
            cut: u64::MAX,
        }
    }

    fn offer(&mut self, rank: u32, place: u32, doc: DocId) {
        let key = (u64::from(!rank) << 32) | u64::from(place);
        if key < self.cut {
            self.kept.push((key, doc));
            if self.kept.len() / 2 > self.most {
                self.cut = self.kept.select_nth_unstable(self.most).1.0;
                self.kept.truncate(self.most);
            }
        }
    }

    fn of(self, segment: &Segment) -> impl Iterator<Item = Candidate<'_>> {
        self.kept.into_iter().map(move |(key, doc)| Candidate {
            rank: !(key >> 32) as u32,
            order: &segment.order[key as u32 as usize],
            segment,
            doc,
        })
    }
}

fn keep_best(candidates: &mut Vec<Candidate<'_>>, most: usize) {
    candidates.sort_unstable_by(|a, b| (b.rank, a.order).cmp(&(a.rank, b.order)));
    candidates.truncate(most);
}

impl Snapshot {
    /// The scores in each segment, and the most words that any document has.
    fn scores(&self, terms: &Terms) -> Result<(Vec<Scores>, usize), Error> {
        let (mut all, mut most) = (Vec::new(), 0);
        for (segment, alive) in &self.segments {
            let mut scores = score(segment, terms)?;
            if let Some(alive) = alive {
                scores.matching.retain(|doc| alive.is_alive(*doc));
            }
            for doc in scores.matching.iter().map(|doc| *doc as usize) {
                if most == terms.shares.len() {
                    break;
                }
                most = most.max(scores.of_all[doc].1.count_ones() as usize);
            }
            all.push(scores);
        }
        Ok((all, most))
    }

    pub(super) fn find(&self, request: &Request) -> Result<Found, Error> {
        let Request {
            search,
            synonyms,
            range,
            ..
        } = request;
        let mut analyzer = Analyzer::new();
        let mut terms = self.terms(&mut analyzer, &search.text, synonyms, false)?;
        let words = terms.shares.len();
        let (mut scores, mut most) = self.scores(&terms)?;
        if most < words && words > 1 {
            // One of the words may be a slip that happens to be a word.
            let doubted = self.terms(&mut analyzer, &search.text, synonyms, true)?;
            let (other_scores, other_most) = self.scores(&doubted)?;
            if other_most == words {
                (terms, scores, most) = (doubted, other_scores, other_most);
            }
        }
        // If nothing has all the words of a sentence, more than half will do. Not so of a name.
        let is_sentence = search.text.contains(|c| c == ' ' || stands_alone(c));
        let needed = if most < words && is_sentence {
            words / 2 + 1
        } else {
            words
        };

        let order = search.order.in_effect(words > 0);
        let mut tally = Tally::new(&self.labels, &search.filters);
        let (mut total, mut contracts, mut products) = (0, Vec::new(), Vec::new());
        let wanted = range.end.max(FINALISTS);
        let shares: [f32; 17] = std::array::from_fn(|found| (found as f32 / words as f32).powi(2));
        for ((segment, alive), scores) in self.segments.iter().zip(&mut scores) {
            let (mut best, mut best_products) = (Best::new(wanted), Best::new(MAX_PRODUCTS));
            let mut consider = |doc: DocId, score: f32| {
                let row = &segment.rows[doc as usize];
                if !row.is_product && tally.count(segment.labels(row)) {
                    total += 1;
                    best.offer(order.rank(row, score), row.place, doc);
                } else if row.is_product && score > 0.0 && tally.passes(segment.labels(row)) {
                    best_products.offer(SortOrder::Relevance.rank(row, score), row.place, doc);
                }
            };
            if words == 0 {
                let all = 0..segment.rows.len() as DocId;
                all.filter(|doc| is_alive(alive.as_ref(), *doc))
                    .for_each(|doc| consider(doc, 0.0));
            }
            scores.keep_with(needed);
            for doc in &scores.matching {
                let (score, found) = scores.of_all[*doc as usize];
                consider(*doc, score * shares[found.count_ones() as usize]);
            }
            contracts.extend(best.of(segment));
            products.extend(best_products.of(segment));
        }
        keep_best(&mut contracts, wanted);
        keep_best(
            &mut products,
            if range.start == 0 { MAX_PRODUCTS } else { 0 },
        );

        let mut marker = Marker::new(&terms, analyzer);
        let products = products
            .iter()
            .map(|hit| Ok(marker.product(hit.segment.card(hit.doc)?)));
        Ok(Found {
            total,
            products: products.collect::<Result<_, Error>>()?,
            contracts: page(&contracts, &mut marker, request, words > 1)?,
            facets: tally.facets(),
            is_partial: total > 0 && most < words,
            corrections: terms.corrections.clone(),
        })
    }
}

/// The finalists are the same whatever the page, so paging neither skips nor repeats a hit.
fn page(
    best: &[Candidate<'_>],
    marker: &mut Marker<'_>,
    Request {
        search,
        range,
        is_shown,
        ..
    }: &Request,
    has_several_words: bool,
) -> Result<Vec<ContractHit>, Error> {
    let is_reordered =
        has_several_words && search.order == SortOrder::Relevance && range.start < FINALISTS;
    let read = if is_reordered {
        0..range.end.max(FINALISTS)
    } else {
        range.clone()
    };
    let mut hits = Vec::new();
    for (place, candidate) in best.iter().enumerate().take(read.end).skip(read.start) {
        let (shown, together) = if *is_shown || (is_reordered && place < FINALISTS) {
            marker.contract(candidate.segment.card(candidate.doc)?)
        } else {
            let id = schema::id_in_order(candidate.order);
            (
                ContractHit {
                    id,
                    ..ContractHit::default()
                },
                0.0,
            )
        };
        hits.push((
            f32::from_bits(candidate.rank) * (1.0 + together * together),
            shown,
        ));
    }
    if is_reordered {
        let finalists = FINALISTS.min(hits.len());
        hits[..finalists].sort_by(|a, b| b.0.total_cmp(&a.0));
    }
    let hits = hits
        .into_iter()
        .skip(range.start - read.start)
        .take(range.len());
    Ok(hits.map(|(_, shown)| shown).collect())
}
