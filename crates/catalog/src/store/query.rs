//! Statements and their parameters.

use std::borrow::Cow;
use std::pin::Pin;

use sqlx::any::{AnyArguments, AnyRow};
use sqlx::{Any, AssertSqlSafe};

use super::{FromRow, Parameter, Store, ToParameter};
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
    pub(crate) fn run(self, store: &mut Store) -> Pending<'_, u64> {
        Box::pin(async move {
            let outage = store.catalog.outage();
            let done = outage.interrupts(self.bound().execute(store.connection()));
            Ok(done.await?.rows_affected())
        })
    }

    pub(crate) async fn all<T: FromRow>(self, store: &mut Store) -> Result<Vec<T>> {
        self.rows(store).await?.iter().map(T::from_row).collect()
    }

    pub(crate) async fn optional<T: FromRow>(self, store: &mut Store) -> Result<Option<T>> {
        self.rows(store).await?.first().map(T::from_row).transpose()
    }

    pub(crate) async fn one<T: FromRow>(self, store: &mut Store) -> Result<T> {
        Ok(self
            .optional(store)
            .await?
            .ok_or(sqlx::Error::RowNotFound)?)
    }

    pub(crate) async fn exists(self, store: &mut Store) -> Result<bool> {
        Ok(!self.rows(store).await?.is_empty())
    }

    fn rows(self, store: &mut Store) -> Pending<'_, Vec<AnyRow>> {
        let outage = store.catalog.outage();
        Box::pin(outage.interrupts(self.bound().fetch_all(store.connection())))
    }

    fn bound(self) -> sqlx::query::Query<'static, Any, AnyArguments> {
        let query = sqlx::query(AssertSqlSafe(self.text.replace("[filters]", "")));
        self.parameters
            .into_iter()
            .fold(query, |query, parameter| match parameter {
                Parameter::Text(value) => query.bind(value),
                Parameter::Integer(value) => query.bind(value),
                Parameter::Bytes(value) => query.bind(value),
            })
    }
}
