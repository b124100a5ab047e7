//! Whole queries: their CTEs and set operations.

use std::rc::Rc;

use api::Flow;
use sqlparser::ast::{
    Ident, LimitClause, OrderBy, Query, SetExpr, SetOperator, SetQuantifier, TableAlias, Values,
    With,
};

use super::scope::Bound;
use super::{Analyser, Column, Key, Name, Relation, Result, key};
use crate::text::Fault;

/// Each round carries a source one column further.
const MAX_ROUNDS: usize = 32;

pub(super) struct Cte {
    name: Key,
    written: Ident,
    relation: Rc<Relation>,
    is_used: bool,
}

impl Analyser<'_, '_> {
    pub(super) fn query(&mut self, query: &Query) -> Result<Relation> {
        self.query_as(query, None)
    }

    /// `recursion` is the name under which the query may read itself.
    fn query_as(&mut self, query: &Query, recursion: Option<&TableAlias>) -> Result<Relation> {
        if !query.pipe_operators.is_empty() {
            return Err(Fault::new("pipe syntax is not followed"));
        }
        let outer = self.ctes.len();
        if let Some(with) = &query.with {
            self.with(with)?;
        }
        let mut relation = match (&*query.body, recursion) {
            (SetExpr::Query(inner), Some(_)) => self.query_as(inner, recursion)?,
            (SetExpr::SetOperation { .. }, Some(alias)) => self.recursive(&query.body, alias)?,
            (body, _) => self.body(body, query.order_by.as_ref())?,
        };
        let counts = match &query.limit_clause {
            Some(LimitClause::LimitOffset { limit, offset, .. }) => {
                [limit.as_ref(), offset.as_ref().map(|offset| &offset.value)]
            }
            Some(LimitClause::OffsetCommaLimit { offset, limit }) => [Some(offset), Some(limit)],
            None => [None, None],
        };
        let fetched = query
            .fetch
            .as_ref()
            .and_then(|fetch| fetch.quantity.as_ref());
        let counts = self.values_of(counts.into_iter().flatten().chain(fetched))?;
        relation.rows.add(&counts, Flow::Filters);
        // ClickHouse's `LIMIT 1 BY a` may name any column of the tables, which are out of scope here.
        if matches!(&query.limit_clause, Some(LimitClause::LimitOffset { limit_by, .. }) if !limit_by.is_empty())
        {
            return Err(Fault::new("`LIMIT BY` is not followed"));
        }
        self.ctes.truncate(outer);
        Ok(relation)
    }

    fn with(&mut self, with: &With) -> Result<()> {
        let may_recur = with.recursive || self.setting.dialect.implies_recursion();
        for cte in &with.cte_tables {
            let name = key(&cte.alias.name.value);
            let was_read_early = with.recursive && self.scanned.contains(&name);
            let relation = self.query_as(&cte.query, may_recur.then_some(&cte.alias))?;
            if was_read_early {
                self.read_all(&relation);
            }
            let relation = Rc::new(self.renamed(relation, &cte.alias)?);
            self.ctes.push(Cte {
                name,
                written: cte.alias.name.clone(),
                relation,
                is_used: false,
            });
        }
        Ok(())
    }

    /// Also whether it is surely meant: `"Orders"` does not hide the table `orders`.
    pub(super) fn cte(&mut self, written: &Ident) -> Option<(Rc<Relation>, bool)> {
        self.steps += self.ctes.len() / 16;
        let name = key(&written.value);
        let cte = self.ctes.iter_mut().rfind(|cte| cte.name == name)?;
        cte.is_used = true;
        let is_sure = self.setting.dialect.is_same_name(&cte.written, written);
        Some((cte.relation.clone(), is_sure))
    }

    /// With the column names of an alias. They go by place, so each column matters.
    pub(super) fn renamed(
        &mut self,
        mut relation: Relation,
        alias: &TableAlias,
    ) -> Result<Relation> {
        if !alias.columns.is_empty() {
            let names = Vec::from_iter(
                alias
                    .columns
                    .iter()
                    .map(|column| Name::new(&column.name.value)),
            );
            self.rename(&mut relation, &names)?;
        }
        Ok(relation)
    }

    pub(super) fn rename(&mut self, relation: &mut Relation, names: &[Name]) -> Result<()> {
        let all = self.read_all(relation);
        let is_by_place = relation.is_known() && names.len() <= relation.columns().len();
        self.spend(
            names.len()
                * if is_by_place {
                    relation.rest.len()
                } else {
                    all.len()
                },
        )?;
        relation.rename(names);
        Ok(())
    }

