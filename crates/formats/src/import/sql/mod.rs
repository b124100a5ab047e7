//! SQL DDL. The statements are applied in order, and the tables that remain become objects.

mod alter;
mod checks;
mod columns;
mod comments;
mod constraints;
mod containers;
mod create;
mod dependents;
mod history;
mod lookup;
mod nested;
mod objects;
mod pieces;
mod procedural;
mod query;
mod remarks;
mod replacements;
mod statements;
mod table;
mod tags;
mod touches;
mod views;

use std::collections::{BTreeSet, HashMap, HashSet};

use contract::sql::cursor::Cursor;
use contract::sql::lexer::tokenize;

use self::columns::CustomTypes;
use self::dependents::Dependence;
pub use self::history::last_migration_in;
pub(super) use self::history::mark_history;
use self::pieces::Start;
pub(super) use self::pieces::{Author, Piece};
pub(super) use self::remarks::{Remarks, Unapplied};
use self::table::Table;
use self::touches::{LineCounter, Touch};
use super::notes::Notes;
use super::{Draft, Files, Places, Source};
use contract::sql::token::{Kind, Token};
use contract::{Field, Position, Problem};

/// Copies of tables and types cost memory that the text does not show.
const MAX_FIELDS_AND_VALUES: usize = 500_000;

pub(super) fn read(text: &str, source: &Source<'_>) -> Result<Draft, Problem> {
    let mut pieces = history::split(text);
    if pieces.len() > 1 {
        mark_history(&mut pieces, source.baseline)?;
    }
    read_pieces(&pieces, &Files::default(), source.skip_comments)
}

