//! A table's profile: its first rows say what to look for, and one scan says what holds for all.

use std::collections::{BTreeSet, HashMap};

use contract::{Field, LogicalType as Kind, Object};

use super::super::FileConnection;
use super::super::csv::guess;
use super::super::dialect::DataFusionSql;
use super::super::lake::RUNTIME;
use super::super::location::Assigned;
use super::super::store::Store;
use super::{names, personal};
use crate::platforms::files::{ColumnProfile, Profile};
use crate::text::counted;
use crate::{
    Column, Connection, DateOrder, DecimalMark, Dialect, Error, Found, Options, QueryError,
    Request, Row, Storage, Table, Wanted, WantedColumn,
};

const FIRST_ROWS: usize = 10_000;
const MOST_VALUES: usize = 12;
/// With fewer rows for each value, others are likely still to come.
const ROWS_FOR_A_VALUE: usize = 5;

pub struct Scanner {
    store: Store,
    object: Object,
    data: Assigned,
    options: Options,
    /// That of a CSV, which is scanned to settle its types.
    known: Option<Profile>,
}

struct Open {
    connection: FileConnection,
    table: Table,
}

/// One column, with its first values.
struct Subject {
    column: Column,
    kind: Option<Kind>,
    first: Vec<String>,
    /// The type that only some cells keep it from having, and how many those are at least.
    spoiled: Option<(Kind, u64)>,
}

impl Scanner {
    pub fn new(store: &Store, name: &str, data: &Assigned, options: &Options) -> Self {
        Self {
            store: store.clone(),
            object: Object {
                name: name.to_owned(),
                ..Object::default()
            },
            data: data.clone(),
            options: options.clone(),
            known: None,
        }
    }

    pub fn profile(&self) -> Result<Profile, Error> {
        if let Some(known) = &self.known {
            return Ok(known.clone());
        }
        let mut open = self.open(&[], &self.options)?;
        let mut subjects = open.subjects()?;
        open.scan(&self.object.name, &mut subjects)
    }

    /// Of Parquet, or of a CSV by its likeliest header.
    pub fn column_names(&self) -> Result<Vec<String>, Error> {
        let columns = self.open(&[], &self.options)?.table.columns;
        Ok(columns.into_iter().map(|own| own.name).collect())
    }

    /// Of a CSV whose header has these names. Each is one that all the column's cells have.
    pub fn guess_types(
        &mut self,
        header: Vec<String>,
        notes: &mut Vec<String>,
    ) -> Result<Vec<(String, Kind)>, Error> {
        let named = Vec::from_iter(header.into_iter().map(|name| Field {
            name,
            ..Field::default()
        }));
        let subjects = self.open(&named, &self.options)?.subjects()?;
        let field = |own: &Subject| Field {
            name: own.column.name.clone(),
            logical_type: Some(guess::type_of(own.first.iter().map(String::as_str))),
            ..Field::default()
        };
        let fields = Vec::from_iter(subjects.iter().map(field));
        // `03/04/2026` is a date either way, though none to take a limit from.
        let either_way = Options {
            date_order: Some(DateOrder::DayFirst),
            decimal_mark: Some(DecimalMark::Point),
            ..self.options.clone()
        };
        let (mut open, is_unsure) = match self.open(&fields, &self.options) {
            Err(Error::Unclear { .. }) => (self.open(&fields, &either_way)?, true),
            other => (other?, false),
        };
        let mut subjects = open.subjects()?;
        for (subject, field) in subjects.iter_mut().zip(&fields) {
            subject.kind = field.logical_type;
            if subject.kind == Some(Kind::String) {
                subject.spoiled = guess::spoiled_type(&subject.first);
            }
        }
        let mut profile = open.scan(&self.object.name, &mut subjects)?;
        for column in profile.columns.iter_mut().filter(|_| is_unsure) {
            (column.range, column.times) = (None, None);
        }
        self.known = Some(profile);
        notes.extend(subjects.iter().filter_map(|own| {
            let (kind, strays) = own.spoiled?;
            Some(format!(
                "`{}.{}` is text and not of the type {}, because of at least {}; look for a row of totals or units, or a mark such as `n/a`",
                self.object.name, own.column.name, kind.as_str(), counted(strays, "cell")
            ))
        }));
        let typed = |own: Subject| (own.column.name, own.kind.unwrap_or(Kind::String));
        // A delimiter at the end of each line makes a column without a name or a value.
        subjects.retain(|own| {
            !(own.first.is_empty()
                && own
                    .column
                    .name
                    .strip_prefix('_')
                    .is_some_and(|rest| rest.parse::<u32>().is_ok()))
        });
        Ok(subjects.into_iter().map(typed).collect())
    }

