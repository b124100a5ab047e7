//! One `SELECT`: its columns, and the clauses that decide its rows.

use api::Flow;
use sqlparser::ast::{
    AccessExpr, ConnectByKind, Distinct, ExcludeSelectItem, Expr, GroupByExpr, GroupByWithModifier,
    Ident, NamedWindowDefinition, NamedWindowExpr, OrderBy, OrderByKind, RenameSelectItem, Select,
    SelectFlavor, SelectInto, SelectItem, SelectItemQualifiedWildcardKind, Value,
    WildcardAdditionalOptions,
};

use super::{
    Analyser, Column, Key, Lineage, Name, Relation, Rest, Result, Writing, alias_name, column_name,
    key, keys, parts,
};

impl Analyser<'_, '_> {
    pub(super) fn select(&mut self, select: &Select, order: Option<&OrderBy>) -> Result<Relation> {
        let (mut output, scope) = self.scoped(|this| {
            for from in &select.from {
                this.joined(from)?;
            }
            for view in &select.lateral_views {
                this.lateral_view(view)?;
            }
            for NamedWindowDefinition(name, window) in &select.named_window {
                let window = match window {
                    NamedWindowExpr::NamedWindow(other) => this.named_window(other),
                    NamedWindowExpr::WindowSpec(window) => this.window(window)?,
                };
                this.scope().windows.insert(key(&name.value), window);
            }
            let mut output = match select.flavor {
                SelectFlavor::FromFirstNoSelect => this.star(&[])?,
                _ => this.projection(&select.projection)?,
            };
            this.exclude(&mut output, select.exclude.as_ref())?;
            this.clauses(select, &output)?;
            if let Some(order) = order {
                this.order_by(order, &output)?;
            }
            Ok(output)
        })?;
        output.rows = scope.rows;
        if let Some(into) = &select.into {
            self.select_into(into, &output);
        }
        Ok(output)
    }

    pub(super) fn select_into(&mut self, into: &SelectInto, output: &Relation) {
        self.read_all(output);
        let name = match into.targets.as_slice() {
            [Expr::Identifier(name)] => std::slice::from_ref(name),
            [Expr::CompoundIdentifier(name)] => name,
            _ => return,
        };
        // In a routine, a name without a schema is a variable's.
        let is_temporary = into.temporary || (self.embedding > 0 && name.len() == 1);
        self.write(name, Writing::Replaces, output.clone(), is_temporary);
    }

    fn clauses(&mut self, select: &Select, output: &Relation) -> Result<()> {
        let conditions = [
            &select.prewhere,
            &select.selection,
            &select.having,
            &select.qualify,
        ];
        let mut deciding = self.values_of(conditions.into_iter().flatten())?;
        for connection in &select.connect_by {
            let value = match connection {
                ConnectByKind::ConnectBy { relationships, .. } => self.values_of(relationships)?,
                ConnectByKind::StartWith { condition, .. } => self.value(condition)?,
            };
            deciding.add(&value, Flow::Filters);
        }
        let (GroupByExpr::All(modifiers) | GroupByExpr::Expressions(_, modifiers)) =
            &select.group_by;
        let mut groups = Vec::from_iter(modifiers.iter().filter_map(|modifier| match modifier {
            GroupByWithModifier::GroupingSets(sets) => Some(sets),
            _ => None,
        }));
        if let GroupByExpr::Expressions(expressions, _) = &select.group_by {
            groups.extend(expressions);
        }
        for group in groups {
            let value = self
                .at_place(group, output)
                .map_or_else(|| self.value(group), Ok)?;
            deciding.add(&value, Flow::Filters);
        }
        if select.distinct == Some(Distinct::Distinct)
            || matches!(select.group_by, GroupByExpr::All(_))
        {
            deciding.add(&self.read_all(output), Flow::Filters);
        }
        self.filter_by(&deciding);
        if let Some(Distinct::On(expressions)) = &select.distinct {
            self.sort_by(expressions, output)?;
        }
        let sorted = select.sort_by.iter().map(|sort| &sort.expr);
        self.sort_by(
            sorted
                .chain(&select.cluster_by)
                .chain(&select.distribute_by),
            output,
        )
    }

    /// The column that the `2` of `GROUP BY 2` means.
    fn at_place(&mut self, expression: &Expr, output: &Relation) -> Option<Lineage> {
        let Expr::Value(value) = expression else {
            return None;
        };
        let Value::Number(number, _) = &value.value else {
            return None;
        };
        let column = output
            .columns()
            .get(number.parse::<usize>().ok()?.checked_sub(1)?);
        match column.filter(|_| output.rest.is_empty()) {
            Some(column) => Some(column.from.clone()),
            None => Some(self.read_all(output)),
        }
    }

    pub(super) fn order_by(&mut self, order: &OrderBy, output: &Relation) -> Result<()> {
        match &order.kind {
            OrderByKind::Expressions(all) => self.sort_by(all.iter().map(|one| &one.expr), output),
            OrderByKind::All(_) => {
                let all = self.read_all(output);
                self.filter_by(&all);
                Ok(())
            }
        }
    }

