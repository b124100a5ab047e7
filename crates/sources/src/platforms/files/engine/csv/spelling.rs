//! How each column spells its values, learnt from the values that can be read only one way.

use std::borrow::Cow;

use contract::LogicalType;
use datafusion::arrow::array::{Array, StringArray, StringBuilder};

use super::header::Header;
use super::{dates, numbers};
use crate::{DateOrder, DecimalMark, Error, Options, Wanted};

const MARKS: [DecimalMark; 2] = [DecimalMark::Point, DecimalMark::Comma];
const ORDERS: [DateOrder; 2] = [DateOrder::DayFirst, DateOrder::MonthFirst];

/// `None` where nothing showed which way it is.
#[derive(Clone, Copy)]
pub enum Spelling {
    Text,
    Boolean,
    Time,
    Number(Option<DecimalMark>),
    Moment(Option<DateOrder>),
}

impl Spelling {
    /// What cannot be read stays as it is, and fails its check. Most columns need no change.
    pub fn standard_column(self, cells: StringArray, nulls: &[String]) -> StringArray {
        let is_null = |cell: &str| nulls.iter().any(|null| null == cell);
        let is_plain_as_a_whole = match self {
            Self::Text => true,
            Self::Number(Some(DecimalMark::Comma)) => false,
            Self::Number(_) => numbers::has_only_digits_and_points(cells.value_data()),
            _ => false,
        };
        if (is_plain_as_a_whole && nulls.is_empty())
            || (cells.iter().flatten()).all(|cell| self.is_plain(cell) && !is_null(cell))
        {
            return cells;
        }
        let mut standard = StringBuilder::with_capacity(cells.len(), cells.value_data().len());
        for cell in &cells {
            match cell.filter(|cell| !is_null(cell)) {
                Some(cell) if !self.is_plain(cell) => {
                    standard.append_option(self.rewritten(cell.trim()))
                }
                plain => standard.append_option(plain),
            }
        }
        standard.finish()
    }

    #[inline]
    fn is_plain(self, cell: &str) -> bool {
        match self {
            Self::Text => true,
            Self::Number(mark) => mark != Some(DecimalMark::Comma) && numbers::is_plain(cell),
            Self::Moment(_) => dates::is_plain(cell) && !cell.ends_with(' '),
            Self::Boolean => matches!(cell, "true" | "false"),
            Self::Time => false,
        }
    }

    /// `None` is null.
    fn rewritten(self, cell: &str) -> Option<Cow<'_, str>> {
        let read = match self {
            _ if matches!(cell, "" | "NULL" | "null" | "\\N") => return None,
            Self::Number(Some(mark)) => numbers::read(cell, mark),
            Self::Moment(Some(order)) => dates::read(cell, order),
            Self::Time => dates::read_time(cell),
            _ => match self.readings(cell) {
                [Some(one), Some(other)] => (one == other).then_some(one),
                [one, other] => one.or(other),
            },
        };
        Some(read.map_or(cell.into(), Cow::Owned))
    }

    /// The value under each of [`MARKS`] or [`ORDERS`].
    fn readings(self, cell: &str) -> [Option<String>; 2] {
        match self {
            Self::Number(_) => MARKS.map(|mark| numbers::read(cell, mark)),
            Self::Moment(_) => ORDERS.map(|order| dates::read(cell, order)),
            _ => [None, None],
        }
    }
}

#[derive(Clone)]
pub struct Doubt {
    column: String,
    line: u64,
    value: String,
    is_masked: bool,
    is_date: bool,
}

impl Doubt {
    pub fn error(&self, file: &str) -> Error {
        let Self { column, line, .. } = self;
        let value = if self.is_masked {
            "the value".into()
        } else {
            format!("`{}`", self.value)
        };
        let (doubt, hint) = if self.is_date {
            (
                "the day or the month first",
                "pass --date-order dmy or --date-order mdy",
            )
        } else {
            (
                "decimals or grouped thousands",
                "pass --decimal comma or --decimal point",
            )
        };
        let message = format!(
            "{file}, line {line}: {value} in `{column}` may have {doubt}, and no other value shows which"
        );
        Error::unclear(message, hint)
    }
}

struct Evidence {
    name: String,
    spelling: Spelling,
    is_integer: bool,
    is_masked: bool,
    /// How many values can be read only the first way, and only the second.
    votes: [u64; 2],
    doubt: Option<Doubt>,
}

pub struct Survey {
    columns: Vec<Evidence>,
    delimiter: u8,
}

