//! `INSERT`, `UPDATE`, `DELETE` and `MERGE`.

use std::rc::Rc;

use api::Flow;
use sqlparser::ast::{
    Assignment, AssignmentTarget, Delete, Expr, FromTable, Ident, Insert, Merge, MergeAction,
    MergeInsertKind, MergeUpdateKind, ObjectName, OnConflict, OnConflictAction, OnInsert,
    OutputClause, SelectItem, Statement, TableFactor, TableObject, Update, UpdateTableFromKind,
};

use super::scope::Bound;
use super::{
    Analyser, Column, Key, Lineage, Name, Relation, Rest, Result, Writing, column_name, key, keys,
    parts,
};
use crate::text::Fault;

/// What is written to which table, while the scope that decides its rows is still open.
type Changes = Vec<(Vec<Ident>, Relation)>;

impl Analyser<'_, '_> {
    /// Returns the rows that the statement returns.
    pub(super) fn change(&mut self, statement: &Statement) -> Result<Relation> {
        let mut changes = Changes::new();
        let (mut returned, scope) = self.scoped(|this| {
            let (returning, output) = match statement {
                Statement::Insert(insert) => {
                    this.insert(insert, &mut changes)?;
                    (insert.returning.as_ref(), &insert.output)
                }
                Statement::Update(update) => {
                    this.update(update, &mut changes)?;
                    (update.returning.as_ref(), &update.output)
                }
                Statement::Delete(delete) => {
                    this.delete(delete, &mut changes)?;
                    (delete.returning.as_ref(), &delete.output)
                }
                Statement::Merge(merge) => {
                    this.merge(merge, &mut changes)?;
                    (None, &merge.output)
                }
                _ => return Err(Fault::new("a statement of this kind is not followed")),
            };
            this.returning(returning, output.as_ref())
        })?;
        for (table, mut content) in changes {
            self.spend(scope.rows.len())?;
            content.rows.add(&scope.rows, Flow::Filters);
            self.write(&table, Writing::Changes, content, false);
        }
        returned.rows = scope.rows;
        Ok(returned)
    }

    fn returning(
        &mut self,
        items: Option<&Vec<SelectItem>>,
        output: Option<&OutputClause>,
    ) -> Result<Relation> {
        let items = items.or(output.map(|output| match output {
            OutputClause::Output { select_items, .. }
            | OutputClause::Returning { select_items, .. } => select_items,
        }));
        self.projection(items.map_or(&[], Vec::as_slice))
    }

    fn insert(&mut self, insert: &Insert, changes: &mut Changes) -> Result<()> {
        let (TableObject::TableName(table), None) =
            (&insert.table, &insert.multi_table_insert_type)
        else {
            return Err(Fault::new("an insert of this kind is not followed"));
        };
        let table = parts(table)?;
        let source = match &insert.source {
            Some(query) => self.query(query)?,
            None => Relation::default(),
        };
        let mut names = insert
            .columns
            .iter()
            .map(column_name)
            .collect::<Result<Vec<_>>>()?;
        names.extend(
            insert
                .after_columns
                .iter()
                .map(|name| Name::new(&name.value)),
        );
        let inserted = self.fitted(source, &table, names)?;
        changes.push((table.clone(), inserted.clone()));
        let target = self.table(&table);
        let alias = insert
            .table_alias
            .as_ref()
            .map(|alias| std::slice::from_ref(&alias.alias));
        let target = Bound {
            name: keys(alias.unwrap_or(&table)),
            relation: target.unwrap_or_else(|| Rc::new(Relation::opaque(Lineage::default()))),
            stored_as: Some(table),
        };
        // Not by `bind`: the rows that are there already do not decide those that are added.
        let scope = self.scope();
        scope.shown.push(target.relation.clone());
        scope.tables.push(target.clone());
        scope.tables.push(Bound {
            name: vec![key("excluded")],
            relation: Rc::new(inserted),
            stored_as: None,
        });
        self.assign(&insert.assignments, &target, changes)?;
        match &insert.on {
            Some(OnInsert::DuplicateKeyUpdate(assignments)) => {
                // They may name any table of the query, which is out of scope by now.
                let has_tables = changes.iter().any(|(_, content)| content.rows.len() > 0);
                if has_tables && !assignments.iter().all(|one| is_inserted_value(&one.value)) {
                    return Err(Fault::new(
                        "`ON DUPLICATE KEY UPDATE` after a query is not followed",
                    ));
                }
                self.assign(assignments, &target, changes)
            }
            Some(OnInsert::OnConflict(OnConflict {
                action: OnConflictAction::DoUpdate(update),
                ..
            })) => {
                update
                    .selection
                    .iter()
                    .try_for_each(|condition| self.condition(condition))?;
                self.assign(&update.assignments, &target, changes)
            }
            _ => Ok(()),
        }
    }

