//! From a table's name in SQL to its address.

use contract::address::{Address, Place};
use sqlparser::ast::Ident;

use crate::text::Dialect;

/// The state of the session in which a script runs.
#[derive(Clone, Default)]
pub(crate) struct Setting {
    pub dialect: Dialect,
    pub place: Place,
    pub search_path: Vec<String>,
}

impl Setting {
    /// Where the table may be, in the order in which it is looked for.
    pub(super) fn addresses(&self, name: &[Ident]) -> Vec<Address> {
        if let Some(path) = name.last()
            && path.quote_style.is_some()
            && let Some(file) = file_at(&path.value)
        {
            return vec![file];
        }
        let is_folded =
            self.dialect.is_like_postgres() || self.place.platform.as_deref() == Some("postgres");
        let mut parts = Vec::new();
        for part in name {
            match part.quote_style {
                Some('`' | '\'') => parts.extend(part.value.split('.').map(str::to_owned)),
                // Oracle's `orders@link`.
                None if self.dialect == Dialect::Oracle => {
                    parts.extend(part.value.split('@').next().map(str::to_owned))
                }
                None if is_folded => parts.push(part.value.to_lowercase()),
                _ => parts.push(part.value.clone()),
            }
        }
        let Some(name) = parts.pop() else {
            return Vec::new();
        };
        let schema = parts.pop().filter(|schema| !schema.is_empty());
        // A `*` is how a template says that it does not know.
        let known = |part: String| Some(part).filter(|part| !part.contains('*'));
        let mut place = self.place.clone();
        place.database = parts.pop().map_or(place.database, known);
        let schemas = match schema {
            Some(schema) => vec![known(schema)],
            None if self.search_path.is_empty() => vec![place.schema.take()],
            None => self.search_path.iter().cloned().map(known).collect(),
        };
        let address = |schema| Address {
            place: Place {
                schema,
                ..place.clone()
            },
            name: name.clone(),
        };
        schemas.into_iter().map(address).collect()
    }
}

/// DuckDB's `'s3://lake/orders/*.parquet'`, or the path after Spark's `delta.`. A URL's query may hold a signature.
fn file_at(path: &str) -> Option<Address> {
    let path = path.split('?').next().unwrap_or_default();
    let file = match path.split_once("://") {
        Some((scheme, rest)) => {
            let (host, path) = rest.split_once('/')?;
            Address::parse(
                Place::from_url(&format!("{scheme}://{host}")),
                &format!("/{path}"),
            )
        }
        None => Address::parse(Place::default(), path),
    };
    (!file.place.folder.is_empty() || path.contains('/')).then_some(file)
}
