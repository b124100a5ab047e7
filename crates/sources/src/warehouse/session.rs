//! An open warehouse, for checks and for discovery. Every fault is put into words here.

use std::collections::HashMap;
use std::time::Duration;

use contract::address::Place;
use contract::quantity::format_duration;
use contract::sql::types::parse_type;
use jiff::{SignedDuration, Timestamp};

use super::catalog::{Catalog, Described};
use super::source::Located;
use super::{Client, Fault, Scope, rules};
use crate::connection::{WITHHELD, position_of};
use crate::driver::cannot_read;
use crate::{
    Column, Connection, Dialect, Error, Extent, Found, History, Malformed, Members, PastQuery,
    QueryError, Relation, Remark, Remarks, Row, Table, Usage, Wanted, stored_path,
};

const SHOWN_CHARACTERS: usize = 500;

pub struct Session {
    at: Located,
    client: Box<dyn Client>,
    timeout: Duration,
    /// By their quoted names.
    found: HashMap<String, Described>,
    /// Why the connection is gone, so that the other tables do not each wait for it.
    lost: Option<Fault>,
    /// Where to note a row policy. `None` unless they are looked for.
    policies: Option<Remarks>,
}

impl Session {
    pub fn open(at: Located, timeout: Duration) -> Result<Self, Error> {
        crate::running::prepare();
        let client = (at.warehouse.connect)(&at.address, timeout);
        Ok(Self {
            client: client.map_err(|fault| error(&at, timeout, fault))?,
            at,
            timeout,
            found: HashMap::new(),
            lost: None,
            policies: None,
        })
    }

    /// Has each table that is found asked for a row policy, unless the user vouches for the login.
    pub fn noting_policies(mut self, remarks: &Remarks) -> Result<Self, Error> {
        let sees_all = self.at.address.switch("sees_all_rows");
        let sees_all = sees_all.map_err(|fault| error(&self.at, self.timeout, fault))?;
        self.policies = (sees_all != Some(true)).then(|| remarks.clone());
        Ok(self)
    }

    /// A lookup that is refused stops no check.
    fn note_policy(&mut self, object: &str, place: [&str; 3], sql: &str) {
        if let Some(remarks) = &self.policies
            && matches!(self.client.has_row_policy(place, sql), Ok(true))
        {
            remarks.add(object, Remark::RowPolicy);
        }
    }

    pub fn catalog(&mut self) -> Result<Catalog, Error> {
        let scope = self.at.address.scope.clone();
        let catalog = self.client.tables(&scope, None).and_then(|mut catalog| {
            if !catalog.0.is_empty() {
                self.client.describe(&scope, &mut catalog)?;
            }
            Ok(catalog)
        });
        catalog.map_err(|fault| error(&self.at, self.timeout, fault))
    }

    fn ask<T>(
        &mut self,
        ask: impl FnOnce(&mut dyn Client) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        if let Some(lost) = &self.lost {
            return Err(lost.clone());
        }
        ask(self.client.as_mut()).inspect_err(|fault| {
            if matches!(fault, Fault::Unreachable(_)) {
                self.lost = Some(fault.clone());
            }
        })
    }

    /// For a query that reads rows.
    fn explain(&self, fault: Fault) -> QueryError {
        match fault {
            Fault::Query(why) => QueryError::Refused(brief(&self.at, &why)),
            Fault::Row { code, .. } => {
                QueryError::Refused(format!("the query failed on a row ({code}); {WITHHELD}"))
            }
            Fault::Unclear(error) => QueryError::Fatal(error),
            other => QueryError::Stopped(error(&self.at, self.timeout, other).to_string()),
        }
    }

    /// The scopes and names under which a table may be, the likeliest first.
    fn places(&self, wanted: &Wanted) -> Vec<(Scope, String)> {
        let (path, usual) = (stored_path(wanted.object), &self.at.address.scope);
        let mut parts = path
            .iter()
            .rev()
            .map(|part| part.trim_matches(['"', '`']).to_owned());
        let name = parts.next().unwrap_or_default();
        let mut choose = |usual: &Option<String>| match self.at.is_production {
            true => parts.next().or(usual.clone()),
            false => usual.clone().or(parts.next()),
        };
        let schema = choose(&usual.schema);
        let database = choose(&usual.database);
        let mut places = vec![(Scope { database, schema }, name)];
        // The dot may be part of the table's own name.
        places.extend((path.len() > 1).then(|| (usual.clone(), path.join("."))));
        places
    }

    /// The schema and the table.
    fn look_up(&mut self, scope: &Scope, name: &str) -> Result<Option<(String, Described)>, Fault> {
        let mut all = Vec::from_iter(self.ask(|client| client.tables(scope, Some(name)))?.0);
        let first = scope.schema.as_deref().or(self.at.warehouse.default_schema);
        let schemas = || all.iter().map(|((schema, _), _)| schema.as_str());
        let schema = match first.and_then(|first| position_of(schemas(), first)) {
            Some(at) => all[at].0.0.clone(),
            None => {
                let mut schemas = Vec::from_iter(schemas());
                schemas.dedup();
                if schemas.len() > 1 {
                    return Err(Fault::unclear(
                        format!(
                            "the schemas {} each have a table `{name}`",
                            schemas.join(", ")
                        ),
                        "end the URL with one of them, or name it in the contract's server",
                    ));
                }
                schemas.concat()
            }
        };
        all.retain(|((own, _), _)| *own == schema);
        let at = position_of(all.iter().map(|((_, own), _)| own.as_str()), name);
        Ok(at.map(|at| (schema, all.swap_remove(at).1)))
    }

