//! What an expression's value comes from. Every column in it is read on the way.

use api::Flow;
use sqlparser::ast::{AccessExpr, Expr, Ident, JsonPathElem, Query, Subscript, Value};

use super::{Analyser, Key, Lineage, Result, Why, key, keys, parts};
use crate::text::{Dialect, Fault};

const MAX_DEPTH: usize = 1000;

impl Analyser<'_, '_> {
    pub(super) fn value(&mut self, expression: &Expr) -> Result<Lineage> {
        self.spend(1)?;
        if self.depth >= MAX_DEPTH {
            return Err(Fault::too_deep());
        }
        self.depth += 1;
        let value = self.evaluate(expression);
        self.depth -= 1;
        value
    }

    /// A value that is computed from all these.
    pub(super) fn values_of<'e>(
        &mut self,
        all: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<Lineage> {
        let mut from = Lineage::default();
        for expression in all {
            from.add(&self.value(expression)?, Flow::Computed);
        }
        Ok(from)
    }

    fn evaluate(&mut self, expression: &Expr) -> Result<Lineage> {
        let is_duckdb = self.setting.dialect == Dialect::DuckDb;
        match expression {
            Expr::Identifier(place) if is_duckdb && place.value.starts_with('#') => {
                self.any_column()
            }
            Expr::JsonAccess { .. } if is_duckdb => {
                Err(Fault::new("an alias before a colon is not followed"))
            }
            Expr::Identifier(name) => Ok(self.column(&[key(&name.value)])?.from),
            Expr::CompoundIdentifier(names) => Ok(self.column(&keys(names))?.from),
            Expr::CompoundFieldAccess { .. } | Expr::JsonAccess { .. } => self.access(expression),
            Expr::Nested(inner)
            | Expr::Collate { expr: inner, .. }
            | Expr::OuterJoin(inner)
            | Expr::Prior(inner) => self.value(inner),
            Expr::Value(value) => self.literal(&value.value),
            Expr::Function(call) => self.call(call),
            Expr::Subquery(query) => self.subquery(query),
            Expr::Exists { subquery, .. } => Ok(self.query(subquery)?.rows),
            Expr::InSubquery { expr, subquery, .. } => {
                let mut from = self.value(expr)?;
                from.add(&self.subquery(subquery)?, Flow::Computed);
                Ok(from.with_flow(Flow::Computed))
            }
            Expr::Wildcard(_) => self.row(&[]),
            Expr::QualifiedWildcard(table, _) => self.row(&keys(&parts(table)?)),
            Expr::MatchAgainst { columns, .. } => {
                let mut from = Lineage::default();
                for column in columns {
                    from.add(&self.column(&keys(&parts(column)?))?.from, Flow::Computed);
                }
                Ok(from)
            }
            // The parser also takes `payload -> 'key'` for a lambda, so a parameter may be a column.
            Expr::Lambda(lambda) => {
                self.variable_scopes += 1;
                let from = self.values_of([&*lambda.body]).and_then(|mut from| {
                    for parameter in lambda.params.iter() {
                        let column = self.column(&[key(&parameter.name.value)])?;
                        from.add(&column.from, Flow::Computed);
                    }
                    Ok(from)
                });
                self.variable_scopes -= 1;
                from
            }
            Expr::InList { list, .. } if self.setting.dialect.has_in_table() => {
                let mut from = match &list[..] {
                    [Expr::Identifier(name)] => self.in_table(std::slice::from_ref(name)),
                    [Expr::CompoundIdentifier(name)] => self.in_table(name),
                    _ => Lineage::default(),
                };
                from.add(&self.values_of(operands(expression))?, Flow::Computed);
                Ok(from.with_flow(Flow::Computed))
            }
            other => self.values_of(operands(other)),
        }
    }

    /// ClickHouse's and SQLite's `id IN refunds`.
    fn in_table(&mut self, name: &[Ident]) -> Lineage {
        let chain = keys(name);
        let mut shown = self.scopes.iter().flat_map(|scope| &scope.shown);
        let table = match name {
            _ if shown.any(|table| table.listed(&chain[0]).is_some()) => None,
            [only] => (self.cte(only).map(|(cte, _)| cte)).or_else(|| self.scan(name)),
            _ if self.bound(&chain[..1]).is_some() => None,
            _ => self.scan(name),
        };
        table.map_or_else(Lineage::default, |table| self.read_all(&table))
    }

