//! The statements that source code can send.

use std::collections::BTreeSet;
use std::fmt;

use crate::evaluate::{UNKNOWN, Value, every_way};
use crate::source::{Call, Code, Place, Source};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Statement {
    pub place: Place,
    /// On one line. It holds [`UNKNOWN`] where the source does not tell.
    pub text: String,
    /// The condition that `Query::filter` has added.
    pub filter: Option<String>,
    /// It has a parameter that is given no value.
    pub lacks_value: bool,
}

impl fmt::Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Place { file, line } = self.place;
        write!(f, "{}:{line}: {}", file.display(), self.text)
    }
}

/// Each with one of its filters at a time, and with none unless one always applies.
pub fn all(source: &Source) -> BTreeSet<Statement> {
    let mut all = BTreeSet::new();
    for call in source.calls("sql!") {
        let texts = Vec::from_iter(texts(source, call.arguments[0]));
        // A text with more parameters may be meant for another call.
        let lacks_value = texts
            .iter()
            .all(|text| last_parameter(text) >= call.arguments.len());
        all.extend(texts.iter().map(|text| Statement {
            lacks_value,
            ..Statement::new(call.place, text)
        }));
    }
    for call in source.calls("new") {
        if let (Some("Query"), &[text, _]) = (call.qualifier.as_deref(), &call.arguments[..]) {
            all.extend(texts(source, text).map(|text| Statement::new(call.place, &text)));
        }
    }
    // An iterator's `filter` has one argument fewer.
    for call in source.calls("filter") {
        let [query, condition, value] = call.arguments[..] else {
            continue;
        };
        if Call::of(value).is_some_and(|(name, _)| name == "Some") {
            for text in texts(source, query) {
                let never_sent = Statement::new(call.place, &text).text;
                all.retain(|statement| statement.text != never_sent);
            }
        }
        for [query, condition] in ways(source, [query, condition]) {
            let condition = condition.text().replace('?', &format!("${UNKNOWN}"));
            let text = query
                .text()
                .replace("[filters]", &format!("AND {condition}"));
            all.insert(Statement {
                filter: Some(condition),
                ..Statement::new(call.place, &text)
            });
        }
    }
    for (call, to) in inserts(source, "insert_now").chain(inserts(source, "insert_later")) {
        let [table, columns, on_conflict] =
            ["table", "columns", "on_conflict"].map(|name| to.field(name).text());
        let row = vec![format!("${UNKNOWN}"); columns.split(',').count()].join(", ");
        let text = format!("INSERT INTO {table} ({columns}) VALUES ({row}) {on_conflict}");
        all.insert(Statement::new(call.place, &text));
    }
    let unknown = |place: &Place| Statement::new(*place, &UNKNOWN.to_string());
    all.extend(source.opaque.iter().map(unknown));
    all
}

/// The tables whose rows may wait in a transaction.
pub fn deferred_tables(source: &Source) -> BTreeSet<String> {
    let tables = inserts(source, "insert_later").map(|(_, to)| to.field("table").text());
    tables.chain(["counters".to_owned()]).collect()
}

fn inserts<'a>(source: &'a Source, method: &str) -> impl Iterator<Item = (&'a Call, Value)> {
    let calls = source.calls(method).iter();
    calls.flat_map(|call| ways(source, [call.arguments[1]]).map(move |[to]| (call, to)))
}

fn texts(source: &Source, code: Code) -> impl Iterator<Item = String> {
    ways(source, [code]).map(|[text]| text.text())
}

/// At least one, so that nothing goes unchecked in silence.
fn ways<const N: usize>(source: &Source, codes: [Code; N]) -> std::vec::IntoIter<[Value; N]> {
    let found = every_way(source, &codes).into_iter();
    let mut found = Vec::from_iter(found.filter_map(|values| values.try_into().ok()));
    if found.is_empty() {
        found.push(codes.map(|_| Value::unknown()));
    }
    found.into_iter()
}

fn last_parameter(text: &str) -> usize {
    let numbers = text.split('$').skip(1).filter_map(|after| {
        let digits = after.split(|c: char| !c.is_ascii_digit()).next()?;
        digits.parse().ok()
    });
    numbers.max().unwrap_or(0)
}

impl Statement {
    /// Makes up what is unknown where only a value can stand.
    fn new(place: Place, template: &str) -> Self {
        let list = format!("(${UNKNOWN}, ${UNKNOWN})");
        let template = template.replace("[filters]", "").replace("[list]", &list);
        let template = Vec::from_iter(template.split_whitespace()).join(" ");
        let (mut text, mut parameter) = (String::new(), last_parameter(&template));
        for sign in template.chars() {
            if sign != UNKNOWN {
                text.push(sign);
            } else if text.ends_with('$') {
                parameter += 1;
                text.push_str(&parameter.to_string());
            } else {
                let is_quoted = text.matches('\'').count() % 2 == 1;
                let is_number = ["LIMIT ", "OFFSET ", "THEN "]
                    .iter()
                    .any(|word| text.ends_with(word));
                text.push(if is_quoted || is_number { '1' } else { UNKNOWN });
            }
        }
        Self {
            place,
            text,
            filter: None,
            lacks_value: false,
        }
    }
}