    /// The source's columns under the names that they get in the table.
    fn fitted(
        &mut self,
        mut source: Relation,
        table: &[Ident],
        mut names: Vec<Name>,
    ) -> Result<Relation> {
        let all = self.read_all(&source);
        if names.is_empty()
            && let Some(target) = self.table(table).filter(|target| target.is_known())
            && source.is_known()
            && target.columns().len() == source.columns().len()
        {
            // A contract need not list its fields in the table's order.
            let is_in_target =
                |column: &Column| column.key().is_some_and(|key| target.listed(key).is_some());
            let by_name = !target.rest.is_empty() && source.columns().iter().all(is_in_target);
            let named = if by_name { &source } else { &*target };
            names.extend(
                named
                    .columns()
                    .iter()
                    .filter_map(|column| column.name.clone()),
            );
        }
        let mut fitted = Relation::default();
        if names.is_empty() {
            fitted.rest.push(Rest::Any(all));
        } else {
            self.rename(&mut source, &names)?;
            let columns = source.columns_mut();
            fitted.columns_mut().extend(columns.drain(..names.len()));
        }
        fitted.rows = source.rows;
        Ok(fitted)
    }

    fn assign(
        &mut self,
        assignments: &[Assignment],
        target: &Bound,
        changes: &mut Changes,
    ) -> Result<()> {
        for assignment in assignments {
            let names: &[ObjectName] = match &assignment.target {
                AssignmentTarget::ColumnName(name) => std::slice::from_ref(name),
                AssignmentTarget::Tuple(names) => names,
            };
            let from = self.value(&assignment.value)?;
            for name in names {
                self.spend(from.len())?;
                let name = parts(name)?;
                let qualifier = keys(&name[..name.len().saturating_sub(1)]);
                // MySQL sets the columns of any joined table. Otherwise `a.b` is nested in `a`.
                let (table, column) = match self.bound(&qualifier) {
                    Some(table) => (table, name.last()),
                    None => (target, name.first()),
                };
                let column = Column::new(column.map(|name| Name::new(&name.value)), from.clone());
                match (changes.last_mut(), &table.stored_as) {
                    (Some((last, content)), Some(table))
                        if last == table && content.rest.is_empty() =>
                    {
                        content.columns_mut().push(column);
                    }
                    (_, Some(table)) => changes.push((table.clone(), Relation::of(vec![column]))),
                    (_, None) => {}
                }
            }
        }
        Ok(())
    }

    fn target(&mut self, at: usize) -> Result<Bound> {
        let target = self.scope().tables.get(at).cloned();
        target.ok_or_else(|| Fault::new("it changes no table"))
    }

