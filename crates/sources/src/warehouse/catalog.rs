//! A warehouse's tables as its catalog states them, and those as DDL.

use std::collections::BTreeMap;

use contract::sql::cursor::Cursor;
use contract::sql::lexer::tokenize;

use super::{cells, given};
use crate::dialect::standard::name;
use crate::driver::ddl::with_query;
use crate::{Precision, Row, Storage, View};

/// By schema and name.
#[derive(Default)]
pub struct Catalog(pub BTreeMap<(String, String), Described>);

#[derive(Default)]
pub struct Described {
    /// Quoted in the platform's way.
    pub sql: String,
    pub comment: Option<String>,
    pub tags: Vec<Tag>,
    pub columns: Vec<Attribute>,
    /// In standard SQL, as in `PRIMARY KEY ("id")`.
    pub constraints: Vec<String>,
    pub view: Option<View>,
}

pub struct Attribute {
    pub name: String,
    /// The type, with its members.
    pub kind: String,
    pub storage: Storage,
    pub is_required: bool,
    pub comment: Option<String>,
    pub tags: Vec<Tag>,
    /// What a check must select in its place, where the dialect could not work on the column itself.
    pub read_as: Option<String>,
}

/// A name and a value, which may be empty.
pub type Tag = (String, String);

impl Attribute {
    pub fn new(name: &str, kind: &str) -> Self {
        Self {
            name: name.to_owned(),
            kind: kind.to_owned(),
            storage: storage(&kind.to_lowercase()),
            is_required: false,
            comment: None,
            tags: Vec::new(),
            read_as: None,
        }
    }
}

/// As most platforms mean a type's name. The others correct it.
fn storage(kind: &str) -> Storage {
    let word = kind.split(['(', '<', ' ']).next().unwrap_or("");
    match word {
        _ if kind.ends_with(']') => Storage::Nested,
        "tinyint" | "smallint" | "int" | "integer" | "bigint" | "hugeint" | "int64" | "long"
        | "short" | "byte" | "utinyint" | "usmallint" | "uinteger" | "ubigint" | "uhugeint"
        | "bignum" | "varint" => Storage::Integer,
        "decimal" | "numeric" | "number" | "bignumeric" => Storage::Decimal,
        "real" | "float" => Storage::Float(Precision::Single),
        "double" | "float64" => Storage::Float(Precision::Double),
        "boolean" | "bool" => Storage::Boolean,
        "varchar" | "char" | "character" | "string" | "text" => Storage::Text,
        "date" => Storage::Date,
        "time" | "time_ns" => Storage::Time,
        "timestamp_tz" | "timestamp_ltz" => Storage::Timestamp { zoned: true },
        _ if word == "datetime" || word.starts_with("timestamp") => Storage::Timestamp {
            zoned: kind.ends_with("with time zone"),
        },
        "array" | "map" | "row" | "struct" | "object" | "vector" => Storage::Nested,
        "json" | "variant" | "super" => Storage::Json,
        _ => Storage::Other,
    }
}

impl Catalog {
    /// Each row is a schema, a table, a column, its type, `NO` unless it may be null, and its
    /// comment. `sql` quotes the first two, and `adjust` is given each column with its row.
    pub fn of_columns(
        rows: &[Row],
        sql: impl Fn(&str, &str) -> String,
        adjust: impl Fn(&mut Attribute, &Row),
    ) -> Self {
        let mut catalog = Self::default();
        for row in rows {
            let [schema, table, column, kind, is_nullable, comment] = cells(row);
            let mut column = Attribute {
                is_required: is_nullable == "NO",
                comment: given(comment),
                ..Attribute::new(column, kind)
            };
            adjust(&mut column, row);
            let described = || Described {
                sql: sql(schema, table),
                ..Described::default()
            };
            let entry = catalog.0.entry((schema.to_owned(), table.to_owned()));
            entry.or_insert_with(described).columns.push(column);
        }
        catalog
    }

    /// The first two cells of each row are a schema and a table.
    pub fn add(&mut self, rows: &[Row], change: impl Fn(&mut Described, &Row)) {
        for row in rows {
            let [schema, table] = cells(row).map(str::to_owned);
            if let Some(table) = self.0.get_mut(&(schema, table)) {
                change(table, row);
            }
        }
    }

