//! Templates, dbt projects and LookML.

mod dbt;
mod lookml;
mod subscribing;
mod templates;

use api::{Discovery, Outline};
use queries::{Catalog, File, Survey};
use serde_json::json;

/// `trips` and `drivers`, in the schema `fleet`.
fn catalog() -> Catalog {
    let outline = |name: &str, fields: &[&str]| -> Outline {
        let fields = Vec::from_iter(fields.iter().map(|name| json!({"name": name})));
        serde_json::from_value(json!({
            "id": name, "owner": "fleet",
            "servers": [{"name": "production", "kind": "postgres", "location": [["schema", "fleet"]]}],
            "objects": [{"name": name, "fields": fields}],
        }))
        .unwrap()
    };
    let trips = outline("trips", &["id", "km", "fee", "fee_eur", "driver_id"]);
    Catalog::new([trips, outline("drivers", &["id", "name", "city"])], [])
}

fn survey(add: impl FnOnce(&mut Survey)) -> Discovery {
    let catalog = catalog();
    let mut survey = Survey::new(&catalog);
    add(&mut survey);
    survey.finish().discoveries.remove(0)
}

fn files<'a>(files: &[(&'a str, &'a str)]) -> Vec<File<'a>> {
    Vec::from_iter(files.iter().map(|&(path, text)| File { path, text }))
}

/// Such as `drivers.name, trips (dynamic)`.
fn reads(found: &Discovery, key: &str) -> String {
    let mut paths = Vec::new();
    let readers = found.readers.iter().filter(|reader| reader.key == key);
    for read in readers.flat_map(|reader| &reader.reads) {
        let is_whole = read.fields.iter().any(|field| field.path == read.contract);
        let doubt = read.doubt.map(|doubt| format!(" ({})", doubt.as_str()));
        let doubt = doubt.unwrap_or_default();
        match is_whole {
            true => paths.push(format!("{}{doubt}", read.contract)),
            false => paths.extend(
                read.fields
                    .iter()
                    .map(|field| format!("{}{doubt}", field.path)),
            ),
        }
    }
    paths.sort();
    paths.join(", ")
}
