//! A connection that notes each query in place of running it. It still looks the tables up, since
//! the SQL depends on their columns' types.

use sources::{Connection, Dialect, Error, Found, Malformed, QueryError, Row, Table, Wanted};

use super::measures::PER_SCAN;

pub struct DryRun<'a> {
    pub connection: &'a mut dyn Connection,
    pub queries: Vec<String>,
}

impl Connection for DryRun<'_> {
    fn dialect(&self) -> &'static dyn Dialect {
        self.connection.dialect()
    }

    fn find(&mut self, wanted: &Wanted) -> Result<Found, Error> {
        self.connection.find(wanted)
    }

    /// With this answer the data is late, so the run goes on to every query that it could need.
    fn query(&mut self, sql: &str) -> Result<Vec<Row>, QueryError> {
        self.queries.push(sql.to_owned());
        Ok(vec![vec![Some("1".to_owned()); PER_SCAN]])
    }

    fn custom_query(&mut self, sql: &str) -> Result<Option<Row>, QueryError> {
        Ok(self.query(sql)?.pop())
    }

    fn last_change(&mut self, _: &Table) -> Result<Option<jiff::Timestamp>, QueryError> {
        Ok(None)
    }

    fn repeated_keys(&mut self, _: &str) -> Option<String> {
        None
    }

    fn malformed(&self, _: &Table) -> Malformed {
        Malformed::default()
    }
}
