//! What the index holds about one contract or data product.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use contract::matching::{Shape, split};
use contract::{Contract, Status};
use serde::{Deserialize, Serialize};
use tantivy::schema::{
    FAST, Field, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions,
};
use tantivy::{TantivyDocument, Term};

use super::FacetKind;
use super::analysis::{Analyzer, Word};
use super::labels::cleaned;
use crate::contracts::ContractSummary;
use crate::glossary::{business_name, terms_in, terms_of};
use crate::personal_data::PiiMark;
use crate::products::{ProductFacts, ProductLink};

/// Raise it when what is indexed changes. Every index then rebuilds itself.
pub(super) const LAYOUT: u32 = 7;
pub(super) const MOST_WORDS: usize = 16;

const KEY: Field = Field::from_field_id(0);
/// Stems and whole names. A stem is repeated to say how much it counts in this document.
pub(super) const STEMS: Field = Field::from_field_id(1);
/// The words as they are spelt, for completing and correcting what is typed.
pub(super) const SPELLINGS: Field = Field::from_field_id(2);
pub(super) const CARD: Field = Field::from_field_id(3);
pub(super) const ORDER: (Field, &str) = (Field::from_field_id(4), "order");
pub(super) const LABELS: (Field, &str) = (Field::from_field_id(5), "labels");
pub(super) const STANDING: (Field, &str) = (Field::from_field_id(6), "standing");
pub(super) const IS_PRODUCT: (Field, &str) = (Field::from_field_id(7), "is_product");
/// Spellings such as `customerPhone`. They stand apart, since their parts are indexed already.
pub(super) const HUMPED: Field = Field::from_field_id(8);
pub(super) const POPULARITY: (Field, &str) = (Field::from_field_id(9), "popularity");
pub(super) const PUBLISHED_AT: (Field, &str) = (Field::from_field_id(10), "published_at");

/// In the order of the numbers above.
pub(super) fn schema() -> Schema {
    let words = |option| {
        let indexing = TextFieldIndexing::default().set_tokenizer("whitespace");
        TextOptions::default()
            .set_indexing_options(indexing.set_index_option(option).set_fieldnorms(false))
    };
    let mut schema = Schema::builder();
    schema.add_text_field("key", STRING);
    schema.add_text_field("stems", words(IndexRecordOption::WithFreqs));
    schema.add_text_field("spellings", words(IndexRecordOption::Basic));
    schema.add_bytes_field("card", STORED);
    schema.add_text_field(ORDER.1, FAST);
    schema.add_text_field(LABELS.1, FAST);
    schema.add_f64_field(STANDING.1, FAST);
    schema.add_bool_field(IS_PRODUCT.1, FAST);
    schema.add_text_field("humped", words(IndexRecordOption::Basic));
    schema.add_u64_field(POPULARITY.1, FAST);
    schema.add_u64_field(PUBLISHED_AT.1, FAST);
    schema.build()
}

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

/// The terms by which a whole name is found. No stem starts with such a sign.
pub(super) mod whole {
    use contract::matching::fold;

    use super::Word;

    const LONGEST: usize = 300;

    pub(in crate::search) fn id(id: &str) -> String {
        let id = id.to_lowercase().replace(char::is_whitespace, "_");
        "#".chars().chain(id.chars()).take(LONGEST).collect()
    }

    pub(in crate::search) fn name(name: &str) -> String {
        "=".chars()
            .chain(fold(name).chars())
            .take(LONGEST)
            .collect()
    }

    /// A link to the glossary, by the slug that the contract uses.
    pub(in crate::search) fn link(slug: &str) -> String {
        format!("@{slug}")
    }

    /// The same words, whatever their endings.
    pub(in crate::search) fn stems<'a>(words: impl Iterator<Item = &'a Word>) -> String {
        std::iter::once("~")
            .chain(words.map(|word| word.stem.as_str()))
            .collect()
    }
}

/// What a hit shows, so that none needs its document read.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Card {
    pub(super) id: String,
    pub(super) title: String,
    pub(super) owner: String,
    pub(super) domain: Option<String>,
    pub(super) purpose: String,
    pub(super) platform: Option<String>,
    pub(super) freshness: Option<Duration>,
    pub(super) fields: Vec<FieldCard>,
    pub(super) tags: Vec<String>,
    /// The business names of its objects.
    pub(super) objects: Vec<String>,
}

/// A field's path, name, meaning, business name and links to terms. Keys would double its size.
pub(super) type FieldCard = (String, String, String, String, Vec<String>);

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

fn is_in_force(status: &str) -> bool {
    let others = [Status::Draft, Status::Deprecated, Status::Retired];
    others.iter().all(|other| other.as_str() != status)
}

fn start_of(text: &str, bytes: usize) -> String {
    text[..text.floor_char_boundary(bytes)].to_owned()
}

fn key(is_product: bool, id: &str) -> String {
    format!("{} {id}", if is_product { "product" } else { "contract" })
}

/// Finds the document, to replace it.
pub(super) fn key_term(is_product: bool, id: &str) -> Term {
    Term::from_field_text(KEY, &key(is_product, id))
}

