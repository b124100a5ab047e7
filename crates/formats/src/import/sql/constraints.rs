//! A table's keys and checks, and the names by which a later statement may call them.

use std::collections::{HashMap, HashSet};

use contract::sql::{conditions, indexes};

use super::checks::Fact;
use super::table::{Event, Table};

/// PostgreSQL cuts a longer name.
const MAX_NAME_BYTES: usize = 63;
/// Beyond these a constraint gets no name, so a statement that names it leaves a doubt.
const MAX_NAMESAKES: usize = 50;

#[derive(Clone)]
pub(super) struct Constraint {
    pub name: Option<String>,
    /// What each database calls it, where that is not `name`.
    pub in_postgres: Option<String>,
    pub in_mysql: Option<String>,
    pub columns: Vec<usize>,
    pub rule: Rule,
    pub origin: Origin,
    /// One that is `NOT VALID` or switched off promises nothing about the rows.
    pub is_active: bool,
    /// Its `CREATE TABLE` has another key on the same columns. PostgreSQL makes one of the two.
    pub is_repeated: bool,
    /// `NULLS NOT DISTINCT`.
    pub counts_nulls: bool,
}

#[derive(Clone)]
pub(super) enum Rule {
    PrimaryKey,
    Unique,
    ForeignKey {
        table: Vec<String>,
        columns: Vec<String>,
    },
    /// A part of a `CHECK` that a field's constraints can say.
    Fact(Fact),
    /// Any other part, as SQL.
    Condition(String),
    /// `EXCLUDE`, or a unique index that is partial or on an expression, as SQL.
    Spelled(String),
    /// Any other index. It promises nothing here, but holds its name.
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Table,
    /// It stands in its column's definition.
    Column,
    Index,
    /// A check with `NO INHERIT`.
    TableOnly,
    /// The table at this place gave it.
    Parent(usize),
}

/// Which constraints a statement can mean. In MySQL, an index and a foreign key may share a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    Any,
    Index,
    ForeignKey,
}

impl Constraint {
    pub fn new(name: Option<String>, columns: Vec<usize>, rule: Rule, origin: Origin) -> Self {
        Self {
            name,
            in_postgres: None,
            in_mysql: None,
            columns,
            rule,
            origin,
            is_active: true,
            is_repeated: false,
            counts_nulls: false,
        }
    }

    pub fn is_key(&self) -> bool {
        matches!(self.rule, Rule::PrimaryKey | Rule::Unique)
    }

    pub fn is_check(&self) -> bool {
        matches!(self.rule, Rule::Fact(_) | Rule::Condition(_))
    }

    pub fn is_of(&self, sort: Sort) -> bool {
        match sort {
            Sort::Any => true,
            Sort::Index => self.is_key() || matches!(self.rule, Rule::Other | Rule::Spelled(_)),
            Sort::ForeignKey => matches!(self.rule, Rule::ForeignKey { .. }),
        }
    }

    /// The names that hold in the whole schema. MySQL's own hold only in the table.
    pub fn schema_names(&self) -> impl Iterator<Item = &String> {
        self.name.iter().chain(&self.in_postgres)
    }

    pub fn is_called(&self, name: &str) -> bool {
        let mut names = self.schema_names().chain(&self.in_mysql);
        names.any(|own| cut(own, MAX_NAME_BYTES).eq_ignore_ascii_case(cut(name, MAX_NAME_BYTES)))
    }
}

/// Under this, [`Constraint::is_called`] finds the same names.
pub(super) fn name_key(name: &str) -> String {
    cut(name, MAX_NAME_BYTES).to_ascii_lowercase()
}

fn cut(name: &str, bytes: usize) -> &str {
    &name[..name.floor_char_boundary(bytes)]
}

/// `table_columns_label`. The longer part gives way until the name fits.
fn postgres_name(table: &str, columns: &str, label: &str) -> String {
    let room = MAX_NAME_BYTES - label.len() - 1 - usize::from(!columns.is_empty());
    let for_columns = columns.len().min(room - table.len().min(room.div_ceil(2)));
    let parts = [
        cut(table, room - for_columns),
        cut(columns, for_columns),
        label,
    ];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("_")
}

