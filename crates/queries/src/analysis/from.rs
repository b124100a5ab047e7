//! The tables of a `FROM` clause, and how they are joined.

use std::rc::Rc;

use api::Flow;
use sqlparser::ast::{
    Expr, ExprWithAlias, Ident, Join, JoinConstraint, JoinOperator, PivotValueSource, Query,
    TableAlias, TableFactor, TableWithJoins,
};

use super::scope::Bound;
use super::{
    Analyser, Column, Key, Lineage, Name, Relation, Rest, Result, alias_name, column_name, key,
    keys, parts,
};
use crate::text::Fault;

/// Whose values a column that is joined by `USING` has.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Left,
    Right,
    Both,
}

impl Analyser<'_, '_> {
    pub(super) fn joined(&mut self, from: &TableWithJoins) -> Result<()> {
        let start = self.scope().shown.len();
        self.factor(&from.relation, false)?;
        from.joins
            .iter()
            .try_for_each(|join| self.join(join, start))
    }

    /// The tables from `start` on are its left side.
    fn join(&mut self, join: &Join, start: usize) -> Result<()> {
        use JoinOperator::*;
        let (constraint, side) = match &join.join_operator {
            CrossApply | OuterApply => return self.factor(&join.relation, true),
            ArrayJoin | LeftArrayJoin | InnerArrayJoin => return self.array_join(&join.relation),
            Join(how) | Inner(how) | FullOuter(how) | CrossJoin(how) | StraightJoin(how) => {
                (how, Side::Both)
            }
            Left(how) | LeftOuter(how) | Semi(how) | LeftSemi(how) | Anti(how) | LeftAnti(how) => {
                (how, Side::Left)
            }
            Right(how) | RightOuter(how) | RightSemi(how) | RightAnti(how) => (how, Side::Right),
            AsOf { constraint, .. } => (constraint, Side::Left),
        };
        let middle = self.scope().shown.len();
        self.factor(&join.relation, false)?;
        if let AsOf {
            match_condition, ..
        } = &join.join_operator
        {
            self.condition(match_condition)?;
        }
        match constraint {
            JoinConstraint::On(condition) => self.condition(condition)?,
            JoinConstraint::Using(names) => {
                let names = names.iter().map(column_name).collect::<Result<_>>()?;
                return self.join_by_name(start, middle, Some(names), side);
            }
            JoinConstraint::Natural => return self.join_by_name(start, middle, None, side),
            JoinConstraint::None => {}
        }
        if matches!(
            join.join_operator,
            Semi(_) | LeftSemi(_) | Anti(_) | LeftAnti(_)
        ) {
            self.scope().shown.truncate(middle);
        }
        Ok(())
    }

    pub(super) fn condition(&mut self, condition: &Expr) -> Result<()> {
        let value = self.value(condition)?;
        self.filter_by(&value);
        Ok(())
    }

    /// Takes the tables from this one on out of what is shown, as one.
    fn take_shown(&mut self, start: usize) -> Result<Relation> {
        let mut all = Relation::default();
        for table in self.scope().shown.split_off(start) {
            self.spend(table.weight())?;
            all.append(&table);
        }
        Ok(all)
    }

    /// Without names, the join is by all that the two sides share.
    fn join_by_name(
        &mut self,
        start: usize,
        middle: usize,
        names: Option<Vec<Name>>,
        side: Side,
    ) -> Result<()> {
        let mut right = self.take_shown(middle)?;
        let mut left = self.take_shown(start)?;
        if names.is_none() {
            for (one, other) in [(&left, &right), (&right, &left)] {
                if !other.is_known() {
                    let all = self.read_all(one);
                    self.filter_by(&all);
                }
            }
        }
        let names = names.unwrap_or_else(|| {
            let names = left
                .columns()
                .iter()
                .filter_map(|column| column.name.clone());
            names
                .filter(|name| right.listed(&name.key).is_some())
                .collect()
        });
        let mut joined = Relation::default();
        for name in names {
            let mut from = Lineage::default();
            for (table, other_side) in [(&mut left, Side::Right), (&mut right, Side::Left)] {
                let value = self.read_named(table, &name.key)?;
                self.filter_by(&value);
                if side != other_side {
                    from.add(&value, Flow::Copied);
                }
                table.remove(&name.key);
            }
            joined.columns_mut().push(Column::new(Some(name), from));
        }
        joined.append(&left);
        joined.append(&right);
        self.scope().shown.push(Rc::new(joined));
        Ok(())
    }

    pub(super) fn factor(&mut self, factor: &TableFactor, is_lateral: bool) -> Result<()> {
        let (relation, alias) = match factor {
            TableFactor::Table {
                name,
                alias,
                args: None,
                json_path,
                ..
            } => {
                let name = parts(name)?;
                // Redshift's `o.items[0].tags`.
                return match json_path {
                    Some(_) => self.array_at(&keys(&name), alias.as_ref()),
                    None => self.named_table(name, alias.as_ref()),
                };
            }
            TableFactor::Derived {
                lateral,
                subquery,
                alias,
                ..
            } => (self.derived(subquery, is_lateral || *lateral)?, alias),
            TableFactor::NestedJoin {
                table_with_joins,
                alias,
            } => {
                let start = self.scope().shown.len();
                self.joined(table_with_joins)?;
                if alias.is_none() {
                    return Ok(());
                }
                (self.take_shown(start)?, alias)
            }
            TableFactor::Pivot {
                table,
                aggregate_functions,
                value_column,
                value_source,
                default_on_null,
                alias,
            } => {
                let mut pivot =
                    self.pivot(table, aggregate_functions, value_column, value_source)?;
                pivot
                    .rows
                    .add(&self.values_of(default_on_null)?, Flow::Filters);
                (pivot, alias)
            }
            TableFactor::Unpivot {
                table,
                value,
                name,
                columns,
                alias,
                ..
            } => (self.unpivot(table, value, name, columns)?, alias),
            TableFactor::MatchRecognize { .. } => {
                return Err(Fault::new("`MATCH_RECOGNIZE` is not followed"));
            }
            TableFactor::SemanticView { .. } => {
                return Err(Fault::new("a semantic view is not followed"));
            }
            function => return self.table_function(function),
        };
        self.bind_as(Rc::new(relation), alias.as_ref(), None)
    }

