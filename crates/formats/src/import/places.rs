//! The line that last changed each table and column, for annotations.

use std::collections::HashMap;

use contract::diff::is_default_schema;

/// A table is known by a number, which it keeps when it is renamed.
#[derive(Debug, Clone, Default)]
pub struct Places {
    /// By `schema.table` as written and in lower case, and by the bare name in lower case.
    names: HashMap<String, Holder>,
    tables: HashMap<usize, Lines>,
}

#[derive(Debug, Clone, Copy)]
struct Holder {
    table: usize,
    /// The line that renamed or dropped it.
    left_at: Option<usize>,
}

#[derive(Debug, Clone, Default)]
struct Lines {
    table: usize,
    /// By every name, in lower case, that a column has had: its last change, and the last that can break.
    columns: HashMap<String, [usize; 2]>,
}

impl Places {
    /// `table` may have its schema before it. A column that the table never had gives the table's line.
    pub fn line_of(&self, table: &str, column: Option<&str>) -> Option<usize> {
        self.line_of_change(table, column, false)
    }

    /// For a change that breaks, it passes over later lines that only promise more.
    pub fn line_of_change(&self, table: &str, column: Option<&str>, breaks: bool) -> Option<usize> {
        let mut parts = table.rsplit('.');
        let (name, schema) = (parts.next()?, parts.next());
        let [exact, folded, bare] = keys(schema, name);
        let mut holder = self.names.get(&exact).or(self.names.get(&folded));
        if schema.is_none() {
            holder = holder.or(self.names.get(&bare));
        }
        // The source may leave out the schema that the contract states.
        let holder = holder.or_else(|| self.names.get(&keys(None, name)[1]))?;
        let lines = self.tables.get(&holder.table)?;
        let own = column.and_then(|column| lines.columns.get(&column.to_lowercase()));
        own.map(|lines| lines[usize::from(breaks)])
            .max(holder.left_at)
            .or(Some(lines.table))
    }

    pub(super) fn has(&self, table: usize) -> bool {
        self.tables.contains_key(&table)
    }

    pub(super) fn set_name(&mut self, table: usize, path: &[String], left_at: Option<usize>) {
        if let [schema, name] = path {
            let holder = Holder { table, left_at };
            (self.names).extend(keys(Some(schema), name).map(|key| (key, holder)));
        }
    }

    pub(super) fn set_table(&mut self, table: usize, line: usize) {
        self.tables.entry(table).or_default().table = line;
    }

    pub(super) fn set_column(
        &mut self,
        table: usize,
        folded_name: String,
        line: usize,
        may_break: bool,
    ) {
        let lines = self.tables.entry(table).or_default();
        let [last, breaking] = lines.columns.entry(folded_name).or_insert([line; 2]);
        *last = line;
        if may_break {
            *breaking = line;
        }
    }
}

fn keys(schema: Option<&str>, name: &str) -> [String; 3] {
    let schema = schema.filter(|schema| !is_default_schema(schema));
    let path = format!("{}.{name}", schema.unwrap_or("public"));
    // The mark keeps `account` from taking the place of `Account` in lower case.
    [format!("={path}"), path.to_lowercase(), name.to_lowercase()]
}
