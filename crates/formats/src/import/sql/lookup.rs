//! Which table a name means.

use contract::Problem;
use contract::sql::cursor::Cursor;
use contract::sql::token::Kind;

use super::Database;
use super::constraints::{Rule, Sort, name_key};
use super::table::{Table, split_name};

impl Database {
    fn candidates(&self, name: &str) -> impl Iterator<Item = (usize, &Table)> {
        let name = name.to_lowercase();
        let places = self.places.get(&name).into_iter().flatten();
        places
            .filter_map(|&at| Some((at, self.tables[at].as_ref()?)))
            .filter(move |(_, table)| table.name.to_lowercase() == name)
    }

    /// The tables of this name, in any schema.
    pub(super) fn namesakes(&self, name: &str) -> Vec<usize> {
        self.candidates(name).map(|(at, _)| at).collect()
    }

    /// In the schema that the path states, or else in the default one.
    pub(super) fn find_in_place(&self, path: &[String]) -> Option<usize> {
        let (schema, name) = split_name(path);
        let found = self.candidates(&name);
        let found = found.filter(|(_, table)| table.is_in(schema.as_deref()));
        let best = found.min_by_key(|(_, table)| table.name != name);
        best.map(|(at, _)| at)
    }

    /// As the database would, along the search path.
    pub(super) fn find_exact(&self, path: &[String]) -> Option<usize> {
        match path {
            [name] if !self.search_path.is_empty() => (self.search_path.iter())
                .find_map(|schema| self.find_in_place(&[schema.clone(), name.clone()])),
            _ => self.find_in_place(path),
        }
    }

    /// A file may name the schema in one statement and not in the next.
    pub(super) fn find(&self, path: &[String]) -> Option<usize> {
        let path_is_open = path.len() == 1 && self.search_path.is_empty();
        let (schema, name) = split_name(path);
        let loosely = || {
            let mut fitting = self.candidates(&name).filter(|(_, table)| {
                path_is_open
                    || (schema.is_some()
                        && table.schema.is_none()
                        && table.default_schema.is_none())
            });
            let only = fitting.next().filter(|_| fitting.next().is_none());
            only.map(|(at, _)| at)
        };
        self.find_exact(path).or_else(loosely)
    }

    /// Where something of this name is created.
    pub(super) fn qualified(&self, path: Vec<String>) -> Vec<String> {
        match (&path[..], self.search_path.first()) {
            ([name], Some(schema)) if !contract::diff::is_default_schema(schema) => {
                vec![schema.clone(), name.clone()]
            }
            _ => path,
        }
    }

    /// A table's name, also as Snowflake's and Databricks' `IDENTIFIER('name')`.
    pub(super) fn table_name(cursor: &mut Cursor<'_>) -> Result<Vec<String>, Problem> {
        if !cursor.at("identifier (") {
            return cursor.qualified_name("the table");
        }
        let start = *cursor;
        cursor.advance();
        match cursor.group()?.map(|inside| inside.rest) {
            Some([name]) if name.kind == Kind::Text => Ok((name.text.split('.'))
                .map(|part| part.trim_matches(['"', '`']).to_owned())
                .collect()),
            // It is told apart from a real name like any other placeholder.
            _ => Ok(vec![format!("{{{}}}", start.spelling())]),
        }
    }

    /// Follows `SET search_path TO` or the like.
    pub(super) fn set_search_path(&mut self, schemas: Cursor<'_>) {
        let named = schemas.rest.iter();
        let named = named.filter(|token| token.kind != Kind::Symbol && !token.is("default"));
        self.search_path = named
            .flat_map(|token| token.text.split(','))
            .map(|name| name.trim().trim_matches('"').to_owned())
            .filter(|name| !matches!(name.as_str(), "" | "$user" | "pg_catalog" | "pg_temp"))
            .collect();
    }

    /// The tables of a second database are kept apart like those of a schema. Returns whether
    /// it is known which database the tables so far are in.
    pub(super) fn use_database(&mut self, name: &str) -> bool {
        if self.tables.is_empty() {
            self.home = Some(name.to_lowercase());
        }
        let is_away = self
            .home
            .as_ref()
            .is_some_and(|home| *home != name.to_lowercase());
        self.search_path = Vec::from_iter(is_away.then(|| name.to_owned()));
        self.home.is_some()
    }

