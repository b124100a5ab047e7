//! Checks that need a query of their own.

use super::judge::{bad_rows, demand};
use super::{Finding, Run};
use crate::engine::{Found, QueryError};
use crate::plan::Planned;
use crate::sql::{Compiler, all_given, custom};
use crate::{Error, Verdict, text};

/// A finding, or why this one check could not run.
type Attempt = Result<Finding, String>;

/// The referring fields, the table that they refer to, and its fields.
pub type Reference<'a> = (&'a [usize], usize, &'a [usize]);

fn survivable<T>(answer: Result<T, QueryError>) -> Result<Result<T, String>, Error> {
    match answer {
        Ok(answer) => Ok(Ok(answer)),
        Err(QueryError::Refused(why) | QueryError::TimedOut(why)) => Ok(Err(why)),
        Err(QueryError::Fatal(error)) => Err(error),
    }
}

impl Run<'_> {
    pub(super) fn run_sql(
        &mut self,
        compiler: &Compiler,
        planned: &Planned,
        query: &str,
        node: Option<usize>,
    ) -> Result<Attempt, Error> {
        (self.progress)(&format!("Running {}", planned.name));
        let column = node.filter(|node| compiler.plan.nodes[*node].parent.is_none());
        let column = match column.map(|node| compiler.column(node)).transpose() {
            Ok(column) => column.map(|column| compiler.dialect.name(&column.name)),
            Err(why) => return Ok(Err(why)),
        };
        let query = custom::in_dialect(query, compiler.dialect, &compiler.table.columns);
        let query = custom::fill(&query, &compiler.table.public_sql, column.as_deref());
        if let Err(why) = custom::only_reads(&query, compiler.dialect) {
            return Ok(Err(why));
        }
        Ok(
            survivable(self.engine.custom_query(&query))?.and_then(|row| {
                let cell = row.and_then(|row| row.into_iter().next()?);
                let cell = cell.ok_or("its SQL gave no value")?;
                let number = text::number(&cell).or_else(|| text::boolean(&cell).map(f64::from));
                let number = number.ok_or("its SQL gave something other than a number")?;
                let message = format!("the result is {number}{}", demand(planned, number));
                Ok(Finding::judged(planned.allows(number), message))
            }),
        )
    }

    pub(super) fn follow_reference(
        &mut self,
        compiler: &Compiler,
        planned: &Planned,
        reference: Reference,
        rows: u64,
    ) -> Result<Attempt, Error> {
        let target = &self.plans[reference.1].object.name;
        if matches!(self.found[reference.1], Found::NotGiven) {
            let why = format!("the data of {target} was not given");
            return Ok(Ok(Finding::new(Verdict::Skipped, why)));
        }
        (self.progress)(&format!("Running {}", planned.name));
        let orphans = match self.orphans(compiler, reference) {
            Ok(orphans) => orphans,
            Err(why) => return Ok(Err(why)),
        };
        let answer = survivable(self.engine.query(&format!("SELECT COUNT(*) {orphans}")))?;
        Ok(answer.and_then(|answer| {
            let count = answer
                .first()
                .and_then(|row| row.first()?.as_deref()?.parse().ok());
            let count = count.ok_or("the query gave no count")?;
            Ok(bad_rows(
                planned,
                count,
                rows,
                "row",
                &format!("without a match in {target}"),
            ))
        }))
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