    /// Starts from the first branch, and reads the whole until nothing more flows.
    fn recursive(&mut self, body: &SetExpr, alias: &TableAlias) -> Result<Relation> {
        let mut anchor = body;
        while let SetExpr::SetOperation { left, .. } = anchor {
            anchor = left;
        }
        let anchor = self.body(anchor, None)?;
        let mut so_far = Rc::new(self.renamed(anchor, alias)?);
        for _ in 0..MAX_ROUNDS {
            self.ctes.push(Cte {
                name: key(&alias.name.value),
                written: alias.name.clone(),
                relation: so_far.clone(),
                is_used: false,
            });
            let whole = self.body(body, None)?;
            let is_recursive = self.ctes.pop().is_some_and(|cte| cte.is_used);
            let next = self.renamed(whole.clone(), alias)?;
            if !is_recursive || next.is_same(&so_far) {
                return Ok(whole);
            }
            so_far = Rc::new(next);
        }
        Err(Fault::new("its recursion could not be followed"))
    }

    fn body(&mut self, body: &SetExpr, order: Option<&OrderBy>) -> Result<Relation> {
        let relation = match body {
            SetExpr::Select(select) => return self.select(select, order),
            // The order may be by columns of the tables inside.
            SetExpr::Query(query) => match (&*query.body, order) {
                (SetExpr::Select(select), Some(_)) if query.with.is_none() => {
                    let ordered = self.select(select, order)?;
                    let mut relation = self.query(query)?;
                    relation.rows.add(&ordered.rows, Flow::Filters);
                    return Ok(relation);
                }
                _ => self.query(query)?,
            },
            SetExpr::SetOperation { .. } => self.set_operation(body)?,
            SetExpr::Values(values) => self.values(values)?,
            SetExpr::Insert(change)
            | SetExpr::Update(change)
            | SetExpr::Delete(change)
            | SetExpr::Merge(change) => self.change(change)?,
            SetExpr::Table(_) => return Err(Fault::new("`TABLE` is not followed here")),
        };
        let Some(order) = order else {
            return Ok(relation);
        };
        let relation = Rc::new(relation);
        let ((), scope) = self.scoped(|this| {
            this.bind(Bound {
                name: Vec::new(),
                relation: relation.clone(),
                stored_as: None,
            })?;
            this.order_by(order, &relation)
        })?;
        let mut relation = Rc::unwrap_or_clone(relation);
        relation.rows = scope.rows;
        Ok(relation)
    }

    /// Without recursion, since there may be thousands of branches.
    fn set_operation(&mut self, mut body: &SetExpr) -> Result<Relation> {
        let mut branches = Vec::new();
        while let SetExpr::SetOperation {
            left,
            op,
            set_quantifier,
            right,
        } = body
        {
            branches.push((op, set_quantifier, right));
            body = left;
        }
        let mut whole = self.body(body, None)?;
        for (operator, quantifier, branch) in branches.into_iter().rev() {
            use SetQuantifier::{All, AllByName, ByName, DistinctByName};
            let branch = self.body(branch, None)?;
            let is_by_name = matches!(quantifier, ByName | AllByName | DistinctByName);
            let compares_rows =
                *operator != SetOperator::Union || !matches!(quantifier, All | AllByName);
            if compares_rows || !is_by_name {
                let both = [self.read_all(&whole), self.read_all(&branch)];
                for all in both.iter().filter(|_| compares_rows) {
                    whole.rows.add(all, Flow::Filters);
                }
            }
            let is_aligned = whole.columns().len() == branch.columns().len();
            self.spend(
                branch.weight()
                    * if is_aligned || is_by_name {
                        1
                    } else {
                        whole.columns().len()
                    },
            )?;
            whole.rows.add(&branch.rows, Flow::Filters);
            match operator {
                SetOperator::Except | SetOperator::Minus => {}
                _ if is_by_name => whole.merge_by_name(&branch),
                _ => whole.merge_by_place(&branch),
            }
        }
        Ok(whole)
    }

    pub(super) fn values(&mut self, values: &Values) -> Result<Relation> {
        let mut columns: Vec<Column> = Vec::new();
        for row in &values.rows {
            columns.resize_with(columns.len().max(row.len()), Column::default);
            for (column, value) in columns.iter_mut().zip(row.iter()) {
                column.from.add(&self.value(value)?, Flow::Copied);
            }
        }
        Ok(Relation::of(columns))
    }
}
