//! Collects each scope's tables and names while sqlparser walks the tree.

use std::ops::ControlFlow::{self, Break, Continue};

use sqlparser::ast::{
    AccessExpr, Distinct, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments, Ident,
    JoinConstraint, JoinOperator, JsonPathElem, ObjectName, Query, Select, SelectFlavor,
    SelectItem, SelectItemQualifiedWildcardKind, SetExpr, Statement, TableAlias, TableFactor,
    TableWithJoins, Visitor, WildcardAdditionalOptions,
};

use super::{Chain, Objects, Role, Scope, Scopes, Star, Table};

const MAX_EXPRESSION_DEPTH: usize = 1000;

impl Visitor for Scopes<'_, '_> {
    type Break = ();

    fn pre_visit_statement(&mut self, _: &Statement) -> ControlFlow<()> {
        self.open.push(Scope::default());
        Continue(())
    }

    fn post_visit_statement(&mut self, _: &Statement) -> ControlFlow<()> {
        self.close();
        Continue(())
    }

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        for cte in query.with.iter().flat_map(|with| &with.cte_tables) {
            if cte.alias.columns.is_empty() {
                self.roles
                    .insert(&raw const *cte.query, Role::Cte(fold(&cte.alias.name)));
            }
        }
        let role = self
            .roles
            .remove(&std::ptr::from_ref(query))
            .unwrap_or_default();
        self.open.push(Scope {
            role,
            ..Scope::default()
        });
        if let SetExpr::Table(table) = &*query.body {
            let name = [&table.schema_name, &table.table_name]
                .into_iter()
                .flatten();
            let objects =
                self.objects_named(&Vec::from_iter(name.map(|part| fold(&Ident::new(part)))));
            self.scope().shown.extend(objects);
        }
        Continue(())
    }

    fn post_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        if !query.pipe_operators.is_empty() {
            self.scope().stars.push((Chain::new(), Star::ReadsAll));
        }
        let mut ended = self.close();
        if ended.role == Role::Result || !matches!(*query.body, SetExpr::Select(_)) {
            self.read_all(&ended.shown, "The query selects `*`");
        }
        if matches!(ended.role, Role::Cte(_) | Role::Derived) {
            ended.outward.retain(|chain| chain.len() > 1);
        }
        match ended.role {
            Role::Cte(name) => {
                self.scope().ctes.push((name, ended.shown.clone()));
                self.scope().outward.extend(ended.outward);
            }
            _ => self.scope().references.extend(ended.outward),
        }
        self.last_shown = ended.shown;
        Continue(())
    }

    fn pre_visit_select(&mut self, select: &Select) -> ControlFlow<()> {
        self.open.push(Scope::default());
        let compares_rows = matches!(select.distinct, Some(Distinct::Distinct));
        let star = |options: &WildcardAdditionalOptions| {
            let is_plain = options.to_string().is_empty() && select.exclude.is_none();
            if is_plain && !compares_rows {
                Star::ShowsThrough
            } else {
                Star::ReadsAll
            }
        };
        let stars = select.projection.iter().filter_map(|item| match item {
            SelectItem::Wildcard(options) => Some((Chain::new(), star(options))),
            SelectItem::QualifiedWildcard(
                SelectItemQualifiedWildcardKind::ObjectName(name),
                options,
            ) => Some((parts(name), star(options))),
            _ => None,
        });
        self.scope().stars.extend(stars);
        if select.flavor == SelectFlavor::FromFirstNoSelect {
            self.scope().stars.push((Chain::new(), Star::ShowsThrough));
        }
        select.from.iter().for_each(|from| self.add_joins(from));
        Continue(())
    }

    fn post_visit_select(&mut self, _: &Select) -> ControlFlow<()> {
        let ended = self.close();
        // The query's ORDER BY sees the same tables.
        let query = self.scope();
        query.tables.extend(ended.tables);
        query.shown.extend(ended.shown);
        query.outward.extend(ended.outward);
        Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<()> {
        match factor {
            TableFactor::Derived {
                lateral, subquery, ..
            } => {
                let role = if *lateral {
                    Role::Correlated
                } else {
                    Role::Derived
                };
                self.roles.entry(&raw const **subquery).or_insert(role);
            }
            TableFactor::NestedJoin {
                table_with_joins, ..
            } => self.add_joins(table_with_joins),
            _ => {}
        }
        Continue(())
    }

    fn post_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<()> {
        match factor {
            TableFactor::Table { name, alias, .. } => {
                let name = parts(name);
                let objects = self.objects_named(&name);
                let last = name.last().and_then(|last| last.rsplit('.').next());
                let is_stored = self.cte(&name).is_none();
                self.add_table(
                    last.unwrap_or_default(),
                    alias.as_ref(),
                    objects.clone(),
                    is_stored,
                );
                // BigQuery joins an array as `FROM orders o, o.items`.
                if objects.is_empty() && name.len() > 1 {
                    self.scope().references.push(name);
                }
            }
            TableFactor::Derived { alias, .. } => {
                let objects = std::mem::take(&mut self.last_shown);
                self.add_table("", alias.as_ref(), objects, false);
            }
            TableFactor::NestedJoin {
                alias: Some(alias), ..
            } => {
                let tables = self.scope().tables.iter();
                let objects = tables.flat_map(|table| &table.objects).copied().collect();
                self.add_table("", Some(alias), objects, false);
            }
            TableFactor::Pivot { .. }
            | TableFactor::Unpivot { .. }
            | TableFactor::MatchRecognize { .. } => {
                self.scope().stars.push((Chain::new(), Star::ReadsAll));
            }
            _ => {}
        }
        Continue(())
    }

    fn pre_visit_expr(&mut self, expression: &Expr) -> ControlFlow<()> {
        self.expression_depth += 1;
        if self.expression_depth > MAX_EXPRESSION_DEPTH {
            return Break(());
        }
        if self.inside_chain.remove(&std::ptr::from_ref(expression)) {
            return Continue(());
        }
        match expression {
            Expr::Exists { subquery, .. } => {
                self.roles.insert(&raw const **subquery, Role::Correlated);
            }
            Expr::Function(function) => self.add_call(function),
            Expr::Wildcard(_) => self.scope().stars.push((Chain::new(), Star::ReadsAll)),
            Expr::QualifiedWildcard(name, _) => {
                self.scope().stars.push((parts(name), Star::ReadsAll))
            }
            Expr::MatchAgainst { columns, .. } => {
                self.scope().references.extend(columns.iter().map(parts))
            }
            other => {
                let chain = self.chain(other);
                self.scope().references.extend(chain);
            }
        }
        Continue(())
    }

    fn post_visit_expr(&mut self, _: &Expr) -> ControlFlow<()> {
        self.expression_depth -= 1;
        Continue(())
    }
}

