//! What a script reads and writes.
//!
//! A column is read where it is named. `SELECT *` in a CTE or a derived table reads nothing by
//! itself: the columns show through it, and count where an outer query names them. What is not
//! understood is a [`Fault`], and then every column of each table in the statement counts.

mod bodies;
mod changes;
mod definitions;
mod expressions;
mod from;
mod functions;
mod lineage;
mod queries;
mod relation;
mod routines;
mod scope;
mod script;
mod select;
mod table_functions;
mod triggers;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use api::Flow;
use sqlparser::ast::{Ident, ObjectName, ObjectNamePart};

pub(crate) use lineage::{Key, Lineage, NESTING, Name, Part, Source, Why, distance, key, then};
pub(crate) use relation::{Column, Relation, Rest};
pub(crate) use script::{Builds, Script, analyse, fits};

use crate::tables::{Setting, TableId, Tables};
use crate::text::{Fault, SearchPath};
use queries::Cte;
use scope::Scope;

/// For one statement, in columns and sources that are copied or compared.
const MAX_STEPS: usize = 5_000_000;

type Result<T> = std::result::Result<T, Fault>;

#[derive(Default)]
pub(crate) struct Outcome {
    pub reads: Vec<Source>,
    pub writes: Vec<Write>,
    /// Its source says that the reader builds those tables, as it does of a job's output.
    pub is_stated: bool,
    pub statements: u64,
    pub unread: u64,
    /// Those of the first unread statements.
    pub faults: Vec<Fault>,
    pub notes: BTreeSet<Note>,
}

/// What the author of a single query may want to know.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Note {
    /// A table whose columns are not known may have a column of this name too.
    Unplaced(String),
    NoSuchField {
        object: String,
        column: String,
    },
}

pub(crate) struct Write {
    pub table: TableId,
    pub kind: Writing,
    pub content: Relation,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Writing {
    /// It gives the table its columns and all its rows.
    Replaces,
    /// It adds, changes or removes rows.
    Changes,
    /// It only gives the table its columns.
    Declares,
}

struct Analyser<'t, 'c> {
    tables: &'t mut Tables<'c>,
    setting: Setting,
    path: SearchPath,
    /// The setting before the script first changed its path.
    first_setting: Option<Setting>,
    reads: HashSet<Source>,
    outcome: Outcome,
    stored: HashMap<Vec<TableId>, Rc<Relation>>,
    temporary: HashMap<String, Rc<Relation>>,
    /// The temporary tables that end with the transaction.
    until_commit: Vec<String>,
    trigger: Option<triggers::Trigger>,
    /// How many routines and lambdas it is in, where a name may be a variable's.
    variable_scopes: usize,
    /// Of the last query.
    result: Option<Relation>,
    /// Whether that is only read by other queries, as a CTE is.
    is_saved: bool,
    /// How many routines and strings the statement is in.
    embedding: usize,
    fault: Option<Fault>,
    scopes: Vec<Scope>,
    ctes: Vec<Cte>,
    /// The names that were taken for stored tables.
    scanned: HashSet<Key>,
    steps: usize,
    depth: usize,
}

impl Analyser<'_, '_> {
    fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps = self.steps.saturating_add(steps);
        match self.steps > MAX_STEPS {
            true => Err(Fault::new("it has too many columns to follow")),
            false => Ok(()),
        }
    }

    fn read(&mut self, value: &Lineage) {
        for (source, _) in value.iter() {
            if !self.reads.contains(source) {
                self.reads.insert(source.clone());
            }
        }
    }

    /// Reads every column, future ones too, and returns what they come from.
    fn read_all(&mut self, relation: &Relation) -> Lineage {
        self.steps += relation.weight();
        for rest in &relation.rest {
            if let Rest::Table { table, .. } = rest {
                self.read(&Lineage::of(*table, Part::All(Why::Asked), Flow::Copied));
            }
        }
        let all = relation.all();
        self.read(&all);
        all
    }

