//! Finds the queries inside any other statement: a routine, a loop, `EXPLAIN`, `UNLOAD`, `EXECUTE`.

use super::definitions::names_cte;
use super::{Analyser, Why};
use crate::text::{Fault, Kind, Lexer, Position, Token, named_tables, statements};

/// They read no table, though they may name one.
const ABOUT_TABLES: &str = "comment deny desc describe fetch grant move revoke show";

/// Outside a routine, a statement with another first word is unread.
const KNOWN_STARTS: &str = "\\ / abort alter analyse analyze assert attach backup begin break cache call case \
    change check checkpoint close cluster commit continue create dbcc deallocate declare delimiter \
    detach discard do drop else elseif elsif end exception exec execute exit explain export flush \
    for foreach get help if import install iterate kill leave let list listen load lock loop ls msck \
    notify open optimize perform pragma prepare print purge put raise raiserror reassign refresh \
    reindex release remove rename repair repeat reset restore return rollback savepoint security set \
    start system throw truncate uncache undrop unlisten unload unlock until use vacuum waitfor when \
    while xa";

impl Analyser<'_, '_> {
    pub(super) fn search(&mut self, text: &str, at: usize) {
        let mut lexer = Lexer::new(text, self.setting.dialect);
        let Some(first) = lexer.next() else {
            return;
        };
        let is_about_tables =
            first.is_any(ABOUT_TABLES) || first.is("create") && lexer.sees("statistics");
        if !(is_about_tables || first.is_any(KNOWN_STARTS) || lexer.sees(":") || self.embedding > 0)
        {
            let word = contract::words::excerpt(first.text, 40);
            self.result = Some(self.give_up(
                text,
                at,
                Fault::new(&format!("no statement starts with {word}")),
            ));
            return;
        }
        // What lies between the statements that were found.
        let (mut between, mut taken) = (String::new(), 0);
        let (mut previous, mut before) = (first, first);
        let mut is_dynamic = false;
        if runs_variable(first, &lexer) {
            self.note_fault(at, Fault::new("it runs SQL from a variable"));
        }
        while let Some(token) = lexer.next() {
            if token.kind == Kind::Word && starts_statement(token, previous, &lexer) {
                let end = lexer.leave_group();
                let (inner, at) = (&text[token.at..end], at + token.at);
                self.embedded(inner, at, |this| this.statement(inner, at));
                between.extend([&text[taken..token.at], " "]);
                taken = end;
            } else if token.kind == Kind::String {
                let is_piece = previous.is_any("| +")
                    || lexer.sees("| +")
                    || before.is_any("format concat replace");
                is_dynamic |= is_piece;
                if !is_dynamic && !is_about_tables && is_code(token, previous) {
                    self.string(token, at);
                }
                if !is_dynamic {
                    between.extend([&text[taken..token.at], " "]);
                    taken = token.end();
                }
            } else if runs_variable(token, &lexer) && !is_about_tables {
                self.note_fault(at + token.at, Fault::new("it runs SQL from a variable"));
            }
            (before, previous) = (previous, token);
        }
        between.push_str(&text[taken..]);
        if !is_about_tables {
            self.leftovers(&between, at, is_dynamic);
        }
    }

    fn string(&mut self, string: Token, at: usize) {
        let (script, at) = (string.content(), at + string.at);
        let had_fault = self.fault.is_some();
        self.embedded(&script, at, |this| {
            for range in statements(&script, this.setting.dialect) {
                this.statement(&script[range], at);
            }
        });
        // Offsets in the content are not those of the script.
        if let Some(fault) = self.fault.as_mut().filter(|_| !had_fault) {
            fault.at = at;
        }
    }

    /// A table after `FROM` that no statement accounts for.
    fn leftovers(&mut self, text: &str, at: usize, is_dynamic: bool) {
        let (why, cause) = match is_dynamic {
            true => (Why::Dynamic, "it puts SQL together from pieces"),
            false => (
                Why::Unparsed,
                "it reads a table in a way that is not followed",
            ),
        };
        let joined = text.replace("' || '", "").replace("' + '", "");
        for (name, position) in named_tables(&joined, self.setting.dialect) {
            if position == Position::From && self.read_in_doubt(&name, why).is_some() {
                self.note_fault(at, Fault::new(cause));
            }
        }
    }
}

/// Whether a string may be a routine's body or a statement.
fn is_code(string: Token, previous: Token) -> bool {
    let content = string.content();
    let mut words = Lexer::new(&content, crate::text::Dialect::Unknown);
    let starts_as_code =
        words.sees("select with insert update delete merge create begin declare (");
    (string.text.starts_with('$') || starts_as_code || previous.is_any("as do immediate"))
        && words.any(|word| word.is_any("from trigger rule") || word.kind == Kind::String)
}

/// `EXECUTE IMMEDIATE sql` or `EXEC (@sql)`, but not `EXECUTE plan(1)`.
fn runs_variable(word: Token, after: &Lexer) -> bool {
    let mut after = after.clone();
    word.is_any("execute exec")
        && after.eat("immediate ( sp_executesql")
        && !after.take(3).any(|token| token.kind == Kind::String)
}

fn starts_statement(word: Token, previous: Token, after: &Lexer) -> bool {
    let soon = |words: &str| after.clone().take(12).any(|token| token.is_any(words));
    match word.text.to_ascii_lowercase().as_str() {
        // Privileges and the events of triggers have the same words.
        "select" => !previous.is_any("grant revoke deny on ,") && !after.sees("on to using ,"),
        "with" => names_cte(after.clone()),
        "insert" => after.sees("into overwrite ignore"),
        "update" => !previous.is_any("on for or after before of grant revoke ,") && soon("set"),
        "delete" => after.sees("from"),
        "merge" => soon("using") && !after.sees("join"),
        "create" => {
            after
                .clone()
                .take(5)
                .any(|token| token.is_any("table view"))
                && !previous.is_any("show grant revoke ,")
        }
        _ => false,
    }
}
