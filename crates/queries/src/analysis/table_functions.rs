//! Tables that are made from values: `UNNEST`, `FLATTEN` and their kin.

use std::rc::Rc;

use api::Flow;
use sqlparser::ast::{
    Expr, FunctionArg, FunctionArguments, Ident, LateralView, ObjectName, TableAlias, TableFactor,
};

use super::functions::{expression_of, named_by, string_of, strings_in};
use super::scope::Bound;
use super::{
    Analyser, Column, Key, Lineage, Name, Relation, Rest, Result, Why, alias_name, column_name,
    keys, parts,
};
use crate::text::{Dialect, Fault, Lexer, holds_sql};

impl Analyser<'_, '_> {
    pub(super) fn table_function(&mut self, factor: &TableFactor) -> Result<()> {
        let (inputs, alias) = match factor {
            TableFactor::Table {
                name,
                args: Some(args),
                alias,
                ..
            } => {
                return self.table_call(name, &args.args, alias.as_ref());
            }
            TableFactor::Function {
                name, args, alias, ..
            } => return self.table_call(name, args, alias.as_ref()),
            TableFactor::TableFunction { expr, alias } => {
                return match (expr, string_of(expr)) {
                    (Expr::Function(call), _) => match &call.args {
                        FunctionArguments::List(list) => {
                            self.table_call(&call.name, &list.args, alias.as_ref())
                        }
                        _ => {
                            let inputs = self.value(expr)?;
                            self.bind_computed(inputs, alias.as_ref())
                        }
                    },
                    (_, Some(name)) => {
                        self.named_table(Lexer::new(&name, Dialect::Unknown).name(), alias.as_ref())
                    }
                    (Expr::Value(_), None) => Err(Fault::new("a variable names its table")),
                    (array, None) => {
                        let array = self.value(array)?;
                        self.unnest(vec![array], alias.as_ref(), None)
                    }
                };
            }
            TableFactor::UNNEST {
                alias,
                array_exprs,
                with_offset,
                with_offset_alias,
                ..
            } => {
                let arrays = array_exprs
                    .iter()
                    .map(|array| self.value(array))
                    .collect::<Result<_>>()?;
                let offset =
                    with_offset.then(|| with_offset_alias.clone().unwrap_or(Ident::new("offset")));
                return self.unnest(arrays, alias.as_ref(), offset.as_ref());
            }
            TableFactor::JsonTable {
                json_expr, alias, ..
            }
            | TableFactor::OpenJsonTable {
                json_expr, alias, ..
            } => (self.values_of([json_expr])?, alias),
            TableFactor::XmlTable {
                row_expression,
                passing,
                alias,
                ..
            } => {
                let passed = passing.arguments.iter().map(|argument| &argument.expr);
                (self.values_of(passed.chain([row_expression]))?, alias)
            }
            TableFactor::UnpivotExpr { expression, .. } => (self.values_of([expression])?, &None),
            _ => return Err(Fault::new("a table of this kind is not followed")),
        };
        self.bind_computed(inputs, alias.as_ref())
    }

    fn table_call(
        &mut self,
        name: &ObjectName,
        args: &[FunctionArg],
        alias: Option<&TableAlias>,
    ) -> Result<()> {
        let function = column_name(name)?.key;
        let strings = Vec::from_iter(args.iter().filter_map(expression_of).map(strings_in));
        if matches!(&*function, "identifier" | "query_table") {
            return self.named_table(named_by(args)?, alias);
        }
        let is_reading_files = function.starts_with("read_") || function.ends_with("_scan");
        if let Some(paths) = strings
            .first()
            .filter(|paths| is_reading_files && !paths.is_empty())
        {
            let mut files = Relation::default();
            for path in paths {
                let file = self.scan(&[Ident::with_quote('\'', path)]);
                let file = file.unwrap_or_else(|| Rc::new(Relation::opaque(Lineage::default())));
                self.spend(files.weight() + file.weight())?;
                files.merge_by_name(&file);
                files.rows.add(&file.rows, Flow::Filters);
            }
            return self.bind_as(Rc::new(files), alias, None);
        }
        let mut values = Vec::new();
        for argument in args {
            values.push(self.argument(argument)?);
        }
        let mut inputs = Lineage::default();
        values
            .iter()
            .for_each(|value| inputs.add(value, Flow::Copied));
        for sql in strings.iter().flatten().filter(|string| holds_sql(string)) {
            inputs.add(&self.read_named_in(sql, Why::Dynamic), Flow::Computed);
        }
        match &*function {
            "unnest" | "explode" | "explode_outer" => self.unnest(values, alias, None),
            "flatten" => {
                let column =
                    |name, flow| Column::new(Some(Name::new(name)), inputs.clone().with_flow(flow));
                let mut flattened = Relation::of(vec![
                    column("seq", Flow::Filters),
                    column("key", Flow::Computed),
                    column("path", Flow::Computed),
                    column("index", Flow::Computed),
                    column("value", Flow::Copied),
                    column("this", Flow::Copied),
                ]);
                flattened.rows = inputs.with_flow(Flow::Filters);
                self.bind_as(Rc::new(flattened), alias, Some(Vec::new()))
            }
            // A view with parameters, or `orders (NOLOCK)`.
            _ if self.table(&parts(name)?).is_some() && self.is_hint(args) => {
                self.filter_by(&inputs);
                self.named_table(parts(name)?, alias)
            }
            _ => {
                // ClickHouse's `remote('host', shop.orders)`.
                for (argument, value) in args.iter().zip(&values) {
                    let name = match expression_of(argument).filter(|_| value.len() == 0) {
                        Some(Expr::Identifier(name)) => std::slice::from_ref(name),
                        Some(Expr::CompoundIdentifier(name)) => name,
                        _ => continue,
                    };
                    let table = self.read_in_doubt(name, Why::Dynamic);
                    inputs.add(&table.unwrap_or_default(), Flow::Computed);
                }
                self.bind_computed(inputs, alias)
            }
        }
    }

