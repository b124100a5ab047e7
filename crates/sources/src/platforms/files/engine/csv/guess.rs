//! The type that a column's cells suggest.

use contract::LogicalType;

use super::{dates, numbers};
use crate::{DateOrder, DecimalMark};

pub fn type_of<'a>(cells: impl Iterator<Item = &'a str>) -> LogicalType {
    let cells = cells.map(str::trim);
    let cells = Vec::from_iter(cells.filter(|cell| !matches!(*cell, "" | "NULL" | "null" | "\\N")));
    let all = |fits: &dyn Fn(&str) -> bool| !cells.is_empty() && cells.iter().all(|own| fits(own));
    let is_word = |cell: &str| ["true", "false", "yes", "no"].contains(&&*cell.to_lowercase());
    let is_number = |mark| all(&|cell| !is_code(cell) && numbers::read(cell, mark).is_some());
    let moments = |order| {
        let read = |cell: &&str| match crate::text::moment(cell) {
            Some(_) => Some(cell.len()),
            None => dates::read(cell, order).map(|own| own.len()),
        };
        Option::<Vec<_>>::from_iter(cells.iter().map(read))?
            .into_iter()
            .max()
    };
    if all(&is_word) {
        LogicalType::Boolean
    } else if all(&|cell| !is_code(cell) && cell.parse::<i64>().is_ok()) {
        LogicalType::Integer
    } else if is_number(DecimalMark::Point) || is_number(DecimalMark::Comma) {
        LogicalType::Number
    } else if let Some(length) = moments(DateOrder::DayFirst).or(moments(DateOrder::MonthFirst)) {
        if length > "2026-03-02".len() {
            LogicalType::Timestamp
        } else {
            LogicalType::Date
        }
    } else if all(&|cell| {
        dates::read_time(cell).is_some_and(|own| crate::text::time(&own).is_some())
    }) {
        LogicalType::Time
    } else {
        LogicalType::String
    }
}

/// Whether the cell is one of the usual marks for a value that is not there.
pub fn is_missing(cell: &str) -> bool {
    let marks = [
        "", "-", "?", "\\n", "null", "none", "nan", "na", "n/a", "#n/a", "unknown",
    ];
    marks.iter().any(|mark| cell.eq_ignore_ascii_case(mark))
}

/// Of a column of text, the type that more than half of its cells have, and how many do not.
pub fn spoiled_type(cells: &[String]) -> Option<(LogicalType, u64)> {
    let (mut typed, mut strays) = (Vec::new(), 0);
    for cell in cells.iter().map(|own| own.trim()) {
        match type_of(std::iter::once(cell)) {
            LogicalType::String if is_code(cell) => return None,
            LogicalType::String => strays += 1,
            _ => typed.push(cell),
        }
        if strays * 2 >= cells.len() {
            return None;
        }
    }
    let kind = type_of(typed.into_iter());
    (kind != LogicalType::String).then_some((kind, strays as u64))
}

/// Such as a postal code or a phone number, whose first sign a number would lose.
fn is_code(cell: &str) -> bool {
    let is_long = cell.len() > 18 && cell.bytes().all(|byte| byte.is_ascii_digit());
    is_long || matches!(cell.as_bytes(), [b'+', ..] | [b'0', b'0'..=b'9', ..])
}