/// The id in a value of [`ORDER`].
pub(super) fn id_in_order(value: &[u8]) -> String {
    let id = value.rsplit(|byte| *byte == b'\n').next();
    String::from_utf8_lossy(id.unwrap_or_default()).into_owned()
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

    fn finish(mut self, card: &Card, status: &str, is_product: bool) -> TantivyDocument {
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
        self.label(FacetKind::Status, [status]);

        let mut terms = vec![whole::id(&card.id)];
        for name in [&card.id, &card.title] {
            terms.push(whole::name(name));
            terms.push(whole::stems(self.analyzer.words(name, MOST_WORDS).iter()));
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
        let standing = if is_in_force(status) {
            focus
        } else {
            0.9 * focus
        };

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

/// The names of the products that offer it, and its own word for one of them. A retired contract
/// belongs to none by that word, and is still found by it.
fn product_names<'a>(model: &'a Contract, products: &'a [ProductLink]) -> Vec<&'a str> {
    let own = model.data_product.as_deref().filter(|name| {
        model.status == Status::Retired || products.iter().any(|product| product.is_called(name))
    });
    let mut names = Vec::from_iter(products.iter().map(|product| &*product.name).chain(own));
    names.sort_by_cached_key(|name| super::folded(name));
    names.dedup_by_key(|name| super::folded(name));
    names
}

pub(super) fn of_contract(
    analyzer: &mut Analyzer,
    summary: &ContractSummary,
    model: &Contract,
    products: &[ProductLink],
    marks: &[PiiMark],
) -> TantivyDocument {
    let of_object = || {
        model
            .objects
            .iter()
            .find_map(|object| object.description.as_deref())
    };
    let purpose = model
        .terms
        .purpose
        .as_deref()
        .or_else(of_object)
        .unwrap_or_default();
    let mut production = model.servers.iter().filter(|server| server.is_production());
    let mut card = Card {
        id: summary.id.clone(),
        title: start_of(&summary.title, 1000),
        owner: summary.owner.clone(),
        domain: model.domain.as_deref().map(cleaned),
        purpose: start_of(purpose, 2000),
        platform: production
            .find(|server| !server.kind.is_empty())
            .map(|server| cleaned(&server.kind)),
        freshness: model.freshness(),
        fields: Vec::new(),
        tags: model.tags.clone(),
        objects: Vec::new(),
    };
    let mut draft = Draft::new(analyzer);
    let products = product_names(model, products);
    draft.names(
        products.iter().copied().chain(model.owner.as_deref()),
        weight::LABEL,
    );
    draft.prose(
        model.servers.iter().map(|server| &server.kind),
        weight::PROSE,
    );
    draft.prose([&purpose[card.purpose.len()..]], weight::PROSE);
    draft.prose(
        model.terms.usage.iter().chain(&model.terms.limitations),
        weight::PROSE,
    );
    draft.link(&terms_in(&model.links));
    for object in &model.objects {
        let business_name = business_name(&object.extra);
        draft.names(business_name, weight::OBJECT);
        card.objects
            .extend(business_name.map(|name| start_of(name, 200)));
        draft.link(&terms_in(&object.links));
        let names = [&object.name].into_iter().chain(&object.physical_name);
        draft.names(names.chain(&object.former_names), weight::OBJECT);
        draft.names(&object.tags, weight::LABEL);
        draft.prose(&object.description, weight::PROSE);
    }
    for at in model.fields() {
        let field = at.field;
        let names = [&field.name].into_iter().chain(&field.physical_name);
        draft.names(
            names.chain(&field.former_names).chain(&field.tags),
            weight::FIELD,
        );
        let (business_name, links) = (business_name(&field.extra), terms_of(field));
        draft.names(business_name, weight::FIELD);
        draft.link(&links);
        draft.prose(&field.description, weight::PROSE);
        let meaning = start_of(field.description.as_deref().unwrap_or_default(), 1000);
        let business_name = start_of(business_name.unwrap_or_default(), 200);
        card.fields
            .push((at.path, field.name.clone(), meaning, business_name, links));
    }
    let popularity = (u64::from(is_in_force(&summary.status)) << 31) | summary.consumers as u64;
    let published_at = summary
        .published_at
        .as_second()
        .try_into()
        .unwrap_or_default();
    draft.document.add_u64(POPULARITY.0, popularity);
    draft.document.add_u64(PUBLISHED_AT.0, published_at);

    draft.label(FacetKind::Health, [summary.health.state.as_str()]);
    draft.label(
        FacetKind::Incident,
        (summary.health.open_incidents > 0).then_some("open"),
    );
    draft.label(FacetKind::Pii, PiiMark::filter_values(marks));
    draft.label(FacetKind::Product, products);
    draft.label(
        FacetKind::Platform,
        model.servers.iter().map(|server| &server.kind),
    );
    draft.finish(&card, &summary.status, false)
}

pub(super) fn of_product(analyzer: &mut Analyzer, product: &ProductFacts) -> TantivyDocument {
    let card = Card {
        id: product.id.clone(),
        title: product.name.clone(),
        owner: product.owner.clone(),
        domain: product.domain.clone(),
        purpose: start_of(product.purpose.as_deref().unwrap_or_default(), 2000),
        tags: product.tags.clone(),
        ..Card::default()
    };
    let mut draft = Draft::new(analyzer);
    draft.label(FacetKind::Product, [&product.name]);
    draft.finish(&card, &product.status, true)
}
