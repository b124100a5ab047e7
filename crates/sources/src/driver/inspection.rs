//! A connection that reads a database's catalog and history.

use std::fmt;
use std::time::Duration;

use contract::address::Place;
use jiff::Timestamp;
use tokio::runtime::Runtime;

use super::{CONNECT_TIMEOUT, Driver, interruption, unreachable, within};
use crate::{Error, Relation, Routine, Row, View};

/// For each query.
pub const INSPECTION_TIMEOUT: Duration = Duration::from_secs(600);

pub struct Inspection<D> {
    driver: D,
    pub place: Place,
    /// Without the user and the password.
    name: String,
    runtime: Runtime,
}

impl<D: Driver> Inspection<D> {
    pub fn open(
        database: &dyn fmt::Display,
        place: Place,
        connecting: impl Future<Output = Result<D, sqlx::Error>>,
    ) -> Result<Self, Error> {
        crate::running::prepare();
        let mut builder = tokio::runtime::Builder::new_current_thread();
        let runtime = builder.enable_all().build();
        let runtime = runtime.map_err(|error| unreachable(database, &error.into()))?;
        match runtime.block_on(within(CONNECT_TIMEOUT, connecting)) {
            Ok(driver) => Ok(Self {
                driver,
                place,
                name: database.to_string(),
                runtime,
            }),
            Err(error) => {
                // A name that is still being looked up must not be waited for.
                runtime.shutdown_background();
                Err(unreachable(database, &error))
            }
        }
    }

    pub fn rows(&mut self, sql: &str) -> Result<Vec<Row>, Error> {
        Ok(self.rows_unless(sql, &[])?.unwrap_or_default())
    }

    /// `None` if the server refuses with one of these SQLSTATEs.
    pub fn rows_unless(&mut self, sql: &str, codes: &[&str]) -> Result<Option<Vec<Row>>, Error> {
        let mut has_begun = false;
        let reading = interruption::read(&mut self.driver, sql, usize::MAX, &mut has_begun);
        match self.runtime.block_on(within(INSPECTION_TIMEOUT, reading)) {
            Ok(rows) => Ok(Some(rows)),
            Err(sqlx::Error::Database(refusal))
                if refusal.code().is_some_and(|code| codes.contains(&&*code)) =>
            {
                Ok(None)
            }
            Err(error) => Err(unreachable(&self.name, &error)),
        }
    }

    /// Each query gives names, definitions and owners.
    pub fn routines_of(&mut self, queries: &[&str]) -> Result<Vec<Routine>, Error> {
        let routine = |row: Row| {
            let mut cells = row.into_iter();
            Some(Routine {
                name: cells.next()??,
                definition: cells.next()??,
                owner: cells.next()?,
            })
        };
        let mut all = Vec::new();
        for query in queries {
            all.extend(self.rows(query)?.into_iter().filter_map(routine));
        }
        Ok(all)
    }

    /// `columns` gives a schema, a table and a column, with each table's columns in order. `views`
    /// gives a schema, a view, its query and its owner.
    pub fn relations_of(&mut self, columns: &str, views: &str) -> Result<Vec<Relation>, Error> {
        let mut all = std::collections::BTreeMap::new();
        let mut add = |row: Row, change: fn(&mut Relation, Option<String>, Option<String>)| {
            let mut cells = row.into_iter();
            let mut next = || cells.next().flatten();
            let (schema, name) = (next(), next().unwrap_or_default());
            let entry = all.entry((schema.clone(), name.clone()));
            let relation = entry.or_insert(Relation {
                schema,
                name,
                columns: Vec::new(),
                view: None,
            });
            change(relation, next(), next());
        };
        for row in self.rows(columns)? {
            add(row, |relation, column, _| relation.columns.extend(column));
        }
        for row in self.rows(views)? {
            add(row, |relation, query, owner| {
                let query = query.filter(|query| !query.is_empty());
                relation.view = Some(View { query, owner });
            });
        }
        Ok(all.into_values().collect())
    }
}

pub fn number(cell: Option<&str>) -> u64 {
    let whole = cell.and_then(|text| text.split('.').next());
    whole.and_then(|text| text.parse().ok()).unwrap_or(0)
}

/// From seconds since 1970.
pub fn time(cell: Option<&str>) -> Option<Timestamp> {
    let seconds = i64::try_from(number(cell)).ok().filter(|own| *own > 0)?;
    Timestamp::from_second(seconds).ok()
}
