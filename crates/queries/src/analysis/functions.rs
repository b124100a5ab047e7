//! Calls and windows.

use api::Flow;
use sqlparser::ast::{
    DuplicateTreatment, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArgumentClause,
    FunctionArgumentList, FunctionArguments, HavingBound, Ident, Value, WindowSpec, WindowType,
};

use super::{Analyser, Key, Lineage, Result, Why, column_name, key, keys, parts};
use crate::text::{Dialect, Fault, Lexer, holds_sql, runs_sql};

pub(super) const DATE_PARTS: [&str; 12] = [
    "year",
    "quarter",
    "month",
    "week",
    "day",
    "hour",
    "minute",
    "second",
    "millisecond",
    "microsecond",
    "date",
    "isoweek",
];

impl Analyser<'_, '_> {
    pub(super) fn call(&mut self, call: &Function) -> Result<Lineage> {
        let mut name = keys(&parts(&call.name)?);
        let function = name.pop().unwrap_or_default();
        let mut from = Lineage::default();
        // DuckDB's `email.lower()`, which may as well be a function in a schema.
        if !name.is_empty() && !self.setting.dialect.is_like_postgres() && self.names_column(&name)
        {
            from = self.column(&name)?.from;
        }
        for arguments in [&call.parameters, &call.args] {
            let value = match arguments {
                FunctionArguments::None => continue,
                FunctionArguments::Subquery(query) => self.subquery(query)?,
                FunctionArguments::List(list) if &*function == "identifier" => {
                    return match named_by(&list.args) {
                        Ok(name) => Ok(self.column(&keys(&name))?.from),
                        Err(_) => self.any_column(),
                    };
                }
                FunctionArguments::List(list) => self.arguments(&function, list)?,
            };
            from.add(&value, Flow::Computed);
        }
        // DuckDB's `COLUMNS('pattern')`.
        if &*function == "columns" {
            from.add(&self.row(&[])?, Flow::Computed);
        }
        // The values of `percentile_cont(0.5) WITHIN GROUP (ORDER BY total)` are those of its order.
        let order = self.values_of(call.within_group.iter().map(|order| &order.expr))?;
        from.add(
            &order,
            if from.len() == 0 {
                Flow::Computed
            } else {
                Flow::Filters
            },
        );
        from.add(&self.values_of(call.filter.as_deref())?, Flow::Filters);
        match &call.over {
            Some(WindowType::WindowSpec(window)) => from.add(&self.window(window)?, Flow::Filters),
            Some(WindowType::NamedWindow(name)) => {
                from.add(&self.named_window(name), Flow::Filters)
            }
            None => {}
        }
        Ok(from.with_flow(Flow::Computed))
    }

    fn names_column(&mut self, chain: &[Key]) -> bool {
        let mut tables = self.scopes.iter().flat_map(|scope| &scope.shown);
        chain.len() > 1 || tables.any(|table| table.listed(&chain[0]).is_some())
    }

    fn arguments(&mut self, function: &str, list: &FunctionArgumentList) -> Result<Lineage> {
        let counts_rows = matches!(function, "count" | "count_big")
            && list.duplicate_treatment != Some(DuplicateTreatment::Distinct);
        let date_part = self.date_part(function, &list.args);
        let mut from = Lineage::default();
        for (at, argument) in list.args.iter().enumerate() {
            let is_star = matches!(argument, FunctionArg::Unnamed(FunctionArgExpr::Wildcard));
            if !(is_star && counts_rows) && date_part != Some(at) {
                from.add(&self.argument(argument)?, Flow::Computed);
            }
            if let Some(sql) = expression_of(argument).and_then(|value| sql_in(function, value)) {
                from.add(&self.read_named_in(&sql, Why::Dynamic), Flow::Computed);
            }
        }
        for clause in &list.clauses {
            let deciding = match clause {
                FunctionArgumentClause::OrderBy(all) => {
                    self.values_of(all.iter().map(|order| &order.expr))?
                }
                FunctionArgumentClause::Where(value)
                | FunctionArgumentClause::Limit(value)
                | FunctionArgumentClause::Having(HavingBound(_, value)) => self.value(value)?,
                _ => continue,
            };
            from.add(&deciding, Flow::Filters);
        }
        Ok(from)
    }

