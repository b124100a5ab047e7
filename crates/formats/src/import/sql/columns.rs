//! The columns and constraints of a table.

use std::collections::{BTreeSet, HashMap};

use contract::sql::conditions::column_names;
use contract::sql::cursor::Cursor;
use contract::sql::indexes;
use contract::sql::token::Kind;
use contract::sql::types::{description, read_type};
use contract::types::logical_type_of;
use contract::{Field, LogicalType, Pii, Problem};

use super::checks;
use super::constraints::{Constraint, Origin, Rule, Sort, name_key};
use super::table::{Table, split_name};
use crate::import::notes::Notes;

/// Words that start a clause of a column, and so are not its type.
const CLAUSES: &str = "not null primary unique references check default constraint comment collate generated as options foreign with without on masking tag identity for using charset first after invisible visible";

/// Enums, domains and composite types, by their names in lower case, each with its schema.
pub(super) type CustomTypes = HashMap<String, Vec<(Option<String>, Field)>>;

pub(super) struct Definitions<'a> {
    pub table: &'a mut Table,
    pub types: &'a CustomTypes,
    pub notes: &'a mut Notes,
    /// The other tables, and by a constraint's name those that have had one of it.
    pub others: (&'a [Option<Table>], &'a HashMap<String, BTreeSet<usize>>),
    pub is_sql_server: bool,
}

/// A column may be called `key` or `index`, so the words after it decide.
pub(super) fn is_constraint(mut cursor: Cursor<'_>) -> bool {
    let phrases = [
        "primary key",
        "foreign key",
        "check (",
        "period for",
        "exclude using",
        "exclude (",
        "supplemental log",
    ];
    if cursor.at_any("constraint unique") || phrases.iter().any(|phrase| cursor.at(phrase)) {
        return true;
    }
    if !cursor.eat_any("key index fulltext spatial") {
        return false;
    }
    cursor.eat_any("key index");
    cursor.advance_if(|token| token.is_name() && !token.is("using"));
    let lists_columns = cursor.at("(")
        && cursor
            .rest
            .get(1)
            .is_some_and(|first| first.is("(") || (first.is_name() && !first.is("max")));
    lists_columns || cursor.at_any("using clustered nonclustered")
}

