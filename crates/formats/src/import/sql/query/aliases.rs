//! Names for the tables that a view reads more than once: `orders`, `orders_2`. They depend only on
//! the SQL that results, and not on which part of it stood in another view.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use contract::sql::syntax::written;

pub(super) struct Name {
    pub schema: Option<String>,
    pub table: String,
}

/// A number is a place in [`Aliases::names`].
#[derive(Clone)]
pub(super) enum Part {
    Text(String),
    Table(usize),
    /// A table in SQL of which only a digest is kept.
    Unseen(usize),
    Column(usize, String),
    /// Around a subquery that is a value.
    Open,
    Close,
}

#[derive(Default)]
pub(super) struct Aliases {
    /// One for each time that a table is read.
    pub names: Vec<Rc<Name>>,
    numbers: HashMap<usize, usize>,
    counts: HashMap<String, usize>,
    /// The parts that were searched for a subquery's tables.
    pub work: usize,
}

pub(super) fn push_text(sql: &mut String, text: &str) {
    match sql.ends_with(['(', ' ']) {
        true => sql.push_str(text.trim_start()),
        false => sql.push_str(text),
    }
}

/// Up to the end of the subquery that they start in, each with the number of subqueries around it.
fn scope(parts: &[Part]) -> impl Iterator<Item = (usize, &Part)> {
    parts.iter().scan(0_usize, |depth, part| {
        match part {
            Part::Open => *depth += 1,
            Part::Close => *depth = depth.checked_sub(1)?,
            _ => {}
        }
        Some((*depth, part))
    })
}

/// Those outside subqueries.
pub(super) fn own_tables(parts: &[Part]) -> impl Iterator<Item = usize> {
    scope(parts).filter_map(|found| match found {
        (0, Part::Table(id) | Part::Unseen(id)) => Some(*id),
        _ => None,
    })
}

impl Aliases {
    pub fn print(&mut self, parts: &[Part]) -> String {
        for id in own_tables(parts) {
            self.number(id);
        }
        let mut sql = String::new();
        for (at, part) in parts.iter().enumerate() {
            match part {
                Part::Text(text) => push_text(&mut sql, text),
                Part::Table(id) => {
                    let name = self.names[*id].clone();
                    sql.extend(name.schema.iter().map(|schema| written(schema) + "."));
                    sql.push_str(&written(&name.table));
                    if self.number(*id) > 1 {
                        sql.extend([" ", &self.alias(*id)]);
                    }
                }
                Part::Unseen(_) => {}
                Part::Column(id, name) => sql.extend([self.alias(*id), ".".into(), written(name)]),
                Part::Open => {
                    self.number_subquery(&parts[at + 1..]);
                    sql.push_str("(SELECT ");
                }
                Part::Close => sql.push(')'),
            }
        }
        sql.trim().to_owned()
    }

    fn alias(&mut self, id: usize) -> String {
        match self.number(id) {
            1 => written(&self.names[id].table),
            number => written(&format!("{}_{number}", self.names[id].table)),
        }
    }

    fn key(&self, id: usize) -> String {
        self.names[id].table.to_lowercase()
    }

    fn number(&mut self, id: usize) -> usize {
        if let Some(number) = self.numbers.get(&id) {
            return *number;
        }
        let key = self.key(id);
        let count = self.counts.entry(key).or_default();
        *count += 1;
        self.numbers.insert(id, *count);
        *count
    }

    /// Its tables count from 1 again, past the names by which it refers to those around it.
    fn number_subquery(&mut self, inside: &[Part]) {
        let (mut declared, mut taken) = (HashSet::new(), HashSet::new());
        for (_, part) in scope(inside) {
            self.work += 1;
            if let Part::Table(id) | Part::Unseen(id) = part {
                declared.insert(*id);
            }
        }
        for (_, part) in scope(inside) {
            if let Part::Column(id, _) = part
                && !declared.contains(id)
            {
                taken.insert((self.key(*id), self.number(*id)));
            }
        }
        let mut counts: HashMap<String, usize> = HashMap::new();
        for id in own_tables(inside) {
            let count = counts.entry(self.key(id)).or_default();
            *count += 1;
            while taken.contains(&(self.key(id), *count)) {
                *count += 1;
            }
            self.numbers.insert(id, *count);
        }
    }
}