    /// Here a bare name means a column of the output before one of a table.
    fn sort_by<'e>(
        &mut self,
        all: impl IntoIterator<Item = &'e Expr>,
        output: &Relation,
    ) -> Result<()> {
        for expression in all {
            let of_output = match expression {
                Expr::Identifier(name) => output.listed(&key(&name.value)),
                other => self.at_place(other, output),
            };
            let value = of_output.map_or_else(|| self.value(expression), Ok)?;
            self.spend(value.len())?;
            self.read(&value);
            self.filter_by(&value);
        }
        Ok(())
    }

    pub(super) fn projection(&mut self, items: &[SelectItem]) -> Result<Relation> {
        let mut output = Relation::default();
        for item in items {
            match item {
                SelectItem::UnnamedExpr(expression) => {
                    let from = self.value(expression)?;
                    if super::functions::expands(expression) {
                        output.add_rest(&[Rest::Any(from)]);
                    } else {
                        let name = self.name_of(expression)?;
                        output.columns_mut().push(Column::new(name, from));
                    }
                }
                SelectItem::ExprWithAlias { expr, alias } => {
                    self.aliased(expr, std::slice::from_ref(alias), &mut output)?;
                }
                SelectItem::ExprWithAliases { expr, aliases } => {
                    self.aliased(expr, aliases, &mut output)?
                }
                SelectItem::Wildcard(options) => {
                    let all = self.star(&[])?;
                    output.append(&self.with_options(all, options)?);
                }
                SelectItem::QualifiedWildcard(of, options) => {
                    let all = match of {
                        SelectItemQualifiedWildcardKind::ObjectName(name) => {
                            self.star(&keys(&parts(name)?))?
                        }
                        SelectItemQualifiedWildcardKind::Expr(value) => members(self.value(value)?),
                    };
                    output.append(&self.with_options(all, options)?);
                }
            }
            self.spend(output.rest.len())?;
        }
        Ok(output)
    }

    fn aliased(
        &mut self,
        expression: &Expr,
        aliases: &[Ident],
        output: &mut Relation,
    ) -> Result<()> {
        let from = self.value(expression)?;
        for alias in aliases {
            self.spend(from.len())?;
            self.scope().aliases.insert(key(&alias.value), from.clone());
            output
                .columns_mut()
                .push(Column::new(alias_name(alias), from.clone()));
        }
        Ok(())
    }

    /// What a column without an alias is called.
    fn name_of(&mut self, expression: &Expr) -> Result<Option<Name>> {
        let dialect = self.setting.dialect;
        Ok(match expression {
            Expr::Identifier(name) => {
                let may_be_string =
                    name.quote_style == Some('"') && dialect.may_double_quote_strings();
                let is_column = !may_be_string || self.column(&[key(&name.value)])?.is_listed;
                alias_name(name).filter(|_| is_column)
            }
            Expr::CompoundIdentifier(names) => names.last().and_then(alias_name),
            Expr::CompoundFieldAccess { access_chain, .. } => match access_chain.last() {
                Some(AccessExpr::Dot(Expr::Identifier(name))) => alias_name(name),
                _ => None,
            },
            Expr::Nested(inner) => self.name_of(inner)?,
            Expr::Cast { expr, .. } if dialect.is_like_postgres() => self.name_of(expr)?,
            Expr::Function(call) if dialect.is_like_postgres() => Some(column_name(&call.name)?),
            _ => None,
        })
    }

    /// The columns of `qualifier.*`, none of which is read yet.
    pub(super) fn star(&mut self, qualifier: &[Key]) -> Result<Relation> {
        let tables = match self.bound(qualifier).map(|table| table.relation.clone()) {
            _ if qualifier.is_empty() => self.scope().shown.clone(),
            Some(table) => vec![table],
            None => return Ok(members(self.column(qualifier)?.from)),
        };
        let mut all = Relation::default();
        for table in tables {
            self.spend(table.weight() + table.rest.len() * all.rest.len())?;
            all.append(&table);
        }
        Ok(all)
    }

    /// A column that is left out or replaced is read too, since the query fails without it.
    pub(super) fn with_options(
        &mut self,
        mut all: Relation,
        options: &WildcardAdditionalOptions,
    ) -> Result<Relation> {
        self.exclude(&mut all, options.opt_exclude.as_ref())?;
        if let Some(except) = &options.opt_except {
            for name in std::iter::once(&except.first_element).chain(&except.additional_elements) {
                let name = key(&name.value);
                self.read_named(&all, &name)?;
                all.remove(&name);
            }
        }
        for item in options
            .opt_replace
            .iter()
            .flat_map(|replace| &replace.items)
        {
            let name = Name::new(&item.column_name.value);
            self.read_named(&all, &name.key)?;
            let from = self.value(&item.expr)?;
            all.replace(&name.key.clone(), Column::new(Some(name), from));
        }
        let renames = match &options.opt_rename {
            Some(RenameSelectItem::Single(rename)) => std::slice::from_ref(rename),
            Some(RenameSelectItem::Multiple(renames)) => renames,
            None => &[],
        };
        for rename in renames {
            let old = key(&rename.ident.value);
            let from = self.read_named(&all, &old)?;
            all.replace(&old, Column::new(alias_name(&rename.alias), from));
        }
        Ok(all)
    }

    fn exclude(&mut self, all: &mut Relation, exclude: Option<&ExcludeSelectItem>) -> Result<()> {
        let names = match exclude {
            Some(ExcludeSelectItem::Single(name)) => std::slice::from_ref(name),
            Some(ExcludeSelectItem::Multiple(names)) => names,
            None => &[],
        };
        for name in names {
            let column = column_name(name)?.key;
            self.read_named(all, &column)?;
            // `EXCLUDE (a.id)` leaves `b.id`.
            let namesakes = all.columns().iter().filter(|own| own.is_called(&column));
            if name.0.len() == 1 || namesakes.count() < 2 {
                all.remove(&column);
            }
        }
        Ok(())
    }

    pub(super) fn read_named(&mut self, relation: &Relation, name: &Key) -> Result<Lineage> {
        let from = relation.column(name);
        self.spend(relation.columns().len() + from.len())?;
        self.read(&from);
        Ok(from)
    }
}

fn members(of: Lineage) -> Relation {
    let mut members = Relation::default();
    members.rest.push(Rest::Members(of));
    members
}
