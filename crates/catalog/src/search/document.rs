//! What the index holds about one contract or data product.

use std::collections::HashMap;
use std::time::Duration;

use contract::{Contract, Status};
use serde::{Deserialize, Serialize};
use tantivy::schema::{
    FAST, Field, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions,
};
use tantivy::{TantivyDocument, Term};

use super::FacetKind;
use super::analysis::{Analyzer, Shape, Word, split};
use super::labels::cleaned;
use crate::contracts::ContractSummary;
use crate::products::ProductFacts;

/// Raise it when what is indexed changes. Every index then rebuilds itself.
pub(super) const LAYOUT: u32 = 5;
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
    schema.build()
}

/// How much a word counts, by where it stands.
mod weight {
    pub(super) const TITLE: u8 = 8;
    pub(super) const ID: u8 = 6;
    pub(super) const OBJECT: u8 = 4;
    pub(super) const FIELD: u8 = 3;
    pub(super) const LABEL: u8 = 3;
    pub(super) const PURPOSE: u8 = 3;
    pub(super) const PROSE: u8 = 1;
}

/// The terms by which a whole name is found. No stem starts with such a sign.
pub(super) mod whole {
    use super::{Analyzer, Word};

    const LONGEST: usize = 300;

    pub(in crate::search) fn id(id: &str) -> String {
        let id = id.to_lowercase().replace(char::is_whitespace, "_");
        "#".chars().chain(id.chars()).take(LONGEST).collect()
    }

    pub(in crate::search) fn name(analyzer: &mut Analyzer, name: &str) -> String {
        "=".chars()
            .chain(analyzer.fold(name).chars())
            .take(LONGEST)
            .collect()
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
    /// The path, the name and the meaning of each.
    pub(super) fields: Vec<(String, String, String)>,
    pub(super) tags: Vec<String>,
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
    /// By the analyzer's number: the greatest weight, how often it occurs, and if it is spelt so.
    words: HashMap<usize, (u8, u32, bool)>,
    document: TantivyDocument,
}

impl<'a> Draft<'a> {
    fn new(analyzer: &'a mut Analyzer) -> Self {
        Self {
            analyzer,
            words: HashMap::new(),
            document: TantivyDocument::new(),
        }
    }

    fn note(&mut self, written: &str, weight: u8, is_spelt: bool) {
        let noted = self.words.entry(self.analyzer.number(written)).or_default();
        *noted = (noted.0.max(weight), noted.1 + 1, noted.2 || is_spelt);
    }

    fn prose<T: AsRef<str>>(&mut self, texts: impl IntoIterator<Item = T>, weight: u8) {
        for text in texts {
            let text = text.as_ref();
            split(text, |span, _| self.note(&text[span], weight, true));
        }
    }

    /// A name counts as one word too, so `net revenue` prefers `net_revenue` to the two apart.
    fn names<T: AsRef<str>>(&mut self, names: impl IntoIterator<Item = T>, weight: u8) {
        for name in names {
            let name = name.as_ref();
            let mut is_whole = false;
            split(name, |span, shape| {
                is_whole |= span.len() == name.len() && shape != Shape::Pair;
                self.note(&name[span], weight, true);
            });
            self.note(name, weight + u8::from(is_whole), false);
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
            terms.push(whole::name(self.analyzer, name));
            terms.push(whole::stems(self.analyzer.words(name, MOST_WORDS).iter()));
        }
        let mut weights: HashMap<&str, (u8, u32)> = HashMap::new();
        let mut spellings = String::new();
        for (number, (weight, count, is_spelt)) in &self.words {
            let word = self.analyzer.numbered(*number);
            let sum = weights.entry(&word.stem).or_default();
            *sum = (sum.0.max(*weight), sum.1 + count);
            if *is_spelt {
                spellings.extend([word.plain.as_str(), " "]);
            }
        }
        let mut stems = terms.join(" ");
        for (stem, (weight, count)) in &weights {
            for _ in 0..u32::from(*weight) + count.ilog(3).min(2) {
                stems.extend([" ", stem]);
            }
        }
        // A contract with thousands of words has any of them by chance.
        let focus = 1.0 / (1.0 + 0.3 * (weights.len() as f64 / 200.0).ln_1p());
        let is_in_force = ![Status::Draft, Status::Deprecated, Status::Retired]
            .iter()
            .any(|other| other.as_str() == status);

        let mut document = self.document;
        let title = start_of(&card.title.to_lowercase(), 100);
        document.add_text(KEY, key(is_product, &card.id));
        document.add_text(STEMS, stems);
        document.add_text(SPELLINGS, spellings);
        document.add_bytes(CARD, &serde_json::to_vec(card).unwrap_or_default());
        document.add_text(ORDER.0, format!("{title}\n{}", card.id));
        document.add_f64(STANDING.0, if is_in_force { focus } else { 0.9 * focus });
        document.add_bool(IS_PRODUCT.0, is_product);
        document
    }
}

pub(super) fn of_contract(
    analyzer: &mut Analyzer,
    summary: &ContractSummary,
    model: &Contract,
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
    };
    let mut draft = Draft::new(analyzer);
    draft.names(model.data_product.iter().chain(&model.owner), weight::LABEL);
    draft.prose(
        model.servers.iter().map(|server| &server.kind),
        weight::PROSE,
    );
    draft.prose([&purpose[card.purpose.len()..]], weight::PROSE);
    draft.prose(
        model.terms.usage.iter().chain(&model.terms.limitations),
        weight::PROSE,
    );
    for object in &model.objects {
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
        let business_name = field
            .extra
            .keys
            .iter()
            .find(|(key, _)| key == "businessName");
        draft.prose(
            business_name.and_then(|(_, name)| name.as_str()),
            weight::FIELD,
        );
        draft.prose(&field.description, weight::PROSE);
        let meaning = start_of(field.description.as_deref().unwrap_or_default(), 1000);
        card.fields.push((at.path, field.name.clone(), meaning));
    }

    draft.label(FacetKind::Health, [summary.health.state.as_str()]);
    draft.label(
        FacetKind::Incident,
        (summary.health.open_incidents > 0).then_some("open"),
    );
    draft.label(FacetKind::Pii, [(summary.pii_fields > 0).to_string()]);
    draft.label(
        FacetKind::Pii,
        (summary.unreviewed_pii_fields > 0).then_some("unreviewed"),
    );
    draft.label(FacetKind::Product, &model.data_product);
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
