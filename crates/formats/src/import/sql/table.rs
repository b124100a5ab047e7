//! A table as the statements so far have left it.

use std::collections::{HashMap, HashSet};

use contract::diff::is_default_schema;
use contract::sql::cursor::Cursor;
use contract::{Field, Problem};

use super::constraints::Constraint;
use super::query::Logic;
use super::remarks::Unapplied;
use super::views::Mirror;

/// These keep the work in step with the number of renames.
const MAX_REPEATS: usize = 50;
const MAX_FORMER_NAMES: usize = 500;

#[derive(Clone, Default)]
pub(super) struct Table {
    pub name: String,
    pub schema: Option<String>,
    /// The default schema, where the SQL spells it out.
    pub default_schema: Option<String>,
    pub former_names: Vec<String>,
    pub is_view: bool,
    pub description: Option<String>,
    pub tags: Vec<String>,
    /// A dropped column leaves a gap, so that constraints can go on naming columns by place.
    pub columns: Vec<Option<Field>>,
    pub constraints: Vec<Constraint>,
    pub dropped: Vec<Constraint>,
    /// Every name that a constraint has had, which spares most searches for one.
    pub used_names: HashSet<String>,
    /// Those of them that the statement in hand gave.
    pub new_names: Vec<String>,
    /// Every name that a dropped column has had.
    pub dropped_columns: Vec<String>,
    /// How often a column that had the first name has taken the second.
    renames: HashMap<(String, String), usize>,
    /// The columns whose domain is `NOT NULL`.
    pub required_by_type: HashSet<usize>,
    /// For an inherited column, how many more tables declare it: other parents, or this one.
    pub other_sources: HashMap<usize, usize>,
    pub mirror: Option<Mirror>,
    /// The statement of a view.
    pub query: Option<Unapplied>,
    pub logic: Option<std::rc::Rc<Logic>>,
    /// Whether it is a view that states no types, and has those of the columns that it passes on.
    pub borrows_types: bool,
    /// The statement, where it does not show the columns.
    pub definition: Option<Unapplied>,
    pub events: Vec<Event>,
    /// By name as written, and in lower case.
    places: HashMap<String, usize>,
}

/// What the statement in hand did, for the tables that depend on this one. Numbers are places.
#[derive(Clone)]
pub(super) enum Event {
    Added(usize),
    Dropped(String),
    Renamed(String, String),
    Retyped(usize),
    Required(usize, bool),
    /// With `CASCADE`. It has a twin if another key is on the same columns.
    KeyDropped {
        columns: Vec<String>,
        has_twin: bool,
    },
}

/// The schema, unless it is the default one or a placeholder, and the name.
pub(super) fn split_name(path: &[String]) -> (Option<String>, String) {
    let mut parts = path.iter().rev().cloned();
    let name = parts.next().unwrap_or_default();
    let is_named = |schema: &String| !is_default_schema(schema) && !schema.contains(['{', '(']);
    (parts.next().filter(is_named), name)
}

impl Table {
    /// The schema and the name.
    pub fn path(&self) -> Vec<String> {
        let schema = self.schema.as_deref().unwrap_or("public");
        vec![schema.to_owned(), self.name.clone()]
    }

    /// Whether its columns are unknown.
    pub fn is_opaque(&self) -> bool {
        self.definition.is_some()
    }

    pub fn require(&mut self, place: usize, is_required: bool) {
        self.column(place).required = is_required;
        self.events.push(Event::Required(place, is_required));
    }

    pub fn retype(&mut self, place: usize, typed: Field) {
        match typed.required {
            true => self.required_by_type.insert(place),
            false => self.required_by_type.remove(&place),
        };
        let old = std::mem::take(self.column(place));
        *self.column(place) = Field {
            name: old.name,
            former_names: old.former_names,
            description: old.description,
            tags: old.tags,
            pii: old.pii,
            required: old.required,
            ..typed
        };
        self.events.push(Event::Retyped(place));
    }