impl Definitions<'_> {
    pub fn add_column(&mut self, mut cursor: Cursor<'_>) -> Result<usize, Problem> {
        let start = cursor;
        let name = cursor.name("a column")?;
        let is_quoted = start.peek().is_some_and(|token| token.kind == Kind::Quoted);
        if self
            .table
            .place(&name)
            .is_some_and(|place| !is_quoted || self.table.column(place).name == name)
        {
            return Err(start.error(format!(
                "`{}` has two columns named `{name}`",
                self.table.name
            )));
        }
        let place = self.table.add(Field {
            name,
            ..Field::default()
        });
        self.define(place, cursor)?;
        Ok(place)
    }

    /// Reads what follows a column's name. A type replaces the one that it had.
    pub fn define(&mut self, place: usize, mut cursor: Cursor<'_>) -> Result<(), Problem> {
        if cursor.peek().is_some() && !cursor.at_any(CLAUSES) {
            let is_serial = cursor.at_any("serial bigserial smallserial serial2 serial4 serial8");
            let path = { cursor }.qualified_name("a type").unwrap_or_default();
            let mut typed = read_type(&mut cursor, 0)?;
            self.resolve(&mut typed, &path);
            // It counts a row's versions in eight bytes, and holds no time.
            let spelling = typed.physical_type.as_deref().unwrap_or("").to_lowercase();
            if self.is_sql_server && matches!(spelling.as_str(), "timestamp" | "rowversion") {
                typed.physical_type = Some("rowversion".into());
                typed.logical_type = Some(LogicalType::String);
            }
            self.table.retype(place, typed);
            self.table.column(place).required |= is_serial;
        }
        if let Some(description) = description(cursor)? {
            self.table.column(place).description = Some(description);
        }
        let tags = super::tags::read(cursor)?;
        if !tags.is_empty() {
            let column = self.table.column(place);
            (column.pii, column.tags) = (Pii::implied_by(None, &tags), tags);
        }
        self.clauses(place, cursor)
    }

    /// `path` is the type's name as written.
    fn resolve(&self, field: &mut Field, path: &[String]) {
        if let Some(items) = &mut field.items {
            return self.resolve(items, path);
        }
        let name = field.physical_type.as_deref().unwrap_or("").to_lowercase();
        let schema = match path.len() {
            1 => self.table.schema.clone(),
            _ => split_name(path).0,
        };
        let schema = schema.map(|schema| schema.to_lowercase());
        let known = self.types.get(&name).into_iter().flatten();
        if let Some((_, custom)) = known.min_by_key(|(own, _)| (*own != schema, own.is_some())) {
            *field = custom.clone();
        }
    }

    /// Adds the parts of one constraint. `after` is what follows its definition.
    pub fn constrain(&mut self, mut parts: Vec<Constraint>, after: Cursor<'_>) {
        let words = after
            .rest
            .iter()
            .take_while(|token| !token.is_any("constraint check where"));
        let words: Vec<_> = words.collect();
        let has = |first, second| {
            words
                .windows(2)
                .any(|two| two[0].is(first) && two[1].is(second))
        };
        for part in &mut parts {
            // A warehouse enforces no key, and its keys are promises all the same.
            part.is_active = !(has("not", "valid")
                || words.iter().any(|word| word.is("disable"))
                || (part.is_check() && has("not", "enforced")));
            part.counts_nulls |= part.is_key() && has("not", "distinct");
            if has("no", "inherit") {
                part.origin = Origin::TableOnly;
            }
        }
        let ((tables, owners), schema) = (self.others, self.table.schema.clone());
        self.table.constrain(parts, &|name| {
            let known = owners.get(&name_key(name)).into_iter().flatten();
            known.filter_map(|at| tables[*at].as_ref()).any(|other| {
                other.is_in(schema.as_deref()) && other.has_constraint(name, Sort::Any)
            })
        });
    }

    fn clauses(&mut self, place: usize, mut cursor: Cursor<'_>) -> Result<(), Problem> {
        let mut name = None;
        let first = cursor.offset();
        while let Some(token) = cursor.peek() {
            let rule = if cursor.eat("primary key") {
                Rule::PrimaryKey
            } else if cursor.eat("unique") {
                Rule::Unique
            } else if cursor.eat("references") {
                references(&mut cursor)?
            } else {
                if cursor.eat("constraint") {
                    name = Some(cursor.name("a constraint")?);
                } else if cursor.eat("check") {
                    self.check(&mut cursor, name.take(), Origin::Column)?;
                } else if cursor.eat("not null")
                    || cursor.eat("as identity")
                    || cursor.eat_any("identity auto_increment")
                {
                    self.table.column(place).required = true;
                } else if cursor.eat("null") {
                    self.table.column(place).required = false;
                } else if cursor.eat("invisible") || (self.is_sql_server && cursor.eat("hidden")) {
                    self.table.column(place).set_invisible(true);
                } else if cursor.eat("after") {
                    cursor.advance();
                } else if cursor.eat("default null")
                    || cursor.eat("set null")
                    || cursor.eat("set default")
                    || cursor.eat("by default")
                    || cursor.eat("on null")
                {
                    // These say nothing about whether the column may be null.
                } else if let Some(meant) = misspelt_clause(cursor) {
                    return Err(cursor
                        .error("this clause is incomplete or misspelt")
                        .hint(format!("did you mean `{meant}`?")));
                } else if cursor.eat("default") {
                    let column = self.table.column(place).name.clone();
                    self.notes.add(
                        "default values are left out",
                        format!("{}.{column}", self.table.name),
                    );
                } else if (token.starts_line || token.start == first) && starts_column(cursor) {
                    let problem = cursor.error(format!(
                        "`{}` looks like a new column, but no comma comes before it",
                        token.text
                    ));
                    return Err(problem.hint("add a comma before it"));
                } else {
                    cursor.skip()?;
                }
                continue;
            };
            let key = Constraint::new(name.take(), vec![place], rule, Origin::Column);
            self.constrain(vec![key], cursor);
        }
        Ok(())
    }

    fn check(
        &mut self,
        cursor: &mut Cursor<'_>,
        name: Option<String>,
        origin: Origin,
    ) -> Result<(), Problem> {
        cursor.eat("not for replication");
        if let Some(condition) = cursor
            .group()?
            .filter(|condition| condition.peek().is_some())
        {
            if let Some(place) = checks::json_column(condition, self.table) {
                let column = self.table.column(place);
                column.physical_type = Some("json".into());
                column.logical_type = logical_type_of("json");
                return Ok(());
            }
            let found = checks::read(condition, name.as_deref(), origin, self.table)?;
            self.constrain(found, *cursor);
        }
        Ok(())
    }

    /// Returns whether it was applied.
    pub fn add_constraint(&mut self, mut cursor: Cursor<'_>) -> Result<bool, Problem> {
        let has_keyword = cursor.eat("constraint");
        let mut keeps_existing = cursor.eat("if not exists");
        let is_named = has_keyword && !cursor.at_any("primary unique foreign check");
        let name = is_named.then(|| cursor.name("a constraint")).transpose()?;
        let keyword = cursor.advance_if(|token| token.is_any("primary unique foreign check"));
        let is = |word| keyword.is_some_and(|keyword| keyword.is(word));
        if cursor.at("default") {
            self.notes
                .add("default values are left out", self.table.name.clone());
            return Ok(true);
        }
        if cursor.at("exclude") {
            return self.exclusion(cursor, name).map(|()| true);
        }
        while cursor.eat_any("key index fulltext spatial clustered nonclustered") {}
        keeps_existing |= cursor.eat("if not exists");
        let index = cursor
            .peek()
            .filter(|token| token.is_name() && !token.is_any("using nulls not"));
        let index = index.map(|token| token.text.to_string());
        let name = name.or(index.clone());
        if keeps_existing
            && name
                .as_ref()
                .is_some_and(|name| self.table.has_constraint(name, Sort::Any))
        {
            return Ok(true);
        }
        if is("check") {
            return self.check(&mut cursor, name, Origin::Table).map(|()| true);
        }
        let rule = match keyword {
            None => Rule::Other,
            Some(_) if is("primary") => Rule::PrimaryKey,
            Some(_) => Rule::Unique,
        };
        if cursor.eat("using index") {
            return Ok(self.adopt_index(&cursor.name("an index")?, name, rule));
        }
        let counts_nulls = cursor.at("nulls not distinct");
        while cursor.advance_if(|token| !token.is("(")).is_some() {}
        let mut key = self.key(&mut cursor, name, rule, Origin::Table)?;
        key.counts_nulls = counts_nulls;
        if !is("foreign") {
            key.in_mysql = index;
        } else if !cursor.eat("references") {
            return Err(cursor.error("a foreign key needs `REFERENCES` here"));
        } else if key.is_key() {
            key.rule = references(&mut cursor)?;
        }
        self.constrain(vec![key], cursor);
        Ok(true)
    }

    /// Keeps the method, the elements and the `WHERE`, and not how the index is stored.
    fn exclusion(&mut self, mut cursor: Cursor<'_>, name: Option<String>) -> Result<(), Problem> {
        let mut start = cursor;
        while cursor.advance_if(|token| !token.is("(")).is_some() {}
        let elements = cursor.group()?.map_or(&[][..], |inside| inside.rest);
        let named = column_names(elements);
        let columns = named
            .filter_map(|token| self.table.place(&token.text))
            .collect();
        let mut sql = start.take(start.rest.len() - cursor.rest.len()).spelling();
        if cursor.skip_past("where")?
            && let Some(condition) = cursor.group()?
        {
            sql = format!("{sql} WHERE ({})", condition.spelling());
        }
        let rule = Rule::Spelled(sql);
        self.constrain(
            vec![Constraint::new(name, columns, rule, Origin::Table)],
            cursor,
        );
        Ok(())
    }

    /// PostgreSQL's `ADD PRIMARY KEY USING INDEX`. Returns whether there was such an index.
    fn adopt_index(&mut self, index: &str, name: Option<String>, rule: Rule) -> bool {
        let all = &mut self.table.constraints;
        let Some(at) = all
            .iter()
            .position(|known| known.is_key() && known.is_called(index))
        else {
            return false;
        };
        let name = name.or(Some(index.to_owned()));
        let index = all.remove(at);
        let mut key = Constraint::new(name, index.columns, rule, Origin::Table);
        key.counts_nulls = index.counts_nulls;
        self.table.constrain(vec![key], &|_| false);
        true
    }

    /// The key or index on the columns or expressions that come next.
    pub fn key(
        &mut self,
        cursor: &mut Cursor<'_>,
        name: Option<String>,
        rule: Rule,
        origin: Origin,
    ) -> Result<Constraint, Problem> {
        let named = column_names(cursor.rest);
        let mentioned = named
            .filter_map(|token| self.table.place(&token.text))
            .collect();
        if let (Rule::Unique, Some(sql)) = (&rule, indexes::spelling(*cursor)?) {
            cursor.group()?;
            return Ok(Constraint::new(name, mentioned, Rule::Spelled(sql), origin));
        }
        let columns = match rule {
            Rule::Other => {
                let reason = "indexes are left out";
                self.notes.add(reason, self.table.name.clone());
                None
            }
            _ => self.key_columns(cursor)?,
        };
        Ok(match columns {
            Some(columns) => Constraint::new(name, columns, rule, origin),
            None => Constraint::new(name, mentioned, Rule::Other, origin),
        })
    }

    /// `None` for a key on an expression such as `lower(email)`.
    fn key_columns(&mut self, cursor: &mut Cursor<'_>) -> Result<Option<Vec<usize>>, Problem> {
        let parts = cursor
            .group()?
            .map(Cursor::split_commas)
            .unwrap_or_default();
        if parts.is_empty() || parts.iter().any(indexes::is_expression) {
            self.notes.add(
                "keys that are not a list of columns are left out",
                self.table.name.clone(),
            );
            return Ok(None);
        }
        parts
            .into_iter()
            .map(|mut part| self.table.read_column(&mut part))
            .collect::<Result<_, _>>()
            .map(Some)
    }
}

