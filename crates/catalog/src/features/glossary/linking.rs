//! How a contract names a term.

use contract::{Extra, Field, Link};
use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const MAX_SLUG_LENGTH: usize = 120;

/// `Net revenue` and `net_revenue` both become `net-revenue`.
pub fn slug(name: &str) -> String {
    let name: String = name.chars().take(4 * MAX_SLUG_LENGTH).nfkc().collect();
    let name = name.to_lowercase();
    let words = name.split(|c: char| !c.is_alphanumeric() && !is_combining_mark(c));
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let slug: String = words.join("-").chars().take(MAX_SLUG_LENGTH).collect();
    slug.trim_end_matches('-').to_owned()
}

/// The slug that a URL of `authoritativeDefinitions` names: `glossary:net-revenue`, or an address
/// on any host that ends in `/glossary/net-revenue`.
pub fn linked_term(url: &str) -> Option<String> {
    let url = url.trim().split(['?', '#']).next()?.trim_end_matches('/');
    let name = match url.split_once(':') {
        Some((scheme, name)) if scheme.eq_ignore_ascii_case("glossary") => name,
        _ => {
            let (folder, name) = url.rsplit_once('/')?;
            // In `https://glossary/x` it is the host.
            let is_folder = folder.ends_with("/glossary") && !folder.ends_with("//glossary");
            is_folder.then_some(name)?
        }
    };
    Some(slug(&percent_decode_str(name).decode_utf8_lossy())).filter(|slug| !slug.is_empty())
}

/// What the business calls a field or an object: its `businessName`.
pub fn business_name(extra: &Extra) -> Option<&str> {
    let (_, name) = extra.keys.iter().find(|(key, _)| key == "businessName")?;
    name.as_str().map(str::trim).filter(|name| !name.is_empty())
}

/// Each once, in the author's order.
pub(crate) fn terms_in<'a>(links: impl IntoIterator<Item = &'a Link>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let terms = links.into_iter().filter_map(|link| linked_term(&link.url));
    terms.filter(|term| seen.insert(term.clone())).collect()
}

/// The items of an array have no path of their own, so their links count for the array.
pub(crate) fn terms_of(field: &Field) -> Vec<String> {
    let layers = std::iter::successors(Some(field), |field| field.items.as_deref());
    terms_in(layers.flat_map(|field| &field.links))
}
