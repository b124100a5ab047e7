//! Views whose logic the old side recorded: how each column is computed, and from which rows.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::rules::{VIEW_COLUMN_CHANGED, VIEW_QUERY_CHANGED};
use super::view_joins::{self, MAX_BYTES, Matching};
use super::{Differ, locating};
use crate::redact::comparing::{blanked, rule_blanked};
use crate::sql::ambiguities::mean_other_columns;
use crate::sql::expressions::column_term;
use crate::sql::inner_joins::flattened;
use crate::sql::input::Key;
use crate::sql::lexer::tokenize;
use crate::sql::likeness::{
    Column, Likeness, Rows, Side, arm_count, columns_of, of_columns, of_rows,
};
use crate::sql::lookups::Lookups;
use crate::sql::outer_joins::{self, with_needed_marks, without_marks};
use crate::sql::renumbering::Renumbering;
use crate::words::{contrast, excerpt};
use crate::{Contract, Field, Object};

/// The tables that views may read, by their names in the database, in lower case.
#[derive(Default)]
pub(super) struct Tables<'a> {
    columns: HashMap<String, HashMap<String, &'a Field>>,
    /// From a former name to today's. A table is a column without a name.
    renamed: HashMap<Column, String>,
    /// The names that two columns of a table share but for their letter case.
    twins: HashSet<Column>,
}

/// What a view records, without credentials.
pub(super) struct Logic {
    pub rows: Option<String>,
    /// By a column's name.
    pub columns: HashMap<String, String>,
}

/// How a column differs from the old one.
struct Finding {
    likeness: Likeness,
    /// Set where the rows behind it differ, and not its expression.
    reason: Option<String>,
}

impl Logic {
    fn of(view: &Object) -> Self {
        let logic = |own: &Field| {
            Some((
                own.name.clone(),
                rule_blanked(own.transform_logic()?).into_owned(),
            ))
        };
        let fields = view.fields.iter().filter(|_| view.view_rows().is_some());
        Self {
            rows: view.view_rows().map(|rows| blanked(rows).into_owned()),
            columns: fields.filter_map(logic).collect(),
        }
    }

    /// With the aliases that `old` has for the same tables, if those are others.
    fn numbered_like(&self, old: &Self) -> Option<Self> {
        let [was, is] = [old.rows.as_deref()?, self.rows.as_deref()?];
        (was != is && was.len().max(is.len()) <= MAX_BYTES).then_some(())?;
        let numbers = Renumbering::between(&without_marks(was), &without_marks(is))?;
        let columns = self.columns.iter();
        Some(Self {
            rows: Some(numbers.apply(is)),
            columns: columns
                .map(|(name, sql)| (name.clone(), numbers.apply(sql)))
                .collect(),
        })
    }
}

fn stored(field: &Field) -> String {
    let name = field.physical_name.as_ref().unwrap_or(&field.name);
    name.to_lowercase()
}

impl<'a> Tables<'a> {
    fn of(contract: &'a Contract) -> Self {
        let mut tables = Self::default();
        for table in &contract.objects {
            let name = locating::key(table);
            for former in &table.former_names {
                let former = (former.to_lowercase(), String::new());
                tables.renamed.insert(former, name.clone());
            }
            for field in &table.fields {
                for former in &field.former_names {
                    let former = (name.clone(), former.to_lowercase());
                    tables.renamed.insert(former, stored(field));
                }
            }
            let columns = tables.columns.entry(name.clone()).or_default();
            for field in &table.fields {
                let twin = columns.insert(stored(field), field);
                if twin.is_some_and(|twin| twin.name != field.name) {
                    tables.twins.insert((name.clone(), stored(field)));
                }
            }
        }
        tables
    }