    fn update(&mut self, update: &Update, changes: &mut Changes) -> Result<()> {
        let from = match &update.from {
            Some(UpdateTableFromKind::BeforeSet(from) | UpdateTableFromKind::AfterSet(from)) => {
                from.as_slice()
            }
            None => &[],
        };
        // Transact-SQL's `UPDATE o SET … FROM orders o`.
        let name: Vec<Key> = match &update.table.relation {
            TableFactor::Table {
                name, alias: None, ..
            } => keys(&parts(name)?),
            _ => Vec::new(),
        };
        let mut factors = from.iter().flat_map(|from| {
            std::iter::once(&from.relation).chain(from.joins.iter().map(|join| &join.relation))
        });
        let is_alias = factors.any(|factor| {
            matches!(factor, TableFactor::Table { alias: Some(alias), .. } if name == [key(&alias.name.value)])
        });
        if !is_alias {
            self.joined(&update.table)?;
        }
        from.iter().try_for_each(|from| self.joined(from))?;
        let aliased = self.bound(&name).filter(|_| is_alias).cloned();
        let target = aliased.map_or_else(|| self.target(0), Ok)?;
        let order = update.order_by.iter().map(|order| &order.expr);
        update
            .selection
            .iter()
            .chain(order)
            .try_for_each(|condition| self.condition(condition))?;
        self.assign(&update.assignments, &target, changes)
    }

    fn delete(&mut self, delete: &Delete, changes: &mut Changes) -> Result<()> {
        let (FromTable::WithFromKeyword(from) | FromTable::WithoutKeyword(from)) = &delete.from;
        from.iter()
            .chain(delete.using.iter().flatten())
            .try_for_each(|from| self.joined(from))?;
        let order = delete.order_by.iter().map(|order| &order.expr);
        delete
            .selection
            .iter()
            .chain(order)
            .try_for_each(|condition| self.condition(condition))?;
        let mut targets = Vec::new();
        for name in &delete.tables {
            targets.extend(self.bound(&keys(&parts(name)?)).cloned());
        }
        if delete.tables.is_empty() {
            targets.push(self.target(0)?);
        }
        changes.extend(
            targets
                .into_iter()
                .filter_map(|table| Some((table.stored_as?, Relation::default()))),
        );
        Ok(())
    }

    fn merge(&mut self, merge: &Merge, changes: &mut Changes) -> Result<()> {
        self.factor(&merge.table, false)?;
        let target = self.target(0)?;
        let table = target.stored_as.clone().unwrap_or_default();
        self.factor(&merge.source, false)?;
        let source = self.scope().shown.last().cloned().unwrap_or_default();
        self.condition(&merge.on)?;
        changes.push((table.clone(), Relation::default()));
        for clause in &merge.clauses {
            let mut conditions = vec![&clause.predicate];
            let mut content = None;
            match &clause.action {
                MergeAction::Insert(insert) => {
                    conditions.push(&insert.insert_predicate);
                    let names = insert
                        .columns
                        .iter()
                        .map(column_name)
                        .collect::<Result<_>>()?;
                    content = Some(match &insert.kind {
                        MergeInsertKind::Values(values) => {
                            let values = self.values(values)?;
                            self.fitted(values, &table, names)?
                        }
                        MergeInsertKind::Row => self.fitted((*source).clone(), &table, names)?,
                        MergeInsertKind::Wildcard => (*source).clone(),
                    });
                }
                MergeAction::Update(update) => {
                    conditions.extend([&update.update_predicate, &update.delete_predicate]);
                    match &update.kind {
                        MergeUpdateKind::Set(assignments) => {
                            self.assign(assignments, &target, changes)?
                        }
                        MergeUpdateKind::Wildcard => content = Some((*source).clone()),
                    }
                }
                MergeAction::Delete { .. } | MergeAction::DoNothing { .. } => {}
            }
            conditions
                .into_iter()
                .flatten()
                .try_for_each(|condition| self.condition(condition))?;
            if let Some(content) = content {
                self.read_all(&content);
                changes.push((table.clone(), content));
            }
        }
        Ok(())
    }
}

/// MySQL's `VALUES(total)`.
fn is_inserted_value(value: &Expr) -> bool {
    matches!(value, Expr::Function(call) if column_name(&call.name).is_ok_and(|name| &*name.key == "values"))
}
