//! Which column a name means.

use std::collections::HashMap;
use std::rc::Rc;

use api::Flow;
use sqlparser::ast::Ident;

use super::expressions::is_place;
use super::functions::DATE_PARTS;
use super::{Analyser, Key, Lineage, NESTING, Note, Part, Relation, Result, Why};

/// PostgreSQL takes `o.to_jsonb` for `to_jsonb(o)`.
#[rustfmt::skip]
const ROW_FUNCTIONS: [&str; 12] = [
    "array_agg", "concat", "hstore", "json_agg", "jsonb_agg", "quote_literal", "quote_nullable",
    "record_out", "record_send", "row_to_json", "to_json", "to_jsonb",
];
/// They look like columns, and no table lists them.
#[rustfmt::skip]
const PSEUDO_COLUMNS: [&str; 12] = [
    "ctid", "default", "epoch", "level", "rowid", "rownum", "session_user", "sysdate",
    "systimestamp", "tableoid", "user", "xmin",
];

/// What the expressions of one `SELECT`, or of one statement that changes rows, can name.
#[derive(Default)]
pub(super) struct Scope {
    /// What `*` and a name without a table see. Tables that are joined by `USING` are one.
    pub shown: Vec<Rc<Relation>>,
    pub tables: Vec<Bound>,
    pub aliases: HashMap<Key, Lineage>,
    pub windows: HashMap<Key, Lineage>,
    pub rows: Lineage,
    /// Set while a derived table that is not `LATERAL` is read.
    pub is_hidden: bool,
    /// Collects the names that are looked up, if set.
    pub named: Option<Vec<Key>>,
}

/// A table under the name that it has in a query.
#[derive(Clone)]
pub(super) struct Bound {
    /// Its alias, or else its name with its qualifiers.
    pub name: Vec<Key>,
    pub relation: Rc<Relation>,
    /// Its own name, if it is no query.
    pub stored_as: Option<Vec<Ident>>,
}

impl Bound {
    pub fn answers_to(&self, qualifier: &[Key]) -> bool {
        let mut pairs = self.name.iter().rev().zip(qualifier.iter().rev());
        !self.name.is_empty() && !qualifier.is_empty() && pairs.all(|(a, b)| a == b)
    }
}

#[derive(Default)]
pub(super) struct Meaning {
    pub from: Lineage,
    /// Whether a table is known to have the column.
    pub is_listed: bool,
}

impl Meaning {
    fn add(&mut self, column: Lineage, nested: &[Key]) {
        match self.from.len() {
            0 => self.from = column.member(nested),
            _ => self.from.add(&column.member(nested), Flow::Copied),
        }
    }
}

impl Analyser<'_, '_> {
    pub(super) fn scope(&mut self) -> &mut Scope {
        if self.scopes.is_empty() {
            self.scopes.push(Scope::default());
        }
        let last = self.scopes.len() - 1;
        &mut self.scopes[last]
    }

    /// Runs `within` in a new scope, and returns that too.
    pub(super) fn scoped<T>(
        &mut self,
        within: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Scope)> {
        self.scopes.push(Scope::default());
        let result = within(self);
        let scope = self.scopes.pop().unwrap_or_default();
        Ok((result?, scope))
    }

    pub(super) fn bind(&mut self, table: Bound) -> Result<()> {
        self.spend(table.relation.rows.len())?;
        let scope = self.scope();
        scope.rows.add(&table.relation.rows, Flow::Filters);
        scope.shown.push(table.relation.clone());
        scope.tables.push(table);
        Ok(())
    }

    /// The value decides which rows the innermost query has.
    pub(super) fn filter_by(&mut self, value: &Lineage) {
        self.scope().rows.add(value, Flow::Filters);
    }

    pub(super) fn bound(&self, qualifier: &[Key]) -> Option<&Bound> {
        let mut tables = self.scopes.iter().rev().flat_map(|scope| &scope.tables);
        tables.find(|table| table.answers_to(qualifier))
    }

    /// Reads `o.customer.email`: a column, perhaps after its table and before what is nested in it.
    pub(super) fn column(&mut self, chain: &[Key]) -> Result<Meaning> {
        let mut meaning = Meaning::default();
        // A variable.
        if chain.first().is_none_or(|first| first.starts_with('@')) {
            return Ok(meaning);
        }
        if let Some(named) = &mut self.scope().named {
            named.extend_from_slice(chain);
        }
        let is_qualified = self.qualified(chain, &mut meaning);
        // `customer.email` may be a nested field of `orders` although `customer` is joined.
        if !meaning.is_listed {
            self.unqualified(chain, is_qualified, &mut meaning);
        }
        if !meaning.is_listed {
            let unlisted = self.unlisted(chain, &meaning.from);
            meaning.from.add(&unlisted, Flow::Computed);
        }
        let tables: usize = self.scopes.iter().map(|scope| scope.tables.len()).sum();
        self.spend(meaning.from.len() + tables / 4)?;
        self.read(&meaning.from);
        Ok(meaning)
    }

