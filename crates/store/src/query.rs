//! Statements and their parameters.

use std::borrow::Cow;
use std::pin::Pin;

use crate::{Connection, DatabaseError, Error, Executor, FromRow, Parameter};
use crate::{Result, Row, ToParameter};

/// A statement with the values of `$1`, `$2` and so on. Users' text goes in the values alone.
#[macro_export]
macro_rules! sql {
    ($text:expr $(, $value:expr)* $(,)?) => {
        $crate::Query::new(
            $text,
            vec![$($crate::ToParameter::to_parameter(&$value)),*],
        )
    };
}

/// So many prepared statements stay with each connection.
pub(crate) const STATEMENT_CACHE_CAPACITY: usize = 250;
/// A statement with more takes much memory, and seldom comes again.
pub(crate) const MAX_CACHED_PARAMETERS: usize = 300;

/// A query whose text is complete.
pub(crate) struct Statement {
    pub(crate) text: Cow<'static, str>,
    pub(crate) parameters: Vec<Parameter>,
}

impl Statement {
    pub(crate) fn is_worth_caching(&self) -> bool {
        self.parameters.len() <= MAX_CACHED_PARAMETERS
    }
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub(crate) rows: Vec<Row>,
    /// Means nothing for a read.
    pub(crate) changed: u64,
}

/// Made by [`sql!`].
#[derive(PartialEq, Eq, Hash)]
pub struct Query {
    text: Cow<'static, str>,
    parameters: Vec<Parameter>,
}

/// Boxed, so that the futures of callers stay small and quick to compile.
type Pending<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

impl Query {
    pub fn new(text: impl Into<Cow<'static, str>>, parameters: Vec<Parameter>) -> Self {
        Self {
            text: text.into(),
            parameters,
        }
    }

    /// Puts one parameter for each value where the text has `[list]`.
    pub fn list<T: ToParameter>(mut self, values: impl IntoIterator<Item = T>) -> Self {
        let first = self.parameters.len() + 1;
        self.parameters
            .extend(values.into_iter().map(|value| value.to_parameter()));
        // Lists of like length share one prepared statement, by repeating their last value.
        let length = self.parameters.len() + 1 - first;
        if let (5..MAX_CACHED_PARAMETERS, Some(last)) = (length, self.parameters.last().cloned()) {
            self.parameters
                .resize(first - 1 + length.next_multiple_of(8), last);
        }
        let marks: Vec<String> = (first..=self.parameters.len())
            .map(|number| format!("${number}"))
            .collect();
        let marks = if marks.is_empty() {
            "NULL".to_owned()
        } else {
            marks.join(", ")
        };
        self.text = self.text.replace("[list]", &format!("({marks})")).into();
        self
    }

    /// Adds a condition where the text has `[filters]`, if there is a value for its `?`.
    /// A statement without the unused conditions can use the index for the others.
    pub fn filter(mut self, condition: &'static str, value: Option<impl ToParameter>) -> Self {
        if let Some(value) = value {
            self.parameters.push(value.to_parameter());
            let condition = condition.replace('?', &format!("${}", self.parameters.len()));
            let filters = format!("AND {condition} [filters]");
            self.text = self.text.replace("[filters]", &filters).into();
        }
        self
    }

    /// Returns how many rows changed.
    pub async fn run<E: Executor>(self, on: &mut E) -> Result<u64, E::Error> {
        Ok(self.send(on.connection()).await?.changed)
    }

    pub async fn all<T: FromRow, E: Executor>(self, on: &mut E) -> Result<Vec<T>, E::Error> {
        let rows = self.send(on.connection()).await?.rows;
        Ok(rows.iter().map(T::from_row).collect::<Result<_>>()?)
    }

    pub async fn optional<T: FromRow, E: Executor>(
        self,
        on: &mut E,
    ) -> Result<Option<T>, E::Error> {
        let rows = self.send(on.connection()).await?.rows;
        Ok(rows.first().map(T::from_row).transpose()?)
    }

    pub async fn one<T: FromRow, E: Executor>(self, on: &mut E) -> Result<T, E::Error> {
        let rows = self.send(on.connection()).await?.rows;
        let row = rows.first().ok_or(Error::Database(DatabaseError::NoRow))?;
        Ok(T::from_row(row)?)
    }

    pub async fn exists<E: Executor>(self, on: &mut E) -> Result<bool, E::Error> {
        Ok(!self.send(on.connection()).await?.rows.is_empty())
    }

    fn send(self, connection: &mut Connection) -> Pending<'_, Outcome> {
        Box::pin(connection.send(self.into_statement()))
    }

    pub(crate) fn into_statement(self) -> Statement {
        Statement {
            text: match self.text.contains("[filters]") {
                true => self.text.replace("[filters]", "").into(),
                false => self.text,
            },
            parameters: self.parameters,
        }
    }
}
