//! What the index is told about a contract or a data product.

use std::time::Duration;

use super::FacetKind;

#[derive(Debug, Default)]
pub struct ContractDocument<'a> {
    pub id: &'a str,
    pub title: &'a str,
    pub owner: &'a str,
    pub domain: Option<&'a str>,
    pub purpose: &'a str,
    pub tags: &'a [String],
    /// One that is `retired` is found only by a filter on the status.
    pub status: &'a str,
    /// One that is not ranks lower.
    pub is_in_force: bool,
    pub health: &'a str,
    pub has_open_incident: bool,
    /// Its values for the facets that have no field here.
    pub labels: Vec<(FacetKind, &'a str)>,
    /// Further names that find it, such as those of its products.
    pub names: Vec<&'a str>,
    /// Further texts that find it. Their words count least.
    pub prose: Vec<&'a str>,
    /// The slugs of the glossary's terms that it links to.
    pub links: Vec<String>,
    pub objects: Vec<Element<'a>>,
    pub fields: Vec<FieldDocument<'a>>,
    /// Shown in a hit.
    pub production_platform: Option<&'a str>,
    /// How old its data may be. Shown in a hit.
    pub freshness: Option<Duration>,
    /// How many other teams subscribe.
    pub readers: usize,
    /// In seconds since 1970.
    pub published_at: i64,
}

/// An object or a field of a contract.
#[derive(Debug, Default)]
pub struct Element<'a> {
    pub name: &'a str,
    pub physical_name: Option<&'a str>,
    pub business_name: Option<&'a str>,
    pub former_names: &'a [String],
    pub description: Option<&'a str>,
    pub tags: &'a [String],
    /// The slugs of the glossary's terms that it links to.
    pub links: Vec<String>,
}

impl Element<'_> {
    pub(super) fn all_names(&self) -> impl Iterator<Item = &str> {
        let present = [Some(self.name), self.physical_name, self.business_name];
        let former = self.former_names.iter().map(String::as_str);
        present.into_iter().flatten().chain(former)
    }
}

#[derive(Debug, Default)]
pub struct FieldDocument<'a> {
    /// Such as `orders.address.city`.
    pub path: String,
    pub field: Element<'a>,
}

#[derive(Debug, Default)]
pub struct ProductDocument<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub owner: &'a str,
    pub domain: Option<&'a str>,
    pub purpose: &'a str,
    pub tags: &'a [String],
    pub status: &'a str,
    pub is_in_force: bool,
}
