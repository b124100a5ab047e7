//! The fields and terms of the index.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tantivy::Term;
use tantivy::schema::{
    FAST, Field, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions,
};

use super::analysis::Word;

/// Raise it when what is indexed changes. Every index then rebuilds itself.
pub(super) const LAYOUT: u32 = 7;
pub(super) const MAX_WORDS: usize = 16;

pub(super) const KEY: Field = Field::from_field_id(0);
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

/// The terms by which a whole name is found. No stem starts with such a sign.
pub(super) mod whole {
    use super::Word;
    use contract::matching::fold;

    const MAX_LENGTH: usize = 300;

    pub(crate) fn id(id: &str) -> String {
        let id = id.to_lowercase().replace(char::is_whitespace, "_");
        "#".chars().chain(id.chars()).take(MAX_LENGTH).collect()
    }

    pub(crate) fn name(name: &str) -> String {
        "=".chars()
            .chain(fold(name).chars())
            .take(MAX_LENGTH)
            .collect()
    }

    /// A link to the glossary, by the slug that the contract uses.
    pub(crate) fn link(slug: &str) -> String {
        format!("@{slug}")
    }

    /// The same words, whatever their endings.
    pub(crate) fn stems<'a>(words: impl Iterator<Item = &'a Word>) -> String {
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

pub(super) fn key(is_product: bool, id: &str) -> String {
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