    fn is_hint(&self, args: &[FunctionArg]) -> bool {
        let is_hint = |argument: &FunctionArg| matches!(expression_of(argument), Some(Expr::Identifier(word)) if word.value.eq_ignore_ascii_case("nolock"));
        self.setting.dialect == Dialect::ClickHouse || args.iter().any(is_hint)
    }

    /// A table of which only the inputs are known. Its alias alone may stand for its one column.
    fn bind_computed(&mut self, inputs: Lineage, alias: Option<&TableAlias>) -> Result<()> {
        let inputs = inputs.with_flow(Flow::Computed);
        let names = Vec::from_iter(
            alias
                .iter()
                .flat_map(|alias| &alias.columns)
                .map(|column| &column.name),
        );
        self.bind_columns(
            &inputs,
            &names,
            alias.map(|alias| keys(std::slice::from_ref(&alias.name))),
        )
    }

    fn bind_columns(
        &mut self,
        inputs: &Lineage,
        names: &[&Ident],
        alias: Option<Vec<Key>>,
    ) -> Result<()> {
        self.spend(names.len() * inputs.len())?;
        let mut table = Relation::opaque(inputs.clone());
        if !names.is_empty() {
            table.rest.clear();
        }
        let columns = names
            .iter()
            .map(|name| Column::new(alias_name(name), inputs.clone()));
        table.columns_mut().extend(columns);
        self.bind(Bound {
            name: alias.unwrap_or_default(),
            relation: Rc::new(table),
            stored_as: None,
        })
    }

    pub(super) fn array_at(&mut self, chain: &[Key], alias: Option<&TableAlias>) -> Result<()> {
        let array = self.column(chain)?.from;
        self.unnest(
            vec![array],
            alias,
            alias.and_then(|alias| alias.at.as_ref()),
        )
    }

    /// ClickHouse's `ARRAY JOIN items AS item`.
    pub(super) fn array_join(&mut self, factor: &TableFactor) -> Result<()> {
        match factor {
            TableFactor::Table {
                name,
                alias,
                args: None,
                ..
            } => self.array_at(&keys(&parts(name)?), alias.as_ref()),
            other => self.factor(other, true),
        }
    }

    fn unnest(
        &mut self,
        arrays: Vec<Lineage>,
        alias: Option<&TableAlias>,
        offset: Option<&Ident>,
    ) -> Result<()> {
        let mut all = Lineage::default();
        arrays.iter().for_each(|array| all.add(array, Flow::Copied));
        let mut table = Relation::default();
        let named = alias.map_or(&[][..], |alias| &alias.columns);
        self.spend(named.len() * all.len())?;
        for (at, column) in named.iter().enumerate() {
            // More names than arrays are those of a map's or a row's parts, or of the position.
            let array = arrays.get(at).filter(|_| named.len() == arrays.len());
            let from = array
                .cloned()
                .unwrap_or_else(|| all.clone().with_flow(Flow::Computed));
            table
                .columns_mut()
                .push(Column::new(alias_name(&column.name), from));
        }
        if named.is_empty() {
            let element = alias.map(|alias| Column::new(alias_name(&alias.name), all.clone()));
            table.columns_mut().extend(element);
            table.rest.push(Rest::Members(all.clone()));
        }
        table.rows = all.with_flow(Flow::Filters);
        let offset = offset.map(|name| Column::new(alias_name(name), table.rows.clone()));
        table.columns_mut().extend(offset);
        self.bind(Bound {
            name: alias
                .map(|alias| keys(std::slice::from_ref(&alias.name)))
                .unwrap_or_default(),
            relation: Rc::new(table),
            stored_as: None,
        })
    }

    /// Spark's `LATERAL VIEW explode(items) t AS item`.
    pub(super) fn lateral_view(&mut self, view: &LateralView) -> Result<()> {
        let inputs = self.values_of([&view.lateral_view])?;
        let names = Vec::from_iter(&view.lateral_col_alias);
        self.bind_columns(
            &inputs,
            &names,
            Some(keys(&parts(&view.lateral_view_name)?)),
        )
    }
}
