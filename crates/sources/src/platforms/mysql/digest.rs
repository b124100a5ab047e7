//! The texts that MySQL writes for its digests and views, as SQL that a parser takes.

use std::collections::HashMap;

use crate::Relation;

/// What an identifier takes of a digest's room, at most.
const LONGEST_TOKEN: usize = 4 + 64;

/// Gives the query, and whether it may be cut off, which nothing in the text says. `room` is how
/// many bytes a digest has.
pub fn as_sql(text: &str, room: usize) -> (String, bool) {
    let (mut sql, mut used) = (String::new(), 0);
    for (at, piece) in text.split('`').enumerate() {
        if at % 2 == 1 {
            match sql.ends_with("@@") {
                true => sql.push_str(piece),
                false => sql.extend(["`", piece, "`"]),
            }
            used += 4 + piece.len();
            continue;
        }
        let piece = (piece.replace(" /* , ... */", "").replace("?, ...", "?"))
            .replace("(...)", "(?)")
            .replace("(_charset) ", "")
            .replace("@? := ", "")
            .replace("@?", "?")
            .replace("@@SESSION . ", "@@")
            .replace("@@GLOBAL . ", "@@");
        used += 2 * piece.split_whitespace().count();
        for word in piece.split_inclusive(' ') {
            sql.push_str(usual_word(word));
        }
    }
    for sized in [
        "CHARACTER",
        "DECIMAL",
        "DATETIME",
        "TIME",
        "BINARY",
        "FLOAT",
    ] {
        sql = sql.replace(&format!("AS {sized} (?)"), &format!("AS {sized}"));
    }
    let sql = sql.replace(" BINARY `", " `");
    let is_marked = sql.trim_end().ends_with("...");
    (sql, is_marked || used + LONGEST_TOKEN > room)
}

/// A digest has one word for each set of synonyms, also where it was a column's name.
fn usual_word(word: &str) -> &str {
    match word.trim_end() {
        "DISTINCTROW" => "DISTINCT ",
        "SYSTEM_USER" => "USER ",
        "SLAVE" => "REPLICA ",
        "SLAVES" => "REPLICAS ",
        _ => word.strip_prefix("SQL_TSI_").unwrap_or(word),
    }
}

/// MySQL names a view's column after its expression, literals and all. This takes such names out,
/// also from the views that select such a column.
pub fn hide_made_up_names(relations: &mut [Relation]) {
    let mut made_up = HashMap::new();
    for query in queries(relations) {
        *query = without_made_up_names(query, &mut made_up);
    }
    // A literal may also be the name of something else, which must stay.
    for relation in &*relations {
        let columns = relation.columns.iter().filter(|_| relation.view.is_none());
        for name in columns.chain(&relation.schema).chain([&relation.name]) {
            made_up.remove(name);
        }
    }
    for query in queries(relations) {
        let pieces = query.split('`');
        let pieces = pieces.map(|piece| made_up.get(piece).map_or(piece, String::as_str));
        *query = Vec::from_iter(pieces).join("`");
    }
}

fn queries(relations: &mut [Relation]) -> impl Iterator<Item = &mut String> {
    (relations.iter_mut()).filter_map(|relation| relation.view.as_mut()?.query.as_mut())
}

/// `made_up` gets a stand-in for each name.
fn without_made_up_names(view: &str, made_up: &mut HashMap<String, String>) -> String {
    let (mut sql, mut rest) = (String::new(), view);
    while let Some(start) = rest.find(['\'', '`']) {
        let (before, quoted) = rest.split_at(start);
        let (quoted, after) = quoted.split_at(quoted_length(quoted));
        let name = quoted.trim_matches('`');
        match before.strip_suffix(" AS ") {
            Some(expression) if quoted.starts_with('`') => {
                sql.push_str(expression);
                // A text by itself is named after its value, or after the start of that.
                let is_value = sql.ends_with('\'') && sql.contains(&format!("'{name}"));
                let is_expression = name
                    .contains(['\'', '"', '(', '+', '-', '*', '/', '<', '=', '>'])
                    || name.starts_with(|c: char| c.is_ascii_digit());
                if sql.ends_with(quoted) || !(is_value || is_expression) {
                    sql.extend([" AS ", quoted]);
                } else if name.contains(char::is_alphanumeric) {
                    let stand_in = format!("({})", made_up.len());
                    made_up.entry(name.to_owned()).or_insert(stand_in);
                }
            }
            _ => sql.extend([before, quoted]),
        }
        rest = after;
    }
    sql + rest
}

/// Of the string or the name that the text starts with.
fn quoted_length(text: &str) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while at < bytes.len() {
        match bytes[at] {
            b'\\' if bytes[0] == b'\'' => at += 2,
            byte if byte != bytes[0] => at += 1,
            _ if bytes.get(at + 1) == Some(&bytes[0]) => at += 2,
            _ => return at + 1,
        }
    }
    text.len()
}