    fn derived(&mut self, query: &Query, is_lateral: bool) -> Result<Relation> {
        self.scope().is_hidden = !is_lateral;
        let relation = self.query(query);
        self.scope().is_hidden = false;
        relation
    }

    pub(super) fn named_table(
        &mut self,
        name: Vec<Ident>,
        alias: Option<&TableAlias>,
    ) -> Result<()> {
        let chain = keys(&name);
        if let [only] = chain.as_slice() {
            if let Some((mut cte, is_sure)) = self.cte(&name[0]) {
                if let Some(table) = (!is_sure).then(|| self.scan(&name)).flatten() {
                    self.spend(cte.weight() + table.weight())?;
                    let both = Rc::make_mut(&mut cte);
                    both.merge_by_name(&table);
                    both.rows.add(&table.rows, Flow::Filters);
                }
                return self.bind_as(cte, alias, Some(name));
            }
            self.scanned.insert(only.clone());
        }
        let table = self.scan(&name);
        // BigQuery joins an array as `FROM orders o, o.items`.
        if chain.len() > 1
            && self.bound(&chain[..1]).is_some()
            && (self.column(&chain)?.is_listed || table.is_none())
        {
            match &table {
                Some(table) => drop(self.read_all(table)),
                None => return self.array_at(&chain, alias),
            }
        }
        let table = table.unwrap_or_else(|| Rc::new(Relation::opaque(Lineage::default())));
        self.bind_as(table, alias, Some(name))
    }

    pub(super) fn bind_as(
        &mut self,
        mut relation: Rc<Relation>,
        alias: Option<&TableAlias>,
        name: Option<Vec<Ident>>,
    ) -> Result<()> {
        if let Some(alias) = alias.filter(|alias| !alias.columns.is_empty()) {
            relation = Rc::new(self.renamed(Rc::unwrap_or_clone(relation), alias)?);
        }
        let own = name
            .iter()
            .flatten()
            .flat_map(|part| match part.quote_style {
                Some('`') => Vec::from_iter(part.value.split('.').map(key)),
                _ => vec![key(&part.value)],
            });
        self.bind(Bound {
            name: alias.map_or_else(|| own.collect(), |alias| vec![key(&alias.name.value)]),
            relation,
            stored_as: name,
        })
    }

    /// The table without the columns that `within` names, and what that returns.
    fn without_named<T>(
        &mut self,
        table: &TableFactor,
        within: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(Relation, T)> {
        let ((mut others, result), scope) = self.scoped(|this| {
            this.factor(table, false)?;
            this.scope().named = Some(Vec::new());
            let result = within(this)?;
            Ok((this.star(&[])?, result))
        })?;
        let named: Vec<Key> = scope.named.unwrap_or_default();
        self.spend(named.len() * others.columns().len())?;
        named.iter().for_each(|name| others.remove(name));
        others.rows = scope.rows;
        Ok((others, result))
    }

    fn pivot(
        &mut self,
        table: &TableFactor,
        aggregates: &[ExprWithAlias],
        by: &[Expr],
        values: &PivotValueSource,
    ) -> Result<Relation> {
        let (mut pivot, mut cells) = self.without_named(table, |this| {
            let mut cells = this.values_of(aggregates.iter().map(|aggregate| &aggregate.expr))?;
            cells.add(&this.values_of(by)?, Flow::Filters);
            Ok(cells)
        })?;
        // The other columns are the groups.
        let groups = self.read_all(&pivot);
        pivot.rows.add(&groups, Flow::Filters);
        match values {
            PivotValueSource::Subquery(query) => cells.add(&self.subquery(query)?, Flow::Filters),
            PivotValueSource::List(values) if aggregates.len() == 1 && pivot.is_known() => {
                self.spend(values.len() * cells.len())?;
                for value in values {
                    let name = value
                        .alias
                        .as_ref()
                        .filter(|_| aggregates[0].alias.is_none());
                    pivot
                        .columns_mut()
                        .push(Column::new(name.and_then(alias_name), cells.clone()));
                }
                return Ok(pivot);
            }
            PivotValueSource::List(_) | PivotValueSource::Any(_) => {}
        }
        pivot.rest.push(Rest::Any(cells));
        Ok(pivot)
    }

    fn unpivot(
        &mut self,
        table: &TableFactor,
        value: &Expr,
        name: &Ident,
        columns: &[ExprWithAlias],
    ) -> Result<Relation> {
        let (mut unpivot, cells) = self.without_named(table, |this| {
            let mut cells = Lineage::default();
            for column in columns {
                cells.add(&this.value(&column.expr)?, Flow::Copied);
            }
            Ok(cells)
        })?;
        unpivot.rows.add(&cells, Flow::Filters);
        let kind = Column::new(alias_name(name), cells.clone().with_flow(Flow::Filters));
        unpivot.columns_mut().push(kind);
        let values = match value {
            Expr::Tuple(values) => values,
            value => std::slice::from_ref(value),
        };
        for value in values {
            self.spend(cells.len())?;
            let name = match value {
                Expr::Identifier(name) => alias_name(name),
                _ => None,
            };
            unpivot.columns_mut().push(Column::new(name, cells.clone()));
        }
        Ok(unpivot)
    }
}