    pub fn place(&self, column: &str) -> Option<usize> {
        let found = |name: &str| {
            self.places
                .get(name)
                .copied()
                .filter(|&place| self.columns[place].is_some())
        };
        found(column).or_else(|| found(&column.to_lowercase()))
    }

    /// The column that the cursor names.
    pub fn read_column(&self, cursor: &mut Cursor<'_>) -> Result<usize, Problem> {
        let start = *cursor;
        let name = cursor.name("a column")?;
        self.place(&name)
            .ok_or_else(|| start.error(format!("`{}` has no column `{name}`", self.name)))
    }

    pub fn column(&mut self, place: usize) -> &mut Field {
        self.columns[place].get_or_insert_default()
    }

    pub fn add(&mut self, field: Field) -> usize {
        let place = self.columns.len();
        self.remember(&field.name, place);
        self.columns.push(Some(field));
        self.events.push(Event::Added(place));
        place
    }

    fn remember(&mut self, name: &str, place: usize) {
        self.places.entry(name.to_lowercase()).or_insert(place);
        self.places.insert(name.to_owned(), place);
    }

    fn forget(&mut self, place: usize) -> String {
        let name = self.column(place).name.clone();
        for key in [&name, &name.to_lowercase()] {
            if self.places.get(key) == Some(&place) {
                self.places.remove(key);
            }
        }
        name
    }

    pub fn rename_column(&mut self, place: usize, name: String) {
        if self.column(place).name == name {
            return;
        }
        let former = self.forget(place);
        self.remember(&name, place);
        self.rename_in_conditions(&former, &name);
        self.events
            .push(Event::Renamed(former.clone(), name.clone()));
        let mut names = std::mem::take(&mut self.column(place).former_names);
        names.push(former);
        names.retain(|former| *former != name);
        names.dedup();
        // A rename that was made before stands once more, so that a contract can tell the two apart.
        let mut repeated = Vec::new();
        for former in names {
            let count = self
                .renames
                .entry((former.clone(), name.clone()))
                .or_default();
            *count = MAX_REPEATS.min(*count + 1);
            repeated.extend(std::iter::repeat_n(former, *count));
        }
        let column = self.column(place);
        column.former_names = repeated.split_off(repeated.len().saturating_sub(MAX_FORMER_NAMES));
        column.name = name;
    }

    pub fn drop_column(&mut self, place: usize) {
        let name = self.forget(place);
        self.drop_constraints_on(place, &name);
        let gone = self.columns[place].take().unwrap_or_default();
        self.dropped_columns.extend(gone.former_names);
        self.dropped_columns.push(gone.name);
        self.events.push(Event::Dropped(name));
    }

    pub fn rename(&mut self, path: &[String]) {
        if let [.., schema, _] = path {
            self.move_to(schema);
        }
        let former = std::mem::replace(&mut self.name, split_name(path).1);
        self.former_names.push(former);
    }

    /// `None` stands for the default schema.
    pub fn is_in(&self, schema: Option<&str>) -> bool {
        self.schema.as_deref().map(str::to_lowercase) == schema.map(str::to_lowercase)
    }

    pub fn move_to(&mut self, schema: &str) {
        let named = split_name(&[schema.to_owned(), String::new()]).0;
        if !self.is_in(named.as_deref()) {
            let former = self.schema.as_deref().or(self.default_schema.as_deref());
            self.former_names
                .push(format!("{}.{}", former.unwrap_or("public"), self.name));
            self.default_schema = is_default_schema(schema).then(|| schema.to_owned());
            self.schema = named;
        }
    }

    /// `None` if one of them was dropped, which takes its constraints with it.
    pub fn names(&self, places: &[usize]) -> Option<Vec<String>> {
        places
            .iter()
            .map(|&place| Some(self.columns[place].as_ref()?.name.clone()))
            .collect()
    }
}
