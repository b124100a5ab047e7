//! Dataform's SQLX: SQL with blocks and pieces of JavaScript. It is rewritten as Jinja.

use super::{Filled, jinja};

const MAX_DEPTH: usize = 8;

pub fn dataform(text: &str) -> Filled {
    let (mut sql, mut rest) = (String::new(), text);
    while let Some(line) = rest.split_inclusive('\n').next() {
        let block = line
            .split_once('{')
            .map(|(name, _)| (name.trim(), name.len() + 1));
        let is_block = |name: &str| {
            [
                "config",
                "js",
                "pre_operations",
                "post_operations",
                "incremental_where",
            ]
            .contains(&name)
        };
        let Some((name, start)) = block.filter(|(name, _)| is_block(name)) else {
            sql.push_str(line);
            rest = &rest[line.len()..];
            continue;
        };
        let Some(length) = end_of(&rest[start..], b'}') else {
            break;
        };
        let inner = &rest[start..start + length];
        match name.ends_with("operations") {
            true => sql.extend([";", inner, "\n;"]),
            false => {
                // JavaScript may put a query together from the tables that it names.
                sql.push_str(&format!("{{% do script({}) %}}", tables_in(inner)));
                sql.extend(inner.matches('\n'));
            }
        }
        rest = &rest[start + length + 1..];
    }
    jinja(&to_jinja(&(sql + rest).replace("\n---\n", "\n;\n"), 0))
}

fn to_jinja(text: &str, depth: usize) -> String {
    let (mut sql, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("${")
        && let Some(end) = end_of(after, b'}')
    {
        sql.extend([before, &expression(after[..end].trim(), depth)]);
        rest = &after[end + 1..];
    }
    sql + rest
}

fn expression(code: &str, depth: usize) -> String {
    let Some((function, after)) = code.split_once('(') else {
        return "{{ params.value }}".to_owned();
    };
    let is_one_call = end_of(after, b')') == after.len().checked_sub(1);
    let inner = after.strip_suffix(')').filter(|_| is_one_call);
    let known = inner.and_then(|inner| match function.trim().trim_start_matches("ctx.") {
        "ref" | "resolve" => Some(format!("{{{{ {} }}}}", table(inner)?)),
        "self" => Some("{{ this }}".to_owned()),
        "when" if depth < MAX_DEPTH => {
            let arguments = arguments(inner);
            let branch = |at: usize| match arguments.get(at) {
                Some(sql) => string(sql).map(|sql| to_jinja(sql, depth + 1)),
                None => Some(String::new()),
            };
            let question = arguments
                .first()?
                .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let (yes, no) = (branch(1)?, branch(2)?);
            Some(format!(
                "{{% if when_{question} %}}{yes}{{% else %}}{no}{{% endif %}}"
            ))
        }
        _ => None,
    });
    known.unwrap_or_else(|| format!("{{{{ script({}) }}}}", tables_in(code)))
}

/// Jinja for the table that the arguments of `ref` name.
fn table(inner: &str) -> Option<String> {
    let names = match inner.trim().strip_prefix('{') {
        Some(keys) => {
            let keys = arguments(keys.strip_suffix('}')?);
            let value = |key: &str| {
                let mut pairs = keys.iter().filter_map(|pair| pair.split_once(':'));
                Some(pairs.find(|(own, _)| own.trim() == key)?.1.trim())
            };
            Vec::from_iter(value("schema").into_iter().chain([value("name")?]))
        }
        None => arguments(inner),
    };
    let mut names = names.into_iter().rev().map(|name| {
        let name = string(name).filter(|name| !name.contains(['$', '\'', '\\']));
        name.map(|name| format!("'{name}'"))
    });
    let (name, schema) = (names.next()??, names.next().flatten());
    let schema = schema.as_deref().unwrap_or("none");
    Some(format!("api.Relation.create(none, {schema}, {name})"))
}

fn tables_in(code: &str) -> String {
    let calls = code.split("ref(").skip(1);
    Vec::from_iter(calls.filter_map(|call| table(call.split(')').next()?))).join(", ")
}

fn string(code: &str) -> Option<&str> {
    let quote = code.chars().next().filter(|own| "'\"`".contains(*own))?;
    let inner = code[1..].strip_suffix(quote)?;
    (quote == '`' || !inner.contains(quote)).then_some(inner)
}

fn arguments(mut code: &str) -> Vec<&str> {
    let mut all = Vec::new();
    while let Some(end) = end_of(code, b',') {
        all.push(code[..end].trim());
        code = &code[end + 1..];
    }
    all.extend(Some(code.trim()).filter(|last| !last.is_empty()));
    all
}

/// The first such mark outside JavaScript's brackets, strings and comments.
fn end_of(code: &str, mark: u8) -> Option<usize> {
    let (bytes, mut awaited, mut at) = (code.as_bytes(), Vec::new(), 0);
    while let Some(&byte) = bytes.get(at) {
        let next = bytes.get(at + 1).copied();
        match (awaited.last().copied(), byte) {
            (None, _) if byte == mark => return Some(at),
            (Some(closing), _) if byte == closing => drop(awaited.pop()),
            (Some(b'`'), b'$') if next == Some(b'{') => {
                awaited.push(b'}');
                at += 1;
            }
            (Some(b'\'' | b'"' | b'`'), b'\\') => at += 1,
            (Some(b'\'' | b'"' | b'`' | b'\n'), _) => {}
            (_, b'/' | b'-') if next == Some(byte) => awaited.push(b'\n'),
            (_, b'\'' | b'"' | b'`') => awaited.push(byte),
            (_, b'(') => awaited.push(b')'),
            (_, b'[') => awaited.push(b']'),
            (_, b'{') => awaited.push(b'}'),
            _ => {}
        }
        at += 1;
    }
    None
}
