//! Reads a `CHECK` as allowed values, bounds, lengths and patterns where it is one of those.

use std::collections::HashSet;

use contract::sql::conditions::{alters_values, bare, column_names};
use contract::sql::cursor::Cursor;
use contract::sql::token::{Kind, Token};
use contract::sql::values::types_of;
use contract::{Bound, Field, LogicalType, Metric, Problem, Value, allowed_values};

use super::constraints::{Constraint, Origin, Rule};
use super::table::Table;
use crate::import::metric_rule;

const MAX_NESTING: usize = 16;

#[derive(Clone)]
pub(super) enum Fact {
    NotNull,
    OneOf(Vec<Value>),
    Minimum(Bound),
    Maximum(Bound),
    MinLength(u64),
    MaxLength(u64),
    Pattern(String),
}

pub(super) fn apply(fact: &Fact, field: &mut Field) {
    let number = |bound: &Bound| bound.value.to_string().parse().unwrap_or(0.0_f64);
    // Greater is tighter. `sign` turns a maximum into a minimum.
    let tightness = |bound: &Bound, sign: f64| (sign * number(bound), bound.exclusive);
    let constraints = &mut field.constraints;
    match fact {
        Fact::NotNull => field.required = true,
        Fact::OneOf(values) => match &mut constraints.allowed_values {
            Some(known) => {
                let listed: HashSet<String> = values.iter().map(Value::to_string).collect();
                known.retain(|one| listed.contains(&one.value.to_string()));
            }
            none => *none = allowed_values(values.iter().cloned()),
        },
        Fact::Minimum(bound)
            if constraints
                .minimum
                .as_ref()
                .is_none_or(|known| tightness(known, 1.0) <= tightness(bound, 1.0)) =>
        {
            constraints.minimum = Some(bound.clone())
        }
        Fact::Maximum(bound)
            if constraints
                .maximum
                .as_ref()
                .is_none_or(|known| tightness(known, -1.0) <= tightness(bound, -1.0)) =>
        {
            constraints.maximum = Some(bound.clone())
        }
        Fact::Minimum(_) | Fact::Maximum(_) => {}
        Fact::MinLength(length) => {
            constraints.min_length = constraints.min_length.max(Some(*length))
        }
        Fact::MaxLength(length) => {
            constraints.max_length = Some(
                constraints
                    .max_length
                    .map_or(*length, |known| known.min(*length)),
            )
        }
        // A field has room for one pattern.
        Fact::Pattern(pattern) => {
            if constraints.pattern.get_or_insert_with(|| pattern.clone()) != pattern {
                let arguments = vec![("pattern".into(), Value::Text(pattern.clone()))];
                let mut rule = metric_rule(Metric::InvalidValues, arguments);
                rule.extra.mark();
                field.quality.push(rule);
            }
        }
    }
}

/// MariaDB stores a `JSON` column as `LONGTEXT` with `CHECK (json_valid(column))`, and shows it so.
pub(super) fn json_column(condition: Cursor<'_>, table: &Table) -> Option<usize> {
    let [function, column] = &bare(condition)[..] else {
        return None;
    };
    let place = table.place(&column.text)?;
    let stored_as = table.columns[place].as_ref()?.physical_type.as_deref()?;
    (function.is("json_valid") && stored_as.eq_ignore_ascii_case("longtext")).then_some(place)
}

/// One constraint for each condition that `AND` joins.
pub(super) fn read(
    condition: Cursor<'_>,
    name: Option<&str>,
    origin: Origin,
    table: &Table,
) -> Result<Vec<Constraint>, Problem> {
    let mut found = Vec::new();
    for part in operands(condition, "and", 0)? {
        let constraint =
            |columns, rule| Constraint::new(name.map(str::to_owned), columns, rule, origin);
        match facts(part, table)? {
            Some((place, facts)) => found.extend(
                facts
                    .into_iter()
                    .map(|fact| constraint(vec![place], Rule::Fact(fact))),
            ),
            None => {
                let named = column_names(part.rest);
                let columns = named.filter_map(|token| table.place(&token.text)).collect();
                found.push(constraint(columns, Rule::Condition(part.spelling())));
                for half in halves(part) {
                    if let Some((place, facts)) = facts(Cursor::new(part.source, &half), table)? {
                        let rules = facts.into_iter().map(Rule::Fact);
                        found.extend(rules.map(|rule| constraint(vec![place], rule)));
                    }
                }
            }
        }
    }
    Ok(found)
}

