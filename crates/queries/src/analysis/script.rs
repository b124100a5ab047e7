//! A script, statement by statement. One that cannot be read does not lose the others.

use std::collections::{HashMap, HashSet};

use api::Flow;
use contract::address::Address;
use sqlparser::ast::Statement;

use super::{
    Analyser, Lineage, Outcome, Part, Relation, Rest, Result, Source, Why, Write, Writing, key,
};
use crate::tables::{Setting, Tables};
use crate::text::{
    Dialect, Fault, Lexer, MAX_STATEMENT_BYTES, SearchPath, named_tables, parse, run_on_statements,
    statements,
};

const KEPT_FAULTS: usize = 10;
const MAX_EMBEDDING: usize = 8;

pub(super) const QUERY_STARTS: &str = "select with values table from (";
const CHANGE_STARTS: &str = "insert update delete merge replace";

pub(crate) struct Script {
    pub text: String,
    pub setting: Setting,
    pub builds: Option<Builds>,
    pub is_cut_off: bool,
    pub doubt: Option<Why>,
    pub words: Vec<String>,
    pub may_write: bool,
}

/// What the last query becomes.
#[derive(Clone, Hash)]
pub(crate) enum Builds {
    Table(Address),
    Saved(String),
}

pub(crate) fn analyse(script: &Script, tables: &mut Tables) -> Outcome {
    let mut analyser = Analyser {
        tables,
        setting: script.setting.clone(),
        path: SearchPath::default(),
        first_setting: None,
        until_commit: Vec::new(),
        trigger: None,
        variable_scopes: 0,
        reads: HashSet::new(),
        outcome: Outcome::default(),
        stored: HashMap::new(),
        temporary: HashMap::new(),
        result: None,
        is_saved: matches!(script.builds, Some(Builds::Saved(_))),
        embedding: 0,
        fault: None,
        scopes: Vec::new(),
        ctes: Vec::new(),
        scanned: HashSet::new(),
        steps: 0,
        depth: 0,
    };
    let mut ranges = statements(&script.text, script.setting.dialect).peekable();
    while let Some(range) = ranges.next() {
        let text = &script.text[range.clone()];
        analyser.steps = 0;
        if script.is_cut_off && ranges.peek().is_none() {
            analyser.result =
                Some(analyser.give_up(text, range.start, Fault::new("it is cut off")));
        } else if text.len() > MAX_STATEMENT_BYTES {
            analyser.result =
                Some(analyser.give_up(text, range.start, Fault::new("it is over 1 MiB")));
        } else {
            analyser.statement(text, range.start);
        }
        let outcome = &mut analyser.outcome;
        outcome.statements += 1;
        if let Some(fault) = analyser.fault.take() {
            outcome.unread += 1;
            outcome
                .faults
                .extend((outcome.faults.len() < KEPT_FAULTS).then_some(fault));
        }
    }
    analyser.finish(script)
}

impl Analyser<'_, '_> {
    /// `at` is its offset in the script.
    pub(super) fn statement(&mut self, text: &str, at: usize) {
        if self.setting.dialect == Dialect::SqlServer {
            for piece in run_on_statements(text, Dialect::SqlServer) {
                self.piece(&text[piece.clone()], at + piece.start, false);
            }
        } else {
            self.piece(
                text,
                at,
                self.embedding > 0 || self.setting.dialect == Dialect::Unknown,
            );
            self.follow_path(text);
        }
    }

    fn follow_path(&mut self, statement: &str) {
        let setting = &mut self.setting;
        if (self.path).follow(statement, setting.dialect, self.embedding > 0) {
            let first = self.first_setting.get_or_insert_with(|| setting.clone());
            (setting.place.schema, setting.search_path) = match self.path.schemas() {
                [] => (first.place.schema.clone(), first.search_path.clone()),
                schemas => (None, schemas.to_vec()),
            };
        }
    }

    /// `may_run_on` says that it may be several statements without semicolons between them.
    fn piece(&mut self, text: &str, at: usize, may_run_on: bool) {
        // The last of a rule's statements ends with the bracket around them all.
        let is_unopened = |inner: &&str| {
            self.trigger.is_some()
                && Lexer::new(text, self.setting.dialect).leave_group() == inner.len()
        };
        if let Some(last) = text.trim_end().strip_suffix(')').filter(is_unopened) {
            self.read_rows(last, true);
            self.end_trigger();
            return self.piece(last, at, may_run_on);
        }
        let mut lexer = Lexer::new(text, self.setting.dialect);
        lexer.eat("\\");
        let Some(first) = lexer.next() else {
            return;
        };
        let is_query = first.is_any(QUERY_STARTS) || first.is_any(CHANGE_STARTS);
        self.follow_triggers(text, at, first, is_query);
        if !is_query {
            if !self.definition(text, at, first, lexer) {
                self.routine(text, at);
            }
            return;
        }
        let result = match self.parsed(text) {
            Ok(result) => result,
            Err(fault) => {
                let pieces = may_run_on.then(|| run_on_statements(text, self.setting.dialect));
                if let Some(pieces) = pieces.filter(|pieces| pieces.len() > 1) {
                    for piece in pieces {
                        self.piece(&text[piece.clone()], at + piece.start, false);
                    }
                    return;
                }
                self.give_up(text, at, fault)
            }
        };
        if !self.is_saved {
            self.read_all(&result);
        }
        if first.is_any(QUERY_STARTS) {
            self.result = Some(result);
        }
    }