    /// The tables that have an index of this name. A schema in the path narrows them down.
    pub(super) fn index_owners(&self, path: &[String]) -> Vec<usize> {
        let (schema, name) = split_name(path);
        let table = |at: &usize| self.tables[*at].as_ref();
        let known = self.owners.get(&name_key(&name)).into_iter().flatten();
        let mut found: Vec<usize> = known.copied().collect();
        found.retain(|at| table(at).is_some_and(|table| table.has_constraint(&name, Sort::Index)));
        let in_schema = |schema: Option<&str>| -> Vec<usize> {
            let is_in = |at: &usize| table(at).is_some_and(|table| table.is_in(schema));
            found.iter().copied().filter(is_in).collect()
        };
        if path.len() > 1 {
            return in_schema(schema.as_deref());
        }
        let searched = self.search_path.iter();
        let mut schemas: Vec<_> = searched
            .map(|schema| split_name(&[schema.clone(), String::new()]).0)
            .collect();
        schemas.extend(schemas.is_empty().then_some(None));
        let mut nearest = schemas.iter().map(|schema| in_schema(schema.as_deref()));
        match nearest.find(|found| !found.is_empty()) {
            Some(nearest) => nearest,
            None if self.search_path.is_empty() => found,
            None => Vec::new(),
        }
    }

    /// Returns its place. It takes that of an earlier table of its name.
    pub(super) fn insert(&mut self, table: Table) -> usize {
        let at = self.tables.len();
        // In quotes, `"Van"` and `van` are two tables.
        let is_same = |earlier: &Table| {
            earlier.name == table.name
                || self.remarks.folded(&earlier.name) == self.remarks.folded(&table.name)
        };
        let earlier = self.find_in_place(&table.path());
        let earlier = earlier.filter(|at| self.tables[*at].as_ref().is_some_and(is_same));
        if let Some(earlier) = earlier {
            if self.tables[earlier]
                .take()
                .is_some_and(|gone| !gone.is_view)
            {
                self.notes.add(
                    "these are declared twice, and the later one counts",
                    table.name.clone(),
                );
            }
            let dependents = self.dependents.remove(&earlier);
            self.dependents.extend(dependents.map(|all| (at, all)));
        }
        let columns = table.columns.iter().flatten();
        self.touch(
            at,
            columns.map(|column| (column.name.clone(), true)).collect(),
        );
        self.tables.push(None);
        self.put(at, table);
        at
    }

    pub(super) fn put(&mut self, at: usize, mut table: Table) {
        table.events.clear();
        let places = self.places.entry(table.name.to_lowercase()).or_default();
        places.retain(|&other| self.tables[other].is_some());
        places.push(at);
        if let Some(former) = table.former_names.last() {
            self.former_holders
                .entry(former.to_lowercase())
                .or_default()
                .insert(at);
        }
        for name in table.new_names.drain(..) {
            self.owners.entry(name_key(&name)).or_default().insert(at);
        }
        let own = (table.path(), table.primary_key());
        for constraint in &mut table.constraints {
            let Rule::ForeignKey { table, columns } = &mut constraint.rule else {
                continue;
            };
            // A foreign key stays with the table and the columns that it meant when it was made.
            if table.len() == 1 || columns.is_empty() {
                let is_nearest = split_name(&self.qualified(table.clone())) == split_name(&own.0);
                let is_own =
                    own.0.ends_with(table) && (is_nearest || self.find_exact(table).is_none());
                let target = self.find(table).and_then(|at| self.tables[at].as_ref());
                let target = target.map(|target| (target.path(), target.primary_key()));
                if let Some((path, key)) = is_own.then(|| own.clone()).or(target) {
                    *table = path;
                    if columns.is_empty() {
                        *columns = key;
                    }
                }
            }
            let referrers = self.referrers.entry(split_name(table).1.to_lowercase());
            referrers.or_default().insert(at);
        }
        self.tables[at] = Some(table);
    }

    /// Tables of the same name in several schemas are told apart by a prefix.
    pub(super) fn object_name(&self, table: &Table) -> String {
        match &table.schema {
            Some(schema) if self.candidates(&table.name).nth(1).is_some() => {
                format!("{schema}_{}", table.name)
            }
            _ => table.name.clone(),
        }
    }
}