fn references(cursor: &mut Cursor<'_>) -> Result<Rule, Problem> {
    let table = cursor.qualified_name("a table")?;
    let columns = cursor
        .group()?
        .map(Cursor::split_commas)
        .unwrap_or_default();
    let columns = columns
        .into_iter()
        .map(|mut part| part.name("a column"))
        .collect::<Result<_, _>>()?;
    Ok(Rule::ForeignKey { table, columns })
}

/// A name and a type, where a clause of the column before was expected.
fn starts_column(cursor: Cursor<'_>) -> bool {
    let [name, kind, ..] = cursor.rest else {
        return false;
    };
    name.is_name()
        && !name.is_any(CLAUSES)
        && !name.is_any("encode format")
        && kind.kind == Kind::Word
        && !kind.is("set")
        && logical_type_of(&kind.text).is_some()
}

/// Unknown clauses are skipped, and these would take a promise with them.
fn misspelt_clause(cursor: Cursor<'_>) -> Option<&'static str> {
    let is_near = |at: usize, word: &str| {
        cursor.rest.get(at).is_some_and(|token| {
            token.kind == Kind::Word
                && strsim::damerau_levenshtein(&token.text.to_lowercase(), word) <= 1
        })
    };
    if is_near(0, "primary") && (cursor.rest.len() == 1 || is_near(1, "key")) {
        return Some("PRIMARY KEY");
    }
    (cursor.at("not") && is_near(1, "null")).then_some("NOT NULL")
}