    fn open(&self, fields: &[Field], options: &Options) -> Result<Open, Error> {
        let columns = fields.iter().map(|field| WantedColumn {
            name: &field.name,
            field,
            is_masked: true,
        });
        let tables = [Wanted {
            object: &self.object,
            columns: columns.collect(),
            subject: None,
            has_sql_rules: false,
        }];
        let request = Request {
            tables: &tables,
            chosen: &[0],
            options,
            samples: 0,
            runtime: RUNTIME.handle(),
            progress: &|_| {},
        };
        let assigned = HashMap::from([(self.object.name.clone(), self.data.clone())]);
        let mut connection = FileConnection::of(self.store.clone(), assigned, &request);
        match connection.find(&tables[0])? {
            Found::Table(table) => Ok(Open { connection, table }),
            Found::Unreadable(unread) => Err(unread.error),
            Found::Missing(_) | Found::NotGiven => unreachable!("its data is given"),
        }
    }
}

fn kind_of(storage: Storage) -> Option<Kind> {
    match storage {
        Storage::Integer => Some(Kind::Integer),
        Storage::Decimal | Storage::Float(_) => Some(Kind::Number),
        Storage::Text | Storage::Untyped => Some(Kind::String),
        Storage::Date => Some(Kind::Date),
        Storage::Timestamp { .. } => Some(Kind::Timestamp),
        _ => None,
    }
}

fn sql_of(column: &Column) -> String {
    format!("t.{}", DataFusionSql.name(&column.name))
}

impl Open {
    /// `rest` follows the table in the query.
    fn select(&mut self, values: &[String], rest: &str) -> Result<Vec<Row>, Error> {
        let named = values
            .iter()
            .enumerate()
            .map(|(at, own)| format!("{own} AS v{at}"));
        let list = Vec::from_iter(named).join(", ");
        let answer = self.connection.query(&format!(
            "SELECT {list} FROM {} AS t {rest}",
            self.table.sql
        ));
        answer.map_err(|error| match error {
            QueryError::Fatal(error) => error,
            QueryError::Refused(why) => Error::Unreachable(why),
            QueryError::Stopped(_) => Error::Unreachable("the scan took too long".into()),
        })
    }

    fn subjects(&mut self) -> Result<Vec<Subject>, Error> {
        let mut columns = self.table.columns.clone();
        columns.retain(|own| names::personal_shape(&own.name).is_none());
        let value = |own: &Column| kind_of(own.storage).map_or("NULL".into(), |_| sql_of(own));
        let rows = match Vec::from_iter(columns.iter().map(value)) {
            values if values.is_empty() => Vec::new(),
            values => self.select(&values, &format!("LIMIT {FIRST_ROWS}"))?,
        };
        let subject = |(at, column): (usize, Column)| Subject {
            kind: kind_of(column.storage),
            first: rows.iter().filter_map(|row| row[at].clone()).collect(),
            spoiled: None,
            column,
        };
        Ok(columns.into_iter().enumerate().map(subject).collect())
    }

