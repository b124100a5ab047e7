//! What the search index is told about a contract or a data product.

use api::ContractSummary;
use contract::{Contract, Status};
use search::{ContractDocument, Element, FacetKind, FieldDocument, ProductDocument};

use crate::features::glossary::{business_name, terms_in, terms_of};
use crate::features::personal_data::PiiMark;
use crate::features::products::{ProductFacts, ProductLink};

/// Raise it when what the index is told changes. Every index then rebuilds itself.
pub(super) const REVISION: u32 = 1;

fn is_in_force(status: &str) -> bool {
    let others = [Status::Draft, Status::Deprecated, Status::Retired];
    others.iter().all(|other| other.as_str() != status)
}

/// The names of the products that offer it, and its own word for one of them. A retired contract
/// belongs to none by that word, and is still found by it.
fn product_names<'a>(model: &'a Contract, products: &'a [ProductLink]) -> Vec<&'a str> {
    let own = model.data_product.as_deref().filter(|name| {
        model.status == Status::Retired || products.iter().any(|product| product.is_called(name))
    });
    let mut names = Vec::from_iter(products.iter().map(|product| &*product.name).chain(own));
    names.sort_by_cached_key(|name| search::folded(name));
    names.dedup_by_key(|name| search::folded(name));
    names
}

fn object(object: &contract::Object) -> Element<'_> {
    Element {
        name: &object.name,
        physical_name: object.physical_name.as_deref(),
        business_name: business_name(&object.extra),
        former_names: &object.former_names,
        description: object.description.as_deref(),
        tags: &object.tags,
        links: terms_in(&object.links),
    }
}

fn field(field: &contract::Field) -> Element<'_> {
    Element {
        name: &field.name,
        physical_name: field.physical_name.as_deref(),
        business_name: business_name(&field.extra),
        former_names: &field.former_names,
        description: field.description.as_deref(),
        tags: &field.tags,
        links: terms_of(field),
    }
}

pub(super) fn of_contract<'a>(
    summary: &'a ContractSummary,
    model: &'a Contract,
    products: &'a [ProductLink],
    marks: &[PiiMark],
) -> ContractDocument<'a> {
    let terms = &model.terms;
    let of_object = || {
        model
            .objects
            .iter()
            .find_map(|one| one.description.as_deref())
    };
    let platforms = || model.servers.iter().map(|server| server.kind.as_str());
    let production = model
        .servers
        .iter()
        .find(|server| server.is_production() && !server.kind.is_empty());
    let products = product_names(model, products);
    let pii = PiiMark::filter_values(marks).into_iter();
    let mut labels = Vec::from_iter(pii.map(|value| (FacetKind::Pii, value)));
    labels.extend(products.iter().map(|name| (FacetKind::Product, *name)));
    labels.extend(platforms().map(|kind| (FacetKind::Platform, kind)));
    let usage = terms.usage.iter().chain(&terms.limitations);
    let fields = model.fields().into_iter().map(|at| FieldDocument {
        field: field(at.field),
        path: at.path,
    });
    ContractDocument {
        id: &summary.id,
        title: &summary.title,
        owner: &summary.owner,
        domain: model.domain.as_deref(),
        purpose: terms
            .purpose
            .as_deref()
            .or_else(of_object)
            .unwrap_or_default(),
        tags: &model.tags,
        status: &summary.status,
        is_in_force: is_in_force(&summary.status),
        health: summary.health.state.as_str(),
        has_open_incident: summary.health.open_incidents > 0,
        labels,
        names: products.into_iter().chain(model.owner.as_deref()).collect(),
        prose: platforms().chain(usage.map(String::as_str)).collect(),
        links: terms_in(&model.links),
        objects: model.objects.iter().map(object).collect(),
        fields: fields.collect(),
        production_platform: production.map(|server| server.kind.as_str()),
        freshness: model.freshness(),
        readers: summary.consumers,
        published_at: summary.published_at.as_second(),
    }
}

pub(super) fn of_product(product: &ProductFacts) -> ProductDocument<'_> {
    ProductDocument {
        id: &product.id,
        name: &product.name,
        owner: &product.owner,
        domain: product.domain.as_deref(),
        purpose: product.purpose.as_deref().unwrap_or_default(),
        tags: &product.tags,
        status: &product.status,
        is_in_force: is_in_force(&product.status),
    }
}