    /// The table and the number of `orders_2`, which is how a query names `orders` the second time.
    fn split<'t>(&self, alias: &'t str) -> (&'t str, &'t str) {
        let is_table = self.columns.contains_key(alias)
            || (self.renamed).contains_key(&(alias.to_owned(), String::new()));
        match alias.rsplit_once('_') {
            Some((table, number)) if !is_table && number.parse::<usize>().is_ok() => {
                alias.split_at(table.len())
            }
            _ => (alias, ""),
        }
    }

    fn get(&self, (alias, column): &Column) -> Option<&'a Field> {
        self.columns.get(self.split(alias).0)?.get(column).copied()
    }

    pub fn follow(&self, (alias, column): Column) -> Column {
        let (table, number) = self.split(&alias);
        let renamed =
            |table: &str, column: &str| self.renamed.get(&(table.to_owned(), column.to_owned()));
        let table = renamed(table, "").map_or(table, String::as_str);
        let name = renamed(table, &column).filter(|_| !column.is_empty());
        (format!("{table}{number}"), name.cloned().unwrap_or(column))
    }

    /// The tables whose columns the SQL reads, by today's names.
    fn read_by(&self, sql: &str) -> BTreeSet<String> {
        let table = |column| self.split(&self.follow(column).0).0.to_owned();
        columns_of(sql).into_iter().map(table).collect()
    }

    /// Tries the old side as it stands, and then with the renames that the new side declares.
    fn judge<T: Ord>(&self, old: &str, new: &str, compare: impl Fn(Side, Side) -> T) -> T {
        let unchanged = |column| column;
        let side = |sql, rename| Side { sql, rename };
        let plain = compare(side(old, &unchanged), side(new, &unchanged));
        if self.renamed.is_empty() {
            return plain;
        }
        let follow = |column| self.follow(column);
        plain.min(compare(side(old, &follow), side(new, &unchanged)))
    }

    fn mean_other_columns(&self, old: &str, new: &str) -> bool {
        mean_other_columns(old, new, &|(alias, column)| {
            (self.twins).contains(&(self.split(&alias).0.to_owned(), column))
        })
    }

    pub fn type_of(&self, column: &Column) -> Option<String> {
        self.get(column)?.physical_type.clone()
    }

    /// The primary key and each unique column.
    pub fn keys(&self, alias: &str) -> Vec<Key> {
        let columns = self.columns.get(self.split(alias).0).into_iter().flatten();
        let primary = columns.clone().filter(|(_, field)| field.primary_key);
        let primary = Key {
            terms: primary.map(|(name, _)| column_term(alias, name)).collect(),
            may_be_null: false,
        };
        let unique = columns
            .filter(|(_, field)| field.unique)
            .map(|(name, field)| Key {
                terms: vec![column_term(alias, name)],
                may_be_null: !field.required,
            });
        unique
            .chain([primary])
            .filter(|key| !key.terms.is_empty())
            .collect()
    }
}

impl Differ {
    pub(super) fn views(&mut self, old: &Contract, new: &Contract) {
        if !old.has_view_logic() {
            return;
        }
        let tables = [old, new].map(Tables::of);
        let objects = new.objects.iter();
        let objects: HashMap<&str, &Object> = objects.map(|one| (&*one.name, one)).collect();
        for before in &old.objects {
            if let Some(rows) = before.view_rows()
                && !self.is_removed(&before.name)
                && let Some(after) = objects.get(&*self.translate(&before.name))
            {
                let rows = self.view_rows(before, rows, after, &tables[1]);
                self.view_columns(before, after, &tables, rows);
            }
        }
    }

    fn view_rows(&mut self, before: &Object, old: &str, after: &Object, tables: &Tables) -> Rows {
        let (path, old, new) = (&before.name, blanked(old), after.view_rows().map(blanked));
        let compare = |old: Side, new: Side| of_rows(old, new, &|own| tables.type_of(own));
        let judge = |old: &str, new: &str| {
            let found = tables.judge(old, new, compare);
            // What a window sees depends on which filters come before it.
            let may_move = found != Rows::Same && !has_window(before) && !has_window(after);
            match may_move.then(|| flattened(old).zip(flattened(new))) {
                Some(Some((old, new))) => found.min(tables.judge(&old, &new, compare)),
                _ => found,
            }
        };
        let found = match &new {
            Some(new) if *new == old => Rows::Same,
            Some(new) if tables.mean_other_columns(&old, new) => Rows::Different,
            Some(new) => judge(&with_needed_marks(&old), &with_needed_marks(new)),
            None => Rows::Different,
        };
        let message = match &new {
            _ if found == Rows::Same => return found,
            Some(new) => {
                let [old, new] = contrast([&old, new], 120);
                format!(
                    "The view `{path}` may have other rows: it read `{old}` and now reads `{new}`"
                )
            }
            None => format!("Nothing says any more which rows `{path}` has"),
        };
        self.report(&VIEW_QUERY_CHANGED, path, message)
            .about("rows")
            .values(Some(&old), new.as_deref());
        found
    }