    /// Widens each guessed type that a later cell does not have.
    fn scan(&mut self, table: &str, subjects: &mut [Subject]) -> Result<Profile, Error> {
        let measures = Vec::from_iter(subjects.iter().map(|own| own.measures(table)));
        let mut values = vec!["COUNT(*)".to_owned()];
        values.extend(measures.iter().flatten().map(|(_, sql)| sql.clone()));
        let row = self.select(&values, "")?.pop().unwrap_or_default();
        let mut cells = row.into_iter().map(|cell| crate::text::number(&cell?));
        let rows = cells.next().flatten().unwrap_or(0.0) as u64;
        let column = |(subject, measures): (&mut Subject, &Vec<(Measure, String)>)| {
            let found = measures.iter().zip(&mut cells);
            let found = found.filter_map(|((measure, _), value)| Some((*measure, value?)));
            subject.conclude(table, rows, &found.collect())
        };
        Ok(Profile {
            rows,
            columns: subjects.iter_mut().zip(&measures).map(column).collect(),
            skipped_lines: self.connection.malformed(&self.table).count,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Measure {
    Given,
    OfItsType,
    Numbers,
    Least,
    Greatest,
    Shortest,
    Longest,
    Unlisted,
    Repeats,
}

impl Subject {
    /// Its first values, if they are few and may be shown.
    fn few_values(&self, table: &str) -> Vec<&str> {
        let distinct = Vec::from_iter(BTreeSet::from_iter(self.first.iter().map(String::as_str)));
        let are_few =
            (2..=MOST_VALUES.min(self.first.len() / ROWS_FOR_A_VALUE)).contains(&distinct.len());
        match self.kind == Some(Kind::String)
            && are_few
            && personal::may_list(table, &self.column.name, &distinct)
        {
            true => distinct,
            false => Vec::new(),
        }
    }

    fn measures(&self, table: &str) -> Vec<(Measure, String)> {
        use Measure::*;
        let (sql, own) = (&DataFusionSql, sql_of(&self.column));
        let mut measures = vec![(Given, format!("COUNT({own})"))];
        let Some(kind) = self.kind else {
            return measures;
        };
        let is_guess = self.column.storage == Storage::Untyped;
        let number = if is_guess {
            sql.parse(&own, Kind::Number)
        } else {
            sql.float(&own)
        };
        let ends = |[least, greatest]: [Measure; 2], value: String| {
            [
                (least, format!("MIN({value})")),
                (greatest, format!("MAX({value})")),
            ]
        };
        if is_guess {
            measures.push((OfItsType, format!("COUNT({})", sql.parse(&own, kind))));
            measures.push((Numbers, format!("COUNT({number})")));
        }
        if is_guess || kind == Kind::String {
            measures.extend(ends([Shortest, Longest], sql.length(&own)));
        }
        match kind {
            Kind::Integer | Kind::Number => measures.extend(ends([Least, Greatest], number)),
            Kind::Date | Kind::Timestamp => {
                measures.extend(ends([Least, Greatest], sql.epoch(&own)))
            }
            _ => {}
        }
        let listed = Vec::from_iter(
            self.few_values(table)
                .into_iter()
                .map(|value| sql.string(value)),
        );
        if !listed.is_empty() {
            let is_other = format!("{own} NOT IN ({})", listed.join(", "));
            measures.push((Unlisted, sql.count_where(&is_other)));
        }
        // It keeps each value, so it is asked only where it is likely.
        if matches!(kind, Kind::Integer | Kind::String)
            && personal::is_named_like_a_key(&self.column.name)
            && BTreeSet::from_iter(&self.first).len() == self.first.len()
        {
            measures.push((Repeats, sql.count_repeats(&[own])));
        }
        measures
    }

    fn conclude(&mut self, table: &str, rows: u64, found: &HashMap<Measure, f64>) -> ColumnProfile {
        use Measure::*;
        let get = |measure| found.get(&measure).copied();
        let pair = |low, high| Some([get(low)?, get(high)?]);
        let given = get(Given).unwrap_or(0.0);
        let has_clock = get(Longest) > Some("2026-03-02".len() as f64);
        self.kind = match (self.kind, get(OfItsType).is_none_or(|count| count == given)) {
            (Some(Kind::Date), true) if has_clock => Some(Kind::Timestamp),
            (kind, true) => kind,
            (Some(Kind::Integer), false) if get(Numbers) == Some(given) => Some(Kind::Number),
            (kind, false) => {
                let strays = (given - get(OfItsType).unwrap_or(0.0)) as u64;
                self.spoiled = kind.map(|kind| (kind, strays));
                Some(Kind::String)
            }
        };
        let is_number = matches!(self.kind, Some(Kind::Integer | Kind::Number));
        let range = pair(Least, Greatest).filter(|_| is_number);
        let ends = Vec::from_iter(range.iter().flatten().map(f64::to_string));
        let seen = self.first.iter().chain(&ends).map(String::as_str);
        let plain = ColumnProfile {
            name: self.column.name.clone(),
            personal: personal::suspect(table, &self.column.name, seen),
            nulls: rows.saturating_sub(given as u64),
            is_unique: get(Repeats) == Some(0.0) && given > 1.0,
            ..ColumnProfile::default()
        };
        if plain.personal.is_some() {
            return plain;
        }
        let is_time = matches!(self.kind, Some(Kind::Date | Kind::Timestamp));
        let lengths = pair(Shortest, Longest).filter(|_| self.kind == Some(Kind::String));
        let values = self
            .few_values(table)
            .into_iter()
            .filter(|_| get(Unlisted) == Some(0.0));
        ColumnProfile {
            // A key or a counter grows past any limit.
            range: range.filter(|_| !personal::is_named_like_a_key(&self.column.name)),
            lengths: lengths.map(|own| own.map(|length| length as u64)),
            values: values.map(str::to_owned).collect(),
            times: get(Greatest)
                .filter(|_| is_time)
                .map(|newest| [newest, self.long_pause()]),
            ..plain
        }
    }

    /// Of the pauses between its first times, the longest but for one in twenty.
    fn long_pause(&self) -> f64 {
        let times = self.first.iter().filter_map(|own| crate::text::moment(own));
        let times = Vec::from_iter(BTreeSet::from_iter(times));
        let mut pauses = Vec::from_iter(times.windows(2).map(|pair| pair[1] - pair[0]));
        pauses.sort_unstable();
        pauses
            .get(pauses.len() * 19 / 20)
            .map_or(0.0, |micros| *micros as f64 / 1e6)
    }
}