/// `files` names the pieces in messages, if they come from several.
pub(super) fn read_pieces(
    pieces: &[Piece<'_>],
    files: &Files,
    skip_comments: bool,
) -> Result<Draft, Problem> {
    let mut database = Database {
        skip_comments,
        ..Database::default()
    };
    let mut all = Vec::new();
    for piece in pieces {
        let tokens = match piece.author {
            Author::Program => Vec::new(),
            _ => tokenize(&piece.text).map_err(|problem| piece.in_source(problem))?,
        };
        database.survey(&tokens);
        database.remarks.is_translated |= piece.author == Author::Translator;
        all.push(tokens);
    }
    for (piece, tokens) in pieces.iter().zip(all) {
        database.start = Start::of(piece, files);
        (database.run(piece, &tokens)).map_err(|problem| piece.in_source(problem))?;
        if let Some(name) = piece.migration {
            database.end_migration(name, piece.is_history);
        }
        if piece.is_history {
            let doubts = std::mem::take(&mut database.remarks.unapplied);
            database.accepted.extend(doubts);
        }
    }
    database.finish()
}

impl Database {
    /// Learns what must be known before the first statement is applied.
    fn survey(&mut self, tokens: &[Token<'_>]) {
        self.looks_like_oracle |= has_oracle_types(tokens);
        self.looks_like_sql_server |= tokens.iter().any(|token| {
            (token.kind == Kind::Batch && token.text.starts_with(['g', 'G']))
                || (token.is_name() && token.text.eq_ignore_ascii_case("dbo"))
        });
        self.looks_like_postgres |= tokens.windows(2).any(|pair| {
            (pair[0].is(":") && pair[1].is(":"))
                || (pair[0].is("as") && pair[1].is("enum"))
                || (pair[0].text == "public" && pair[1].is("."))
                || pair[1].is_any("search_path bigserial jsonb timestamptz plpgsql")
        });
        let named = tokens.windows(3).filter(|three| {
            !three[0].is_any("drop validate rename alter") && three[1].is("constraint")
        });
        (self.constraint_names).extend(named.map(|three| three[2].text.to_lowercase()));
        let quoted = tokens.iter().filter(|token| token.kind == Kind::Quoted);
        (self.remarks.quoted).extend(quoted.map(|token| token.text.to_string()));
    }

    fn run(&mut self, piece: &Piece<'_>, tokens: &[Token<'_>]) -> Result<(), Problem> {
        let source = &*piece.text;
        if piece.author == Author::Program {
            let unapplied = self.start.unapplied(source, Position::after(""));
            self.remarks.unapplied.push(unapplied);
            return Ok(());
        }
        // Each file may be run in a session of its own.
        if self.start.file.is_some() {
            (self.search_path, self.lasting_path) = (Vec::new(), None);
            self.has_uncommitted = false;
        }
        self.counted_lines = (0, 0, 0);
        let batches: Vec<_> = tokens
            .iter()
            .filter(|token| token.kind == Kind::Batch)
            .collect();
        let mut counter = LineCounter::after(piece.lines_before);
        let mut rest = Cursor::new(source, tokens);
        while rest.peek().is_some() {
            if rest.advance_if(ends_statement).is_none() {
                let next = batches.partition_point(|batch| batch.start < rest.offset());
                // Before a `DELIMITER` line, the semicolon is still the delimiter.
                let in_batch = batches
                    .get(next)
                    .is_some_and(|batch| !batch.text.to_lowercase().starts_with("delimiter"));
                let statement = rest.take(statement_length(rest, in_batch));
                // What was left out before may have made the column that this one names.
                let may_fail = piece.is_history
                    && !(self.accepted.is_empty() && self.remarks.unapplied.is_empty());
                match self.apply(statement) {
                    Err(_) if may_fail => self.doubt(statement),
                    applied => applied?,
                }
                if piece.migration.is_some() {
                    // What cannot be followed is no copy.
                    let _ = self.follow_values(statement);
                }
                self.record_touches(statement, &mut counter, piece.author == Author::Translator);
            }
        }
        self.doubt_includes(source);
        Ok(())
    }
}

/// A type follows its column's name. Anywhere else, `number` is a name itself.
fn has_oracle_types(tokens: &[Token<'_>]) -> bool {
    const BEFORE_A_NAME: &str = "add alter change column drop modify rename to key index exists";
    tokens.windows(2).any(|pair| {
        pair[1].is_any("varchar2 nvarchar2 number")
            && pair[0].is_name()
            && !pair[0].is_any(BEFORE_A_NAME)
    })
}

fn ends_statement(token: &Token<'_>) -> bool {
    token.kind == Kind::Batch || token.is(";")
}

/// The tokens before the grantee, which only name statements, as in `GRANT CREATE TABLE TO x`.
fn privileges_length(statement: Cursor<'_>) -> usize {
    if !statement.at_any("grant revoke deny") {
        return 0;
    }
    let mut tokens = statement.rest.iter();
    let end = tokens.position(|token| token.is_any("to from") || ends_statement(token));
    end.unwrap_or(statement.rest.len())
}

/// A routine up to the `END` of its `BEGIN`. A migration tool sends it whole, with no `DELIMITER`.
fn compound_length(tokens: &[Token<'_>]) -> Option<usize> {
    const ROUTINES: &str = "procedure proc function trigger package event definer or";
    let (mut depth, mut has_begun) = (0, false);
    for (at, pair) in tokens.windows(2).enumerate() {
        let (before, token, next) = (&pair[0], &pair[1], tokens.get(at + 2));
        let next_is = |words| next.is_some_and(|next| next.is_any(words));
        if (token.is(";") && !has_begun) || (token.is_any("create alter") && next_is(ROUTINES)) {
            return None;
        } else if before.is_any(". end") {
            continue;
        } else if token.is_any("begin case") {
            (depth, has_begun) = (depth + 1, has_begun || token.is("begin"));
        } else if token.is("end") && !next_is("if loop while repeat") {
            depth -= 1;
            if depth == 0 && has_begun {
                return (next.is_none() || next_is(";")).then_some(at + 2);
            }
        }
    }
    None
}

/// SQL Server needs no semicolons, so a statement also ends where the next one plainly starts.
fn statement_length(statement: Cursor<'_>, in_batch: bool) -> usize {
    let tokens = statement.rest;
    let until =
        |end: &dyn Fn(&Token<'_>) -> bool| tokens.iter().position(end).unwrap_or(tokens.len());
    let mut created = statement;
    if created.eat_any("create alter") {
        create::skip_modifiers(&mut created);
        if created.at_any("procedure proc function trigger package event") {
            let compound = (!in_batch).then(|| compound_length(tokens)).flatten();
            let ends =
                |token: &Token<'_>| token.kind == Kind::Batch || (!in_batch && token.is(";"));
            return compound.unwrap_or_else(|| until(&ends));
        }
    }
    // These name what they are about, as in `ALTER PUBLICATION p DROP TABLE t`.
    let only_names = ["alter publication", "alter extension", "alter default"];
    if statement.at("show") || only_names.iter().any(|start| statement.at(start)) {
        return until(&ends_statement);
    }
    let named = privileges_length(statement);
    let alters = statement.at("alter table");
    let mut depth = 0;
    let next = tokens.iter().enumerate().position(|(at, token)| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        let here = Cursor::new(statement.source, &tokens[at..]);
        let is_query = || {
            alters
                && token.starts_line
                && token.is_any("insert update delete select print declare")
                && !tokens[at - 1].is("on")
        };
        // A table may be called `comment`, as in `REFERENCES comment ON DELETE CASCADE`.
        let is_comment = || {
            let what = tokens.get(at + 2);
            here.at("comment on")
                && what.is_some_and(|what| what.is_any("table column view materialized foreign"))
        };
        let starts = || {
            token.is_any("create exec execute")
                || is_query()
                || is_comment()
                || ["alter table", "drop table", "drop view"]
                    .iter()
                    .any(|phrase| here.at(phrase))
        };
        // `CREATE OR ALTER TABLE` is one statement.
        let may_start = at > named && depth <= 0 && !tokens[at - 1].is("or");
        ends_statement(token) || (may_start && token.kind == Kind::Word && starts())
    });
    next.unwrap_or(tokens.len())
}

#[derive(Default)]
struct Database {
    /// A dropped table leaves a gap.
    tables: Vec<Option<Table>>,
    /// By every name, in lower case, that a table has had.
    places: HashMap<String, Vec<usize>>,
    /// By a name in lower case, the tables that were renamed from it.
    former_holders: HashMap<String, BTreeSet<usize>>,
    /// By a constraint's name, the tables that have had one of it.
    owners: HashMap<String, BTreeSet<usize>>,
    /// By a table's name in lower case, the tables that have had a foreign key to it.
    referrers: HashMap<String, BTreeSet<usize>>,
    dependents: HashMap<usize, Vec<(usize, Dependence)>>,
    /// The schemas in which a plain name is looked for. None means the default one.
    search_path: Vec<String>,
    /// The search path from before a `SET LOCAL`, until the transaction ends.
    lasting_path: Option<Vec<String>>,
    /// The database that `USE` chose before the first table.
    home: Option<String>,
    /// The names, in lower case, of temporary tables, partitions and sequences.
    left_out: HashSet<String>,
    /// Changes to tables that the file has not declared, each with that name in lower case.
    undeclared: Vec<(String, Unapplied)>,
    /// The names, in lower case, of the functions that tables and views call.
    called: HashSet<String>,
    /// Whether a `ROLLBACK` would take back DDL.
    has_uncommitted: bool,
    types: CustomTypes,
    /// By name in lower case, whether a call could change a table.
    routines: HashMap<String, bool>,
    /// Every name that the file gives to a constraint, in lower case.
    constraint_names: HashSet<String>,
    remarks: Remarks,
    /// The statements up to the baseline that were left out.
    accepted: Vec<Unapplied>,
    replacements: replacements::Replacements,
    notes: Notes,
    start: Start,
    /// What the statement in hand has changed.
    touches: Vec<Touch>,
    lines: Places,
    /// The length of a text, an offset in it, and the line ends before that.
    counted_lines: (usize, usize, usize),
    size: usize,
    skip_comments: bool,
    looks_like_oracle: bool,
    looks_like_postgres: bool,
    looks_like_sql_server: bool,
}

impl Database {
    fn count(&mut self, field: &Field, at: &Cursor<'_>) -> Result<(), Problem> {
        self.size += weight(field);
        if self.size > MAX_FIELDS_AND_VALUES {
            return Err(at.error(
                "by here the file declares more columns and values than can be imported at once",
            ));
        }
        Ok(())
    }
}

/// Its fields and values, itself included.
fn weight(field: &Field) -> usize {
    let values = field.constraints.allowed_values.as_ref();
    let inner = field.fields.iter().chain(field.items.as_deref());
    1 + values.map_or(0, Vec::len) + inner.map(weight).sum::<usize>()
}

fn depth(field: &Field) -> usize {
    1 + field
        .fields
        .iter()
        .chain(field.items.as_deref())
        .map(depth)
        .max()
        .unwrap_or(0)
}
