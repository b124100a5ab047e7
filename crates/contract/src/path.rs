//! Field paths: `orders.total`, `orders.customer.email`, `orders.items[].sku`.

/// Whether `path` is `ancestor` itself or is nested in it.
pub fn is_within(path: &str, ancestor: &str) -> bool {
    path.strip_prefix(ancestor)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.') || rest.starts_with("[]"))
}

/// Whether one of the two paths holds the other.
pub fn overlaps(a: &str, b: &str) -> bool {
    is_within(a, b) || is_within(b, a)
}

/// The path itself, then everything that holds it, from the inside out.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    let parents = path.rmatch_indices(['.', '[']).map(|(at, _)| &path[..at]);
    std::iter::once(path).chain(parents)
}
