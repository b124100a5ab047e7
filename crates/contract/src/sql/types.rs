//! A column's type, with the fields nested in it.

use std::collections::HashSet;

use super::cursor::Cursor;
use super::lexer::tokenize;
use super::token::Kind;
use crate::limits::MAX_SCHEMA_DEPTH;
use crate::types::Physical;
use crate::{Field, LogicalType, Problem, Value, allowed_values};

const LATER_WORDS: &str = "precision varying unsigned signed zerofill large object raw year month day hour minute second to";
const FIRST_OF_TWO_WORDS: &str = "national long unsigned big native varying";

/// A type on its own, as dbt gives it. One that cannot be taken apart is kept as written.
pub fn parse_type(spelling: &str) -> Field {
    let parsed = tokenize(spelling).ok().and_then(|tokens| {
        let mut cursor = Cursor::new(spelling, &tokens);
        read_type(&mut cursor, 0)
            .ok()
            .filter(|_| cursor.peek().is_none())
    });
    parsed.unwrap_or_else(|| named(spelling.to_owned()))
}

fn named(physical_type: String) -> Field {
    let physical = Physical::parse(&physical_type);
    let mut field = Field {
        logical_type: physical.logical_type(),
        physical_type: Some(physical_type),
        ..Field::default()
    };
    if let Physical::Vector { dimensions } = physical {
        field.constraints.dimensions = dimensions;
    }
    field
}

pub fn read_type(cursor: &mut Cursor<'_>, depth: usize) -> Result<Field, Problem> {
    let whole = *cursor;
    let mut field = match container(cursor, depth)? {
        Some(field) => field,
        None => scalar(cursor)?,
    };
    let mut dimensions = 0;
    while cursor.eat("array") || cursor.at("[") {
        cursor.between("[", "]")?;
        dimensions += 1;
        if depth + dimensions > MAX_SCHEMA_DEPTH {
            return Err(too_deep(&whole));
        }
        let physical_type = format!("{}[]", field.physical_type.as_deref().unwrap_or(""));
        field = Field {
            logical_type: Some(LogicalType::Array),
            physical_type: Some(physical_type),
            items: Some(Box::new(field)),
            ..Field::default()
        };
    }
    Ok(field)
}

fn too_deep(cursor: &Cursor<'_>) -> Problem {
    cursor.error(format!(
        "this type is nested more than {MAX_SCHEMA_DEPTH} levels deep"
    ))
}

fn scalar(cursor: &mut Cursor<'_>) -> Result<Field, Problem> {
    let is_enum = cursor.at("enum (");
    let mut spelling = String::new();
    let mut ahead = *cursor;
    if let Some(first) = ahead.advance_if(|token| token.is_any(FIRST_OF_TWO_WORDS))
        && ahead.at_any("char character varchar varbinary big int integer")
    {
        spelling = format!("{} ", first.text);
        *cursor = ahead;
    }
    spelling.push_str(&cursor.qualified_name("a type")?.pop().unwrap_or_default());
    let mut start = *cursor;
    if is_enum && let Some(values) = cursor.group()? {
        return Ok(enumeration(values));
    }
    let zones = [
        "with time zone",
        "without time zone",
        "with local time zone",
        "big int",
    ];
    while cursor.group()?.is_some()
        || cursor.between("<", ">")?.is_some()
        || cursor.eat_any(LATER_WORDS)
        || zones.iter().any(|zone| cursor.eat(zone))
        || (spelling.ends_with("big") && cursor.eat("int"))
    {}
    let rest = start.take(start.rest.len() - cursor.rest.len());
    if rest.peek().is_some_and(|token| token.kind == Kind::Word) {
        spelling.push(' ');
    }
    Ok(named(spelling + &rest.spelling()))
}

pub fn enumeration(list: Cursor<'_>) -> Field {
    let labels = list
        .rest
        .iter()
        .filter(|token| matches!(token.kind, Kind::Text | Kind::Quoted));
    let mut field = Field {
        logical_type: Some(LogicalType::String),
        physical_type: Some("enum".into()),
        ..Field::default()
    };
    field.constraints.allowed_values =
        allowed_values(labels.map(|label| Value::Text(label.text.to_string())));
    field
}

/// Its physical type is the bare keyword, so that a change to a child is not reported for the parent too.
fn container(cursor: &mut Cursor<'_>, depth: usize) -> Result<Option<Field>, Problem> {
    let mut ahead = *cursor;
    let Some(keyword) = ahead.advance_if(|token| token.is_any("array map struct object row"))
    else {
        return Ok(None);
    };
    let inside = match ahead.between("<", ">")? {
        Some(inside) => Some(inside),
        None => ahead.group()?,
    };
    let Some(inside) = inside else {
        return Ok(None);
    };
    if depth >= MAX_SCHEMA_DEPTH {
        return Err(too_deep(cursor));
    }
    let element = |mut part: Cursor<'_>| -> Result<_, Problem> {
        let field = read_type(&mut part, depth + 1)?;
        Ok(Some(Box::new(Field {
            required: part.at("not null"),
            ..field
        })))
    };
    let mut field = Field {
        physical_type: Some(keyword.text.to_string()),
        ..Field::default()
    };
    match inside.split_commas()[..] {
        [items] if keyword.is("array") => {
            (field.logical_type, field.items) = (Some(LogicalType::Array), element(items)?)
        }
        [keys, values] if keyword.is("map") => {
            (field.logical_type, field.keys, field.items) =
                (Some(LogicalType::Map), element(keys)?, element(values)?)
        }
        _ if keyword.is_any("array map") => {
            return Err(cursor.error("an array takes one type, and a map two"));
        }
        _ => {
            (field.logical_type, field.fields) =
                (Some(LogicalType::Object), members(inside, depth + 1)?)
        }
    }
    *cursor = ahead;
    Ok(Some(field))
}

pub fn members(list: Cursor<'_>, depth: usize) -> Result<Vec<Field>, Problem> {
    let mut names = HashSet::new();
    let member = |mut part: Cursor<'_>| {
        let start = part;
        let name = part.name("a field")?;
        if !names.insert(name.clone()) {
            return Err(start.error(format!("this type has two fields named `{name}`")));
        }
        part.eat(":");
        let field = read_type(&mut part, depth)?;
        Ok(Field {
            name,
            required: { part }.skip_past("not null")?,
            description: description(part)?,
            ..field
        })
    };
    list.split_commas().into_iter().map(member).collect()
}

/// From `COMMENT 'text'` or `OPTIONS (description = 'text')`, wherever among the clauses it stands.
pub fn description(mut clauses: Cursor<'_>) -> Result<Option<String>, Problem> {
    let mut options = clauses;
    if clauses.skip_past("comment")? {
        clauses.eat("=");
        return Ok(clauses.text());
    }
    if options.skip_past("options")?
        && let Some(mut options) = options.group()?
        && options.skip_past("description =")?
    {
        return Ok(options.text());
    }
    Ok(None)
}