    fn literal(&mut self, value: &Value) -> Result<Lineage> {
        let dialect = self.setting.dialect;
        match value {
            // It was parsed in another dialect than its own.
            Value::DoubleQuotedString(name) if !dialect.has_double_quoted_strings() => {
                Ok(self.column(&[key(name)])?.from)
            }
            Value::Placeholder(place) if dialect == Dialect::Snowflake && is_place(place) => {
                self.any_column()
            }
            _ => Ok(Lineage::default()),
        }
    }

    pub(super) fn subquery(&mut self, query: &Query) -> Result<Lineage> {
        let relation = self.query(query)?;
        let mut from = self.read_all(&relation);
        from.add(&relation.rows, Flow::Filters);
        Ok(from)
    }

    /// All of `qualifier.*` as one value.
    pub(super) fn row(&mut self, qualifier: &[Key]) -> Result<Lineage> {
        let all = self.star(qualifier)?;
        Ok(self.read_all(&all).with_flow(Flow::Computed))
    }

    /// A column that is chosen when the query runs.
    pub(super) fn any_column(&mut self) -> Result<Lineage> {
        let all = self.star(&[])?;
        Ok(self.doubt(&all, Why::Dynamic))
    }

    /// `o.items[0].sku`, `(customer).city` or `customer:email`.
    fn access(&mut self, expression: &Expr) -> Result<Lineage> {
        let mut path = Path::default();
        let root = path.follow(expression);
        let mut from = match root {
            Some(root) => self.value(root)?.member(&path.names),
            None => self.column(&path.names)?.from,
        };
        if path.is_cut || path.ends_in_index {
            from = from.with_flow(Flow::Computed);
        }
        from.add(&self.values_of(path.inner)?, Flow::Computed);
        Ok(from)
    }
}

/// Snowflake's `$2` is the second column.
pub(super) fn is_place(placeholder: &str) -> bool {
    placeholder
        .strip_prefix('$')
        .is_some_and(|place| place.parse::<u32>().is_ok())
}

#[derive(Default)]
struct Path<'e> {
    names: Vec<Key>,
    /// Indexes and the like.
    inner: Vec<&'e Expr>,
    /// A step was not a name, so later ones say nothing.
    is_cut: bool,
    ends_in_index: bool,
}