    /// The temporary or stored table of this name, if anything is known of one.
    fn table(&mut self, name: &[Ident]) -> Option<Rc<Relation>> {
        if let Some(temporary) = self.temporary.get(&temporary_key(name)) {
            return Some(temporary.clone());
        }
        let found = self.tables.find(name, &self.setting);
        if found.is_empty() {
            return None;
        }
        if !self.stored.contains_key(&found) {
            let relation = self.tables.relation(&found, &self.outcome.writes);
            self.stored.insert(found.clone(), Rc::new(relation));
        }
        self.stored.get(&found).cloned()
    }

    /// The same, with its rows read.
    fn scan(&mut self, name: &[Ident]) -> Option<Rc<Relation>> {
        let relation = self.table(name)?;
        self.read(&relation.rows);
        Some(relation)
    }

    /// Reads every column of a table, since it cannot be told which are meant.
    fn read_in_doubt(&mut self, name: &[Ident], why: Why) -> Option<Lineage> {
        let relation = self.scan(name)?;
        Some(self.doubt(&relation, why))
    }

    fn doubt(&mut self, relation: &Relation, why: Why) -> Lineage {
        let mut all = self.read_all(relation);
        for rest in &relation.rest {
            if let Rest::Table { table, .. } = rest {
                all.add(
                    &Lineage::of(*table, Part::All(why), Flow::Computed),
                    Flow::Computed,
                );
            }
        }
        all.add(&relation.rows, Flow::Filters);
        self.read(&all);
        all.with_flow(Flow::Computed)
    }

    fn write(&mut self, name: &[Ident], kind: Writing, content: Relation, is_temporary: bool) {
        let key = temporary_key(name);
        let is_new = kind != Writing::Changes;
        if let Some(table) = self.temporary.get_mut(&key).filter(|_| !is_new) {
            let table = Rc::make_mut(table);
            // Columns without a name may be any.
            let unnamed = content.unlisted(&Key::default());
            for column in table.columns_mut() {
                column.from.add(&unnamed, Flow::Computed);
            }
            table.merge_by_name(&content);
            table.rows.add(&content.rows, Flow::Filters);
            self.steps += table.weight();
        } else if is_temporary || key.starts_with(['#', '@', ':']) {
            self.temporary.insert(key, Rc::new(content));
        } else if !key.is_empty() {
            let table = self.tables.target(name, &self.setting);
            if is_new {
                self.stored.retain(|tables, _| !tables.contains(&table));
            }
            self.outcome.writes.push(Write {
                table,
                kind,
                content,
            });
        }
    }
}

fn temporary_key(name: &[Ident]) -> String {
    let parts = name.iter().map(|part| part.value.to_lowercase());
    let parts =
        parts.filter(|part| !matches!(part.as_str(), "pg_temp" | "_session" | "tempdb" | ""));
    Vec::from_iter(parts).join(".")
}

/// The parts of a name, with Snowflake's `IDENTIFIER('…')` spelt out.
fn parts(name: &ObjectName) -> Result<Vec<Ident>> {
    let mut parts = Vec::new();
    for part in &name.0 {
        match part {
            ObjectNamePart::Identifier(part) => parts.push(part.clone()),
            ObjectNamePart::Function(call) => parts.extend(functions::named_by(&call.args)?),
        }
    }
    Ok(parts)
}

/// The last part of a column's name.
fn column_name(name: &ObjectName) -> Result<Name> {
    let last = parts(name)?.pop();
    Ok(Name::new(&last.map(|last| last.value).unwrap_or_default()))
}

fn keys(parts: &[Ident]) -> Vec<Key> {
    parts.iter().map(|part| key(&part.value)).collect()
}

/// An alias in single quotes may be a literal that the parser took for one.
fn alias_name(alias: &Ident) -> Option<Name> {
    (alias.quote_style != Some('\'')).then(|| Name::new(&alias.value))
}
