//! Rails' `schema.rb`, read as the tables that loading it makes. No Ruby is run.

mod arguments;
mod constraints;
mod lexer;
mod syntax;
mod tables;
mod types;

use std::collections::{HashMap, HashSet};

use contract::{Position, Problem};

use self::syntax::{Call, Definition, Value};
use super::translation::{Engine, Statement, literal, problem_at, quoted};
use super::{Draft, Files, sql};

/// The day of Rails 5.1, which made ids `bigint`, as the version of a migration.
const BIG_IDS_SINCE: &str = "20170427000000";

pub(super) fn read(text: &str) -> Result<Draft, Problem> {
    let definition = syntax::parse(text)?;
    let mut schema = Schema {
        engine: engine_of(&definition.calls),
        has_precise_times: definition.rails >= Some((7, 0)),
        has_small_ids: has_small_ids(&definition),
        columns: HashMap::new(),
        statements: Vec::new(),
    };
    for call in &definition.calls {
        schema.apply(call)?;
    }
    if schema.columns.is_empty() {
        let message = "the schema has no `create_table`, so there is nothing to import";
        return Err(contract::problem::failure("not-a-schema", message));
    }
    let statements = schema.statements.into_iter();
    let pieces: Vec<_> = statements.map(Statement::into_piece).collect();
    let mut draft = sql::read_pieces(&pieces, &Files::default(), true)?;
    if schema.engine == Engine::Sqlite {
        let note =
            "nothing in the schema is peculiar to PostgreSQL or MySQL, so its types are SQLite's";
        draft.notes.push(note.into());
    }
    Ok(draft)
}

struct Schema {
    engine: Engine,
    has_precise_times: bool,
    has_small_ids: bool,
    /// By table or view. Those of a view are not known.
    columns: HashMap<String, HashSet<String>>,
    statements: Vec<Statement>,
}

impl Schema {
    fn apply(&mut self, call: &Call<'_>) -> Result<(), Problem> {
        let statement = match call.name {
            "create_table" => return self.create_table(call),
            "create_enum" => Some(create_enum(call)?),
            "create_view" => Some(self.create_view(call)?),
            "create_virtual_table" => {
                let name = path(call.argument(0, "the name of a table")?);
                Some(Statement::new(
                    call.at,
                    format!("CREATE VIRTUAL TABLE {name}"),
                ))
            }
            "add_foreign_key" => Some(self.foreign_key(self.table_of(call)?, call)?),
            "add_index"
            | "add_check_constraint"
            | "add_unique_constraint"
            | "add_exclusion_constraint" => {
                constraints::of_table(self.table_of(call)?, &call.name["add_".len()..], call, 1)?
            }
            "execute" => Some(with_sql(call, "", call.arguments.first())?),
            // HairTrigger's, which changes no table.
            "create_trigger" if call.option("generated").is_some() => None,
            // These are the fx gem's. A later `execute` may call the function.
            "create_function" | "create_trigger" => {
                Some(with_sql(call, "", call.option("sql_definition"))?)
            }
            "enable_extension" | "create_schema" => None,
            name => return Err(call.problem(format!("`{name}` is not understood"))),
        };
        self.statements.extend(statement);
        Ok(())
    }

    fn table_of<'c>(&self, call: &'c Call<'_>) -> Result<&'c str, Problem> {
        let name = call.argument(0, "the name of a table")?;
        match self.columns.contains_key(name) {
            true => Ok(name),
            false => Err(call.problem(format!("no table `{name}` is created before this"))),
        }
    }

    /// The Scenic gem's.
    fn create_view(&mut self, call: &Call<'_>) -> Result<Statement, Problem> {
        call.allow(&["sql_definition materialized"])?;
        let name = call.argument(0, "the name of a view")?;
        self.columns.entry(name.to_owned()).or_default();
        let kind = match call.option("materialized") {
            None | Some(Value::Nil | Value::Boolean(false)) => "VIEW",
            Some(_) => "MATERIALIZED VIEW",
        };
        let start = format!("CREATE {kind} {} AS ", path(name));
        with_sql(call, &start, call.option("sql_definition"))
    }
}

fn with_sql(call: &Call<'_>, start: &str, sql: Option<&Value>) -> Result<Statement, Problem> {
    match sql {
        Some(Value::Text(sql, at)) => Ok(Statement::new(*at, format!("{start}{sql}"))),
        _ => Err(call.problem(format!("`{}` needs its SQL as a text", call.name))),
    }
}

fn create_enum(call: &Call<'_>) -> Result<Statement, Problem> {
    call.allow(&["force"])?;
    let name = path(call.argument(0, "a name")?);
    let labels = call.arguments.get(1).and_then(Value::names);
    let labels = labels.ok_or_else(|| call.problem("`create_enum` needs a list of values"))?;
    let labels = Vec::from_iter(labels.into_iter().map(literal)).join(",");
    Ok(Statement::new(
        call.at,
        format!("CREATE TYPE {name} AS ENUM ({labels})"),
    ))
}

/// The file does not name its database. But a dump of PostgreSQL enables an extension, and one of
/// MySQL gives each table a character set.
fn engine_of(calls: &[Call<'_>]) -> Engine {
    let all = || {
        calls
            .iter()
            .chain(calls.iter().flat_map(|call| &call.block))
    };
    let is_of_postgres = |call: &Call<'_>| {
        let own = "enable_extension create_enum create_schema enum timestamptz serial bigserial";
        let mut names = own.split(' ').chain(types::OF_POSTGRES.split(' '));
        names.any(|name| name == call.name)
            || call.option("array").is_some()
            || matches!(
                call.option("id").and_then(Value::name),
                Some("serial" | "uuid")
            )
    };
    let is_of_mysql = |call: &Call<'_>| {
        let options = call.option("options").and_then(Value::name);
        ["charset", "unsigned", "size"]
            .iter()
            .any(|key| call.option(key).is_some())
            || options.is_some_and(|sql| sql.contains("ENGINE=") || sql.contains("CHARSET="))
    };
    let has_extension = calls.iter().any(|call| call.name == "enable_extension");
    if !has_extension && all().any(is_of_mysql) {
        Engine::MySql
    } else if all().any(is_of_postgres) {
        Engine::Postgres
    } else {
        Engine::Sqlite
    }
}

/// Whether Rails 5.0 or older wrote it. Since 5.2, the version has underscores.
fn has_small_ids(definition: &Definition<'_>) -> bool {
    match (definition.rails, definition.version.as_deref()) {
        (Some(rails), _) => rails < (5, 1),
        (None, Some(version)) if version.len() == BIG_IDS_SINCE.len() => {
            version < BIG_IDS_SINCE || definition.calls.iter().any(|call| call.name == "add_index")
        }
        (None, _) => false,
    }
}

/// `schema.table` or `table`, as SQL.
fn path(name: &str) -> String {
    Vec::from_iter(name.splitn(2, '.').map(quoted)).join(".")
}

fn not_understood(at: Position, message: impl Into<String>) -> Problem {
    problem_at("invalid-rails", at, message)
        .hint("only what Rails dumps is read; else name db/structure.sql, or a scratch database that has loaded the schema")
}
