//! Turns a plain document into weighted words, labels and a card for its hit.

use std::collections::{BTreeSet, HashMap};

use contract::matching::{Shape, split};
use tantivy::TantivyDocument;

use super::analysis::Analyzer;
use super::labels::{OPEN_INCIDENT, cleaned};
use super::schema::{
    CARD, Card, HUMPED, IS_PRODUCT, KEY, LABELS, MAX_WORDS, ORDER, POPULARITY, PUBLISHED_AT,
    SPELLINGS, STANDING, STEMS, key, whole,
};
use super::{ContractDocument, FacetKind, FieldDocument, ProductDocument};

/// How much a word counts, by where it stands.
mod weight {
    pub(super) const TITLE: u8 = 8;
    pub(super) const ID: u8 = 6;
    pub(super) const LINK: u8 = 5;
    pub(super) const OBJECT: u8 = 4;
    pub(super) const FIELD: u8 = 3;
    pub(super) const LABEL: u8 = 3;
    pub(super) const PURPOSE: u8 = 3;
    pub(super) const PROSE: u8 = 1;
}

/// In which of the lists of spellings a word belongs.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Spelt {
    #[default]
    Never,
    Humped,
    Plain,
}

impl From<Shape> for Spelt {
    fn from(shape: Shape) -> Self {
        match shape {
            Shape::Compound => Self::Humped,
            _ => Self::Plain,
        }
    }
}

fn start_of(text: &str, bytes: usize) -> String {
    text[..text.floor_char_boundary(bytes)].to_owned()
}

struct Draft<'a> {
    analyzer: &'a mut Analyzer,
    /// By the analyzer's number: the greatest weight, how often it occurs, and how it is spelt.
    words: HashMap<usize, (u8, u32, Spelt)>,
    links: BTreeSet<String>,
    document: TantivyDocument,
}

impl<'a> Draft<'a> {
    fn new(analyzer: &'a mut Analyzer) -> Self {
        Self {
            analyzer,
            words: HashMap::new(),
            links: BTreeSet::new(),
            document: TantivyDocument::new(),
        }
    }

    fn note(&mut self, written: &str, weight: u8, spelt: Spelt) {
        let number = self.analyzer.number(written);
        for number in [number]
            .into_iter()
            .chain(self.analyzer.numbered(number).written_out)
        {
            let noted = self.words.entry(number).or_default();
            *noted = (noted.0.max(weight), noted.1 + 1, noted.2.max(spelt));
        }
    }

    /// What the links lead to is left to the search, so a change of the glossary outdates nothing.
    fn link(&mut self, slugs: &[String]) {
        self.names(slugs, weight::LABEL);
        self.links
            .extend(slugs.iter().map(|slug| whole::link(slug)));
    }

    fn prose<T: AsRef<str>>(&mut self, texts: impl IntoIterator<Item = T>, weight: u8) {
        for text in texts {
            let text = text.as_ref();
            split(text, |span, shape| {
                self.note(&text[span], weight, shape.into())
            });
        }
    }

    /// A name counts as one word too, so `net revenue` prefers `net_revenue` to the two apart.
    fn names<T: AsRef<str>>(&mut self, names: impl IntoIterator<Item = T>, weight: u8) {
        for name in names {
            let name = name.as_ref();
            let mut is_whole = false;
            split(name, |span, shape| {
                is_whole |= span.len() == name.len() && shape != Shape::Pair;
                self.note(&name[span], weight, shape.into());
            });
            self.note(name, weight + u8::from(is_whole), Spelt::Never);
        }
    }

    fn label<T: AsRef<str>>(&mut self, kind: FacetKind, values: impl IntoIterator<Item = T>) {
        for value in values.into_iter().map(|value| cleaned(value.as_ref())) {
            if !value.is_empty() {
                self.document
                    .add_text(LABELS.0, format!("{}:{value}", kind.as_str()));
            }
        }
    }