    fn view_columns(&mut self, old: &Object, new: &Object, tables: &[Tables; 2], rows: Rows) {
        let path = |object: &Object, field: &Field| format!("{}.{}", object.name, field.name);
        let columns = new.fields.iter().map(|field| (path(new, field), field));
        let columns: HashMap<String, &Field> = columns.collect();
        let is_of_tables = self.partial.is_some() || self.between_schemas;
        let heir = |field: &Field| {
            let path = path(old, field);
            let column = columns.get(&self.translate(&path));
            column.filter(|_| !self.is_removed(&path)).copied()
        };
        let [was, is] = [old, new].map(Logic::of);
        let fields = old
            .fields
            .iter()
            .filter(|own| was.columns.contains_key(&own.name));
        let pairs = Vec::from_iter(fields.filter_map(|own| Some([own, heir(own)?])));
        let judge = |is: &Logic| findings([&was, is], &pairs, tables, is_of_tables, rows);
        let mut found = judge(&is);
        // Aliases mean nothing, so a column is as good as under either numbering.
        if found.iter().any(|own| own.likeness != Likeness::Same)
            && let Some(renumbered) = is.numbered_like(&was)
        {
            for (own, other) in found.iter_mut().zip(judge(&renumbered)) {
                if other.likeness < own.likeness {
                    *own = other;
                }
            }
        }
        for ([field, column], Finding { likeness, reason }) in pairs.into_iter().zip(found) {
            let path = path(old, field);
            let (before, after) = (&was.columns[&field.name], is.columns.get(&column.name));
            if let Some(what) = reason {
                self.report(&VIEW_COLUMN_CHANGED, &path, format!("`{path}` {what}"))
                    .values(was.rows.as_deref(), is.rows.as_deref());
                continue;
            }
            let (rule, verb) = match likeness {
                Likeness::Same => continue,
                Likeness::Unsure => (&VIEW_QUERY_CHANGED, "may be"),
                Likeness::Different => (&VIEW_COLUMN_CHANGED, "is"),
            };
            let message = match after {
                Some(after) => {
                    let [was, is] = contrast([before, after], 120);
                    let what = other_tables(before, after, &tables[1]);
                    let what = what.unwrap_or_else(|| format!("{verb} computed otherwise"));
                    format!("`{path}` {what}: it was `{was}` and is now `{is}`")
                }
                None => format!(
                    "`{path}` was computed as `{}`, and nothing says so any more",
                    excerpt(before, 120)
                ),
            };
            self.report(rule, &path, message)
                .values(Some(before.as_str()), after.map(String::as_str));
        }
    }
}

