//! What each statement is. One that is neither applied nor known to be harmless leaves a doubt.

use contract::Problem;
use contract::sql::cursor::Cursor;
use contract::sql::token::Kind;

use super::Database;
use super::table::split_name;

/// Statements that change no table, unless they call something that does.
const HARMLESS: &str = "set begin commit start end insert update delete merge select with copy lock unlock grant revoke deny pragma analyze vacuum truncate if else print declare show refresh flush replace spool exit quit whenever savepoint release reset return reindex cluster checkpoint discard notify listen unlisten explain values optimize repair check checksum describe desc security reassign load call prepare deallocate close open fetch raiserror dbcc enable disable purge define column ( \u{1a}";
/// What may be created, altered or dropped without a change to any table.
pub(super) const NO_TABLES: &str = "function procedure proc routine aggregate sequence role user group login default database system session extension publication subscription policy trigger constraint event statistics operator language procedural trusted collation conversion cast transform access server tablespace text rule large foreign data authorization synonym public package body warehouse stage pipe task stream file account share tag masking row resource network storage integration columnstore xml primary partition catalog index directory profile";

impl Database {
    pub(super) fn apply(&mut self, whole: Cursor<'_>) -> Result<(), Problem> {
        if !self.understands(whole)? {
            self.doubt(whole);
        }
        if whole.at_any("create alter drop rename") {
            self.has_uncommitted = true;
        } else if whole.at_any("begin start commit end") {
            self.has_uncommitted = false;
        }
        if let Some(path) = self
            .lasting_path
            .take_if(|_| whole.at_any("commit end rollback"))
        {
            self.search_path = path;
        }
        Ok(())
    }

    /// Returns whether the statement was applied, or changes no table.
    fn understands(&mut self, whole: Cursor<'_>) -> Result<bool, Problem> {
        let mut statement = whole;
        if statement.eat("create") {
            return self.create(statement, whole);
        } else if statement.eat("alter") {
            return self.alter(statement, whole);
        } else if statement.eat("drop") {
            return self.drop_any(statement, whole);
        } else if statement.at("do") {
            self.run_block(statement);
        } else if statement.eat("rename table") || statement.eat("rename tables") {
            self.rename_tables(statement, whole)?;
        } else if statement.eat("comment") {
            statement.eat("if exists");
            statement.eat("on");
            self.comment_on(statement)?;
        } else if whole.at_any("exec execute sp_rename") && statement.skip_past("sp_rename")? {
            return self.rename_by_procedure(statement);
        } else if statement.eat_any("exec execute") {
            self.extended_property(statement)?;
        } else if statement.eat("use") {
            return self.enter(statement);
        } else if statement.eat_any("rollback abort") {
            return Ok(!self.has_uncommitted);
        } else {
            self.follow_search_path(whole)?;
            return self.is_harmless(whole);
        }
        Ok(true)
    }

    fn alter(&mut self, mut rest: Cursor<'_>, whole: Cursor<'_>) -> Result<bool, Problem> {
        while rest.eat_any("online offline ignore") {}
        if eat_table_kind(&mut rest) {
            self.alter_table(rest, whole)?;
        } else if rest.eat("type") {
            return self.alter_type(rest);
        } else if rest.eat("schema") {
            return self.alter_schema(rest, whole);
        } else if rest.eat("index") {
            return self.alter_index(rest, whole);
        } else if rest.eat("domain") {
            rest.qualified_name("the domain")?;
            return Ok(rest.at("owner")
                || rest.at("set default")
                || rest.at("drop default")
                || (rest.at("add") && rest.skip_past("not valid")?));
        } else if rest.eat("session set current_schema") {
            self.set_search_path(rest);
        } else {
            let moves_tables =
                rest.at("database") && (rest.rest.iter()).any(|token| token.is_any("rename swap"));
            return Ok(rest.at_any(NO_TABLES) && !moves_tables);
        }
        Ok(true)
    }