    fn table(&self, schema: String, found: &Described, wanted: &Wanted) -> Table {
        let is_wanted = |name: &str| {
            position_of(wanted.columns.iter().map(|column| column.name), name).is_some()
        };
        let mut is_converted = false;
        let list = Vec::from_iter(found.columns.iter().map(|column| {
            let name = self.dialect().name(&column.name);
            match column.read_as.as_ref().filter(|_| is_wanted(&column.name)) {
                Some(value) => {
                    is_converted = true;
                    format!("{value} AS {name}")
                }
                None => name,
            }
        }));
        let columns = found.columns.iter().map(|column| Column {
            name: column.name.clone(),
            storage: column.storage,
            label: column.kind.clone(),
            members: Members::of_type(&parse_type(&column.kind)),
        });
        Table {
            sql: match is_converted {
                true => format!("(SELECT {} FROM {})", list.join(", "), found.sql),
                false => found.sql.clone(),
            },
            public_sql: found.sql.clone(),
            schema: Some(schema),
            columns: columns.collect(),
        }
    }
}

impl Connection for Session {
    fn dialect(&self) -> &'static dyn Dialect {
        self.at.warehouse.dialect
    }

    fn find(&mut self, wanted: &Wanted) -> Result<Found, Error> {
        let places = self.places(wanted);
        for (scope, name) in &places {
            let found = self.look_up(scope, name);
            match found.map_err(|fault| error(&self.at, self.timeout, fault)) {
                Ok(Some((schema, found))) => {
                    let database = scope.database.as_deref().unwrap_or("");
                    self.note_policy(&wanted.object.name, [database, &schema, name], &found.sql);
                    let table = self.table(schema, &found, wanted);
                    self.found.insert(found.sql.clone(), found);
                    return Ok(Found::Table(table));
                }
                Ok(None) => {}
                // No row was read, so the cause may be passed on.
                Err(Error::Unreachable(why)) => {
                    return Ok(Found::Unreadable(crate::Unread::because(why)));
                }
                Err(unclear) => return Err(unclear),
            }
        }
        let (scope, name) = &places[0];
        let place = Vec::from_iter(scope.schema.iter().chain([name]).map(String::as_str)).join(".");
        Ok(Found::Missing(format!(
            "there is no table `{place}` that this user can see"
        )))
    }

    fn query(&mut self, sql: &str) -> Result<Vec<Row>, QueryError> {
        let rows = self.ask(|client| client.run(sql, usize::MAX));
        rows.map_err(|fault| self.explain(fault))
    }

    fn custom_query(&mut self, sql: &str) -> Result<Option<Row>, QueryError> {
        let sql = rules::bare(sql, self.dialect());
        let rows = self.ask(|client| {
            let sql = client.vet(&sql?)?;
            client.run(&sql, 1)
        });
        Ok(rows
            .map_err(|fault| self.explain(fault))?
            .into_iter()
            .next())
    }

    fn repeated_keys(&mut self, _: &str) -> Option<String> {
        None
    }

    fn malformed(&self, _: &Table) -> Malformed {
        Malformed::default()
    }

    fn last_change(&mut self, table: &Table) -> Result<Option<Timestamp>, QueryError> {
        let Some(found) = self.found.get(&table.public_sql) else {
            return Ok(None);
        };
        let time = self.client.last_change(found);
        time.map_err(|fault| self.explain(fault))
    }
}

impl Usage for Session {
    fn place(&self) -> Place {
        self.at.place(None)
    }

    fn relations(&mut self) -> Result<Vec<Relation>, Error> {
        let relation = |((schema, name), table): (_, Described)| Relation {
            schema: Some(schema),
            name,
            columns: table.columns.into_iter().map(|own| own.name).collect(),
            view: table.view,
        };
        Ok(self.catalog()?.0.into_iter().map(relation).collect())
    }

    fn history_kind(&self) -> Option<History> {
        self.at.warehouse.has_history.then_some(History::Log)
    }

    fn history(&mut self, each: &mut dyn FnMut(PastQuery)) -> Result<Extent, Error> {
        let extent = self.at.address.days_of_history().and_then(|days| {
            let since = Timestamp::now() - SignedDuration::from_hours(24 * i64::from(days));
            self.client.history(since, each)
        });
        match extent {
            Err(Fault::Query(why) | Fault::Stopped(why)) => {
                Ok(Extent::none(&brief(&self.at, &why)))
            }
            other => other.map_err(|fault| error(&self.at, self.timeout, fault)),
        }
    }
}

fn error(at: &Located, timeout: Duration, fault: Fault) -> Error {
    Error::Unreachable(match fault {
        Fault::Unclear(error) => return error,
        Fault::Timeout => format!(
            "a query on `{at}` ran over its limit of {}; --timeout raises it",
            format_duration(timeout)
        ),
        Fault::Query(why)
        | Fault::Row { message: why, .. }
        | Fault::Stopped(why)
        | Fault::Unreachable(why) => cannot_read(at, &brief(at, &why)),
    })
}

/// One line, without the excerpt of the query or the stack trace that may follow.
fn brief(at: &Located, message: &str) -> String {
    let message = at.address.without_secrets(message);
    let start = message.trim().split("\n\n").next().unwrap_or("");
    let line = Vec::from_iter(start.split_whitespace()).join(" ");
    line.chars().take(SHOWN_CHARACTERS).collect()
}