    fn finish(mut self, card: &Card, is_in_force: bool, is_product: bool) -> TantivyDocument {
        self.names([&card.title], weight::TITLE);
        self.names([&card.id], weight::ID);
        self.names(
            [&card.owner]
                .into_iter()
                .chain(&card.domain)
                .chain(&card.tags),
            weight::LABEL,
        );
        self.prose([&card.purpose], weight::PURPOSE);
        self.label(FacetKind::Owner, [&card.owner]);
        self.label(FacetKind::Domain, &card.domain);

        let mut terms = vec![whole::id(&card.id)];
        for name in [&card.id, &card.title] {
            terms.push(whole::name(name));
            terms.push(whole::stems(self.analyzer.words(name, MAX_WORDS).iter()));
        }
        let mut weights: HashMap<&str, (u8, u32)> = HashMap::new();
        let (mut spellings, mut humped) = (String::new(), String::new());
        for (number, (weight, count, spelt)) in &self.words {
            let word = self.analyzer.numbered(*number);
            let sum = weights.entry(&word.stem).or_default();
            *sum = (sum.0.max(*weight), sum.1 + count);
            match spelt {
                Spelt::Plain => spellings.extend([word.plain.as_str(), " "]),
                Spelt::Humped => humped.extend([word.plain.as_str(), " "]),
                Spelt::Never => {}
            }
        }
        weights.extend(
            self.links
                .iter()
                .map(|link| (link.as_str(), (weight::LINK, 1))),
        );
        let mut stems = terms.join(" ");
        for (stem, (weight, count)) in &weights {
            for _ in 0..u32::from(*weight) + count.ilog(3).min(2) {
                stems.extend([" ", stem]);
            }
        }
        // A contract with thousands of words has any of them by chance.
        let focus = 1.0 / (1.0 + 0.3 * (weights.len() as f64 / 200.0).ln_1p());
        let standing = if is_in_force { focus } else { 0.9 * focus };

        let mut document = self.document;
        let title = start_of(&card.title.to_lowercase(), 100);
        document.add_text(KEY, key(is_product, &card.id));
        document.add_text(STEMS, stems);
        document.add_text(SPELLINGS, spellings);
        document.add_text(HUMPED, humped);
        document.add_bytes(CARD, &serde_json::to_vec(card).unwrap_or_default());
        document.add_text(ORDER.0, format!("{title}\n{}", card.id));
        document.add_f64(STANDING.0, standing);
        document.add_bool(IS_PRODUCT.0, is_product);
        document
    }
}

pub(super) fn of_contract(
    analyzer: &mut Analyzer,
    contract: ContractDocument<'_>,
) -> TantivyDocument {
    let mut card = Card {
        id: contract.id.to_owned(),
        title: start_of(contract.title, 1000),
        owner: contract.owner.to_owned(),
        domain: contract.domain.map(cleaned),
        purpose: start_of(contract.purpose, 2000),
        platform: contract.production_platform.map(cleaned),
        freshness: contract.freshness,
        fields: Vec::new(),
        tags: contract.tags.to_vec(),
        objects: Vec::new(),
    };
    let mut draft = Draft::new(analyzer);
    draft.names(&contract.names, weight::LABEL);
    draft.prose([&contract.purpose[card.purpose.len()..]], weight::PROSE);
    draft.prose(&contract.prose, weight::PROSE);
    draft.link(&contract.links);
    for object in &contract.objects {
        draft.names(object.all_names(), weight::OBJECT);
        draft.names(object.tags, weight::LABEL);
        draft.link(&object.links);
        draft.prose(object.description, weight::PROSE);
        card.objects
            .extend(object.business_name.map(|name| start_of(name, 200)));
    }
    for FieldDocument { path, field } in contract.fields {
        draft.names(field.all_names(), weight::FIELD);
        draft.names(field.tags, weight::FIELD);
        draft.link(&field.links);
        draft.prose(field.description, weight::PROSE);
        let meaning = start_of(field.description.unwrap_or_default(), 1000);
        let business_name = start_of(field.business_name.unwrap_or_default(), 200);
        card.fields.push((
            path,
            field.name.to_owned(),
            meaning,
            business_name,
            field.links,
        ));
    }
    let popularity = (u64::from(contract.is_in_force) << 31) | contract.readers as u64;
    let published_at = contract.published_at.try_into().unwrap_or_default();
    draft.document.add_u64(POPULARITY.0, popularity);
    draft.document.add_u64(PUBLISHED_AT.0, published_at);

    draft.label(FacetKind::Status, [contract.status]);
    draft.label(FacetKind::Health, [contract.health]);
    draft.label(
        FacetKind::Incident,
        contract.has_open_incident.then_some(OPEN_INCIDENT),
    );
    for (kind, value) in contract.labels {
        draft.label(kind, [value]);
    }
    draft.finish(&card, contract.is_in_force, false)
}

pub(super) fn of_product(analyzer: &mut Analyzer, product: ProductDocument<'_>) -> TantivyDocument {
    let card = Card {
        id: product.id.to_owned(),
        title: product.name.to_owned(),
        owner: product.owner.to_owned(),
        domain: product.domain.map(str::to_owned),
        purpose: start_of(product.purpose, 2000),
        tags: product.tags.to_vec(),
        ..Card::default()
    };
    let mut draft = Draft::new(analyzer);
    draft.label(FacetKind::Status, [product.status]);
    draft.label(FacetKind::Product, [product.name]);
    draft.finish(&card, product.is_in_force, true)
}