/// Whether MySQL, MariaDB, Oracle or SQL Server could have made the name up.
pub(super) fn looks_generated(name: &str) -> bool {
    let name = name.to_lowercase();
    let signs = ["_ibfk_", "_chk_", "constraint_", "sys_c", "__"];
    signs.iter().any(|sign| name.contains(sign)) || name.bytes().all(|byte| byte.is_ascii_digit())
}

impl Table {
    /// Adds the parts of one constraint. A name is made up once, and outlives a rename.
    pub fn constrain(&mut self, mut parts: Vec<Constraint>, is_taken: &dyn Fn(&str) -> bool) {
        let Some(first) = parts.first() else { return };
        let mut places: Vec<usize> = parts.iter().flat_map(|part| part.columns.clone()).collect();
        let mut seen = HashSet::new();
        places.retain(|place| seen.insert(*place));
        let names = self.names(&places).unwrap_or_default();
        let (columns, label) = match (&first.rule, first.origin) {
            (Rule::PrimaryKey, _) => (String::new(), "pkey"),
            (Rule::Spelled(sql), _) => match indexes::element_names(sql) {
                Some(elements) => (elements.join("_"), "idx"),
                None => (names.join("_"), "excl"),
            },
            (_, Origin::Index) | (Rule::Other, _) => (names.join("_"), "idx"),
            (Rule::Unique, _) => (names.join("_"), "key"),
            (Rule::ForeignKey { .. }, _) => (names.join("_"), "fkey"),
            _ if names.len() == 1 => (names.join("_"), "check"),
            _ => (String::new(), "check"),
        };
        let (mut in_postgres, mut in_mysql) = (None, first.in_mysql.clone());
        if first.name.is_none() {
            let is_free = |name: &String| {
                !self.used_names.contains(&name_key(name)) || !self.has_constraint(name, Sort::Any)
            };
            let labels = (1..MAX_NAMESAKES).map(|number| format!("{label}{number}"));
            in_postgres = std::iter::once(label.to_owned())
                .chain(labels)
                .map(|label| postgres_name(&self.name, &columns, &label))
                .find(|name| is_free(name) && !is_taken(name));
            if let Some(column) = names.first().filter(|_| first.is_of(Sort::Index)) {
                let numbered = (2..MAX_NAMESAKES).map(|number| format!("{column}_{number}"));
                in_mysql = std::iter::once(column.clone())
                    .chain(numbered)
                    .find(is_free);
            }
        }
        if matches!(first.rule, Rule::PrimaryKey) {
            in_mysql = Some("primary".into());
            for place in places {
                self.require(place, true);
            }
        }
        for part in &mut parts {
            (part.in_postgres, part.in_mysql) = (in_postgres.clone(), in_mysql.clone());
        }
        parts.into_iter().for_each(|part| self.keep(part));
    }

    /// Adds a constraint under the names that it has.
    pub fn keep(&mut self, constraint: Constraint) {
        let names = constraint.schema_names().chain(&constraint.in_mysql);
        self.used_names.extend(names.map(|name| name_key(name)));
        self.new_names.extend(constraint.schema_names().cloned());
        self.constraints.push(constraint);
    }

    /// For the keys of a `CREATE TABLE`. Of those that are merged, the primary key or the first stays.
    pub fn find_repeated_keys(&mut self, merges: bool) {
        let all = &mut self.constraints;
        let mut keys: Vec<usize> = (0..all.len()).filter(|at| all[*at].is_key()).collect();
        keys.sort_by_key(|at| !matches!(all[*at].rule, Rule::PrimaryKey));
        let mut firsts = HashMap::new();
        for at in keys {
            let key = (all[at].columns.clone(), all[at].counts_nulls);
            let first = *firsts.entry(key).or_insert(at);
            if first != at {
                (all[first].is_repeated, all[at].is_repeated) = (!merges, true);
                if merges && all[first].name.is_none() && all[at].name.is_some() {
                    (all[first].name, all[first].in_postgres) = (all[at].name.clone(), None);
                }
            }
        }
        all.retain(|known| !(merges && known.is_repeated));
    }

    pub fn has_constraint(&self, name: &str, sort: Sort) -> bool {
        let mut all = self.constraints.iter();
        all.any(|known| known.is_of(sort) && known.is_called(name))
    }