/// `a BETWEEN 0 AND b` as the two comparisons that PostgreSQL prints, of which one may be a bound.
fn halves(condition: Cursor<'_>) -> Vec<Vec<Token<'_>>> {
    let [column, between, ends @ ..] = condition.rest else {
        return Vec::new();
    };
    let ends: Vec<_> = ends.split(|token| token.is("and")).collect();
    let is_simple = |token: &Token<'_>| !token.is_any("or ( ) is");
    if !between.is("between") || ends.len() != 2 || !condition.rest.iter().all(is_simple) {
        return Vec::new();
    }
    let symbol = |text: &'static str| Token {
        kind: Kind::Symbol,
        text: text.into(),
        ..between.clone()
    };
    let compared = ends.into_iter().zip([">", "<"]);
    compared
        .map(|(end, sign)| [&[column.clone(), symbol(sign), symbol("=")], end].concat())
        .collect()
}

/// The conditions that `operator` joins, without the parentheses around each.
fn operands<'a>(
    mut condition: Cursor<'a>,
    operator: &str,
    depth: usize,
) -> Result<Vec<Cursor<'a>>, Problem> {
    let mut ahead = condition;
    if depth < MAX_NESTING
        && let Some(inside) = ahead.group()?.filter(|_| ahead.peek().is_none())
    {
        return operands(inside, operator, depth + 1);
    }
    let whole = condition;
    let (mut parts, mut in_between) = (Vec::new(), false);
    ahead = condition;
    while let Some(token) = ahead.peek() {
        if depth >= MAX_NESTING || token.is("case") || (operator == "and" && token.is("or")) {
            return Ok(vec![whole]);
        }
        in_between |= token.is("between");
        let joins = !(token.is("and") && std::mem::take(&mut in_between)) && token.is(operator);
        if joins {
            parts.push(condition.take(condition.rest.len() - ahead.rest.len()));
            condition.advance();
        }
        ahead.skip()?;
    }
    if parts.is_empty() {
        return Ok(vec![whole]);
    }
    parts.push(condition);
    let nested = parts
        .into_iter()
        .map(|part| operands(part, operator, depth + 1));
    Ok(nested.collect::<Result<Vec<_>, _>>()?.concat())
}

/// A null passes any `CHECK`, so `x IS NULL OR ...` adds nothing.
fn facts(condition: Cursor<'_>, table: &Table) -> Result<Option<(usize, Vec<Fact>)>, Problem> {
    let alternatives = operands(condition, "or", 0)?;
    let is_choice = alternatives.len() > 1;
    let (mut column, mut found) = (None, Vec::new());
    for alternative in alternatives {
        let tokens = column_first(bare(alternative));
        let Some((place, facts)) = comparison(Cursor::new(condition.source, &tokens), table) else {
            return Ok(None);
        };
        if *column.get_or_insert(place) != place
            || (is_choice && matches!(facts[..], [Fact::NotNull]))
        {
            return Ok(None);
        }
        match (&mut found[..], &facts[..]) {
            (_, []) => {}
            ([], _) => found = facts,
            ([Fact::OneOf(known)], [Fact::OneOf(more)]) => known.extend(more.iter().cloned()),
            _ => return Ok(None),
        }
    }
    let is_cast = |place: &usize| {
        condition.rest.iter().any(|token| token.is(":"))
            && alters_values(&condition.spelling(), &types_of(&table.columns[*place]))
    };
    Ok(column
        .filter(|place| !found.is_empty() && !is_cast(place))
        .map(|place| (place, found)))
}

