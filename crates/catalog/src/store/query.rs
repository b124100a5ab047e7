//! Statements and their parameters.

use std::borrow::Cow;
use std::pin::Pin;

use super::{FromRow, Parameter, Row, Store, ToParameter};
use crate::Result;

/// A statement with the values of `$1`, `$2` and so on. Users' text goes in the values alone.
macro_rules! sql {
    ($text:expr $(, $value:expr)* $(,)?) => {
        $crate::store::Query::new(
            $text,
            vec![$($crate::store::ToParameter::to_parameter(&$value)),*],
        )
    };
}

/// So many prepared statements stay with each connection.
pub(super) const KEPT_STATEMENTS: usize = 250;
/// A statement with more takes much memory, and seldom comes again.
pub(super) const MOST_KEPT_PARAMETERS: usize = 300;

/// A query whose text is complete.
pub(super) struct Statement {
    pub(super) text: Cow<'static, str>,
    pub(super) parameters: Vec<Parameter>,
}

impl Statement {
    pub(super) fn is_worth_keeping(&self) -> bool {
        self.parameters.len() <= MOST_KEPT_PARAMETERS
    }
}

#[derive(Default)]
pub(super) struct Outcome {
    pub(super) rows: Vec<Row>,
    /// Means nothing for a read.
    pub(super) changed: u64,
}

pub(crate) struct Query {
    text: Cow<'static, str>,
    parameters: Vec<Parameter>,
}

/// Boxed, so that the futures of the workflow stay small and quick to compile.
type Pending<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

impl Query {
    pub(crate) fn new(text: impl Into<Cow<'static, str>>, parameters: Vec<Parameter>) -> Self {
        Self {
            text: text.into(),
            parameters,
        }
    }

    /// Puts one parameter for each value where the text has `[list]`.
    pub(crate) fn list<T: ToParameter>(mut self, values: impl IntoIterator<Item = T>) -> Self {
        let first = self.parameters.len() + 1;
        self.parameters
            .extend(values.into_iter().map(|value| value.to_parameter()));
        // Lists of like length share one prepared statement, by repeating their last value.
        let length = self.parameters.len() + 1 - first;
        if let (5..MOST_KEPT_PARAMETERS, Some(last)) = (length, self.parameters.last().cloned()) {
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
    pub(crate) fn filter(
        mut self,
        condition: &'static str,
        value: Option<impl ToParameter>,
    ) -> Self {
        if let Some(value) = value {
            self.parameters.push(value.to_parameter());
            let condition = condition.replace('?', &format!("${}", self.parameters.len()));
            let filters = format!("AND {condition} [filters]");
            self.text = self.text.replace("[filters]", &filters).into();
        }
        self
    }

    /// Returns how many rows changed.
    pub(crate) async fn run(self, store: &mut Store) -> Result<u64> {
        Ok(self.send(store).await?.changed)
    }

    pub(crate) async fn all<T: FromRow>(self, store: &mut Store) -> Result<Vec<T>> {
        self.send(store)
            .await?
            .rows
            .iter()
            .map(T::from_row)
            .collect()
    }

    pub(crate) async fn optional<T: FromRow>(self, store: &mut Store) -> Result<Option<T>> {
        self.send(store)
            .await?
            .rows
            .first()
            .map(T::from_row)
            .transpose()
    }

    pub(crate) async fn one<T: FromRow>(self, store: &mut Store) -> Result<T> {
        Ok(self
            .optional(store)
            .await?
            .ok_or(sqlx::Error::RowNotFound)?)
    }

    pub(crate) async fn exists(self, store: &mut Store) -> Result<bool> {
        Ok(!self.send(store).await?.rows.is_empty())
    }

    fn send(self, store: &mut Store) -> Pending<'_, Outcome> {
        let statement = Statement {
            text: match self.text.contains("[filters]") {
                true => self.text.replace("[filters]", "").into(),
                false => self.text,
            },
            parameters: self.parameters,
        };
        Box::pin(store.send(statement))
    }
}