    fn drop_any(&mut self, mut rest: Cursor<'_>, whole: Cursor<'_>) -> Result<bool, Problem> {
        let cascades = { rest }.skip_past("cascade")?;
        if rest.eat_any("temporary temp") {
            Ok(true)
        } else if eat_table_kind(&mut rest) || rest.eat("tables") {
            self.drop_tables(rest, whole, cascades).map(|()| true)
        } else if rest.eat("index") {
            self.drop_indexes(rest, whole, cascades)
        } else if rest.eat_any("schema database") {
            self.drop_schemas(rest, whole)
        } else if rest.at_any("type domain extension collation server user tablespace") {
            Ok(!cascades && !{ rest }.skip_past("including")?)
        } else {
            // `CASCADE` takes the views, checks and computed columns that call a function.
            let mut names = rest.rest.iter().filter(|token| token.is_name());
            let is_called = names.any(|name| self.called.contains(&name.text.to_lowercase()));
            Ok(rest.at_any(NO_TABLES) && !(cascades && is_called))
        }
    }

    /// `USE`.
    fn enter(&mut self, mut rest: Cursor<'_>) -> Result<bool, Problem> {
        if rest.rest.len() > 1 && rest.at_any("role warehouse secondary") {
            return Ok(true);
        }
        let is_schema = rest.rest.len() > 1 && rest.eat("schema");
        if rest.rest.len() > 1 {
            rest.eat_any("database catalog");
        }
        let path = Self::table_name(&mut rest)?;
        let name = split_name(&path).1;
        let is_known = match is_schema || path.len() > 1 {
            true => {
                self.search_path = vec![name];
                true
            }
            false => self.use_database(&name),
        };
        Ok(is_known && !self.reshapes(rest.rest))
    }

    fn follow_search_path(&mut self, mut rest: Cursor<'_>) -> Result<(), Problem> {
        if rest.eat("set") {
            let is_local = rest.at("local");
            rest.eat_any("session local");
            if rest.eat_any("search_path schema") {
                let lasting = self.lasting_path.take().unwrap_or(self.search_path.clone());
                self.lasting_path = is_local.then_some(lasting);
                rest.eat("to");
                self.set_search_path(rest);
            }
        } else if rest.at("reset search_path") || rest.at("reset all") || rest.at("discard all") {
            self.search_path.clear();
        } else if rest.at("select")
            && rest.skip_past("set_config")?
            && let Some([name, value, ..]) = rest.group()?.map(Cursor::split_commas).as_deref()
            && name.rest[0].text == "search_path"
        {
            self.set_search_path(*value);
        }
        Ok(())
    }

    fn is_harmless(&mut self, statement: Cursor<'_>) -> Result<bool, Problem> {
        let [first, rest @ ..] = statement.rest else {
            return Ok(true);
        };
        if first.is_any(HARMLESS) {
            let writes_catalog = first.is_any("insert update delete")
                && rest.iter().take(4).any(|token| {
                    token.is_any("pg_attribute pg_class pg_constraint pg_enum pg_index pg_type sqlite_master sqlite_schema")
                });
            let run = &statement.rest[super::privileges_length(statement)..];
            return Ok(first.is("show") || !(writes_catalog || self.reshapes(run)));
        }
        let word: String = first.text.chars().take(40).collect();
        if first.kind == Kind::Word
            && rest.first().is_some_and(|second| second.is("table"))
            && strsim::damerau_levenshtein(&word.to_lowercase(), "create") < 3
        {
            return Err(statement
                .error(format!("`{word}` starts no SQL statement"))
                .hint("did you mean `CREATE`?"));
        }
        self.notes
            .add("these statements are left out", word.to_uppercase());
        Ok(false)
    }
}

fn eat_table_kind(cursor: &mut Cursor<'_>) -> bool {
    let mut ahead = *cursor;
    ahead.eat_any("foreign materialized external dynamic iceberg");
    let found = ahead.eat_any("table view");
    if found {
        *cursor = ahead;
    }
    found
}