/// `0 <= f` as `f >= 0`.
fn column_first(mut tokens: Vec<Token<'_>>) -> Vec<Token<'_>> {
    let is_literal =
        |token: &&Token<'_>| matches!(token.kind, Kind::Number | Kind::Text) || token.is("-");
    let literal = tokens.iter().take_while(is_literal).count();
    let operator = tokens[literal..]
        .iter()
        .take_while(|token| token.is_any("< > ="))
        .count();
    if literal > 0 && operator > 0 {
        let sign = &mut tokens[literal];
        if !sign.is("=") {
            sign.text = if sign.is("<") { ">" } else { "<" }.into();
        }
        tokens[..literal + operator].rotate_left(literal);
        tokens.rotate_left(literal + operator);
    }
    tokens
}

fn comparison(mut cursor: Cursor<'_>, table: &Table) -> Option<(usize, Vec<Fact>)> {
    let is_length = cursor.rest.get(1).is_some_and(Token::is_name)
        && !cursor.rest[1].is_any("is in between")
        && cursor.eat_any("length char_length character_length len");
    let place = table.place(&cursor.advance_if(|token| token.is_name())?.text)?;
    let logical_type = table.columns[place].as_ref()?.logical_type;
    let is_text = logical_type == Some(LogicalType::String);
    let is_number = matches!(
        logical_type,
        Some(LogicalType::Integer | LogicalType::Number)
    );
    let limit = |cursor: &mut Cursor<'_>, is_minimum: bool, exclusive: bool| {
        let value = literal(cursor, true)?;
        let length = value.to_string().parse::<u64>().ok().filter(|_| is_text);
        match (is_length, is_minimum) {
            (true, true) => Some(Fact::MinLength(length?.checked_add(exclusive.into())?)),
            (true, false) => Some(Fact::MaxLength(length?.checked_sub(exclusive.into())?)),
            (false, true) => is_number.then_some(Fact::Minimum(Bound { value, exclusive })),
            (false, false) => is_number.then_some(Fact::Maximum(Bound { value, exclusive })),
        }
    };
    let facts = if cursor.eat("is null") {
        vec![]
    } else if cursor.eat("is not null") {
        vec![Fact::NotNull]
    } else if cursor.eat("between") {
        vec![
            limit(&mut cursor, true, false)?,
            cursor
                .eat("and")
                .then(|| limit(&mut cursor, false, false))??,
        ]
    } else if cursor.at_any("< >") {
        let is_minimum = cursor.advance()?.is(">");
        let exclusive = !cursor.eat("=");
        vec![limit(&mut cursor, is_minimum, exclusive)?]
    } else if !is_length
        && (is_text || is_number)
        && (cursor.eat("= any array") || cursor.eat_any("= in"))
    {
        let mut values = vec![literal(&mut cursor, is_number)?];
        while cursor.eat(",") {
            values.push(literal(&mut cursor, is_number)?);
        }
        vec![Fact::OneOf(values)]
    } else if is_text && cursor.eat_any("~ regexp") {
        let pattern = cursor
            .advance_if(|token| token.kind == Kind::Text)?
            .text
            .to_string();
        regex_syntax::parse(&pattern).ok()?;
        vec![Fact::Pattern(pattern)]
    } else {
        return None;
    };
    cursor.peek().is_none().then_some((place, facts))
}

/// PostgreSQL prints a negative number as text with a cast.
fn literal(cursor: &mut Cursor<'_>, as_number: bool) -> Option<Value> {
    let sign = if cursor.eat("-") { "-" } else { "" };
    let text = format!(
        "{sign}{}",
        cursor
            .advance_if(|token| matches!(token.kind, Kind::Number | Kind::Text))?
            .text
    );
    match as_number {
        true => text
            .parse::<serde_json::Number>()
            .is_ok()
            .then_some(Value::Number(text)),
        false => Some(Value::Text(text)),
    }
}
