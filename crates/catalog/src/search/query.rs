//! Turns what somebody typed into a query. Nothing is an operator, so nothing is an error.

use tantivy::Term;
use tantivy::query::{
    AllQuery, BooleanQuery, BoostQuery, ConstScoreQuery, FuzzyTermQuery, Occur, Query, TermQuery,
};
use tantivy::schema::{Field, IndexRecordOption};

use super::document::{self, Fields};
use super::{FacetKind, Search, analysis};

const MOST_WORDS: usize = 32;
const MOST_FILTERS: usize = 100;

pub(super) struct Request {
    whole: String,
    /// Each run of letters: first whole, then in parts if it has humps.
    pub(super) runs: Vec<Vec<Word>>,
    filters: Vec<(FacetKind, String)>,
}

pub(super) struct Word {
    pub(super) plain: String,
    pub(super) stem: String,
}

impl Word {
    /// How many slips are forgiven when nothing fits exactly.
    pub(super) fn slips(&self) -> u8 {
        match self.plain.chars().count() {
            0..4 => 0,
            4..8 => 1,
            _ => 2,
        }
    }

    fn query(&self, fields: Fields, fuzzy: bool) -> Box<dyn Query> {
        let stem = |field, boost| boosted(term(Term::from_field_text(field, &self.stem)), boost);
        let plain = |field| Term::from_field_text(field, &self.plain);
        let start = |field, boost| {
            boosted(
                Box::new(FuzzyTermQuery::new_prefix(plain(field), 0, true)),
                boost,
            )
        };
        let near = |field, boost| {
            boosted(
                Box::new(FuzzyTermQuery::new(plain(field), self.slips(), true)),
                boost,
            )
        };
        let mut ways = vec![
            stem(fields.title, 6.0),
            stem(fields.names, 2.0),
            stem(fields.prose, 1.0),
            start(fields.plain_title, 4.0),
            start(fields.plain_all, 0.3),
        ];
        if fuzzy {
            ways.extend([near(fields.plain_title, 3.0), near(fields.plain_all, 0.2)]);
        }
        Box::new(BooleanQuery::union(ways))
    }
}

fn term(term: Term) -> Box<dyn Query> {
    Box::new(TermQuery::new(term, IndexRecordOption::WithFreqs))
}

fn boosted(query: Box<dyn Query>, boost: f32) -> Box<dyn Query> {
    Box::new(BoostQuery::new(query, boost))
}

fn has(field: Field, kind: FacetKind, value: &str) -> Box<dyn Query> {
    let facet = Term::from_facet(field, &document::facet(kind, value));
    Box::new(TermQuery::new(facet, IndexRecordOption::Basic))
}

impl Request {
    pub(super) fn parse(search: &Search) -> Self {
        let mut filters = search.filters.clone();
        let mut rest = Vec::new();
        for piece in search.text.split_whitespace() {
            let typed = piece.split_once(':').filter(|(_, value)| !value.is_empty());
            match typed.and_then(|(kind, value)| Some((FacetKind::parse(kind)?, value))) {
                Some((kind, value)) => filters.push((kind, value.to_owned())),
                None => rest.push(piece),
            }
        }
        filters.truncate(MOST_FILTERS);
        let text = rest.join(" ");
        let (mut plain, mut stemmed) = (analysis::plain(), analysis::stemmed());
        let words = |run: std::ops::Range<usize>| {
            let plains = analysis::tokens(&mut plain, &text[run.clone()]).into_iter();
            let pairs = plains
                .zip(analysis::tokens(&mut stemmed, &text[run]))
                .take(MOST_WORDS);
            pairs
                .map(|(plain, stem)| Word {
                    plain: plain.text,
                    stem: stem.text,
                })
                .collect()
        };
        Self {
            runs: analysis::runs(&text)
                .into_iter()
                .take(MOST_WORDS)
                .map(words)
                .collect(),
            whole: text.to_lowercase(),
            filters,
        }
    }

    pub(super) fn is_filtered_by(&self, kind: FacetKind) -> bool {
        self.filters.iter().any(|(own, _)| *own == kind)
    }

    /// `ignored` leaves out the filters of one kind, to count its other values.
    pub(super) fn query(
        &self,
        fields: Fields,
        fuzzy: bool,
        ignored: Option<FacetKind>,
    ) -> BooleanQuery {
        let mut clauses: Vec<(Occur, Box<dyn Query>)> = Vec::new();
        if self.runs.is_empty() {
            clauses.push((Occur::Must, Box::new(AllQuery)));
        }
        for run in &self.runs {
            let mut ways = run.iter().map(|word| word.query(fields, fuzzy));
            let mut either = Vec::from_iter(ways.next());
            if run.len() > 1 {
                either.push(Box::new(BooleanQuery::intersection(ways.collect())));
            }
            clauses.push((Occur::Must, Box::new(BooleanQuery::union(either))));
        }
        let exact = TermQuery::new(
            Term::from_field_text(fields.exact, &self.whole),
            IndexRecordOption::Basic,
        );
        clauses.push((
            Occur::Should,
            Box::new(ConstScoreQuery::new(Box::new(exact), 1000.0)),
        ));

        for kind in FacetKind::ALL
            .into_iter()
            .filter(|kind| Some(*kind) != ignored)
        {
            let wanted = self.filters.iter().filter(|(own, _)| *own == kind);
            let any: Vec<_> = wanted
                .map(|(_, value)| has(fields.facets, kind, value))
                .collect();
            if !any.is_empty() {
                let any = Box::new(BooleanQuery::union(any));
                clauses.push((Occur::Must, Box::new(ConstScoreQuery::new(any, 0.0))));
            } else if kind == FacetKind::Status {
                clauses.push((Occur::MustNot, has(fields.facets, kind, "retired")));
            }
        }
        BooleanQuery::new(clauses)
    }
}
