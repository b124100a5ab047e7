//! Checks that need a query of their own.

use sources::dialect::standard::all_given;
use sources::{Found, QueryError, text};

use super::judge::{bad_rows, demand};
use super::{Finding, Run};
use crate::Verdict;
use crate::plan::Planned;
use crate::sql::guard::{Guard, unknown_function};
use crate::sql::{Compiler, custom};

/// A finding, or why this one check could not run.
type Attempt = Result<Finding, String>;

/// The referring fields, the table that they refer to, and its fields.
pub type Reference<'a> = (&'a [usize], usize, &'a [usize]);

/// What a rule's `{object}` is, in a run on some of its rows.
const SOME_ROWS: &str = "countersign_part";

pub const NO_VALUE: &str = "its SQL gave no value";

/// The object itself has been read by now, so any error costs only one check.
fn why(error: QueryError) -> String {
    match error {
        QueryError::Refused(why) | QueryError::Stopped(why) => why,
        QueryError::Fatal(error) => error.to_string(),
    }
}

impl Run<'_> {
    pub(super) fn run_sql(
        &mut self,
        compiler: &Compiler,
        planned: &Planned,
        query: &str,
        node: Option<usize>,
    ) -> Attempt {
        (self.progress)(&format!("Running {}", planned.name));
        let column = node.filter(|node| compiler.plan.nodes[*node].parent.is_none());
        let column = column.map(|node| compiler.column(node)).transpose()?;
        let column = column.map(|column| compiler.dialect.name(&column.name));
        let query = custom::in_dialect(query, compiler.dialect, &compiler.table.columns);
        let table = match compiler.condition {
            Some(_) if compiler.is_typed_by_view() => {
                let why = "on a text file, a SQL rule runs only on all the rows";
                return Ok(Finding::new(Verdict::Skipped, why));
            }
            Some(_) => SOME_ROWS,
            None => &compiler.table.public_sql,
        };
        let mut query = custom::fill(&query, table, column.as_deref());
        let guard = Guard::pass(&query, compiler.dialect, &self.options.functions)?;
        let is_column = |name: &str| compiler.table.column(name).is_some();
        if let Some(asking) = guard.query_for_attribute_calls(compiler.dialect, is_column)
            && let Some([Some(name)]) = self
                .connection
                .query(&asking)
                .map_err(why)?
                .pop()
                .as_deref()
        {
            return Err(unknown_function(name));
        }
        if compiler.condition.is_some() {
            let rows = compiler.rows_of(&compiler.table.public_sql);
            query = format!("WITH {SOME_ROWS} AS {rows} {query}");
        }
        let row = self.connection.custom_query(&query).map_err(why)?;
        let cell = row
            .and_then(|row| row.into_iter().next()?)
            .ok_or(NO_VALUE)?;
        let number = text::number(&cell).or_else(|| text::boolean(&cell).map(f64::from));
        let number = number.ok_or("its SQL gave neither a number nor true or false")?;
        let result = match number {
            0.0 | 1.0 if planned.is_boolean => (number == 1.0).to_string(),
            _ => number.to_string(),
        };
        let message = format!("the result is {result}{}", demand(planned, number));
        Ok(Finding::judged(planned.allows(number), message))
    }

    pub(super) fn follow_reference(
        &mut self,
        compiler: &Compiler,
        planned: &Planned,
        reference: Reference,
        rows: u64,
    ) -> Attempt {
        let target = &self.plans[reference.1].object.name;
        match &self.found[reference.1] {
            Found::NotGiven => {
                let why = format!("the data of {target} was not given");
                return Ok(Finding::new(Verdict::Skipped, why));
            }
            Found::Missing(why) if self.plans[reference.1].is_outside => {
                return Ok(Finding::new(Verdict::Skipped, why));
            }
            Found::Unreadable(unread) => return Err(format!("{target}: {}", unread.reason)),
            Found::Table(_) | Found::Missing(_) => {}
        }
        (self.progress)(&format!("Running {}", planned.name));
        let orphans = self.orphans(compiler, reference)?;
        let answer = self.connection.query(&format!("SELECT COUNT(*) {orphans}"));
        let answer = answer.map_err(why)?;
        let count = answer
            .first()
            .and_then(|row| row.first()?.as_deref()?.parse().ok());
        let count = count.ok_or("the query gave no count")?;
        let what = format!("without a match in {target}");
        Ok(bad_rows(planned, count, rows, "row", &what))
    }

    /// `FROM` and `WHERE` of the rows that refer to nothing.
    pub(super) fn orphans(
        &self,
        compiler: &Compiler,
        reference: Reference,
    ) -> Result<String, String> {
        let (from, table, to) = reference;
        let name = &self.plans[table].object.name;
        let target = self
            .compiler(table)
            .ok_or_else(|| format!("{name} is missing"))?;
        let (own, theirs) = (compiler.keys(from)?, target.keys(to)?);
        let named: Vec<_> = theirs
            .iter()
            .enumerate()
            .map(|(n, key)| format!("{key} AS k{n}"))
            .collect();
        let equal: Vec<_> = own
            .iter()
            .enumerate()
            .map(|(n, key)| format!("p.k{n} = {key}"))
            .collect();
        Ok(format!(
            "FROM {} AS t LEFT JOIN (SELECT DISTINCT {} FROM {} AS t) AS p ON {} WHERE p.k0 IS NULL AND {}",
            compiler.relation(compiler.shared_scope(from)?)?,
            named.join(", "),
            target.relation(target.shared_scope(to)?)?,
            equal.join(" AND "),
            all_given(&own)
        ))
    }
}
