//! What the index holds about one contract.

use contract::Contract;
use tantivy::TantivyDocument;
use tantivy::schema::{
    FAST, Facet, FacetOptions, Field, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing,
    TextOptions,
};

use super::FacetKind;
use crate::contracts::ContractSummary;

/// Raise it when what is indexed changes. Every index then rebuilds itself.
pub(super) const LAYOUT: u32 = 1;
pub(super) const FACETS: &str = "facets";
pub(super) const ORDER: &str = "order";
pub(super) const PLAIN: &str = "plain";
pub(super) const STEMMED: &str = "stemmed";

#[derive(Clone, Copy)]
pub(super) struct Fields {
    pub(super) id: Field,
    order: Field,
    /// The whole id and title, in lower case.
    pub(super) exact: Field,
    pub(super) title: Field,
    pub(super) names: Field,
    pub(super) prose: Field,
    /// Not stemmed, for the start of a word and for typos.
    pub(super) plain_title: Field,
    pub(super) plain_all: Field,
    pub(super) facets: Field,
}

pub(super) fn schema() -> (Schema, Fields) {
    let words = |tokenizer: &str| {
        let indexing = TextFieldIndexing::default()
            .set_tokenizer(tokenizer)
            .set_index_option(IndexRecordOption::WithFreqs);
        TextOptions::default().set_indexing_options(indexing)
    };
    let mut schema = Schema::builder();
    let fields = Fields {
        id: schema.add_text_field("id", STRING | STORED),
        order: schema.add_text_field(ORDER, FAST),
        exact: schema.add_text_field("exact", STRING),
        title: schema.add_text_field("title", words(STEMMED)),
        names: schema.add_text_field("names", words(STEMMED)),
        prose: schema.add_text_field("prose", words(STEMMED)),
        plain_title: schema.add_text_field("plain_title", words(PLAIN)),
        plain_all: schema.add_text_field("plain_all", words(PLAIN)),
        facets: schema.add_facet_field(FACETS, FacetOptions::default()),
    };
    (schema.build(), fields)
}

pub(super) fn purpose(model: &Contract) -> &str {
    let of_object = || {
        model
            .objects
            .iter()
            .find_map(|object| object.description.as_deref())
    };
    model
        .terms
        .purpose
        .as_deref()
        .or_else(of_object)
        .unwrap_or_default()
}

pub(super) fn facet(kind: FacetKind, value: &str) -> Facet {
    let value: String = value
        .chars()
        .filter(|c| !c.is_control())
        .take(100)
        .collect();
    Facet::from_path([kind.as_str(), &value.to_lowercase()])
}

pub(super) fn build(
    fields: Fields,
    summary: &ContractSummary,
    model: &Contract,
) -> TantivyDocument {
    let mut document = TantivyDocument::new();
    document.add_text(fields.id, &summary.id);
    let title: String = summary.title.to_lowercase().chars().take(100).collect();
    document.add_text(fields.order, format!("{title}\n{}", summary.id));
    for name in [&summary.id, &summary.title] {
        document.add_text(fields.exact, name.to_lowercase());
        for field in [fields.title, fields.plain_title, fields.plain_all] {
            document.add_text(field, name);
        }
    }

    let (mut names, mut prose) = (vec![&summary.owner], Vec::new());
    names.extend(
        model
            .tags
            .iter()
            .chain(&model.domain)
            .chain(&model.data_product),
    );
    prose.extend(
        [&model.terms.purpose, &model.terms.usage]
            .into_iter()
            .flatten(),
    );
    for object in &model.objects {
        names.extend(
            [&object.name]
                .into_iter()
                .chain(&object.physical_name)
                .chain(&object.tags),
        );
        prose.extend(&object.description);
    }
    for at in model.fields() {
        let field = at.field;
        names.extend(
            [&field.name]
                .into_iter()
                .chain(&field.physical_name)
                .chain(&field.tags),
        );
        names.extend(&field.former_names);
        prose.extend(&field.description);
    }
    for (field, texts) in [(fields.names, names), (fields.prose, prose)] {
        for text in texts {
            document.add_text(field, text);
            document.add_text(fields.plain_all, text);
        }
    }

    let mut facets = vec![
        (FacetKind::Health, summary.health.state.as_str()),
        (
            FacetKind::Pii,
            if summary.pii_fields > 0 {
                "true"
            } else {
                "false"
            },
        ),
        (FacetKind::Owner, &summary.owner),
        (FacetKind::Status, &summary.status),
    ];
    facets.extend((summary.unreviewed_pii_fields > 0).then_some((FacetKind::Pii, "unreviewed")));
    facets.extend(
        model
            .domain
            .as_deref()
            .map(|domain| (FacetKind::Domain, domain)),
    );
    facets.extend(
        model
            .data_product
            .as_deref()
            .map(|product| (FacetKind::Product, product)),
    );
    facets.extend(
        model
            .servers
            .iter()
            .map(|server| (FacetKind::Platform, server.kind.as_str())),
    );
    for (kind, value) in facets
        .into_iter()
        .filter(|(_, value)| !value.trim().is_empty())
    {
        document.add_facet(fields.facets, facet(kind, value));
    }
    document
}
