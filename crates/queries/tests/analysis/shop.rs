//! A small catalog, and short ways to ask about it.

use api::{BuiltTable, Discovery, Flow, FoundReader, Origin, Outline, ReaderKind, SourceKind};
use contract::address::{Address, Place};
use queries::{Catalog, Reader, Report, Sql, Survey};

pub fn contract(id: &str, rest: &str) -> contract::Contract {
    let text = format!(
        "apiVersion: v3.1.0\nkind: DataContract\nid: {id}\nversion: 1.0.0\nstatus: active\n{rest}"
    );
    match contract::read(text.as_bytes()) {
        Ok(document) => document.contract,
        Err(problems) => panic!("{problems:?}"),
    }
}

pub fn outline(id: &str, rest: &str) -> Outline {
    queries::outline(&contract(id, rest), "checkout")
}

pub const SHOP: &str = "
schema:
  - name: orders
    properties:
      - {name: id}
      - {name: total}
      - {name: day}
      - name: customer
        logicalType: object
        properties: [{name: email}, {name: city}]
      - name: items
        logicalType: array
        items: {logicalType: object, properties: [{name: sku}, {name: quantity}]}
  - name: refunds
    properties: [{name: id}, {name: order_id}, {name: amount, physicalName: cents}]
";

pub fn shop() -> Catalog {
    Catalog::new([outline("shop", SHOP)], [])
}

pub fn table(name: &str) -> Address {
    Address::parse(Place::default(), name)
}

/// Each text is a reader, named by its place from `a` on.
pub fn survey(catalog: &Catalog, all: &[Sql]) -> Report {
    let mut survey = Survey::new(catalog);
    let source = survey.source(SourceKind::Files, "sql");
    for (sql, name) in all.iter().zip('a'..) {
        let reader = survey.reader(source, Reader::named(ReaderKind::File, &name.to_string()));
        survey.sql(reader, sql);
    }
    survey.finish()
}

/// The text may start with its dialect: `mysql: select 1`.
pub fn sql(text: &str) -> Sql<'_> {
    let named = text
        .split_once(": ")
        .filter(|(word, _)| word.chars().all(char::is_alphabetic));
    Sql {
        text: named.map_or(text, |(_, text)| text),
        dialect: named.map(|(dialect, _)| dialect),
        ..Sql::default()
    }
}

pub fn run(texts: &[&str]) -> Discovery {
    let all = Vec::from_iter(texts.iter().map(|text| sql(text)));
    survey(&shop(), &all).discoveries.remove(0)
}

fn short(path: &str) -> &str {
    path.strip_prefix("orders.").unwrap_or(path)
}

/// The paths without `orders.`, and the doubt.
pub fn fields(reader: &FoundReader) -> String {
    let words = reader.reads.iter().flat_map(|read| {
        let paths = read
            .fields
            .iter()
            .map(|field| short(&field.path).to_owned());
        paths.chain(read.doubt.map(|doubt| format!("({doubt})")))
    });
    Vec::from_iter(words).join(" ")
}

pub fn read_by(found: &Discovery, name: &str) -> String {
    let reader = found.readers.iter().find(|reader| reader.name == name);
    reader.map(fields).unwrap_or_default()
}

/// `a: id ~total ?day; rows: ?id`, where `~` is computed and `?` filters.
pub fn lineage(table: &BuiltTable) -> String {
    let origin = |origin: &Origin| {
        let mark = match origin.flow {
            Flow::Copied => "",
            Flow::Computed => "~",
            Flow::Filters => "?",
        };
        format!(" {mark}{}", short(&origin.path))
    };
    let columns = table
        .columns
        .iter()
        .map(|column| (column.name.as_str(), &column.from));
    let rest = [("others", &table.others), ("rows", &table.rows)];
    let all = columns.chain(rest.into_iter().filter(|(_, from)| !from.is_empty()));
    Vec::from_iter(
        all.map(|(name, from)| format!("{name}:{}", String::from_iter(from.iter().map(origin)))),
    )
    .join("; ")
}

/// Fails with every case that is wrong.
pub fn check(cases: &[(&str, &str)], answer: impl Fn(&str) -> String) {
    let answers = cases
        .iter()
        .map(|(case, expected)| (case, expected, answer(case)));
    let wrong = answers.filter(|(_, expected, found)| *expected != found);
    let wrong =
        Vec::from_iter(wrong.map(|(case, expected, found)| {
            format!("{case}\n   gives {found}\n     not {expected}")
        }));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
