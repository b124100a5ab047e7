//! Views and triggers. SQLite keeps no history.

use contract::address::Place;

use super::connection::SqliteDriver;
use crate::driver::inspection::Inspection;
use crate::{Error, Extent, History, PastQuery, Relation, Routine, Usage};

/// Asking for the columns of a broken view, or of a virtual table without its module, would fail.
const COLUMNS: &str =
    "SELECT NULL, s.name, c.name FROM sqlite_schema s, pragma_table_xinfo(s.name) c
    WHERE s.type = 'table' AND s.rootpage > 0 AND s.name NOT GLOB 'sqlite_*' ORDER BY c.cid";
const VIEWS: &str = "SELECT NULL, name, sql, NULL FROM sqlite_schema WHERE type = 'view'";
const TRIGGERS: &str = "SELECT 'trigger ' || name || ' on ' || tbl_name, sql, NULL FROM sqlite_schema WHERE type = 'trigger'";

impl Usage for Inspection<SqliteDriver> {
    fn place(&self) -> Place {
        self.place.clone()
    }

    fn relations(&mut self) -> Result<Vec<Relation>, Error> {
        self.relations_of(COLUMNS, VIEWS)
    }

    fn routines(&mut self) -> Result<Vec<Routine>, Error> {
        self.routines_of(&[TRIGGERS])
    }

    fn history_kind(&self) -> Option<History> {
        None
    }

    fn history(&mut self, _: &mut dyn FnMut(PastQuery)) -> Result<Extent, Error> {
        Ok(Extent::default())
    }
}