impl<'e> Path<'e> {
    /// Returns what the path starts from, unless that is a name.
    fn follow(&mut self, mut expression: &'e Expr) -> Option<&'e Expr> {
        let mut steps = Vec::new();
        let root = loop {
            steps.push(expression);
            match expression {
                Expr::Nested(inner)
                | Expr::CompoundFieldAccess { root: inner, .. }
                | Expr::JsonAccess { value: inner, .. } => {
                    expression = inner;
                }
                Expr::Identifier(_) | Expr::CompoundIdentifier(_) => break None,
                root => break Some(root),
            }
        };
        for step in steps.into_iter().rev() {
            match step {
                Expr::CompoundFieldAccess { access_chain, .. } => {
                    access_chain.iter().for_each(|access| self.access(access))
                }
                Expr::JsonAccess { path, .. } => {
                    for element in &path.path {
                        match element {
                            JsonPathElem::Dot { key, .. } => self.name(key),
                            JsonPathElem::Bracket { key } | JsonPathElem::ColonBracket { key } => {
                                self.index(key)
                            }
                        }
                    }
                }
                name => drop(self.names(name)),
            }
        }
        root
    }

    fn names(&mut self, expression: &Expr) -> bool {
        match expression {
            Expr::Identifier(name) => self.name(&name.value),
            Expr::CompoundIdentifier(names) => names.iter().for_each(|name| self.name(&name.value)),
            _ => return false,
        }
        true
    }

    fn name(&mut self, name: &str) {
        self.ends_in_index = false;
        if !self.is_cut {
            self.names.push(key(name));
        }
    }

    /// An index that may be a string may be a member's name.
    fn index(&mut self, index: &'e Expr) {
        let is_position = match index {
            Expr::Value(value) => matches!(value.value, Value::Number(..)),
            other => matches!(other, Expr::Function(_)),
        };
        self.is_cut |= !is_position;
        self.ends_in_index = true;
        self.inner.push(index);
    }

    fn access(&mut self, access: &'e AccessExpr) {
        match access {
            AccessExpr::Dot(member) if self.names(member) => {}
            AccessExpr::Dot(method) => {
                self.is_cut = true;
                self.inner.push(method);
            }
            AccessExpr::Subscript(Subscript::Index { index }) => self.index(index),
            AccessExpr::Subscript(Subscript::Slice {
                lower_bound,
                upper_bound,
                stride,
            }) => {
                self.ends_in_index = true;
                self.inner
                    .extend([lower_bound, upper_bound, stride].into_iter().flatten());
            }
        }
    }
}

/// The match has no default, so that a new kind of expression cannot be overlooked.
fn operands(expression: &Expr) -> Vec<&Expr> {
    use Expr::*;
    fn with<'e>(first: &'e Expr, others: &[&'e Option<Box<Expr>>]) -> Vec<&'e Expr> {
        let others = others.iter().filter_map(|other| other.as_deref());
        std::iter::once(first).chain(others).collect()
    }
    match expression {
        // Without recursion, since a chain may be long.
        BinaryOp { .. } => {
            let (mut operands, mut rest) = (Vec::new(), expression);
            while let BinaryOp { left, right, .. } = rest {
                operands.push(&**right);
                rest = left;
            }
            operands.push(rest);
            operands
        }
        IsFalse(expr)
        | IsNotFalse(expr)
        | IsTrue(expr)
        | IsNotTrue(expr)
        | IsNull(expr)
        | IsNotNull(expr)
        | IsUnknown(expr)
        | IsNotUnknown(expr)
        | IsJson { expr, .. }
        | IsNormalized { expr, .. }
        | UnaryOp { expr, .. }
        | Cast { expr, .. }
        | Extract { expr, .. }
        | Ceil { expr, .. }
        | Floor { expr, .. }
        | Named { expr, .. }
        | Prefixed { value: expr, .. } => vec![expr],
        IsDistinctFrom(left, right)
        | IsNotDistinctFrom(left, right)
        | AnyOp { left, right, .. }
        | AllOp { left, right, .. }
        | InUnnest {
            expr: left,
            array_expr: right,
            ..
        }
        | RLike {
            expr: left,
            pattern: right,
            ..
        }
        | AtTimeZone {
            timestamp: left,
            time_zone: right,
        }
        | Position {
            expr: left,
            r#in: right,
        } => vec![left, right],
        Like {
            expr,
            pattern,
            escape_char,
            ..
        }
        | ILike {
            expr,
            pattern,
            escape_char,
            ..
        }
        | SimilarTo {
            expr,
            pattern,
            escape_char,
            ..
        } => [vec![&**expr], with(pattern, &[escape_char])].concat(),
        Between {
            expr, low, high, ..
        } => vec![expr, low, high],
        InList { expr, list, .. }
        | Convert {
            expr, styles: list, ..
        } => list.iter().chain([&**expr]).collect(),
        Substring {
            expr,
            substring_from,
            substring_for,
            ..
        } => with(expr, &[substring_from, substring_for]),
        Trim {
            expr,
            trim_what,
            trim_characters,
            ..
        } => trim_characters
            .iter()
            .flatten()
            .chain(with(expr, &[trim_what]))
            .collect(),
        Overlay {
            expr,
            overlay_what,
            overlay_from,
            overlay_for,
        } => [
            vec![&**expr, overlay_what],
            with(overlay_from, &[overlay_for]),
        ]
        .concat(),
        Case {
            operand,
            conditions,
            else_result,
            ..
        } => {
            let arms = conditions
                .iter()
                .flat_map(|arm| [&arm.condition, &arm.result]);
            arms.chain(operand.as_deref())
                .chain(else_result.as_deref())
                .collect()
        }
        GroupingSets(sets) | Cube(sets) | Rollup(sets) => sets.iter().flatten().collect(),
        Tuple(values) | Struct { values, .. } => values.iter().collect(),
        Array(array) => array.elem.iter().collect(),
        Dictionary(fields) => fields.iter().map(|field| &*field.value).collect(),
        Map(map) => map
            .entries
            .iter()
            .flat_map(|entry| [&*entry.key, &*entry.value])
            .collect(),
        Interval(interval) => vec![&interval.value],
        MemberOf(member) => vec![&member.value, &member.array],
        // These have none, or are evaluated by rules of their own.
        TypedString(_)
        | Value(_)
        | Identifier(_)
        | CompoundIdentifier(_)
        | CompoundFieldAccess { .. }
        | JsonAccess { .. }
        | Nested(_)
        | Collate { .. }
        | OuterJoin(_)
        | Prior(_)
        | Function(_)
        | Subquery(_)
        | Exists { .. }
        | InSubquery { .. }
        | Wildcard(_)
        | QualifiedWildcard(..)
        | MatchAgainst { .. }
        | Lambda(_) => Vec::new(),
    }
}
