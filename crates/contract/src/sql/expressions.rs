//! An expression of a view's logic, and the columns and tables that it reads.

use std::collections::BTreeSet;

use super::cursor::Cursor;
use super::functions::Call;
use super::joins::{Aliases, reads, subquery};
use super::syntax::{clauses, column_length, unwrapped};

/// PostgreSQL adds these casts to a comparison. They make no two values equal.
const WIDER_TYPES: [&str; 4] = [" : : text", " : : bpchar", " : : numeric", " : : bigint"];

#[derive(Clone, Default)]
pub(crate) struct Expression {
    pub sql: String,
    /// Without parentheses, letter case and a widening cast.
    pub term: String,
    /// Each with its table, which is empty if that is not known, and as a term.
    pub columns: BTreeSet<(String, String)>,
    pub tables: Aliases,
    /// The two sides, if it is an equation.
    pub sides: Vec<Expression>,
}

pub(crate) fn column_term(table: &str, column: &str) -> String {
    format!("{table} . {column}").to_lowercase()
}

impl Expression {
    pub fn of(value: Cursor<'_>) -> Self {
        let sides = sides(unwrapped(value)).into_iter().flatten();
        Self {
            sides: sides.map(Self::whole).collect(),
            ..Self::whole(value)
        }
    }

    fn whole(value: Cursor<'_>) -> Self {
        let (value, mut columns) = (unwrapped(value), BTreeSet::new());
        let tables = reads(value, 0);
        for (at, token) in value.rest.iter().enumerate() {
            let name = token.text.to_lowercase();
            match column_length(value.rest, at) {
                Some(3) if tables.contains(&name) => {
                    let term = column_term(&name, &value.rest[at + 2].text);
                    columns.insert((name, term));
                }
                Some(1) if at == 0 || !value.rest[at - 1].is("from") => {
                    columns.insert((String::new(), name));
                }
                _ => {}
            }
        }
        let words = value.rest.iter().filter(|token| !token.is_any("( )"));
        let term = Vec::from_iter(words.map(|token| token.text.to_lowercase())).join(" ");
        let narrow = WIDER_TYPES.iter().find_map(|cast| term.strip_suffix(cast));
        Self {
            sql: value.spelling(),
            term: narrow.unwrap_or(&term).to_owned(),
            columns,
            tables,
            sides: Vec::new(),
        }
    }

    /// Both ways round, if it is an equation.
    pub fn equations(&self) -> impl Iterator<Item = (&Self, &Self)> {
        self.sides.iter().zip(self.sides.iter().rev())
    }

    /// Whether it is an equation with a column on each side.
    pub fn is_tie(&self) -> bool {
        !self.sides.is_empty() && self.sides.iter().all(|side| !side.tables.is_empty())
    }

    pub fn reads_any(&self, tables: &Aliases) -> bool {
        !self.tables.is_disjoint(tables)
    }
}

fn sides(mut whole: Cursor<'_>) -> Option<[Cursor<'_>; 2]> {
    let (mut rest, mut sign) = (whole, None);
    while rest.peek().is_some() {
        let at = whole.rest.len() - rest.rest.len();
        let is_other = rest.at_any("or xor and not is any some all case select < !")
            || rest.at("> =")
            || (rest.at("=") && sign.replace(at).is_some());
        (!is_other).then_some(())?;
        rest.skip().ok()?;
    }
    let left = whole.take(sign?);
    whole.advance();
    Some([left, whole])
}

/// Those outside its subqueries and of no scalar function, each with the place of its first token.
pub(super) fn calls(value: Cursor<'_>) -> Vec<(usize, Call<'_>)> {
    let (mut rest, mut found) = (value, Vec::new());
    while rest.peek().is_some() && !value.at("select") {
        let at = value.rest.len() - rest.rest.len();
        found.extend(Call::at(value, at).map(|call| (at, call)));
        if subquery(&mut rest).is_none() {
            rest.advance();
        }
    }
    found
}

/// The keys after `PARTITION BY`.
pub(super) fn partition(call: &Call<'_>) -> Vec<Expression> {
    let inside = call.window.and_then(|mut over| over.group().ok()?);
    let Some(mut inside) = inside.filter(|own| own.at("partition by")) else {
        return Vec::new();
    };
    inside.take(2);
    let all = clauses(inside).into_iter();
    let keys = all.take_while(|own| !own.head.at("order"));
    keys.map(|key| Expression::of(key.body)).collect()
}

/// For `row_number() OVER (…) = 1`, the keys for which it leaves one row.
pub(super) fn one_row_for(test: Cursor<'_>) -> Option<Vec<Expression>> {
    let [number, one] = sides(unwrapped(test))?.map(unwrapped);
    let call = Call::at(number, 0).filter(|_| number.at("row_number") && one.spelling() == "1")?;
    let mut after = call.window?;
    after.group().ok()?;
    after.peek().is_none().then(|| partition(&call))
}