    /// Returns whether there was such a constraint.
    pub fn drop_constraint(&mut self, name: &str, sort: Sort, cascades: bool) -> bool {
        let is_it = |known: &mut Constraint| known.is_of(sort) && known.is_called(name);
        let dropped: Vec<_> = self.constraints.extract_if(.., is_it).collect();
        for key in dropped.iter().filter(|known| known.is_key()) {
            if matches!(key.rule, Rule::PrimaryKey) {
                for &place in &key.columns {
                    self.column(place).required = true;
                }
            }
            let columns = self.names(&key.columns).filter(|_| cascades);
            let is_twin = |other: &Constraint| {
                other.is_key()
                    && other.columns.len() == key.columns.len()
                    && other
                        .columns
                        .iter()
                        .all(|place| key.columns.contains(place))
            };
            let has_twin = cascades && self.constraints.iter().any(is_twin);
            self.events
                .extend(columns.map(|columns| Event::KeyDropped { columns, has_twin }));
        }
        let was_there = !dropped.is_empty();
        self.dropped.extend(dropped);
        was_there
    }

    /// Returns whether there was such a constraint.
    pub fn rename_constraint(&mut self, old: &str, new: &str, sort: Sort) -> bool {
        self.used_names.insert(name_key(new));
        self.new_names.push(new.to_owned());
        self.with_constraint(old, sort, |known| {
            (known.name, known.in_postgres) = (Some(new.to_owned()), None);
            known.in_mysql.take_if(|name| name != "primary");
        })
    }

    /// Returns whether there was such a constraint.
    pub fn with_constraint(
        &mut self,
        name: &str,
        sort: Sort,
        change: impl Fn(&mut Constraint),
    ) -> bool {
        let was_there = self.has_constraint(name, sort);
        let all = self.constraints.iter_mut();
        all.filter(|known| known.is_of(sort) && known.is_called(name))
            .for_each(change);
        was_there
    }

    /// Copies of the constraints of `other` that are wanted, on this table's columns of those names.
    pub fn copies_from(
        &self,
        other: &Self,
        is_wanted: impl Fn(&Constraint) -> bool,
    ) -> Vec<Constraint> {
        let copy = |known: &Constraint| {
            let names = other.names(&known.columns)?;
            let places = names.iter().map(|name| self.place(name));
            Some(Constraint {
                columns: places.collect::<Option<_>>()?,
                ..known.clone()
            })
        };
        let wanted = other.constraints.iter().filter(|known| is_wanted(known));
        wanted.filter_map(copy).collect()
    }

    /// A check may name a column that is declared after it, so its text decides.
    pub(super) fn drop_constraints_on(&mut self, place: usize, name: &str) {
        self.constraints.retain(|known| match &known.rule {
            Rule::Condition(sql) | Rule::Spelled(sql) => !conditions::mentions(sql, name),
            _ => !known.columns.contains(&place),
        });
    }

    pub(super) fn rename_in_conditions(&mut self, old: &str, new: &str) {
        for known in &mut self.constraints {
            if let Rule::Condition(sql) | Rule::Spelled(sql) = &mut known.rule {
                *sql = conditions::renamed(sql, &|name| {
                    name.eq_ignore_ascii_case(old).then(|| new.to_owned())
                });
            }
        }
    }

    /// The columns whose `CHECK` was dropped, each with the limit that it set.
    pub fn dropped_limits(&self) -> Vec<(String, &'static str)> {
        let limit = |constraint: &Constraint| {
            let limit = match constraint.rule {
                Rule::Fact(Fact::OneOf(_)) => "allowed values",
                Rule::Fact(Fact::Minimum(_)) => "minimum",
                Rule::Fact(Fact::Maximum(_)) => "maximum",
                Rule::Fact(Fact::MinLength(_)) => "minimum length",
                _ => return None,
            };
            Some((self.names(&constraint.columns)?.pop()?, limit))
        };
        self.dropped.iter().filter_map(limit).collect()
    }

    pub fn primary_key(&self) -> Vec<String> {
        let keys = self
            .constraints
            .iter()
            .filter(|constraint| matches!(constraint.rule, Rule::PrimaryKey));
        keys.filter_map(|key| self.names(&key.columns))
            .next_back()
            .unwrap_or_default()
    }
}