/// One for each pair of an old column and its new one.
fn findings(
    logic: [&Logic; 2],
    pairs: &[[&Field; 2]],
    tables: &[Tables; 2],
    is_of_tables: bool,
    rows: Rows,
) -> Vec<Finding> {
    // Between contracts, a join's condition could then change in a second step without asking.
    let sources = (is_of_tables && rows == Rows::Different)
        .then(|| logic.map(|own| own.rows.as_deref().unwrap_or("")));
    let lookups = sources.map(|all| all.map(Lookups::of));
    // A join that becomes an outer one, or stops being one, changes only the rows.
    let has_other_joins =
        sources.is_some_and(|[was, is]| outer_joins::kinds(was) != outer_joins::kinds(is));
    let compare = |old: &str, new: &str| {
        let [old, new] = [old, new].map(|sql| match has_other_joins {
            true => without_marks(sql),
            false => with_needed_marks(sql),
        });
        let judge = |old: &str, new: &str| likeness(old, new, tables, is_of_tables, rows);
        match (judge(&old, &new), &lookups) {
            (found, Some([was, is])) if found != Likeness::Same => {
                found.min(judge(&was.restate(&old), &is.restate(&new)))
            }
            (found, _) => found,
        }
    };
    let joins = view_joins::joins(logic);
    let matching = (joins.as_ref()).map(|joins| Matching::of(logic, joins, tables, is_of_tables));
    let finding = |[old, new]: &[&Field; 2]| {
        let (before, after) = (
            &logic[0].columns[&old.name],
            logic[1].columns.get(&new.name),
        );
        let likeness = match after {
            Some(after) if after == before => Likeness::Same,
            Some(after) if tables[1].mean_other_columns(before, after) => Likeness::Different,
            // With an arm that came in another step, it would replace the values unseen.
            Some(after) if !is_of_tables && arm_count(after) < arm_count(before) => {
                Likeness::Different
            }
            Some(after) => compare(before, after),
            None if is_of_tables => Likeness::Unsure,
            // Any other logic could follow unseen.
            None => Likeness::Different,
        };
        let matching = matching
            .as_ref()
            .filter(|_| likeness != Likeness::Different);
        let reason = matching
            .zip(after)
            .and_then(|(own, after)| own.change(before, after));
        Finding {
            likeness: if reason.is_some() {
                Likeness::Different
            } else {
                likeness
            },
            reason,
        }
    };
    pairs.iter().map(finding).collect()
}

fn has_window(view: &Object) -> bool {
    let columns = view.fields.iter().filter_map(Field::transform_logic);
    let mut all = columns.chain(view.view_rows());
    all.any(|sql| tokenize(sql).map_or(true, |all| all.iter().any(|token| token.is("over"))))
}

/// Says so if a column has left one table for another, whose values are not known here.
fn other_tables(old: &str, new: &str, tables: &Tables) -> Option<String> {
    let [was, is] = [old, new].map(|sql| tables.read_by(sql));
    let (gone, heir) = was.difference(&is).zip(is.difference(&was)).next()?;
    Some(format!(
        "now reads `{heir}` in place of `{gone}`, which is not known to hold the same values"
    ))
}

pub(super) fn likeness(
    old: &str,
    new: &str,
    [before, after]: &[Tables; 2],
    is_of_tables: bool,
    rows: Rows,
) -> Likeness {
    let type_of = |column: &Column| after.type_of(column).or_else(|| before.type_of(column));
    let found = after.judge(old, new, |old, new| of_columns(old, new, &type_of, rows));
    if found != Likeness::Different {
        return found;
    }
    // A database keeps no history: a column that is gone may be the one that the view reads now.
    let was = Vec::from_iter(columns_of(old).into_iter().map(|own| after.follow(own)));
    let is = columns_of(new);
    let only_in = |own: &[Column], other: &[Column]| {
        let other: HashSet<&Column> = other.iter().collect();
        Vec::from_iter(own.iter().filter(|one| !other.contains(one)).cloned())
    };
    let mut heirs: HashMap<Column, Column> = only_in(&was, &is)
        .into_iter()
        .zip(only_in(&is, &was))
        .collect();
    heirs.retain(|gone, heir| {
        let is_gone = after.get(gone).is_none() && (is_of_tables || before.get(gone).is_some());
        match after.columns.contains_key(after.split(&gone.0).0) {
            true => is_gone && gone.0 == heir.0,
            false => is_gone && gone.1 == heir.1,
        }
    });
    let old = Side {
        sql: old,
        rename: &|column| {
            let column = after.follow(column);
            heirs.get(&column).cloned().unwrap_or(column)
        },
    };
    let new = Side {
        sql: new,
        rename: &|column| column,
    };
    of_columns(old, new, &type_of, rows).max(Likeness::Unsure)
}