    /// What else a name may stand for that no table lists. `so_far` has the columns of that name.
    fn unlisted(&mut self, chain: &[Key], so_far: &Lineage) -> Lineage {
        let qualified = (1..chain.len().min(4)).rev();
        let qualified = qualified.filter_map(|at| Some((self.bound(&chain[..at])?, &chain[at])));
        let (table, name) = match qualified
            .map(|(own, name)| (own.relation.clone(), name))
            .next()
        {
            Some((table, name)) => (Some(table), name),
            None => (None, &chain[0]),
        };
        let has_rows = self.setting.dialect.has_row_values();
        let is_explained = match &table {
            Some(table) if is_place(name) => return self.doubt(table, Why::Dynamic),
            Some(table) if has_rows && ROW_FUNCTIONS.contains(&&**name) => {
                return self.read_all(table);
            }
            Some(table) => !self.tables.are_columns_known(table),
            None => match self.bound(chain).map(|row| row.relation.clone()) {
                Some(row) if has_rows && chain.len() == 1 => return self.read_all(&row),
                _ => self.variable_scopes > 0 || self.may_be_placed(name),
            },
        };
        let is_pseudo = name.contains('$')
            || name.starts_with("current_")
            || PSEUDO_COLUMNS.contains(&&**name)
            || DATE_PARTS.contains(&name.trim_end_matches('s'));
        // A built table has changed in a way that was not seen, so the column may be any.
        let mut any = Lineage::default();
        for (source, _) in so_far.iter().filter(|_| !is_explained && !is_pseudo) {
            if matches!(&source.part, Part::Column(path) if path.split(NESTING).next() == Some(name))
                && self.tables.is_closed(source.table, &self.outcome.writes)
            {
                let all = Lineage::of(source.table, Part::All(Why::Unstated), Flow::Computed);
                any.add(&all, Flow::Computed);
            }
        }
        any
    }

    /// Whether the name is an alias, or a table whose columns are not known may have it.
    fn may_be_placed(&self, name: &Key) -> bool {
        self.scopes.iter().any(|scope| {
            scope.aliases.contains_key(name)
                || !(scope.shown.iter()).all(|table| self.tables.are_columns_known(table))
        })
    }

    /// Returns whether the chain starts with a table.
    fn qualified(&mut self, chain: &[Key], meaning: &mut Meaning) -> bool {
        let mut is_qualified = false;
        for scope in self.scopes.iter().rev() {
            for at in 1..chain.len().min(4) {
                let (column, nested) = (&chain[at], &chain[at + 1..]);
                for table in scope
                    .tables
                    .iter()
                    .filter(|table| table.answers_to(&chain[..at]))
                {
                    is_qualified = true;
                    let listed = table.relation.listed(column);
                    meaning.is_listed |= listed.is_some();
                    if listed.is_none() && table.stored_as.is_some() {
                        self.outcome
                            .notes
                            .extend(self.tables.lacks(&table.relation, column));
                    }
                    meaning.add(
                        listed.unwrap_or_else(|| table.relation.unlisted(column)),
                        nested,
                    );
                }
                if meaning.is_listed {
                    return true;
                }
            }
            // A table whose columns are not known is taken to have it.
            if is_qualified && scope.shown.iter().any(|table| !table.is_known()) {
                break;
            }
        }
        is_qualified
    }

    /// Goes outward until a table is known to have the column. Each table on the way that may have
    /// it counts too.
    fn unqualified(&mut self, chain: &[Key], only_listed: bool, meaning: &mut Meaning) {
        let (column, nested) = (&chain[0], &chain[1..]);
        let mut may_be_placed = only_listed;
        for scope in self.scopes.iter().rev() {
            // DuckDB lets any derived table see its neighbours.
            if scope.is_hidden && may_be_placed {
                continue;
            }
            for listed in scope.shown.iter().filter_map(|table| table.listed(column)) {
                meaning.is_listed = true;
                meaning.add(listed, nested);
            }
            let has_unknown = scope.shown.iter().any(|table| !table.is_known());
            if meaning.is_listed {
                if (has_unknown || may_be_placed) && !only_listed && self.tables.takes_notes() {
                    self.outcome
                        .notes
                        .insert(Note::Unplaced(column.to_string()));
                }
                return;
            }
            if let Some(alias) = scope.aliases.get(column) {
                may_be_placed = true;
                meaning.add(alias.clone(), nested);
                if !has_unknown {
                    continue;
                }
            }
            if !only_listed {
                may_be_placed |= has_unknown;
                for table in &scope.shown {
                    meaning.add(table.unlisted(column), nested);
                }
            }
        }
    }
}