    /// Then comes the comment.
    pub fn add_comments(&mut self, rows: &[Row]) {
        self.add(rows, |table, row| table.comment = given(cells::<3>(row)[2]));
    }

    /// Then come the query and the owner.
    pub fn add_views(&mut self, rows: &[Row]) {
        self.add(rows, |table, row| {
            let [_, _, query, owner] = cells(row).map(given);
            table.view = Some(View { query, owner });
        });
    }

    /// Then come the column, or null for the table itself, and the tag's name and value.
    pub fn add_tags(&mut self, rows: &[Row]) {
        self.add(rows, |table, row| {
            let [_, _, column, tag, value] = cells(row);
            let tags = match table.columns.iter_mut().find(|own| own.name == column) {
                Some(column) => &mut column.tags,
                None if column.is_empty() => &mut table.tags,
                None => return,
            };
            tags.push((tag.to_owned(), value.to_owned()));
        });
    }

    /// Then come the key's name, its kind in SQL, a column, and the schema, table and column to
    /// which that refers. A key's columns are together and in order.
    pub fn add_keys(&mut self, rows: &[Row]) {
        for key in rows.chunk_by(|a, b| cells::<4>(a) == cells::<4>(b)) {
            let list = |at: usize| name_list(key.iter().map(|row| cells::<8>(row)[at]));
            let constraint = match cells(&key[0]) {
                [_, _, _, "FOREIGN KEY", _, _, ""] => continue,
                [_, _, _, kind @ "FOREIGN KEY", _, schema, table] => {
                    let (schema, table) = (name(schema), name(table));
                    format!("{kind} {} REFERENCES {schema}.{table} {}", list(4), list(7))
                }
                [_, _, _, kind, ..] => format!("{kind} {}", list(4)),
            };
            self.add(&key[..1], |table, _| {
                table.constraints.push(constraint.clone())
            });
        }
    }

    /// Tables come first, since a view's query is read against them.
    pub fn ddl(&self) -> String {
        let mut tables = Vec::from_iter(&self.0);
        tables.sort_by_key(|(_, table)| table.view.is_some());
        let statement = |((schema, own), table): (&(String, String), &Described)| {
            let columns = table.columns.iter().map(Attribute::ddl);
            let statement = format!(
                "CREATE {} {}.{} ({}){}",
                if table.view.is_some() {
                    "VIEW"
                } else {
                    "TABLE"
                },
                name(schema),
                name(own),
                Vec::from_iter(columns.chain(table.constraints.iter().cloned())).join(", "),
                remarks(table.comment.as_deref(), &table.tags)
            );
            let query = table.view.as_ref().and_then(|view| view.query.as_deref());
            with_query(statement, query.map(select_of))
        };
        Vec::from_iter(tables.into_iter().map(statement)).join("\n;\n")
    }
}

impl Attribute {
    /// Also as a member of a struct.
    pub fn ddl(&self) -> String {
        let required = if self.is_required { " NOT NULL" } else { "" };
        let remarks = remarks(self.comment.as_deref(), &self.tags);
        format!("{} {}{required}{remarks}", name(&self.name), self.kind)
    }
}

pub fn name_list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    format!("({})", Vec::from_iter(names.map(name)).join(", "))
}

fn remarks(comment: Option<&str>, tags: &[Tag]) -> String {
    // In this form a backslash means the same whatever dialect the rest looks like.
    let text = |text: &str| format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''"));
    let mut remarks = comment.map_or(String::new(), |own| format!(" COMMENT {}", text(own)));
    if !tags.is_empty() {
        let tags = tags
            .iter()
            .map(|(tag, value)| format!("{} = {}", name(tag), text(value)));
        remarks += &format!(" TAG ({})", Vec::from_iter(tags).join(", "));
    }
    remarks
}

/// Some catalogs keep the whole `CREATE VIEW`.
fn select_of(definition: &str) -> &str {
    let tokens = tokenize(definition).unwrap_or_default();
    let mut cursor = Cursor::new(definition, &tokens);
    match cursor.at("create") && cursor.skip_past("as").unwrap_or(false) {
        true => &definition[cursor.offset()..],
        false => definition,
    }
}