    /// Runs `within` for SQL inside a routine or a string.
    pub(super) fn embedded(&mut self, text: &str, at: usize, within: impl FnOnce(&mut Self)) {
        if self.embedding >= MAX_EMBEDDING {
            self.give_up(text, at, Fault::too_deep());
            return;
        }
        self.embedding += 1;
        within(self);
        self.embedding -= 1;
    }

    pub(super) fn parsed(&mut self, text: &str) -> Result<Relation> {
        self.spend(1)?;
        self.scopes.clear();
        self.ctes.clear();
        self.scanned.clear();
        match parse(text, self.setting.dialect)? {
            Statement::Query(query) => self.query(&query),
            change => self.change(&change),
        }
    }

    pub(super) fn note_fault(&mut self, at: usize, mut fault: Fault) {
        fault.at += at;
        self.fault.get_or_insert(fault);
    }

    /// Counts every column of each table in a statement, and returns what its result may hold.
    pub(super) fn give_up(&mut self, text: &str, at: usize, fault: Fault) -> Relation {
        self.note_fault(at, fault);
        let dialect = self.setting.dialect;
        let mut names = named_tables(text, dialect).into_iter().peekable();
        let head = Lexer::new(text, dialect);
        let is_temporary = head
            .clone()
            .take(5)
            .any(|word| word.is_any("temp temporary"));
        let target = names.next_if(|(_, position)| {
            head.sees("insert update merge replace create")
                && *position == crate::text::Position::Other
        });
        let mut all = Lineage::default();
        for (name, _) in names {
            all.add(
                &self.read_in_doubt(&name, Why::Unparsed).unwrap_or_default(),
                Flow::Computed,
            );
        }
        let result = Relation::opaque(all);
        if let Some((target, _)) = target {
            if head.sees("update merge") {
                self.read_in_doubt(&target, Why::Unparsed);
            }
            self.write(&target, Writing::Changes, result.clone(), is_temporary);
        }
        result
    }

    /// Every column of each table that SQL in a string names.
    pub(super) fn read_named_in(&mut self, sql: &str, why: Why) -> Lineage {
        let mut all = Lineage::default();
        for (name, _) in named_tables(sql, self.setting.dialect) {
            all.add(
                &self.read_in_doubt(&name, why).unwrap_or_default(),
                Flow::Computed,
            );
        }
        all
    }

    /// What the parts of a template that were not filled in may read.
    fn hidden(&mut self, script: &Script) -> Lineage {
        let mut hidden = Lineage::default();
        if script.doubt.is_none() && script.words.is_empty() {
            return hidden;
        }
        let scanned = self.reads.iter().filter(|source| source.part == Part::Rows);
        let mut scanned = Vec::from_iter(scanned.map(|source| source.table));
        scanned.sort_unstable();
        for table in scanned {
            if let Some(why) = script.doubt {
                hidden.insert(
                    &Source {
                        table,
                        part: Part::All(why),
                    },
                    Flow::Computed,
                );
            }
            let relation = self.tables.relation(&[table], &self.outcome.writes);
            for word in script.words.iter().map(|word| key(word)) {
                if !word.contains('*') {
                    let unlisted = || (!relation.is_known()).then(|| relation.unlisted(&word));
                    hidden.add(
                        &relation.listed(&word).or_else(unlisted).unwrap_or_default(),
                        Flow::Computed,
                    );
                    continue;
                }
                for column in relation.columns() {
                    if column
                        .key()
                        .into_iter()
                        .chain(&column.label)
                        .any(|name| fits(&word, name))
                    {
                        hidden.add(&column.from, Flow::Computed);
                    }
                }
            }
        }
        self.read(&hidden);
        hidden
    }

    fn finish(mut self, script: &Script) -> Outcome {
        let hidden = self.hidden(script);
        if let Some(builds) = &script.builds {
            let table = self.tables.built(builds);
            let (kind, mut content) = match self.result.take() {
                Some(result) => (Writing::Replaces, result),
                None => (Writing::Changes, Relation::default()),
            };
            if self.is_saved {
                let mut named = Vec::from_iter(&self.reads);
                named.sort_unstable();
                named
                    .into_iter()
                    .for_each(|source| content.rows.insert(source, Flow::Filters));
            }
            self.outcome.writes.push(Write {
                table,
                kind,
                content,
            });
        }
        for write in &mut self.outcome.writes {
            if write.kind != Writing::Declares && hidden.len() > 0 {
                write.content.rows.add(&hidden, Flow::Filters);
                write.content.rest.push(Rest::Any(hidden.clone()));
            }
        }
        self.outcome.reads = Vec::from_iter(self.reads);
        self.outcome.reads.sort_unstable();
        self.outcome
    }
}

/// In the pattern, a `*` stands for any letters.
pub(crate) fn fits(pattern: &str, name: &str) -> bool {
    let mut pieces = pattern.split('*');
    let (first, last) = (
        pieces.next().unwrap_or_default(),
        pieces.next_back().unwrap_or_default(),
    );
    let middle = name
        .strip_prefix(first)
        .and_then(|rest| rest.strip_suffix(last));
    let after = |rest| pieces.try_fold(rest, |rest: &str, piece| Some(rest.split_once(piece)?.1));
    middle.and_then(after).is_some()
}