/// So many values that agree settle a column.
const ENOUGH_VOTES: u64 = 200;

impl Survey {
    pub fn new(header: &Header, wanted: &Wanted, options: &Options) -> Self {
        let evidence = |name: &String| {
            let column = wanted.columns.iter().find(|column| column.name == name);
            let kind = column.and_then(|column| column.field.effective_type());
            let format = column.and_then(|column| column.field.constraints.format.as_deref());
            Evidence {
                name: name.clone(),
                spelling: match kind {
                    Some(LogicalType::Integer | LogicalType::Number) => {
                        Spelling::Number(options.decimal_mark)
                    }
                    Some(LogicalType::Date | LogicalType::Timestamp) => {
                        Spelling::Moment(options.date_order.or_else(|| order_in(format?)))
                    }
                    Some(LogicalType::Boolean) => Spelling::Boolean,
                    Some(LogicalType::Time) => Spelling::Time,
                    _ => Spelling::Text,
                },
                is_integer: kind == Some(LogicalType::Integer),
                is_masked: column.is_some_and(|column| column.is_masked),
                votes: [0, 0],
                doubt: None,
            }
        };
        Self {
            columns: header.names.iter().map(evidence).collect(),
            delimiter: header.delimiter,
        }
    }

    pub fn see<'a>(&mut self, cells: impl Iterator<Item = &'a str>, line: impl Fn() -> u64) {
        for (column, cell) in self.columns.iter_mut().zip(cells) {
            let is_telling = match column.spelling {
                Spelling::Number(None) => cell.contains(['.', ',']),
                Spelling::Moment(None) => !dates::is_plain(cell),
                _ => false,
            };
            if !is_telling || column.votes.iter().sum::<u64>() >= ENOUGH_VOTES {
                continue;
            }
            match column.spelling.readings(cell.trim()) {
                [Some(_), None] => column.votes[0] += 1,
                [None, Some(_)] => column.votes[1] += 1,
                [one, other] if one != other && column.doubt.is_none() => {
                    column.doubt = Some(Doubt {
                        column: column.name.clone(),
                        line: line(),
                        value: cell.trim().to_owned(),
                        is_masked: column.is_masked,
                        is_date: matches!(column.spelling, Spelling::Moment(_)),
                    });
                }
                _ => {}
            }
        }
    }

    pub fn conclude(&self) -> Result<Vec<Spelling>, Doubt> {
        self.columns
            .iter()
            .map(|column| self.spelling_of(column))
            .collect()
    }

    /// A column's own values decide, else those of the file's other columns of its kind.
    fn spelling_of(&self, column: &Evidence) -> Result<Spelling, Doubt> {
        let winner =
            |[first, second]: [u64; 2]| (first != second).then_some(usize::from(second > first));
        let kind = std::mem::discriminant(&column.spelling);
        let alike = self
            .columns
            .iter()
            .filter(|other| std::mem::discriminant(&other.spelling) == kind);
        let all = alike.fold([0, 0], |sum, other| {
            [sum[0] + other.votes[0], sum[1] + other.votes[1]]
        });
        Ok(
            match (
                column.spelling,
                winner(column.votes).or(winner(all)),
                &column.doubt,
            ) {
                (Spelling::Moment(None), Some(way), _) => Spelling::Moment(Some(ORDERS[way])),
                (Spelling::Number(None), Some(way), _) => Spelling::Number(Some(MARKS[way])),
                (Spelling::Number(None), None, Some(doubt)) => {
                    let has_point = doubt.value.contains('.');
                    Spelling::Number(Some(
                        match (has_point, self.delimiter == b';', column.is_integer) {
                            (true, false, _) | (false, _, true) => DecimalMark::Point,
                            (true, true, true) => DecimalMark::Comma,
                            _ => return Err(doubt.clone()),
                        },
                    ))
                }
                (Spelling::Moment(None), None, Some(doubt)) => return Err(doubt.clone()),
                (settled, ..) => settled,
            },
        )
    }
}

/// From a field's `format`, such as `dd/MM/yyyy`.
fn order_in(format: &str) -> Option<DateOrder> {
    let mut words = format.split(|letter: char| !letter.is_alphabetic());
    match words.find(|word| !word.is_empty())?.to_lowercase().as_str() {
        "d" | "dd" => Some(DateOrder::DayFirst),
        "m" | "mm" => Some(DateOrder::MonthFirst),
        _ => None,
    }
}