    /// Which argument is the `day` of `dateadd(day, 1, at)`, and so no column.
    fn date_part(&self, function: &str, arguments: &[FunctionArg]) -> Option<usize> {
        let at = match (self.setting.dialect, function) {
            (Dialect::Postgres | Dialect::DuckDb | Dialect::Trino, _) => return None,
            (Dialect::BigQuery, name) if name.ends_with("_trunc") => 1,
            (Dialect::BigQuery, name) if name.ends_with("_diff") => 2,
            (_, "dateadd" | "datediff" | "timestampadd" | "timestampdiff")
                if arguments.len() == 3 =>
            {
                0
            }
            (
                Dialect::Snowflake | Dialect::SqlServer,
                "date_trunc" | "date_part" | "datepart" | "datename" | "datetrunc",
            ) => 0,
            _ => return None,
        };
        let Some(Expr::Identifier(word)) = expression_of(arguments.get(at)?) else {
            return None;
        };
        DATE_PARTS.contains(&&*key(&word.value)).then_some(at)
    }

    pub(super) fn argument(&mut self, argument: &FunctionArg) -> Result<Lineage> {
        let (FunctionArg::Named { arg, .. }
        | FunctionArg::ExprNamed { arg, .. }
        | FunctionArg::Unnamed(arg)) = argument;
        let mut from = match arg {
            FunctionArgExpr::Expr(value) => self.value(value)?,
            FunctionArgExpr::QualifiedWildcard(table) => self.row(&keys(&parts(table)?))?,
            FunctionArgExpr::Wildcard => self.row(&[])?,
            FunctionArgExpr::WildcardWithOptions(options) => {
                let all = self.star(&[])?;
                let all = self.with_options(all, options)?;
                self.read_all(&all)
            }
        };
        // Before `=>` stands a parameter's name. Before `:` or `VALUE` stands a key, and DuckDB's
        // `f(a = 1)` is a comparison.
        use sqlparser::ast::FunctionArgOperator::{Assignment, RightArrow};
        match argument {
            FunctionArg::Named { name, operator, .. }
                if !matches!(operator, RightArrow | Assignment) =>
            {
                from.add(&self.column(&[key(&name.value)])?.from, Flow::Computed);
            }
            FunctionArg::ExprNamed { name, operator, .. }
                if !matches!(operator, RightArrow | Assignment) =>
            {
                from.add(&self.value(name)?, Flow::Computed);
            }
            _ => {}
        }
        Ok(from)
    }

    pub(super) fn window(&mut self, window: &WindowSpec) -> Result<Lineage> {
        let order = window.order_by.iter().map(|order| &order.expr);
        let mut from = self.values_of(window.partition_by.iter().chain(order))?;
        if let Some(name) = &window.window_name {
            from.add(&self.named_window(name), Flow::Filters);
        }
        Ok(from)
    }

    pub(super) fn named_window(&mut self, name: &Ident) -> Lineage {
        let window = self
            .scope()
            .windows
            .get(&key(&name.value))
            .cloned()
            .unwrap_or_default();
        self.steps += window.len();
        window
    }
}

/// The SQL that a function may run for this argument.
fn sql_in(function: &str, argument: &Expr) -> Option<String> {
    match argument {
        _ if runs_sql(function) => Some(match string_of(argument) {
            Some(table) if function.starts_with("table") => format!("from {table}"),
            Some(sql) => sql,
            None if function.starts_with("table") => format!("from {argument}"),
            None => argument.to_string(),
        }),
        Expr::Value(value) => match &value.value {
            Value::SingleQuotedString(text) | Value::EscapedStringLiteral(text) => Some(text),
            Value::DollarQuotedString(string) => Some(&string.value),
            _ => None,
        }
        .filter(|text| text.len() > "select 1 from".len() && holds_sql(text))
        .cloned(),
        _ => None,
    }
}

/// Whether it stands for several columns.
pub(super) fn expands(expression: &Expr) -> bool {
    matches!(expression, Expr::Function(call) if column_name(&call.name).is_ok_and(|name| &*name.key == "columns"))
}

pub(super) fn expression_of(argument: &FunctionArg) -> Option<&Expr> {
    let (FunctionArg::Named { arg, .. }
    | FunctionArg::ExprNamed { arg, .. }
    | FunctionArg::Unnamed(arg)) = argument;
    match arg {
        FunctionArgExpr::Expr(expression) => Some(expression),
        _ => None,
    }
}

pub(super) fn string_of(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Value(value) => value.value.clone().into_string(),
        _ => None,
    }
}

/// A string, or those of a list.
pub(super) fn strings_in(expression: &Expr) -> Vec<String> {
    match expression {
        Expr::Array(list) => list.elem.iter().filter_map(string_of).collect(),
        other => Vec::from_iter(string_of(other)),
    }
}

/// The name in `IDENTIFIER('shop.orders')`.
pub(super) fn named_by(arguments: &[FunctionArg]) -> Result<Vec<Ident>> {
    let string = arguments
        .first()
        .and_then(expression_of)
        .and_then(string_of);
    let string = string.ok_or_else(|| Fault::new("a variable names its table"))?;
    Ok(Lexer::new(&string, Dialect::Unknown).name())
}