impl Scopes<'_, '_> {
    fn add_table(
        &mut self,
        name: &str,
        alias: Option<&TableAlias>,
        objects: Objects,
        is_stored: bool,
    ) {
        if alias.is_some_and(|alias| !alias.columns.is_empty()) {
            self.read_all(&objects, "The query renames columns by their place");
        }
        let name = alias.map_or(name.to_owned(), |alias| fold(&alias.name));
        self.scope().tables.push(Table {
            name,
            objects,
            is_stored,
        });
    }

    /// What a join reads without an expression.
    fn add_joins(&mut self, from: &TableWithJoins) {
        use JoinOperator::*;
        for join in &from.joins {
            let constraint = match (&join.join_operator, &join.relation) {
                (CrossApply | OuterApply, TableFactor::Derived { subquery, .. }) => {
                    self.roles.insert(&raw const **subquery, Role::Correlated);
                    continue;
                }
                (
                    Join(how)
                    | Inner(how)
                    | Left(how)
                    | LeftOuter(how)
                    | Right(how)
                    | RightOuter(how)
                    | FullOuter(how)
                    | CrossJoin(how)
                    | Semi(how)
                    | LeftSemi(how)
                    | RightSemi(how)
                    | Anti(how)
                    | LeftAnti(how)
                    | RightAnti(how)
                    | StraightJoin(how)
                    | AsOf {
                        constraint: how, ..
                    },
                    _,
                ) => how,
                (ArrayJoin | LeftArrayJoin | InnerArrayJoin, TableFactor::Table { name, .. }) => {
                    self.scope().references.push(parts(name));
                    continue;
                }
                _ => continue,
            };
            match constraint {
                JoinConstraint::Using(columns) => {
                    self.scope().references.extend(columns.iter().map(parts));
                }
                JoinConstraint::Natural => self.scope().stars.push((Chain::new(), Star::ReadsAll)),
                JoinConstraint::On(_) | JoinConstraint::None => {}
            }
        }
    }

    /// `count(*)` reads no column, but `hash(*)` and DuckDB's `columns('pattern')` may read any.
    fn add_call(&mut self, function: &Function) {
        let name = parts(&function.name).pop().unwrap_or_default();
        let FunctionArguments::List(list) = &function.args else {
            return;
        };
        for argument in &list.args {
            let (FunctionArg::Named { arg, .. }
            | FunctionArg::ExprNamed { arg, .. }
            | FunctionArg::Unnamed(arg)) = argument;
            let qualifier = match arg {
                FunctionArgExpr::QualifiedWildcard(table) => parts(table),
                FunctionArgExpr::Expr(_) if name != "columns" => continue,
                _ if name.starts_with("count") && list.duplicate_treatment.is_none() => continue,
                _ => Chain::new(),
            };
            self.scope().stars.push((qualifier, Star::ReadsAll));
        }
    }

    /// The names in `o.items[0].sku` or `customer:email`.
    fn chain(&mut self, expression: &Expr) -> Option<Chain> {
        match expression {
            Expr::Identifier(name) => Some(vec![fold(name)]),
            Expr::CompoundIdentifier(names) => Some(names.iter().map(fold).collect()),
            Expr::CompoundFieldAccess { root, access_chain } => {
                let mut chain = self.link(root)?;
                for access in access_chain {
                    if let AccessExpr::Dot(member) = access {
                        chain.extend(self.link(member).unwrap_or_default());
                    }
                }
                Some(chain)
            }
            Expr::JsonAccess { value, path } => {
                let mut chain = self.link(value)?;
                chain.extend(path.path.iter().map_while(|element| match element {
                    JsonPathElem::Dot { key, .. } => Some(key.to_lowercase()),
                    _ => None,
                }));
                Some(chain)
            }
            _ => None,
        }
    }

    /// One link of a chain, which must not count as a name of its own when the walk reaches it.
    fn link(&mut self, expression: &Expr) -> Option<Chain> {
        let chain = match expression {
            Expr::Nested(inner) => self.link(inner)?,
            Expr::Identifier(_) | Expr::CompoundIdentifier(_) => self.chain(expression)?,
            _ => return None,
        };
        self.inside_chain.insert(expression);
        Some(chain)
    }
}

/// Quotes make no difference: databases disagree on letter case, and in doubt a field counts.
fn fold(name: &Ident) -> String {
    name.value.to_lowercase()
}

fn parts(name: &ObjectName) -> Chain {
    name.0
        .iter()
        .filter_map(|part| part.as_ident())
        .map(fold)
        .collect()
}
